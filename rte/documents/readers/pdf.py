"""Conversion of a PDF to Markdown through pdf_oxide, and joining of its pages."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

lazy import pdf_oxide

from rte.core import limits
from rte.core.errors import InputError
from rte.core.markup import PAGE_BREAK, has_words
from rte.documents.readers import pdf_tables, pdf_typography
from rte.nlp.normalization import SUPERSCRIPT_DIGITS
from rte.nlp.sentence_splitting import LIST_MARKER_PATTERN
from rte.nlp.word_lists import FUNCTION_WORDS

_UNTERMINATED_SENTENCE_PATTERN = re.compile(r"[^#|].{25,}[\w,;)–-]", re.DOTALL)
_OPEN_LIST_PATTERN = re.compile(r":(?:\n.{,59}[^.!?:])*\Z")
_FOOTNOTE_PATTERN = re.compile(f"[{SUPERSCRIPT_DIGITS}]")
_MAX_MARGIN_BLOCKS = 3  # in a page header or footer
_MAX_MARGIN_LENGTH = 200
_MAX_ITEM_LENGTH = 50
_MAX_SCAN_LENGTH = 200  # of a stamp or page number on a scanned page
_MIN_SCAN_AREA = 150_000  # in square points: 30% of an A4 page


def convert_pdf(content: bytes) -> tuple[str, list[int]]:
    """Convert a PDF to Markdown.

    Args:
        content: The whole file.

    Returns:
        The Markdown, with `PAGE_BREAK` after each page, and the numbers (from 1) of the pages that are mostly an image.

    Raises:
        InputError: The PDF exceeds `limits.MAX_PDF_PAGES`.
    """
    pdf_oxide.disable_logging()
    pdf = pdf_oxide.PdfDocument.from_bytes(content)
    if len(pdf) > limits.MAX_PDF_PAGES:
        raise InputError(f"There are {len(pdf):,} pages; the limit is {limits.MAX_PDF_PAGES:,}.")
    texts = pdf.to_markdown_pages(0, len(pdf), tables="ruled-only")
    word_counts = Counter(re.findall("[a-z]+", " ".join(texts).lower()))
    spans = [pdf.extract_spans(index, reading_order="content_stream") for index in range(len(pdf))]
    texts = pdf_tables.format_tables(pdf, content, texts, spans)
    pages, scanned_pages = [], []
    for index, text in enumerate(texts):
        if len(text) < _MAX_SCAN_LENGTH:
            image_area = sum(image["bbox"][2] * image["bbox"][3] for image in pdf.page_image_handles(index))
            if image_area > (_MIN_SCAN_AREA if has_words(text) else 0):
                scanned_pages.append(index + 1)
        text = pdf_typography.correct_page(pdf, index, spans[index], text, word_counts)
        pages.append([block.strip() for block in text.split("\n\n") if has_words(block)])
    return _join_pages(pages), scanned_pages


def _join_pages(pages: Sequence[list[str]]) -> str:
    """Join blocks. A running header or footer is dropped where it interrupts a sentence, list or table."""
    margins = [{*blocks[:_MAX_MARGIN_BLOCKS], *blocks[-_MAX_MARGIN_BLOCKS:]} for blocks in pages]
    key_counts = Counter(
        *{*_generate_margin_keys(block, index) for block in margin} for index, margin in enumerate(margins)
    )
    output = [""]
    deferred: list[str] = []  # the margins, footnotes and page breaks since the last body block
    for index, blocks in enumerate(pages):
        for block in blocks:
            keys = _generate_margin_keys(block, index) if block in margins[index] else ()
            if any(key_counts[key] > 1 for key in keys) or _FOOTNOTE_PATTERN.match(block):
                deferred.append(block.lstrip("# "))
                continue
            if joined := _join_blocks(output[-1], PAGE_BREAK * deferred.count(PAGE_BREAK), block):
                output[-1:] = [*filter(_FOOTNOTE_PATTERN.match, deferred), joined]
            else:
                output += [*deferred, block]
            deferred = []
        deferred.append(PAGE_BREAK)
    return "\n\n".join(output + deferred).replace(f"\n\n{PAGE_BREAK}", PAGE_BREAK).lstrip("\n")


def _generate_margin_keys(block: str, page_index: int) -> Iterator[tuple[str, int]]:
    """Yield keys that are equal across pages for identical blocks, and for blocks that differ only by page number."""
    if len(block) < _MAX_MARGIN_LENGTH and block[0] != "|" and block[-1] not in ".:":
        yield block, 0
        for match in re.finditer(r"\b\d{1,6}\b", block):
            yield f"{block[: match.start()]}#{block[match.end() :]}", int(match[0]) - page_index


def _join_blocks(previous: str, page_breaks: str, block: str) -> str | None:
    """Return both blocks as one if `block` continues a sentence, list or table."""
    last_line = previous[previous.rfind("\n") + 1 :]
    if block[0] == "|":
        header, _, *rows = block.split("\n")
        if has_words(header) and not previous.startswith(header):
            if re.search(r"\d", last_line) and not re.search(r"\d", header):
                return None
            rows.insert(0, header)  # a row of text that was taken for a header
        is_continued = page_breaks and last_line[:1] == "|" and header.count("|") == last_line.count("|")
        return "\n".join([previous + page_breaks, *rows]) if is_continued else None
    if block[0] == "#" or LIST_MARKER_PATTERN.match(block):
        return f"{previous}{page_breaks}\n{block}" if page_breaks and block[0] != "#" else None
    if _UNTERMINATED_SENTENCE_PATTERN.fullmatch(last_line):
        if last_line[-1] in "-–" and last_line[-2] != " ":
            return previous + re.sub(r"(?=\s)|$", page_breaks, block, count=1)  # a page break would split the word
        if block[0].islower() or last_line[-1] == "," or last_line.split()[-1] in FUNCTION_WORDS:
            return f"{previous}{page_breaks} {block}"
    is_item = len(block) <= _MAX_ITEM_LENGTH and _OPEN_LIST_PATTERN.search(previous[-2000:])  # with a vector bullet
    return f"{previous}{page_breaks}\n{block}" if is_item else None
