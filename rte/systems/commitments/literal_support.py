"""Checks whether the text states a hypothesis commitment literally, which is stricter than the classifier."""

from collections.abc import Iterator

from rte.nlp import grammar, lexicon
from rte.nlp.dependency_tree import Node, Word
from rte.nlp.propositions.semantic_graph import is_content_word
from rte.nlp.word_lists import ARTICLES, make_word_set
from rte.systems.commitments.alignment import AlignedPair, Alignment
from rte.systems.commitments.word_similarity import Relation

_IGNORED_LEMMAS = ARTICLES | make_word_set("be do have of 's ' that which who and")
_NON_MONOTONE_WORDS = make_word_set(
    "will or without except according former ex fake false alleged so-called would-be future first last"
).union(lexicon.NEGATIONS, lexicon.QUANTIFIERS, lexicon.MODALS, lexicon.HEDGES, lexicon.CONDITION_MARKERS)
"""In a sentence with one of these words, dropping another word may not preserve truth."""


def is_stated_in_text(alignment: Alignment, hypothesis_index: int) -> bool:
    """Check whether the text states a hypothesis commitment literally.

    Args:
        alignment: The alignment of the text and the hypothesis.
        hypothesis_index: An index into `alignment.hypothesis.commitments`.

    Returns:
        True if a firm, unattributed text commitment has the same words in the same roles.
    """
    return any(
        _is_literal_match(alignment, alignment.align_pair(hypothesis_index, text_index))
        for text_index, commitment in enumerate(alignment.text.commitments)
        if commitment.is_firm and not commitment.source
    )


def _is_literal_match(alignment: Alignment, pair: AlignedPair) -> bool:
    hypothesis, text = pair.hypothesis_commitment, pair.text_commitment
    words = [word for word in hypothesis.graph.nodes if word in alignment.hypothesis.word_indexes]
    if not all(_is_same_word(alignment, word, pair.word_map.get(word)) for word in words) or not _has_same_roles(pair):
        return False
    has_same_tense = grammar.is_past(hypothesis.tree) == grammar.is_past(text.tree)
    if not has_same_tense or pair.predicate_match is not text.graph.predicate:
        return False

    hypothesis_markers = set(_iterate_function_words(alignment, hypothesis.tree, pair.word_map))
    text_markers = set(_iterate_function_words(alignment, text.tree, {word: word for word in text.graph.nodes}))
    absorbed_words = alignment.text.absorbed_words
    if not any(_is_non_monotone(word) for word in text.tree.list_words() if word not in absorbed_words):
        return hypothesis_markers <= text_markers
    text_words = [word for word in text.graph.nodes if word not in absorbed_words]
    return hypothesis_markers == text_markers and len(text_words) == len(words)


def _has_same_roles(pair: AlignedPair) -> bool:
    """Return whether the text has each hypothesis edge between two matched words, with the same role."""
    text_edges = set(pair.text_commitment.graph.edges)
    return all(
        (pair.word_map[head], pair.word_map[dependent], role) in text_edges
        for head, dependent, role in pair.hypothesis_commitment.graph.edges
        if head in pair.word_map and dependent in pair.word_map
    )


def _is_non_monotone(word: Word) -> bool:
    is_superlative = word.tag in ("JJS", "RBS")
    return is_superlative or word.entity == "ORDINAL" or not _NON_MONOTONE_WORDS.isdisjoint((word.lower, word.lemma))


def _is_same_word(alignment: Alignment, word: Word, text_word: Word | None) -> bool:
    if text_word is None or alignment.get_relation(word, text_word) < Relation.ACRONYM:
        return False
    quantity, text_quantity = alignment.hypothesis.quantities.get(word), alignment.text.quantities.get(text_word)
    # "nearly 4" does not state "4".
    return not (quantity and text_quantity and text_quantity.bound and not quantity.bound)


def _iterate_function_words(
    alignment: Alignment, node: Node, word_map: dict[Word, Word], governor: Word | None = None
) -> Iterator[tuple[str, str, Word | None]]:
    """Yield each meaningful function word's lemma and dependency label, and its governor mapped by `word_map`."""
    word = node.word
    is_in_quantity = word in alignment.text.absorbed_words or word in alignment.hypothesis.absorbed_words
    is_meaningful = word.lemma not in _IGNORED_LEMMAS and node.dep not in ("punct", "agent")
    if is_meaningful and not (is_content_word(word) or is_in_quantity):
        yield word.lemma.replace("n't", "not"), node.dep, governor
    for child in node.children:
        yield from _iterate_function_words(alignment, child, word_map, word_map.get(word, governor))
