"""Typographic normalization, with a mapping back to the character offsets of the original string."""

import html
import re
import unicodedata
from bisect import bisect_right
from dataclasses import dataclass

from rte.core.markup import BLOCK_TAG_PATTERN, ENTITY_PATTERN, TAG_PATTERN

_ASCII_PUNCTUATION_TABLE = str.maketrans("‘’‚′ʼ´`“”„″‐‑−", "'''''''\"\"\"\"---")
_INVISIBLE_CHARACTERS = "\u00ad\u200b\u2060\ufeff"
SUPERSCRIPT_DIGITS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_SUPERSCRIPT_TABLE = str.maketrans("0123456789+-−–()", f"{SUPERSCRIPT_DIGITS}⁺⁻⁻⁻⁽⁾")
_NUMERIC_SUPERSCRIPT_PATTERN = re.compile(r"[\d+−–(), -]*")
_POWER_BASE_PATTERN = re.compile(r"(?<![\w.,])(?:10|2)\Z")
_UNIT_BASE_PATTERN = re.compile(r"(?<![^\W\d])(?:[^\W\d]|[cdkm]m|ft|mi|yd)\Z")
_REPLACEABLE_PATTERN = re.compile(
    rf"(?P<escape>{ENTITY_PATTERN.pattern})"
    rf"|(?P<superscript><sup>[\d,+−–-]{{1,20}}</sup>|[⁻⁽]?[{SUPERSCRIPT_DIGITS}](?:[,⁻]?[{SUPERSCRIPT_DIGITS}⁾])*)"
    r"|(?P<checkbox>(?:☐|(?<!\S)\[ \])(?= ?\w))"
    rf"|(?P<whitespace>(?:\s|{TAG_PATTERN.pattern}){{2,}}+|{TAG_PATTERN.pattern}|[^\S ]|^ )"
    rf"|[{_INVISIBLE_CHARACTERS}]+"
    r"|(?P<punctuation>(?:[^\w\s<&]|_){20,}+)"  # a horizontal rule or a repeated key
    r"|\w[\u0300-\u036f]+"  # a letter with combining accents
    r"|[\ufb00-\ufb06₀-₉]"  # ligatures and subscripts
)
_PUNCTUATION_RUN_PATTERN = re.compile(r"[^A-Za-z0-9 ]{20}")


@dataclass(frozen=True, slots=True)
class NormalizedText:
    """A text with single spaces, ASCII quotes, composed accents, and no escapes, tags or long punctuation runs."""

    text: str
    _starts: list[int]
    """The start offset of each replacement in `text`."""
    _edits: list[tuple[int, int, int]]
    """For each replacement: its end in `text`, and its start and end in the original."""

    def to_original_span(self, start: int, end: int) -> tuple[int, int]:
        """Map a span of `text` to the original string.

        Args:
            start: The first character offset in `text`.
            end: The exclusive end offset.

        Returns:
            The start and end offsets in the original. A span inside a replacement maps to all that it replaced.
        """
        if not self._edits:
            return start, end
        return self._map_character(start)[0], self._map_character(end - 1)[1]

    def _map_character(self, offset: int) -> tuple[int, int]:
        index = bisect_right(self._starts, offset) - 1
        if index < 0:
            return offset, offset + 1
        end, original_start, original_end = self._edits[index]
        if offset < end:
            return original_start, original_end
        return original_end + offset - end, original_end + offset - end + 1


def normalize_text(text: str) -> NormalizedText:
    """Normalize whitespace, quotes, dashes, accents, ligatures and superscripts, and remove HTML markup.

    Args:
        text: Any string.

    Returns:
        The normalized text with its offset mapping.
    """
    if _is_normalized(text):
        return NormalizedText(text, [], [])
    starts: list[int] = []
    edits: list[tuple[int, int, int]] = []
    shift = 0

    def replace_match(match: re.Match[str]) -> str:
        nonlocal shift
        original, replacement = match.group(), _get_replacement(match)
        starts.append(match.start() + shift)
        edits.append((match.start() + shift + len(replacement), *match.span()))
        shift += len(replacement) - len(original)
        return replacement

    normalized = _REPLACEABLE_PATTERN.sub(replace_match, text).translate(_ASCII_PUNCTUATION_TABLE)
    return NormalizedText(normalized, starts, edits)


def _is_normalized(text: str) -> bool:
    """Fast path that most sentences take. False means that the text may need normalization."""
    if not (text.isascii() and text.isprintable()) or text.startswith(" "):
        return False
    return not any(marker in text for marker in ("&", "<", "`", "  ", "[ ]")) and not _PUNCTUATION_RUN_PATTERN.search(
        text
    )


def _get_replacement(match: re.Match[str]) -> str:
    original = match.group()
    if match.lastgroup == "escape":
        return html.unescape(re.sub("^&(?:amp;)+(?=.)", "&", original))
    if match.lastgroup == "superscript":
        return _spell_superscript(original, prefix=match.string[max(0, match.start() - 4) : match.start()])
    if match.lastgroup == "checkbox":
        return "No, not"  # models ignore an empty box, and read its label as a fact
    if match.lastgroup == "whitespace":
        separates_words = bool(BLOCK_TAG_PATTERN.search(original) or TAG_PATTERN.sub("", original))
        return " " if separates_words and match.start() else ""
    if match.lastgroup == "punctuation":
        return original[:2] + original[-1]
    return unicodedata.normalize("NFKC", original.strip(_INVISIBLE_CHARACTERS))


def _spell_superscript(superscript: str, *, prefix: str) -> str:
    """Spell an exponent, and drop a footnote mark. Tokenizers would join either to the number before it."""
    digits = unicodedata.normalize("NFKC", TAG_PATTERN.sub("", superscript)).replace("−", "-")
    if _UNIT_BASE_PATTERN.search(prefix):
        return digits
    if _POWER_BASE_PATTERN.search(prefix) or (prefix[-1:].isdigit() and digits[0] == "-"):
        return f"^{digits}"
    return "" if prefix else f"[{digits}]"


def to_superscript(text: str) -> str:
    """Write raised text so that it cannot join the number or word before it.

    Args:
        text: The plain text of a superscript.

    Returns:
        Unicode superscripts for a number. An ordinal suffix or a symbol is unchanged, and other text follows "^".
    """
    if _NUMERIC_SUPERSCRIPT_PATTERN.fullmatch(text):
        return text.translate(_SUPERSCRIPT_TABLE)
    return f"^{text}" if text[0].isalnum() and text.strip().lower() not in ("st", "nd", "rd", "th") else text


def extract_alphanumerics(text: str) -> str:
    """Reduce a text to a key that ignores case, whitespace, punctuation and markup.

    Args:
        text: Any string.

    Returns:
        Its normalized, case-folded letters and digits.
    """
    return "".join(filter(str.isalnum, normalize_text(text).text.casefold()))
