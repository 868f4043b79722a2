"""Renders the verdict and the evidence of a `Judgment`."""

from markupsafe import Markup

from rte.core.judgment import Judgment, MethodResult
from rte.rendering import alignment, formatting, highlights, html, proof


def render_verdict_card(
    judgment: Judgment, title: str, *, footnote: str = "", is_current: bool = False, disagrees: bool = False
) -> Markup:
    """Render a system's verdict.

    Args:
        judgment: The system's result for one pair.
        title: The system's display name.
        footnote: A caption at the bottom of the card.
        is_current: Shade the card as that of the selected system.
        disagrees: Add a badge that says that the label differs from the selected system's.

    Returns:
        A card with the label and its votes or probabilities.
    """
    return html.load_macros("judgment").render_verdict_card(judgment, title, footnote, is_current, disagrees)


def render_placeholder_card(title: str, status: str, footnote: str) -> Markup:
    """Render the placeholder for a system that has no verdict.

    Args:
        title: The system's display name.
        status: A progress or error message.
        footnote: A caption at the bottom of the card.

    Returns:
        A card that replaces the verdict card.
    """
    return html.load_macros("judgment").render_pending_card(title, status, footnote)


def render_evidence(judgment: Judgment) -> Markup:
    """Render a pair with its evidence highlighted.

    Args:
        judgment: A result of any system.

    Returns:
        One card per voting method, or a single card if the judgment has no methods.
    """
    if not judgment.methods:
        return _render_overview_card(judgment, header="", reasons=judgment.reasons)
    cards = [_render_method_card(judgment, method) for method in judgment.methods.values()]
    group_count = max(len(method.matches) for method in judgment.methods.values())
    return html.load_macros("judgment").render_method_grid(cards, judgment.notes, group_count)


def render_error_card(judgment: Judgment, error_type: str) -> Markup:
    """Render a misclassified pair.

    Args:
        judgment: A result whose pair has a gold label.
        error_type: "false positive" or "false negative".

    Returns:
        A card with the pair's id, task and gold label, the votes or probabilities, and the highlighted evidence.
    """
    pair = judgment.pair
    gold_label = f"gold: {formatting.format_label(pair.three_way or pair.label)}"
    fired_titles = ", ".join(method.title for method in judgment.methods.values() if method.fired)
    details = (f"id {pair.id}", pair.task, gold_label, formatting.format_votes_or_probabilities(judgment), fired_titles)
    tag = html.render_tag(error_type, formatting.get_verdict_css_class(judgment.label))
    header = html.render_block("rte-head", tag, html.render_caption(" · ".join(filter(None, details))))
    return _render_overview_card(judgment, header=header, reasons=())


def _render_overview_card(judgment: Judgment, *, header: str, reasons: tuple[str, ...]) -> Markup:
    """Render the pair once, with the evidence of all methods."""
    pair = highlights.highlight_pair(judgment.pair, judgment.evidence, judgment.unmatched)
    return html.load_macros("judgment").render_overview_card(judgment, pair, header, reasons)


def _render_method_card(judgment: Judgment, method: MethodResult) -> Markup:
    macros = html.load_macros("judgment")
    if method.is_alignment:
        groups = alignment.group_alignment_columns(judgment.pair, method.matches, judgment.unmatched)
        body = macros.render_alignment(groups)
    else:
        body = macros.render_pair(highlights.highlight_pair(judgment.pair, method.matches, judgment.unmatched))
    return macros.render_method_card(method, body)


def render_standalone(judgment: Judgment) -> str:
    """Render a judgment for a notebook.

    Args:
        judgment: A result of any system.

    Returns:
        HTML with the stylesheet, the verdict, the proof if one was requested, and the evidence.
    """
    verdict_card = render_verdict_card(judgment, judgment.system)
    proof_card = "" if judgment.proof is None else proof.render_proof_card(judgment, "")
    return str(html.render_standalone(verdict_card, proof_card, render_evidence(judgment)))
