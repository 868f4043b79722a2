"""The proof or failure cause of the open pair's verdict. It is rendered after the verdict, so it never delays it."""

from functools import partial

import streamlit as st

from rte.core.judgment import Judgment
from rte.inference.engine import Engine
from rte.rendering.proof import render_proof_card
from rte.systems import registry
from rte.ui import jobs, pair_scoring
from rte.ui.components.display import show_html
from rte.ui.state.session_state import SessionState
from rte.verification import proofs


def render_current_proof(state: SessionState, engine: Engine, judgment: Judgment) -> None:
    """Compute a verdict's proof synchronously and render it.

    Args:
        state: Caches the proof for as long as it is valid at the cut-off.
        engine: The engine that produced `judgment`. Nothing is rendered for precomputed predictions.
        judgment: The judgment of the open pair.
    """
    if not engine.system.spec.judges_any_pair:
        return
    inputs = engine.system, judgment.pair, judgment.label
    explained = state.cache.get("proof", inputs)
    if explained is None or not proofs.is_valid_at_cutoff(explained, judgment.cutoff or 0):
        with st.spinner("Looking for a proof" if judgment.label == "entailment" else "Looking for what fails"):
            explained = state.cache.set("proof", inputs, proofs.explain_judgment(engine, judgment))
    _show_proof(engine, explained)


def render_best_system_proof(state: SessionState) -> None:
    """Render the most accurate system's proof, computed in the background. This is for a vote, which has no proof.

    Args:
        state: Nothing is rendered until it has cached that system's output for the open pair.
    """
    engine = state.get_loaded_engines().get(registry.list_installed_systems()[-1])
    if engine is None or not pair_scoring.has_cached_output(state, engine.system):
        return
    judgment = pair_scoring.judge_open_pair(state, engine)
    inputs = engine.system, judgment.pair, judgment.label
    job = jobs.get_pair_job(state, "proof job", inputs, partial(proofs.explain_judgment, engine, judgment), "Proving …")
    if not jobs.poll_job(job):
        _show_proof(engine, job.get_results()[0])


def _show_proof(engine: Engine, judgment: Judgment) -> None:
    attribution = f"By the {engine.system.name} system."
    if engine.system.name != "commitments":
        attribution = f"Scores by the {engine.system.name} system; parts and causes by the workbench's own parse."
    show_html(render_proof_card(judgment, attribution))
