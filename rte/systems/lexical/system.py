"""The six-method lexical vote of Pakray, Bandyopadhyay and Gelbukh (2009)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import override

import numpy as np

from rte.core.judgment import Match
from rte.core.pair import Pair
from rte.nlp import spacy_pipeline, wordnet
from rte.systems.base import InputLimits, ScoreTable, System, SystemOutput, SystemSpec
from rte.systems.lexical.methods import METHODS, MatchItem
from rte.systems.lexical.tokenization import TokenizedPair, tokenize_pairs

_CONTRADICTION_SCORE = math.nan  # word overlap cannot detect contradiction


@dataclass(frozen=True)
class LexicalSystem(System):
    """Has one voter for each of `METHODS`, whose score is the fraction of hypothesis items matched in the text."""

    spec = SystemSpec(
        name="lexical",
        title="Lexical vote",
        input_limits=InputLimits(max_text_words=400),
        chunk_size=1000,
        voters=tuple(METHODS),
        default_votes=2,
        takes_model=False,
    )

    @override
    def load_resources(self) -> None:
        wordnet.open_database()
        spacy_pipeline.load_model()

    @override
    def score_pairs(self, pairs: Sequence[Pair]) -> ScoreTable:
        rows = ([_compute_match_rate(method(pair)) for method in METHODS.values()] for pair in tokenize_pairs(pairs))
        return np.array([[*scores, _CONTRADICTION_SCORE] for scores in rows])

    @override
    def predict_with_evidence(self, pairs: Sequence[Pair]) -> list[SystemOutput]:
        return [_build_output(pair) for pair in tokenize_pairs(pairs)]


def _compute_match_rate(items: list[MatchItem]) -> float:
    """Return the fraction of `items` that are matched, or NaN to abstain if there are none."""
    return sum(1 for item in items if item.text_indexes) / len(items) if items else math.nan


def _build_output(pair: TokenizedPair) -> SystemOutput:
    items = {voter.name: method(pair) for voter, method in METHODS.items()}
    matches = {name: tuple(_build_match(pair, item) for item in items[name] if item.text_indexes) for name in items}
    matched_indexes = {*item.hypothesis_indexes for name in items for item in items[name] if item.text_indexes}
    unmatched_indexes = (index for index in range(len(pair.hypothesis.words)) if index not in matched_indexes)
    unmatched_spans = tuple(map(pair.hypothesis.get_span, unmatched_indexes))
    return SystemOutput(tuple(map(_compute_match_rate, items.values())), _CONTRADICTION_SCORE, matches, unmatched_spans)


def _build_match(pair: TokenizedPair, item: MatchItem) -> Match:
    text_spans = tuple(map(pair.text.get_span, item.text_indexes))
    return Match(text_spans, tuple(map(pair.hypothesis.get_span, item.hypothesis_indexes)), item.reason)
