"""The single-system view of the Results page, and the curves that it shares with the comparison view."""

from collections.abc import Mapping
from functools import partial

import streamlit as st

from rte.evaluation import curves, tables
from rte.evaluation.comparison import EvaluationRun
from rte.evaluation.metrics import build_report, compute_calibration_error
from rte.evaluation.published_results import PUBLISHED_RESULTS_BY_SYSTEM, PublishedResults
from rte.evaluation.scored_dataset import ScoredDataset
from rte.inference import runner
from rte.rendering import html
from rte.systems.base import ScoreTable, System
from rte.ui.components import charts, widgets
from rte.ui.components.display import escape_markdown, show_heading, show_html
from rte.ui.state.session_state import SessionState


def render_view_picker(state: SessionState) -> None:
    """Render the switch between the single-system and comparison views.

    Args:
        state: Holds the selected view.
    """
    options, on_change = (
        {False: "This system", True: "Compare two"},
        partial(setattr, state.results_page, "is_comparing"),
    )
    widgets.render_segmented_control("View", options, state.results_page.is_comparing, on_change, name="view")


def render_single_system(state: SessionState, scored: ScoredDataset) -> None:
    """Render one system's metrics, curves and ablations next to the published results.

    Args:
        state: Supplies the settings.
        scored: The current dataset, scored by the current system.
    """
    report = build_report(scored, state.settings)
    published = PUBLISHED_RESULTS_BY_SYSTEM.get(state.system_name, PublishedResults("", tasks=[]))
    measured_caption = f"Measured here, on {state.dataset.name}"
    render_published = partial(html.render_table, caption=f"Published: {published.source}")

    show_heading("By task")
    _show_in_grid(html.render_table(report.to_records(), caption=measured_caption))
    caption = "Confusion: gold labels down, verdicts across"
    matrices = filter(None, (report.confusion, report.confusion_three_way))
    confusion_tables = [html.render_table(tables.build_confusion_table(matrix), caption=caption) for matrix in matrices]
    class_table = html.render_table(tables.build_class_table(report), caption="By class")
    _show_in_grid(class_table, *confusion_tables, render_published(published.tasks))
    if len(scored.system.spec.voters) > 1:
        show_heading("By votes needed")
        vote_table = html.render_table(tables.build_vote_table(scored, state.settings), caption=measured_caption)
        _show_in_grid(vote_table, render_published(published.votes or []))
    render_ranking_and_calibration({state.system.title: EvaluationRun(scored, state.settings)})
    if rows := _request_ablation(state, scored):
        show_heading("Without each part")
        accuracies, differences = tables.pivot_ablation(rows, "accuracy"), tables.pivot_ablation(rows, "difference")
        accuracy_table = html.render_table(accuracies, caption=f"Accuracy. {measured_caption}")
        difference_table = html.render_table(differences, caption="Difference from the whole", signed=True)
        _show_in_grid(accuracy_table, difference_table, render_published(published.ablation or []))
    st.caption(f"Signature: {escape_markdown(report.signature)}")


def _show_in_grid(*html_tables: str) -> None:
    show_html(html.render_block("rte-grid", *html_tables))


def _request_ablation(state: SessionState, scored: ScoredDataset) -> tables.TableRows:
    """Ablating stages rescores the dataset, so that renders a toggle and returns no rows while it is off."""
    if not tables.list_removable_components(scored.system):
        return []
    if scored.system.spec.stages:
        hint, on_change = (
            "Scores the set once more for each stage.",
            partial(setattr, state.results_page, "ablates_stages"),
        )
        widgets.render_toggle(
            "Ablate each stage", state.results_page.ablates_stages, on_change, name="ablate", help=hint
        )
        if not state.results_page.ablates_stages:
            return []

    def score_ablated_system(system: System) -> ScoreTable:
        compute_table = partial(runner.compute_score_table, system, scored.pairs, cache=state.dataset.cache)
        return state.cache.get_or_compute(("ablated", system), scored, compute_table)

    return tables.build_ablation_table(scored, state.settings, score_ablated_system)


def render_ranking_and_calibration(runs: Mapping[str, EvaluationRun]) -> None:
    """Render the precision-recall and calibration curves, with the calibration errors.

    Args:
        runs: One or two runs, by their name in the legend.
    """
    ranking_rows, calibration_rows, captions = [], [], []
    for name, (scored, settings) in runs.items():
        decisions = scored.compute_decisions(settings)
        ranking_rows += [row | {"name": name} for row in curves.compute_precision_recall_curve(scored, decisions)]
        calibration_rows += [row | {"name": name} for row in curves.compute_calibration_curve(scored, decisions)]
        if scored.has_probabilities:
            error = compute_calibration_error(scored.gold, decisions.score)
            captions.append(f"{name}: calibration error {error:.3f}, the mean gap from the diagonal.")
        else:
            captions.append(f"{name} gives no probabilities, so it has no calibration error.")
    render_line_chart = partial(charts.render_chart, charts.build_line_chart)
    left, right = st.columns(2)
    with left:
        show_heading("Ranking")
        render_line_chart(ranking_rows, "Recall", "Precision", False, alt_text="Ranking curve")
    with right:
        show_heading("Calibration")
        render_line_chart(calibration_rows, "Score", "Share that are entailments", True, alt_text="Calibration curve")
        for caption in captions:
            show_html(html.render_caption(caption))
