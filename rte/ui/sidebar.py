"""The sidebar: the dataset, system and settings that all pages share, and the resulting accuracy."""

from functools import partial
from typing import Any

import streamlit as st

from rte.datasets import named
from rte.evaluation import recorded_results
from rte.evaluation.metrics import compute_wilson_interval
from rte.evaluation.scored_dataset import ScoredDataset
from rte.rendering.formatting import format_value
from rte.systems import registry
from rte.systems.base import System
from rte.systems.settings import Settings
from rte.ui import dataset_scoring, jobs
from rte.ui.components import widgets
from rte.ui.components.display import escape_markdown
from rte.ui.state.datasets import LoadedDataset
from rte.ui.state.session_state import SessionState


def render_pickers(state: SessionState) -> None:
    """Render the system, classifier and dataset pickers.

    Args:
        state: Its `page_*` attributes determine which pickers are shown and enabled.
    """
    titles = {name: state.get_system_title(name) for name in state.system_names}
    is_fixed = state.page_fixed_system is not None
    widgets.render_selectbox("System", titles, state.system_name, state.select_system, name="system", disabled=is_fixed)
    if state.system_name == "commitments" and "neural" in registry.list_installed_systems():
        options = {"tree": "Decision tree", "neural": "Neural model"}
        widgets.render_selectbox("Classifier", options, state.classifier, state.select_classifier, name="classifier")
    if state.page_uses_dataset:
        render_dataset_picker(state, name="set")


def recommend_best_system(state: SessionState) -> bool:
    """On Verify and Search, render a notice if the most accurate system is not selected or not downloaded.

    Args:
        state: Supplies the current system.

    Returns:
        Whether the current system can run now.
    """
    best_name = registry.list_installed_systems()[-1]
    if state.system_name != best_name:
        with st.container(horizontal=True, vertical_alignment="center"):
            accuracy_text = recorded_results.describe_accuracy(state.system)
            st.caption(f"This is the {escape_markdown(state.system.name)} system: {accuracy_text}", width="content")
            label = f"Use the more accurate {best_name} system"
            widgets.render_button(label, state.select_system, best_name, key="best")
    elif not state.system.is_downloaded():
        st.info(
            "Checking real text needs the neural system, which is downloaded once. The other systems, in the sidebar, "
            "need no download but misjudge about one pair in three."
        )
    return jobs.require_downloaded_model(state, state.system, key_prefix="page")


def render_dataset_picker(state: SessionState, *, name: str) -> None:
    """Render a picker of the named datasets and the upload.

    Args:
        state: Supplies the upload and receives the selection.
        name: The widget name, unique on the page.
    """
    options = {dataset_name: dataset_name for dataset_name in named.DESCRIPTIONS}
    if state.uploaded_dataset:
        options[""] = state.uploaded_dataset.name
    value = "" if state.uses_upload else state.dataset_name
    widgets.render_selectbox("Data set", options, value, lambda option: state.select_dataset(option or None), name=name)


def render_sliders(state: SessionState) -> None:
    """Render the task picker, the threshold sliders and the reset button.

    Args:
        state: Supplies the current system's settings and receives the changes.
    """
    system, settings, task = state.system, state.settings, state.get_slider_task()
    if settings.per_task and state.page_uses_dataset:
        options = {task_name: task_name for task_name in settings.per_task} | {"": "Other tasks"}
        select_task = partial(setattr, state, "selected_task")
        widgets.render_selectbox("Settings for", options, task or "", select_task, name="task")

    def render_slider(name: str, label: str, value: float, **style: Any) -> None:
        on_change = partial(state.set_threshold, state.system_name, task, name)
        widgets.render_slider(label, value, on_change, name=f"slider:{name}", scope=(system.identity, task), **style)

    thresholds = settings.get_thresholds(task)
    for voter in system.spec.voters:
        if (cutoff := thresholds.cutoffs.get(voter.name)) is not None:
            number_format = "%.2f" if round(cutoff, 2) == cutoff else "%g"
            style = {"min_value": 0.0, "max_value": 1.0, "step": 0.01, "format": number_format}
            render_slider(voter.name, f"{voter.title} cut-off", cutoff, help=voter.help, **style)
    has_multiple_voters = len(system.spec.voters) > 1
    if has_multiple_voters:
        hint, max_votes = "How many methods must reach their cut-offs.", len(thresholds.cutoffs)
        render_slider("votes", "Votes needed", thresholds.votes, min_value=1, max_value=max_votes, help=hint)

    defaults, key = Settings.create_default(system), f"reset:{state.system_name}"
    label = "Reset to published settings" if has_multiple_voters else "Reset to the default"
    reset = partial(state.set_settings, defaults, state.system_name)
    widgets.render_button(label, reset, key=key, icon="restart_alt", disabled=settings == defaults, width="stretch")
    st.caption(
        "The address keeps the system, settings, named set, filters and pair. A reload loses your own text and files."
    )


def render_accuracy(state: SessionState, *, can_score: bool) -> None:
    """Render the current system's accuracy on the current dataset, if the scores are available.

    Args:
        state: Supplies the system, settings and dataset.
        can_score: Whether to compute missing scores here. If false, the page's content is responsible for that.

    Raises:
        RteError: The dataset cannot be loaded, or scoring failed.
    """
    dataset, system = state.dataset, state.system
    if dataset.source.summary.unlabelled_count == len(dataset.pairs):
        st.caption("This set has no labels, so there is no accuracy to show.")
        return
    if can_score and system.is_downloaded():  # the download button belongs to the page's content
        table = dataset_scoring.request_score_table(state, system, key_prefix="sidebar")
    else:
        table = dataset_scoring.get_cached_score_table(state, system)
    if table is not None:
        _render_accuracy_metric(dataset_scoring.to_scored_dataset(state, system, table), state.settings, dataset.name)


def render_scoring_progress(state: SessionState, *, with_accuracy: bool) -> None:
    """Render and poll the progress of every scoring job that the session is subscribed to.

    Args:
        state: Its subscriptions are renewed.
        with_accuracy: Whether to show the accuracy so far for the current dataset and system.
    """

    def render_job(dataset: LoadedDataset, system: System) -> None:
        shows_accuracy = with_accuracy and (dataset, system) == (state.dataset, state.system)
        if shows_accuracy and (scored := dataset_scoring.get_partial_scores(dataset, system)):
            _render_accuracy_metric(scored, state.settings, f"the first {len(scored.pairs):,}")
        dataset_scoring.render_progress(state, dataset, system, "sidebar")

    for dataset, system in [key for key in state.scoring_subscriptions if state.renew_subscription(*key)]:
        dataset_scoring.poll_scoring(state, dataset, system, partial(render_job, dataset, system))


def _render_accuracy_metric(scored: ScoredDataset, settings: Settings, dataset_label: str) -> None:
    total = len(scored.pairs)
    correct_count = int((scored.compute_decisions(settings).entailed == scored.gold).sum())
    gain = correct_count - int(
        (scored.compute_decisions(Settings.create_default(scored.system)).entailed == scored.gold).sum()
    )
    interval = format_value(compute_wilson_interval(correct_count, total))
    st.metric(
        f"Accuracy on {escape_markdown(dataset_label)}",
        format_value(correct_count / total),
        f"{format_value(gain / total, signed=True)} against default" if gain else None,
        help=f"{correct_count:,} of {total:,} pairs; 95% interval {interval}. "
        "Settings chosen while watching this figure will do less well on other data.",
    )
