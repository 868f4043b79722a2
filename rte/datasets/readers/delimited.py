"""Reader for CSV and TSV files, with detection of the delimiter and the quoting style."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice, tee

from rte.core import limits
from rte.core.errors import InputError
from rte.datasets.columns import ReadOptions, Record
from rte.datasets.input_file import InputFile
from rte.datasets.readers import header_detection
from rte.datasets.readers.header_detection import GridRow

_DELIMITERS = "\t,;|"
_QUOTED_CELL_PATTERN = re.compile(r'"(?:[^"]|"")*+"')
_FORMULA_PREFIX_PATTERN = re.compile(r"'*[=+\-@\t\r]")

csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_CHARACTERS))


def escape_formula(cell: str) -> str:
    """Prevent a spreadsheet from evaluating a cell as a formula. `read_records` reverses this.

    Args:
        cell: Text to be written to a CSV file.

    Returns:
        `cell`, prefixed with an apostrophe if it starts like a formula.
    """
    return f"'{cell}" if _FORMULA_PREFIX_PATTERN.match(cell) else cell


def _unescape_formula(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _FORMULA_PREFIX_PATTERN.match(cell) else cell


def read_records(file: InputFile, options: ReadOptions) -> Iterator[Record]:
    """Read a delimited text file.

    Args:
        file: Text delimited by tabs, commas, semicolons or vertical bars.
        options: `quotes`, `header` and the column names apply.

    Returns:
        A lazy iterator with one record per non-blank row below the header.

    Raises:
        InputError: The file is undecodable or too large, or its quoting or a row's cell count is invalid.
    """
    return header_detection.read_grid_records(file.name, read_rows(file, options), options, is_delimited=True)


def read_rows(file: InputFile, options: ReadOptions) -> Iterator[GridRow[str]]:
    """Split a delimited text file into cells, without interpreting a header.

    Args:
        file: As for `read_records`.
        options: `quotes` and the column names apply.

    Returns:
        A lazy iterator over all rows.

    Raises:
        InputError: The file is undecodable or too large, or its quoting is invalid.
    """
    nonblank_lines = (line[:10_000] for line in file.iterate_lines() if line.strip())
    sample_lines = list(islice(nonblank_lines, header_detection.HEADER_SEARCH_ROWS))
    delimiter = max(_DELIMITERS, key=lambda candidate: _score_delimiter(candidate, sample_lines, options))
    return _iterate_rows(file, delimiter, options.quotes)


def _score_delimiter(delimiter: str, lines: list[str], options: ReadOptions) -> tuple[bool, bool, int]:
    """Return whether `delimiter` gives a header, whether it gives a rectangle, and the most lines of one width."""
    # Unlike `rows`, this joins the lines of a quoted cell. The sample may end inside the last record.
    first_width, *other_widths = map(len, csv.reader(lines or [""], delimiter=delimiter, skipinitialspace=True))
    is_rectangular = first_width > 1 and all(width == first_width for width in other_widths[:-1])
    is_rectangular = is_rectangular and all(width <= first_width for width in other_widths[-1:])
    rows = [next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)) for line in lines]
    width_counts = Counter(len(row) for row in rows if len(row) > 1)
    has_header = any(header_detection.is_recognized_header(row, options) for row in rows)
    return has_header, is_rectangular, max(width_counts.values(), default=0)


def _uses_excel_quoting(file: InputFile) -> bool:
    """Return whether a TSV file quotes cells as Excel does. In GLUE and SNLI files, a quote is a literal character."""
    has_quoting_evidence = False
    lines = file.iterate_lines()
    for line in lines:
        if '"' not in line:
            continue
        cells = line.rstrip("\r\n").split("\t")
        has_quoting_evidence |= all(cell[:1] == '"' for cell in cells if cell)
        # An unclosed last cell continues on the following lines, up to the next tab.
        while cells[-1][:1] == '"' and cells[-1].count('"') % 2 and (next_line := next(lines, None)) is not None:
            continuation, *next_cells = next_line.rstrip("\r\n").split("\t")
            cells[-1:] = [f"{cells[-1]}\n{continuation}", *next_cells]
            if len(cells[-1]) > limits.MAX_TEXT_CHARACTERS or len(cells) > 1000 or cells[-1].count("\n") > 10_000:
                return False  # too large for a row, so the opening quote was literal
        for cell in cells:
            if '"' in cell:
                if not _QUOTED_CELL_PATTERN.fullmatch(cell):
                    return False
                has_quoting_evidence = has_quoting_evidence or any(character in cell[1:-1] for character in '",\n')
    return has_quoting_evidence


def _iterate_rows(file: InputFile, delimiter: str, quotes_option: bool | None) -> Iterator[GridRow[str]]:
    """Parse `file`. After the last row, raise `InputError` if every multi-line row could be due to stray quotes."""
    lines, lines_copy = tee(file.iterate_lines())
    has_quoting = (delimiter != "\t" or _uses_excel_quoting(file)) if quotes_option is None else quotes_option
    quoting = csv.QUOTE_MINIMAL if has_quoting else csv.QUOTE_NONE
    reader = csv.reader(lines, delimiter=delimiter, quoting=quoting, skipinitialspace=True, strict=True)  # type: ignore[arg-type]
    line_number, column_count = 1, 0
    ambiguous_location, allows_multiline_cells = "", quotes_option is True
    try:
        for cells in reader:
            row_lines = list(islice(lines_copy, reader.line_num - line_number + 1))
            if len(row_lines) == 1:
                column_count = len(cells) or column_count
            elif _can_be_separate_rows(row_lines, delimiter, column_count):
                ambiguous_location = ambiguous_location or f"lines {line_number} to {reader.line_num}"
            else:
                allows_multiline_cells = True  # this row has an unambiguous one
            yield GridRow(f"line {line_number}", [_unescape_formula(cell) for cell in cells])
            line_number = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"{file.name}, line {line_number}: a double quote is not closed at the end of its cell, or the file is "
            'truncated. Inside a quoted cell, write a quote as "".',
            advice="If quotes are literal characters in this file, pass --no-quotes.",
            code="ambiguous_quotes",
        ) from None
    if ambiguous_location and not allows_multiline_cells:
        raise InputError(
            f"{file.name}, {ambiguous_location}: these are either one row with a quoted multi-line cell, or separate "
            "rows with two stray double quotes.",
            advice="Pass --quotes or --no-quotes.",
            code="ambiguous_quotes",
        )


def _can_be_separate_rows(lines: list[str], delimiter: str, column_count: int) -> bool:
    """Return whether each line of a multi-line row would be a complete row if the quotes that join them are literal."""
    unquoted_text = _QUOTED_CELL_PATTERN.sub("", "".join(lines))
    is_fully_quoted = not unquoted_text.strip(f"{delimiter}\r\n")
    if is_fully_quoted and unquoted_text.count(delimiter) + 1 == column_count:
        return False
    cell_counts = [_QUOTED_CELL_PATTERN.sub("", line).count(delimiter) + 1 for line in lines if line.strip()]
    return column_count > 1 and all(count == column_count for count in cell_counts)
