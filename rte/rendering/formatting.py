"""Formats labels, headings and numbers as plain text, for both the terminal and the app."""

from rte.core import rounding
from rte.core.judgment import Judgment, MethodResult, ProofStep
lazy from rte.verification.results import CheckedClaim

CSS_CLASS_SYMBOLS = {"yes": "✓", "no": "✗", "against": "⊘"}
"""The symbol that accompanies each css_class's colour, so that colour is never the only signal."""

_HEADINGS = {
    "accuracy_interval": "95% interval",
    "accuracy_three_way": "Three-way",
    "balanced_accuracy": "Balanced",
    "average_precision": "Avg. precision",
    "predicted_entailment": "Predicted entailment",
    "correct_entailment": "Of those, correct",
    "votes": "Votes needed",
    "failure_interval": "95% interval",
    "is_significant": "Significant",
    "f1": "F1",
    "f1_no_entailment": "F1 of no entailment",
}
_REVIEW_MESSAGES = {
    "uncertain": "on labelled answers, a verdict with this score is often wrong.",
    "count": "the sources do not state this count, and the system cannot count.",
    "comparison": "the sources do not state this comparison, and the system cannot compare values.",
    "date_time": "this date or duration would have to be calculated.",
    "user_facts": "it applies the sources to the user's situation, which the system cannot do reliably.",
    "incomplete_answer": "this short answer could not be turned into a statement about the sources.",
    "unstated_link": "it links two facts that the sources state only separately.",
    "retracted": "the source lists this under a retraction.",
    "conflict": "the sources disagree.",
}


def format_heading(key: str) -> str:
    """Convert a record key to a column heading.

    Args:
        key: A snake_case name. A key with upper-case letters is returned unchanged.

    Returns:
        The entry in `_HEADINGS`, or else the key in sentence case.
    """
    return _HEADINGS.get(key, key.replace("_", " ").capitalize() if key.islower() else key)


def format_value(value: object, *, signed: bool = False) -> str:
    """Format a table cell.

    Args:
        value: Any value. A tuple is formatted as a range.
        signed: Prefix a positive float with "+".

    Returns:
        Three decimals for a float, thousands separators for an int, "yes" or "no" for a bool, and a dash for None.
    """
    if value is None:
        return "–"
    if isinstance(value, tuple):
        return "–".join(map(format_value, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    return rounding.format_rate(value, signed=signed) if isinstance(value, float) else str(value)


def format_label(name: str | None) -> str:
    """Format a label for display.

    Args:
        name: A two-way or three-way label, or None for an unlabelled pair.

    Returns:
        The label with spaces for underscores, or "no label".
    """
    return (name or "no label").replace("_", " ")


def get_verdict_css_class(label: str | None, three_way: str | None = None) -> str:
    """Select the CSS class that colours a verdict.

    Args:
        label: The two-way label.
        three_way: The three-way label, if the system gives one.

    Returns:
        "yes" for entailment, "against" for contradiction, and otherwise "no".
    """
    if label == "entailment":
        return "yes"
    return "against" if three_way == "contradiction" else "no"


def format_verdict(judgment: Judgment) -> str:
    """Format a judgment's label.

    Args:
        judgment: A result of any system.

    Returns:
        The two-way label, with the three-way label if it differs, as in "No entailment (contradiction)".
    """
    two_way = format_label(judgment.label).capitalize()
    return two_way if judgment.three_way in (None, judgment.label) else f"{two_way} ({judgment.three_way})"


def format_votes_or_probabilities(judgment: Judgment) -> str:
    """Format the numbers that determine a verdict.

    Args:
        judgment: A result of any system.

    Returns:
        The vote counts for a voting system, and otherwise the class probabilities.
    """
    if judgment.cutoff is None:
        return f"{judgment.votes} of {len(judgment.methods)} votes, {judgment.votes_needed} needed"
    decimals = rounding.get_display_precision(judgment.score, judgment.cutoff)
    probabilities = judgment.probabilities or {"entailment": judgment.score}
    return ", ".join(f"{name} {probability:.{decimals}f}" for name, probability in probabilities.items())


def format_score_and_cutoff(score: float, cutoff: float, *, min_decimals: int = 2) -> tuple[str, str]:
    """Format a score and its cut-off with enough decimals to show which is larger.

    Args:
        score: From 0 to 1.
        cutoff: The threshold that `score` is compared with.
        min_decimals: The precision used when it already distinguishes them.

    Returns:
        The score and the cut-off, with the same precision.
    """
    decimals = rounding.get_display_precision(score, cutoff, min_decimals=min_decimals)
    return f"{score:.{decimals}f}", f"{cutoff:.{decimals}f}"


def format_cutoff_comparison(method: MethodResult) -> str:
    """Format a method's score against its cut-off.

    Args:
        method: One voter's result. An abstention is formatted as a score of 0.

    Returns:
        An inequality, as in "0.67 < cut-off 0.75".
    """
    score, cutoff = format_score_and_cutoff(method.score or 0, method.cutoff)
    return f"{score} {'≥' if method.fired else '<'} cut-off {cutoff}"


def format_location(document: str, page: int | None) -> str:
    """Format the location of a sentence.

    Args:
        document: The document's name.
        page: The page number, or None for a format without pages.

    Returns:
        A string such as "report.pdf, page 3".
    """
    return document if page is None else f"{document}, page {page}"


def format_claim_notes(claim: CheckedClaim) -> list[str]:
    """List the notes that are displayed with a claim's verdict.

    Args:
        claim: A verified claim.

    Returns:
        Lines for a review's reason, the text that was judged if it differs from the claim, premises from the question,
        any arithmetic, and an incorrect citation.
    """
    remarks = [f"Needs review: {_REVIEW_MESSAGES[claim.review_reason]}"] if claim.review_reason else []
    remarks += [f"Judged as: {claim.judged_as}"] if claim.judged_as.split() != claim.text.split() else []
    remarks += [f"From the question: {sentence}" for sentence in claim.user_facts]
    remarks += [f"Working: {sentence}" for sentence in claim.working]
    if claim.miscited:
        remarks.append(f"Miscited: it does not follow from {' and '.join(claim.cited)}.")
    return remarks


def format_proof_heading(judgment: Judgment) -> str:
    """Select the heading of a judgment's proof or failures.

    Args:
        judgment: A result for which a proof was requested.

    Returns:
        The heading or, if there are neither proof steps nor failures, a sentence that gives the reason.
    """
    if judgment.proof:
        return "The proof"
    if judgment.failures:
        return "What fails"
    if judgment.cutoff is None:
        return "A vote gives no proof: its methods' matches are all its reasons."
    if judgment.label == "entailment":
        return "No proof was found. The verdict rests on the pair as a whole: no few commitments were enough."
    return "No part that fails could be singled out."


def format_premise_caption(step: ProofStep) -> str:
    """Format the caption that precedes a step's premise.

    Args:
        step: A proof step or a failure.

    Returns:
        A phrase with the confidence for a proof step, or a fixed label for a failure.
    """
    return "Closest in the text" if step.problem else f"follows, with confidence {step.score:.2f}, from"
