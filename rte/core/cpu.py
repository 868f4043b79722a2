"""CPU core and thread counts, and the OpenMP settings for PyTorch."""

import os
import sys

# Iterations for which an OpenMP thread busy-waits between parallel regions. With the default, a batch is ten times
# slower on a loaded machine; with 0, a single pair is twice as slow on an idle one.
_OPENMP_SPIN_COUNT = "2500"

worker_thread_count: int | None = None
"""Set in a Dask worker, where OMP_NUM_THREADS is 1 whatever the worker's thread count."""


def count_available_cores() -> int:
    """Count the cores that this process may use.

    Returns:
        The count within the container's CPU quota and the process's affinity mask.
    """
    import joblib

    return int(joblib.cpu_count())


def get_thread_count() -> int:
    """Get the number of threads for model inference.

    Returns:
        The Dask worker's thread count, else OMP_NUM_THREADS (which `--jobs` sets), else the available core count.
    """
    if worker_thread_count:
        return worker_thread_count
    omp_threads = os.environ.get("OMP_NUM_THREADS", "")
    return int(omp_threads) if omp_threads.isdecimal() and int(omp_threads) else count_available_cores()


def configure_openmp() -> None:
    """Set the OpenMP environment variables that the user has not set.

    Call this before importing PyTorch, which reads them once.
    """
    if "torch" in sys.modules:
        return
    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ.setdefault("GOMP_SPINCOUNT", _OPENMP_SPIN_COUNT)
    if "OMP_NUM_THREADS" not in os.environ and (core_count := count_available_cores()) < (os.cpu_count() or 1):
        os.environ["OMP_NUM_THREADS"] = str(core_count)
