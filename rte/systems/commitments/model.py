"""The trained commitment model and its versioned JSON format. Field names are part of that format."""

import hashlib
from collections.abc import Iterable
from functools import cached_property
from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from rte.core import file_io, serialization
from rte.core.pair import Pair
from rte.nlp.normalization import extract_alphanumerics
from rte.resources import cache_directory
from rte.systems.commitments.features import FEATURES

DEFAULT_MODEL_FILE = "data/commitments.json"
SUPPORT = "support"
COLUMNS = (*FEATURES, SUPPORT)
RULE_WEIGHT_COLUMN = COLUMNS.index("rule_weight")
SUPPORT_COLUMN = COLUMNS.index(SUPPORT)


def _validate_feature_name(name: str) -> str:
    if name not in COLUMNS:
        raise ValueError(f"unknown feature {name!r}")
    return name


FloatArray = NDArray[np.float64]
_FeatureName = Annotated[str, AfterValidator(_validate_feature_name)]
_ParaphrasePattern = Annotated[str, Field(pattern=r"^X \S+( \S+){0,2} Y$")]


class _FrozenSchema(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Split(_FrozenSchema):
    """An internal tree node. Rows whose `feature` is at most `threshold` go to `low`, the others to `high`."""

    feature: _FeatureName
    threshold: float
    low: Split | Leaf
    high: Split | Leaf


class Leaf(_FrozenSchema):
    """A tree's prediction. `cases` is the number of training pairs that reached it."""

    value: float
    cases: int


DecisionTree = Split | Leaf
EMPTY_TREE = Leaf(value=0, cases=0)


def _predict_leaf_values(tree: DecisionTree, rows: FloatArray) -> FloatArray:
    if isinstance(tree, Leaf):
        return np.full(len(rows), tree.value)
    is_low = rows[:, COLUMNS.index(tree.feature)] <= tree.threshold
    return np.where(is_low, _predict_leaf_values(tree.low, rows), _predict_leaf_values(tree.high, rows))


class Classifier(_FrozenSchema):
    """The parameters learned from one training set."""

    n: Annotated[int, Field(ge=1)]
    """The highest `AlignedPair.rank` that selection keeps."""
    rule_weights: dict[str, Annotated[float, Field(ge=0, le=1)]]
    support_weights: dict[_FeatureName, float]
    support_bias: float
    tree: DecisionTree
    """Its leaves hold log-odds of entailment, to which `slope` times the support score is added."""
    slope: float
    contradiction_tree: DecisionTree
    """Its leaves hold the probability of contradiction, given no entailment."""

    def get_rule_weight(self, rules: Iterable[str]) -> float:
        """Look up the reliability of a commitment.

        Args:
            rules: The names of the rules that derived it. An unknown rule weighs 0.5.

        Returns:
            The lowest rule weight, from 0 to 1.
        """
        return min(self.rule_weights.get(rule, 0.5) for rule in rules)

    def append_support_column(self, features: FloatArray) -> FloatArray:
        """Append the support score, a weighted sum of the features that the trees can split on.

        Args:
            features: A matrix with the columns `FEATURES`.

        Returns:
            A new matrix with the columns `COLUMNS`.
        """
        weights = np.array([self.support_weights.get(name, 0.0) for name in FEATURES])
        return np.column_stack([features, (features * weights).sum(axis=1) + self.support_bias])

    def predict_confidence(self, rows: FloatArray) -> FloatArray:
        """Classify aligned pairs.

        Args:
            rows: A matrix with the columns `COLUMNS`.

        Returns:
            The probability of entailment for each row.
        """
        log_odds = _predict_leaf_values(self.tree, rows) + self.slope * rows[:, SUPPORT_COLUMN]
        return 0.5 + 0.5 * np.tanh(log_odds / 2)

    def predict_contradiction(self, rows: FloatArray) -> FloatArray:
        """Distinguish contradiction from unknown.

        Args:
            rows: A matrix with the columns `COLUMNS`.

        Returns:
            The probability of contradiction for each row, given no entailment.
        """
        return _predict_leaf_values(self.contradiction_tree, rows)

    def remove_tree(self) -> Classifier:
        """Ablate the entailment tree.

        Returns:
            A copy that uses the support score as its log-odds.
        """
        return self.model_copy(update={"tree": EMPTY_TREE, "slope": 1.0})


class CommitmentModel(_FrozenSchema):
    """A classifier and its paraphrase table, with the cross-validation classifiers that judge its training pairs."""

    version: Literal[1] = 1
    about: dict[str, object]
    """The training command, the data sizes and the cross-validated metrics."""
    classifier: Classifier
    paraphrases: dict[_ParaphrasePattern, list[_ParaphrasePattern]]
    held_out: list[Classifier]
    """For each fold, a classifier trained without it."""
    folds: list[str]
    """For each fold, the `hash_pair` values of its pairs, separated by spaces."""

    @model_validator(mode="after")
    def _validate_fold_count(self) -> Self:
        if len(self.folds) != len(self.held_out):
            raise ValueError(f"folds and held_out differ in length: {len(self.folds)} and {len(self.held_out)}")
        return self

    @classmethod
    def load(cls, path: file_io.PathLike) -> CommitmentModel:
        """Read a model file.

        Args:
            path: A JSON file written by `rte train`.

        Returns:
            The validated model.

        Raises:
            InputError: The file is unreadable, invalid, or has a newer format version.
        """
        content = file_io.read_bytes(path)
        return serialization.parse_versioned_json(cls, content, name=str(path), description="commitment model")

    def to_json(self) -> str:
        """Serialize the model.

        Returns:
            The file content that `load` reads.
        """
        return self.model_dump_json(indent=1) + "\n"

    @cached_property
    def digest(self) -> str:
        """A short hash of all fields except `about`."""
        return hashlib.sha256(self.model_dump_json(exclude={"about"}).encode()).hexdigest()[:10]

    @cached_property
    def _fold_by_pair_hash(self) -> dict[str, int]:
        return {pair_hash: fold for fold, hashes in enumerate(self.folds) for pair_hash in hashes.split()}

    def select_classifier(self, pair: Pair) -> Classifier:
        """Select a classifier that was not trained on a pair.

        Args:
            pair: The pair to judge.

        Returns:
            The held-out classifier of its fold if it is a training pair, otherwise `classifier`.
        """
        fold = self._fold_by_pair_hash.get(hash_pair(pair))
        return self.classifier if fold is None else self.held_out[fold]


@cache_directory.synchronized_cache
def load_default_model() -> CommitmentModel:
    """Load the bundled model.

    Returns:
        One instance per process.
    """
    return CommitmentModel.load(cache_directory.get_bundled_path(DEFAULT_MODEL_FILE))


def hash_pair(pair: Pair) -> str:
    """Hash a pair's text and hypothesis.

    Args:
        pair: Its case, spacing and punctuation are ignored.

    Returns:
        Ten hexadecimal digits.
    """
    content = f"{extract_alphanumerics(pair.text)} {extract_alphanumerics(pair.hypothesis)}"
    return hashlib.sha256(content.encode()).hexdigest()[:10]
