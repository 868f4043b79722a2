"""The claim detector: a linear classifier that assigns a role to each sentence, heading and lead-in of an answer.

`python -m benchmarks claim_detection` fits its weights to the examples in `data/claim_detection/`.
"""

import json
import re
from collections.abc import Mapping
from enum import StrEnum, auto

from rte.documents.claims.detection_features import extract_features
from rte.nlp import grammar, wordnet
from rte.nlp.dependency_tree import Node
from rte.nlp.word_lists import FUNCTION_WORDS
from rte.resources import cache_directory

type Weights = Mapping[str, Mapping[str, float]]
"""For the roles "claim" and "context", the coefficients of a logistic regression, by feature name."""

WEIGHTS_FILE = "data/claim_detection/weights.json"


class Form(StrEnum):
    """The position of a segment in the answer's structure. A list item is a sentence."""

    SENTENCE = auto()
    HEADING = auto()
    LEAD_IN = auto()
    REFERENCE = auto()
    """A sentence below a heading such as "Sources", or one that starts with "[1]" or "Source:"."""


ANCESTOR_FORMS = (Form.HEADING, Form.LEAD_IN)


class Role(StrEnum):
    """What a segment contributes to the answer."""

    CLAIM = auto()
    """It states something that could be false."""
    CONTEXT = auto()
    """It completes or restricts the segments below it, as "Contractors receive:" does."""
    NONE = auto()
    """It is a greeting, an abstention, a question, a reference or a title."""


# Below 0, so that a doubtful segment is checked. A heading or lead-in that is missed is still checked with its items.
_MIN_CLAIM_LOG_ODDS = {Form.SENTENCE: -1.0, Form.HEADING: -0.5, Form.LEAD_IN: -0.5, Form.REFERENCE: -0.5}


def normalize_for_parser(text: str, form: Form) -> str:
    """Lowercase the common words of a title, because the parser tags every title-case word as a proper noun.

    Args:
        text: A segment's plain text.
        form: Only a heading, or a lead-in in title case, is changed.

    Returns:
        The text whose parse `predict_role` takes.
    """
    is_title = form is Form.HEADING or (form is Form.LEAD_IN and text.istitle())
    return re.sub(r"\b[A-Z][a-z]+\b", _lowercase_common_word, text) if is_title else text


def predict_role(tree: Node, form: Form, weights: Weights | None = None) -> Role:
    """Classify a segment.

    Args:
        tree: The parse of the result of `normalize_for_parser`.
        form: Only those in `ANCESTOR_FORMS` can have the role `CONTEXT`.
        weights: By default, the bundled ones.

    Returns:
        `CLAIM` if it or any of its independent clauses is a claim, so that a courtesy cannot hide a fact.
    """
    weights = weights or _load_weights()
    vectors = [extract_features(node, form) for node in (tree, *_find_independent_clauses(tree))]
    if max(_compute_log_odds(vector, weights[Role.CLAIM]) for vector in vectors) >= _MIN_CLAIM_LOG_ODDS[form]:
        return Role.CLAIM
    is_context = form in ANCESTOR_FORMS and _compute_log_odds(vectors[0], weights[Role.CONTEXT]) >= 0
    return Role.CONTEXT if is_context else Role.NONE


def _find_independent_clauses(tree: Node) -> list[Node]:
    """Return the clauses that are coordinated with the main clause, start with "which", or state an opinion."""
    spliced = [child for child in tree.left if child.dep == "ccomp"]  # how the parser attaches a comma splice
    opinions = tree.find_children("ccomp") if tree.word.lemma in ("think", "believe") else []
    relative = [node for node in tree.walk() if node.dep == "relcl" and node.list_words()[0].lower == "which"]
    return list(filter(grammar.is_clause, [*tree.find_children("conj", "parataxis"), *spliced, *opinions, *relative]))


def _compute_log_odds(features: Mapping[str, float], coefficients: Mapping[str, float]) -> float:
    return sum(coefficients.get(name, 0) * value for name, value in features.items())


@cache_directory.synchronized_cache
def _load_weights() -> Weights:
    return dict(json.loads(cache_directory.get_bundled_path(WEIGHTS_FILE).read_text(encoding="utf-8")))


def _lowercase_common_word(match: re.Match[str]) -> str:
    word = match[0].lower()
    senses = wordnet.get_senses(word, max_senses=1)
    is_common = word in FUNCTION_WORDS or any(wordnet.get_synset(sense).lemmas[0].islower() for sense in senses)
    return word if is_common else match[0]
