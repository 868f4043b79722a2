"""The single-answer view of the Verify page."""

from functools import partial
from itertools import islice

import streamlit as st

from rte.core.markup import has_words
from rte.datasets.input_file import InputFile
from rte.documents.loading import LoadedDocuments, read_documents, require_text
from rte.documents.readers.converters import convert_text
from rte.rendering import html
from rte.rendering import verification as view
from rte.ui import jobs
from rte.ui.components import charts, downloads, listings, widgets
from rte.ui.components.display import escape_markdown, show_heading, show_html
from rte.ui.state.job_runner import Job
from rte.ui.state.page_state import load_example_text
from rte.ui.state.session_state import SessionState
from rte.verification.results import CheckedClaim, Verification
from rte.verification.verifier import Verifier

# Sends the index of a clicked claim, which its <mark> element has as a class such as m3. Scrolls each pane once to a
# newly rendered selection; `scrollIntoView` would scroll the page too.
_CLAIM_SCRIPT = """
export default function ({setTriggerValue}) {
  const handleClick = event => {
    const mark = event.target.closest(".rte-answer mark");
    const claimClass = mark && [...mark.classList].find(name => /^m\\d+$/.test(name));
    if (claimClass) setTriggerValue("claim", Number(claimClass.slice(1)));
  };
  const scrollToSelection = () => {
    for (const pane of document.querySelectorAll(".rte-pane")) {
      const mark = pane.querySelector("mark.picked, mark.best");
      if (!mark || mark.dataset.scrolled) continue;
      mark.dataset.scrolled = "true";
      pane.scrollTop += mark.getBoundingClientRect().top - pane.getBoundingClientRect().top - pane.clientHeight / 3;
    }
  };
  const observer = new MutationObserver(scrollToSelection);
  observer.observe(document.body, {childList: true, subtree: true});
  scrollToSelection();
  document.addEventListener("click", handleClick);
  return () => {
    observer.disconnect();
    document.removeEventListener("click", handleClick);
  };
}
"""
_TEXT_AREA_HEIGHT = 125  # in pixels; with more, the evidence is below a 900-pixel viewport


def render_mode_picker(state: SessionState) -> None:
    """Render the switch between the single-answer and batch views.

    Args:
        state: Holds the selected view.
    """
    options, on_change = {False: "One answer", True: "A batch"}, partial(setattr, state.verify_page, "is_batch")
    widgets.render_segmented_control("Mode", options, state.verify_page.is_batch, on_change, name="mode")


def render_inputs(state: SessionState) -> None:
    """Render the answer, question and source fields, and the uploader of source files.

    Args:
        state: Holds the inputs.
    """
    page = state.verify_page

    def add_files(*files: InputFile) -> None:
        page.uploads.add(*files)
        if page.source == load_example_text("source"):
            page.source = ""

    left, right = st.columns(2)
    with left:
        hint, set_answer = "Prose or Markdown, with any lists, tables and citations.", partial(setattr, page, "answer")
        widgets.render_text_area("Answer", page.answer, set_answer, name="answer", height=_TEXT_AREA_HEIGHT, help=hint)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            hint = "It completes a short answer such as Yes or 1998. What it says about the asker is a premise."
            style, set_question = {"placeholder": "Optional", "help": hint}, partial(setattr, page, "question")
            widgets.render_text_input("Question", page.question, set_question, name="question", **style)
            st.button("Verify", type="primary", help="Leaving a box, or Ctrl+Enter, does the same.")
    with right:
        hint, set_source = "Text, Markdown, HTML or a transcript.", partial(setattr, page, "source")
        widgets.render_text_area("Source", page.source, set_source, name="source", height=_TEXT_AREA_HEIGHT, help=hint)
        hint = "PDF, Word, PowerPoint, Excel, OpenDocument, RTF, HTML, subtitles, Markdown, text, CSV or JSON."
        widgets.render_uploader("Add source files", add_files, name="sources", accept_multiple=True, help=hint)
    listings.render_file_list(page.uploads, name="sources")


def _load_sources(state: SessionState) -> LoadedDocuments:
    """Read the uploaded files and the source field. With files, the field is ignored if it is empty."""
    source_text, files = state.verify_page.source, state.verify_page.uploads.files
    uses_source_text = not files or has_words(source_text)

    def read_sources() -> LoadedDocuments:
        extra_documents = [convert_text("source", source_text)] if uses_source_text else []
        with st.spinner("Reading the sources"):
            return read_documents(files, extra_documents=extra_documents)

    return require_text(state.cache.get_or_compute("sources", (source_text, files), read_sources), "The source")


def render_results(state: SessionState) -> None:
    """Verify the answer, and render the result with a heat map of claims by source sentence.

    Args:
        state: Supplies the inputs and the engine, and caches the job so that a rerun resumes it.

    Raises:
        RteError: No source contains text, an input exceeds its limit, or verification failed.
    """
    engine, sources, page = state.get_engine(), _load_sources(state), state.verify_page
    question = page.question if has_words(page.question) else None

    def create_job() -> tuple[Verifier, Job[CheckedClaim]]:
        verifier = Verifier(engine, sources, page.answer, question=question)
        job = Job(lambda start: islice(verifier.check_claims(start), verifier.batch_size), len(verifier.claims))
        return verifier, job

    verifier, job = state.cache.get_or_compute("verify job", (engine, sources, page.answer, question), create_job)
    placeholder = st.empty()
    claims = jobs.wait_for_results(job, placeholder, "claims")
    result = state.cache.get_or_compute("verification", job, lambda: verifier.build_result(claims))
    with placeholder.container():
        render_verification(state, result)
    if cells := state.cache.get_or_compute("overlap", job, lambda: view.build_heat_map_rows(verifier, result)):
        title, claim_count = "Claims by source sentence", result.verdict_counts.total()
        show_heading(title, "Columns are sentence numbers. Darker cells share more words, and a sign marks evidence.")
        charts.render_chart(charts.build_heat_map, cells, claim_count, "Shared words", alt_text=title)


def render_verification(state: SessionState, result: Verification) -> None:
    """Render one answer's summary, its claims next to the sources, and the card of the selected claim.

    Args:
        state: Stores the selected claim, which defaults to the first that fails.
        result: Must be the same instance on every rerun, since its identity keys the selection.
    """
    with st.container(horizontal=True, vertical_alignment="center"):
        show_html(view.render_summary(result))
        downloads.render_download_button("Report", "report.html", partial(view.render_report, result), key="report")
    if result.problems:
        st.warning(escape_markdown(" ".join(result.problems)))
    claims = {index: claim for index, claim in enumerate(result.claims) if claim.score is not None}
    select_claim = partial(state.cache.set, "claim", id(result))
    if (selected_index := state.cache.get("claim", id(result))) not in claims:
        selected_index = next((index for index, claim in claims.items() if claim.is_failing), next(iter(claims), None))
    hint = "Click a claim to see its evidence. Words that are struck through are the part that fails."
    highlighted_indexes = [] if selected_index is None else [selected_index]
    show_html(view.render_side_by_side(result, highlighted_indexes, includes_card=True), html.render_caption(hint))

    key = f"clicks-{id(result)}"
    on_click = widgets.make_callback(lambda: select_claim(st.session_state[key].claim))
    st.components.v2.component("rte_claim_clicks", js=_CLAIM_SCRIPT)(key=key, on_claim_change=on_click, height=0)
    if selected_index is not None:
        options = {index: _format_claim_label(claim) for index, claim in claims.items()}
        widgets.render_selectbox("Claim", options, selected_index, select_claim, name="claim")
    if unchecked_card := view.render_unchecked_card(result):
        show_html(unchecked_card)


def _format_claim_label(claim: CheckedClaim) -> str:
    return f"{view.get_verdict_symbol(claim)}{' ?' if claim.needs_review else ''} {claim.judged_as[:100]}"
