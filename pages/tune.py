"""The Tune page."""

import streamlit as st

from rte.evaluation import tuning
from rte.ui import dataset_scoring
from rte.ui.layout import render_page
from rte.ui.screens import tune

with render_page(
    "Tune", "Move the sliders in the sidebar and watch the figures follow, or let the search move them."
) as state:
    if scored := dataset_scoring.request_scored_dataset(state, state.get_engine()):
        tuning.require_scores(scored)
        tune.render_metrics_and_changes(state, scored)
        tune.render_voter_charts(state, scored)
        left, right = st.columns(2, border=True)
        with left:
            tune.render_auto_tuning(state, scored)
        with right:
            tune.render_settings_file_controls(state)
