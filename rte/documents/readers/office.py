"""Conversion of Word and PowerPoint files through office_oxide, and of Excel, OpenDocument and RTF through anydoc."""

import io
import re
import textwrap
import zipfile
from collections.abc import Iterable, Iterator

lazy import anydoc
lazy import office_oxide

from rte.core.markup import PAGE_BREAK
from rte.documents.readers import office_markup
from rte.documents.readers.html import convert_html
from rte.documents.readers.tables import (
    TAB_SYMBOL,
    HeaderCell,
    Row,
    escape_markdown,
    format_grid,
    format_tabbed_lines,
    unescape_markdown,
)
from rte.nlp.normalization import to_superscript

_COMMENTS_PART_PATTERN = re.compile(r"(?:word|ppt|xl)/(?:threaded)?[cC]omments")
_UNREAD_PART_PATTERNS = {
    "pictures": re.compile(r"(?:word|ppt|xl)/media/.|Pictures/."),
    "charts": re.compile(r"(?:word|ppt)/charts/.|Object \d+/"),
    "embedded files": re.compile(r"\w+/embeddings/(?!Microsoft_Excel).+\.(?:bin|docx?|pdf|pptx?)"),
    "comments": _COMMENTS_PART_PATTERN,
}
_UNCOMPUTED_FORMULA_PATTERN = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")


def list_unread_content(parts: dict[str, bytes]) -> list[str]:
    """Name the kinds of content in a file that are not converted.

    Args:
        parts: The members of its ZIP archive, by name.

    Returns:
        Plural nouns, such as "pictures".
    """
    kinds = [kind for kind, pattern in _UNREAD_PART_PATTERNS.items() if any(map(pattern.match, parts))]
    sheets = (content for name, content in parts.items() if name.startswith("xl/worksheets/"))
    if any(map(_UNCOMPUTED_FORMULA_PATTERN.search, sheets)):
        kinds.append("formulas without a saved result")
    return kinds


def _build_archive(parts: dict[str, bytes]) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in parts.items():
            if not _COMMENTS_PART_PATTERN.match(name):  # comments are not evidence
                archive.writestr(name, content)
    return buffer.getvalue()


def convert_archive(parts: dict[str, bytes], file_format: anydoc.Format) -> dict[str, str | list[Row]]:
    """Convert an Office or OpenDocument file.

    Args:
        parts: The members of its ZIP archive, by name. Modified in place.
        file_format: From `anydoc.format_from_bytes`.

    Returns:
        For a workbook, each visible sheet's grid by title. Otherwise `{"": markdown}`, where slides are pages.
    """
    if file_format in ("docx", "pptx"):
        parts |= {name: office_markup.rewrite_equations(parts[name]) for name in parts if name.endswith(".xml")}
        package = office_oxide.Document.from_bytes(_build_archive(parts), file_format)
        if file_format == "docx":
            return {"": format_tabbed_lines(convert_html(package.to_html().replace("\t", TAB_SYMBOL)))}
        slides = zip(package.to_html().split("<hr />"), package.to_ir()["sections"], strict=False)
        return {"": _join_slides("" if slide.get("hidden") else convert_html(html) for html, slide in slides)}
    (office_markup.rewrite_workbook if file_format == "xlsx" else office_markup.rewrite_open_document)(parts)
    document = anydoc.to_document(_build_archive(parts), file_format)
    if file_format not in ("xlsx", "ods"):
        *slides_text, text = _MarkdownWriter().format_document(document).split(office_markup.SLIDE_BREAK)
        return {"": _join_slides(slides_text) or text}
    sheets: dict[str, str | list[Row]] = {}
    title = ""
    for block in document.blocks:
        if block.table:
            sheets[title] = _MarkdownWriter().read_grid(block.table)
        elif block.kind == "heading":
            title = "".join(inline.text or "" for inline in block.content or ())
    return sheets or {"": ""}


def _join_slides(slides: Iterable[str]) -> str:
    return "".join(f"{slide.strip()}{PAGE_BREAK}\n\n" for slide in slides)


def convert_rtf(content: bytes) -> str:
    """Convert an RTF file.

    Args:
        content: The whole file.

    Returns:
        Markdown, with the footnotes at its end.
    """
    document = anydoc.to_document(office_markup.rewrite_rtf(content), "rtf")
    return _MarkdownWriter(is_italic_superscript=True).format_document(document)


class _MarkdownWriter:
    """Formats anydoc's document model. Its own Markdown keeps struck-out text, and leaves merged cells empty."""

    def __init__(self, *, is_italic_superscript: bool = False) -> None:
        self._is_italic_superscript = is_italic_superscript

    def format_document(self, document: anydoc.Document) -> str:
        return format_tabbed_lines(self._format_blocks([*document.blocks, *(*note.blocks for note in document.notes)]))

    def read_grid(self, table: anydoc.Table) -> list[Row]:
        grid: list[list[str]] = []
        for slots in table.grid:
            grid.append([])
            for slot in slots:
                cell = slot.cell
                grid[-1].append(self._read_cell(cell) if cell else grid[slot.origin_row or 0][slot.origin_col or 0])
        return list(grid)

    def _read_cell(self, cell: anydoc.Cell) -> str:
        markdown = " ".join(self._format_blocks(cell.blocks).split())
        is_bold = re.fullmatch(r"\*\*(.*)\*\*", markdown)
        text = unescape_markdown(markdown)
        return HeaderCell(text) if text and (is_bold or cell.col_span > 1) else text

    def _format_blocks(self, blocks: Iterable[anydoc.Block]) -> str:
        return "\n\n".join(filter(None, map(self._format_block, blocks)))

    def _format_block(self, block: anydoc.Block) -> str:
        if (content := block.content) is not None:
            runs = list(self._iterate_runs(content))
            text = escape_markdown("".join(text for _, text in runs).strip())
            is_bold = text and all(is_bold or not run.strip() for is_bold, run in runs)
            return f"{'#' * block.level} {text}" if block.level else f"**{text}**" if is_bold else text
        if block.list:
            items = [textwrap.indent(self._format_blocks(item.blocks), "    ").strip() for item in block.list.items]
            is_bullet = block.list.marker == "bullet"
            return "\n".join(
                f"{'-' if is_bullet else f'{number}.':3} {item}"
                for number, item in enumerate(items, block.list.start)
                if item
            )
        if table := block.table:
            if table.kind == "data" and len(table.grid[0]) > 1:
                return format_grid(self.read_grid(table))
            return self._format_blocks(*slot.cell.blocks for row in table.grid for slot in row if slot.cell)
        return self._format_blocks(block.blocks or ()) or escape_markdown(block.text or "")

    def _iterate_runs(self, inlines: Iterable[anydoc.Inline]) -> Iterator[tuple[bool, str]]:
        """Yield whether each run is bold, and its plain text."""
        for inline in inlines:
            text, style = inline.text or "", inline.style
            if style is None:
                yield from self._iterate_runs(inline.content or ())
                yield False, {"line_break": "\n", "checkbox": "☒ " if inline.checked else "☐ "}.get(inline.kind, text)
            elif not style.strike:
                yield style.bold, to_superscript(text) if style.italic and self._is_italic_superscript else text
