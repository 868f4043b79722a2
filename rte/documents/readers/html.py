"""Conversion of HTML to Markdown, as a browser displays it. Word, PowerPoint and PDF tables also pass through here."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate

lazy import turbohtml
lazy from turbohtml import Element, Markdown, Node, Text
lazy from turbohtml.cssom import StyleRule, StyleSheet, computed_style

from rte.documents.readers.tables import HeaderCell, Row, format_grid, validate_table_size
from rte.nlp.normalization import to_superscript

_HIDING_STYLE_PATTERN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_STRIKE_STYLE_PATTERN = re.compile(r"text-decoration[^;]*line-through", re.IGNORECASE)
_SUPERSCRIPT_STYLE_PATTERN = re.compile(r"vertical-align\s*:\s*super", re.IGNORECASE)


def convert_html(html: str) -> str:
    """Convert HTML to Markdown.

    Args:
        html: A document or fragment.

    Returns:
        Markdown without hidden or struck-out text, link targets or images.

    Raises:
        InputError: A table exceeds the size limit.
    """
    document = turbohtml.parse(html)
    rules = [*StyleSheet(sheet.text).rules for sheet in document.select("style")]
    for element in _select_by_style(document, rules, _HIDING_STYLE_PATTERN, "[hidden]"):
        style = computed_style(element)  # a more specific rule may override the one that matched
        if "hidden" in element.attrs or style.get("display") == "none" or style.get("visibility") == "hidden":
            element.attrs["hidden"] = ""
    for element in _select_by_style(document, rules, _STRIKE_STYLE_PATTERN, "del, s, strike"):
        element.clear()  # not removed, because a cell must keep its column
    for element in _select_by_style(document, rules, _SUPERSCRIPT_STYLE_PATTERN, "sup"):
        element.text = to_superscript(element.text)
    document.remove("head, script, style, template, noscript, svg, iframe, :not(html, body)[hidden]")
    for field in document.select("input:not([type=hidden i], [type=password i]), select"):
        if field.attr("type") in ("checkbox", "radio"):
            field.replace_with(Text("☒ " if field.checked else "☐ "))
        else:
            field.replace_with(Text(f" {field.attr('value') or getattr(field.select_one('[selected]'), 'text', '')} "))
    for label in document.select("dt"):
        label.text = label.text.strip().rstrip(".:") + ":"
    for table in filter(_is_layout_table, document.select("table")):
        for element in (table, *table.select(":scope > *, :scope > * > tr, :scope > * > tr > *")):
            element.tag = "div"
    tables = {table: format_grid(read_grid(table)) for table in document.select("table")}
    options = Markdown(
        links=Markdown.Links(ignore=True),
        images=Markdown.Images(mode="ignore"),
        inline=Markdown.Inline(emphasis=""),
        converters={"table": lambda table, _: f"\n\n{tables[table]}\n\n"},
    )
    return document.to_markdown(options)


def _select_by_style(
    document: Node, rules: Sequence[StyleRule], pattern: re.Pattern[str], selector: str
) -> list[Element]:
    """Select by `selector`, and by a declaration that matches `pattern` in an inline style or in `rules`."""
    elements = [element for element in document.select("[style]") if pattern.search(str(element.attr("style")))]
    rule_selectors = [rule.selector_text for rule in rules if pattern.search(rule.style.text)]
    for selector_text in (selector, *rule_selectors):
        with suppress(ValueError):  # a browser also ignores an invalid selector
            elements += document.select(selector_text)
    return elements


def _is_layout_table(table: Element) -> bool:
    """Check whether a table only positions other blocks."""
    has_blocks = table.select_one("table, td :is(h1, h2, h3)") is not None
    return has_blocks or table.attr("role") == "presentation" or table.select_one("tr > * + *") is None


def read_grid(table: Element) -> list[Row]:
    """Expand a table's merged cells.

    Args:
        table: A `<table>` without nested tables. Its text is overwritten.

    Returns:
        The input of `format_grid`, with the caption as its first row.

    Raises:
        InputError: The grid would exceed the size limit.
    """
    cells, rows = {"": ""}, table.select("tr")
    width_changes = [0] * (len(rows) + 1)
    for row_index, row in enumerate(rows):
        for cell in row.select("td, th"):
            column_span, row_span = _parse_span(cell.attr("colspan")) or 1, _parse_span(cell.attr("rowspan"))
            width_changes[row_index] += column_span
            width_changes[min(row_index + (row_span or len(rows)), len(rows))] -= column_span
            for block in cell.select("p, div, li, br"):
                block.insert_after(Text(" "))
            text, bold_text = " ".join(cell.text.split()), "".join(bold.text for bold in cell.select("b, strong"))
            is_header = cell.tag == "th" or column_span > 1 or "".join(bold_text.split()) == text.replace(" ", "")
            cell.text = key = str(len(cells))
            cells[key] = HeaderCell(text) if is_header and text else text
    validate_table_size(len(rows) * max(accumulate(width_changes)))
    titles: list[Row] = [[caption.text] for caption in table.select("caption")]
    return titles + [[cells[index] for index in row] for row in table.rows()]


def _parse_span(value: str | None) -> int:
    digits = re.match(r"\s*\+?([0-9]{1,9})", value) if value else None
    return int(digits[1]) if digits else 1
