"""Random access to a .tar.bz2 archive, which decompresses only the blocks that hold the needed files."""

import tarfile
from collections.abc import Collection, Iterator
from pathlib import Path, PurePosixPath
from typing import TypedDict

import indexed_bzip2

_MAX_GAP_BYTES = 1_000_000  # about one bzip2 block: skipping less saves nothing


class ArchiveIndex(TypedDict):
    """The offsets needed to extract selected members of one archive."""

    blocks: list[tuple[int, int]]
    """Each bzip2 block's offset in the compressed file, in bits, and in the tar file, in bytes."""
    ranges: list[tuple[int, int]]
    """Byte ranges of the tar file. Each starts at a member's header and ends with a member's data."""


def build_index(archive_path: Path, directories: Collection[str]) -> ArchiveIndex:
    """Index an archive in one full pass.

    Args:
        archive_path: A .tar.bz2 file.
        directories: Directory paths within the archive.

    Returns:
        An index whose ranges cover every member below `directories`.
    """
    ranges: list[tuple[int, int]] = []
    with indexed_bzip2.open(str(archive_path), parallelization=0) as stream, tarfile.open(fileobj=stream) as archive:
        for member in archive:
            if any(PurePosixPath(member.name).is_relative_to(directory) for directory in directories):
                is_adjacent = ranges and member.offset - ranges[-1][1] < _MAX_GAP_BYTES
                ranges.append((ranges.pop()[0] if is_adjacent else member.offset, member.offset_data + member.size))
        return {"blocks": list(stream.block_offsets().items()), "ranges": ranges}


def iterate_members(archive_path: Path, index: ArchiveIndex) -> Iterator[tuple[tarfile.TarFile, tarfile.TarInfo]]:
    """Iterate over the indexed members of an archive.

    Args:
        archive_path: A .tar.bz2 file.
        index: The result of `build_index` for that file.

    Yields:
        The open archive and a member, for each member in the ranges. A range can include unrequested members.
    """
    with indexed_bzip2.open(str(archive_path), parallelization=0) as stream:
        stream.set_block_offsets(dict(index["blocks"]))
        for start, end in index["ranges"]:
            stream.seek(start)
            with tarfile.open(fileobj=stream, mode="r:") as archive:
                for member in archive:
                    yield archive, member
                    if member.offset_data + member.size >= end:
                        break
