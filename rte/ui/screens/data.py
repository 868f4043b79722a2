"""The dataset summary and the prediction downloads on the Data page."""

from functools import partial

import streamlit as st

from rte.datasets import named, writers
from rte.inference.prediction_output import generate_prediction_rows
from rte.inference.runner import ScoredChunk
from rte.rendering import formatting, html
from rte.ui import dataset_scoring
from rte.ui.components import downloads, listings, widgets
from rte.ui.components.display import escape_markdown, show_html
from rte.ui.state.datasets import LoadedDataset
from rte.ui.state.session_state import SessionState

_MAX_DISPLAYED_PAIRS = 2000
_EXPORTS: dict[str, tuple[str, writers.OutputFormat, bool]] = {
    "CSV": ("predictions.csv", "csv", False),
    "JSON Lines": ("predictions.jsonl", "jsonl", False),
    "TAC run": ("run.txt", "tac", False),
    "Ranked TAC run": ("ranked-run.txt", "tac", True),
}
"""By button label: the file name suffix, the format, and whether the rows are ranked."""


def render_dataset_summary(dataset: LoadedDataset) -> None:
    """Render a dataset's counts, how its columns and labels were read, and its pairs.

    Args:
        dataset: Only its first `_MAX_DISPLAYED_PAIRS` pairs are listed.
    """
    summary = dataset.source.summary
    description = named.DESCRIPTIONS[dataset.name] if dataset.is_named else "Your upload."
    show_html(html.render_block("rte-big", html.render_strong(dataset.name)), html.render_caption(description))
    if summary.skipped_count:
        st.warning(escape_markdown(summary.describe_skipped_rows()))
    left, right = st.columns([2, 3])
    with left.container(horizontal=True):
        st.metric("Pairs", f"{summary.pair_count:,}")
        st.metric("Unlabelled", f"{summary.unlabelled_count:,}", help="These are judged, but not measured.")
        st.metric("Repeated ids", f"{summary.repeated_id_count:,}", help="These pairs are all kept.")
    with right:
        column_rows = [{"role": role, "column": name} for role, name in summary.role_columns.items()]
        label_rows = [
            {"label": value or "(empty)", "read_as": formatting.format_label(usage.meaning), "pairs": usage.pair_count}
            for value, usage in summary.label_statistics.items()
        ]
        tables = html.render_table(column_rows, is_prose=True), html.render_table(label_rows, is_prose=True)
        show_html(html.render_block("rte-grid narrow", *tables))

    pairs, rows = dataset.pairs[:_MAX_DISPLAYED_PAIRS], []
    for pair in pairs:
        gold = pair.three_way or pair.label
        rows.append({"id": pair.id, "task": pair.task, "label": gold, "hypothesis": pair.hypothesis, "text": pair.text})
    listings.render_pair_table(rows, pairs, dataset, name="pairs")
    if len(dataset.pairs) > len(rows):
        st.caption(f"The first {len(rows):,} of {len(dataset.pairs):,} pairs.")


def render_prediction_downloads(state: SessionState) -> None:
    """Render a download button for each prediction format, once the dataset is scored.

    Args:
        state: Supplies the dataset and the engine. Nothing is rendered for precomputed predictions.

    Raises:
        RteError: Scoring failed.
    """
    dataset, system, settings = state.dataset, state.system, state.settings
    if not system.spec.judges_any_pair:
        return
    show_html(html.render_strong(f"Predictions of the {system.name} system for {dataset.name}"))
    if (table := dataset_scoring.request_score_table(state, system, key_prefix="page")) is None:
        return
    hint = "CSV and JSON Lines then have each pair's place in the file and all its cells, to line them up by."
    label, on_change = "With the input's columns", partial(setattr, state, "exports_input_columns")
    widgets.render_toggle(label, state.exports_input_columns, on_change, name="keep columns", help=hint)

    def format_predictions(file_format: writers.OutputFormat, is_ranked: bool) -> str:
        cells = dataset.source.iterate_output_cells() if state.exports_input_columns and file_format != "tac" else None
        chunks = [ScoredChunk(dataset.pairs, table)]
        rows = generate_prediction_rows(system, settings, chunks, ranked=is_ranked, input_cells=cells)
        return writers.format_rows(rows, file_format)

    button_area, error_area = st.container(horizontal=True), st.container()
    with button_area:
        for label, (suffix, file_format, is_ranked) in _EXPORTS.items():
            file_name, key = f"{dataset.stem}-{system.name}-{suffix}", f"download {label}"
            get_content = partial(format_predictions, file_format, is_ranked)
            downloads.render_download_button(label, file_name, get_content, key=key, error_area=error_area)
