"""Converts a grid of cells to records. The grid may have title rows above its header, and blank rows anywhere."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from typing import Any, NamedTuple

from rte.core.errors import InputError
from rte.datasets import columns
from rte.datasets.batch_columns import has_batch_columns
from rte.datasets.columns import ReadOptions, Record

HEADER_SEARCH_ROWS = 50


class GridRow[Cell = Any](NamedTuple):
    """A row of cells without column names, and its location in the file, such as "line 7"."""

    location: str
    cells: Sequence[Cell]


def read_grid_records(
    source_name: str, rows: Iterable[GridRow], options: ReadOptions, *, is_delimited: bool = False
) -> Iterator[Record]:
    """Detect the header of a grid, and convert the rows below it to records.

    Args:
        source_name: The input's name in error messages.
        rows: All rows, including titles and blank rows.
        options: If `header` is False, every row is data and the columns are named "1", "2" and so on.
        is_delimited: See `read_below_header`.

    Yields:
        One record per non-blank row below the header.

    Raises:
        InputError: See `read_below_header`.
    """
    nonblank_rows = (row for row in rows if any(map(_strip_cell, row.cells)))
    first_rows = list(islice(nonblank_rows, HEADER_SEARCH_ROWS))
    if not first_rows:
        return
    if options.header:
        header, *first_rows = first_rows[_find_header_index(first_rows, options) :]
    else:
        header = GridRow("", [str(index + 1) for index in range(max(len(row.cells) for row in first_rows))])
    data_rows = chain(first_rows, nonblank_rows)
    yield from read_below_header(source_name, header, data_rows, options, is_delimited=is_delimited)


def read_below_header(
    source_name: str, header: GridRow, rows: Iterable[GridRow], options: ReadOptions, *, is_delimited: bool = False
) -> Iterator[Record]:
    """Convert rows to records under a known header.

    Args:
        source_name: The input's name in error messages.
        header: The column names. Blank and duplicate names are made unique.
        rows: The data rows.
        options: Determines which columns have a role.
        is_delimited: Whether the rows come from delimited text, where a cell beyond the last heading indicates an
            unquoted delimiter. In a sheet such a cell is a comment, and is named "column N".

    Yields:
        One record per row. Missing cells are None.

    Raises:
        InputError: The name of a column that has a role is duplicated, or a delimited row has too many cells.
    """
    names = _make_unique_names(source_name, header, options)
    for location, cells in rows:
        # GLUE's SNLI has a heading for one annotator's label, but some rows have five before the gold label.
        if 0 < len(cells) - len(names) <= 4 and names[-2:] == ["label1", "gold_label"]:
            cells = [*cells[: len(names) - 1], cells[-1]]
        named_cells: dict[str, object] = dict(zip_longest(names, cells[: len(names)]))
        for column_number, cell in enumerate(cells[len(names) :], len(names) + 1):
            if _strip_cell(cell):
                if is_delimited:
                    raise InputError(
                        f"{source_name}, {location}: there are {len(cells)} cells under {len(names)} headings. "
                        "Enclose a cell that contains the delimiter in double quotes."
                    )
                named_cells.setdefault(f"column {column_number}", cell)
        yield Record(location, named_cells)


def is_recognized_header(cells: Sequence[str], options: ReadOptions) -> bool:
    """Check whether a row names the columns of pairs or of a batch of answers.

    Args:
        cells: The row's text.
        options: May name the text and hypothesis columns.

    Returns:
        True if it has a text and a hypothesis, or an answer and sources.
    """
    return columns.is_header(cells, options) or has_batch_columns(cells)


def _strip_cell(cell: object) -> str:
    return "" if cell is None else str(cell).strip()


def _find_header_index(rows: Sequence[GridRow], options: ReadOptions) -> int:
    """Return the index of the first row with recognized headings, else of the first that is too wide for a title."""
    grid = [[_strip_cell(cell) for cell in row.cells] for row in rows]
    for index, cells in enumerate(grid):
        if is_recognized_header(cells, options):
            return index
    filled_columns_by_row = [[column for column, cell in enumerate(cells) if cell] for cells in grid]
    ((modal_last_column, _),) = Counter(filled_columns[-1] for filled_columns in filled_columns_by_row).most_common(1)
    for index, filled_columns in enumerate(filled_columns_by_row):
        if len(filled_columns) > 1 and filled_columns[-1] >= modal_last_column:
            return index
    return 0


def _make_unique_names(source_name: str, header: GridRow, options: ReadOptions) -> list[str]:
    names = [_strip_cell(cell) or f"column {index + 1}" for index, cell in enumerate(header.cells)]
    counts = Counter(names)
    for role in columns.ROLES:
        candidates = columns.find_candidate_columns(role, names, options)
        if candidates and counts[candidates[0]] > 1:
            raise InputError(f"{source_name}, {header.location}: two columns are named {candidates[0]!r}. Rename one.")
    return [name if counts[name] == 1 else f"{name} (column {index + 1})" for index, name in enumerate(names)]
