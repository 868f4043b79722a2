"""The index arrays that describe a batch to the OpenVINO graph.

Token-wise operations use a packed layout, in which the sequences are concatenated without padding. Attention uses a
padded grid, with one row per sequence.
"""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

WIDTH_STEP = 16
"""A sequence is padded to a multiple of this, so its width and its summation order are the same in any batch."""
MAX_TOKENS = 512
BUCKET_COUNT = 256
"""DeBERTa-v3's `position_buckets`."""

_PADDING_ATTENTION_BIAS = -1e4

IndexArray = NDArray[np.int32]


def build_layout(lengths: Sequence[int]) -> dict[str, IndexArray | NDArray[np.float32]]:
    """Compute the index arrays for a batch.

    Args:
        lengths: The token count of each sequence, from 1 to `MAX_TOKENS`.

    Returns:
        The arrays, by the name of the graph's input. Compiled models store the names, so a rename needs a new graph
        version. The grid's width is the maximum length, rounded up to a multiple of `WIDTH_STEP`.

        - spread: For each grid cell, the index of its packed token.
        - pack: For each packed token, its index in the flattened grid.
        - mask: For each grid cell, the attention bias that excludes padding.
        - positions: The rows of the relative position table that this width uses.
        - by_query: For each query and key, the flat index of the query's product with their position embedding.
        - by_key: The same index for the key's product.
    """
    token_counts = np.array(lengths)
    width = math.ceil(max(lengths) / WIDTH_STEP) * WIDTH_STEP
    columns = np.arange(width, dtype=np.int32)
    is_token = columns < token_counts[:, None]
    sequence_starts = token_counts.cumsum() - token_counts

    queries, keys = columns[:, None], columns[None, :]
    buckets = _compute_position_buckets()[queries - keys + MAX_TOKENS - 1]
    first_bucket, bucket_count = buckets.min(), buckets.max() - buckets.min() + 1
    return {
        "spread": np.where(is_token, sequence_starts[:, None] + columns, 0).astype(np.int32),
        "pack": np.flatnonzero(is_token).astype(np.int32),
        "mask": np.where(is_token, 0, _PADDING_ATTENTION_BIAS).astype(np.float32),
        "positions": np.arange(first_bucket, first_bucket + bucket_count, dtype=np.int32),
        "by_query": queries * bucket_count + buckets - first_bucket,
        "by_key": keys * bucket_count + buckets - first_bucket,
    }


@cache
def _compute_position_buckets() -> IndexArray:
    """Map each distance from -511 to 511 to a row of the position table: exact up to 128, and logarithmic beyond."""
    max_exact = BUCKET_COUNT // 2
    distances = np.arange(1 - MAX_TOKENS, MAX_TOKENS)
    log_ratios = np.log(np.maximum(np.abs(distances), max_exact) / max_exact) / math.log((MAX_TOKENS - 1) / max_exact)
    log_buckets = np.sign(distances) * (np.ceil(log_ratios * (max_exact - 1)) + max_exact)
    buckets = np.where(np.abs(distances) <= max_exact, distances, log_buckets) + BUCKET_COUNT
    return buckets.clip(0, 2 * BUCKET_COUNT - 1).astype(np.int32)
