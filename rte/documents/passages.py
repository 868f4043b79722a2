"""Source documents indexed by statement, and retrieval of the passages that are relevant to a claim."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rte.core.judgment import Span
from rte.core.markup import PAGE_BREAK
from rte.documents.bm25 import SentenceIndex
from rte.documents.numeric_reasoning import Derivation
from rte.documents.statements import Statement, extract_statements
from rte.nlp.sentence_splitting import count_words
from rte.nlp.word_lists import FUNCTION_WORDS

_STATEMENT_SEPARATOR = "\n\n"
_MAX_RANKED_STATEMENTS = 40
_COVERED_WORD_DISCOUNT = 0.7
_MIN_COVERAGE_GAIN = 0.06  # fraction of the query's total weight
_LONG_QUERY_WORDS = 15  # above this, the minimum gain decreases in proportion to the query's length
_CAPITALIZED_WORD_PATTERN = re.compile(r"\b[A-Z][\w-]+")
_LOWERCASE_WORD_PATTERN = re.compile(r"\b[a-z][\w-]+")
_ANAPHOR_PATTERN = re.compile(r"\W*(?:He|She|It|They|His|Her|Its|Their|(?:The|This|That|These|Those) [a-z]+)\b")
_CORRECTION_PATTERN = re.compile(
    r"(?:^|: )(?:(?:However, |But |No, )?(?:[Tt]his|[Tt]hat|[Tt]hese|[Ii]t)\b.{,40}"
    r"\b(?:no longer|not (?:true|correct|right|apply)|false|untrue|wrong|myth|only applies|applies only)\b"
    r"|(?:Correction|Actually|Sorry|Update|Except)\b)"
)


class SourceSpan(NamedTuple):
    """A document's name and character offsets in its text."""

    document: str
    span: Span


class _PassagePart(NamedTuple):
    source_span: SourceSpan
    text: str
    verbatim_offset: int
    """The offset in `text` of the characters at `source_span`, or -1 if `text` does not contain them verbatim."""


@dataclass(frozen=True)
class Passage:
    """Source statements in document order, joined into one premise.

    Attributes:
        parts: One for each statement.
        derivations: Arithmetic on their quantities. A substitution is applied in `parts`; any other derivation is
            appended to `text`.
        user_facts: Premises from the user's question, which are appended too.
    """

    parts: tuple[_PassagePart, ...]
    derivations: tuple[Derivation, ...] = ()
    user_facts: tuple[str, ...] = ()

    @cached_property
    def text(self) -> str:
        """The premise that a system receives."""
        derived_sentences = [derivation.sentence for derivation in self.derivations if not derivation.substitution]
        return _STATEMENT_SEPARATOR.join([*(part.text for part in self.parts), *self.user_facts, *derived_sentences])

    @property
    def source_spans(self) -> list[SourceSpan]:
        """The location of each statement in the sources."""
        return [part.source_span for part in self.parts]

    @cached_property
    def _part_offsets(self) -> list[int]:
        return list(accumulate((len(part.text) + len(_STATEMENT_SEPARATOR) for part in self.parts[:-1]), initial=0))

    def add_derivations(self, derivations: tuple[Derivation, ...]) -> Passage:
        """Create a copy that includes derivations.

        Args:
            derivations: From `find_derivations`.

        Returns:
            The new passage, with their substitutions applied.
        """
        parts = []
        for part in self.parts:
            text = part.text
            for derivation in derivations:
                text = derivation.apply_substitution(text)
            parts.append(part if text == part.text else _PassagePart(part.source_span, text, verbatim_offset=-1))
        return Passage(tuple(parts), derivations, self.user_facts)

    def find_statement(self, span: Span) -> SourceSpan | None:
        """Find the statement in which a span starts.

        Args:
            span: Character offsets in `text`.

        Returns:
            The location of the whole statement in the sources, or None if `span` starts in an appended sentence.
        """
        is_in_derivation = span[0] >= self._part_offsets[-1] + len(self.parts[-1].text)
        return None if is_in_derivation else self.parts[bisect_right(self._part_offsets, span[0]) - 1].source_span

    def locate_span(self, span: Span) -> SourceSpan:
        """Map a span of the passage to the sources.

        Args:
            span: Character offsets in `text`.

        Returns:
            The same characters in the sources, or their whole statement if they were added or rewritten.
        """
        part_index = bisect_right(self._part_offsets, span[0]) - 1
        source_span, _, verbatim_offset = self.parts[part_index]
        statement_start, statement_end = source_span.span
        shift = statement_start - self._part_offsets[part_index] - verbatim_offset
        start, end = max(span[0] + shift, statement_start), min(span[1] + shift, statement_end)
        return SourceSpan(source_span.document, (start, end)) if verbatim_offset >= 0 and start < end else source_span


class DocumentIndex:
    """Documents that are segmented and indexed once, on first use, for any number of claims.

    A sentence index is a row number of `sentences`: it identifies a statement across all the documents.
    """

    def __init__(self, documents: Mapping[str, str]) -> None:
        """Store the documents without processing them.

        Args:
            documents: Markdown texts by name.
        """
        self.documents, self.names = documents, list(documents)
        self._statement_cache: dict[int, list[Statement]] = {}

    def _get_document_statements(self, document_index: int) -> list[Statement]:
        if document_index not in self._statement_cache:
            self._statement_cache[document_index] = extract_statements(self.documents[self.names[document_index]])
        return self._statement_cache[document_index]

    @cached_property
    def sentences(self) -> NDArray[np.int_]:
        """One row for each statement: document index, index within the document, start offset and end offset."""
        rows = []
        for document_index in range(len(self.names)):
            statements = self._get_document_statements(document_index)
            rows += [(document_index, index, *statement.span) for index, statement in enumerate(statements)]
        return np.array(rows, int).reshape(-1, 4)

    @cached_property
    def word_count(self) -> int:
        """The number of words in all statements."""
        return sum(count_words(statement.standalone_text) for statement in self.iterate_statements())

    @cached_property
    def index(self) -> SentenceIndex:
        """The BM25 index of the statements."""
        return self._build_index()

    def _build_index(self, secret: str = "") -> SentenceIndex:
        return SentenceIndex.build(map(Statement.prepend_heading, self.iterate_statements()), secret=secret)

    def iterate_statements(self) -> Iterator[Statement]:
        """Iterate over the statements of all documents.

        Returns:
            An iterator in sentence-index order.
        """
        return map(self.get_statement, range(len(self.sentences)))

    def get_statement(self, sentence_index: int) -> Statement:
        """Get a statement, segmenting its document if necessary.

        Args:
            sentence_index: A row of `sentences`.

        Returns:
            The statement, whose span refers to its document.
        """
        document_index, local_index, _, _ = self.sentences[sentence_index].tolist()
        return self._get_document_statements(document_index)[local_index]

    def get_document_index(self, sentence_index: int) -> int:
        """Get the document that contains a statement.

        Args:
            sentence_index: A row of `sentences`.

        Returns:
            An index into `names`.
        """
        return int(self.sentences[sentence_index, 0])

    def get_sentence_span(self, sentence_index: int) -> SourceSpan:
        """Get the location of a statement.

        Args:
            sentence_index: A row of `sentences`.

        Returns:
            Its document's name and its offsets there.
        """
        document_index, _, start, end = self.sentences[sentence_index].tolist()
        return SourceSpan(self.names[document_index], (start, end))

    def find_overlapping_sentences(self, source_span: SourceSpan) -> list[int]:
        """Find the statements that overlap a span.

        Args:
            source_span: Its document must be in `names`.

        Returns:
            Sentence indexes in ascending order.
        """
        name, (start, end) = source_span
        document_indexes, _, starts, ends = self.sentences.T
        return np.flatnonzero((document_indexes == self.names.index(name)) & (starts < end) & (ends > start)).tolist()

    def get_text(self, source_span: SourceSpan) -> str:
        """Get the characters at a span.

        Args:
            source_span: Its document must be in `names`.

        Returns:
            The verbatim text, including any Markdown.
        """
        return self.documents[source_span.document][slice(*source_span.span)]

    def get_display_text(self, source_span: SourceSpan) -> str:
        """Get the display text of the statements at a span.

        Args:
            source_span: The location of a statement.

        Returns:
            One line of plain text: a row with its column names, an item with its lead-in, a turn with its speaker.
        """
        statements = map(self.get_statement, self.find_overlapping_sentences(source_span))
        return " ".join(statement.display_text for statement in statements)

    def get_page_number(self, source_span: SourceSpan) -> int | None:
        """Get the page on which a span starts.

        Args:
            source_span: Its document must be in `names`.

        Returns:
            The page number, from 1, or None if the document has no page breaks.
        """
        text = self.documents[source_span.document]
        return text.count(PAGE_BREAK, 0, source_span.span[0]) + 1 if PAGE_BREAK in text else None

    def build_passage(self, sentence_indexes: Iterable[int]) -> Passage:
        """Join statements into a passage.

        Args:
            sentence_indexes: In passage order.

        Returns:
            A passage in which each statement is prefixed with its heading, unless that directly precedes it.
        """
        parts, previous_heading = [], ""
        for sentence_index in sentence_indexes:
            statement, source_span = self.get_statement(sentence_index), self.get_sentence_span(sentence_index)
            text = statement.standalone_text if statement.heading == previous_heading else statement.prepend_heading()
            previous_heading = statement.heading or text.rstrip(": ")
            parts.append(_PassagePart(source_span, text, text.find(self.get_text(source_span))))
        return Passage(tuple(parts))

    def build_full_passage(self, claim: str) -> Passage:
        """Join all statements into a passage, without retrieval.

        Args:
            claim: Its names determine which documents are related to it.

        Returns:
            Every statement, except those of unrelated documents that start with an anaphor.
        """
        return self.build_passage(self._filter_cross_document_anaphora(range(len(self.sentences)), claim))

    def retrieve_passages(self, claim: str, *, max_words: int) -> tuple[Passage, Passage]:
        """Retrieve the evidence for a claim.

        Args:
            claim: The query.
            max_words: The length limit of each passage. The best statement is included even if it is longer.

        Returns:
            The minimal passage, which has the fewest statements that cover the claim's words, and the context passage,
            which adds lower-ranked statements, neighbours and the first statement.
        """
        covering, redundant = self._rank_statements(claim)
        ranked = covering + redundant or [0]
        neighbors = [index + step for index in ranked[:3] for step in (-1, 1)]
        minimal_indexes = covering or ranked[:1]
        minimal_indexes += [index + 1 for index in minimal_indexes if self._is_correction(index + 1)]
        context_indexes = [*minimal_indexes, *ranked[:3], 0, *ranked[3:5], *neighbors, *ranked[5:]]
        minimal_passage = self._build_limited_passage(minimal_indexes, max_words, claim)
        return minimal_passage, self._build_limited_passage(context_indexes, max_words, claim)

    def _is_correction(self, sentence_index: int) -> bool:
        """Check whether a statement retracts or restricts the previous one, which is then no evidence without it."""
        is_valid = sentence_index < len(self.sentences) and self.sentences[sentence_index, 1] > 0
        return bool(is_valid and _CORRECTION_PATTERN.search(self.get_statement(sentence_index).standalone_text))

    def _rank_statements(self, claim: str) -> tuple[list[int], list[int]]:
        """Rank statements greedily by marginal BM25 score. Return those that cover new claim words, then the others.

        Words that are already covered are discounted, so that evidence can come from distant sentences.
        """
        retrieved = self.index.retrieve(claim)
        if not len(retrieved.sentence_indexes):
            return [], []
        marginal_weights, max_weights = retrieved.weights.copy(), np.maximum(retrieved.weights.max(axis=0), 1e-9)
        min_gain = _MIN_COVERAGE_GAIN * max_weights.sum() * min(1, _LONG_QUERY_WORDS / len(max_weights))
        covered_weights = np.zeros_like(max_weights)
        covering, redundant = [], []
        for _ in range(min(len(marginal_weights), max(_MAX_RANKED_STATEMENTS, len(max_weights)))):
            row = int(marginal_weights.sum(axis=1).argmax())
            weights = retrieved.weights[row]
            if (weights > 2 * covered_weights) @ weights >= min_gain:
                covering.append(int(retrieved.sentence_indexes[row]))
                covered_weights = np.maximum(covered_weights, weights)
            else:
                redundant.append(int(retrieved.sentence_indexes[row]))
            marginal_weights *= 1 - _COVERED_WORD_DISCOUNT * weights / max_weights
            marginal_weights[row] = -np.inf
        return covering, redundant

    def _build_limited_passage(self, ranked_indexes: Sequence[int], word_budget: int, claim: str) -> Passage:
        """Select statements in rank order, skipping invalid indexes and statements that exceed `word_budget`."""
        valid_indexes = [index for index in ranked_indexes if 0 <= index < len(self.sentences)]
        selected: set[int] = set()
        for index in self._filter_cross_document_anaphora(valid_indexes, claim):
            word_count = count_words(self.get_statement(index).standalone_text)
            if index not in selected and (word_count <= word_budget or not selected):
                selected.add(index)
                word_budget -= word_count
        return self.build_passage(sorted(selected))

    @cached_property
    def _proper_nouns(self) -> list[set[str]]:
        """For each document, its capitalised words that no document has in lower case."""
        texts = self.documents.values()
        common_words = FUNCTION_WORDS | {*_LOWERCASE_WORD_PATTERN.findall(text) for text in texts}
        return [_find_capitalized_words(text) - common_words for text in texts]

    def _filter_cross_document_anaphora(self, sentence_indexes: Sequence[int], claim: str) -> Sequence[int]:
        """Drop statements whose initial "it" or "the company" a model could resolve to a name in another document.

        They are kept in a related document: one that has a name from the claim, or shares a name with one that does.
        """
        if len(self.names) == 1:
            return sentence_indexes
        claim_nouns = _find_capitalized_words(claim)
        related_nouns = {*nouns for nouns in self._proper_nouns if nouns & claim_nouns}
        if not related_nouns:
            return sentence_indexes

        def is_unambiguous(index: int) -> bool:
            is_related = not related_nouns.isdisjoint(self._proper_nouns[self.get_document_index(index)])
            return is_related or not _ANAPHOR_PATTERN.match(self.get_statement(index).standalone_text)

        return list(filter(is_unambiguous, sentence_indexes)) or sentence_indexes


def _find_capitalized_words(text: str) -> set[str]:
    return {word.lower() for word in _CAPITALIZED_WORD_PATTERN.findall(text)}
