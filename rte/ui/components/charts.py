"""Vega-Lite charts. Altair takes longer to build one than a page run takes, so specs are cached without data."""

import json
from collections.abc import Callable, Hashable
from functools import cache
from typing import Any

import altair as alt
import pyarrow as pa
import streamlit as st

from rte.evaluation.tables import TableRows

_BLUE, _ORANGE, _GREEN, _GREY = "#3898DC", "#E69100", "#1A9E74", "#8A8A8A"
_BAR_STEP_PIXELS = 16  # per bar or interval, so the chart's height grows with their count
_UNIT_SCALE = alt.Scale(domain=[0, 1])
_LEGEND = alt.Legend(title=None, orient="top", direction="vertical", labelLimit=0)


def render_chart(build_chart: Callable[..., Any], rows: TableRows, *arguments: Hashable, alt_text: str) -> None:
    """Display a chart.

    Args:
        build_chart: One of this module's `build_*` functions.
        rows: The data. A key that a row lacks becomes null.
        *arguments: Passed to `build_chart` after the base chart. They are part of the cache key.
        alt_text: The description for screen readers.
    """
    column_names = dict.fromkeys(name for row in rows for name in row)
    table = pa.table({name: [row.get(name) for row in rows] for name in column_names})
    st.vega_lite_chart(table, json.loads(_build_spec_json(build_chart, *arguments)), width="stretch", alt=alt_text)


@cache
def _build_spec_json(build_chart: Callable[..., Any], *arguments: Hashable) -> str:
    """The spec is cached as JSON, since Streamlit mutates the dictionary that it receives."""
    spec = build_chart(alt.Chart(alt.NamedData("rows")), *arguments).to_dict(validate=False)
    return json.dumps({key: value for key, value in spec.items() if key not in ("data", "config")})


def _encode_binary_color(field: str, domain: list[str] | None = None) -> alt.Color:
    scale = alt.Scale(range=[_BLUE, _ORANGE], domain=domain or alt.Undefined)
    return alt.Color(f"{field}:N", scale=scale, legend=_LEGEND)


def build_voter_chart(base: alt.Chart, title: str) -> Any:
    """Build a chart of one voter's accuracy by cut-off, over its score histogram.

    Args:
        base: Its rows have a `kind` of "curve" (with `x`, `y`), "count" (`x`, `y`, `gold`) or "cutoff" (`x`).
        title: The voter's title.

    Returns:
        A layered chart.
    """
    x = alt.X("x:Q", scale=_UNIT_SCALE, title=None, axis=alt.Axis(format=".1f", tickCount=5))
    cutoff = base.transform_filter("datum.kind == 'cutoff'").mark_rule(color=_GREY, size=2, strokeDash=[4, 3]).encode(x)
    y = alt.Y("y:Q", title="Accuracy").scale(zero=False).axis(format=".2f", tickMinStep=0.01, orient="left")
    curve = (
        base.transform_filter("datum.kind == 'curve'")
        .mark_line(color=_GREEN, point=alt.OverlayMarkDef(size=15, color=_GREEN))
        .encode(x, y, tooltip=[alt.Tooltip("x:Q", title="Cut-off"), alt.Tooltip("y:Q", title="Accuracy", format=".3f")])
    )
    color = _encode_binary_color("gold", ["entailment", "no entailment"]).legend(None)
    tooltip = [alt.Tooltip("gold:N"), alt.Tooltip("bin:Q", title="Score from"), alt.Tooltip("y:Q", title="Pairs")]
    histogram = (
        base.transform_filter("datum.kind == 'count'")
        .transform_calculate(bin="datum.x", x="datum.x + (datum.gold == 'entailment' ? 0.05 : 0.01)")
        .transform_calculate(x2="datum.x + 0.04", zero="0")
        .mark_rect(opacity=0.45)
        .encode(x, alt.X2("x2:Q"), alt.Y("y:Q", axis=None), alt.Y2("zero:Q"), color, tooltip=tooltip)
    )
    return alt.layer(histogram, cutoff, curve).resolve_scale(y="independent").properties(height=200, title=title)


def build_errors_chart(base: alt.Chart) -> Any:
    """Build a chart of false positives and false negatives by task.

    Args:
        base: Its rows have `task`, `kind` and `errors`.

    Returns:
        A grouped bar chart.
    """
    error_types = ["false positive", "false negative"]
    x = alt.X("errors:Q", title="Errors", axis=alt.Axis(tickMinStep=1))
    bars = base.mark_bar().encode(x, alt.Y("task:N", title=None), alt.YOffset("kind:N", sort=error_types))
    bars = bars.encode(_encode_binary_color("kind", error_types), tooltip=["task:N", "kind:N", "errors:Q"])
    return bars.properties(height=alt.Step(_BAR_STEP_PIXELS))


def build_accuracy_chart(base: alt.Chart) -> Any:
    """Build a chart of two systems' accuracy by task.

    Args:
        base: Its rows have `task`, `name`, `accuracy`, and the confidence interval as `low` and `high`.

    Returns:
        A layered chart of points and intervals.
    """
    grouped = base.encode(alt.Y("task:N", title=None, sort=None), alt.YOffset("name:N"), _encode_binary_color("name"))
    x = alt.X("low:Q", title="Accuracy, with its 95% interval", scale=alt.Scale(zero=False))
    intervals = grouped.mark_rule(size=2).encode(x, alt.X2("high:Q"))
    shape, tooltip = alt.Shape("name:N", legend=_LEGEND), ["task:N", alt.Tooltip("accuracy:Q", format=".3f")]
    points = grouped.mark_point(filled=True, size=70, opacity=1).encode(alt.X("accuracy:Q"), shape, tooltip=tooltip)
    return (intervals + points).properties(height=alt.Step(_BAR_STEP_PIXELS))


def build_line_chart(base: alt.Chart, x_title: str, y_title: str, has_diagonal: bool) -> Any:
    """Build a chart with one line for each of up to two systems.

    Args:
        base: Its rows have `name`, and `x` and `y` from 0 to 1.
        x_title: The title of the x axis and its tooltip.
        y_title: The title of the y axis and its tooltip.
        has_diagonal: Whether to draw point markers and the line y = x, as for a calibration curve.

    Returns:
        A layered chart.
    """
    legend = _LEGEND.copy()
    legend.symbolType = "stroke"
    lines = base.mark_line(point=has_diagonal).encode(
        alt.X("x:Q", title=x_title, scale=_UNIT_SCALE),
        alt.Y("y:Q", title=y_title, scale=_UNIT_SCALE),
        _encode_binary_color("name").legend(legend),
        alt.StrokeDash("name:N", legend=legend),
        tooltip=[alt.Tooltip("x:Q", title=x_title, format=".2f"), alt.Tooltip("y:Q", title=y_title, format=".2f")],
    )
    start, end = alt.datum(0), alt.datum(1)
    diagonal = base.mark_rule(color=_GREY, opacity=0.1).encode(x=start, y=start, x2=end, y2=end)
    layers = [diagonal, lines] if has_diagonal else [lines]
    return alt.layer(*layers).properties(height=300)


def build_heat_map(base: alt.Chart, row_count: int, title: str) -> Any:
    """Build a heat map with an optional symbol in each cell.

    Args:
        base: It has one row per cell, with `row`, `column`, `value` (0 to 1), `mark`, `row_text` and `column_text`.
        row_count: The number of grid rows, which sets the height.
        title: The name of the value in the legend and tooltip.

    Returns:
        A layered chart.
    """
    x = alt.X("column:N", sort=None, title=None, axis=alt.Axis(labelAngle=0, orient="top", labelOverlap=True))
    tooltip = [alt.Tooltip("row_text:N", title=" "), alt.Tooltip("column_text:N", title="against")]
    tooltip.append(alt.Tooltip("value:Q", title=title, format=".2f"))
    grid = base.encode(x, alt.Y("row:N", sort=None, title=None), tooltip=tooltip)
    scale = alt.Scale(domain=[0, 1], range=["#EAF3FA", "#0B5C94"])
    legend = alt.Legend(title=title, orient="bottom", gradientThickness=8, titleOrient="left")
    cells = grid.mark_rect(stroke=_GREY, strokeWidth=0.3).encode(alt.Color("value:Q", scale=scale, legend=legend))
    text_color = alt.when("datum.value > 0.5").then(alt.value("white")).otherwise(alt.value("black"))
    symbols = grid.mark_text(size=15).encode(alt.Text("mark:N"), color=text_color)
    return (cells + symbols).properties(height=100 + 28 * row_count)
