"""The Data page."""

import streamlit as st

from rte.ui import sidebar
from rte.ui.layout import render_page
from rte.ui.screens import data, pair_upload, prediction_upload

with render_page("Data", "Pick a public set or upload your own, and check how it was read. All pages use it.") as state:
    with st.container(width=320):
        sidebar.render_dataset_picker(state, name="set on page")
    left, right = st.columns(2)
    picker_area = st.container()
    with left:
        pair_upload.render_uploader(state, picker_area)
    with right:
        prediction_upload.render_uploader(state)
    with st.container():
        data.render_dataset_summary(state.dataset)
    data.render_prediction_downloads(state)
