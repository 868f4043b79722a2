"""The evaluation commands: `eval`, `tune`, `ablate`, `compare`, `errors`, `slices` and `probe`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from rte.cli.options import DataArguments, PredictionArguments, expand_option_groups
from rte.core.errors import InputError
from rte.inference.options import EngineOptions, SystemOptions
lazy import rte
lazy from rte.api.evaluation import Evaluator
lazy from rte.cli import inputs, output
lazy from rte.core import file_io
lazy from rte.evaluation import metrics, tables
lazy from rte.rendering.formatting import format_label

_MAX_EXAMPLES_PER_PROBE = 2


@expand_option_groups
def run_eval(*, options: EngineOptions, prediction_arguments: PredictionArguments, arguments: DataArguments) -> None:
    """Measure a system, by default the lexical vote, overall and by task."""
    source = inputs.open_dataset(arguments, allow_answer_batch=True)
    evaluator = Evaluator(source, not arguments.no_cache, arguments.read_options.labels)
    dataset, settings = evaluator.run_system(inputs.read_prediction_file(prediction_arguments), **options)
    report = metrics.build_report(dataset, settings)
    vote_table = tables.build_vote_table(dataset, settings) if len(dataset.system.spec.voters) > 1 else []
    if arguments.as_json:
        output.print_json(report.to_dict() | {"vote_table": vote_table})
    else:
        output.print_report(report)
        output.print_table(vote_table, "By votes needed")
        output.print_line(f"\n{report.signature}", "dim")


@expand_option_groups
def run_tune(
    *,
    out: Annotated[Path, Option(help="Where to write the settings.")],
    options: SystemOptions,
    prediction_arguments: PredictionArguments,
    objective: Annotated[str, Option(help="accuracy, f1 or f1_no_entailment.")] = "accuracy",
    per_task: Annotated[bool, Option("--per-task", help="Give each task its own settings.")] = False,
    arguments: DataArguments,
) -> None:
    """Search for better settings, by default for the lexical vote, and cross-validate the search."""
    inputs.require_safe_output(options, out)
    file_io.require_distinct_output(out, *(prediction_arguments.predictions or []))
    dataset = inputs.open_dataset(arguments, allow_answer_batch=True, out=out)
    objective_name: Any = objective.lower().replace("-", "_")  # validated by rte.tune
    with file_io.open_output(out) as stream:  # opened first, so that an invalid path fails before scoring starts
        kwargs = inputs.build_evaluation_kwargs(arguments, prediction_arguments)
        result = rte.tune(dataset, objective=objective_name, per_task=per_task, **kwargs, **options)
        stream.write(result.settings.to_json())
    if arguments.as_json:
        output.print_json(result.to_dict())
        return
    output.print_line(f"Wrote settings to {out}.", "bold")
    by_task = {"Other" if per_task else "All": result.settings, **result.settings.per_task}
    rows = [{"task": task, **thresholds.cutoffs, "votes": thresholds.votes} for task, thresholds in by_task.items()]
    output.print_table(rows)
    output.print_table(result.build_table())


@expand_option_groups
def run_ablate(*, options: EngineOptions, arguments: DataArguments) -> None:
    """Measure a system, by default the lexical vote, without each of its parts."""
    rows = rte.ablate(inputs.open_dataset(arguments), cache=not arguments.no_cache, **options)
    if arguments.as_json:
        output.print_json(rows)
    else:
        title = f"Accuracy of the {rows[0]['system']} system without each part"
        output.print_table(tables.pivot_ablation(rows, "accuracy"), title)
        output.print_table(tables.pivot_ablation(rows, "difference"), "Difference from the whole system", signed=True)


@expand_option_groups
def run_compare(
    *,
    system: Annotated[
        list[str] | None, Option(help="A system, FILE.py:FUNCTION, or SYSTEM:MODEL as in neural:fast.")
    ] = None,
    settings: Annotated[list[Path] | None, Option(help="A settings file, in place of a system.")] = None,
    prediction_arguments: PredictionArguments,
    slices: Annotated[bool, Option("--slices", help="Also compare them on each slice.")] = False,
    arguments: DataArguments,
) -> None:
    """Compare two systems on the same pairs: A, then B. Systems come before settings, and those before predictions."""
    names = [*(system or []), *map(str, settings or []), *(prediction_arguments.predictions or [])]
    if len(names) != 2:
        raise InputError(f"--system, --settings and --predictions must specify exactly 2 systems, got {len(names)}.")
    systems: list[Any] = [*(system or []), *map(rte.Settings.load, settings or [])]
    prediction_tables = inputs.read_prediction_files(prediction_arguments)
    predictions = prediction_tables[0] if len(prediction_tables) == 1 else prediction_tables or None
    dataset = inputs.open_dataset(arguments)
    labels = arguments.read_options.labels
    result = rte.compare(dataset, *systems, predictions=predictions, labels=labels, cache=not arguments.no_cache)
    if arguments.as_json:
        output.print_json(result.to_dict() | ({"slices": result.slices} if slices else {}))
        return
    output.print_line(f"A: {names[0]}    B: {names[1]}", "bold")
    output.print_table(result.build_task_table(), "Accuracy")
    if slices:
        output.print_table(result.slices, "By slice, the widest gap first")
    output.print_line(f"\n{result.describe_significance()} --json lists the pairs.")


@expand_option_groups
def run_errors(
    *,
    task: Annotated[list[str] | None, Option(help="Only this task. It may be repeated.")] = None,
    kind: Annotated[str | None, Option(help="false_positive or false_negative.")] = None,
    slices: Annotated[list[str] | None, Option("--slice", help="Only this slice, as `rte slices` names it.")] = None,
    options: EngineOptions,
    prediction_arguments: PredictionArguments,
    arguments: DataArguments,
) -> None:
    """List the errors of a system, by default the lexical vote, most confident first."""
    dataset = inputs.open_dataset(arguments)
    kwargs = inputs.build_evaluation_kwargs(arguments, prediction_arguments)
    report = rte.find_errors(dataset, task=task, kind=kind, slice=slices, **kwargs, **options)
    if arguments.as_json:
        output.print_json(report.to_dict())
        return
    output.print_line(report.summarize(), "bold")
    for error in report.errors:
        verdict = f"judged {format_label(error.predicted)} ({error.score:.2f}), gold {format_label(error.label)}"
        output.print_line(f"\nid {error.id}: {verdict}", "bold")
        output.print_line(f"T: {error.text}\nH: {error.hypothesis}")
        output.print_line(", ".join(error.slices), "dim")


@expand_option_groups
def run_slices(*, options: EngineOptions, prediction_arguments: PredictionArguments, arguments: DataArguments) -> None:
    """Rank the slices of a set by how much worse a system, by default the lexical vote, does there."""
    dataset = inputs.open_dataset(arguments)
    report = rte.slices(dataset, **inputs.build_evaluation_kwargs(arguments, prediction_arguments), **options)
    if arguments.as_json:
        output.print_json(report.to_dict())
    else:
        output.print_line(report.summarize(), "bold")
        output.print_table(report.to_records())


@expand_option_groups
def run_probe(*, options: EngineOptions, arguments: DataArguments) -> None:
    """Edit pairs in ways whose effect is known, and count the failures of a system, by default the lexical vote."""
    report = rte.probe(inputs.open_dataset(arguments), cache=not arguments.no_cache, **options)
    if arguments.as_json:
        output.print_json(report.to_dict())
        return
    output.print_line(report.summarize(), "bold")
    output.print_table(report.to_records())
    for probe in report.probes:
        for example in probe.examples[:_MAX_EXAMPLES_PER_PROBE]:
            verdicts = f"{format_label(example.original_predicted)}, then {format_label(example.predicted)}"
            output.print_line(f"\n{probe.name}, id {example.id}: {verdicts}", "bold")
            output.print_line(f"T: {example.text}\nH: {example.hypothesis}")
            if example.hypothesis != example.original_hypothesis:
                output.print_line(f"It was: {example.original_hypothesis}", "dim")
    if any(probe.failures > _MAX_EXAMPLES_PER_PROBE for probe in report.probes):
        output.print_line("\n--json lists every failure.")
