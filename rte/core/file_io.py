"""Size-limited file reads and atomic file writes."""

import glob
import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

lazy import psutil

from rte.core import limits
from rte.core.errors import InputError

PathLike = str | os.PathLike[str]

_TEMP_FILE_PID_PATTERN = re.compile(r"\.(\d+)-\w+\.part$")
_MAX_SYMLINK_DEPTH = 40


def read_bytes(path: PathLike) -> bytes:
    """Read a file into memory.

    Args:
        path: A regular file or a pipe.

    Returns:
        The complete content.

    Raises:
        InputError: The file is unreadable or exceeds `limits.MAX_IN_MEMORY_BYTES`.
    """
    max_bytes = limits.MAX_IN_MEMORY_BYTES
    try:
        with Path(path).open("rb") as file:
            # A pipe reports a size of 0, so the length of the content is also checked.
            if os.fstat(file.fileno()).st_size <= max_bytes and len(content := file.read(max_bytes + 1)) <= max_bytes:
                return content
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    raise InputError(f"{path} is larger than the limit of {max_bytes // limits.MEGABYTE:,} MB.")


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Write a file through a temporary file in the same directory.

    Args:
        path: The destination. An existing file's permissions are preserved.

    Yields:
        The temporary file. It is renamed to `path` if the block succeeds, and deleted otherwise.

    Raises:
        InputError: The temporary file cannot be created.
    """
    temp_path = path.with_name(f".{path.name}.{os.getpid()}-{uuid.uuid4().hex[:8]}.part")
    try:
        temp_path.touch()
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    try:
        if path.exists():
            temp_path.chmod(path.stat().st_mode | 0o200)
        yield temp_path
        temp_path.replace(path)
    finally:
        temp_path.unlink(missing_ok=True)


def remove_stale_temp_files(directory: Path, pattern: str) -> None:
    """Delete the temporary files of `write_atomically` whose process no longer exists.

    Args:
        directory: The directory of the destination files.
        pattern: A glob that matches the names of the destination files.
    """
    with suppress(OSError):
        for temp_path in directory.glob(f".{pattern}.*.part"):
            pid_match = _TEMP_FILE_PID_PATTERN.search(temp_path.name)
            if pid_match is None or not psutil.pid_exists(int(pid_match[1])):
                temp_path.unlink(missing_ok=True)


@contextmanager
def open_output(path: PathLike) -> Iterator[TextIO]:
    """Open a user-specified output path for writing.

    Args:
        path: A regular file, which is replaced atomically, or a device, pipe or file descriptor path such as
            /dev/stdout, which is written directly.

    Yields:
        A UTF-8 stream without newline translation.

    Raises:
        InputError: `path` is a directory or a socket, is read-only, or cannot be created.
    """
    path = Path(path)
    if (descriptor := _resolve_file_descriptor(path)) is not None:
        with os.fdopen(os.dup(descriptor), "w", encoding="utf-8", newline="") as stream:
            yield stream
    elif path.is_char_device() or path.is_fifo():
        with path.open("w", encoding="utf-8", newline="") as stream:
            yield stream
    elif path.exists() and not path.is_file():
        raise InputError(f"Cannot write {path}: it is {'a directory' if path.is_dir() else 'not a regular file'}.")
    elif path.exists() and _is_read_only(path):
        raise InputError(f"Cannot write {path}: the file is read-only.")
    else:
        path = path.resolve()
        remove_stale_temp_files(path.parent, glob.escape(path.name))
        with write_atomically(path) as temp_path, temp_path.open("w", encoding="utf-8", newline="") as stream:
            yield stream


def _is_read_only(path: Path) -> bool:
    """Renaming over `path` would ignore its mode. `os.access` ignores it too for root, so the bits are also tested."""
    return not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK))


def _resolve_file_descriptor(path: Path) -> int | None:
    """Return the descriptor that a path such as /dev/stdout refers to, or None for any other path.

    `Path.resolve` would continue to the target of a shell redirection, which must not be replaced.
    """
    descriptor_directory = Path("/dev/fd").resolve()
    for _ in range(_MAX_SYMLINK_DEPTH):
        if path.name.isdecimal() and path.parent.resolve() == descriptor_directory:
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


def write_text(path: PathLike, text: str) -> None:
    """Write a string as UTF-8.

    Args:
        path: Any destination that `open_output` accepts.
        text: The content. Newlines are not translated.

    Raises:
        InputError: `path` is not writable.
    """
    with open_output(path) as stream:
        stream.write(text)


def require_distinct_output(output_path: PathLike | None, *inputs: object) -> None:
    """Check that writing an output file would not overwrite an input.

    Args:
        output_path: The file to be written, or None for stdout.
        *inputs: Input files and directories. Values that are not existing paths are ignored.

    Raises:
        InputError: `output_path` is an input file, or an existing file in an input directory.
    """
    if output_path is None or not (target := Path(output_path)).is_file():
        return
    target_and_ancestors = [target, *target.absolute().parents, *target.resolve().parents]
    for source in inputs:
        # Unlike Path.exists, os.path.exists raises no error for a name that is too long.
        is_path = isinstance(source, str | os.PathLike) and os.path.exists(source)  # noqa: PTH110
        if is_path and any(path.samefile(str(source)) for path in target_and_ancestors):
            raise InputError(f"Writing to {output_path} would overwrite the input. Choose another name.")
