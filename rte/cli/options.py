"""Options that several commands share. One parameter can stand for a group of them: see `expand_option_groups`."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, get_args

from typer import Argument, Option

from rte.inference.options import EngineOptions, SystemOptions
lazy from rte.datasets.columns import ReadOptions

NoCacheOption = Annotated[bool, Option("--no-cache", help="Neither use nor keep cached scores.")]
JobsOption = Annotated[int, Option("--jobs", help="Local processes to use.")]
SchedulerOption = Annotated[str | None, Option("--scheduler", help="The address of a Dask scheduler to use.")]
AnswerColumnOption = Annotated[str | None, Option(help="A batch's column of answers, if it cannot be inferred.")]
SourcesColumnOption = Annotated[str | None, Option(help="A batch's column of sources.")]
QuestionColumnOption = Annotated[str | None, Option(help="A batch's column of questions. An empty name uses none.")]
SheetOption = Annotated[str | None, Option(help="The sheet of a workbook.")]
QuotesOption = Annotated[bool | None, Option(help="Whether double quotes enclose cells, if it cannot be inferred.")]
JsonOption = Annotated[bool, Option("--json", help="Print one JSON document.")]


def _build_read_options(
    *,
    text_column: Annotated[str | None, Option(help="The column of the text, if it cannot be told.")] = None,
    hypothesis_column: Annotated[str | None, Option(help="The column of the hypothesis.")] = None,
    label_column: Annotated[str | None, Option(help="The column of the gold label.")] = None,
    id_column: Annotated[str | None, Option(help="The column of the id.")] = None,
    task_column: Annotated[str | None, Option(help="The column of the task.")] = None,
    answer_column: AnswerColumnOption = None,
    sources_column: SourcesColumnOption = None,
    question_column: QuestionColumnOption = None,
    labels: Annotated[str | None, Option(help="What labels mean, as in 1=entailment,0=no_entailment.")] = None,
    sheet: SheetOption = None,
    header: Annotated[bool, Option(help="Without a header row, columns are called 1, 2, 3 ...")] = True,
    quotes: QuotesOption = None,
) -> ReadOptions:
    """The signature declares each field of `ReadOptions` as a Typer option."""
    return ReadOptions(**locals())


@dataclass(frozen=True, kw_only=True)
class DataArguments:
    """The argument and options of every command that runs a system on one data set."""

    data: Annotated[str, Argument(help="A file of pairs, or a set's name such as rte3-dev.", metavar="DATA")]
    no_cache: NoCacheOption = False
    as_json: JsonOption = False
    read_options: ReadOptions


@dataclass(frozen=True, kw_only=True)
class PredictionArguments:
    """The options that name a file of predictions and its columns. Only `compare` takes more than one of each."""

    predictions: Annotated[
        list[str] | None,
        Option(help="A file of predictions, in place of a system. --labels applies to it too.", metavar="FILE"),
    ] = None
    prediction_column: Annotated[
        list[str] | None, Option(help="Its column of predicted labels or scores, if that cannot be inferred.")
    ] = None
    score_column: Annotated[list[str] | None, Option(help="Its column of probabilities of entailment.")] = None
    prediction_id_column: Annotated[
        list[str] | None, Option(help="Its column of ids. An empty name joins it to the pairs by row order.")
    ] = None


def _declare_engine_options(options_type: type) -> list[inspect.Parameter]:
    parameters = []
    for name, annotation in options_type.__annotations__.items():
        _, (cli_type, help_text) = get_args(annotation)
        typer_type = Annotated[cli_type | None, Option(f"--{name}", help=help_text)]  # type: ignore[valid-type]
        parameters.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=typer_type))
    return parameters


def expand_option_groups[Result](command: Callable[..., Result]) -> Callable[..., Result]:
    """Replace each option group in a command's signature with one Typer option per field.

    Args:
        command: A command, or the dataclass of a group. Its groups are the parameters annotated as `EngineOptions`,
            `SystemOptions`, `ReadOptions`, `PredictionArguments` or `DataArguments`.

    Returns:
        A wrapper that takes the individual options, builds each group and calls `command`.
    """
    groups: dict[str, tuple[Callable[..., object], list[inspect.Parameter]]] = {}
    parameters: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(command).parameters.items():
        annotation = parameter.annotation
        if annotation in (EngineOptions, SystemOptions):
            groups[name] = dict, _declare_engine_options(annotation)
        elif annotation in (ReadOptions, PredictionArguments, DataArguments):
            factory = _build_read_options if annotation is ReadOptions else expand_option_groups(annotation)
            groups[name] = factory, list(inspect.signature(factory).parameters.values())
        parameters += groups[name][1] if name in groups else [parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)]

    @functools.wraps(command)
    def call_with_groups(**arguments: Any) -> Result:
        for name, (build_group, options) in groups.items():
            arguments[name] = build_group(**{option.name: arguments.pop(option.name) for option in options})
        return command(**arguments)

    call_with_groups.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    call_with_groups.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return call_with_groups
