"""The Results page."""

from rte.ui import dataset_scoring
from rte.ui.layout import render_page
from rte.ui.screens import compare, results

with render_page(
    "Results", "The current system on the current set, beside the published figures or another system."
) as state:
    results.render_view_picker(state)
    if state.results_page.is_comparing:
        compare.render_comparison(state)
    elif scored := dataset_scoring.request_scored_dataset(state, state.get_engine()):
        results.render_single_system(state, scored)
