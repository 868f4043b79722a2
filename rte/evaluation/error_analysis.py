"""Filters, counts and lists a system's misclassifications."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import override

import numpy as np
from numpy.typing import NDArray

from rte.core.errors import InputError
from rte.core.pair import Label
from rte.datasets.columns import format_values, normalize_name
from rte.evaluation.metrics import DataclassResult
from rte.evaluation.scored_dataset import Mask, ScoredDataset
from rte.evaluation.slicing import Slicer
from rte.evaluation.tables import TableRows
from rte.systems.decision import Decisions
from rte.systems.settings import Settings

FALSE_POSITIVE, FALSE_NEGATIVE = "false positive", "false negative"
DISPUTED_LABELS = "disputed gold labels"
DISPUTE_CONFIDENCE = 0.95

_PUNCTUATION = ",.;:!?\"'"


@dataclass(frozen=True)
class ErrorFilter:
    """A conjunction of conditions on pairs. An empty field sets no condition.

    Attributes:
        tasks: The pair has one of these tasks.
        fired_voters: All these voters voted for entailment.
        words: Each of these space-separated words occurs as a whole word in the text or the hypothesis.
        word_count_range: The minimum and maximum word count of the text, inclusive.
        slices: The pair is in all these slices.
    """

    tasks: tuple[str, ...] = ()
    fired_voters: tuple[str, ...] = ()
    words: str = ""
    word_count_range: tuple[int, int] | None = None
    slices: tuple[str, ...] = ()

    def select_rows(self, dataset: ScoredDataset, decisions: Decisions, slicer: Slicer | None) -> Mask:
        """Apply the filter.

        Args:
            dataset: The pairs to filter.
            decisions: The votes that `fired_voters` is tested against.
            slicer: The data set's slices. None ignores `slices`.

        Returns:
            True for each pair that meets every condition, whether or not it is misclassified.

        Raises:
            InputError: If `slices` has an unknown name.
        """
        mask = np.full(len(dataset.pairs), not self.tasks)
        for task in self.tasks:
            mask[dataset.rows_by_task.get(task, [])] = True
        if slicer is not None:
            mask &= slicer.select_rows(self.slices)
        for column, voter in enumerate(dataset.system.spec.voters):
            if voter.name in self.fired_voters:
                mask &= decisions.fired[:, column]
        if self.word_count_range:
            lengths = count_text_words(dataset)
            mask &= (self.word_count_range[0] <= lengths) & (lengths <= self.word_count_range[1])
        for word in _normalize_text(self.words).split():
            word_pattern = re.compile(rf"(?<!\w){re.escape(word.strip(_PUNCTUATION) or word)}(?!\w)")
            for row in np.flatnonzero(mask).tolist():
                pair = dataset.pairs[row]
                mask[row] = any(word_pattern.search(_normalize_text(text)) for text in (pair.hypothesis, pair.text))
        return mask


def _normalize_text(text: str) -> str:
    return text.casefold().replace("’", "'")


def count_text_words(dataset: ScoredDataset) -> NDArray[np.int_]:
    """Approximate the length of each text by counting its spaces.

    Args:
        dataset: The pairs. Their hypotheses are not counted.

    Returns:
        A word count for each pair, at least 1.
    """
    return np.array([pair.text.count(" ") + 1 for pair in dataset.pairs])


def split_errors_by_type(dataset: ScoredDataset, decisions: Decisions) -> dict[str, Mask]:
    """Separate false positives from false negatives. Entailment is the positive class.

    Args:
        dataset: The gold labels.
        decisions: The predicted labels.

    Returns:
        A mask under `FALSE_POSITIVE` and one under `FALSE_NEGATIVE`.
    """
    return {FALSE_POSITIVE: decisions.entailed & ~dataset.gold, FALSE_NEGATIVE: ~decisions.entailed & dataset.gold}


def find_disputed_labels(dataset: ScoredDataset, decisions: Decisions) -> Mask:
    """Find high-confidence errors. For an accurate model, these are often wrong gold labels.

    Args:
        dataset: The gold labels.
        decisions: The predicted labels, with scores that are probabilities.

    Returns:
        True for each error whose score is at least `DISPUTE_CONFIDENCE` away from the gold label.
    """
    return (decisions.entailed != dataset.gold) & (np.abs(decisions.score - dataset.gold) >= DISPUTE_CONFIDENCE)


def count_errors_by_task(dataset: ScoredDataset, decisions: Decisions, mask: Mask) -> TableRows:
    """Count the false positives and false negatives of each task.

    Args:
        dataset: The gold labels. Without tasks, all pairs count as the task "All".
        decisions: The predicted labels.
        mask: The pairs to count. A task with none of them is omitted.

    Returns:
        Rows of `task`, `kind` and `errors`.
    """
    rows_by_task = dataset.rows_by_task or {"All": np.arange(len(mask))}
    return [
        {"task": task, "kind": kind, "errors": int((is_error & mask)[rows].sum())}
        for kind, is_error in split_errors_by_type(dataset, decisions).items()
        for task, rows in rows_by_task.items()
        if mask[rows].any()
    ]


def sort_by_confidence(dataset: ScoredDataset, decisions: Decisions, mask: Mask) -> list[int]:
    """Sort pairs by the distance between their score and their gold label.

    Args:
        dataset: The gold labels.
        decisions: The scores.
        mask: The pairs to sort.

    Returns:
        Row indices, most confident error first. Ties keep their order.
    """
    rows = np.flatnonzero(mask)
    return [int(row) for row in rows[np.argsort(-np.abs(decisions.score - dataset.gold)[rows], kind="stable")]]


def find_fixed_and_broken_rows(
    dataset: ScoredDataset, before: Decisions, after: Decisions
) -> tuple[list[int], list[int]]:
    """Find the pairs whose predicted label a change of settings flipped.

    Args:
        dataset: The gold labels.
        before: The decisions under the old settings.
        after: The decisions under the new settings.

    Returns:
        The indices of the rows that became correct, and of those that became incorrect.
    """
    is_flipped, is_correct = before.entailed != after.entailed, after.entailed == dataset.gold
    return np.flatnonzero(is_flipped & is_correct).tolist(), np.flatnonzero(is_flipped & ~is_correct).tolist()


def build_error_table(dataset: ScoredDataset, decisions: Decisions, rows: list[int]) -> TableRows:
    """Tabulate pairs with their predictions, for export.

    Args:
        dataset: The pairs.
        decisions: Their predicted labels and scores.
        rows: Row indices, in output order.

    Returns:
        The fields of `Misclassification`, except `slices`, for each index.
    """
    return [
        dataset.build_record(row, predicted=decisions.get_label(row), score=float(decisions.score[row]))
        | {"text": dataset.pairs[row].text}
        for row in rows
    ]


@dataclass(frozen=True)
class Misclassification:
    """A pair whose `predicted` label differs from its gold `label`. `slices` lists the pair's tags."""

    id: str
    task: str | None
    label: Label
    predicted: Label
    score: float
    hypothesis: str
    text: str
    slices: list[str]


@dataclass(frozen=True, repr=False)
class ErrorReport(DataclassResult):
    """A system's misclassifications.

    Attributes:
        system: The system's name.
        pairs: The number of pairs that passed the task and slice filters.
        errors: The misclassifications among them, most confident first.
    """

    system: str
    pairs: int
    errors: Sequence[Misclassification]

    @override
    def summarize(self) -> str:
        return f"{len(self.errors):,} errors of {self.system} among {self.pairs:,} pairs"

    @override
    def to_records(self) -> TableRows:
        return list(map(asdict, self.errors))


def collect_errors(
    dataset: ScoredDataset, settings: Settings, slicer: Slicer, error_filter: ErrorFilter, kind: str | None
) -> ErrorReport:
    """List the misclassifications that pass a filter.

    Args:
        dataset: The scores and gold labels.
        settings: The thresholds that turn the scores into labels.
        slicer: The data set's slices.
        error_filter: The pairs to search. Its task names are matched case-insensitively.
        kind: "false_positive" or "false_negative". None means both.

    Returns:
        The errors, most confident first.

    Raises:
        InputError: If a task, a slice or `kind` is unknown.
    """
    decisions = dataset.compute_decisions(settings)
    error_filter = replace(error_filter, tasks=tuple(_resolve_task(dataset, task) for task in error_filter.tasks))
    errors_by_kind = {normalize_name(name): mask for name, mask in split_errors_by_type(dataset, decisions).items()}
    is_error = decisions.entailed != dataset.gold if kind is None else errors_by_kind.get(normalize_name(kind))
    if is_error is None:
        raise InputError(f"kind must be false_positive or false_negative, got {kind!r}.")
    mask = error_filter.select_rows(dataset, decisions, slicer)
    rows = sort_by_confidence(dataset, decisions, is_error & mask)
    records = zip(rows, build_error_table(dataset, decisions, rows), strict=True)
    errors = [Misclassification(**record, slices=slicer.list_row_tags(row)) for row, record in records]
    return ErrorReport(dataset.system.name, int(mask.sum()), errors)


def _resolve_task(dataset: ScoredDataset, name: str) -> str:
    """Return the data set's spelling of a task name. An exact match wins over a case-insensitive one."""
    tasks = dataset.rows_by_task
    match = name if name in tasks else {task.casefold(): task for task in tasks}.get(name.casefold())
    if match is None:
        raise InputError(f"Unknown task {name!r}. The data set's tasks are: {format_values(tasks)}.")
    return match
