"""Polling of background jobs from a page, and the jobs that download models."""

from collections.abc import Callable

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from rte.systems.base import System
from rte.ui.components import widgets
from rte.ui.components.display import catch_user_errors, escape_markdown
from rte.ui.state.job_runner import FairSemaphore, Job
from rte.ui.state.session_state import SessionState

_POLL_INTERVAL_SECONDS = 0.5
_pair_semaphore = FairSemaphore(2)  # long jobs never acquire it, so they never block a single pair
_download_jobs: dict[System, Job[object]] = {}  # shared by all sessions, so each model is downloaded once


def poll_while(condition: Callable[[], bool], interval: float, render: Callable[[], None] = lambda: None) -> None:
    """Poll a condition in a fragment, and rerun the whole page once it is false.

    Args:
        condition: First called immediately.
        interval: Seconds between polls.
        render: Called in the fragment after each poll at which `condition` is true.
    """

    @st.fragment(run_every=interval)
    def poll_condition() -> None:
        if not condition():
            st.rerun()
        render()

    poll_condition()


def poll_job[Result](job: Job[Result], *, show_progress: bool = False) -> bool:
    """If a job is running, make the page rerun when it stops or its status changes.

    Args:
        job: It is neither started nor subscribed to.
        show_progress: Whether to render a progress bar for the current step.

    Returns:
        Whether the job is running.
    """
    status = job.status
    if not job.is_running:
        return False
    if show_progress:
        st.progress(job.step_progress, escape_markdown(status))
    with st.sidebar:
        poll_while(lambda: job.is_running and job.status == status, _POLL_INTERVAL_SECONDS)
    return True


def wait_for_results[Result](job: Job[Result], placeholder: DeltaGenerator, unit: str) -> list[Result]:
    """Run a job and block until it is done.

    Args:
        job: A page rerun pauses it, and the next call resumes it.
        placeholder: Receives the progress bar.
        unit: The plural noun for the results, such as "claims".

    Returns:
        All results.

    Raises:
        Exception: The error of a failed step.
    """
    job.subscribe(subscriber := object())
    try:
        while (result_count := len(job.get_results())) < job.total:
            title = f"Checked {result_count:,} of {job.total:,} {unit}. {job.status}"
            placeholder.progress(result_count / job.total, escape_markdown(title))
            job.wait_until_stopped(_POLL_INTERVAL_SECONDS)
    finally:
        job.unsubscribe(subscriber)
    return job.results


def get_pair_job[Result](
    state: SessionState, slot: object, inputs: object, compute: Callable[[], Result], status: str
) -> Job[Result]:
    """Get the session's background job for one pair, starting it on a cache miss.

    Args:
        state: Caches the job and subscribes to it.
        slot: The session cache slot. A new job cancels the slot's previous job if that is still queued.
        inputs: Everything that the result depends on.
        compute: Runs on the job's thread, so it must not call Streamlit.
        status: The status text while no progress is reported.

    Returns:
        A job with a single result.
    """
    job: Job[Result] | None = state.cache.get(slot, inputs)
    if job is None:
        if previous_job := state.cache.get((slot, "last"), ()):
            previous_job.unsubscribe(id(state))
        job = state.cache.set(slot, inputs, Job(lambda _: [compute()], status=status, semaphore=_pair_semaphore))
        state.cache.set((slot, "last"), (), job).subscribe(id(state))
    return job


def get_download_job(state: SessionState, system: System) -> Job[object]:
    """Get the job that downloads a model, and start or retry it if the user has requested that.

    Args:
        state: Its `is_download_requested` flag is cleared when the job starts.
        system: The owner of the model.

    Returns:
        The job, which all sessions share.
    """
    load_resources: Callable[[], object] = system.load_resources
    job = _download_jobs.setdefault(system, Job(lambda _: [load_resources()], status="Preparing the model …"))
    if state.is_download_requested and not (job.is_running or system.is_downloaded()):
        state.is_download_requested = False
        job.results.clear()  # the model may have been deleted since an earlier download
        job.subscribe(id(state))
    return job


def render_model_download_button(state: SessionState, system: System, *, key_prefix: str) -> None:
    """Render the button that requests a model's download.

    Args:
        state: A click sets its `is_download_requested` flag.
        system: Named in the label.
        key_prefix: Identifies the page area in widget keys.
    """
    label, key = f"Download the {system.name} model", f"fetch:{key_prefix}"
    widgets.render_button(label, setattr, state, "is_download_requested", True, key=key, icon="download")


def require_downloaded_model(state: SessionState, system: System, *, key_prefix: str) -> bool:
    """Check that a system's model is downloaded, or else render the download's progress, error or button.

    Args:
        state: Holds the download request.
        system: A system that is not slow is always ready.
        key_prefix: Identifies the page area in widget keys.

    Returns:
        Whether the system can run now.
    """
    if not system.spec.is_slow:
        return True
    job = get_download_job(state, system)
    if poll_job(job, show_progress=True):
        return False
    if system.is_downloaded():
        return True
    with catch_user_errors():
        job.get_results()  # raises the error of a failed download
    render_model_download_button(state, system, key_prefix=key_prefix)
    return False
