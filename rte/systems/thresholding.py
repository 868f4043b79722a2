"""Applies cut-offs to arrays of scores. Unlike `decision`, it does not import the settings, so a system may use it."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rte.core.pair import THREE_WAY_LABELS

NO_THREE_WAY = -1
_ENTAILMENT, _CONTRADICTION, _UNKNOWN = map(THREE_WAY_LABELS.index, ("entailment", "contradiction", "unknown"))


def reaches_cutoff(scores: ArrayLike, cutoffs: ArrayLike) -> NDArray[np.bool_]:
    """Compare scores with cut-offs, with a tolerance for floating-point error.

    Args:
        scores: NaN, an abstention, reaches no cut-off.
        cutoffs: Broadcast against `scores`.

    Returns:
        True where the score is at or above the cut-off.
    """
    return np.asarray(scores) >= np.asarray(cutoffs) - 1e-9


def decide_three_way(
    entailed: NDArray[np.bool_], entailment: NDArray[np.float64], contradiction: NDArray[np.float64]
) -> NDArray[np.int_]:
    """Assign three-way labels. A pair that is not entailed gets the more probable of the other two labels.

    Args:
        entailed: The two-way decision for each pair.
        entailment: The probability of entailment for each pair.
        contradiction: The probability of contradiction for each pair.

    Returns:
        Indexes into `THREE_WAY_LABELS`, with `NO_THREE_WAY` where `contradiction` is NaN.
    """
    unknown = 1 - entailment - contradiction
    labels = np.where(contradiction > unknown, _CONTRADICTION, _UNKNOWN)
    labels[entailed] = _ENTAILMENT
    labels[np.isnan(contradiction)] = NO_THREE_WAY
    return labels
