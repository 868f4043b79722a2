"""Converts scored chunks to the output rows of `predict`."""

import html
from collections.abc import Iterable, Iterator, Mapping
from itertools import repeat
from typing import Any, override

from rte.core.results import BaseResult
from rte.datasets.columns import INPUT_PREFIX
from rte.datasets.writers import OutputRow
from rte.inference.runner import ScoredChunk
from rte.systems.base import System
from rte.systems.decision import decide_labels
from rte.systems.settings import Settings


class PredictionStream(BaseResult, Iterator[OutputRow]):
    """A single-use iterator of output rows, which are computed on demand."""

    def __init__(self, rows: Iterator[OutputRow], system_name: str) -> None:
        """Wrap an iterator without advancing it.

        Args:
            rows: A result of `generate_prediction_rows`.
            system_name: Displayed in the repr.
        """
        self._rows, self._system_name = rows, system_name

    def __next__(self) -> OutputRow:
        return next(self._rows)

    @override
    def summarize(self) -> str:
        return f"Predictions of {self._system_name}, computed as they are read. to_frame() reads them all"

    @override
    def to_records(self) -> list[OutputRow]:
        return list(self)

    @override
    def _repr_html_(self) -> str:
        # Rendering the rows would exhaust the iterator.
        return html.escape(self.summarize())


def generate_prediction_rows(
    system: System,
    settings: Settings,
    chunks: Iterable[ScoredChunk],
    *,
    ranked: bool = False,
    input_cells: Iterator[Mapping[str, object]] | None = None,
) -> Iterator[OutputRow]:
    """Apply settings to scored chunks, and generate one output row per pair.

    Args:
        system: The system that scored `chunks`.
        settings: Settings for `system`.
        chunks: Consumed lazily, unless `ranked`.
        ranked: Whether to order entailments first, each group by descending score. This holds all rows in memory.
        input_cells: Each pair's input columns, to copy to its row. A name that collides is prefixed with "input_".

    Yields:
        Rows with `id`, `label`, `three_way`, `score` and `system`, then the input columns.
    """
    rows = _generate_rows(system, settings, chunks, input_cells or repeat({}))
    yield from sorted(rows, key=lambda row: (row["label"] != "entailment", -row["score"])) if ranked else rows


def _generate_rows(
    system: System, settings: Settings, chunks: Iterable[ScoredChunk], input_cells: Iterator[Mapping[str, object]]
) -> Iterator[dict[str, Any]]:
    for pairs, table in chunks:
        decisions = decide_labels(system, table, settings, [pair.task or "" for pair in pairs])
        for index, pair in enumerate(pairs):
            label, three_way = decisions.get_label(index), decisions.get_three_way_label(index)
            score = float(decisions.score[index])
            row: dict[str, Any]
            row = {"id": pair.id, "label": label, "three_way": three_way, "score": score, "system": system.name}
            for column, value in next(input_cells).items():
                while column in row:
                    column = INPUT_PREFIX + column
                row[column] = value
            yield row
