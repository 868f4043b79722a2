"""Splits strings into highlighted segments. Hovering uses only CSS, so it also works in notebooks and saved reports."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from rte.core.judgment import Match, Span
from rte.core.pair import Pair

_CONTEXT_LENGTH = 160
"""The maximum number of characters retained at each end of an elided segment."""


class Highlight(NamedTuple):
    """A span to highlight.

    Attributes:
        reason: The tooltip.
        group: Hovering over a highlight emphasizes all others of its group in the same card.
        css_class: Space-separated CSS classes of the `<mark>` element.
    """

    span: Span
    reason: str
    group: int | None = None
    css_class: str = ""


class TextSegment(NamedTuple):
    """A substring whose characters all have the same highlights. `tooltip` is empty if they have none."""

    text: str
    classes: str = ""
    tooltip: str = ""


class HighlightedPair(NamedTuple):
    """The segments of both sides of a pair."""

    text: list[TextSegment]
    hypothesis: list[TextSegment]


def split_by_highlights(text: str, highlights: Iterable[Highlight], *, elide: bool = False) -> list[TextSegment]:
    """Split a string at every highlight boundary.

    Args:
        text: The string that the spans index.
        highlights: In any order. They may overlap.
        elide: Replace the middle of each long segment that has no highlight with "[…]".

    Returns:
        Consecutive segments that do not overlap.
    """
    by_start, by_end = defaultdict(list), defaultdict(list)
    for highlight in highlights:
        by_start[highlight.span[0]].append(highlight)
        by_end[highlight.span[1]].append(highlight)
    active: dict[Highlight, None] = {}
    segments = []
    for start, end in pairwise(sorted({0, len(text), *by_start, *by_end})):
        active |= dict.fromkeys(by_start[start])
        for highlight in by_end[start]:
            active.pop(highlight, None)
        if active:
            segments.append(make_segment(text[start:end], list(active)))
        else:
            segments.append(TextSegment(_elide_middle(text[start:end]) if elide else text[start:end]))
    return segments


def split_span(text: str, span: Span, highlights: Iterable[Highlight]) -> list[TextSegment]:
    """Split one span of a string at every highlight boundary.

    Args:
        text: The string that `span` and the highlights index.
        span: The range to split.
        highlights: Each is clipped to `span`, or ignored if it is outside it.

    Returns:
        Consecutive segments that cover `span`.
    """
    start, end = span
    clipped = [
        highlight._replace(span=(max(highlight.span[0], start) - start, min(highlight.span[1], end) - start))
        for highlight in highlights
        if highlight.span[0] < end and start < highlight.span[1]
    ]
    return split_by_highlights(text[start:end], clipped)


def make_segment(text: str, highlights: Sequence[Highlight]) -> TextSegment:
    """Create one highlighted segment.

    Args:
        text: The segment's characters.
        highlights: Those that cover all of `text`. Their spans are not read.

    Returns:
        A segment with the distinct CSS classes and reasons of `highlights`.
    """
    group_classes = [f"m{highlight.group}" for highlight in highlights if highlight.group is not None]
    css_classes = [highlight.css_class for highlight in highlights if highlight.css_class]
    reasons = dict.fromkeys(highlight.reason for highlight in highlights)
    return TextSegment(text, " ".join(dict.fromkeys(group_classes + css_classes)), "; ".join(reasons))


def _elide_middle(text: str) -> str:
    if len(text) < 4 * _CONTEXT_LENGTH:
        return text
    prefix, _, _ = text[:_CONTEXT_LENGTH].rpartition(" ")
    _, _, suffix = text[-_CONTEXT_LENGTH:].partition(" ")
    return f"{prefix} […] {suffix}"


def highlight_unmatched(spans: Iterable[Span]) -> list[Highlight]:
    """Create the highlights of hypothesis words that have no counterpart in the text.

    Args:
        spans: Offsets in the hypothesis.

    Returns:
        One highlight per span, with no hover group.
    """
    return [Highlight(span, "nothing in the text matches this", css_class="missing") for span in spans]


def highlight_pair(pair: Pair, matches: Sequence[Match], unmatched: Sequence[Span]) -> HighlightedPair:
    """Highlight the matches on both sides of a pair.

    Args:
        pair: The strings that the spans index.
        matches: The index of each is its hover group.
        unmatched: Spans of the hypothesis that have no counterpart in the text.

    Returns:
        The text with its long unhighlighted segments elided, and the complete hypothesis.
    """
    text_highlights, hypothesis_highlights = [], []
    for group, match in enumerate(matches):
        text_highlights += [Highlight(span, match.reason, group) for span in match.text]
        hypothesis_highlights += [Highlight(span, match.reason, group) for span in match.hypothesis]
    hypothesis_segments = split_by_highlights(pair.hypothesis, hypothesis_highlights + highlight_unmatched(unmatched))
    return HighlightedPair(split_by_highlights(pair.text, text_highlights, elide=True), hypothesis_segments)
