"""Writers for pairs and predictions: JSON Lines, JSON, CSV and TAC run files."""

import csv
import io
import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Literal, TextIO

from rte.core import file_io
from rte.core.errors import InputError
from rte.core.file_io import PathLike
from rte.core.markup import CONTROL_CHARACTER_PATTERN
from rte.core.pair import Pair
from rte.datasets.readers.delimited import escape_formula

OutputFormat = Literal["jsonl", "json", "csv", "tac"]
OutputRow = Mapping[str, object]

_BYTE_ORDER_MARK = "\ufeff"
"""Without it, Excel does not read a CSV file as UTF-8."""


def infer_format(path: PathLike | None) -> OutputFormat:
    """Infer the output format from a file extension.

    Args:
        path: The output file, or None for stdout.

    Returns:
        "csv" for a .csv file, otherwise "jsonl".
    """
    return "csv" if path is not None and Path(path).suffix.lower() == ".csv" else "jsonl"


def write_rows(rows: Iterable[OutputRow], stream: TextIO, output_format: OutputFormat) -> None:
    """Write rows to a stream.

    Args:
        rows: For "csv", all rows have the same keys. For "tac", they need "id" and "label".
        stream: The destination. Control characters are escaped if it is a terminal.
        output_format: The serialization format.

    Raises:
        InputError: The format is "tac" and an id contains whitespace.
    """
    writers = {"jsonl": _write_jsonl, "json": _write_json, "csv": _write_csv, "tac": _write_tac}
    if output_format in ("csv", "tac") and stream.isatty():  # JSON escapes control characters itself
        rows = map(_escape_control_characters, rows)
    writers[output_format](rows, stream)


def _escape_control_characters(row: OutputRow) -> OutputRow:
    def escape_text(text: str) -> str:
        return CONTROL_CHARACTER_PATTERN.sub(lambda match: f"\\x{ord(match[0]):02x}", text)

    return {escape_text(name): escape_text(value) if isinstance(value, str) else value for name, value in row.items()}


def write_file(rows: Iterable[OutputRow], path: PathLike, output_format: OutputFormat, *, has_user_text: bool) -> None:
    """Write rows to a file.

    Args:
        rows: See `write_rows`.
        path: Any destination that `file_io.open_output` accepts.
        output_format: The serialization format.
        has_user_text: Whether the rows contain text, not only ids and scores. If so, CSV gets a byte order mark.

    Raises:
        InputError: `path` is not writable, or the format is "tac" and an id contains whitespace.
    """
    with file_io.open_output(path) as stream:
        if output_format == "csv" and has_user_text:
            stream.write(_BYTE_ORDER_MARK)
        write_rows(rows, stream, output_format)


def format_rows(rows: Iterable[OutputRow], output_format: OutputFormat) -> str:
    """Serialize rows for a download.

    Args:
        rows: See `write_rows`.
        output_format: The serialization format.

    Returns:
        The file content. CSV starts with a byte order mark.

    Raises:
        InputError: The format is "tac" and an id contains whitespace.
    """
    stream = io.StringIO()
    if output_format == "csv":
        stream.write(_BYTE_ORDER_MARK)
    write_rows(rows, stream, output_format)
    return stream.getvalue()


def convert_pairs_to_rows(pairs: Iterable[Pair]) -> Iterable[OutputRow]:
    """Convert pairs to output rows.

    Args:
        pairs: Consumed lazily.

    Returns:
        Rows, with the id first, that `read_pairs` converts back to equal pairs.
    """
    return ({"id": pair.id} | asdict(pair) for pair in pairs)


def _write_jsonl(rows: Iterable[OutputRow], stream: TextIO) -> None:
    stream.writelines(json.dumps(row) + "\n" for row in rows)


def _write_json(rows: Iterable[OutputRow], stream: TextIO) -> None:
    stream.write("[")
    for index, row in enumerate(rows):
        stream.write((",\n" if index else "\n") + json.dumps(row))
    stream.write("\n]\n")


def _write_csv(rows: Iterable[OutputRow], stream: TextIO) -> None:
    # Quoting all strings preserves leading spaces, and semicolons in spreadsheets that use them as the delimiter.
    writer = csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC)
    for index, row in enumerate(rows):
        if index == 0:
            header_writer = csv.writer(stream) if all(name.isidentifier() for name in row) else writer
            header_writer.writerow(map(escape_formula, row))
        writer.writerow(escape_formula(value) if isinstance(value, str) else value for value in row.values())


def _write_tac(rows: Iterable[OutputRow], stream: TextIO) -> None:
    for row in rows:
        if len(str(row["id"]).split()) != 1:
            message = f"A TAC run file cannot hold the id {row['id']!r}, which has a space."
            raise InputError(message, advice="Use --format jsonl or csv.", code="invalid_tac_id")
        verdict = "ENTAILMENT" if row["label"] == "entailment" else "NO ENTAILMENT"
        stream.write(f"{row['id']} {verdict}\n")
