"""The Errors page."""

import streamlit as st

from rte.ui import dataset_scoring
from rte.ui.components import slices
from rte.ui.layout import render_page
from rte.ui.screens import errors

with render_page(
    "Errors", "Where the system and the gold labels differ, with its most confident mistakes first."
) as state:
    if scored := dataset_scoring.request_scored_dataset(state, state.get_engine()):
        decisions = scored.compute_decisions(state.settings)
        left, right = st.columns([1, 2], gap="medium")
        with left:
            mask = errors.render_filters(state, scored, decisions)
        with right:
            errors.render_summary(scored, decisions, mask)
        slice_area = st.container()
        errors.render_error_list(state, scored, decisions, mask)
        with slice_area:  # rendered last, since tagging a dataset takes seconds the first time
            slices.render_weakest_slices(state, scored, decisions)
