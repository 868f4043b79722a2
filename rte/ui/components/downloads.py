"""Download buttons that generate their file after the click.

Streamlit's download button serves the content from when it was rendered, which is stale if the click also commits an
edit. This one is an ordinary button: the next run generates the file, and a script saves it in the browser.
"""

import uuid
from collections.abc import Callable

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from rte.core.errors import RteError
from rte.ui.components import widgets
from rte.ui.components.display import show_error

_SAVE_FILE_SCRIPT = """
export default function ({data, setTriggerValue}) {
  const savedTokens = window.rteSavedTokens ??= new Set();
  if (!savedTokens.has(data.token)) {
    savedTokens.add(data.token);
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([data.content], {type: "application/octet-stream"}));
    link.download = data.name;
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60000);
  }
  setTriggerValue("saved", data.token);
}
"""


def render_download_button(
    label: str, file_name: str, get_content: Callable[[], str], *, key: str, error_area: DeltaGenerator | None = None
) -> None:
    """Render a download button, and generate its file if it has just been clicked.

    Args:
        label: Markdown.
        file_name: The name that the browser saves the file under.
        get_content: Called only in the run after a click.
        key: The widget key.
        error_area: Where an `RteError` from `get_content` is displayed. None means next to the button.
    """
    widgets.render_button(label, st.session_state.__setitem__, "requested_file", key, key=key, icon="download")
    if st.session_state.get("requested_file") == key:
        try:
            st.session_state.pending_file = {"name": file_name, "content": get_content(), "token": uuid.uuid4().hex}
        except RteError as error:
            with error_area or st.container():
                show_error(error)
        del st.session_state["requested_file"]


def deliver_pending_file() -> None:
    """Send the generated file until the browser acknowledges it, and drop a request that this run did not handle."""
    st.session_state.pop("requested_file", None)

    def clear_pending_file() -> None:
        if st.session_state.get("pending_file") is file:
            del st.session_state["pending_file"]

    if file := st.session_state.get("pending_file"):
        save_file = st.components.v2.component("rte_save", js=_SAVE_FILE_SCRIPT)
        save_file(data=file, key=f"save-{file['token']}", on_saved_change=clear_pending_file, height=0)
