"""Version strings that identify everything a score depends on, so that a change invalidates the cached scores."""

import hashlib
import importlib.metadata
from functools import cache
from pathlib import Path

from rte.resources import cache_directory, spacy_model
from rte.systems.base import System

_PACKAGE_DIRECTORY = Path(__file__).parent.parent
_SCORING_CODE_PATHS = ("core/markup.py", "nlp", "documents", "systems", "inference")
_WEIGHTS_PATHS = ("data/claim_detection/weights.json", "data/token_classifier.json")
_NUMERIC_LIBRARIES = ("thinc", "numpy", "scipy")
_TEXT_LIBRARIES = ("spacy", "rapidfuzz", "bm25s", "lemminflect", "markdown-it-py", "pint", "text2num")

_get_spacy_release = cache(spacy_model.get_release_name)


def get_system_version(system: System) -> str:
    """Get the version string that keys a system's cached scores and appears in result signatures.

    Args:
        system: A neural system downloads its model to determine the revision.

    Returns:
        `System.version`, followed by the result of `get_nlp_version`.

    Raises:
        InputError: The model is invalid.
        ResourceError: The model cannot be downloaded or loaded.
    """
    return ",".join(part for part in (system.version, get_nlp_version(*system.libraries)) if part)


def get_nlp_version(*extra_libraries: str) -> str:
    """Get the part of a version string that does not depend on a system's model.

    Args:
        *extra_libraries: Distribution names, in addition to those that every system uses.

    Returns:
        The release of spaCy's model, and the result of `hash_scoring_code`.
    """
    return f"{_get_spacy_release()},code={hash_scoring_code(*extra_libraries)}"


@cache
def hash_scoring_code(*extra_libraries: str) -> str:
    """Hash the scoring code, the bundled classifiers' weights and the libraries' versions, once per process.

    Args:
        *extra_libraries: Distribution names, in addition to those that every system uses.

    Returns:
        Eight hexadecimal digits.
    """
    digest = hashlib.sha256()
    for relative_path in _SCORING_CODE_PATHS:
        path = _PACKAGE_DIRECTORY / relative_path
        for file in sorted(path.rglob("*.py")) if path.is_dir() else [path]:
            digest.update(file.read_text(encoding="utf-8").encode())
    for relative_path in _WEIGHTS_PATHS:
        digest.update(cache_directory.get_bundled_path(relative_path).read_bytes())
    for library in (*_NUMERIC_LIBRARIES, *_TEXT_LIBRARIES, *extra_libraries):
        digest.update(f"{library} {importlib.metadata.version(library)}".encode())
    return digest.hexdigest()[:8]
