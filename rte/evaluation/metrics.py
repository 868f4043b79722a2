"""Classification metrics, confidence intervals and significance tests.

They are implemented with NumPy because they run at every move of a slider, where scikit-learn's input validation
would take longer than the rest of the page. Tests compare them with scikit-learn's and SciPy's values.
"""

import math
from dataclasses import asdict, dataclass, field, replace
from typing import Any, override

import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy from scipy.special import bdtr

from rte.core.pair import THREE_WAY_LABELS
from rte.core.results import BaseResult
from rte.core.rounding import format_rate
from rte.evaluation.scored_dataset import FloatArray, Mask, ScoredDataset
from rte.systems.custom.precomputed_system import ColumnsUsed, PrecomputedSystem
from rte.systems.decision import Decisions
from rte.systems.settings import Settings
from rte.systems.thresholding import NO_THREE_WAY

type ConfusionMatrix = dict[str, dict[str, int]]
"""Counts by gold label, then by predicted label."""

BIN_COUNT = 10
_Z_95 = 1.959963984540054  # the normal quantile of a two-sided 95% interval


@dataclass(frozen=True, repr=False)
class DataclassResult(BaseResult):
    """A result whose fields are the keys of its JSON document."""

    def to_dict(self) -> dict[str, Any]:
        """Serialize the result.

        Returns:
            The document that its command prints with `--json`, except the `vote_table` that `rte eval` adds.
        """
        return asdict(self)


@dataclass(frozen=True, repr=False)
class Report(DataclassResult):
    """A system's metrics on labelled pairs. Rates range from 0 to 1.

    Attributes:
        pairs: The number of labelled pairs.
        accuracy: The fraction of correct two-way labels.
        accuracy_interval: Its 95% Wilson interval.
        balanced_accuracy: The mean recall of the gold labels that occur.
        precision: Of the entailment class, as are `recall` and `f1`.
        precision_no_entailment: Of the other class, as are `recall_no_entailment` and `f1_no_entailment`.
        average_precision: Of the entailment class, with the pairs ranked by score.
        predicted_entailment: The number of true and false positives.
        correct_entailment: The number of true positives.
        confusion: Counts by gold label, then by predicted label.
        accuracy_three_way: On the pairs with a gold and a predicted three-way label. None if there are none.
        confusion_three_way: The confusion matrix of those pairs, or None.
        calibration_error: The expected calibration error over 10 bins. None if the scores are not probabilities.
        by_task: A report for each task. Empty if the pairs have no tasks.
        system: The system's name.
        signature: The system, settings, code and model versions and data hash that produced the metrics.
        unlabelled: The number of pairs excluded for having no label.
        repeated_ids: The number of pairs that repeat an earlier id. They are included.
        skipped: The number of file rows excluded for having no words in the text or the hypothesis.
        predictions: For precomputed predictions, the columns that were read and joined on. Otherwise None.
    """

    pairs: int
    accuracy: float
    accuracy_interval: tuple[float, float]
    balanced_accuracy: float
    precision: float
    recall: float
    f1: float
    precision_no_entailment: float
    recall_no_entailment: float
    f1_no_entailment: float
    average_precision: float
    predicted_entailment: int
    correct_entailment: int
    confusion: ConfusionMatrix
    accuracy_three_way: float | None
    confusion_three_way: ConfusionMatrix | None
    calibration_error: float | None = None
    by_task: dict[str, Report] = field(default_factory=dict)
    system: str = ""
    signature: str = ""
    unlabelled: int = 0
    repeated_ids: int = 0
    skipped: int = 0
    predictions: ColumnsUsed | None = None

    def list_task_reports(self) -> list[tuple[str, Report]]:
        """List the per-task reports and the overall one.

        Returns:
            (task, report) tuples, ending with ("All", self).
        """
        return [*self.by_task.items(), ("All", self)]

    @override
    def summarize(self) -> str:
        interval = "–".join(map(format_rate, self.accuracy_interval))
        return f"Accuracy {format_rate(self.accuracy)} (95% interval {interval}) on {self.pairs:,} pairs: {self.system}"

    @override
    def to_records(self) -> list[dict[str, Any]]:
        names = ["accuracy", "accuracy_interval", "balanced_accuracy", "precision", "recall", "f1", "average_precision"]
        if self.accuracy_three_way is not None:
            names.append("accuracy_three_way")
        return [{"task": task} | report.select_metrics("pairs", *names) for task, report in self.list_task_reports()]

    def select_metrics(self, *names: str) -> dict[str, Any]:
        """Select attributes for a table row.

        Args:
            *names: Attribute names, in column order.

        Returns:
            The values by name.
        """
        return {name: getattr(self, name) for name in names}


def build_report(dataset: ScoredDataset, settings: Settings, decisions: Decisions | None = None) -> Report:
    """Compute the metrics overall and for each task.

    Args:
        dataset: The scores and gold labels.
        settings: The thresholds that turn the scores into labels.
        decisions: `dataset.compute_decisions(settings)`, if the caller has already computed it.

    Returns:
        A report with all fields set.
    """
    decisions, system = decisions or dataset.compute_decisions(settings), dataset.system
    provenance: dict[str, Any] = {"system": system.name, "signature": dataset.format_signature(settings)}
    task_reports = {task: compute_metrics(dataset, decisions, rows) for task, rows in dataset.rows_by_task.items()}
    return replace(
        compute_metrics(dataset, decisions, slice(None)),
        by_task={task: replace(report, **provenance) for task, report in task_reports.items()},
        unlabelled=dataset.unlabelled_count,
        repeated_ids=dataset.repeated_id_count,
        skipped=dataset.skipped_count,
        predictions=system.columns_used if isinstance(system, PrecomputedSystem) else None,
        **provenance,
    )


def compute_metrics(dataset: ScoredDataset, decisions: Decisions, rows: slice | NDArray[np.intp]) -> Report:
    """Compute the metrics of a subset of the pairs.

    Args:
        dataset: The gold labels.
        decisions: The predicted labels and scores of all pairs.
        rows: The subset. It must not be empty.

    Returns:
        A report whose fields from `by_task` on have their defaults.
    """
    gold, scores = dataset.gold[rows], decisions.score[rows]
    confusion = _compute_confusion_matrix(~gold, ~decisions.entailed[rows], ("entailment", "no_entailment"))
    (true_positives, false_negatives), (false_positives, true_negatives) = (row.values() for row in confusion.values())
    correct_count, error_count = true_positives + true_negatives, false_positives + false_negatives
    recalls = [row[label] / total for label, row in confusion.items() if (total := sum(row.values()))]
    gold_three_way, predicted_three_way = dataset.gold_three_way[rows], decisions.three_way[rows]
    is_three_way = (gold_three_way != NO_THREE_WAY) & (predicted_three_way != NO_THREE_WAY)
    accuracy_three_way = confusion_three_way = None
    if is_three_way.any():
        gold_three_way, predicted_three_way = gold_three_way[is_three_way], predicted_three_way[is_three_way]
        accuracy_three_way = float((gold_three_way == predicted_three_way).mean())
        confusion_three_way = _compute_confusion_matrix(gold_three_way, predicted_three_way, THREE_WAY_LABELS)
    return Report(
        pairs=len(gold),
        accuracy=correct_count / len(gold),
        accuracy_interval=compute_wilson_interval(correct_count, len(gold)),
        balanced_accuracy=sum(recalls) / len(recalls),
        precision=true_positives / max(true_positives + false_positives, 1),
        recall=true_positives / max(true_positives + false_negatives, 1),
        f1=float(compute_f1(true_positives, error_count)),
        precision_no_entailment=true_negatives / max(true_negatives + false_negatives, 1),
        recall_no_entailment=true_negatives / max(true_negatives + false_positives, 1),
        f1_no_entailment=float(compute_f1(true_negatives, error_count)),
        average_precision=_compute_average_precision(gold, scores),
        predicted_entailment=true_positives + false_positives,
        correct_entailment=true_positives,
        confusion=confusion,
        accuracy_three_way=accuracy_three_way,
        confusion_three_way=confusion_three_way,
        calibration_error=compute_calibration_error(gold, scores) if dataset.has_probabilities else None,
    )


def _compute_confusion_matrix(gold: NDArray[Any], predicted: NDArray[Any], labels: tuple[str, ...]) -> ConfusionMatrix:
    """`gold` and `predicted` hold indices into `labels`."""
    counts = np.bincount(gold * len(labels) + predicted, minlength=len(labels) ** 2).reshape(len(labels), -1)
    return {label: dict(zip(labels, row, strict=True)) for label, row in zip(labels, counts.tolist(), strict=True)}


def compute_f1(true_positives: ArrayLike, error_count: ArrayLike) -> FloatArray:
    """Compute the F1 of one class, element-wise.

    Args:
        true_positives: The number of correct predictions of the class.
        error_count: The number of false positives plus false negatives.

    Returns:
        F1, which is 0 where both counts are 0.
    """
    numerator = 2 * np.asarray(true_positives, dtype=float)
    return numerator / np.maximum(numerator + np.asarray(error_count), 1e-12)


def compute_wilson_interval(successes: int, trials: int) -> tuple[float, float]:
    """Compute the 95% Wilson score interval of a proportion.

    Args:
        successes: From 0 to `trials`.
        trials: At least 1.

    Returns:
        The lower and upper bound.
    """
    centre = (successes + _Z_95**2 / 2) / (trials + _Z_95**2)
    half_width = _Z_95 * math.sqrt(successes * (trials - successes) / trials + _Z_95**2 / 4) / (trials + _Z_95**2)
    return max(0.0, centre - half_width), min(1.0, centre + half_width)


def compute_mcnemar_p_value(first_wins: int, second_wins: int) -> float:
    """Run McNemar's exact test of the hypothesis that two systems are equally accurate.

    Args:
        first_wins: The number of pairs that only the first system labels correctly.
        second_wins: The number of pairs that only the second system labels correctly.

    Returns:
        The two-sided p-value.
    """
    return min(1.0, 2 * float(bdtr(min(first_wins, second_wins), first_wins + second_wins, 0.5)))


def assign_calibration_bins(scores: FloatArray) -> NDArray[np.int_]:
    """Assign scores to `BIN_COUNT` bins of equal width.

    Args:
        scores: From 0 to 1, without NaN.

    Returns:
        A bin index for each score. 1 is in the last bin.
    """
    return np.minimum((scores * BIN_COUNT + 1e-9).astype(int), BIN_COUNT - 1)


def compute_calibration_error(gold: Mask, scores: FloatArray) -> float:
    """Compute the expected calibration error.

    Args:
        gold: True for each entailment.
        scores: Probabilities of entailment.

    Returns:
        The distance between a bin's mean score and its fraction of entailments, averaged with the bin sizes as weights.
    """
    return float(np.abs(np.bincount(assign_calibration_bins(scores), weights=scores - gold)).sum() / len(gold))


def compute_precision_by_rank(gold: Mask, scores: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Compute recall and precision with each distinct score as the threshold.

    Args:
        gold: True for each entailment.
        scores: The ranking scores. Ties share a rank.

    Returns:
        The recalls and the precisions, from the highest threshold down.
    """
    order = np.argsort(-scores)
    last_indices = np.append(np.flatnonzero(np.diff(scores[order])), len(scores) - 1)
    true_positives = np.cumsum(gold[order])[last_indices]
    return true_positives / max(true_positives[-1], 1), true_positives / (last_indices + 1)


def _compute_average_precision(gold: Mask, scores: FloatArray) -> float:
    recall, precision = compute_precision_by_rank(gold, scores)
    return min(1.0, float(np.diff(recall, prepend=0) @ precision))
