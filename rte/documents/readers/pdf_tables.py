"""Selection of the page text that preserves a PDF's table rows: pdf_oxide's, liteparse's, or the drawing order."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

lazy import liteparse
lazy import turbohtml

from rte.core import limits
from rte.documents.readers.html import read_grid
from rte.documents.readers.pdf_typography import is_cell_gap, measure_gap, split_unruled_cells
from rte.documents.readers.tables import TAB_SYMBOL, Row, escape_markdown, format_grid, format_tabbed_lines
from rte.nlp.normalization import to_superscript

_LINK_PATTERN = re.compile(r"\[([^\[\]\n]*)\]\(\w+:(?:[^\s()]|\([^\s()]*\))*\)")
_BOLD_HEADING_PATTERN = re.compile(r"(?<![^\n]\n)^\*\*([^*\n]{1,100}[^*\n.!:])\*\*$(?!\n.)", re.MULTILINE)
_EMPHASIS_PATTERN = re.compile(r"(?<![\d\\*])(\*{1,3})([^*\s](?:\\.|[^*\n\\])*+)\1")
_TABLE_PATTERN = re.compile(r"^\|.*(?:\n\|.*)+", re.MULTILINE)
_CELL_PATTERN = re.compile(r"(?<=.)\| [^\s|]")  # not empty, and not the first of its row
_MIN_GAP_RATIO = 0.1  # of a page's spans; with more cell gaps and no table, its rows have been separated
_MARKUP_PATTERN = re.compile(r"[*~<\[\\]")
_AMOUNT_PATTERN = re.compile(r"\W*\d[\d.,]*\W*")


def format_tables(pdf: Any, content: bytes, texts: Sequence[str], spans: Sequence[Sequence[Any]]) -> list[str]:
    """Format the tables of every page.

    Args:
        pdf: A `pdf_oxide.PdfDocument`.
        content: Its file, for liteparse.
        texts: Each page's Markdown from pdf_oxide, which finds ruled tables but reads the others column by column.
        spans: Each page's text spans, in drawing order.

    Returns:
        Each page's Markdown, without links or emphasis.
    """
    stripped_texts = list(map(_strip_inline_markup, texts))
    pages = [_format_ruled_tables(pdf, index, text) for index, text in enumerate(stripped_texts)]
    gap_counts = [sum(map(is_cell_gap, page, page[1:], strict=False)) for page in map(_drop_blank_spans, spans)]
    indexes = [index for index, text in enumerate(texts) if gap_counts[index] > _count_cells(text) + 1]
    indexes = [] if pdf.get_form_fields() else indexes  # only pdf_oxide places the values of form fields
    ragged_indexes = [index for index, page in enumerate(pages) if page is None]
    for index, text in _read_with_liteparse(content, {*indexes, *ragged_indexes}):
        has_lost_rows = not _count_cells(texts[index]) and gap_counts[index] > _MIN_GAP_RATIO * len(spans[index])
        if _count_cells(text) > max(_count_cells(pages[index] or ""), gap_counts[index] / 2):
            pages[index] = _restore_headers(text, stripped_texts[index])
        elif pages[index] is None or has_lost_rows:
            pages[index] = _format_drawn_lines(spans[index])
    return [page or "" for page in pages]


def _drop_blank_spans(spans: Sequence[Any]) -> list[Any]:
    return [span for span in spans if span.text.strip()]


def _count_cells(text: str) -> int:
    return len(_CELL_PATTERN.findall(text))


def _strip_inline_markup(text: str) -> str:
    text = _BOLD_HEADING_PATTERN.sub(r"###### \1", _LINK_PATTERN.sub(r"\1", text))
    text = re.sub(r"<sup>(.*?)</sup>", lambda match: to_superscript(match[1]), text)
    return _EMPHASIS_PATTERN.sub(r"\2", re.sub("</?sub>", "", text))


def _format_ruled_tables(pdf: Any, page_index: int, text: str) -> str | None:
    """Format a page's tables. Return None if a row lacks cells, which happens if a tagged PDF omits the empty ones."""
    markdown_tables = _TABLE_PATTERN.findall(text)
    grids: list[list[Row]] = []
    for header, _, *rows in (table.split("\n") for table in markdown_tables):
        cells = (re.split(r"(?<!\\)\|", row)[1:-1] for row in (header, *rows))
        grids.append([[re.sub(r"\\([\W_])", r"\1", cell.strip()) for cell in row] for row in cells])
    if any("" in row for grid in grids for row in grid):  # only the HTML shows whether such a cell is merged
        page = turbohtml.parse(pdf.to_html(page_index, tables="ruled-only"))
        spanning_cells = page.select("[colspan]")
        pieces_by_text = dict(split_unruled_cells(pdf, page_index)) if spanning_cells else {}
        for cell in spanning_cells:
            if str(len(pieces := pieces_by_text.get(cell.text, []))) == cell.attr("colspan"):
                cell.replace_with(*(turbohtml.Element("th", children=[turbohtml.Text(piece)]) for piece in pieces))
        html_grids = list(map(read_grid, page.select("table")))  # this gives every cell a text
        if len(html_grids) != len(grids) or any("" in row for table in page.tables() for row in table):
            return None
        grids = html_grids
    return _TABLE_PATTERN.sub(lambda _: format_grid(grids.pop(0)), text)


def _read_with_liteparse(content: bytes, page_indexes: set[int]) -> Iterator[tuple[int, str]]:
    if not page_indexes:
        return
    parser = liteparse.LiteParse(
        ocr_enabled=False,
        output_format="markdown",
        image_mode="off",
        quiet=True,
        extract_blocks=True,
        keep_headers_footers=True,
        normalize_punctuation=False,
        max_pages=limits.MAX_PDF_PAGES,
        target_pages=",".join(str(index + 1) for index in sorted(page_indexes)),
    )
    for page in parser.parse(content).pages:
        tables = [[block.header or [], *block.rows] for block in page.blocks or () if block.rows]
        formatted = (format_grid([*_split_row(row, page.text_items) for row in table if row]) for table in tables)
        text = _strip_inline_markup(page.markdown)
        yield page.page_num - 1, _TABLE_PATTERN.sub(lambda table, formatted=formatted: next(formatted, table[0]), text)  # type: ignore[misc]


def _restore_headers(text: str, ruled_text: str) -> str:
    """Move into its table a header row that liteparse read as a line above it, and that pdf_oxide found."""
    for table in _TABLE_PATTERN.findall(ruled_text):
        header = table.partition("\n")[0]
        line, empty_header = " ".join(header.replace("|", " ").split()), "  ".join("|" * header.count("|"))
        text = re.sub(rf"(?m)^[# ]*{re.escape(line)}\n\n{re.escape(empty_header)}$", header.replace("\\", r"\\"), text)
    return text


def _strip_cell_markup(text: str) -> str:
    return re.sub(r"~~.*?~~|\\(?=\W)", "", _strip_inline_markup(text)) if _MARKUP_PATTERN.search(text) else text


def _split_row(row: Sequence[Any], items: Sequence[Any]) -> list[Row]:
    """Separate the rows that liteparse joins below an empty first cell. A cell with stacked amounts reveals them."""
    cells = [[items[index] for index in cell.text_item_indices] for cell in row]
    amount_cells = [
        cell for cell in cells if len(cell) > 1 and all(_AMOUNT_PATTERN.fullmatch(item.text) for item in cell)
    ]
    line_tops = max(({round(item.y) for item in cell} for cell in amount_cells), key=len, default=set())
    if len(line_tops) < 2:
        return [[_strip_cell_markup(cell.text) for cell in row]]
    rows = [
        [" ".join(item.text for item in cell if abs(item.y - top) < item.height / 2) for cell in cells]
        for top in sorted(line_tops)
    ]
    return [[row[0].text if len(cells[0]) < len(rows) else key, *values] for key, *values in rows]


def _format_drawn_lines(spans: Sequence[Any]) -> str:
    """Return a page's text in drawing order, with a table for consecutive lines that have as many cells."""
    spans = _drop_blank_spans(spans)
    lines = [span.text for span in spans[:1]]
    for left, right in pairwise(spans):
        baseline_offset = (left.bbox[1] - right.bbox[1]) / max(left.font_size, right.font_size, 1)
        if abs(baseline_offset) > 0.6:
            is_continuation = 0 < baseline_offset < 1.6 and measure_gap(left, right) < 0
            lines.append(f"\n{right.text}" if is_continuation else right.text)
        elif is_cell_gap(left, right):
            lines[-1] += TAB_SYMBOL + right.text
        else:
            lines[-1] += f" {right.text}" if measure_gap(left, right) > 0.15 * left.font_size else right.text
    text = ""
    for previous, line in pairwise(["", *map(escape_markdown, lines)]):
        if line[:1] != "\n" or TAB_SYMBOL in previous + line:
            text += "\n\n"
        elif not previous.endswith("-"):
            text += "\n"
        text += line.strip()
    return format_tabbed_lines(text.lstrip())
