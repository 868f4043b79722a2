import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import rte
from rte.core.markup import has_words
from rte.documents.claims import extraction
from rte.resources import cache_directory
from rte.systems.lexical.system import LexicalSystem

SOURCE, ANSWER = (
    cache_directory.get_bundled_path(f"data/examples/{name}.md").read_text() for name in ("source", "answer")
)


def generate_filler_text(sentence_count):
    return " ".join(f"Report {n} describes the soil in field {n + 7} as dry and sandy." for n in range(sentence_count))


def extract_claim_texts(answer):
    return [answer[slice(*claim.span)] for claim in extraction.extract_claims(answer)]


def test_extract_claims_keeps_every_segment():
    answer = "# Facts\n\nIt rained today. **Prices** fell\n\n"
    answer += "- one item\n* [a link](x.html)\n2. Third item\n\n---\nNo full stop"
    expected = [
        "Facts",
        "It rained today.",
        "**Prices** fell",
        "one item",
        "[a link](x.html)",
        "Third item",
        "No full stop",
    ]
    assert extract_claim_texts(answer) == expected
    assert [claim.standalone_text for claim in extraction.extract_claims(answer)][2] == "Prices fell"
    assert len(rte.verify(SOURCE, generate_filler_text(101), system="lexical").claims) == 101


@given(
    st.lists(st.sampled_from(["It", "Ann left", "she", "- ", "\n", "\n\n", ". ", "**", "# ", "|", "é", "🐋", " "]))
    .map("".join)
    .filter(has_words)
)
def test_claim_spans_cover_every_answer_word(answer):
    result = rte.verify(SOURCE, answer, system="commitments")
    assert re.findall(r"\w+", " ".join(claim.text for claim in result.claims)) == re.findall(r"\w+", answer)
    assert all(claim.text == answer[slice(*claim.span)] and 0 <= (claim.score or 0) <= 1 for claim in result.claims)
    assert all(item.text == SOURCE[slice(*item.span)] for claim in result.claims for item in claim.evidence)


def test_claim_pronoun_is_replaced_by_antecedent():
    claims = extraction.extract_claims(
        "Marie Curie moved to Paris. She won two prizes. Her daughter won one. It is clear that both worked."
    )
    expected = ["Marie Curie won two prizes.", "Marie Curie's daughter won one.", "It is clear that both worked."]
    assert [claim.standalone_text for claim in claims[1:]] == expected
    assert claims[1].locate_span((12, 15)) == (32, 35)


def test_string_arguments_give_one_source_and_claim():
    result = rte.verify("A whale died.", "A whale died.", system="lexical")
    assert [(claim.text, claim.evidence[0].source) for claim in result.claims] == [("A whale died.", "source")]


def test_evidence_spans_distant_sentences_and_sources():
    sources = {
        "a": f"Ruiz founded the bakery. {generate_filler_text(200)}",
        "b": f"{generate_filler_text(200)} The bakery exports rye crackers.",
    }
    (claim,) = rte.verify(sources, "Ruiz founded the bakery that exports rye crackers.", system="lexical").claims
    assert claim.verdict == "supported"
    assert {(evidence.source, evidence.text) for evidence in claim.evidence} == {
        ("a", "Ruiz founded the bakery."),
        ("b", "The bakery exports rye crackers."),
    }


def test_inference_count_is_independent_of_source_length(monkeypatch):
    batch_sizes, original_predict = [], LexicalSystem.predict_with_evidence

    def record_batch_size(self, pairs):
        batch_sizes.append(len(pairs))
        return original_predict(self, pairs)

    monkeypatch.setattr(LexicalSystem, "predict_with_evidence", record_batch_size)
    answer = "Report 3 describes the soil. Report 9 describes the soil."
    for sentence_count in (100, 1000):
        rte.verify(generate_filler_text(sentence_count), answer, system="lexical")
    assert batch_sizes == [2, 2]


@pytest.mark.parametrize("system", ["lexical", "commitments"])
def test_judge_finds_evidence_at_end_of_long_text(system):
    text = f"{generate_filler_text(300)} The ferry sank near the harbour."
    judgment = rte.judge(text, "The ferry sank.", system=system)
    assert judgment.label == "entailment"
    assert {text[slice(*span)] for match in judgment.evidence for span in match.text} == {"ferry", "sank"}


@pytest.mark.slow
def test_neural_verify_labels_bundled_example():
    result = rte.verify(SOURCE, ANSWER, model="fast")
    assert [claim.label == "entailment" for claim in result.claims] == [False, True, True, False, False]
    assert result.claims[3].verdict == "contradicted"
    assert "does not perform surgery" in result.claims[3].evidence[0].text
    parts = {part.text: (part.label, [ANSWER[slice(*span)] for span in part.spans]) for part in result.claims[0].parts}
    assert parts["The Riverside Clinic opened in 2011."][0] == "entailment"
    assert parts["The Riverside Clinic opened in Denver."] == ("no_entailment", ["Denver"])


@pytest.mark.slow
def test_missing_number_note_ignores_spelling_variants():
    text = f"{'Gulls circle the quay. ' * 100}The ferry sank on April 9th with 40km still to go."
    judgments = [rte.judge(text, f"On April {day}, the ferry sank with 40 km to go.", model="fast") for day in (9, 12)]
    assert [judgment.label for judgment in judgments] == ["entailment", "no_entailment"]
    assert [[note for note in judgment.notes if "never mentions" in note] for judgment in judgments] == [
        [],
        ["The score was lowered because the text never mentions: 12."],
    ]


@pytest.fixture
def input_paths(tmp_path):
    (tmp_path / "source.txt").write_text(SOURCE, encoding="utf-16")
    (tmp_path / "answer.txt").write_text("The clinic opened in 2011. <script>Penguins</script> juggle.")
    return tmp_path / "source.txt", tmp_path / "answer.txt"


def test_fail_under_sets_status_and_report_is_self_contained(run_cli, input_paths, tmp_path):
    command = ("verify", *input_paths, "--system", "lexical", "--report", tmp_path / "r.html")
    assert run_cli(*command, "--fail-under", 0.5, "--json")["supported_rate"] == 0.5
    assert "1 of 2 claims supported" in run_cli(*command, "--fail-under", 0.6, status=1)
    report = (tmp_path / "r.html").read_text()
    assert "Penguins" in report
    assert not re.search(r"<script|src=|href=|url\(", report)


def test_verify_batch_reports_failing_and_unchecked_rows(run_cli, tmp_path):
    rows = [
        {"id": "a", "source": SOURCE, "answer": "The clinic opened."},
        {"sources": ["x y", "z"], "answer": "Owls sing."},
    ]
    (tmp_path / "b.jsonl").write_text("\n".join(map(json.dumps, rows)))
    results = run_cli("verify", tmp_path / "b.jsonl", "--system", "lexical", "--json")["results"]
    assert [(result["id"], result["supported_rate"]) for result in results] == [("a", 1), ("2", 0)]
    (tmp_path / "b.jsonl").write_text("\n".join(map(json.dumps, [*rows, {"source": "a", "answer": ""}])))
    command = ("verify", tmp_path / "b.jsonl", "--system", "lexical", "--json")
    assert run_cli(*command)["failing_answers"] == ["2", "3"]
    assert "3: The answer is empty" in run_cli.err
    run_cli(*command, "--fail-under", 0, status=1)
    assert "1 answer(s) could not be checked" in run_cli.err


@pytest.mark.parametrize(
    ("file_index", "content", "message"),
    [(0, b"", "has no text"), (1, b" ", "answer is empty"), (0, bytes(range(256)), "binary")],
)
def test_verify_rejects_empty_or_binary_files(run_cli, input_paths, file_index, content, message):
    input_paths[file_index].write_bytes(content)
    run_cli("verify", *input_paths, "--system", "lexical", status=2)
    assert message in run_cli.err


@pytest.mark.parametrize(
    ("source", "answer", "expected"),
    [
        ("The sea warmed by 2 °C.", "The sea warmed by 3.6 °F.", ("2 °C is 3.6 °F.",)),
        ("The sea warmed by 2 °C.", "The sea warmed by 35.6 °F.", ()),
        ("The water was −5 °C.", "The water was 23 °F.", ("−5 °C is 23 °F.",)),
        ("The water was −5 °C.", "The water was 41 °F.", ()),
        ("The cable loses 2 dB/km.", "The cable loses 3 dB/m.", ()),
    ],
)
def test_unit_conversion_respects_sign_and_difference(source, answer, expected):
    (claim,) = rte.verify(source, answer, system="lexical").claims
    assert tuple(sentence.replace("-", "−") for sentence in claim.working) == expected
