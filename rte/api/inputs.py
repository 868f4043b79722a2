"""Coerces the public functions' arguments to pairs, a batch of answers, or a cache."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence, Sized
from itertools import chain
from typing import Any

from rte.core.errors import InputError
from rte.core.pair import Pair
from rte.datasets.columns import ReadOptions
from rte.datasets.dataset import Dataset
from rte.datasets.loading import TableSource, is_table
from rte.inference.output_cache import OutputCache
from rte.verification import batches
from rte.verification.batches import AnswerBatch

type PairsArgument = Iterable[Pair] | Iterable[Sequence[Any]] | Iterable[Mapping[str, Any]] | TableSource
type LabelledArgument = PairsArgument | AnswerBatch
type LabelsArgument = Mapping[str, str] | str | None


def coerce_pairs(source: Any, options: ReadOptions | None = None, *, allow_answer_batch: bool = False) -> Any:
    """Coerce an argument to pairs, and warn if rows are skipped.

    Args:
        source: A `LabelledArgument`. A list is validated now, and an iterator of `Pair` objects as it is consumed.
        options: How to read a file or table. None infers everything.
        allow_answer_batch: Whether to accept a table of answers with their sources.

    Returns:
        A non-empty iterable of pairs, which is a `Dataset` for a file or table, or a `AnswerBatch`.

    Raises:
        InputError: If `source` is empty, cannot be read or has an item of an unsupported type.
    """
    if isinstance(source, Dataset | AnswerBatch):
        return source
    if isinstance(source, Iterable) and not is_table(source):
        remaining = iter(source)
        first = next(remaining, None)
        if not isinstance(first, Mapping | tuple | list):
            pairs = chain([_require_pair(first)], map(_require_pair, remaining))
            return list(pairs) if isinstance(source, Sized) else pairs
        source = [first, *remaining]
    dataset = (batches.open_pairs_or_batch if allow_answer_batch else Dataset)(source, options or ReadOptions())
    if isinstance(dataset, Dataset) and dataset.summary.skipped_count:
        warnings.warn(dataset.summary.describe_skipped_rows(), stacklevel=3)
    return dataset


def _require_pair(item: object) -> Pair:
    if not isinstance(item, Pair):
        raise InputError(
            "pairs must hold one or more rte.Pair objects, tuples or dicts, or be a path, a set's name or a DataFrame; "
            f"got an item of type {type(item).__name__}."
        )
    return item


def select_output_cache(source: object, cache: bool | None) -> OutputCache | None:
    """Resolve a public function's `cache` argument.

    Args:
        source: The data argument of the same call.
        cache: None enables the cache only if `source` names a public data set, so private text stays off the disk.

    Returns:
        The disk cache, or None if caching is disabled.
    """
    if cache is None:
        cache = isinstance(source, str) and not os.path.exists(source)  # noqa: PTH110 (no error for long names)
    return OutputCache.open_on_disk() if cache else None
