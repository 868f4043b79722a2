"""Previews of an upload for the column and label pickers. Read errors give partial or empty results."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from rte.core import limits
from rte.core.errors import InputError
from rte.datasets import columns
from rte.datasets.columns import ReadOptions, Record
from rte.datasets.dataset import MAX_DISTINCT_LABELS
from rte.datasets.input_file import InputFile
from rte.datasets.loading import convert_cell_to_text, open_records
from rte.datasets.readers import excel_parquet

_PREVIEW_ROW_COUNT = 4
_MAX_CELL_CHARACTERS = 80


def _read_records_until_error(file: InputFile, options: ReadOptions) -> Iterator[Record]:
    with suppress(InputError):
        file.require_in_memory_size()
        _, read_records, _ = open_records(file, options)
        yield from islice(read_records(), limits.MAX_UPLOAD_PAIRS)


def list_sheets(file: InputFile) -> list[str]:
    """List the sheets of a workbook.

    Args:
        file: An upload in any format.

    Returns:
        The sheet titles, or an empty list if `file` is not a readable workbook.
    """
    with suppress(InputError), excel_parquet.open_workbook(file) as workbook:
        return [sheet.title for sheet in workbook.worksheets]
    return []


def read_first_rows(file: InputFile, options: ReadOptions) -> list[dict[str, str]]:
    """Read the first few rows of a table.

    Args:
        file: An upload in any format.
        options: The options selected so far.

    Returns:
        Per row, truncated text for every column that occurs in any of these rows.
    """
    rows = [record.cells for record in islice(_read_records_until_error(file, options), _PREVIEW_ROW_COUNT)]
    names = dict.fromkeys(name for row in rows for name in row)
    return [{name: _truncate_cell(row.get(name)) for name in names} for row in rows]


def _truncate_cell(value: object) -> str:
    text = "" if value is None else str(value).encode(errors="replace").decode()
    return text if len(text) <= _MAX_CELL_CHARACTERS else f"{text[:_MAX_CELL_CHARACTERS]}…"


def list_label_values(file: InputFile, options: ReadOptions) -> list[str]:
    """List the distinct values of the label column.

    Args:
        file: An upload in any format.
        options: The options selected so far.

    Returns:
        The non-blank values, sorted, or an empty list if there are more than `MAX_DISTINCT_LABELS`.
    """
    values: set[str] = set()
    label_columns: list[str] = []
    with suppress(InputError):
        for record in _read_records_until_error(file, options):
            label_columns = label_columns or columns.find_candidate_columns("label", record.cells, options)
            if label_columns:
                values.add(convert_cell_to_text(record.cells.get(label_columns[0])).strip())
            if len(values) > MAX_DISTINCT_LABELS:
                return []
    return sorted(values - {""})
