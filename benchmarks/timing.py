"""Timers and inputs shared by all benchmarks. No parameter was tuned on these inputs."""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

import rte
from rte.systems.commitments.training import corpus

Row = dict[str, object]

_WORDS_PER_SENTENCE = 24
_SENTENCES_PER_DOCUMENT = 10
# A child process inherits its parent's peak RSS, so this small launcher starts the process that is measured.
_LAUNCHER_SOURCE = (
    "import resource, subprocess, sys, time; start = time.perf_counter(); "
    "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL); "
    "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


class ProcessUsage(NamedTuple):
    seconds: float
    peak_megabytes: float


def measure_seconds(function: Callable[[], object], *, repeats: int = 1) -> float:
    """Return the median wall-clock time of `repeats` calls of `function`."""
    durations = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        durations.append(time.perf_counter() - start)
    return sorted(durations)[len(durations) // 2]


def measure_process(*arguments: object) -> ProcessUsage:
    """Run a new Python interpreter with `arguments`, and return its wall-clock time and peak RSS."""
    command = [sys.executable, "-c", _LAUNCHER_SOURCE, sys.executable, *map(str, arguments)]
    seconds, max_rss = map(float, subprocess.check_output(command).split())
    return ProcessUsage(seconds, max_rss / (1e6 if sys.platform == "darwin" else 1e3))


def format_ratio(label: str, value: float, baseline: float, *, is_speedup: bool = False, unit: str = "s") -> Row:
    """Return a table row whose ratio is `baseline / value` if `is_speedup`, and otherwise `value / baseline`."""
    ratio = f"{baseline / value:.1f}x faster" if is_speedup else f"{value / baseline:.2f}x the cost"
    return {"measure": label, "ours": f"{value:.3g} {unit}", "against": f"{baseline:.3g} {unit}", "ratio": ratio}


def read_json_lines(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


@cache
def load_test_pairs() -> list[rte.Pair]:
    return rte.read_pairs("rte3-test")


@cache
def load_news_sentences() -> list[str]:
    return corpus.extract_distinct_sentences(corpus.load_news_documents())


def make_distinct_pairs(count: int) -> list[rte.Pair]:
    """Return `count` pairs that share no string, so that deduplication and caching save no work."""
    return [
        replace(pair, id=str(index), text=f"{pair.text} ({index})", hypothesis=f"{pair.hypothesis} ({index})")
        for index, pair in zip(range(count), cycle(load_test_pairs()))
    ]


def make_news_text(word_count: int) -> str:
    """Return approximately `word_count` words of news text."""
    return " ".join(load_news_sentences()[: word_count // _WORDS_PER_SENTENCE + 1])


def make_collection(sentence_count: int) -> dict[str, str]:
    """Return news documents by name, with `sentence_count` sentences in total."""
    sentences = load_news_sentences()
    return {
        str(start): " ".join(sentences[(start + offset) % len(sentences)] for offset in range(_SENTENCES_PER_DOCUMENT))
        for start in range(0, sentence_count, _SENTENCES_PER_DOCUMENT)
    }
