"""Loading of documents from files, directories, uploads and Python objects.

An empty or unreadable document is reported in `LoadedDocuments.problems` and does not prevent loading the others.
"""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from rte.core import limits
from rte.core.errors import InputError
from rte.core.file_io import PathLike
from rte.core.markup import has_words
from rte.core.pair import require_words
from rte.datasets.columns import Record
from rte.datasets.input_file import InputFile
from rte.datasets.loading import is_dataframe
from rte.datasets.readers import excel_parquet, xml_json
from rte.documents.path_detection import is_file_name, is_path_like
from rte.documents.readers import converters, records
from rte.documents.readers.converters import Document

type DocumentsArgument = Mapping[str, Any] | Iterable[Any] | PathLike
"""A text, `Path`, record or DataFrame; a mapping of names to these; or an iterable of them, which are then numbered."""

_FIELD_VALUE_PATTERN = re.compile(r"(?:\S{1,60} ){0,2}\S{,60}(?<![.!?])")


class LoadedDocuments(NamedTuple):
    """The result of loading documents.

    Attributes:
        texts: The Markdown of each document that has words, by unique name.
        problems: A message for each document that is empty, unreadable or partly unreadable.
        names: All names in input order, including unreadable documents, because answers cite sources by position.
    """

    texts: dict[str, str]
    problems: list[str]
    names: list[str]


class Answer(NamedTuple):
    """The text being verified, and the path of its file if it has one."""

    text: str
    path: Path | None = None

    @classmethod
    def from_file(cls, file: InputFile) -> Answer:
        """Read an answer.

        Args:
            file: In any format that `converters.read_answer` supports.

        Returns:
            The answer as Markdown.

        Raises:
            InputError: The file is unreadable or over a size limit.
        """
        return cls(converters.read_answer(file), file.content if isinstance(file.content, Path) else None)

    def is_same_file(self, file: InputFile) -> bool:
        """Check whether the answer was read from a file.

        Args:
            file: A possible source.

        Returns:
            True if both paths lead to the same file, through links too.
        """
        path = file.content
        return self.path is not None and isinstance(path, Path) and path.is_file() and path.samefile(self.path)


def coerce_answer(answer: PathLike) -> Answer:
    """Load an answer from an API argument.

    Args:
        answer: The text itself, or the `os.PathLike` of its file.

    Returns:
        The answer as Markdown.

    Raises:
        InputError: The file is unreadable, or `answer` is neither a path nor a string, or is only a file name.
    """
    if isinstance(answer, os.PathLike):
        return Answer.from_file(InputFile.from_path(answer))
    require_words(answer, "answer", max_characters=limits.MAX_ANSWER_CHARACTERS)
    if is_file_name(answer) and len(answer.split()) == 1 and "://" not in answer:
        raise make_path_string_error("answer", answer)
    return Answer(answer)


def coerce_documents(
    source: object, default_name: str, *, allow_paths: bool = True, answer: Answer | None = None
) -> LoadedDocuments:
    """Load documents from an API argument or a batch cell. A string is always text, and never opens a file.

    Args:
        source: See `DocumentsArgument`.
        default_name: The name of an unnamed document. Several are numbered: "source 1", "source 2".
        allow_paths: Whether to read `os.PathLike` objects. Pass False for a batch row.
        answer: It is excluded from the files.

    Returns:
        The texts, and a message for each document that is unreadable, excluded, or a string in the form of a path.

    Raises:
        InputError: A document has an unsupported type, a path does not exist, every string has the form of a path, or
            a size limit is exceeded.
    """
    xml_json.require_nesting_limit(Record(f"the {default_name}", {default_name: source}))
    items = _name_items(source, default_name)
    strings = [item for item in items.values() if isinstance(item, str)]
    if strings and all(map(is_path_like if allow_paths else is_file_name, strings)):
        raise make_path_string_error(default_name, strings[0], allow_paths=allow_paths)
    return build_loaded_documents(*_convert_item(name, item, allow_paths, answer) for name, item in items.items())


def make_path_string_error(parameter: str, value: str, *, allow_paths: bool = True) -> InputError:
    """Create the error for a string that was meant as a path.

    Args:
        parameter: What `value` was passed as.
        value: The string.
        allow_paths: Whether a `Path` is accepted instead.

    Returns:
        The error, with its remedy.
    """
    remedy = f"To read it, pass pathlib.Path({value!r})." if allow_paths else "A batch must contain the text itself."
    return InputError(f"The {parameter} {value!r} looks like a path, but a string is always text. {remedy}")


def _name_items(source: object, default_name: str) -> dict[str, Any]:
    if isinstance(source, Mapping) and not _is_record(source):
        return {str(name): item for name, item in source.items()}
    is_single = isinstance(source, str | Mapping) or is_dataframe(source) or records.is_transcript(source)
    if is_single or not isinstance(source, Iterable):
        return {default_name: source}
    return {f"{default_name} {position}": item for position, item in enumerate(source, 1)}


def _is_record(mapping: Mapping[Any, Any]) -> bool:
    """Distinguish one record from documents by name: it has a text field, a number or a list, or only short values."""
    values = mapping.values()
    if records.has_text_field(mapping) or records.is_transcript([mapping]):
        return True
    if any(isinstance(value, int | float | list) for value in values):
        return True
    return len(values) > 1 and all(map(_is_field_value, values)) and any(len(value.split()) == 1 for value in values)


def _is_field_value(value: object) -> bool:
    return isinstance(value, str) and _FIELD_VALUE_PATTERN.fullmatch(value) is not None and not is_file_name(value)


def _convert_item(name: str, item: object, allow_paths: bool, answer: Answer | None) -> Iterator[Document]:
    text = records.get_chunk_text(item)
    if allow_paths and isinstance(item, os.PathLike):
        yield from _convert_source_files(list_files(item), answer, is_directory=Path(item).is_dir())
    elif is_dataframe(item):
        yield from converters.convert_records(name, excel_parquet.read_frame_records(item), is_file=False)
    elif isinstance(item, Mapping) and not records.has_text_field(item):
        yield Document(name, records.format_records([item]))
    elif records.is_record_list(item):
        yield Document(name, records.format_records(item))
    elif not isinstance(text, str | None):
        raise InputError(f"The {name} must be a string, not {type(text).__name__}.")
    elif text and is_file_name(text):
        yield Document(name, text, f"{name} looks like a file name, but a string is always text. No file was read.")
    else:
        document = converters.convert_text(name, text or "")
        yield document._replace(text=records.add_fields(document.text, item)) if isinstance(item, Mapping) else document


def _convert_source_files(files: list[InputFile], answer: Answer | None, *, is_directory: bool) -> Iterator[Document]:
    """Exclude the answer's own file and, in a directory, a copy: its text under its name, or any if it has none."""
    answer_words = answer.text.split() if answer and is_directory else []
    for file in files:
        is_answer_file = answer is not None and answer.is_same_file(file)
        can_be_copy = answer and (answer.path is None or answer.path.stem == Path(file.name).stem)
        for document in _convert_files([file]):
            # `maxsplit` avoids splitting the whole of a long document.
            is_copy = can_be_copy and answer_words and document.text.split(maxsplit=len(answer_words)) == answer_words
            if is_answer_file or is_copy:
                yield Document(document.name, "", f"{document.name} is the answer, so it is not used as a source.")
            else:
                yield document


def read_source_files(sources: Iterable[Path | InputFile], answer: Answer) -> LoadedDocuments:
    """Load the sources of an answer that are named on a command line.

    Args:
        sources: Files, and directories whose files are named with the directory's path.
        answer: It is excluded from the files.

    Returns:
        The texts, and a message for each file that is unreadable or excluded.

    Raises:
        InputError: A directory cannot be read, or the total length exceeds its limit.
    """

    def convert_source(source: Path | InputFile) -> Iterator[Document]:
        if isinstance(source, InputFile):
            return _convert_source_files([source], answer, is_directory=False)
        files = [replace(file, name=str(source / file.name)) for file in list_files(source)]
        return _convert_source_files(files, answer, is_directory=True)

    return build_loaded_documents(*convert_source(source) for source in sources)


def read_documents(files: Iterable[InputFile], *, extra_documents: Iterable[Document] = ()) -> LoadedDocuments:
    """Load documents from files.

    Args:
        files: In any format that `converters.convert_file` supports.
        extra_documents: Documents that have no file. They precede the others.

    Returns:
        The texts, and a message for each unreadable file.

    Raises:
        InputError: The total length exceeds `limits.MAX_COLLECTION_CHARACTERS`.
    """
    return build_loaded_documents(chain(extra_documents, _convert_files(files)))


def _convert_files(files: Iterable[InputFile]) -> Iterator[Document]:
    for file in files:
        try:
            if isinstance(file.content, Path) and not file.content.is_file():
                raise InputError(f"{file.name} is not a readable file.")
            yield from list(converters.convert_file(file))  # a file that fails midway yields no partial content
        except InputError as error:
            yield Document(file.name, "", error.message)


def build_loaded_documents(documents: Iterable[Document]) -> LoadedDocuments:
    """Give documents unique names and separate their texts from their warnings.

    Args:
        documents: A duplicate name gets a suffix: "a.txt (2)".

    Returns:
        The texts, and a message for each document that is empty or has a warning.

    Raises:
        InputError: The total length exceeds `limits.MAX_COLLECTION_CHARACTERS`.
    """
    loaded = LoadedDocuments({}, [], [])
    duplicate_counts: Counter[str] = Counter()
    character_count, limit = 0, limits.MAX_COLLECTION_CHARACTERS
    for name, text, warning in documents:
        unique_name = name
        while unique_name in loaded.texts:
            duplicate_counts[name] += 1
            unique_name = f"{name} ({duplicate_counts[name] + 1})"
        loaded.names.append(unique_name)
        if has_words(text):
            loaded.texts[unique_name] = text.encode(errors="replace").decode()
        if warning or not has_words(text):
            loaded.problems.append(warning or f"{name} has no text.")
        character_count += len(text)
        if character_count > limit:
            raise InputError(f"The documents up to {name} have {character_count:,} characters; the limit is {limit:,}.")
    return loaded


def require_text(documents: LoadedDocuments, location: str) -> LoadedDocuments:
    """Require at least one readable document.

    Args:
        documents: The result of loading.
        location: Identifies their origin in the error message.

    Returns:
        `documents`, unchanged.

    Raises:
        InputError: No document has text.
    """
    if not documents.texts:
        raise InputError(" ".join([f"{location} holds no text.", *documents.problems[:3]]))
    return documents


def list_files(path: PathLike) -> list[InputFile]:
    """List the files of a collection recursively, following symbolic links and skipping hidden entries.

    Args:
        path: A directory or a single file.

    Returns:
        Files sorted by path, each named by its path relative to the directory.

    Raises:
        InputError: `path` or a subdirectory cannot be read.
    """
    root = Path(path)
    if not root.is_dir():
        return [InputFile(root.name, InputFile.from_path(root).content)]

    def raise_input_error(error: OSError) -> None:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.")

    file_paths, visited = [], set()
    for directory, subdirectories, file_names in root.walk(on_error=raise_input_error, follow_symlinks=True):
        visited.add(directory.resolve())
        visible = [name for name in subdirectories if not name.startswith(".")]
        subdirectories[:] = [name for name in visible if (directory / name).resolve() not in visited]
        file_paths += [directory / name for name in file_names if not name.startswith(".")]
    return [InputFile(file_path.relative_to(root).as_posix(), file_path) for file_path in sorted(file_paths)]
