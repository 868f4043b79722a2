"""Result types of verification. The field names of `Evidence` and `CheckedClaim` are keys in the JSON output."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, override

from rte.core.judgment import Span
from rte.core.pair import Label, ThreeWay
from rte.core.results import BaseResult
from rte.datasets.batch_columns import format_batch_columns
from rte.verification.failures import ClaimPart

NO_CLAIM = "no_claim"


@dataclass(frozen=True)
class Evidence:
    """A source statement behind a verdict.

    Attributes:
        source: The name of its document.
        text: The document's characters in `span`.
        span: Character offsets in the document.
        page: The page number, from 1, or None if the document has no pages.
        display_text: The statement as plain text, with its column names, lead-in or speaker.
    """

    source: str
    text: str
    span: Span
    page: int | None = None
    display_text: str = ""


@dataclass(frozen=True)
class CheckedClaim:
    """A claim with its verdict. If the verdict is "no_claim", `label`, `three_way` and `score` are None.

    Attributes:
        text: The answer's characters in `span`.
        span: Character offsets in the answer.
        label: The two-way label.
        three_way: The three-way label, if the system has one.
        score: The entailment score, from 0 to 1.
        evidence: Source statements, most relevant first.
        verdict: "supported", "contradicted", "unsupported" or "no_claim".
        judged_as: The standalone text that the system judged.
        parts: The commitments of a failing claim, each with its label.
        unmatched: Answer spans that have no counterpart in the evidence.
        is_heading: Whether the claim is a heading.
        failing: Answer spans that explain a failure.
        working: The arithmetic that derives the claim's quantities from the evidence.
        cited: The names of the sources that the claim cites.
        miscited: Whether the claim is supported, but not by the sources that it cites.
        user_facts: What the question states about the user, if the claim was judged with that as a premise.
        needs_review: Whether the verdict is uncertain, or the claim cannot be decided by an entailment system.
        review_reason: A value of `review.ReviewReason`, or None. Unless it is "uncertain", the claim is unsupported.
        row: Its row of the score table, before any threshold is applied, for tuning.
    """

    text: str
    span: Span
    label: Label | None
    three_way: ThreeWay | None
    score: float | None
    evidence: tuple[Evidence, ...]
    verdict: str
    judged_as: str
    parts: tuple[ClaimPart, ...] = ()
    unmatched: tuple[Span, ...] = ()
    is_heading: bool = False
    failing: tuple[Span, ...] = ()
    working: tuple[str, ...] = ()
    cited: tuple[str, ...] = ()
    miscited: bool = False
    user_facts: tuple[str, ...] = ()
    needs_review: bool = False
    review_reason: str | None = None
    row: tuple[float, ...] = field(default=(), repr=False, compare=False)

    @property
    def is_failing(self) -> bool:
        """Whether the claim is contradicted or unsupported."""
        return self.verdict in ("contradicted", "unsupported")

    @property
    def has_system_score(self) -> bool:
        """Whether `score` comes from the system. It is 0 instead for a claim that the system cannot decide."""
        return self.score is not None and self.review_reason in (None, "uncertain")

    def to_dict(self) -> dict[str, Any]:
        """Convert the claim to JSON-serialisable values.

        Returns:
            Every field except `row`.
        """
        return {name: value for name, value in asdict(self).items() if name != "row"}


def compute_supported_rate(verdict_counts: Counter[str]) -> float | None:
    """Compute the fraction of claims that are supported.

    Args:
        verdict_counts: The number of claims for each verdict, excluding "no_claim".

    Returns:
        A value from 0 to 1, or None if there are no claims.
    """
    return verdict_counts["supported"] / verdict_counts.total() if verdict_counts.total() else None


@dataclass(frozen=True, repr=False)
class Verification(BaseResult):
    """The result of verifying one answer.

    Attributes:
        system: The name of the system.
        sources: The Markdown of each readable source, by name.
        answer: The verified text.
        claims: In answer order, including those with the verdict "no_claim".
        question: The question that the answer responds to, if any.
        problems: A message for each empty or unreadable source, or the reason that a batch row was not checked.
        id: In a batch, the row's id or number.
        fields: In a batch, the row's other columns.
    """

    system: str
    sources: Mapping[str, str]
    answer: str
    claims: tuple[CheckedClaim, ...]
    question: str | None = None
    problems: tuple[str, ...] = ()
    id: str | None = None
    fields: Mapping[str, Any] = field(default_factory=dict)

    @property
    def verdict_counts(self) -> Counter[str]:
        """The number of claims for each verdict, excluding "no_claim"."""
        return Counter(claim.verdict for claim in self.claims if claim.verdict != NO_CLAIM)

    @property
    def supported_rate(self) -> float | None:
        """The fraction of claims that are supported, or None if the answer claims nothing."""
        return compute_supported_rate(self.verdict_counts)

    @property
    def failing(self) -> tuple[Span, ...]:
        """The failing answer spans of all claims."""
        return tuple(*claim.failing for claim in self.claims)

    @property
    def unchecked_claims(self) -> list[CheckedClaim]:
        """Those with the verdict "no_claim", except a table's row and column names, which its cells' claims include."""
        claims = [claim for claim in self.claims if claim.verdict == NO_CLAIM]
        line_starts = [self.answer.rfind("\n", 0, claim.span[0]) + 1 for claim in claims]
        return [
            claim for claim, start in zip(claims, line_starts, strict=True) if not self.answer.startswith("|", start)
        ]

    @property
    def is_unchecked(self) -> bool:
        """Whether this is a batch row that could not be checked. `problems` has the reason."""
        return not self.claims

    @property
    def is_failing(self) -> bool:
        """Whether any claim fails, or the answer could not be checked."""
        return self.is_unchecked or any(claim.is_failing for claim in self.claims)

    @override
    def summarize(self) -> str:
        return f"{self.verdict_counts['supported']} of {self.verdict_counts.total()} claims supported ({self.system})"

    @override
    def to_records(self) -> list[dict[str, Any]]:
        records = []
        for claim in self.claims:
            evidence = " ".join(statement.display_text for statement in claim.evidence)
            verdict = {"verdict": claim.verdict, "score": claim.score, "needs_review": claim.needs_review}
            records.append({"text": claim.text, **verdict, "evidence": evidence})
        return records

    def to_dict(self) -> dict[str, Any]:
        """Convert the result to JSON-serialisable values.

        Returns:
            The verdicts without the input texts. A batch row also has `id` and `fields`.
        """
        document = {
            "system": self.system,
            "supported_rate": self.supported_rate,
            "claims": [claim.to_dict() for claim in self.claims],
            "failing": self.failing,
            "problems": self.problems,
        }
        return document if self.id is None else {"id": self.id, **document, "fields": dict(self.fields)}


@dataclass(frozen=True, repr=False)
class BatchVerification(BaseResult):
    """The results of verifying a batch, in row order, and the names of the columns that were read for each role."""

    results: tuple[Verification, ...]
    columns: Mapping[str, list[str]]

    @property
    def supported_rate(self) -> float | None:
        """The fraction of supported claims, pooled over all answers, or None if there are no claims."""
        return compute_supported_rate(sum((result.verdict_counts for result in self.results), Counter[str]()))

    @property
    def failing_answers(self) -> list[Verification]:
        """The results that have a failing claim or could not be checked."""
        return [result for result in self.results if result.is_failing]

    @override
    def summarize(self) -> str:
        description = format_batch_columns(self.columns)
        return f"{len(self.failing_answers):,} of {len(self.results):,} answers fail ({description})"

    @override
    def to_records(self) -> list[dict[str, Any]]:
        records = []
        for result in self.results:
            metrics = {"claims": result.verdict_counts.total(), "supported_rate": result.supported_rate}
            records.append({"id": result.id, **metrics, "fails": result.is_failing, "answer": result.answer})
        return records
