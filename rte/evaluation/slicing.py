"""Ranks the slices of a data set by accuracy, with a correction for multiple comparisons.

Among hundreds of overlapping slices, some have low accuracy by chance. A slice is significant only if its test
statistic exceeds the maximum over all slices in 95% of simulated runs with independent random errors.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, override

import numpy as np
from numpy.typing import ArrayLike

from rte.core.errors import InputError
from rte.core.pair import Pair
from rte.core.rounding import format_rate
from rte.datasets.columns import format_values
from rte.evaluation.metrics import DataclassResult, compute_mcnemar_p_value, compute_wilson_interval
from rte.evaluation.scored_dataset import FloatArray, Mask
from rte.evaluation.slice_tags import ExtraCells, TagMasks, compute_slice_tags
from rte.inference.output_cache import OutputCache

SIGNIFICANCE_LEVEL = 0.05

_TAG_SEPARATOR = " + "
_MIN_TAG_PAIRS, _MIN_COMBINATION_PAIRS = 10, 30
_MAX_COMBINED_TAGS = 100  # a file with hundreds of columns would give millions of combinations
_SIMULATION_COUNT = 1000
_SIMULATION_CHUNK_SIZE = 2000
_ODDS_BUCKET_RATIO = 1.2  # error odds within this factor of each other share one simulated critical value
_MIN_COMBINATION_Z_SCORE = 2.33  # one-sided p = 0.01


@dataclass(frozen=True)
class Slice:
    """A system's accuracy on the pairs that have one tag, or two.

    Attributes:
        name: The tag, or both tags joined by " + ".
        pairs: The number of pairs.
        accuracy: From 0 to 1.
        accuracy_interval: The 95% Wilson interval, not corrected for multiple comparisons.
        difference: `accuracy` minus the accuracy on all pairs.
        is_significant: Whether the accuracy is significantly lower, after that correction.
    """

    name: str
    pairs: int
    accuracy: float
    accuracy_interval: tuple[float, float]
    difference: float
    is_significant: bool


@dataclass(frozen=True, repr=False)
class SliceReport(DataclassResult):
    """A system's accuracy by slice.

    Attributes:
        system: The system's name.
        pairs: The number of labelled pairs.
        accuracy: The accuracy on all of them.
        tried: The number of slices tested, listed or not.
        slices: Lowest accuracy first. A combination is listed only if it is clearly worse than each of its tags, or
            significant when neither is.
    """

    system: str
    pairs: int
    accuracy: float
    tried: int
    slices: Sequence[Slice]

    @override
    def summarize(self) -> str:
        count = sum(data_slice.is_significant for data_slice in self.slices)
        return (
            f"{self.system} has accuracy {format_rate(self.accuracy)} on {self.pairs:,} pairs. "
            f"Of {self.tried:,} slices tried, {count:,} {'is' if count == 1 else 'are'} listed as significantly worse."
        )

    @override
    def to_records(self) -> list[dict[str, Any]]:
        return [dict(vars(data_slice)) for data_slice in self.slices]


class Slicer:
    """The single tags and two-tag combinations of a data set that are large enough to test, for any system."""

    def __init__(self, tags: TagMasks) -> None:
        """Enumerate the slices.

        Args:
            tags: At least one tag, with masks of equal length.
        """
        self._tags, self._pair_count = tags, len(next(iter(tags.values())))
        self._names = [name for name, mask in tags.items() if _MIN_TAG_PAIRS <= mask.sum() < self._pair_count]
        masks = np.array([tags[name] for name in self._names], np.float32)
        self._membership = masks.reshape(-1, self._pair_count).T.copy()  # shape (pairs, tags)
        joint_counts = self._membership.T @ self._membership
        tag_counts = joint_counts.diagonal()
        is_distinct = joint_counts < 0.9 * np.minimum.outer(tag_counts, tag_counts)  # from each of its two tags
        is_combined = is_distinct & (joint_counts >= _MIN_COMBINATION_PAIRS)
        is_combined[:, _MAX_COMBINED_TAGS:] = False
        # Each slice is two tag indices. They are equal for a single tag.
        self._first_tags, self._second_tags = np.nonzero(np.triu(is_combined) | np.eye(len(tag_counts), dtype=bool))
        self._sizes = joint_counts[self._first_tags, self._second_tags].astype(float)
        self._critical_values: dict[int, float] = {}

    @classmethod
    def from_pairs(cls, pairs: Sequence[Pair], cells: ExtraCells, cache: OutputCache | None) -> Self:
        """Tag the labelled pairs, so that rows align with those of a `ScoredDataset`.

        Args:
            pairs: All pairs, at least one of them labelled.
            cells: The extra columns of each of `pairs`, or an empty sequence.
            cache: Stores the tags that need a parse. None disables caching.

        Returns:
            The slicer of the labelled pairs.
        """
        rows = [row for row, pair in enumerate(pairs) if pair.label]
        labelled_cells = [cells[row] for row in rows] if cells else ()
        return cls(compute_slice_tags([pairs[row] for row in rows], labelled_cells, cache))

    def select_rows(self, names: Iterable[str]) -> Mask:
        """Intersect slices.

        Args:
            names: Slice names, case-insensitive. A task's "task=" prefix is optional.

        Returns:
            True for each pair that is in all the slices.

        Raises:
            InputError: If a name has an unknown tag.
        """
        mask = np.ones(self._pair_count, bool)
        for tag in [*self._split_slice_name(name) for name in names]:
            if tag not in self._masks_by_folded_name:
                raise InputError(f"Unknown slice {tag!r}. The data set's slices are: {format_values(self._tags, 40)}.")
            mask &= self._masks_by_folded_name[tag]
        return mask

    def has_slice(self, name: str) -> bool:
        """Test a slice name.

        Args:
            name: One tag, or several joined by " + ".

        Returns:
            Whether `select_rows` accepts it.
        """
        return all(tag in self._masks_by_folded_name for tag in self._split_slice_name(name))

    def _split_slice_name(self, name: str) -> list[str]:
        name = name.strip().casefold()
        return [name] if name in self._masks_by_folded_name else [tag.strip() for tag in name.split(_TAG_SEPARATOR)]

    @cached_property
    def _masks_by_folded_name(self) -> TagMasks:
        unprefixed_tags = {name.removeprefix("task="): mask for name, mask in self._tags.items()}
        return {name.casefold(): mask for name, mask in (unprefixed_tags | self._tags).items()}

    def list_row_tags(self, row: int) -> list[str]:
        """List the tags of one pair.

        Args:
            row: Its index among the labelled pairs.

        Returns:
            Tag names, including those too rare to be tested.
        """
        return [name for name, mask in self._tags.items() if mask[row]]

    def rank_slices(self, system_name: str, is_error: Mask) -> SliceReport:
        """Compute and test the accuracy on each slice.

        Args:
            system_name: Copied to the report.
            is_error: True for each misclassified pair.

        Returns:
            The slices, lowest accuracy first and then largest first.
        """
        error_membership, total_errors = self._membership[is_error], int(is_error.sum())
        error_counts = (error_membership.T @ error_membership)[self._first_tags, self._second_tags].astype(float)
        z_scores = _compute_z_scores(error_counts, self._sizes, total_errors, self._pair_count)
        is_significant = z_scores > self._get_critical_value(total_errors)
        accuracy, slices = 1 - total_errors / self._pair_count, []
        for index in np.flatnonzero(self._select_informative_slices(error_counts, is_significant)).tolist():
            tags = dict.fromkeys([self._names[self._first_tags[index]], self._names[self._second_tags[index]]])
            name, size = _TAG_SEPARATOR.join(tags), int(self._sizes[index])
            correct_count = size - int(error_counts[index])
            rate, interval = correct_count / size, compute_wilson_interval(correct_count, size)
            slices.append(Slice(name, size, rate, interval, rate - accuracy, bool(is_significant[index])))
        slices.sort(key=lambda data_slice: (data_slice.accuracy, -data_slice.pairs))
        return SliceReport(system_name, self._pair_count, accuracy, len(self._sizes), slices)

    def _select_informative_slices(self, error_counts: FloatArray, is_significant: Mask) -> Mask:
        """Select single tags, and combinations that are worse than both parent tags or significant when neither is."""
        is_single = self._first_tags == self._second_tags
        parents = np.flatnonzero(is_single)[[self._first_tags, self._second_tags]]  # shape (2, slices)
        z_scores = _compute_z_scores(error_counts, self._sizes, error_counts[parents], self._sizes[parents])
        is_newly_significant = is_significant & ~is_significant[parents].any(axis=0)
        return np.asarray(is_single | (z_scores.min(axis=0) > _MIN_COMBINATION_Z_SCORE) | is_newly_significant)

    def _get_critical_value(self, error_count: int) -> float:
        if not 0 < error_count < self._pair_count or not len(self._sizes):
            return math.inf
        bucket = round(math.log(error_count / (self._pair_count - error_count), _ODDS_BUCKET_RATIO))
        if bucket not in self._critical_values:
            self._critical_values[bucket] = self._simulate_critical_value(1 / (1 + _ODDS_BUCKET_RATIO**-bucket))
        return self._critical_values[bucket]

    def _simulate_critical_value(self, error_rate: float) -> float:
        """Return the 95th percentile of the maximum z-score over all slices, if errors are independent."""
        rng = np.random.default_rng(0)
        error_counts, total_errors = np.zeros((_SIMULATION_COUNT, len(self._sizes))), np.zeros((_SIMULATION_COUNT, 1))
        for start in range(0, self._pair_count, _SIMULATION_CHUNK_SIZE):
            membership = self._membership[start : start + _SIMULATION_CHUNK_SIZE]
            is_error = (rng.random((_SIMULATION_COUNT, len(membership)), np.float32) < error_rate).astype(np.float32)
            error_counts += is_error @ (membership[:, self._first_tags] * membership[:, self._second_tags])
            total_errors += is_error.sum(axis=1, keepdims=True)
        max_z_scores = _compute_z_scores(error_counts, self._sizes, total_errors, self._pair_count).max(axis=1)
        return float(np.quantile(max_z_scores, 1 - SIGNIFICANCE_LEVEL, method="higher"))

    def compare_slices(self, first_correct: Mask, second_correct: Mask) -> list[dict[str, Any]]:
        """Compare two systems on each single tag, by McNemar's test with Bonferroni correction.

        Args:
            first_correct: True for each pair that system A labels correctly.
            second_correct: The same for system B.

        Returns:
            Rows of `name`, `pairs`, `A`, `B`, `difference` (B - A) and `is_significant`, largest difference first.
        """
        rows: list[dict[str, Any]] = []
        for name in self._names:
            first, second = first_correct[self._tags[name]], second_correct[self._tags[name]]
            p_value = compute_mcnemar_p_value(int((first & ~second).sum()), int((second & ~first).sum()))
            is_significant = p_value * len(self._names) < SIGNIFICANCE_LEVEL
            accuracies = {"A": float(first.mean()), "B": float(second.mean())}
            outcome = {"difference": accuracies["B"] - accuracies["A"], "is_significant": is_significant}
            rows.append({"name": name, "pairs": len(first), **accuracies, **outcome})
        return sorted(rows, key=lambda row: -abs(row["difference"]))


def _compute_z_scores(errors: ArrayLike, size: ArrayLike, total_errors: ArrayLike, total_size: ArrayLike) -> FloatArray:
    """Return the signed root of the G statistic: positive where a subset's error rate exceeds its superset's."""
    errors, size, total_errors, total_size = map(np.asarray, (errors, size, total_errors, total_size))
    split = _compute_log_likelihood(errors, size) + _compute_log_likelihood(total_errors - errors, total_size - size)
    log_likelihood_ratio = split - _compute_log_likelihood(total_errors, total_size)
    return np.sign(errors * total_size - total_errors * size) * np.sqrt(2 * log_likelihood_ratio.clip(0))


def _compute_log_likelihood(errors: FloatArray, size: FloatArray) -> FloatArray:
    """Return the Bernoulli log-likelihood at the observed error rate."""
    rate = np.clip(errors / np.maximum(size, 1), 1e-12, 1 - 1e-12)
    return errors * np.log(rate) + (size - errors) * np.log(1 - rate)
