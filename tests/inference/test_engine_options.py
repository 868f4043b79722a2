"""Resolution of the system, model and settings options, in the API and the CLI."""

import shutil

import pytest

import rte
from rte.inference.engine import create_engine
from rte.inference.options import EngineOptions
from rte.resources import cache_directory
from rte.systems.neural import checkpoint

PAIR = ("The dog chased the cat.", "The cat was chased.")


@pytest.mark.parametrize("command", ["judge", "predict", "eval", "ablate", "verify", "search"])
def test_engine_options_appear_in_command_help(run_cli, command):
    assert all(f"--{name}" in run_cli(command, "--help") for name in EngineOptions.__annotations__)


def test_cutoff_applies_only_to_single_voter_systems(run_cli):
    assert rte.judge(*PAIR, system="commitments").label == "entailment"
    assert run_cli("judge", *PAIR, "--system", "commitments", "--cutoff", 1, "--json")["label"] == "no_entailment"
    with pytest.raises(rte.InputError, match="a cut-off for each method"):
        rte.judge(*PAIR, system="lexical", cutoff=0.3)
    with pytest.raises(rte.InputError, match="less than or equal to 1"):
        rte.judge(*PAIR, system="commitments", cutoff=30)


def test_unknown_keyword_raises_type_error():
    with pytest.raises(TypeError, match="sytem"):
        rte.judge(*PAIR, sytem="lexical")
    with pytest.raises(TypeError, match="votes"):
        rte.tune("starter", votes=3)


def test_settings_select_neural_model_and_reject_others():
    settings = create_engine(model="fast").settings
    assert create_engine(settings=settings).system.model == create_engine(settings=settings, model="FAST").system.model
    assert settings.model == checkpoint.FAST_MODEL
    expected_message = f"are for the model {checkpoint.FAST_MODEL}, got model='{checkpoint.DEFAULT_MODEL}'"
    with pytest.raises(rte.InputError, match=expected_message):
        create_engine(settings=settings, model="default")


def test_settings_match_moved_model_by_file_name(run_cli, tmp_path, monkeypatch):
    for directory_name in ("old", "new"):
        (tmp_path / directory_name).mkdir()
    monkeypatch.chdir(tmp_path / "old")
    shutil.copy(cache_directory.get_bundled_path("data/commitments.json"), "m.json")
    run_cli("tune", "starter", "--model", "m.json", "--out", "../s.json")
    monkeypatch.chdir(tmp_path)
    assert create_engine(settings="s.json").system.model_name == str(tmp_path / "old/m.json")
    shutil.copy("old/m.json", "new/m.json")
    with pytest.raises(rte.InputError, match="are for the model"):
        create_engine(settings="s.json", model="new/m.json")
    shutil.rmtree("old")
    assert create_engine(settings="s.json", model="new/m.json").settings.model == str(tmp_path / "new/m.json")
