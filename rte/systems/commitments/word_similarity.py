"""Computes how strongly a text word supports a hypothesis word.

Words are matched through string keys. A hypothesis word has query keys, a text word supports keys with a `Relation`,
and a shared key relates the two. A key is a lemma, a synset name, or one of these forms:

    =word      the lower-case surface form
    prefix*    the first `_STEM_LENGTH` letters
    ~synset    any of the word's first six senses, in any part of speech
    ^synset    a direct hypernym of the hypothesis word that is a sense of the text word
"""

from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import OSA

from rte.nlp import wordnet
from rte.nlp.dependency_tree import Word
from rte.nlp.quantities import Quantity


class Relation(IntEnum):
    """The lexical relation of a text word to a hypothesis word, in order of increasing strength."""

    strength: float
    description: str

    def __new__(cls, strength: float, description: str) -> Relation:
        """Number the members in order of definition."""
        member = int.__new__(cls, len(cls.__members__))
        member._value_, member.strength, member.description = len(cls.__members__), strength, description
        return member

    NONE = 0.0, "unrelated"
    ANTONYM = 0.3, "opposite"
    RELATED = 0.45, "related"
    IMPLIED = 0.6, "implied"
    SAME_STEM = 0.68, "same stem"
    HOLONYM = 0.7, "includes it"
    HYPERNYM = 0.72, "more general"
    SPELLING = 0.84, "another spelling"
    SYNONYM = 0.85, "synonym"
    DERIVED = 0.88, "derived form"
    ACRONYM = 0.92, "acronym"
    SAME_BASE = 0.97, "same base form"
    SAME_QUANTITY = 0.98, "the number fits"
    SAME_WORD = 1.0, "same word"


RELATIONS = tuple(Relation)
STRENGTHS = np.array([relation.strength for relation in RELATIONS])

_WORDNET_POS = {"NOUN": "n", "PROPN": "na", "VERB": "v", "AUX": "v", "ADJ": "a", "ADV": "r"}
_STEM_LENGTH = 6
_MAX_HYPERNYM_DISTANCE = 3


def _get_senses(lemma: str, pos: str) -> list[str]:
    senses = wordnet.get_senses(lemma, _WORDNET_POS.get(pos, "nvar"), max_senses=2 if pos == "PROPN" else 3)
    if pos == "PROPN":  # exclude the common-noun senses of a name, such as the shrub for "Bush"
        return [sense for sense in senses if not wordnet.get_synset(sense).lemmas[0].islower()] or senses[:1]
    return senses or wordnet.get_senses(lemma, max_senses=1)


@lru_cache(maxsize=50_000)
def _build_query_keys(form: str, lemma: str, pos: str) -> frozenset[str]:
    senses = _get_senses(lemma, pos)
    keys = {f"={form}", lemma, *wordnet.get_base_forms(form), *senses}
    if pos != "PROPN":
        keys |= {f"~{sense}" for sense in wordnet.get_senses(lemma, max_senses=6)}
        keys |= {f"^{hypernym}" for sense in senses[:2] for hypernym in wordnet.get_synset(sense).hypernyms}
    if len(form) > _STEM_LENGTH and form.isalpha():
        keys.add(f"{form[:_STEM_LENGTH]}*")
    return frozenset(keys)


@lru_cache(maxsize=50_000)
def _build_supported_keys(form: str, lemma: str, pos: str) -> dict[str, Relation]:
    """Return the keys that a text word supports, each with its strongest relation, and its antonyms."""
    relations = dict(sorted(_iterate_supported_keys(form, lemma, pos)))  # the last, strongest relation of a key is kept
    antonyms = (antonym for sense in _get_senses(lemma, pos) for _, antonym in wordnet.get_synset(sense).antonyms)
    return relations | {antonym: Relation.ANTONYM for antonym in antonyms if antonym != lemma}


def _iterate_supported_keys(form: str, lemma: str, pos: str) -> Iterator[tuple[str, Relation]]:
    yield f"={form}", Relation.SAME_WORD
    base_forms = {lemma, *wordnet.get_base_forms(form)}
    yield from ((base_form, Relation.SAME_BASE) for base_form in base_forms)
    if len(form) >= _STEM_LENGTH and form.isalpha():
        yield f"{form[:_STEM_LENGTH]}*", Relation.SAME_STEM
    if pos != "PROPN":
        yield from ((f"~{sense}", Relation.RELATED) for sense in wordnet.get_senses(lemma, max_senses=6))
        yield from ((f"^{sense}", Relation.RELATED) for sense in _get_senses(lemma, pos))
    for rank, sense in enumerate(_get_senses(lemma, pos)):
        synset = wordnet.get_synset(sense)
        yield sense, Relation.SYNONYM
        synonym_relation = Relation.IMPLIED if rank == 0 else Relation.RELATED
        for source, derivative in synset.derived_forms:
            yield derivative, Relation.DERIVED if source in base_forms else synonym_relation
            if source in base_forms and rank == 0:
                yield from ((key, Relation.IMPLIED) for key in wordnet.get_senses(derivative, max_senses=1))
        for hypernym, distance in wordnet.get_ancestors(sense).items():
            if distance <= (_MAX_HYPERNYM_DISTANCE if rank == 0 else 1):
                yield hypernym, Relation.HYPERNYM
        yield from ((key, Relation.IMPLIED) for key in synset.implied_synsets)
        for holonym in synset.holonyms if pos == "PROPN" else ():
            yield from ((key, Relation.HOLONYM) for key in (holonym, *wordnet.get_synset(holonym).holonyms))


def _get_form_lemma_pos(word: Word) -> tuple[str, str, str]:
    return word.lower.replace(".", "") if word.pos == "PROPN" else word.lower, word.lemma, word.pos


def compute_relations(
    hypothesis: Sequence[Word], text: Sequence[Word], quantities: dict[Word, Quantity]
) -> NDArray[np.int_]:
    """Compute the relation of every text word to every hypothesis word, except for acronyms.

    Args:
        hypothesis: The words that index the rows.
        text: The words that index the columns.
        quantities: The quantities of both, by head word. A hypothesis quantity matches only one that entails it.

    Returns:
        A matrix of `Relation` values.
    """
    rows_by_key: dict[str, list[int]] = {}
    for row, word in enumerate(hypothesis):
        for key in _build_query_keys(*_get_form_lemma_pos(word)):
            rows_by_key.setdefault(key, []).append(row)
    matrix = np.zeros((len(hypothesis), len(text)), int)
    for column, word in enumerate(text):
        supported_keys = _build_supported_keys(*_get_form_lemma_pos(word))
        for key in rows_by_key.keys() & supported_keys.keys():
            for row in rows_by_key[key]:
                matrix[row, column] = _merge_relations(RELATIONS[matrix.item(row, column)], supported_keys[key])

    for row, word in enumerate(hypothesis):
        if quantity := quantities.get(word):
            entails = [text_word in quantities and quantities[text_word].entails(quantity) for text_word in text]
            matrix[row] = np.where(entails, Relation.SAME_QUANTITY, Relation.NONE)
        elif word.pos == "PROPN" and len(word.text) > 4 and matrix[row].max(initial=0) < Relation.SPELLING:
            for column, text_word in enumerate(text):
                if text_word.text[0] == word.text[0] and OSA.normalized_similarity(text_word.lower, word.lower) >= 0.75:
                    matrix[row, column] = Relation.SPELLING
    return matrix


def _merge_relations(first: Relation, second: Relation) -> Relation:
    """Return the stronger relation. Antonyms are close in WordNet, so antonymy overrides anything below SAME_BASE."""
    stronger = max(first, second)
    return Relation.ANTONYM if Relation.ANTONYM in (first, second) and stronger < Relation.SAME_BASE else stronger


@lru_cache(maxsize=50_000)
def _get_gloss_words(lemma: str, pos: str) -> frozenset[str]:
    return frozenset(
        word for sense in _get_senses(lemma, pos)[:3] for word in wordnet.get_synset(sense).definition_lemmas
    )


def find_definition_links(hypothesis: Iterable[Word], text: Sequence[Word]) -> set[Word]:
    """Find the hypothesis words that a WordNet definition links to the text.

    Args:
        hypothesis: The words to test. Proper nouns are never linked.
        text: The words to link them to.

    Returns:
        The words that occur in the definition of a text word, or whose definition contains one.
    """
    lemmas, gloss_words = {word.lemma for word in text}, {*_get_gloss_words(word.lemma, word.pos) for word in text}
    words = (word for word in hypothesis if word.pos != "PROPN")
    return {word for word in words if word.lemma in gloss_words or lemmas & _get_gloss_words(word.lemma, word.pos)}


def find_acronyms(words: Sequence[Word], expansion_words: Sequence[Word]) -> Iterator[tuple[int, range]]:
    """Find acronyms of 2 to 7 letters whose expansion is a run of capitalized words.

    Args:
        words: The words to search for acronyms.
        expansion_words: The words to search for expansions.

    Yields:
        The index of an acronym in `words`, and the indexes of its first expansion in `expansion_words`.
    """
    initials = "".join(word.text[0] if word.text[0].isupper() else " " for word in expansion_words)
    for index, word in enumerate(words):
        letters = word.text.replace(".", "")
        if 1 < len(letters) < 8 and letters.isupper() and (start := initials.find(letters)) >= 0:
            yield index, range(start, start + len(letters))
