"""The Probes page."""

from rte.ui.layout import render_page
from rte.ui.screens import probes

with render_page(
    "Probes", "What breaks the system? Small edits to this set's pairs, each with a known effect."
) as state:
    if report := probes.request_probe_report(state):
        probes.render_report(state, report)
