"""Data points for the histograms and for the accuracy, precision-recall and calibration curves."""

import numpy as np

from rte.evaluation.metrics import BIN_COUNT, assign_calibration_bins, compute_precision_by_rank
from rte.evaluation.scored_dataset import Mask, ScoredDataset
from rte.evaluation.tables import TableRows
from rte.evaluation.tuning import CUTOFF_GRID, compute_objective, count_votes_by_cutoff
from rte.systems.base import get_voter_columns
from rte.systems.decision import Decisions
from rte.systems.settings import Settings

_MAX_CURVE_POINTS = 200


def compute_score_histograms(dataset: ScoredDataset, mask: Mask) -> dict[str, TableRows]:
    """Compute a histogram of each voter's scores for each gold label. Abstentions are not counted.

    Args:
        dataset: The scores and gold labels.
        mask: The pairs to count.

    Returns:
        By voter name, rows of `gold` (label), `x` (lower edge of the bin) and `y` (count).
    """
    histograms: dict[str, TableRows] = {voter.name: [] for voter in dataset.system.spec.voters}
    for rows, scores in zip(histograms.values(), get_voter_columns(dataset.table).T, strict=True):
        for label, has_label in (("entailment", dataset.gold), ("no entailment", ~dataset.gold)):
            bins = assign_calibration_bins(scores[has_label & mask & ~np.isnan(scores)])
            counts = np.bincount(bins, minlength=BIN_COUNT)
            rows += [{"gold": label, "x": index / BIN_COUNT, "y": count} for index, count in enumerate(counts.tolist())]
    return histograms


def compute_accuracy_curves(dataset: ScoredDataset, settings: Settings, task: str | None) -> dict[str, TableRows]:
    """Compute accuracy as a function of each voter's cut-off, with the other cut-offs fixed.

    Args:
        dataset: The scores and gold labels.
        settings: The current cut-offs. Each is a point of its curve, which so passes through the current accuracy.
        task: The task whose thresholds and pairs are used. None means the overall thresholds and their pairs.

    Returns:
        By voter name, points of `x` (cut-off) and `y` (accuracy).
    """
    mask, thresholds = dataset.select_task_rows(settings, task), settings.get_thresholds(task)
    table, gold, fired = dataset.table[mask], dataset.gold[mask], dataset.compute_decisions(settings).fired[mask]
    curves = {}
    for column, voter in enumerate(dataset.system.spec.voters):
        if voter.name in thresholds.cutoffs:
            cutoffs = np.union1d(CUTOFF_GRID, [thresholds.cutoffs[voter.name]])
            predicted = count_votes_by_cutoff(table, fired, column, cutoffs) >= thresholds.votes
            accuracies = compute_objective("accuracy", gold, predicted)
            curves[voter.name] = [{"x": x, "y": y} for x, y in zip(cutoffs.tolist(), accuracies.tolist(), strict=True)]
    return curves


def compute_precision_recall_curve(dataset: ScoredDataset, decisions: Decisions) -> TableRows:
    """Compute the precision-recall curve of the entailment class.

    Args:
        dataset: The gold labels.
        decisions: The scores that rank the pairs.

    Returns:
        At most 200 points of `x` (recall) and `y` (precision), evenly spaced by rank.
    """
    recall, precision = compute_precision_by_rank(dataset.gold, decisions.score)
    ranks = np.unique(np.linspace(0, len(recall) - 1, _MAX_CURVE_POINTS).astype(int))
    return [{"x": float(recall[rank]), "y": float(precision[rank])} for rank in ranks]


def compute_calibration_curve(dataset: ScoredDataset, decisions: Decisions) -> TableRows:
    """Compute the points of a reliability diagram.

    Args:
        dataset: The gold labels.
        decisions: The scores, taken as probabilities of entailment.

    Returns:
        For each non-empty bin: `x` (mean score), `y` (fraction of entailments) and `pairs` (count).
    """
    bins = assign_calibration_bins(decisions.score)
    return [
        {"x": float(decisions.score[mask].mean()), "y": float(dataset.gold[mask].mean()), "pairs": int(mask.sum())}
        for mask in (bins == index for index in np.unique(bins))
    ]
