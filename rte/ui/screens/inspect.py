"""The verdict cards and the evidence on the Inspect page."""

from dataclasses import replace
from functools import partial

import streamlit as st

from rte.core.errors import RteError
from rte.core.judgment import Judgment
from rte.evaluation import recorded_results
from rte.inference import long_inputs
from rte.inference.engine import Engine
from rte.rendering import html
from rte.rendering import judgment as view
from rte.systems.base import System
from rte.ui import jobs, pair_scoring
from rte.ui.components import pair_editor, widgets
from rte.ui.components.display import escape_markdown, format_error, show_html
from rte.ui.state.session_state import NamedEngine, SessionState

_MAX_UNMATCHED_SPANS = 30
_NOT_DOWNLOADED_STATUS = "Its model has not been downloaded yet."


def _get_compared_engines(state: SessionState) -> dict[str, NamedEngine]:
    """Return both sides of the comparison if the open pair is one of their disagreements, and otherwise none."""
    if not state.open_pair.is_compared:
        return {}
    engines = {name: engine for name in state.results_page.sides if (engine := state.get_comparison_engine(name))}
    return engines if len(engines) == 2 else {}


def select_displayed_engine(state: SessionState) -> Engine:
    """Select the engine whose evidence is shown.

    Args:
        state: Supplies the open pair and the selections.

    Returns:
        The selected side's engine for a disagreement, and otherwise the current one. If that has no prediction for the
        pair, a notice is rendered and the page's default engine is returned.
    """
    compared_engines = _get_compared_engines(state)
    engine = compared_engines[state.results_page.selected_side].engine if compared_engines else state.get_engine()
    if engine.system.spec.judges_any_pair or engine.system.can_judge(state.open_pair.to_pair()):
        return engine
    st.caption(escape_markdown(f"{engine.system.name} has no prediction for this pair."))
    return state.get_engine(state.page_default_system)


def render_verdicts(state: SessionState, judgment: Judgment) -> None:
    """Render a verdict card for every system or, for a disagreement, for both compared sides.

    Args:
        state: Supplies the open pair and the engines.
        judgment: The displayed engine's judgment. The cards that disagree with it are marked.
    """
    if compared_engines := _get_compared_engines(state):
        _render_disagreement(state, compared_engines)
        return
    cards = []
    for name in state.system_names:
        try:
            if (engine := state.get_engine(name)).system.can_judge(judgment.pair):
                cards.append(_build_system_card(state, engine, judgment))
        except RteError as error:
            cards.append(view.render_placeholder_card(state.get_system_title(name), format_error(error), ""))
    show_html(html.render_block("rte-grid narrow", *cards))
    for engine in state.get_loaded_engines().values():
        if not (engine.system.is_downloaded() or jobs.get_download_job(state, engine.system).is_running):
            jobs.render_model_download_button(state, engine.system, key_prefix="cards")


def _build_system_card(state: SessionState, engine: Engine, current_judgment: Judgment) -> str:
    """Return the HTML of one system's verdict. A slow system runs in the background, so it never blocks the page."""
    system, footnote = engine.system, recorded_results.describe_accuracy(engine.system)
    if system.name == current_judgment.system:
        return view.render_verdict_card(current_judgment, system.title, footnote=footnote, is_current=True)
    if system.spec.is_slow and (status := _poll_background_prediction(state, system)):
        return view.render_placeholder_card(system.title, status, footnote)
    judgment = pair_scoring.judge_open_pair(state, engine)
    disagrees = judgment.label != current_judgment.label
    return view.render_verdict_card(judgment, system.title, footnote=footnote, disagrees=disagrees)


def _poll_background_prediction(state: SessionState, system: System) -> str | None:
    """Return the status of the system's download or inference, or None once its output for the open pair is cached."""
    job = jobs.get_download_job(state, system)
    if jobs.poll_job(job):
        return job.status
    if system.is_downloaded():
        return pair_scoring.predict_in_background(state, system)
    if isinstance(job.error, RteError):
        return format_error(job.error)
    job.get_results()  # raises an error that is not an RteError
    return _NOT_DOWNLOADED_STATUS


def _render_disagreement(state: SessionState, compared_engines: dict[str, NamedEngine]) -> None:
    cards, selected_side = [], state.results_page.selected_side
    for side_name, (engine_name, engine) in compared_engines.items():
        title = f"{side_name}: {engine_name}"
        if not engine.system.can_judge(state.open_pair.to_pair()):
            cards.append(view.render_placeholder_card(title, "It has no prediction for this pair.", ""))
        elif engine.system.is_downloaded():
            judgment = pair_scoring.judge_open_pair(state, engine)
            cards.append(view.render_verdict_card(judgment, title, is_current=side_name == selected_side))
        else:
            cards.append(view.render_placeholder_card(title, _NOT_DOWNLOADED_STATUS, ""))
    show_html(html.render_block("rte-grid narrow", *cards))
    with st.container(horizontal=True):
        options = {side_name: f"Evidence of {side_name}" for side_name in compared_engines}
        on_change = partial(setattr, state.results_page, "selected_side")
        widgets.render_segmented_control("Side", options, selected_side, on_change, name="side")
        widgets.render_button("Show every system", state.exit_comparison, key="leave comparison")


def render_evidence(state: SessionState, engine: Engine, judgment: Judgment) -> None:
    """Render the pair with its evidence spans highlighted.

    Args:
        state: Holds the toggle that highlights the most important words instead.
        engine: The engine that produced `judgment`.
        judgment: The judgment of the open pair.
    """
    pair, system = judgment.pair, engine.system
    if system.get_word_attributor():
        label, hint = "Show the words that matter most", "Runs the model again without each word: slow."
        on_change = partial(setattr, state, "shows_important_words")
        widgets.render_toggle(label, state.shows_important_words, on_change, name="words", help=hint)
        if state.shows_important_words:
            find_words = partial(long_inputs.find_important_words, system, pair)
            judgment = replace(judgment, evidence=state.cache.get_or_compute("words", (system, pair), find_words))
    unmatched_text = ", ".join(pair.hypothesis[start:end] for start, end in judgment.unmatched[:_MAX_UNMATCHED_SPANS])
    if len(judgment.unmatched) > _MAX_UNMATCHED_SPANS:
        unmatched_text += " and more"
    title = html.render_strong(f"Evidence: {system.title.lower()}")
    tag = html.render_tag(f"Unmatched: {unmatched_text}", "no wrap") if unmatched_text else ""
    description = pair_editor.describe_pair(judgment, engine.settings)
    caption = html.render_caption(f"{description} Hover over a highlight to see its partner and the reason.")
    show_html(html.render_block("rte-head", title, tag, caption), view.render_evidence(judgment))
