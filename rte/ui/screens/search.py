"""The content of the Search page."""

from collections.abc import Iterable
from functools import partial

import streamlit as st

from rte.core.markup import has_words
from rte.core.pair import Pair
from rte.rendering import html
from rte.rendering import search as view
from rte.resources import cache_directory
from rte.ui.components import listings, widgets
from rte.ui.components.display import escape_markdown, show_html
from rte.ui.state.session_state import SessionState
from rte.verification import search
from rte.verification.collection import Collection

_MAX_CANDIDATES = 200


@cache_directory.synchronized_cache
def _load_example_collection() -> Collection:
    return Collection.from_path(cache_directory.get_bundled_path("data/examples/collection.jsonl"))


def render_inputs(state: SessionState) -> Collection:
    """Render the hypotheses, the candidate count and the collection's uploader.

    Args:
        state: Holds the inputs and caches the collection's index.

    Returns:
        The uploaded collection, or the example if there are no uploads.

    Raises:
        InputError: No uploaded file contains text.
    """
    page = state.search_page
    left, right = st.columns([3, 2])
    with left:
        set_queries = partial(setattr, page, "queries")
        widgets.render_text_area("Hypotheses, one a line", page.queries, set_queries, name="queries", height=100)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            st.button("Search", type="primary", help="Leaving the box, or Ctrl+Enter, does the same.")
            hint = "How many of the sentences most like each hypothesis are judged."
            style = {"min_value": 1, "max_value": _MAX_CANDIDATES, "step": 5, "help": hint, "width": 150}
            set_count = partial(setattr, page, "candidate_count")
            widgets.render_integer_input("Candidates", page.candidate_count, set_count, name="candidates", **style)
    with right:
        label = "Your own collection: PDF, Word, web pages, text or tables"
        widgets.render_uploader(label, page.uploads.add, name="collection", accept_multiple=True)
        listings.render_file_list(page.uploads, name="collection")
        if files := page.uploads.files:
            index_files = partial(Collection.from_files, files, location="The upload")
            title, collection = "Your collection", state.cache.get_or_compute("collection", files, index_files)
        else:
            title, collection = "An example collection", _load_example_collection()
        caption = f"{title}: {len(collection.sentences):,} sentences in {len(collection.documents):,} document(s)."
        show_html(html.render_caption(caption))
    if collection.unreadable:
        st.warning(escape_markdown(" ".join(["Not searched:", *collection.unreadable])))
    return collection


def render_results(state: SessionState, collection: Collection) -> None:
    """Search for each distinct hypothesis and render its hits.

    Args:
        state: Supplies the hypotheses and the engine, and caches each hypothesis's result.
        collection: The result of `render_inputs`.

    Raises:
        InputError: There is no hypothesis, or one is too long.
    """
    engine, candidate_count = state.get_engine(), state.search_page.candidate_count
    lines = (line.strip() for line in state.search_page.queries.splitlines())
    hypotheses = list(dict.fromkeys(line for line in lines if has_words(line)))
    search.validate_query(hypotheses, top=None, candidate_count=candidate_count)
    inputs = engine, collection, candidate_count
    results: dict[str, search.QueryResult] = state.cache.get_or_compute("search", inputs, dict)
    for hypothesis in hypotheses:
        if hypothesis not in results:
            with st.spinner(f"Judging with the {engine.system.name} system", show_time=True):
                candidates = search.retrieve_candidates(collection, hypothesis, candidate_count)
                results[hypothesis] = search.judge_candidates(engine, collection, hypothesis, candidates)
        _render_query_result(results[hypothesis], len(collection.sentences))


def _render_query_result(result: search.QueryResult, sentence_count: int) -> None:
    def render_hits(hits: Iterable[search.SearchHit], relation: str, css_class: str) -> None:
        for hit in hits:
            pair, key = Pair(hit.judged_as, result.hypothesis), f"hit:{hash((hit, result.hypothesis))}"
            with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
                show_html(view.render_hit_card(hit, relation, css_class))
                widgets.render_button("Inspect", listings.open_in_inspect, pair, key=key)

    show_html(view.render_heading(result, sentence_count))
    render_hits(result.entailing, "entails", "yes")
    render_hits(result.contradictions, "contradicts", "against")
    if other_hits := [hit for hit in result.hits if hit.label != "entailment" and hit not in result.contradictions]:
        with st.expander(f"{len(other_hits)} more that do not entail it"):
            render_hits(other_hits, "does not entail", "no")
