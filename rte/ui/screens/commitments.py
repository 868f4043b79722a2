"""The content of the Commitments page."""

from functools import partial

import streamlit as st

from rte.core.judgment import Judgment
from rte.evaluation import recorded_results
from rte.rendering import commitments as view
from rte.rendering import html
from rte.rendering.judgment import render_verdict_card
from rte.systems.commitments import explanation
from rte.systems.commitments.pipeline import Analysis
from rte.ui.components import charts, pair_editor, widgets
from rte.ui.components.display import show_heading, show_html
from rte.ui.state.session_state import SessionState


def render_verdict(state: SessionState, judgment: Judgment) -> None:
    """Render the verdict card and its notes.

    Args:
        state: Supplies the system and settings.
        judgment: The commitment system's judgment of the open pair.
    """
    card = render_verdict_card(judgment, state.system.title, footnote=recorded_results.describe_accuracy(state.system))
    show_html(card, *map(html.render_caption, [pair_editor.describe_pair(judgment, state.settings), *judgment.notes]))


def render_trace(state: SessionState, judgment: Judgment) -> None:
    """Render each step from the extracted commitments to the verdict.

    Args:
        state: Stores which aligned pair is selected.
        judgment: Its `detail` must be an `Analysis`.
    """
    analysis = judgment.detail
    assert isinstance(analysis, Analysis)
    alignment = analysis.alignment
    show_heading("1. What each side commits to", "Hover over a commitment to see the words that it came from.")
    text_card = view.render_commitment_list(analysis, alignment.text, "Text")
    hypothesis_card = view.render_commitment_list(analysis, alignment.hypothesis, "Hypothesis")
    show_html(html.render_block("rte-grid", text_card, hypothesis_card))

    show_heading(
        "2. How well they align",
        ("" if analysis.nli_results else "★ decides the pair. ")
        + f"● is a reciprocal best hit (n = {analysis.classifier.n}); ○ is best one way only. "
        "Rewordings of a commitment in the hypothesis need no support of their own, so they have no row.",
    )
    cells, row_count = view.build_heat_map_rows(analysis), len(alignment.hypothesis.commitments)
    charts.render_chart(charts.build_heat_map, cells, row_count, "Alignment", alt_text="Alignment scores")

    show_heading("3. The matched graphs", "Edges are semantic roles. Matched nodes share a number.")
    selected_index = _render_aligned_pair_picker(state, analysis)
    show_html(view.render_graphs(analysis, analysis.aligned_pairs[selected_index]))

    left, right = st.columns(2, gap="medium")
    with left:
        show_heading(f"4. How the {'model' if analysis.nli_results else 'tree'} decides")
        show_html(html.render_list(explanation.describe_decision_path(analysis)))
    with right:
        show_heading("5. Questions", "What the hypothesis's commitment answers, put to the text.")
        is_supported = judgment.label == "entailment"
        if not analysis.nli_results:
            is_supported = bool(analysis.confidences[selected_index] >= (judgment.cutoff or 0))
        show_html(view.render_questions(analysis, selected_index, is_supported=is_supported))


def _render_aligned_pair_picker(state: SessionState, analysis: Analysis) -> int:
    """Return the selected index into `analysis.aligned_pairs`, which defaults to the deciding pair."""
    indexes = analysis.deciding_index, *analysis.find_best_indexes()
    options = {index: _describe_aligned_pair(analysis, index) for index in indexes}
    if (selected_index := state.cache.get("aligned pair", analysis.alignment)) is None:
        selected_index = analysis.deciding_index
    if len(options) > 1:
        label, on_change = "Pair of commitments", partial(state.cache.set, "aligned pair", analysis.alignment)
        widgets.render_selectbox(label, options, selected_index, on_change, name="hit", label_visibility="collapsed")
    return selected_index


def _describe_aligned_pair(analysis: Analysis, index: int) -> str:
    pair = analysis.aligned_pairs[index]
    hypothesis_id = view.format_commitment_id(analysis.alignment.hypothesis, pair.hypothesis_commitment, "H")
    text_id = view.format_commitment_id(analysis.alignment.text, pair.text_commitment, "T")
    if analysis.nli_results:
        return f"{hypothesis_id} with {text_id}"
    marker = " ★" if index == analysis.deciding_index else ""
    return f"{hypothesis_id} with {text_id}: confidence {analysis.confidences[index]:.2f}{marker}"
