"""The `judge` and `predict` commands."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from rte.cli.options import DataArguments, JobsOption, JsonOption, NoCacheOption, SchedulerOption, expand_option_groups
from rte.inference.options import EngineOptions
lazy import rte
lazy from rte.cli import inputs, output
lazy from rte.datasets import writers


@expand_option_groups
def run_judge(
    *,
    text: Annotated[str, Argument(metavar="TEXT")],
    hypothesis: Annotated[str, Argument(metavar="HYPOTHESIS")],
    options: EngineOptions,
    words: Annotated[bool, Option("--words", help="Also find the words that matter most to a neural model.")] = False,
    proof: Annotated[bool, Option("--proof", help="Also prove an entailment, or show the part that fails.")] = False,
    no_cache: NoCacheOption = False,
    as_json: JsonOption = False,
) -> None:
    """Judge one pair, and show the evidence. By default, with the most accurate system installed."""
    judgment = rte.judge(text, hypothesis, words=words, proof=proof, **options)
    if as_json:
        output.print_json(judgment.to_dict())
    else:
        output.print_judgment(judgment)


@expand_option_groups
def run_predict(
    *,
    options: EngineOptions,
    out: Annotated[Path | None, Option(help="Write here, not to standard output.")] = None,
    format_option: Annotated[
        Literal["jsonl", "csv", "tac"] | None, Option("--format", help="[default: jsonl, or csv for --out X.csv]")
    ] = None,
    ranked: Annotated[bool, Option("--ranked", help="Order by confidence in entailment.")] = False,
    keep_columns: Annotated[
        bool, Option("--keep-columns", help="Add each pair's place in the file, and all its columns.")
    ] = False,
    jobs: JobsOption = 1,
    scheduler: SchedulerOption = None,
    arguments: DataArguments,
) -> None:
    """Label every pair of a set, by default with the most accurate system installed. A stopped run resumes."""
    inputs.require_safe_output(options, out)
    unlabelled_arguments = replace(arguments, read_options=replace(arguments.read_options, label_column=""))
    dataset = inputs.open_dataset(unlabelled_arguments, out=out)
    cache = not arguments.no_cache
    rows = rte.predict(
        dataset, ranked=ranked, keep_columns=keep_columns, jobs=jobs, scheduler=scheduler, cache=cache, **options
    )
    output_format = format_option or writers.infer_format(out)
    if out is None:
        with output.suppress_broken_pipe():
            writers.write_rows(rows, sys.stdout, "json" if arguments.as_json else output_format)
        return
    with output.suppress_broken_pipe():
        writers.write_file(rows, out, output_format, has_user_text=keep_columns)
    if arguments.as_json:
        output.print_json({"pairs": len(dataset), "out": str(out), "format": output_format})
    else:
        print(f"Wrote {len(dataset):,} predictions to {out}.", file=sys.stderr)
