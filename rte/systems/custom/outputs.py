"""Validates the outputs of a custom system and converts them to a score table."""

import math
import reprlib
from collections.abc import Mapping, Sequence
from numbers import Real

import numpy as np

from rte.core.errors import InputError
from rte.datasets import labels
from rte.systems.base import ScoreTable, drop_partial_contradiction_scores

_SCORE_ROW_BY_LABEL = {
    "entailment": (1.0, 0.0),
    "contradiction": (0.0, 1.0),
    "unknown": (0.0, 0.0),
    "no_entailment": (0.0, math.nan),
}
_ROUNDING_TOLERANCE = 1e-6


def to_score_row(output: object) -> tuple[float, float]:
    """Convert a custom system's output for one pair.

    Args:
        output: A probability of entailment, a label, or a mapping from labels to probabilities.

    Returns:
        The probabilities of entailment and of contradiction. The second is NaN if `output` does not determine it.

    Raises:
        InputError: `output` is invalid. The caller prefixes the message with the location.
    """
    if isinstance(output, Mapping):
        probabilities = {_resolve_label(label): _coerce_probability(value) for label, value in output.items()}
        if "entailment" not in probabilities:
            raise InputError(f"the probabilities must include entailment, got the labels {list(probabilities)}.")
        if (total := sum(probabilities.values())) > 1.05:
            raise InputError(f"the probabilities must sum to at most 1, got {total:.2f}.")
        return probabilities["entailment"], probabilities.get("contradiction", math.nan)
    if isinstance(output, str):
        return _SCORE_ROW_BY_LABEL[_resolve_label(output)]
    return _coerce_probability(output), math.nan


def to_score_table(rows: Sequence[tuple[float, float]]) -> ScoreTable:
    """Stack score rows into a table.

    Args:
        rows: Results of `to_score_row`.

    Returns:
        Shape (rows, 2). The table is two-way unless every row has a probability of contradiction.
    """
    table = np.array(rows).reshape(len(rows), 2)
    drop_partial_contradiction_scores(table)
    return table


def _coerce_probability(value: object) -> float:
    score = value.tolist() if hasattr(value, "tolist") else value  # NumPy and PyTorch scalars
    if not isinstance(score, Real):
        raise InputError(f"expected a probability, a label or a dict of probabilities, got {reprlib.repr(score)}.")
    if not -_ROUNDING_TOLERANCE <= float(score) <= 1 + _ROUNDING_TOLERANCE:  # also true for NaN
        raise InputError(f"the score must be from 0 to 1, got {'NaN' if math.isnan(score) else score}.")
    return min(max(float(score), 0.0), 1.0)


def _resolve_label(label: object) -> str:
    canonical_label = labels.resolve_label(str(label), {})
    if canonical_label not in _SCORE_ROW_BY_LABEL:
        raise InputError(f"the label must be one of {', '.join(_SCORE_ROW_BY_LABEL)}, got {reprlib.repr(label)}.")
    return canonical_label
