"""The interface of an entailment system.

A system scores pairs into a table with one column per voter. `rte.systems.decision` converts that table to labels in
the same way for every system: a system with a single confidence has one voter and requires one vote.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rte.core.errors import InputError
from rte.core.judgment import Match, Span
from rte.core.pair import Pair

ScoreTable = NDArray[np.float64]
"""One row per pair: the voters' scores, then the probability of contradiction. NaN is an abstention."""


def get_voter_columns(table: ScoreTable) -> ScoreTable:
    """Select the voters' scores.

    Args:
        table: Shape (pairs, voters + 1).

    Returns:
        A view of shape (pairs, voters).
    """
    return table[:, :-1]


def get_contradiction_column(table: ScoreTable) -> ScoreTable:
    """Select the probabilities of contradiction.

    Args:
        table: Shape (pairs, voters + 1).

    Returns:
        A view of shape (pairs,).
    """
    return table[:, -1]


def drop_partial_contradiction_scores(table: ScoreTable) -> None:
    """Set the whole contradiction column to NaN if any entry is NaN, since three-way metrics of a subset would mislead.

    Args:
        table: Modified in place.
    """
    if np.isnan(get_contradiction_column(table)).any():
        get_contradiction_column(table)[:] = np.nan


@dataclass(frozen=True)
class Voter:
    """A scoring method with its own column in a `ScoreTable`.

    Attributes:
        name: The key in settings files and JSON output.
        title: The display name.
        cutoff: The default score at which it votes for entailment, from 0 to 1.
        help: A one-sentence description for the app.
        is_alignment: Whether its matches are rendered as a word alignment.
    """

    name: str
    title: str
    cutoff: float
    help: str
    is_alignment: bool = False


CONFIDENCE = Voter("confidence", "Confidence", 0.5, "The system's probability that the text entails the hypothesis.")


class WordScore(NamedTuple):
    """A word of the hypothesis, and the log-odds that the text does not support it."""

    span: Span
    log_odds: float


@dataclass(frozen=True)
class SystemOutput:
    """The scores and the evidence for one pair. They do not depend on the settings.

    Attributes:
        scores: One per voter.
        contradiction: The probability of contradiction, or NaN for a two-way system.
        matches: The evidence, by voter name.
        unmatched: The spans of the hypothesis that have no support.
        reasons: Sentences that explain the score.
        notes: Sentences about how the pair was processed.
        word_scores: The output of the token classifier, if the system has one.
        detail: A system-specific trace, for the pages that display that system.
    """

    scores: tuple[float, ...]
    contradiction: float
    matches: Mapping[str, tuple[Match, ...]]
    unmatched: tuple[Span, ...] = ()
    reasons: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    word_scores: tuple[WordScore, ...] = ()
    detail: object = field(default=None, repr=False, compare=False)

    @property
    def row(self) -> tuple[float, ...]:
        """The pair's row in a `ScoreTable`."""
        return (*self.scores, self.contradiction)

    @property
    def confidence(self) -> float:
        """The score of a system with one voter."""
        return self.scores[0]


@dataclass(frozen=True)
class InputLimits:
    """The input lengths, in words, up to which a system is accurate.

    Attributes:
        max_text_words: A longer text is replaced with retrieved passages.
        max_hypothesis_words: A longer hypothesis is split into claims. None means no limit.
        max_context_words: The size of a second, wider passage, for a system whose score depends on the sentences around
            the evidence. None means that one passage is scored.
        retrieves_in_pairs: False if pairs of any length are passed unchanged. Retrieval then applies only to sources.
    """

    max_text_words: int
    max_hypothesis_words: int | None = None
    max_context_words: int | None = None
    retrieves_in_pairs: bool = True


@dataclass(frozen=True, kw_only=True)
class SystemSpec:
    """The static description of a system. Callers consult it instead of testing the system's type.

    Attributes:
        name: The key in the registry and in settings files. All custom systems share one.
        title: The display name.
        input_limits: The lengths above which passages are retrieved.
        chunk_size: The number of pairs in one unit of cached or distributed work, which takes a few seconds.
        voters: In the order of the score table's columns.
        default_votes: The number of votes that the default settings require for entailment.
        classifier: For the commitment system, "tree" or "neural".
        stages: The stages that `System.disable_stage` accepts.
        takes_model: Whether the `model` option applies.
        is_slow: Whether the app asks for confirmation before it scores a whole data set.
        is_cacheable: Whether `System.version` identifies everything that the scores depend on.
        judges_any_pair: False for precomputed predictions, which cover only one data set.
    """

    name: str
    title: str
    input_limits: InputLimits
    chunk_size: int
    voters: tuple[Voter, ...] = (CONFIDENCE,)
    default_votes: int = 1
    classifier: str | None = None
    stages: tuple[str, ...] = ()
    takes_model: bool = True
    is_slow: bool = False
    is_cacheable: bool = True
    judges_any_pair: bool = True


class System(ABC):
    """An entailment system. Instances are small and picklable, and load no model until they score a pair."""

    spec: SystemSpec

    @property
    def name(self) -> str:
        """The name in results and messages."""
        return self.spec.name

    @property
    def title(self) -> str:
        """The display name in the app."""
        return self.spec.title

    @property
    def model_name(self) -> str | None:
        """The `model` argument with which the registry loads this system again, from any working directory."""
        return None

    @property
    def identity(self) -> str:
        """A key that identifies the system and its model without loading the model."""
        return self.name

    @property
    def version(self) -> str:
        """The system-specific part of the cache key, such as the model's revision. See `rte.inference.versions`."""
        return ""

    @property
    def libraries(self) -> tuple[str, ...]:
        """The packages whose versions could change the scores, beyond those that every system uses."""
        return ()

    @property
    def has_token_classifier(self) -> bool:
        """Whether `predict_with_evidence` returns `word_scores`."""
        return False

    def load_resources(self) -> None:  # noqa: B027 (optional hook)
        """Download and load the models and data that scoring needs.

        Raises:
            InputError: The model, or the file of a custom function, is invalid.
            ResourceError: A resource cannot be downloaded or loaded.
        """

    def is_downloaded(self) -> bool:
        """Check for the system's large resources, without network access.

        Returns:
            False if the first prediction would start a long download.
        """
        return True

    def can_judge(self, pair: Pair) -> bool:
        """Check whether the system can score a pair.

        Args:
            pair: Identified by its id, text and hypothesis.

        Returns:
            False only for a pair that precomputed predictions do not cover.
        """
        return True

    @abstractmethod
    def predict_with_evidence(self, pairs: Sequence[Pair]) -> list[SystemOutput]:
        """Compute the scores and the evidence of pairs.

        Args:
            pairs: Within `spec.input_limits`. `rte.inference.long_inputs` accepts any length.

        Returns:
            One output per pair, in order.

        Raises:
            InputError: The model is invalid, or a custom system fails or does not cover a pair.
            ResourceError: A resource cannot be downloaded or loaded.
        """

    @abstractmethod
    def score_pairs(self, pairs: Sequence[Pair]) -> ScoreTable:
        """Compute the scores of pairs, without the cost of the evidence.

        Args:
            pairs: Within `spec.input_limits`. `rte.inference.long_inputs` accepts any length.

        Returns:
            One row per pair, in order.

        Raises:
            InputError: The model is invalid, or a custom system fails or does not cover a pair.
            ResourceError: A resource cannot be downloaded or loaded.
        """

    def get_claim_scoring_system(self) -> System:
        """Get the system that scores claims against retrieved passages.

        Returns:
            This system, unless it has a separate model for documents.
        """
        return self

    def disable_stage(self, stage: str) -> System:
        """Create an ablated copy of the system.

        Args:
            stage: One of `spec.stages`.

        Returns:
            A system that skips the stage.

        Raises:
            InputError: The system has no stages.
        """
        raise InputError(f"The {self.name} system has no stages to disable, got stage={stage!r}.")

    def get_word_attributor(self) -> Callable[[Pair], tuple[Match, ...]] | None:
        """Get the word-level attribution function of a system whose matches are whole sentences.

        Returns:
            A function from a pair to its most important words, or None if the system has none.
        """
        return None
