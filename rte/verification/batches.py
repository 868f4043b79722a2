"""Verification of a table of answers whose columns are named as in this project, ragas or DeepEval."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

from rte.core import limits, progress
from rte.core.errors import InputError
from rte.core.markup import has_words
from rte.datasets import columns
from rte.datasets.batch_columns import (
    BatchColumns,
    has_batch_columns,
    make_column_error,
    parse_sources_cell,
    select_batch_columns,
)
from rte.datasets.columns import ReadOptions, Record
from rte.datasets.dataset import Dataset
from rte.datasets.loading import TableSource, convert_cell_to_text, open_records
from rte.datasets.readers import xml_json
from rte.documents.loading import coerce_documents
from rte.inference.engine import Engine
from rte.inference.executors import WorkerPool, map_in_order
from rte.inference.output_cache import OutputCache, predict_uncached
from rte.verification.results import Verification
from rte.verification.verifier import Verifier

_COLUMN_SAMPLE_ROWS = 20


@dataclass(frozen=True)
class AnswerRow:
    """One answer of a batch.

    Attributes:
        id: The value of the `id` column, or else the row number.
        location: The row's position in its file, for messages.
        question: None if it is missing or has no words.
        sources: Unvalidated input for `coerce_documents`.
        answer: May be empty.
        columns: The row's column for each role.
        fields: The other columns, as JSON values.
    """

    id: str
    location: str
    question: str | None
    sources: object
    answer: str
    columns: BatchColumns
    fields: Mapping[str, Any]


class AnswerBatch:
    """A validated table of answers. Each iteration reads the file again, so memory use is independent of its length.

    Attributes:
        columns: The names of the columns that are read for each role.
    """

    def __init__(self, rows: TableSource, options: ReadOptions | None = None) -> None:
        """Open a table and validate every row.

        Args:
            rows: A path, uploaded file, DataFrame or iterable of mappings.
            options: File-reading options. None uses the defaults.

        Raises:
            InputError: The table is unreadable, has no answers or no sources, or has several columns for one role.
        """
        self.options = options or ReadOptions()
        self._column_options = BatchColumns.from_options(self.options)
        self.name, self._read_records, self.path = open_records(rows, self.options)
        self.columns: dict[str, list[str]] = {role: [] for role in BatchColumns._fields}
        self._row_count, has_sources = 0, False
        for row in self:
            self._row_count += 1
            has_sources = has_sources or not isinstance(row.sources, str | list) or row.sources not in ("", [], [""])
            for names, name in zip(self.columns.values(), row.columns, strict=True):
                if name is not None and name not in names:
                    names.append(name)
        for role, option in self._column_options._asdict().items():
            if not self.columns[role] and (option or role != "question"):
                first_row_names = list(next(self._read_records(), Record("", {})).cells)
                missing = f"column {option!r}" if option else f"column for the {role}"
                message = f"{self.name} has no {missing} among {columns.format_values(first_row_names)}."
                if role == "answer" and not option:
                    message += " To check one answer, pass its sources and then its file."
                raise make_column_error(message, role)
        if not has_sources:
            message = f"{self.name}: {columns.format_values(self.columns['sources'])} is empty in every row."
            raise make_column_error(message, "sources")

    def __len__(self) -> int:
        return self._row_count

    def __iter__(self) -> Iterator[AnswerRow]:
        for row_number, record in enumerate(self._read_records(), 1):
            try:
                yield _parse_row(record, row_number, self._column_options)
            except InputError as error:
                raise error.add_location(f"{self.name}, {record.location}") from None


def open_pairs_or_batch(data: TableSource, options: ReadOptions) -> Dataset | AnswerBatch:
    """Open a table as text-hypothesis pairs or, failing that, as a batch of answers.

    Args:
        data: A path, dataset name, uploaded file, DataFrame or iterable of rows.
        options: File-reading options.

    Returns:
        A batch if `options` name its columns, or if the table has answers and sources but no pairs.

    Raises:
        InputError: The table is invalid. Unless it has the columns of a batch, the message is about pairs.
    """
    if BatchColumns.from_options(options) != BatchColumns():
        return AnswerBatch(data, options)
    is_batch = False
    try:
        return Dataset(data, options)
    except InputError:
        with suppress(InputError):
            names = read_column_names(data, options)
            is_batch = not columns.is_header(names, options) and has_batch_columns(names)
        if not is_batch:
            raise
    return AnswerBatch(data, options)


def read_column_names(data: TableSource, options: ReadOptions) -> list[str]:
    """Read the column names of a table that may not be a valid batch.

    Args:
        data: A path, uploaded file, DataFrame or list of rows.
        options: File-reading options.

    Returns:
        The names in the first rows, in order of appearance.

    Raises:
        InputError: The table is unreadable.
    """
    _, read_records, _ = open_records(data, options)
    first_records = islice(read_records(), _COLUMN_SAMPLE_ROWS)
    return list(dict.fromkeys(*record.cells for record in first_records))


def _parse_row(record: Record, row_number: int, column_options: BatchColumns) -> AnswerRow:
    cells = xml_json.require_nesting_limit(record).cells
    selected = select_batch_columns(cells, column_options)
    answer = convert_cell_to_text(cells[selected.answer]) if selected.answer else ""
    question = convert_cell_to_text(cells[selected.question]) if selected.question else ""
    if len(answer) > limits.MAX_ANSWER_CHARACTERS:
        raise InputError(f"The answer has {len(answer):,} characters; the limit is {limits.MAX_ANSWER_CHARACTERS:,}.")
    id_column = next((name for name in cells if columns.normalize_name(name) == "id"), "")
    row_id = convert_cell_to_text(cells.get(id_column)).strip() or str(row_number)
    sources = parse_sources_cell(cells[selected.sources], selected.sources, cells) if selected.sources else []
    fields = {name: xml_json.to_json_value(value) for name, value in cells.items() if name not in selected}
    return AnswerRow(
        row_id, record.location, question if has_words(question) else None, sources, answer, selected, fields
    )


def verify_rows(
    engine: Engine, batch: AnswerBatch, *, pool: WorkerPool | None = None, cache: bool = False
) -> Iterator[Verification]:
    """Verify every row of a batch, reporting progress.

    Args:
        engine: The system and its settings.
        batch: The rows.
        pool: Workers to distribute the rows over. None verifies them in this process.
        cache: Whether to cache system outputs on disk, so that an interrupted run can resume.

    Yields:
        One result for each row, in input order.

    Raises:
        ResourceError: A required model is unavailable.
    """
    with progress.track_task(f"Verifying {len(batch):,} answers", len(batch)) as advance:
        for _, result in map_in_order(batch, partial(verify_row, engine, cache=cache), pool):
            advance(1)
            yield result


def verify_row(engine: Engine, row: AnswerRow, *, cache: bool = False) -> Verification:
    """Verify one row of a batch.

    Args:
        engine: The system and its settings.
        row: Its sources are never interpreted as paths.
        cache: Whether to cache system outputs on disk.

    Returns:
        The result. An invalid row has no claims and has the error in `problems`, so that the batch can continue.

    Raises:
        ResourceError: A required model is unavailable.
    """
    predictor = OutputCache.open_on_disk().predict if cache else predict_uncached
    try:
        sources = coerce_documents(row.sources, "source", allow_paths=False)
        verifier = Verifier(engine, sources, row.answer, question=row.question, predictor=predictor)
    except InputError as error:
        result = Verification(engine.system.name, {}, row.answer, (), row.question, (str(error),))
    else:
        result = verifier.build_result(list(verifier.check_claims()))
    return replace(result, id=row.id, fields=row.fields)


def is_below_supported_rate(result: Verification, min_rate: float) -> bool:
    """Check whether one answer fails a supported-rate threshold.

    Args:
        result: The answer's verification.
        min_rate: The lowest passing supported rate, from 0 to 1.

    Returns:
        Always True for an answer that could not be checked, and always False for one that claims nothing.
    """
    return result.is_unchecked or (result.supported_rate is not None and result.supported_rate < min_rate)


def get_label_values(rows: Sequence[AnswerRow], options: ReadOptions) -> list[str]:
    """Get the uninterpreted gold label of each row.

    Args:
        rows: The label is looked up in their `fields`.
        options: May name the label column.

    Returns:
        One string for each row: "" if it has no label.
    """
    values = []
    for row in rows:
        label_columns = columns.find_candidate_columns("label", row.fields, options)
        values.append(convert_cell_to_text(row.fields[label_columns[0]]) if label_columns else "")
    return values
