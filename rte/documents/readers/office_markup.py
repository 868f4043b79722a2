"""Removal of hidden and struck-out content, and marking of superscripts, where a library ignores the markup."""

import re
from collections import defaultdict
from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement, tostring

lazy from defusedxml.ElementTree import fromstring

from rte.documents.readers.tables import TAB_SYMBOL
from rte.nlp.normalization import to_superscript

SLIDE_BREAK = "\u240c"
"""The text of a slide that is inserted after each slide, because anydoc does not delimit them."""

# anydoc reports only bold, italic and strikethrough. It skips the destinations of page headers and footers.
# It ignores \ab, which therefore disables a control word and consumes its parameter.
_RTF_CONTROL_WORDS = {
    b"deleted": b"\\strike",
    b"v": b"\\strike",
    b"super": b"\\i",
    b"nosupersub": b"\\i0",
    b"i": b"\\ab",
    b"tab": b"{\\uc0\\u9225}\\ab",  # TAB_SYMBOL
}
_RTF_CONTROL_PATTERN = re.compile(rb"\\\\|\\(deleted|v|super|nosupersub|i|tab|(?:header|footer)[lrf]?)(?![a-zA-Z])")
_RICH_TEXT_PATTERN = re.compile(rb"<(?:\w+:)?(?:strike|vertAlign)\b")
_ODF_HIDDEN_VALUES = {"display": ("none", "false"), "visibility": ("hidden", "collapse", "filter")}


def rewrite_rtf(content: bytes) -> bytes:
    """Rewrite RTF control words.

    Args:
        content: An RTF file.

    Returns:
        RTF in which deleted and hidden text is struck out, only superscripts are italic, and headers are body text.
    """
    return _RTF_CONTROL_PATTERN.sub(
        lambda word: _RTF_CONTROL_WORDS.get(word[1], b"\\ab") if word[1] else word[0], content
    )


def rewrite_equations(content: bytes) -> bytes:
    """Make the operators of equations explicit, because office_oxide concatenates their parts.

    Args:
        content: A member of a Word or PowerPoint file.

    Returns:
        XML with "^" before each exponent and "/" before each denominator.
    """
    content = re.sub(rb"<m:sup>(?!<m:ctrlPr|</)", b"<m:sup><m:r><m:t>^</m:t></m:r>", content)
    return content.replace(b"<m:den>", b"<m:den><m:r><m:t>/</m:t></m:r>")


def rewrite_workbook(parts: dict[str, bytes]) -> None:
    """Apply cell fonts and rich text formatting.

    Args:
        parts: The members of an .xlsx file by name. Modified in place.
    """
    styles = fromstring(parts.get("xl/styles.xml", b"<styles/>"))
    struck_fonts = {str(index) for index, font in enumerate(styles.findall("{*}fonts/*")) if _is_struck(font)}
    formats = enumerate(styles.findall("{*}cellXfs/*"))
    struck_formats = {str(index) for index, cell_format in formats if cell_format.get("fontId") in struck_fonts}
    for name, content in parts.items():
        has_cells = re.fullmatch(r"xl/(?:worksheets/\w+|sharedStrings)\.xml", name)
        if has_cells and (struck_formats or _RICH_TEXT_PATTERN.search(content)):
            root = fromstring(content)
            for element in root.findall(".//{*}c") + root.findall(".//{*}r"):
                if element.get("s") in struck_formats or any(map(_is_struck, element.findall("{*}rPr"))):
                    element[:] = []
                elif element.find("{*}rPr/{*}vertAlign[@val='superscript']") is not None:
                    _convert_to_superscript(element)
            parts[name] = tostring(root)


def _is_struck(font: Element) -> bool:
    return any(strike.get("val") not in ("0", "false") for strike in font.findall("{*}strike"))


def _convert_to_superscript(element: Element) -> None:
    for descendant in element.iter():
        descendant.text = to_superscript(descendant.text or "")


def _get_attributes(*elements: Element) -> dict[str, str]:
    """Merge the attributes of `elements` by local name. A later element overrides an earlier one."""
    return {name.rpartition("}")[2]: value for element in elements for name, value in element.items()}


def rewrite_open_document(parts: dict[str, bytes]) -> None:
    """Apply styles, move page headers and footers into the body, and delimit slides.

    Args:
        parts: The members of an OpenDocument file by name. Modified in place.
    """
    root, styles_root = fromstring(parts["content.xml"]), fromstring(parts.get("styles.xml", b"<styles/>"))
    styles: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for style in [
        *styles_root.findall("{*}styles/{*}style") * 2,
        *root.findall("*/{*}style"),
    ]:  # a parent may come later
        attributes = _get_attributes(style, *style)
        styles[attributes.get("name", "")] = styles[attributes.get("parent-style-name", "-")] | attributes
    for body in root.findall("{*}body/{*}text"):
        body.extend(
            *margin
            for tag in ("header", "footer", "header-first", "footer-first")
            for margin in styles_root.findall(f".//{{*}}{tag}")
        )
    for table in root.findall("{*}body/{*}spreadsheet/{*}table"):
        for cell in _find_hidden_column_cells(table):
            cell.set("display", "none")
    for element in root.findall("{*}body//*"):
        attributes = _get_attributes(element)
        style = styles[attributes.get("style-name", "-")] | attributes
        is_hidden = any(style.get(name) in values for name, values in _ODF_HIDDEN_VALUES.items())
        is_hidden |= "value" in attributes and len(element) > 0 and not "".join(element.itertext())  # by number format
        if is_hidden or style.get("text-line-through-style", "none") != "none" or element.tag.endswith("}page-number"):
            element[:], element.text = [], None
            element.attrib = {name: value for name, value in element.items() if "value" not in name}
        elif element.tag.endswith("}tab"):
            element.tail = TAB_SYMBOL + (element.tail or "")
        elif re.match(r"super|[1-9]", style.get("text-position", "")):
            _convert_to_superscript(element)
    for presentation in root.findall("{*}body/{*}presentation"):
        presentation[:] = [*(slide, _create_slide_break(slide)) for slide in presentation.findall("{*}page")]
    parts["content.xml"] = tostring(root)


def _find_hidden_column_cells(table: Element) -> Iterator[Element]:
    def enumerate_columns(elements: list[Element] | Element) -> Iterator[tuple[range, Element]]:
        end = 0
        for element in elements:
            yield range(end, end := end + int(_get_attributes(element).get("number-columns-repeated", 1))), element

    columns = enumerate_columns(table.findall(".//{*}table-column"))
    hidden_ranges = [
        span for span, column in columns if _get_attributes(column).get("visibility", "visible") != "visible"
    ]
    for row in table.findall(".//{*}table-row") if hidden_ranges else ():
        yield from (
            cell
            for span, cell in enumerate_columns(row)
            if any(span[0] in hidden_range and span[-1] in hidden_range for hidden_range in hidden_ranges)
        )


def _create_slide_break(slide: Element) -> Element:
    namespace, page = slide.tag.removesuffix("page"), Element(slide.tag)
    text_box = SubElement(SubElement(page, f"{namespace}frame"), f"{namespace}text-box")
    SubElement(text_box, namespace.replace("drawing", "text") + "p").text = SLIDE_BREAK
    return page
