"""The upload of another system's predictions for the current dataset, on the Data page."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from rte.datasets.dataset import MAX_DISTINCT_LABELS
from rte.datasets.input_file import InputFile
from rte.ui.components import widgets
from rte.ui.components.display import escape_markdown, show_error
from rte.ui.components.label_pickers import AUTOMATIC_LABEL, render_label_pickers
from rte.ui.state.custom_systems import PredictionsUpload
from rte.ui.state.session_state import SessionState

_COLUMN_PICKERS = {
    "prediction_column": ("Prediction column", "(none)"),
    "score_column": ("Score column", "(none)"),
    "id_column": ("Id column", "(join by row order)"),
}
"""For each field of `PredictionOptions`: its picker's label, and the label of the option that selects no column."""


def render_uploader(state: SessionState) -> None:
    """Render the uploader, and the status and read options of each prediction file for the current dataset.

    Args:
        state: A valid upload becomes its current system.
    """
    dataset = state.dataset

    def add_predictions(file: InputFile) -> None:
        _select_system_if_valid(state, state.predictions.add(file, dataset))

    hint = "A table of ids with labels or scores, a TAC run or a GLUE submission. It becomes a system in the sidebar."
    label = f"Upload your own system's predictions for {escape_markdown(dataset.name)}"
    widgets.render_uploader(label, add_predictions, name=f"predictions:{dataset.origin_id}", help=hint)
    for system_name, upload in state.predictions.get_uploads(dataset).items():
        with st.container():
            _render_upload_status(state, system_name, upload)


def _select_system_if_valid(state: SessionState, system_name: str) -> None:
    if system_name in state.custom_systems:
        state.select_system(system_name)


def _render_upload_status(state: SessionState, system_name: str, upload: PredictionsUpload) -> None:
    system = upload.get_system(state.dataset)
    with st.container(horizontal=True, vertical_alignment="center"):
        status = "is a system on Errors, Results and Tune" if system else "is not in use"
        st.markdown(f"{escape_markdown(upload.file.name)} {status}.", width="content")
        remove = partial(state.predictions.uploads.pop, system_name, None)
        widgets.render_button("Remove predictions", remove, key=f"remove:{system_name}", type="tertiary", icon="close")
    if system:
        st.caption(escape_markdown(f"Read with {system.columns_used}."))
        if system.warning:
            st.warning(escape_markdown(system.warning))
    if upload.error:
        show_error(upload.error)
    if upload.table:
        with st.expander("Choose its columns and labels", expanded=upload.has_failed):
            _render_pickers(state, system_name, upload, list(upload.table.columns))


def _render_pickers(state: SessionState, system_name: str, upload: PredictionsUpload, column_names: list[str]) -> None:
    def set_option(field_name: str, value: Any) -> None:
        upload.options = replace(upload.options, **{field_name: value})
        _select_system_if_valid(state, system_name)

    with st.grid(3, min_column_width=150):
        for field_name, (label, no_column_label) in _COLUMN_PICKERS.items():
            choices = {None: AUTOMATIC_LABEL} | {name: name for name in column_names} | {"": no_column_label}
            value, on_change = getattr(upload.options, field_name), partial(set_option, field_name)
            widgets.render_selectbox(label, choices, value, on_change, name=f"{system_name}:{field_name}", scope=upload)
    if len(upload.label_values) <= MAX_DISTINCT_LABELS:
        values, set_mapping = upload.label_values, partial(set_option, "labels")
        render_label_pickers(values, lambda: upload.options.labels, set_mapping, name=system_name, scope=upload)
