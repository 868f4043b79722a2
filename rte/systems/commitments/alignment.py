"""Aligns every hypothesis commitment with every text commitment, and ranks the aligned pairs in both directions."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
from numpy.typing import NDArray
lazy from scipy.optimize import linear_sum_assignment

from rte.core.judgment import Span
from rte.nlp.dependency_tree import Node, Word
from rte.nlp.propositions.extraction import Commitment, Extraction
from rte.nlp.propositions.rules.base import RESTATING_RULES, SENTENCE
from rte.nlp.propositions.semantic_graph import is_content_word
from rte.nlp.quantities import Quantity, find_quantities
from rte.nlp.word_lists import make_word_set
from rte.systems.commitments import word_similarity
from rte.systems.commitments.word_similarity import Relation

_POS_WEIGHTS = {"PROPN": 1.0, "NUM": 1.0, "NOUN": 0.9, "VERB": 0.8, "ADJ": 0.7, "ADV": 0.4}
_LIGHT_LEMMAS = make_word_set(
    "take place make get go come do give use become exist occur happen locate situate base call name know say "
    "people person thing kind type one many much several other own very lot number"
)
LIGHT_WORD_WEIGHT = 0.3
"""The weight of a semantically light word, such as "make" or "thing"."""
_NUMERAL_PATTERN = re.compile(r"[-–]?\d")
_NEIGHBOUR_BONUS = 0.15
_PRECISION_WEIGHT = 0.08
_REWORDING_RULES = RESTATING_RULES | {"modifier"}


def _get_word_weight(word: Word) -> float:
    return LIGHT_WORD_WEIGHT if word.lemma in _LIGHT_LEMMAS and word.pos != "PROPN" else _POS_WEIGHTS.get(word.pos, 0.5)


def _find_quantity_words(text: str, tree: Node) -> Iterator[tuple[Quantity, list[Word]]]:
    """Yield each quantity in the sentence `tree` with the words that it spans, head word first."""
    spans = {node.word: node.word.span for node in tree.walk() if node.word.span}
    numerals = {word for word in spans if _is_numeral(word)}
    if not numerals:
        return
    sentence_start, sentence_end = min(spans.values())[0], max(spans.values())[1]
    for quantity in find_quantities(text[sentence_start:sentence_end], include_one=True):
        start, end = sentence_start + quantity.span[0], sentence_start + quantity.span[1]
        words = [word for word, span in spans.items() if span[0] < end and start < span[1]]
        if not numerals.isdisjoint(words):
            words.sort(key=lambda word: (not is_content_word(word), word not in numerals and word.pos != "NOUN"))
            yield quantity._replace(span=(start, end)), words


def _is_numeral(word: Word) -> bool:
    return word.pos == "NUM" or word.entity == "ORDINAL" or bool(_NUMERAL_PATTERN.match(word.text))


class CommitmentSet:
    """The commitments of a text or a hypothesis, with an index of their content words.

    Attributes:
        quantities: The quantities in the string, by head word.
        absorbed_words: The words of each quantity other than its head. They are not aligned.
        words: The distinct words to align.
        word_indexes: The index of each word in `words`.
        commitment_word_indexes: For each commitment, the indexes of its words in `words`.
    """

    def __init__(self, extraction: Extraction, commitments: list[Commitment]) -> None:
        """Index the words of `commitments`.

        Args:
            extraction: The source string with all its commitments.
            commitments: The subset to align.
        """
        self.extraction, self.commitments = extraction, commitments
        self.quantities: dict[Word, Quantity] = {}
        self.absorbed_words: set[Word] = set()
        for sentence in (commitment for commitment in extraction.commitments if commitment.rules == (SENTENCE,)):
            for quantity, (head, *dependents) in _find_quantity_words(extraction.text, sentence.tree):
                self.quantities[head] = quantity
                self.absorbed_words.update(dependents)
        node_lists = [commitment.graph.nodes for commitment in commitments]
        distinct_words = dict.fromkeys(word for nodes in node_lists for word in nodes)
        self.words = [word for word in distinct_words if word not in self.absorbed_words]
        self.word_indexes = indexes = {word: index for index, word in enumerate(self.words)}
        self.commitment_word_indexes = [
            np.array([indexes[word] for word in nodes if word in indexes], int) for nodes in node_lists
        ]

    @classmethod
    def from_text(cls, extraction: Extraction) -> CommitmentSet:
        """Select the commitments that can support a hypothesis.

        Args:
            extraction: The text's commitments.

        Returns:
            All but the derived passives, whose graphs are subgraphs of their active forms.
        """
        commitments = [commitment for commitment in extraction.commitments if "passive" not in commitment.rules]
        return cls(extraction, commitments)

    @classmethod
    def from_hypothesis(cls, extraction: Extraction) -> CommitmentSet:
        """Select the commitments that the text must support.

        Args:
            extraction: The hypothesis's commitments.

        Returns:
            The firm commitments, except those that only reword another.
        """
        firm = (commitment for commitment in extraction.commitments if commitment.is_firm)
        return cls(extraction, [commitment for commitment in firm if _REWORDING_RULES.isdisjoint(commitment.rules)])

    def get_span(self, word: Word) -> Span | None:
        """Locate a word in the source string.

        Args:
            word: A word of any commitment.

        Returns:
            Its span, or the quantity's span if it heads one. None if a rule inserted the word.
        """
        return self.quantities[word].span if word in self.quantities else word.span

    @cached_property
    def edge_indexes(self) -> NDArray[np.int_]:
        """The word indexes of all commitments' edges, in both directions, with shape (edge count, 2)."""
        indexes = self.word_indexes
        edges = {*commitment.graph.edges for commitment in self.commitments}
        directed = {(indexes[a], indexes[b]) for a, b, _ in edges if a in indexes and b in indexes}
        return np.array(sorted({*directed, *((b, a) for a, b in directed)}), int).reshape(-1, 2)


@dataclass(frozen=True)
class AlignedPair:
    """A hypothesis commitment aligned with a text commitment.

    Attributes:
        hypothesis_index: The index of `hypothesis_commitment` in its `CommitmentSet`.
        text_index: The index of `text_commitment` in its `CommitmentSet`.
        rank: The smallest n for which each commitment is among the other's n best alignments.
        word_map: The text word for each matched hypothesis word.
    """

    hypothesis_index: int
    text_index: int
    hypothesis_commitment: Commitment
    text_commitment: Commitment
    rank: int
    word_map: dict[Word, Word]

    @property
    def predicate_match(self) -> Word | None:
        """The text word that matches the hypothesis commitment's predicate, if any."""
        predicate = self.hypothesis_commitment.graph.predicate
        return self.word_map.get(predicate) if predicate else None


class Alignment:
    """The word relations and commitment scores of one pair. Matrix rows are the hypothesis, columns the text.

    Attributes:
        weights: The weight of each hypothesis word, from 0 to 1.
        relations: The `Relation` of every two words.
        strengths: The strength of each entry in `relations`.
        best_strengths: The highest strength of each hypothesis word over all text words, from 0 to 1.
        defined_words: The hypothesis words that a WordNet definition links to a text word.
        scores: The alignment score of every two commitments, from 0 to 1.
        ranks: The `AlignedPair.rank` of every two commitments.
    """

    def __init__(self, text: CommitmentSet, hypothesis: CommitmentSet, *, disabled_stage: str | None = None) -> None:
        """Score every hypothesis commitment against every text commitment.

        Args:
            text: The commitments that can give support.
            hypothesis: The commitments that need support.
            disabled_stage: "wordnet" drops definition links and all relations weaker than `Relation.ACRONYM`.
        """
        self.text, self.hypothesis = text, hypothesis
        self.weights = np.array([_get_word_weight(word) for word in hypothesis.words])
        quantities = text.quantities | hypothesis.quantities
        self.relations = word_similarity.compute_relations(hypothesis.words, text.words, quantities)
        self._add_acronym_relations()
        # Antonyms occur in each other's definitions: "lose" is "fail to win".
        words_without_antonym = compress(hypothesis.words, (self.relations != Relation.ANTONYM).all(axis=1))
        self.defined_words = word_similarity.find_definition_links(words_without_antonym, text.words)
        if disabled_stage == "wordnet":
            self.relations[self.relations < Relation.ACRONYM] = Relation.NONE
            self.defined_words.clear()
        self.strengths = word_similarity.STRENGTHS[self.relations]
        self.best_strengths = dict(zip(hypothesis.words, self.strengths.max(axis=1, initial=0).tolist(), strict=True))
        self._gains = self.weights[:, None] * self.strengths * (1 + _NEIGHBOUR_BONUS * self._compute_context_support())

        rows, columns = range(len(hypothesis.commitments)), range(len(text.commitments))
        self.scores = np.array([[self._match_words(row, column)[0] for column in columns] for row in rows])
        ranks = [np.argsort(np.argsort(-self.scores, axis, kind="stable"), axis, kind="stable") + 1 for axis in (0, 1)]
        self.ranks = np.maximum(*ranks)

    def _add_acronym_relations(self) -> None:
        """Relate each acronym to the last word of its expansion."""
        for row, columns in word_similarity.find_acronyms(self.hypothesis.words, self.text.words):
            self.relations[row, columns[-1]] = max(self.relations[row, columns[-1]], Relation.ACRONYM)
        for column, rows in word_similarity.find_acronyms(self.text.words, self.hypothesis.words):
            if self.relations[rows].max(axis=1).min() < Relation.ACRONYM:
                self.relations[rows[-1], column] = Relation.ACRONYM
                self.weights[rows[:-1]] = 0  # one text word covers the whole expansion

    def _compute_context_support(self) -> NDArray[np.float64]:
        """Return, for every two words, the best strength between their neighbours. It disambiguates repeated words."""
        text_edges, hypothesis_edges = self.text.edge_indexes, self.hypothesis.edge_indexes
        text_neighbour_strengths, support = np.zeros_like(self.strengths), np.zeros_like(self.strengths)
        np.maximum.at(text_neighbour_strengths.T, text_edges[:, 0], self.strengths.T[text_edges[:, 1]])
        np.maximum.at(support, hypothesis_edges[:, 0], text_neighbour_strengths[hypothesis_edges[:, 1]])
        return support

    def _match_words(self, hypothesis_index: int, text_index: int) -> tuple[float, NDArray[np.int_], NDArray[np.int_]]:
        """Return the score and the word indexes of two commitments' maximum-weight matching.

        At equal recall, the text commitment with fewer unmatched words scores higher.
        """
        rows = self.hypothesis.commitment_word_indexes[hypothesis_index]
        columns = self.text.commitment_word_indexes[text_index]
        gains = self._gains[rows[:, None], columns]
        assignment = linear_sum_assignment(gains, maximize=True)
        match_gains = gains[assignment]
        recall = match_gains.sum() / max(self.weights[rows].sum() * (1 + _NEIGHBOUR_BONUS), 1e-9)
        precision = np.count_nonzero(match_gains) / max(len(columns), 1)
        score = (1 - _PRECISION_WEIGHT) * recall + _PRECISION_WEIGHT * precision
        return float(score), rows[assignment[0][match_gains > 0]], columns[assignment[1][match_gains > 0]]

    def select_aligned_pairs(self, hypothesis_index: int, max_rank: int) -> list[AlignedPair]:
        """Select the reciprocal best alignments of one hypothesis commitment.

        Args:
            hypothesis_index: An index into `hypothesis.commitments`.
            max_rank: The highest `AlignedPair.rank` to keep. The best alignment is kept at any rank.

        Returns:
            At least one pair, by descending score.
        """
        order = np.argsort(-self.scores[hypothesis_index], kind="stable").tolist()
        columns = [column for column in order if self.ranks[hypothesis_index, column] <= max_rank or column == order[0]]
        return [self.align_pair(hypothesis_index, column) for column in columns]

    def align_pair(self, hypothesis_index: int, text_index: int) -> AlignedPair:
        """Match the words of two commitments.

        Args:
            hypothesis_index: An index into `hypothesis.commitments`.
            text_index: An index into `text.commitments`.

        Returns:
            The commitments with their rank and word map.
        """
        hypothesis, text = self.hypothesis, self.text
        _, rows, columns = self._match_words(hypothesis_index, text_index)
        word_map = {hypothesis.words[row]: text.words[column] for row, column in zip(rows, columns, strict=True)}
        commitments = hypothesis.commitments[hypothesis_index], text.commitments[text_index]
        rank = int(self.ranks[hypothesis_index, text_index])
        return AlignedPair(hypothesis_index, text_index, *commitments, rank, word_map)

    def get_word_weights(self, pair: AlignedPair) -> dict[Word, float]:
        """Look up the words of a hypothesis commitment that need a match.

        Args:
            pair: Identifies the commitment.

        Returns:
            Its words with a non-zero weight, in sentence order.
        """
        rows = self.hypothesis.commitment_word_indexes[pair.hypothesis_index]
        return {self.hypothesis.words[row]: self.weights[row] for row in rows if self.weights[row]}

    def get_relation(self, hypothesis_word: Word, text_word: Word) -> Relation:
        """Look up how two words are related.

        Args:
            hypothesis_word: One of `hypothesis.words`.
            text_word: One of `text.words`.

        Returns:
            `Relation.NONE` if they are unrelated.
        """
        row, column = self.hypothesis.word_indexes[hypothesis_word], self.text.word_indexes[text_word]
        return word_similarity.RELATIONS[int(self.relations[row, column])]

    def get_match_strength(self, pair: AlignedPair, word: Word) -> float:
        """Look up how well one text commitment matches a word.

        Args:
            pair: Supplies the word map.
            word: A word of its hypothesis commitment.

        Returns:
            A strength up to 1, or 0 if the word is unmatched.
        """
        return self.get_relation(word, pair.word_map[word]).strength if word in pair.word_map else 0.0

    def has_hypothesis_match(self, text_word: Word) -> bool:
        """Check whether a text word corresponds to any hypothesis word.

        Args:
            text_word: One of `text.words`.

        Returns:
            True if it has a relation at least as strong as `Relation.SPELLING`.
        """
        return bool(self.relations[:, self.text.word_indexes[text_word]].max(initial=0) >= Relation.SPELLING)
