"""The Commitments page."""

import streamlit as st

from rte.ui import jobs, pair_scoring
from rte.ui.components import pair_editor
from rte.ui.layout import render_page
from rte.ui.screens import commitments, proof

with render_page(
    "Commitments",
    "What each side commits to, and every step from there to a verdict.",
    score_in="sidebar",
    fixed_system="commitments",
) as state:
    verdict_area = st.container()
    pair_editor.render_editor(state)
    if jobs.require_downloaded_model(state, state.system, key_prefix="page"):
        judgment = pair_scoring.judge_open_pair(state, state.get_engine(), detailed=True)
        with verdict_area:
            commitments.render_verdict(state, judgment)
            proof.render_current_proof(state, state.get_engine(), judgment)
        commitments.render_trace(state, judgment)
