"""The time to tag a dataset, compared with parsing it, and the rerun time of the Errors page, which ranks slices."""

from collections.abc import Iterator

from benchmarks import pages
from benchmarks.timing import Row, format_ratio, load_test_pairs, measure_seconds
from rte.evaluation.slice_tags import compute_slice_tags
from rte.inference.output_cache import OutputCache
from rte.nlp import spacy_pipeline


def run_benchmark() -> Iterator[Row]:
    pairs, nlp, cache = load_test_pairs(), spacy_pipeline.load_model(), OutputCache()
    compute_slice_tags(pairs[:5])  # warm-up
    texts = list(dict.fromkeys(side for pair in pairs for side in (pair.text, pair.hypothesis)))
    parse_seconds = measure_seconds(lambda: list(nlp.pipe(texts)))
    uncached_seconds, cached_seconds = (
        measure_seconds(lambda: compute_slice_tags(pairs, cache=cache)) for _ in range(2)
    )
    yield format_ratio("Tagging 800 pairs, against spaCy's parse", uncached_seconds, parse_seconds)
    yield format_ratio("The same, cached", cached_seconds, parse_seconds)

    app = pages.create_app("errors", pair_count=10_000)
    pages.get_session_state(app).dataset.get_slicer()
    rerun_ms, baseline_ms = pages.measure_rerun_ms(app), pages.measure_baseline_rerun_ms()
    yield format_ratio("A slider on Errors, with slices, 10,000 pairs", rerun_ms, baseline_ms, unit="ms")
