"""Conversion of records to documents: one for each record that has a text, otherwise a table or a transcript."""

import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any, TypeGuard

from rte.datasets.columns import Record, normalize_name
from rte.datasets.loading import convert_cell_to_text
from rte.datasets.readers.xml_json import to_json_value
from rte.documents.readers.tables import escape_markdown, format_table

_TEXT_FIELDS = ("text", "pagecontent")

_MAX_HEADING_FIELD_WORDS = 8
_MIN_EMBEDDING_LENGTH = 64


def get_chunk_text(chunk: object) -> object:
    """Get the text of a chunk in the formats that retrieval libraries use.

    Args:
        chunk: A string, or an object or mapping with `text` or `page_content`.

    Returns:
        That field, unvalidated. Without one, None for a mapping and `chunk` itself for any other object.
    """
    if not isinstance(chunk, Mapping):
        return getattr(chunk, "page_content", getattr(chunk, "text", chunk))
    return next((value for key, value in chunk.items() if normalize_name(key) in _TEXT_FIELDS), None)


def has_text_field(record: Mapping[str, Any]) -> bool:
    """Check whether a record is a text with metadata.

    Args:
        record: Values by column name.

    Returns:
        True if it has `text` or `page_content`, even an empty one.
    """
    return any(normalize_name(key) in _TEXT_FIELDS for key in record)


def is_transcript(items: object) -> bool:
    """Check for a list of chat messages.

    Args:
        items: Any value.

    Returns:
        True if it is a non-empty list of mappings that all have `role` and `content`.
    """
    return is_record_list(items) and all({"role", "content"} <= item.keys() for item in items)


def is_record_list(value: object) -> TypeGuard[Sequence[Mapping[str, Any]]]:
    """Check for a list of records.

    Args:
        value: Any value.

    Returns:
        True if it is a non-empty list or tuple of mappings.
    """
    return isinstance(value, list | tuple) and len(value) > 0 and all(isinstance(item, Mapping) for item in value)


def convert_records(name: str, records: Iterable[Record], *, is_file: bool = True) -> Iterator[tuple[str, str]]:
    """Convert records to Markdown documents.

    Args:
        name: The name of their file or DataFrame.
        records: The first one determines whether they are texts.
        is_file: Whether a text that has an id is also named by `name`.

    Yields:
        Each document's name and text. A text is named "name, id 7", or else "name, line 7".

    Raises:
        InputError: Reading `records` fails.
    """
    records = list(records)
    if not (records and has_text_field(records[0].cells)):
        yield name, format_records([record.cells for record in records])
        return
    for location, cells in records:
        record_id = convert_cell_to_text(next((cells[key] for key in cells if normalize_name(key) == "id"), None))
        id_name = f"{name}, id {record_id}" if is_file else record_id
        yield id_name if record_id else f"{name}, {location}", add_fields(_format_content(get_chunk_text(cells)), cells)


def add_fields(text: str, record: Mapping[str, Any]) -> str:
    """Add a record's other fields to its text.

    Args:
        text: The Markdown of its text field.
        record: An `id` without other fields is omitted.

    Returns:
        A heading of the short fields, which is the context of each sentence; `text`; and the long fields.
    """
    metadata = {key: value for key, value in record.items() if normalize_name(key) not in _TEXT_FIELDS}
    fields = [escape_markdown(f"{key}: {value}") for key, value in _flatten_fields(metadata) if value]
    if [normalize_name(field.partition(":")[0]) for field in fields] == ["id"]:
        fields = []
    heading = "; ".join(field.rstrip(".") for field in fields if len(field.split()) <= _MAX_HEADING_FIELD_WORDS)
    long_fields = [field for field in fields if len(field.split()) > _MAX_HEADING_FIELD_WORDS]
    return "\n\n".join(filter(None, [heading and f"# {heading}", text, *long_fields]))


def format_records(records: Sequence[Mapping[str, Any]]) -> str:
    """Format records that are not separate texts.

    Args:
        records: Nested objects become columns, and a nested list of objects follows its record.

    Returns:
        A transcript if they are chat messages. Otherwise, a table for each run of records with the same keys.
    """
    if is_transcript(records):
        return "\n\n".join(map(_format_message, records))
    blocks = []
    flattened = ((record, list(_flatten_fields(record))) for record in records)
    for header, group in groupby(flattened, lambda item: [key for key, _ in item[1]]):
        rows = []
        for record, fields in group:
            rows.append([value for _, value in fields])
            key_field = [f"{header[0]} {rows[-1][0]}"] if header else []
            for key in (key for key in record if is_record_list(record[key])):
                lead_in = escape_markdown(", ".join([*key_field, str(key)]))
                nested = format_records(record[key])
                blocks.append(nested if is_transcript(record[key]) else _format_quote(lead_in, nested))
        blocks += [format_table(header, rows)] if header else []
    return "\n\n".join(blocks)


def _format_quote(lead_in: str, markdown: str) -> str:
    """Quote blocks below a lead-in, which is then the context of them all."""
    return f"{lead_in}:\n{textwrap.indent(markdown, '> ', lambda _: True)}"


def _format_message(message: Mapping[str, Any]) -> str:
    metadata = {key: value for key, value in message.items() if key not in ("role", "name", "content")}
    content = "\n\n".join([_format_content(message["content"]), format_records([metadata])]).strip()
    speaker = escape_markdown(_format_value(message.get("name") or message["role"]))
    return _format_quote(speaker[:1].upper() + speaker[1:], content)


def _format_content(content: Any) -> str:
    """Return a text, or the texts of a list of parts."""
    if isinstance(content, list):
        return "\n\n".join(_format_content(get_chunk_text(part)) for part in content)
    return format_records([content]) if isinstance(content, Mapping) else convert_cell_to_text(content)


def _flatten_fields(record: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Yield the key path and text of each value, except embeddings and the top level's lists of objects."""
    for key, value in record.items():
        key_path = f"{prefix} {key}".replace("_", " ").strip()
        value = value.tolist() if hasattr(value, "tolist") else value
        if isinstance(value, Mapping):
            yield from _flatten_fields(value, key_path)
        elif not isinstance(value, list) or not (_is_embedding(value) or (is_record_list(value) and not prefix)):
            yield key_path, _format_value(value)


def _is_embedding(values: list[Any]) -> bool:
    return len(values) >= _MIN_EMBEDDING_LENGTH and isinstance(to_json_value(values[0]), float)


def _format_value(value: object) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{key}: {_format_value(item)}" for key, item in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(_format_value, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if isinstance(value, bytes) else " ".join(convert_cell_to_text(value).split())
