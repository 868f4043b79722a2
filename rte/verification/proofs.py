"""Explanation of a judgment: a proof of an entailment, or the parts of the hypothesis that fail."""

from dataclasses import replace

from rte.core.judgment import Judgment, ProofStep
from rte.core.pair import Pair
from rte.documents.claims.claim import Claim
from rte.documents.passages import DocumentIndex, Passage
from rte.inference import claim_scoring
from rte.inference.engine import Engine
from rte.nlp.sentence_splitting import count_words
from rte.systems.base import System
from rte.systems.commitments import proofs
from rte.systems.commitments.neural_system import NeuralCommitmentSystem
from rte.systems.commitments.pipeline import analyse_pairs
from rte.systems.commitments.tree_system import TreeCommitmentSystem
from rte.systems.custom.base import CustomSystem
from rte.verification.failures import FailureExplainer

_MAX_HYPOTHESIS_WORDS = 200
_CUSTOM_SYSTEM_NOTE = "Your system gives no reason. The workbench's own word alignment suggests this one:"


def explain_judgment(engine: Engine, judgment: Judgment) -> Judgment:
    """Add a proof or the failing steps to a judgment, without changing its label.

    Args:
        engine: The engine that produced `judgment`.
        judgment: The judgment to explain.

    Returns:
        A copy with `proof` for an entailment, or with `failures` otherwise. Both are empty for a voting system, a
        system that cannot score new pairs, and a hypothesis of more than 200 words.

    Raises:
        ResourceError: A required model is unavailable.
    """
    pair, system = judgment.pair, engine.system
    is_provable = judgment.cutoff is not None and system.spec.judges_any_pair
    if not is_provable or count_words(pair.hypothesis) > _MAX_HYPOTHESIS_WORDS:
        return replace(judgment, proof=())
    if judgment.label == "entailment":
        return replace(judgment, proof=_find_proof(system, pair, judgment.cutoff or 0.0))
    sources, claim = DocumentIndex({"": pair.text}), Claim.from_text(pair.hypothesis)
    if not len(sources.sentences):
        return replace(judgment, proof=())
    failing_spans = None
    if system.get_claim_scoring_system().has_token_classifier:
        (claim_score,) = claim_scoring.score_claim_support(system, [(sources, claim)])
        failing_spans = claim_score.failing_spans
    explainer = FailureExplainer(sources, claim, failing_spans, judgment.probabilities.get("contradiction", 0))
    steps = [_map_step_to_source(step, explainer.passage) for step in explainer.build_steps()]
    if isinstance(system, CustomSystem):
        steps = [replace(step, problem=f"{_CUSTOM_SYSTEM_NOTE} {step.problem}") for step in steps]
    return replace(judgment, proof=(), failures=tuple(steps))


def is_valid_at_cutoff(judgment: Judgment, cutoff: float) -> bool:
    """Check whether an explanation remains valid under another cut-off.

    Args:
        judgment: From `explain_judgment`.
        cutoff: The new score threshold.

    Returns:
        True if every proof step still passes. Failures do not depend on the cut-off.
    """
    return all(step.score >= cutoff for step in judgment.proof or () if step.score is not None)


def _find_proof(system: System, pair: Pair, cutoff: float) -> tuple[ProofStep, ...]:
    """Return the proof of an entailment. Any system with one confidence can score the steps."""
    max_words = claim_scoring.get_max_premise_words(system, pair.hypothesis)
    passage = None
    if count_words(pair.text) > max_words:
        _, passage = DocumentIndex({"": pair.text}).retrieve_passages(pair.hypothesis, max_words=max_words)
        pair = Pair(passage.text, pair.hypothesis)
    if isinstance(system, NeuralCommitmentSystem):
        system = system.nli_system
    if isinstance(system, TreeCommitmentSystem):
        steps = proofs.find_proof_with_tree(next(analyse_pairs([pair], system.model)))
    else:
        steps = proofs.find_proof_with_model(system, pair, cutoff)
    return tuple(_map_step_to_source(step, passage) if passage else step for step in steps)


def _map_step_to_source(step: ProofStep, passage: Passage) -> ProofStep:
    text_spans = tuple(passage.locate_span(span).span for span in step.in_text)
    conflicting_spans = tuple(passage.locate_span(span).span for span in step.conflicting)
    return replace(step, in_text=text_spans, conflicting=conflicting_spans)
