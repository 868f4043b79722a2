"""Opens a command's input files, and checks that its output overwrites none of them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from rte.cli.options import DataArguments, PredictionArguments
from rte.cli.output import print_stderr
from rte.core import file_io
from rte.core.errors import InputError
from rte.core.file_io import PathLike
from rte.datasets.batch_columns import BatchColumns, format_batch_columns
from rte.datasets.dataset import Dataset
from rte.datasets.predictions.table import PredictionOptions, PredictionTable, read_prediction_table
from rte.inference.engine import create_engine
from rte.inference.options import EngineOptions, SystemOptions
from rte.verification.batches import open_pairs_or_batch


def open_dataset(arguments: DataArguments, *, out: PathLike | None = None, allow_answer_batch: bool = False) -> Any:
    """Open pairs, and report skipped rows, unlabelled pairs and repeated ids on standard error.

    Args:
        arguments: The path or data set's name, with its column and format options.
        out: The command's output file, if any.
        allow_answer_batch: Whether to accept a table of answers with their sources.

    Returns:
        A validated `Dataset`, or an `AnswerBatch` for such a table.

    Raises:
        InputError: If `arguments.data` cannot be read, or `out` would overwrite it.
    """
    if not allow_answer_batch and BatchColumns.from_options(arguments.read_options) != BatchColumns():
        raise InputError("--answer-column, --sources-column and --question-column apply only to eval, tune and verify.")
    source = (open_pairs_or_batch if allow_answer_batch else Dataset)(arguments.data, arguments.read_options)
    file_io.require_distinct_output(out, source.path)
    if isinstance(source, Dataset):
        _print_dataset_warnings(source)
    else:
        print_stderr(f"{source.name}: {format_batch_columns(source.columns)}.")
    return source


def _print_dataset_warnings(dataset: Dataset) -> None:
    summary = dataset.summary
    if "label" in summary.role_columns and summary.has_output_columns:
        label_column = summary.role_columns["label"]
        print_stderr(f"{dataset.name} holds predictions. The gold labels are from column {label_column!r}.")
    if summary.skipped_count:
        print_stderr(summary.describe_skipped_rows())
    if 0 < summary.unlabelled_count < summary.pair_count:
        counts = f"{summary.unlabelled_count:,} of {summary.pair_count:,}"
        print_stderr(f"{counts} pairs have no label and are not measured.")
    if summary.repeated_id_count:
        print_stderr(f"{summary.repeated_id_count:,} pairs repeat an earlier id. All are kept.")


def read_prediction_files(arguments: PredictionArguments) -> list[PredictionTable]:
    """Read each --predictions file.

    Args:
        arguments: Each column option occurs once for all files, once per file, or not at all.

    Returns:
        The tables with their column options, in command-line order.

    Raises:
        InputError: If a file cannot be parsed, or a column option occurs any other number of times.
    """
    paths = arguments.predictions or []

    def broadcast_option(option: str, names: list[str] | None) -> Sequence[str | None]:
        if names and (not paths or len(names) not in (1, len(paths))):
            raise InputError(f"Got {len(names)} {option} for {len(paths)} --predictions files. Give one, or one each.")
        return names if names and len(names) > 1 else [names[0] if names else None] * len(paths)

    label_columns = broadcast_option("--prediction-column", arguments.prediction_column)
    score_columns = broadcast_option("--score-column", arguments.score_column)
    id_columns = broadcast_option("--prediction-id-column", arguments.prediction_id_column)
    file_options = map(PredictionOptions, label_columns, score_columns, id_columns, strict=True)
    tables = map(read_prediction_table, paths)
    return [replace(table, options=options) for table, options in zip(tables, file_options, strict=True)]


def read_prediction_file(arguments: PredictionArguments) -> PredictionTable | None:
    """Read the --predictions file of a command that takes at most one.

    Args:
        arguments: The file and its column options.

    Returns:
        The table, or None if there is no file.

    Raises:
        InputError: If there are several files, or the file cannot be parsed.
    """
    if (file_count := len(arguments.predictions or [])) > 1:
        raise InputError(f"--predictions takes one file in this command, got {file_count}. Use 'rte compare' for two.")
    return next(iter(read_prediction_files(arguments)), None)


def build_evaluation_kwargs(arguments: DataArguments, prediction_arguments: PredictionArguments) -> dict[str, Any]:
    """Convert options to the keywords shared by `rte.tune`, `rte.find_errors` and `rte.slices`.

    Args:
        arguments: Its --labels apply to the predictions too.
        prediction_arguments: At most one predictions file, which is read here.

    Returns:
        `predictions`, `labels` and `cache`.

    Raises:
        InputError: As `read_prediction_file` does.
    """
    predictions = read_prediction_file(prediction_arguments)
    return {"predictions": predictions, "labels": arguments.read_options.labels, "cache": not arguments.no_cache}


def require_safe_output(options: EngineOptions | SystemOptions, out: PathLike | None) -> None:
    """Require that the output overwrites no settings file, model or source file of a custom system.

    Args:
        options: They name those files, directly or through the settings.
        out: The command's output file. None skips the check.

    Raises:
        InputError: If `out` is one of those files, or the options are invalid.
    """
    if out is not None:
        script_path = str(options.get("system")).rpartition(":")[0]
        model = create_engine("lexical", **options).settings.model
        file_io.require_distinct_output(out, *options.values(), script_path, model)
