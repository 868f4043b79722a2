"""A system's verdict on a pair, with its evidence."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, override

from rte.core.pair import Label, Pair, ThreeWay
from rte.core.results import BaseResult

Span = tuple[int, int]
"""Start and exclusive end offsets, in code points of the original string."""


def merge_spans(text: str, spans: Iterable[Span]) -> tuple[Span, ...]:
    """Merge spans that overlap or are separated only by spaces and hyphens.

    Args:
        text: The string that the spans index.
        spans: Spans in any order.

    Returns:
        Disjoint spans, sorted by start offset.
    """
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and not text[merged[-1][1] : start].strip(" -"):
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return tuple(merged)


@dataclass(frozen=True, slots=True)
class Match:
    """Spans of the text aligned with spans of the hypothesis, and the reason for the alignment."""

    text: tuple[Span, ...]
    hypothesis: tuple[Span, ...]
    reason: str


@dataclass(frozen=True, slots=True)
class MethodResult:
    """One voting method's score and cut-off. `score` is None if the method abstains."""

    title: str
    score: float | None
    cutoff: float
    fired: bool
    matches: tuple[Match, ...]
    is_alignment: bool = False

    def to_dict(self) -> dict[str, Any]:
        """Serialize the result.

        Returns:
            The method's entry under `methods` in `rte judge --json`.
        """
        matches = [asdict(match) for match in self.matches]
        return {"score": self.score, "cutoff": self.cutoff, "fired": self.fired, "matches": matches}


@dataclass(frozen=True, slots=True)
class ProofStep:
    """A hypothesis commitment with the text commitments that support it or, if it fails, the closest ones."""

    hypothesis: str
    text: str
    score: float | None
    """None if the step is the entire hypothesis, whose score is `Judgment.score`."""
    in_hypothesis: tuple[Span, ...]
    in_text: tuple[Span, ...]
    problem: str = ""
    """User-facing explanation of the failure; empty for a proved step."""
    failing: tuple[Span, ...] = ()
    """Hypothesis spans that cause the failure."""
    conflicting: tuple[Span, ...] = ()
    """Text spans that conflict with those hypothesis spans."""


@dataclass(frozen=True, slots=True, repr=False)
class Judgment(BaseResult):
    """One system's verdict on one pair. `score` is from 0 to 1 and increases with confidence in entailment."""

    pair: Pair
    system: str
    label: Label
    three_way: ThreeWay | None
    score: float
    evidence: tuple[Match, ...]
    unmatched: tuple[Span, ...] = ()
    """Hypothesis spans that are not aligned with any span of the text."""
    votes: int | None = None
    votes_needed: int | None = None
    cutoff: float | None = None
    """The decision threshold on `score`, for a system with a single confidence score."""
    methods: Mapping[str, MethodResult] = field(default_factory=dict)
    probabilities: Mapping[ThreeWay, float] = field(default_factory=dict)
    reasons: tuple[str, ...] = ()
    """User-facing sentences that explain the verdict."""
    notes: tuple[str, ...] = ()
    """User-facing notes on any evidence selection or limit that was applied."""
    proof: tuple[ProofStep, ...] | None = None
    """None if no proof was requested; empty if none was found."""
    failures: tuple[ProofStep, ...] = ()
    """The unproved parts of the hypothesis, if a proof was requested and the label is not entailment."""
    detail: object = field(default=None, repr=False, compare=False)
    """System-specific intermediate results, for that system's page."""

    @override
    def summarize(self) -> str:
        return f"{self.three_way or self.label}, score {self.score:.3f}, by {self.system}"

    @override
    def to_records(self) -> list[dict[str, Any]]:
        verdict = {"label": self.label, "three_way": self.three_way, "score": self.score, "system": self.system}
        return [{"text": self.pair.text, "hypothesis": self.pair.hypothesis} | verdict]

    def to_dict(self) -> dict[str, Any]:
        """Serialize the judgment.

        Returns:
            The document that `rte judge --json` prints.
        """
        document: dict[str, Any] = {name: getattr(self, name) for name in ("system", "label", "three_way", "score")}
        document["evidence"] = [asdict(match) for match in self.evidence]
        document |= {"unmatched": self.unmatched, "reasons": self.reasons, "notes": self.notes}
        if self.probabilities:
            document["probabilities"] = dict(self.probabilities)
        if self.proof is not None:
            document["proof"] = [
                {"hypothesis": step.hypothesis, "text": step.text, "score": step.score} for step in self.proof
            ]
            document["failures"] = [asdict(step) for step in self.failures]
        if self.methods:
            document["votes"] = self.votes
            document["methods"] = {name: method.to_dict() for name, method in self.methods.items()}
        return document
