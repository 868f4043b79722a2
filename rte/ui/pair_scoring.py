"""Judging one pair for a page. System outputs are cached in the session, so a slider change needs no inference."""

from functools import partial

import streamlit as st

from rte.core.judgment import Judgment
from rte.core.pair import Pair
from rte.inference import long_inputs
from rte.inference.engine import Engine
from rte.inference.output_cache import OutputCache
from rte.systems.base import System, SystemOutput
from rte.systems.decision import build_judgments
from rte.ui import jobs
from rte.ui.components.display import escape_markdown
from rte.ui.state.session_state import SessionState

_MAX_CACHED_OUTPUTS = 200


def _get_cached_outputs(state: SessionState) -> dict[tuple[System, Pair], SystemOutput]:
    return state.cache.get_or_compute("outputs", (), dict)


def _cache_output(state: SessionState, system: System, pair: Pair, output: SystemOutput) -> None:
    outputs = _get_cached_outputs(state)
    outputs[system, pair] = output
    if len(outputs) > _MAX_CACHED_OUTPUTS:
        del outputs[next(iter(outputs))]  # the oldest entry


def _predict_output(system: System, pair: Pair, *, use_disk_cache: bool) -> SystemOutput:
    if use_disk_cache:
        return OutputCache.open_on_disk().predict(system, [pair], long_inputs.predict_with_evidence, is_public=True)[0]
    return long_inputs.predict_with_evidence(system, [pair])[0]


def judge_pair(state: SessionState, engine: Engine, pair: Pair, *, is_public: bool, detailed: bool = False) -> Judgment:
    """Judge a pair, running inference only if the session has no cached output for it.

    Args:
        state: Caches the output.
        engine: The system and the settings to apply.
        pair: Of any length.
        is_public: Whether the pair is from a named dataset. Only such a pair's output is cached on disk.
        detailed: Whether `Judgment.detail` is required. It is not stored on disk, so the disk cache is bypassed.

    Returns:
        The verdict with its evidence.

    Raises:
        RteError: The pair is invalid, or the system cannot judge it.
    """
    system = engine.system
    output = _get_cached_outputs(state).get((system, pair))
    if output is None or (detailed and output.detail is None):
        with st.spinner(escape_markdown(f"Reading with the {system.name} system")):
            output = _predict_output(system, pair, use_disk_cache=is_public and not detailed)
            _cache_output(state, system, pair, output)
    return build_judgments(system, [pair], [output], engine.settings)[0]


def judge_open_pair(state: SessionState, engine: Engine, *, detailed: bool = False) -> Judgment:
    """Call `judge_pair` for the open pair.

    Args:
        state: Supplies the pair and caches the output.
        engine: The system and the settings to apply.
        detailed: Whether `Judgment.detail` is required.

    Returns:
        The verdict with its evidence.

    Raises:
        RteError: The pair is invalid, or the system cannot judge it.
    """
    return judge_pair(state, engine, state.open_pair.to_pair(), is_public=state.open_pair.is_public, detailed=detailed)


def has_cached_output(state: SessionState, system: System) -> bool:
    """Check whether a system's output for the open pair is in the session cache.

    Args:
        state: Supplies the pair and the cache.
        system: Its settings do not affect the output.

    Returns:
        True if `judge_open_pair` would return without inference.
    """
    return (system, state.open_pair.to_pair()) in _get_cached_outputs(state)


def predict_in_background(state: SessionState, system: System) -> str | None:
    """Start or poll a job that computes a system's output for the open pair.

    Args:
        state: Supplies the pair, and caches the job and its output.
        system: Its model must be downloaded.

    Returns:
        The job's status text, or None once the output is cached for `judge_open_pair`.

    Raises:
        RteError: The job failed.
    """
    if has_cached_output(state, system):
        return None
    pair = state.open_pair.to_pair()
    predict = partial(_predict_output, system, pair, use_disk_cache=state.open_pair.is_public)
    job = jobs.get_pair_job(state, ("output job", system.name), (system, pair), predict, "Reading …")
    if jobs.poll_job(job):
        return job.status
    _cache_output(state, system, pair, job.get_results()[0])
    return None
