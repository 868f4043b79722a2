"""Downloads a model from huggingface.co, with progress, a timeout and checksums.

The hub client's threads cannot be interrupted, so it runs in a subprocess: `huggingface_worker.py`.
"""

import hashlib
import json
import os
import queue
import subprocess
import sys
import threading
from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from http import HTTPStatus
from pathlib import Path
from typing import IO, Any

from rte.core import limits, progress
from rte.core.errors import InputError, ResourceError, RteError

READ_TIMEOUT_SECONDS = 60

_WORKER_SCRIPT = Path(__file__).with_name("huggingface_worker.py")
# The worker reads its byte counts from tqdm, so tqdm must not be disabled.
_WORKER_ENVIRONMENT = {"HF_HUB_DISABLE_TELEMETRY": "1", "TQDM_DISABLE": ""}


def download_model(name: str, revision: str, patterns: Sequence[str]) -> Path:
    """Download a model's files into the Hugging Face cache, and verify them.

    Args:
        name: The repository id.
        revision: A commit hash or branch name.
        patterns: Globs that select files in the repository's top-level directory.

    Returns:
        The snapshot directory.

    Raises:
        InputError: The model does not exist.
        ResourceError: Access was denied, or the download failed, timed out or is corrupt.
    """
    with closing(_run_worker(name, revision, patterns)) as messages:
        total_bytes = next(messages)["total_bytes"]
        is_large = total_bytes >= limits.MEGABYTE
        title = f"Downloading {name} ({total_bytes // limits.MEGABYTE:,} MB)" if is_large else f"Looking up {name}"
        with progress.track_task(title, total_bytes or None, is_one_off=is_large) as advance:
            reported_bytes = 0
            while "directory" not in (message := next(messages)):
                if message["downloaded_bytes"] > reported_bytes:
                    advance(message["downloaded_bytes"] - reported_bytes)
                    reported_bytes = message["downloaded_bytes"]
    directory = Path(message["directory"])
    if remove_corrupt_files(directory):
        raise _make_download_error(name, "a file does not match its checksum")
    return directory


def _run_worker(name: str, revision: str, patterns: Sequence[str]) -> Generator[dict[str, Any], None, None]:
    """Start the worker process and yield its messages. Closing the generator kills the process."""
    command = [sys.executable, "-P", str(_WORKER_SCRIPT), name, revision, *patterns]
    # The client reads its timeouts from the environment, and `select` rejects very large values. These expire after
    # READ_TIMEOUT_SECONDS, so that the timeout is reported by this process.
    timeouts = dict.fromkeys(("HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"), str(2 * READ_TIMEOUT_SECONDS))
    environment = os.environ | _WORKER_ENVIRONMENT | timeouts
    lines: queue.Queue[bytes] = queue.Queue()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment) as process:
        try:
            threading.Thread(target=_enqueue_lines, args=(process.stdout, lines), daemon=True).start()
            while line := lines.get(timeout=READ_TIMEOUT_SECONDS):
                message = json.loads(line)
                if "error" in message:
                    raise _make_worker_error(name, message["error"], message["status_code"])
                yield message
            raise _make_download_error(name, "the download process exited early")
        except queue.Empty:
            raise _make_download_error(name, f"no data received for {READ_TIMEOUT_SECONDS} seconds") from None
        finally:
            _kill_worker(process)


def _enqueue_lines(stream: IO[bytes], lines: queue.Queue[bytes]) -> None:
    with suppress(ValueError):  # the stream is closed when the download is stopped
        for line in stream:
            lines.put(line)
    lines.put(b"")


def _kill_worker(process: "subprocess.Popen[bytes]") -> None:
    """Kill the worker, and delete its incomplete files, from which no later download can resume."""
    import psutil

    open_paths = []
    with suppress(psutil.Error):
        open_paths = [Path(file.path) for file in psutil.Process(process.pid).open_files()]
    process.kill()
    process.wait()
    for path in open_paths:
        if path.suffix == ".incomplete":
            path.unlink(missing_ok=True)


def _make_worker_error(name: str, message: str, status_code: int | None) -> RteError:
    if status_code == HTTPStatus.NOT_FOUND:
        return InputError(f"{name!r} is neither a directory nor a model that huggingface.co offers.")
    if status_code in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        # Without a token, the hub answers 401 for a missing model as well as for a private one.
        return ResourceError(
            f"Access to the model {name} on huggingface.co was refused (HTTP {status_code}). Check the model's name, "
            "HF_TOKEN if the model is private or gated, and any proxy."
        )
    return _make_download_error(name, message)


def _make_download_error(name: str, cause: str) -> ResourceError:
    return ResourceError(
        f"The model {name} is not cached, and its download failed ({cause}). "
        "Check the network and the free disk space.",
        advice="Then run 'rte setup', or choose --system commitments or lexical.",
        code="download_failed",
    )


def remove_corrupt_files(directory: Path) -> bool:
    """Delete the files of a model that do not match their checksums.

    Args:
        directory: A snapshot in the Hugging Face cache, where each file is a symlink to a blob named by its checksum.

    Returns:
        True if any file was deleted.
    """
    has_corrupt_file = False
    for link in directory.iterdir():
        if link.is_symlink() and link.is_file() and not _matches_checksum(link, link.readlink().name):
            for path in (link.resolve(), directory / link.readlink(), link):
                path.unlink(missing_ok=True)
            has_corrupt_file = True
    return has_corrupt_file


def _matches_checksum(file: Path, checksum: str) -> bool:
    """The checksum of a large file is the SHA-256 of its content; that of a small one is its git blob hash."""
    algorithm = {64: "sha256", 40: "sha1"}.get(len(checksum))
    if algorithm is None:
        return True
    for header in (b"", b"blob %d\0" % file.stat().st_size):
        with file.open("rb") as stream:
            digest = hashlib.file_digest(stream, hashlib.new(algorithm, header, usedforsecurity=False).copy)
        if digest.hexdigest() == checksum:
            return True
    return False
