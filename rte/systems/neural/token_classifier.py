"""A linear classifier on the document model's hidden states, which finds the words of a claim that the text lacks.

`python -m benchmarks token_classifier` fits it. It needs no pass of the model beyond the one that gives the verdict.
"""

import json
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rte.core.judgment import Span
from rte.nlp.normalization import normalize_text
from rte.nlp.word_lists import ARTICLES, COMPOUND_WORD_PATTERN
from rte.resources import cache_directory
from rte.systems.base import WordScore

WEIGHTS_FILE = "data/token_classifier.json"


class WordStates(NamedTuple):
    """The words of a hypothesis, and the mean state of each word's tokens, with shape (words, hidden size)."""

    spans: list[Span]
    states: NDArray[np.float32]


def pool_word_states(hypothesis: str, token_ends: Sequence[int], token_states: NDArray[np.float32]) -> WordStates:
    """Average token states by word.

    Args:
        hypothesis: The original string, before normalization.
        token_ends: The end offset of each token in the normalized `hypothesis`.
        token_states: Shape (tokens, hidden size).

    Returns:
        The words that have a token. A hypothesis that exceeds the model's window has others.
    """
    normalized = normalize_text(hypothesis)
    offsets = [normalized.to_original_span(max(end - 1, 0), max(end, 1))[0] for end in token_ends]
    token_slices = {
        word.span(): slice(*np.searchsorted(offsets, word.span()))
        for word in COMPOUND_WORD_PATTERN.finditer(hypothesis)
    }
    states = {
        span: token_states[tokens].mean(axis=0) for span, tokens in token_slices.items() if tokens.start < tokens.stop
    }
    return WordStates(list(states), np.array(list(states.values()), np.float32).reshape(-1, token_states.shape[1]))


def score_words(words: WordStates) -> tuple[WordScore, ...]:
    """Apply the bundled classifier.

    Args:
        words: From the document model's `Checkpoint.probe_layer`.

    Returns:
        One score per word, in order.
    """
    weights, bias = _load_weights()
    log_odds = np.einsum("wc,c->w", words.states, weights) + bias  # the @ operator would start NumPy's BLAS threads
    return tuple(map(WordScore, words.spans, log_odds.tolist(), strict=True))


def select_failing_words(hypothesis: str, word_scores: Sequence[WordScore]) -> list[Span]:
    """Select the words to mark in a hypothesis that is not supported.

    Args:
        hypothesis: The string that the spans index.
        word_scores: From `score_words`.

    Returns:
        The words that probably fail, or else the most probable one. "And" is never selected, and an article
        only with the next word.
    """
    candidates = [word for word in word_scores if hypothesis[slice(*word.span)].lower() not in ARTICLES | {"and"}]
    threshold = min(0, max((word.log_odds for word in candidates), default=0))
    spans = [word.span for word in candidates if word.log_odds >= threshold]
    articles = [
        word.span
        for word, next_word in pairwise(word_scores)
        if hypothesis[slice(*word.span)].lower() in ARTICLES and word.log_odds >= 0 and next_word.span in spans
    ]
    return sorted(spans + articles)


@cache_directory.synchronized_cache
def _load_weights() -> tuple[NDArray[np.float64], float]:
    content = json.loads(cache_directory.get_bundled_path(WEIGHTS_FILE).read_bytes())
    return np.array(content["weights"]), content["bias"]
