"""Detection of a file's format, and its conversion to Markdown by that format's reader."""

import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby, starmap
from pathlib import PurePath
from typing import NamedTuple, cast
lazy import email

lazy import anydoc

from rte.core import limits
from rte.core.errors import InputError, RteError
from rte.core.markup import BLOCK_TAG_PATTERN, has_words
from rte.datasets.columns import ReadOptions, Record
from rte.datasets.input_file import InputFile
from rte.datasets.readers import delimited, excel_parquet, xml_json
from rte.datasets.readers.header_detection import GridRow, read_grid_records
from rte.documents.readers import office, pdf, records, subtitles, tables
from rte.documents.readers.html import convert_html

_HTML_START_PATTERN = re.compile(r"\s*(?:<\?xml[^>]*>\s*|<!--[^>]*>\s*)*+<(?:!doctype html|html[\s>])", re.IGNORECASE)
_MARKDOWN_BLOCK_PATTERN = re.compile(r"\n\r?\n[^<\s]")
_HTML_EMBED_PATTERN = re.compile(r"<(?:iframe|frame|object|embed)\s", re.IGNORECASE)
_MARKUP_PART_PATTERN = re.compile(r"(?!xl/).*\.xml")  # a workbook has the higher limit on its whole size
_JSON_START_PATTERN = re.compile(r'\[\s*[{"]|\{\s*"')
# The start of this project's HTML report, and of the JSON that `rte verify` prints or the app exports.
_VERIFICATION_REPORT_PATTERN = re.compile(
    r'<!doctype html>.{,300}?content="light dark">\s*<title>Verification report</title>'
    r'|\{\s*(?:"id": "[^"]*",\s*)?"system": "[^"]*",\s*(?:"results": \[.{,500}?)?"supported_rate"',
    re.DOTALL,
)


class Document(NamedTuple):
    """A named Markdown text, with a warning if all or part of its file could not be read."""

    name: str
    text: str
    warning: str = ""


def convert_file(file: InputFile) -> Iterator[Document]:
    """Convert a file to Markdown.

    Args:
        file: Its format is detected from its magic bytes, then from its extension and initial text.

    Yields:
        One document for most files, one for each sheet of a workbook, or one for each record that has a text field.

    Raises:
        InputError: The file is unreadable, corrupt, in an unsupported format or over a size limit.
    """
    file.require_in_memory_size()
    with file.open_binary() as stream:
        magic = stream.read(1024)
    if magic.startswith(b"%PDF-") or (b"%PDF-" in magic and file.name.lower().endswith(".pdf")):
        yield _convert_pdf_file(file)
    elif magic.startswith(b"PK\x03\x04"):
        yield from _convert_archive_file(file)
    elif magic.startswith(b"\xd0\xcf\x11\xe0"):  # no library detects the deleted or hidden text of these formats
        raise InputError(f"{file.name} is a legacy or encrypted Office file. Save it as .docx, .xlsx or .pptx.")
    elif magic.startswith(b"PAR1"):
        yield from convert_records(file.name, excel_parquet.read_parquet_records(file))
    elif magic.startswith(b"{\\rtf"):
        _validate_markup_size(file.name, file.size)
        with _wrap_parse_errors(file.name, "RTF file"):
            text = office.convert_rtf(content := file.read_bytes())
        unread_kinds = ["pictures"] if b"{\\pict" in content else []
        yield Document(file.name, text, _format_unread_warning(file.name, unread_kinds))
    elif not file.size:
        yield Document(file.name, "")
    else:
        yield from _convert_text_file(file)


def read_answer(file: InputFile) -> str:
    """Read an answer as one text.

    Args:
        file: A PDF, Office, RTF or HTML file is converted. Any other is read as Markdown.

    Returns:
        Markdown.

    Raises:
        InputError: The file is unreadable, corrupt or over a size limit.
    """
    with file.open_binary() as stream:
        is_binary = stream.read(4) in (b"%PDF", b"PK\x03\x04", b"{\\rt")
    if is_binary or (file.size and _HTML_START_PATTERN.match(file.read_head())):
        return "\n\n".join(document.text for document in convert_file(file))
    return file.read_text()


def convert_records(name: str, rows: Iterable[Record], *, is_file: bool = True) -> Iterator[Document]:
    """Convert records with `records.convert_records`.

    Args:
        name: The name of the file, sheet or DataFrame.
        rows: Records with named fields.
        is_file: Whether `name` is part of the name of a text that has an id.

    Returns:
        A document for each row if the rows have a text field, otherwise one for all.
    """
    return starmap(Document, records.convert_records(name, rows, is_file=is_file))


def convert_text(name: str, text: str, *, is_html: bool = False) -> Document:
    """Convert a text that may be HTML or subtitles.

    Args:
        name: The document's name.
        text: Any other text is Markdown, and is kept unchanged.
        is_html: Whether the text is known to be HTML.

    Returns:
        The document.

    Raises:
        InputError: The subtitles are malformed, or the HTML exceeds a size limit.
    """
    is_fragment = BLOCK_TAG_PATTERN.match(text.lstrip()) and not _MARKDOWN_BLOCK_PATTERN.search(text)
    if is_html or _HTML_START_PATTERN.match(text) or is_fragment:
        _validate_markup_size(name, len(text.encode(errors="replace")))
        with _wrap_parse_errors(name, "web page"):
            unread_kinds = ["embedded pages"] if _HTML_EMBED_PATTERN.search(text) else []
            return Document(name, convert_html(text), _format_unread_warning(name, unread_kinds))
    if subtitles.SUBTITLES_START_PATTERN.match(text):
        with _wrap_parse_errors(name, "subtitle file"):
            return Document(name, subtitles.convert_subtitles(text))
    return Document(name, text)


def _format_unread_warning(name: str, kinds: list[str]) -> str:
    return f"{name} has {' and '.join(kinds)}, which are not read." if kinds else ""


@contextmanager
def _wrap_parse_errors(name: str, file_type: str) -> Iterator[None]:
    try:
        yield
    except RteError as error:
        raise error if name in error.message else error.add_location(name) from None
    except anydoc.ResourceLimitError as error:
        raise InputError(
            f"{name} exceeds a limit for its format ({error}). Split it, or save a sheet as CSV."
        ) from None
    except Exception as error:  # the parsing libraries raise arbitrary exception types for corrupt files
        raise InputError(f"{name} is not a readable {file_type}: it is corrupt, truncated or encrypted.") from error


def _validate_markup_size(name: str, size: int) -> None:
    if size > limits.MAX_MARKUP_BYTES:
        raise InputError(f"{name} has {size:,} bytes of markup; the limit is {limits.MAX_MARKUP_BYTES:,}.")


def _convert_text_file(file: InputFile) -> Iterator[Document]:
    suffix, head = PurePath(file.name.removesuffix(".gz")).suffix.lower(), file.read_head()
    if _VERIFICATION_REPORT_PATTERN.match(
        head
    ):  # it quotes the claims of an answer, which would then support themselves
        raise InputError(f"{file.name} is a verification report, so it is not used as a source.")
    if suffix in (".html", ".htm", ".xhtml") or _HTML_START_PATTERN.match(head):
        yield convert_text(file.name, file.read_text(), is_html=True)
    elif suffix in (".mht", ".mhtml"):
        with _wrap_parse_errors(file.name, "web archive"):
            archive = email.message_from_bytes(file.read_bytes())
            parts = {part: cast(bytes, part.get_payload(decode=True)) for part in archive.walk()}
            page = next(content for part, content in parts.items() if part.get_content_type() == "text/html")
            styles = (b"<style>%b</style>" % css for part, css in parts.items() if part.get_content_subtype() == "css")
        yield convert_text(file.name, InputFile(file.name, page + b"".join(styles)).read_text(), is_html=True)
    elif suffix in (".csv", ".tsv") or (suffix == ".txt" and _is_tab_separated(head)):
        rows = list(delimited.read_rows(file, ReadOptions()))
        has_delimiter_directive = head.startswith("sep=")  # Excel's syntax
        yield from _convert_grid(file.name, rows[1:] if has_delimiter_directive else rows, is_delimited=True)
    elif suffix in (".json", ".jsonl", ".ndjson") or (_JSON_START_PATTERN.match(head) and suffix != ".md"):
        yield from convert_records(file.name, xml_json.read_json_records(file, is_source=True))
    else:
        yield convert_text(file.name, file.read_text())


def _is_tab_separated(head: str) -> bool:
    """Check for what Excel saves as text: several lines that all have the same number of tabs."""
    tab_counts = {line.count("\t") for line in head.splitlines()[1:50] if line}
    return len(tab_counts) == 1 and 0 not in tab_counts and re.match(r".*\S\t", head) is not None


def _convert_grid(name: str, rows: list[GridRow], heading: str = "", *, is_delimited: bool = False) -> list[Document]:
    """Convert a sheet or CSV file, as separate texts if it has a text column."""
    first_record = next(read_grid_records(name, rows, ReadOptions()), None)
    if first_record and records.has_text_field(first_record.cells):
        return list(convert_records(name, read_grid_records(name, rows, ReadOptions(), is_delimited=is_delimited)))
    for _, block in groupby(rows, lambda row: any(row.cells)) if is_delimited else ():
        list(read_grid_records(name, block, ReadOptions(), is_delimited=True))  # detects an unquoted delimiter
    with _wrap_parse_errors(name, "table"):
        return [Document(name, heading + tables.format_grid([row.cells for row in rows]))]


def _convert_archive_file(file: InputFile) -> Iterator[Document]:
    with _wrap_parse_errors(file.name, "Office or OpenDocument file"), file.open_binary() as stream:
        members = (archive := zipfile.ZipFile(stream)).infolist()
        file.require_in_memory_size(sum(member.file_size for member in members))
        _validate_markup_size(
            file.name, sum(part.file_size for part in members if _MARKUP_PART_PATTERN.fullmatch(part.filename))
        )
        file_format = anydoc.format_from_bytes(file.read_bytes())
        if file_format in (None, "epub"):
            raise InputError(f"{file.name} is a ZIP archive, not an Office or OpenDocument file. Extract it first.")
        parts = {member.filename: archive.read(member) for member in members}
        warning = _format_unread_warning(file.name, office.list_unread_content(parts))
        sheets = office.convert_archive(parts, file_format)
    for title, content in sheets.items():
        name = file.name if len(sheets) == 1 else f"{file.name}, {title}"
        if isinstance(content, str):
            documents = [Document(name, content)]
        else:
            heading = "" if re.fullmatch(r"(?:Sheet ?\d*)?", title) else f"# {tables.escape_markdown(title)}\n\n"
            documents = _convert_grid(name, [GridRow(f"row {n}", row) for n, row in enumerate(content, 1)], heading)
        yield from [documents[0]._replace(warning=warning), *documents[1:]]
        warning = ""


def _convert_pdf_file(file: InputFile) -> Document:
    with _wrap_parse_errors(file.name, "PDF"):
        text, scanned_pages = pdf.convert_pdf(file.read_bytes())
    advice = "If it is a scan, run it through text recognition (OCR) first."
    if not has_words(text):
        raise InputError(f"{file.name} has no text that can be read. {advice}")
    if not scanned_pages:
        return Document(file.name, text)
    page_count, first_page = len(scanned_pages), scanned_pages[0]
    warning = f"{file.name} has {page_count} page(s) that are mostly a picture, from page {first_page}. {advice}"
    return Document(file.name, text, warning)
