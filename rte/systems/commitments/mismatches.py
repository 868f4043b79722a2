"""Describes how a hypothesis commitment differs from its aligned text commitment, as a message and spans."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rte.core.judgment import Span, merge_spans
from rte.nlp import lexicon
from rte.nlp.dependency_tree import Node, Word
from rte.nlp.propositions.extraction import Commitment
from rte.nlp.propositions.semantic_graph import NAME
from rte.systems.commitments import features
from rte.systems.commitments.alignment import AlignedPair, Alignment, CommitmentSet
from rte.systems.commitments.features import MIN_MATCH_STRENGTH
from rte.systems.commitments.word_similarity import Relation

_MODALITY_CUES = lexicon.MODALS | lexicon.HEDGES | lexicon.CONDITION_MARKERS
_NEGATIVE_PREDICATES = lexicon.NEGATIVE_PREDICATES | {"fail", "refuse"}
_WEAK_QUANTIFIERS = frozenset({"some", "several", "many", "most", "few"})


class Mismatch(NamedTuple):
    """One reason why the text does not support a hypothesis commitment.

    Attributes:
        message: The reason, as a sentence for the user.
        hypothesis_spans: The unsupported words.
        text_spans: The words that conflict with them.
        text_answer: What the text says instead, or "" if it says nothing.
    """

    message: str
    hypothesis_spans: tuple[Span, ...] = ()
    text_spans: tuple[Span, ...] = ()
    text_answer: str = ""


def find_mismatch(alignment: Alignment, pair: AlignedPair, *, may_conflict: bool) -> Mismatch:
    """Find the most specific reason why a commitment is unsupported.

    Args:
        alignment: The alignment that produced `pair`.
        pair: The unsupported commitment with its best match.
        may_conflict: Whether the system considers a contradiction likely. Only then does another word in the same
            role count as a conflict, since a person can visit both Rome and Oslo.

    Returns:
        The first conflict or, failing that, the words or links that the text lacks.
    """
    if conflict := find_first_conflict(alignment, pair):
        return conflict
    hypothesis, words = alignment.hypothesis, alignment.get_word_weights(pair)
    unmatched_words = [word for word in words if alignment.get_match_strength(pair, word) < MIN_MATCH_STRENGTH]
    if may_conflict and (substitution := _find_substitution(alignment, pair, unmatched_words)):
        return substitution
    if missing_words := [word for word in unmatched_words if alignment.best_strengths[word] < MIN_MATCH_STRENGTH]:
        message = f"Nothing in the text matches {_quote_words(hypothesis, missing_words)}."
        return Mismatch(message, _get_spans(hypothesis, missing_words))
    if unmatched_words:
        message = f"The text has {_quote_words(hypothesis, unmatched_words)}, but does not say this of it."
        return Mismatch(message, _get_spans(hypothesis, unmatched_words))
    return Mismatch("The text has words like these, but does not link them in this way.")


def find_first_conflict(alignment: Alignment, pair: AlignedPair) -> Mismatch | None:
    """Find a conflict of antonymy, polarity, quantity, modality, roles or quantifiers, in that order.

    Args:
        alignment: The alignment that produced `pair`.
        pair: The commitments to compare.

    Returns:
        The first conflict, or None if there is none.
    """
    return next(_iterate_conflicts(alignment, pair), None)


def _iterate_conflicts(alignment: Alignment, pair: AlignedPair) -> Iterator[Mismatch]:
    flags = features.compute_features(alignment, pair)
    for word, text_word in pair.word_map.items():
        if flags["antonym"] and alignment.get_relation(word, text_word) is Relation.ANTONYM:
            yield _describe_substitution(alignment, [word], [text_word])
    for marker, text_marker in features.find_opposite_markers(pair):
        yield _describe_substitution(alignment, [marker], [text_marker])
    if flags["polarity_mismatch"]:
        yield from _find_polarity_conflicts(alignment, pair)
    if flags["quantity_mismatch"]:
        yield from _find_quantity_conflicts(alignment, pair)
    if flags["modality_mismatch"] and (cues := _find_modality_cues(pair)):
        message = f"The text does not say that it is so: it has {_quote_words(alignment.text, cues)}."
        yield Mismatch(message, (), _get_spans(alignment.text, cues), "it is not stated as a fact")
    if flags["role_mismatch"]:
        arguments = [word for word in pair.word_map if word is not pair.hypothesis_commitment.graph.predicate]
        text_arguments = [pair.word_map[word] for word in arguments]
        spans = _get_spans(alignment.hypothesis, arguments), _get_spans(alignment.text, text_arguments)
        yield Mismatch("The text has the same participants, in other roles.", *spans, "the roles are different")
    if flags["quantifier_mismatch"]:
        yield from _find_quantifier_conflicts(alignment, pair)


def _find_polarity_conflicts(alignment: Alignment, pair: AlignedPair) -> Iterator[Mismatch]:
    hypothesis, text, predicate = alignment.hypothesis, alignment.text, pair.hypothesis_commitment.graph.predicate
    if cues := _find_negation_cues(pair.text_commitment, pair.predicate_match):
        message = f"The text denies it, with {_quote_words(text, cues)}."
        yield Mismatch(message, _get_spans(hypothesis, [predicate]), _get_spans(text, cues), "it is not so")
    elif cues := _find_negation_cues(pair.hypothesis_commitment, predicate):
        message = "The hypothesis denies what the text states."
        yield Mismatch(message, _get_spans(hypothesis, cues), _get_spans(text, [pair.predicate_match]), "it is so")


def _find_quantity_conflicts(alignment: Alignment, pair: AlignedPair) -> Iterator[Mismatch]:
    for word, text_word in features.find_role_conflicts(alignment, pair):
        dependents = (edge.dependent for edge in pair.text_commitment.graph.edges if edge.head is text_word)
        numerals = [dependent for dependent in dependents if dependent in alignment.text.quantities]
        if features.is_quantity(word, alignment) and (numerals or features.is_quantity(text_word, alignment)):
            yield _describe_substitution(alignment, [word], [*numerals, text_word])


def _find_quantifier_conflicts(alignment: Alignment, pair: AlignedPair) -> Iterator[Mismatch]:
    """Yield a mismatch for each noun with a strong quantifier ("all") whose match has a weak one ("some")."""
    text_nodes = {node.word: node for node in pair.text_commitment.tree.walk()}
    for node in pair.hypothesis_commitment.tree.walk():
        if node.word in pair.word_map:
            strong_words = [child.word for child in node.children if child.word.lower in features.STRONG_QUANTIFIERS]
            text_children = text_nodes[pair.word_map[node.word]].children
            weak_words = [child.word for child in text_children if child.word.lower in _WEAK_QUANTIFIERS]
            if strong_words and weak_words:
                yield _describe_substitution(alignment, strong_words, weak_words)


def _find_substitution(alignment: Alignment, pair: AlignedPair, unmatched_words: list[Word]) -> Mismatch | None:
    """Find a word for which the text has another in the same role, or of the same entity type in the same sentence."""
    candidates = features.find_role_conflicts(alignment, pair)
    sentence_words = pair.text_commitment.sentence.tree.list_words()
    entities = [word for word in sentence_words if word.entity and word in alignment.text.word_indexes]
    unused_entities = [word for word in entities if not alignment.has_hypothesis_match(word)]
    for word in unmatched_words:
        candidates += [(word, text_word) for text_word in unused_entities if text_word.entity == word.entity]
    if not candidates:
        return None
    word, text_word = min(candidates, key=lambda words: words[0].entity != words[1].entity)  # prefer the same type
    name = _expand_name(pair.hypothesis_commitment, word)
    return _describe_substitution(alignment, name, _expand_name(pair.text_commitment, text_word))


def _expand_name(commitment: Commitment, word: Word) -> list[Word]:
    return [word, *(edge.dependent for edge in commitment.graph.edges if edge.head is word and edge.role == NAME)]


def _describe_substitution(alignment: Alignment, hypothesis_words: list[Word], text_words: list[Word]) -> Mismatch:
    text, hypothesis = alignment.text, alignment.hypothesis
    text_answer = _quote_words(text, text_words)
    message = f"The text says {text_answer} where the hypothesis says {_quote_words(hypothesis, hypothesis_words)}."
    return Mismatch(message, _get_spans(hypothesis, hypothesis_words), _get_spans(text, text_words), text_answer)


def _find_governors(commitment: Commitment, word: Word | None) -> list[Node]:
    """Return the node of `word` and then its ancestors, up to the first clause that is asserted independently."""
    parents = {child: node for node in commitment.tree.walk() for child in node.children}
    path = [node for node in commitment.tree.walk() if node.word is word][:1]
    while path and path[-1] in parents and path[-1].dep not in ("relcl", "appos"):
        path.append(parents[path[-1]])
    return path


def _find_negation_cues(commitment: Commitment, predicate: Word | None) -> list[Word]:
    """Return the negations, and the negative predicates that govern `predicate`. An argument ("the ban") is neither."""
    negations = [word for word in commitment.tree.list_words() if word.lower in lexicon.NEGATIONS]
    path = _find_governors(commitment, predicate)
    governors = [node.word for node in path[1:] if node.word.lemma in _NEGATIVE_PREDICATES]
    return [word for word in (*negations, *governors) if word.span]


def _find_modality_cues(pair: AlignedPair) -> list[Word]:
    """Return the text's modals, hedges, conditions and intensional words that scope over the predicate, and "or"."""
    path = _find_governors(pair.text_commitment, pair.predicate_match)
    cues = [node.word for node in path[1:] if node.word.lemma in lexicon.INTENSIONAL]
    for child in (*node.children for node in path):
        if child.dep in ("aux", "advmod", "mark", "prep") and child.word.lower in _MODALITY_CUES:
            cues.append(child.word)
        markers = (marker.word for marker in child.find_children("mark"))
        cues += [marker for marker in markers if marker.lower in lexicon.CONDITION_MARKERS]
    if not pair.text_commitment.graph.alternatives.isdisjoint(pair.word_map.values()):
        cues += [word for word in pair.text_commitment.tree.list_words() if word.lower == "or"]
    return [word for word in cues if word.span]


def _get_spans(side: CommitmentSet, words: Iterable[Word | None]) -> tuple[Span, ...]:
    return merge_spans(side.extraction.text, (span for word in words if word and (span := side.get_span(word))))


def _quote_words(side: CommitmentSet, words: Iterable[Word]) -> str:
    return ", ".join(f"“{side.extraction.text[start:end]}”" for start, end in _get_spans(side, words))
