"""Fits, writes and cross-validates the weights of `rte.systems.neural.token_classifier`."""

import json
import zlib
from collections.abc import Iterator, Sequence
from itertools import batched
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

from benchmarks.answer_sets import extract_overlapping_claims, index_sources
from benchmarks.timing import Row, read_json_lines
from rte.core.judgment import Span
from rte.core.pair import Pair
from rte.documents.claims.claim import Claim
from rte.resources import cache_directory
from rte.systems.base import WordScore
from rte.systems.neural import checkpoint, token_classifier
from rte.systems.neural.system import NeuralSystem

_FOLD_COUNT = 4
_SUMMEDITS_DOMAINS = ("ectsum", "news", "qmsumm", "samsum")
_SET_WEIGHTS = {"summedits": 1, "wice_words": 3}  # WiCE has fewer words, and shorter claims
_FAILING_WORD_WEIGHT = 2
_L2_PENALTY = 3000
_MAX_PASSAGE_WORDS = 200
_BATCH_SIZE = 48


class _WordExample(NamedTuple):
    """A claim's word states and gold labels, and the model's probability of entailment."""

    set_name: str
    fold: int
    entailment: float
    hypothesis: str
    words: token_classifier.WordStates
    labels: list[bool]


def _assign_fold(record: dict[str, Any]) -> int:
    """Return a SummEdits record's domain, or else a hash of the source, so that no two folds share a source."""
    if record.get("task") in _SUMMEDITS_DOMAINS:
        return _SUMMEDITS_DOMAINS.index(record["task"])
    return zlib.crc32((record.get("text") or record["sources"][0]).encode()) % _FOLD_COUNT


def _is_marked(claim: Claim, word_span: Span, gold_spans: Sequence[Span]) -> bool:
    start, end = span = claim.locate_span(word_span)
    return span != claim.span and any(gold_start < end and start < gold_end for gold_start, gold_end in gold_spans)


def _build_word_examples(data_directory: Path) -> Iterator[_WordExample]:
    """Run the document model on each marked or edited claim, against its minimal passage."""
    inputs = {}
    for set_name in _SET_WEIGHTS:
        for record in read_json_lines(data_directory / f"answers/{set_name}_dev.jsonl"):
            sources, spans = index_sources(record), record.get("unsupported") or record.get("edited", [])
            failing_spans = [] if record.get("label") == "entailment" else spans
            for claim in extract_overlapping_claims(record, spans):
                minimal, _ = sources.retrieve_passages(claim.standalone_text, max_words=_MAX_PASSAGE_WORDS)
                inputs[Pair(minimal.text, claim.standalone_text)] = set_name, _assign_fold(record), claim, failing_spans
    system = NeuralSystem(checkpoint.DOCUMENT_MODEL)
    for pairs in batched(inputs, _BATCH_SIZE, strict=False):
        for pair, (entailment, words) in zip(pairs, system.extract_word_states(pairs), strict=True):
            assert words is not None
            set_name, fold, claim, failing_spans = inputs[pair]
            labels = [_is_marked(claim, span, failing_spans) for span in words.spans]
            yield _WordExample(set_name, fold, entailment, pair.hypothesis, words, labels)


def _fit_classifier(examples: Sequence[_WordExample]) -> tuple[NDArray[np.float64], float]:
    """Return the weights and the bias of a logistic regression, with its standardisation folded in."""
    states, labels = (
        np.concatenate([example.words.states for example in examples]),
        [*example.labels for example in examples],
    )
    set_weights = np.array([*[_SET_WEIGHTS[example.set_name]] * len(example.labels) for example in examples])
    mean, deviation = states.mean(axis=0), states.std(axis=0)
    model = LogisticRegression(alpha=_L2_PENALTY, max_iter=1000)
    model.fit((states - mean) / deviation, labels, set_weights * np.where(labels, _FAILING_WORD_WEIGHT, 1))
    weights = model.coef_[0].astype(np.float64) / deviation
    return weights, float(model.intercept_[0] - weights @ mean)


def _predict_labels(example: _WordExample, weights: NDArray[np.float64], bias: float) -> list[bool]:
    word_scores = list(map(WordScore, example.words.spans, example.words.states @ weights + bias, strict=True))
    failing_spans = token_classifier.select_failing_words(example.hypothesis, word_scores)
    return [span in failing_spans for span in example.words.spans]


def run_benchmark(data_directory: Path) -> Iterator[Row]:
    """Write the weights, then report the word F1 of the false claims that the model rejects, by cross-validation."""
    examples = list(_build_word_examples(data_directory))
    weights, bias = _fit_classifier(examples)
    content = {"bias": round(bias, 5), "weights": weights.round(6).tolist()}
    cache_directory.get_bundled_path(token_classifier.WEIGHTS_FILE).write_text(
        json.dumps(content) + "\n", encoding="utf-8"
    )
    classifiers = [_fit_classifier([each for each in examples if each.fold != fold]) for fold in range(_FOLD_COUNT)]
    for set_name in _SET_WEIGHTS:
        rejected = [
            each for each in examples if each.set_name == set_name and each.entailment < 0.5 and any(each.labels)
        ]
        predictions = [*_predict_labels(example, *classifiers[example.fold]) for example in rejected]
        yield {
            "set": set_name,
            "training_claims": sum(example.set_name == set_name for example in examples),
            "rejected_claims": len(rejected),
            "word_f1": f1_score([*example.labels for example in rejected], predictions),
        }
