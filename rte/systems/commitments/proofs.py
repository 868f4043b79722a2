"""Finds the steps that prove an entailment."""

from collections.abc import Sequence

from rte.core.judgment import ProofStep, Span, merge_spans
from rte.core.pair import Pair
from rte.nlp.parsing import parse_texts
from rte.nlp.propositions import parts
from rte.nlp.propositions.extraction import Commitment, extract_commitments
from rte.systems.base import System
from rte.systems.commitments.alignment import Alignment, CommitmentSet
from rte.systems.commitments.pipeline import Analysis
from rte.systems.commitments.premise_selection import Premise, find_accepted_premises, select_premises


def find_proof_with_model(nli_system: System, pair: Pair, cutoff: float) -> list[ProofStep]:
    """Prove the simple parts of a hypothesis or, since a part can assert more than its sentence, the whole sentences.

    Args:
        nli_system: A system with a single confidence score.
        pair: An entailment.
        cutoff: The lowest score that accepts a step.

    Returns:
        The accepted steps, or [] if there is no proof.

    Raises:
        ResourceError: The spaCy model, WordNet or the system's model is unavailable.
    """
    parses = parse_texts([pair.text, pair.hypothesis])
    text = CommitmentSet.from_text(extract_commitments(pair.text, parses[pair.text], {}))
    hypothesis = extract_commitments(pair.hypothesis, parses[pair.hypothesis], {})
    for goals in dict.fromkeys(
        [tuple(parts.select_simple_parts(hypothesis)), tuple(hypothesis.list_sentence_commitments())]
    ):
        alignment = Alignment(text, CommitmentSet(hypothesis, list(goals)))
        queries = {goal: select_premises(alignment, index) for index, goal in enumerate(goals)}
        results = find_accepted_premises(nli_system, queries, cutoff).values()
        if all(result.entailment >= cutoff for result in results):
            return [build_step(alignment, result.commitment, result.premise, result.entailment) for result in results]
    return []


def find_proof_with_tree(analysis: Analysis) -> list[ProofStep]:
    """Prove each simple part of a hypothesis with the tree's best candidate for it.

    Args:
        analysis: The tree system's result for an entailment.

    Returns:
        A step for each part.
    """
    alignment, best_pairs, scores = analysis.alignment, {}, {}
    for index in analysis.find_best_indexes():
        commitment = analysis.aligned_pairs[index].hypothesis_commitment
        best_pairs[commitment], scores[commitment] = analysis.aligned_pairs[index], float(analysis.confidences[index])
    goals = [part for part in parts.select_simple_parts(alignment.hypothesis.extraction) if part in scores]
    return [build_step(alignment, goal, Premise((best_pairs[goal].text_commitment,)), scores[goal]) for goal in goals]


def build_step(alignment: Alignment, commitment: Commitment, premise: Premise, score: float | None) -> ProofStep:
    """Locate a hypothesis commitment and its premise in the pair.

    Args:
        alignment: Contains both.
        commitment: A part of the hypothesis.
        premise: Commitments of the text.
        score: The confidence that `premise` entails `commitment`, if a system judged that.

    Returns:
        A step without a `problem`.
    """
    spans = _locate_commitments(alignment.hypothesis, [commitment])
    text_spans = _locate_commitments(alignment.text, premise.commitments)
    return ProofStep(commitment.text, premise.text, score, spans, text_spans)


def _locate_commitments(side: CommitmentSet, commitments: Sequence[Commitment]) -> tuple[Span, ...]:
    spans = [commitment.span for commitment in commitments if commitment.verbatim]
    words = (*parts.get_commitment_words(commitment) for commitment in commitments if not commitment.verbatim)
    return merge_spans(side.extraction.text, spans + [word.span for word in words if word.span])
