import json
import math

import pandas as pd
import pytest

import rte


def score_overlap(pairs):
    scores = []
    for pair in pairs:
        hypothesis_words = set(pair.hypothesis.lower().split())
        scores.append(len(hypothesis_words & set(pair.text.lower().split())) / len(hypothesis_words))
    return scores


@pytest.fixture(scope="module")
def predicted_labels(starter_pairs):
    return ["entailment" if score >= 0.5 else "not_entailment" for score in score_overlap(starter_pairs)]


# Each function formats rows of (pair id, label, score) as the content of a predictions file.
FORMATTERS = {
    "glue": lambda rows: "index\tprediction\n" + "".join(f"{key}\t{label}\n" for key, label, _ in rows),
    "tac": lambda rows: "".join(f"{key} {label.upper().replace('NOT_', 'NO ')}\n" for key, label, _ in rows[::-1]),
    "ranked": lambda rows: (
        "ranked: yes\n" + "".join(f"{key} {'YES' if score >= 0.5 else 'NO'}\n" for key, _, score in rows[::-1])
    ),
    "typed": lambda rows: (
        "My run\n\n ID ;Score\n" + "".join(f"{key};{score}\n\n".replace(".", ",") for key, _, score in rows)
    ),
    "labels": lambda rows: "".join(f"{label}\n" for _, label, _ in rows),
    "scores": lambda rows: "".join(f"{score}\n" for _, _, score in rows),
    "commas": lambda rows: "score\n" + "".join(f"{score}\n".replace(".", ",") for _, _, score in rows),
    "titled": lambda rows: "My run\nid prediction\n" + "".join(f"{key} {label}\n" for key, label, _ in rows),
    "noted": lambda rows: "id,mine\n" + "".join(f"{key}.0,{label}\n" for key, label, _ in rows) + "\nMade on Monday\n",
    "by id": lambda rows: json.dumps({key: label for key, label, _ in rows}),
    "by label": lambda rows: (
        "id,neutral,Entailment\n" + "".join(f"{key},{1 - score},{score}\n" for key, _, score in rows)
    ),
    "logits": lambda rows: "".join(
        json.dumps({"id": key, "pred": label, "score": 9 * score - 4}) + "\n" for key, label, score in rows
    ),
}


@pytest.mark.filterwarnings("ignore:Only the labels")
@pytest.mark.parametrize("file_format", FORMATTERS)
def test_prediction_formats_match_callable_metrics(starter_pairs, predicted_labels, tmp_path, file_format):
    rows = list(zip((pair.id for pair in starter_pairs), predicted_labels, score_overlap(starter_pairs), strict=True))
    (tmp_path / "run.txt").write_text(FORMATTERS[file_format](rows))
    expected = rte.evaluate(starter_pairs, system=score_overlap).confusion
    assert rte.evaluate(starter_pairs, predictions=tmp_path / "run.txt").confusion == expected


@pytest.mark.parametrize("file_format", ["jsonl", "csv", "tac"])
@pytest.mark.parametrize("options", [("--votes", 3), ("--system", "commitments", "--cutoff", 0.7)])
def test_predict_output_round_trips_through_eval(run_cli, tmp_path, file_format, options):
    run_cli("predict", "starter", *options, "--ranked", "--format", file_format, "--out", tmp_path / "run")
    direct_report, reloaded_report = (
        run_cli("eval", "starter", *arguments, "--json") for arguments in (options, ("--predictions", tmp_path / "run"))
    )
    keys = ["confusion"] if file_format == "tac" else ["confusion", "confusion_three_way", "average_precision"]
    assert [reloaded_report[key] for key in keys] == [direct_report[key] for key in keys]


def test_gold_label_column_is_ignored_with_warning(starter_pairs):
    frame = pd.DataFrame({"label": [pair.label for pair in starter_pairs], "score": score_overlap(starter_pairs)})
    with pytest.warns(match="gold"):
        assert (
            rte.evaluate(starter_pairs, predictions=frame).accuracy
            == rte.evaluate(starter_pairs, system=score_overlap).accuracy
        )


def test_mismatched_predictions_raise_specific_errors(starter_pairs, predicted_labels):
    ids = [pair.id for pair in starter_pairs]
    with pytest.raises(rte.InputError, match=f"Missing .*'{ids[0]}'.*Extra .*'stray'.*Repeated .*'{ids[2]}'"):
        rte.evaluate(
            starter_pairs, predictions=pd.DataFrame({"id": ["stray", ids[2], *ids[2:]], "label": predicted_labels})
        )
    with pytest.raises(rte.InputError, match="no ids to join"):
        rte.evaluate(starter_pairs, predictions=predicted_labels[1:])
    with pytest.raises(rte.InputError, match="another set"):
        rte.evaluate(
            starter_pairs, predictions=pd.DataFrame({"id": ids, "label": predicted_labels, "hypothesis": "Owls sing."})
        )
    with pytest.raises(rte.InputError, match="ambiguous"):
        rte.evaluate(starter_pairs, predictions=[1] * len(ids))
    with pytest.raises(rte.InputError, match="needs scores"):
        rte.tune(starter_pairs, predictions=predicted_labels)


@pytest.mark.parametrize(
    ("output", "three_way", "score"),
    [(0.8, None, 0.8), ("NEUTRAL", "unknown", 0), ({"entailment": 0.1, "contradiction": 0.7}, "contradiction", 0.1)],
)
def test_callable_output_types_convert_to_judgments(output, three_way, score):
    judgment = rte.judge("It rained.", "It poured.", system=lambda pairs: [output])
    assert (judgment.three_way, judgment.score) == (three_way, score)


@pytest.mark.parametrize(
    ("produce_failure", "message"), [(lambda: 1 / 0, "ZeroDivisionError"), (lambda: math.nan, "NaN")]
)
def test_callable_failure_names_failing_pair(starter_pairs, produce_failure, message):
    def score_with_failure(pairs):
        return [produce_failure() if pair is starter_pairs[7] else 0.5 for pair in pairs]

    with pytest.raises(rte.InputError, match=f"score_with_failure.* pair {starter_pairs[7].id} .*{message}"):
        rte.evaluate(starter_pairs, system=score_with_failure)
    with pytest.raises(rte.InputError, match="returned 1 results"):
        rte.evaluate(starter_pairs, system=lambda pairs: [0.5])


def test_callable_supports_long_text_verify_search_and_jobs(starter_pairs):
    long_text = "The ferry sailed on. " * 500
    assert rte.judge(long_text, "It sailed.", system=lambda pairs: [pairs[0].text == long_text]).score == 1
    (claim,) = rte.verify(f"{long_text}Owls sing at dusk.", "At dusk owls sing", system=score_overlap).claims
    assert (claim.verdict, claim.evidence[0].text) == ("supported", "Owls sing at dusk.")
    assert rte.search("Cats purr. Owls sing at dusk.", "owls sing", system=score_overlap).hits[0].label == "entailment"
    rows = rte.predict(starter_pairs, system=lambda pairs: [len(pair.text) % 2 for pair in pairs], jobs=2)
    assert [row["score"] for row in rows] == [len(pair.text) % 2 for pair in starter_pairs]


def test_function_file_reloads_and_is_guarded(run_cli, tmp_path):
    script_path, settings_path = tmp_path / "mine.py", tmp_path / "settings.json"
    for score, expected_count in ((0.9, len(rte.read_pairs("starter"))), (0.1, 0)):
        script_path.write_text(f"def judge(pairs):\n    print('working')\n    return [{score}] * len(pairs)\n")
        report = run_cli("eval", "starter", "--system", f"{script_path}:judge", "--json")
        assert report["predicted_entailment"] == expected_count
    run_cli("predict", "starter", "--system", f"{script_path}:judge", "--out", script_path, status=2)
    run_cli("tune", "starter", "--system", f"{script_path}:judge", "--out", settings_path)
    run_cli("eval", "starter", "--system", f"{script_path}:judge", "--settings", settings_path)
    run_cli("eval", "starter", "--settings", settings_path, status=2)
    assert "FILE.py:FUNCTION" in run_cli.err


def test_failure_cause_is_attributed_to_workbench():
    judgment = rte.judge(
        "The ship did not sink.", "The ship sank.", system=lambda pairs: [0.1] * len(pairs), proof=True
    )
    (step,) = judgment.failures
    assert step.problem.startswith("Your system gives no reason. The workbench's own word alignment")
    assert "The text denies it" in step.problem
