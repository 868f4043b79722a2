"""The app's background job runner."""

import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext

from rte.core import progress

type Step[Result] = Callable[[int], Iterable[Result]]


class FairSemaphore(threading.Semaphore):
    """A semaphore that a thread cannot release and enter again ahead of a waiting thread.

    Args:
        value: The maximum number of concurrent holders.
    """

    def __init__(self, value: int) -> None:
        super().__init__(value)
        self._entry_lock = threading.Lock()

    def __enter__(self) -> bool:  # type: ignore[override]
        with self._entry_lock:
            return self.acquire()


class Job[Result]:
    """Compute `total` results step by step on a daemon thread, for as long as the job has a subscriber.

    Args:
        compute_step: Takes the number of results so far, and returns the next one or more.
        total: The number of results at which the job is done.
        status: The status text while no step reports progress.
        semaphore: Held during each step, to limit the concurrency of the jobs that share it.
    """

    def __init__(
        self, compute_step: Step[Result], total: int = 1, *, status: str = "", semaphore: FairSemaphore | None = None
    ) -> None:
        self.total, self.status, self.step_progress = total, status, 0.0
        self.results: list[Result] = []
        self.error: Exception | None = None
        self.is_running = False
        self._compute_step, self._semaphore = compute_step, semaphore or nullcontext()
        self._subscriber_deadlines: dict[object, float] = {}
        self._condition = threading.Condition()

    @property
    def is_done(self) -> bool:
        """Whether all `total` results have been computed."""
        return len(self.results) >= self.total

    def subscribe(self, subscriber: object, timeout: float = math.inf) -> None:
        """Add or renew a subscription, which starts, resumes or retries the job.

        Args:
            subscriber: Any hashable id.
            timeout: Seconds after which the subscription expires unless it is renewed.
        """
        with self._condition:
            self._subscriber_deadlines[subscriber] = time.monotonic() + timeout
            if not (self.is_running or self.is_done):
                self.is_running, self.error = True, None
                threading.Thread(target=self._run_steps, daemon=True).start()

    def unsubscribe(self, subscriber: object) -> None:
        """End a subscription. Without subscribers, the job pauses before its next step.

        Args:
            subscriber: The id passed to `subscribe`. An unknown id is ignored.
        """
        with self._condition:
            self._subscriber_deadlines.pop(subscriber, None)

    def wait_until_stopped(self, timeout: float) -> None:
        """Block until the job is done, has failed or has paused.

        Args:
            timeout: The maximum wait in seconds. No error is raised when it expires.
        """
        with self._condition:
            self._condition.wait_for(lambda: not self.is_running, timeout)

    def get_results(self) -> list[Result]:
        """Get the results without blocking.

        Returns:
            The results computed so far, in order.

        Raises:
            Exception: The error of the last step, if it failed.
        """
        if error := self.error:
            raise error
        return self.results

    def _run_steps(self) -> None:
        progress.current_display.set(self._report_progress)
        while self._update_is_running():
            with self._semaphore:
                if not self._update_is_running():  # the last subscriber left while this step was queued
                    return
                try:
                    self.results += list(self._compute_step(len(self.results)))  # a failed step adds no result
                except Exception as error:
                    self.error = error

    def _update_is_running(self) -> bool:
        with self._condition:
            has_subscriber = max(self._subscriber_deadlines.values(), default=-math.inf) > time.monotonic()
            self.is_running = has_subscriber and self.error is None and not self.is_done
            self._condition.notify_all()
            return self.is_running

    @contextmanager
    def _report_progress(self, task: progress.ProgressTask) -> Iterator[progress.ProgressCallback]:
        step_count, previous_status = 0, self.status
        self.status = f"{task.title} …"

        def advance(steps: int) -> None:
            nonlocal step_count
            step_count += steps
            if task.total:
                self.step_progress = min(1.0, step_count / task.total)
                self.status = f"{task.title}: {self.step_progress:.0%}"

        try:
            yield advance
        finally:
            self.status, self.step_progress = previous_status, 0.0
