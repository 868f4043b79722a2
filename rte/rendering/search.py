"""Renders search results."""

from markupsafe import Markup

from rte.rendering import html
from rte.verification.search import QueryResult, SearchHit


def render_hit_card(hit: SearchHit, label: str, css_class: str) -> Markup:
    """Render one search hit.

    Args:
        hit: A judged sentence of the collection.
        label: The badge's text, such as "entails".
        css_class: "yes", "no" or "against".

    Returns:
        A card with the sentence in context, its location and the confidence.
    """
    return html.load_macros("search").render_hit_card(hit, label, css_class)


def render_heading(result: QueryResult, sentence_count: int) -> Markup:
    """Render the heading of one query's results.

    Args:
        result: The hits for one hypothesis.
        sentence_count: The size of the whole collection.

    Returns:
        The hypothesis with the counts of entailing, contradicting and judged sentences.
    """
    return html.load_macros("search").render_heading(result, sentence_count)
