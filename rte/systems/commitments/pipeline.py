"""The stages of the commitment system for a pair: extraction, alignment, selection and classification."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import batched

import numpy as np
from numpy.typing import NDArray

from rte.core.pair import Pair
from rte.nlp.parsing import parse_texts
from rte.nlp.propositions.extraction import extract_commitments
from rte.nlp.propositions.paraphrases import ParaphraseTable, filter_by_lemmas
from rte.systems.commitments.alignment import AlignedPair, Alignment, CommitmentSet
from rte.systems.commitments.features import FEATURES, compute_features
from rte.systems.commitments.model import RULE_WEIGHT_COLUMN, Classifier, CommitmentModel, FloatArray
from rte.systems.commitments.premise_selection import EntailmentResult

_PARSE_BATCH_SIZE = 200  # in pairs


def align_pairs(
    pairs: Sequence[Pair], paraphrases: ParaphraseTable, *, disabled_stage: str | None = None
) -> Iterator[Alignment]:
    """Extract and align the commitments of each pair.

    Args:
        pairs: Parsed in batches. A string that occurs several times in a batch is parsed once.
        paraphrases: Applied to the text, where they produce a lemma of the hypothesis.
        disabled_stage: A stage to ablate, or None.

    Yields:
        One alignment per pair, in order.

    Raises:
        ResourceError: The spaCy model or WordNet is unavailable.
    """
    extract = partial(extract_commitments, disabled_stage=disabled_stage)
    for batch in batched(pairs, _PARSE_BATCH_SIZE, strict=False):
        parses = parse_texts(list(dict.fromkeys(side for pair in batch for side in (pair.text, pair.hypothesis))))
        for pair in batch:
            hypothesis = CommitmentSet.from_hypothesis(extract(pair.hypothesis, parses[pair.hypothesis], {}))
            lemmas = {word.lemma for sentence in parses[pair.hypothesis] for word in sentence.tree.list_words()}
            text = CommitmentSet.from_text(extract(pair.text, parses[pair.text], filter_by_lemmas(paraphrases, lemmas)))
            yield Alignment(text, hypothesis, disabled_stage=disabled_stage)


def build_candidate_features(alignment: Alignment, max_rank: int) -> tuple[list[AlignedPair], FloatArray]:
    """Select the aligned pairs to classify, and compute their features.

    Args:
        alignment: The alignment of one pair.
        max_rank: See `Alignment.select_aligned_pairs`.

    Returns:
        The aligned pairs, and a matrix with a row for each and the columns `FEATURES`. "rule_weight" is set to 1.
    """
    hypothesis_indexes = range(len(alignment.hypothesis.commitments))
    candidates = [*alignment.select_aligned_pairs(index, max_rank) for index in hypothesis_indexes]
    feature_values = (compute_features(alignment, candidate) for candidate in candidates)
    return candidates, np.array([[values.get(name, 1.0) for name in FEATURES] for values in feature_values])


def _find_argmax_by_group(group_ids: NDArray[np.int_], values: FloatArray) -> NDArray[np.intp]:
    """Return the index of the first highest value in each group, by ascending group id."""
    order = np.lexsort((-values, group_ids))
    return order[np.flatnonzero(np.diff(group_ids[order], prepend=-1))]


def find_deciding_rows(
    pair_ids: NDArray[np.int_], commitment_ids: NDArray[np.int_], scores: FloatArray
) -> NDArray[np.intp]:
    """Find the candidate that decides each pair: the best one for its least supported hypothesis commitment.

    Args:
        pair_ids: The pair of each candidate, non-negative.
        commitment_ids: The hypothesis commitment of each candidate, non-negative and unique across pairs.
        scores: The support of each candidate. Only their order matters.

    Returns:
        One candidate index per pair, by ascending pair id.
    """
    best_rows = _find_argmax_by_group(commitment_ids, scores)
    return best_rows[_find_argmax_by_group(pair_ids[best_rows], -scores[best_rows])]


@dataclass(frozen=True)
class Analysis:
    """The intermediate results of all stages for one pair.

    Attributes:
        aligned_pairs: The candidates that selection kept.
        feature_rows: A row for each candidate, with the columns `model.COLUMNS`.
        confidences: The classifier's probability of entailment for each candidate.
        deciding_index: The index of the candidate that decides the pair.
        is_held_out: Whether the pair is a training pair, so that `classifier` is its fold's held-out classifier.
        nli_results: The neural classifier's result for each hypothesis sentence. If present, they decide the pair.
    """

    alignment: Alignment
    classifier: Classifier
    aligned_pairs: list[AlignedPair]
    feature_rows: FloatArray
    confidences: FloatArray
    deciding_index: int
    is_held_out: bool = False
    nli_results: tuple[EntailmentResult, ...] = ()

    @property
    def notes(self) -> tuple[str, ...]:
        """Distinct messages on extraction limits that were reached and on the use of a held-out classifier."""
        notes = [*self.alignment.text.extraction.notes, *self.alignment.hypothesis.extraction.notes]
        if self.is_held_out:
            notes.append("This pair is in the training data, so it was judged by a tree trained without it.")
        return tuple(dict.fromkeys(notes))

    @property
    def entailment(self) -> float:
        """The tree's probability of entailment."""
        return float(self.confidences[self.deciding_index])

    @property
    def contradiction(self) -> float:
        """The tree's unconditional probability of contradiction."""
        conditional = self.classifier.predict_contradiction(self.feature_rows[[self.deciding_index]])
        return (1 - self.entailment) * float(np.clip(conditional[0], 0, 1))

    def find_best_indexes(self) -> list[int]:
        """Find the candidate with the highest confidence for each hypothesis commitment.

        Returns:
            Indexes into `aligned_pairs`, in commitment order.
        """
        commitment_ids = np.array([candidate.hypothesis_index for candidate in self.aligned_pairs])
        return _find_argmax_by_group(commitment_ids, self.confidences).tolist()


def analyse_pairs(
    pairs: Sequence[Pair], model: CommitmentModel, *, disabled_stage: str | None = None
) -> Iterator[Analysis]:
    """Run all stages with the tree classifier.

    Args:
        pairs: The pairs to judge. Training pairs are judged out of fold.
        model: Supplies the classifiers and the paraphrases.
        disabled_stage: A stage to ablate, or None.

    Yields:
        One analysis per pair, in order.

    Raises:
        ResourceError: The spaCy model or WordNet is unavailable.
    """
    alignments = align_pairs(pairs, model.paraphrases, disabled_stage=disabled_stage)
    for alignment, classifier in zip(alignments, map(model.select_classifier, pairs), strict=True):
        analysis = classify_alignment(alignment, classifier, disabled_stage=disabled_stage)
        yield replace(analysis, is_held_out=classifier is not model.classifier)


def classify_alignment(alignment: Alignment, classifier: Classifier, *, disabled_stage: str | None = None) -> Analysis:
    """Run selection and classification.

    Args:
        alignment: The alignment of one pair.
        classifier: Supplies the selection rank, the weights and the trees.
        disabled_stage: "selection" keeps all candidates. "tree" classifies by the support score alone.

    Returns:
        The candidates with their features and confidences.
    """
    max_rank = alignment.ranks.max() if disabled_stage == "selection" else classifier.n
    candidates, rows = build_candidate_features(alignment, max_rank)
    rows[:, RULE_WEIGHT_COLUMN] = [classifier.get_rule_weight(pair.text_commitment.rules) for pair in candidates]
    rows = classifier.append_support_column(rows)
    if disabled_stage == "tree":
        classifier = classifier.remove_tree()
    confidences = classifier.predict_confidence(rows)
    commitment_ids = np.array([candidate.hypothesis_index for candidate in candidates])
    (deciding_index,) = find_deciding_rows(np.zeros_like(commitment_ids), commitment_ids, confidences)
    return Analysis(alignment, classifier, candidates, rows, confidences, int(deciding_index))
