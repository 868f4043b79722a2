"""The comparison view of the Results page, for two systems or two settings of one system."""

from functools import partial

import streamlit as st

from rte.datasets.input_file import InputFile
from rte.evaluation.comparison import Comparison, EvaluationRun, compare_runs
from rte.inference.engine import Engine
from rte.rendering import html
from rte.systems.settings import Settings
from rte.ui import dataset_scoring
from rte.ui.components import charts, listings, slices, widgets
from rte.ui.components.display import catch_user_errors, escape_markdown, show_heading, show_html
from rte.ui.screens import results
from rte.ui.state.page_state import ComparisonSide, SettingsFile, build_side_options
from rte.ui.state.session_state import SessionState


def render_comparison(state: SessionState) -> None:
    """Render the pickers of both sides and, once both are scored, their comparison.

    Args:
        state: Supplies the dataset and the selected sides.
    """
    runs: dict[str, EvaluationRun] = {}
    for side_name, column in zip(state.results_page.sides, st.columns(2), strict=True):
        with column, catch_user_errors():
            _render_side_picker(state, side_name)
            side = state.get_comparison_engine(side_name)
            if side and (scored := dataset_scoring.request_scored_dataset(state, side.engine, key_prefix=side_name)):
                runs[f"{side_name}: {side.name}"] = EvaluationRun(scored, side.engine.settings)
    if len(runs) < 2:
        return
    first_run, second_run = runs.values()
    comparison = compare_runs(first_run, second_run, state.dataset.get_slicer)
    st.markdown(f"**{comparison.describe_significance()}**")
    left, right = st.columns(2)
    with left:
        show_html(html.render_table(comparison.build_task_table(), caption="Accuracy"))
    with right:
        _render_accuracy_chart(comparison, list(runs))
    slice_area = st.container()
    results.render_ranking_and_calibration(runs)
    if comparison.disagreement_rows:
        show_heading("Where they differ")
        pairs = [first_run.dataset.pairs[row] for row in comparison.disagreement_rows]
        listings.render_pair_table(comparison.disagreements, pairs, state.dataset, name="differences", is_compared=True)
    with slice_area:  # rendered last, since tagging a dataset takes seconds the first time
        slices.render_slice_differences(state, comparison)


def _describe_side(state: SessionState, side: ComparisonSide) -> str:
    if side.settings_source == "file":
        return "A settings file"
    return f"{state.get_system_title(side.system_name)}, {side.settings_source} settings"


def _render_side_picker(state: SessionState, side_name: str) -> None:
    def load_settings(file: InputFile) -> None:
        settings = Settings.parse(file.read_bytes(), name=file.name)
        system = state.get_engine(state.resolve_system_name(settings), settings.classifier).system
        Engine.from_system(system, settings)  # raises InputError if the settings are for another model
        state.results_page.settings_files[side_name] = SettingsFile(file.name, settings)

    options = {side: _describe_side(state, side) for side in build_side_options(state.system_names).values()}
    on_change = partial(state.results_page.sides.__setitem__, side_name)
    widgets.render_selectbox(side_name, options, state.get_comparison_side(side_name), on_change, name=side_name)
    if state.results_page.sides[side_name].settings_source == "file":
        label = f"Settings file for {side_name}"
        widgets.render_uploader(label, load_settings, name=f"file for {side_name}", max_upload_size=1)
        if settings_file := state.results_page.settings_files.get(side_name):
            st.caption(f"In use: {escape_markdown(settings_file.name)}")


def _render_accuracy_chart(comparison: Comparison, run_names: list[str]) -> None:
    rows = []
    for name, report in zip(run_names, comparison.reports, strict=True):
        for task, task_report in report.list_task_reports():
            low, high = task_report.accuracy_interval
            rows.append({"name": name, "task": task, "accuracy": task_report.accuracy, "low": low, "high": high})
    charts.render_chart(charts.build_accuracy_chart, rows, alt_text="Accuracy of A and B by task")
