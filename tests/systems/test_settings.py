import copy
import json
import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rte
from rte.systems import registry
from rte.systems.base import Voter
from rte.systems.decision import decide_labels
from rte.systems.lexical.methods import METHODS, MatchItem
from rte.systems.settings import Settings, Thresholds

LEXICAL_SYSTEM = registry.load_system("lexical")
VERSION_1_JSON = """{"version": 1, "system": "lexical", "votes": 3,
 "cutoffs": {"unigram": 0.6, "bigram": 0.5, "lcs": 0.8, "skip_bigram": 0.5, "stem": 0.7, "entity": 1},
 "per_task": {"QA": {"votes": 1,
  "cutoffs": {"unigram": 0.9, "bigram": 0.5, "lcs": 0.8, "skip_bigram": 0.5, "stem": 0.7, "entity": 0.5}}}}"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_version_1_file_migrates_without_loss(tmp_path, encoding):
    (tmp_path / "old.json").write_text(VERSION_1_JSON, encoding=encoding)
    Settings.load(tmp_path / "old.json").save(tmp_path / "new.json")
    assert json.loads((tmp_path / "new.json").read_text()) == json.loads(VERSION_1_JSON) | {"version": 2, "model": None}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("}}}}", "", "not valid JSON.*line 4"),
        ('"version": 1', '"version": 9', "format version 9"),
        ('"version": 1,', "", "no version"),
        ("0.6", "1.6", "cutoffs.unigram"),
        ("0.6", "NaN", "cutoffs.unigram"),
        ("0.9", '"high"', "per_task.QA.cutoffs.unigram"),
        ('"votes": 3', '"votes": 7', "from 1 to 6"),
        ('"unigram": 0.6', '"unigam": 0.6', "'unigam'"),
        ('"unigram": 0.6,', "", "lacks 'unigram'"),
        ("lexical", "psychic", "system must be one of lexical, commitments, neural, got 'psychic'"),
    ],
)
def test_invalid_file_error_names_file_and_field(old, new, message):
    with pytest.raises(rte.InputError, match=rf"mine\.json.*{message}"):
        Settings.parse(VERSION_1_JSON.replace(old, new).encode(), name="mine.json")


def test_per_task_thresholds_override_top_level():
    settings = Settings.create_default()
    settings = settings.replace_thresholds("QA", Thresholds(cutoffs=settings.cutoffs, votes=1))
    table = np.array([[1, 0, 0, 0, 0, np.nan, np.nan]] * 2)
    assert decide_labels(LEXICAL_SYSTEM, table, settings, ["QA", "IE"]).entailed.tolist() == [True, False]


def test_ranking_orders_by_votes_then_mean_score():
    table = np.array([[0.75, 0.5, 0, 0, 0, 0], [1, 0.49, 0.79, 0.49, 0.69, 0.49], [0.75, 0, 0, 0, 0, 0]])
    score = decide_labels(LEXICAL_SYSTEM, np.c_[table, [np.nan] * 3], Settings.create_default()).score
    assert score[0] > score[1] > score[2]


@given(
    st.integers(0, 999),
    st.sampled_from([voter.name for voter in LEXICAL_SYSTEM.spec.voters]),
    st.floats(0, 1),
    st.floats(0, 1),
)
def test_raising_cutoff_never_adds_votes(seed, voter_name, first_cutoff, second_cutoff):
    table = np.random.default_rng(seed).choice([0, 0.25, 0.5, 0.7, 1, np.nan], (40, 7))
    low, high = (
        decide_labels(LEXICAL_SYSTEM, table, Settings.create_default().replace_values(**{voter_name: cutoff}))
        for cutoff in sorted([first_cutoff, second_cutoff])
    )
    assert not (high.fired & ~low.fired).any()
    assert not (high.entailed & ~low.entailed).any()


@pytest.mark.parametrize(
    "create_invalid",
    [
        lambda settings: Settings(system="commitments", cutoffs=settings.cutoffs, votes=2),
        lambda settings: settings.model_copy(update={"system": "commitments"}),
        lambda settings: settings.model_copy(update={"model": "fast"}),
        lambda settings: settings.replace_values(unigram=2),
        lambda settings: Settings.create_default("commitments").replace_thresholds(None, settings),
        lambda settings: Settings.create_default("commitments").replace_thresholds("QA", settings),
    ],
)
def test_invalid_settings_raise_input_error(create_invalid):
    with pytest.raises(rte.InputError):
        create_invalid(Settings.create_default())


def test_settings_are_immutable_and_copyable():
    settings = Settings.create_default()
    with pytest.raises(TypeError):
        settings.cutoffs["unigram"] = 5
    with pytest.raises(TypeError):
        settings.per_task["QA"] = None
    assert copy.deepcopy(settings) == pickle.loads(pickle.dumps(settings)) == settings


def test_saved_settings_ignore_newly_added_voter(monkeypatch, starter_pairs):
    def compute_results():
        settings = Settings.parse(VERSION_1_JSON.encode(), name="old.json")
        judgment = rte.judge(starter_pairs[0].text, starter_pairs[0].hypothesis, settings=settings)
        return judgment, list(rte.predict(starter_pairs, settings=settings))

    expected = compute_results()
    new_voter = Voter("always", "Always", 0.5, "")
    monkeypatch.setitem(METHODS, new_voter, lambda tokenized_pair: [MatchItem((0,), (0,), "always")])
    monkeypatch.setattr(type(LEXICAL_SYSTEM), "spec", replace(LEXICAL_SYSTEM.spec, voters=tuple(METHODS)))
    assert "always" in rte.judge("a b c", "b c", system="lexical").methods
    assert compute_results() == expected
