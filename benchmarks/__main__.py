"""Run benchmarks and print their tables as Markdown."""

import argparse
import logging
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path

from benchmarks.timing import Row
from rte.rendering.formatting import format_heading, format_value

_SPEED_BENCHMARKS = (
    "first_run",
    "lexical",
    "pages",
    "slices",
    "commitments",
    "load",
    "neural",
    "documents",
    "scale",
    "interfaces",
)
"""Each is a module with a function `run_benchmark`."""
_ACCURACY_BENCHMARKS = {
    "accuracy": ("accuracy", "evaluate_systems"),
    "search": ("accuracy", "evaluate_search"),
    "stages": ("accuracy", "ablate_stages"),
    "evidence": ("accuracy", "evaluate_evidence"),
    "answers": ("answers", "run_benchmark"),
    "classifiers": ("proofs", "compare_classifiers"),
    "soundness": ("proofs", "evaluate_soundness"),
    "proofs": ("proofs", "evaluate_proofs"),
    "probes": ("accuracy", "run_probes"),
    "token_classifier": ("token_classifier", "run_benchmark"),
    "claim_cost": ("claim_cost", "run_benchmark"),
    "hard_cases": ("hard_cases", "run_benchmark"),
    "rules": ("hard_cases", "ablate_rules"),
    "claim_detection": ("claim_detection", "run_benchmark"),
}
"""Maps a benchmark's name to its module and function."""
_REQUIRES_DATA = ("stages", "answers", "evidence", "token_classifier", "claim_cost")
_ACCEPTS_DATA = (*_REQUIRES_DATA, "accuracy", "search", "neural")


def _run_benchmark(name: str, data_directory: Path | None) -> Iterable[Row]:
    module_name, function_name = _ACCURACY_BENCHMARKS.get(name, (name, "run_benchmark"))
    function = getattr(import_module(f"benchmarks.{module_name}"), function_name)
    return function(data_directory) if name in _ACCEPTS_DATA else function()


def main() -> None:
    all_names = [*_SPEED_BENCHMARKS, *_ACCURACY_BENCHMARKS]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(all_names)} (default: all speed)")
    parser.add_argument("--data", type=Path, help="a folder of public sets, as docs/results.md describes")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    for name in arguments.names or _SPEED_BENCHMARKS:
        if name not in all_names:
            parser.error(f"NAME must be one of {', '.join(all_names)}, got {name!r}")
        if name in _REQUIRES_DATA and not arguments.data:
            parser.error(f"benchmark {name!r} requires --data")
        print()
        for index, row in enumerate(_run_benchmark(name, arguments.data)):
            if index == 0:
                print(f"| {' | '.join(map(format_heading, row))} |\n|{'---|' * len(row)}")
            print(f"| {' | '.join(map(format_value, row.values()))} |", flush=True)


if __name__ == "__main__":
    main()
