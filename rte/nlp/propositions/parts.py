"""Decomposition of a hypothesis or a claim into commitments that must each be supported."""

from rte.nlp.dependency_tree import Word
from rte.nlp.propositions.extraction import Commitment, Extraction
from rte.nlp.propositions.rules.base import RESTATING_RULES
from rte.nlp.propositions.semantic_graph import is_content_word

_MAX_PARTS = 8


def get_commitment_words(commitment: Commitment) -> set[Word]:
    """Get the words of a commitment that come from the source text.

    Args:
        commitment: A sentence or a derived commitment.

    Returns:
        The words that have a span, without punctuation.
    """
    return {word for word in commitment.tree.list_words() if word.span and word.pos != "PUNCT"}


def select_simple_parts(extraction: Extraction) -> list[Commitment]:
    """Select commitments that jointly express the whole text.

    Args:
        extraction: The commitments of a hypothesis.

    Returns:
        The parts of each sentence, or the sentence itself if they omit a content word or exceed `_MAX_PARTS`.
    """
    words, selected = _collect_candidate_words(extraction), []
    for sentence in extraction.list_sentence_commitments():
        parts = [part for part in words if part.sentence is sentence.sentence and "modifier" not in part.rules]
        parts = [part for part in parts if not any(words[part] < words[other] for other in parts)]
        content_spans = {word.span for word in get_commitment_words(sentence) if is_content_word(word)}
        is_complete = content_spans <= {word.span for part in parts for word in words[part]}
        selected += parts if is_complete and 0 < len(parts) <= _MAX_PARTS else [sentence]
    return selected


def select_minimal_parts(extraction: Extraction) -> list[Commitment]:
    """Select the smallest commitments, to locate unsupported content. Time and location adjuncts are separate parts.

    Args:
        extraction: The commitments of a claim.

    Returns:
        The parts that are not a union of smaller parts. Empty if there are more than `2 * _MAX_PARTS` candidates.
    """
    words = _collect_candidate_words(extraction)
    if len(words) > 2 * _MAX_PARTS:
        return []
    return [part for part in words if words[part] != {*subset for subset in words.values() if subset < words[part]}]


def _collect_candidate_words(extraction: Extraction) -> dict[Commitment, set[Word]]:
    """Map each firm, undivided commitment that is not a restatement to its words."""
    candidates = (part for part in extraction.commitments if part.is_firm and not part.is_decomposed)
    return {part: get_commitment_words(part) for part in candidates if RESTATING_RULES.isdisjoint(part.rules)}
