"""Wraps a table of predictions as a system for the pairs that it was joined to."""

import hashlib
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Any, NamedTuple, override

import numpy as np

from rte.core.errors import InputError
from rte.core.pair import Pair
from rte.datasets.columns import format_values
from rte.datasets.loading import TableSource
from rte.datasets.predictions import values
from rte.datasets.predictions.join import Join
from rte.datasets.predictions.table import PredictionTable
from rte.datasets.predictions.values import OutputColumns
from rte.systems.base import CONFIDENCE, ScoreTable, SystemSpec
from rte.systems.custom import outputs
from rte.systems.custom.base import CustomSystem
from rte.systems.thresholding import reaches_cutoff

type PredictionsArgument = TableSource | PredictionTable | Iterable[Any] | None
"""A path, a DataFrame or the result of `rte.read_predictions`; or a function's outputs, in a list or by id."""


class _JoinedPrediction(NamedTuple):
    pair: Pair
    location: str
    label: str
    scores: Mapping[str, float]


@dataclass(frozen=True)
class ColumnsUsed:
    """The columns of a prediction table that the metrics were computed from.

    Attributes:
        prediction_column: None if the table has only scores.
        score_columns: Empty if the table has no usable scores.
        id_column: None for a join by row order.
    """

    prediction_column: str | None
    score_columns: tuple[str, ...]
    id_column: str | None

    def __str__(self) -> str:
        parts = [f"labels from column {self.prediction_column!r}"] if self.prediction_column else []
        if self.score_columns:
            noun = "columns" if len(self.score_columns) > 1 else "column"
            parts.append(f"scores from {noun} {format_values(self.score_columns)}")
        join_key = f"the ids in column {self.id_column!r}" if self.id_column else "row order"
        return ", ".join([*parts, f"joined to the pairs by {join_key}"])


@dataclass(frozen=True, eq=False)
class PrecomputedSystem(CustomSystem):
    """A system that looks up stored predictions.

    Attributes:
        display_name: The table's file name.
        score_rows: By (id, text, hypothesis). An unlabelled pair without a prediction has a row of NaN.
        digest: A hash of the scores.
        spec: Its voter's cut-off reproduces the table's labels.
        columns_used: The columns that the scores came from.
        warning: Describes the ignored or suspicious columns. Empty if there are none.
    """

    display_name: str
    score_rows: Mapping[tuple[str, str, str], Sequence[float]]
    digest: str
    spec: SystemSpec = field(kw_only=True)
    columns_used: ColumnsUsed = field(kw_only=True)
    warning: str = ""

    @classmethod
    def from_table(
        cls, table: PredictionTable, pairs: Sequence[Pair], join: Join, columns: OutputColumns
    ) -> PrecomputedSystem:
        """Build the system from a joined prediction table.

        Args:
            table: Must have one prediction per labelled pair.
            pairs: The data set that `join` indexes.
            join: The row of `table` for each pair.
            columns: The label and score columns to read.

        Returns:
            A system that covers only `pairs`.

        Raises:
            InputError: A prediction is missing or invalid, or a duplicated pair has conflicting predictions.
        """
        labels, scores = values.parse_labels(table, columns), values.parse_scores(table, columns)
        predictions = [
            _JoinedPrediction(pairs[pair_index], f"{table.name}, {table.locations[row]}", labels[row], scores[row])
            for pair_index, row in join.row_indexes.items()
            if pairs[pair_index].label or labels[row] or scores[row]
        ]
        score_table, cutoff = _build_score_table(predictions)
        score_rows = {_get_pair_key(pair): [math.nan, math.nan] for pair in pairs if pair.label is None}
        for (pair, location, _, _), score_row in zip(predictions, score_table.tolist(), strict=True):
            if pair.label and score_rows.get(_get_pair_key(pair), score_row)[0] != score_row[0]:
                raise InputError(f"{location}: pair {pair.id} has two different predictions.")
            score_rows[_get_pair_key(pair)] = score_row

        has_primary_labels = any(table.columns.get(columns.label_column or "", ()))
        label_column = columns.label_column if has_primary_labels else columns.fallback_label_column
        score_columns = () if cutoff is None else tuple(columns.score_columns.values())
        voter = CONFIDENCE if cutoff is None else replace(CONFIDENCE, cutoff=cutoff)
        return cls(
            display_name=PurePath(table.name).name,
            score_rows=score_rows,
            digest=hashlib.sha256(score_table.tobytes()).hexdigest()[:12],
            spec=replace(CustomSystem.spec, chunk_size=1_000_000, voters=(voter,), judges_any_pair=False),
            columns_used=ColumnsUsed(label_column, score_columns, join.id_column),
            warning=_compose_column_warning(table, columns, uses_scores=cutoff is not None),
        )

    @property
    @override
    def version(self) -> str:
        return f"predictions={self.digest}"

    @override
    def can_judge(self, pair: Pair) -> bool:
        return not math.isnan(self.score_rows.get(_get_pair_key(pair), [math.nan])[0])

    @override
    def score_pairs(self, pairs: Sequence[Pair]) -> ScoreTable:
        try:
            return np.array([self.score_rows[_get_pair_key(pair)] for pair in pairs])
        except KeyError:
            message = f"{self.name} contains predictions for one data set, and cannot score other pairs."
            raise InputError(message, code="unknown_pair") from None


def _get_pair_key(pair: Pair) -> tuple[str, str, str]:
    return pair.id, pair.text, pair.hypothesis


def _compose_column_warning(table: PredictionTable, columns: OutputColumns, *, uses_scores: bool) -> str:
    sentences = []
    if columns.gold_columns and columns.label_column not in columns.gold_columns:
        names = format_values(columns.gold_columns)
        sentences.append(f"{names} in {table.name} repeats the gold labels and is ignored.")
    elif columns.gold_columns and table.has_user_columns:
        sentences.append(
            f"Column {columns.label_column!r} of {table.name} equals the gold labels, so the accuracy is perfect. "
            "Check that it holds predictions."
        )
    if columns.score_columns and not uses_scores:
        sentences.append(f"Only the labels in {table.name} are used: no cut-off on its scores gives those labels.")
    return " ".join(sentences)


def _build_score_table(predictions: Sequence[_JoinedPrediction]) -> tuple[ScoreTable, float | None]:
    """Return the table and the cut-off that reproduces the labels, or a table of the labels alone and None."""
    if not any(prediction.label for prediction in predictions):
        return _convert_predictions(predictions, use_labels=False), CONFIDENCE.cutoff
    label_table = _convert_predictions(predictions, use_labels=True)
    scores = np.array([prediction.scores.get("entailment", math.nan) for prediction in predictions])
    is_entailment = np.array([prediction.label == "entailment" for prediction in predictions])
    cutoff = _find_separating_cutoff(scores, is_entailment) if ((scores >= 0) & (scores <= 1)).all() else None
    if cutoff is None:
        return label_table, None
    return np.column_stack([scores, label_table[:, 1] * (1 - scores)]), cutoff


def _convert_predictions(predictions: Sequence[_JoinedPrediction], *, use_labels: bool) -> ScoreTable:
    rows = []
    for prediction in predictions:
        output = prediction.label if use_labels else prediction.scores
        try:
            if not output:
                raise InputError(f"there is no {'label' if use_labels else 'score'}.")
            rows.append(outputs.to_score_row(output))
        except InputError as error:
            raise error.add_location(f"{prediction.location} (pair {prediction.pair.id})") from None
    return outputs.to_score_table(rows)


def _find_separating_cutoff(scores: np.ndarray, is_entailment: np.ndarray) -> float | None:
    """Return the default cut-off if it reproduces `is_entailment`, else the shortest decimal that does, else None."""
    midpoint = float(scores[is_entailment].min(initial=1) + scores[~is_entailment].max(initial=0)) / 2
    candidates = (CONFIDENCE.cutoff, *(round(midpoint, decimals) for decimals in range(1, 7)))
    return next((cutoff for cutoff in candidates if (reaches_cutoff(scores, cutoff) == is_entailment).all()), None)
