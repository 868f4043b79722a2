"""The content of the Errors page."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from rte.datasets import writers
from rte.evaluation import error_analysis
from rte.evaluation.error_analysis import DISPUTED_LABELS, FALSE_NEGATIVE, FALSE_POSITIVE, ErrorFilter, Mask
from rte.evaluation.scored_dataset import ScoredDataset
from rte.rendering.formatting import format_value
from rte.rendering.judgment import render_error_card
from rte.systems.decision import Decisions
from rte.ui import pair_scoring
from rte.ui.components import charts, downloads, listings, widgets
from rte.ui.components.display import escape_markdown, show_html
from rte.ui.state.page_state import ALL_ERRORS
from rte.ui.state.session_state import SessionState

_CARDS_PER_PAGE = 8


def render_filters(state: SessionState, scored: ScoredDataset, decisions: Decisions) -> Mask:
    """Render the filter widgets and apply the filter.

    Args:
        state: Holds the filter. Conditions that do not apply to this dataset and system are ignored.
        scored: The current dataset.
        decisions: The verdicts for `scored`.

    Returns:
        For each pair of `scored`, whether it passes the filter.
    """

    def make_setter(field_name: str) -> widgets.OnChange[Any]:
        return lambda value: state.update_error_filter(**{field_name: value})

    error_filter, task_options = state.errors_page.filter, {task: task for task in scored.rows_by_task}
    tasks = tuple(task for task in dict.fromkeys(error_filter.tasks) if task in task_options)
    widgets.render_multiselect("Tasks", task_options, tasks, make_setter("tasks"), name="tasks", placeholder="All")

    voter_options = {voter.name: voter.title for voter in scored.system.spec.voters}
    voters: tuple[str, ...] = ()
    if len(voter_options) > 1:
        voters = tuple(name for name in dict.fromkeys(error_filter.fired_voters) if name in voter_options)
        label = "Methods that voted"
        widgets.render_multiselect(
            label, voter_options, voters, make_setter("fired_voters"), name="fired", placeholder="Any"
        )
    label = "Containing the words"
    widgets.render_text_input(label, error_filter.words, make_setter("words"), name="filter words", placeholder="Any")

    lengths = _render_length_slider(state, scored)
    slicer = state.dataset.get_slicer() if error_filter.slices else None
    slices = tuple(name for name in dict.fromkeys(error_filter.slices) if slicer and slicer.has_slice(name))
    for name in slices:
        label, key = f"Slice: {escape_markdown(name)}", f"leave slice:{name}"
        widgets.render_button(label, make_setter("slices"), (), key=key, icon="close", help="Show all slices.")
    return ErrorFilter(tasks, voters, error_filter.words, lengths, slices).select_rows(scored, decisions, slicer)


def _render_length_slider(state: SessionState, scored: ScoredDataset) -> tuple[int, int] | None:
    """Return the selected range of text lengths in words, or None for the full range."""
    count_words = partial(error_analysis.count_text_words, scored)
    max_length = state.cache.get_or_compute("max text length", scored, lambda: max(2, int(count_words().max())))
    full_range = 1, max_length

    def set_lengths(lengths: tuple[int, int]) -> None:
        state.update_error_filter(word_count_range=None if tuple(lengths) == full_range else tuple(lengths))

    low, high = (min(max(bound, 1), max_length) for bound in state.errors_page.filter.word_count_range or full_range)
    style = {"scope": state.dataset.token, "min_value": 1, "max_value": max_length}
    widgets.render_slider("Words in the text", (low, high), set_lengths, name="lengths", **style)
    return None if (low, high) == full_range else (low, high)


def render_summary(scored: ScoredDataset, decisions: Decisions, mask: Mask) -> None:
    """Render the accuracy and error counts of the filtered pairs.

    Args:
        scored: The current dataset.
        decisions: The verdicts for `scored`.
        mask: The result of `render_filters`.
    """
    masks_by_type = error_analysis.split_errors_by_type(scored, decisions)
    counts = {error_type: int((type_mask & mask).sum()) for error_type, type_mask in masks_by_type.items()}
    total = int(mask.sum())
    with st.container(horizontal=True):
        st.metric("Pairs", f"{total:,}")
        st.metric("Accuracy", format_value((total - sum(counts.values())) / total if total else None))
        st.metric("False positives", f"{counts[FALSE_POSITIVE]:,}", help="Judged entailment against the gold label.")
        st.metric("False negatives", f"{counts[FALSE_NEGATIVE]:,}", help="Entailments that the system missed.")
    if any(counts.values()):
        rows = error_analysis.count_errors_by_task(scored, decisions, mask)
        charts.render_chart(charts.build_errors_chart, rows, alt_text="False positives and negatives by task")


def render_error_list(state: SessionState, scored: ScoredDataset, decisions: Decisions, mask: Mask) -> None:
    """Render one page of the filtered errors, most confident first, with a button that exports all of them.

    Args:
        state: Holds the error type and the page number.
        scored: The current dataset.
        decisions: The verdicts for `scored`.
        mask: The result of `render_filters`.
    """

    def set_error_type(error_type: str) -> None:
        state.errors_page = replace(state.errors_page, error_type=error_type, page=1)

    def set_page(page: int) -> None:
        state.errors_page = replace(state.errors_page, page=page)

    def format_csv() -> str:
        return writers.format_rows(error_analysis.build_error_table(scored, decisions, rows), "csv")

    masks = {ALL_ERRORS: decisions.entailed != scored.gold, **error_analysis.split_errors_by_type(scored, decisions)}
    if scored.has_probabilities:
        masks[DISPUTED_LABELS] = error_analysis.find_disputed_labels(scored, decisions)
    error_type = state.errors_page.error_type if state.errors_page.error_type in masks else ALL_ERRORS
    rows = error_analysis.sort_by_confidence(scored, decisions, masks[error_type] & mask)
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        options = {type_name: type_name.capitalize() for type_name in masks}
        widgets.render_segmented_control("Kind", options, error_type, set_error_type, name="kind")
        if rows:
            file_name = f"{state.dataset.stem}-{scored.system.name}-errors.csv"
            downloads.render_download_button(f"Export {len(rows):,}", file_name, format_csv, key="export errors")
    if error_type == DISPUTED_LABELS:
        st.caption(
            f"The system is at least {error_analysis.DISPUTE_CONFIDENCE:.0%} sure that these gold labels are wrong. "
            "When a strong model says so, it is often right."
        )
    if not rows:
        st.info("No errors match these filters.")
        return
    page_count = math.ceil(len(rows) / _CARDS_PER_PAGE)
    page = min(state.errors_page.page, page_count)
    card_area = st.container()
    widgets.render_pagination(page_count, page, set_page, name="errors page", scope=state.dataset.token)
    with card_area:
        for row in rows[(page - 1) * _CARDS_PER_PAGE : page * _CARDS_PER_PAGE]:
            _render_error_row(state, scored, row)


def _render_error_row(state: SessionState, scored: ScoredDataset, row: int) -> None:
    dataset, pair = state.dataset, scored.pairs[row]
    judgment = pair_scoring.judge_pair(state, state.get_engine(), pair, is_public=dataset.is_named)
    with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
        show_html(render_error_card(judgment, FALSE_NEGATIVE if scored.gold[row] else FALSE_POSITIVE))
        widgets.render_button("Inspect", listings.open_in_inspect, pair, dataset, key=f"open:{dataset.token}:{row}")
