"""Derivation of a claim's quantities from a passage's by unit conversion, difference, percentage or sum.

A derivation is an arithmetically true sentence that is added to the passage. It does not state what the quantities
measure, so the system must still verify that the claim refers to them and has the direction of change right.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

from rte.documents.bm25 import extract_terms
from rte.nlp import units
from rte.nlp.quantities import Quantity, find_quantities

_find_quantities_cached = lru_cache(maxsize=5_000)(find_quantities)  # a statement is retrieved for many claims
_MAX_OPERANDS = 30
_CONVERSION_TOLERANCE = 0.005  # relative
# With many operands some result matches by coincidence, so an operation is tried only if the claim has a cue for it.
_CHANGE_CUE_PATTERN = re.compile(
    r"\b(?:by|more|less|fewer|than|up|down|rose|rise|fell|fall|drop\w*|gr[eo]w\w*|[id][ne]creas\w+|declin\w+|gain\w*|"
    r"differen\w+|gap|later|earlier|after|before|sav\w+|extra|left|remain\w*)\b",
    re.IGNORECASE,
)
_SUM_CUE_PATTERN = re.compile(r"\b(?:total\w*|combined|together|altogether|overall|sum|all|both|across)\b", re.I)
_OPERATOR_PATTERN = re.compile(rf"{_CHANGE_CUE_PATTERN.pattern}|{_SUM_CUE_PATTERN.pattern}|\b[bm]illion\b", re.I)
_CLOCK_TIME_PATTERN = re.compile(
    r"(?<![\d:.,])(?P<hour>[0-2]?\d)(?::(?P<minute>[0-5]\d)(?!:?\d))?(?: ?(?P<period>[ap])\.?m\b|(?(minute)|(?!)))",
    re.I,
)
_ANAPHOR_PATTERN = re.compile(r"(?:It|They|That|This)\b")


class Derivation(NamedTuple):
    """One arithmetic step.

    Attributes:
        sentence: The step in words.
        substitution: For a unit conversion, a quantity of the passage and its replacement. Models handle a
            replacement more reliably than an appended sentence.
    """

    sentence: str
    substitution: tuple[str, str] | None = None

    def apply_substitution(self, statement: str) -> str:
        """Replace each occurrence of the converted quantity.

        Args:
            statement: A statement of the passage.

        Returns:
            The rewritten statement, or `statement` itself if there is no substitution.
        """
        if self.substitution is None:
            return statement
        original, replacement = self.substitution
        return re.sub(rf"(?<![\d.,]){re.escape(original)}\b", lambda _: replacement, statement)


def find_derivations(claim: str, passage: str) -> tuple[Derivation, ...]:
    """Derive the quantities of a claim that a passage implies but does not state.

    Args:
        claim: Its quantities are the targets.
        passage: Statements separated by blank lines. The operands come from those that are about `claim`.

    Returns:
        At most one derivation for each target.
    """
    if conversions := _derive_clock_conversions(claim, passage):
        return conversions
    targets = find_quantities(claim) if any(map(str.isdigit, claim)) or _SUM_CUE_PATTERN.search(claim) else []
    if not targets:
        return ()
    statements = passage.split("\n\n")
    quantities = [*_find_quantities_cached(statement) for statement in statements]
    operands, derivations = _select_operands(claim, statements), []
    for target in targets:
        if any(quantity.value == target.value and _are_addable(quantity, target) for quantity in quantities):
            continue
        if source := next((operand for operand in operands if _is_unit_conversion(operand, target)), None):
            derivations.append(_derive_conversion(source, target, claim, passage))
        elif sentence := next(_generate_arithmetic_sentences(target, operands, claim), None):
            derivations.append(Derivation(sentence))
    return tuple(derivations)


def _derive_clock_conversions(claim: str, passage: str) -> tuple[Derivation, ...]:
    """Convert times of day between the 12-hour and the 24-hour clock."""
    targets = [time for time in _CLOCK_TIME_PATTERN.finditer(claim) if time[0] not in passage]
    stated = {_to_minutes(time): time for time in _CLOCK_TIME_PATTERN.finditer(passage)} if targets else {}
    pairs = [(stated[minutes], time) for time in targets if (minutes := _to_minutes(time)) in stated]
    return tuple(
        Derivation(f"{source[0]} is {target[0]}.", (source[0], target[0]))
        for source, target in pairs
        if bool(source["period"]) != bool(target["period"])
    )


def _to_minutes(time: re.Match[str]) -> int:
    hour = int(time["hour"])
    if time["period"]:
        hour = hour % 12 + (12 if time["period"].lower() == "p" else 0)
    return 60 * hour + int(time["minute"] or 0)


def _select_operands(claim: str, statements: Sequence[str]) -> list[Quantity]:
    """Omit a quantity if a comparable one is in a statement that has a strict superset of its words of `claim`.

    For "net income fell", "net income was $76 million" therefore excludes "adjusted income was $94 million".
    """
    claim_words = _extract_lemmas(claim)
    overlaps: list[set[str]] = []
    for statement in statements:
        inherited = overlaps[-1] if overlaps and _ANAPHOR_PATTERN.match(statement) else set()
        overlaps.append(claim_words & _extract_lemmas(statement) | inherited)
    scored_quantities = list(zip(overlaps, map(_find_quantities_cached, statements), strict=True))
    operands = {}
    for overlap, candidates in scored_quantities:
        better_matches = [*quantities for other_overlap, quantities in scored_quantities if overlap < other_overlap]
        for quantity in candidates:
            if not any(_are_addable(quantity, better_match) for better_match in better_matches):
                operands[quantity.surface_form] = quantity
    return list(operands.values())[:_MAX_OPERANDS]


def _extract_lemmas(text: str) -> set[str]:
    """Return the base forms of the content words, except those that only name an operation or a magnitude."""
    return extract_terms(_OPERATOR_PATTERN.sub("", text))


def remove_derived_quantities(claim: str, passage: str) -> str:
    """Build a retrieval query without the quantities that have to be derived, since they match no evidence.

    Args:
        claim: The original query.
        passage: The evidence retrieved so far.

    Returns:
        `claim`, with each quantity that is absent from `passage` replaced by its unit.
    """
    for quantity in find_quantities(claim):
        if quantity.surface_form not in passage:
            claim = claim.replace(quantity.surface_form, quantity.unit)
    return claim


def _derive_conversion(source: Quantity, target: Quantity, claim: str, passage: str) -> Derivation:
    original, converted = source.surface_form, target.surface_form
    replacement = f"{original} ({converted})" if original in claim else converted
    # If the passage spells the number out, it does not contain `original`, and there is nothing to substitute.
    return Derivation(f"{original} is {converted}.", (original, replacement) if original in passage else None)


def _generate_arithmetic_sentences(target: Quantity, operands: Sequence[Quantity], claim: str) -> Iterator[str]:
    """Yield a sentence for each difference, percentage and sum of `operands` that equals `target`."""
    has_change_cue = _CHANGE_CUE_PATTERN.search(claim) is not None
    for small, large in map(sorted, combinations(operands, 2)):
        if not _are_addable(small, large) or small.value == 0:
            continue
        difference = large.value - small.value
        is_year_interval = small.is_year and large.is_year and target.unit.startswith("year")
        has_same_unit = _are_addable(target, small) or (small.unit == "%" and target.unit in ("percentage", "points"))
        if (is_year_interval or (has_change_cue and has_same_unit)) and target.is_within_tolerance(difference):
            yield f"The difference between {large.surface_form} and {small.surface_form} is {target.surface_form}."
        if target.unit == "%" and not small.is_year and small.value > 0:
            if has_change_cue and target.is_within_tolerance(100 * difference / small.value):
                yield f"{large.surface_form} is {target.surface_form} more than {small.surface_form}."
            if has_change_cue and target.is_within_tolerance(100 * difference / large.value):
                yield f"{small.surface_form} is {target.surface_form} less than {large.surface_form}."
            if target.is_within_tolerance(100 * small.value / large.value):
                yield f"{small.surface_form} is {target.surface_form} of {large.surface_form}."
    if _SUM_CUE_PATTERN.search(claim):
        addends = [operand for operand in operands if _are_addable(operand, target) and not operand.is_year]
        for terms in (*combinations(addends, 2), *combinations(addends, 3), addends):
            if len(terms) > 1 and target.is_within_tolerance(sum(term.value for term in terms)):
                yield f"{' plus '.join(term.surface_form for term in terms)} is {target.surface_form} in total."


def _are_addable(first: Quantity, second: Quantity) -> bool:
    """Check for compatible units. Any two counts are compatible; two currencies, or a count and a price, are not."""
    if first.is_year != second.is_year:
        return False
    if not (first.unit or "count").isalpha() or not (second.unit or "count").isalpha():
        return first.unit == second.unit
    return units.parse_unit(first.unit) == units.parse_unit(second.unit)


def _is_unit_conversion(source: Quantity, target: Quantity) -> bool:
    source_unit, target_unit = units.parse_unit(source.unit), units.parse_unit(target.unit)
    if source_unit is None or target_unit is None or source_unit == target_unit:
        return False
    if (value := source.convert_to_unit_of(target)) is None:
        return False
    return target.is_within_tolerance(value) or abs(target.value - value) <= _CONVERSION_TOLERANCE * abs(value)
