"""Commands that start the app, download resources and manage the score cache."""

import os
import sys
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option
lazy from streamlit.web import cli

from rte.cli.options import JsonOption
lazy from rte.cli import output
lazy from rte.core.limits import MAX_CACHE_BYTES, MEGABYTE
lazy from rte.inference.cache import DiskCache
lazy from rte.nlp import spacy_pipeline
lazy from rte.resources import cache_directory, corpora
lazy from rte.systems import registry
lazy from rte.systems.custom.callable_system import CallableSystem, is_function_reference


def run_app(
    port: Annotated[int | None, Option(min=1, max=65535, help="[default: 8501, or the next that is free]")] = None,
    model: Annotated[
        list[str] | None, Option(help="The neural model, or the file from `rte train`, that visitors get.")
    ] = None,
    system: Annotated[
        list[str] | None, Option(help="A function of your own, beside our systems.", metavar="FILE.py:FUNCTION")
    ] = None,
) -> None:
    """Start the app, on localhost."""
    # Models and functions are loaded here so that an invalid one fails at start-up, not in a browser session.
    for model_name in model or []:
        system_name = registry.load_system(registry.infer_system_name(model_name), model_name).name
        os.environ[f"RTE_{system_name.upper()}_MODEL"] = model_name
    for reference in system or []:
        CallableSystem.from_reference(reference).load_resources()
    if system:
        os.environ["RTE_FUNCTIONS"] = "\n".join(str(Path(reference).expanduser().absolute()) for reference in system)
    spacy_pipeline.import_spacy()  # before Streamlit starts other threads
    sys.argv = ["streamlit", "run", str(cache_directory.get_bundled_path("app.py"))]
    if port is not None:
        sys.argv.append(f"--server.port={port}")
    cli.main(prog_name="streamlit")


def run_setup(
    system: Annotated[list[str] | None, Option(help="Fetch for this system only. [default: all installed]")] = None,
    model: Annotated[str | None, Option(help="Another neural model: fast, or a huggingface.co name.")] = None,
) -> None:
    """Download models and data now, for later use offline, and repair any that are corrupt."""
    for corpus_name in corpora.CORPUS_NAMES:
        cache_directory.repair_cache(partial(corpora.ensure_corpus, corpus_name))
    for name in dict.fromkeys(["lexical", *(system or registry.list_installed_systems())]):
        if is_function_reference(name):
            CallableSystem.from_reference(name).load_resources()
            continue
        system_model = model if model is not None and registry.infer_system_name(model) == name else None
        cache_directory.repair_cache(registry.load_system(name, system_model).load_resources)
    print(f"Ready. The cache is {cache_directory.get_cache_directory()}.", file=sys.stderr)


def run_cache(
    clear: Annotated[bool, Option("--clear", help="Delete the cached scores. Models and data stay.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Show the size of the score cache, or clear it."""
    cache = DiskCache()
    if clear:
        cache.clear()
    size, max_size = cache.measure_size(), MAX_CACHE_BYTES
    if as_json:
        output.print_json({"folder": str(cache.directory), "bytes": size, "limit": max_size})
    else:
        output.print_line(f"{cache.directory} holds {size / MEGABYTE:.1f} MB of at most {max_size // MEGABYTE} MB.")
