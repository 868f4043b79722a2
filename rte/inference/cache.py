"""A size-bounded key-value store on disk, with one file per entry and least-recently-used eviction.

No entry contains a user's text, and only the directory's owner can read the entries.
"""

import hashlib
import os
import zlib
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from rte.core import file_io, limits
from rte.core.errors import InputError
from rte.resources import cache_directory


def hash_strings(strings: Iterable[str]) -> str:
    """Hash a sequence of strings. Each is length-prefixed, so the boundaries between them affect the result.

    Args:
        strings: May contain lone surrogates.

    Returns:
        The hexadecimal SHA-256 digest.
    """
    digest = hashlib.sha256()
    for string in strings:
        digest.update(f"{len(string)}:{string}".encode(errors="surrogatepass"))
    return digest.hexdigest()


class DiskCache:
    """Entries are written atomically and have a checksum, so processes can share them and a corrupt one is a miss."""

    def __init__(self, *, max_bytes: int = limits.MAX_CACHE_BYTES) -> None:
        """Open the store in the current cache directory.

        Args:
            max_bytes: The limit on the total compressed size.
        """
        self.directory = cache_directory.get_cache_directory() / "scores"
        self._max_bytes = max_bytes
        self._bytes_until_cleanup = 0

    def get(self, key: str) -> bytes | None:
        """Read an entry and mark it as recently used.

        Args:
            key: The entry's file name.

        Returns:
            The content, or None if the entry is missing or corrupt.
        """
        try:
            content = zlib.decompress((self.directory / key).read_bytes())
        except OSError, zlib.error:
            return None
        with suppress(OSError):
            os.utime(self.directory / key)
        return content

    def __setitem__(self, key: str, content: bytes) -> None:
        """Store an entry. A failed write, as on a full or read-only disk, is ignored."""
        content = zlib.compress(content, 1)
        with suppress(OSError, InputError):
            self.directory.mkdir(parents=True, exist_ok=True)
            self.directory.chmod(0o700)
            with file_io.write_atomically(self.directory / key) as temp_path:
                temp_path.write_bytes(content)
            self._bytes_until_cleanup -= len(content)
            if self._bytes_until_cleanup < 0:
                self._remove_obsolete_files()
                self._evict_entries(int(0.9 * self._max_bytes))
                self._bytes_until_cleanup = self._max_bytes // 10

    def measure_size(self) -> int:
        """Measure the store's disk usage.

        Returns:
            The total size of the entries, in bytes.
        """
        return sum(size for _, size, _ in self._list_entries())

    def clear(self) -> None:
        """Delete every entry."""
        self._evict_entries(target_bytes=-1)

    def _remove_obsolete_files(self) -> None:
        file_io.remove_stale_temp_files(self.directory, "*")
        for path in self.directory.glob("index-*"):  # the first release stored a searched collection's text in these
            path.unlink(missing_ok=True)

    def _list_entries(self) -> list[tuple[float, int, Path]]:
        """Return the time of last use, the size and the path of each entry."""
        entries = []
        for path in self.directory.glob("*"):
            with suppress(FileNotFoundError):  # another process may have evicted it
                status = path.stat()
                entries.append((status.st_mtime, status.st_size, path))
        return entries

    def _evict_entries(self, target_bytes: int) -> None:
        total_bytes = 0
        for _, size, path in sorted(self._list_entries(), reverse=True):
            total_bytes += size
            if total_bytes > target_bytes:
                path.unlink(missing_ok=True)


def get_disk_cache() -> DiskCache:
    """Get the shared instance. Each new instance would scan the whole directory on its first write.

    Returns:
        The same instance until the cache directory changes.
    """
    return _open_memoized_cache(cache_directory.get_cache_directory())


@lru_cache(maxsize=1)
def _open_memoized_cache(directory: Path) -> DiskCache:
    """`directory` is only the memoization key."""
    return DiskCache()
