"""Renders a Markdown document with its headings, lists and tables, and with highlighted spans."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from markupsafe import Markup

from rte.core.judgment import Span
from rte.documents.segmentation import Segment, SegmentType, segment_markdown
from rte.rendering import html
from rte.rendering.highlights import Highlight, TextSegment, split_span

type Extent = Literal["evidence", "preview", "full"]
"""Only the highlighted segments and their context; that only if the document is long; or everything."""

_MAX_UNELIDED_SEGMENTS = 60
_CONTEXT_SEGMENTS = 2
_INLINE_SYNTAX_PATTERN = re.compile(
    r"\*\*+|__+|`+|(?<![\w*])\*(?=\w)|(?<=[\w.!?:])\*(?![\w*])|\]\([^)\s]*\)|\[(?=[^\]]*\]\()|\\(?=[\W_])"
)
_LIST_MARKER_PATTERN = re.compile(r"(?:^|\n)(?:> ?)*([ \t]*)([-*+•]|\d{1,3}[.)])[ \t]+$")


@dataclass
class _HtmlBlock:
    """A block-level element. A table has `header` and `rows`, a list item `marker` and `depth`, and a gap nothing."""

    kind: Literal["paragraph", "heading", "item", "code", "table", "gap"]
    content: list[TextSegment] = field(default_factory=list)
    marker: str = ""
    depth: int = 0
    header: list[list[TextSegment]] = field(default_factory=list)
    rows: list[list[list[TextSegment]]] = field(default_factory=list)


def render_document(text: str, highlights: Sequence[Highlight], extent: Extent = "full") -> Markup:
    """Render a Markdown document.

    Args:
        text: The Markdown source.
        highlights: Spans of `text`.
        extent: How much of the document to render.

    Returns:
        HTML without inline Markdown syntax, with "[…]" for each elided range.
    """
    segments = segment_markdown(text)
    is_elided = extent == "evidence" or (extent == "preview" and len(segments) > _MAX_UNELIDED_SEGMENTS)
    visible_indexes = _select_visible_indexes(segments, highlights, extent) if is_elided else range(len(segments))
    blocks: list[_HtmlBlock] = []
    offset = 0
    for index, segment in enumerate(segments):
        if index in visible_indexes:
            _append_segment(blocks, text, segment, text[offset : segment.span[0]], highlights)
        elif not blocks or blocks[-1].kind != "gap":
            blocks.append(_HtmlBlock("gap"))
        offset = segment.span[1]
    return html.load_macros("documents").render_document(blocks)


def _select_visible_indexes(segments: Sequence[Segment], highlights: Sequence[Highlight], extent: Extent) -> set[int]:
    """Select each highlighted segment, its context and its table's header; without highlights, the first few."""
    ends = [segment.span[1] for segment in segments]
    indexes: set[int] = set()
    for index in [bisect_left(ends, highlight.span[0] + 1) for highlight in highlights] or [_CONTEXT_SEGMENTS]:
        radius = _CONTEXT_SEGMENTS
        if extent == "evidence" and index < len(segments):
            # The neighbours of a row or list item are other records, not context.
            radius = int(segments[index].kind is SegmentType.PROSE)
            indexes.update(bisect_left(ends, ancestor.span[0] + 1) for ancestor in segments[index].ancestors)
        indexes.update(range(index - radius, index + radius + 1))
        while 0 < index < len(segments) and segments[index].kind is SegmentType.ROW:
            index -= 1
        indexes.add(index)
    return indexes


def _append_segment(
    blocks: list[_HtmlBlock], text: str, segment: Segment, separator: str, highlights: Sequence[Highlight]
) -> None:
    """Extend the last block or append a new one. `separator` is the source between `segment` and the previous one."""
    start, end = segment.span
    highlights = [highlight for highlight in highlights if highlight.span[0] < end and start < highlight.span[1]]

    def split_content(span: Span) -> list[TextSegment]:
        parts = split_span(text, span, highlights)
        return [part._replace(text=_INLINE_SYNTAX_PATTERN.sub("", part.text)) for part in parts]

    last_kind = blocks[-1].kind if blocks else ""
    if segment.kind is SegmentType.TABLE_HEADER:
        blocks.append(_HtmlBlock("table", header=[split_content(cell.span) for cell in segment.cells]))
        if not any(cell.text for cell in segment.cells):
            blocks[-1].header = []
    elif segment.kind is SegmentType.ROW:
        if last_kind == "gap" and len(blocks) > 1:  # elided rows, which must not separate a row from its header
            blocks.pop()
            blocks[-1].rows.append([[TextSegment("[…]")]])
        blocks[-1].rows.append([split_content(cell.span) for cell in segment.cells])
    elif segment.kind is SegmentType.CODE:
        code_start = text.find(segment.text, text.find("\n", start), end)  # -1 if the block contains another fence
        code = split_span(text, (code_start, code_start + len(segment.text)), highlights) if code_start >= 0 else None
        blocks.append(_HtmlBlock("code", code or [TextSegment(segment.text)]))
    elif match := _LIST_MARKER_PATTERN.search(separator):
        indent, marker = match.groups()
        depth = len(indent.expandtabs(4)) // 2
        blocks.append(_HtmlBlock("item", split_content(segment.span), marker if marker[0].isdigit() else "•", depth))
    elif "\n" not in separator and last_kind in ("paragraph", "item", "heading"):
        blocks[-1].content += [TextSegment(" "), *split_content(segment.span)]
    else:
        is_heading = segment.kind is SegmentType.HEADING
        blocks.append(_HtmlBlock("heading" if is_heading else "paragraph", split_content(segment.span)))
