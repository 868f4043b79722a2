"""Resolves a user's options to a system and its settings."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from rte.core.errors import InputError
from rte.core.file_io import PathLike
from rte.core.judgment import Judgment
from rte.core.pair import Pair
from rte.inference import long_inputs
from rte.inference.options import EngineOptions
from rte.systems import registry
from rte.systems.base import System
from rte.systems.custom.base import CustomSystem
from rte.systems.custom.callable_system import CallableSystem, is_function_reference
from rte.systems.decision import build_judgments
from rte.systems.settings import Settings, format_model_field, parse_model_field


@dataclass(frozen=True)
class Engine:
    """A system, with settings that name that system and its model."""

    system: System
    settings: Settings

    @classmethod
    def from_system(cls, system: System, settings: Settings | None = None) -> Engine:
        """Combine a system with compatible settings.

        Args:
            system: A built-in or custom system.
            settings: None selects the system's defaults.

        Returns:
            An engine whose settings name the system's model.

        Raises:
            InputError: `settings` are for another system or model.
        """
        settings = settings or Settings.create_default(system)
        model_field = format_model_field(system)
        if settings.system != system.spec.name:
            target = "a custom" if settings.system == CustomSystem.spec.name else f"the {settings.system}"
            raise InputError(f"The settings are for {target} system, got system={system.name!r}.")
        if settings.model and not _is_same_model(settings.model, model_field or ""):
            message = f"The settings are for the model {settings.model}, got model={model_field!r}."
            raise InputError(message, advice="Omit model to use the settings' model, or retune.", code="model_mismatch")
        return cls(system, settings.model_copy(update={"model": model_field}))

    def judge_pairs(self, pairs: Sequence[Pair]) -> list[Judgment]:
        """Run the system and apply the settings, without caching.

        Args:
            pairs: Of any length.

        Returns:
            One judgment per pair, in order.

        Raises:
            InputError: The model is invalid, or a custom system fails.
            ResourceError: A model cannot be downloaded or loaded.
        """
        return build_judgments(self.system, pairs, long_inputs.predict_with_evidence(self.system, pairs), self.settings)


def create_engine(default_system: str | None = None, /, **options: Unpack[EngineOptions]) -> Engine:
    """Create the engine that the options describe.

    Args:
        default_system: The system to use if no option implies one. None selects the most accurate installed system.
        **options: See `EngineOptions`. Without `system`, the first of `settings`, `votes`, `classifier` and `model`
            implies the system.

    Returns:
        The engine, with `votes` and `cutoff` applied to its settings.

    Raises:
        TypeError: An option's name is unknown.
        InputError: An option is invalid or conflicts with another.
        ResourceError: The system's packages are not installed.
    """
    if unknown := options.keys() - EngineOptions.__annotations__.keys():
        raise TypeError(f"Unknown option {min(unknown)!r}. Valid options: {', '.join(EngineOptions.__annotations__)}.")
    settings = options.get("settings")
    if settings is not None and not isinstance(settings, Settings):
        settings = Settings.load(settings)
    if custom_system := _resolve_custom_system(options.get("system")):
        name = custom_system.name
        if options.get("model") is not None:
            raise InputError(f"The custom system {name} takes no model, got model={options['model']!r}.")
    else:
        name = _infer_system_name(options, settings) or default_system or registry.list_installed_systems()[-1]
    model, classifier = _resolve_model(name, options, settings)
    engine = Engine.from_system(custom_system or registry.load_system(name, model, classifier), settings)

    settings = engine.settings.replace_values(votes=options.get("votes"))
    if (cutoff := options.get("cutoff")) is not None:
        if len(engine.system.spec.voters) > 1:
            raise InputError(f"The {name} system has a cut-off for each method, got {cutoff=}. Use a settings file.")
        settings = settings.replace_values(confidence=cutoff)
    return Engine(engine.system, settings)


def _resolve_custom_system(system: object) -> CustomSystem | None:
    """Return the custom system that the `system` option specifies, or None for a built-in name or no value."""
    if isinstance(system, str) and is_function_reference(system):
        callable_system = CallableSystem.from_reference(system)
        callable_system.load_resources()  # reports an error in the file before any other work starts
        return callable_system
    if callable(system):
        return CallableSystem.from_callable(system)
    if not isinstance(system, str | CustomSystem | None):
        raise InputError(f"system must be a name or a function, got {type(system).__name__}.")
    return None if isinstance(system, str) else system


def _resolve_model(name: str, options: EngineOptions, settings: Settings | None) -> tuple[PathLike | None, str | None]:
    """Return the model and the classifier of system `name`. `options` take precedence over `settings`."""
    classifier = (options.get("classifier") or "").strip().lower() or None
    if classifier and name != "commitments":
        raise InputError(f"Only the commitments system takes a classifier, got system={name!r}.")
    if classifier not in (None, *registry.CLASSIFIERS):
        raise InputError(f"classifier must be one of {', '.join(registry.CLASSIFIERS)}, got {classifier!r}.")
    model = options.get("model")
    if model is None and settings and settings.system == name and classifier in (None, settings.classifier):
        model = settings.model
    implied_classifier, model = parse_model_field(name, model)
    is_tree_file = model is not None and registry.infer_system_name(model) == "commitments"
    if (classifier, implied_classifier) == ("tree", "neural") or (classifier == "neural" and is_tree_file):
        raise InputError(f"model={str(options.get('model'))!r} conflicts with classifier={classifier!r}. Omit one.")
    return model, classifier or implied_classifier


def _infer_system_name(options: EngineOptions, settings: Settings | None) -> str | None:
    if name := options.get("system"):
        return str(name).strip().lower()
    if settings is not None:
        return settings.system
    if options.get("votes") is not None:
        return "lexical"
    if options.get("classifier"):
        return "commitments"
    model = options.get("model")
    return None if model is None else registry.infer_system_name(model)


def _is_same_model(settings_model: PathLike, system_model: PathLike) -> bool:
    """Compare two models, by base name if `settings_model` is an absolute path that no longer exists."""
    has_moved = Path(settings_model).is_absolute() and not Path(settings_model).exists()
    return settings_model == system_model or (has_moved and Path(settings_model).name == Path(system_model).name)
