"""Selects the back end and the numeric precision for a model on this machine."""

import platform
from enum import StrEnum

from rte.systems.neural import devices
from rte.systems.neural.checkpoint import REVISIONS, Checkpoint
from rte.systems.neural.openvino_backend import conversion, openvino_runtime


class InferenceMode(StrEnum):
    """A back end and a precision. Each gives slightly different scores, so the values appear in signatures."""

    INT8_BFLOAT16 = "int8+bfloat16"
    INT8 = "int8"
    FLOAT32 = "float32"
    TRANSFORMERS = "stock"

    @property
    def has_int8_weights(self) -> bool:
        """Whether the linear layers are quantized."""
        return self in (InferenceMode.INT8_BFLOAT16, InferenceMode.INT8)

    @property
    def libraries(self) -> tuple[str, ...]:
        """The packages whose versions could change the scores."""
        backend_libraries = ("torch", "transformers") if self is InferenceMode.TRANSFORMERS else ("openvino",)
        return "tokenizers", *backend_libraries


def select_cpu_mode(checkpoint: Checkpoint) -> InferenceMode:
    """Select the fastest mode for a model on the CPU.

    Args:
        checkpoint: int8 is used only if it is in `REVISIONS`, since those models' accuracy was measured.

    Returns:
        An OpenVINO mode if the architecture is supported, and otherwise `TRANSFORMERS`.

    Raises:
        ResourceError: The weights are unreadable, or the model needs PyTorch and PyTorch is unusable.
    """
    if not conversion.is_supported_checkpoint(checkpoint):
        devices.require_torch(checkpoint.name)
        return InferenceMode.TRANSFORMERS
    if checkpoint.name in REVISIONS and platform.machine().lower() in ("x86_64", "amd64"):
        return InferenceMode.INT8_BFLOAT16 if openvino_runtime.has_bfloat16() else InferenceMode.INT8
    return InferenceMode.FLOAT32
