"""The commitment system of Bensley and Hickl (2008), with a decision tree as its classifier."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import override

import numpy as np

from rte.core.file_io import PathLike
from rte.core.pair import Pair
from rte.nlp import spacy_pipeline, wordnet
from rte.systems.base import InputLimits, ScoreTable, System, SystemOutput, SystemSpec
from rte.systems.commitments.explanation import build_output
from rte.systems.commitments.model import CommitmentModel, load_default_model
from rte.systems.commitments.pipeline import analyse_pairs

_DEFAULT_MODEL_NAME = "default"


@dataclass(frozen=True)
class TreeCommitmentSystem(System):
    """Judges pairs with a trained `CommitmentModel`.

    Attributes:
        digest: The model's digest, which replaces `model` in comparisons and hashing.
        model_source: The value of `model_name`: "default" or an absolute path.
        disabled_stage: One of `spec.stages` to ablate, or None.
    """

    spec = SystemSpec(
        name="commitments",
        title="Commitments",
        input_limits=InputLimits(max_text_words=250, max_hypothesis_words=80),
        chunk_size=100,
        classifier="tree",
        stages=("extraction", "coreference", "knowledge", "paraphrases", "wordnet", "selection", "tree"),
    )

    digest: str
    model: CommitmentModel = field(repr=False, compare=False)
    model_source: str | None = field(default=_DEFAULT_MODEL_NAME, compare=False)
    disabled_stage: str | None = None

    @classmethod
    def from_model(cls, path: PathLike | None = None) -> TreeCommitmentSystem:
        """Load a system from a model file.

        Args:
            path: A file written by `rte train`. None or "default" selects the bundled model.

        Returns:
            A system with all stages enabled.

        Raises:
            InputError: The file is unreadable or is not a valid model.
        """
        if path is None or path == _DEFAULT_MODEL_NAME:
            return cls(load_default_model().digest, load_default_model())
        model = CommitmentModel.load(path)
        return cls(model.digest, model, str(Path(path).resolve()))

    @property
    @override
    def model_name(self) -> str | None:
        return self.model_source

    @property
    @override
    def identity(self) -> str:
        return f"{self.name}:{self.digest}"

    @property
    @override
    def version(self) -> str:
        return f"model={self.digest},without={self.disabled_stage}" if self.disabled_stage else f"model={self.digest}"

    @override
    def load_resources(self) -> None:
        wordnet.open_database()
        spacy_pipeline.load_model()

    @override
    def disable_stage(self, stage: str) -> System:
        return replace(self, disabled_stage=stage)

    @override
    def score_pairs(self, pairs: Sequence[Pair]) -> ScoreTable:
        analyses = analyse_pairs(pairs, self.model, disabled_stage=self.disabled_stage)
        return np.array([(analysis.entailment, analysis.contradiction) for analysis in analyses])

    @override
    def predict_with_evidence(self, pairs: Sequence[Pair]) -> list[SystemOutput]:
        return list(map(build_output, analyse_pairs(pairs, self.model, disabled_stage=self.disabled_stage)))
