"""Detects whether PyTorch is usable, and on which GPU."""

import importlib.util
import shutil
import sys
import warnings
from pathlib import Path

from rte.core.errors import ResourceError
from rte.resources import cache_directory

CPU = "cpu"

_TORCH_PACKAGES = ("torch", "transformers")
_MAX_MESSAGE_LENGTH = 200


class DeviceError(ResourceError):
    """A model that loaded cannot run on the GPU."""


def describe_error(error: Exception) -> str:
    """Summarize an exception in one line.

    Args:
        error: Its message is truncated to `_MAX_MESSAGE_LENGTH` characters.

    Returns:
        The name of its type, and the first line of its message.
    """
    first_line = str(error).strip().partition("\n")[0][:_MAX_MESSAGE_LENGTH]
    return f"{type(error).__name__}: {first_line}".removesuffix(": ")


def warn_cpu_fallback(reason: str) -> None:
    """Issue a `UserWarning` that the model runs on the CPU.

    Args:
        reason: Why the GPU failed, such as a result of `describe_error`.
    """
    warnings.warn(f"The GPU cannot be used ({reason}), so the neural model runs on the CPU.", stacklevel=2)


def _is_torch_installed() -> bool:
    return all(importlib.util.find_spec(package) for package in _TORCH_PACKAGES)


def _has_gpu_driver() -> bool:
    has_device_file = any(Path(path).exists() for path in ("/dev/nvidiactl", "/dev/kfd"))
    return sys.platform == "darwin" or has_device_file or shutil.which("nvidia-smi") is not None


def require_torch(model_name: str) -> None:
    """Check that PyTorch and transformers can be imported.

    Args:
        model_name: The model that needs them, for the error message.

    Raises:
        ResourceError: A package is missing or broken. The message gives the installation command.
    """
    if not _is_torch_installed():
        raise ResourceError(
            f"The model {model_name} needs PyTorch, which is not installed. In the project's directory, run: "
            "make install-torch (without make: pip install '.[neural]')"
        )
    for package in _TORCH_PACKAGES:
        try:
            importlib.import_module(package)
        except Exception as error:  # a broken build raises OSError or RuntimeError as well as ImportError
            raise ResourceError(
                f"The model {model_name} needs {package}, which fails to import ({describe_error(error)}). "
                f"Run 'pip install --force-reinstall {package}'."
            ) from error


@cache_directory.synchronized_cache
def select_device() -> str:
    """Select the device, once per process. A GPU that fails a test kernel causes a warning.

    PyTorch takes longer to import than a model takes to load, so it is imported only where a GPU driver exists.

    Returns:
        "cuda" or "mps" if the test kernel runs there, and otherwise "cpu".
    """
    if not (_has_gpu_driver() and _is_torch_installed()):
        return CPU
    try:
        with warnings.catch_warnings(action="ignore"):  # PyTorch warns about the same failure at length
            torch, _ = map(importlib.import_module, _TORCH_PACKAGES)
            if not (torch.cuda.is_available() or torch.backends.mps.is_available()):
                return CPU
            device = "cuda" if torch.cuda.is_available() else "mps"
            torch.ones(2, device=device).sum().item()
    except Exception as error:  # see require_torch
        warn_cpu_fallback(describe_error(error))
        return CPU
    return device
