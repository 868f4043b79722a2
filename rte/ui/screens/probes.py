"""The content of the Probes page, and the perturbations of the open pair on Inspect."""

import math
from functools import partial

import streamlit as st

from rte.core.errors import RteError
from rte.core.pair import Pair
from rte.evaluation.perturbations import perturb_pairs
from rte.evaluation.probes import ProbeReport, ScoredPerturbations
from rte.inference import long_inputs
from rte.rendering import formatting, html
from rte.systems.decision import decide_labels
from rte.ui import jobs
from rte.ui.components import listings, widgets
from rte.ui.components.display import catch_user_errors, show_heading, show_html
from rte.ui.state.job_runner import FairSemaphore, Job
from rte.ui.state.session_state import SessionState

_MAX_PROBED_PAIRS = 1000
_MAX_EXAMPLES = 200
_probe_semaphore = FairSemaphore(1)


def request_probe_report(state: SessionState) -> ProbeReport | None:
    """Get the probe report for the current dataset and system, or else render a start button or the job's progress.

    Args:
        state: Caches the job. A dataset above `_MAX_PROBED_PAIRS` pairs is sampled at a fixed stride.

    Returns:
        The report under the current settings, or None until the job has succeeded.

    Raises:
        InputError: The system is a file of predictions, which cannot judge new pairs.
    """
    dataset, system = state.dataset, state.system
    ScoredPerturbations.require_new_pair_support(system)
    if not jobs.require_downloaded_model(state, system, key_prefix="page"):
        return None
    stride = math.ceil(len(dataset.pairs) / _MAX_PROBED_PAIRS)
    pairs, slot = dataset.pairs[::stride], ("probes", system)
    if stride > 1:
        st.caption(f"This uses one pair in {stride}. The command 'rte probe' uses them all.")

    def start_job() -> None:
        run_probes = partial(ScoredPerturbations.from_pairs, system, pairs, dataset.cache)
        new_job = Job(lambda _: [run_probes()], status="Waiting for its turn …", semaphore=_probe_semaphore)
        state.cache.set(slot, dataset, new_job).subscribe(id(state))

    if job := state.cache.get(slot, dataset):
        if jobs.poll_job(job, show_progress=True):
            return None
        with catch_user_errors():
            return job.get_results()[0].build_report(state.settings)
    key = f"probe:{system.identity}:{dataset.token}"
    widgets.render_button(f"Probe with {len(pairs):,} pairs", start_job, key=key, type="primary", icon="play_arrow")
    st.caption("Each pair gets up to ten edits. You can use the other pages meanwhile.")
    return None


def render_report(state: SessionState, report: ProbeReport) -> None:
    """Render the result of each probe, and the failing examples of the selected one.

    Args:
        state: Holds the selected probe.
        report: The result of `request_probe_report`.
    """
    show_html(html.render_strong(report.summarize()), html.render_table(report.to_records(), is_prose=True))
    failing_probes = {probe.name: probe for probe in report.probes if probe.failures}
    if not failing_probes:
        return
    show_heading("Failures", "The plainest first.")
    options = {name: f"{name} ({probe.failures:,})" for name, probe in failing_probes.items()}
    probe = failing_probes.get(state.selected_probe, next(iter(failing_probes.values())))
    on_change = partial(setattr, state, "selected_probe")
    widgets.render_selectbox("Kind of edit", options, probe.name, on_change, name="probe", width=320)
    rows, examples = [], probe.examples[:_MAX_EXAMPLES]
    for example in examples:
        edited, original = example.hypothesis, example.original_hypothesis
        if edited == original:
            edited, original = example.text, example.original_text
        verdict = formatting.format_label(example.predicted)
        rows.append({"id": example.id, "judged": verdict, "edited": edited, "original": original})

    def build_pairs() -> list[Pair]:
        return [Pair(example.text, example.hypothesis, task=example.task) for example in examples]

    # Cached because the table's widget key depends on the identity of its pairs.
    pairs = state.cache.get_or_compute("probe examples", examples, build_pairs)
    listings.render_pair_table(rows, pairs, None, name="failures")
    if probe.failures > len(rows):
        st.caption(f"The first {len(rows)} of {probe.failures:,}.")


def render_perturbations(state: SessionState) -> None:
    """Render the "Try variations" toggle and, if it is on, every system's verdict on perturbations of the open pair.

    Args:
        state: Supplies the pair and the engines. A system that is not downloaded, or that fails, is omitted.
    """
    hint = "Edits this pair in ways whose effect is known, and asks every system."
    on_change = partial(setattr, state, "shows_perturbations")
    widgets.render_toggle("Try variations", state.shows_perturbations, on_change, name="variations", help=hint)
    if not state.shows_perturbations:
        return
    pair = state.open_pair.to_pair()
    (perturbations,) = state.cache.get_or_compute("perturbations", pair, lambda: list(perturb_pairs([pair])))
    rows = [{"Edit": "none", "Should": "", "Result": pair.hypothesis}]
    for edit_type, _, edited in perturbations:
        result = edited.hypothesis if edited.hypothesis != pair.hypothesis else f"Text: {_truncate_middle(edited.text)}"
        expected_effect = "end it" if edit_type.flips_label else "keep it"
        rows.append({"Edit": edit_type.name, "Should": expected_effect, "Result": result})
    pairs = [pair, *(perturbation.pair for perturbation in perturbations)]
    for name in state.system_names:
        try:
            engine = state.get_engine(name)
            if not (engine.system.spec.judges_any_pair and engine.system.is_downloaded()):
                continue
            score_pairs = partial(long_inputs.score_pairs, engine.system, pairs)
            with st.spinner("Judging the variations"):
                table = state.cache.get_or_compute(("perturbations", name), (engine.system, pair), score_pairs)
        except RteError:
            continue  # the system's verdict card shows the error
        decisions = decide_labels(engine.system, table, engine.settings, [pair.task or ""] * len(pairs))
        original_verdict, *verdicts = decisions.entailed.tolist()
        rows[0][engine.system.title] = _format_verdict(original_verdict, is_failure=False)
        for row, perturbation, verdict in zip(rows[1:], perturbations, verdicts, strict=True):
            row[engine.system.title] = _format_verdict(verdict, perturbation.kind.is_failure(original_verdict, verdict))
    caption = "An edit should end an entailment or keep the verdict. ⚠ marks a system that does otherwise."
    show_html(html.render_block("rte-wide", html.render_table(rows, caption=caption, is_prose=True, raw_headings=True)))


def _format_verdict(is_entailed: bool, is_failure: bool) -> str:
    text = ("✓ entailment" if is_entailed else "✗ none") + (" ⚠" if is_failure else "")
    return text.replace(" ", "\N{NO-BREAK SPACE}")


def _truncate_middle(text: str) -> str:
    return text if len(text) <= 160 else f"{text[:80]} … {text[-70:]}"
