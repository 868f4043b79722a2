"""How the cost of verification scales with the source's length, and that of search with the collection's size."""

from collections.abc import Iterator
from unittest.mock import patch

import rte
from benchmarks.timing import (
    Row,
    format_ratio,
    load_news_sentences,
    load_test_pairs,
    make_collection,
    make_news_text,
    measure_seconds,
)
from rte.systems.neural.system import NeuralSystem


def _count_scored_pairs(source: str, answer: str) -> int:
    method = NeuralSystem.predict_with_evidence
    with patch.object(NeuralSystem, method.__name__, autospec=True, side_effect=method) as spy:
        rte.verify(source, answer, system="neural")
    return sum(len(call.args[1]) for call in spy.call_args_list)


def run_benchmark() -> Iterator[Row]:
    answer = " ".join(pair.hypothesis for pair in load_test_pairs()[:800:160])
    long_count, short_count = (_count_scored_pairs(make_news_text(length), answer) for length in (20_000, 2_000))
    yield format_ratio("Verify against 20,000 words, and against 2,000", long_count, short_count, unit="calls")

    queries = load_news_sentences()[100:4000:1000]
    collections: dict[int, rte.Collection] = {}

    def time_indexing(size: int) -> float:
        documents = make_collection(size)
        return measure_seconds(lambda: collections.setdefault(size, rte.Collection.of(documents)))

    def time_query(size: int, system: str) -> float:
        repeats = 1 if system == "neural" else 5
        seconds = measure_seconds(lambda: rte.search(collections[size], queries, system=system), repeats=repeats)
        return seconds / len(queries)

    yield format_ratio("Indexing 100,000 sentences, against 10,000", time_indexing(100_000), time_indexing(10_000))
    for system in ("neural", "lexical"):
        label = f"Search ({system}), a query over 100,000 sentences, against 10,000"
        yield format_ratio(label, time_query(100_000, system), time_query(10_000, system))
