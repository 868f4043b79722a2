"""Scores a stream of pairs in cached chunks and in constant memory, in this process or on workers."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from rte.core import progress
from rte.core.pair import Pair
from rte.inference import long_inputs
from rte.inference.executors import WorkerPool, map_in_order
from rte.inference.output_cache import OutputCache
from rte.inference.versions import get_system_version
from rte.systems.base import ScoreTable, System

_CHUNK_CHARACTERS_PER_PAIR = 1000


class ScoredChunk(NamedTuple):
    """Consecutive pairs, with one table row for each."""

    pairs: Sequence[Pair]
    table: ScoreTable


class _ChunkResult(NamedTuple):
    table: ScoreTable
    version: str
    """The system version on the machine that computed `table`. A cluster's workers may differ from this machine."""
    is_cached: bool = False


def split_into_chunks(system: System, pairs: Iterable[Pair]) -> Iterator[list[Pair]]:
    """Split pairs into chunks that take about the same time to score.

    Args:
        system: Its `spec.chunk_size` is the maximum number of pairs in a chunk.
        pairs: Consumed lazily.

    Yields:
        Consecutive pairs. A chunk of long texts has fewer.
    """
    chunk: list[Pair] = []
    character_count = 0
    for pair in pairs:
        chunk.append(pair)
        character_count += len(pair.text) + len(pair.hypothesis)
        if max(len(chunk), character_count // _CHUNK_CHARACTERS_PER_PAIR) >= system.spec.chunk_size:
            yield chunk
            chunk, character_count = [], 0
    if chunk:
        yield chunk


def _score_chunk(system: System, pairs: Sequence[Pair]) -> _ChunkResult:
    return _ChunkResult(long_inputs.score_pairs(system, pairs), get_system_version(system))


def score_chunks(
    system: System, pairs: Iterable[Pair], *, cache: OutputCache | None = None, pool: WorkerPool | None = None
) -> Iterator[ScoredChunk]:
    """Score pairs one chunk at a time.

    Args:
        system: If it is not cacheable, `cache` is ignored.
        pairs: Consumed lazily.
        cache: Each chunk is stored before it is yielded, so an interrupted run can resume. None disables caching.
        pool: None scores in this process.

    Yields:
        The chunks, in input order.

    Raises:
        InputError: The model is invalid, or a custom system fails.
        ResourceError: A model cannot be downloaded or loaded, or the workers were lost.
    """
    cache = cache if system.spec.is_cacheable else None
    version = pool.get_result(pool.submit(get_system_version, system)) if pool else get_system_version(system)

    def get_cached_result(chunk: list[Pair]) -> _ChunkResult | None:
        table = None if cache is None else cache.get_table(version, chunk)
        return None if table is None else _ChunkResult(table, version, is_cached=True)

    chunks = split_into_chunks(system, pairs)
    for chunk, result in map_in_order(chunks, partial(_score_chunk, system), pool, get_cached=get_cached_result):
        if cache is not None and not result.is_cached:
            cache.set_table(result.version, chunk, result.table)
        yield ScoredChunk(chunk, result.table)


def compute_score_table(system: System, pairs: Sequence[Pair], *, cache: OutputCache | None = None) -> ScoreTable:
    """Score pairs in this process, with progress reporting.

    Args:
        system: If it is not cacheable, `cache` is ignored.
        pairs: At least one.
        cache: None disables caching.

    Returns:
        One row per pair, in order.

    Raises:
        InputError: The model is invalid, or a custom system fails.
        ResourceError: A model cannot be downloaded or loaded.
    """
    tables = []
    with progress.track_task(f"Scoring {len(pairs):,} pairs with the {system.name} system", len(pairs)) as advance:
        for chunk in score_chunks(system, pairs, cache=cache):
            tables.append(chunk.table)
            advance(len(chunk.pairs))
    return np.concatenate(tables)


def load_cached_tables(system: System, pairs: Iterable[Pair], cache: OutputCache) -> list[ScoreTable]:
    """Load existing scores, without scoring a pair or downloading a model.

    Args:
        system: The result is empty if it is not cacheable or not downloaded.
        pairs: Split into the same chunks as in `score_chunks`.
        cache: Only read.

    Returns:
        The tables of the leading chunks, up to the first miss.
    """
    if not (system.spec.is_cacheable and system.is_downloaded()):
        return []
    tables = []
    version = get_system_version(system)
    for chunk in split_into_chunks(system, pairs):
        if (table := cache.get_table(version, chunk)) is None:
            break
        tables.append(table)
    return tables
