"""Evaluating a predictions table gives the system's true accuracy or an error, never a wrong accuracy."""

import random
import subprocess
import sys

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rte

PAIR_COUNT = 40
ACCURACY = 0.75


@pytest.fixture(scope="module")
def frame():
    """A set with the output of a system that is wrong on every fourth pair, and some distractor columns."""
    rng = random.Random(0)
    gold = [rng.random() < 0.5 for _ in range(PAIR_COUNT)]
    predicted = [is_entailment != (index % 4 == 0) for index, is_entailment in enumerate(gold)]
    names = {True: "entailment", False: "no_entailment"}
    return pd.DataFrame(
        {
            "id": range(1, PAIR_COUNT + 1),
            "Ref": [f"r{number}" for number in rng.sample(range(1000), PAIR_COUNT)],
            "text": [f"Boat {index} left the harbour." for index in range(PAIR_COUNT)],
            "hypothesis": [f"Boat {index} has left." for index in range(PAIR_COUNT)],
            "task": [rng.choice(["IE", "QA"]) for _ in gold],
            "gold": [names[value] for value in gold],
            "gold_number": list(map(int, gold)),
            "output": [names[value] for value in predicted],
            "output_class": [f"LABEL_{int(value)}" for value in predicted],
            "output_score": [rng.uniform(0.6, 1) if value else rng.uniform(0, 0.4) for value in predicted],
            "other_output": [names[rng.random() < 0.5] for _ in gold],
            "other_score": [rng.random() for _ in gold],
            "is_correct": [index % 4 != 0 for index in range(PAIR_COUNT)],
            "rank": rng.sample(range(1, PAIR_COUNT + 1), PAIR_COUNT),
        }
    )


@pytest.fixture(scope="module")
def pairs_path(frame, tmp_path_factory):
    """The set has no column that is recognized as an id, so its pairs are numbered from 1."""
    path = tmp_path_factory.mktemp("set") / "pairs.csv"
    frame[["Ref", "text", "hypothesis", "task", "gold"]].to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def predictions_factory(frame, pairs_path):
    def write_predictions(layout, *, shuffled=True, index=False):
        """`layout` lists the columns, as NAME or NAME=SOURCE_COLUMN."""
        rows = frame.sample(frac=1, random_state=1) if shuffled else frame
        columns = {item.partition("=")[0]: rows[item.rpartition("=")[2]] for item in layout.split()}
        pd.DataFrame(columns).reset_index(drop=True).to_csv(pairs_path.with_name("run.csv"), index=index)
        return pairs_path.with_name("run.csv")

    return write_predictions


@pytest.mark.filterwarnings("ignore:.*repeats the gold labels")
@pytest.mark.parametrize(
    ("layout", "prediction_column", "id_column"),
    [
        ("id label=gold bert=output", "bert", "id"),
        ("id label=gold_number bert=output", "bert", "id"),
        ("id label=gold prediction=output correct=is_correct", "prediction", "id"),
        ("id y_true=gold y_pred=output", "y_pred", "id"),
        ("example_id=id prediction=output", "prediction", "example_id"),
        ("prediction=output Ref", "prediction", "Ref"),
        ("key=Ref gold bert=output", "bert", "key"),
        ("rank id prediction=output", "prediction", "id"),
        ("Ref task text hypothesis label=output score=output_score", "label", "Ref"),
        ("Ref label=gold prob=output_score", None, "Ref"),
        ("Ref bert=output_score", None, "Ref"),
    ],
)
@pytest.mark.parametrize("index", [False, True])
def test_columns_inferred_from_values(pairs_path, predictions_factory, layout, prediction_column, id_column, index):
    report = rte.evaluate(pairs_path, predictions=predictions_factory(layout, index=index))
    assert report.accuracy == ACCURACY
    assert (report.predictions.prediction_column, report.predictions.id_column) == (prediction_column, id_column)


@pytest.mark.parametrize(
    ("layout", "message"),
    [
        ("id bert=output roberta=other_output", "which column holds the predictions.*--prediction-column"),
        ("id label=other_output bert=output", "which column holds the predictions"),
        ("id pred=other_output prediction=output", "which column holds the predictions"),
        ("id label=gold bert=output_class", "which column holds the predictions"),
        ("id label=gold bert=output_score", "which column holds the predictions"),
        ("id label=gold correct=is_correct", "which column holds the predictions"),
        ("id score=other_score prob=output_score", "which column holds the scores.*--score-column"),
        ("example=id case=rank prediction=output", "match the pairs in different ways.*--prediction-id-column"),
        ("rank prediction=output", "could hold ids or positions"),
        ("sentence=hypothesis prediction=output", "in another order"),
        ("task prediction=output", "not in the pairs' order"),
        ("gold prediction=output", "not in the pairs' order"),
        ("id prediction=output_class", "unknown label 'LABEL_.'.*--labels"),
    ],
)
def test_ambiguous_predictions_file_is_rejected(pairs_path, predictions_factory, layout, message):
    with pytest.raises(rte.InputError, match=message):
        rte.evaluate(pairs_path, predictions=predictions_factory(layout))


def test_unmatched_id_column_prevents_join_by_order(pairs_path, predictions_factory):
    with pytest.raises(rte.InputError, match="ids in column 'Ref'"):
        rte.evaluate(rte.read_pairs(pairs_path), predictions=predictions_factory("Ref prediction=output"))


@pytest.mark.filterwarnings("ignore")
@given(
    id_column=st.sampled_from(["id", "example_id=id", "Ref", "key=Ref"]),
    output_column=st.sampled_from(["prediction=output", "bert=output", "bert=output_score", "score=output_score"]),
    distractors=st.lists(
        st.sampled_from(["label=gold", "y=gold_number", "gold", "ok=is_correct", "rank", "task", "x=other_score"]),
        unique=True,
    ),
    rng=st.randoms(),
)
def test_any_layout_gives_true_accuracy_or_error(
    pairs_path, predictions_factory, id_column, output_column, distractors, rng
):
    columns = [id_column, output_column, *distractors]
    rng.shuffle(columns)
    try:
        assert rte.evaluate(pairs_path, predictions=predictions_factory(" ".join(columns))).accuracy == ACCURACY
    except rte.InputError as error:
        assert "-column" in str(error)


def test_options_resolve_ambiguity(pairs_path, predictions_factory, run_cli):
    path = predictions_factory("example=id case=rank a=other_output b=output_class")
    labels = "LABEL_1=entailment,LABEL_0=no_entailment"
    predictions = rte.read_predictions(path, prediction_column="b", id_column="example", labels=labels)
    assert rte.evaluate(pairs_path, predictions=predictions).accuracy == ACCURACY

    options = ("--prediction-id-column", "example", "--labels", labels, "--json")
    report = run_cli("eval", pairs_path, "--predictions", path, "--prediction-column", "B", *options)
    assert report["predictions"] == {"prediction_column": "b", "score_columns": [], "id_column": "example"}
    sides = [argument for column in "ab" for argument in ("--predictions", path, "--prediction-column", column)]
    first, second = run_cli("compare", pairs_path, *sides, *options)["figures"]
    assert first["accuracy"] != second["accuracy"] == ACCURACY


def test_join_by_order_is_logged(pairs_path, predictions_factory, caplog):
    path = predictions_factory("prediction=output score=output_score", shuffled=False, index=True)
    assert rte.evaluate(pairs_path, predictions=path).accuracy == ACCURACY
    assert caplog.messages == [
        f"{path}: labels from column 'prediction', scores from column 'score', joined to the pairs by row order."
    ]


def test_cli_prints_columns_on_stderr(pairs_path, predictions_factory):
    path = predictions_factory("Ref prediction=output")
    command = [sys.executable, "-m", "rte", "errors", pairs_path, "--predictions", path]
    stderr = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "labels from column 'prediction', joined to the pairs by the ids in column 'Ref'." in stderr


def test_pandas_index_is_used_as_id(frame, pairs_path):
    shuffled = frame.sample(frac=1, random_state=2).set_index("Ref")
    assert rte.evaluate(pairs_path, predictions=shuffled[["output"]]).accuracy == ACCURACY
    assert rte.evaluate(pairs_path, predictions=shuffled["output"]).accuracy == ACCURACY


def test_perfect_label_column_warns(pairs_path, predictions_factory):
    with pytest.warns(match="equals the gold labels"):
        assert rte.evaluate(pairs_path, predictions=predictions_factory("id label=gold")).accuracy == 1


@pytest.mark.parametrize("extension", ["csv", "jsonl"])
@pytest.mark.parametrize("name", ["starter", "rte2-dev"])
def test_predict_output_read_as_pairs_keeps_gold_labels(run_cli, tmp_path, name, extension):
    expected, source = [(pair.label, pair.three_way) for pair in rte.read_pairs(name)], name
    for round_trip in range(2):
        output_path = tmp_path / f"{round_trip}.{extension}"
        run_cli("predict", source, "--system", "commitments", "--keep-columns", "--out", output_path)
        assert [(pair.label, pair.three_way) for pair in rte.read_pairs(output_path)] == expected
        source = output_path
    report = run_cli("eval", source, "--predictions", source, "--json")
    assert "holds predictions. The gold labels are from column" in run_cli.err
    assert report["accuracy"] == rte.evaluate(name, system="commitments").accuracy


def test_predict_output_without_gold_is_unlabelled(frame):
    rows = rte.predict(frame[["text", "hypothesis"]], system="lexical", keep_columns=True)
    assert {pair.label for pair in rte.read_pairs(list(rows))} == {None}


def test_disagreeing_label_columns_are_rejected(frame):
    pairs = frame[["text", "hypothesis", "gold"]].assign(label=frame["output"])
    with pytest.raises(rte.InputError, match=r"could be in column 'label' or 'gold'.*--label-column"):
        rte.read_pairs(pairs)
    assert [pair.label for pair in rte.read_pairs(pairs, label_column="gold")] == list(frame["gold"])


def test_single_column_keeps_its_heading(pairs_path, predictions_factory):
    predictions = rte.read_predictions(predictions_factory("bert=output", shuffled=False), prediction_column="bert")
    assert rte.evaluate(pairs_path, predictions=predictions).accuracy == ACCURACY


@pytest.mark.parametrize("content", ["neutral\nentailment\nentailment\n", "a,neutral\nb,entailment\nc,entailment\n"])
def test_rare_label_in_first_row_is_not_a_heading(tmp_path, content):
    (tmp_path / "run.csv").write_text(content)
    assert len(rte.read_predictions(tmp_path / "run.csv")) == 3
