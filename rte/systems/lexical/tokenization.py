"""Tokenizes texts and hypotheses into the normalized words that the lexical methods compare."""

import copy
import re
import sys
from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import groupby

from rapidfuzz.distance import LCSseq
lazy from spacy.tokens import Doc, Token

from rte.core.judgment import Span
from rte.core.pair import Pair
from rte.nlp import spacy_pipeline
from rte.nlp.normalization import NormalizedText, normalize_text
from rte.nlp.quantities import SCALE_FACTORS
from rte.nlp.sentence_splitting import split_sentences
from rte.nlp.units import CURRENCY_SIGNS, SIGNS_BY_SPELLING
from rte.nlp.word_lists import ARTICLES, FUNCTION_WORDS, LETTER_A_PATTERN

_ENTITY_TYPES = {
    "PERSON": "person",
    "ORG": "organisation",
    "GPE": "place",
    "LOC": "place",
    "FAC": "place",
    "DATE": "date",
    "TIME": "time",
    "MONEY": "sum of money",
    "PERCENT": "percentage",
}
_INITIALS_PATTERN = re.compile(r"(?:[^\W\d_]\.)+[^\W\d_]?")
_CLITICS = {"n't": "not", "'ll": "will", "'re": "are", "'ve": "have", "'m": "am"}
_STEMS_BEFORE_NOT = {"ca": "can", "wo": "will", "sha": "shall"}


@lru_cache(maxsize=100_000)
def _normalize_token(token: str) -> str:
    """Return the form in which `token` is compared, or "" for punctuation and articles."""
    word = token.casefold()
    if _INITIALS_PATTERN.fullmatch(word):
        return word.replace(".", "")  # the tokenizer also treats the last letter of "vitamin C." as an initial
    word = _CLITICS.get(word, word)
    return sys.intern(word) if word not in ARTICLES and any(map(str.isalnum, word)) else ""


def _is_name_candidate(token: Token) -> bool:
    """Return whether `token` is capitalized, is not a function word, and is not in a recognized entity."""
    return token.text[0].isupper() and not token.ent_type_ and token.lower_ not in FUNCTION_WORDS


class TokenizedText:
    """The words of one string. Indexes refer to `words`, not to spaCy's tokens.

    Attributes:
        words: The case-folded tokens, without punctuation and articles.
        dictionary_forms: WordNet's spelling of each abbreviation that would be a function word without its full
            stops, such as "u.s." for "us".
    """

    def __init__(self, original: str, normalized: NormalizedText, doc: Doc) -> None:
        """Extract the words of a tokenized string.

        Args:
            original: The string that spans refer to.
            normalized: The result of `normalize_text(original)`.
            doc: The tokens of `normalized.text`. Only `iterate_entities` needs their tags.
        """
        self._normalized, self._doc = normalized, doc
        self.words: list[str] = []
        self.dictionary_forms: dict[str, str] = {}
        self._offsets: list[Span] = []
        self._token_indexes: list[int] = []
        text = normalized.text
        for token_index, (start, length) in enumerate(doc.to_array(["IDX", "LENGTH"]).tolist()):
            token = text[start : start + length]
            word = "a" if token in ("A", "a") and LETTER_A_PATTERN.match(text, start) else _normalize_token(token)
            if word in _STEMS_BEFORE_NOT and text[start + length : start + length + 3].lower() == "n't":
                word = _STEMS_BEFORE_NOT[word]
            if word in FUNCTION_WORDS and len(word) > 1 and (token == "US" or "." in token):
                self.dictionary_forms[word] = ".".join(word) + "."
            if word:
                self.words.append(word)
                self._offsets.append((start, start + length))
                self._token_indexes.append(token_index)
        starts = [start for start, _ in split_sentences(original)]
        self._sentence_ids = [0] * len(self.words)
        if len(starts) > 1:
            self._sentence_ids = [bisect_right(starts, self.get_span(index)[0]) for index in range(len(self.words))]

    def get_span(self, index: int) -> Span:
        """Locate a word.

        Args:
            index: An index into `words`.

        Returns:
            Its character offsets in the original string.
        """
        return self._normalized.to_original_span(*self._offsets[index])

    def iterate_word_pairs(self, distance: int) -> Iterator[tuple[int, int]]:
        """Iterate over the word pairs that do not cross a sentence boundary.

        Args:
            distance: The difference between the two indexes: 1 for bigrams.

        Yields:
            The two word indexes.
        """
        ids = self._sentence_ids
        return ((i, i + distance) for i in range(len(ids) - distance) if ids[i] == ids[i + distance])

    def iterate_entities(self) -> Iterator[tuple[range, str]]:
        """Iterate over the named entities, and the runs of proper nouns that the recognizer missed.

        A single proper noun is often a mistagged word, so it counts only if no entity was recognized.

        Yields:
            The word indexes and the display name of the entity type, in text order.
        """
        doc = self._doc
        spans = [(entity, _ENTITY_TYPES[entity.label_]) for entity in doc.ents if entity.label_ in _ENTITY_TYPES]
        has_entities = bool(spans)
        for is_name, run in groupby(doc, key=lambda token: token.tag_.startswith("NNP") and _is_name_candidate(token)):
            tokens = list(run)
            if is_name and (len(tokens) > 1 or not has_entities):
                spans.append((doc[tokens[0].i : tokens[-1].i + 1], "name"))
        for span, entity_type in sorted(spans, key=lambda item: item[0].start):
            start, end = (bisect_right(self._offsets, (offset, 0)) for offset in (span.start_char, span.end_char))
            if start < end:
                yield range(start, end), entity_type

    @cached_property
    def word_indexes(self) -> dict[str, list[int]]:
        """The indexes at which each distinct word occurs."""
        indexes: dict[str, list[int]] = {}
        for index, word in enumerate(self.words):
            indexes.setdefault(word, []).append(index)
        return indexes

    @cached_property
    def units(self) -> dict[int, str]:
        """The currency or percent sign of each number that has one, by word index."""
        number_indexes = [index for index, word in enumerate(self.words) if word[0].isdigit()]
        tokens = [token.text for token in self._doc] if number_indexes else []
        return {index: sign for index in number_indexes if (sign := _find_unit(tokens, self._token_indexes[index]))}

    def with_unit_suffixes(self, numbers: Collection[str]) -> TokenizedText:
        """Append its unit to each of some numbers, so that they match only in the same unit.

        Args:
            numbers: Entries of `words`.

        Returns:
            A copy with new `words`.
        """
        result = copy.copy(self)
        suffixes = {index: unit for index, unit in self.units.items() if self.words[index] in numbers}
        result.words = [word + suffixes.get(index, "") for index, word in enumerate(self.words)]
        vars(result).pop("word_indexes", None)  # invalidate the cached property
        return result


@dataclass
class TokenizedPair:
    """The input of a lexical method."""

    text: TokenizedText
    hypothesis: TokenizedText

    @cached_property
    def lcs_alignment(self) -> dict[int, int]:
        """A longest common subsequence, as a map from hypothesis indexes to text indexes."""
        blocks = LCSseq.editops(self.hypothesis.words, self.text.words).as_matching_blocks()
        return {block.a + offset: block.b + offset for block in blocks for offset in range(block.size)}

    def find_occurrences(self, index: int) -> list[int]:
        """Find a hypothesis word in the text.

        Args:
            index: An index into `hypothesis.words`.

        Returns:
            Indexes into `text.words`. If there are several, the one in `lcs_alignment` is prepended, for display.
        """
        indexes = self.text.word_indexes.get(self.hypothesis.words[index], [])
        return [self.lcs_alignment[index], *indexes] if len(indexes) > 1 and index in self.lcs_alignment else indexes


def tokenize_pairs(pairs: Sequence[Pair]) -> Iterator[TokenizedPair]:
    """Tokenize pairs in one batch. Only hypotheses are tagged, since an entity is matched in the text by its words.

    Args:
        pairs: A text or hypothesis that several pairs share is tokenized once.

    Yields:
        One result per pair, in order.

    Raises:
        ResourceError: The spaCy model is unavailable.
    """
    texts = _tokenize_strings([pair.text for pair in pairs], with_entities=False)
    hypotheses = _tokenize_strings([pair.hypothesis for pair in pairs], with_entities=True)
    for pair in pairs:
        text, hypothesis = texts[pair.text], hypotheses[pair.hypothesis]
        if numbers := _find_numbers_with_multiple_units(text, hypothesis):
            text, hypothesis = text.with_unit_suffixes(numbers), hypothesis.with_unit_suffixes(numbers)
        yield TokenizedPair(text, hypothesis)


def _find_numbers_with_multiple_units(text: TokenizedText, hypothesis: TokenizedText) -> set[str]:
    """Return the numbers that only their units distinguish, as in £5 and $5. A bare 5 matches either one alone."""
    if not hypothesis.units:
        return set()
    units_by_number: dict[str, set[str]] = {}
    for side in (text, hypothesis):
        for index, unit in side.units.items():
            units_by_number.setdefault(side.words[index], set()).add(unit)
    return {number for number, units in units_by_number.items() if len(units) > 1}


def _tokenize_strings(strings: list[str], *, with_entities: bool) -> dict[str, TokenizedText]:
    normalized = {string: normalize_text(string) for string in dict.fromkeys(strings)}
    docs = spacy_pipeline.tokenize_texts([normalized[string].text for string in normalized])
    if with_entities:
        spacy_pipeline.tag_entities(docs)
        spacy_pipeline.tag_parts_of_speech([doc for doc in docs if any(map(_is_name_candidate, doc))])
    string_docs = zip(normalized, docs, strict=True)
    return {string: TokenizedText(string, normalized[string], doc) for string, doc in string_docs}


def _find_unit(tokens: Sequence[str], index: int) -> str:
    """Return the currency or percent sign of the number `tokens[index]`, or "" if it has none."""
    previous = tokens[index - 1] if index else " "
    if previous[-1] in CURRENCY_SIGNS:
        return previous[-1]
    if previous.isupper() and previous.lower() in SIGNS_BY_SPELLING:  # as in "USD 5"
        return SIGNS_BY_SPELLING[previous.lower()]
    following = [token.lower() for token in tokens[index + 1 : index + 4] if token.lower() not in SCALE_FACTORS]
    unit, next_token, *_ = *following, "", ""
    belongs_to_next_number = unit in CURRENCY_SIGNS and next_token[:1].isdigit()
    return "" if belongs_to_next_number else (SIGNS_BY_SPELLING | {"pound": "£", "pounds": "£"}).get(unit, "")
