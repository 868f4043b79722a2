"""Tags pairs by syntactic construction, word overlap, length, task and the values of their extra columns."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import batched
from pathlib import Path

import numpy as np

from rte.core import progress
from rte.core.pair import Pair
from rte.documents.passages import DocumentIndex
from rte.evaluation.scored_dataset import FloatArray, Mask
from rte.inference.cache import hash_strings
from rte.inference.output_cache import OutputCache
from rte.inference.versions import get_nlp_version
from rte.nlp import lexicon
from rte.nlp.dependency_tree import Node
from rte.nlp.parsing import parse_texts
from rte.nlp.propositions.semantic_graph import is_content_word
from rte.nlp.sentence_splitting import count_words
from rte.nlp.word_lists import make_word_set

type TagMasks = dict[str, Mask]
"""For each tag, the pairs that have it."""
type ExtraCells = Sequence[Mapping[str, object]]
"""For each pair, its cells in the file's other columns. Empty if there is no file."""

_CHUNK_SIZE = 200
_MAX_PARSED_WORDS = 200  # a longer text contains every construction, so only its most relevant passage is tagged
_SHORT_TEXT_WORDS, _LONG_TEXT_WORDS, _LONG_HYPOTHESIS_WORDS = 20, 50, 12
_MAX_COLUMN_TAGS, _MAX_TASK_TAGS = 20, 200
_MAX_VALUE_LENGTH = 60
_REPORTING_VERBS = lexicon.REPORTING_VERBS | make_word_set("claim allege believe think suggest deny argue insist")


def _is_negation(node: Node) -> bool:
    return node.word.lower in lexicon.NEGATIONS or node.dep == "neg"


def _is_date(node: Node) -> bool:
    return node.word.entity in lexicon.TIME_ENTITY_TYPES


def _is_reported_speech(node: Node) -> bool:
    word = node.word
    return word.lower == "according" or (word.lemma in _REPORTING_VERBS and node.find_child("ccomp") is not None)


_CONSTRUCTION_PREDICATES: dict[str, Callable[[Node], bool]] = {
    "negation": _is_negation,
    "numbers": lambda node: (node.word.pos == "NUM" or node.word.text[:1].isdigit()) and not _is_date(node),
    "dates": _is_date,
    "names": lambda node: node.word.pos == "PROPN" and not _is_date(node),
    "passives": lambda node: node.dep in ("nsubjpass", "auxpass", "agent"),
    "pronouns": lambda node: node.word.tag in ("PRP", "PRP$"),
    "modals": lambda node: node.word.tag == "MD" and node.word.lower in lexicon.MODALS,
    "reports": _is_reported_speech,
    "appositives": lambda node: node.dep == "appos",
}
_UNMATCHED_TAGS_BY_POS = {"PROPN": "unmatched name", "NUM": "unmatched number"}
_OVERLAP_BOUNDS = {"low overlap": 0.5, "medium overlap": 0.75, "high overlap": 1.0, "full overlap": np.inf}
"""Exclusive upper bounds on the fraction of the hypothesis's content words that occur in the text."""
_PARSE_TAGS = (*_CONSTRUCTION_PREDICATES, "negation on one side", *_UNMATCHED_TAGS_BY_POS.values(), *_OVERLAP_BOUNDS)


def compute_slice_tags(pairs: Sequence[Pair], cells: ExtraCells = (), cache: OutputCache | None = None) -> TagMasks:
    """Tag every pair.

    Args:
        pairs: At least one pair.
        cells: Each pair's extra columns, which are tagged by value or, if numeric, by tercile.
        cache: Stores the tags that need a parse. None disables caching.

    Returns:
        A mask over `pairs` for each tag, including built-in tags that no pair has.
    """
    tags = dict(zip(_PARSE_TAGS, _get_or_compute_parse_tags(pairs, cache or OutputCache()).T, strict=True))
    word_counts = np.array([count_words(pair.text) for pair in pairs])
    tags["short text"], tags["long text"] = word_counts <= _SHORT_TEXT_WORDS, word_counts > _LONG_TEXT_WORDS
    tags["medium text"] = ~(tags["short text"] | tags["long text"])
    tags["long hypothesis"] = np.array([count_words(pair.hypothesis) > _LONG_HYPOTHESIS_WORDS for pair in pairs])
    tags |= _tag_by_value("task", [pair.task for pair in pairs], max_tags=_MAX_TASK_TAGS, min_count=1)
    for column in dict.fromkeys(name for row in cells for name in row):
        values = [row.get(column) for row in cells]
        tags |= _tag_by_tercile(column, values) or _tag_by_value(column, values, max_tags=_MAX_COLUMN_TAGS, min_count=2)
    return tags


def _get_or_compute_parse_tags(pairs: Sequence[Pair], cache: OutputCache) -> Mask:
    version = f"tags,{get_nlp_version()},{hash_strings([Path(__file__).read_text(encoding='utf-8')])}"
    tables = []
    with progress.track_task(f"Tagging {len(pairs):,} pairs", len(pairs)) as advance:
        for chunk in batched(pairs, _CHUNK_SIZE, strict=False):
            table = cache.get_table(version, chunk)
            if table is None:
                table = _compute_parse_tags(chunk)
                cache.set_table(version, chunk, table)
            tables.append(table)
            advance(len(chunk))
    return np.concatenate(tables).astype(bool)


def _compute_parse_tags(pairs: Sequence[Pair]) -> FloatArray:
    """Return 0 or 1 for each pair and each of `_PARSE_TAGS`, as floats, which is what the cache stores."""
    passages = [_select_passage(pair) for pair in pairs]
    parses = parse_texts([*passages, *(pair.hypothesis for pair in pairs)])
    nodes = {text: [*sentence.tree.walk() for sentence in sentences] for text, sentences in parses.items()}
    tag_sets = (_tag_pair(nodes[text], nodes[pair.hypothesis]) for text, pair in zip(passages, pairs, strict=True))
    return np.array([[name in tags for name in _PARSE_TAGS] for tags in tag_sets], dtype=float)


def _select_passage(pair: Pair) -> str:
    if count_words(pair.text) <= _MAX_PARSED_WORDS:
        return pair.text
    passage, _ = DocumentIndex({"": pair.text}).retrieve_passages(pair.hypothesis, max_words=_MAX_PARSED_WORDS)
    return passage.text


def _tag_pair(text: list[Node], hypothesis: list[Node]) -> set[str]:
    tags = {name for name, predicate in _CONSTRUCTION_PREDICATES.items() if any(map(predicate, hypothesis + text))}
    if "negation" in tags and any(map(_is_negation, text)) != any(map(_is_negation, hypothesis)):
        tags.add("negation on one side")

    text_forms = {*(node.word.lower, node.word.lemma) for node in text}
    content_words = [node.word for node in hypothesis if is_content_word(node.word)]
    unmatched = [word for word in content_words if word.lower not in text_forms and word.lemma not in text_forms]
    tags |= {_UNMATCHED_TAGS_BY_POS[word.pos] for word in unmatched if word.pos in _UNMATCHED_TAGS_BY_POS}
    overlap = 1 - len(unmatched) / max(len(content_words), 1)
    return tags | {next(name for name, bound in _OVERLAP_BOUNDS.items() if overlap < bound)}


def _tag_by_value(column: str, values: Sequence[object], *, max_tags: int, min_count: int) -> TagMasks:
    """Return a tag for each of the most frequent values. Spellings that differ in case or whitespace are merged."""
    first_spellings: dict[str, str] = {}
    strings = [" ".join(str(value).split()) if value is not None else "" for value in values]
    canonical = np.array([first_spellings.setdefault(string.casefold(), string) for string in strings], dtype=object)
    counts = Counter(value for value in canonical if value and len(value) <= _MAX_VALUE_LENGTH)
    frequent_values = [value for value, count in counts.most_common(max_tags) if count >= min_count]
    return {f"{column}={value}": canonical == value for value in sorted(frequent_values)}


def _tag_by_tercile(column: str, values: Sequence[object]) -> TagMasks:
    """Return three tags for a numeric column with over `_MAX_COLUMN_TAGS` distinct values, and otherwise none."""
    try:
        numbers = np.array(["nan" if value in (None, "") else str(value).replace(",", ".") for value in values], float)
    except ValueError:
        return {}
    finite_numbers = numbers[np.isfinite(numbers)]
    if len(set(finite_numbers.tolist())) <= _MAX_COLUMN_TAGS:
        return {}
    low, high = np.quantile(finite_numbers, [1 / 3, 2 / 3], method="nearest")
    return {
        f"{column} up to {low:g}": numbers <= low,
        f"{column} from {low:g} to {high:g}": (low < numbers) & (numbers <= high),
        f"{column} over {high:g}": numbers > high,
    }
