import json

import pytest

import rte

PAIR = ("A whale stranded in the Thames has died.", "A whale died.")
METRIC_NAMES = {"pairs", "accuracy", "balanced_accuracy", "precision", "recall", "f1", "average_precision"}
METRIC_NAMES |= {"predicted_entailment", "correct_entailment", "accuracy_three_way"}


def test_import_and_help_load_no_heavy_modules(run_python):
    code = """
import contextlib, io, sys, rte, rte.cli
with contextlib.suppress(SystemExit), contextlib.redirect_stdout(io.StringIO()):
    rte.cli.app(["--help"])
print(sorted({"numpy", "spacy", "nltk", "pandas", "streamlit", "torch", "pydantic"} & set(sys.modules)))"""
    assert run_python(code) == "[]"


def test_non_neural_command_defers_torch_import(run_python):
    code = """
import contextlib, io, sys, rte.cli
sys.argv = ["rte", "commitments", "A whale died."]
with contextlib.suppress(SystemExit), contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO())):
    rte.cli.main()
print("spacy" in sys.modules, "torch" in sys.modules, __import__("torch").ones(1).item())"""
    assert run_python(code) == "True False 1.0"


def test_judge_json_has_method_details(run_cli):
    result = run_cli("judge", *PAIR, "--system", "lexical", "--json")
    assert [result[key] for key in ("system", "label", "three_way", "votes")] == ["lexical", "entailment", None, 3]
    assert list(result["methods"]) == ["unigram", "bigram", "lcs", "skip_bigram", "stem", "entity"]
    expected_match = {"text": [[2, 7]], "hypothesis": [[2, 7]], "reason": "same word"}
    assert result["methods"]["unigram"]["matches"][0] == expected_match
    assert result["methods"]["entity"]["score"] is None


def test_judge_ignores_markup_and_escape_sequences(run_cli):
    stdout = run_cli("judge", "-5 degrees [bold]x[/bold] :smile: \x1b[2J", "degrees", "--system", "lexical")
    assert "-5 degrees [bold]x[/bold] :smile:" in stdout
    assert "\x1b" not in stdout


def test_eval_reports_metrics_and_vote_table(run_cli):
    result = run_cli("eval", "rte3-dev", "--votes", 3, "--json")
    assert result.keys() & result["by_task"]["QA"].keys() >= METRIC_NAMES
    assert "votes=3" in result["signature"]
    assert result["accuracy"] == result["vote_table"][2]["accuracy"]
    assert "By votes needed" in run_cli("eval", "rte3-dev")


def test_tuned_settings_load_in_eval_and_judge(run_cli, tmp_path):
    result = run_cli("tune", "rte3-dev", "--out", tmp_path / "s.json", "--per-task", "--json")
    assert result["settings"] == json.loads((tmp_path / "s.json").read_text())
    assert run_cli("eval", "rte3-dev", "--settings", tmp_path / "s.json", "--json")["accuracy"] == result["accuracy"]
    assert run_cli("judge", *PAIR, "--settings", tmp_path / "s.json", "--json")["system"] == "lexical"
    assert "cross-validated" in run_cli("tune", "rte3-dev", "--out", tmp_path / "s.json")


def test_ablate_reports_each_method(run_cli):
    assert len(run_cli("ablate", "rte3-dev", "--json")) == 6
    assert "Difference" in run_cli("ablate", "rte3-dev")


def test_compare_reports_mcnemar_p_value(run_cli, tmp_path):
    rte.Settings.create_default().replace_values(votes=4).save(tmp_path / "s.json")
    arguments = ("compare", "rte3-dev", "--system", "lexical", "--settings", tmp_path / "s.json")
    assert run_cli(*arguments, "--json")["p_value"] < 0.001
    assert "McNemar" in run_cli(*arguments)


def test_predict_output_formats_agree(run_cli, starter_pairs):
    command = ("predict", "starter", "--system", "lexical")
    rows = list(map(json.loads, run_cli(*command).splitlines()))
    assert [row["id"] for row in rows] == [pair.id for pair in starter_pairs]
    assert run_cli(*command, "--json") == rows
    assert run_cli(*command, "--format", "csv").splitlines()[0] == "id,label,three_way,score,system"
    ranked = sorted(rows, key=lambda row: -row["score"])
    assert run_cli(*command, "--format", "tac", "--ranked").splitlines() == [
        f"{row['id']} {row['label'].upper().replace('_', ' ')}" for row in ranked
    ]


def test_eval_applies_column_and_label_options(run_cli, tmp_path):
    (tmp_path / "a.csv").write_text("a;b;ok\nA whale died.;A whale died.;1\nIt rained.;Prices fell.;0\nx;y;\n")
    options = ("--text-column", "a", "--hypothesis-column", "b", "--label-column", "ok", "--labels", "1=yes,0=no")
    assert run_cli("eval", tmp_path / "a.csv", *options, "--json")["accuracy"] == 1
    assert "1 of 3 pairs have no label" in run_cli.err


def test_cache_clear_and_no_cache_options(run_cli):
    assert run_cli("cache", "--clear", "--json")["bytes"] == 0
    run_cli("eval", "starter", "--no-cache")
    assert run_cli("cache", "--json")["bytes"] == 0
    run_cli("eval", "starter")
    assert run_cli("cache", "--json")["bytes"] > 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["judge", "text", "..."], "hypothesis is empty"),
        (["judge", *PAIR, "--system", "psychic"], "system must be one of"),
        (["judge", *PAIR, "--settings", "missing.json"], "Cannot read missing.json"),
        (["eval", "missing.xml"], "no file or set called"),
        (["eval", "."], "Cannot read"),
        (["eval", "starter", "--votes", "9"], "from 1 to 6"),
        (["tune", "starter", "--out", "no/such/directory.json"], "Cannot write"),
        (["compare", "starter", "--system", "lexical"], "exactly 2 systems, got 1"),
    ],
)
def test_invalid_input_exits_2_with_one_line(run_cli, arguments, message):
    assert run_cli(*arguments, "--json", status=2) == ""
    assert message in run_cli.err
    assert run_cli.err.count("\n") == 1
