"""Readers for Excel workbooks, Parquet files and DataFrames."""

import json
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from typing import IO, Any

lazy import openpyxl
lazy import pandas as pd
lazy import pyarrow.parquet as pq
lazy from openpyxl.utils.escape import unescape

from rte.core import limits
from rte.core.errors import InputError, RteError
from rte.datasets import columns
from rte.datasets.columns import ReadOptions, Record
from rte.datasets.input_file import InputFile
from rte.datasets.readers.header_detection import HEADER_SEARCH_ROWS, GridRow, is_recognized_header, read_grid_records

_MAX_EXCEL_ROWS = 1 << 20


@contextmanager
def _open_for_parsing(file: InputFile, format_name: str) -> Iterator[IO[bytes]]:
    """Open `file`, and convert any third-party exception in the block to `InputError`."""
    with file.open_binary() as stream:
        try:
            yield stream
        except RteError:
            raise
        except Exception as error:  # openpyxl and pyarrow have no common exception type for corrupt files
            raise InputError(f"{file.name} is not a readable {format_name}: it is corrupt or truncated.") from error


@contextmanager
def open_workbook(file: InputFile) -> Iterator[Any]:
    """Open an Excel workbook.

    Args:
        file: An .xlsx file.

    Yields:
        A read-only openpyxl workbook, with the cached values of formulas.

    Raises:
        InputError: The file is corrupt, or its uncompressed size exceeds `limits.MAX_IN_MEMORY_BYTES`.
    """
    with _open_for_parsing(file, "Excel workbook") as stream:
        file.require_in_memory_size(sum(member.file_size for member in zipfile.ZipFile(stream).infolist()))
        with warnings.catch_warnings(action="ignore"):  # openpyxl warns about styles, which are not read
            workbook = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        with closing(workbook):
            yield workbook


def read_workbook_records(file: InputFile, options: ReadOptions) -> Iterator[Record]:
    """Read one sheet of a workbook.

    Args:
        file: An .xlsx file.
        options: `sheet`, `header` and the column names apply.

    Yields:
        One record per non-blank row below the header.

    Raises:
        InputError: The file is corrupt or too large, or the sheet is missing or ambiguous.
    """
    with open_workbook(file) as workbook:
        sheet = _select_sheet(file, workbook.worksheets, options)
        yield from read_grid_records(file.name, _iterate_sheet_rows(file, sheet), options)


def _iterate_sheet_rows(file: InputFile, sheet: Any) -> Iterator[GridRow]:
    sheet.reset_dimensions()  # some programs store wrong dimensions, which would drop rows
    for index, cells in enumerate(sheet.iter_rows(values_only=True)):
        if index >= _MAX_EXCEL_ROWS:
            raise InputError(f"{file.name} has more rows than Excel's limit of {_MAX_EXCEL_ROWS:,}.")
        # Excel escapes control characters: a carriage return is stored as _x000D_.
        yield GridRow(f"row {index + 1}", [unescape(cell) if isinstance(cell, str) else cell for cell in cells])


def _select_sheet(file: InputFile, sheets: list[Any], options: ReadOptions) -> Any:
    """Return `options.sheet`, else the only sheet with a recognized header, else the only non-empty sheet."""
    if options.sheet is not None:
        candidates = [sheet for sheet in sheets if sheet.title == options.sheet]
    else:
        nonempty_sheets, sheets_with_header = [], []
        for sheet in sheets:
            nonempty_rows = (row.cells for row in _iterate_sheet_rows(file, sheet) if any(row.cells))
            if first_rows := list(islice(nonempty_rows, HEADER_SEARCH_ROWS)):
                nonempty_sheets.append(sheet)
            if any(is_recognized_header([str(cell) for cell in row], options) for row in first_rows):
                sheets_with_header.append(sheet)
        candidates = sheets_with_header or nonempty_sheets or sheets[:1]
    if len(candidates) != 1:
        message = f"{file.name} has the sheets {columns.format_values(sheet.title for sheet in candidates or sheets)}."
        raise InputError(message, advice="Choose one with --sheet.", code="ambiguous_selection")
    return candidates[0]


def read_parquet_records(file: InputFile) -> Iterator[Record]:
    """Stream the rows of a Parquet file.

    Args:
        file: A Parquet file, optionally with Hugging Face metadata.

    Yields:
        One record per row. Class indexes are replaced by the names in the metadata, and negative ones by None.

    Raises:
        InputError: The file is corrupt, or exceeds the limit on rows or on uncompressed size.
    """
    with _open_for_parsing(file, "Parquet file") as stream:
        parquet = pq.ParquetFile(stream)
        size = sum(parquet.metadata.row_group(index).total_byte_size for index in range(parquet.num_row_groups))
        max_size = max(limits.MAX_IN_MEMORY_BYTES, min(limits.MAX_FILE_BYTES, limits.MAX_COMPRESSION_RATIO * file.size))
        if parquet.metadata.num_rows > limits.MAX_ROWS or size > max_size:
            raise InputError(f"{file.name} expands past the limit of {limits.MAX_ROWS:,} rows or {max_size:,} bytes.")
        class_names = _read_class_names(parquet)
        rows = (row for batch in parquet.iter_batches(batch_size=32) for row in batch.to_pylist())
        for row_number, row in enumerate(rows, 1):
            for column, names in class_names.items():
                if isinstance(row.get(column), int):
                    row[column] = names[row[column]] if row[column] >= 0 else None
            yield Record(f"row {row_number}", row)


def _read_class_names(parquet: Any) -> dict[str, list[str]]:
    """Return the class names of each `ClassLabel` column of a Hugging Face export."""
    metadata = json.loads((parquet.schema_arrow.metadata or {}).get(b"huggingface", "{}"))
    features = metadata.get("info", {}).get("features", {})
    return {column: spec["names"] for column, spec in features.items() if isinstance(spec, dict) and "names" in spec}


def read_frame_records(frame: pd.DataFrame) -> Iterator[Record]:
    """Convert a DataFrame to records.

    Args:
        frame: The table. Its index is ignored.

    Returns:
        A lazy iterator with one record per non-blank row. Missing values become None.

    Raises:
        InputError: The name of a column that has a role is duplicated.
    """
    values = frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None)
    rows = [GridRow(f"row {row_number}", cells) for row_number, cells in enumerate(values, 1)]
    return read_grid_records("The DataFrame", [GridRow("the header", list(frame.columns)), *rows], ReadOptions())
