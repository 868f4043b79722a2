import json
from dataclasses import replace

import numpy as np
import pytest

import rte
from rte.evaluation import recorded_results
from rte.inference import runner
from rte.nlp.normalization import extract_alphanumerics
from rte.resources import cache_directory
from rte.systems import registry
from rte.systems.commitments import explanation
from rte.systems.commitments.model import DEFAULT_MODEL_FILE, CommitmentModel, load_default_model
from rte.systems.commitments.training import trainer


def judge_pair(text, hypothesis, **options):
    return rte.judge(text, hypothesis, system="commitments", **options)


@pytest.mark.parametrize(
    ("text", "hypothesis"),
    [
        ("The dog chased the cat.", "The dog chased the cat."),
        ("The dog chased the cat.", "The cat was chased by the dog."),
        ("Twelve climbers reached the summit.", "12 climbers reached the summit."),
        ("The factory employs 1,200 people.", "The factory employs more than a thousand people."),
        ("The World Health Organization praised the plan.", "The WHO praised the plan."),
        ("A spaniel was rescued from the canal.", "A dog was rescued."),
        ("Two thousand five hundred people came.", "2,500 people came."),
        ("The tower is 300 m tall.", "The tower is 300 metres tall."),
        ("The deal cost 5 million dollars.", "The deal cost $5 million."),
        ("Unemployment fell from 5.1% to 4.2%.", "Unemployment fell to 4.2 percent."),
        ("Obama visited Kenya, where his father was born.", "Obama's father was born in Kenya."),
        ("STORM CLOSES SCHOOLS ACROSS THE NORTH", "A storm closed schools."),
    ],
)
def test_judge_supported_hypothesis_returns_entailment(text, hypothesis):
    assert judge_pair(text, hypothesis).three_way == "entailment"


@pytest.mark.parametrize(
    ("text", "hypothesis", "three_way"),
    [
        ("The dog chased the cat.", "The cat chased the dog.", None),
        ("Ann Lee founded Acme. Bob Kay founded Bolt.", "Ann Lee founded Bolt.", None),
        ("The clinic opened in 2011 in Boulder. Denver is near.", "The clinic opened in 2011 in Denver.", None),
        ("The committee did not approve the budget.", "The committee approved the budget.", "contradiction"),
        ("The fire destroyed 14 houses.", "The fire destroyed 40 houses.", "contradiction"),
        ("Exports increased last year.", "Exports decreased last year.", "contradiction"),
        ("The minister may have resigned.", "The minister resigned.", "unknown"),
        ("The airline plans to buy twenty jets.", "The airline bought twenty jets.", "unknown"),
        ("Fewer than 100 people died.", "100 people died.", None),
        ("100 people died.", "More than 100 people died.", None),
        ("Unemployment fell from 5.1% to 4.2%.", "Unemployment fell to 5.1%.", None),
        ("The road is 5 km long.", "The road is 5 miles long.", None),
        ("She denied that he left.", "He left.", None),
        ("If he left, she cried.", "He left.", "unknown"),
        ("Neither Spain nor Italy won.", "Spain won.", None),
        ("Spain or Italy won.", "Spain won.", "unknown"),
        ("The chef opened a bakery.", "The chef opened a bakery and married a Swedish pilot.", "unknown"),
    ],
)
def test_judge_unsupported_hypothesis_returns_no_entailment(text, hypothesis, three_way):
    judgment = judge_pair(text, hypothesis)
    assert judgment.label == "no_entailment"
    assert three_way in (None, judgment.three_way)


def test_reasons_include_question_with_conflicting_answer():
    reason = judge_pair("The treaty was signed in 1954.", "The treaty was signed in 1945.").reasons[-1]
    assert reason == "When was the treaty signed? The hypothesis says “in 1945”; the text says “1954”."


def test_rejected_pair_has_failures_and_no_agreeing_answer():
    for pair in rte.read_pairs("starter"):
        judgment = judge_pair(pair.text, pair.hypothesis, proof=True)
        analysis = judgment.detail
        if judgment.label == "entailment":
            assert judgment.proof and not judgment.failures
        else:
            answers = explanation.generate_and_answer_questions(analysis, analysis.deciding_index, is_supported=False)
            assert answers and not any(answer.agrees for answer in answers)
            assert judgment.proof == () and all(step.problem for step in judgment.failures) and judgment.failures


@pytest.mark.parametrize(
    "text", ["Prices rose in March.", "Prices did not fall in March.", "Prices may fall in March."]
)
def test_answers_with_conflict_never_agree(text):
    analysis = judge_pair(text, "Prices fell in March.").detail
    polar_answer, *wh_answers = explanation.generate_and_answer_questions(
        analysis, analysis.deciding_index, is_supported=True
    )
    assert polar_answer.text_answer and not any(answer.agrees for answer in (polar_answer, *wh_answers))


def test_evidence_spans_index_original_strings():
    text, hypothesis = "🐋  The cafe\u0301 bought\r\nbread.", "The café purchased bread."
    matches = judge_pair(text, hypothesis).evidence
    matched_words = [(text[slice(*match.text[0])], hypothesis[slice(*match.hypothesis[0])]) for match in matches]
    assert matched_words == [("cafe\u0301", "café"), ("bought", "purchased"), ("bread", "bread")]


def test_reformatted_training_pair_uses_held_out_classifier(rte3_dev_pairs):
    model = load_default_model()
    for pair in rte3_dev_pairs:
        reformatted = replace(pair, text=f" {pair.text.upper()}\r\n")
        assert model.select_classifier(pair) is model.select_classifier(reformatted) is not model.classifier
    assert model.select_classifier(rte.Pair("A whale died.", "A whale swam.")) is model.classifier


def test_folds_group_shared_texts_and_hypotheses(rte3_dev_pairs):
    fold_by_string = {}
    for pair, fold in zip(rte3_dev_pairs, trainer.assign_grouped_folds(rte3_dev_pairs), strict=True):
        assert (
            fold_by_string.setdefault(extract_alphanumerics(pair.text), fold)
            == fold_by_string.setdefault(extract_alphanumerics(pair.hypothesis), fold)
            == fold
        )


@pytest.mark.parametrize("system_name", ["lexical", "commitments"])
def test_recorded_accuracy_matches_evaluation(system_name):
    expected = recorded_results.load_accuracies()[registry.load_system(system_name).identity]
    assert rte.evaluate("rte3-test", system=system_name).accuracy == pytest.approx(expected, abs=0.004)


def test_training_is_deterministic_and_matches_eval_accuracy(run_cli, tmp_path, rte3_dev_pairs):
    rte.write_pairs(rte3_dev_pairs[::6], tmp_path / "pairs.jsonl")
    (tmp_path / "news").mkdir()
    arguments = [("bank", "mill"), ("firm", "mine")]
    sentences = (f"The {buyer} {verb} the {asset}." for buyer, asset in arguments for verb in ("bought", "purchased"))
    (tmp_path / "news/a.txt").write_text(" ".join(sentences))
    command = ("train", tmp_path / "pairs.jsonl", "--out", tmp_path / "m.json", "--corpus", tmp_path / "news", "--json")
    metrics, first_model_json = run_cli(*command), (tmp_path / "m.json").read_text()
    run_cli(*command)
    assert (tmp_path / "m.json").read_text() == first_model_json
    assert str(tmp_path) not in first_model_json
    assert CommitmentModel.load(tmp_path / "m.json").paraphrases["X buy Y"] == ["X purchase Y"]
    report = run_cli("eval", tmp_path / "pairs.jsonl", "--model", tmp_path / "m.json", "--json")
    assert (report["system"], report["accuracy"]) == ("commitments", metrics["cross_validated_accuracy"])


@pytest.mark.parametrize(
    "corrupt_json",
    [
        lambda text: text[:500],
        lambda text: text.replace('"version": 1', '"version": 2'),
        lambda text: text.replace('"feature": "support"', '"feature": "luck"'),
        lambda text: json.dumps(json.loads(text) | {"held_out": []}),
        lambda text: rte.Settings.create_default().to_json(),
    ],
)
def test_corrupt_model_file_raises_input_error(tmp_path, corrupt_json):
    (tmp_path / "m.json").write_text(corrupt_json(cache_directory.get_bundled_path(DEFAULT_MODEL_FILE).read_text()))
    with pytest.raises(rte.InputError, match=r"m\.json"):
        judge_pair("a b", "b", model=tmp_path / "m.json")


def test_cli_prints_ablation_questions_and_reasons(run_cli):
    rows = {row["removed"]: row for row in run_cli("ablate", "starter", "--system", "commitments", "--json")}
    assert list(rows) == list(registry.get_spec("commitments").stages)
    assert rows["wordnet"]["difference"] < 0
    assert "Who left?" in run_cli("commitments", "Maria Lopez left.", "--questions")
    assert "leaf" in run_cli("judge", "A whale died.", "A whale died.", "--system", "commitments")


def answer_as_supported(text, hypothesis):
    """Return the answers and the explanation for the whole hypothesis, as if the classifier accepted it."""
    analysis = judge_pair(text, hypothesis).detail
    pair_index = analysis.find_best_indexes()[0]
    answers = explanation.generate_and_answer_questions(analysis, pair_index, is_supported=True)
    return answers, explanation.explain_question_verdict_conflict(analysis, pair_index, is_supported=True)


@pytest.mark.parametrize(
    ("text", "hypothesis"),
    [
        ("The meeting was held before the vote.", "The meeting was held after the vote."),
        ("She left because it rained.", "She left although it rained."),
        ("Some students passed the exam.", "All students passed the exam."),
        ("Few students passed the exam.", "Students passed the exam."),
        ("All students who cheated failed the exam.", "All students failed the exam."),
        ("Ann flew from Oslo to Rome.", "Ann flew to Oslo."),
        ("He thanked her.", "She thanked him."),
        ("The firm will buy the mill.", "The firm bought the mill."),
        ("The tower is the tallest building in western Japan.", "The tower is the tallest building in Japan."),
        ("Shares fell nearly 4 percent.", "Shares fell 4 percent."),
    ],
)
def test_unstated_commitment_is_unconfirmed_and_explained(text, hypothesis):
    answers, disagreement = answer_as_supported(text, hypothesis)
    assert answers and not any(answer.agrees for answer in answers)
    assert disagreement.startswith("The classifier accepts")


@pytest.mark.parametrize(
    ("text", "hypothesis"),
    [
        ("The chef opened a bakery in Lyon on Monday.", "The chef opened a bakery."),
        ("The mill was bought by the bank.", "The bank bought the mill."),
        ("Ruiz, a lawyer from Lima, won.", "Ruiz is a lawyer."),
        ("All students passed the exam.", "All students passed the exam."),
    ],
)
def test_stated_commitment_has_agreeing_answers(text, hypothesis):
    answers, disagreement = answer_as_supported(text, hypothesis)
    assert answers and all(answer.agrees for answer in answers)
    assert disagreement == ""


@pytest.mark.parametrize("pair_id", ["67", "115", "781"])
def test_entailment_with_unconfirmed_answers_is_explained(rte3_dev_pairs, pair_id):
    pair = next(pair for pair in rte3_dev_pairs if pair.id == pair_id)
    answers, disagreement = answer_as_supported(pair.text, pair.hypothesis)
    assert any(answer.agrees is None for answer in answers)
    assert disagreement.startswith("The classifier accepts")


@pytest.mark.parametrize(
    ("text", "hypothesis", "expected"),
    [
        ("The committee may approve the plan.", "The committee approved the plan.", ["may"]),
        ("The committee plans to approve the offer.", "The committee approved the offer.", ["plans"]),
        ("The committee did not approve the ban.", "The committee approved the ban.", ["not"]),
        ("The meeting was held before the vote.", "The meeting was held after the vote.", ["before"]),
        ("He voted for the bill.", "He voted against the bill.", ["for"]),
        ("Some students passed the exam.", "All students passed the exam.", ["Some"]),
    ],
)
def test_failure_spans_cover_only_conflicting_word(text, hypothesis, expected):
    (step,) = judge_pair(text, hypothesis, proof=True).failures
    assert [text[start:end] for start, end in step.conflicting] == expected


@pytest.mark.parametrize(
    ("text", "hypothesis", "expected"),
    [
        ("The city has two point five million people.", "The city has one million people.", "no_entailment"),
        ("The city has two point five million people.", "The city has 2.5 million people.", "entailment"),
        ("The city has half a million people.", "The city has a million people.", "no_entailment"),
        ("The city has half a million people.", "The city has 500,000 people.", "entailment"),
        ("The shop closes at 5 pm.", "The shop closes at 5 PM.", "entailment"),
        ("The shop closes at 5 pm.", "The shop closes at 5 am.", "no_entailment"),
        ("The sea warmed by 2 °C.", "The sea warmed by 3.6 °F.", "entailment"),
        ("The sea warmed by 2 °C.", "The sea warmed by 35.6 °F.", "no_entailment"),
        ("The water was −5 °C.", "The water was 5 °C.", "no_entailment"),
        ("The cable loses 2 dB/km.", "The cable loses 2 dB/m.", "no_entailment"),
    ],
)
def test_judge_compares_quantities_by_value_and_unit(text, hypothesis, expected):
    assert judge_pair(text, hypothesis).label == expected


@pytest.mark.parametrize(("options", "expected"), [((), True), (("--no-cache",), False)])
def test_train_no_cache_option_disables_teacher_cache(run_cli, tmp_path, monkeypatch, options, expected):
    caches = []

    def train_with_one_teacher_query(pairs, *, teacher, **options):
        teacher([rte.Pair("A whale died.", "A whale is dead.")])
        return load_default_model()

    monkeypatch.setattr(trainer, "train_model", train_with_one_teacher_query)
    monkeypatch.setattr(
        runner, "compute_score_table", lambda system, pairs, cache: caches.append(cache) or np.ones((1, 2))
    )
    run_cli("train", "starter", "--corpus", "news", "--teacher", "--out", tmp_path / "model.json", *options)
    assert [cache is not None for cache in caches] == [expected]
