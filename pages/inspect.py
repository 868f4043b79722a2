"""The Inspect page."""

import streamlit as st

from rte.ui import jobs, pair_scoring
from rte.ui.components import pair_editor
from rte.ui.layout import render_page
from rte.ui.screens import inspect, probes, proof

with render_page(
    "Inspect", "Does the text entail the hypothesis, and why? Paste a pair or pick one.", score_in="sidebar"
) as state:
    verdict_area = st.container()
    pair_editor.render_editor(state)
    engine = inspect.select_displayed_engine(state)
    if jobs.require_downloaded_model(state, engine.system, key_prefix="page"):
        judgment = pair_scoring.judge_open_pair(state, engine)
        proof_area, perturbation_area = st.container(), st.container()
        inspect.render_evidence(state, engine, judgment)
        with verdict_area:
            inspect.render_verdicts(state, judgment)
        if judgment.methods:
            proof.render_best_system_proof(state)
        else:
            with proof_area:
                proof.render_current_proof(state, engine, judgment)
        with perturbation_area:
            probes.render_perturbations(state)
