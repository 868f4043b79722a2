"""The navigation menu."""

import streamlit as st

from rte.ui import session

# No page has a Material icon: Streamlit would fetch it from another host to use as the favicon.
_TITLES_BY_SECTION = {
    "": ("Tune", "Errors"),
    "Study": ("Results", "Probes", "Commitments", "Data"),
    "Check text": ("Verify", "Search"),
}


def render_menu() -> st.Page:
    """Register the pages and render the menu.

    Returns:
        The selected page, which the caller must run.
    """
    st.session_state.has_menu = True
    pages = {}
    for section, titles in _TITLES_BY_SECTION.items():
        pages[section] = [st.Page(f"pages/{title.lower()}.py", title=title) for title in titles]
    pages[""].insert(0, st.Page("pages/inspect.py", title="Inspect", url_path="home", default=True))
    # Streamlit serves the default page only at the root, so /inspect needs a redirect.
    pages[""].append(st.Page(_redirect_to_inspect, title="Inspect", url_path="inspect", visibility="hidden"))
    return st.navigation(pages, position="top")


def _redirect_to_inspect() -> None:
    session.request_page("inspect")
    session.switch_to_requested_page(session.get_state())


def ensure_navigation() -> None:
    """Register the pages and rerun, if this session has bypassed `app.py`.

    Until a server has run `st.navigation`, a link to a page runs its script directly, with a list of files as the menu.
    """
    if "has_menu" not in st.session_state:
        render_menu()
        st.rerun()
