"""Result tables by vote count, task, class and ablated component, as in the lexical system's paper."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, override

import numpy as np

from rte.core.results import BaseResult
from rte.evaluation.metrics import ConfusionMatrix, Report, build_report
from rte.evaluation.scored_dataset import ScoredDataset
from rte.systems.base import ScoreTable, System
from rte.systems.settings import Settings

TableRows = list[dict[str, Any]]

_CLASS_METRICS = ("precision", "recall", "f1")
_TASK_METRICS = ("pairs", "accuracy", *_CLASS_METRICS)
_VOTE_METRICS = ("predicted_entailment", "correct_entailment", "accuracy", *_CLASS_METRICS)


class Ablation(BaseResult, list[dict[str, Any]]):
    """A list with a dict for each removed component: `system`, `removed`, `accuracy`, `difference` and `by_task`."""

    @override
    def summarize(self) -> str:
        return f"The accuracy of the {self[0]['system']} system without each of its {len(self)} parts"

    @override
    def to_records(self) -> TableRows:
        return [{name: row[name] for name in ("removed", "accuracy", "difference")} for row in self]


def build_vote_table(dataset: ScoredDataset, settings: Settings) -> TableRows:
    """Tabulate the metrics for each number of required votes.

    Args:
        dataset: The scores of a system with several voters.
        settings: The cut-offs. Their vote count is replaced.

    Returns:
        A row for each count, from 1 to the number of cut-offs.
    """
    return [
        {"votes": votes} | build_report(dataset, settings.replace_values(votes=votes)).select_metrics(*_VOTE_METRICS)
        for votes in range(1, len(settings.cutoffs) + 1)
    ]


def build_task_table(report: Report) -> TableRows:
    """Tabulate the pair count, accuracy, precision, recall and F1 by task.

    Args:
        report: The overall report.

    Returns:
        A row for each task, then one for all pairs.
    """
    return [{"task": task} | metrics.select_metrics(*_TASK_METRICS) for task, metrics in report.list_task_reports()]


def build_class_table(report: Report) -> TableRows:
    """Tabulate precision, recall and F1 by class.

    Args:
        report: The overall report, or that of one task.

    Returns:
        A row for entailment and one for no entailment.
    """
    return [
        {"class": name} | {metric: getattr(report, metric + suffix) for metric in _CLASS_METRICS}
        for name, suffix in (("entailment", ""), ("no entailment", "_no_entailment"))
    ]


def build_confusion_table(confusion: ConfusionMatrix) -> TableRows:
    """Tabulate a confusion matrix.

    Args:
        confusion: Two-way or three-way counts.

    Returns:
        A row for each gold label, with a column for each predicted label.
    """
    return [{"gold": gold.replace("_", " "), **counts} for gold, counts in confusion.items()]


def list_removable_components(system: System) -> tuple[str, ...]:
    """List the components that an ablation removes.

    Args:
        system: Any system.

    Returns:
        The names of its voters if it has several, and otherwise of its stages. May be empty.
    """
    return tuple(voter.name for voter in system.spec.voters) if len(system.spec.voters) > 1 else system.spec.stages


def build_ablation_table(
    dataset: ScoredDataset, settings: Settings, rescore: Callable[[System], ScoreTable]
) -> Ablation:
    """Measure the accuracy without each component. A removed voter abstains, and the required votes stay the same.

    Args:
        dataset: The scores of the complete system.
        settings: The thresholds, which are not tuned again.
        rescore: Scores `dataset.pairs` with a system that has one stage disabled.

    Returns:
        A row for each of `list_removable_components`.
    """
    system, baseline, rows = dataset.system, build_report(dataset, settings), Ablation()
    for column, component in enumerate(list_removable_components(system)):
        if component in system.spec.stages:
            table = rescore(system.disable_stage(component))
        else:
            table = dataset.table.copy()
            table[:, column] = np.nan
        ablated = build_report(replace(dataset, table=table), settings)
        by_task = {task: _compare_accuracy(report, baseline.by_task[task]) for task, report in ablated.by_task.items()}
        overall = _compare_accuracy(ablated, baseline)
        rows.append({"system": system.name, "removed": component, **overall, "by_task": by_task})
    return rows


def _compare_accuracy(ablated: Report, baseline: Report) -> dict[str, float]:
    return {"accuracy": ablated.accuracy, "difference": ablated.accuracy - baseline.accuracy}


def pivot_ablation(rows: TableRows, metric: str) -> TableRows:
    """Tabulate one metric of an ablation by component and task.

    Args:
        rows: The result of `build_ablation_table`.
        metric: "accuracy" or "difference".

    Returns:
        A row for each component, with a column for each task and one for all pairs.
    """
    return [
        {"without": row["removed"]}
        | {task: metrics[metric] for task, metrics in (row["by_task"] | {"All": row}).items()}
        for row in rows
    ]
