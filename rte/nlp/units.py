"""Units of quantities: currencies and percentages by their signs, and physical units through Pint."""

from functools import cache
from typing import Any

lazy import pint

from rte.resources import cache_directory

CURRENCY_SIGNS = "$£€¥₹"
SIGNS_BY_SPELLING = {
    **dict.fromkeys(("$", "dollar", "dollars", "usd"), "$"),
    **dict.fromkeys(("£", "gbp"), "£"),
    **dict.fromkeys(("€", "euro", "euros", "eur"), "€"),
    **dict.fromkeys(("¥", "yen", "jpy"), "¥"),
    **dict.fromkeys(("₹", "rupee", "rupees", "inr"), "₹"),
    **dict.fromkeys(("%", "percent", "per cent", "pct"), "%"),
}
CLOCK_SUFFIXES = ("am", "pm")

# Pint parses any prefix with any unit, so that "pm" is a picometre and "cats" a hundredth of a technical atmosphere.
# Only the spellings in this allow-list are passed to it.
_UNIT_NAMES = """
    nanometer micrometer millimeter centimeter meter kilometer nanometre micrometre millimetre centimetre metre
    kilometre inch foot yard mile hectare acre milliliter centiliter liter millilitre centilitre litre pint quart gallon
    barrel microgram milligram gram kilogram tonne ton ounce pound stone nanosecond microsecond millisecond second
    minute hour day week fortnight month year decade century knot joule kilojoule calorie kilocalorie watt kilowatt
    megawatt gigawatt horsepower volt kilovolt ampere hertz kilohertz megahertz gigahertz pascal kilopascal kelvin
    bit kilobit megabit gigabit byte kilobyte megabyte gigabyte terabyte
"""
_CASE_INSENSITIVE_SYMBOLS = """
    nm mm cm m km ft yd mi ha ml cl dl l gal mg g kg oz lb ns ms s sec min h hr yr mph kph kJ kcal W kW GW Wh kWh MWh
    GWh TWh hp V kV mAh Hz kHz MHz GHz Pa hPa kPa psi kbps Mbps Gbps
"""
_PINT_NAMES = {
    **{name + ending: name for name in _UNIT_NAMES.split() for ending in ("", "s")},
    **{symbol.lower(): symbol for symbol in _CASE_INSENSITIVE_SYMBOLS.split()},
    **{"inches": "inch", "feet": "foot", "centuries": "century", "kilo": "kg", "kilos": "kg", "mcg": "microgram"},
    **{"lbs": "lb", "kgs": "kg", "kms": "km", "secs": "s", "mins": "min", "hrs": "hr", "yrs": "yr"},
    **{"°c": "degC", "°f": "degF"},
}
_CASE_SENSITIVE_PINT_NAMES = {symbol: symbol for symbol in ("mW", "MW", "mV", "mA", "kB", "MB", "GB", "TB")}
_CASE_SENSITIVE_PINT_NAMES |= {"KB": "kB", "Mb": "megabit", "Gb": "gigabit"}


@cache_directory.synchronized_cache
def _load_registry() -> Any:
    return pint.UnitRegistry()


def _find_pint_name(word: str) -> str | None:
    return _CASE_SENSITIVE_PINT_NAMES.get(word) or _PINT_NAMES.get(word.lower())


@cache
def parse_unit(word: str) -> Any:
    """Parse the name or symbol of a physical unit.

    Args:
        word: A unit such as "km", or a ratio such as "km/h".

    Returns:
        The Pint unit, or None if the spelling is not in the allow-list.
    """
    names = list(map(_find_pint_name, word.split("/")))
    return None if None in names else _load_registry().Unit("/".join(map(str, names)))


def convert_value(value: float, unit: str, target: str, *, is_difference: bool = False) -> float | None:
    """Convert a value between units.

    Args:
        value: The number in `unit`.
        unit: The source unit, as in `Quantity.unit`.
        target: The target unit.
        is_difference: Whether to ignore the offset between temperature scales.

    Returns:
        The converted value, or None if the units are incompatible. If either is empty or is not a known unit, such as
        "people", the value is unchanged.
    """
    if unit == target or not (unit and target):
        return value
    if unit in CLOCK_SUFFIXES or target in CLOCK_SUFFIXES:
        return None
    if unit in SIGNS_BY_SPELLING or target in SIGNS_BY_SPELLING:
        sign, other = (unit, target) if unit in SIGNS_BY_SPELLING else (target, unit)
        is_sterling = sign == "£" and other.lower() in ("pound", "pounds")
        return value if is_sterling or (other not in SIGNS_BY_SPELLING and parse_unit(other) is None) else None
    source_unit, target_unit = parse_unit(unit), parse_unit(target)
    if source_unit is None or target_unit is None:
        return _convert_rate(value, unit, target) if "/" in unit and "/" in target else value
    if source_unit.dimensionality != target_unit.dimensionality:
        return None
    result, zero = (float(_load_registry().Quantity(number, source_unit).m_as(target_unit)) for number in (value, 0))
    return result - zero if is_difference else result


def _convert_rate(value: float, unit: str, target: str) -> float | None:
    """Convert between two rates of the same unlisted quantity, such as dB/km and dB/m."""
    numerator, denominator = unit.lower().split("/")
    target_numerator, target_denominator = target.lower().split("/")
    if (numerator, denominator) == (target_numerator, target_denominator):
        return value
    if numerator != target_numerator or parse_unit(denominator) is None or parse_unit(target_denominator) is None:
        return None
    return convert_value(value, target_denominator, denominator)
