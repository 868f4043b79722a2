"""The editor of the open pair, on Inspect and Commitments."""

from functools import partial

import streamlit as st

from rte.core.judgment import Judgment
from rte.datasets import named
from rte.rendering import formatting
from rte.systems.settings import Settings
from rte.ui.components import widgets
from rte.ui.state.datasets import LoadedDataset, load_named_dataset
from rte.ui.state.session_state import SessionState

_MAX_PICKER_PAIRS = 1000
_MAX_PREVIEW_LENGTH = 50


def render_editor(state: SessionState) -> None:
    """Render the text and hypothesis areas, and the pickers that load another pair.

    Args:
        state: Holds the open pair and receives the edits.
    """
    for name, column in zip(("text", "hypothesis"), st.columns([3, 2]), strict=True):
        with column:
            on_change = partial(state.edit_pair, name)
            widgets.render_text_area(name.title(), getattr(state.open_pair, name), on_change, name=name, height=110)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.button("Judge", type="primary", help="Leaving a box, or Ctrl+Enter, does the same.")
        starter_dataset = load_named_dataset(named.STARTER_NAME)
        _render_pair_picker(state, starter_dataset, "Example", "Pick an example")
        if state.dataset is not starter_dataset:
            is_truncated = len(state.dataset.pairs) > _MAX_PICKER_PAIRS
            description = f"one of the first {_MAX_PICKER_PAIRS:,} pairs" if is_truncated else "a pair"
            _render_pair_picker(state, state.dataset, "Pair", f"Pick {description} of the data set")
        _render_history_picker(state)


def _render_pair_picker(state: SessionState, dataset: LoadedDataset, label: str, placeholder: str) -> None:
    def build_options() -> dict[int, str]:
        pairs = dataset.pairs[:_MAX_PICKER_PAIRS]
        if dataset.name == named.STARTER_NAME:
            return {index: f"{pair.task}: {pair.hypothesis}" for index, pair in enumerate(pairs)}
        return {index: f"{pair.id}: {pair.hypothesis[:90]}" for index, pair in enumerate(pairs)}

    def load_pair(index: int) -> None:
        state.load_pair(dataset.pairs[index], dataset)

    options = state.cache.get_or_compute(("picker", label), dataset, build_options)
    style = {"placeholder": placeholder, "label_visibility": "collapsed"}
    widgets.render_selectbox(label, options, None, load_pair, name=f"pick:{label}", scope=dataset.token, **style)


def _render_history_picker(state: SessionState) -> None:
    """List every other pair that the user has typed in this session, newest first."""
    options = {
        pair: f"{ordinal}: {_abbreviate_text(pair.hypothesis)} | {_abbreviate_text(pair.text)}"
        for ordinal, pair in reversed(list(enumerate(state.pair_history.list_edited(), 1)))
        if (pair.text, pair.hypothesis) != (state.open_pair.text, state.open_pair.hypothesis)
    }
    if options:
        style = {"placeholder": "Back to a pair that you typed", "label_visibility": "collapsed"}
        widgets.render_selectbox("Your pairs", options, None, state.select_pair, name="pick:history", **style)


def _abbreviate_text(text: str) -> str:
    return " ".join(text[:_MAX_PREVIEW_LENGTH].split()) + ("…" if len(text) > _MAX_PREVIEW_LENGTH else "")


def describe_pair(judgment: Judgment, settings: Settings) -> str:
    """Describe a pair's gold label and which task's thresholds judged it.

    Args:
        judgment: Supplies the pair.
        settings: The task is mentioned only if they have per-task thresholds.

    Returns:
        Zero to two sentences of plain text.
    """
    pair, sentences = judgment.pair, []
    if pair.label:
        sentences.append(f"Gold label: {formatting.format_label(pair.three_way or pair.label)}.")
    if settings.per_task:
        task_label = f"task {pair.task}" if pair.task in settings.per_task else "other tasks"
        sentences.append(f"Judged with the settings for {task_label}.")
    return " ".join(sentences)
