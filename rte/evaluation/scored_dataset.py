"""Labelled pairs with one system's scores, which is the input of every evaluation."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from rte.core.errors import InputError
from rte.core.pair import THREE_WAY_LABELS, Pair
from rte.inference.cache import hash_strings
from rte.inference.versions import get_system_version
from rte.systems.base import ScoreTable, System, drop_partial_contradiction_scores
from rte.systems.decision import Decisions, decide_labels
from rte.systems.settings import Settings
from rte.systems.thresholding import NO_THREE_WAY

type Mask = NDArray[np.bool_]
"""A boolean for each pair."""
type FloatArray = NDArray[np.float64]


def require_labels(pairs: Sequence[Pair]) -> None:
    """Require at least one gold label.

    Args:
        pairs: The pairs to be evaluated.

    Raises:
        InputError: With the code "missing_labels", if no pair has one.
    """
    if all(pair.label is None for pair in pairs):
        raise InputError(
            "None of these pairs has a label, so there is nothing to measure.",
            advice="If the label column has an unusual name, pass it as --label-column. 'rte predict' needs no labels.",
            code="missing_labels",
        )


@dataclass(frozen=True, eq=False)
class ScoredDataset:
    """The labelled pairs of a data set and their scores, which do not depend on the settings.

    Attributes:
        system: The system that computed the scores.
        pairs: The labelled pairs only.
        table: A row of scores for each of `pairs`.
        unlabelled_count: The number of pairs excluded for having no label.
        repeated_id_count: The number of pairs that repeat an earlier id. They are included.
        skipped_count: The number of file rows that were not read as pairs.
    """

    system: System
    pairs: Sequence[Pair]
    table: ScoreTable
    unlabelled_count: int = 0
    repeated_id_count: int = 0
    skipped_count: int = 0

    @classmethod
    def from_table(cls, system: System, pairs: Sequence[Pair], table: ScoreTable, *, skipped_count: int = 0) -> Self:
        """Select the labelled pairs and their scores.

        Args:
            system: The system that computed `table`.
            pairs: All pairs, labelled or not.
            table: A row of scores for each of `pairs`. It is not modified.
            skipped_count: The number of file rows that were not read as pairs.

        Returns:
            The scored data set.

        Raises:
            InputError: If no pair has a label.
        """
        require_labels(pairs)
        rows = [row for row, pair in enumerate(pairs) if pair.label is not None]
        ids = [pair.id for pair in pairs if pair.id]
        unlabelled_count, repeated_id_count = len(pairs) - len(rows), len(ids) - len(set(ids))
        table = table[rows]
        drop_partial_contradiction_scores(table)
        return cls(system, [pairs[row] for row in rows], table, unlabelled_count, repeated_id_count, skipped_count)

    @cached_property
    def gold(self) -> Mask:
        """True for each pair whose gold label is entailment."""
        return np.array([pair.label == "entailment" for pair in self.pairs])

    @cached_property
    def gold_three_way(self) -> NDArray[np.int_]:
        """Each pair's three-way gold label, as an index into `THREE_WAY_LABELS` or as `NO_THREE_WAY`."""
        labels = (pair.three_way for pair in self.pairs)
        return np.array([THREE_WAY_LABELS.index(label) if label else NO_THREE_WAY for label in labels])

    @cached_property
    def has_only_labels(self) -> bool:
        """Whether the system is a custom one whose scores are all 0 or 1, so that no cut-off can be tuned."""
        return not self.system.spec.is_cacheable and bool(np.isin(self.table[:, 0], (0, 1)).all())

    @property
    def has_probabilities(self) -> bool:
        """Whether the scores are probabilities, as opposed to vote scores or hard labels."""
        return len(self.system.spec.voters) == 1 and not self.has_only_labels

    @cached_property
    def tasks(self) -> NDArray[np.object_]:
        """Each pair's task, or "" if it has none."""
        return np.array([pair.task or "" for pair in self.pairs], dtype=object)

    @cached_property
    def rows_by_task(self) -> dict[str, NDArray[np.intp]]:
        """The row indices of each task, sorted by task. Empty if no pair has a task."""
        rows: dict[str, list[int]] = {}
        for row, task in enumerate(self.tasks):
            rows.setdefault(task or "(no task)", []).append(row)
        return {task: np.array(rows[task]) for task in sorted(rows)} if any(self.tasks) else {}

    @cached_property
    def _data_hash(self) -> str:
        fields = (*(pair.text, pair.hypothesis, pair.three_way or pair.label or "") for pair in self.pairs)
        return hash_strings(" ".join(field.split()) for field in fields)[:10]

    def compute_decisions(self, settings: Settings) -> Decisions:
        """Turn the scores into labels.

        Args:
            settings: The thresholds. Per-task thresholds apply to the pairs of their task.

        Returns:
            The votes, labels and score of each pair.
        """
        return decide_labels(self.system, self.table, settings, self.tasks)

    def select_task_rows(self, settings: Settings, task: str | None) -> Mask:
        """Select the pairs to which one set of thresholds applies.

        Args:
            settings: Determines which tasks have their own thresholds.
            task: A task, or None for the overall thresholds.

        Returns:
            True for the pairs of `task` or, for None, for the pairs without per-task thresholds.
        """
        if task is not None:
            return np.asarray(self.tasks == task)
        mask = np.ones(len(self.pairs), bool)
        for overridden_task in settings.per_task:
            mask[self.rows_by_task.get(overridden_task, [])] = False
        return mask

    def build_record(self, row: int, **predictions: object) -> dict[str, Any]:
        """Build the table row of one pair.

        Args:
            row: Its index in `pairs`.
            **predictions: The columns that follow the gold label.

        Returns:
            `id`, `task`, `label`, the `predictions` and `hypothesis`, in that order.
        """
        pair = self.pairs[row]
        return {"id": pair.id, "task": pair.task, "label": pair.label, **predictions, "hypothesis": pair.hypothesis}

    def format_signature(self, settings: Settings) -> str:
        """Identify everything that determines the metrics.

        Args:
            settings: The thresholds of the evaluation.

        Returns:
            The system's name, the settings, the code and model versions and a hash of the data, separated by "|".
        """
        version = get_system_version(self.system)
        return f"{self.system.name}|{settings.format_signature()}|{version}|data={self._data_hash}"
