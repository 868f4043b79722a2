"""Converts the records of a table to validated pairs."""

import json
from array import array
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple

lazy import numpy as np

from rte.core import limits
from rte.core.errors import InputError
from rte.core.markup import has_words
from rte.core.pair import Pair
from rte.datasets import columns, labels
from rte.datasets.columns import ReadOptions, Record
from rte.datasets.loading import TableSource, convert_cell_to_text, open_records

MAX_DISTINCT_LABELS = 50
_MAX_REPORTED_LOCATIONS = 5
_make_label_column_error = partial(InputError, advice="Name it with --label-column.", code="ambiguous_selection")


class LabelStatistics(NamedTuple):
    """The interpretation and frequency of one distinct value of the label column."""

    meaning: str
    pair_count: int


@dataclass(frozen=True)
class DatasetSummary:
    """Row counts of a dataset, and the columns and label meanings that were inferred for it."""

    name: str
    pair_count: int
    unlabelled_count: int
    repeated_id_count: int
    skipped_count: int
    """The number of rows whose text or hypothesis has no words."""
    skipped_locations: tuple[str, ...]
    """The locations of the first few skipped rows."""
    role_columns: Mapping[str, str]
    """Column name by role."""
    label_statistics: Mapping[str, LabelStatistics]
    """Keyed by the label's raw value."""
    has_output_columns: bool
    """Whether the file is the output of `rte predict`, whose `label` column is not the gold label."""

    def describe_skipped_rows(self) -> str:
        """Format a warning about the skipped rows.

        Returns:
            One sentence with their count and first locations, or "" if no row was skipped.
        """
        if not self.skipped_count:
            return ""
        subject = "1 row was" if self.skipped_count == 1 else f"{self.skipped_count:,} rows were"
        locations = ", ".join(self.skipped_locations)
        if self.skipped_count > len(self.skipped_locations):
            locations += " and more"
        return f"{self.name}: {subject} left out, for having no words in the text or the hypothesis: {locations}."


class _Schema:
    """The roles of a record's columns. JSON records in one file can have different schemas."""

    def __init__(self, options: ReadOptions, names: tuple[str, ...]) -> None:
        self.role_columns = columns.select_columns(names, options)
        label_column = self.role_columns.get("label")
        label_candidates = columns.find_candidate_columns("label", names, ReadOptions())
        self.other_label_columns = [name for name in label_candidates if name != label_column]
        normalized_name = columns.normalize_name(label_column)
        self.has_definite_label_column = options.label_column is not None or normalized_name == "goldlabel"
        self._has_two_way_fallback = normalized_name.endswith("threeway") and bool(self.other_label_columns)
        id_columns = columns.find_candidate_columns("id", names, ReadOptions())
        reserved_columns = {*self.role_columns.values(), *self.other_label_columns, *id_columns}
        self.extra_columns = [name for name in names if name not in reserved_columns]

    def extract_pair_fields(self, cells: Mapping[str, object]) -> dict[str, str] | None:
        """Return the text of each role, or None if all are blank, as in a comment beside or below the table."""
        fields = dict.fromkeys(columns.ROLES, "")
        for role, column in self.role_columns.items():
            fields[role] = convert_cell_to_text(cells[column])
        if not any(value.strip() for value in fields.values()):
            return None
        if self._has_two_way_fallback and not fields["label"]:
            fields["label"] = convert_cell_to_text(cells[self.other_label_columns[0]])
        fields["id"], fields["task"] = fields["id"].strip(), fields["task"].strip()
        return fields


class _ParsedRow(NamedTuple):
    row_number: int
    """1-based, counting non-blank rows only."""
    record: Record
    schema: _Schema
    text: str
    hypothesis: str
    label: str
    id: str
    task: str

    @property
    def is_pair(self) -> bool:
        return has_words(self.text) and has_words(self.hypothesis)


class Dataset:
    """A validated table of pairs. Each iteration re-reads the source, so the pairs are not held in memory."""

    def __init__(
        self, data: TableSource, options: ReadOptions | None = None, *, max_pairs: int = limits.MAX_ROWS
    ) -> None:
        """Read the source once, to validate every row and infer the meaning of the labels.

        Args:
            data: A path, a named dataset, an upload, a DataFrame, or a list of dicts or tuples.
            options: Overrides for the inferred columns, labels and file format.
            max_pairs: Maximum number of non-blank rows.

        Raises:
            InputError: The source is unreadable, malformed, ambiguous or too large, or has no pairs.
            ResourceError: A named dataset cannot be downloaded.
        """
        options = options or ReadOptions()
        self._max_pairs = max_pairs
        self.name, self._read_records, self.path = open_records(data, options)
        self._get_schema = lru_cache(maxsize=64)(partial(_Schema, options))
        self._has_ids = False
        self.summary = self._validate_and_summarize_rows(labels.parse_label_mapping(options.labels))

    def __len__(self) -> int:
        return self.summary.pair_count

    def __iter__(self) -> Iterator[Pair]:
        for row in self._iterate_pair_rows():
            if row.label not in self._gold_labels:
                raise InputError(f"{self.name} changed while it was being read.")
            yield self._build_pair(row, self._gold_labels[row.label])

    def iterate_output_cells(self) -> Iterator[dict[str, object]]:
        """Iterate over the input cells that `--keep-columns` copies to the output.

        Yields:
            Per pair, its location under the key "place", then a CSV- and JSON-safe value for every input column.
        """
        names = dict.fromkeys(name for record in self._read_records() for name in record.cells)
        location_column = "place"
        while location_column in names:
            location_column += "_in_file"
        for row in self._iterate_pair_rows():
            location, cells = row.record
            yield {location_column: location} | {name: _to_serializable(cells.get(name)) for name in names}

    def read_cells(self) -> list[Mapping[str, object]]:
        """Read all input cells.

        Returns:
            Per pair, the unconverted values by column name.
        """
        return [row.record.cells for row in self._iterate_pair_rows()]

    def read_extra_cells(self) -> list[dict[str, object]]:
        """Read the columns that have no role and are not alternative label or id columns.

        Returns:
            Per pair, CSV- and JSON-safe values by column name.
        """
        rows = self._iterate_pair_rows()
        return [{name: _to_serializable(row.record.cells[name]) for name in row.schema.extra_columns} for row in rows]

    def _iterate_rows(self) -> Iterator[_ParsedRow]:
        row_count = 0
        for record in self._read_records():
            try:
                schema = self._get_schema(tuple(record.cells))
                if (fields := schema.extract_pair_fields(record.cells)) is None:
                    continue
                row_count += 1
                if row_count > self._max_pairs:
                    raise InputError(f"The limit is {self._max_pairs:,} pairs.")
            except InputError as error:
                raise error.add_location(f"{self.name}, {record.location}") from None
            yield _ParsedRow(row_count, record, schema, **fields)

    def _iterate_pair_rows(self) -> Iterator[_ParsedRow]:
        return (row for row in self._iterate_rows() if row.is_pair)

    def _validate_and_summarize_rows(self, label_mapping: Mapping[str, str]) -> DatasetSummary:
        """Validate every row, set `_gold_labels` and `_has_ids`, and return the summary."""
        label_counts: Counter[str] = Counter()
        label_locations: dict[str, str] = {}
        role_columns: dict[str, str] = {}
        id_hashes = array("q")
        skipped_count, skipped_locations = 0, []
        for row in self._iterate_rows():
            if not row.is_pair:
                skipped_count += 1
                if skipped_count <= _MAX_REPORTED_LOCATIONS:
                    skipped_locations.append(row.record.location)
                continue
            self._build_pair(row, labels.NO_GOLD_LABEL)  # Pair validates the text and the hypothesis
            self._require_consistent_labels(row)
            role_columns |= row.schema.role_columns
            label_locations.setdefault(row.label, row.record.location)
            label_counts[row.label] += 1
            if row.id:
                id_hashes.append(hash(row.id))
            if len(label_counts) > MAX_DISTINCT_LABELS:
                raise _make_label_column_error(
                    f"{self.name}, {row.record.location}: column {role_columns['label']!r} has over "
                    f"{MAX_DISTINCT_LABELS} distinct values, so it cannot be the label column."
                )
        if not label_counts:
            raise InputError(f"{self.name} holds no pairs. It needs a text and a hypothesis, with words, in each row.")

        self._has_ids = bool(id_hashes)
        self._gold_labels = labels.interpret_labels(self.name, label_locations, label_mapping)
        statistics = {
            value: LabelStatistics(gold.three_way or gold.label or "no label", label_counts[value])
            for value, gold in self._gold_labels.items()
        }
        return DatasetSummary(
            name=self.name,
            pair_count=label_counts.total(),
            unlabelled_count=sum(count for meaning, count in statistics.values() if meaning == "no label"),
            repeated_id_count=int((np.diff(np.sort(id_hashes)) == 0).sum()),
            skipped_count=skipped_count,
            skipped_locations=tuple(skipped_locations),
            role_columns=role_columns,
            label_statistics=statistics,
            has_output_columns=set(columns.OUTPUT_COLUMNS) <= row.record.cells.keys(),
        )

    def _require_consistent_labels(self, row: _ParsedRow) -> None:
        """Reject a row whose label columns disagree, unless an option or a column name identifies the gold one."""
        if row.schema.has_definite_label_column:
            return
        for other_column in row.schema.other_label_columns:
            meanings = {labels.resolve_label(str(value), {}) for value in (row.label, row.record.cells[other_column])}
            if "entailment" in meanings and len(meanings - {None, "none"}) > 1:
                raise _make_label_column_error(
                    f"{self.name}, {row.record.location}: the gold label could be in column "
                    f"{row.schema.role_columns.get('label')!r} or {other_column!r}, and they disagree."
                )

    def _build_pair(self, row: _ParsedRow, gold: labels.GoldLabel) -> Pair:
        # If other rows have ids, a bare row number could collide with one, so the location is used: "row-7".
        default_id = row.record.location.replace(" ", "-") if self._has_ids else str(row.row_number)
        try:
            return Pair(row.text, row.hypothesis, row.id or default_id, gold.label, gold.three_way, row.task or None)
        except InputError as error:
            raise error.add_location(f"{self.name}, {row.record.location}") from None


def _to_serializable(cell: object) -> object:
    """Convert a cell to a value that is valid in both CSV and JSON."""
    if isinstance(cell, list | dict):
        return json.dumps(cell, default=str)
    if cell is None or cell != cell:  # NaN
        return None
    if isinstance(cell, int | float):
        return cell
    text = str(cell) if isinstance(cell, str | bytes) else convert_cell_to_text(cell)
    return text.encode(errors="replace").decode()
