"""The options that select a system and its settings.

Each field is a keyword of the public functions and an option of the commands. To add one, declare it here and
implement it in `rte.inference.engine.create_engine`.
"""

from pathlib import Path
from typing import Annotated, NamedTuple, TypedDict

from rte.core.file_io import PathLike
lazy from rte.systems.custom.base import CustomSystem
lazy from rte.systems.custom.callable_system import JudgeFunction
lazy from rte.systems.settings import Settings

type SystemArgument = str | JudgeFunction | CustomSystem | None
type SettingsArgument = Settings | PathLike | None


class AsOption(NamedTuple):
    """The command-line form of a field.

    Attributes:
        kind: The type that the option's value is parsed to.
        help: The option's --help text.
    """

    kind: type
    help: str


class SystemOptions(TypedDict, total=False):
    """The options that affect the scores."""

    system: Annotated[SystemArgument, AsOption(str, "lexical, commitments, neural, or FILE.py:FUNCTION.")]
    classifier: Annotated[str | None, AsOption(str, "tree or neural. It implies the commitment system.")]
    model: Annotated[
        PathLike | None,
        AsOption(str, "A file from `rte train`, or a neural model: fast, a huggingface.co name or a directory."),
    ]


class EngineOptions(SystemOptions, total=False):
    """`SystemOptions`, and the options that convert scores to labels."""

    settings: Annotated[SettingsArgument, AsOption(Path, "A settings file. It implies its system and its model.")]
    votes: Annotated[int | None, AsOption(int, "Votes needed for entailment. It implies the lexical system.")]
    cutoff: Annotated[float | None, AsOption(float, "The confidence that means entailment, from 0 to 1.")]
