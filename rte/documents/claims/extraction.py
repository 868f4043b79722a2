"""Splitting of an answer into claims that can be judged independently."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import batched
from typing import Any

from rte.core import progress
from rte.core.judgment import Span
from rte.core.markup import has_words
from rte.documents.claims import citations, code_blocks, detection, literals, pronouns, short_answers, user_facts
from rte.documents.claims.claim import Claim
from rte.documents.claims.detection import Form, Role
from rte.documents.claims.table_cells import CROSS_MARKS, format_cell_sentence
from rte.documents.segmentation import Cell, Segment, SegmentType, segment_markdown
from rte.nlp import grammar, lexicon
from rte.nlp.dependency_tree import VERB_POS_TAGS
from rte.nlp.parsing import Sentence, parse_texts
from rte.nlp.word_lists import WORD_PATTERN, make_word_set

_EMOJI_PATTERN = re.compile("[\U0001f300-\U0001faff\u2705\u274c\u2728\u26a0\u2b50\ufe0f]")
_REFERENCE_HEADING_PATTERN = re.compile(
    r"(?:reference|source|citation|footnote)s?(?: used| cited)?|bibliography", re.IGNORECASE
)
_REFERENCE_ENTRY_PATTERN = re.compile(r"\[\^?\d+\]:? |(?:source|reference)s?: ", re.IGNORECASE)
_PERIOD_PATTERN = re.compile(r"\b(?:Q[1-4]|(?:19|20)\d\d)\b")
_DISCOURSE_LABELS = make_word_set("note answer summary conclusion takeaway important tip tl;dr")
_PARSED_SEGMENT_TYPES = (SegmentType.PROSE, SegmentType.ITEM, SegmentType.HEADING)
_MAX_CROSSED_ITEM_WORDS = 5
_PARSE_BATCH_SIZE = 150


def extract_claims(answer: str, *, question: str | None = None, source_names: Sequence[str] = ()) -> list[Claim]:
    """Split an answer into one claim for each sentence, heading and table cell.

    Args:
        answer: Markdown or plain text.
        question: Used to complete a short answer and to resolve pronouns.
        source_names: The names of the sources, in citation order.

    Returns:
        At least one claim, in answer order, including those that are not check-worthy.
    """
    question = question if question and has_words(question) else None
    claims = list(_ClaimExtractor(answer, question, source_names).iterate_claims()) or [Claim.from_text(answer)]
    facts = user_facts.extract_user_facts(question) if question else ()
    return [
        replace(claim, user_facts=facts)
        if claim.is_short_answer or user_facts.SECOND_PERSON_PATTERN.search(claim.standalone_text)
        else claim
        for claim in claims
    ]


class _ClaimExtractor:
    """The segments of one answer, each with its attribution stripped, its parse tree and its role."""

    def __init__(self, answer: str, question: str | None, source_names: Sequence[str]) -> None:
        self._answer, self._question, self._source_names = answer, question, source_names
        self._markdown = code_blocks.unwrap_answer(answer)
        self._segments = segment_markdown(self._markdown)
        self._stripped: dict[Segment, citations.StrippedClaim] = {}
        parser_inputs = {}
        # An item's inline label ("Payload: ...") is an ancestor that is not in `_segments`.
        for segment in dict.fromkeys(*(*segment.ancestors, segment) for segment in self._segments):
            stripped = self._stripped[segment] = citations.strip_attribution(_strip_decoration(segment), source_names)
            if segment.kind in _PARSED_SEGMENT_TYPES and not citations.is_only_citations(segment.text):
                parser_inputs[segment] = detection.normalize_for_parser(stripped.standalone_text, _get_form(segment))
        self._parses = parses = _parse_with_progress(list(parser_inputs.values()))
        self._trees = {segment: parses[text][0].tree for segment, text in parser_inputs.items() if parses[text]}
        self._roles = {
            segment: detection.predict_role(tree, _get_form(segment)) for segment, tree in self._trees.items()
        }

    def iterate_claims(self) -> Iterator[Claim]:
        checkworthy = list(filter(self._is_checkworthy, self._segments))
        resolved_texts = self._resolve_pronouns(checkworthy)
        for segment in self._segments:
            is_heading = segment.kind is SegmentType.HEADING
            if segment.kind is SegmentType.ROW:
                yield from self._iterate_cell_claims(segment)
            elif segment.kind is SegmentType.CODE and (
                spans := code_blocks.find_commands(self._markdown, segment.span)
            ):
                yield from (
                    self._create_claim(span, f"Run {self._answer[slice(*span)]}", is_command=True) for span in spans
                )
            elif segment not in resolved_texts:
                yield self._create_non_claim(segment, is_heading=is_heading)
            elif segment is checkworthy[0] and (claims := self._expand_short_answer(segment)):
                yield from claims
            else:
                text = self._prepend_context(segment, resolved_texts[segment])
                yield self._create_claim(segment.span, text, self._get_citations(segment), is_heading=is_heading)

    def _create_claim(self, span: Span, text: str, cited: tuple[str, ...] = (), **flags: Any) -> Claim:
        return Claim(span, self._answer[slice(*span)], text, cited=cited, **flags)

    def _create_non_claim(self, part: Segment | Cell, *, is_heading: bool = False) -> Claim:
        return self._create_claim(part.span, part.text, is_checkworthy=False, is_heading=is_heading)

    def _resolve_pronouns(self, segments: Sequence[Segment]) -> dict[Segment, str]:
        context = [self._question] if self._question else []
        sentences = context + [self._stripped[segment].standalone_text for segment in segments]
        return dict(zip(segments, pronouns.resolve_pronouns(sentences, self._parses)[len(context) :], strict=True))

    def _get_citations(self, segment: Segment) -> tuple[str, ...]:
        """Return the sources that `segment` cites, or else those of its nearest ancestor that cites any."""
        candidates = (self._stripped[candidate].cited for candidate in (segment, *reversed(segment.ancestors)))
        return next(filter(None, candidates), ())

    def _is_checkworthy(self, segment: Segment) -> bool:
        """Apply the detector. Structure can only add claims: it supplies the meaning of a fragment."""
        if (role := self._roles.get(segment)) is None:
            return False
        if role is Role.CLAIM or _get_form(segment) is not Form.SENTENCE or segment.text.endswith("?"):
            return role is Role.CLAIM
        if short_answers.POLAR_PATTERN.match(segment.text) or literals.has_literal(self._answer[slice(*segment.span)]):
            return True
        is_sole_reply = self._question is not None and len(self._segments) == 1
        return not self._is_clause(segment) and (is_sole_reply or segment.kind is SegmentType.ITEM)

    def _is_clause(self, segment: Segment) -> bool:
        tree = self._trees.get(segment)
        return tree is not None and (grammar.is_clause(tree) or (grammar.is_imperative(tree) and " " in segment.text))

    def _prepend_context(self, segment: Segment, text: str) -> str:
        """Prefix `text` with the headings and lead-ins that `segment` depends on."""
        for ancestor in reversed(segment.ancestors):
            prefix = self._select_context(segment, ancestor).rstrip(":. ")
            if prefix and prefix.casefold() not in text.casefold():
                text = f"{text}." if text[-1].isalnum() else text  # models score a fragment higher with a full stop
                is_continued = ancestor is segment.ancestors[-1] and self._is_continued_by(ancestor, segment)
                text = f"{prefix} {_lowercase_first_word(text)}" if is_continued else f"{prefix}: {text}"
        return text

    def _select_context(self, segment: Segment, ancestor: Segment) -> str:
        """Return the part of `ancestor` whose omission could change the meaning of `segment`, or ""."""
        if (role := self._roles.get(ancestor)) is None:
            return ""
        text, words = self._stripped[ancestor].standalone_text, self._trees[ancestor].list_words()
        is_standalone = self._is_clause(segment) or segment.kind is SegmentType.ROW
        needs_subject = not is_standalone or pronouns.PRONOUN_PATTERN.match(segment.text) is not None
        if role is Role.NONE:  # a title contributes its period, and its names to a segment that lacks a subject
            names = [word.text for word in words if word.pos == "PROPN" and needs_subject]
            return " ".join(dict.fromkeys(names + _PERIOD_PATTERN.findall(text)))
        if role is Role.CLAIM:  # it is checked by itself
            return "" if is_standalone else text
        if needs_subject or segment.kind is not SegmentType.PROSE or ancestor.kind is not SegmentType.HEADING:
            return text
        is_restrictive = any(word.pos in ("PROPN", "NUM") or word.lower in lexicon.NEGATIONS for word in words)
        return text if is_restrictive else ""

    def _is_continued_by(self, lead_in: Segment, item: Segment) -> bool:
        """Check whether `item` is the missing complement of `lead_in`, as in "Staff receive:" and "A laptop"."""
        if item.kind is not SegmentType.ITEM or _get_form(lead_in) is not Form.LEAD_IN or ":" in item.text:
            return False
        words = [word for word in self._trees[lead_in].list_words() if word.pos != "PUNCT"]
        lacks_complement = len(words) > 1 and words[-1].pos in (*VERB_POS_TAGS, "ADP", "PART")
        is_complete = item not in self._trees or grammar.is_clause(self._trees[item])
        lacks_complement &= not any(word.tag.startswith("W") for word in words)  # "what it excludes:" has its object
        return lacks_complement and self._roles[lead_in] is Role.CONTEXT and not is_complete

    def _iterate_cell_claims(self, row: Segment) -> Iterator[Claim]:
        """Yield a claim for each cell, as a sentence that names its row and its column."""
        if not row.cells:
            return
        key_cell, *value_cells = row.cells
        values = [citations.strip_attribution(cell.text, self._source_names) for cell in value_cells]
        texts = [
            format_cell_sentence(key_cell, cell.column, value)
            for cell, (value, _) in zip(value_cells, values, strict=True)
        ]
        if not value_cells or (not any(texts) and len(key_cell.text.split()) > 1):  # no other claim includes the key
            yield self._create_claim(key_cell.span, self._prepend_context(row, f"{key_cell.column}: {key_cell.text}"))
        elif has_words(key_cell.text):
            yield self._create_non_claim(key_cell)
        for cell, text, (_, cited) in zip(value_cells, texts, values, strict=True):
            if text:
                yield self._create_claim(cell.span, self._prepend_context(row, text), cited)
            elif has_words(cell.text):
                yield self._create_non_claim(cell)

    def _expand_short_answer(self, segment: Segment) -> list[Claim]:
        """Return the claims of a first sentence that is incomplete without the question, or [] for any other."""
        if segment.kind is not SegmentType.PROSE or _get_form(segment) is not Form.SENTENCE:
            return []
        question, (text, cited) = self._question, self._stripped[segment]
        if (reply := short_answers.POLAR_PATTERN.match(text)) is None:
            if question is None or self._is_clause(segment) or not short_answers.is_short_phrase(text, question):
                return []
            return [self._create_reply(segment.span, short_answers.complete_short_answer(question, text), cited)]
        statement = short_answers.complete_polar_answer(question, is_yes=bool(reply["yes"])) if question else None
        remainder = text[reply.end() :].lstrip(",.!;:–—- ")
        if short_answers.is_elliptical(remainder):
            return [self._create_reply(segment.span, statement, cited)]
        if statement is None:
            return []
        # "Yes, it moved in 2006" makes two claims: the reply and the remainder.
        sentence = self._create_claim(segment.span, text)
        remainder_span = sentence.locate_span((len(text) - len(remainder), len(text)))[0], segment.span[1]
        return [
            self._create_reply(sentence.locate_span(reply.span()), statement, ()),
            self._create_claim(remainder_span, pronouns.resolve_pronouns([statement, remainder])[1], cited),
        ]

    def _create_reply(self, span: Span, statement: str | None, cited: tuple[str, ...]) -> Claim:
        text = statement or f"{self._question or ''} {self._answer[slice(*span)]}".strip()
        return self._create_claim(span, text, cited, is_short_answer=True, is_incomplete=statement is None)


def _get_form(segment: Segment) -> Form:
    if segment.kind is SegmentType.HEADING:
        return Form.HEADING
    if segment.is_list_header or segment.text.endswith(":"):
        return Form.LEAD_IN
    is_reference = any(_REFERENCE_HEADING_PATTERN.fullmatch(ancestor.context_text) for ancestor in segment.ancestors)
    return Form.REFERENCE if is_reference or _REFERENCE_ENTRY_PATTERN.match(segment.text) else Form.SENTENCE


def _lowercase_first_word(text: str) -> str:
    first_word, space, remainder = text.partition(" ")
    return (
        detection.normalize_for_parser(first_word if len(first_word) > 1 else first_word.lower(), Form.HEADING)
        + space
        + remainder
    )


def _parse_with_progress(sentences: list[str]) -> dict[str, list[Sentence]]:
    if len(sentences) <= _PARSE_BATCH_SIZE:
        return parse_texts(sentences)
    parses = {}
    with progress.track_task("Finding the claims", len(sentences)) as advance:
        for batch in batched(sentences, _PARSE_BATCH_SIZE, strict=False):
            parses.update(parse_texts(batch))
            advance(len(batch))
    return parses


def _strip_decoration(segment: Segment) -> str:
    """Remove emoji and a discourse label such as "Note:". A cross mark before a short item becomes a negation."""
    text = segment.text
    if segment.kind is SegmentType.ITEM and text[:1] in CROSS_MARKS and len(text.split()) <= _MAX_CROSSED_ITEM_WORDS:
        is_negated = any(word.lower() in lexicon.NEGATIONS for word in WORD_PATTERN.findall(text))
        text = text[1:] if is_negated else f"No {text[1:].strip()}"
    text = _EMOJI_PATTERN.sub("", text).strip()
    label, _, body = text.partition(": ")
    if label.lower() in _DISCOURSE_LABELS and has_words(body):
        return body
    return text if has_words(text) else segment.text
