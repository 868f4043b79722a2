"""Readers for RTE XML, JSON Lines and JSON arrays."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TextIO
from xml.etree.ElementTree import Element, ParseError
from xml.parsers.expat import ErrorString

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from rte.core import limits
from rte.core.errors import InputError
from rte.datasets.columns import Record
from rte.datasets.input_file import InputFile


class _JsonNumber(str):
    """The source text of a JSON number, so that the id 1.10 does not become 1.1."""


_JSON_DECODER = json.JSONDecoder(parse_int=_JsonNumber, parse_float=_JsonNumber, strict=False)
_ROW_KEYS = {"text", "hypothesis", "answer", "response", "actual_output", "summary"}
"""An object with one of these keys is a row, not a wrapper around an array of rows."""
_JSON_LINES_START_PATTERN = re.compile(r"\s*\{[^\r\n]*(\}\s*$|[\r\n]+\s*\{|$)|\s*\{[^\r\n]*\}[ \t]*[\r\n]")


def read_xml_records(file: InputFile) -> Iterator[Record]:
    """Stream the `<pair>` elements of an XML file.

    Args:
        file: XML in the format of the RTE challenges. Tags match regardless of case and namespace.

    Yields:
        One record per pair, with a cell for each attribute and child element.

    Raises:
        InputError: The XML is malformed, declares entities, or exceeds the limit on depth or pair length.
    """
    element_stack: list[Element] = []
    pair_count = pair_depth = 0
    try:
        with file.open_text() as stream:
            reader = _BoundedXmlReader(file.name, stream)
            for event, element in iterparse(reader, events=("start", "end")):
                is_pair = _normalize_tag(element) == "pair"
                if event == "start":
                    element_stack.append(element)
                    pair_depth += is_pair
                    if len(element_stack) > limits.MAX_XML_DEPTH or pair_depth > 1:
                        raise InputError(f"{file.name} nests a pair in a pair, or over {limits.MAX_XML_DEPTH} levels.")
                    continue
                element_stack.pop()
                if is_pair:
                    pair_count += 1
                    pair_depth = reader.characters_since_pair = 0
                    yield _build_xml_record(file, element, pair_count)
                if element_stack and not pair_depth:
                    element_stack[-1].clear()  # frees the elements that have been processed
    except ParseError as error:
        cause = f"the XML is malformed or truncated ({ErrorString(error.code)})"
        raise InputError(f"{file.name}, line {error.position[0]}: {cause}.") from None
    except DefusedXmlException:
        raise InputError(f"{file.name} declares XML entities, which are not allowed. Inline their text.") from None


@dataclass
class _BoundedXmlReader:
    """A stream wrapper that limits the input between two pairs, and so the parser's memory use."""

    source_name: str
    stream: TextIO
    characters_since_pair: int = 0
    is_first_read: bool = True

    def read(self, size: int) -> str:
        chunk = self.stream.read(size)
        self.characters_since_pair += len(chunk)
        if self.characters_since_pair > (limit := limits.MAX_LINE_CHARACTERS):
            raise InputError(f"{self.source_name} has a pair longer than the limit of {limit:,} characters.")
        if self.is_first_read:  # expat rejects whitespace before the XML declaration
            self.is_first_read, chunk = False, chunk.lstrip() or chunk
        return chunk


def _normalize_tag(element: Element) -> str:
    return element.tag.rpartition("}")[2].lower()


def _build_xml_record(file: InputFile, element: Element, pair_number: int) -> Record:
    location = f"pair {pair_number}" + (f" (id {element.get('id')})" if element.get("id") else "")
    child_texts = {_normalize_tag(child): "".join(child.itertext()).strip() for child in element}
    if len(child_texts) < len(element):
        raise InputError(f"{file.name}, {location}: an element appears twice.")
    return Record(location, element.attrib | child_texts)


def read_json_records(file: InputFile, *, is_source: bool = False) -> Iterator[Record]:
    """Read the objects of a JSON file.

    Args:
        file: JSON Lines, an array of objects, or one object that wraps such an array.
        is_source: Whether to accept a scalar item, as `{"text": item}`, and keep the other fields of a wrapper.

    Yields:
        One record per object. Numbers are strings with their source text; `to_json_value` restores them.

    Raises:
        InputError: The JSON is malformed, too large or too deeply nested, or an item is not an object.
    """
    for location, value in _iterate_top_level_values(file):
        rows = _unwrap_row_array(value)
        has_texts = isinstance(rows, list) and rows and isinstance(rows[0], dict) and not _ROW_KEYS.isdisjoint(rows[0])
        value = value if is_source and not has_texts else rows
        if isinstance(value, list):
            for item_number, item in enumerate(value, 1):
                yield _build_json_record(file, f"item {item_number}", item, is_source)
        else:
            yield _build_json_record(file, location, value, is_source)


def _iterate_top_level_values(file: InputFile) -> Iterator[tuple[str, Any]]:
    """Yield the location and value of each line of a JSON Lines file, or else of the single document."""
    if not _JSON_LINES_START_PATTERN.match(file.read_head()):
        yield "the top level", _decode_json(file, file.read_text(), None)
        return
    for line_number, line in enumerate(file.iterate_lines(), 1):
        if line.strip():
            yield f"line {line_number}", _decode_json(file, line, line_number)


def _decode_json(file: InputFile, text: str, line_number: int | None) -> Any:
    try:
        value = _JSON_DECODER.decode(text)
        # The bracket count is a cheap upper bound on the depth.
        if text.count("[") + text.count("{") <= limits.MAX_JSON_DEPTH or not _exceeds_nesting_limit(value):
            return value
    except json.JSONDecodeError as error:
        location = f"line {line_number or error.lineno}"
        raise InputError(f"{file.name}, {location}: the JSON is malformed or truncated ({error.msg}).") from None
    except RecursionError:
        pass
    cause = f"the JSON nests too deeply; the limit is {limits.MAX_JSON_DEPTH} levels"
    raise InputError(f"{file.name}, line {line_number or 1}: {cause}.")


def _unwrap_row_array(value: object) -> object:
    """Return the only array of objects in a wrapper such as `{"pairs": [...]}`, or else `value` unchanged."""
    if not isinstance(value, dict) or not _ROW_KEYS.isdisjoint(value):
        return value
    if isinstance(value.get("testCases"), list):  # a DeepEval test run, which also has an array of metrics
        return value["testCases"]
    row_arrays = [field for field in value.values() if isinstance(field, list) and field and isinstance(field[0], dict)]
    sentence_count = sum(isinstance(field, str) and " " in field for field in value.values())
    return row_arrays[0] if len(row_arrays) == 1 and sentence_count < 2 else value


def _build_json_record(file: InputFile, location: str, value: object, is_source: bool) -> Record:
    if isinstance(value, dict):
        return Record(location, value)
    if is_source and not isinstance(value, list):
        return Record(location, {"text": value})
    raise InputError(f"{file.name}, {location}: expected a JSON object with named fields.")


def to_json_value(value: object) -> Any:
    """Convert a cell to a JSON-serializable value.

    Args:
        value: A cell from any reader, possibly nested.

    Returns:
        The value with JSON numbers restored, arrays as lists, NaN as None and other non-JSON types as strings.
    """
    if isinstance(value, _JsonNumber):
        return json.loads(value) if len(value) < 100 else str(value)
    if isinstance(value, dict):
        return {str(key): to_json_value(item) for key, item in value.items()}
    if hasattr(value, "tolist"):
        return to_json_value(value.tolist())
    if isinstance(value, list | tuple):
        return [to_json_value(item) for item in value]
    if value != value:  # NaN
        return None
    return value if isinstance(value, str | int | float | None) else str(value)


def _exceeds_nesting_limit(value: object) -> bool:
    """Return whether `value` has more than `limits.MAX_JSON_DEPTH` levels of lists and dicts. Does not recurse."""
    level: Iterable[object] = [value]
    for _ in range(limits.MAX_JSON_DEPTH + 1):
        # Keyed by identity, so that shared or cyclic references do not multiply.
        containers = {id(item): item for item in level if isinstance(item, dict | list | tuple)}
        if not containers:
            return False
        level = [*(item.values() if isinstance(item, dict) else item) for item in containers.values()]
    return True


def require_nesting_limit(record: Record) -> Record:
    """Check the nesting depth of a record's cells.

    Args:
        record: A record whose cells may hold lists, tuples and dicts.

    Returns:
        `record`, unchanged.

    Raises:
        InputError: The depth exceeds `limits.MAX_JSON_DEPTH`.
    """
    if _exceeds_nesting_limit(dict(record.cells)):
        raise InputError(f"The value in {record.location} nests too deeply (limit: {limits.MAX_JSON_DEPTH} levels).")
    return record
