import json
import socket

import numpy as np
import pytest
import torch

import rte
from rte.systems import registry
from rte.systems.neural import checkpoint, inference_mode, runtime
from rte.systems.neural.inference_mode import InferenceMode
from rte.systems.neural.tokenization import WindowEncoder

pytestmark = pytest.mark.slow

SMALL_MODEL = "cross-encoder/nli-deberta-v3-xsmall"  # class 0 is contradiction; in the fast model it is entailment
ROBERTA_MODEL = "cross-encoder/nli-MiniLM2-L6-H768"
FILLER_TEXT = " ".join(f"Report {n} describes the soil in field {n + 7} as dry and rather sandy." for n in range(230))
THREE_WAY_CASES = [
    ("A man is playing a guitar on stage.", "A man is making music.", "entailment"),
    ("A man is playing a guitar on stage.", "The man is asleep in his bed.", "contradiction"),
    ("A man is playing a guitar on stage.", "The man is famous in Spain.", "unknown"),
]


def judge_pair(text, hypothesis, model=SMALL_MODEL, **options):
    return rte.judge(text, hypothesis, system="neural", model=model, **options)


def predict_with_pipeline(name, pairs):
    from transformers import pipeline

    directory = str(checkpoint.fetch_checkpoint(name).directory)
    classify = pipeline("text-classification", directory, dtype=torch.float32, top_k=None, device="cpu")
    rows = classify([{"text": text, "text_pair": hypothesis} for text, hypothesis in pairs])
    return np.array([next(entry["score"] for entry in row if entry["label"] == "entailment") for row in rows])


@pytest.fixture(scope="module")
def string_pairs(rte3_dev_pairs):
    # Long enough to use the logarithmic position buckets.
    long_pair = " ".join(pair.text for pair in rte3_dev_pairs[:4]), rte3_dev_pairs[2].hypothesis
    return [*((pair.text, pair.hypothesis) for pair in rte3_dev_pairs[::40]), long_pair]


@pytest.mark.parametrize("model", [SMALL_MODEL, ROBERTA_MODEL, "fast"])
def test_class_labels_follow_model_config(model):
    judgments = [judge_pair(text, hypothesis, model) for text, hypothesis, _ in THREE_WAY_CASES]
    assert [judgment.three_way for judgment in judgments] == [label for _, _, label in THREE_WAY_CASES]
    assert sum(judgments[0].probabilities.values()) == pytest.approx(1)


@pytest.mark.parametrize(("name", "mode"), [(SMALL_MODEL, "float32"), (SMALL_MODEL, "stock"), (ROBERTA_MODEL, "stock")])
def test_float_modes_match_transformers_pipeline(string_pairs, name, mode):
    outputs = runtime.Runtime(checkpoint.fetch_checkpoint(name), InferenceMode(mode)).predict(string_pairs)
    expected = predict_with_pipeline(name, string_pairs)
    assert [output.entailment for output in outputs] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("mode", [InferenceMode.INT8, InferenceMode.INT8_BFLOAT16])
def test_int8_modes_are_accurate_and_batch_invariant(string_pairs, mode):
    fastest_mode = inference_mode.select_cpu_mode(checkpoint.fetch_checkpoint(checkpoint.FAST_MODEL))
    if not fastest_mode.has_int8_weights or mode not in (fastest_mode, InferenceMode.INT8):
        pytest.skip("this processor does not use this inference mode")
    predict = runtime.Runtime(checkpoint.fetch_checkpoint(checkpoint.FAST_MODEL), mode).predict
    batched_scores = np.array([output.entailment for output in predict(string_pairs)])
    assert np.abs(batched_scores - predict_with_pipeline(checkpoint.FAST_MODEL, string_pairs)).mean() < 0.02
    streamed = predict(string_pairs * 2)  # enough tokens for parallel streams
    assert [output.entailment for output in streamed] == pytest.approx([*batched_scores] * 2, abs=1e-4)
    assert [predict([pair])[0].entailment for pair in string_pairs] == pytest.approx(batched_scores, abs=1e-4)


@pytest.mark.parametrize("name", [SMALL_MODEL, ROBERTA_MODEL])
def test_encoder_escapes_special_tokens_without_truncation(name):
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(checkpoint.fetch_checkpoint(name).directory / "tokenizer.json"))
    encode_windows = WindowEncoder(tokenizer, 128)
    ((window,),) = encode_windows("one [SEP] two </s> three ［CLS］", "four [SEP] <s>")
    special_ids = set(window.ids[: window.text_slice.start] + window.ids[window.hypothesis_slice.stop :])
    assert special_ids.isdisjoint(window.ids[window.text_slice] + window.ids[window.hypothesis_slice])

    rows = encode_windows(FILLER_TEXT, FILLER_TEXT[:2000])
    encodings = [tokenizer.encode(string, add_special_tokens=False) for string in (FILLER_TEXT, FILLER_TEXT[:2000])]
    assert all(len(window.ids) <= 128 for row in rows for window in row)
    assert [token for row in rows for token in row[0].ids[row[0].hypothesis_slice]] == encodings[1].ids
    assert {end for window in rows[0] for end in window.text_ends} == {end for _, end in encodings[0].offsets}


def test_long_text_final_sentence_is_evidence():
    text = f"{FILLER_TEXT} The ferry sank near the harbour."
    judgment = judge_pair(text, "A boat sank.", "fast")
    assert judgment.label == "entailment"
    assert text[slice(*judgment.evidence[0].text[0])] == "The ferry sank near the harbour."


def test_long_irrelevant_text_does_not_raise_score():
    baseline_score = judge_pair("The ferry sailed on Monday.", "The ferry sank.", "fast").score
    long_text = f"{FILLER_TEXT} The ferry sailed on Monday. {FILLER_TEXT}"
    assert judge_pair(long_text, "The ferry sank.", "fast").score <= baseline_score + 0.01


def test_long_hypothesis_requires_support_for_every_claim():
    names = ["Abe", "Bo", "Cy", "Di", "Ed", "Flo", "Gus", "Hal"]
    long_text = " ".join(f"Farmer {name} owns a large red barn by the river." for name in names)
    assert judge_pair(long_text, long_text, "fast").label == "entailment"
    assert judge_pair(long_text, f"{long_text} The moon exploded.", "fast").label == "no_entailment"


def test_attribution_finds_decisive_sentence_and_word():
    text = "The weather was mild. The committee did not approve the budget. Lunch was served at noon."
    judgment = judge_pair(text, "The budget was approved.", "fast", words=True)
    evidence_texts = [text[slice(*match.text[0])] for match in judgment.evidence if match.text]
    assert evidence_texts[:2] == ["The committee did not approve the budget.", "not"]


def test_report_has_three_way_accuracy_and_revision(starter_pairs):
    report = rte.evaluate(starter_pairs, model=SMALL_MODEL)
    assert report.accuracy >= report.accuracy_three_way > 0.6
    assert checkpoint.fetch_checkpoint(SMALL_MODEL).revision[:12] in report.signature


@pytest.fixture
def model_directory(tmp_path):
    for path in checkpoint.fetch_checkpoint(SMALL_MODEL).directory.iterdir():
        (tmp_path / path.name).symlink_to(path.resolve())
    return tmp_path


def replace_symlink(path, content):
    path.unlink()
    path.write_bytes(content)


def test_local_directory_model_matches_hub_model(model_directory):
    text, hypothesis, _ = THREE_WAY_CASES[0]
    assert judge_pair(text, hypothesis, model_directory).score == pytest.approx(judge_pair(text, hypothesis).score)


def test_generic_class_labels_raise_input_error(model_directory):
    config = json.loads((model_directory / "config.json").read_text())
    config["id2label"] = {str(index): f"LABEL_{index}" for index in range(3)}
    replace_symlink(model_directory / "config.json", json.dumps(config).encode())
    with pytest.raises(rte.InputError, match=r"must contain entailment labels.*LABEL_0"):
        judge_pair("a", "b", model_directory)


def test_truncated_weights_raise_and_leave_no_conversion(model_directory, home):
    initial_entries = set(home.glob("neural/[!.]*"))
    with (model_directory / "model.safetensors").open("rb") as weights:
        replace_symlink(model_directory / "model.safetensors", weights.read(100_000))
    with pytest.raises(rte.ResourceError, match="cannot be loaded"):
        judge_pair("a", "b", model_directory)
    assert set(home.glob("neural/[!.]*")) == initial_entries


@pytest.mark.parametrize("name", ["no/such/directory", "not a name!"])
def test_malformed_model_name_raises_input_error(name):
    with pytest.raises(rte.InputError, match="must be a directory or a model name"):
        judge_pair("a", "b", name)


def test_offline_loads_cached_model_but_fails_download(run_python, tmp_path):
    checkpoint.fetch_checkpoint(SMALL_MODEL)
    with socket.create_server(("127.0.0.1", 0)) as server:
        closed_endpoint = f"http://127.0.0.1:{server.getsockname()[1]}"
    code = f"""
import rte
try:
    print(rte.judge("A whale died.", "A whale died.", model={SMALL_MODEL!r}).label)
except rte.ResourceError as error:
    print(error)"""
    assert run_python(code, HF_ENDPOINT=closed_endpoint) == "entailment"
    assert "download failed" in run_python(code, HF_ENDPOINT=closed_endpoint, HF_HUB_CACHE=str(tmp_path))
    assert not list(tmp_path.rglob("*.safetensors"))


def test_missing_neural_extra_falls_back_to_commitments(monkeypatch):
    monkeypatch.setattr(registry.importlib.util, "find_spec", lambda name: None)
    assert rte.judge("A whale died.", "A whale died.").system == "commitments"
    with pytest.raises(rte.ResourceError, match=r"pip install.*neural"):
        judge_pair("a", "b")
