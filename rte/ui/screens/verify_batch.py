"""The batch view of the Verify page."""

import json
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import pyarrow as pa
import streamlit as st

from rte.core import limits
from rte.core.errors import InputError
from rte.datasets.batch_columns import BatchColumns, format_batch_columns
from rte.datasets.columns import ReadOptions
from rte.datasets.input_file import InputFile
from rte.datasets.preview import list_sheets
from rte.rendering import formatting, html
from rte.rendering.verification import render_report
from rte.ui import jobs
from rte.ui.components import downloads, widgets
from rte.ui.components.display import escape_markdown, show_error, show_heading, show_html
from rte.ui.screens import verify
from rte.ui.state.job_runner import Job
from rte.ui.state.session_state import SessionState
from rte.verification import batches
from rte.verification.results import BatchVerification, Verification

_MAX_ANSWER_PREVIEW_LENGTH = 200


def render_inputs(state: SessionState) -> None:
    """Render the uploader of a table of answers.

    Args:
        state: Receives the batch if it is valid and within the row limit.
    """

    page = state.verify_page

    def load_batch(file: InputFile) -> None:
        try:
            _open_batch(state, file, ReadOptions())
        except InputError as error:
            if error.code != "ambiguous_selection":  # the pickers resolve that one
                raise
        page.batch_file, page.batch_options = file, ReadOptions()

    label = "A table of answers, such as a ragas or DeepEval export"
    hint = "JSON Lines, JSON, CSV, Excel or Parquet, with `answer`, `sources` and perhaps `question` in each row."
    widgets.render_uploader(label, load_batch, name="batch", help=hint)
    if page.batch_file is None:
        return
    try:
        batch = _open_batch(state, page.batch_file, page.batch_options)
        st.caption(
            escape_markdown(f"In use: {batch.name}, {len(batch):,} answers: {format_batch_columns(batch.columns)}.")
        )
    except InputError as error:
        show_error(error)
    _render_column_pickers(state, page.batch_file)


def _open_batch(state: SessionState, file: InputFile, options: ReadOptions) -> batches.AnswerBatch:
    def open_file() -> batches.AnswerBatch:
        batch = batches.AnswerBatch(file, options)
        if len(batch) > limits.MAX_UPLOAD_PAIRS:
            raise InputError(f"{batch.name} has {len(batch):,} rows; the limit is {limits.MAX_UPLOAD_PAIRS:,}.")
        return batch

    return state.cache.get_or_compute("batch", (file, options), open_file)


def _render_column_pickers(state: SessionState, file: InputFile) -> None:
    page = state.verify_page

    def render_picker(label: str, option_name: str, names: list[str]) -> None:
        def set_option(name: str | None) -> None:
            page.batch_options = replace(page.batch_options, **{option_name: name})  # type: ignore[arg-type]

        options: dict[str | None, str] = {None: "Automatic", **{name: name or "None" for name in names}}
        widgets.render_selectbox(label, options, getattr(page.batch_options, option_name), set_option, name=option_name)

    def read_column_names() -> list[str]:
        with suppress(InputError):  # `render_inputs` has displayed it
            return batches.read_column_names(file, page.batch_options)
        return []

    if len(sheets := state.cache.get_or_compute("batch sheets", file, partial(list_sheets, file))) > 1:
        render_picker("Sheet", "sheet", sheets)
    names = state.cache.get_or_compute("batch columns", (file, page.batch_options.sheet), read_column_names)
    for container, role in zip(st.columns(3), BatchColumns._fields, strict=True):
        with container:
            render_picker(f"Column for the {role}", f"{role}_column", [*names, ""] if role == "question" else names)


def render_results(state: SessionState) -> None:
    """Verify the uploaded batch, if any, and render its summary, its table and the selected answer.

    Args:
        state: Supplies the batch and the engine, and caches the job so that a rerun resumes it.

    Raises:
        RteError: Verification failed. The next run retries from the failed row.
    """
    page, engine = state.verify_page, state.get_engine()
    batch = state.cache.get("batch", (page.batch_file, page.batch_options))
    if batch is None:
        return

    def create_job() -> Job[Verification]:
        rows = list(batch)
        return Job(lambda index: [batches.verify_row(engine, rows[index])], len(rows))

    job = state.cache.get_or_compute("batch job", (batch, engine), create_job)
    placeholder = st.empty()
    results = jobs.wait_for_results(job, placeholder, "answers")
    placeholder.empty()
    _render_summary(BatchVerification(tuple(results), batch.columns))
    st.space("small")  # for the table's toolbar
    config: dict[str, Any] = {
        "open": widgets.create_button_column(partial(state.cache.set, "answer", batch), f"answers:{id(batch)}"),
        "Supported": st.column_config.NumberColumn(format="percent"),
    }
    table = pa.Table.from_pylist([_build_table_row(result) for result in results])
    st.dataframe(table, column_config=config, hide_index=True, placeholder="")
    selected_result = results[state.cache.get("answer", batch) or 0]
    show_heading(f"Answer {selected_result.id}", selected_result.question or "")
    verify.render_verification(state, selected_result)


def _render_summary(batch: BatchVerification) -> None:
    def format_json_lines() -> str:
        return "".join(json.dumps(result.to_dict()) + "\n" for result in batch.results)

    with st.container(horizontal=True, vertical_alignment="center"):
        title = f"{len(batch.failing_answers):,} of {len(batch.results):,} answers fail"
        caption = f"Share of all claims that are supported: {formatting.format_value(batch.supported_rate)}"
        show_html(html.render_block("rte-big", title), html.render_caption(caption))
        downloads.render_download_button("Results", "verified.jsonl", format_json_lines, key="batch results")
        format_report = partial(render_report, *batch.results)
        downloads.render_download_button("Report of all", "report.html", format_report, key="batch report")


def _build_table_row(result: Verification) -> dict[str, object]:
    counts = result.verdict_counts
    return {
        "open": "Open",
        "Id": result.id,
        "Supported": result.supported_rate,
        "Claims": counts.total(),
        "Contradicted": counts["contradicted"],
        "Unsupported": counts["unsupported"],
        "Answer": " ".join(result.answer.split())[:_MAX_ANSWER_PREVIEW_LENGTH],
        "Problems": " ".join(result.problems),
    }
