"""Selection of the source statements behind a claim's score."""

from collections import defaultdict
from collections.abc import Sequence

from rte.core.judgment import Span
from rte.documents.bm25 import extract_content_words
from rte.documents.claims.claim import Claim
from rte.documents.passages import DocumentIndex, SourceSpan
from rte.inference.claim_scoring import ClaimScore
from rte.nlp.word_lists import COMPOUND_WORD_PATTERN
from rte.verification.results import Evidence

_MIN_NEW_WORDS = 2
_MAX_ROW_FIELDS = 8


def build_evidence(sources: DocumentIndex, claim: Claim, statements: Sequence[SourceSpan]) -> tuple[Evidence, ...]:
    """Prepare source statements for display.

    Args:
        sources: The documents that contain them.
        claim: Its words determine which fields of a wide row are shown.
        statements: Their locations.

    Returns:
        One item per statement, in order.
    """
    return tuple(
        Evidence(
            source=statement.document,
            text=sources.get_text(statement),
            span=statement.span,
            page=sources.get_page_number(statement),
            display_text=_elide_fields(sources.get_display_text(statement), claim.standalone_text),
        )
        for statement in statements
    )


def _elide_fields(text: str, claim: str) -> str:
    """Shorten a wide table row to its first field and those that share a word with `claim`."""
    prefix, separator, _ = text.partition(" has ")  # each statement of a long row repeats its key
    first_field, *fields = text.rstrip(".").replace(f". {prefix}{separator}", "; ").split("; ")
    if len(fields) < _MAX_ROW_FIELDS or not all(": " in field for field in fields):
        return text
    words = set(extract_content_words(claim))
    relevant = [field for field in fields if not words.isdisjoint(extract_content_words(field))]
    return "; ".join([first_field, *relevant, "…"]) if relevant else text


def select_statements(sources: DocumentIndex, claim_score: ClaimScore) -> list[SourceSpan]:
    """Select the evidence of a claim.

    Args:
        sources: The documents that the claim was scored against.
        claim_score: The system's output for the claim.

    Returns:
        The statements that the system matched, most relevant first, then those that supply a derivation's operands.
    """
    if not claim_score.output.matches:
        return _select_retrieved_statements(claim_score)
    selected, passage = _select_matched_statements(claim_score), claim_score.first_pass.passage
    indexes = (*sources.find_overlapping_sentences(statement) for statement in selected)
    if any(sources.get_statement(index).is_heading for index in indexes):  # the other matches may be of another section
        selected = _select_retrieved_statements(claim_score)
    derivation_words = {*COMPOUND_WORD_PATTERN.findall(derivation.sentence) for derivation in passage.derivations}
    numbers = {word for word in derivation_words if any(map(str.isdigit, word))}
    for statement, text, _ in passage.parts:
        if statement not in selected and numbers.intersection(COMPOUND_WORD_PATTERN.findall(text)):
            selected.append(statement)
    return selected


def _select_matched_statements(claim_score: ClaimScore) -> list[SourceSpan]:
    """Rank statements by matched claim spans. With word-level matches, omit those that add under `_MIN_NEW_WORDS`."""
    claim_spans: defaultdict[SourceSpan, set[Span]] = defaultdict(set)
    claim_length, is_word_level = len(claim_score.claim.standalone_text.strip()), True
    for passage, output in claim_score.passage_scores:
        for match in (*matches for matches in output.matches.values()):
            if statement := passage.find_statement(match.text[0]):
                claim_spans[statement].update(match.hypothesis)
                is_word_level &= sum(end - start for start, end in match.hypothesis) < claim_length
    selected: list[SourceSpan] = []
    covered: set[Span] = set()
    for statement, spans in sorted(claim_spans.items(), key=lambda item: -len(item[1])):
        if not selected or not is_word_level or len(spans - covered) >= _MIN_NEW_WORDS:
            selected.append(statement)
            covered |= spans
    return selected


def _select_retrieved_statements(claim_score: ClaimScore) -> list[SourceSpan]:
    """Select the scored statements that cover the claim's words, without using matches."""
    scored = claim_score.first_pass.passage.source_spans
    return [statement for statement in claim_score.minimal_passage.source_spans if statement in scored] or scored
