"""Verify on the model-labelled suites in `benchmarks/suites/`, and an ablation of its rules."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple
from unittest.mock import patch

from benchmarks.timing import Row, read_json_lines
from rte.documents.loading import build_loaded_documents
from rte.documents.readers.converters import convert_text
from rte.inference.engine import create_engine
from rte.inference.output_cache import OutputCache
from rte.verification.results import Verification
from rte.verification.verifier import Verifier

_SUITE_DIRECTORY = Path(__file__).parent / "suites"
_RULES: dict[str, tuple[str, Any]] = {
    "literals": ("documents.claims.literals.find_missing_literals", []),
    "derivations": ("inference.claim_scoring.find_derivations", ()),
    "user facts as premises": ("documents.claims.user_facts.extract_user_facts", ()),
    "context of headings and lead-ins": ("documents.claims.extraction._ClaimExtractor._select_context", ""),
    "short answers": ("documents.claims.extraction._ClaimExtractor._expand_short_answer", []),
    "corrections in the next statement": ("documents.passages.DocumentIndex._is_correction", False),
    "conflicts": ("verification.conflicts._find_comparable_statements", []),
    "the section that the question selects": ("documents.claims.question_scope._find_alternatives", {}),
    "retractions": ("verification.review._is_retracted", False),
    "policies": ("verification.review._applies_policy", False),
    "dates and times": ("verification.review._has_derived_time", False),
    "counts": ("verification.review._is_derived_count", False),
    "ranks": ("verification.review._has_derived_rank", False),
    "links": ("verification.review._has_unstated_link", False),
    "thresholds": ("verification.review._applies_threshold", False),
}
"""For each rule, a function in `rte` and the return value that disables it."""


class Outcome(NamedTuple):
    """A case of a suite, with its result."""

    case: dict[str, Any]
    result: Verification

    @property
    def verdict(self) -> str:
        if any(claim.is_failing or claim.miscited for claim in self.result.claims):
            return "fail"
        return "pass" if self.result.verdict_counts else "no_claim"

    @property
    def is_correct(self) -> bool:
        return bool(self.verdict == self.case["expected"])

    @property
    def is_flagged(self) -> bool:
        """Whether a review could change the verdict: some claim needs one, and no other claim fails."""
        flags = [claim.needs_review for claim in self.result.claims]
        return any(flags) and not any(
            (claim.is_failing or claim.miscited) and not claim.needs_review for claim in self.result.claims
        )


def verify_suite(name: str) -> list[Outcome]:
    engine, predictor, outcomes = create_engine("neural"), OutputCache.open_on_disk().predict, []
    for case in read_json_lines(_SUITE_DIRECTORY / f"{name}.jsonl"):
        documents = [convert_text(f"source {number}", text) for number, text in enumerate(case["sources"], 1)]
        verifier = Verifier(
            engine, build_loaded_documents(documents), case["answer"], question=case["question"], predictor=predictor
        )
        outcomes.append(Outcome(case, verifier.verify_answer()))
    return outcomes


def summarize_outcomes(outcomes: Sequence[Outcome]) -> Row:
    false_answers = [outcome for outcome in outcomes if outcome.case["expected"] == "fail"]
    other_answers = [outcome for outcome in outcomes if outcome.case["expected"] != "fail"]
    base_verdicts = {
        outcome.case["group"]: outcome.verdict for outcome in outcomes if outcome.case["variant"] == "base"
    }
    harmless = [outcome for outcome in outcomes if outcome.case["variant"] == "harmless"]

    def format_count(matching: Sequence[bool]) -> str:
        return f"{sum(matching)} of {len(matching)}"

    return {
        "false_passed": format_count([not outcome.is_correct for outcome in false_answers]),
        "others_wrong": format_count([not outcome.is_correct for outcome in other_answers]),
        "of_those_flagged": sum(outcome.is_flagged and not outcome.is_correct for outcome in other_answers),
        "changed_by_harmless_edit": format_count(
            [each.verdict != base_verdicts[each.case["group"]] for each in harmless]
        ),
        "flagged": fmean(outcome.is_flagged for outcome in outcomes),
        "accuracy_of_unflagged": fmean(outcome.is_correct for outcome in outcomes if not outcome.is_flagged),
    }


def run_benchmark() -> Iterator[Row]:
    for name in ("development", "held_out"):
        yield {"suite": name, **summarize_outcomes(verify_suite(name))}


def ablate_rules() -> Iterator[Row]:
    yield {"without": "nothing", **summarize_outcomes(verify_suite("development"))}
    for name, (target, return_value) in _RULES.items():
        with patch(f"rte.{target}", return_value=return_value):
            yield {"without": name, **summarize_outcomes(verify_suite("development"))}
