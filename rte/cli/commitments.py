"""The `commitments` and `train` commands."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from rte.cli.options import DataArguments, JsonOption, NoCacheOption, expand_option_groups
lazy import rte
lazy from rte.cli import inputs, output
lazy from rte.datasets.columns import ReadOptions


def run_commitments(
    text: Annotated[str, Argument(metavar="TEXT")],
    questions: Annotated[bool, Option("--questions", help="Also ask a question about each argument.")] = False,
    model: Annotated[str | None, Option(help="A file from `rte train`.")] = None,
    as_json: JsonOption = False,
) -> None:
    """List what a text commits its author to."""
    result = rte.commitments(text, questions=questions, model=model)
    if as_json:
        output.print_json(result)
        return
    rows = [{"commitment": row["text"], "rule": row["rule"], "weight": row["weight"]} for row in result["commitments"]]
    output.print_table(rows)
    output.print_table(result["questions"])
    for note in result["notes"]:
        output.print_line(note)


@expand_option_groups
def run_train(
    *,
    data: Annotated[list[str], Argument(help="Files of labelled pairs, or sets' names.", metavar="DATA...")],
    out: Annotated[Path, Option(help="Where to write the model.")],
    corpus: Annotated[
        str | None,
        Option(
            help="Mine paraphrases from this directory or file, or from NLTK's `news`. [default: the shipped table]"
        ),
    ] = None,
    generated: Annotated[int, Option(min=0, help="Extra pairs to generate from the corpus.")] = 1000,
    teacher: Annotated[bool, Option("--teacher", help="Let the neural model choose among the paraphrases.")] = False,
    no_cache: NoCacheOption = False,
    as_json: JsonOption = False,
    read_options: ReadOptions,
) -> None:
    """Train a commitment model, and cross-validate it."""
    pairs = [*inputs.open_dataset(DataArguments(data=name, read_options=read_options), out=out) for name in data]
    # The model may be shared, so it records file names without their directories.
    command = shlex.join(["rte", *(Path(argument).name or argument for argument in sys.argv[1:])])
    cache = False if no_cache else None
    metadata = rte.train(pairs, out, corpus=corpus, generated=generated, teacher=teacher, cache=cache, command=command)
    if as_json:
        output.print_json(metadata)
        return
    output.print_line(f"Wrote the model to {out}.", "bold")
    metrics = {name: value for name, value in metadata.items() if name not in ("command", "system")}
    output.print_table([{"figure": name.replace("_", " "), "value": value} for name, value in metrics.items()])
