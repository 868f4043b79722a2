"""Tunes cut-offs and vote counts by regularized hill climbing, and cross-validates the search.

An unconstrained search overfits a development set. This one starts from the default settings and takes a step only
if its gain exceeds its standard error and at most one fold gets worse.
"""

from dataclasses import dataclass
from typing import Any, Literal, get_args, override

import numpy as np
from numpy.typing import NDArray

from rte.core.errors import InputError
from rte.core.results import BaseResult
from rte.core.rounding import format_rate
from rte.evaluation.metrics import compute_f1
from rte.evaluation.scored_dataset import FloatArray, Mask, ScoredDataset
from rte.systems.base import ScoreTable, get_voter_columns
from rte.systems.settings import Settings, Thresholds
from rte.systems.thresholding import reaches_cutoff

Objective = Literal["accuracy", "f1", "f1_no_entailment"]
OBJECTIVES: tuple[Objective, ...] = get_args(Objective)
CUTOFF_GRID = np.round(np.linspace(0, 1, 21), 2)

_FOLD_COUNT = 5
_MIN_PAIRS = 2 * _FOLD_COUNT
_MIN_TASK_PAIRS = 30
_MAX_STEPS = 12


@dataclass(frozen=True, repr=False)
class TuningResult(BaseResult):
    """Tuned settings and estimates of their performance.

    Attributes:
        settings: The settings fitted to all pairs.
        objective: The metric that was maximized.
        accuracy: Measured on the tuning pairs, and therefore optimistic.
        cross_validated_accuracy: Measured on held-out folds. This is the estimate to report.
        value: The objective on the tuning pairs, which is also optimistic.
        cross_validated_value: The objective on held-out folds.
        default_accuracy: The accuracy of the default settings.
        default_value: The objective of the default settings.
    """

    settings: Settings
    objective: Objective
    accuracy: float
    cross_validated_accuracy: float
    value: float
    cross_validated_value: float
    default_accuracy: float
    default_value: float

    @override
    def summarize(self) -> str:
        tuned, default = format_rate(self.cross_validated_value), format_rate(self.default_value)
        return f"{self.settings.system}, with cross-validated {self.objective} {tuned} against {default} by default"

    @override
    def to_records(self) -> list[dict[str, Any]]:
        return self.build_table()

    def build_table(self) -> list[dict[str, Any]]:
        """Tabulate the accuracy and the objective.

        Returns:
            Rows for the default settings, the cross-validated estimate and the tuning pairs.
        """
        rows = (
            ("Default settings", self.default_accuracy, self.default_value),
            ("Tuned, cross-validated", self.cross_validated_accuracy, self.cross_validated_value),
            ("Tuned, on the tuning pairs (optimistic)", self.accuracy, self.value),
        )
        return [{"settings": name, "accuracy": accuracy, self.objective: value} for name, accuracy, value in rows]

    def to_dict(self) -> dict[str, Any]:
        """Serialize the result.

        Returns:
            The document that `rte tune --json` prints.
        """
        return {"system": self.settings.system, **vars(self), "settings": self.settings.to_dict()}


def compute_objective(objective: Objective, gold: Mask, predicted: Mask) -> FloatArray:
    """Compute a metric for one or many vectors of predictions.

    Args:
        objective: The metric's name.
        gold: True for each entailment. Shape (pairs,).
        predicted: Shape (pairs,) or (candidates, pairs).

    Returns:
        Shape () or (candidates,).
    """
    error_count = (predicted != gold).sum(axis=-1)
    if objective == "accuracy":
        return np.asarray((len(gold) - error_count) / len(gold))
    return compute_f1((predicted & gold if objective == "f1" else ~predicted & ~gold).sum(axis=-1), error_count)


def require_scores(dataset: ScoredDataset) -> None:
    """Require scores to which a cut-off can be applied.

    Args:
        dataset: The data set to be tuned on.

    Raises:
        InputError: If the system returned only hard labels.
    """
    if dataset.has_only_labels:
        raise InputError(f"{dataset.system.name} gives only labels. Tuning a cut-off needs scores.")


def tune_settings(dataset: ScoredDataset, *, objective: Objective = "accuracy", per_task: bool = False) -> TuningResult:
    """Fit settings to all pairs, and cross-validate by repeating the search without each of 5 folds.

    Args:
        dataset: At least 10 scored pairs, with both labels among them.
        objective: The metric to maximize.
        per_task: Whether to also fit thresholds for each task that has at least 30 pairs.

    Returns:
        The settings with their cross-validated, training and default metrics.

    Raises:
        InputError: If `objective` is unknown, or `dataset` is too small, has one class or has no scores.
    """
    gold = dataset.gold
    if objective not in OBJECTIVES:
        raise InputError(f"objective must be one of {', '.join(OBJECTIVES)}, got {objective!r}.")
    if len(gold) < _MIN_PAIRS or gold.all() or not gold.any():
        counts = f"{gold.sum()} entailment and {(~gold).sum()} no_entailment"
        raise InputError(f"Tuning needs at least {_MIN_PAIRS} labelled pairs and both labels, got {counts}.")
    require_scores(dataset)
    held_out = np.zeros_like(gold)
    for fold in _split_into_folds(gold):
        held_out[fold] = dataset.compute_decisions(_fit_settings(dataset, ~fold, objective, per_task)).entailed[fold]
    settings = _fit_settings(dataset, np.ones_like(gold), objective, per_task)
    tuned = dataset.compute_decisions(settings).entailed
    default = dataset.compute_decisions(Settings.create_default(dataset.system)).entailed
    return TuningResult(
        settings,
        objective,
        accuracy=float(compute_objective("accuracy", gold, tuned)),
        cross_validated_accuracy=float(compute_objective("accuracy", gold, held_out)),
        value=float(compute_objective(objective, gold, tuned)),
        cross_validated_value=float(compute_objective(objective, gold, held_out)),
        default_accuracy=float(compute_objective("accuracy", gold, default)),
        default_value=float(compute_objective(objective, gold, default)),
    )


def _split_into_folds(gold: Mask) -> list[Mask]:
    """Return the non-empty folds, stratified by label. The split is deterministic."""
    fold_ids = np.empty(len(gold), int)
    fold_ids[np.lexsort((np.random.default_rng(0).random(len(gold)), gold))] = np.arange(len(gold)) % _FOLD_COUNT
    return [fold_ids == fold_id for fold_id in range(min(_FOLD_COUNT, len(gold)))]


def _fit_settings(dataset: ScoredDataset, train_mask: Mask, objective: Objective, per_task: bool) -> Settings:
    scores, gold, defaults = get_voter_columns(dataset.table), dataset.gold, Settings.create_default(dataset.system)
    overall = _optimize_thresholds(scores[train_mask], gold[train_mask], defaults, objective)
    settings = defaults.replace_thresholds(None, overall)
    for task in dataset.rows_by_task if per_task else ():
        mask = train_mask & (dataset.tasks == task)
        if mask.sum() >= _MIN_TASK_PAIRS:
            thresholds = _optimize_thresholds(scores[mask], gold[mask], overall, objective)
            settings = settings.replace_thresholds(task, thresholds)
    return settings


def _optimize_thresholds(scores: FloatArray, gold: Mask, initial: Thresholds, objective: Objective) -> Thresholds:
    """Hill-climb from `initial`. Each step moves one cut-off, and may also change the required votes by one."""
    cutoffs, votes, folds = np.array(list(initial.cutoffs.values())), initial.votes, _split_into_folds(gold)
    for _ in range(_MAX_STEPS):
        fired = reaches_cutoff(scores, cutoffs)
        current = fired.sum(axis=1) >= votes
        best_margin, best_step = 0.0, None
        for column, cutoff in enumerate(cutoffs):
            vote_counts = count_votes_by_cutoff(scores, fired, column, CUTOFF_GRID)
            for required_votes in range(max(votes - 1, 1), min(votes + 1, len(cutoffs)) + 1):
                margins = _compute_step_margins(objective, gold, current, vote_counts >= required_votes, folds)
                margins -= 1e-6 * np.abs(CUTOFF_GRID - cutoff)  # ties go to the nearest cut-off
                if margins.max() > best_margin:
                    best_margin, best_step = margins.max(), (column, CUTOFF_GRID[margins.argmax()], required_votes)
        if best_step is None:
            break
        column, cutoff, votes = best_step
        cutoffs[column] = cutoff
    return Thresholds(cutoffs=frozendict(zip(initial.cutoffs, cutoffs.tolist(), strict=True)), votes=votes)


def _compute_step_margins(
    objective: Objective, gold: Mask, current: Mask, candidates: Mask, folds: list[Mask]
) -> FloatArray:
    """Return each candidate's gain over `current` minus its standard error, or 0 if several folds get worse."""

    def compute_gains(rows: Mask | slice) -> FloatArray:
        baseline = compute_objective(objective, gold[rows], current[rows])
        return compute_objective(objective, gold[rows], candidates[:, rows]) - baseline

    # Only flipped predictions change the objective, so their count determines the standard error.
    standard_errors = np.sqrt((candidates != current).sum(axis=1)) / len(gold)
    worse_fold_counts = sum(compute_gains(fold) < 0 for fold in folds)
    return np.where(worse_fold_counts > 1, 0, compute_gains(slice(None)) - standard_errors)


def count_votes_by_cutoff(scores: ScoreTable, fired: Mask, column: int, cutoffs: FloatArray) -> NDArray[np.int8]:
    """Count each pair's votes for each candidate cut-off of one voter.

    Args:
        scores: A row for each pair, starting with a column for each voter.
        fired: The current votes, which the other voters keep. Shape (pairs, voters).
        column: The index of the voter whose cut-off varies.
        cutoffs: The candidate cut-offs.

    Returns:
        Shape (cutoffs, pairs).
    """
    other_votes = (fired.sum(axis=1) - fired[:, column]).astype(np.int8)
    return other_votes + reaches_cutoff(scores[:, column], cutoffs[:, None])
