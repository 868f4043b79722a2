"""The words that explain a failure, from the token classifier or the commitment alignment."""

import pytest

import rte
from rte.systems.neural import checkpoint, runtime, token_classifier
from rte.systems.neural.inference_mode import InferenceMode
from rte.systems.neural.system import NeuralSystem

CLINIC = "The clinic opened in Boulder in 2011. It offers physiotherapy. The clinic does not perform surgery."


@pytest.mark.parametrize("system", ["commitments", pytest.param("neural", marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    "claim", ["The clinic opened in Denver in 2011.", "The clinic performs surgery.", "The clinic opened in 2015."]
)
def test_judge_and_verify_mark_the_same_words(system, claim):
    judgment = rte.judge(CLINIC, claim, system=system, proof=True, cutoff=0.9)
    failing = rte.verify(CLINIC, claim, system=system, cutoff=0.9).failing
    assert tuple(*step.failing for step in judgment.failures) == failing
    assert "clinic" not in " ".join(claim[start:end] for start, end in failing)


@pytest.mark.slow
def test_verify_failing_claim_marks_its_words_in_one_pass_of_each_model(monkeypatch):
    models, predict = [], NeuralSystem.predict_with_evidence

    def record_model(self, pairs):
        models.extend([self.model] * len(pairs))
        return predict(self, pairs)

    monkeypatch.setattr(NeuralSystem, "predict_with_evidence", record_model)
    answer = "The clinic opened in 2011 and won an award."
    (claim,) = rte.verify(CLINIC, answer).claims
    assert "award" in " ".join(answer[start:end] for start, end in claim.failing)
    assert {part.label for part in claim.parts if "award" not in part.text} == {"entailment"}
    assert models == [checkpoint.DOCUMENT_MODEL, checkpoint.DEFAULT_MODEL]


@pytest.mark.slow
def test_token_classifier_agrees_between_backends():
    pytest.importorskip("torch")
    pair = rte.Pair(CLINIC, "The clinic opened in Denver in 2011.")
    (expected,) = NeuralSystem(checkpoint.DOCUMENT_MODEL).predict_with_evidence([pair])
    reference = runtime.Runtime(checkpoint.fetch_checkpoint(checkpoint.DOCUMENT_MODEL), InferenceMode.TRANSFORMERS)
    (output,) = reference.predict([(pair.text, pair.hypothesis)])
    words = token_classifier.pool_word_states(pair.hypothesis, output.window.hypothesis_ends, output.probe_states)
    log_odds = [word.log_odds for word in token_classifier.score_words(words)]
    assert log_odds == pytest.approx([word.log_odds for word in expected.word_scores], abs=0.7)
