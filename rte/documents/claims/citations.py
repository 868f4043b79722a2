"""Removal of citation markers ("[1]") and attribution phrases ("According to the passage") from a claim."""

import re
from collections.abc import Sequence
from pathlib import PurePath
from typing import NamedTuple

from rte.core.markup import has_words
from rte.nlp.word_lists import FUNCTION_WORDS, make_word_set

SOURCE_NOUNS = make_word_set(
    "passage text context document doc source article excerpt information material chunk snippet file reference result"
)
"""Nouns with which an answer refers to its sources."""

# Regex fragments for the patterns below.
_SOURCE_NOUN = rf"(?:{'|'.join(sorted(SOURCE_NOUNS))})s?"
_GENRE_NOUN = r"(?:report|manual|handbook|guide|policy|contract|paper|transcript|table|spreadsheet|pdf|note|data)s?"
_MODIFIER = (
    r"(?:provided|given|above|retrieved|attached|uploaded|sent|supplied|available|shared|search|source"
    r"|first|second|third)"
)
_NUMBER_LIST = r"\d{1,3}(?:\s*(?:,|;|-|–|and|&)\s*(?:[a-z]+\s+)?\d{1,3})*"
_FILE_NAME = r"[\w-]+\.(?:pdf|docx?|txt|md|html?|csv|xlsx?|jsonl?|rtf)\b"
_LOCATOR = r"(?:pp?\.?|pages?|section|§)\s*[\d.–-]+"
_NUMBERED_SOURCE = rf"{_SOURCE_NOUN}[ _:#]*\[?{_NUMBER_LIST}\]?"
_CITED_SOURCE = rf"(?:{_NUMBERED_SOURCE}|{_FILE_NAME})(?:,?\s*{_LOCATOR})?"
_SOURCE_MENTION = (
    rf"(?:{_NUMBERED_SOURCE}|\[{_NUMBER_LIST}\]|(?:the\s+)?{_FILE_NAME}|(?:(?:the|this|these|your)\s+)?"
    rf"(?:{_MODIFIER}\s+)*{_SOURCE_NOUN}(?:\s+(?:you\s+)?{_MODIFIER})?)(?:,?\s*{_LOCATOR})?"
)
_GENRE_MENTION = rf"(?:the|this|your)\s+(?:{_MODIFIER}\s+)?{_GENRE_NOUN}(?:\s+(?:you\s+)?{_MODIFIER})?"
_ATTRIBUTION = r"(?:according to|based (?:\w+ly )?on|as (?:\w+(?:ed|n) )?(?:in|by)|(?:as )?per)"
_REPORTING = r"(?:state|say|mention|note|indicate|explain|report|show|confirm|add|suggest|reveal|specifie|highlight)s?"

_ATTRIBUTION_PATTERNS = (
    re.compile(rf"^(?:{_ATTRIBUTION}|in|from)\s+{_SOURCE_MENTION}\s*[,:]\s*", re.I),
    re.compile(rf"^{_ATTRIBUTION}\s+{_GENRE_MENTION}\s*,\s*", re.I),
    re.compile(rf"^{_SOURCE_MENTION}\s+(?:(?:also|further|\w+ly)\s+)?{_REPORTING}(?:\s+that\b|\s*:)\s*", re.I),
    re.compile(rf"(?:,|(?<!\s))\s++{_ATTRIBUTION}\s+{_SOURCE_MENTION}\s*(?:,|(?=[.!]?$))", re.I),
)
_CITATION_PATTERN = re.compile(
    rf"\s?(?:【[^】]{{1,80}}】|\[\^\w{{1,20}}\]|(?P<numeric>\[{_NUMBER_LIST}\])"
    rf"|[\[(](?:see\s+|{_SOURCE_NOUN}:\s*)?{_CITED_SOURCE}(?:[;,]\s*{_CITED_SOURCE})*[\])])",
    re.IGNORECASE,
)
# The parts of a citation whose digits are not source numbers.
_NON_SOURCE_NUMBER_PATTERN = re.compile(rf"{_FILE_NAME}|\b{_LOCATOR}|【[^】]*】", re.IGNORECASE)
_ENUMERATOR_PATTERN = re.compile(r"(?<!\S)\(?(\d)\) (?=\w)")
_WORD_PATTERN = re.compile(r"[\w$£€]+")
# A bracketed number after one of these words is a quantity, not a citation.
_QUANTITY_CUES = make_word_set("in of by to at for from about than over under is are was were has have had $ £ €")


class StrippedClaim(NamedTuple):
    """A sentence without its attribution, and the names of the sources that the attribution cited."""

    standalone_text: str
    cited: tuple[str, ...]


def strip_attribution(sentence: str, source_names: Sequence[str]) -> StrippedClaim:
    """Remove attribution phrases, citation markers and inline enumerators from a sentence.

    Args:
        sentence: Plain text, without Markdown.
        source_names: In citation order: "[1]" cites the first.

    Returns:
        The capitalised remainder and the cited sources. A number that no source has is cited as "[7]". `sentence`
        is unchanged if no words would remain.
    """
    removed: list[str] = []

    def remove_marker(marker: re.Match[str]) -> str:
        if marker["numeric"] and _is_bracketed_quantity(marker, len(source_names)):
            return marker[0]
        removed.append(marker[0])
        return " " if marker.string[marker.end() : marker.end() + 1].isalnum() else ""

    text = sentence
    for pattern in _ATTRIBUTION_PATTERNS:
        if match := pattern.search(text):
            removed.append(match[0])
            text = text[: match.start()] + text[match.end() :]
    text = _strip_enumerators(_CITATION_PATTERN.sub(remove_marker, text)).strip()
    if text == sentence.strip() or not has_words(text):
        return StrippedClaim(sentence, ())
    return StrippedClaim(text[0].upper() + text[1:], _resolve_cited_sources(" ".join(removed), source_names))


def is_only_citations(sentence: str) -> bool:
    """Check whether a sentence consists of citation markers alone.

    Args:
        sentence: Plain text, without Markdown.

    Returns:
        True if no word lies outside the markers.
    """
    return not has_words(_CITATION_PATTERN.sub("", sentence))


def is_internal_citation(citation: str, source_text: str) -> bool:
    """Check whether a citation refers to a numbered passage or footnote inside a source.

    Args:
        citation: A number that no source has, such as "[7]".
        source_text: The source's Markdown.

    Returns:
        True if the source has a label such as "[7]" or "Passage 7", or a line that starts with "7.".
    """
    number = citation.strip("[]")
    pattern = rf"\[\^?{number}\\?\]|{_SOURCE_NOUN}[ _:#]*{number}\b|^{number}[.):]"
    return re.search(pattern, source_text, re.IGNORECASE | re.MULTILINE) is not None


def _strip_enumerators(sentence: str) -> str:
    """Remove the numbers of "(1) this and (2) that", which would otherwise be parsed as quantities."""
    numbers = [int(digit) for digit in _ENUMERATOR_PATTERN.findall(sentence)]
    is_enumeration = len(numbers) > 1 and numbers == list(range(1, len(numbers) + 1))
    return _ENUMERATOR_PATTERN.sub("", sentence) if is_enumeration else sentence


def _is_bracketed_quantity(marker: re.Match[str], source_count: int) -> bool:
    """Check whether a number in square brackets is in a position where the sentence requires a number."""
    text, (start, end) = marker.string, marker.span()
    previous_words = _WORD_PATTERN.findall(text[max(0, start - 20) : start])
    if previous_words and previous_words[-1].lower() in _QUANTITY_CUES and text[start - 1] not in ".,;":
        return True
    next_word = re.match(r" ?([a-z]+)", text[end : end + 30])
    modifies_next_word = next_word is not None and next_word[1] not in FUNCTION_WORDS and text[start] == " "
    return modifies_next_word and any(int(number) > source_count for number in re.findall(r"\d+", marker["numeric"]))


def _resolve_cited_sources(citations: str, source_names: Sequence[str]) -> tuple[str, ...]:
    file_names = {name.casefold() for name in re.findall(_FILE_NAME, citations, re.IGNORECASE)}
    citations = _NON_SOURCE_NUMBER_PATTERN.sub("", citations)
    numbers = {int(number) for number in re.findall(r"\d+", citations)}
    for first, last in re.findall(r"(\d+)\s*[-–]\s*(\d+)", citations):
        numbers.update(range(int(first), int(last)))
    if 0 in numbers:  # the numbers are zero-based, or are not source numbers
        numbers.clear()
    numbered = enumerate(source_names, 1)
    names = [name for number, name in numbered if number in numbers or PurePath(name).name.casefold() in file_names]
    return (*names, *(f"[{number}]" for number in sorted(numbers) if number > len(source_names) > 0))
