"""The `search` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from rte.cli.options import JsonOption, NoCacheOption, expand_option_groups
from rte.core.errors import InputError
from rte.inference.options import EngineOptions
lazy import rte
lazy from rte.cli import output
lazy from rte.datasets.input_file import InputFile


@expand_option_groups
def run_search(
    *,
    collection: Annotated[
        Path, Argument(metavar="COLLECTION", help="A directory of documents, or a file of records with id and text.")
    ],
    hypothesis: Annotated[str | None, Argument(metavar="[HYPOTHESIS]")] = None,
    queries: Annotated[Path | None, Option(help="A file with one hypothesis a line.")] = None,
    top: Annotated[int | None, Option(help="Give only the best N hits. [default: all that were judged]")] = None,
    candidates: Annotated[
        int | None, Option(help="How many sentences to judge. [default: 15, or --top if more]")
    ] = None,
    options: EngineOptions,
    no_cache: NoCacheOption = False,
    as_json: JsonOption = False,
) -> None:
    """Find the sentences of a collection that entail a hypothesis, by default with the most accurate system."""
    if hypothesis is None and queries is None:
        raise InputError("HYPOTHESIS is missing. Pass one, or a file of them with --queries.")
    hypotheses = [] if hypothesis is None else [hypothesis]
    if queries is not None:
        hypotheses += [line.strip() for line in InputFile.from_path(queries).iterate_lines() if line.strip()]
    results = rte.search(collection, hypotheses, top=top, candidates=candidates, cache=not no_cache, **options)
    for problem in results.unreadable:
        output.print_stderr(f"Not searched: {problem}")
    if as_json:
        output.print_json(results.to_dict())
    else:
        output.print_search_results(results)
