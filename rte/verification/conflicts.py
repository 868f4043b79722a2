"""Finds statements of different sources that disagree about a claim."""

import numpy as np

from rte.core.pair import Pair
from rte.documents.bm25 import extract_content_words
from rte.documents.passages import DocumentIndex, SourceSpan
from rte.inference.output_cache import Predictor
from rte.nlp import grammar
from rte.nlp.parsing import parse_texts
from rte.systems.base import System

_MIN_SHARED_WORD_RATIO = 0.5
_MAX_RANKED_STATEMENTS = 20
_MAX_DOCUMENTS = 3
_MIN_PROBABILITY = 0.9


def find_conflict(system: System, sources: DocumentIndex, claim: str, predictor: Predictor) -> list[SourceSpan]:
    """Judge a claim against the most similar statement of each source.

    Args:
        system: A voting system finds no contradictions, and is not run.
        sources: The indexed documents.
        claim: A standalone sentence.
        predictor: Runs `system` on pairs.

    Returns:
        A statement that entails `claim` and one that contradicts it, or [].

    Raises:
        ResourceError: The system's model is unavailable.
    """
    if len(system.spec.voters) > 1 or not (indexes := _find_comparable_statements(sources, claim)):
        return []
    pairs = [Pair(sources.build_passage([index]).text, claim) for index in indexes]
    outputs = dict(zip(indexes, predictor(system, pairs), strict=True))
    entailing = [index for index, output in outputs.items() if output.confidence >= _MIN_PROBABILITY]
    contradicting = [index for index, output in outputs.items() if output.contradiction >= _MIN_PROBABILITY]
    return list(map(sources.get_sentence_span, [entailing[0], contradicting[0]])) if entailing and contradicting else []


def _find_comparable_statements(sources: DocumentIndex, claim: str) -> list[int]:
    """Return at most one statement of each document, or [] if there are fewer than two.

    Each has half of the claim's words, and the names and modifiers of its subject: a model takes one plan's price to
    contradict another's.
    """
    if len(sources.names) < 2:
        return []
    retrieved, words = sources.index.retrieve(claim), list(dict.fromkeys(extract_content_words(claim)))
    is_shared, is_alphabetic = retrieved.weights > 0, np.array([word.isalpha() for word in words], bool)
    ratios = is_shared[:, is_alphabetic].sum(axis=1) / max(is_alphabetic.sum(), 1)
    ranked_rows = np.argsort(-retrieved.scores, kind="stable")[:_MAX_RANKED_STATEMENTS]
    rows = [row for row in ranked_rows if ratios[row] >= _MIN_SHARED_WORD_RATIO]
    if len(rows) < 2:
        return []
    is_required = np.isin(words, _list_subject_modifiers(claim))
    index_by_document: dict[int, int] = {}
    for row in rows:
        if is_shared[row, is_required].all():
            index = int(retrieved.sentence_indexes[row])
            index_by_document.setdefault(sources.get_document_index(index), index)
    return list(index_by_document.values())[:_MAX_DOCUMENTS] if len(index_by_document) > 1 else []


def _list_subject_modifiers(claim: str) -> list[str]:
    subjects = filter(None, (grammar.find_subject(parse.tree) for parse in parse_texts([claim])[claim]))
    nodes = (*subject.walk() for subject in subjects)
    modifiers = [node.word.text for node in nodes if node.word.pos == "PROPN" or node.dep in ("amod", "compound")]
    return list(extract_content_words(" ".join(modifiers)))
