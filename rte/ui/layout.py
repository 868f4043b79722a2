"""The layout and run sequence of every page: state changes, URL, sidebar, progress bars and error display."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

import streamlit as st

from rte.core import progress
from rte.core.errors import ResourceError, RteError
from rte.rendering import html
from rte.systems import registry
from rte.ui import navigation, session, sidebar
from rte.ui.components import downloads, widgets
from rte.ui.components.display import catch_user_errors, escape_markdown, show_error, show_html
from rte.ui.state.session_state import SessionState

_SIDEBAR_AREA_KEYS = ("pickers", "accuracy", "sliders")
_FAVICON_SVG = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16">'
    '<path d="M3 2v12M3 6h11M3 10h11" stroke="#3898DC" stroke-width="2"/></svg>'
)
_LAYOUT_CSS = """<style>
.stMainBlockContainer { padding: 4.2rem clamp(1rem, 3vw, 3rem) 3rem; max-width: 96rem; }
[data-testid=stSidebarHeader] { height: 2rem; margin-bottom: 0; }
[data-testid=stSidebarUserContent] { padding-bottom: 1rem; }
[data-testid=stSidebar] [data-testid=stVerticalBlock] { gap: .45rem; }
.stElementContainer:has(.stHtml > script),
.stElementContainer:is([class*=st-key-save-], [class*=st-key-clicks-]) { position: absolute; }
/* A minimum height keeps the sliders from shifting when the accuracy display changes. */
.st-key-accuracy { min-height: 6.6rem; }
</style>"""


@contextmanager
def _show_task_progress(task: progress.ProgressTask) -> Iterator[progress.ProgressCallback]:
    title, total = escape_markdown(task.title), task.total
    if total is None:
        with st.spinner(title, show_time=True):
            yield lambda steps: None
        return
    progress_bar = st.progress(0.0, title)
    step_count = displayed_percent = 0

    def advance(steps: int) -> None:
        nonlocal step_count, displayed_percent
        step_count += steps
        if (percent := min(100, 100 * step_count // total)) != displayed_percent:
            displayed_percent = percent
            progress_bar.progress(percent, title)

    yield advance
    progress_bar.empty()


@contextmanager
def render_page(
    title: str, summary: str, *, score_in: Literal["sidebar", "page"] | None = "page", fixed_system: str | None = None
) -> Iterator[SessionState]:
    """Render the shared layout around a page's content. An `RteError` from the content is displayed as a message.

    Args:
        title: The heading and the browser tab's title.
        summary: One line of plain text next to the heading.
        score_in: The area that computes the dataset's missing scores. None is for a page without a dataset, which
            shows no accuracy and defaults to the most accurate system.
        fixed_system: The name of the only system that the page supports, if any.

    Yields:
        The session state, with this run's changes applied.
    """
    navigation.ensure_navigation()
    st.set_page_config(f"{title} · RTE Workbench", _FAVICON_SVG, layout="wide")
    st.html(str(html.load_stylesheet()) + _LAYOUT_CSS)
    session.install_history_script()
    show_html(html.render_heading(title, summary, level=3))
    # All containers are created first, so that a message or progress bar never changes a widget's position in the tree.
    notice_area, body_area, footer_area = st.container(), st.container(), st.container()
    picker_area, metric_area, slider_area = (st.sidebar.container(key=key) for key in _SIDEBAR_AREA_KEYS)
    progress.current_display.set(_show_task_progress)

    with notice_area:
        state = _update_state()
    shows_accuracy = score_in is not None
    state.page_fixed_system, state.page_uses_dataset = fixed_system, shows_accuracy
    with body_area:
        try:
            state.page_default_system = "lexical" if state.page_uses_dataset else registry.list_installed_systems()[-1]
            with picker_area:
                sidebar.render_pickers(state)
            with slider_area, catch_user_errors():
                sidebar.render_sliders(state)
            yield state
        except RteError as error:
            show_error(error)
            if score_in != "sidebar" or isinstance(error, ResourceError):
                shows_accuracy = False  # computing it would raise the same error
    widgets.remove_stale_widgets()
    with footer_area:
        downloads.deliver_pending_file()
    session.write_query_params(state)
    with metric_area:
        if shows_accuracy:
            with catch_user_errors():
                sidebar.render_accuracy(state, can_score=score_in == "sidebar")
        sidebar.render_scoring_progress(state, with_accuracy=shows_accuracy)


def _update_state() -> SessionState:
    """Return the session state after applying this run's widget changes, navigation and upload."""
    is_new_session = not session.has_state()
    state = session.get_state()
    widgets.apply_changes()
    session.restore_from_history(state)
    session.switch_to_requested_page(state)
    if state.upload and state.upload.needs_loading:
        with st.spinner("Reading the upload"):
            state.load_upload()
    if not is_new_session:  # a new session's browser has not received the history script yet
        session.write_query_params(state)
    for warning in session.get_restore_warnings():
        st.warning(escape_markdown(warning))
    return state
