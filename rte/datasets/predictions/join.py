"""Matches the rows of a `PredictionTable` to pairs. The join is inferred only where the values prove it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from rte.core.errors import InputError
from rte.core.pair import Pair
from rte.datasets import columns
from rte.datasets.columns import ReadOptions, format_values, normalize_name
from rte.datasets.labels import MAX_CLASSES, is_label_value
from rte.datasets.predictions.column_names import GOLD_NAME_PATTERN, PREDICTION_NAME_PATTERN
from rte.datasets.predictions.table import PredictionTable, format_cell, is_label_or_score, parse_number

type _KeyColumns = Mapping[str, Sequence[str]]
"""The pairs' values by column name."""

_PAIR_ID = ""
"""The key of `Pair.id` among the key columns. No input column has an empty name."""
_RANK_NAME_PATTERN = re.compile(r"rank|order|position|place|sort")
_UNNAMED_COLUMN_PATTERN = re.compile(r"(?:column|unnamed)\d+")
_make_join_error = partial(
    InputError,
    advice="Name the id column with --prediction-id-column, or pass an empty name to join by row order "
    "(in Python: rte.read_predictions(..., id_column=...)).",
    code="ambiguous_join",
)


class Join(NamedTuple):
    """The correspondence between pairs and the rows of a `PredictionTable`."""

    id_column: str | None
    """The predictions' column that identifies the pairs, or None for a join by row order."""
    row_indexes: Mapping[int, int]
    """For the index of each pair that has a row, that row's index."""
    metadata_columns: frozenset[str] = frozenset()
    """The predictions' columns that count the rows, or repeat one of the pairs' columns other than the label."""


class _JoinCandidate(NamedTuple):
    column: str
    key: str
    """The pairs' column whose values `column` holds."""
    row_indexes: Mapping[int, int]
    """Empty if some ids are missing, extra or repeated."""


def join_predictions_to_pairs(
    table: PredictionTable, pairs: Sequence[Pair], pair_cells: Sequence[Mapping[str, object]] = ()
) -> Join:
    """Match every labelled pair to one row of predictions.

    Args:
        table: The predictions. `table.options.id_column` overrides the inferred id column.
        pairs: The pairs that were predicted.
        pair_cells: Each pair's input cells. Any of their columns can be the join key, as can `Pair.id`.

    Returns:
        A join by id or, if there is no id column, by row order.

    Raises:
        InputError: The ids, row count or texts do not match the pairs, or several joins are possible.
    """
    names = dict.fromkeys(name for cells in pair_cells for name in cells)
    keys = {name: [format_cell(cells.get(name)) for cells in pair_cells] for name in names}
    keys = {_PAIR_ID: [pair.id for pair in pairs], "task": [pair.task or "" for pair in pairs]} | keys
    join = _infer_join_by_id(table, pairs, keys) or _join_by_order(table, pairs, keys)
    metadata_columns = set(_verify_text_columns(table, pairs, join))
    for name, actual, expected in _compare_shared_columns(table, keys, join):
        if actual == expected and not _is_prediction_column(actual):
            metadata_columns.add(name)
    metadata_columns.update(name for name, values in table.columns.items() if _is_row_counter(values))
    return join._replace(metadata_columns=frozenset(metadata_columns))


def _infer_join_by_id(table: PredictionTable, pairs: Sequence[Pair], keys: _KeyColumns) -> Join | None:
    """Return the join by the id column, or None if there is no such column."""
    requested = table.options.id_column
    if requested == "":
        return None
    filled_columns = [name for name, values in table.columns.items() if any(values)]
    named_columns = columns.find_candidate_columns("id", filled_columns, ReadOptions())
    if requested is not None:
        named_columns = eligible_columns = [table.resolve_column(requested)]
    else:
        eligible_columns = [name for name in table.columns if name in named_columns or _is_id_like(table.columns[name])]
    unique_keys = {key: ids for key, ids in keys.items() if key == _PAIR_ID or len(set(ids)) == len(ids)}
    candidates = [
        _JoinCandidate(column, key, _join_by_id(table.columns[column], ids, pairs))
        for column in eligible_columns
        for key, ids in unique_keys.items()
        if 2 * len(set(ids).intersection(_normalize_ids(table.columns[column], ids))) > len(table)
    ]
    matches = [candidate for candidate in candidates if candidate.row_indexes]
    # A column called "id" that is not the pairs' id must not be overruled by a row counter that happens to be.
    if named_columns and not any(match.column in named_columns for match in matches):
        matches = [match for match in matches if not _is_row_counter(table.columns[match.column])]
    if matches:
        return _select_unambiguous_join(table, matches)
    likely_id_columns = named_columns or [name for name in eligible_columns if not _is_row_counter(table.columns[name])]
    if not likely_id_columns:
        return None
    partial_matches = ((column, key) for column, key, _ in candidates if column in likely_id_columns)
    column, key = next(partial_matches, (likely_id_columns[0], _PAIR_ID))
    mismatches = _find_id_mismatches(_normalize_ids(table.columns[column], keys[key]), keys[key], pairs)
    details = " ".join(f"{category} ({len(ids):,}): {format_values(ids, 8)}." for category, ids in mismatches.items())
    raise _make_join_error(f"The ids in column {column!r} of {table.name} are not those of the pairs. {details}")


def _select_unambiguous_join(table: PredictionTable, matches: Sequence[_JoinCandidate]) -> Join:
    """Return the join by one of `matches` if they agree, or if their names show which is the id."""
    same_name_matches = [
        match for match in matches if normalize_name(match.column) == (normalize_name(match.key) or "id")
    ]
    named_matches = [match for match in matches if not _UNNAMED_COLUMN_PATTERN.fullmatch(normalize_name(match.column))]
    remaining = same_name_matches or named_matches or matches
    selected = remaining[0]
    if any(match.row_indexes != selected.row_indexes for match in remaining):
        names = dict.fromkeys(match.column for match in remaining)
        raise _make_join_error(f"{table.name}: the ids in {format_values(names)} match the pairs in different ways.")
    is_reordered = list(selected.row_indexes.values()) != list(range(len(table)))
    may_be_position = _RANK_NAME_PATTERN.search(normalize_name(selected.column)) or (
        not named_matches and _is_row_counter(table.columns[selected.column])
    )
    if is_reordered and may_be_position and not (same_name_matches or table.options.id_column):
        raise _make_join_error(f"{table.name}: column {selected.column!r} could hold ids or positions.")
    return Join(selected.column, selected.row_indexes)


def _is_id_like(values: Sequence[str]) -> bool:
    """Return whether nearly all `values` are distinct, and they are neither scores, labels nor sentences."""
    distinct = set(values) - {""}
    if len(distinct) <= MAX_CLASSES or len(distinct) < 0.9 * len(values) or all(map(is_label_value, distinct)):
        return False
    numbers = list(map(parse_number, distinct))
    is_score = None not in numbers and any(not number.is_integer() for number in filter(None, numbers))
    return not is_score and all(len(value.split()) <= 2 for value in distinct)


def _is_row_counter(values: Sequence[str]) -> bool:
    is_counting = any(all(value == str(index) for index, value in enumerate(values, start)) for start in (0, 1))
    return is_counting and len(values) > MAX_CLASSES


def _normalize_ids(row_ids: Iterable[str], pair_ids: Sequence[str]) -> list[str]:
    """Undo what pandas and spreadsheets do to numeric ids: 7 becomes 7.0, and 007 becomes 7."""
    canonical_ids = {pair_id.lstrip("0") or "0": pair_id for pair_id in pair_ids if pair_id.isdecimal()}
    canonical_ids |= {pair_id: pair_id for pair_id in pair_ids}
    return [canonical_ids.get(row_id) or canonical_ids.get(row_id.removesuffix(".0"), row_id) for row_id in row_ids]


def _find_id_mismatches(row_ids: Sequence[str], pair_ids: Sequence[str], pairs: Sequence[Pair]) -> dict[str, list[str]]:
    row_counts, pair_counts = Counter(row_ids), Counter(pair_ids)
    labelled_ids = (pair_id for pair_id, pair in zip(pair_ids, pairs, strict=True) if pair.label)
    mismatches = {
        "Missing": [pair_id for pair_id in labelled_ids if pair_id not in row_counts],
        "Extra": [row_id for row_id in row_ids if row_id not in pair_counts],
        "Repeated": [row_id for row_id, count in row_counts.items() if count > 1 and row_id],
        "Repeated among the pairs": [pair_id for pair_id, count in pair_counts.items() if count > 1],
    }
    return {category: ids for category, ids in mismatches.items() if ids}


def _join_by_id(values: Sequence[str], pair_ids: Sequence[str], pairs: Sequence[Pair]) -> dict[int, int]:
    row_ids = _normalize_ids(values, pair_ids)
    if row_ids == list(pair_ids):  # repeated ids are unambiguous in the same order
        return {index: index for index in range(len(pairs))}
    if _find_id_mismatches(row_ids, pair_ids, pairs):
        return {}
    row_indexes = {row_id: index for index, row_id in enumerate(row_ids)}
    return {index: row_indexes[pair_id] for index, pair_id in enumerate(pair_ids) if pair_id in row_indexes}


def _join_by_order(table: PredictionTable, pairs: Sequence[Pair], keys: _KeyColumns) -> Join:
    for pair_indexes in (range(len(pairs)), [index for index, pair in enumerate(pairs) if pair.label]):
        if len(pair_indexes) == len(table):
            join = Join(None, {pair_index: row_index for row_index, pair_index in enumerate(pair_indexes)})
            _require_same_order(table, keys, join)
            return join
    raise InputError(
        f"{table.name} has {len(table):,} predictions for {len(pairs):,} pairs, and no ids to join them by. "
        "Add a column called id."
    )


def _compare_shared_columns(
    table: PredictionTable, keys: _KeyColumns, join: Join
) -> Iterator[tuple[str, list[str], list[str]]]:
    """Yield the name, the predictions' values and the pairs' values of each column that both inputs have."""
    for key, pair_values in keys.items():
        for column, values in table.columns.items():
            if key and normalize_name(column) == normalize_name(key):
                row_values = [_normalize_value(values[index]) for index in join.row_indexes.values()]
                yield column, row_values, [_normalize_value(pair_values[index]) for index in join.row_indexes]


def _normalize_value(value: str) -> str:
    """Return `value` without what another program may change when it copies a column: case, and trailing zeros."""
    number = parse_number(value)
    return value.casefold() if number is None else f"{number:.15g}"


def _is_prediction_column(values: Sequence[str]) -> bool:
    """A set may hold its own predictions, so a shared column is metadata only if it is neither labels nor scores."""
    return not _is_id_like(values) and all(map(is_label_or_score, set(values)))


def _require_same_order(table: PredictionTable, keys: _KeyColumns, join: Join) -> None:
    """Reject a join by row order if a column that both inputs have holds the same values in another order."""
    output_names = [name for name in map(normalize_name, table.columns) if PREDICTION_NAME_PATTERN.fullmatch(name)]
    if table.options.prediction_column:
        output_names = [normalize_name(table.options.prediction_column)]
    for column, actual, expected in _compare_shared_columns(table, keys, join):
        # Predictions may have the gold labels' class counts by chance, so they prove nothing about the order.
        name = normalize_name(column)
        is_other_column = name not in output_names and (output_names or GOLD_NAME_PATTERN.search(name))
        is_permuted = actual != expected and Counter(actual) == Counter(expected)
        if is_permuted and (is_other_column or not _is_prediction_column(actual)):
            raise InputError(
                f"{table.name} has no ids, and its column {column!r} shows that its rows are not in the pairs' order. "
                "Add a column called id."
            )


def _verify_text_columns(table: PredictionTable, pairs: Sequence[Pair], join: Join) -> Iterator[str]:
    """Yield the columns that repeat the pairs' texts or hypotheses, and require that they agree with `join`."""
    hypothesis_columns = columns.find_candidate_columns("hypothesis", table.columns, ReadOptions())[:1]
    sentence_columns = [name for name, values in table.columns.items() if any(" " in value for value in values[:20])]
    for side in columns.SIDES:
        side_columns = dict.fromkeys([*sentence_columns, *(hypothesis_columns if side == "hypothesis" else ())])
        expected = [normalize_name(getattr(pair, side)) for pair in pairs] if side_columns else []
        expected_set = set(expected)
        for column in side_columns:
            values = list(map(normalize_name, table.columns[column]))
            is_named = side == "hypothesis" and column in hypothesis_columns
            if not is_named and 2 * sum(value in expected_set for value in values) <= len(values):
                continue
            for pair_index, row_index in join.row_indexes.items():
                value = values[row_index]
                if value and value != expected[pair_index] and (is_named or value in expected_set):
                    raise InputError(
                        f"{table.name}, {table.locations[row_index]}: column {column!r} is not the {side} of pair "
                        f"{pairs[pair_index].id}. The rows are for another set, or in another order without ids."
                    )
            yield column
