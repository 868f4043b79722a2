"""The lexical methods. Each splits the hypothesis into items and locates them in the text.

To add a method, write its function and add it to `METHODS`. Its slider, highlights, column and ablation are derived.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from rte.nlp import wordnet
from rte.systems.base import Voter
from rte.systems.lexical.tokenization import TokenizedPair


class MatchItem(NamedTuple):
    """One word, word pair or entity of the hypothesis, with its match in the text."""

    hypothesis_indexes: Sequence[int]
    text_indexes: Sequence[int]
    """Empty if the item is unmatched."""
    reason: str


def _match_words_by_key(pair: TokenizedPair, get_keys: Callable[[str], Sequence[str]], reason: str) -> list[MatchItem]:
    """Match each hypothesis word with the same word in the text or, failing that, with one that shares a key."""
    words, text = pair.hypothesis.words, pair.text
    lookup_forms = [pair.hypothesis.dictionary_forms.get(word, word) for word in words]
    missing_forms = (form for word, form in zip(words, lookup_forms, strict=True) if word not in text.word_indexes)
    text_index_by_key: dict[str, int] = {}
    if missing_keys := {*get_keys(form) for form in missing_forms}:
        for word, indexes in text.word_indexes.items():
            for key in missing_keys.intersection(get_keys(text.dictionary_forms.get(word, word))):
                text_index_by_key.setdefault(key, indexes[0])

    def match_word(index: int) -> MatchItem:
        if occurrences := pair.find_occurrences(index):
            return MatchItem((index,), occurrences[:1], "same word")
        for key in get_keys(lookup_forms[index]):
            if key in text_index_by_key:
                return MatchItem((index,), (text_index_by_key[key],), f"{reason}: {key}")
        return MatchItem((index,), (), "")

    return [match_word(index) for index in range(len(words))]


_match_words = partial(_match_words_by_key, get_keys=wordnet.get_synset_names, reason="shared synset")
_match_stems = partial(_match_words_by_key, get_keys=wordnet.get_base_forms, reason="same base form")


def _match_word_pairs(pair: TokenizedPair, distance: int, reason: str) -> list[MatchItem]:
    text, hypothesis = pair.text.words, pair.hypothesis.words
    first_occurrences: dict[tuple[str, str], tuple[int, int]] = {}
    for i, j in pair.text.iterate_word_pairs(distance):
        first_occurrences.setdefault((text[i], text[j]), (i, j))
    return [
        MatchItem((i, j), first_occurrences.get((hypothesis[i], hypothesis[j]), ()), reason)
        for i, j in pair.hypothesis.iterate_word_pairs(distance)
    ]


_match_bigrams = partial(_match_word_pairs, distance=1, reason="neighbours in both")
_match_skip_bigrams = partial(_match_word_pairs, distance=2, reason="one word apart in both")


def _match_lcs(pair: TokenizedPair) -> list[MatchItem]:
    return [
        MatchItem((index,), (pair.lcs_alignment[index],) if index in pair.lcs_alignment else (), "same word, in order")
        for index in range(len(pair.hypothesis.words))
    ]


def _match_entities(pair: TokenizedPair) -> list[MatchItem]:
    entities = pair.hypothesis.iterate_entities()
    return [MatchItem(indexes, _find_phrase(pair, indexes), f"same {entity_type}") for indexes, entity_type in entities]


def _find_phrase(pair: TokenizedPair, hypothesis_indexes: range) -> Sequence[int]:
    words = pair.hypothesis.words[hypothesis_indexes.start : hypothesis_indexes.stop]
    for start in pair.find_occurrences(hypothesis_indexes.start):
        if pair.text.words[start : start + len(words)] == words:
            return range(start, start + len(words))
    return ()


METHODS: dict[Voter, Callable[[TokenizedPair], list[MatchItem]]] = {
    Voter("unigram", "Unigram", 0.75, "Words of the hypothesis that the text has, or has a synonym of."): _match_words,
    Voter("bigram", "Bigram", 0.5, "Neighbouring words that are neighbours in the text too."): _match_bigrams,
    Voter("lcs", "LCS", 0.8, "Words on a longest common subsequence of the two.", is_alignment=True): _match_lcs,
    Voter("skip_bigram", "Skip-bigram", 0.5, "Words one apart that stand so in the text too."): _match_skip_bigrams,
    Voter("stem", "Stem", 0.7, "Words whose base form the text has."): _match_stems,
    Voter("entity", "Entity", 0.5, "Names, dates and amounts that the text has too."): _match_entities,
}
