"""Renders the stages of the commitment system's analysis of a pair."""

from collections.abc import Container, Mapping
from typing import NamedTuple

from markupsafe import Markup

from rte.nlp.dependency_tree import Word
from rte.nlp.propositions.extraction import Commitment
from rte.nlp.propositions.semantic_graph import SemanticGraph
from rte.rendering import html
from rte.rendering.highlights import Highlight, split_by_highlights
from rte.systems.commitments import explanation
from rte.systems.commitments.alignment import AlignedPair, CommitmentSet
from rte.systems.commitments.pipeline import Analysis

_MAX_LISTED_COMMITMENTS = 80
_MAX_HEAT_MAP_COLUMNS = 30
_AGREEMENT_LABELS = {True: "✓ the same", None: "? not confirmed"}


class _WordMatch(NamedTuple):
    group: int
    relation: str


class _OutlineNode(NamedTuple):
    text: str
    role: str
    match: _WordMatch | None
    is_missing: bool
    is_negated: bool
    children: list[_OutlineNode]


def format_commitment_id(side: CommitmentSet, commitment: Commitment, prefix: str) -> str:
    """Format the identifier under which `render_commitment_list` lists a commitment.

    Args:
        side: The commitments of the text or of the hypothesis.
        commitment: A member of `side`.
        prefix: "T" or "H".

    Returns:
        The prefix and the 1-based index, as in "T3".
    """
    return f"{prefix}{side.extraction.commitments.index(commitment) + 1}"


def render_commitment_list(analysis: Analysis, side: CommitmentSet, title: str) -> Markup:
    """Render one side of a pair above the list of its commitments.

    Args:
        analysis: Provides the rule weights.
        side: The commitments of the text or of the hypothesis.
        title: Its first letter is the prefix of the commitment ids.

    Returns:
        A card in which hovering over a commitment highlights its source span.
    """
    commitments = side.extraction.commitments[:_MAX_LISTED_COMMITMENTS]
    spans = [commitment.span for commitment in commitments]
    highlights = [Highlight(span, "source of a commitment", group, "faint") for group, span in enumerate(spans)]
    segments = split_by_highlights(side.extraction.text, highlights)
    omitted_count = len(side.extraction.commitments) - len(commitments)
    macros = html.load_macros("commitments")
    return macros.render_commitment_list(title, segments, commitments, omitted_count, analysis.classifier)


def build_heat_map_rows(analysis: Analysis) -> list[dict[str, object]]:
    """Build the chart data for the alignment scores.

    Args:
        analysis: The pair's analysis.

    Returns:
        One record per heat map cell. Rows are the hypothesis commitments. Columns are the text commitments that have
        the highest scores or are in an aligned pair.
    """
    alignment, aligned_pairs, max_rank = analysis.alignment, analysis.aligned_pairs, analysis.classifier.n
    cells = [(pair.hypothesis_index, pair.text_index) for pair in aligned_pairs]
    symbols = {cell: "●" if pair.rank <= max_rank else "○" for cell, pair in zip(cells, aligned_pairs, strict=True)}
    if not analysis.nli_results:
        symbols[cells[analysis.deciding_index]] = "★"
    top_columns = (-alignment.scores.max(axis=0)).argsort()[:_MAX_HEAT_MAP_COLUMNS].tolist()
    columns = sorted({*top_columns, *(pair.text_index for pair in aligned_pairs)})
    return [
        {
            "row": format_commitment_id(alignment.hypothesis, hypothesis_commitment, "H"),
            "column": format_commitment_id(alignment.text, alignment.text.commitments[column], "T"),
            "value": float(alignment.scores[row, column]),
            "mark": symbols.get((row, column), ""),
            "row_text": hypothesis_commitment.text,
            "column_text": alignment.text.commitments[column].text,
        }
        for row, hypothesis_commitment in enumerate(alignment.hypothesis.commitments)
        for column in columns
    ]


def render_graphs(analysis: Analysis, aligned_pair: AlignedPair) -> Markup:
    """Render the semantic graphs of two aligned commitments.

    Args:
        analysis: The pair's analysis.
        aligned_pair: A member of `analysis.aligned_pairs`.

    Returns:
        A card with two nested lists, each rooted at its predicate. Matched nodes have the same number.
    """
    alignment, matches = analysis.alignment, {}
    for group, (hypothesis_word, text_word) in enumerate(aligned_pair.word_map.items()):
        relation = alignment.get_relation(hypothesis_word, text_word)
        matches[hypothesis_word] = matches[text_word] = _WordMatch(group, relation.description)
    text, hypothesis = aligned_pair.text_commitment, aligned_pair.hypothesis_commitment
    panels = [
        ("Text", text.text, _build_outline(text.graph, matches, required_words=())),
        ("Hypothesis", hypothesis.text, _build_outline(hypothesis.graph, matches, alignment.hypothesis.word_indexes)),
    ]
    return html.load_macros("commitments").render_graphs(panels, len(aligned_pair.word_map))


def _build_outline(
    graph: SemanticGraph, matches: Mapping[Word, _WordMatch], required_words: Container[Word]
) -> list[_OutlineNode]:
    """Convert `graph` to a forest. A word with several heads appears under each, with its dependents only once."""
    visited: set[Word] = set()

    def build_node(word: Word, role: str) -> _OutlineNode:
        edges = [] if word in visited else [edge for edge in graph.edges if edge.head is word]
        visited.add(word)
        children = [build_node(edge.dependent, edge.role) for edge in edges]
        is_missing = word in required_words and word not in matches
        is_negated = word is graph.predicate and word in graph.negated
        return _OutlineNode(word.text, role, matches.get(word), is_missing, is_negated, children)

    root_candidates = (graph.predicate, *(edge.head for edge in graph.edges), *graph.nodes)
    return [build_node(word, "") for word in root_candidates if word is not None and word not in visited]


def render_questions(analysis: Analysis, index: int, *, is_supported: bool) -> Markup:
    """Render the questions that a hypothesis commitment answers, with each side's answers.

    Args:
        analysis: The pair's analysis.
        index: An index into `analysis.aligned_pairs`.
        is_supported: Whether the classifier accepts the commitment.

    Returns:
        A table, or a caption if there are no questions, preceded by a note if the answers disagree with `is_supported`.
    """
    rows = []
    for answer in explanation.generate_and_answer_questions(analysis, index, is_supported=is_supported):
        label = _AGREEMENT_LABELS.get(answer.agrees) or f"✗ {answer.text_answer or '(no answer)'}"
        question = answer.question
        rows.append({"question": question.question, "the_hypothesis_says": question.answer, "the_text_says": label})
    placeholder = html.render_caption("This commitment is not a simple clause: it has no questions.")
    table = html.render_table(rows, is_prose=True) or placeholder
    disagreement = explanation.explain_question_verdict_conflict(analysis, index, is_supported=is_supported)
    return html.render_text(disagreement) + table if disagreement else table
