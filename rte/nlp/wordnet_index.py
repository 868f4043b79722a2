"""Compiles WordNet's database files into one SQLite table, which opens instantly and can be shared by threads.

The file format is that of the wndb(5WN) manual page. Synset names and base forms follow NLTK's reader, which takes
several times as long to load the same data; a test compares the two.
"""

import gc
import json
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from itertools import batched
from pathlib import Path
from typing import NamedTuple

from rte.core import progress
from rte.nlp.word_lists import FUNCTION_WORDS
from rte.resources import corpora

INDEX_FILE_NAME = "index.sqlite"

_FILE_STEMS = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
_SUFFIX_RULES = {
    pos: [rule.split(">") for rule in rules.split()]
    for pos, rules in {
        "n": "s> ses>s ves>f xes>x zes>z ches>ch shes>sh men>man ies>y",
        "v": "s> ies>y es>e es> ed>e ed> ing>e ing>",
        "a": "er> est> er>e est>e",
        "r": "",
    }.items()
}
"""Morphy's detachment rules by part of speech: an inflected suffix, and the ending that replaces it."""
_SYNSET_POINTERS = ({"@", "@i"}, {"*", ">", "&", "$"}, {"#p", "#m"})
"""Pointer symbols for `Synset.hypernyms`, `implied` and `holonyms`."""
_LEMMA_POINTERS = ({"!"}, {"+", "\\"})
"""Pointer symbols for `Synset.antonyms` and `derived`."""
_SYNSET_LEVEL_POINTER = "0000"
_GLOSS_EXAMPLE_PATTERN = re.compile(r'".*?"')
_WORD_PATTERN = re.compile("[a-z]+")

type _SynsetId = tuple[str, str]
"""The part of speech and the byte offset."""


class _SynsetRecord(NamedTuple):
    synset_type: str
    """The part of speech, or "s" for a satellite adjective."""
    category: str
    lemmas: list[str]
    pointer_fields: list[str]
    """Four for each pointer: symbol, target offset, target part of speech, and source and target lemma numbers."""
    gloss: str


def _read_lines(path: Path) -> Iterator[str]:
    """Yield the lines after the licence, whose lines start with a space."""
    return (line for line in path.read_text(encoding="utf-8").splitlines() if not line.startswith(" "))


def _parse_synset(line: str, categories: list[str]) -> tuple[str, _SynsetRecord]:
    columns, _, gloss = line.partition("|")
    offset, category_index, synset_type, lemma_count, *fields = columns.split()
    lemmas_end = 2 * int(lemma_count, 16)
    lemmas = [lemma.partition("(")[0] for lemma in fields[:lemmas_end:2]]  # "(p)" marks an adjective's position
    pointer_fields = fields[lemmas_end + 1 :][: 4 * int(fields[lemmas_end])]
    return offset, _SynsetRecord(synset_type, categories[int(category_index)], lemmas, pointer_fields, gloss)


class _WordNetFiles:
    """The parsed contents of WordNet's database files."""

    def __init__(self, directory: Path) -> None:
        categories = [line.split()[1] for line in _read_lines(directory / "lexnames")]
        self.synsets: dict[_SynsetId, _SynsetRecord] = {}
        self.offsets: dict[str, dict[str, list[str]]] = {}
        """By part of speech and lemma, in order of frequency."""
        self.exceptions: dict[str, dict[str, list[str]]] = {}
        """The base forms of irregular inflections, by part of speech."""
        for pos, stem in _FILE_STEMS.items():
            for line in _read_lines(directory / f"data.{stem}"):
                offset, record = _parse_synset(line, categories)
                self.synsets[pos, offset] = record
            index_rows = map(str.split, _read_lines(directory / f"index.{stem}"))
            self.offsets[pos] = {row[0]: row[-int(row[2]) :] for row in index_rows}
            self.exceptions[pos] = {row[0]: row[1:] for row in map(str.split, _read_lines(directory / f"{stem}.exc"))}
        self.names = {synset_id: self._format_name(synset_id) for synset_id in self.synsets}
        self.find_first_base_form = cache(self._find_first_base_form)

    def _format_name(self, synset_id: _SynsetId) -> str:
        (pos, offset), record = synset_id, self.synsets[synset_id]
        lemma = record.lemmas[0].lower()
        senses = self.offsets[pos][lemma]
        if record.synset_type == "s":
            senses = [sense for sense in senses if self.synsets[pos, sense].synset_type == "s"]
        return f"{lemma}.{record.synset_type}.{senses.index(offset) + 1:02d}"

    def find_base_forms(self, form: str, pos: str) -> list[str]:
        candidates = self.exceptions[pos].get(form) or [
            form.removesuffix(suffix) + ending for suffix, ending in _SUFFIX_RULES[pos] if form.endswith(suffix)
        ]
        return [base for base in dict.fromkeys([form, *candidates]) if base in self.offsets[pos]]

    def _find_first_base_form(self, form: str) -> str:
        return next((base for pos in _FILE_STEMS for base in self.find_base_forms(form, pos)), form)

    def list_forms(self, pos: str) -> set[str]:
        """Return every form that has a base form: the lemmas, the exceptions, and each suffix rule in reverse."""
        forms = {*self.offsets[pos], *self.exceptions[pos]}
        single_words = [lemma for lemma in self.offsets[pos] if "_" not in lemma]
        for suffix, ending in _SUFFIX_RULES[pos]:
            forms.update(lemma.removesuffix(ending) + suffix for lemma in single_words if lemma.endswith(ending))
        return forms

    def describe_synset(self, record: _SynsetRecord) -> list[object]:
        """Return the fields of a `wordnet.Synset`."""
        synset_links: list[list[str]] = [[] for _ in _SYNSET_POINTERS]
        lemma_links: list[list[tuple[str, str]]] = [[] for _ in _LEMMA_POINTERS]
        for symbol, offset, pos, lemma_numbers in batched(record.pointer_fields, 4, strict=True):
            if lemma_numbers == _SYNSET_LEVEL_POINTER:
                for names, symbols in zip(synset_links, _SYNSET_POINTERS, strict=True):
                    if symbol in symbols:
                        names.append(self.names[pos, offset])
                continue
            source = record.lemmas[int(lemma_numbers[:2], 16) - 1]
            target = self.synsets[pos, offset].lemmas[int(lemma_numbers[2:], 16) - 1]
            for lemma_pairs, symbols in zip(lemma_links, _LEMMA_POINTERS, strict=True):
                if symbol in symbols:
                    lemma_pairs.append((source.lower(), target.lower()))
        definition = _GLOSS_EXAMPLE_PATTERN.sub("", record.gloss).lower()
        gloss_lemmas = map(self.find_first_base_form, set(_WORD_PATTERN.findall(definition)) - FUNCTION_WORDS)
        links = [*map(sorted, synset_links), *map(sorted, lemma_links)]
        return [record.category, record.lemmas, *links, sorted(gloss_lemmas)]


def _collect_entries(wordnet: _WordNetFiles) -> dict[str, list[object]]:
    entries = {f"s:{wordnet.names[key]}": wordnet.describe_synset(record) for key, record in wordnet.synsets.items()}
    for pos in _FILE_STEMS:
        for form in wordnet.list_forms(pos):
            for base in wordnet.find_base_forms(form, pos):
                senses = [wordnet.names[pos, offset] for offset in wordnet.offsets[pos][base]]
                entries.setdefault(f"w:{form}", []).append([pos, base, senses])
    return entries


@contextmanager
def _pause_garbage_collection() -> Iterator[None]:
    """Disable cycle detection, which would take a quarter of the build time: it allocates millions of containers."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def build_index(output_directory: Path) -> None:
    """Compile WordNet to SQLite, downloading its files if necessary.

    Args:
        output_directory: An existing directory in which to create `INDEX_FILE_NAME`.

    Raises:
        ResourceError: WordNet cannot be downloaded.
    """
    corpus_directory = corpora.ensure_corpus("wordnet")
    with (
        progress.track_task("Indexing WordNet (once)", is_one_off=True),
        closing(sqlite3.connect(output_directory / INDEX_FILE_NAME)) as database,
        _pause_garbage_collection(),
    ):
        entries = _collect_entries(_WordNetFiles(corpus_directory))
        encode = json.JSONEncoder(separators=(",", ":")).encode
        database.execute("CREATE TABLE entries (key TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID")
        rows = ((key, encode(entries[key])) for key in sorted(entries))
        database.executemany("INSERT INTO entries VALUES (?, ?)", rows)
        database.commit()
