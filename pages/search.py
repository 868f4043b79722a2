"""The Search page."""

import streamlit as st

from rte.ui import sidebar
from rte.ui.layout import render_page
from rte.ui.screens import search

with render_page(
    "Search", "Which sentences of a collection entail a hypothesis, and which contradict it?", score_in=None
) as state:
    with st.container():
        is_model_ready = sidebar.recommend_best_system(state)
    collection = search.render_inputs(state)
    if is_model_ready:
        search.render_results(state, collection)
