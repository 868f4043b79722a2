"""Selects the text commitments that form the premise for a hypothesis commitment, and scores it with an NLI system."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from rte.core.pair import Pair
from rte.nlp.propositions.extraction import Commitment
from rte.systems.base import CONFIDENCE, System
from rte.systems.commitments.alignment import Alignment
from rte.systems.commitments.model import FloatArray

_MAX_JOINED_COMMITMENTS = 3
_MIN_COVERAGE_GAIN = 0.3  # about a third of a noun's weight
_COMMITMENT_LENGTH_PENALTY = 0.012  # per word
_SENTENCE_LENGTH_PENALTY = 0.002  # per word
_ALIGNMENT_SCORE_WEIGHT = 0.5


class Premise(NamedTuple):
    """Text commitments that together form the premise of an NLI query."""

    commitments: tuple[Commitment, ...]

    @property
    def text(self) -> str:
        """The distinct commitment texts, joined by spaces."""
        return " ".join(dict.fromkeys(commitment.text for commitment in self.commitments))


class PremiseCandidates(NamedTuple):
    """The possible premises for a hypothesis commitment, shortest first.

    A premise that lacks some of its words would be shorter still, but models fill the gaps from world knowledge.
    """

    best: Premise
    """The best-aligned firm commitment."""
    joined: Premise
    """`best` with the commitments that cover the words that it lacks."""
    sentences: Premise
    """The sentences of `joined`, with further sentences if words are still uncovered."""


def select_premises(alignment: Alignment, hypothesis_index: int) -> PremiseCandidates:
    """Select premises that cover the words of one hypothesis commitment.

    Args:
        alignment: The alignment of the text and the hypothesis.
        hypothesis_index: An index into `alignment.hypothesis.commitments`.

    Returns:
        Three premises, which may be equal, each with its commitments in text order.
    """
    text, rows = alignment.text, alignment.hypothesis.commitment_word_indexes[hypothesis_index]
    strengths = alignment.weights[rows, None] * alignment.strengths[rows]
    # A row for each text commitment, and a column for each word of the hypothesis commitment.
    coverage = np.array([strengths[:, columns].max(axis=1, initial=0) for columns in text.commitment_word_indexes])
    lengths = np.array([len(columns) for columns in text.commitment_word_indexes])

    is_firm = np.array([commitment.is_firm for commitment in text.commitments])
    priors = _ALIGNMENT_SCORE_WEIGHT * alignment.scores[hypothesis_index] - _COMMITMENT_LENGTH_PENALTY * lengths
    joined = _select_greedy_cover(coverage, np.where(is_firm, priors, -np.inf), [])

    index_by_span = {
        root.sentence.span: text.commitments.index(root) for root in text.extraction.list_sentence_commitments()
    }
    is_sentence = np.isin(np.arange(len(text.commitments)), list(index_by_span.values()))
    priors = np.where(is_sentence, -_SENTENCE_LENGTH_PENALTY * lengths, -np.inf)
    source_sentences = (index_by_span[text.commitments[index].sentence.span] for index in joined)
    sentences = _select_greedy_cover(coverage, priors, source_sentences)
    remaining = [index for index in index_by_span.values() if index not in sentences and coverage[index].any()]
    if remaining and coverage[sentences].max(axis=0).sum() < alignment.weights[rows].sum() - _MIN_COVERAGE_GAIN:
        sentences.append(max(remaining, key=lambda index: coverage[index].sum()))  # it may paraphrase the missing words
    selections = map(sorted, (joined[:1], joined, sentences))
    return PremiseCandidates(*(Premise(tuple(text.commitments[index] for index in indexes)) for indexes in selections))


def _select_greedy_cover(coverage: FloatArray, priors: FloatArray, initial_rows: Iterable[int]) -> list[int]:
    """Extend `initial_rows` repeatedly by the row with the highest sum of coverage gain and prior."""
    rows = list(dict.fromkeys(initial_rows))
    while len(rows) < _MAX_JOINED_COMMITMENTS:
        gains = (coverage - coverage[rows].max(axis=0, initial=0)).clip(0).sum(axis=1)
        best_row = int((gains + priors).argmax())
        if rows and gains[best_row] < _MIN_COVERAGE_GAIN:
            break
        rows.append(best_row)
    return rows


class EntailmentResult(NamedTuple):
    """An NLI system's probabilities for one commitment and one premise."""

    commitment: Commitment
    premise: Premise
    entailment: float
    contradiction: float


def find_accepted_premises(
    nli_system: System, queries: Mapping[Commitment, Sequence[Premise]], cutoff: float = CONFIDENCE.cutoff
) -> dict[Commitment, EntailmentResult]:
    """Try each commitment's premises in order until one entails it. Each round is scored as one batch.

    Args:
        nli_system: A system with a single confidence score.
        queries: At least one premise for each hypothesis commitment. Premises with the same text are scored once.
        cutoff: The lowest probability of entailment that accepts a premise.

    Returns:
        In the order of `queries`, the result of the first accepted premise or, if there is none, of the last premise.
    """
    untried = {goal: list({premise.text: premise for premise in queries[goal]}.values()) for goal in queries}
    results: dict[Commitment, EntailmentResult] = {}
    while untried:
        pairs = [Pair(premises[0].text, goal.text) for goal, premises in untried.items()]
        for goal, scores in zip(untried, nli_system.score_pairs(pairs).tolist(), strict=True):
            results[goal] = EntailmentResult(goal, untried[goal].pop(0), *scores)
        untried = {goal: untried[goal] for goal in untried if untried[goal] and results[goal].entailment < cutoff}
    return results


def find_weakest_result(results: Sequence[EntailmentResult]) -> EntailmentResult:
    """Find the result that decides a pair.

    Args:
        results: One for each hypothesis sentence.

    Returns:
        The first with the lowest probability of entailment.
    """
    return min(results, key=lambda result: result.entailment)
