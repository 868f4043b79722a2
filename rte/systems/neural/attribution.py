"""Attributes a neural model's score to sentences, by token similarity, and to words, by leave-one-out ablation."""

import math
import re
from collections.abc import Callable, Sequence
from itertools import batched

import numpy as np
from numpy.typing import NDArray

from rte.core import progress
from rte.core.judgment import Match, Span
from rte.core.pair import Pair
from rte.nlp.normalization import normalize_text
from rte.nlp.sentence_splitting import split_sentences
from rte.nlp.word_lists import ARTICLES, FUNCTION_WORDS
lazy from rte.systems.neural.tokenization import Window

_WORD_PATTERN = re.compile(r"\w+(?:[.,'’-]\w+)*")
_MIN_COVERAGE_GAIN_TOKENS = 0.5
_FUNCTION_WORD_WEIGHT = 0.1
_MAX_ABLATED_WORDS = 60  # in the text, and again in the hypothesis
_MAX_REPORTED_WORDS = 5  # likewise
_ABLATION_BATCH_SIZE = 8
_MIN_LOG_ODDS_CHANGE = 0.5


def find_evidence_sentences(pair: Pair, window: Window, cosines: NDArray[np.float32]) -> tuple[Match, ...]:
    """Greedily select the sentences of the text that cover the hypothesis, without running the model again.

    Args:
        pair: The original strings, before normalization.
        window: The model's input for the normalized `pair`.
        cosines: The similarities of the window's tokens. Shape (hypothesis tokens, text tokens).

    Returns:
        At least one match, in descending order of added coverage.
    """
    sentence_spans, normalized = split_sentences(pair.text), normalize_text(pair.text)
    token_offsets = [normalized.to_original_span(max(end - 1, 0), max(end, 1))[0] for end in window.text_ends]
    sentence_indexes = (np.searchsorted([start for start, _ in sentence_spans], token_offsets, "right") - 1).clip(0)
    max_cosines = np.zeros((len(sentence_spans), len(window.hypothesis_ends)), np.float32)
    np.maximum.at(max_cosines, sentence_indexes, cosines.T)
    weights = _compute_token_weights(normalize_text(pair.hypothesis).text, window.hypothesis_ends)
    coverage = max_cosines**2 * weights

    total_coverage = max(float(coverage.max(axis=0).sum()), 1e-9)
    hypothesis_span = (len(pair.hypothesis) - len(pair.hypothesis.lstrip()), len(pair.hypothesis.rstrip()))
    matches: list[Match] = []
    while True:
        best_index = int(coverage.sum(axis=1).argmax())
        gain = coverage.sum(axis=1)[best_index] / total_coverage
        if matches and not gain * sum(weights) > _MIN_COVERAGE_GAIN_TOKENS:  # also stops on NaN
            return tuple(matches)
        reason = f"the model finds {'another ' if matches else ''}{gain:.0%} of the hypothesis in this sentence"
        matches.append(Match((sentence_spans[best_index],), (hypothesis_span,), reason))
        coverage = (coverage - coverage[best_index]).clip(0)


def _compute_token_weights(hypothesis: str, token_ends: Sequence[int]) -> list[float]:
    """Give a low weight to function words and punctuation, which occur in every sentence."""
    content_words = (word for word in _WORD_PATTERN.finditer(hypothesis) if word[0].lower() not in FUNCTION_WORDS)
    content_ends = {*range(word.start() + 1, word.end() + 1) for word in content_words}
    return [1.0 if end in content_ends else _FUNCTION_WORD_WEIGHT for end in token_ends]


def find_important_words(
    pair: Pair, text_spans: Sequence[Span], score_entailment: Callable[[Sequence[tuple[str, str]]], list[float]]
) -> tuple[Match, ...]:
    """Find the words whose removal changes the log-odds of entailment most.

    Args:
        pair: Every word of its hypothesis is a candidate, except for articles.
        text_spans: The parts of the text whose words are candidates.
        score_entailment: Returns the probability of entailment for each (text, hypothesis).

    Returns:
        One match per word: those of the text, then those of the hypothesis, each group by descending effect.
    """
    text_words = _find_candidate_words(pair.text, text_spans)
    hypothesis_words = _find_candidate_words(pair.hypothesis, [(0, len(pair.hypothesis))])
    (baseline,) = score_entailment([(pair.text, pair.hypothesis)])
    matches = []
    with progress.track_task("Leaving out each word in turn", len(text_words) + len(hypothesis_words)) as advance:
        for is_in_text, spans in ((True, text_words), (False, hypothesis_words)):
            ablated_scores: dict[Span, float] = {}
            for batch in batched(spans, _ABLATION_BATCH_SIZE, strict=False):
                scores = score_entailment([_remove_word(pair, span, is_in_text=is_in_text) for span in batch])
                ablated_scores.update(zip(batch, scores, strict=True))
                advance(len(batch))
            for span in _select_top_words(ablated_scores, baseline):
                reason = f"without this word, entailment goes from {baseline:.3f} to {ablated_scores[span]:.3f}"
                matches.append(Match((span,), (), reason) if is_in_text else Match((), (span,), reason))
    return tuple(matches)


def _find_candidate_words(string: str, spans: Sequence[Span]) -> list[Span]:
    words = (word for span in spans for word in _WORD_PATTERN.finditer(string, *span))
    return [word.span() for word in words if word[0].lower() not in ARTICLES][:_MAX_ABLATED_WORDS]


def _remove_word(pair: Pair, span: Span, *, is_in_text: bool) -> tuple[str, str]:
    if is_in_text:
        return pair.text[: span[0]] + pair.text[span[1] :], pair.hypothesis
    return pair.text, pair.hypothesis[: span[0]] + pair.hypothesis[span[1] :]


def _select_top_words(ablated_scores: dict[Span, float], baseline: float) -> list[Span]:
    """Return the word with the largest effect, then others with a substantial effect and at least a quarter of it."""
    effects = {span: abs(_to_log_odds(score) - _to_log_odds(baseline)) for span, score in ablated_scores.items()}
    ranked = sorted(effects, key=effects.__getitem__, reverse=True)[:_MAX_REPORTED_WORDS]
    min_effect = max(_MIN_LOG_ODDS_CHANGE, max(effects.values(), default=0) / 4)
    return ranked[:1] + [span for span in ranked[1:] if effects[span] >= min_effect]


def _to_log_odds(probability: float) -> float:
    return math.log(max(probability, 1e-9) / max(1 - probability, 1e-9))
