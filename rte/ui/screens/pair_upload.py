"""The upload of pairs on the Data page, with the pickers that resolve an ambiguous file."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from rte.datasets import columns, preview
from rte.rendering import html
from rte.ui.components import widgets
from rte.ui.components.display import escape_markdown, show_error, show_html
from rte.ui.components.label_pickers import AUTOMATIC_LABEL, render_label_pickers
from rte.ui.state.datasets import PairsUpload
from rte.ui.state.session_state import SessionState

_QUOTE_CHOICES = {True: "They enclose cells", False: "They are ordinary characters"}
_MAX_PREVIEW_COLUMNS = 200


def render_uploader(state: SessionState, picker_area: DeltaGenerator) -> None:
    """Render the uploader and, if there is an upload, its name, error and read options.

    Args:
        state: Receives the file.
        picker_area: A full-width container for the preview and the pickers.
    """
    hint = "RTE XML, JSON Lines, JSON, CSV, TSV, Excel or Parquet, gzipped or not. Only you can see it."
    widgets.render_uploader("Upload your own pairs", state.set_upload, name="pairs", help=hint)
    if (upload := state.upload) is None:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"Uploaded: {escape_markdown(upload.file.name)}", width="content")
        key = f"remove:{upload.token}"
        widgets.render_button("Remove", state.remove_upload, key=key, type="tertiary", icon="close")
    with st.container():
        if upload.error:
            show_error(upload.error)
    with picker_area.expander("Choose columns and labels", expanded=upload.has_failed):
        _render_pickers(state, upload)


def _set_read_option(upload: PairsUpload, option_name: str, value: Any) -> None:
    changes = {option_name: value}
    if option_name in ("sheet", "header"):  # the table then has different columns, so their selections are cleared
        changes |= {f"{role}_column": None for role in columns.ROLES}
    upload.options = replace(upload.options, **changes)


def _render_option_picker(upload: PairsUpload, label: str, option_name: str, choices: dict[Any, str]) -> None:
    choices = {None: AUTOMATIC_LABEL} | choices
    value, on_change = getattr(upload.options, option_name), partial(_set_read_option, upload, option_name)
    widgets.render_selectbox(label, choices, value, on_change, name=f"upload:{label}", scope=upload.token)


def _render_pickers(state: SessionState, upload: PairsUpload) -> None:
    file, options = upload.file, upload.options
    with st.container(horizontal=True, vertical_alignment="bottom"):
        label, on_change = "The table has a header row", partial(_set_read_option, upload, "header")
        widgets.render_toggle(label, options.header, on_change, name="header", scope=upload.token)
        sheets = state.cache.get_or_compute("sheets", upload, lambda: preview.list_sheets(file))
        if len(sheets) > 1:
            _render_option_picker(upload, "Sheet", "sheet", {sheet: sheet for sheet in sheets})
        if not sheets:
            _render_option_picker(upload, "Double quotes", "quotes", _QUOTE_CHOICES)

    rows = state.cache.get_or_compute("preview", (upload, options), lambda: preview.read_first_rows(file, options))
    if not rows:
        return
    column_names = list(rows[0])
    preview_rows = [{name: row[name] for name in column_names[:_MAX_PREVIEW_COLUMNS]} for row in rows]
    preview_table = html.render_table(preview_rows, caption="The first rows", is_prose=True, raw_headings=True)
    show_html(html.render_block("rte-preview", preview_table))
    with st.container(horizontal=True):
        for role in columns.ROLES:
            choices = {name: name for name in column_names} | ({} if role in columns.SIDES else {"": "(none)"})
            _render_option_picker(upload, role.capitalize(), f"{role}_column", choices)

    values = state.cache.get_or_compute("labels", (upload, options), lambda: preview.list_label_values(file, options))
    set_mapping = partial(_set_read_option, upload, "labels")
    render_label_pickers(values, lambda: upload.options.labels, set_mapping, name="upload", scope=upload.token)
