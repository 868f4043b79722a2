"""Storage of the `SessionState` in Streamlit's session, and its synchronization with the URL."""

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from rte.ui.state import query_params
from rte.ui.state.session_state import SessionState

# Streamlit adds a history entry for each page change and each query change, so one click could add three, and Back
# would stop at an intermediate state. This script merges all the changes from one user action into one entry.
# A page change keeps the query, so the only entry without a query is the landing page, with the default state.
_HISTORY_SCRIPT = """<script>
if (!window.rteHistory) {
  const state = window.rteHistory = {hasUserAction: false};
  for (const eventType of ["pointerdown", "click", "keydown", "input", "change", "drop"]) {
    addEventListener(eventType, () => { state.hasUserAction = true; }, true);
  }
  addEventListener("popstate", () => { state.hasUserAction = false; });
  const pushState = history.pushState.bind(history);
  history.pushState = (data, title, href) => {
    const url = new URL(href, location);
    url.search ||= location.search;
    if (state.hasUserAction) pushState(data, title, url); else history.replaceState(data, title, url);
    state.hasUserAction = false;
  };
}
</script>"""


def has_state() -> bool:
    """Check whether this session's state has been created.

    Returns:
        False until the first call of `get_state`.
    """
    return "state" in st.session_state


def get_state() -> SessionState:
    """Get this session's state.

    Returns:
        The existing state or, on the first call, a new one restored from the URL.
    """
    if not has_state():
        state = SessionState()
        st.session_state.restore_warnings = query_params.restore_state(state, _read_query_params())
        st.session_state.state = state
    return st.session_state.state


def restore_from_history(state: SessionState) -> None:
    """Restore the state from the URL if Back or Forward caused this run. Any other run's URL may be stale.

    Args:
        state: Modified in place.
    """
    if _is_history_navigation():
        st.session_state.restore_warnings = query_params.restore_state(state, _read_query_params())


def _is_history_navigation() -> bool:
    context = get_script_run_ctx()
    return context is not None and context.is_history_navigation


def get_restore_warnings() -> list[str]:
    """Get the warnings from the last restoration from the URL.

    Returns:
        One plain-text warning for each part that could not be restored.
    """
    return st.session_state.get("restore_warnings", [])


def clear_restore_warnings() -> None:
    """Discard the warnings from the last restoration from the URL."""
    st.session_state.restore_warnings = []


def install_history_script() -> None:
    """Install the script that gives each user action one browser history entry."""
    st.html(_HISTORY_SCRIPT, unsafe_allow_javascript=True)


def write_query_params(state: SessionState) -> None:
    """Write the state to the URL.

    Args:
        state: Nothing is written if the URL already represents it.
    """
    if (query := query_params.serialize_state(state)) != _read_query_params():
        st.query_params.from_dict(query)


def request_page(page_name: str) -> None:
    """Request a page switch. A callback cannot switch directly, since it runs before the pages are registered.

    Args:
        page_name: The stem of a script in `pages/`.
    """
    st.session_state.requested_page = page_name


def switch_to_requested_page(state: SessionState) -> None:
    """If `request_page` was called, end this run and switch to that page.

    Args:
        state: Serialized into the new page's URL.
    """
    if page_name := st.session_state.pop("requested_page", None):
        st.switch_page(f"pages/{page_name}.py", query_params=query_params.serialize_state(state))


def _read_query_params() -> query_params.QueryParams:
    return {key: st.query_params.get_all(key) for key in st.query_params}
