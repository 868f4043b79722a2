"""The rerun time after a slider change, compared with a page that has the same sliders and one trivial chart."""

from collections.abc import Iterator
from itertools import cycle

from streamlit.testing.v1 import AppTest
from streamlit.testing.v1.element_tree import TextArea

from benchmarks.timing import Row, format_ratio, make_distinct_pairs, measure_seconds
from rte.datasets import writers
from rte.resources import cache_directory
from rte.ui.state.session_state import SessionState

_BASELINE_PAGE_SOURCE = """
import altair as alt, pandas as pd, streamlit as st
values = [st.slider(name, 0.0, 1.0, 0.5) for name in "abcdef"]
st.slider("Votes", 1, 6, 2)
st.altair_chart(alt.Chart(pd.DataFrame({"x": range(6), "y": values})).mark_bar().encode(x="x:O", y="y:Q"))
"""


def create_app(page: str, *, pair_count: int = 0, system: str = "lexical") -> AppTest:
    """Start the app, upload `pair_count` pairs, select `system`, and switch to `page` without running it."""
    app = AppTest.from_file(str(cache_directory.get_bundled_path("app.py")), default_timeout=3600)
    app.switch_page("pages/data.py").run()
    if pair_count:
        content = writers.format_rows(writers.convert_pairs_to_rows(make_distinct_pairs(pair_count)), "jsonl")
        app.file_uploader[0].upload("pairs.jsonl", content.encode()).run()
    get_session_state(app).selected_system_name = system
    return app.switch_page(f"pages/{page}.py")


def get_session_state(app: AppTest) -> SessionState:
    """Return the app's state with its static type, so that mypy checks the benchmarks' attribute accesses."""
    return app.session_state.state


def find_text_area(app: AppTest, label_prefix: str) -> TextArea:
    return next(text_area for text_area in app.text_area if text_area.label.startswith(label_prefix))


def measure_rerun_ms(app: AppTest) -> float:
    """Return the median time of a rerun after a change of the first slider."""
    values = cycle([0.6, 0.65, 0.7])
    app.run()
    return 1e3 * measure_seconds(lambda: app.slider[0].set_value(next(values)).run(), repeats=21)


def measure_baseline_rerun_ms() -> float:
    return measure_rerun_ms(AppTest.from_string(_BASELINE_PAGE_SOURCE, default_timeout=60))


def run_benchmark() -> Iterator[Row]:
    baseline_ms = measure_baseline_rerun_ms()
    for pair_count in (800, 10_000):
        app = create_app("inspect", pair_count=pair_count)
        for page in ("inspect", "tune"):
            rerun_ms = measure_rerun_ms(app.switch_page(f"pages/{page}.py"))
            yield format_ratio(f"A slider on {page.title()}, {pair_count:,} pairs", rerun_ms, baseline_ms, unit="ms")
