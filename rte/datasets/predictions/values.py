"""Selects the columns of a `PredictionTable` that hold the predicted labels and scores, without guessing."""

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from rte.core.errors import InputError
from rte.core.pair import Pair
from rte.datasets import columns, labels
from rte.datasets.columns import format_values, normalize_name
from rte.datasets.predictions.column_names import GOLD_NAME_PATTERN, LABEL_NAMES, PREDICTION_NAME_PATTERN, SCORE_NAMES
from rte.datasets.predictions.join import Join
from rte.datasets.predictions.table import PredictionTable, parse_number

_CLASS_SCORE_NAME_PATTERN = re.compile(r"(?:probability|proba|prob|score|p)?(\w{4,}?)(?:probability|proba|prob|score)?")


class OutputColumns(NamedTuple):
    """The columns of a `PredictionTable` that hold the system's labels and scores."""

    label_column: str | None
    score_columns: Mapping[str, str]
    """By label. A single score is that of entailment."""
    gold_columns: Sequence[str] = ()
    """Columns that repeat the gold labels. One is `label_column` only if nothing else could be."""
    fallback_label_column: str | None = None
    """The two-way labels, for rows in which a `label_column` of three-way labels is empty."""


def select_output_columns(table: PredictionTable, pairs: Sequence[Pair], join: Join) -> OutputColumns:
    """Select the label and score columns.

    Args:
        table: The predictions. Columns named in `table.options` override the inferred ones.
        pairs: The pairs, whose gold labels identify the columns that merely copy them.
        join: The result of `join_predictions_to_pairs`. Its id and metadata columns are excluded.

    Returns:
        The only columns that can be the system's output.

    Raises:
        InputError: A column in `table.options` does not exist, or the output columns are ambiguous.
    """
    names = [name for name in table.columns if name != join.id_column and name not in join.metadata_columns]
    names = [name for name in names if any(table.columns[name])]
    options = table.options
    label_column = options.prediction_column and table.resolve_column(options.prediction_column)
    if label_column and _has_fractions(table.columns[label_column]):
        return OutputColumns(None, {"entailment": label_column})
    if label_column is None and set(columns.OUTPUT_COLUMNS) <= set(table.columns):
        return OutputColumns("three_way", _select_score_columns(table, ["score"]), fallback_label_column="label")
    score_columns = _select_score_columns(table, [name for name in names if name != label_column])
    if label_column is not None and (label_column or score_columns):
        return OutputColumns(label_column or None, score_columns)

    names = [name for name in names if name not in score_columns.values()]
    gold_columns = [name for name in names if _repeats_gold_labels(table, name, pairs, join)]
    label_column = _infer_prediction_column(table, names, gold_columns, list(score_columns.values()))
    if label_column and _has_fractions(table.columns[label_column]):
        if score_columns and table.columns[label_column] != table.columns[score_columns["entailment"]]:
            raise _make_ambiguity_error(table, "scores", [label_column, *score_columns.values()])
        return OutputColumns(None, score_columns or {"entailment": label_column}, gold_columns)
    if normalize_name(label_column) == "label" and "three_way" in names and "three_way" not in gold_columns:
        return OutputColumns("three_way", score_columns, gold_columns, fallback_label_column=label_column)
    return OutputColumns(label_column, score_columns, gold_columns)


def _infer_prediction_column(
    table: PredictionTable, names: Sequence[str], gold_columns: Sequence[str], score_columns: Sequence[str]
) -> str | None:
    """Return the column of predicted labels or scores among `names`, or None if the score columns are all there is."""
    prediction_columns = [name for name in names if PREDICTION_NAME_PATTERN.fullmatch(normalize_name(name))]
    if prediction_columns:
        return _select_unambiguous_column(table, "predictions", prediction_columns)
    eligible_columns = [name for name in names if not GOLD_NAME_PATTERN.search(normalize_name(name))]
    non_gold_names = [name for name in eligible_columns if name not in gold_columns]
    if "label" in map(normalize_name, non_gold_names):
        non_gold_names = [name for name in non_gold_names if name != "three_way"]
    label_names = [name for name in non_gold_names if normalize_name(name) in LABEL_NAMES]
    candidates = [name for name in non_gold_names if name in label_names or _has_labels_or_scores(table.columns[name])]
    if candidates:
        name = _select_unambiguous_column(table, "predictions", candidates)
        has_entailment_labels = any("entail" in value.lower() for value in set(table.columns[name]))
        if name in label_names or has_entailment_labels or (len(names) == 1 and not score_columns):
            return name
        raise _make_ambiguity_error(table, "predictions", [*names, *score_columns])
    if score_columns:
        return None
    # What remains is a perfect system's labels, or labels that need a mapping.
    perfect_columns = [name for name in gold_columns if name in eligible_columns]
    if perfect_columns and not any(_has_few_values(table.columns[name]) for name in non_gold_names):
        return perfect_columns[0]
    if len(names) == 1 and non_gold_names:
        return non_gold_names[0]
    raise _make_ambiguity_error(table, "predictions", names)


def _select_score_columns(table: PredictionTable, names: Sequence[str]) -> dict[str, str]:
    if (requested := table.options.score_column) is not None:
        return {"entailment": table.resolve_column(requested)} if requested else {}
    columns_by_label: dict[str, list[str]] = {}
    for name in names:
        match = _CLASS_SCORE_NAME_PATTERN.fullmatch(normalize_name(name))
        meaning = labels.resolve_label(match[1], {}) if match else None
        if meaning and meaning != "none" and _has_fractions(table.columns[name]):
            columns_by_label.setdefault(meaning, []).append(name)
    if "entailment" not in columns_by_label:
        score_names = [name for name in names if normalize_name(name) in SCORE_NAMES]
        columns_by_label = {"entailment": score_names} if score_names else {}
    return {label: _select_unambiguous_column(table, "scores", group) for label, group in columns_by_label.items()}


def _select_unambiguous_column(table: PredictionTable, role: str, names: Sequence[str]) -> str:
    """Return the first of `names` if they all hold the same values."""
    if any(table.columns[name] != table.columns[names[0]] for name in names):
        raise _make_ambiguity_error(table, role, names)
    return names[0]


def _make_ambiguity_error(table: PredictionTable, role: str, names: Sequence[str]) -> InputError:
    option = "score" if role == "scores" else "prediction"
    return InputError(
        f"{table.name}: cannot tell which column holds the {role}, among {format_values(names)}.",
        advice=f"Name it with --{option}-column (in Python: rte.read_predictions(..., {option}_column=...)).",
        code="ambiguous_selection",
    )


def _has_fractions(values: Sequence[str]) -> bool:
    return any(number and math.isfinite(number) and not number.is_integer() for number in map(parse_number, values))


def _has_few_values(values: Sequence[str]) -> bool:
    return 1 < len(set(values) - {""}) <= labels.MAX_CLASSES


def _has_labels_or_scores(values: Sequence[str]) -> bool:
    """Return whether `values` are labels, class numbers or probabilities."""
    distinct = set(values) - {""}
    if all(map(labels.is_label_value, distinct)):
        return True
    numbers = [parse_number(value) for value in distinct]
    are_class_numbers = all(number in (-1, 0, 1, 2) for number in numbers)
    are_probabilities = all(number is not None and 0 <= number <= 1 for number in numbers)
    return len(distinct) > 1 and (are_class_numbers or are_probabilities)


def _repeats_gold_labels(table: PredictionTable, name: str, pairs: Sequence[Pair], join: Join) -> bool:
    """Return whether column `name` gives the gold labels, or would for some meaning of its values."""
    values = table.columns[name]
    rows = [(values[row_index], pairs[pair_index]) for pair_index, row_index in join.row_indexes.items()]
    labelled = {(value, pair.label, pair.three_way) for value, pair in rows if pair.label}
    distinct = {value for value, _, _ in labelled}
    if len(distinct) > labels.MAX_CLASSES:
        return False
    with suppress(InputError):
        mapping = labels.parse_label_mapping(table.options.labels)
        meanings = labels.interpret_labels(name, dict.fromkeys(distinct, ""), mapping)
        return all(
            meanings[value].label == label and (not three_way or meanings[value].three_way in (None, three_way))
            for value, label, three_way in labelled
        )
    return len(distinct) > 1 and len({(value, label) for value, label, _ in labelled}) == len(distinct)


def parse_labels(table: PredictionTable, selected: OutputColumns) -> list[str]:
    """Interpret the predicted labels.

    Args:
        table: The predictions.
        selected: The result of `select_output_columns`.

    Returns:
        Per row, "entailment", "no_entailment", "contradiction", "unknown", or "" if it has no label.

    Raises:
        InputError: A label is numeric or unrecognized, and is not in `table.options.labels`.
    """
    values = get_label_values(table, selected)
    first_locations = dict(zip(reversed(values), reversed(table.locations), strict=True))
    meanings = labels.interpret_labels(table.name, first_locations, labels.parse_label_mapping(table.options.labels))
    return [meanings[value].three_way or meanings[value].label or "" for value in values]


def get_label_values(table: PredictionTable, selected: OutputColumns) -> list[str]:
    """Get the raw predicted labels.

    Args:
        table: The predictions.
        selected: The result of `select_output_columns`.

    Returns:
        Per row, the cell of the label column, else that of the fallback column, else "".
    """
    empty = [""] * len(table)
    primary = table.columns.get(selected.label_column or "", empty)
    fallback = table.columns.get(selected.fallback_label_column or "", empty)
    return [value or default for value, default in zip(primary, fallback, strict=True)]


def parse_scores(table: PredictionTable, selected: OutputColumns) -> list[dict[str, float]]:
    """Parse the predicted scores.

    Args:
        table: The predictions.
        selected: The result of `select_output_columns`.

    Returns:
        Per row, its scores by label. Empty cells are omitted.

    Raises:
        InputError: A score is not a number.
    """
    rows: list[dict[str, float]] = [{} for _ in table.locations]
    for label, column in selected.score_columns.items():
        for scores, value, location in zip(rows, table.columns[column], table.locations, strict=True):
            if (number := parse_number(value)) is not None:
                scores[label] = number
            elif value:
                raise InputError(f"{table.name}, {location}: the score {value[:40]!r} is not a number.")
    return rows
