"""A searchable document collection, whose index can be cached on disk under a hash of its text."""

import io
import os
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

import numpy as np

from rte.core import progress
from rte.core.file_io import PathLike
from rte.datasets.input_file import InputFile
from rte.documents.bm25 import SentenceIndex
from rte.documents.loading import (
    DocumentsArgument,
    coerce_documents,
    list_files,
    make_path_string_error,
    read_documents,
    require_text,
)
from rte.documents.passages import DocumentIndex
from rte.inference.cache import get_disk_cache, hash_strings
from rte.inference.versions import hash_scoring_code


class Collection(DocumentIndex):
    """Documents that are indexed once for repeated searches."""

    def __init__(self, documents: Mapping[str, str], unreadable: Sequence[str] = (), *, cache: bool = False) -> None:
        """Index documents.

        Args:
            documents: Markdown texts by name.
            unreadable: A message for each file or row that could not be read.
            cache: Whether to load and store the index in the disk cache.
        """
        super().__init__(documents)
        self.unreadable = tuple(unreadable)
        with progress.track_task("Indexing the collection"):
            self.index = self._load_or_build_index() if cache else self._build_index()

    @classmethod
    def of(cls, source: DocumentsArgument | Collection, *, cache: bool = False) -> Collection:
        """Create a collection from any supported input.

        Args:
            source: A collection, a `Path`, a text, a DataFrame, or a mapping or iterable of documents. A string is
                always text.
            cache: Whether to use the disk cache for the index of a path.

        Returns:
            `source` itself if it is a collection. The latest collection built from in-memory texts is reused if they
            are unchanged.

        Raises:
            InputError: A path cannot be read, a string looks like one, no document has text, or a limit is exceeded.
        """
        if isinstance(source, Collection):
            return source
        if isinstance(source, os.PathLike):
            return cls.from_path(source, cache=cache)
        if isinstance(source, str) and len(source[:300].split()) == 1:  # one word is a directory's name, not a text
            raise make_path_string_error("collection", source[:300])
        texts, problems, _ = require_text(coerce_documents(source, "document"), "The collection")
        return _build_memoized_collection(tuple(texts.items()), tuple(problems))

    @classmethod
    def from_files(cls, files: Iterable[InputFile], *, location: str, cache: bool = False) -> Collection:
        """Create a collection from files.

        Args:
            files: In any supported document format.
            location: Identifies their origin in error messages.
            cache: Whether to use the disk cache for the index.

        Returns:
            The collection. Files that could not be read are reported in its `unreadable`.

        Raises:
            InputError: No file has text, or the collection exceeds its size limit.
        """
        files = list(files)
        texts, problems, _ = require_text(read_documents(files), location)
        if len(files) == 1:  # a record's id then identifies it alone, unless it is only a number
            ids = [name.removeprefix(f"{files[0].name}, id ") for name in texts]
            texts = texts if any(map(str.isdigit, ids)) else dict(zip(ids, texts.values(), strict=True))
        return cls(texts, problems, cache=cache)

    @classmethod
    def from_path(cls, path: PathLike, *, cache: bool = False) -> Collection:
        """Create a collection from a path.

        Args:
            path: A directory, which is read recursively, or one file.
            cache: Whether to use the disk cache for the index.

        Returns:
            The collection. Files that could not be read are reported in its `unreadable`.

        Raises:
            InputError: `path` cannot be read, has no text, or exceeds the size limit.
        """
        return cls.from_files(list_files(path), location=str(path), cache=cache)

    def _load_or_build_index(self) -> SentenceIndex:
        """Use the disk cache, which stores no words: terms are hashed with a secret derived from the whole text."""
        secret = hash_strings([hash_scoring_code(), *self.documents.values()])
        key = f"postings-{hash_strings([secret])}"
        if (content := get_disk_cache().get(key)) is not None:
            stored = np.load(io.BytesIO(content))
            self.sentences = stored["spans"]
            return SentenceIndex(secret, stored["terms"], stored["offsets"], stored["sentences"], stored["weights"])
        index, buffer = self._build_index(secret), io.BytesIO()
        postings = {"offsets": index.offsets, "sentences": index.sentence_indexes, "weights": index.weights}
        np.savez(buffer, allow_pickle=False, spans=self.sentences, terms=index.term_hashes, **postings)
        get_disk_cache()[key] = buffer.getvalue()
        return index


@lru_cache(maxsize=1)
def _build_memoized_collection(documents: tuple[tuple[str, str], ...], problems: tuple[str, ...]) -> Collection:
    return Collection(dict(documents), problems)
