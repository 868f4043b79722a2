"""Runs a system on pairs of any length.

Pairs within the system's `InputLimits` are passed to it unchanged. For longer pairs, each claim of the hypothesis is
scored against passages retrieved from the text, and the least supported claim determines the score.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rte.core.judgment import Match
from rte.core.pair import Pair
from rte.documents.claims.claim import Claim
from rte.documents.claims.extraction import extract_claims
from rte.documents.passages import DocumentIndex, Passage
from rte.inference.claim_scoring import ClaimScore, get_max_premise_words, score_claims
from rte.nlp.sentence_splitting import count_words
from rte.systems.base import ScoreTable, System, SystemOutput


def predict_with_evidence(system: System, pairs: Sequence[Pair]) -> list[SystemOutput]:
    """Compute the scores and the evidence of pairs of any length.

    Args:
        system: Its input limits determine which pairs need retrieval.
        pairs: Duplicates are scored once.

    Returns:
        One output per pair, in order. Spans refer to the whole text and hypothesis.

    Raises:
        InputError: The model is invalid, or a custom system fails.
        ResourceError: A model cannot be downloaded or loaded.
    """
    outputs, short_pairs = _predict_long_pairs(system, pairs)
    if short_pairs:
        outputs.update(zip(short_pairs, system.predict_with_evidence(short_pairs), strict=True))
    return [outputs[pair] for pair in pairs]


def score_pairs(system: System, pairs: Sequence[Pair]) -> ScoreTable:
    """Compute the same scores as `predict_with_evidence`, without the cost of the evidence.

    Args:
        system: Its input limits determine which pairs need retrieval.
        pairs: Duplicates are scored once.

    Returns:
        One row per pair, in order.

    Raises:
        InputError: The model is invalid, or a custom system fails.
        ResourceError: A model cannot be downloaded or loaded.
    """
    outputs, short_pairs = _predict_long_pairs(system, pairs)
    rows = {pair: output.row for pair, output in outputs.items()}
    if short_pairs:
        rows.update(zip(short_pairs, system.score_pairs(short_pairs), strict=True))
    return np.array([rows[pair] for pair in pairs])


def find_important_words(system: System, pair: Pair) -> tuple[Match, ...]:
    """Find the words that affect a pair's score most.

    Args:
        system: Supplies the attribution function.
        pair: If it is long, only its least supported claim and that claim's minimal passage are examined.

    Returns:
        One match per word. Empty if the system has no word attribution.

    Raises:
        InputError: The model is invalid.
        ResourceError: A model cannot be downloaded or loaded.
    """
    is_short = _is_within_limits(system, pair)
    attribute_words = (system if is_short else system.get_claim_scoring_system()).get_word_attributor()
    if attribute_words is None:
        return ()
    if is_short:
        return attribute_words(pair)
    weakest = _find_weakest_claim(_score_hypothesis_claims(system, [pair])[pair])
    passage = weakest.first_pass.passage
    matches = attribute_words(Pair(passage.text, weakest.claim.standalone_text))
    return tuple(_locate_match(match, passage, weakest.claim) for match in matches)


def _has_long_hypothesis(system: System, pair: Pair) -> bool:
    max_words = system.spec.input_limits.max_hypothesis_words
    return max_words is not None and count_words(pair.hypothesis) > max_words


def _is_within_limits(system: System, pair: Pair) -> bool:
    if not system.spec.input_limits.retrieves_in_pairs:
        return True
    has_long_text = count_words(pair.text) > get_max_premise_words(system, pair.hypothesis)
    return not (has_long_text or _has_long_hypothesis(system, pair))


def _predict_long_pairs(system: System, pairs: Sequence[Pair]) -> tuple[dict[Pair, SystemOutput], list[Pair]]:
    """Return the outputs of the pairs that exceed the input limits, and the unique pairs that remain to be scored."""
    is_short = {pair: _is_within_limits(system, pair) for pair in pairs}
    claim_scores = _score_hypothesis_claims(system, [pair for pair, fits in is_short.items() if not fits])
    outputs = {pair: _merge_claim_scores(scores) for pair, scores in claim_scores.items()}
    return outputs, [pair for pair, fits in is_short.items() if fits]


def _split_hypothesis(system: System, pair: Pair) -> list[Claim]:
    """Return the check-worthy claims of a long hypothesis, or else the whole hypothesis as one claim."""
    claims = extract_claims(pair.hypothesis) if _has_long_hypothesis(system, pair) else []
    return [claim for claim in claims if claim.is_checkworthy] or [Claim.from_text(pair.hypothesis)]


def _score_hypothesis_claims(system: System, pairs: Sequence[Pair]) -> dict[Pair, list[ClaimScore]]:
    indexes = {text: DocumentIndex({"": text}) for text in {pair.text for pair in pairs}}
    claims = {pair: _split_hypothesis(system, pair) for pair in pairs}
    queries = [(indexes[pair.text], claim) for pair in claims for claim in claims[pair]]
    claim_scores = iter(score_claims(system, queries))
    return {pair: [next(claim_scores) for _ in claims[pair]] for pair in claims}


def _find_weakest_claim(claim_scores: Sequence[ClaimScore]) -> ClaimScore:
    return min(claim_scores, key=lambda claim_score: claim_score.output.confidence)


def _locate_match(match: Match, passage: Passage, claim: Claim) -> Match:
    """Convert the spans of `match` from offsets in `passage` and `claim` to offsets in the whole pair."""
    text_spans = tuple(passage.locate_span(span).span for span in match.text)
    return Match(text_spans, tuple(map(claim.locate_span, match.hypothesis)), match.reason)


def _merge_claim_scores(claim_scores: Sequence[ClaimScore]) -> SystemOutput:
    """Return the scores of the weakest claim, with the evidence of all claims."""
    weakest = _find_weakest_claim(claim_scores)
    matches = {voter_name: _collect_matches(claim_scores, voter_name) for voter_name in weakest.output.matches}
    unmatched = {*map(score.claim.locate_span, score.missing_spans + score.output.unmatched) for score in claim_scores}
    notes = _compose_notes(weakest, claim_count=len(claim_scores))
    return replace(weakest.output, matches=matches, unmatched=tuple(sorted(unmatched)), notes=notes)


def _collect_matches(claim_scores: Sequence[ClaimScore], voter_name: str) -> tuple[Match, ...]:
    """Return a voter's matches from every pass. Of matches with equal spans, only the first is kept."""
    match_by_spans: dict[object, Match] = {}
    for claim_score in claim_scores:
        for passage, output in claim_score.passage_scores:
            for passage_match in output.matches[voter_name]:
                match = _locate_match(passage_match, passage, claim_score.claim)
                match_by_spans.setdefault((match.text, match.hypothesis), match)
    return tuple(match_by_spans.values())


def _compose_notes(weakest: ClaimScore, *, claim_count: int) -> tuple[str, ...]:
    notes = list(weakest.output.notes)
    claim_text = weakest.claim.standalone_text
    if claim_count > 1:
        notes.append(f"The hypothesis was judged in {claim_count} parts. The least supported is “{claim_text}”")
    sentence_count = len(weakest.passage_scores[-1].passage.source_spans)
    if sentence_count > 1 or claim_count == 1:
        notes.append(
            f"The whole text was searched, and the {sentence_count} sentence(s) most like the hypothesis were judged."
        )
    if weakest.missing_spans:
        missing_terms = ", ".join(claim_text[start:end] for start, end in weakest.missing_spans)
        notes.append(f"The score was lowered because the text never mentions: {missing_terms}.")
    return tuple(notes)
