"""Proofs and the neural classifier, with the default model."""

import pytest

import rte

pytestmark = pytest.mark.slow

PREMISE = "Ruiz, a lawyer from Lima, won the election in May and thanked her voters."


def slice_spans(text, spans):
    return [text[start:end] for start, end in spans]


def test_proof_pairs_commitments_with_shortest_support(run_cli):
    hypothesis = "Ruiz is a lawyer and won an election."
    result = run_cli("judge", PREMISE, hypothesis, "--proof", "--json")
    assert [(step["hypothesis"], step["text"]) for step in result["proof"]] == [
        ("Ruiz is a lawyer.", "Ruiz is a lawyer from Lima."),
        ("Ruiz won an election.", "Ruiz won the election."),
    ]
    assert result["score"] == rte.judge(PREMISE, hypothesis).score
    assert "Ruiz is a lawyer from Lima." in run_cli("judge", PREMISE, hypothesis, "--proof")


@pytest.mark.parametrize(
    ("text", "hypothesis", "failing", "conflicting"),
    [
        ("Prices rose in March.", "Prices fell in March.", ["fell"], ["rose"]),
        ("The clinic opened in 2011 in Boulder.", "The clinic opened in 2011 in Denver.", ["in Denver"], ["Boulder"]),
        ("Fewer than 100 people died.", "100 people died.", ["100"], ["Fewer than 100"]),
        ("The minister may visit Oslo.", "The minister visited Oslo.", ["visited"], ["may"]),
        ("The chef opened a bakery.", "The chef opened a bakery and bought a boat.", ["bought a boat"], []),
    ],
)
def test_failure_step_marks_failing_and_conflicting_words(text, hypothesis, failing, conflicting):
    judgment = rte.judge(text, hypothesis, proof=True)
    (step,) = judgment.failures
    assert judgment.proof == ()
    assert slice_spans(hypothesis, step.failing) == failing
    assert slice_spans(text, step.conflicting) == conflicting


def test_proof_spans_index_original_long_text():
    text = "Gulls circle the quay at dawn. " * 100 + PREMISE
    (step,) = rte.judge(text, "Ruiz is a lawyer.", proof=True).proof
    assert "lawyer" in " ".join(slice_spans(text, step.in_text))


def test_lexical_system_reports_no_proof(run_cli):
    assert rte.judge("A whale died.", "A whale died.", system="lexical", proof=True).proof == ()
    assert "no proof" in run_cli("judge", "A whale died.", "A whale died.", "--system", "lexical", "--proof")


def test_proof_html_escapes_user_text():
    html = rte.judge(
        "<img src=x onerror=f()> A whale died. <script>", "A whale died. <script>", proof=True
    )._repr_html_()
    assert "<img" not in html and "<script>" not in html


def test_neural_classifier_joins_commitments_independently_of_batch():
    text = "Acme, a firm from Leeds, makes bicycles. It rained on Sunday. Acme employs Ann Lee."
    pair = rte.Pair(text, "Ann Lee works for a bicycle maker.")
    judgment = rte.judge(pair.text, pair.hypothesis, classifier="neural")
    assert (judgment.system, judgment.label) == ("commitments", "entailment")
    assert "rained" not in judgment.reasons[0]
    rows = list(rte.predict([rte.Pair(PREMISE, "Ruiz lost."), pair], classifier="neural"))
    assert (rows[0]["three_way"], rows[1]["score"]) == ("contradiction", pytest.approx(judgment.score))


def test_settings_select_classifier_and_reject_mismatch(run_cli, tmp_path):
    run_cli("tune", "starter", "--classifier", "neural", "--out", tmp_path / "s.json")
    assert "model's confidence" in rte.judge(PREMISE, "Ruiz won.", settings=tmp_path / "s.json").reasons[0]
    for invalid_options in (
        {"settings": tmp_path / "s.json", "classifier": "tree"},
        {"system": "lexical", "classifier": "tree"},
        {"classifier": "svm"},
    ):
        with pytest.raises(rte.InputError):
            rte.judge(PREMISE, "Ruiz won.", **invalid_options)
    result = run_cli("compare", "starter", "--system", "commitments", "--system", "commitments:neural", "--json")
    expected = [rte.evaluate("starter", classifier=classifier).signature for classifier in ("tree", "neural")]
    assert [report["signature"] for report in result["figures"]] == expected
    assert expected[0] != expected[1]
