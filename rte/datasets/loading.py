"""Resolves a table source to a stream of records, detecting the file format."""

import datetime
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, TypeIs

lazy import pandas as pd

from rte.core.errors import InputError
from rte.core.file_io import PathLike
from rte.datasets import named
from rte.datasets.columns import ReadOptions, Record
from rte.datasets.input_file import InputFile
from rte.datasets.readers import delimited, excel_parquet, xml_json

type TableSource = PathLike | InputFile | pd.DataFrame | Iterable[Any]
"""A path, a named dataset, an upload, a DataFrame, or a list of dicts or tuples."""


def is_dataframe(value: object) -> TypeIs[pd.DataFrame]:
    """Test for a DataFrame without importing pandas.

    Args:
        value: Any object.

    Returns:
        True if it has an `itertuples` attribute.
    """
    return hasattr(value, "itertuples")


def is_table(value: object) -> bool:
    """Distinguish a table from an iterable of rows.

    Args:
        value: An argument of a public function.

    Returns:
        True for a path, a dataset name, an upload or a DataFrame.
    """
    return isinstance(value, str | os.PathLike | InputFile) or is_dataframe(value)


def open_records(data: TableSource, options: ReadOptions) -> tuple[str, Callable[[], Iterator[Record]], Path | None]:
    """Resolve a table source without parsing it.

    Args:
        data: A `TableSource`. An existing file takes precedence over a named dataset.
        options: Passed to the reader of a file.

    Returns:
        The source's name; a function that returns a new iterator from the first record on each call; and the path,
        which is None unless the source is a regular file.

    Raises:
        InputError: `data` has an unsupported type, or names neither a file nor a dataset.
        ResourceError: A named dataset cannot be downloaded.
    """
    if isinstance(data, str | os.PathLike):
        data = _resolve_input_file(data)
    if isinstance(data, InputFile):
        path = data.content if isinstance(data.content, Path) else None
        return data.name, partial(_read_file_records, data, options), path
    if is_dataframe(data):
        return "The DataFrame", partial(excel_parquet.read_frame_records, data), None
    if isinstance(data, Iterable) and not isinstance(data, Mapping):
        return "The list", partial(read_list_records, list(data)), None
    raise InputError(f"The data must be a path, a set's name, a DataFrame or a list, got {type(data).__name__}.")


def read_list_records(items: list[Any]) -> Iterator[Record]:
    """Convert a list to records.

    Args:
        items: Mappings, or tuples of a text, a hypothesis and optionally a label.

    Yields:
        One record per item.

    Raises:
        InputError: An item has another type, or nests too deeply.
    """
    for item_number, item in enumerate(items, 1):
        if isinstance(item, tuple | list) and len(item) in (2, 3):
            item = dict(zip(("text", "hypothesis", "label"), item, strict=False))
        if not isinstance(item, Mapping):
            raise InputError(f"The list, item {item_number}: expected a dict or a tuple (text, hypothesis[, label]).")
        cells = {str(name): value for name, value in item.items()}
        yield xml_json.require_nesting_limit(Record(f"item {item_number}", cells))


def _resolve_input_file(data: PathLike) -> InputFile:
    if os.path.exists(data):  # noqa: PTH110 (Path.exists raises for a name that is too long)
        return InputFile.from_path(data)
    if isinstance(data, str) and (path := named.find_dataset_path(data)):
        return InputFile(data, path)
    raise InputError(f"There is no file or set called {str(data)!r}. The sets are: {', '.join(named.DESCRIPTIONS)}.")


def _read_file_records(file: InputFile, options: ReadOptions) -> Iterator[Record]:
    """Select the reader by content, since file extensions are unreliable."""
    if not file.size:
        raise InputError(f"{file.name} is empty.")
    with file.open_binary() as stream:
        magic = stream.read(4)
    if magic == b"PAR1":
        return excel_parquet.read_parquet_records(file)
    if magic == b"PK\x03\x04":
        return excel_parquet.read_workbook_records(file, options)
    if magic == b"\xd0\xcf\x11\xe0":
        raise InputError(f"{file.name} is an old or encrypted Excel file. Save it as .xlsx or .csv.")
    head = file.read_head()
    if Path(file.name).suffix.lower() not in (".csv", ".tsv") or head.startswith(("<?xml", '{"', "[{")):
        if head.startswith("<"):
            return xml_json.read_xml_records(file)
        _, _, after_first_line = head.partition("\n")
        if head.startswith(("{", "[")) or after_first_line.startswith(('{"', "[\n", "[{")):
            return xml_json.read_json_records(file)
    return delimited.read_records(file, options)


def convert_cell_to_text(value: object) -> str:
    """Convert a cell to the text that a spreadsheet would display.

    Args:
        value: A scalar from any reader.

    Returns:
        "" for None and NaN, an integral float without ".0", and a datetime at midnight as an ISO date.

    Raises:
        InputError: `value` is a list, dict or bytes, or contains an unpaired surrogate.
    """
    if isinstance(value, str):
        if not value.isascii() and not value.isprintable() and any("\ud800" <= char <= "\udfff" for char in value):
            raise InputError("A cell has an unpaired surrogate, which is not valid Unicode.")
        return str(value)
    if isinstance(value, list | dict | bytes):
        raise InputError(f"A cell holds a {type(value).__name__} where text was expected.")
    if value is None or value != value:  # NaN marks a missing value
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime.datetime) and value.time() == datetime.time.min:
        return value.date().isoformat()  # Excel stores a date as a datetime at midnight
    return str(value)
