"""The commitment system's run time, compared with spaCy's parser and across input lengths."""

from collections.abc import Iterator
from functools import partial
from statistics import median

import rte
from benchmarks.timing import Row, format_ratio, load_test_pairs, make_news_text, measure_seconds
from rte.inference.engine import create_engine
from rte.nlp import spacy_pipeline
from rte.verification import proofs


def run_benchmark() -> Iterator[Row]:
    nlp, pairs = spacy_pipeline.load_model(), load_test_pairs()
    rte.evaluate(rte.read_pairs("starter"), system="commitments")  # warm-up
    seconds = measure_seconds(lambda: rte.evaluate(pairs, system="commitments"))
    parse_seconds = measure_seconds(lambda: list(nlp.pipe([*(pair.text, pair.hypothesis) for pair in pairs])))
    yield format_ratio("Commitments, 800 pairs, against spaCy's parse", seconds, parse_seconds)
    short_text, long_text = make_news_text(2_000), make_news_text(20_000)
    long_seconds = measure_seconds(lambda: rte.commitments(long_text))
    short_seconds = measure_seconds(lambda: rte.commitments(short_text))
    yield format_ratio("Commitments of 20,000 words, against 2,000", long_seconds, short_seconds)
    yield from _benchmark_neural_classifier(pairs[::4])


def _benchmark_neural_classifier(pairs: list[rte.Pair]) -> Iterator[Row]:
    engine = create_engine("neural")
    rte.judge("A whale died.", "A whale swam.", proof=True)  # warm-up
    seconds = measure_seconds(lambda: rte.evaluate(pairs, system="commitments", model="neural"))
    baseline_seconds = measure_seconds(lambda: rte.evaluate(pairs, system="neural"))
    label = f"Commitments with the neural classifier, {len(pairs)} pairs, against whole pairs"
    yield format_ratio(label, seconds, baseline_seconds)
    verdict_times, proof_times = [], []
    for pair in pairs[::2]:
        verdict_times.append(measure_seconds(partial(engine.judge_pairs, [pair])))
        proof_times.append(measure_seconds(partial(proofs.explain_judgment, engine, engine.judge_pairs([pair])[0])))
    yield format_ratio("A proof or a failure, against the verdict: medians", median(proof_times), median(verdict_times))
