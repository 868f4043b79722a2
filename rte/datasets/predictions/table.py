"""Parses predictions into columns of strings: a table in any form that pairs come in, a TAC run, or a bare column."""

import re
import reprlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

from rte.core.errors import InputError
from rte.datasets import columns, labels
from rte.datasets.columns import ReadOptions, Record, format_values, normalize_name
from rte.datasets.loading import convert_cell_to_text, is_dataframe, is_table, open_records, read_list_records
from rte.datasets.predictions.column_names import LABEL_NAMES, PREDICTION_NAME_PATTERN, SCORE_NAMES
from rte.datasets.readers.header_detection import HEADER_SEARCH_ROWS, GridRow, read_below_header

_TAC_LINE_PATTERN = re.compile(r"(\S+) +((?:not? +)?[a-z_-]+|label_\d|[\d.]+)(?: +([\d.]+))?", re.IGNORECASE)
_POSITIONAL_NAMES = ("id", "label", "score")


@dataclass(frozen=True)
class PredictionOptions:
    """How to read a `PredictionTable`. None infers the column from the values; "" means that there is none."""

    prediction_column: str | None = None
    score_column: str | None = None
    id_column: str | None = None
    labels: Mapping[str, str] | str | None = None
    """What the predicted labels mean: a mapping, or "0=entailment,1=no_entailment"."""


@dataclass(frozen=True, eq=False)
class PredictionTable:
    """Another system's predictions as columns of strings, before they are joined to pairs."""

    name: str
    locations: Sequence[str] = field(repr=False)
    """Each row's location in the input, as in "line 7"."""
    columns: Mapping[str, Sequence[str]] = field(repr=False)
    options: PredictionOptions = field(default_factory=PredictionOptions)
    has_user_columns: bool = True
    """False for a list or dict of bare outputs, whose column names are generated."""

    def __len__(self) -> int:
        return len(self.locations)

    def resolve_column(self, name: str) -> str:
        """Resolve a user-specified column name.

        Args:
            name: Matched exactly or, failing that, ignoring case and punctuation.

        Returns:
            A key of `columns`.

        Raises:
            InputError: No column matches, or several do.
        """
        matches = columns.find_candidate_columns("id", self.columns, ReadOptions(id_column=name))
        if len(matches) != 1:
            raise InputError(f"{self.name} has no column {name!r}. Its columns are {format_values(self.columns)}.")
        return matches[0]


def read_prediction_table(data: Any) -> PredictionTable:
    """Parse predictions.

    Args:
        data: A path, an upload, a DataFrame, a Series, or a function's outputs in a list or in a dict by id.

    Returns:
        The table with default options, or `data` itself if it is already a `PredictionTable`.

    Raises:
        InputError: `data` has an unsupported type, is unreadable or malformed, or has no predictions.
    """
    if isinstance(data, PredictionTable):
        return data
    if not (is_table(data) or isinstance(data, Iterable)):
        raise InputError(f"predictions must be a path, a DataFrame, a list or a dict, got {type(data).__name__}.")
    if hasattr(data, "reset_index"):
        data = _move_index_to_column(data)
    if is_table(data):
        name, read_records, _ = open_records(data, ReadOptions(header=False))
        return _build_table(name, list(read_records()))
    outputs = list(data.values() if isinstance(data, Mapping) else data)
    rows = list(map(_convert_output, outputs))
    if isinstance(data, Mapping):
        rows = [{"id": key} | row for key, row in zip(data, rows, strict=True)]
    table = _build_table("predictions", list(read_list_records(rows)))
    return replace(table, has_user_columns=any(isinstance(output, Mapping) for output in outputs))


def _move_index_to_column(data: Any) -> Any:
    """Turn a pandas index that may hold ids (it is named, or not integer) into a column or into a dict's keys."""
    if not any(data.index.names) and data.index.dtype.kind in "iu":
        return data
    if is_dataframe(data):
        return data.reset_index(allow_duplicates=True)
    return data.to_dict() if data.index.is_unique else data


def _convert_output(output: Any) -> dict[str, object]:
    if isinstance(output, Mapping):
        return dict(output)
    output = output.tolist() if hasattr(output, "tolist") else output  # NumPy and PyTorch scalars
    return {"score" if isinstance(output, float) else "prediction": output}


def _build_table(name: str, records: list[Record]) -> PredictionTable:
    records = _assign_column_names(name, records)
    names = list(dict.fromkeys(column for record in records for column in record.cells))
    rows = []
    for location, cells in records:
        try:
            rows.append(GridRow(location, [format_cell(cells.get(column)) for column in names]))
        except InputError as error:
            raise error.add_location(f"{name}, {location}") from None
    rows = [row for row in rows if len(names) == 1 or not _is_comment(row.cells)]
    if not rows or not names:
        raise InputError(f"{name} holds no predictions.")
    values = {column: [row.cells[index] for row in rows] for index, column in enumerate(names)}
    return PredictionTable(name, [row.location for row in rows], values)


def format_cell(value: Any) -> str:
    """Convert a cell to stripped text.

    Args:
        value: A cell from any reader, or a NumPy or PyTorch value.

    Returns:
        The text. A nested value is abbreviated, since it is neither an id nor a label.

    Raises:
        InputError: The text contains an unpaired surrogate.
    """
    value = value.tolist() if hasattr(value, "tolist") else value
    return reprlib.repr(value) if isinstance(value, list | dict | bytes) else convert_cell_to_text(value).strip()


def parse_number(text: str) -> float | None:
    """Parse a numeric cell.

    Args:
        text: A number with a decimal point or comma, or a percentage.

    Returns:
        The value (0.5 for "50%"), or None if `text` is not a number.
    """
    try:
        number = float(text.removesuffix("%").replace(",", "."))
    except ValueError:
        return None
    return number / 100 if text.endswith("%") else number


def is_label_or_score(cell: str) -> bool:
    """Test whether a cell could be a system's output.

    Args:
        cell: The cell's text.

    Returns:
        True for a label or a number.
    """
    return labels.is_label_value(cell) or parse_number(cell) is not None


def _is_comment(cells: Sequence[str]) -> bool:
    """Return whether a row holds only a remark below or beside the table."""
    nonempty_cells = [cell for cell in cells if cell]
    return len(nonempty_cells) == 1 and " " in nonempty_cells[0] and not is_label_or_score(nonempty_cells[0])


def _assign_column_names(name: str, records: list[Record]) -> list[Record]:
    """Return records with named cells: their own names, those of a header row, or names by position."""
    first_cells = records[0].cells if records else {}
    is_one_object = len(records) == 1 and len(first_cells) > len(_POSITIONAL_NAMES)
    values = list(map(format_cell, first_cells.values()))
    if is_one_object and all(map(is_label_or_score, values)) and not _has_known_heading(list(first_cells), values):
        return [Record(f"id {key}", {"id": key, "prediction": value}) for key, value in first_cells.items()]
    if not records or list(first_cells) != [str(index + 1) for index in range(len(first_cells))]:
        return records
    rows = [GridRow(record.location, list(map(format_cell, record.cells.values()))) for record in records]
    header_index = _find_header_index([row.cells for row in rows[:HEADER_SEARCH_ROWS]])
    if header_index is not None:
        return _build_named_records(name, rows[header_index], rows[header_index + 1 :])

    rows = [GridRow(location, _split_tac_line([cell for cell in cells if cell])) for location, cells in rows]
    start = next((index for index, row in enumerate(rows) if _is_first_run_row(row.cells)), 0)  # below any title
    if any(len(row.cells) > len(_POSITIONAL_NAMES) for row in rows[start:]):
        raise InputError(f"{name} has more than {len(_POSITIONAL_NAMES)} columns, so it needs a header row.")
    is_one_column = all(len(row.cells) == 1 for row in rows[start:])
    names = ("label",) if is_one_column else _POSITIONAL_NAMES
    return [Record(location, dict(zip(names, cells, strict=False))) for location, cells in rows[start:]]


def _find_header_index(rows: Sequence[Sequence[str]]) -> int | None:
    """Return the index of the first row with a known heading or, failing that, of the row above the first data row."""
    for index, (row, next_row) in enumerate(pairwise([*rows, []])):
        if _has_known_heading(row, next_row):
            return index
    for index, row in enumerate(rows):
        if _is_data_row(row, rows[index + 1 :]):
            is_one_column = sum(map(bool, row)) == 1 and is_label_or_score(row[0])
            return index - 1 if index and (is_one_column or sum(map(bool, rows[index - 1])) > 1) else None
    return None


def _is_data_row(cells: Sequence[str], later_rows: Sequence[Sequence[str]]) -> bool:
    """Return whether a cell is a number, recurs in its column, or is a label above another label."""
    later_cells = {item for row in later_rows for item in enumerate(row)}
    label_columns = {column for column, cell in later_cells if cell and labels.is_label_value(cell)}
    return any(
        parse_number(cell) is not None
        or (column, cell) in later_cells
        or (column in label_columns and labels.is_label_value(cell))
        for column, cell in enumerate(cells)
        if cell
    )


def _has_known_heading(cells: Sequence[str], next_cells: Sequence[str]) -> bool:
    headings = [cell for cell in cells if not labels.resolve_label(cell, {})]
    class_score_count = sum(
        bool(cell and labels.resolve_label(cell, {})) and parse_number(value) is not None
        for cell, value in zip(cells, next_cells, strict=False)
    )
    if class_score_count > 1 or columns.find_candidate_columns("id", headings, ReadOptions()):
        return True
    keys = map(normalize_name, headings)
    return any(PREDICTION_NAME_PATTERN.fullmatch(key) or key in LABEL_NAMES + SCORE_NAMES for key in keys)


def _build_named_records(name: str, header: GridRow[str], rows: list[GridRow[str]]) -> list[Record]:
    headings = list(header.cells)
    while not headings[-1]:
        headings.pop()
    if len(headings) == 1:  # a single column has no separator, so what looked like one is a decimal comma
        rows = [GridRow(location, [",".join(filter(None, cells))]) for location, cells in rows]
    header, is_delimited = GridRow(header.location, headings), header.location.startswith("line")
    return list(read_below_header(name, header, rows, ReadOptions(), is_delimited=is_delimited))


def _split_tac_line(cells: list[str]) -> list[str]:
    """Split a single cell that is a line of a TAC run, whose fields are separated by spaces."""
    if len(cells) == 1 and not labels.resolve_label(cells[0], {}) and (match := _TAC_LINE_PATTERN.fullmatch(cells[0])):
        return [group for group in match.groups() if group]
    return cells


def _is_first_run_row(cells: Sequence[str]) -> bool:
    return is_label_or_score(cells[min(1, len(cells) - 1)]) and normalize_name(cells[0]) != "ranked"
