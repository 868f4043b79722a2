"""Paired comparison of two systems, or two settings, on the same pairs."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, override

import numpy as np

from rte.core.results import BaseResult
from rte.core.rounding import format_rate, get_display_precision
from rte.evaluation.metrics import Report, build_report, compute_mcnemar_p_value
from rte.evaluation.scored_dataset import ScoredDataset
from rte.evaluation.slicing import SIGNIFICANCE_LEVEL, Slicer
from rte.evaluation.tables import TableRows
from rte.systems.settings import Settings


class EvaluationRun(NamedTuple):
    """A system's scores on a data set, and the settings that turn them into labels."""

    dataset: ScoredDataset
    settings: Settings


@dataclass(frozen=True, repr=False)
class Comparison(BaseResult):
    """The paired results of two runs, A and B.

    Attributes:
        reports: The metrics of A and of B.
        only_first_right: The number of pairs that only A labels correctly.
        only_second_right: The number of pairs that only B labels correctly.
        p_value: Two-sided, from McNemar's exact test of equal accuracy.
        disagreement_rows: The indices of the labelled pairs on which A and B disagree.
        disagreements: For each of those pairs: id, task, gold label, both predicted labels and hypothesis.
    """

    reports: tuple[Report, Report]
    only_first_right: int
    only_second_right: int
    p_value: float
    disagreement_rows: list[int]
    disagreements: TableRows
    _compare_slices: Callable[[], TableRows] = field(compare=False)

    @cached_property
    def slices(self) -> TableRows:
        """Both accuracies on each slice, largest difference first. The first access tags the pairs."""
        return self._compare_slices()

    @override
    def summarize(self) -> str:
        first, second = (f"{report.system} ({format_rate(report.accuracy)})" for report in self.reports)
        return f"A is {first} and B is {second}. {self.describe_significance()}"

    @override
    def to_records(self) -> TableRows:
        return self.build_task_table()

    def build_task_table(self) -> TableRows:
        """Tabulate both accuracies with their confidence intervals and difference.

        Returns:
            A row for each task, then one for all pairs.
        """
        first_reports, second_reports = (report.list_task_reports() for report in self.reports)
        return [
            {
                "task": task,
                "pairs": first.pairs,
                "A": first.accuracy,
                "A, 95% interval": first.accuracy_interval,
                "B": second.accuracy,
                "B, 95% interval": second.accuracy_interval,
                "B − A": second.accuracy - first.accuracy,
            }
            for (task, first), (_, second) in zip(first_reports, second_reports, strict=True)
        ]

    def describe_significance(self) -> str:
        """Describe the outcome of McNemar's test.

        Returns:
            Two sentences with the disagreement counts and the p-value.
        """
        decimals = get_display_precision(self.p_value, SIGNIFICANCE_LEVEL, min_decimals=3)
        p_value_text = "p < 0.001" if self.p_value < 0.001 else f"p = {self.p_value:.{decimals}f}"
        conclusion = "is unlikely to be" if self.p_value < SIGNIFICANCE_LEVEL else "could be"
        return (
            f"They differ on {len(self.disagreement_rows):,} pairs: "
            f"A is right on {self.only_first_right:,} of them and B on {self.only_second_right:,}. "
            f"McNemar's test gives {p_value_text}, so the difference {conclusion} chance."
        )

    def to_dict(self) -> dict[str, Any]:
        """Serialize the comparison, without `slices`.

        Returns:
            The document that `rte compare --json` prints.
        """
        return {
            "systems": [report.system for report in self.reports],
            "figures": [report.to_dict() for report in self.reports],
            "only_first_right": self.only_first_right,
            "only_second_right": self.only_second_right,
            "p_value": self.p_value,
            "disagreements": self.disagreements,
        }


def compare_runs(first: EvaluationRun, second: EvaluationRun, get_slicer: Callable[[], Slicer]) -> Comparison:
    """Compare two runs pair by pair.

    Args:
        first: Run A.
        second: Run B, on the same pairs in the same order.
        get_slicer: Called on the first access to `Comparison.slices`, because tagging needs a parse.

    Returns:
        Both reports, the disagreements and their significance.
    """
    first_decisions, second_decisions = (run.dataset.compute_decisions(run.settings) for run in (first, second))
    first_correct = first_decisions.entailed == first.dataset.gold
    second_correct = second_decisions.entailed == first.dataset.gold
    rows = np.flatnonzero(first_correct != second_correct).tolist()
    first_wins, second_wins = int(first_correct[rows].sum()), int(second_correct[rows].sum())
    disagreements = [
        first.dataset.build_record(row, first=first_decisions.get_label(row), second=second_decisions.get_label(row))
        for row in rows
    ]
    return Comparison(
        reports=(build_report(*first, first_decisions), build_report(*second, second_decisions)),
        only_first_right=first_wins,
        only_second_right=second_wins,
        p_value=compute_mcnemar_p_value(first_wins, second_wins),
        disagreement_rows=rows,
        disagreements=disagreements,
        _compare_slices=lambda: get_slicer().compare_slices(first_correct, second_correct),
    )
