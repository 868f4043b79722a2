"""Detection from text positions of superscripts, strikeouts, line-end hyphens and unruled cells in a PDF page."""

import re
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate, groupby, pairwise, starmap
from typing import Any

from rte.nlp import wordnet
from rte.nlp.normalization import to_superscript
from rte.nlp.word_lists import FUNCTION_WORDS

type _Edit = tuple[int, int, Callable[[str], str]]
"""Character offsets in the page's text in drawing order, and the function that rewrites those characters."""

_NON_ALPHANUMERIC_PATTERN = re.compile(r"[\W_]+")
_LINE_LABEL_PATTERN = re.compile(r"[-•] |[A-Z]\w+(?: [A-Z]\w+)?: ")
_CONTEXT_LENGTH = 30
_MIN_STRIKE_COVERAGE = 0.75  # of a rule's length by text; a border or gridline extends past the text that it crosses
_MAX_RULE_HEIGHT = 2.5  # in points


def correct_page(pdf: Any, page_index: int, spans: Sequence[Any], markdown: str, word_counts: Counter[str]) -> str:
    """Apply the formatting that only the positions of a page's text show.

    Args:
        pdf: A `pdf_oxide.PdfDocument`.
        page_index: From 0.
        spans: The page's text spans, in drawing order.
        markdown: The page's text, in which each formatted range is located by its letters, digits and context.
        word_counts: Of the whole document, in lower case.

    Returns:
        `markdown` with Unicode superscripts, without struck-out text, and with the hyphen of "re-sign".
    """
    runs = [list(group) for _, group in groupby(spans, lambda span: (round(span.bbox[1]), span.font_size))]
    page_text = "".join(span.text for span in spans)
    table_rows = {_strip_punctuation(line) for line in markdown.split("\n") if line[:1] == "|"}
    edits = [*_find_struck_text(pdf, page_index, spans), *_find_run_edits(runs, word_counts, table_rows)]
    if not edits:
        return markdown
    offsets = [offset for offset, character in enumerate(markdown) if character.isalnum()]
    alphanumerics, characters = _strip_punctuation(markdown), list(markdown)
    for start, end, rewrite in edits:
        target, context_start = page_text[start:end].strip(), max(0, start - _CONTEXT_LENGTH)
        before, key, after = map(
            _strip_punctuation, (page_text[context_start:start], target, page_text[end : end + _CONTEXT_LENGTH])
        )
        for prefix, suffix in ((before, after), (before[-8:], ""), ("", after[:8]), (before[-3:], after[:1])):
            if (
                key
                and (prefix or suffix or not before + after)
                and (index := alphanumerics.find(prefix + key + suffix)) >= 0
            ):
                first, last = offsets[index + len(prefix)], offsets[index + len(prefix) + len(key) - 1] + 1
                first -= markdown[first - 1] == target[0] and not target[0].isalnum()
                while not target[-1].isalnum() and markdown[last : last + 1] in set(target[-3:]) - {" "}:
                    last += 1
                text = rewrite("".join(characters[first:last]))
                is_table_row = markdown[markdown.rfind("\n", 0, first) + 1] == "|"
                if "\n" not in text or (markdown[last : last + 1] == " " and not is_table_row):
                    characters[first:last] = [text] + [""] * (last - first - 1)
                break
    return "".join(characters)


def _strip_punctuation(text: str) -> str:
    return _NON_ALPHANUMERIC_PATTERN.sub("", text)


def _find_run_edits(runs: Sequence[list[Any]], word_counts: Counter[str], table_rows: set[str]) -> Iterator[_Edit]:
    """Find the superscripts, hyphens and paragraph ends among runs of spans that have one baseline and font size."""
    texts = ["".join(span.text for span in run) for run in runs]
    for index, (start, end) in enumerate(pairwise(accumulate(map(len, texts), initial=0))):
        text, next_text = texts[index].rstrip(), "".join(texts[index + 1 : index + 2])
        if table_rows and _strip_punctuation(text) in table_rows:  # a whole row in one run needs no edit
            continue
        neighbors = [run[-1] for run in runs[max(index - 1, 0) : index]]
        neighbors += [run[0] for run in runs[index + 1 : index + 2]]
        if len(text) < _CONTEXT_LENGTH and any(_is_raised(runs[index], neighbor) for neighbor in neighbors):
            yield start, end, to_superscript
        elif text.endswith("-") and (match := re.search(r"([A-Za-z]+)-\n([a-z]+)", f"{text[-40:]}\n{next_text[:40]}")):
            joined = match[1].lower() + match[2]
            is_confirmed = word_counts[joined] > 1 and _is_word(joined)
            if _is_word(match[1].lower()) and _is_word(match[2]) and not is_confirmed:
                yield end, end + len(match[2]), lambda word: f"-{word}"
        if index + 1 < len(runs) and not next_text.lstrip()[:1].islower() and _ends_paragraph(runs, index, next_text):
            yield max(start, end - _CONTEXT_LENGTH), end, lambda line_end: f"{line_end}\n\n"


def _ends_paragraph(runs: Sequence[list[Any]], index: int, next_text: str) -> bool:
    """Check whether a line has cells, or the next is an item or a turn, or its first word would fit on this one."""
    span, next_span = runs[index][-1], runs[index + 1][0]
    if not 0.8 < (span.bbox[1] - next_span.bbox[1]) / (span.font_size or 1) < 2:
        return False
    right_edge = max(run[-1].bbox[0] + run[-1].bbox[2] for run in runs[max(index - 2, 0) : index + 2])
    free_width = right_edge - span.bbox[0] - span.bbox[2]
    if _LINE_LABEL_PATTERN.match(next_text) or any(starmap(is_cell_gap, pairwise(runs[index]))):
        return True
    return free_width > 0.7 * span.font_size * (len(next_text.lstrip().partition(" ")[0]) + 4)


def is_cell_gap(left: Any, right: Any) -> bool:
    """Check for the jump to the right that separates the cells of a row.

    Args:
        left: A text span.
        right: The next one in drawing order.

    Returns:
        True if the gap is about as wide as the font size or more, and they are at most a few lines apart.
    """
    return bool(measure_gap(left, right) > 0.8 * left.font_size > abs(right.bbox[1] - left.bbox[1]) / 5)


def measure_gap(left: Any, right: Any) -> float:
    """Measure the horizontal distance between text spans.

    Args:
        left: Measured from its right edge.
        right: Measured from its left edge.

    Returns:
        Points; negative if they overlap.
    """
    return float(right.bbox[0] - left.bbox[0] - left.bbox[2])


def _is_word(word: str) -> bool:
    return word in FUNCTION_WORDS or bool(wordnet.get_entries(word))


def _is_raised(run: list[Any], neighbor: Any) -> bool:
    size, rise = neighbor.font_size, run[0].bbox[1] - neighbor.bbox[1]
    if not (run[0].font_size < 0.9 * size and 0.15 * size < rise < 0.7 * size):
        return False
    return max(measure_gap(neighbor, run[0]), measure_gap(run[-1], neighbor)) < size


def _find_struck_text(pdf: Any, page_index: int, spans: Sequence[Any]) -> Iterator[_Edit]:
    """Find the characters that a thin horizontal path or a strikeout annotation crosses at mid-height."""
    boxes = (path["rendered_bbox"] for path in pdf.extract_paths(page_index))  # with the stroke width
    rules = [(y + height / 2, x, x + width) for x, y, width, height in boxes if height < _MAX_RULE_HEIGHT < width]
    for annotation in pdf.get_annotations(page_index):
        if annotation["subtype"] == "StrikeOut":
            left, bottom, right, top = annotation["rect"]
            rules += [(bottom + (top - bottom) * step / 50, left, right) for step in range(10, 41)]
    rules.sort()
    ranges: defaultdict[tuple[float, float, float], list[tuple[int, int, float]]] = defaultdict(list)
    for span, offset in zip(spans, accumulate((len(span.text) for span in spans), initial=0), strict=False):
        x, y, _, size = span.bbox
        for rule in rules[bisect(rules, (y + 0.18 * size,)) : bisect(rules, (y + 0.45 * size,))]:
            edges = list(accumulate(span.char_widths, initial=x))
            start, end = bisect(edges, rule[1] - size / 5), bisect(edges, rule[2] + size / 5) - 1
            if start < end:
                ranges[rule].append((offset + start, offset + min(end, len(span.text)), edges[end] - edges[start]))
    for (_, left, right), struck_ranges in ranges.items():
        if sum(width for _, _, width in struck_ranges) > _MIN_STRIKE_COVERAGE * (right - left):
            yield from ((start, end, partial(re.sub, r"[^|\n]", "")) for start, end, _ in struck_ranges)


def split_unruled_cells(pdf: Any, page_index: int) -> Iterator[tuple[str, list[str]]]:
    """Find the column names that were read as one cell because no rule separates them.

    Args:
        pdf: A `pdf_oxide.PdfDocument`.
        page_index: From 0.

    Yields:
        A cell's text, and its words grouped by the column below them, if more than a space separates the groups.
    """
    words = pdf.extract_words(page_index)
    for upper_row, lower_row in (*pairwise(table["rows"][:6]) for table in pdf.extract_tables(page_index)):
        edges = sorted(cell["bbox"][0] for cell in lower_row["cells"] if cell.get("bbox"))
        for cell in upper_row["cells"]:
            x, y, width, height = cell.get("bbox") or (0, 0, 0, 0)
            cell_words = [
                word for word in words if x <= word.bbox[0] < x + width and y - 1 <= word.bbox[1] < y + height
            ]
            columns = groupby(cell_words, lambda word, edges=edges: bisect(edges, word.bbox[0] + word.bbox[2] / 2))  # type: ignore[misc]
            groups = [list(group) for _, group in columns]
            gaps = (measure_gap(left[-1], right[0]) for left, right in pairwise(groups))
            if all(gap > 0.4 * cell_words[0].bbox[3] for gap in gaps):
                yield cell["text"], [" ".join(word.text for word in group) for group in groups]
