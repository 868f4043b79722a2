"""The accuracy of each bundled system on RTE-3 test, as recorded by `benchmarks/accuracy.py`."""

import json
from functools import cache

from rte.resources import cache_directory
from rte.systems.base import System

ACCURACY_FILE_PATH = "data/measured.json"


@cache
def load_accuracies() -> dict[str, float]:
    """Load the recorded accuracies, once per process.

    Returns:
        The accuracy at default settings, by `System.identity`.
    """
    return json.loads(cache_directory.get_bundled_path(ACCURACY_FILE_PATH).read_bytes())["accuracy"]


def describe_accuracy(system: System) -> str:
    """Describe a system's recorded accuracy.

    Args:
        system: Any system. A custom system or model has no record.

    Returns:
        A caption with the percentage, or one that says that none was measured.
    """
    if (accuracy := load_accuracies().get(system.identity)) is None:
        return "We have not measured its accuracy."
    return f"{accuracy:.0%} right on RTE-3 test, at default settings"
