"""BM25 sentence retrieval with WordNet query expansion, shared by verification and search."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
lazy import bm25s

from rte.nlp import wordnet
from rte.nlp.normalization import normalize_text
from rte.nlp.word_lists import FUNCTION_WORDS, LETTER_A_PATTERN

_TOKEN_PATTERN = re.compile(r"(\d+(?:[.,]\d+)*)(?:(?:st|nd|rd|th)\b)?|([^\W\d_]+)")
_RELATED_TERM_WEIGHT = 0.4


def _tokenize(text: str) -> list[str]:
    """Return case-folded tokens. A number is separated from its unit, and "9th" becomes "9"."""
    return [number or word for number, word in _TOKEN_PATTERN.findall(normalize_text(text).text.casefold())]


def extract_content_words(text: str) -> Iterator[str]:
    """Tokenise a text and drop its function words.

    Args:
        text: A sentence or query.

    Yields:
        Case-folded words and numbers in text order, then "a" if the text uses it as a letter, as in "vitamin A".
    """
    yield from [word for word in _tokenize(text) if word not in FUNCTION_WORDS and word != "s"]
    if LETTER_A_PATTERN.search(text):
        yield "a"


def compute_bigram_overlap(claim: str, text: str) -> float:
    """Compute the fraction of a claim's word bigrams that occur in a text.

    Args:
        claim: Its bigrams, including function words, are the denominator.
        text: The passage to search.

    Returns:
        A value from 0 to 1. It is 0 for a claim of one word.
    """
    claim_bigrams, text_bigrams = list(pairwise(_tokenize(claim))), set(pairwise(_tokenize(text)))
    return sum(bigram in text_bigrams for bigram in claim_bigrams) / max(len(claim_bigrams), 1)


@lru_cache(maxsize=200_000)
def normalize_term(word: str) -> str:
    """Reduce a token to its index term.

    Args:
        word: A case-folded word or number.

    Returns:
        A word's shortest base form, or a number without commas.
    """
    return min(wordnet.get_base_forms(word), key=len) if word.isalpha() else word.replace(",", "")


def extract_terms(text: str) -> set[str]:
    """Reduce a text to its index terms.

    Args:
        text: A sentence or passage.

    Returns:
        The result of `normalize_term` for each content word.
    """
    return set(map(normalize_term, extract_content_words(text)))


@lru_cache(maxsize=20_000)
def _expand_query_word(word: str) -> dict[str, float]:
    """Return the weights of the terms that match `word`: 1 for base forms, less for synonyms and derived forms."""
    base_forms = wordnet.get_base_forms(word)
    related_words: list[str] = []
    for synset in map(wordnet.get_synset, wordnet.get_senses(word, max_senses=2)):
        related_words += [lemma.lower() for lemma in synset.lemmas]
        related_words += [derived for lemma, derived in synset.derived_forms if lemma in base_forms]
    weights = {normalize_term(related): _RELATED_TERM_WEIGHT for related in related_words if related.isalpha()}
    return weights | {normalize_term(form): 1.0 for form in (word, *base_forms)}


def _hash_term(term: str, secret: str) -> int:
    digest = hashlib.blake2b(term.encode(errors="surrogatepass"), digest_size=8, key=secret.encode()).digest()
    return int.from_bytes(digest, signed=True)


@dataclass(frozen=True)
class RetrievalResult:
    """The sentences that share a term with a query.

    Attributes:
        sentence_indexes: In ascending order.
        weights: BM25 weights, with a row for each sentence and a column for each distinct content word of the query.
    """

    sentence_indexes: NDArray[np.intp]
    weights: NDArray[np.float32]

    @property
    def scores(self) -> NDArray[np.float32]:
        """The BM25 score of each sentence."""
        return self.weights.sum(axis=1)


@dataclass(frozen=True)
class SentenceIndex:
    """An inverted index of BM25 weights, in compressed sparse column form.

    Attributes:
        secret: The key of the term hashes.
        term_hashes: The keyed hash of each term, so that a stored index does not reveal its vocabulary.
        offsets: The start of each term's postings, then the end of the last.
        sentence_indexes: The sentence of each posting.
        weights: The BM25 weight of each posting.
    """

    secret: str
    term_hashes: NDArray[np.int64]
    offsets: NDArray[np.integer]
    sentence_indexes: NDArray[np.integer]
    weights: NDArray[np.float32]

    @classmethod
    def build(cls, sentences: Iterable[str], *, secret: str = "") -> SentenceIndex:
        """Index sentences.

        Args:
            sentences: May be empty.
            secret: The key of the term hashes, at most 64 bytes.

        Returns:
            An index that identifies each sentence by its position in `sentences`.
        """
        vocabulary = {"": 0}  # placeholder term for sentences without content words; no query contains it

        def encode_sentence(sentence: str) -> list[int]:
            terms = map(normalize_term, extract_content_words(sentence))
            return [vocabulary.setdefault(term, len(vocabulary)) for term in terms] or [0]

        term_ids = list(map(encode_sentence, sentences)) or [[0]]
        # Weak length normalisation: a menu item that repeats one word of the query is rarely the evidence.
        bm25 = bm25s.BM25(k1=0.9, b=0.3)
        bm25.index((term_ids, vocabulary), create_empty_token=False, show_progress=False)
        term_hashes = np.array([_hash_term(term, secret) for term in vocabulary], np.int64)
        return cls(secret, term_hashes, bm25.scores["indptr"], bm25.scores["indices"], bm25.scores["data"])

    @cached_property
    def _term_ids(self) -> dict[int, int]:
        return {term_hash: term_id for term_id, term_hash in enumerate(self.term_hashes.tolist())}

    def _find_postings(self, word: str) -> Iterator[tuple[slice, float]]:
        """Yield the postings range and the query weight of each indexed term in the expansion of `word`."""
        for term, query_weight in _expand_query_word(word).items():
            if (term_id := self._term_ids.get(_hash_term(term, self.secret))) is not None:
                yield slice(self.offsets[term_id], self.offsets[term_id + 1]), query_weight

    def lacks_word(self, word: str) -> bool:
        """Check whether a word is absent from the index.

        Args:
            word: May consist of several tokens, as "H-200" does.

        Returns:
            True if no sentence has an inflection, synonym or derived form of any token. False for a function word.
        """
        tokens = list(extract_content_words(word))
        return bool(tokens) and not any(any(self._find_postings(token)) for token in tokens)

    def retrieve(self, query: str) -> RetrievalResult:
        """Find the sentences that share a term with a query, reading only the postings of its terms.

        Args:
            query: A claim or hypothesis.

        Returns:
            The unranked sentences and their weights.
        """
        postings_by_word = [list(self._find_postings(word)) for word in dict.fromkeys(extract_content_words(query))]
        occurrences = [self.sentence_indexes[postings] for expansion in postings_by_word for postings, _ in expansion]
        # np.bincount finds the distinct sentences several times faster than np.unique.
        is_match = np.bincount(np.concatenate([np.empty(0, np.intp), *occurrences])) > 0
        sentence_indexes, row_by_sentence = np.flatnonzero(is_match), np.cumsum(is_match) - 1
        weights = np.zeros((len(sentence_indexes), len(postings_by_word)), np.float32)
        for column, expansion in enumerate(postings_by_word):
            for postings, query_weight in expansion:
                rows = row_by_sentence[self.sentence_indexes[postings]]
                weights[rows, column] = np.maximum(weights[rows, column], query_weight * self.weights[postings])
        return RetrievalResult(sentence_indexes, weights)
