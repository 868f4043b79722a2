"""Scores claims against sources of any length, by retrieving passages and combining their scores."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from rte.core.judgment import Span, merge_spans
from rte.core.pair import Pair
from rte.documents.bm25 import compute_bigram_overlap, extract_content_words
from rte.documents.claims.claim import Claim
from rte.documents.numeric_reasoning import find_derivations, remove_derived_quantities
from rte.documents.passages import DocumentIndex, Passage
from rte.inference import support_model
from rte.inference.output_cache import Predictor, predict_uncached
from rte.nlp.quantities import find_quantities
from rte.nlp.sentence_splitting import count_words
from rte.nlp.word_lists import NAME_PATTERN
from rte.systems.base import System, SystemOutput
from rte.systems.neural.token_classifier import select_failing_words

_NUMERAL_PATTERN = re.compile(r"\b\d+(?:[.,]\d+)*\b")


_MAX_LOG_ODDS_FOR_CONTEXT = 2.0
_MIN_LOG_ODDS_FOR_CONTEXT = -5.5
_MIN_COPIED_BIGRAM_OVERLAP = 0.7


class _Passages(NamedTuple):
    """A claim's retrieved passages, and the one to score first."""

    minimal: Passage
    context: Passage
    first: Passage


class PassageScore(NamedTuple):
    """The result of one inference pass: a claim against one retrieved passage."""

    passage: Passage
    output: SystemOutput


@dataclass(frozen=True)
class ClaimScore:
    """The aggregated passage scores of one claim.

    Attributes:
        claim: Its `standalone_text` is the hypothesis.
        output: The output of the pass that supports the claim best, with the combined scores of all passes.
        passage_scores: One or two passes, the smallest passage first.
        minimal_passage: The fewest statements that cover the claim's words, even if they were not scored alone.
        context_passage: The largest passage that was retrieved, even if it was not scored.
        missing_spans: The numbers and names in `claim.standalone_text` that no source mentions.
        features: The support model's input. None for a system that does not use that model.
    """

    claim: Claim
    output: SystemOutput
    passage_scores: Sequence[PassageScore]
    minimal_passage: Passage
    context_passage: Passage
    missing_spans: tuple[Span, ...] = ()
    features: support_model.SupportFeatures | None = None

    @property
    def first_pass(self) -> PassageScore:
        """The pass over the minimal passage, or over the whole of a short source."""
        return self.passage_scores[0]

    @property
    def failing_spans(self) -> tuple[Span, ...] | None:
        """In `claim.standalone_text`, the words that the token classifier rejects, or None if the system has none."""
        if not self.output.word_scores:
            return None
        spans = select_failing_words(self.claim.standalone_text, self.output.word_scores)
        return merge_spans(self.claim.standalone_text, [*spans, *self.missing_spans])


def score_claims(
    system: System, queries: Sequence[tuple[DocumentIndex, Claim]], *, predictor: Predictor = predict_uncached
) -> list[ClaimScore]:
    """Compute the support and contradiction scores of claims, in at most three inference passes each.

    Args:
        system: Its document system scores the support.
        queries: Each claim, with the index of its sources.
        predictor: Runs a system on pairs. Pass `OutputCache.predict` to cache the outputs.

    Returns:
        One result per query, in order.

    Raises:
        InputError: The model is invalid, or a custom system fails.
        ResourceError: A model cannot be downloaded or loaded.
    """
    claim_scores = score_claim_support(system, queries, predictor=predictor)
    if system.get_claim_scoring_system() == system:
        return claim_scores
    # The document model is two-way, so the pair model distinguishes contradiction from unknown.
    contradictable = [index for index, claim_score in enumerate(claim_scores) if _can_be_contradicted(claim_score)]
    passages = {index: claim_scores[index].minimal_passage for index in contradictable}
    passes = _score_passages(predictor, system, queries, passages)
    ratios = {index: output.contradiction for index, (_, output) in passes.items()}
    return [_replace_contradiction_score(score, ratios.get(index, 0.0)) for index, score in enumerate(claim_scores)]


def score_claim_support(
    system: System, queries: Sequence[tuple[DocumentIndex, Claim]], *, predictor: Predictor = predict_uncached
) -> list[ClaimScore]:
    """Compute the support scores of claims, without the contradiction pass of `score_claims`.

    Args:
        system: Its document system scores the support.
        queries: Each claim, with the index of its sources.
        predictor: Runs a system on pairs. Pass `OutputCache.predict` to cache the outputs.

    Returns:
        One result per query, in order. The contradiction score is NaN if the document system is two-way.

    Raises:
        InputError: The model is invalid, or a custom system fails.
        ResourceError: A model cannot be downloaded or loaded.
    """
    document_system = system.get_claim_scoring_system()
    passages = [_select_passages(system, sources, claim) for sources, claim in queries]
    first_passages = {index: candidates.first for index, candidates in enumerate(passages)}
    first_passes = _score_passages(predictor, document_system, queries, first_passages)
    if not system.spec.input_limits.max_context_words:
        return [
            ClaimScore(queries[index][1], first.output, [first], passages[index].minimal, passages[index].context)
            for index, first in first_passes.items()
        ]
    contexts = {
        index: passages[index].context
        for index, first in first_passes.items()
        if first.passage != passages[index].context and _needs_context(document_system, queries[index][1], first)
    }
    second_passes = _score_passages(predictor, document_system, queries, contexts)
    return [
        _combine_passage_scores(*queries[index], [first, *filter(None, [second_passes.get(index)])], passages[index])
        for index, first in first_passes.items()
    ]


def get_max_premise_words(system: System, claim: str) -> int:
    """Get the length above which a premise is replaced with retrieved passages.

    Args:
        system: Its `text_words` limit is the lower bound.
        claim: A long claim raises the limit to twice its own length.

    Returns:
        A number of words.
    """
    return max(system.spec.input_limits.max_text_words, 2 * count_words(claim))


def _needs_context(system: System, claim: Claim, first_pass: PassageScore) -> bool:
    """Check whether a larger passage could support a claim that its minimal passage does not."""
    if compute_bigram_overlap(claim.standalone_text, first_pass.passage.text) >= _MIN_COPIED_BIGRAM_OVERLAP:
        return False  # a copied claim goes wrong by splicing sentences, which context hides
    # A model for pairs has no lower bound: it is just as confident when the minimal passage lacks the evidence.
    min_log_odds = _MIN_LOG_ODDS_FOR_CONTEXT if system.has_token_classifier else -math.inf
    return min_log_odds < support_model.to_log_odds(first_pass.output.confidence) < _MAX_LOG_ODDS_FOR_CONTEXT


def _score_passages(
    predictor: Predictor, system: System, queries: Sequence[tuple[DocumentIndex, Claim]], passages: dict[int, Passage]
) -> dict[int, PassageScore]:
    """Score each passage against the claim at its index in `queries`. Duplicate pairs are scored once."""
    pairs = {index: Pair(passage.text, queries[index][1].standalone_text) for index, passage in passages.items()}
    unique_pairs = list(dict.fromkeys(pairs.values()))
    outputs = dict(zip(unique_pairs, predictor(system, unique_pairs), strict=True)) if unique_pairs else {}
    return {index: PassageScore(passages[index], outputs[pair]) for index, pair in pairs.items()}


def _select_passages(system: System, sources: DocumentIndex, claim: Claim) -> _Passages:
    """Retrieve the passages of `claim`, with its user facts and derivations. A short source is scored whole."""
    text = claim.standalone_text
    max_words = max(get_max_premise_words(system, text), system.spec.input_limits.max_context_words or 0)
    minimal, context = sources.retrieve_passages(text, max_words=max_words)
    if is_short := sources.word_count <= max_words:
        context = sources.build_full_passage(text)
    minimal, context = (replace(passage, user_facts=claim.user_facts) for passage in (minimal, context))
    if derivations := find_derivations(text, context.text):
        # Models ignore a derivation at the end of a long passage, so only the operands' statements are scored.
        operands, _ = sources.retrieve_passages(remove_derived_quantities(text, context.text), max_words=max_words)
        operands = replace(operands, user_facts=claim.user_facts)
        if operand_derivations := find_derivations(text, operands.text):
            minimal = context = operands.add_derivations(operand_derivations)
        elif is_short:
            minimal = context = context.add_derivations(derivations)
    is_minimal_first = system.spec.input_limits.max_context_words and not is_short
    return _Passages(minimal, context, first=minimal if is_minimal_first else context)


def _combine_passage_scores(
    sources: DocumentIndex, claim: Claim, passes: list[PassageScore], passages: _Passages
) -> ClaimScore:
    """Apply the support model to `passes`."""
    hypothesis, derivations = claim.standalone_text, [step.sentence for step in passages.context.derivations]
    added_words = set(extract_content_words(" ".join([*claim.user_facts, *derivations])))

    def is_missing(word: str) -> bool:
        return word.casefold() not in added_words and sources.index.lacks_word(word)

    number_spans = _find_missing_numbers(sources, hypothesis, passages.context)
    name_spans = [name.span() for name in NAME_PATTERN.finditer(hypothesis) if is_missing(name[0])]
    content_words, outputs = set(extract_content_words(hypothesis)), [output for _, output in passes]
    best_output = max(outputs, key=lambda output: output.confidence)
    features = support_model.SupportFeatures(
        log_odds=support_model.to_log_odds(best_output.confidence),
        missing_word_ratio=sum(map(is_missing, content_words)) / max(len(content_words), 1),
        lacks_number=bool(number_spans),
        lacks_name=bool(name_spans),
    )
    output = replace(best_output, scores=(support_model.predict_score(features),))
    missing_spans = tuple(sorted(number_spans + name_spans))
    claim_score = ClaimScore(claim, output, passes, passages.minimal, passages.context, missing_spans, features)

    # The non-entailment probability is split between contradiction and unknown in the passes' mean proportion.
    non_entailment = sum(1 - output.confidence for output in outputs)
    ratio = sum(output.contradiction for output in outputs) / max(non_entailment, 1e-9)
    return _replace_contradiction_score(claim_score, 0.0 if features.is_off_topic and not math.isnan(ratio) else ratio)


def _find_missing_numbers(sources: DocumentIndex, claim: str, passage: Passage) -> list[Span]:
    """Find the numerals that no source has, in digits or words, and that match no rounded or derived quantity."""
    numerals = [numeral for numeral in _NUMERAL_PATTERN.finditer(claim) if sources.index.lacks_word(numeral[0])]
    if not numerals:
        return []
    values = [quantity.value for quantity in find_quantities(passage.text)]
    matched_forms = [
        quantity.surface_form for quantity in find_quantities(claim) if any(map(quantity.is_within_tolerance, values))
    ]
    return [numeral.span() for numeral in numerals if not any(numeral[0] in form for form in matched_forms)]


def _can_be_contradicted(claim_score: ClaimScore) -> bool:
    is_on_topic = claim_score.features is None or not claim_score.features.is_off_topic
    return is_on_topic and claim_score.output.confidence < 0.5


def _replace_contradiction_score(claim_score: ClaimScore, ratio: float) -> ClaimScore:
    """Assign the fraction `ratio` of the non-entailment probability to contradiction."""
    contradiction = (1 - claim_score.output.confidence) * min(ratio, 1.0)
    return replace(claim_score, output=replace(claim_score.output, contradiction=contradiction))
