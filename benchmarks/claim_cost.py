"""The mean time of a claim on SummEdits, in this checkout and in the released commit. It needs the git history."""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import Row, format_ratio, read_json_lines

_RELEASED_COMMIT = "638c5f6"
_RECORD_STEP = 53  # 49 summaries
_TIMING_SCRIPT = """
import json, sys, time
import rte

rte.verify("The dam opened in 1962.", "The dam opened in 1958 and leaks.", system="neural")  # loads the models
records, start = json.load(sys.stdin), time.perf_counter()
results = [rte.verify(record["sources"], record["answer"], system="neural") for record in records]
print((time.perf_counter() - start) / sum(claim.score is not None for result in results for claim in result.claims))
"""


def _time_claim(checkout: Path, records_json: str) -> float:
    command = [sys.executable, "-c", _TIMING_SCRIPT]
    return float(subprocess.check_output(command, cwd=checkout, input=records_json, text=True))


def run_benchmark(data_directory: Path) -> Iterator[Row]:
    records_json = json.dumps(read_json_lines(data_directory / "answers/summedits_dev.jsonl")[1::_RECORD_STEP])
    repository = Path(__file__).parent.parent
    with TemporaryDirectory() as directory:
        archive = subprocess.check_output(["git", "archive", _RELEASED_COMMIT], cwd=repository)
        subprocess.run(["tar", "-x", "-C", directory], input=archive, check=True)
        seconds, released_seconds = (_time_claim(checkout, records_json) for checkout in (repository, Path(directory)))
    yield format_ratio(f"Verify, a claim of SummEdits, against commit {_RELEASED_COMMIT}", seconds, released_seconds)
