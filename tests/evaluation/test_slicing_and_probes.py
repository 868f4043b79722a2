import numpy as np
import pandas as pd
import pytest

import rte
from rte.api.evaluation import Evaluator
from rte.evaluation.perturbations import PERTURBATION_TYPES, perturb_pairs
from rte.evaluation.slice_tags import compute_slice_tags


@pytest.mark.parametrize(
    ("tag", "text"),
    [
        ("negation", "The ferry never sailed."),
        ("numbers", "The ferry carried 40 cars."),
        ("dates", "The ferry sailed on Monday."),
        ("names", "The ferry sailed to Oslo."),
        ("passives", "The ferry was sold."),
        ("pronouns", "The ferry lost its way."),
        ("modals", "The ferry might sail."),
        ("reports", "The captain said that the ferry sailed."),
        ("appositives", "The ferry, an old steamer, sailed."),
    ],
)
def test_compute_tags_detects_construction(tag, text):
    pairs = [rte.Pair(text, "A boat moved."), rte.Pair("The ferry sailed.", "A boat moved.")]
    assert compute_slice_tags(pairs)[tag].tolist() == [True, False]


@pytest.mark.parametrize("error_rate", [0.05, 0.3])
def test_rank_slices_familywise_error_near_five_percent(error_rate):
    slicer, rng = Evaluator("rte3-dev", None).slicer, np.random.default_rng(1)
    runs = [slicer.rank_slices("", rng.random(800) < error_rate).slices for _ in range(600)]
    assert 0.025 < np.mean([any(data_slice.is_significant for data_slice in run) for run in runs]) < 0.075


def test_two_column_slice_ranked_and_filters_errors(starter_pairs):
    frame = pd.DataFrame(
        [(pair.text, pair.hypothesis, pair.label) for pair in starter_pairs] * 10, columns=["t", "h", "label"]
    )
    rng = np.random.default_rng(0)
    frame["site"] = rng.choice(["north", "south"], len(frame))
    frame["shift"] = rng.choice(["day", "night"], len(frame))
    is_weak = (frame.site == "north") & (frame["shift"] == "night")
    predictions = [float(is_entailed) for is_entailed in (frame.label == "entailment") ^ is_weak]
    weakest = rte.slices(frame, predictions=predictions).slices[0]
    assert (weakest.name, weakest.accuracy, weakest.is_significant) == ("site=north + shift=night", 0, True)
    report = rte.find_errors(frame, predictions=predictions, slice=weakest.name, kind="false_positive")
    assert len(report.errors) == (is_weak & (frame.label != "entailment")).sum()
    differences = rte.compare(frame, predictions=[predictions, list(frame.label)]).slices
    assert {row["name"] for row in differences[:2]} == {"site=north", "shift=night"}


def test_slices_many_columns_bounded_count(starter_pairs):
    frame = pd.DataFrame(np.random.default_rng(0).random((10 * len(starter_pairs), 300))).add_prefix("feature ")
    frame[["t", "h", "label"]] = [(pair.text, pair.hypothesis, pair.label) for pair in starter_pairs] * 10
    assert 900 < rte.slices(frame).tried < 6000


def test_cli_errors_slices_and_probe_output(run_cli):
    filters = ("--task", "qa", "--kind", "false_negative", "--slice", "Numbers")
    errors = run_cli("errors", "rte3-dev", *filters, "--json")["errors"]
    assert errors
    assert all({"task=QA", "numbers"} <= set(error["slices"]) and error["label"] == "entailment" for error in errors)
    accuracies = [row["accuracy"] for row in run_cli("slices", "rte3-dev", "--json")["slices"]]
    assert accuracies == sorted(accuracies)
    assert "swap roles" in run_cli("probe", "starter")
    run_cli("errors", "starter", "--slice", "nonsense", status=2)
    assert "'negation'" in run_cli.err


def test_perturb_pairs_applies_every_type():
    pair = rte.Pair("Maria Lopez bought 3 paintings at the fair.", "Maria Lopez bought 3 paintings.")
    (perturbations,) = perturb_pairs([pair])
    by_kind = {perturbation.kind.name: perturbation.pair for perturbation in perturbations}
    assert list(by_kind) == [kind.name for kind in PERTURBATION_TYPES]
    assert by_kind["negate"].hypothesis == "Maria Lopez did not buy 3 paintings."
    assert by_kind["swap roles"].hypothesis == "3 paintings bought Maria Lopez."
    assert by_kind["active to passive"].hypothesis == "3 paintings were bought by Maria Lopez."
    renamed = by_kind["rename on both sides"]
    assert renamed.text.split()[1] == renamed.hypothesis.split()[1] != "Lopez"


def test_perturb_pairs_skips_uncertain_effects():
    sentence = "Some birds flew more than 50 miles."
    (perturbations,) = perturb_pairs([rte.Pair(sentence, sentence)])
    assert not {"negate", "change a number"} & {perturbation.kind.name for perturbation in perturbations}


def test_probe_constant_system_fails_only_directional(starter_pairs):
    for probe in rte.probe(starter_pairs, system=lambda pairs: [1.0] * len(pairs)).probes:
        assert probe.failure_rate == (probe.effect == "ends an entailment")
        assert len(probe.examples) == probe.failures
