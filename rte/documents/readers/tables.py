"""Conversion of a grid of cells to Markdown tables. Every reader uses it, so a table is the same in any format."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched, compress, groupby, pairwise, zip_longest

from rte.core import limits
from rte.core.errors import InputError

type Row = Sequence[str]

TAB_SYMBOL = "\u2409"

# The first cell is not the number of a clause, and no cell is a long text.
_TABBED_ROW_PATTERN = re.compile(
    rf"(?![#|-]|\W*\w{{1,3}}[\\.)]+[\d.]*{TAB_SYMBOL})(?:[^{TAB_SYMBOL}\n]{{,60}}+{TAB_SYMBOL})+.{{,60}}"
)
_MARKDOWN_SYNTAX_PATTERN = re.compile(r"[\\*`\[~|<]|(?<![^\W_])_|_(?![^\W_])|^#(?=#* )")
_NUMBER_PATTERN = re.compile(r"(?!(?:19|20)\d\d$)[-+−(]?[$£€¥]? ?\d[\d., ]*[%)€]?")  # a year can be a column name
_MAX_TITLE_LENGTH = 100


class HeaderCell(str):
    """The text of a cell that is marked as a header, is bold, or spans several columns."""


def escape_markdown(text: str) -> str:
    """Escape inline Markdown syntax.

    Args:
        text: Plain text.

    Returns:
        Markdown that renders as `text`.
    """
    return _MARKDOWN_SYNTAX_PATTERN.sub(r"\\\g<0>", text)


def unescape_markdown(markdown: str) -> str:
    """Reverse `escape_markdown`, and remove bold markers.

    Args:
        markdown: Escaped text without other inline markup.

    Returns:
        Plain text.
    """
    return re.sub(r"\\(.)|\*\*", r"\1", markdown)


def format_table(header: Row, rows: Iterable[Row]) -> str:
    """Format a table whose header is known.

    Args:
        header: The column names. All are empty if the rows are keys and values.
        rows: Plain text. Line breaks become spaces.

    Returns:
        A Markdown table.
    """
    lines = ([escape_markdown(" ".join(cell.split())) for cell in row] for row in (header, ["-"] * len(header), *rows))
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def format_grid(grid: Sequence[Row]) -> str:
    """Detect the titles, headers and sections of a grid.

    Args:
        grid: Plain text. A merged cell is repeated at every position that it covers.

    Returns:
        A Markdown table for each section, introduced by its titles.

    Raises:
        InputError: The cells have more than `limits.MAX_SOURCE_CHARACTERS` in total.
    """
    validate_table_size(len(grid) * max(map(len, grid), default=0) + sum(sum(map(len, row)) for row in grid))
    grid = [[cell if isinstance(cell, HeaderCell) else cell.strip() for cell in row] for row in grid]
    return "\n\n".join(*_format_sections(rows) for part in _split_columns(grid) for rows in _split_tables(part))


def format_tabbed_lines(markdown: str) -> str:
    """Turn paragraphs that are aligned with tabs into tables.

    Args:
        markdown: Has `TAB_SYMBOL` for each tab, which HTML and Markdown would treat as a space.

    Returns:
        A table for consecutive short paragraphs that have the same number of tabs. Other tabs become spaces.
    """

    def count_tabs(block: str) -> int:
        return block.count(TAB_SYMBOL) if _TABBED_ROW_PATTERN.fullmatch(block) else 0

    blocks = []
    for tab_count, group in groupby(markdown.split("\n\n"), count_tabs):
        if len(lines := list(group)) > 1 and tab_count:
            lines = [format_grid([unescape_markdown(line).split(TAB_SYMBOL) for line in lines])]
        blocks += lines
    return "\n\n".join(blocks).replace(TAB_SYMBOL, " ")


def validate_table_size(character_count: int) -> None:
    """Check the size of a table whose merged cells are repeated and whose rows are padded.

    Args:
        character_count: Counts one for each cell too.

    Raises:
        InputError: It exceeds `limits.MAX_SOURCE_CHARACTERS`.
    """
    if character_count > limits.MAX_SOURCE_CHARACTERS:
        raise InputError(f"A table exceeds the limit of {limits.MAX_SOURCE_CHARACTERS:,} characters.")


def _split_columns(grid: Sequence[Row]) -> Iterator[Sequence[Row]]:
    """Split at an empty column if both sides have several columns, and they differ in extent or repeat a name."""
    columns = list(zip_longest(*grid, fillvalue=""))
    parts = [list(group) for is_filled, group in groupby(columns, any) if is_filled]
    full_rows = [[index for index, row in enumerate(zip(*part, strict=True)) if all(row)] for part in parts]
    extents = {(*indexes[:1], *indexes[-1:]) for indexes in full_rows}
    names = [
        cell
        for indexes, part in zip(full_rows, parts, strict=True)
        for cell in {column[indexes[0]] for column in part if indexes}
    ]
    is_side_by_side = (len(extents) > 1 or len(set(names)) < len(names)) and all(len(part) > 1 for part in parts)
    yield from (list(zip(*part, strict=True)) for part in (parts if is_side_by_side else [columns]))


def _split_tables(grid: Sequence[Row]) -> Iterator[list[Row]]:
    """Split at an empty row that is followed by a header: text below numbers or a title, or in new columns."""
    rows, columns = list[Row](), set[int]()
    table_end, has_gap = 0, False  # `table_end` is the index after the last row that has several values
    is_double_spaced = len(grid) > 4 and not any(map(any, grid[1::2]))
    for row in grid:
        if len(set(filter(None, row))) > 1:
            if has_gap and table_end and not any(map(_NUMBER_PATTERN.match, row)):
                is_below_numbers = _has_number(compress(rows[table_end - 1], row))
                has_new_column = any(cell and index not in columns for index, cell in enumerate(row))
                if is_below_numbers or has_new_column or table_end < len(rows):
                    yield rows[:table_end]
                    rows, columns = rows[table_end:], set()
            table_end, has_gap = len(rows) + 1, False
            columns.update(compress(range(len(row)), row))
        if any(row):
            rows.append(row)
        has_gap |= not (any(row) or is_double_spaced)
    yield rows


def _has_number(cells: Iterable[str]) -> bool:
    return any(map(_NUMBER_PATTERN.fullmatch, cells))


def _format_sections(grid: list[Row]) -> Iterator[str]:
    rows = list(zip(*filter(any, zip_longest(*grid, fillvalue="")), strict=True))  # without the empty columns
    title_count = next((index for index, row in enumerate(rows) if not _is_title(row)), len(rows))
    titles, rows = [_join_distinct(row, ": ") for row in rows[:title_count]], rows[title_count:]
    yield from (escape_markdown(title) for title in titles if not rows or len(title) > _MAX_TITLE_LENGTH)
    if not rows:
        return
    titles = [title for title in titles if len(title) <= _MAX_TITLE_LENGTH]
    if _is_form(rows):
        rows = [pair for row in rows for pair in batched(row, 2, strict=True) if any(pair)]
        header, header_count = ["", ""], 0
    else:
        header, header_count = _detect_header(rows)
    sections: list[tuple[list[str], list[Row]]] = [(titles, [])]
    for row in rows[header_count:]:
        if _is_section_row(row):
            sections.append(([*titles, row[0]], []))
        elif list(row) != header:
            sections[-1][1].append(row)
    for section_titles, body in sections:
        if section_titles:
            yield escape_markdown(", ".join(" ".join(title.split()).rstrip(".:") for title in section_titles)) + ":"
        yield format_table(header, body)


def _is_title(row: Row) -> bool:
    """Check whether a row has one value, or ends in the left half of the table, as "Exported, 1 May" does."""
    return (len(set(filter(None, row))) == 1 and row[0] != "") or not any(row[(len(row) + 1) // 2 :])


def _is_form(rows: Sequence[Row]) -> bool:
    """Check for several keys and values in each row: the keys are marked, or each column of values mixes types."""
    first_row, columns = rows[0], list(zip(*rows[1:], strict=True))
    if len(first_row) < 4 or len(first_row) % 2 or any(isinstance(cell, HeaderCell) for cell in first_row[1::2]):
        return False
    if all(isinstance(key, HeaderCell) or key.endswith(":") for key in first_row[::2]):
        return True
    type_counts = [
        len({(_has_number([cell]), _has_digit(cell)) for cell in column if cell}) for column in columns[1::2]
    ]
    return min(type_counts, default=0) > 1 and not any(map(_has_digit, (*columns[0], *columns[2])))


def _is_section_row(row: Row) -> bool:
    return isinstance(row[0], HeaderCell) and len(set(row)) == 1


def _has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))


def _join_distinct(cells: Iterable[str], separator: str) -> str:
    return separator.join(dict.fromkeys(cell for cell in cells if cell not in ("", "-")))


def _detect_header(rows: Sequence[Row]) -> tuple[list[str], int]:
    """Return the column names, and the number of rows that they come from."""
    if len(rows) == 1 or not _has_header(rows[0], rows[1:]):
        return [""] * len(rows[0]), 0
    header, count = [name.rstrip(":") for name in rows[0]], 1
    for row, next_row in pairwise(rows[1:]):
        is_incomplete = len(set(filter(None, header[1:]))) < len(header) - 1
        continues_key_header = row[0] in ("", header[0]) or all(isinstance(cell, HeaderCell) for cell in row)
        is_above_numbers = _has_number(compress(next_row, row))  # as are sub-headings and units
        evidence_count = is_incomplete + continues_key_header + (is_above_numbers or not header[0])
        if _has_number(row) or _is_section_row(row) or evidence_count < 2:
            break
        if not any(name and name == next_name for name, next_name in pairwise(header)):
            # CSV has a merged name in its first column only. The name of the key column spans no other column.
            for index in range(2 if continues_key_header else 1, len(header)):
                header[index] = header[index] or header[index - 1]
        header, count = [_join_distinct(names, " ") for names in zip(header, row, strict=True)], count + 1
    return header, count


def _has_header(first_row: Row, body: Sequence[Row]) -> bool:
    """Check for a header. With two columns it must differ from the body, since keys and values are as common."""
    key, value = first_row[:2]
    if (
        not key
        or value.endswith(":")
        or (isinstance(value, HeaderCell) and not all(isinstance(row[1], HeaderCell) for row in body))
    ):
        return True
    if key.endswith(":") or (isinstance(key, HeaderCell) and value and not isinstance(value, HeaderCell)):
        return False
    if len(first_row) > 2:
        return not _has_number(first_row)
    values = [row[1] for row in body if row[1]]
    predicates = _has_digit, lambda cell: not cell.islower()
    return any(not predicate(value) and all(map(predicate, values)) for predicate in predicates)
