"""Imports and configures OpenVINO. Import it only through this module, which prevents its telemetry."""

import hashlib
import os
import sys
from functools import cache

from rte.core import cpu

# OpenVINO uses both oneDNN's kernels and its own, and fails if the instruction set is limited for oneDNN only.
if _max_isa := os.environ.get("ONEDNN_MAX_CPU_ISA") or os.environ.get("DNNL_MAX_CPU_ISA"):
    os.environ.setdefault("OV_CPU_MAX_ISA", _max_isa.upper())

# OpenVINO's converter, which is not used here, sends telemetry on import.
_CONVERTER_MODULE = "openvino.tools.ovc"
_is_first_import = "openvino" not in sys.modules
if _is_first_import:
    sys.modules[_CONVERTER_MODULE] = None  # type: ignore[assignment]
try:
    import openvino as ov
    import openvino.opset15 as op
    from openvino import Node
finally:
    if _is_first_import:
        del sys.modules[_CONVERTER_MODULE]

__all__ = ["Node", "build_config", "get_core", "get_target_key", "has_bfloat16", "op", "ov"]


@cache
def get_core() -> ov.Core:
    """Get OpenVINO's entry point.

    Returns:
        The process-wide instance.
    """
    return ov.Core()


def has_bfloat16() -> bool:
    """Check for native bfloat16 support.

    Returns:
        True if the processor has the instructions and `ONEDNN_MAX_CPU_ISA` allows them.
    """
    return bool(get_core().get_property("CPU", "INFERENCE_PRECISION_HINT") == ov.Type.bf16)


@cache
def get_instruction_set() -> str:
    """Get the instruction set that OpenVINO compiles for on this machine.

    Returns:
        The requirements, such as the ISA level, of any machine that imports a model compiled here.
    """
    parameter = op.parameter([1], ov.Type.f32)
    identity_model = ov.Model([op.result(parameter)], [parameter])
    compiled_model = get_core().compile_model(identity_model, "CPU", build_config(bfloat16=False))
    return str(compiled_model.get_property("RUNTIME_REQUIREMENTS"))


def get_target_key() -> str:
    """Get this machine's cache key for compiled models, since different machines may share a cache.

    Returns:
        A short hash of the OpenVINO version, the processor's name and the instruction set.
    """
    parts = ov.get_version(), get_core().get_property("CPU", "FULL_DEVICE_NAME"), get_instruction_set()
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:8]


def build_config(*, bfloat16: bool, stream_count: int = 1) -> dict[str, object]:
    """Build the CPU plugin's properties for compiling or importing a model.

    Args:
        bfloat16: Whether floating-point operations use bfloat16 instead of float32.
        stream_count: The number of requests that run concurrently. They share the threads.

    Returns:
        The values by property name.
    """
    return {
        "INFERENCE_PRECISION_HINT": "bf16" if bfloat16 else "f32",
        "NUM_STREAMS": stream_count,
        "INFERENCE_NUM_THREADS": cpu.get_thread_count(),
        "ENABLE_CPU_PINNING": False,  # with pinning, the workers of --jobs would all use the same cores
    }
