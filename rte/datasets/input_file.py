"""Access to a file or an upload, with gzip decompression, encoding detection and size limits."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, TextIO, cast

lazy import chardet

from rte.core import file_io, limits
from rte.core.errors import InputError

_BLOCK_BYTES = 1 << 20
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
# The first two UTF-8 bytes of an accented letter, another script or a typographic mark; rare in Windows-1252 text.
_UTF_8_SEQUENCE_PATTERN = re.compile(r"[\xc2-\xc5\xce-\xd1\xe0-\xf4][\x80-\xbf]")


@dataclass(frozen=True)
class InputFile:
    """A path or in-memory content that can be read repeatedly. `name` identifies it in error messages."""

    name: str
    content: Path | bytes

    @classmethod
    def from_path(cls, path: file_io.PathLike) -> InputFile:
        """Create an instance from a path.

        Args:
            path: A regular file, or a pipe, which is buffered because it can be read only once.

        Returns:
            An instance whose `name` is `path`.

        Raises:
            InputError: `path` is not a regular file, and is unreadable or too large to buffer.
        """
        file = Path(path)
        return cls(str(path), file if file.is_file() else file_io.read_bytes(file))

    @contextmanager
    def open_binary(self) -> Iterator[IO[bytes]]:
        """Open the content as bytes.

        Yields:
            A seekable stream, decompressed if the content is gzipped.

        Raises:
            InputError: The file is unreadable, or its gzip data is corrupt.
        """
        try:
            with self.content.open("rb") if isinstance(self.content, Path) else io.BytesIO(self.content) as stream:
                is_gzipped = stream.read(2) == b"\x1f\x8b"
                stream.seek(0)
                yield cast(IO[bytes], gzip.GzipFile(fileobj=stream)) if is_gzipped else stream
        except EOFError, zlib.error, gzip.BadGzipFile:
            raise InputError(f"{self.name} is a corrupt or truncated gzip file.") from None
        except (PermissionError, FileNotFoundError) as error:
            raise InputError(f"Cannot read {self.name}: {error.strerror}.") from None

    @cached_property
    def size(self) -> int:
        """The uncompressed size in bytes. Raises `InputError` past the limit on size or compression ratio."""
        stored_size = self.content.stat().st_size if isinstance(self.content, Path) else len(self.content)
        self._require_max_size(stored_size, limits.MAX_FILE_BYTES)
        with self.open_binary() as stream:
            if not isinstance(stream, gzip.GzipFile):
                return stored_size
            size = 0
            while block := stream.read(_BLOCK_BYTES):
                size += len(block)
                self._require_max_size(size, limits.MAX_FILE_BYTES)
                if size > max(limits.MAX_IN_MEMORY_BYTES, limits.MAX_COMPRESSION_RATIO * stream.fileobj.tell()):
                    raise InputError(f"{self.name} expands past the {limits.MAX_COMPRESSION_RATIO}:1 ratio limit.")
            return size

    def _require_max_size(self, size: int, max_size: int) -> None:
        if size > max_size:
            raise InputError(f"{self.name} exceeds the limit of {max_size // limits.MEGABYTE:,} MB for its format.")

    def require_in_memory_size(self, size: int | None = None) -> None:
        """Check that the content is small enough to load into memory.

        Args:
            size: The size in bytes once loaded, such as that of a workbook's members. None means `self.size`.

        Raises:
            InputError: The size exceeds `limits.MAX_IN_MEMORY_BYTES`.
        """
        self._require_max_size(self.size if size is None else size, limits.MAX_IN_MEMORY_BYTES)

    @cached_property
    def _encoding(self) -> str:
        with self.open_binary() as stream:
            # ASCII does not distinguish the encodings, so sample from the first block with a NUL or non-ASCII byte.
            blocks = iter(lambda: stream.read(_BLOCK_BYTES), b"")
            sample = next((block for block in blocks if not block.isascii() or b"\0" in block), b"")
            sample += stream.read(_BLOCK_BYTES)
        encoding = chardet.detect(sample, include_encodings=_ENCODINGS, max_bytes=2 * _BLOCK_BYTES)["encoding"]
        if encoding is None:
            raise InputError(f"{self.name} is a binary file, not text.")
        if encoding.lower() in ("cp1252", "windows-1252"):  # UTF-8 lines would decode without error, as mojibake
            self._reject_mixed_encodings()
        return encoding

    def _reject_mixed_encodings(self) -> None:
        """Raise `InputError` if the file has both UTF-8 and non-UTF-8 lines, naming the first of each."""
        first_utf8_line = first_invalid_line = None
        # Latin-1 maps bytes to characters one-to-one, so the wrapper only splits lines.
        with self.open_binary() as stream, io.TextIOWrapper(stream, "latin-1") as reader:
            for line_number, line in enumerate(iter(lambda: reader.readline(limits.MAX_LINE_CHARACTERS), ""), 1):
                try:
                    line.encode("latin-1").decode()
                    if first_utf8_line is None and _UTF_8_SEQUENCE_PATTERN.search(line):
                        first_utf8_line = line_number
                except UnicodeDecodeError:
                    first_invalid_line = first_invalid_line or line_number
                if first_utf8_line and first_invalid_line:
                    raise InputError(
                        f"{self.name}, line {first_invalid_line:,}: this line is not in UTF-8, but line "
                        f"{first_utf8_line:,} is. Retype its non-ASCII characters, and save the file as UTF-8."
                    )

    @contextmanager
    def open_text(self) -> Iterator[TextIO]:
        """Open the content as text in its detected encoding.

        Yields:
            A stream without newline translation.

        Raises:
            InputError: The file is unreadable, binary or truncated, or mixes encodings.
        """
        try:
            with self.open_binary() as stream, io.TextIOWrapper(stream, self._encoding, newline="") as reader:
                yield reader
        except UnicodeError:
            if self._encoding.lower().startswith("utf-8"):
                self._reject_mixed_encodings()
            raise InputError(f"{self.name} is truncated, or mixes encodings. Save it again as UTF-8.") from None

    def read_head(self) -> str:
        """Read the start of the text, for format detection.

        Returns:
            Up to 65,536 characters, without leading whitespace.

        Raises:
            InputError: The file is not decodable text.
        """
        with self.open_text() as stream:
            return stream.read(65_536).lstrip()

    def read_bytes(self) -> bytes:
        """Read all content as bytes.

        Returns:
            The decompressed content.

        Raises:
            InputError: The file is unreadable or exceeds `limits.MAX_IN_MEMORY_BYTES`.
        """
        self.require_in_memory_size()
        with self.open_binary() as stream:
            return stream.read()

    def read_text(self) -> str:
        """Read all content as text.

        Returns:
            The decoded content, with its original line endings.

        Raises:
            InputError: The file is not decodable text or exceeds `limits.MAX_IN_MEMORY_BYTES`.
        """
        self.require_in_memory_size()
        with self.open_text() as stream:
            return stream.read()

    def iterate_lines(self) -> Iterator[str]:
        """Stream the text line by line.

        Yields:
            Each line, with its line ending.

        Raises:
            InputError: The file is not decodable text, or exceeds the limit on line count or line length.
        """
        with self.open_text() as stream:
            for line_number, line in enumerate(iter(lambda: stream.readline(limits.MAX_LINE_CHARACTERS + 1), ""), 1):
                if len(line) > limits.MAX_LINE_CHARACTERS or line_number > limits.MAX_ROWS:
                    raise InputError(
                        f"{self.name}, line {line_number:,}: the limit is {limits.MAX_ROWS:,} lines "
                        f"of {limits.MAX_LINE_CHARACTERS:,} characters."
                    )
                yield line
