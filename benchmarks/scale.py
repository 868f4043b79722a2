"""How the time and memory of `rte predict` scale with the number of pairs and of worker processes."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import rte
from benchmarks.timing import ProcessUsage, Row, format_ratio, make_distinct_pairs, measure_process


def _measure_predict(pair_count: int, jobs: int = 1) -> ProcessUsage:
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "pairs.jsonl")
        rte.write_pairs(make_distinct_pairs(pair_count), path)
        return measure_process("-m", "rte", "predict", path, "--system", "lexical", "--no-cache", "--jobs", jobs)


def run_benchmark() -> Iterator[Row]:
    small, large = _measure_predict(5_000), _measure_predict(50_000)
    yield format_ratio("Predict 50,000 pairs, against 5,000", large.seconds, small.seconds)
    yield format_ratio("The same, peak memory", large.peak_megabytes, small.peak_megabytes, unit="MB")
    parallel = _measure_predict(50_000, jobs=2)
    yield format_ratio("The same with --jobs 2, against one", parallel.seconds, large.seconds, is_speedup=True)
