"""Verification of each claim of an answer against its sources."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import batched

import numpy as np

from rte.core import limits, progress
from rte.core.errors import InputError
from rte.core.judgment import Span
from rte.core.pair import require_words
from rte.documents.claims import citations, extraction, literals, question_scope
from rte.documents.claims.claim import Claim
from rte.documents.loading import LoadedDocuments
from rte.documents.passages import DocumentIndex, SourceSpan
from rte.inference import support_model
from rte.inference.claim_scoring import ClaimScore, PassageScore, score_claim_support, score_claims
from rte.inference.engine import Engine
from rte.inference.output_cache import Predictor, predict_uncached
from rte.systems.base import SystemOutput
from rte.systems.decision import Decisions, decide_labels
from rte.verification import evidence
from rte.verification.conflicts import find_conflict
from rte.verification.failures import ClaimPart, FailureExplainer
from rte.verification.results import NO_CLAIM, CheckedClaim, Verification
from rte.verification.review import ReviewReason, find_undecidable_reason


class Verifier:
    """One answer's claims and its indexed sources.

    Attributes:
        sources: The readable sources.
        claims: In answer order, including those that are not check-worthy.
        batch_size: The number of claims that `check_claims` scores together.
    """

    def __init__(
        self,
        engine: Engine,
        sources: LoadedDocuments,
        answer: str,
        *,
        question: str | None = None,
        predictor: Predictor = predict_uncached,
    ) -> None:
        """Validate the inputs and extract the claims, without scoring them.

        Args:
            engine: The system and its settings.
            sources: If none has text, every claim is unsupported.
            answer: Markdown or plain text.
            question: Used to complete a short answer and to resolve pronouns.
            predictor: Runs the system on pairs, for example through a cache.

        Raises:
            InputError: A text exceeds its length limit, or `answer` or `question` has no words.
        """
        for name, text in sources.texts.items():
            if len(text) > limits.MAX_SOURCE_CHARACTERS:
                raise InputError(f"{name} has {len(text):,} characters; the limit is {limits.MAX_SOURCE_CHARACTERS:,}.")
        require_words(answer, "answer", max_characters=limits.MAX_ANSWER_CHARACTERS)
        if question:
            require_words(question, "question", max_characters=limits.MAX_HYPOTHESIS_CHARACTERS)
        self.engine, self.answer, self.question, self._predictor = engine, answer, question, predictor
        self.sources, self._problems = DocumentIndex(sources.texts), tuple(sources.problems)
        self.claims = extraction.extract_claims(answer, question=question, source_names=sources.names)
        if question:
            self.claims = question_scope.apply_question_scope(self.claims, question, self.sources)
        self.batch_size = 4 if engine.system.spec.is_slow else 25

    def check_claims(self, start: int = 0) -> Iterator[CheckedClaim]:
        """Check the claims lazily, `batch_size` at a time.

        Args:
            start: The index in `claims` at which to start.

        Yields:
            One result for each claim, in answer order.

        Raises:
            ResourceError: A required model is unavailable.
        """
        for batch in batched(self.claims[start:], self.batch_size, strict=False):
            scores = self._score_claims([claim for claim in batch if claim.is_checkworthy])
            checked = {score.claim: self._check_claim(score) for score in scores}
            yield from (checked.get(claim) or _create_no_claim_result(claim) for claim in batch)

    def verify_answer(self) -> Verification:
        """Check all claims, reporting progress.

        Returns:
            The result for the whole answer.

        Raises:
            ResourceError: A required model is unavailable.
        """
        checked_claims = []
        with progress.track_task("Checking claims", len(self.claims)) as advance:
            for claim in self.check_claims():
                checked_claims.append(claim)
                advance(1)
        return self.build_result(checked_claims)

    def build_result(self, checked_claims: Sequence[CheckedClaim]) -> Verification:
        """Combine checked claims with the inputs.

        Args:
            checked_claims: The output of `check_claims`.

        Returns:
            The result for the answer.
        """
        system_name, documents = self.engine.system.name, self.sources.documents
        return Verification(system_name, documents, self.answer, tuple(checked_claims), self.question, self._problems)

    def compute_overlap(self, claim: CheckedClaim) -> dict[int, float]:
        """Compute the lexical overlap between a claim and the source statements.

        Args:
            claim: Its `judged_as` is the query.

        Returns:
            The fraction of the claim's BM25 weight that each statement has, by sentence index. Statements that share no
            term with the claim are omitted.
        """
        retrieved = self.sources.index.retrieve(claim.judged_as)
        max_weights = retrieved.weights.max(axis=0, initial=0)
        # A word that no statement has gets the highest weight.
        total_weight = np.where(max_weights > 0, max_weights, max_weights.max(initial=1)).sum()
        return dict(zip(retrieved.sentence_indexes.tolist(), (retrieved.scores / total_weight).tolist(), strict=True))

    def _score_claims(self, claims: Sequence[Claim]) -> list[ClaimScore]:
        """Score claims in order. The system is skipped if there is no source, or a source is the answer."""
        if not len(self.sources.sentences):
            return [self._create_fixed_score(claim, 0.0, []) for claim in claims]
        copies = {claim: indexes for claim in claims if (indexes := self._find_identical_statements(claim))}
        scores = {claim: self._create_fixed_score(claim, 1.0, indexes) for claim, indexes in copies.items()}
        queries = [(self.sources, claim) for claim in claims if claim not in copies]
        scores |= {score.claim: score for score in score_claims(self.engine.system, queries, predictor=self._predictor)}
        return [scores[claim] for claim in claims]

    def _create_fixed_score(self, claim: Claim, score: float, sentence_indexes: list[int]) -> ClaimScore:
        voter_count = len(self.engine.system.spec.voters)
        output = SystemOutput((score,) * voter_count, contradiction=0.0 if voter_count == 1 else math.nan, matches={})
        passage = self.sources.build_passage(sentence_indexes)
        return ClaimScore(claim, output, [PassageScore(passage, output)], passage, passage)

    @cached_property
    def _identical_source_name(self) -> str | None:
        """The name of the first source that equals the answer, ignoring surrounding whitespace."""
        answer = self.answer.strip()
        return next((name for name, text in self.sources.documents.items() if text.strip() == answer), None)

    def _find_identical_statements(self, claim: Claim) -> list[int]:
        """Locate a claim in a source that is identical to the answer. Only there is its context the same too."""
        if (name := self._identical_source_name) is None:
            return []
        shift = len(self.sources.documents[name].rstrip()) - len(self.answer.rstrip())  # in leading whitespace
        return self.sources.find_overlapping_sentences(SourceSpan(name, (claim.span[0] + shift, claim.span[1] + shift)))

    def _find_missing_literals(self, claim: Claim) -> tuple[Span, ...]:
        """Return the answer spans of the claim's commands, flags, identifiers and URLs that no source has."""
        texts = [*self.sources.documents.values(), *self.sources.names, self.question or ""]
        spans = literals.find_missing_literals(claim.text, texts, is_code=claim.is_command)
        return tuple((claim.span[0] + start, claim.span[0] + end) for start, end in spans)

    def _decide_labels(self, output: SystemOutput) -> Decisions:
        return decide_labels(self.engine.system, np.array([output.row]), self.engine.settings)

    def _is_supported_by(self, sources: DocumentIndex, claim: Claim) -> bool:
        if not len(sources.sentences):
            return False
        (score,) = score_claim_support(self.engine.system, [(sources, claim)], predictor=self._predictor)
        return bool(self._decide_labels(score.output).entailed[0])

    def _is_miscited(self, claim: Claim) -> bool:
        """Check whether a supported claim cites a nonexistent source, or is unsupported by those that it cites."""
        documents = self.sources.documents
        if unknown := [name for name in claim.cited if name.startswith("[") and name not in documents]:
            return not all(
                any(citations.is_internal_citation(name, text) for text in documents.values()) for name in unknown
            )
        if not claim.cited or documents.keys() <= set(claim.cited):
            return False
        return not self._is_supported_by(
            DocumentIndex({name: documents[name] for name in claim.cited if name in documents}), claim
        )

    def _check_claim(self, score: ClaimScore) -> CheckedClaim:
        """Apply the rules that can withhold support, then explain the verdict."""
        claim, output = score.claim, score.output
        has_sources, missing_literals = len(self.sources.sentences) > 0, self._find_missing_literals(claim)
        conflict = (
            []
            if missing_literals
            else find_conflict(self.engine.system, self.sources, claim.standalone_text, self._predictor)
        )
        reason, is_entailed = ReviewReason.CONFLICT if conflict else None, bool(self._decide_labels(output).entailed[0])
        if has_sources and self._identical_source_name is None and not (reason or missing_literals):
            reason = find_undecidable_reason(score, is_entailed=is_entailed)
        if reason or missing_literals:
            contradiction = 0.0 if reason and not math.isnan(output.contradiction) else output.contradiction
            output = replace(output, scores=(0.0,) * len(output.scores), contradiction=contradiction)
        elif score.features and support_model.is_uncertain(support_model.predict_log_odds(score.features)):
            reason = ReviewReason.UNCERTAIN

        decisions = self._decide_labels(output)
        three_way, is_supported = decisions.get_three_way_label(0), bool(decisions.entailed[0])
        parts: tuple[ClaimPart, ...] = ()
        failing = missing_literals
        if has_sources and not (is_entailed or missing_literals or conflict):
            explainer = FailureExplainer(self.sources, claim, score.failing_spans, output.contradiction)
            parts, failing = explainer.list_parts(), explainer.locate_failing_words()
        failure_verdict = "contradicted" if three_way == "contradiction" else "unsupported"
        return CheckedClaim(
            text=claim.text,
            span=claim.span,
            label=decisions.get_label(0),
            three_way=three_way,
            score=float(decisions.score[0]),
            evidence=evidence.build_evidence(
                self.sources, claim, conflict or evidence.select_statements(self.sources, score)
            ),
            verdict="supported" if is_supported else failure_verdict,
            judged_as=" ".join(claim.standalone_text.split()),
            parts=parts,
            unmatched=tuple(map(claim.locate_span, score.missing_spans or output.unmatched)),
            is_heading=claim.is_heading,
            failing=() if is_supported else failing or (claim.span,),
            working=tuple(step.sentence for step in score.context_passage.derivations) if is_supported else (),
            cited=claim.cited,
            miscited=is_supported and self._is_miscited(claim),
            user_facts=claim.user_facts,
            needs_review=reason is not None,
            review_reason=reason and reason.value,
            row=output.row,
        )


def _create_no_claim_result(claim: Claim) -> CheckedClaim:
    return CheckedClaim(claim.text, claim.span, None, None, None, (), NO_CLAIM, "", is_heading=claim.is_heading)
