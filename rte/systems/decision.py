"""Converts scores to labels. Judging, sliders, tuning and ablation all use `decide_labels`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rte.core.judgment import Judgment, MethodResult
from rte.core.pair import THREE_WAY_LABELS, Label, Pair, ThreeWay
from rte.systems.base import ScoreTable, System, SystemOutput, get_contradiction_column, get_voter_columns
from rte.systems.settings import Settings, Thresholds
from rte.systems.thresholding import NO_THREE_WAY, decide_three_way, reaches_cutoff

_TIE_BREAK_WEIGHT = 0.99  # below 1, so that the mean score orders pairs with equal votes but never outweighs a vote


@dataclass(frozen=True)
class Decisions:
    """The decisions for a score table, as arrays with one entry per row.

    Attributes:
        fired: Whether each voter reached its cut-off. Shape (rows, voters).
        entailed: Whether the row has the required number of votes.
        score: The confidence of a single voter, or a ranking score on which 0.5 is the required number of votes.
        three_way: An index into `THREE_WAY_LABELS`, or `NO_THREE_WAY`.
    """

    fired: NDArray[np.bool_]
    entailed: NDArray[np.bool_]
    score: NDArray[np.float64]
    three_way: NDArray[np.int_]

    def get_label(self, row: int) -> Label:
        """Get a pair's two-way label.

        Args:
            row: The pair's index in the score table.

        Returns:
            "entailment" or "no_entailment".
        """
        return "entailment" if self.entailed[row] else "no_entailment"

    def get_three_way_label(self, row: int) -> ThreeWay | None:
        """Get a pair's three-way label.

        Args:
            row: The pair's index in the score table.

        Returns:
            None if the system gives no probability of contradiction.
        """
        return None if self.three_way[row] == NO_THREE_WAY else THREE_WAY_LABELS[int(self.three_way[row])]


def decide_labels(system: System, table: ScoreTable, settings: Settings, tasks: ArrayLike | None = None) -> Decisions:
    """Apply cut-offs and vote counts to a score table.

    Args:
        system: The system that produced `table`.
        table: Shape (pairs, voters + 1).
        settings: A voter without a cut-off in them never fires.
        tasks: The task of each row. With None, `settings.per_task` is ignored.

    Returns:
        The decisions, in the order of the rows.
    """
    voters = system.spec.voters

    def list_cutoffs(thresholds: Thresholds) -> list[float]:
        return [thresholds.cutoffs.get(voter.name, math.inf) for voter in voters]

    # Sums across a few voters are several times faster when each voter's column is contiguous.
    scores = np.asfortranarray(get_voter_columns(table))
    fired = reaches_cutoff(scores, list_cutoffs(settings))
    required_votes = np.full(len(table), settings.votes)
    if tasks is not None:
        for task, task_thresholds in settings.per_task.items():
            rows = np.asarray(tasks) == task
            fired[rows] = reaches_cutoff(scores[rows], list_cutoffs(task_thresholds))
            required_votes[rows] = task_thresholds.votes
    votes = fired.sum(axis=1)
    entailed = votes >= required_votes

    if len(voters) == 1:
        score = scores[:, 0]
    else:
        has_cutoff = [voter.name in settings.cutoffs for voter in voters]
        score = _compute_ranking_score(scores[:, has_cutoff], votes, required_votes)
    return Decisions(fired, entailed, score, decide_three_way(entailed, score, get_contradiction_column(table)))


def _compute_ranking_score(
    scores: ScoreTable, votes: NDArray[np.int_], required_votes: NDArray[np.int_]
) -> NDArray[np.float64]:
    """Rank by `votes`, then by mean score, on a scale from 0 to 1 where 0.5 is `required_votes`."""
    mean_score = np.nansum(scores, axis=1) / np.maximum((~np.isnan(scores)).sum(axis=1), 1)
    margin = votes + _TIE_BREAK_WEIGHT * mean_score - required_votes
    max_margin = np.where(votes >= required_votes, scores.shape[1] + _TIE_BREAK_WEIGHT - required_votes, required_votes)
    return np.clip(0.5 + 0.5 * margin / max_margin, 0, 1)


def build_judgments(
    system: System, pairs: Sequence[Pair], outputs: Sequence[SystemOutput], settings: Settings
) -> list[Judgment]:
    """Apply settings to existing outputs, without running the system.

    Args:
        system: The system that produced `outputs`.
        pairs: Their tasks select the thresholds.
        outputs: One per pair, in the same order.
        settings: Settings for `system`.

    Returns:
        One judgment per pair, in order.
    """
    table = np.array([output.row for output in outputs]).reshape(len(pairs), len(system.spec.voters) + 1)
    decisions = decide_labels(system, table, settings, [pair.task or "" for pair in pairs])
    return [_build_judgment(system, pair, outputs[row], settings, decisions, row) for row, pair in enumerate(pairs)]


def _build_judgment(
    system: System, pair: Pair, output: SystemOutput, settings: Settings, decisions: Decisions, row: int
) -> Judgment:
    thresholds = settings.get_thresholds(pair.task)
    methods = {}
    for voter, voter_score, fired in zip(system.spec.voters, output.scores, decisions.fired[row], strict=True):
        if voter.name in thresholds.cutoffs:
            methods[voter.name] = MethodResult(
                title=voter.title,
                score=None if math.isnan(voter_score) else voter_score,
                cutoff=thresholds.cutoffs[voter.name],
                fired=bool(fired),
                matches=output.matches.get(voter.name, ()),
                is_alignment=voter.is_alignment,
            )
    score = float(decisions.score[row])
    probabilities: dict[ThreeWay, float] = {}
    if not math.isnan(output.contradiction):
        unknown = max(0.0, 1 - score - output.contradiction)
        probabilities = {"entailment": score, "contradiction": output.contradiction, "unknown": unknown}
    is_ensemble = len(system.spec.voters) > 1
    return Judgment(
        pair=pair,
        system=system.name,
        label=decisions.get_label(row),
        three_way=decisions.get_three_way_label(row),
        score=score,
        evidence=tuple(match for method in methods.values() for match in method.matches),
        unmatched=output.unmatched,
        votes=int(decisions.fired[row].sum()) if is_ensemble else None,
        votes_needed=thresholds.votes if is_ensemble else None,
        cutoff=None if is_ensemble else thresholds.cutoffs[system.spec.voters[0].name],
        methods=methods if is_ensemble else {},
        probabilities=probabilities,
        reasons=output.reasons,
        notes=output.notes,
        detail=output.detail,
    )
