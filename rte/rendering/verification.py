"""Renders a verified answer for the Verify page, notebooks and the report."""

import heapq
from collections import defaultdict
from collections.abc import Sequence

from markupsafe import Markup

from rte.documents.claims.code_blocks import unwrap_answer
from rte.documents.passages import SourceSpan
from rte.documents.segmentation import strip_markdown
from rte.documents.statements import mask_hidden_text
from rte.rendering import formatting, html
from rte.rendering.documents import Extent, render_document
from rte.rendering.highlights import Highlight
from rte.verification.results import CheckedClaim, Verification
from rte.verification.verifier import Verifier

_VERDICT_CSS_CLASSES = {"supported": "yes", "contradicted": "against", "unsupported": "no"}
_MAX_HEAT_MAP_COLUMNS = 40
_MAX_RENDERED_SOURCES = 5
"""A source that contains evidence is rendered even if it exceeds this count."""
_MAX_TOOLTIP_LENGTH = 200


def get_verdict_symbol(claim: CheckedClaim) -> str:
    """Look up the symbol of a claim's verdict.

    Args:
        claim: A scored claim. The verdict `no_claim` has no symbol.

    Returns:
        "✓", "✗" or "⊘".
    """
    return formatting.CSS_CLASS_SYMBOLS[_VERDICT_CSS_CLASSES[claim.verdict]]


def render_summary(result: Verification) -> Markup:
    """Render the summary line of a verified answer.

    Args:
        result: One answer's claims and verdicts.

    Returns:
        A heading with the number of claims per verdict.
    """
    return html.load_macros("verification").render_summary(result, result.verdict_counts, _VERDICT_CSS_CLASSES)


def render_side_by_side(
    result: Verification, selected_indexes: Sequence[int], extent: Extent = "preview", *, includes_card: bool = False
) -> Markup:
    """Render an answer beside its sources.

    Args:
        result: One answer's claims and verdicts.
        selected_indexes: The claims whose evidence is highlighted, as indexes into `result.claims`. If there is exactly
            one, that claim is also emphasized in the answer.
        extent: How much of each source to render. With "evidence", a source without any is only named.
        includes_card: Whether the first selected claim's card is rendered below the answer.

    Returns:
        A card in which each claim is coloured by its verdict.
    """
    answer_highlights = []
    for index, claim in enumerate(result.claims):
        if claim.score is not None:
            is_only_selection = len(selected_indexes) == 1 and index in selected_indexes
            css_class = _VERDICT_CSS_CLASSES[claim.verdict] + (" picked" if is_only_selection else "")
            tooltip = f"{claim.verdict}, " + ("needs review" if claim.needs_review else f"score {claim.score:.2f}")
            answer_highlights.append(Highlight(claim.span, tooltip, index, css_class))
            failing_spans = claim.failing if claim.has_system_score else ()  # an undecided claim may be true
            answer_highlights += [Highlight(span, "this part fails", css_class="fails") for span in failing_spans]
    source_highlights = defaultdict(list)
    for index in selected_indexes:
        reason = f"evidence for: {result.claims[index].text}"
        for rank, evidence in enumerate(result.claims[index].evidence):
            css_class = "evidence" if rank else "evidence best"
            source_highlights[evidence.source].append(Highlight(evidence.span, reason, index, css_class))

    # Sources with evidence come first, so that it is visible without scrolling.
    names = list(dict.fromkeys([*source_highlights, *result.sources]))
    limit = max(len(source_highlights), {"evidence": 0, "preview": _MAX_RENDERED_SOURCES, "full": len(names)}[extent])
    texts = {name: mask_hidden_text(result.sources[name]) for name in names[:limit]}
    sources = {name: render_document(text, source_highlights[name], extent) for name, text in texts.items()}
    answer = render_document(unwrap_answer(result.answer), answer_highlights)
    card = render_claim_card(result.claims[selected_indexes[0]]) if includes_card and selected_indexes else ""
    macros = html.load_macros("verification")
    return macros.render_side_by_side(answer, card, sources, names[limit:], len(result.claims))


def render_claim_card(claim: CheckedClaim) -> Markup:
    """Render the details of one claim.

    Args:
        claim: A scored claim.

    Returns:
        A card with the verdict, score, remarks, parts and evidence.
    """
    return html.load_macros("verification").render_claim_card(
        claim, _VERDICT_CSS_CLASSES[claim.verdict], _to_plain_text
    )


def render_unchecked_card(result: Verification) -> Markup:
    """Render the parts of an answer that have the verdict "no_claim".

    Args:
        result: One answer's claims and verdicts.

    Returns:
        A card that lists them, or an empty string if there are none.
    """
    texts = [_to_plain_text(claim.text) for claim in result.unchecked_claims]
    return html.load_macros("verification").render_unchecked_card(texts) if texts else Markup()


def _to_plain_text(markdown: str) -> str:
    return " ".join(strip_markdown(markdown).split())


def build_heat_map_rows(verifier: Verifier, result: Verification) -> list[dict[str, object]]:
    """Build the chart data for the lexical overlap between claims and source sentences.

    Args:
        verifier: The verifier that produced `result`.
        result: One answer's claims and verdicts.

    Returns:
        One record per heat map cell. Rows are the scored claims. Columns are the source sentences that are most
        relevant to any claim, with evidence ranked above overlap alone.
    """
    sources = verifier.sources
    claims = [claim for claim in result.claims if claim.score is not None]
    overlaps, evidence_indexes = [], []
    relevance = [0.0] * len(sources.sentences)
    for claim in claims:
        overlap = verifier.compute_overlap(claim)
        spans = (SourceSpan(evidence.source, evidence.span) for evidence in claim.evidence)
        indexes = {*sources.find_overlapping_sentences(span) for span in spans}
        for index in indexes | overlap.keys():
            relevance[index] = max(relevance[index], overlap.get(index, 0) + (1 if index in indexes else 0))
        overlaps.append(overlap)
        evidence_indexes.append(indexes)
    columns = sorted(heapq.nlargest(_MAX_HEAT_MAP_COLUMNS, range(len(relevance)), key=lambda index: relevance[index]))
    return [
        {
            "row": f"Claim {row + 1}",
            "column": str(index + 1),
            "value": overlaps[row].get(index, 0.0),
            "mark": get_verdict_symbol(claim) if index in evidence_indexes[row] else "",
            "row_text": claim.judged_as[:_MAX_TOOLTIP_LENGTH],
            "column_text": sources.get_statement(index).standalone_text[:_MAX_TOOLTIP_LENGTH],
        }
        for row, claim in enumerate(claims)
        for index in columns
    ]


def render_standalone(*results: Verification, extent: Extent = "preview") -> Markup:
    """Render verified answers for a notebook or a report.

    Args:
        *results: One per answer. Those that have an `id` get a heading.
        extent: How much of each source to render.

    Returns:
        The stylesheet and, for each answer, its summary, side-by-side view and claim cards.
    """
    elements = []
    for result in results:
        if result.id is not None:
            elements.append(html.render_heading(f"Answer {result.id}", result.question or ""))
        elements += [html.render_caption(problem) for problem in result.problems]
        elements += [render_summary(result), render_side_by_side(result, range(len(result.claims)), extent)]
        elements += [render_claim_card(claim) for claim in result.claims if claim.score is not None]
        elements.append(render_unchecked_card(result))
    return html.render_standalone(*elements)


def render_report(*results: Verification, include_sources: bool = False) -> str:
    """Render verified answers as a complete HTML document.

    Args:
        *results: One per answer.
        include_sources: Whether to render every source in full, rather than only the evidence and its context.

    Returns:
        A self-contained document, with no scripts or external resources.
    """
    content = render_standalone(*results, extent="full" if include_sources else "evidence")
    return str(html.load_macros("verification").render_report(content))
