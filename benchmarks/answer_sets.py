"""Access to the records of the public sets of answers, which docs/results.md describes."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from rte.core.judgment import Span
from rte.documents.claims.claim import Claim
from rte.documents.claims.extraction import extract_claims
from rte.documents.passages import DocumentIndex

_extract_claims_cached = lru_cache(maxsize=1)(extract_claims)


def get_answer(record: dict[str, Any]) -> str:
    return record.get("answer") or record["hypothesis"]


@lru_cache(maxsize=100)
def _index_texts(*texts: str) -> DocumentIndex:
    return DocumentIndex({f"source {number}": text for number, text in enumerate(texts, 1)})


def index_sources(record: dict[str, Any]) -> DocumentIndex:
    return _index_texts(*record.get("sources") or [record["text"]])


def extract_overlapping_claims(record: dict[str, Any], spans: Sequence[Span]) -> list[Claim]:
    """Return the check-worthy claims of the record's answer that overlap any of `spans`."""
    names = tuple(index_sources(record).names)
    claims = _extract_claims_cached(get_answer(record), question=record.get("question"), source_names=names)
    return [
        claim
        for claim in claims
        if claim.is_checkworthy and any(claim.span[0] < end and start < claim.span[1] for start, end in spans)
    ]
