"""Segmentation of Markdown into sentences, headings and table rows, each with its span and its ancestors.

Answers, sources and collections are all converted to Markdown and segmented here. Plain text is valid Markdown.
A list header is a segment that introduces others, such as "Contractors receive:" or the parent of a nested list.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

lazy from markdown_it import MarkdownIt
lazy from markdown_it.tree import SyntaxTreeNode

from rte.core.judgment import Span
from rte.core.markup import has_words
from rte.nlp.sentence_splitting import LIST_MARKER_PATTERN, SPEAKER_PATTERN, split_bounded_sentences

type _Segments = tuple[Segment, ...]

_LINE_END_PATTERN = re.compile(r"\r\n?|\n")
_BLOCK_PATTERN = re.compile(r"(?:^|\r)[ \t]*(?:[-*+•#>=]|\d{1,9}[.)]|```|~~~)|\||:[*_ \t]*[\r\n]", re.MULTILINE)
_BULLET_PATTERN = re.compile(r"(?<![^\s])[•◦▪‣](?=[ \t])")
_INLINE_MARKUP_PATTERN = re.compile(r"[*_`\[\\~]")
_MULTIPLICATION_PATTERN = re.compile(r"(?<=[^\W_])\*(?=[^\W_])")
_UNPAIRED_EMPHASIS_PATTERN = re.compile(r"(?<![\w*])\*\*+|\*\*++(?!\w)|^\*(?=\w)|(?<=[.!?])\*$")
_FENCE_PATTERN = re.compile(r"^[ \t>]*(?:```|~~~).*", re.MULTILINE)
_CELL_PATTERN = re.compile(r"(?:^\|?|\|)(?!$)((?:\\\||[^|])*)")
_BOLD_HEADING_PATTERN = re.compile(r"(\*\*|__)[^*_\r\n]{1,100}[^*_\r\n.!]\1:?")
_ITEM_LABEL_PATTERN = re.compile(r"((?:[^\s:]+ ){0,5}[^\s:]+): ")
_FORWARD_REFERENCE_PATTERN = re.compile(r"\b(?:following|follows|below)\b.*:\s*$", re.IGNORECASE | re.DOTALL)
# "The following claims are false." introduces the next sentences although it has no colon.
_DENIAL_PATTERN = re.compile(
    r"\b(?:following|below)\b[^.\n]{,60}\b(?:false|untrue|incorrect|wrong|myths|not true|no longer)\b[^.\n]{,40}\."
)
_NEGATION_PATTERN = re.compile(r"\b(?:no|not|never|cannot|none|neither)\b|n['’]t\b", re.IGNORECASE)
_FULL_SENTENCE_PATTERN = re.compile(r"\W*[A-Z].*[.!?]\W*", re.DOTALL)
_MIN_LABEL_RATIO = 0.2  # of a transcript's segments; a label that recurs counts three times
_MIN_FULL_SENTENCE_WORDS = 8
_BOLD_HEADING_LEVEL = 7  # below all six Markdown heading levels


class SegmentType(Enum):
    """The Markdown construct that a segment comes from."""

    PROSE = auto()
    ITEM = auto()
    HEADING = auto()
    ROW = auto()
    TABLE_HEADER = auto()
    CODE = auto()


class Cell(NamedTuple):
    """A table cell: its offsets in the document, its plain text, and its column's name or ""."""

    span: Span
    text: str
    column: str


@dataclass(eq=False, slots=True)
class Segment:
    """A sentence, heading, table row or code block. Segments are compared and hashed by identity.

    Attributes:
        kind: The Markdown construct.
        span: Character offsets in the document.
        text: The rendered text, without list markers, emphasis or link targets.
        ancestors: Its headings and list headers, outermost first.
        is_list_header: Whether it introduces other segments without being a heading.
        cells: The cells of a table row or table header. The first is the row's header.
        speaker: The name in the label of its turn, or "".
        has_speaker_label: Whether `text` starts with that label.
    """

    kind: SegmentType
    span: Span
    text: str
    ancestors: _Segments = ()
    is_list_header: bool = False
    cells: Sequence[Cell] = ()
    speaker: str = ""
    has_speaker_label: bool = False

    @property
    def context_text(self) -> str:
        """`text` without a trailing colon, for use as the prefix of a descendant."""
        return self.text.rstrip(". " if _DENIAL_PATTERN.search(self.text) else ": ")


def segment_markdown(text: str) -> list[Segment]:
    """Split a document into segments.

    Args:
        text: Markdown or plain text.

    Returns:
        Segments in document order. They contain every word except list numbers and the info strings of code fences.
    """
    if _BLOCK_PATTERN.search(text) or (("following" in text or "below" in text) and _DENIAL_PATTERN.search(text)):
        segments = _MarkdownSegmenter(text).segment_document()
    else:  # fast path for most documents of a large collection
        spans = find_sentence_spans(text, (0, len(text)))
        segments = [_create_segment(SegmentType.PROSE, text, span) for span in spans]
    if ":" in text:
        _assign_speakers(text, segments)
    return segments


def _assign_speakers(text: str, segments: Sequence[Segment]) -> None:
    """Apply each label to the rest of its line, or in a transcript until the next label or heading."""
    labels = {
        segment: label["speaker"]
        for segment in segments
        if segment.kind is SegmentType.PROSE and (label := SPEAKER_PATTERN.match(text, segment.span[0]))
    }
    counts = Counter(labels.values())
    recurring_count = sum(count for count in counts.values() if count > 1)
    is_transcript = len(counts) > 1 and max(len(labels), 3 * recurring_count) > _MIN_LABEL_RATIO * len(segments)
    speaker, offset = "", 0
    for segment in segments if labels else ():
        separator = text[offset : segment.span[0]]
        ends_paragraph = separator.count("\n") > 1 and not recurring_count
        if segment.kind is SegmentType.HEADING or ends_paragraph or ("\n" in separator and not is_transcript):
            speaker = ""
        speaker = segment.speaker = labels.get(segment, speaker)
        offset, segment.has_speaker_label = segment.span[1], segment in labels


def find_sentence_spans(text: str, span: Span) -> list[Span]:
    """Split part of a document into sentences.

    Args:
        text: The whole document.
        span: The range of `text` to split.

    Returns:
        The offsets in `text` of the sentences that contain words.
    """
    block, offset = text[slice(*span)], span[0]
    sentences = split_bounded_sentences(block)
    return [(offset + start, offset + end) for start, end in sentences if has_words(block[start:end])]


def is_forward_reference(header: Segment) -> bool:
    """Check whether a list header is meaningless without its items.

    Args:
        header: A segment that introduces a list.

    Returns:
        True for "The following are banned:".
    """
    return bool(_FORWARD_REFERENCE_PATTERN.search(header.text) or _DENIAL_PATTERN.search(header.text))


def strip_markdown(markdown: str) -> str:
    """Remove inline markup.

    Args:
        markdown: A sentence or cell. The delimiter that pairs with one of its emphasis markers may lie outside it.

    Returns:
        The rendered text without images, or `markdown` itself if no words would remain.
    """
    if not _INLINE_MARKUP_PATTERN.search(markdown):
        return markdown
    (line,) = _get_inline_parser().parseInline(_MULTIPLICATION_PATTERN.sub(r"\\*", markdown))  # 2*3*4 is not emphasis
    tokens = [token for token in line.children or [] if token.type != "image"]
    text = "".join(" " if token.type in ("softbreak", "hardbreak") else token.content for token in tokens)
    text = text if "\\*" in markdown else _UNPAIRED_EMPHASIS_PATTERN.sub("", text)
    return text if has_words(text) else markdown


@cache
def _get_inline_parser() -> MarkdownIt:
    return MarkdownIt("commonmark", {"html": False}).enable("strikethrough")


@cache
def _get_block_parser() -> MarkdownIt:
    # "code" is disabled because indented text is often prose, and "reference" so that link definitions become segments.
    return MarkdownIt("commonmark", {"html": False}).enable("table").disable(["code", "reference", "inline"])


def _has_paragraph_scope(header: Segment) -> bool:
    """Check whether a list header in prose applies until its paragraph ends: dropping it could change the meaning."""
    return is_forward_reference(header) or _NEGATION_PATTERN.search(header.text) is not None


def _is_full_sentence(text: str) -> bool:
    return len(text.split()) >= _MIN_FULL_SENTENCE_WORDS and _FULL_SENTENCE_PATTERN.fullmatch(text) is not None


def _create_segment(kind: SegmentType, text: str, span: Span, ancestors: _Segments = ()) -> Segment:
    start, end = span
    while (marker := LIST_MARKER_PATTERN.match(text, start, end)) and has_words(text[marker.end() : end]):
        start = marker.end()
    return Segment(kind, (start, end), strip_markdown(text[start:end]), ancestors)


class _MarkdownSegmenter:
    """A single pass over one document's block tree. `headers` are always the enclosing list headers."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._line_offsets = [0, *(match.end() for match in _LINE_END_PATTERN.finditer(text)), len(text)]
        self._next_line = 0
        self._open_headings: dict[int, Segment] = {}  # by level
        self._segments: list[Segment] = []

    def segment_document(self) -> list[Segment]:
        tokens = _get_block_parser().parse(_BULLET_PATTERN.sub("-", self._text))
        tree = SyntaxTreeNode([token for token in tokens if token.tag not in ("td", "th") and token.type != "inline"])
        self._add_blocks(tree.children, (), SegmentType.PROSE)
        self._add_skipped_lines(len(self._line_offsets) - 1, ())
        return self._segments

    def _add_blocks(self, nodes: Sequence[SyntaxTreeNode], headers: _Segments, kind: SegmentType) -> None:
        pending_headers: _Segments = ()  # from the previous paragraph; they apply to the next block only
        for node in nodes:
            if node.type in ("bullet_list", "ordered_list"):
                for item in node.children:
                    self._add_blocks(item.children, headers + pending_headers, SegmentType.ITEM)
            elif node.type == "blockquote":
                self._add_blocks(node.children, headers + pending_headers, kind)
            elif node.type == "table":
                self._add_table(node, headers + pending_headers)
            elif node.type == "fence":
                self._add_code_block(self._consume_lines(node, headers))
            elif node.type == "heading":
                self._add_heading(self._consume_lines(node, headers), level=int(node.tag[1]))
            elif node.type == "paragraph":
                span = self._consume_lines(node, headers)
                can_be_heading = kind is SegmentType.PROSE and node is not nodes[-1]
                if not (can_be_heading and _BOLD_HEADING_PATTERN.fullmatch(self._text[slice(*span)].strip())):
                    pending_headers = self._add_paragraph(span, headers, kind, pending_headers)
                    continue
                self._add_heading(span, level=_BOLD_HEADING_LEVEL)
            pending_headers = ()

    def _consume_lines(self, node: SyntaxTreeNode, headers: _Segments) -> Span:
        """Advance past the lines of `node` and return their span."""
        start_line, end_line = node.map or (self._next_line, self._next_line)
        self._add_skipped_lines(start_line, headers)
        self._next_line = end_line
        return self._line_offsets[start_line], self._line_offsets[end_line]

    def _add_skipped_lines(self, end_line: int, headers: _Segments) -> None:
        """Add as prose the lines that belong to no block, such as "2006.", which is parsed as an empty list item."""
        if self._next_line < end_line:
            span = self._line_offsets[self._next_line], self._line_offsets[end_line]
            self._add_paragraph(span, headers, SegmentType.PROSE)

    def _add_segment(self, kind: SegmentType, span: Span, headers: _Segments) -> Segment:
        for header in headers:
            header.is_list_header = True
        self._segments.append(_create_segment(kind, self._text, span, (*self._open_headings.values(), *headers)))
        return self._segments[-1]

    def _add_paragraph(self, span: Span, headers: _Segments, kind: SegmentType, pending: _Segments = ()) -> _Segments:
        """Add a paragraph's sentences below `headers` and `pending`, and return the headers of the next block."""
        item_label: _Segments = ()  # the "Payload" of "- Payload: 50 kg"
        sentence_header: _Segments = ()  # the latest sentence that ends in a colon, or denies what follows
        sentences: list[Segment] = []
        for sentence_span in find_sentence_spans(self._text, span):
            # Prose has no end-of-list marker, so a full sentence ends the scope of a list header.
            if kind is SegmentType.PROSE and sentences and _is_full_sentence(sentences[-1].text):
                pending = tuple(filter(_has_paragraph_scope, pending))
                sentence_header = tuple(filter(_has_paragraph_scope, sentence_header))
            markdown = self._text[slice(*sentence_span)].rstrip("*_")
            is_header = markdown.endswith(":") or _DENIAL_PATTERN.search(markdown) is not None
            ancestors = headers + pending + item_label + (() if is_header else sentence_header)
            sentence = self._add_segment(kind, sentence_span, ancestors)
            if is_header:
                sentence_header = (sentence,)
            elif not sentences and kind is SegmentType.ITEM and (match := _ITEM_LABEL_PATTERN.match(sentence.text)):
                item_label = (Segment(SegmentType.HEADING, sentence.span, match[1]),)
            sentences.append(sentence)
        if sentences and sentences[-1] in sentence_header:
            return item_label + sentence_header
        return item_label or tuple(sentences[:1] if kind is SegmentType.ITEM else ())

    def _add_heading(self, span: Span, *, level: int) -> None:
        self._open_headings = {outer: heading for outer, heading in self._open_headings.items() if outer < level}
        spans = find_sentence_spans(self._text, span)
        if sentences := [self._add_segment(SegmentType.HEADING, sentence_span, ()) for sentence_span in spans]:
            self._open_headings[level] = sentences[-1]

    def _add_code_block(self, span: Span) -> None:
        block = self._text[slice(*span)]
        code = _FENCE_PATTERN.sub("", block).strip("\r\n ")
        self._segments.append(Segment(SegmentType.CODE, (span[0], span[0] + len(block.rstrip())), code))

    def _add_table(self, table: SyntaxTreeNode, headers: _Segments) -> None:
        column_names: dict[int, str] = {}
        for index, row in enumerate(*section.children for section in table.children):
            start, end = self._consume_lines(row, headers)
            line = self._text[start:end]
            span = end - len(line.lstrip("> \t")), start + len(line.rstrip())
            segment = self._add_segment(SegmentType.ROW if index else SegmentType.TABLE_HEADER, span, headers)
            segment.cells = list(self._split_cells(span, column_names))
            if index == 0:
                column_names = dict(enumerate(cell.text for cell in segment.cells))

    def _split_cells(self, row_span: Span, column_names: dict[int, str]) -> Iterator[Cell]:
        for index, match in enumerate(_CELL_PATTERN.finditer(self._text[slice(*row_span)])):
            start, content = row_span[0] + match.end() - len(match[1].lstrip()), match[1].strip()
            yield Cell((start, start + len(content)), strip_markdown(content), column_names.get(index, ""))
