"""Explains an `Analysis` to the user: the classifier's decision path, the word matches, and questions on the text."""

import math
from typing import NamedTuple

from rte.core import rounding
from rte.core.judgment import Match, Span
from rte.nlp.dependency_tree import format_phrase
from rte.nlp.propositions.question_generation import Question, generate_questions, make_polar_question
from rte.systems.base import CONFIDENCE, SystemOutput
from rte.systems.commitments.alignment import AlignedPair, Alignment
from rte.systems.commitments.features import FEATURES, MIN_MATCH_STRENGTH, Feature
from rte.systems.commitments.literal_support import is_stated_in_text
from rte.systems.commitments.mismatches import find_first_conflict
from rte.systems.commitments.model import COLUMNS, SUPPORT, Split
from rte.systems.commitments.pipeline import Analysis
from rte.systems.commitments.premise_selection import find_weakest_result

_MAX_LISTED_PENALTIES = 3
_MIN_LISTED_PENALTY = 0.1  # in log-odds
_MIN_DECISIVE_SUPPORT = 0.5  # in log-odds


def describe_decision_path(analysis: Analysis) -> list[str]:
    """Describe how the classifier reached its confidence.

    Args:
        analysis: The result for one pair.

    Returns:
        A sentence for each NLI result or, for the tree, for each step from the deciding pair's features to its leaf.
    """
    if analysis.nli_results:
        return [
            f"Given “{premise.text}”, the model's confidence in “{commitment.text}” is {entailment:.2f}."
            for commitment, premise, entailment, _ in analysis.nli_results
        ]
    values = dict(zip(COLUMNS, analysis.feature_rows[analysis.deciding_index].tolist(), strict=True))
    steps = [
        f"The text matches {values['aligned']:.0%} of the commitment's words, and keeps {values['structure']:.0%} of "
        "the links between them."
    ]
    if penalties := _describe_penalties(values, analysis.classifier.support_weights):
        steps.append(f"Against it: {penalties}.")
    direction = "for" if values[SUPPORT] > 0 else "against"
    summary = "are mixed" if abs(values[SUPPORT]) < _MIN_DECISIVE_SUPPORT else f"speak {direction} it"
    steps.append(f"Weighed together, the signs {summary}.")

    node, bounds_by_feature = analysis.classifier.tree, dict[str, dict[str, float]]()
    while isinstance(node, Split):
        is_low = values[node.feature] <= node.threshold
        if node.feature != SUPPORT:
            bounds_by_feature.setdefault(node.feature, {})["at most" if is_low else "above"] = node.threshold
        node = node.low if is_low else node.high
    steps += [_describe_split(FEATURES[name], values[name], bounds) for name, bounds in bounds_by_feature.items()]
    leaf_description = f"The tree's leaf holds {node.cases:,} training pairs like this one"
    return [*steps, f"{leaf_description}, and gives a confidence of {analysis.entailment:.2f}."]


def _describe_split(feature: Feature, value: float, bounds: dict[str, float]) -> str:
    """Describe the tree's tests on one feature. `bounds` maps "above" and "at most" to thresholds."""
    if feature.is_flag:
        return f"The tree {'finds' if value else 'looks in vain for'} this: {feature.description}."
    decimals = rounding.get_display_precision(value, *bounds.values())

    def format_value(number: float) -> str:
        return f"{int(math.expm1(number) + 1e-6)}" if feature.is_logarithm else f"{round(number, decimals):.12g}"

    interval = " and ".join(f"{comparison} {format_value(bound)}" for comparison, bound in sorted(bounds.items()))
    return f"The tree also asks for {feature.description}. It is {format_value(value)}, which is {interval}."


def _describe_penalties(values: dict[str, float], weights: dict[str, float]) -> str:
    """List the negative features that lower the support score most, or return "" if none is significant."""
    contributions = {
        feature.description + ("" if feature.is_flag else f" ({values[name]:.2g})"): contribution
        for name, feature in FEATURES.items()
        if feature.monotonicity < 0 and (contribution := values[name] * weights.get(name, 0)) < -_MIN_LISTED_PENALTY
    }
    return "; ".join(sorted(contributions, key=contributions.__getitem__)[:_MAX_LISTED_PENALTIES])


def build_output(analysis: Analysis) -> SystemOutput:
    """Collect the scores, the word matches and the reasons of a pair.

    Args:
        analysis: The result for one pair. If it has NLI results, they supply the scores and the reasons.

    Returns:
        The system's output, with `analysis` as its detail.
    """
    matches, unmatched = _collect_matches(analysis)
    verdict = find_weakest_result(analysis.nli_results) if analysis.nli_results else analysis
    reasons = describe_decision_path(analysis) if analysis.nli_results else _list_tree_reasons(analysis)
    scores, evidence = (verdict.entailment,), {CONFIDENCE.name: matches}
    return SystemOutput(
        scores, verdict.contradiction, evidence, unmatched, tuple(reasons), analysis.notes, detail=analysis
    )


def _collect_matches(analysis: Analysis) -> tuple[tuple[Match, ...], tuple[Span, ...]]:
    """Return the word matches of each commitment's best aligned pair, and the unmatched spans, in hypothesis order.

    The deciding pair takes precedence for a word that is matched twice.
    """
    alignment, matches = analysis.alignment, dict[Span, Match]()
    for index in (analysis.deciding_index, *analysis.find_best_indexes()):
        for word, text_word in analysis.aligned_pairs[index].word_map.items():
            span, text_span = alignment.hypothesis.get_span(word), alignment.text.get_span(text_word)
            if span and text_span and span not in matches:
                matches[span] = Match((text_span,), (span,), alignment.get_relation(word, text_word).description)
    word_weights = zip(alignment.hypothesis.words, alignment.weights, strict=True)
    required_spans = {span for word, weight in word_weights if weight and (span := alignment.hypothesis.get_span(word))}
    return tuple(matches[span] for span in sorted(matches)), tuple(sorted(required_spans - matches.keys()))


class QuestionAnswer(NamedTuple):
    """A question generated from the hypothesis, with the text's answer."""

    question: Question
    text_answer: str | None
    """The text's answer, or None if it gives none."""
    agrees: bool | None
    """None if the classifier accepts the commitment, but the text neither states it nor answers differently."""


def generate_and_answer_questions(
    analysis: Analysis, aligned_pair_index: int, *, is_supported: bool
) -> list[QuestionAnswer]:
    """Generate questions from a hypothesis commitment and answer them from the text.

    A question and its answer together express the whole commitment, so no answer agrees unless the text states it.

    Args:
        analysis: The result for one pair.
        aligned_pair_index: An index into `analysis.aligned_pairs`.
        is_supported: Whether the classifier accepts the commitment.

    Returns:
        One entry per wh-question, preceded by the polar question unless the commitment is accepted and stated.
    """
    alignment, pair = analysis.alignment, analysis.aligned_pairs[aligned_pair_index]
    questions = generate_questions(pair.hypothesis_commitment.tree)
    if is_supported and is_stated_in_text(alignment, pair.hypothesis_index):
        return [QuestionAnswer(question, question.answer, agrees=True) for question in questions]
    conflict = find_first_conflict(alignment, pair)
    text_answers = [(make_polar_question(pair.hypothesis_commitment.tree), conflict.text_answer if conflict else None)]
    text_answers += [(question, _find_different_answer(alignment, pair, question)) for question in questions]
    return [
        QuestionAnswer(question, text_answer, agrees=None if is_supported and not text_answer else False)
        for question, text_answer in text_answers
    ]


def explain_question_verdict_conflict(analysis: Analysis, aligned_pair_index: int, *, is_supported: bool) -> str:
    """Explain why the results of `generate_and_answer_questions` differ from the classifier's verdict.

    Args:
        analysis: The result for one pair.
        aligned_pair_index: An index into `analysis.aligned_pairs`.
        is_supported: Whether the classifier accepts the commitment.

    Returns:
        The explanation, or "" if they agree.
    """
    pair = analysis.aligned_pairs[aligned_pair_index]
    is_stated = is_stated_in_text(analysis.alignment, pair.hypothesis_index)
    if is_stated == is_supported:
        return ""
    if is_stated:
        return "The text states this commitment, but the classifier's confidence is below the cut-off."
    if conflict := find_first_conflict(analysis.alignment, pair):
        return (
            f"The classifier accepts this commitment despite a conflict. {conflict.message} The verdict weighs the "
            "whole alignment, so either it or the parse may be wrong."
        )
    return (
        "The classifier accepts this commitment because it aligns well, but the text does not state it in the same "
        "words and roles, so no answer is confirmed."
    )


def _find_different_answer(alignment: Alignment, pair: AlignedPair, question: Question) -> str | None:
    """Return the text's phrase in the queried role, quoted, if it differs and the remaining words all match."""
    graph, text_graph, predicate = pair.hypothesis_commitment.graph, pair.text_commitment.graph, pair.predicate_match
    if predicate in text_graph.uncertain or (predicate in text_graph.negated) != bool(graph.negated):
        return None
    answer_words = set(question.argument.list_words())
    context = (word for word in graph.nodes if word not in answer_words and word in alignment.hypothesis.word_indexes)
    if any(alignment.get_match_strength(pair, word) <= MIN_MATCH_STRENGTH for word in context):
        return None
    roles = {edge.role for edge in graph.edges if edge.head is graph.predicate and edge.dependent in answer_words}
    text_nodes = {node.word: node for node in pair.text_commitment.tree.walk()}
    for head, dependent, role in text_graph.edges:
        if head is predicate and role in roles and dependent in text_nodes:
            answer = format_phrase(text_nodes[dependent])
            return None if f" {answer.casefold()} " in f" {question.answer.casefold()} " else f"“{answer}”"
    return None


def _describe_failed_question(analysis: Analysis) -> str:
    """Describe the most probable question that the text answers differently or, failing that, the polar question."""
    polar_answer, *wh_answers = generate_and_answer_questions(analysis, analysis.deciding_index, is_supported=False)
    different_answers = [answer for answer in wh_answers if answer.text_answer]
    answer = max(different_answers, key=lambda answer: answer.question.probability, default=polar_answer)
    text_clause = f"the text says {answer.text_answer}" if answer.text_answer else "the text leaves it unanswered"
    return f"{answer.question.question} The hypothesis says “{answer.question.answer}”; {text_clause}."


def _list_tree_reasons(analysis: Analysis) -> list[str]:
    """Describe the deciding commitments, the decision path, and any failed question or overridden conflict."""
    pair = analysis.aligned_pairs[analysis.deciding_index]
    subject = "least supported commitment" if len(analysis.alignment.hypothesis.commitments) > 1 else "commitment"
    reasons = [
        f"The hypothesis's {subject} is “{pair.hypothesis_commitment.text}”",
        f"Its best match in the text is “{pair.text_commitment.text}” ({pair.text_commitment.rule})",
        *describe_decision_path(analysis),
    ]
    if analysis.entailment < CONFIDENCE.cutoff:
        reasons.append(_describe_failed_question(analysis))
    elif conflict := find_first_conflict(analysis.alignment, pair):
        reasons.append(f"The confidence is this high despite a conflict. {conflict.message}")
    return reasons
