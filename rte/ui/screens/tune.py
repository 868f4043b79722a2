"""The content of the Tune page."""

from functools import partial

import numpy as np
import streamlit as st

from rte.datasets.input_file import InputFile
from rte.evaluation import curves, error_analysis, tables, tuning
from rte.evaluation.metrics import build_report, compute_metrics
from rte.evaluation.scored_dataset import ScoredDataset
from rte.rendering import html
from rte.rendering.formatting import format_heading, format_value
from rte.systems.decision import Decisions
from rte.systems.settings import Settings
from rte.ui.components import charts, downloads, listings, widgets
from rte.ui.components.display import catch_user_errors, show_html
from rte.ui.state.session_state import SessionState

_MAX_CHANGED_PAIRS = 200
_OBJECTIVE_LABELS = {"accuracy": "Accuracy", "f1": "F1 of entailment", "f1_no_entailment": "F1 of no entailment"}


def render_metrics_and_changes(state: SessionState, scored: ScoredDataset) -> None:
    """Render the metrics, and the pairs that the last change of settings fixed and broke.

    Args:
        state: Supplies the current and previous settings.
        scored: The current dataset, scored by the current system.
    """
    previous_settings = state.previous_settings.get(state.system_name, state.settings)
    decisions, previous_decisions = (
        scored.compute_decisions(state.settings),
        scored.compute_decisions(previous_settings),
    )
    left, right = st.columns(2, gap="medium")
    with left:
        _render_task_metrics(state, scored, decisions, previous_decisions)
        show_html(html.render_table(tables.build_task_table(build_report(scored, state.settings, decisions))))
    with right:
        if previous_settings == state.settings:
            st.info("Move a slider in the sidebar to see which pairs the change fixes and which it breaks.")
            return
        fixed_rows, broken_rows = error_analysis.find_fixed_and_broken_rows(scored, previous_decisions, decisions)
        st.markdown(f"**The last change fixed {len(fixed_rows):,} and broke {len(broken_rows):,} pairs.**")
        fixed_tab, broken_tab = st.tabs(["Fixed", "Broken"])
        with fixed_tab:
            _render_changed_pairs(state, scored, fixed_rows, "fixed")
        with broken_tab:
            _render_changed_pairs(state, scored, broken_rows, "broken")


def _render_task_metrics(state: SessionState, scored: ScoredDataset, current: Decisions, previous: Decisions) -> None:
    """Render the metrics of the pairs that the sliders apply to, with their change since the previous settings."""
    task = state.get_slider_task()
    rows = np.flatnonzero(scored.select_task_rows(state.settings, task))
    if state.settings.per_task:
        label = "other tasks" if task is None else f"task {task}"
        if not len(rows):
            show_html(html.render_strong(f"The sliders are those for {label}, and this set has no such pair."))
            return
        show_html(html.render_strong(f"The sliders, figures and charts are those for {label}: {len(rows):,} pairs."))
    metrics, previous_metrics = compute_metrics(scored, current, rows), compute_metrics(scored, previous, rows)
    with st.container(horizontal=True):
        for name in ("accuracy", "precision", "recall", "f1"):
            delta = format_value(getattr(metrics, name) - getattr(previous_metrics, name), signed=True)
            st.metric(format_heading(name), format_value(getattr(metrics, name)), delta if float(delta) else None)


def _render_changed_pairs(state: SessionState, scored: ScoredDataset, rows: list[int], name: str) -> None:
    if not rows:
        st.caption("None.")
        return
    pairs = [scored.pairs[row] for row in rows[:_MAX_CHANGED_PAIRS]]
    table = [{"id": pair.id, "task": pair.task, "label": pair.label, "hypothesis": pair.hypothesis} for pair in pairs]
    listings.render_pair_table(table, pairs, state.dataset, name=name, height=210)
    if len(rows) > len(pairs):
        st.caption(f"The first {len(pairs)} of {len(rows):,}.")


def render_voter_charts(state: SessionState, scored: ScoredDataset) -> None:
    """Render each voter's accuracy curve and score histogram.

    Args:
        state: Supplies the settings. Only the pairs of the sliders' task are counted.
        scored: The current dataset, scored by the current system.
    """
    settings, task = state.settings, state.get_slider_task()
    mask = scored.select_task_rows(settings, task)
    if not mask.any():
        return
    hint = "The line is the accuracy as one cut-off (dashed) moves. Bars count scores by gold label:"
    legend = html.render_tag("no entailment: left bar", "no"), html.render_tag("entailment: right bar", "yes")
    header = html.render_block("rte-head", html.render_caption(hint), *legend)
    show_html(html.render_strong("Each cut-off on its own"), header)
    compute_histograms = partial(curves.compute_score_histograms, scored, mask)
    histograms = state.cache.get_or_compute("histograms", (scored, task, list(settings.per_task)), compute_histograms)
    accuracy_curves = curves.compute_accuracy_curves(scored, settings, task)
    with st.grid(3, min_column_width=260):
        for voter in scored.system.spec.voters:
            if voter.name in accuracy_curves:
                rows = [row | {"kind": "curve"} for row in accuracy_curves[voter.name]]
                rows += [row | {"kind": "count"} for row in histograms[voter.name]]
                rows.append({"kind": "cutoff", "x": settings.get_thresholds(task).cutoffs[voter.name]})
                alt_text = f"Accuracy and scores for {voter.title}"
                charts.render_chart(charts.build_voter_chart, rows, voter.title, alt_text=alt_text)


def render_auto_tuning(state: SessionState, scored: ScoredDataset) -> None:
    """Render the tuning controls, tune on a click, and show the result while its settings are current.

    Args:
        state: Holds the tuning options and receives the tuned settings.
        scored: The current dataset, scored by the current system.
    """
    page = state.tune_page
    st.markdown("**Tune automatically**")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        set_objective, set_per_task = partial(setattr, page, "objective"), partial(setattr, page, "per_task")
        widgets.render_selectbox("For", _OBJECTIVE_LABELS, page.objective, set_objective, name="objective")
        has_tasks = bool(scored.rows_by_task)
        widgets.render_toggle("Per task", page.per_task, set_per_task, name="per task", disabled=not has_tasks)
        key = f"tune:{scored.system.name}:{state.dataset.token}"
        is_clicked = st.button("Tune", key=key, type="primary", icon=":material/auto_fix_high:")
    if is_clicked:
        with catch_user_errors():
            with st.spinner("Tuning and cross-validating"):
                new_result = tuning.tune_settings(scored, objective=page.objective, per_task=page.per_task)
                state.activate_settings(state.cache.set("tuning result", scored, new_result).settings)
            st.rerun()
    result: tuning.TuningResult | None = state.cache.get("tuning result", scored)
    if result and result.settings == state.settings:
        show_html(html.render_table(result.build_table()))
        if result.cross_validated_value <= result.default_value:
            st.warning("On held-out pairs, tuning did no better than the default settings.")


def render_settings_file_controls(state: SessionState) -> None:
    """Render the controls that save and load a settings file.

    Args:
        state: Loading a file also makes the file's system current.
    """

    def load_settings(file: InputFile) -> None:
        state.activate_settings(Settings.parse(file.read_bytes(), name=file.name))

    st.markdown("**Settings file**")
    file_name = f"{state.system_name}-settings.json"
    downloads.render_download_button("Save settings", file_name, state.settings.to_json, key="save settings")
    widgets.render_uploader("Load settings", load_settings, name="settings file", max_upload_size=1)
