"""The neural system's run time under CPU contention, and that of verification on a very long answer."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack

import rte
from benchmarks.timing import Row, format_ratio, load_test_pairs, make_news_text, measure_seconds
from rte.core import cpu


def run_benchmark() -> Iterator[Row]:
    pairs = load_test_pairs()[::16]

    def score_pairs() -> None:
        list(rte.predict(pairs, system="neural"))

    score_pairs()  # warm-up
    idle_seconds = measure_seconds(score_pairs, repeats=3)
    with ExitStack() as stack:
        for _ in range(cpu.count_available_cores()):
            process = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
            stack.callback(process.kill)
        contended_seconds = measure_seconds(score_pairs, repeats=3)
    label = "Neural, 50 pairs beside a busy process on each core, against alone"
    yield format_ratio(label, contended_seconds, idle_seconds)

    text = make_news_text(60_000)
    source, answer = text[:100_000], text[-190_000:]
    rte.verify(source, text[100_000:102_000], system="lexical")  # warm-up
    short_seconds = measure_seconds(lambda: rte.verify(source, text[110_000:129_000], system="lexical"))
    long_seconds = measure_seconds(lambda: rte.verify(source, answer, system="lexical"))
    yield format_ratio("Verify (lexical), an answer of 190,000 characters, against 19,000", long_seconds, short_seconds)
