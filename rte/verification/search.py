"""Search for the statements of a collection that entail or contradict a hypothesis."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple, override

import numpy as np

from rte.core import limits
from rte.core.errors import InputError
from rte.core.judgment import Judgment, Span
from rte.core.pair import Label, Pair, ThreeWay, require_words
from rte.core.results import BaseResult
from rte.documents.bm25 import SentenceIndex
from rte.documents.claims import pronouns
from rte.documents.passages import DocumentIndex, SourceSpan
from rte.inference.engine import Engine
from rte.nlp.word_lists import NAME_PATTERN, WORD_PATTERN

DEFAULT_CANDIDATE_COUNT = 15

_MAX_CANDIDATES = 10_000
_MIN_TOPIC_OVERLAP = 0.5  # fraction of the hypothesis's content words
_ANTECEDENT_WINDOW = 3  # preceding statements
_MAX_WINDOWS = 4  # per query
_MAX_WINDOW_DISTANCE = 2  # between the indexes of a window's first and last statement


@dataclass(frozen=True)
class SearchHit:
    """A statement that was judged against a hypothesis, or consecutive statements that entail it only together.

    Attributes:
        document: The name of its document.
        text: The document's characters in `span`.
        span: Character offsets in the document.
        score: The entailment score, from 0 to 1.
        label: The two-way label.
        three_way: The three-way label, if the system has one.
        context: The previous and the next statement as plain text, each "" at a document boundary.
        confidence: The confidence in its verdict: for a contradiction, the probability of contradiction.
        judged_as: The standalone text that the system judged.
        page: The page number, from 1, or None if the document has no pages.
        display_text: The statement as plain text, with its column names, lead-in or speaker.
    """

    document: str
    text: str
    span: Span
    score: float
    label: Label
    three_way: ThreeWay | None
    context: tuple[str, str]
    confidence: float
    judged_as: str
    page: int | None = None
    display_text: str = ""


@dataclass(frozen=True)
class QueryResult:
    """The result for one hypothesis.

    Attributes:
        hypothesis: The query.
        hits: The judged statements, by descending score.
        contradictions: The on-topic statements that contradict it, by descending confidence.
        judged: The number of statements judged.
    """

    hypothesis: str
    hits: tuple[SearchHit, ...]
    contradictions: tuple[SearchHit, ...]
    judged: int

    @property
    def entailing(self) -> list[SearchHit]:
        """The hits that entail the hypothesis."""
        return [hit for hit in self.hits if hit.label == "entailment"]


@dataclass(frozen=True, repr=False)
class SearchResults(BaseResult):
    """The results of a search.

    Attributes:
        system: The name of the system.
        results: One for each hypothesis, in input order.
        sentences: The number of statements in the collection.
        unreadable: A message for each file or row of the collection that could not be read.
    """

    system: str
    results: tuple[QueryResult, ...]
    sentences: int
    unreadable: tuple[str, ...]

    @property
    def hits(self) -> tuple[SearchHit, ...]:
        """The hits of the first hypothesis."""
        return self.results[0].hits

    @override
    def summarize(self) -> str:
        hit_count = sum(len(result.entailing) for result in self.results)
        return f"{hit_count:,} entailing hits for {len(self.results):,} hypotheses, in {self.sentences:,} sentences"

    @override
    def to_records(self) -> list[dict[str, Any]]:
        field_names = ("document", "page", "text", "label", "three_way", "score")
        records = []
        for result in self.results:
            for hit in dict.fromkeys(result.hits + result.contradictions):
                fields = {name: getattr(hit, name) for name in field_names} | {"text": hit.display_text}
                records.append({"hypothesis": result.hypothesis, **fields})
        return records

    def to_dict(self) -> dict[str, Any]:
        """Convert the results to JSON-serialisable values.

        Returns:
            Every field, with results and hits as nested dictionaries.
        """
        return asdict(self)


class Candidate(NamedTuple):
    """A retrieved statement.

    Attributes:
        sentence_index: Its index in the collection.
        is_on_topic: Whether it has the hypothesis's first content word, which is usually the topic, or half of its
            content words and one of its names.
    """

    sentence_index: int
    is_on_topic: bool


def validate_query(hypotheses: Sequence[str], *, top: int | None, candidate_count: int) -> None:
    """Validate the arguments of a search.

    Args:
        hypotheses: The queries.
        top: The maximum number of hits for each query, or None for no limit.
        candidate_count: The number of statements to judge for each query.

    Raises:
        InputError: There is no hypothesis, one is empty or too long, or `top` or `candidate_count` is out of range.
    """
    if not hypotheses:
        raise InputError("There is no hypothesis to search for.")
    for position, hypothesis in enumerate(hypotheses, 1):
        name = f"hypothesis number {position}" if len(hypotheses) > 1 else "hypothesis"
        require_words(hypothesis, name, max_characters=limits.MAX_HYPOTHESIS_CHARACTERS)
    if not 1 <= candidate_count <= _MAX_CANDIDATES:
        raise InputError(f"candidates must be from 1 to {_MAX_CANDIDATES:,}, got {candidate_count}.")
    if top is not None and top < 1:
        raise InputError(f"top must be at least 1, got {top}.")


def retrieve_candidates(sources: DocumentIndex, hypothesis: str, count: int) -> list[Candidate]:
    """Retrieve the statements to judge for a hypothesis.

    Args:
        sources: The collection.
        hypothesis: The query.
        count: The maximum number of candidates.

    Returns:
        Statements by descending BM25 score. Each is followed by its next statement if that has a pronoun.
    """
    retrieved = sources.index.retrieve(hypothesis)
    scores = retrieved.scores
    min_score = np.partition(scores, -count)[-count] if len(scores) > count else 0
    rows = np.flatnonzero(scores >= min_score)
    rows = rows[np.argsort(-scores[rows], kind="stable")[:count]]

    on_topic = {}
    for index, weights in zip(retrieved.sentence_indexes[rows].tolist(), retrieved.weights[rows], strict=True):
        overlaps = (weights > 0).mean() >= _MIN_TOPIC_OVERLAP and _shares_proper_name(sources, index, hypothesis)
        on_topic[index] = bool(weights[0] or overlaps) and not _is_unrelated_list_item(sources, index, hypothesis)
    selected: dict[int, bool] = {}
    for index, is_on_topic in on_topic.items():
        selected.setdefault(index, is_on_topic)
        next_text = _get_statement_text(sources, index + 1) if _is_in_same_document(sources, index + 1, index) else ""
        if pronoun := pronouns.PRONOUN_PATTERN.search(next_text):  # an initial pronoun continues the topic
            selected[index + 1] = on_topic.get(index + 1, False) or (is_on_topic and pronoun.start() == 0)
    return [Candidate(index, is_on_topic) for index, is_on_topic in selected.items()][:count]


def judge_candidates(
    engine: Engine, sources: DocumentIndex, hypothesis: str, candidates: Sequence[Candidate], *, top: int | None = None
) -> QueryResult:
    """Judge each candidate separately, then the best ones with the neighbours that have other words of the hypothesis.

    Args:
        engine: The system and its settings.
        sources: The collection.
        hypothesis: The query.
        candidates: From `retrieve_candidates`.
        top: The maximum number of hits, and of contradictions. None keeps all.

    Returns:
        The ranked hits and contradictions.

    Raises:
        ResourceError: A required model is unavailable.
    """

    def judge_windows(windows: Sequence[range]) -> dict[range, SearchHit]:
        judgments = engine.judge_pairs([Pair(premise, hypothesis) for premise in _build_premises(sources, windows)])
        return {
            window: _create_hit(sources, window, judgment) for window, judgment in zip(windows, judgments, strict=True)
        }

    hit_by_window = judge_windows([_to_window(candidate.sentence_index) for candidate in candidates])
    entailing = {window.start for window, hit in hit_by_window.items() if hit.label == "entailment"}
    is_voting = len(engine.system.spec.voters) > 1  # word overlap would accept any two statements that share the words
    windows = [] if is_voting else _select_windows(sources, hypothesis, candidates)
    for window, hit in judge_windows(list(filter(entailing.isdisjoint, windows))).items():
        if hit.label != "entailment":
            continue
        # A window is a hit only if none of its statements is one, so that it never repeats one statement's verdict.
        members = judge_windows([member for member in map(_to_window, window) if member not in hit_by_window])
        if member_hits := {member: hit for member, hit in members.items() if hit.label == "entailment"}:
            hit_by_window |= member_hits
        else:
            hit_by_window = {other: hit for other, hit in hit_by_window.items() if other.start not in window} | {
                window: hit
            }
    hits = list(hit_by_window.values())
    # Models label unrelated sentences as contradictions, so only on-topic ones are reported.
    on_topic = {candidate.sentence_index for candidate in candidates if candidate.is_on_topic}
    on_topic_hits = [hit for window, hit in hit_by_window.items() if window.start in on_topic]
    contradictions = [hit for hit in on_topic_hits if hit.three_way == "contradiction"]
    hits.sort(key=lambda hit: -hit.score)
    contradictions.sort(key=lambda hit: -hit.confidence)
    return QueryResult(hypothesis, tuple(hits[:top]), tuple(contradictions[:top]), len(candidates))


def _to_window(sentence_index: int) -> range:
    return range(sentence_index, sentence_index + 1)


def _select_windows(sources: DocumentIndex, hypothesis: str, candidates: Sequence[Candidate]) -> list[range]:
    """Extend the best candidates to the nearby statement that adds most BM25 weight. The windows are disjoint."""
    retrieved = sources.index.retrieve(hypothesis)
    coverage_by_window: dict[range, float] = {}
    for index, _ in candidates:
        bounds = index - _MAX_WINDOW_DISTANCE, index + _MAX_WINDOW_DISTANCE + 1
        rows = slice(*np.searchsorted(retrieved.sentence_indexes, bounds))
        weights_by_index = dict(zip(retrieved.sentence_indexes[rows].tolist(), retrieved.weights[rows], strict=True))
        weights = weights_by_index.get(index, np.zeros(retrieved.weights.shape[1]))
        for neighbor in sorted(weights_by_index, key=lambda neighbor: abs(neighbor - index)):
            added_weight = weights_by_index[neighbor][weights == 0].sum()
            if added_weight and _is_in_same_document(sources, neighbor, index):
                window = range(min(index, neighbor), max(index, neighbor) + 1)
                coverage_by_window.setdefault(window, weights.sum() + added_weight)
    windows: list[range] = []
    for window in sorted(coverage_by_window, key=coverage_by_window.__getitem__, reverse=True):
        if len(windows) < _MAX_WINDOWS and all(set(window).isdisjoint(other) for other in windows):
            windows.append(window)
    return windows


def _is_unrelated_list_item(sources: DocumentIndex, index: int, hypothesis: str) -> bool:
    """Check whether a list item matches only through its header. Models read one item as a denial of the others."""
    if not sources.get_statement(index).is_item:
        return False
    item_index = SentenceIndex.build([sources.get_text(sources.get_sentence_span(index))])
    return not len(item_index.retrieve(hypothesis).sentence_indexes)


def _shares_proper_name(sources: DocumentIndex, index: int, hypothesis: str) -> bool:
    """Check whether a statement has a name from `hypothesis`. True if `hypothesis` has no names."""
    names = {name.lower() for name in NAME_PATTERN.findall(hypothesis)}
    return not names or not names.isdisjoint(WORD_PATTERN.findall(_get_statement_text(sources, index).lower()))


def _is_in_same_document(sources: DocumentIndex, neighbor: int, index: int) -> bool:
    is_valid = 0 <= neighbor < len(sources.sentences)
    return is_valid and sources.get_document_index(neighbor) == sources.get_document_index(index)


def _get_statement_text(sources: DocumentIndex, index: int) -> str:
    return sources.get_statement(index).standalone_text


def _build_premises(sources: DocumentIndex, windows: Sequence[range]) -> list[str]:
    """Join each window's statements. The first has its heading prepended and its first pronoun resolved."""
    contexts = []
    for index in (window.start for window in windows):
        distance = _ANTECEDENT_WINDOW if pronouns.PRONOUN_PATTERN.search(_get_statement_text(sources, index)) else 0
        context = [other for other in range(index - distance, index + 1) if _is_in_same_document(sources, other, index)]
        contexts.append([_get_statement_text(sources, other) for other in context])
    premises = []
    for window, text in zip(windows, pronouns.resolve_last_sentences(contexts), strict=True):
        continuation = [sources.get_statement(index).prepend_heading() for index in window[1:]]
        premises.append(" ".join([sources.get_statement(window.start).prepend_heading(text), *continuation]))
    return premises


def _create_hit(sources: DocumentIndex, window: range, judgment: Judgment) -> SearchHit:
    def get_neighbor_text(neighbor: int) -> str:
        exists = _is_in_same_document(sources, neighbor, window.start)
        return _get_statement_text(sources, neighbor) if exists else ""

    first, last = sources.get_sentence_span(window.start), sources.get_sentence_span(window[-1])
    source_span = SourceSpan(first.document, (first.span[0], last.span[1]))
    confidence = judgment.score if judgment.label == "entailment" else 1 - judgment.score
    if judgment.three_way == "contradiction":
        confidence = judgment.probabilities["contradiction"]
    return SearchHit(
        document=source_span.document,
        text=sources.get_text(source_span),
        span=source_span.span,
        score=judgment.score,
        label=judgment.label,
        three_way=judgment.three_way,
        context=(get_neighbor_text(window.start - 1), get_neighbor_text(window.stop)),
        confidence=confidence,
        judged_as=judgment.pair.text,
        page=sources.get_page_number(source_span),
        display_text=" ".join(sources.get_statement(index).display_text for index in window),
    )
