"""Extraction of quantities such as "$4.2 billion", "fewer than twelve lanes" and "20%", without a parser."""

import math
import re
from typing import NamedTuple, override

from text_to_num import Token, find_numbers

from rte.core.judgment import Span
from rte.nlp import units
from rte.nlp.normalization import NormalizedText
from rte.nlp.word_lists import FUNCTION_WORDS

SCALE_FACTORS = {"dozen": 12, "hundred": 100, "thousand": 1e3, "million": 1e6, "billion": 1e9, "trillion": 1e12}
SCALE_FACTORS |= {"k": 1e3, "m": 1e6, "mln": 1e6, "b": 1e9, "bn": 1e9, "bln": 1e9}
ABOUT, ABOVE, AT_LEAST, BELOW, AT_MOST = "about", "above", "at least", "below", "at most"
_BOUNDS = {
    **dict.fromkeys(("about", "around", "roughly", "approximately", "nearly", "almost", "some", "estimated"), ABOUT),
    **dict.fromkeys(("more than", "over", "above", "exceeding"), ABOVE),
    **dict.fromkeys(("at least", "no fewer than", "no less than"), AT_LEAST),
    **dict.fromkeys(("less than", "fewer than", "under", "below"), BELOW),
    **dict.fromkeys(("at most", "up to", "no more than"), AT_MOST),
}
_FRACTIONS = {"half": 0.5, "½": 0.5, "quarter": 0.25, "¼": 0.25, "¾": 0.75}
_SCALE_WORDS = "dozen|hundred|thousand|[mb]illion|trillion"
_QUANTITY_PATTERN = re.compile(
    rf"""
    (?:(?<![^\s(=:≈~])(?<![\d%]\ )(?P<minus>[-−–]|minus\ ))?                  # not the dash of a range
    (?:(?P<currency>[$£€¥₹]|\b(?:USD|EUR|GBP|JPY|INR))\ ?(?P<inner_minus>[-−])?)?
    (?<![\w.])(?<![A-Za-z]-)
    (?:
        (?:(?P<numerator>3|three)[ -])?(?P<fraction>half|quarter|[½¼¾])s?(?:\ of)?(?:[ -]an?)?
        (?=[ -](?:{_SCALE_WORDS})\b)
    |
        (?P<number>\d{{1,3}}(?:,\d{{3}}){{1,6}}|\d{{1,20}})(?:\.(?P<decimals>\d{{1,20}}))?(?!\d)
        (?:st\b|nd\b|rd\b|th\b|(?:[ -]and[ -](?:a|1)[ -]|\ ?(?=[½¼¾]))(?P<added_fraction>half\b|quarter\b|[½¼¾]))?
    )
    (?:[ -]?(?P<scale>{_SCALE_WORDS}|[mb]ln|bn|(?(currency)[kmb]|(?!)))\b)?
    (?(currency)|(?:[ -]?(?P<unit>
        %|per\ ?cent\b
        |(?P<temperature>(?:[°º]\ ?|degrees?\ )(?:[CF]|celsius|centigrade|fahrenheit)\b|[℃℉])
        |(?P<clock>[ap]\.m\b\.?|[ap]m\b)
        |[a-z]+(?:/[a-z]+)?
    ))?)
    """,
    re.VERBOSE | re.IGNORECASE,
)
_FRACTION_PREFIX_PATTERN = re.compile(r"\b(?:half|quarters?|thirds?)(?: of)?(?:[ -]an?)?[ -]$|[½¼¾] ?$", re.IGNORECASE)
_DIFFERENCE_PREFIX_PATTERN = re.compile(
    r"""\b(?:
        by|rose|rises?|risen|fell|falls?|fallen|(?:warm|cool|climb|jump)(?:s|ed)|drop(?:s|ped)?|(?:in|de)creased?
        |(?:rise|fall|drop|increase|decrease|decline|change|difference|warming|cooling)\ of
    )\ $""",
    re.VERBOSE | re.IGNORECASE,
)
_DIFFERENCE_SUFFIX_PATTERN = re.compile(
    r" (?:warmer|cooler|hotter|colder|higher|lower|more|less|rise|drop|increase|(?:of )?(?:warming|cooling)"
    r"|(?:above|below)(?! zero| freezing))\b",
    re.IGNORECASE,
)
_BELOW_ZERO_PATTERN = re.compile(" below zero", re.IGNORECASE)
_ROLE_AND_BOUND_PATTERN = re.compile(
    rf"(?:\b(?P<role>from|to|by) )??(?:\b(?P<bound>{'|'.join(_BOUNDS)}) (?:an? )?|(?P<tilde>~))?(?:US)?$", re.IGNORECASE
)
_MAX_PREFIX_LENGTH = 24
_YEAR_PATTERN = re.compile(r"(?:1[5-9]|20)\d\d(?![\d,.])")
_TOKEN_PATTERN = re.compile(r"[^\W_]+(?:-[^\W\d_]+)?|\S")
_ROUNDING_RELATIVE_TOLERANCE = 0.05
_ENTAILMENT_RELATIVE_TOLERANCE = 0.1
"""Both tolerances apply only to approximate quantities, such as "about 100"."""


class Quantity(NamedTuple):
    """A number with its unit and its bound, as found in a text."""

    value: float
    unit: str
    """A currency sign, "%", the word that follows the number, or empty."""
    surface_form: str
    """The number in digits, with its unit."""
    tolerance: float
    """The largest absolute difference at which another value still rounds to this one."""
    bound: str
    """One of "about", "above", "at least", "below", "at most", or empty for an exact value."""
    role: str
    """The preposition that marks the start, end or size of a change: "from", "to", "by", or empty."""
    span: Span
    """The character span of the bound and the number, and of a currency, percent, temperature or clock unit."""
    is_difference: bool = False
    """Whether it is a temperature difference rather than a temperature."""

    @property
    def is_year(self) -> bool:
        """Whether it is written as a four-digit number from 1500 to 2099."""
        return _YEAR_PATTERN.match(self.surface_form) is not None

    def is_within_tolerance(self, value: float) -> bool:
        """Test whether a value rounds to this quantity.

        Args:
            value: A number in the same unit.

        Returns:
            True if the difference is at most `tolerance`.
        """
        return abs(self.value - value) <= self.tolerance

    def convert_to_unit_of(self, other: Quantity) -> float | None:
        """Convert this value to the unit of another quantity.

        Args:
            other: The quantity to compare with.

        Returns:
            The converted value, or None if the two quantities are not comparable.
        """
        if other.is_difference and not self.is_difference and self.unit != other.unit:
            return None
        return units.convert_value(self.value, self.unit, other.unit, is_difference=self.is_difference)

    def entails(self, other: Quantity) -> bool:
        """Test for entailment between quantities: "more than 200" entails "more than 100".

        Args:
            other: The quantity in the hypothesis.

        Returns:
            True if the units and roles are compatible and this value satisfies the bound of `other`.
        """
        value = self.convert_to_unit_of(other)
        if value is None or (self.role and other.role and self.role != other.role):
            return False
        is_equal = math.isclose(value, other.value, abs_tol=1e-9)
        if other.bound in (ABOVE, AT_LEAST):
            holds_if_equal = other.bound == AT_LEAST or self.bound == ABOVE
            return self.bound not in (BELOW, AT_MOST) and (holds_if_equal if is_equal else value > other.value)
        if other.bound in (BELOW, AT_MOST):
            holds_if_equal = other.bound == AT_MOST or self.bound == BELOW
            return self.bound not in (ABOVE, AT_LEAST) and (holds_if_equal if is_equal else value < other.value)
        if other.bound == ABOUT:
            return abs(value - other.value) <= _ENTAILMENT_RELATIVE_TOLERANCE * abs(other.value)
        return is_equal and self.bound not in (BELOW, AT_MOST)  # "at least ten died" entails "ten died"


class _NumberParserToken(Token):
    """Adapts a string to the token interface of text_to_num."""

    def __init__(self, word: str) -> None:
        self._word = word

    @override
    def text(self) -> str:
        return self._word


def _match_prefix(pattern: re.Pattern[str], text: str, offset: int) -> re.Match[str] | None:
    """Match an end-anchored `pattern` against the characters just before `offset`."""
    return pattern.search(text, max(0, offset - _MAX_PREFIX_LENGTH), offset)


def _convert_number_words(text: str, min_value: float) -> NormalizedText:
    """Replace number words with digits, except a scale word after a number or a fraction: "half a million"."""
    tokens = list(_TOKEN_PATTERN.finditer(text))
    converted, end, starts, edits = "", 0, [], []
    for number in find_numbers([_NumberParserToken(token[0]) for token in tokens], "en", min_value):
        first, last = tokens[number.start], tokens[number.end - 1]
        previous = tokens[number.start - 1] if number.start else None
        follows_number = previous is not None and (previous[0].isdigit() or previous.end() == end)
        follows_fraction = _match_prefix(_FRACTION_PREFIX_PATTERN, text, first.start())
        if not (first[0].lower() in SCALE_FACTORS and (follows_number or follows_fraction)):
            converted += text[end : first.start()]
            starts.append(len(converted))
            converted, end = converted + number.text, last.end()
            edits.append((len(converted), first.start(), end))
    return NormalizedText(converted + text[end:], starts, edits)


def find_quantities(text: str, *, include_one: bool = False) -> list[Quantity]:
    """Find the quantities in a text, whether written in digits or in words.

    Args:
        text: Any string.
        include_one: Whether to include an isolated "one" or "first", which is usually not a quantity.

    Returns:
        The quantities in text order, with spans into `text`.
    """
    normalized = _convert_number_words(text, 0 if include_one else 1.5)
    return [_parse_quantity(match, normalized) for match in _QUANTITY_PATTERN.finditer(normalized.text)]


def _parse_magnitude(match: re.Match[str]) -> tuple[float, float]:
    """Return the unsigned value of a `_QUANTITY_PATTERN` match, and half the size of its last significant digit."""
    scale = SCALE_FACTORS.get((match["scale"] or "").lower(), 1)
    if match["fraction"]:
        return _FRACTIONS[match["fraction"].lower()] * (3 if match["numerator"] else 1) * scale, scale * 0.05
    decimals = match["decimals"] or ""
    value = float(f"{match['number'].replace(',', '')}.{decimals}0")
    if match["added_fraction"]:
        return (value + _FRACTIONS[match["added_fraction"].lower()]) * scale, scale * 0.05
    return value * scale, scale * 0.5 / 10 ** len(decimals)


def _normalize_unit(match: re.Match[str]) -> str:
    if match["temperature"]:
        return "°F" if re.search("f|℉", match["temperature"], re.IGNORECASE) else "°C"
    if match["clock"]:
        return match["clock"].lower().replace(".", "")
    unit = match["currency"] or match["unit"] or ""
    return "" if unit.lower() in FUNCTION_WORDS else units.SIGNS_BY_SPELLING.get(unit.lower(), unit)


def _parse_quantity(match: re.Match[str], normalized: NormalizedText) -> Quantity:
    value, precision = _parse_magnitude(match)
    text, (start, end) = normalized.text, match.span()
    unit, surface_form = _normalize_unit(match), match[0]
    if match["unit"]:
        number_text = surface_form.removesuffix(match["unit"]).rstrip(" -")
        surface_form = surface_form if unit else number_text
        if not (unit in units.SIGNS_BY_SPELLING.values() or match["temperature"] or match["clock"]):
            end = start + len(number_text)
    if match["minus"] or match["inner_minus"] or (match["temperature"] and _BELOW_ZERO_PATTERN.match(text, end)):
        value = -value

    bound = role = ""
    if prefix := _match_prefix(_ROLE_AND_BOUND_PATTERN, text, start):
        role = (prefix["role"] or "").lower()
        if prefix["bound"] and not _YEAR_PATTERN.match(surface_form):
            bound, start = _BOUNDS[prefix["bound"].lower()], prefix.start("bound")
        elif prefix["tilde"]:
            bound = ABOUT
    is_difference = bool(match["temperature"]) and bool(
        _match_prefix(_DIFFERENCE_PREFIX_PATTERN, text, start) or _DIFFERENCE_SUFFIX_PATTERN.match(text, end)
    )
    tolerance = max(precision, abs(value) * _ROUNDING_RELATIVE_TOLERANCE if bound == ABOUT else 0)
    span = normalized.to_original_span(start, end)
    return Quantity(value, unit, surface_form, tolerance, bound, role, span, is_difference)
