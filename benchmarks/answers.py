"""Fits the weights of `rte.inference.support_model`, and reports its accuracy on human-labelled generated answers."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.answer_sets import extract_overlapping_claims, get_answer, index_sources
from benchmarks.timing import Row, read_json_lines
from rte.core.judgment import Span
from rte.documents.claims.literals import find_missing_literals
from rte.inference import claim_scoring, support_model
from rte.inference.engine import create_engine
from rte.inference.output_cache import OutputCache
from rte.inference.support_model import SupportFeatures
from rte.verification.conflicts import find_conflict
from rte.verification.review import find_undecidable_reason

_RECORD_STEPS = {
    "answers/lfqa": 1,
    "documents/wice": 1,
    "documents/qags": 1,
    "answers/summedits": 7,
    "answers/faithbench": 1,
}
"""Every nth record of each file is used. SummEdits has about 30 edits of each summary."""
_UNFITTED_DATASET = "faithbench"  # its licence forbids shipping weights fitted to it


class _ScoredClaim(NamedTuple):
    """A claim's features, and the rule that withholds its support: "literal", a review reason or None."""

    features: SupportFeatures
    rule: str | None


class _SupportExample(NamedTuple):
    """The claims of one annotation. It is predicted as supported if all of them are."""

    dataset_name: str
    is_supported: bool
    claims: list[_ScoredClaim]


def _parse_annotations(record: dict[str, Any]) -> list[tuple[bool, Sequence[Span]]]:
    full_span = [(0, len(get_answer(record)))]
    if "gold" in record:
        return [(gold["supported"], [gold["span"]]) for gold in record["gold"]]
    if "label" in record:
        return [(record["label"] == "entailment", full_span)]
    if record["unsupported"]:
        return [(False, record["unsupported"])]
    return [] if record["doubtful"] else [(True, full_span)]


def _build_examples(record: dict[str, Any], file_name: str) -> Iterator[_SupportExample]:
    system, predictor, sources = (
        create_engine("neural").system,
        OutputCache.open_on_disk().predict,
        index_sources(record),
    )
    for is_supported, spans in _parse_annotations(record):
        queries = [(sources, claim) for claim in extract_overlapping_claims(record, spans)]
        claims = []
        for score in claim_scoring.score_claim_support(system, queries, predictor=predictor):
            assert score.features is not None
            rule: str | None = find_undecidable_reason(score, is_entailed=score.output.confidence >= 0.5)
            if find_conflict(system, sources, score.claim.standalone_text, predictor):
                rule = "conflict"
            if find_missing_literals(score.claim.text, [*sources.documents.values(), record.get("question", "")]):
                rule = "literal"
            claims.append(_ScoredClaim(score.features, rule))
        yield _SupportExample(record["task"] if file_name == "qags" else file_name, is_supported, claims)


def _fit_weights(examples: Sequence[_SupportExample]) -> tuple[float, ...]:
    """Fit a logistic regression to each example's lowest-scoring claim, with equal weight per dataset and label."""
    examples = [example for example in examples if example.claims]
    vectors = [min(claim.features for claim in example.claims).to_vector()[:-1] for example in examples]
    groups = [(example.dataset_name, example.is_supported) for example in examples]
    sample_weights = np.array([1 / groups.count(group) for group in groups])
    labels = [example.is_supported for example in examples]
    model = LogisticRegression().fit(vectors, labels, sample_weights / sample_weights.mean())
    return tuple(round(float(weight), 2) for weight in (*model.coef_[0], *model.intercept_))


def _predict_example(example: _SupportExample, weights: Sequence[float]) -> tuple[bool, bool]:
    """Return whether all claims pass, and whether a review could change that: no claim fails without needing one."""
    outcomes = []
    for features, rule in example.claims:
        log_odds = support_model.predict_log_odds(features, weights)
        needs_review = rule != "literal" if rule else support_model.is_uncertain(log_odds)
        outcomes.append((log_odds >= 0 and not rule, needs_review))
    is_flagged = any(needs_review for _, needs_review in outcomes) and (False, False) not in outcomes
    return all(passes for passes, _ in outcomes), is_flagged


def run_benchmark(data_directory: Path) -> Iterator[Row]:
    """Print the fitted weights, then evaluate by leave-one-dataset-out cross-validation."""
    examples: list[_SupportExample] = []
    for stem, step in _RECORD_STEPS.items():
        for record in read_json_lines(data_directory / f"{stem}_dev.jsonl")[::step]:
            examples += _build_examples(record, Path(stem).name)
    training_examples = [example for example in examples if example.dataset_name != _UNFITTED_DATASET]
    print(f"Fitted weights: {_fit_weights(training_examples)}. In use: {support_model.WEIGHTS}.\n")
    for name in dict.fromkeys(example.dataset_name for example in examples):
        held_out = [example for example in examples if example.dataset_name == name]
        weights = _fit_weights([example for example in training_examples if example.dataset_name != name])
        passes, is_flagged = np.array([_predict_example(example, weights) for example in held_out]).T
        labels = np.array([example.is_supported for example in held_out])
        yield {
            "set_left_out": name,
            "cases": len(held_out),
            "supported_passed": passes[labels].mean(),
            "others_caught": 1 - passes[~labels].mean(),
            "balanced_accuracy": (passes[labels].mean() + 1 - passes[~labels].mean()) / 2,
            "flagged": is_flagged.mean(),
            "accuracy_of_unflagged": (passes == labels)[~is_flagged].mean(),
        }
