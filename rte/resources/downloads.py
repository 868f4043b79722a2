"""HTTP downloads with timeouts, checksums and fallback to a mirror."""

import errno
import logging
import tarfile
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

lazy import pooch

from rte.core import limits, progress
from rte.core.errors import ResourceError
from rte.resources import cache_directory

_CONNECT_TIMEOUT_SECONDS = 5
READ_TIMEOUT_SECONDS = 30
MIRROR_URL = "https://conda.anaconda.org/conda-forge"

_CHUNK_BYTES = 64_000


@dataclass(frozen=True)
class Download:
    """A remote file. `size` is in bytes, and 0 if it is unknown."""

    url: str
    checksum: str | None
    """Such as "sha256:…". None skips verification, and is only for an index of other files."""
    size: int = 0


class _PoochProgressAdapter:
    """Implements the part of tqdm's interface that pooch calls."""

    def __init__(self, advance: progress.ProgressCallback) -> None:
        self.update = advance

    def reset(self) -> None:
        self.update = lambda size: None  # pooch counts the whole file again at the end

    def close(self) -> None:
        pass


@contextmanager
def download_file(download: Download, description: str, parent_directory: Path) -> Iterator[Path]:
    """Download and verify a file. Call this through `try_sources`, which converts its exceptions.

    Args:
        download: The URL and expected checksum.
        description: The file's name in the progress display.
        parent_directory: Where to store the file: in the cache, as the system's temporary directory may be too small.

    Yields:
        The file's path. It is deleted when the block exits.

    Raises:
        OSError: The request or a write failed.
        ValueError: The content does not match `download.checksum`.
    """
    pooch.get_logger().setLevel(logging.ERROR)
    size_suffix = f" ({download.size / limits.MEGABYTE:,.0f} MB)" if download.size >= limits.MEGABYTE else ""
    title, file_name = f"Downloading {description}{size_suffix}", PurePosixPath(download.url).name
    timeout = (_CONNECT_TIMEOUT_SECONDS, READ_TIMEOUT_SECONDS)
    with tempfile.TemporaryDirectory(dir=parent_directory) as temp_directory:
        with progress.track_task(title, download.size or None, is_one_off=True) as advance:
            client = pooch.HTTPDownloader(_PoochProgressAdapter(advance), chunk_size=_CHUNK_BYTES, timeout=timeout)
            path = pooch.retrieve(download.url, download.checksum, file_name, temp_directory, downloader=client)
        yield Path(path)


def extract_directories(members: Iterable[tuple[Any, tarfile.TarInfo]], destinations: Mapping[str, Path]) -> None:
    """Extract selected directories of a tar archive. Only regular files without ".." in their path are written.

    Args:
        members: Each member, preceded by the open archive that contains it.
        destinations: The output directory for each directory path within the archive.
    """
    for archive, member in members:
        for prefix, directory in destinations.items():
            if member.isfile() and member.name.startswith(f"{prefix}/") and ".." not in member.name.split("/"):
                relative_member = member.replace(name=member.name.removeprefix(f"{prefix}/"), deep=False)
                archive.extract(relative_member, directory, set_attrs=False)


def try_sources(
    description: str, upstream: Callable[[], None] | None, mirror: Callable[[], None], *, manual_command: str
) -> None:
    """Install a resource from its upstream site or, if that fails, from the mirror.

    Args:
        description: The resource's name in error messages.
        upstream: Installs it from its publisher's site. None skips that site.
        mirror: Installs it from conda-forge.
        manual_command: A shell command that installs it, suggested in the error message.

    Raises:
        ResourceError: Both sources failed, or the disk is full.
    """
    causes = []
    for source_name, install in (("the upstream site", upstream), ("conda-forge", mirror)):
        try:
            if install:
                return install()
        except ResourceError:
            raise
        except Exception as error:  # the HTTP client and the archive libraries have no common exception type
            if getattr(error, "errno", None) == errno.ENOSPC:
                directory = cache_directory.get_cache_directory()
                message = f"No disk space for {description} in {directory}. Free some, or set RTE_HOME."
                raise ResourceError(message) from None
            causes.append(f"{source_name} {_describe_failure(error)}")
    raise ResourceError(
        f"Cannot download {description}: {', and '.join(causes)}. "
        f"Check the network and run the command 'rte setup', or install it with '{manual_command}'."
    )


def _describe_failure(error: Exception) -> str:
    if "Read timed out" in str(error):  # requests wraps this in another error once the body has begun
        return "timed out"
    return "could not be reached" if isinstance(error, OSError) else "sent a corrupt file"
