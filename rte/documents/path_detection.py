"""Detection of strings that were meant as paths. They are rejected and never opened, since strings may be untrusted."""

import os
import re

from rte.nlp.word_lists import AUXILIARIES

_MAX_PATH_LENGTH = 300
_MAX_PATH_WORDS = 8
_EXTENSION_PATTERN = re.compile(
    r"\w\)?\.(?:pdf|docx?|od[tsp]|pptx?|rtf|x?html?|xml|epub|eml|txt|log|md|markdown|rst|tex|vtt|srt|[ct]sv|xlsx?|"
    r"jsonl?|ndjson|ya?ml|parquet|gz|zip)\Z",
    re.IGNORECASE,
)
# An absolute or explicitly relative path, a trailing separator, or directory names of at least two letters.
_DIRECTORY_PATTERN = re.compile(r"(?:~|\.{1,2}|[A-Za-z]:)?[/\\][\w.].*|\S+[/\\]|(?:[^\W\d][\w.-]+[/\\])+[\w.-]{2,}")


def is_file_name(text: str) -> bool:
    """Check whether a string has the form of a document's file name, and not of a sentence that ends with one.

    Args:
        text: Any string.

    Returns:
        True for a short line that ends in a known extension and has no auxiliary verb.
    """
    if len(text) > _MAX_PATH_LENGTH or "\n" in text.strip() or not _EXTENSION_PATTERN.search(text.strip()):
        return False
    words = text.split()
    return len(words) <= _MAX_PATH_WORDS and AUXILIARIES.isdisjoint(words[1:])


def is_path_like(text: str) -> bool:
    """Check whether a string was probably meant as the path of a file or directory.

    Args:
        text: Any string.

    Returns:
        True if it has the form of a path, or contains a separator and names a directory.
    """
    if len(text) > _MAX_PATH_LENGTH or len(text.split()) > _MAX_PATH_WORDS:
        return False
    is_directory = os.sep in text and os.path.isdir(text)  # noqa: PTH112 (does not raise for invalid names)
    return is_file_name(text) or is_directory or _DIRECTORY_PATTERN.fullmatch(text) is not None
