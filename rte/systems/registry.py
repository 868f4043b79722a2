"""Looks up systems by name. A system's modules are imported only when it is used."""

import importlib.util
import os
from pathlib import Path

from rte.core.errors import InputError, ResourceError
from rte.core.file_io import PathLike
from rte.systems.base import System, SystemSpec
lazy from rte.systems.commitments.neural_system import NeuralCommitmentSystem
lazy from rte.systems.commitments.tree_system import TreeCommitmentSystem
lazy from rte.systems.custom.base import CustomSystem
lazy from rte.systems.lexical.system import LexicalSystem
lazy from rte.systems.neural.system import NeuralSystem

SYSTEM_NAMES = ("lexical", "commitments", "neural")
"""The built-in systems, in ascending order of accuracy."""
CLASSIFIERS = ("tree", "neural")
"""The commitment system's classifiers."""

_SPEC_GETTERS = frozendict(
    lexical=lambda: LexicalSystem.spec,
    commitments=lambda: TreeCommitmentSystem.spec,
    neural=lambda: NeuralSystem.spec,
    own=lambda: CustomSystem.spec,
)


def get_spec(name: str) -> SystemSpec:
    """Get a system's static description, without loading a model.

    Args:
        name: One of `SYSTEM_NAMES`, or "own" for custom systems.

    Returns:
        For "commitments", the spec with the tree classifier.

    Raises:
        InputError: `name` is unknown.
    """
    if name not in _SPEC_GETTERS:
        raise InputError(
            f"system must be one of {', '.join(SYSTEM_NAMES)}, got {name!r}.", advice="Or name FILE.py:FUNCTION."
        )
    return _SPEC_GETTERS[name]()


def load_system(name: str, model: PathLike | None = None, classifier: str | None = None) -> System:
    """Create a built-in system.

    Args:
        name: One of `SYSTEM_NAMES`.
        model: A commitment model's file, or a neural model's name or directory. None selects the default.
        classifier: For the commitment system, one of `CLASSIFIERS`. With "neural", `model` is a neural model.

    Returns:
        The system. A neural model is not downloaded or loaded yet.

    Raises:
        InputError: `name` is not a built-in system, or `model` is invalid for it.
        ResourceError: The neural system's packages are not installed.
    """
    spec = get_spec(name)
    if model is not None and not spec.takes_model:
        raise InputError(f"The {name} system takes no model, got model={str(model)!r}.")
    match name:
        case "lexical":
            return LexicalSystem()
        case "commitments" if classifier == "neural":
            nli_system, default_system = load_system("neural", model), load_system("neural")
            return NeuralCommitmentSystem.from_nli_system(nli_system, is_default_model=nli_system == default_system)
        case "commitments":
            return TreeCommitmentSystem.from_model(model)
        case "neural" if name in list_installed_systems():
            return NeuralSystem.from_model(model)
        case "neural":
            remedy = "In the project's directory, run: pip install '.[neural-cpu]'"
            raise ResourceError(f"The neural system needs the neural-cpu extra. {remedy}")
    # A settings file is untrusted input, so it never names the code of a custom system.
    advice = "Specify it with --system FILE.py:FUNCTION or --predictions FILE."
    raise InputError("The settings are for a custom system.", advice=advice, code="custom_system_required")


def infer_system_name(model: PathLike) -> str:
    """Infer which system a model belongs to.

    Args:
        model: A path or a name on huggingface.co. It need not exist.

    Returns:
        "commitments" for an existing file or a path that ends in .json, and otherwise "neural".
    """
    is_file = Path(model).suffix.lower() == ".json" or os.path.isfile(model)  # noqa: PTH113 (no error for long names)
    return "commitments" if is_file else "neural"


def list_installed_systems() -> tuple[str, ...]:
    """List the built-in systems whose packages are installed.

    Returns:
        Their names, in ascending order of accuracy.
    """
    has_neural = all(importlib.util.find_spec(package) for package in ("huggingface_hub", "openvino", "tokenizers"))
    return tuple(name for name in SYSTEM_NAMES if name != "neural" or has_neural)
