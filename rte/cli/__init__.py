"""The `rte` command. Commands only parse and print, and import lazily so that `--help` loads no heavy module."""

import sys
import warnings

import typer

from rte.cli import admin, commitments, evaluate, predict, search, verify
from rte.core.errors import RteError
from rte.nlp import spacy_pipeline
lazy from rte.cli.output import print_stderr

app = typer.Typer(
    help="Does this text entail that hypothesis, and why?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
_FREE_TEXT_SETTINGS = {"ignore_unknown_options": True}  # a positional argument may begin with a dash

app.command("judge", context_settings=_FREE_TEXT_SETTINGS)(predict.run_judge)
app.command("predict")(predict.run_predict)
app.command("verify")(verify.run_verify)
app.command("search", context_settings=_FREE_TEXT_SETTINGS)(search.run_search)
app.command("eval")(evaluate.run_eval)
app.command("tune")(evaluate.run_tune)
app.command("ablate")(evaluate.run_ablate)
app.command("compare")(evaluate.run_compare)
app.command("errors")(evaluate.run_errors)
app.command("slices")(evaluate.run_slices)
app.command("probe")(evaluate.run_probe)
app.command("commitments", context_settings=_FREE_TEXT_SETTINGS)(commitments.run_commitments)
app.command("train")(commitments.run_train)
app.command("app")(admin.run_app)
app.command("setup")(admin.run_setup)
app.command("cache")(admin.run_cache)


def main() -> None:
    """Run the command in `sys.argv`. A user error prints one message and exits with status 2."""
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    spacy_pipeline.skip_torch_import = True
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *location: print_stderr(str(message))
            app(prog_name="rte")
    except (RteError, OSError) as error:
        print_stderr(f"Error: {error}")
        sys.exit(2)
