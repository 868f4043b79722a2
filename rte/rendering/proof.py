"""Renders the proof of an entailment, or the commitments that fail."""

from markupsafe import Markup

from rte.core.judgment import Judgment
from rte.rendering import html
from rte.rendering.highlights import Highlight, HighlightedPair, split_by_highlights


def render_proof_card(judgment: Judgment, caption: str) -> Markup:
    """Render the proof steps or the failures above the pair.

    Args:
        judgment: A result for which a proof was requested.
        caption: Secondary text at the top of the card.

    Returns:
        A card in which hovering over a step highlights its source spans. Without steps, it gives the reason.
    """
    steps = judgment.proof or judgment.failures
    text_highlights, hypothesis_highlights = [], []
    for group, step in enumerate(steps):
        if judgment.proof:
            text_highlights += [Highlight(span, "supports this step", group) for span in step.in_text]
            hypothesis_highlights += [Highlight(span, "proved by this step", group) for span in step.in_hypothesis]
        else:
            failing_spans = step.failing or step.in_hypothesis
            text_highlights += [Highlight(span, step.problem, group, "against") for span in step.conflicting]
            hypothesis_highlights += [Highlight(span, step.problem, group, "missing") for span in failing_spans]
    text = split_by_highlights(judgment.pair.text, text_highlights, elide=True)
    hypothesis = split_by_highlights(judgment.pair.hypothesis, hypothesis_highlights, elide=True)
    return html.load_macros("proof").render_proof_card(judgment, caption, steps, HighlightedPair(text, hypothesis))
