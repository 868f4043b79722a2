"""Thread-safe lookups in WordNet 3.0. Words must be lowercase. Any lookup raises ResourceError if loading fails."""

import json
import sqlite3
import threading
from functools import lru_cache
from typing import Any, NamedTuple

from rte.nlp import wordnet_index
from rte.nlp.word_lists import AUXILIARIES, FUNCTION_WORDS
from rte.resources import cache_directory

_CACHE_ENTRY_NAME = "wordnet-3.0-index-2"

_lock = threading.Lock()
_memoize = lru_cache(maxsize=50_000)


class Entry(NamedTuple):
    """One analysis of a word form: its part of speech (n, v, a or r), base form and synsets, most frequent first."""

    pos: str
    base: str
    synsets: list[str]


class Synset(NamedTuple):
    """A word sense and its relations. Related synsets are given by name, such as "dog.n.01"."""

    category: str
    """The lexicographer file, such as `noun.person`."""
    lemmas: list[str]
    hypernyms: list[str]
    implied_synsets: list[str]
    """Entailed, caused and closely similar senses."""
    holonyms: list[str]
    """Part and member holonyms."""
    antonyms: list[list[str]]
    """Pairs of one of this synset's lemmas and its antonym."""
    derived_forms: list[list[str]]
    """Pairs of one of this synset's lemmas and a form derived from it or pertaining to it."""
    definition_lemmas: list[str]
    """The base forms of the content words in its definition."""


@cache_directory.synchronized_cache
def open_database() -> sqlite3.Connection:
    """Open the WordNet index once per process, building it on first use.

    Returns:
        The shared read-only connection.

    Raises:
        ResourceError: WordNet cannot be downloaded.
        CorruptCacheError: The cached index is not a valid database.
    """
    path = cache_directory.ensure_entry(_CACHE_ENTRY_NAME, wordnet_index.build_index) / wordnet_index.INDEX_FILE_NAME
    try:
        database = sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True, check_same_thread=False)
        database.execute("SELECT max(key) FROM entries")
    except sqlite3.DatabaseError:
        raise _make_corruption_error() from None
    return database


def _make_corruption_error() -> cache_directory.CorruptCacheError:
    entry_directory = cache_directory.get_cache_directory() / _CACHE_ENTRY_NAME
    return cache_directory.CorruptCacheError("The WordNet index", entry_directory)


def _query_index(key: str) -> Any:
    database = open_database()
    try:
        with _lock:
            row = database.execute("SELECT value FROM entries WHERE key = ?", (key,)).fetchone()
    except sqlite3.DatabaseError:
        raise _make_corruption_error() from None
    return json.loads(row[0]) if row else []


@_memoize
def get_entries(word: str) -> tuple[Entry, ...]:
    """Get the morphological analyses of a word.

    Args:
        word: A lowercase word, inflected or not.

    Returns:
        One entry per part of speech and base form. A function word has none ("in" is not "inch"), except that an
        auxiliary has its verb entries without synsets.
    """
    entries = map(Entry._make, _query_index(f"w:{word}"))
    if word in FUNCTION_WORDS:
        return tuple(Entry("v", entry.base, []) for entry in entries if entry.pos == "v" and word in AUXILIARIES)
    return tuple(entries)


@_memoize
def get_synset(name: str) -> Synset:
    """Get a synset by name.

    Args:
        name: An existing name in NLTK's format, such as "dog.n.01".

    Returns:
        The cached record, which must not be modified.
    """
    return Synset._make(_query_index(f"s:{name}"))


@_memoize
def get_base_forms(word: str) -> tuple[str, ...]:
    """Get the lemmas of a word in all parts of speech.

    Args:
        word: A lowercase word, inflected or not.

    Returns:
        The distinct base forms, or the word itself if it is not in WordNet.
    """
    return tuple(dict.fromkeys(entry.base for entry in get_entries(word))) or (word,)


@_memoize
def get_synset_names(word: str) -> tuple[str, ...]:
    """Get all senses of a word.

    Args:
        word: A lowercase word, inflected or not.

    Returns:
        The synset names, ordered by frequency rank within their entries.
    """
    ranked = sorted((rank, name) for entry in get_entries(word) for rank, name in enumerate(entry.synsets))
    return tuple(dict.fromkeys(name for _, name in ranked))


def get_senses(word: str, pos: str = "nvar", *, max_senses: int = 3) -> list[str]:
    """Get the most frequent senses of a word.

    Args:
        word: A lowercase word, inflected or not.
        pos: The parts of speech to include, one letter each.
        max_senses: The limit for each part of speech and base form.

    Returns:
        The synset names, grouped by entry.
    """
    return [name for entry in get_entries(word) if entry.pos in pos for name in entry.synsets[:max_senses]]


@_memoize
def get_ancestors(name: str) -> dict[str, int]:
    """Get the transitive hypernyms of a synset.

    Args:
        name: A synset name, such as "dog.n.01".

    Returns:
        The shortest path length to each hypernym, and 0 for the synset itself.
    """
    distances = {name: 0}
    queue = [name]
    for current in queue:
        for hypernym in get_synset(current).hypernyms:
            if hypernym not in distances:
                distances[hypernym] = distances[current] + 1
                queue.append(hypernym)
    return distances
