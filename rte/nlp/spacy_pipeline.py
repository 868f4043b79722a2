"""The shared spaCy pipeline. Callers run only the components that they need."""

import importlib
import re
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from itertools import pairwise
from types import ModuleType

lazy from spacy.language import Language
lazy from spacy.tokens import Doc

from rte.core import cpu
from rte.core.errors import ResourceError
from rte.resources import cache_directory, spacy_model

# Processing a text mutates spaCy's vocabulary and tokenizer cache, which the app's session threads share.
_lock = threading.RLock()
_TOKENS_PER_BATCH = 4_000
# Tokenization time is quadratic in the length of a run without whitespace, so a long run is split into chunks.
_LONG_RUN_CHUNK_PATTERN = re.compile(r"\S{100}(?=\S)")


skip_torch_import = False
"""Whether to import spaCy without PyTorch. Only the CLI and its workers set it, as they import from one thread."""


@contextmanager
def _hide_torch() -> Iterator[None]:
    """Make `import torch` fail. PyTorch triples the import time of spaCy, and the model does not use it."""
    sys.modules["torch"] = None  # type: ignore[assignment]
    try:
        yield
    finally:
        del sys.modules["torch"]


def import_spacy() -> ModuleType:
    """Import spaCy, without PyTorch if `skip_torch_import` is set or PyTorch fails to import.

    Returns:
        The `spacy` module.
    """
    if "spacy" in sys.modules:
        return importlib.import_module("spacy")
    if not skip_torch_import:
        cpu.configure_openmp()
        # spaCy's own import of PyTorch catches only ImportError, but a broken build raises other errors too.
        with suppress(Exception):
            importlib.import_module("torch")
    with nullcontext() if "torch" in sys.modules else _hide_torch():
        return importlib.import_module("spacy")


@cache_directory.synchronized_cache
def load_model() -> Language:
    """Load spaCy's English model once per process, downloading it if necessary.

    Returns:
        The shared pipeline, which is not thread-safe.

    Raises:
        ResourceError: The download fails or the installed model is corrupt.
        CorruptCacheError: The cached model is corrupt.
    """
    spacy = import_spacy()
    model_directory = spacy_model.ensure_model()
    try:
        nlp: Language = spacy.load(model_directory, exclude=["senter"])
    except Exception as error:  # each component's deserializer raises its own exception types
        if spacy_model.find_installed_package():
            raise ResourceError(
                f"spaCy's model in {model_directory} is corrupt. Reinstall it with "
                f"'python -m spacy download {spacy_model.MODEL_NAME}', or uninstall it."
            ) from error
        entry_directory = cache_directory.get_cache_directory() / spacy_model.RELEASE_NAME
        raise cache_directory.CorruptCacheError("spaCy's model", entry_directory) from error
    nlp.max_length *= 10  # normalization can lengthen a text that has already passed the input length limit
    return nlp


def tokenize_texts(texts: Sequence[str]) -> list[Doc]:
    """Tokenize texts without running any component.

    Args:
        texts: Normalized strings.

    Returns:
        One unannotated document per text, in the same order.

    Raises:
        ResourceError: spaCy's model cannot be downloaded or loaded.
    """
    nlp = load_model()
    with _lock:
        return [_tokenize_text(nlp, text) for text in texts]


def _tokenize_text(nlp: Language, text: str) -> Doc:
    split_offsets = [match.end() for match in _LONG_RUN_CHUNK_PATTERN.finditer(text)]
    if not split_offsets:
        return nlp.tokenizer(text)
    chunks = [nlp.tokenizer(text[start:end]) for start, end in pairwise([0, *split_offsets, len(text)])]
    return Doc.from_docs(chunks, ensure_whitespace=False, attrs=[])


def tag_entities(docs: Sequence[Doc]) -> None:
    """Add named entities. The recognizer has its own encoder, so it needs no other component.

    Args:
        docs: Documents from `tokenize_texts`, modified in place.
    """
    _run_components(docs, ["ner"])


def tag_parts_of_speech(docs: Sequence[Doc]) -> None:
    """Add Penn Treebank part-of-speech tags.

    Args:
        docs: Documents from `tokenize_texts`, modified in place.
    """
    _run_components(docs, ["tok2vec", "tagger"])


def parse_docs(docs: Sequence[Doc]) -> None:
    """Add tags, lemmas, dependencies and named entities.

    Args:
        docs: Documents from `tokenize_texts`, modified in place.
    """
    _run_components(docs, load_model().pipe_names)


def _run_components(docs: Sequence[Doc], components: Sequence[str]) -> None:
    nlp = load_model()
    batches: list[list[Doc]] = [[]]
    token_count = 0
    for doc in docs:
        if token_count > _TOKENS_PER_BATCH:
            batches.append([])
            token_count = 0
        batches[-1].append(doc)
        token_count += len(doc)
    for batch in filter(None, batches):
        with _lock:
            for name in components:
                for _ in nlp.get_pipe(name).pipe(batch, batch_size=len(batch)):  # type: ignore[attr-defined]
                    pass
