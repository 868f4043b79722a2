"""A system's name, model and thresholds, and the versioned JSON format that the app, the CLI and the API share."""

import json
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, override

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from rte.core import file_io, serialization
from rte.core.errors import InputError
from rte.systems import registry
from rte.systems.base import System

# The voters of the first release. A voter that was added later may be absent from a file, and then never fires.
_REQUIRED_VOTERS = {"unigram", "bigram", "lcs", "skip_bigram", "stem", "entity", "confidence"}

# Rounding removes a slider's floating-point error, so that 0.7000000000000001 is 0.7.
Cutoff = Annotated[float, Field(ge=0, le=1, strict=True), AfterValidator(lambda value: round(value, 6))]


class Thresholds(BaseModel):
    """An immutable decision rule. Construction and copying both validate it.

    Attributes:
        cutoffs: By voter name. A voter fires at or above its cut-off.
        votes: The number of voters that must fire for entailment.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", validate_default=True)

    cutoffs: frozendict[str, Cutoff]
    votes: Annotated[int, Field(ge=1, strict=True)]

    @override
    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        # pydantic's implementation does not validate the copy.
        return type(self)(**{**dict(self), **(update or {})})


class Settings(Thresholds):
    """The thresholds of one system, with overrides for particular tasks.

    Attributes:
        version: The format version.
        system: The system's name in the registry.
        model: The model that the thresholds were tuned for. With None, they apply to any model.
        per_task: Thresholds that replace the top-level ones, by task.
    """

    version: Literal[2] = 2
    system: str
    model: Annotated[str, Field(min_length=1)] | None = None
    per_task: frozendict[str, Thresholds] = frozendict()

    def __init__(self, **fields: Any) -> None:
        """Validate the fields against the named system.

        Args:
            **fields: The attributes. `system`, `cutoffs` and `votes` are required.

        Raises:
            InputError: A field is invalid, or does not match the system's voters.
        """
        try:
            super().__init__(**fields)
        except ValidationError as error:
            raise InputError(serialization.describe_first_error(error)) from None

    @model_validator(mode="before")
    @classmethod
    def _migrate_version_1(cls, fields: Any) -> Any:
        """Version 1 differs only in that it has no `model`."""
        return fields | {"version": 2} if isinstance(fields, dict) and fields.get("version") == 1 else fields

    @model_validator(mode="after")
    def _validate_against_system(self) -> Self:
        spec = registry.get_spec(self.system)
        if self.model is not None and not spec.takes_model:
            raise ValueError(f"the {self.system} system takes no model, got model={self.model!r}")
        voter_names = [voter.name for voter in spec.voters]
        required_names = _REQUIRED_VOTERS.intersection(voter_names) | self.cutoffs.keys()
        task_thresholds = {f"per_task.{task}.": thresholds for task, thresholds in self.per_task.items()}
        for prefix, thresholds in ({"": self} | task_thresholds).items():
            names = thresholds.cutoffs.keys()
            if unknown := names - voter_names:
                raise ValueError(f"{prefix}cutoffs keys must be among {', '.join(voter_names)}, got {min(unknown)!r}")
            if missing := required_names - names:
                raise ValueError(f"{prefix}cutoffs lacks {min(missing)!r}")
            if extra := names - required_names:
                raise ValueError(f"cutoffs lacks {min(extra)!r}, which {prefix}cutoffs has")
            if (votes := thresholds.votes) > len(names):
                raise ValueError(f"{prefix}votes must be from 1 to {len(names)} for system={spec.name!r}, got {votes}")
        return self

    @classmethod
    def create_default(cls, system: System | str = "lexical") -> Settings:
        """Create a system's default settings.

        Args:
            system: A system, to bind the settings to its model, or a system's name, for any model.

        Returns:
            Settings without per-task thresholds.

        Raises:
            InputError: The name is unknown.
        """
        spec = registry.get_spec(system) if isinstance(system, str) else system.spec
        model = None if isinstance(system, str) else format_model_field(system)
        cutoffs = {voter.name: voter.cutoff for voter in spec.voters}
        return cls(system=spec.name, model=model, cutoffs=cutoffs, votes=spec.default_votes)

    @classmethod
    def load(cls, path: file_io.PathLike) -> Settings:
        """Read a settings file.

        Args:
            path: A JSON file of the current or an earlier format version.

        Returns:
            The settings, migrated to the current version.

        Raises:
            InputError: The file is unreadable or invalid.
        """
        return cls.parse(file_io.read_bytes(path), name=str(path))

    @classmethod
    def parse(cls, content: bytes, *, name: str) -> Settings:
        """Parse the content of a settings file.

        Args:
            content: JSON in UTF-8 or UTF-16.
            name: The file name for error messages.

        Returns:
            The settings, migrated to the current version.

        Raises:
            InputError: `content` is invalid, or has an unknown format version.
        """
        return serialization.parse_versioned_json(cls, content, name=name, description="settings file")

    @property
    def classifier(self) -> str | None:
        """The commitment system's classifier, if `model` implies one."""
        return parse_model_field(self.system, self.model)[0]

    def save(self, path: file_io.PathLike) -> None:
        """Write a settings file.

        Args:
            path: An existing file is replaced.

        Raises:
            InputError: The file cannot be written.
        """
        file_io.write_text(path, self.to_json())

    def to_dict(self) -> dict[str, Any]:
        """Convert the settings to JSON-compatible values.

        Returns:
            The fields, starting with `version`, `system` and `model`.
        """
        return {"version": self.version, "system": self.system, "model": self.model} | self.model_dump(mode="json")

    def to_json(self) -> str:
        """Serialize the settings in the file format.

        Returns:
            Indented JSON with a final newline.
        """
        return json.dumps(self.to_dict(), indent=2) + "\n"

    def replace_values(self, *, votes: int | None = None, **cutoffs: float) -> Settings:
        """Replace the vote count or some cut-offs, at the top level and in every task.

        Args:
            votes: None keeps the current counts.
            **cutoffs: Values from 0 to 1, by voter name.

        Returns:
            A copy with the new values.

        Raises:
            InputError: A value is out of range, or a voter is unknown.
        """

        def merge_fields(thresholds: Thresholds) -> dict[str, Any]:
            return {"cutoffs": thresholds.cutoffs | cutoffs, "votes": thresholds.votes if votes is None else votes}

        per_task = {task: merge_fields(thresholds) for task, thresholds in self.per_task.items()}
        try:
            return self.model_copy(update={**merge_fields(self), "per_task": per_task})
        except InputError as error:
            raise InputError(f"Invalid settings: {error}.") from None

    def get_thresholds(self, task: str | None) -> Thresholds:
        """Get the thresholds that apply to a task.

        Args:
            task: None for pairs without a task.

        Returns:
            The entry in `per_task`, or the top-level thresholds if there is none.
        """
        return self.per_task.get(task or "", self)

    def replace_thresholds(self, task: str | None, thresholds: Thresholds) -> Settings:
        """Replace the thresholds of one task.

        Args:
            task: None replaces the top-level thresholds, and leaves `per_task` unchanged.
            thresholds: Only its `cutoffs` and `votes` are used.

        Returns:
            A copy with the new thresholds.

        Raises:
            InputError: `thresholds` does not match the system's voters.
        """
        fields = {"cutoffs": thresholds.cutoffs, "votes": thresholds.votes}
        return self.model_copy(update=fields if task is None else {"per_task": self.per_task | {task: fields}})

    def format_signature(self) -> str:
        """Format the thresholds for a result's signature.

        Returns:
            A string such as "confidence=0.5,votes=1;QA(confidence=0.7,votes=1)".
        """
        task_parts = [f"{task}({_format_thresholds(thresholds)})" for task, thresholds in self.per_task.items()]
        return ";".join([_format_thresholds(self), *task_parts])


def format_model_field(system: System) -> str | None:
    """Format the `model` field of a settings file. It also encodes the classifier, which has no field.

    Args:
        system: Any system.

    Returns:
        The model's name, or "neural[:MODEL]" for the neural classifier. None if the system takes no model.
    """
    if system.spec.classifier == "neural":
        return f"neural:{system.model_name}" if system.model_name else "neural"
    return system.model_name


def parse_model_field(system_name: str, model: file_io.PathLike | None) -> tuple[str | None, file_io.PathLike | None]:
    """Split a `model` field or argument into the classifier and the model.

    Args:
        system_name: Only "commitments" has a classifier.
        model: A value in the form that `format_model_field` returns.

    Returns:
        The classifier and the model. Each is None if `model` does not specify it.
    """
    if system_name != "commitments" or model is None:
        return None, model
    prefix, _, neural_model = str(model).partition(":")
    return ("neural", neural_model or None) if prefix == "neural" else ("tree", model)


def _format_thresholds(thresholds: Thresholds) -> str:
    cutoffs = ",".join(f"{name}={value:g}" for name, value in thresholds.cutoffs.items())
    return f"{cutoffs},votes={thresholds.votes}"
