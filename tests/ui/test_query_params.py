import pytest
from hypothesis import given
from hypothesis import strategies as st

import rte
from rte.datasets.input_file import InputFile
from rte.evaluation.error_analysis import ErrorFilter
from rte.ui.state import query_params
from rte.ui.state.datasets import load_named_dataset
from rte.ui.state.page_state import ComparisonSide, ErrorsPageState
from rte.ui.state.session_state import SessionState


def restore_new_state(query):
    state = SessionState()
    return state, query_params.restore_state(state, query)


def test_public_state_round_trips_through_query():
    state = SessionState()
    state.select_dataset("rte2-dev")
    state.set_settings(rte.Settings.create_default("commitments").replace_values(confidence=0.123456))
    state.activate_settings(rte.tune("rte3-dev", per_task=True).settings)
    state.load_pair(load_named_dataset("rte3-test").pairs[700], load_named_dataset("rte3-test"), is_compared=True)
    state.errors_page = ErrorsPageState(
        ErrorFilter(("IE", "QA"), ("lcs",), "war & peace", (3, 40)), "false negative", 3
    )
    state.results_page.is_comparing, state.results_page.sides["B"] = True, ComparisonSide("lexical", "default")

    restored_state, warnings = restore_new_state(query_params.serialize_state(state))
    assert warnings == []
    for name in ("dataset", "settings", "selected_task", "open_pair", "errors_page", "results_page"):
        assert getattr(restored_state, name) == getattr(state, name)
    assert restored_state.get_engine("commitments") == state.get_engine("commitments")


def test_private_text_is_omitted_with_restore_warnings():
    state = SessionState()
    state.set_upload(InputFile("secret.csv", b"id,t,h,task\nsecret,secret,secret,secret\n"))
    state.load_upload()
    state.load_pair(state.dataset.pairs[0], state.dataset)
    state.activate_settings(state.settings.replace_thresholds("secret", state.settings.replace_values(votes=5)))
    state.selected_task, state.errors_page = "secret", ErrorsPageState(ErrorFilter(tasks=("secret",), words="secret"))

    query = query_params.serialize_state(state)
    assert "secret" not in str(query)
    assert len(restore_new_state(query)[1]) == 3
    query_params.restore_state(state, {"set": ["starter"]})
    assert query_params.restore_state(state, query) == []
    assert (state.dataset.name, state.open_pair.text) == ("secret.csv", "secret")
    assert state.settings.per_task["secret"].votes == 5


@pytest.mark.parametrize("key", ["set", "pair"])
def test_query_cannot_reference_local_file(tmp_path, monkeypatch, starter_pairs, key):
    monkeypatch.chdir(tmp_path)
    rte.write_pairs(starter_pairs, "private")
    state, warnings = restore_new_state({key: ["private" if key == "set" else "private.2"]})
    assert (len(warnings), state.dataset.name, state.open_pair.original.id) == (1, "rte3-dev", "1")


KEYS = (
    "set system pair from sliders task voted words length kind page view A B lexical.lcs lexical.votes lexical.QA.votes"
)
VALUES = "starter starter.3 own neural nan inf -1 0 1 7 0.5 1e999 3-1 1-2-3 off file compare lexical.default QA"


@given(st.dictionaries(st.sampled_from(KEYS.split()), st.lists(st.sampled_from(VALUES.split()) | st.text(max_size=3))))
def test_arbitrary_query_restores_to_round_trippable_state(query):
    state, _ = restore_new_state(query)
    restored_state, warnings = restore_new_state(query_params.serialize_state(state))
    assert (query_params.serialize_state(restored_state), warnings) == (query_params.serialize_state(state), [])
