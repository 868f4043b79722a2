"""Evaluates the commitment pipeline with the neural model: premise selection, rule soundness, coverage and proofs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean

import rte
from benchmarks.timing import Row, load_test_pairs
from rte.inference import runner
from rte.inference.engine import create_engine
from rte.inference.output_cache import OutputCache
from rte.nlp.parsing import parse_texts
from rte.nlp.propositions import paraphrases
from rte.nlp.propositions.extraction import extract_commitments
from rte.systems.base import CONFIDENCE, System
from rte.systems.commitments.model import load_default_model
from rte.systems.commitments.pipeline import align_pairs
from rte.systems.commitments.premise_selection import select_premises
from rte.verification import proofs

_MIN_COMMITMENTS_PER_RULE = 20


def _predict_entailment(system: System, pairs: Sequence[rte.Pair]) -> list[bool]:
    table = runner.compute_score_table(system, pairs, cache=OutputCache.open_on_disk())
    return [bool(score >= CONFIDENCE.cutoff) for score in table[:, 0]]


def compare_classifiers() -> Iterator[Row]:
    """Report the neural model's accuracy on RTE-3 test for each way of selecting its premise."""
    pairs, commitment_system = load_test_pairs(), create_engine(classifier="neural").system
    systems = {
        "The whole pair": create_engine("neural").system,
        "Selected commitments": commitment_system,
        "Selected sentences, without extraction": commitment_system.disable_stage("extraction"),
    }
    for name, system in systems.items():
        predictions = zip(_predict_entailment(system, pairs), pairs, strict=True)
        accuracy = fmean(prediction == (pair.label == "entailment") for prediction, pair in predictions)
        yield {"the_model_is_shown": name, "accuracy": accuracy}


def evaluate_soundness() -> Iterator[Row]:
    """Report the fraction of each rule's commitments that the neural model predicts to be entailed by their text."""
    texts = list(dict.fromkeys(pair.text for pair in load_test_pairs()))[::2]
    paraphrase_table = paraphrases.filter_most_reliable(load_default_model().paraphrases)
    rules, pairs = [], []
    for text, sentences in parse_texts(texts).items():
        for commitment in extract_commitments(text, sentences, paraphrase_table).list_distinct():
            if not commitment.verbatim:
                rules.append(commitment.rule)
                pairs.append(rte.Pair(text, commitment.text))
    by_rule: dict[str, list[bool]] = defaultdict(list)
    for rule, is_sound in zip(rules, _predict_entailment(create_engine("neural").system, pairs), strict=True):
        by_rule["all"].append(is_sound)
        by_rule[rule if rules.count(rule) >= _MIN_COMMITMENTS_PER_RULE else "the rarer rules"].append(is_sound)
    for rule, outcomes in sorted(by_rule.items(), key=lambda item: -len(item[1])):
        yield {"rule": rule, "commitments": len(outcomes), "sound": fmean(outcomes)}


def _compute_coverage() -> float:
    """Return the fraction of RTE-3 dev's entailments that one or two commitments of the text prove."""
    pairs = [pair for pair in rte.read_pairs("rte3-dev") if pair.label == "entailment"]
    single_pairs, joined_pairs = [], []
    for pair, alignment in zip(pairs, align_pairs(pairs, {}), strict=True):
        candidates = select_premises(alignment, 0)
        joined_premise = candidates.joined if len(candidates.joined.commitments) == 2 else candidates.best
        single_pairs.append(rte.Pair(candidates.best.text, pair.hypothesis))
        joined_pairs.append(rte.Pair(joined_premise.text, pair.hypothesis))
    system = create_engine("neural").system
    predictions = zip(_predict_entailment(system, single_pairs), _predict_entailment(system, joined_pairs), strict=True)
    return fmean(map(any, predictions))


def evaluate_proofs() -> Iterator[Row]:
    """Report how many predicted entailments have a proof, and how many proof premises are entailed by their text."""
    engine = create_engine("neural")
    judgments = [
        proofs.explain_judgment(engine, judgment)
        for judgment in engine.judge_pairs(load_test_pairs())
        if judgment.label == "entailment"
    ]
    steps = [(judgment.pair.text, step) for judgment in judgments for step in judgment.proof or ()]
    partial_premises = [rte.Pair(text, step.text) for text, step in steps if step.text != " ".join(text.split())]
    proof_rate = fmean(bool(judgment.proof) for judgment in judgments)
    sound_rate = fmean(_predict_entailment(engine.system, partial_premises))
    rates = {
        f"The {len(judgments)} entailments that the model finds on RTE-3 test: with a proof": proof_rate,
        f"Their {len(steps)} steps: whose premise is not the whole text": len(partial_premises) / len(steps),
        "Those premises: entailed by the text, as the model sees it": sound_rate,
        "RTE-3 dev's entailments: proved by one or two commitments": _compute_coverage(),
    }
    for label, rate in rates.items():
        yield {"measure": label, "share": rate}
