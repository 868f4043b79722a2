"""Compiles a DeBERTa-v3 checkpoint for this machine, and caches the result."""

from pathlib import Path

from safetensors import SafetensorError, safe_open

from rte.core import progress
from rte.resources import cache_directory
from rte.systems.neural.checkpoint import WEIGHTS_FILE, Checkpoint
from rte.systems.neural.openvino_backend import batch_layout, deberta_graph, openvino_runtime, quantization

_GRAPH_VERSION = 3  # increment when the graph changes, to invalidate the cached models
COMPILED_FILE = "model.blob"

_REQUIRED_CONFIG = {
    "model_type": "deberta-v2",
    "relative_attention": True,
    "share_att_key": True,
    "position_biased_input": False,
    "norm_rel_ebd": "layer_norm",
    "type_vocab_size": 0,
    "hidden_act": "gelu",
    "pooler_hidden_act": "gelu",
    "max_relative_positions": -1,
    "position_buckets": batch_layout.BUCKET_COUNT,
    "max_position_embeddings": batch_layout.MAX_TOKENS,
}


def is_supported_checkpoint(checkpoint: Checkpoint) -> bool:
    """Check whether the OpenVINO back end can run a model.

    Args:
        checkpoint: Any sequence classifier.

    Returns:
        True for DeBERTa-v3 with tokenizer.json and a single weights file that contains no bfloat16.

    Raises:
        ResourceError: The weights file is corrupt.
    """
    config = checkpoint.config
    return (
        all(config.get(key) == value for key, value in _REQUIRED_CONFIG.items())
        and config.get("pos_att_type") in (["p2c", "c2p"], ["c2p", "p2c"], "p2c|c2p", "c2p|p2c")
        and not config.get("conv_kernel_size")
        and config["hidden_size"] == config.get("embedding_size", config["hidden_size"])
        and config["hidden_size"] == deberta_graph.HEAD_SIZE * config["num_attention_heads"]
        and config["intermediate_size"] % quantization.BLOCK_SIZE == 0
        and all((checkpoint.directory / file_name).is_file() for file_name in (WEIGHTS_FILE, "tokenizer.json"))
        and _has_numpy_weights(checkpoint)
    )


def _has_numpy_weights(checkpoint: Checkpoint) -> bool:
    """Check that no tensor is bfloat16, which NumPy cannot read."""
    try:
        with safe_open(checkpoint.directory / WEIGHTS_FILE, "numpy") as weights:
            return all(weights.get_slice(name).get_dtype() != "BF16" for name in weights.keys())  # noqa: SIM118
    except SafetensorError as error:
        raise checkpoint.make_load_error(error) from error


def ensure_compiled_model(checkpoint: Checkpoint, *, int8: bool, bfloat16: bool) -> Path:
    """Compile a model, unless the cache already has it for this machine.

    Args:
        checkpoint: Must satisfy `is_supported_checkpoint`.
        int8: Whether to quantize the linear layers.
        bfloat16: Whether floating-point operations use bfloat16 instead of float32.

    Returns:
        The cache directory that contains `COMPILED_FILE`.

    Raises:
        ResourceError: The cache cannot be written.
    """

    def write_compiled_model(directory: Path) -> None:
        config = checkpoint.config
        step_count = config["num_hidden_layers"] + 1
        with (
            safe_open(checkpoint.directory / WEIGHTS_FILE, "numpy") as weights,
            progress.track_task("Converting the model (once)", step_count, is_one_off=True) as advance,
        ):
            builder = deberta_graph.DebertaGraphBuilder(weights, config, int8=int8, bfloat16=bfloat16)
            properties = openvino_runtime.build_config(bfloat16=bfloat16)
            model = builder.build_model(advance, checkpoint.probe_layer)
            compiled_model = openvino_runtime.get_core().compile_model(model, "CPU", properties)
            (directory / COMPILED_FILE).write_bytes(compiled_model.export_model().getbuffer())

    precision = f"{'int8' if int8 else 'float32'}{'-bfloat16' if bfloat16 else ''}"
    probe_suffix = f"-layer{checkpoint.probe_layer}" if checkpoint.probe_layer else ""
    entry_name = f"neural/{checkpoint.revision[:16]}-{precision}-{openvino_runtime.get_target_key()}-{_GRAPH_VERSION}"
    return cache_directory.ensure_entry(entry_name + probe_suffix, write_compiled_model)
