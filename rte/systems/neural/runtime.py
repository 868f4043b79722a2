"""Runs a model on pairs of strings: splits them into windows, batches the windows and aggregates the outputs."""

import math
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter

import numpy as np

from rte.core.errors import RteError
from rte.resources import cache_directory
from rte.systems.neural import devices
from rte.systems.neural.checkpoint import Checkpoint
from rte.systems.neural.inference_mode import InferenceMode
from rte.systems.neural.openvino_backend.model import OpenVinoBackend
from rte.systems.neural.openvino_backend.quantization import FloatArray
from rte.systems.neural.tokenization import BackendOutputs, Window, WindowEncoder
lazy from rte.systems.neural.transformers_backend import TransformersBackend

# Streams do not synchronize with each other, which is faster under CPU contention, but they take a second to set up.
_MIN_STREAM_TOKENS = 1200
_SMOKE_TEST_PAIRS = (("It rained.", "It was wet."), ("It rained all day.", "It was dry."))
_get_entailment = attrgetter("entailment")


@dataclass(frozen=True)
class NliOutput:
    """A model's class probabilities and token similarities for one input.

    Attributes:
        entailment: The probability of entailment.
        contradiction: The probability of contradiction, or NaN for a two-way model.
        window: For a pair with several windows, the one that determined the score.
        cosines: The similarities of the window's tokens in the middle layer. Shape (hypothesis tokens, text tokens).
        probe_states: The states of its hypothesis tokens in `Checkpoint.probe_layer`, if the model has one.
    """

    entailment: float
    contradiction: float
    window: Window
    cosines: FloatArray
    probe_states: FloatArray | None


class Runtime:
    """A loaded model with its tokenizer. It is thread-safe."""

    def __init__(self, checkpoint: Checkpoint, mode: InferenceMode, device: str = devices.CPU) -> None:
        """Load a model. OpenVINO compiles it on first use.

        Args:
            checkpoint: A validated entailment model.
            mode: The back end and the precision.
            device: A PyTorch device name. The OpenVINO modes ignore it.

        Raises:
            InputError: The checkpoint's weights are incomplete.
            DeviceError: The model loads, but fails on `device`.
            ResourceError: The model cannot be loaded.
        """
        self._class_labels = checkpoint.class_labels
        self._lock = threading.Lock()  # one batch already uses every core
        self._backend: OpenVinoBackend | TransformersBackend
        try:
            if mode is InferenceMode.TRANSFORMERS:
                self._backend = TransformersBackend(checkpoint)
            else:
                bfloat16 = mode is InferenceMode.INT8_BFLOAT16
                self._backend = OpenVinoBackend(checkpoint, int8=mode.has_int8_weights, bfloat16=bfloat16)
                self._stream_executor = ThreadPoolExecutor(self._backend.stream_count, "inference-stream")
            self._encode_windows = WindowEncoder(self._backend.tokenizer, self._backend.max_tokens)
            if mode is InferenceMode.TRANSFORMERS:  # detects an unsupported architecture before any real input
                self.predict(_SMOKE_TEST_PAIRS)
        except RteError:
            raise
        except Exception as error:  # several libraries read these files, each with its own exception types
            raise checkpoint.make_load_error(error) from error
        if device != devices.CPU and not isinstance(self._backend, OpenVinoBackend):
            try:
                self._backend.move_to_device(device)
                self.predict(_SMOKE_TEST_PAIRS)
            except Exception as error:  # out of memory, or a kernel that this GPU lacks
                raise devices.DeviceError(devices.describe_error(error)) from None

    def predict(self, pairs: Sequence[tuple[str, str]]) -> list[NliOutput]:
        """Run the model on pairs of any length.

        A pair with too many tokens is split into windows. Each segment of its hypothesis takes the maximum entailment
        over the windows of the text, and the pair takes the minimum over the segments.

        Args:
            pairs: Normalized (text, hypothesis) strings.

        Returns:
            One output per pair, in order.
        """
        grids = [self._encode_windows(text, hypothesis) for text, hypothesis in pairs]
        output_by_window = self._infer_windows([*row for grid in grids for row in grid])
        outputs = []
        for grid in grids:
            segment_outputs = [max((output_by_window[window] for window in row), key=_get_entailment) for row in grid]
            outputs.append(min(segment_outputs, key=_get_entailment))
        return outputs

    def _infer_windows(self, windows: list[Window]) -> dict[Window, NliOutput]:
        """Run inference on `windows`, in parallel streams above `_MIN_STREAM_TOKENS` tokens."""
        backend, batches = self._backend, list(self._split_into_batches(windows))
        token_count = sum(len(window.ids) for window in windows)
        if token_count > _MIN_STREAM_TOKENS and isinstance(backend, OpenVinoBackend) and backend.stream_count > 1:
            batches.sort(key=lambda batch: -len(batch) * len(batch[0].ids))  # largest first, to balance the streams
            results = self._stream_executor.map(backend.infer_concurrently, batches)
        else:
            results = map(self._infer_exclusively, batches)
        return {
            window: self._build_output(window, result, index)
            for batch, result in zip(batches, results, strict=True)
            for index, window in enumerate(batch)
        }

    def _infer_exclusively(self, batch: list[Window]) -> BackendOutputs:
        with self._lock:
            return self._backend.infer_batch(batch)

    def _split_into_batches(self, windows: list[Window]) -> Iterator[list[Window]]:
        """Yield batches of windows with the same padded width, within the back end's token limit."""
        windows = sorted(windows, key=lambda window: len(window.ids))
        for _, group in groupby(windows, key=lambda window: math.ceil(len(window.ids) / self._backend.width_step)):
            batch: list[Window] = []
            for window in group:
                if batch and (len(batch) + 1) * len(window.ids) > self._backend.max_batch_tokens:
                    yield batch
                    batch = []
                batch.append(window)
            yield batch

    def _build_output(self, window: Window, outputs: BackendOutputs, index: int) -> NliOutput:
        logits, hidden_states = outputs.logits[index], outputs.hidden_states[index]
        exponentials = np.exp(logits.astype(np.float64) - logits.max())
        probabilities = dict(zip(self._class_labels, (exponentials / exponentials.sum()).tolist(), strict=True))
        centred = hidden_states - hidden_states[window.text_slice.start : window.hypothesis_slice.stop].mean(axis=0)
        unit_vectors = centred / np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-12)
        # The @ operator would start NumPy's BLAS threads, which then compete with the model's.
        cosines = np.einsum("hc,tc->ht", unit_vectors[window.hypothesis_slice], unit_vectors[window.text_slice])
        probe_states = outputs.probe_states[index][window.hypothesis_slice].copy() if outputs.probe_states else None
        contradiction = probabilities.get("contradiction", math.nan)
        return NliOutput(probabilities["entailment"], contradiction, window, cosines, probe_states)


load_runtime = cache_directory.synchronized_cache(Runtime)
