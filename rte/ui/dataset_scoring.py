"""Scoring of the current dataset: synchronous if it is fast, and otherwise in a background job that the user starts."""

from collections.abc import Callable
from functools import partial

import numpy as np
import streamlit as st

from rte.evaluation import tables
from rte.evaluation.metrics import build_report
from rte.evaluation.scored_dataset import ScoredDataset, require_labels
from rte.inference import runner
from rte.inference.engine import Engine
from rte.rendering import html
from rte.systems.base import ScoreTable, System
from rte.ui import jobs
from rte.ui.components import widgets
from rte.ui.components.display import escape_markdown, show_html
from rte.ui.state.datasets import LoadedDataset
from rte.ui.state.session_state import SessionState

_MAX_SYNCHRONOUS_CHUNKS = 15
_POLL_INTERVAL_SECONDS = 1


def get_cached_score_table(state: SessionState, system: System) -> ScoreTable | None:
    """Get the scores of the current dataset without running inference.

    Args:
        state: Supplies the dataset and the session cache.
        system: Precomputed predictions always count as cached.

    Returns:
        One row per pair, or None unless every pair has been scored.
    """
    dataset = state.dataset
    table: ScoreTable | None = state.cache.get(("table", system), dataset)
    if table is None:
        rows = _get_scored_rows(dataset, system) if system.spec.judges_any_pair else system.score_pairs(dataset.pairs)
        if len(rows) == len(dataset.pairs):
            return state.cache.set(("table", system), dataset, np.array(rows))
    return table


def _get_scored_rows(dataset: LoadedDataset, system: System) -> list[ScoreTable]:
    """Return the longest prefix of the score table that the job or the score cache holds."""
    job = dataset.get_scoring_job(system)
    chunks = [] if job.is_running or job.is_done else runner.load_cached_tables(system, dataset.pairs, dataset.cache)
    return max(list(job.results), [*chunk for chunk in chunks], key=len)


def request_score_table(state: SessionState, system: System, *, key_prefix: str) -> ScoreTable | None:
    """Get the scores of the current dataset, or else render a start button or the job's progress.

    Args:
        state: Supplies the dataset and the session's subscriptions.
        system: A fast system scores up to `_MAX_SYNCHRONOUS_CHUNKS` chunks synchronously.
        key_prefix: Identifies the page area in widget keys. "sidebar" omits the progress, which it already shows.

    Returns:
        One row per pair, or None until the model is downloaded and the job is done.

    Raises:
        RteError: Scoring failed.
    """
    table = get_cached_score_table(state, system)
    if table is not None or not jobs.require_downloaded_model(state, system, key_prefix=key_prefix):
        return table
    dataset = state.dataset
    if not system.spec.is_slow and len([*runner.split_into_chunks(system, dataset.pairs)]) <= _MAX_SYNCHRONOUS_CHUNKS:
        table = runner.compute_score_table(system, dataset.pairs, cache=dataset.cache)
        return state.cache.set(("table", system), dataset, table)

    job = dataset.get_scoring_job(system)
    if job.is_running:  # it was started before a reload, or by another session
        state.scoring_subscriptions.setdefault((dataset, system), True)
    if not state.scoring_subscriptions.get((dataset, system)) or job.error:
        _render_start_scoring_button(state, dataset, system, key_prefix)
        job.get_results()  # raises the job's error
    elif key_prefix != "sidebar":
        poll_scoring(state, dataset, system, partial(render_progress, state, dataset, system, key_prefix))
    return None


def _render_start_scoring_button(state: SessionState, dataset: LoadedDataset, system: System, key_prefix: str) -> None:
    scored_count, total = len(_get_scored_rows(dataset, system)), len(dataset.pairs)
    was_started = scored_count or state.scoring_subscriptions.get((dataset, system)) is False
    label = f"Resume at {scored_count:,} of {total:,} pairs" if was_started else f"Score {total:,} pairs"
    key = f"score:{key_prefix}:{system.identity}:{dataset.token}"
    widgets.render_button(label, state.start_scoring, dataset, system, key=key, icon="play_arrow")
    name = escape_markdown(system.name)
    st.caption(f"The {name} system scores in the background. You can use any page meanwhile, or stop it.")


def render_progress(state: SessionState, dataset: LoadedDataset, system: System, key_prefix: str) -> None:
    """Render the progress bar and Stop button of a scoring job.

    Args:
        state: The session that Stop unsubscribes.
        dataset: The owner of the job, which need not be the current dataset.
        system: The system that scores the pairs.
        key_prefix: Identifies the page area in widget keys.
    """
    scored_count, total = len(dataset.get_scoring_job(system).results), len(dataset.pairs)
    title = f"Scoring {dataset.name} with the {system.name} system: {scored_count:,} of {total:,} pairs"
    st.progress(scored_count / total, escape_markdown(title))
    key = f"stop:{key_prefix}:{system.identity}:{dataset.token}"
    widgets.render_button("Stop", state.stop_scoring, dataset, system, key=key, icon="stop")


def poll_scoring(state: SessionState, dataset: LoadedDataset, system: System, render: Callable[[], None]) -> None:
    """Renew a scoring subscription periodically, and rerun the page when it ends.

    Args:
        state: The subscribed session.
        dataset: The owner of the job.
        system: The system that scores the pairs.
        render: Called in a fragment at each poll.
    """
    jobs.poll_while(partial(state.renew_subscription, dataset, system), _POLL_INTERVAL_SECONDS, render)


def get_partial_scores(dataset: LoadedDataset, system: System) -> ScoredDataset | None:
    """Get the results of an unfinished scoring job.

    Args:
        dataset: The owner of the job.
        system: The system that scores the pairs.

    Returns:
        The labelled pairs scored so far, or None if there are none.
    """
    rows = list(dataset.get_scoring_job(system).results)
    pairs = dataset.pairs[: len(rows)]
    return ScoredDataset.from_table(system, pairs, np.array(rows)) if any(pair.label for pair in pairs) else None


def to_scored_dataset(state: SessionState, system: System, table: ScoreTable) -> ScoredDataset:
    """Combine the current dataset with its scores.

    Args:
        state: Supplies the dataset and caches the result.
        system: The system that produced `table`.
        table: One row per pair.

    Returns:
        The same instance on every rerun, so that it can be a cache key.
    """
    combine = partial(ScoredDataset.from_table, system, state.dataset.pairs, table)
    return state.cache.get_or_compute(("scored", system), state.dataset, combine)


def request_scored_dataset(state: SessionState, engine: Engine, *, key_prefix: str = "page") -> ScoredDataset | None:
    """Get the scored current dataset, or else render the scoring controls and the metrics so far.

    Args:
        state: Supplies the dataset and the session's subscriptions.
        engine: Its settings are used only for the partial metrics.
        key_prefix: Identifies the page area in widget keys.

    Returns:
        The whole dataset with its scores, or None until scoring is done.

    Raises:
        RteError: The dataset has no labels, or scoring failed.
    """
    dataset, system = state.dataset, engine.system
    require_labels(dataset.pairs)
    if (table := request_score_table(state, system, key_prefix=key_prefix)) is not None:
        return to_scored_dataset(state, system, table)

    def render_partial_metrics() -> None:
        if scored := get_partial_scores(dataset, system):
            rows = tables.build_task_table(build_report(scored, engine.settings))
            show_html(html.render_table(rows, caption=f"So far, on the first {len(scored.pairs):,} labelled pairs"))

    if state.renew_subscription(dataset, system):
        poll_scoring(state, dataset, system, render_partial_metrics)
    return None
