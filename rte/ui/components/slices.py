"""Slice tables for the current dataset: one system's weakest slices on Errors, and two systems' gaps on Results."""

from typing import Any

import pyarrow as pa
import streamlit as st

from rte.evaluation.comparison import Comparison
from rte.evaluation.scored_dataset import ScoredDataset
from rte.evaluation.slicing import Slicer
from rte.rendering import formatting, html
from rte.systems.decision import Decisions
from rte.ui.components import widgets
from rte.ui.components.display import escape_markdown, show_heading, show_html
from rte.ui.state.session_state import SessionState

_MAX_AUTO_TAGGED_PAIRS = 1000
_MAX_DIFFERENCE_ROWS = 12
_NUMBER_FORMATS = {"accuracy": "%.3f", "difference": "%+.3f", "pairs": "%,d"}


def _request_slicer(state: SessionState) -> Slicer | None:
    """Tagging parses every pair, so for a large dataset this renders a button and returns None until it is clicked."""
    dataset = state.dataset
    is_requested = state.errors_page.filter.slices or state.cache.get("tagging requested", dataset)
    if dataset.is_tagged or is_requested or len(dataset.pairs) <= _MAX_AUTO_TAGGED_PAIRS:
        return dataset.get_slicer()
    label, key = f"Find the slices of {len(dataset.pairs):,} pairs", f"tag:{dataset.token}"
    widgets.render_button(label, state.cache.set, "tagging requested", dataset, True, key=key, icon="play_arrow")
    return None


def render_weakest_slices(state: SessionState, scored: ScoredDataset, decisions: Decisions) -> None:
    """Render the ranked slices, each with a button that filters the error list by it.

    Args:
        state: Supplies the dataset and receives the filter.
        scored: The whole dataset, regardless of the filter.
        decisions: The verdicts for `scored`.
    """
    subtitle = "Of the whole set. Significant means worse than chance gives when so many are tried."
    show_heading("Weakest slices", subtitle)
    if (slicer := _request_slicer(state)) is None:
        return
    ranking = slicer.rank_slices(scored.system.name, decisions.entailed != scored.gold)
    if not ranking.slices:
        st.caption("This set is too small to have slices.")
        return
    names = [slice_result.name for slice_result in ranking.slices]
    key = f"slices:{state.dataset.token}:{hash(tuple(names))}"
    button_column = widgets.create_button_column(lambda row: state.update_error_filter(slices=(names[row],)), key)
    columns: dict[str, list[Any]] = {"show": ["Show errors"] * len(names), "Slice": names}
    config = {"show": button_column}
    for field in ("is_significant", "accuracy", "accuracy_interval", "difference", "pairs"):
        heading = formatting.format_heading(field)
        columns[heading] = [formatting.format_value(getattr(slice_result, field)) for slice_result in ranking.slices]
        if field in _NUMBER_FORMATS:  # parsed back, so that they sort numerically but are rounded as elsewhere
            columns[heading] = [float(cell.replace(",", "")) for cell in columns[heading]]
            config[heading] = st.column_config.NumberColumn(format=_NUMBER_FORMATS[field])
    st.dataframe(pa.table(columns), column_config=config, hide_index=True, height=250)
    st.caption(escape_markdown(ranking.summarize()))


def render_slice_differences(state: SessionState, comparison: Comparison) -> None:
    """Render the slices on which two systems' accuracy differs most.

    Args:
        state: Supplies the dataset.
        comparison: Its slices are accessed only once the dataset is tagged.
    """
    show_heading("Slices on which they differ", "The widest gaps. Significance allows for the number of slices.")
    if _request_slicer(state):
        rows = [row for row in comparison.slices[:_MAX_DIFFERENCE_ROWS] if row["difference"]]
        show_html(html.render_table(rows) or html.render_caption("They are equally accurate on every slice."))
