"""Detects claims that an entailment system cannot decide, because they need counting, comparison or calculation.

A rule here can only withhold support. It applies where the claim's count, rank or date is not stated in the evidence,
but could follow from it.
"""

import re
from enum import StrEnum, auto

lazy import lemminflect

from rte.documents.bm25 import extract_terms, normalize_term
from rte.documents.claims.claim import Claim
from rte.documents.passages import Passage
from rte.inference.claim_scoring import ClaimScore
from rte.nlp import grammar, lexicon, units
from rte.nlp.parsing import parse_texts
from rte.nlp.quantities import Quantity, find_quantities


class ReviewReason(StrEnum):
    """Why a claim needs review. With any reason but `UNCERTAIN`, its verdict is "unsupported"."""

    UNCERTAIN = auto()
    COUNT = auto()
    COMPARISON = auto()
    DATE_TIME = auto()
    USER_FACTS = auto()
    INCOMPLETE_ANSWER = auto()
    UNSTATED_LINK = auto()
    RETRACTED = auto()
    CONFLICT = auto()


_MAX_COUNT = 20
_SUPERLATIVE_PATTERN = re.compile(
    r"(?:(?<=\bthe )|(?<='s )|(?<=\bis ))(?:(?:most|least) [a-z]+|[a-z]+est\b)", re.IGNORECASE
)
_COMPARATIVE_PATTERN = re.compile(r"\b(?:[a-z]+er|more|less)(?=(?: [\w-]+){,6} than (?!\W?\d))", re.IGNORECASE)
_THRESHOLD_PATTERN = re.compile(
    r"\b(?:within|up to|at (?:least|most)|over|under|above|below|(?:more|less|fewer) than|maximum|minimum)\b"
    r"|\d\+|\b(?:or|and) (?:later|newer|higher|older|more|less|fewer|above)\b",
    re.IGNORECASE,
)
# The two sides of a purpose, a means or a cause.
_LINK_PATTERN = re.compile(
    r"(?:^|: )To ([^,]+), (.+)|^(.+) (?:by (?=[a-z]+ing )|because |due to |caused by |means |causes )(.+)"
)
_RETRACTION_PATTERN = re.compile(
    r"\b(?:no longer|myths?|untrue|are false|not true|obsolete|outdated|superseded|repealed|withdrawn)\b", re.IGNORECASE
)
_MONTHS = "January|February|March|April|May|June|July|August|September|October|November|December"
_TIME_POINT_PATTERN = re.compile(
    rf"\b(?:\d{{1,2}}(?:st|nd|rd|th)? )?(?:{_MONTHS})(?: \d{{1,2}}(?:st|nd|rd|th)?\b)?|\b[A-Z][a-z]{{2,5}}day\b"
    r"|\b\d{4}-\d\d-\d\d|\b\d{1,2}:\d\d|\b\d{1,2} ?[apAP]\.?[mM]\b|\b(?:19|20)\d\d\b"
)
_DURATION = r"\w+[ -](?:\w+ )?(?:minute|hour|day|night|week|month|year)s?\b"
_DURATION_PATTERN = re.compile(_DURATION, re.IGNORECASE)
_OFFSET_PATTERN = re.compile(
    rf"\b(?:within|for|every|after|lasts?|lasted|takes?|took|is|runs?) {_DURATION}"
    rf"|{_DURATION} (?:after|before|later|earlier|from|ago|ahead|behind|notice)|\d-(?:minute|hour|day|week|month|year)",
    re.IGNORECASE,
)


def find_undecidable_reason(score: ClaimScore, *, is_entailed: bool) -> ReviewReason | None:
    """Check whether a claim needs reasoning that was not computed exactly.

    Args:
        score: The claim, with its passages and their derivations.
        is_entailed: Whether the system accepts it.

    Returns:
        The first reason that applies, or None.
    """
    claim, minimal, context = score.claim, score.minimal_passage, score.context_passage
    text = claim.standalone_text
    if is_entailed and _is_retracted(text, minimal):
        return ReviewReason.RETRACTED
    question_terms = extract_terms(text) - extract_terms(claim.text)
    if claim.is_incomplete or (claim.is_short_answer and question_terms.isdisjoint(extract_terms(context.text))):
        return ReviewReason.INCOMPLETE_ANSWER
    if _applies_policy(claim, minimal.text):
        return ReviewReason.USER_FACTS
    if context.derivations or minimal.derivations:
        return None
    if _has_derived_time(text, minimal.text, context.text):
        return ReviewReason.DATE_TIME
    stated, claimed = find_quantities(context.text), find_quantities(text)
    unstated = [
        quantity for quantity in claimed if not any(quantity.is_within_tolerance(other.value) for other in stated)
    ]
    if any(_is_derived_count(quantity, text, context.text, stated) for quantity in claimed):
        return ReviewReason.COUNT
    if _has_derived_rank(text, context.text, stated) or _applies_threshold(text, unstated, minimal.text):
        return ReviewReason.COMPARISON
    return ReviewReason.UNSTATED_LINK if _has_unstated_link(text, minimal) else None


def _is_retracted(claim: str, evidence: Passage) -> bool:
    """Check whether the best statement is below a lead-in such as "These no longer apply", which models ignore."""
    terms = extract_terms(claim)
    statement = max((part.text for part in evidence.parts), key=lambda text: len(terms & extract_terms(text)))
    cue = _RETRACTION_PATTERN.search(statement.rpartition(": ")[0])
    is_affirmative = lexicon.NEGATIONS.isdisjoint(claim.lower().split()) and not _RETRACTION_PATTERN.search(claim)
    return cue is not None and is_affirmative


def _applies_policy(claim: Claim, evidence: str) -> bool:
    """Check whether a claim draws a conclusion from the user's facts, rather than repeating them or the policy."""
    facts = " ".join(claim.user_facts)
    if not facts or extract_terms(claim.standalone_text) <= extract_terms(facts):
        return False
    has_measure = bool(find_quantities(facts) or _TIME_POINT_PATTERN.search(facts))
    claim_values = {quantity.value for quantity in find_quantities(claim.standalone_text)}
    conditions = [quantity.value for quantity in find_quantities(evidence) if quantity.value not in claim_values]
    repeats_condition = _THRESHOLD_PATTERN.search(claim.standalone_text) is not None and bool(claim_values)
    return claim.is_short_answer or (has_measure and bool(conditions) and not repeats_condition)


def _has_derived_time(claim: str, minimal: str, context: str) -> bool:
    """Check for an unstated date next to a stated date and offset, or an unstated duration between stated dates."""
    points, stated_points = (
        _TIME_POINT_PATTERN.findall(minimal),
        list(map(extract_terms, _TIME_POINT_PATTERN.findall(context))),
    )
    if any(
        not any(extract_terms(point) <= stated for stated in stated_points)
        for point in _TIME_POINT_PATTERN.findall(claim)
    ):
        return bool(points) and _OFFSET_PATTERN.search(minimal) is not None
    durations = [*find_quantities(match[0]) for match in _DURATION_PATTERN.finditer(claim)]
    stated_durations = [*find_quantities(match[0]) for match in _DURATION_PATTERN.finditer(minimal)]
    is_stated = all(any(duration.value == other.value for other in find_quantities(context)) for duration in durations)
    return len(points) > 1 and not is_stated and not stated_durations


def _is_derived_count(quantity: Quantity, claim: str, context: str, stated: list[Quantity]) -> bool:
    """Check whether a quantity counts things that the evidence does not count."""
    is_count = quantity.value.is_integer() and 1 < quantity.value <= _MAX_COUNT and not quantity.bound
    is_measure = (
        not (quantity.unit or "count").isalpha()
        or quantity.unit in ("am", "pm")
        or units.parse_unit(quantity.unit) is not None
    )
    if (
        not is_count
        or is_measure
        or any(other.value == quantity.value and other.unit.isalpha() == quantity.unit.isalpha() for other in stated)
    ):
        return False
    nouns = _extract_following_nouns(claim, quantity)
    return bool(nouns) and all(nouns.isdisjoint(_extract_following_nouns(context, other)) for other in stated)


def _extract_following_nouns(text: str, quantity: Quantity) -> set[str]:
    """Return the base form of the first plural among the four words after `quantity`."""
    words = re.match(r"(?: [\w-]+){,4}", text[quantity.span[1] :].lower())
    plurals = (
        word for word in (words[0] if words else "").split() if word.endswith(("s", "people", "men", "children"))
    )
    return set(list(map(normalize_term, plurals))[:1])


def _has_derived_rank(claim: str, context: str, stated: list[Quantity]) -> bool:
    """Check for a superlative or comparative that the evidence lacks, where it has quantities that could be ranked."""
    units_in_use = [quantity.unit for quantity in stated]
    if len(set(units_in_use)) == len(units_in_use):
        return False
    cues = {cue.lower() for pattern in (_SUPERLATIVE_PATTERN, _COMPARATIVE_PATTERN) for cue in pattern.findall(claim)}
    return any(_is_graded(cue) and cue not in context.lower() for cue in cues)


def _is_graded(cue: str) -> bool:
    """Distinguish "cheaper" and "the largest" from "user" and "the forest"."""
    is_analytic = cue.split()[0] in ("more", "less", "most", "least")
    return is_analytic or any(lemma != cue for lemma in lemminflect.getAllLemmas(cue, "ADJ").get("ADJ", ()))


def _applies_threshold(claim: str, unstated: list[Quantity], evidence: str) -> bool:
    """Check whether a claim tests a value against a limit of the evidence, as "3.12" against "3.11 or later"."""
    if _THRESHOLD_PATTERN.search(claim):
        return False
    for limit in find_quantities(evidence):
        is_limit = _THRESHOLD_PATTERN.search(evidence, max(limit.span[0] - 10, 0), limit.span[1] + 12)
        if is_limit and any(quantity.unit == limit.unit for quantity in unstated):
            return True
    return False


def _has_unstated_link(claim: str, evidence: Passage) -> bool:
    """Check whether a claim links two sides that occur only in separate statements with unrelated subjects."""
    if (match := _LINK_PATTERN.search(claim)) is None or len(evidence.parts) < 2:
        return False
    first, second = (extract_terms(side) for side in match.groups() if side is not None)
    terms_by_statement = {part.text: extract_terms(part.text) for part in evidence.parts}
    sides = first - second, second - first
    statements = [max(terms_by_statement, key=lambda text: len(terms_by_statement[text] & side)) for side in sides]
    first_terms, second_terms = (terms_by_statement[text] for text in statements)
    is_linked = any(terms & sides[0] and terms & sides[1] for terms in terms_by_statement.values())
    if is_linked or not (first_terms & sides[0] and second_terms & sides[1]) or first_terms & second_terms:
        return False
    trees = [parses[0].tree for parses in parse_texts(statements).values() if parses]
    subjects = map(grammar.find_subject, trees)
    return all(subject is not None and subject.word.pos != "PRON" for subject in subjects)
