"""The cache directory for downloaded and generated resources, and the paths of bundled files."""

import functools
import hashlib
import os
import shutil
import threading
from collections.abc import Callable
from contextlib import ExitStack
from contextvars import ContextVar
from pathlib import Path

from platformdirs import user_cache_path

from rte.core.errors import ResourceError

_CHECKSUM_FILE_NAME = ".checksum"


is_repairing: ContextVar[bool] = ContextVar("is_repairing", default=False)
"""While True, each cache entry that is accessed is verified against its checksum, and rebuilt on a mismatch."""


class CorruptCacheError(ResourceError):
    """A cache entry fails to load."""

    def __init__(self, description: str, directory: Path) -> None:
        """Create the error.

        Args:
            description: The entry's name at the start of the message, such as "The WordNet index".
            directory: The entry's directory, which `repair_cache` deletes.
        """
        super().__init__(f"{description} in {directory} is corrupt. Run the command 'rte setup' to repair it.")
        self.description, self.directory = description, directory

    def __reduce__(self) -> tuple[type, tuple[str, Path]]:
        return CorruptCacheError, (self.description, self.directory)  # picklable, for worker processes


def get_cache_directory() -> Path:
    """Get the root directory of the cache, which may not exist yet.

    Returns:
        `RTE_HOME` if it is set, otherwise the platform's user cache directory for rte-workbench.
    """
    return Path(os.environ.get("RTE_HOME") or user_cache_path("rte-workbench", appauthor=False)).expanduser()


def get_bundled_path(name: str) -> Path:
    """Locate a file that ships with the project.

    Args:
        name: Its path relative to the repository root.

    Returns:
        A path in `rte/_bundle` for an installed wheel, or beside the package for a checkout.
    """
    package_directory = Path(__file__).parent.parent
    bundle_directory = package_directory / "_bundle"
    return bundle_directory / name if bundle_directory.is_dir() else package_directory.parent / name


def synchronized_cache[**Arguments, Result](load: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Memoize a loader under a lock, so that concurrent calls load only once.

    Args:
        load: A function with hashable arguments.

    Returns:
        The thread-safe, memoized function.
    """
    cached_load, lock = functools.cache(load), threading.RLock()

    @functools.wraps(load)
    def load_synchronized(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        with lock:
            return cached_load(*args, **kwargs)  # type: ignore[arg-type]

    return load_synchronized


def ensure_entry(name: str, build: Callable[[Path], None]) -> Path:
    """Get a cache entry, building it atomically under a file lock if it is missing.

    Args:
        name: The entry's path relative to the cache directory.
        build: Writes the entry's files into the empty directory that it receives.

    Returns:
        The entry's directory.

    Raises:
        ResourceError: The cache directory is not writable.
    """
    directory = get_cache_directory() / name
    checksum_path = directory / _CHECKSUM_FILE_NAME
    if is_repairing.get() and checksum_path.is_file() and checksum_path.read_bytes() != _compute_checksum(directory):
        shutil.rmtree(directory)
    if directory.is_dir():
        return directory
    from filelock import FileLock

    temp_directory = directory.with_name(f".{directory.name}.part")
    with ExitStack() as stack:
        try:
            directory.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(directory.with_name(f".{directory.name}.lock")))
            stack.callback(shutil.rmtree, temp_directory, ignore_errors=True)
            shutil.rmtree(temp_directory, ignore_errors=True)  # left by a process that was killed
            temp_directory.mkdir(mode=0o755)
        except OSError as error:
            raise ResourceError(f"Cannot write to the cache: {error}. Set RTE_HOME to a writable path.") from None
        if not directory.is_dir():  # another process may have built it while we waited
            build(temp_directory)
            (temp_directory / _CHECKSUM_FILE_NAME).write_bytes(_compute_checksum(temp_directory))
            temp_directory.rename(directory)
    return directory


def repair_cache(load: Callable[[], object]) -> None:
    """Run a loader, and rebuild every corrupt cache entry that it accesses.

    Args:
        load: Called again after each `CorruptCacheError`, once the entry has been deleted.

    Raises:
        CorruptCacheError: An entry still fails to load after it was rebuilt.
    """
    token = is_repairing.set(True)
    removed_directories: set[Path] = set()
    try:
        while True:
            try:
                load()
                return
            except CorruptCacheError as error:
                if error.directory in removed_directories:
                    raise
                shutil.rmtree(error.directory)
                removed_directories.add(error.directory)
    finally:
        is_repairing.reset(token)


def _compute_checksum(directory: Path) -> bytes:
    digest = hashlib.sha256()
    for path in sorted(directory.rglob("*")):
        if path.is_file() and not path.name.startswith("."):
            digest.update(path.relative_to(directory).as_posix().encode())
            digest.update(path.read_bytes())
    return digest.hexdigest().encode()
