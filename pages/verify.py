"""The Verify page."""

import streamlit as st

from rte.ui import sidebar
from rte.ui.layout import render_page
from rte.ui.screens import verify, verify_batch

with render_page("Verify", "Is each claim of an answer or summary supported by its sources?", score_in=None) as state:
    with st.container():
        is_model_ready = sidebar.recommend_best_system(state)
    verify.render_mode_picker(state)
    screen = verify_batch if state.verify_page.is_batch else verify
    screen.render_inputs(state)
    with st.container():
        if is_model_ready:
            screen.render_results(state)
