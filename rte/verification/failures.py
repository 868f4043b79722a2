"""Explains why a claim or a hypothesis is not supported. `verify` and `judge` both use it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from rte.core.judgment import ProofStep, Span, merge_spans
from rte.core.pair import Label
from rte.documents.claims.claim import Claim
from rte.documents.passages import DocumentIndex, Passage
from rte.nlp.parsing import parse_texts
from rte.nlp.propositions.extraction import Commitment, Extraction, extract_commitments
from rte.nlp.propositions.parts import get_commitment_words, select_minimal_parts
from rte.systems.commitments.alignment import AlignedPair, Alignment, CommitmentSet
from rte.systems.commitments.mismatches import find_first_conflict, find_mismatch
from rte.systems.commitments.premise_selection import Premise
from rte.systems.commitments.proofs import build_step

_MAX_PASSAGE_WORDS = 120
_MIN_CONFLICT_PROBABILITY = 0.25


@dataclass(frozen=True)
class ClaimPart:
    """One commitment of a failing claim.

    Attributes:
        text: The commitment as a sentence.
        label: "no_entailment" if it contains a failing word.
        spans: In the answer, the failing words of a failing part, or all words of any other.
    """

    text: str
    label: Label
    spans: tuple[Span, ...]


@dataclass(frozen=True)
class FailureExplainer:
    """The failing words and parts of one claim. It runs no model, and parses the sources only if necessary.

    Attributes:
        sources: Must have at least one statement.
        claim: A claim that they do not support.
        classified_spans: The failing words in `claim.standalone_text`, from a token classifier.
            With None, they come from the commitment alignment.
        contradiction: The system's probability of contradiction, or NaN.
    """

    sources: DocumentIndex
    claim: Claim
    classified_spans: tuple[Span, ...] | None
    contradiction: float

    @cached_property
    def passage(self) -> Passage:
        """The statements that the claim is aligned with."""
        minimal, _ = self.sources.retrieve_passages(self.claim.standalone_text, max_words=_MAX_PASSAGE_WORDS)
        return minimal

    @cached_property
    def failing_spans(self) -> tuple[Span, ...]:
        """The failing words, as offsets in `claim.standalone_text`. Empty if no word can be singled out."""
        if self.classified_spans is not None:
            return self.classified_spans
        spans: list[Span] = []
        for commitment, pair in self._aligned_pairs.items():
            if commitment.verbatim:
                spans += find_mismatch(self._alignment, pair, may_conflict=self._may_conflict).hypothesis_spans
            elif conflict := find_first_conflict(self._alignment, pair):
                spans += conflict.hypothesis_spans
        return merge_spans(self.claim.standalone_text, spans)

    def locate_failing_words(self) -> tuple[Span, ...]:
        """Map the failing words to the answer.

        Returns:
            Sorted offsets, without the words that were added to the claim as context.
        """
        return tuple(sorted(set(map(self.claim.locate_span, self.failing_spans)) - {self.claim.span}))

    def list_parts(self) -> tuple[ClaimPart, ...]:
        """Label the claim's smallest commitments.

        Returns:
            The parts, or () unless some fail and others do not.
        """
        parts = []
        for commitment in self._parts:
            failing_spans = self._find_failing_words(commitment)
            spans = merge_spans(self.claim.standalone_text, failing_spans or _get_word_spans(commitment))
            label: Label = "no_entailment" if failing_spans else "entailment"
            parts.append(ClaimPart(commitment.text, label, tuple(dict.fromkeys(map(self.claim.locate_span, spans)))))
        return tuple(parts) if len({part.label for part in parts}) == 2 else ()

    def build_steps(self) -> list[ProofStep]:
        """Describe each failure.

        Returns:
            Steps for the smallest commitments that contain the failing words, or else for the whole sentences. Their
            text spans refer to `passage`.
        """
        sentences = self._hypothesis.list_sentence_commitments()
        remaining = {*self._find_failing_words(sentence) for sentence in sentences}
        steps = []
        for commitment in sorted(self._aligned_pairs, key=lambda commitment: len(_get_word_spans(commitment))):
            if spans := remaining.intersection(self._find_failing_words(commitment)):
                steps.append(self._build_step(commitment, merge_spans(self.claim.standalone_text, spans)))
                remaining -= spans
        return sorted(steps, key=lambda step: step.failing) or [
            self._build_step(sentence, ()) for sentence in sentences
        ]

    @property
    def _may_conflict(self) -> bool:
        return self.contradiction >= _MIN_CONFLICT_PROBABILITY

    @cached_property
    def _hypothesis(self) -> Extraction:
        return _extract_commitments(self.claim.standalone_text)

    @cached_property
    def _parts(self) -> list[Commitment]:
        return select_minimal_parts(self._hypothesis)

    @cached_property
    def _alignment(self) -> Alignment:
        commitments = list(dict.fromkeys(self._parts + self._hypothesis.list_sentence_commitments()))
        text = CommitmentSet.from_text(_extract_commitments(self.passage.text))
        return Alignment(text, CommitmentSet(self._hypothesis, commitments))

    @cached_property
    def _aligned_pairs(self) -> dict[Commitment, AlignedPair]:
        commitments = enumerate(self._alignment.hypothesis.commitments)
        return {commitment: self._alignment.select_aligned_pairs(index, 1)[0] for index, commitment in commitments}

    def _find_failing_words(self, commitment: Commitment) -> list[Span]:
        return [span for span in _get_word_spans(commitment) if _overlaps(span, self.failing_spans)]

    def _build_step(self, commitment: Commitment, failing_spans: tuple[Span, ...]) -> ProofStep:
        """Build a step that shows the text commitment if it contains the conflict, and otherwise its whole sentence."""
        pair, text = self._aligned_pairs[commitment], self._alignment.text
        message, spans, text_spans, _ = find_mismatch(self._alignment, pair, may_conflict=self._may_conflict)
        is_same_cause = any(_overlaps(span, failing_spans) for span in spans) if spans else bool(text_spans)
        if failing_spans and not is_same_cause:
            words = ", ".join(f"“{self.claim.standalone_text[start:end]}”" for start, end in failing_spans)
            message, text_spans = f"The text does not support {words}.", ()
        evidence = pair.text_commitment
        if not text_spans or not all(evidence.span[0] <= start < evidence.span[1] for start, _ in text_spans):
            evidence = next(
                other for other in text.extraction.list_sentence_commitments() if other.sentence is evidence.sentence
            )
        step = build_step(self._alignment, commitment, Premise((evidence,) if pair.word_map else ()), None)
        return replace(step, problem=message, failing=failing_spans, conflicting=text_spans)


def _extract_commitments(text: str) -> Extraction:
    return extract_commitments(text, parse_texts([text])[text], {})


def _get_word_spans(commitment: Commitment) -> list[Span]:
    return sorted(word.span for word in get_commitment_words(commitment) if word.span)


def _overlaps(span: Span, others: Sequence[Span]) -> bool:
    return any(start < span[1] and span[0] < end for start, end in others)
