import threading
import time

import pytest

from rte.core import progress
from rte.ui.state.job_runner import FairSemaphore, Job

TIMEOUT_SECONDS = 30


def run_until_stopped(job, timeout=TIMEOUT_SECONDS):
    job.subscribe("test", timeout)
    job.wait_until_stopped(TIMEOUT_SECONDS)
    assert not job.is_running


def test_job_pauses_without_subscribers_and_resumes():
    def compute_step(start):
        job.unsubscribe("test")
        return [start, start + 1]

    job = Job(compute_step, 4)
    run_until_stopped(job)
    assert (job.results, job.is_done) == ([0, 1], False)
    run_until_stopped(job)
    assert (job.results, job.is_done) == ([0, 1, 2, 3], True)


def test_job_continues_for_remaining_subscriber():
    def compute_step(start):
        job.unsubscribe("test")
        return [start]

    semaphore = FairSemaphore(1)
    job = Job(compute_step, 3, semaphore=semaphore)
    with semaphore:
        job.subscribe("test")
        job.subscribe("other")
    job.wait_until_stopped(TIMEOUT_SECONDS)
    assert job.results == [0, 1, 2]


def test_expired_subscription_runs_no_step():
    job = Job(lambda start: [start])
    run_until_stopped(job, timeout=0)
    assert job.results == []


def test_unsubscribe_cancels_queued_step():
    semaphore = FairSemaphore(1)
    job = Job(lambda start: [start], semaphore=semaphore)
    with semaphore:
        job.subscribe("test")
        job.wait_until_stopped(0.1)
        job.unsubscribe("test")
    job.wait_until_stopped(TIMEOUT_SECONDS)
    assert (job.results, job.is_running) == ([], False)


def test_failed_step_adds_no_result_and_is_retried():
    errors = [OSError("disk full")]

    def compute_step(start):
        with progress.track_task("Writing"):
            yield start
            if start and errors:
                raise errors.pop()

    job = Job(compute_step, 2, status="Queued")
    run_until_stopped(job)
    assert (job.results, job.status) == ([0], "Queued")
    with pytest.raises(OSError, match="disk full"):
        job.get_results()
    run_until_stopped(job)
    assert job.get_results() == [0, 1]


def test_step_reports_progress_from_daemon_thread():
    def compute_step(start):
        with progress.track_task("Downloading", 4) as advance:
            advance(1)
            return [(job.status, job.step_progress, threading.current_thread().daemon)]

    job = Job(compute_step)
    run_until_stopped(job)
    assert job.results == [("Downloading: 25%", 0.25, True)]


def test_jobs_with_shared_semaphore_interleave():
    semaphore, step_indices = FairSemaphore(1), []

    def compute_step(start):
        step_indices.append(start)
        time.sleep(0.05)
        return [start]

    jobs = [Job(compute_step, 5, semaphore=semaphore) for _ in range(2)]
    for job in jobs:
        job.subscribe("test")
    for job in jobs:
        job.wait_until_stopped(TIMEOUT_SECONDS)
    assert step_indices[:5].count(0) == 2
