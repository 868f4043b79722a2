"""Other architectures and file formats. The generated models have random weights, so they test only input handling."""

import shutil

import pytest
import sentencepiece
import torch
import transformers

import rte
from rte.systems.neural import checkpoint
from rte.systems.neural.openvino_backend import conversion

pytestmark = pytest.mark.slow

LABELS = ("entailment", "neutral", "contradiction")
CONFIG_BY_MODEL_TYPE = {
    "t5": {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 2, "num_heads": 2, "decoder_start_token_id": 0},
    "xlnet": {"d_model": 16, "d_inner": 16, "n_layer": 2, "n_head": 2, "initializer_range": 0.5},
    "deberta-v2": {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2},
}
PAIRS = [rte.Pair("A whale died in the river after a long day.", "A whale died."), rte.Pair("It rained.", "A cat sat.")]


@pytest.fixture(scope="module")
def vocabulary_path(rte3_dev_pairs, tmp_path_factory):
    """A SentencePiece model in which "a" is two tokens, as it is in T5's."""
    path = tmp_path_factory.mktemp("vocabulary") / "pieces"
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(pair.hypothesis for pair in rte3_dev_pairs),
        model_prefix=path,
        vocab_size=100,
        user_defined_symbols=["a"],
        control_symbols=["<sep>", "<cls>", "<mask>", "[SEP]", "[CLS]", "[PAD]", "[MASK]"],
        pad_id=0,
        eos_id=1,
        unk_id=2,
        bos_id=3,
        minloglevel=2,
    )
    return path.with_suffix(".model")


@pytest.fixture
def save_model(tmp_path, vocabulary_path):
    def save_random_model(model_type="deberta-v2", labels=LABELS):
        torch.manual_seed(0)
        options = {
            "vocab_size": 300,
            "id2label": dict(enumerate(labels)),
            "pad_token_id": 0,
            **CONFIG_BY_MODEL_TYPE[model_type],
        }
        config = transformers.AutoConfig.for_model(model_type, **options)
        transformers.AutoModelForSequenceClassification.from_config(config).save_pretrained(tmp_path)
        shutil.copy(vocabulary_path, tmp_path / ("spm.model" if model_type == "deberta-v2" else "spiece.model"))
        return tmp_path

    return save_random_model


@pytest.mark.parametrize("model_type", CONFIG_BY_MODEL_TYPE)
def test_architecture_scores_match_transformers(save_model, model_type):
    directory = save_model(model_type)
    tokenizer = transformers.AutoTokenizer.from_pretrained(directory)
    reference_model = transformers.AutoModelForSequenceClassification.from_pretrained(directory).eval()
    assert len(tokenizer.tokenize("a")) == 2
    inputs = [tokenizer(pair.text, pair.hypothesis, return_tensors="pt") for pair in PAIRS]
    expected = [reference_model(**encoding).logits.softmax(-1)[0, 0].item() for encoding in inputs]
    assert [row["score"] for row in rte.predict(PAIRS, model=directory)] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("labels", "is_three_way"),
    [(("SUPPORTS", "REFUTES", "NOT ENOUGH INFO"), True), (("entailment", "neutral"), False)],
)
def test_alternative_class_labels_are_recognized(save_model, labels, is_three_way):
    judgment = rte.judge("It rained.", "It was wet.", model=save_model(labels=labels))
    assert (judgment.three_way is not None) == is_three_way


def test_directory_without_tokenizer_raises_input_error(save_model):
    directory = save_model()
    (directory / "spm.model").unlink()
    with pytest.raises(rte.InputError, match="has no tokenizer"):
        rte.judge("a", "b", model=directory)


def test_bfloat16_weights_give_similar_scores(tmp_path):
    source_directory = checkpoint.fetch_checkpoint("cross-encoder/nli-deberta-v3-xsmall").directory
    reference_model = transformers.AutoModelForSequenceClassification.from_pretrained(
        source_directory, dtype=torch.bfloat16
    )
    reference_model.save_pretrained(tmp_path)
    shutil.copy(source_directory / "tokenizer.json", tmp_path)
    shutil.copy(source_directory / "tokenizer_config.json", tmp_path)
    scores = [
        [row["score"] for row in rte.predict(PAIRS, model=directory)] for directory in (source_directory, tmp_path)
    ]
    assert scores[1] == pytest.approx(scores[0], abs=0.02)


def test_avx2_limit_disables_bfloat16_and_keeps_accuracy(run_python):
    code = """
import rte
report = rte.evaluate("starter", model="fast", cache=False)
print(report.signature, report.accuracy)"""
    signature, accuracy = run_python(code, ONEDNN_MAX_CPU_ISA="AVX2", CUDA_VISIBLE_DEVICES="").rsplit(maxsplit=1)
    assert "bfloat16" not in signature
    assert float(accuracy) == pytest.approx(rte.evaluate("starter", model="fast").accuracy, abs=0.03)


def test_openvino_backend_avoids_torch_and_telemetry(run_python, save_model):
    code = f"""
import sys
sys.modules["torch"] = None
import rte
print(rte.judge("A whale died.", "A whale died.", model="fast").label, "openvino_telemetry" in sys.modules)
try:
    rte.judge("a", "b", model={str(save_model("t5"))!r})
except rte.ResourceError as error:
    print(error)"""
    first_line, message = run_python(code).splitlines()
    assert first_line == "entailment False"
    assert "needs PyTorch" in message and "make install-torch" in message


@pytest.mark.parametrize("truncated_size", [0, 4, 50_000_000])
def test_repair_cache_rebuilds_truncated_compiled_model(run_python, home, tmp_path, truncated_size):
    rte.judge("a", "b", model="fast")
    compiled_directories = list(home.glob(f"neural/{checkpoint.REVISIONS[checkpoint.FAST_MODEL][:16]}*"))
    if not compiled_directories:
        pytest.skip("this machine runs the model on a GPU, without converting it")
    for directory in compiled_directories:
        shutil.copytree(directory, tmp_path / "neural" / directory.name)
        with (tmp_path / "neural" / directory.name / conversion.COMPILED_FILE).open("ab") as file:
            file.truncate(truncated_size)
    code = """
import rte
from rte.resources import cache_directory
from rte.systems import registry
system = registry.load_system("neural", "fast")
try:
    system.load_resources()
except rte.ResourceError as error:
    print(error)
cache_directory.repair_cache(system.load_resources)
print(rte.judge("A whale died.", "A whale died.", model="fast").label)"""
    message, label = run_python(code, RTE_HOME=str(tmp_path)).splitlines()
    assert f"The converted model in {tmp_path / 'neural'}" in message
    assert label == "entailment"
