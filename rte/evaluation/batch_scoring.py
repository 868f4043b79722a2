"""Converts a labelled batch of answers to a `ScoredDataset`, so that it is evaluated and tuned like pairs."""

import math

import numpy as np

from rte.core import limits
from rte.core.markup import has_words
from rte.core.pair import Pair
from rte.datasets import labels
from rte.evaluation.scored_dataset import ScoredDataset, require_labels
from rte.inference.cache import hash_strings
from rte.inference.engine import Engine
from rte.verification import batches
from rte.verification.results import Verification


def score_labelled_answers(batch: batches.AnswerBatch, engine: Engine, *, cache: bool) -> ScoredDataset:
    """Verify each answer and score it by its lowest-scoring claim, since it is entailed only if all its claims are.

    Args:
        batch: Answers with their sources and gold labels.
        engine: The system and settings that verify the claims.
        cache: Whether to use the disk cache.

    Returns:
        One placeholder pair and one row of scores for each labelled answer.

    Raises:
        InputError: If no answer is labelled, or the labels cannot be interpreted.
    """
    rows = list(batch)
    labelled_rows = list(zip(batches.get_label_values(rows, batch.options), rows, strict=True))
    first_locations = {label: row.location for label, row in reversed(labelled_rows)}
    gold_labels = labels.interpret_labels(batch.name, first_locations, labels.parse_label_mapping(batch.options.labels))
    pairs = []
    for label, row in labelled_rows:
        # The pair only carries the label and identifies the row. `verify_rows` judges the untruncated answer.
        row_hash = hash_strings([str(row.sources), row.question or "", row.answer])
        answer, task = row.answer[: limits.MAX_HYPOTHESIS_CHARACTERS], row.fields.get("task")
        hypothesis = answer if has_words(answer) else "(empty)"
        pairs.append(Pair(row_hash, hypothesis, row.id, *gold_labels[label], task and str(task)))
    require_labels(pairs)
    results = batches.verify_rows(engine, batch, cache=cache)
    table = np.array([_get_weakest_claim_scores(result, engine) for result in results])
    return ScoredDataset.from_table(engine.system, pairs, table)


def _get_weakest_claim_scores(result: Verification, engine: Engine) -> tuple[float, ...]:
    """Return a score table row. An answer without claims scores 1, or 0 if it could not be checked."""
    rows_by_score = {claim.score: claim.row for claim in result.claims if claim.score is not None}
    if rows_by_score:
        return rows_by_score[min(rows_by_score)]
    return (*[0.0 if result.is_unchecked else 1.0] * len(engine.system.spec.voters), math.nan)
