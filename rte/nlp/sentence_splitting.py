"""Rule-based sentence splitting. It needs no model and is fast enough for a whole collection."""

import re

from rte.core.judgment import Span
from rte.core.markup import BLOCK_TAG_PATTERN, TAG_PATTERN
from rte.nlp.word_lists import FUNCTION_WORDS, make_word_set

_TITLES = make_word_set(
    "mr mrs ms dr prof st mt ft gen gov sen rep rev lt col sgt capt cmdr adm maj pres hon messrs vs v e.g i.e cf "
    "approx ca"
)
_ABBREVIATIONS = make_word_set(
    "jan feb mar apr jun jul aug sep sept oct nov dec inc corp co ltd bros jr sr etc al dept univ ave blvd rd "
    "calif fla conn colo ariz mich minn tenn okla ph.d"
)
_NUMBER_PREFIXES = make_word_set("no nos fig figs vol pp p art sec ch eq ref tel est")
_INITIALS_PATTERN = re.compile(r"(?:[^\W\d]\.)*[^\W\d]")

# A letter after one of these nouns is a label, not an initial: "vitamin C. Doctors agree".
_LETTER_LABEL_PATTERN = re.compile(
    r"\b(?:vitamin|hepatitis|type|plan|grade|group|class|option|appendix|figure|table|section|part|phase|series|"
    r"exhibit|model|block|gate|war) $",
    re.IGNORECASE,
)

_CITATION_PATTERN = r"(?: ?\[(?:\^|[A-Za-z]{3,9} ?)?\d[\d, –-]{0,20}\]| ?【[^】]{1,80}】|[⁰¹²³⁴-⁹,]{0,9}[⁰¹²³⁴-⁹])"
_BOUNDARY_CANDIDATE_PATTERN = re.compile(
    r"(?P<ellipsis>\.(?: \.){2}(?! \.))"
    rf"""|(?<![.!?…])(?:\.(?: \.){{3}}|[.!?…]++)["'”’)\]*_]*+{_CITATION_PATTERN}*+(?=\s)"""
    r"|(?P<unspaced>(?<=[a-z\d)])\.(?=[A-Z][a-z]+ ))"
    r"|[。！？]|\r?\n|\r"
)
_LAST_WORD_PATTERN = re.compile(r"[\w.]*$")
_NEXT_WORD_PATTERN = re.compile(r"\s*+[^\w\s]{0,4}+[ \t]?(\w*)")
LIST_MARKER_PATTERN = re.compile(r"[ \t]*(?:[-*+•–>]|#{1,6}|\(?\d{1,3}[.)]|\(?[a-z]\))[ \t]+")
_TIMESTAMP = r"[\[(]?(?:[\d/.-]{6,10},?[ ])?\d{1,2}(?::\d\d){1,2}(?:[.,]\d+)?(?:[ ]?[AP]M)?[\])]?"
_NAME_WORD = r"[^\W_a-z][\w.'’-]{,30}"
_SPEAKER_NAME = rf"(?!\d){_NAME_WORD}(?:,? (?:v[ao]n |de ?)?{_NAME_WORD}){{,3}}|[@#]?[A-Za-z][\w.@#]{{,40}}"
SPEAKER_PATTERN = re.compile(
    rf"""(?:{_TIMESTAMP}[ \t-]+)? (?:\*\*)?
    (?P<speaker> (?-x:{_SPEAKER_NAME}) | (?<=\*\*) [^*\n]{{1,60}}? (?=:\*\*) )
    (?:[ ]?\([^()\n]{{1,40}}\))? (?:\*\*)?
    (?: (?:[ \t]+{_TIMESTAMP})? : (?:\*\*)? (?:[ \t]+|(?!\S)) | [ \t]+{_TIMESTAMP}[ \t]*(?![^\r\n]) )""",
    re.VERBOSE,
)
"""The label that starts a turn: "Ana:", "[10:02] **Dr. Ruiz** (chair):", or a line such as "Ana Ruiz 0:03"."""
_WRAPPED_LINE_WIDTHS = range(55, 121)

_MAX_CHARACTERS_PER_WORD = 10
_MAX_SENTENCE_WORDS = 100
_CHUNK_PATTERN = re.compile(rf"\S{{1,400}}(?:\s+\S{{1,400}}){{0,{_MAX_SENTENCE_WORDS // 2 - 1}}}")


def count_words(text: str) -> int:
    """Estimate the length of a text in words.

    Args:
        text: Any string.

    Returns:
        The number of whitespace-separated words, or one per `_MAX_CHARACTERS_PER_WORD` characters if that is more.
    """
    return max(len(text.split()), len(text) // _MAX_CHARACTERS_PER_WORD)


def split_bounded_sentences(text: str) -> list[Span]:
    """Split a text into sentences that each fit in a passage.

    Args:
        text: Plain text, Markdown or HTML.

    Returns:
        Character spans in text order. A sentence of over `_MAX_SENTENCE_WORDS` words is split into chunks.
    """
    spans: list[Span] = []
    for start, end in split_sentences(text):
        if end - start > 2 * _MAX_SENTENCE_WORDS and count_words(text[start:end]) > _MAX_SENTENCE_WORDS:
            spans += (chunk.span() for chunk in _CHUNK_PATTERN.finditer(text, start, end))
        else:
            spans.append((start, end))
    return spans


def split_sentences(text: str) -> list[Span]:
    """Split a text into sentences, headings and list items.

    Args:
        text: Plain text, Markdown or HTML.

    Returns:
        Character spans in text order, which cover everything except whitespace and tags.
    """
    if "<" in text:
        text = TAG_PATTERN.sub(_mask_tag, text)
    spans: list[Span] = []
    start = line_start = 0
    is_lowercase = text.islower()
    for mark in _BOUNDARY_CANDIDATE_PATTERN.finditer(text):
        if mark[0][0] in "\r\n":
            is_boundary = _is_line_break_boundary(text, line_start, mark)
            line_start = mark.end()
        else:
            is_boundary = _is_punctuation_boundary(text, start, mark, is_lowercase=is_lowercase)
        if is_boundary:
            _append_trimmed_span(spans, text, start, mark.end())
            start = mark.end()
    _append_trimmed_span(spans, text, start, len(text))
    return spans


def _mask_tag(tag: re.Match[str]) -> str:
    """Replace an HTML tag with whitespace of the same length, which preserves character offsets."""
    filler = "\n" if BLOCK_TAG_PATTERN.fullmatch(tag[0]) else " "
    return filler * len(tag[0])


def _append_trimmed_span(spans: list[Span], text: str, start: int, end: int) -> None:
    sentence = text[start:end]
    if stripped := sentence.strip():
        start += len(sentence) - len(sentence.lstrip())
        spans.append((start, start + len(stripped)))


def _get_next_word(text: str, offset: int) -> str:
    match = _NEXT_WORD_PATTERN.match(text, offset)
    return match[1] if match else ""


def _is_punctuation_boundary(text: str, start: int, mark: re.Match[str], *, is_lowercase: bool) -> bool:
    if mark.lastgroup == "ellipsis":
        return False
    next_word = _get_next_word(text, mark.end())
    match = _LAST_WORD_PATTERN.search(text, max(start, mark.start() - 12), mark.start())
    last_word = match[0].lower() if match else ""
    if mark.lastgroup == "unspaced":  # a missing space, unless it is a name such as ASP.Net
        return next_word.lower() in FUNCTION_WORDS and last_word not in _TITLES
    if mark[0].rstrip(")]") != "." and (next_word.islower() or mark[0].rstrip("\"'”’)]") != "."):
        return is_lowercase or not next_word.islower()
    is_single_letter = len(last_word) == 1 and next_word.istitle()
    if is_single_letter and _LETTER_LABEL_PATTERN.search(text, max(0, mark.start() - 13), mark.start() - 1):
        return True
    if last_word in _TITLES or (last_word in _NUMBER_PREFIXES and next_word[:1].isdigit()):
        return False
    if last_word in _ABBREVIATIONS or _INITIALS_PATTERN.fullmatch(last_word):
        # "in the U.S. The court" ends a sentence; "the U.S. Senate" and "J. A. Smith" do not.
        return len(next_word) > 1 and next_word.istitle() and next_word.lower() in FUNCTION_WORDS
    is_list_number = last_word.isdigit() and len(last_word) < 4 and mark.start() - start < 12
    return not (is_list_number and text[start : mark.start()].strip() == last_word)


def _is_line_break_boundary(text: str, line_start: int, mark: re.Match[str]) -> bool:
    """Return whether a line break ends a sentence, which it does unless the line appears to be hard-wrapped."""
    if text[mark.end() : mark.end() + 80].lstrip(" \t")[:1] in "\r\n|" or LIST_MARKER_PATTERN.match(text, mark.end()):
        return True
    if (label := SPEAKER_PATTERN.match(text, mark.end())) and (
        not label["speaker"].islower() or SPEAKER_PATTERN.match(text, line_start)
    ):
        return True
    line = text[line_start : mark.start()].strip()
    if not line or line[0] in "#|" or line[-1] in ".!?:":
        return line[-1:] != "."  # a full stop has already been classified
    if line[-1] in ",;" or line.rsplit(None, 1)[-1] in FUNCTION_WORDS or _get_next_word(text, mark.end()).islower():
        return False
    return not (len(line) in _WRAPPED_LINE_WIDTHS and _is_hard_wrapped(text, mark.end(), len(line)))


def _is_hard_wrapped(text: str, offset: int, width: int) -> bool:
    """Return whether the lines after `offset` are at most about `width` long, and a nearby line starts in lowercase."""
    next_lines = text[offset : offset + 5 * _WRAPPED_LINE_WIDTHS.stop].splitlines()[:4]
    previous_lines = text[max(0, offset - 4 * _WRAPPED_LINE_WIDTHS.stop) : offset].splitlines()[1:]
    has_continuation = any(line[:1].islower() for line in (*previous_lines, *next_lines))
    return has_continuation and all(len(line) <= width + 15 for line in next_lines)
