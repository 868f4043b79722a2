"""Locates or downloads NLTK's corpora.

The URLs come from NLTK's index. NLTK's downloader is not used, because it rejects proxies.
"""

import json
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

lazy import nltk
lazy from defusedxml import ElementTree

from rte.core import progress
from rte.resources import cache_directory, downloads
from rte.resources.downloads import Download
lazy from rte.resources import archive_index

CORPUS_NAMES = ("wordnet", "rte", "reuters", "abc", "brown")

UPSTREAM_INDEX_DOWNLOAD = Download("https://raw.githubusercontent.com/nltk/nltk_data/gh-pages/index.xml", None)
MIRROR_DOWNLOAD = Download(
    f"{downloads.MIRROR_URL}/linux-64/nltk_data-2022.05.27-ha770c72_0.tar.bz2",
    "sha256:d29646b53ef23631c7ce77058ef4523531b31b307e960c5225a4af2c0690ef3e",
    495_905_000,
)

MIRROR_DIRECTORIES = {name: f"lib/nltk_data/corpora/{name}" for name in CORPUS_NAMES}
MIRROR_INDEX_PATH = cache_directory.get_bundled_path("data/nltk_mirror_index.json")
"""`python -m rte.resources.corpora ARCHIVE` regenerates it after a change to `CORPUS_NAMES` or `MIRROR_DOWNLOAD`."""

_MIRROR_ENTRY_NAME = "nltk-mirror"


def ensure_corpus(name: str) -> Path:
    """Get a corpus from the cache, first copying it from `nltk.data.path` or downloading it if necessary.

    Args:
        name: One of `CORPUS_NAMES`.

    Returns:
        The directory of the corpus's files.

    Raises:
        ResourceError: The download failed, or the cache is not writable.
    """
    return cache_directory.ensure_entry(f"nltk/{name}", partial(_install_corpus, name))


def _install_corpus(name: str, destination: Path) -> None:
    for data_directory in nltk.data.path:
        local_path = Path(data_directory, "corpora", name)
        if local_path.is_dir():
            _copy_corpus(local_path, destination)
            return
        if local_path.with_suffix(".zip").is_file():
            _unzip_corpus(local_path.with_suffix(".zip"), name, destination)
            return
    mirror = partial(_copy_from_mirror, name, destination)
    # A cached mirror shows that the upstream site has failed before, so it is not tried again.
    has_cached_mirror = (cache_directory.get_cache_directory() / _MIRROR_ENTRY_NAME).is_dir()
    upstream = None if has_cached_mirror else partial(_download_from_upstream, name, destination)
    downloads.try_sources(f"NLTK's {name} corpus", upstream, mirror, manual_command=f"python -m nltk.downloader {name}")


def _download_from_upstream(name: str, destination: Path) -> None:
    with downloads.download_file(UPSTREAM_INDEX_DOWNLOAD, "NLTK's index", destination) as index:
        entry = ElementTree.parse(index).find(f"packages/package[@id='{name}']").attrib
    checksum = f"sha256:{entry['sha256_checksum']}" if "sha256_checksum" in entry else f"md5:{entry['checksum']}"
    download = Download(entry["url"], checksum, int(entry["size"]))
    with downloads.download_file(download, f"NLTK's {name} corpus", destination) as archive:
        _unzip_corpus(archive, name, destination)


def _copy_from_mirror(name: str, destination: Path) -> None:
    _copy_corpus(cache_directory.ensure_entry(_MIRROR_ENTRY_NAME, _download_mirror) / "corpora" / name, destination)


def _download_mirror(destination: Path) -> None:
    """Extract all corpora in `CORPUS_NAMES` at once, since the mirror is a single large archive."""
    targets = {directory: destination / "corpora" / name for name, directory in MIRROR_DIRECTORIES.items()}
    with (
        downloads.download_file(MIRROR_DOWNLOAD, "NLTK's corpora from conda-forge", destination) as package,
        progress.track_task("Unpacking NLTK's corpora (once)", is_one_off=True),
    ):
        members = archive_index.iterate_members(package, json.loads(MIRROR_INDEX_PATH.read_bytes()))
        downloads.extract_directories(members, targets)


def _unzip_corpus(archive: Path, name: str, destination: Path) -> None:
    with tempfile.TemporaryDirectory() as temp_directory:
        shutil.unpack_archive(archive, temp_directory)
        _copy_corpus(Path(temp_directory, name), destination)


def _copy_corpus(source: Path, destination: Path) -> None:
    shutil.copytree(source, destination, dirs_exist_ok=True)
    for path in (destination, *destination.rglob("*")):
        path.chmod(0o755 if path.is_dir() else 0o644)  # NLTK rejects data that other users can write


if __name__ == "__main__":
    print(json.dumps(archive_index.build_index(Path(sys.argv[1]), MIRROR_DIRECTORIES.values()), separators=(",", ":")))
