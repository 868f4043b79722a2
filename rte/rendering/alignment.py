"""Lays out a word alignment as columns, with the text above the hypothesis, that can wrap at any width."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from rte.core.judgment import Match, Span
from rte.core.markup import has_words
from rte.core.pair import Pair
from rte.rendering.highlights import Highlight, TextSegment, highlight_unmatched, make_segment, split_span

_WORD_PATTERN = re.compile(r"\S+")
_MAX_GAP_LENGTH = 20
_EMPTY_CELL = [TextSegment("–")]


class AlignmentColumn(NamedTuple):
    """A cell of the text above a cell of the hypothesis. `is_match` is False in the gaps between matches."""

    text: list[TextSegment]
    hypothesis: list[TextSegment]
    is_match: bool = False


def group_alignment_columns(
    pair: Pair, matches: Sequence[Match], unmatched: Sequence[Span]
) -> list[list[AlignmentColumn]]:
    """Build the columns of an alignment and group those that must not be separated by a line wrap.

    Args:
        pair: The strings that the spans index.
        matches: In the order of both sides, with one span on each.
        unmatched: Spans of the hypothesis that have no counterpart in the text.

    Returns:
        Groups that each contain a word of the hypothesis, so that every wrapped row has one.
    """
    columns: list[AlignmentColumn] = []
    text_offset = hypothesis_offset = 0
    for index, match in enumerate(matches):
        (text_start, text_end), (start, end) = match.text[0], match.hypothesis[0]
        columns += _fill_gap(pair, (text_offset, text_start), (hypothesis_offset, start), unmatched)
        highlights = [Highlight((start, end), match.reason, index)]
        text_cell = [make_segment(pair.text[text_start:text_end], highlights)]
        hypothesis_cell = [make_segment(pair.hypothesis[start:end], highlights)]
        columns.append(AlignmentColumn(text_cell, hypothesis_cell, is_match=True))
        text_offset, hypothesis_offset = text_end, end
    columns += _fill_gap(pair, (text_offset, len(pair.text)), (hypothesis_offset, len(pair.hypothesis)), unmatched)

    groups: list[list[AlignmentColumn]] = []
    for column in columns:
        is_trailing_gap = column.hypothesis is _EMPTY_CELL and column is columns[-1]
        if groups and (groups[-1][-1].hypothesis is _EMPTY_CELL or is_trailing_gap):
            groups[-1].append(column)
        else:
            groups.append([column])
    return groups


def _fill_gap(pair: Pair, text_gap: Span, hypothesis_gap: Span, unmatched: Sequence[Span]) -> list[AlignmentColumn]:
    """Return one column per hypothesis word between two matches. The first also holds the text's gap, abbreviated."""
    text = pair.text[slice(*text_gap)]
    text_cell = [TextSegment(_abbreviate_gap(text))] if has_words(text) else _EMPTY_CELL
    columns = []
    for word in _WORD_PATTERN.finditer(pair.hypothesis, *hypothesis_gap):
        if has_words(word[0]):
            start, end = word.span()
            highlights = highlight_unmatched(span for span in unmatched if start <= span[0] and span[1] <= end)
            columns.append(AlignmentColumn(text_cell, split_span(pair.hypothesis, word.span(), highlights)))
            text_cell = _EMPTY_CELL
    if text_cell is not _EMPTY_CELL:
        columns.append(AlignmentColumn(text_cell, _EMPTY_CELL))
    return columns


def _abbreviate_gap(text: str) -> str:
    words = text.split()
    is_short = len(words) <= 2 or len(text.strip()) <= _MAX_GAP_LENGTH
    return " ".join(words) if is_short else f"{words[0]} … {words[-1]}"
