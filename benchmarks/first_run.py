"""The time from `git clone` to a lexical verdict, compared with installing the five packages of a minimal RTE app."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import Row, format_ratio, measure_seconds

_BASELINE_PACKAGES = ("streamlit", "spacy", "nltk", "scikit-learn", "pandas")


def _run_command(*command: object, environment: dict[str, str]) -> None:
    subprocess.run(list(map(str, command)), check=True, env=environment, capture_output=True)


def _install_baseline(directory: Path, environment: dict[str, str]) -> None:
    _run_command(sys.executable, "-m", "venv", directory, environment=environment)
    _run_command(directory / "bin/pip", "install", *_BASELINE_PACKAGES, environment=environment)


def _clone_and_judge(directory: Path, environment: dict[str, str]) -> None:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    environment = environment | {"STREAMLIT_SERVER_HEADLESS": "true", "STREAMLIT_SERVER_PORT": str(port)}
    _run_command("git", "clone", Path(__file__).parent.parent, directory, environment=environment)
    server = subprocess.Popen(
        ["make", "run"],
        cwd=directory,
        env=environment,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        process_group=0,
    )
    try:
        while not _is_listening(port):
            if server.poll() is not None:
                raise RuntimeError(f"`make run` exited with status {server.returncode} before it opened port {port}.")
            time.sleep(0.2)
        pair = "A whale stranded in the Thames has died.", "A whale died."
        _run_command(directory / ".venv/bin/rte", "judge", *pair, "--system", "lexical", environment=environment)
    finally:
        os.killpg(server.pid, signal.SIGKILL)


def _is_listening(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def run_benchmark() -> Iterator[Row]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as root:
        environment = os.environ | {"PIP_NO_CACHE_DIR": "1", "UV_CACHE_DIR": f"{root}/uv", "RTE_HOME": f"{root}/cache"}
        baseline_seconds = measure_seconds(lambda: _install_baseline(Path(root, "plain"), environment))
        seconds = measure_seconds(lambda: _clone_and_judge(Path(root, "clone"), environment))
    label = "First run, from a clone to a lexical verdict, against a plain pip install"
    yield format_ratio(label, seconds, baseline_seconds)
