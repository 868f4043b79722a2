"""Splitting of a source document into standalone statements, the units of retrieval."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from rte.core.judgment import Span
from rte.core.markup import has_words
from rte.documents.segmentation import Segment, SegmentType, find_sentence_spans, is_forward_reference, segment_markdown
from rte.nlp.sentence_splitting import count_words, split_bounded_sentences

# As in CommonMark, markup in code is text, and an unclosed element hides the rest only if it starts a line.
# "<s> " with a space is a tokenizer's start marker.
_HIDDEN_TEXT_PATTERN = re.compile(
    r"""
    (?P<code> ^[ ]{,3} (?P<fence>```|~~~) .*? (?:(?P=fence)|\Z) | (?<!`) `++ [^`\n]++ ` )
    | ^[ ]{,3} (?: <!-- .*? (?:-->|\Z) | <(?P<block>script|style)\b .*? (?:</(?P=block)\s*>|\Z) )
    | <!-- (?:(?!<!--).)*? -->
    | <(?P<inline>script|style)\b (?:(?!<(?P=inline)).)*? </(?P=inline)\s*>
    | <(?P<struck>del|s(?!>\s)|strike)(?:\s[^<>]*)?> (?:(?!<(?P=struck)\b).)*? </(?P=struck)\s*>
    | (?<![~\\]) ~~ (?![\s~]) (?:(?!\n\s*\n)[^~])++ (?<!\s) ~~
    """,
    re.DOTALL | re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_FIELDS_PATTERN = re.compile(r"[^:;]+: [^;]+(?:; [^;]+)+|[^:;\s]+: [^;]+")  # the heading of a record
_MAX_CONTEXT_WORDS = 80
_MAX_ROW_WORDS = 80
_MAX_HEADING_WORDS = 4


class Statement(NamedTuple):
    """A sentence, list item or table row of a source.

    Attributes:
        span: Character offsets in the document.
        standalone_text: An item with its ancestors, a row with its column names, or an unchanged sentence.
        heading: A sentence's nearest heading, if that is short enough to name the sentence's topic.
        is_item: Whether it is a list item.
        is_heading: Whether it is a heading.
    """

    span: Span
    standalone_text: str
    heading: str = ""
    is_item: bool = False
    is_heading: bool = False

    @property
    def display_text(self) -> str:
        """The statement with its heading, on one line."""
        return " ".join(self.prepend_heading().split())

    def prepend_heading(self, text: str | None = None) -> str:
        """Prefix the statement with its heading.

        Args:
            text: A replacement for `standalone_text`.

        Returns:
            "heading: text", or the text alone if there is no heading.
        """
        return ": ".join(filter(None, [self.heading, text or self.standalone_text]))


def mask_hidden_text(text: str) -> str:
    """Mask the text that is not evidence.

    Args:
        text: Markdown or plain text.

    Returns:
        A text of the same length, with spaces for struck-out text, HTML comments, scripts and style sheets.
    """
    if "<" not in text and "~~" not in text:
        return text
    return _HIDDEN_TEXT_PATTERN.sub(lambda match: match["code"] or " " * len(match[0]), text)


def extract_statements(text: str) -> list[Statement]:
    """Split a document into statements, ignoring struck-out text, HTML comments, scripts and style sheets.

    Args:
        text: Markdown or plain text.

    Returns:
        The statements that contain words, in document order.
    """
    text = mask_hidden_text(text)
    statements = []
    for segment in segment_markdown(text):
        is_item = segment.kind is SegmentType.ITEM
        if segment.kind is SegmentType.ROW:
            statements += [Statement(segment.span, _prepend_context(segment, chunk)) for chunk in _format_row(segment)]
        elif segment.kind is SegmentType.TABLE_HEADER:
            continue  # each row includes the column names
        elif segment.is_list_header and is_forward_reference(segment):
            continue  # its descendants include it; alone, it would refer to whatever follows it in a passage
        elif segment.speaker and segment.text == f"{segment.speaker}:":
            continue  # the sentences of its turn include it
        elif segment.kind is SegmentType.CODE:
            statements += [Statement(span, text[slice(*span)]) for span in find_sentence_spans(text, segment.span)]
        elif is_item or any(ancestor.is_list_header for ancestor in segment.ancestors):
            statements.append(Statement(segment.span, _prepend_context(segment, segment.text), is_item=is_item))
        else:
            standalone_text, is_heading = _prepend_speaker(segment, segment.text), segment.kind is SegmentType.HEADING
            statements.append(
                Statement(segment.span, standalone_text, _get_topic_heading(segment), is_heading=is_heading)
            )
    return [statement for statement in statements if has_words(statement.standalone_text)]


def _get_topic_heading(segment: Segment) -> str:
    heading = segment.ancestors[-1].context_text if segment.ancestors and segment.kind is SegmentType.PROSE else ""
    max_words = _MAX_CONTEXT_WORDS if _FIELDS_PATTERN.fullmatch(heading) else _MAX_HEADING_WORDS
    return heading if count_words(heading) <= max_words else ""


def _prepend_context(segment: Segment, text: str) -> str:
    """Prefix `text` with its nearest ancestor, and with further ones up to a total of `_MAX_CONTEXT_WORDS`."""
    parts = [text if text.rstrip("\"'”)").endswith((".", "!", "?", ":")) else f"{text.rstrip(';,')}."]
    word_budget = _MAX_CONTEXT_WORDS
    for ancestor in reversed(segment.ancestors):
        word_budget -= count_words(ancestor.text)
        if word_budget < 0 and len(parts) > 1:
            break
        parts.insert(0, ancestor.context_text)
    return _prepend_speaker(segment, ": ".join(parts))


def _prepend_speaker(segment: Segment, text: str) -> str:
    is_labelled = segment.has_speaker_label or any(ancestor.has_speaker_label for ancestor in segment.ancestors)
    return f"{segment.speaker}: {text}" if segment.speaker and not is_labelled else text


def _format_row(row: Segment) -> list[str]:
    """Format a row as "column: value" fields. A long row is split into chunks that all start with its first cell."""
    fields = [f"{cell.column}: {cell.text}" if cell.column else cell.text for cell in row.cells if cell.text]
    fields = [field for field, _ in groupby(fields)]  # a merged cell is repeated
    if not fields:
        return []
    key_field = fields.pop(0) if count_words(fields[0]) <= _MAX_ROW_WORDS // 4 else ""
    chunks: list[list[str]] = [[]]
    for field in _split_long_fields(fields):
        if chunks[-1] and count_words(" ".join([*chunks[-1], field])) > _MAX_ROW_WORDS:
            chunks.append([])
        chunks[-1].append(field)
    key_cell = row.cells[0]
    if key_field and chunks[0] and key_cell.column and key_cell.text:  # models identify the topic better in a sentence
        return [f"{key_cell.column} {key_cell.text} has {'; '.join(chunk)}" for chunk in chunks]
    separator = "; " if any(cell.column for cell in row.cells) or key_field != key_cell.text else ": "
    return [separator.join(filter(None, [key_field.rstrip(":"), "; ".join(chunk)])) for chunk in chunks]


def _split_long_fields(fields: list[str]) -> Iterator[str]:
    for field in fields:
        if count_words(field) <= _MAX_ROW_WORDS:
            yield field
        else:
            yield from (field[start:end] for start, end in split_bounded_sentences(field))
