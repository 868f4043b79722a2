from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

import rte
from rte.api.evaluation import Evaluator
from rte.evaluation import curves, error_analysis, tables, tuning
from rte.evaluation.metrics import build_report
from rte.evaluation.scored_dataset import ScoredDataset
from rte.systems import registry

DEFAULT_SETTINGS = rte.Settings.create_default()


@pytest.fixture(scope="module")
def dataset():
    scored_dataset, _ = Evaluator("rte3-dev", None).run_system(None)
    return scored_dataset


def test_metrics_match_scikit_learn_and_scipy(dataset):
    settings = DEFAULT_SETTINGS.replace_values(votes=3)
    report, decisions, gold = build_report(dataset, settings), dataset.compute_decisions(settings), dataset.gold
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(gold, decisions.entailed)
    assert (report.precision_no_entailment, report.precision) == pytest.approx(precision)
    assert (report.recall_no_entailment, report.recall) == pytest.approx(recall)
    assert (report.f1_no_entailment, report.f1) == pytest.approx(f1)
    assert report.balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(gold, decisions.entailed))
    assert report.average_precision == pytest.approx(metrics.average_precision_score(gold, decisions.score))
    correct_count = int((gold == decisions.entailed).sum())
    assert report.accuracy_interval == pytest.approx(stats.binomtest(correct_count, 800).proportion_ci(method="wilson"))
    assert report.confusion["no_entailment"]["entailment"] == (decisions.entailed & ~gold).sum()
    pair_counts = {task: task_report.pairs for task, task_report in report.by_task.items()}
    assert pair_counts == dict.fromkeys(["IE", "IR", "QA", "SUM"], 200)


def test_judge_matches_dataset_decisions(dataset):
    decisions = dataset.compute_decisions(DEFAULT_SETTINGS)
    for row in range(0, 800, 20):
        judgment = rte.judge(dataset.pairs[row].text, dataset.pairs[row].hypothesis, system="lexical")
        assert (judgment.label, judgment.score) == (decisions.get_label(row), decisions.score[row])


def test_evaluate_counts_unlabelled_and_repeated_ids(starter_pairs):
    report = rte.evaluate([starter_pairs[0], starter_pairs[0], replace(starter_pairs[1], label=None)])
    assert (report.pairs, report.unlabelled, report.repeated_ids) == (2, 1, 1)
    with pytest.raises(rte.InputError, match="has a label"):
        rte.evaluate([rte.Pair("a b", "b")])


def test_vote_table_more_votes_fewer_entailments(dataset):
    counts = [row["predicted_entailment"] for row in tables.build_vote_table(dataset, DEFAULT_SETTINGS)]
    assert counts == sorted(set(counts), reverse=True)


def test_ablate_removes_method_keeps_vote_count(dataset):
    rows = {row["removed"]: row for row in rte.ablate("rte3-dev")}
    expected = ((dataset.compute_decisions(DEFAULT_SETTINGS).fired[:, 1:].sum(axis=1) >= 2) == dataset.gold).mean()
    assert list(rows) == list(DEFAULT_SETTINGS.cutoffs)
    assert rows["unigram"]["accuracy"] == expected
    assert rows["unigram"]["difference"] == pytest.approx(expected - build_report(dataset, DEFAULT_SETTINGS).accuracy)


def make_dataset(labels, table, tasks=("",)):
    pairs = [
        rte.Pair("t", "h", label="entailment" if is_entailed else "no_entailment", task=tasks[row % len(tasks)])
        for row, is_entailed in enumerate(labels)
    ]
    return ScoredDataset(registry.load_system("lexical"), pairs, table)


def test_tune_per_task_recovers_true_cutoffs():
    table = np.zeros((400, 7))
    table[:, 0], table[:, 1] = np.random.default_rng(0).random(400), 1
    dataset = make_dataset(table[:, 0] >= np.tile([0.3, 0.6], 200), table, ("A", "B"))
    result = tuning.tune_settings(dataset, per_task=True)
    assert [thresholds.cutoffs["unigram"] for thresholds in result.settings.per_task.values()] == [0.3, 0.6]
    assert result.cross_validated_accuracy > 0.97


def test_cross_validation_random_labels_near_baseline():
    rng = np.random.default_rng(1)
    runs = [tuning.tune_settings(make_dataset(rng.random(200) < 0.5, rng.random((200, 7)))) for _ in range(8)]
    assert np.mean([run.cross_validated_accuracy for run in runs]) < 0.53 < np.mean([run.accuracy for run in runs])


@pytest.mark.parametrize("objective", tuning.OBJECTIVES)
def test_tuned_value_matches_report(dataset, objective):
    result = tuning.tune_settings(dataset, objective=objective, per_task=True)
    assert getattr(build_report(dataset, result.settings), objective) == pytest.approx(result.value)
    assert result.value >= result.default_value


def test_mcnemar_p_value_matches_scipy():
    result = rte.compare("rte3-dev", "lexical", DEFAULT_SETTINGS.replace_values(votes=3))
    first, second = result.only_first_right, result.only_second_right
    assert first + second == len(result.disagreements)
    assert (first - second) / 800 == pytest.approx(result.reports[0].accuracy - result.reports[1].accuracy)
    assert result.p_value == pytest.approx(stats.binomtest(first, first + second).pvalue)
    assert rte.compare("rte3-dev", "lexical", "lexical").p_value == 1


def test_error_filter_intersects_conditions(dataset):
    error_filter = error_analysis.ErrorFilter(tasks=("IE",), words="YUKOS rosneft tax")
    mask = error_filter.select_rows(dataset, dataset.compute_decisions(DEFAULT_SETTINGS), None)
    assert [dataset.pairs[row].id for row in np.flatnonzero(mask)] == ["1", "2", "138"]


@pytest.mark.parametrize(("words", "expected"), [("war", [0]), ("WAR, ended", [0]), ("u.s. o'neill", [2]), ("$5", [2])])
def test_error_filter_matches_whole_words(words, expected):
    texts = ["The war ended.", "Howard wrote software.", "The U.S. paid O’Neill $5."]
    dataset = ScoredDataset(registry.load_system("lexical"), [rte.Pair(text, "x") for text in texts], np.zeros((3, 7)))
    mask = error_analysis.ErrorFilter(words=words).select_rows(
        dataset, dataset.compute_decisions(DEFAULT_SETTINGS), None
    )
    assert np.flatnonzero(mask).tolist() == expected


def test_accuracy_curves_include_current_task_accuracy(dataset):
    settings = tuning.tune_settings(dataset, per_task=True).settings.replace_values(stem=0.33)
    for task, report in build_report(dataset, settings).by_task.items():
        for voter, points in curves.compute_accuracy_curves(dataset, settings, task).items():
            (current_point,) = (point for point in points if point["x"] == settings.get_thresholds(task).cutoffs[voter])
            assert current_point["y"] == pytest.approx(report.accuracy)


@pytest.mark.parametrize(
    "fields", [{"three_way": "neutral"}, {"label": "entailment", "three_way": "unknown"}, {"task": 3}, {"label": "yes"}]
)
def test_pair_invalid_fields_raise_input_error(fields):
    with pytest.raises(rte.InputError):
        rte.Pair("a", "b", **fields)
