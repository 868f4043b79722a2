"""Files from earlier releases still load. Each was written by the release that used its format version."""

import json
from pathlib import Path

import pytest

import rte

STORED_DIRECTORY = Path(__file__).with_name("stored")


@pytest.mark.parametrize("path", sorted(STORED_DIRECTORY.glob("settings-*.json")), ids=lambda path: path.name)
def test_stored_settings_load_with_all_fields(path):
    stored_settings = json.loads(path.read_text())
    assert rte.Settings.load(path).to_dict() == {"model": None} | stored_settings | {"version": 2}


def test_version_1_settings_reproduce_accuracy():
    assert rte.evaluate("rte3-dev", settings=STORED_DIRECTORY / "settings-1-lexical.json").accuracy == 551 / 800


@pytest.mark.slow
def test_version_1_settings_apply_to_any_model():
    judgment = rte.judge(
        "A whale died.", "A whale died.", settings=STORED_DIRECTORY / "settings-1-neural.json", model="fast"
    )
    assert (judgment.system, judgment.label) == ("neural", "entailment")


def test_version_1_commitment_model_reproduces_score():
    judgment = rte.judge(
        "The firm bought a mill.", "A mill was purchased.", model=STORED_DIRECTORY / "commitment-model-1.json"
    )
    assert judgment.score == pytest.approx(0.860774, abs=1e-5)
