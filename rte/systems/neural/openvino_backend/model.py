"""The OpenVINO back end, which runs a DeBERTa-v3 model that `conversion` has compiled."""

import threading
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from safetensors import safe_open
from tokenizers import Tokenizer

from rte.core import cpu
from rte.resources import cache_directory
from rte.systems.neural.checkpoint import WEIGHTS_FILE, Checkpoint
from rte.systems.neural.openvino_backend import batch_layout, conversion
from rte.systems.neural.openvino_backend.openvino_runtime import build_config, get_core, ov
from rte.systems.neural.tokenization import BackendOutputs, Window

_MAX_STREAMS = 4


class OpenVinoBackend:
    """A compiled model. It runs one batch on all cores, or several batches in streams that divide the cores.

    Attributes:
        tokenizer: The model's tokenizer.
        stream_count: The number of batches that `infer_concurrently` runs at the same time.
        max_batch_tokens: The maximum number of tokens in a batch of several windows.
        max_tokens: The maximum length of a window.
        width_step: Windows share a batch only if their lengths round up to the same multiple of this.
    """

    max_batch_tokens = 384
    max_tokens = batch_layout.MAX_TOKENS
    width_step = batch_layout.WIDTH_STEP

    def __init__(self, checkpoint: Checkpoint, *, int8: bool, bfloat16: bool) -> None:
        """Load the compiled model from the cache, compiling it first if necessary.

        Args:
            checkpoint: Must satisfy `conversion.is_supported_checkpoint`.
            int8: Whether the linear layers are quantized.
            bfloat16: Whether floating-point operations use bfloat16 instead of float32.

        Raises:
            ResourceError: The cache cannot be written, or the cached model is corrupt.
        """
        self.stream_count = min(cpu.get_thread_count(), _MAX_STREAMS)
        weights = safe_open(checkpoint.directory / WEIGHTS_FILE, "numpy")
        self._embeddings = weights.get_slice("deberta.embeddings.word_embeddings.weight")  # read one row at a time
        self._directory = conversion.ensure_compiled_model(checkpoint, int8=int8, bfloat16=bfloat16)
        self._bfloat16 = bfloat16
        self._get_compiled_model = cache_directory.synchronized_cache(self._import_model)
        self._thread_state = threading.local()

        self._request = self._get_compiled_model(1).create_infer_request()
        # The first inference reorders the weights. It overlaps with loading the tokenizer.
        self._request.start_async(self._build_inputs([[0]]))
        self.tokenizer = Tokenizer.from_file(str(checkpoint.directory / "tokenizer.json"))
        self._request.wait()

    def infer_batch(self, batch: Sequence[Window]) -> BackendOutputs:
        """Run the forward pass on all cores. This method is not thread-safe.

        Args:
            batch: At least one window.

        Returns:
            The outputs, in the order of `batch`.
        """
        return self._run_request(self._request, batch)

    def infer_concurrently(self, batch: Sequence[Window]) -> BackendOutputs:
        """Run the forward pass in one stream. This method is thread-safe.

        Args:
            batch: At least one window.

        Returns:
            The same values as `infer_batch`.
        """
        if not hasattr(self._thread_state, "request"):
            self._thread_state.request = self._get_compiled_model(self.stream_count).create_infer_request()
        return self._run_request(self._thread_state.request, batch)

    @cached_property
    def _blob(self) -> np.memmap:
        """The mapped model file. It must outlive the imported models, which share its memory."""
        return np.memmap(self._directory / conversion.COMPILED_FILE, np.uint8, mode="c")

    def _import_model(self, stream_count: int) -> ov.CompiledModel:
        properties = build_config(bfloat16=self._bfloat16, stream_count=stream_count)
        try:
            return get_core().import_model(ov.Tensor(self._blob, shared_memory=True), "CPU", properties)
        except (OSError, ValueError, RuntimeError) as error:
            raise cache_directory.CorruptCacheError("The converted model", self._directory) from error

    def _run_request(self, request: ov.InferRequest, batch: Sequence[Window]) -> BackendOutputs:
        logits, *packed_layers = request.infer(self._build_inputs([window.ids for window in batch])).to_tuple()
        offsets = np.cumsum([len(window.ids) for window in batch])[:-1]
        return BackendOutputs(logits, *(np.split(packed_states, offsets) for packed_states in packed_layers))

    def _build_inputs(self, sequences: Sequence[Sequence[int]]) -> dict[str, object]:
        embedded = np.array([self._embeddings[token_id] for ids in sequences for token_id in ids], np.float32)
        return {"embedded": embedded, **batch_layout.build_layout([len(ids) for ids in sequences])}
