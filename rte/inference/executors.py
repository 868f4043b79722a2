"""Runs tasks in local processes or on a Dask cluster, through the standard executor interface."""

import logging
import operator
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any
lazy import multiprocessing
lazy import signal
lazy import threading
lazy from concurrent.futures import ProcessPoolExecutor

lazy from distributed import get_worker

from rte.core import cpu
from rte.core.errors import InputError, ResourceError
from rte.nlp import spacy_pipeline

_CONNECT_TIMEOUT_SECONDS = 10


def _run_dask_task(function: Callable[..., object], *arguments: object) -> object:
    """Return a task's OSError instead of raising it, because Dask raises OSError for a lost connection."""
    cpu.worker_thread_count = min(get_worker().state.nthreads, cpu.count_available_cores())
    try:
        return function(*arguments)
    except OSError as error:
        return error


@dataclass(frozen=True)
class WorkerPool:
    """An executor that reports the loss of its workers as a `ResourceError`.

    Attributes:
        executor: A process pool, or a Dask client's executor.
        concurrency: The number of tasks that can run at the same time.
        worker_loss_errors: The exceptions that `executor` raises when it has lost its workers.
        worker_loss_message: The message that replaces them.
        run_task: Runs on a worker, and calls a task's function with its arguments.
    """

    executor: Executor
    concurrency: int
    worker_loss_errors: tuple[type[BaseException], ...]
    worker_loss_message: str
    run_task: Callable[..., Any] = operator.call

    def submit[Result](self, function: Callable[..., Result], *arguments: object) -> Future[Result]:
        """Schedule a call on a worker.

        Args:
            function: Must be picklable.
            *arguments: Its positional arguments, also picklable.

        Returns:
            A future to pass to `get_result`.

        Raises:
            ResourceError: The workers were lost.
        """
        try:
            return self.executor.submit(self.run_task, function, *arguments)
        except self.worker_loss_errors:
            raise ResourceError(self.worker_loss_message) from None

    def get_result[Result](self, future: Future[Result]) -> Result:
        """Wait for a task, and re-raise any exception that it raised.

        Args:
            future: A result of `submit`.

        Returns:
            The task's return value.

        Raises:
            ResourceError: The workers were lost.
        """
        try:
            result = future.result()
        except self.worker_loss_errors:
            raise ResourceError(self.worker_loss_message) from None
        if isinstance(result, OSError):  # see _run_dask_task
            raise result
        return result


def map_in_order[Item, Result](
    items: Iterable[Item],
    function: Callable[[Item], Result],
    pool: WorkerPool | None,
    *,
    get_cached: Callable[[Item], Result | None] = lambda item: None,
) -> Iterator[tuple[Item, Result]]:
    """Apply a function to a stream of items, in bounded memory.

    Args:
        items: Read ahead by at most twice the pool's concurrency.
        function: Must be picklable if there is a pool.
        pool: None runs `function` in this process.
        get_cached: Returns an item's stored result, or None if `function` must compute it.

    Yields:
        Each item with its result, in input order.

    Raises:
        ResourceError: The workers were lost.
    """
    pending: deque[tuple[Item, Result | Future[Result]]] = deque()

    def pop_result() -> tuple[Item, Result]:
        item, result = pending.popleft()
        return item, pool.get_result(result) if pool and isinstance(result, Future) else result  # type: ignore[return-value]

    for item in items:
        result: Result | Future[Result] | None = get_cached(item)
        if result is None:
            result = pool.submit(function, item) if pool else function(item)
        pending.append((item, result))
        if len(pending) > (2 * pool.concurrency if pool else 0):
            yield pop_result()
    while pending:
        yield pop_result()


@contextmanager
def open_worker_pool(*, jobs: int = 1, scheduler: str | None = None) -> Iterator[WorkerPool | None]:
    """Start local worker processes, or connect to a Dask cluster.

    Args:
        jobs: The number of local processes, capped at the available cores.
        scheduler: The address of a running Dask scheduler. It takes precedence over `jobs`.

    Yields:
        The pool, or None if the work should run in this process.

    Raises:
        InputError: `jobs` is below 1, or `scheduler` is unreachable.
        ResourceError: Dask is not installed, or the cluster has no workers.
    """
    if jobs < 1:
        raise InputError(f"jobs must be at least 1, got {jobs}.")
    if scheduler is not None:
        with _connect_to_cluster(scheduler) as pool:
            yield pool
    elif jobs > 1 and (jobs := min(jobs, cpu.count_available_cores())) > 1:
        # A fork would copy locks that other threads hold.
        context, thread_count = multiprocessing.get_context("spawn"), cpu.count_available_cores() // jobs
        executor = ProcessPoolExecutor(jobs, context, initializer=_initialize_worker, initargs=(thread_count,))
        try:
            message = f"A worker process died, possibly out of memory ({jobs=}). Run again with fewer jobs to resume."
            yield WorkerPool(executor, jobs, (BrokenExecutor,), message)
        finally:
            executor.shutdown(cancel_futures=True)
    else:
        yield None


def _initialize_worker(thread_count: int) -> None:
    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    spacy_pipeline.skip_torch_import = True
    os.environ["OMP_NUM_THREADS"] = str(thread_count)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl+C
    threading.Thread(target=exit_with_parent, daemon=True).start()


@contextmanager
def _connect_to_cluster(address: str) -> Iterator[WorkerPool]:
    try:
        from distributed import Client, KilledWorker
        from distributed.client import ClosedClientError
    except ImportError:
        remedy = "In the project's directory, run: pip install '.[cluster]'"
        raise ResourceError(f"The scheduler option needs the cluster extra. {remedy}") from None
    try:
        client = Client(address, timeout=_CONNECT_TIMEOUT_SECONDS, set_as_default=False)
    except OSError, ValueError:
        raise InputError(f"Cannot connect to a Dask scheduler at {address}.") from None
    with ExitStack() as cleanup, client:
        # Dask logs a traceback for a lost cluster, which `worker_loss_message` already reports.
        logger = logging.getLogger("distributed.client")
        cleanup.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.CRITICAL)
        try:
            client.wait_for_workers(1, timeout=6 * _CONNECT_TIMEOUT_SECONDS)
        except TimeoutError:
            raise ResourceError(f"The Dask scheduler at {address} has no workers.") from None
        thread_count = max(1, sum(client.nthreads().values()))
        errors = (CancelledError, ClosedClientError, KilledWorker, OSError)
        message = f"The Dask cluster at {address} has stopped, or keeps losing its workers. Run again to resume."
        yield WorkerPool(client.get_executor(pure=False), thread_count, errors, message, _run_dask_task)
