"""The `verify` command."""

import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated
lazy import json

from typer import Argument, Exit, Option

from rte.cli.options import (
    AnswerColumnOption,
    JobsOption,
    JsonOption,
    NoCacheOption,
    QuestionColumnOption,
    QuotesOption,
    SchedulerOption,
    SheetOption,
    SourcesColumnOption,
    expand_option_groups,
)
from rte.core import rounding
from rte.core.errors import InputError
from rte.inference.options import EngineOptions
lazy from rte.cli import inputs, output
lazy from rte.core import file_io, limits
lazy from rte.datasets.batch_columns import format_batch_columns
lazy from rte.datasets.columns import ReadOptions
lazy from rte.datasets.input_file import InputFile
lazy from rte.documents import loading
lazy from rte.inference.engine import Engine, create_engine
lazy from rte.inference.executors import open_worker_pool
lazy from rte.rendering.verification import render_report
lazy from rte.verification import batches
lazy from rte.verification.results import Verification, compute_supported_rate
lazy from rte.verification.verifier import Verifier

_STDIN_PATH = Path("-")


@expand_option_groups
def run_verify(
    *,
    paths: Annotated[
        list[Path],
        Argument(
            metavar="SOURCE... ANSWER",
            help="Files or directories, with - for standard input; or one table of answers with their sources.",
        ),
    ],
    question: Annotated[str | None, Option(help="What the answer answers, so that a short one can be judged.")] = None,
    options: EngineOptions,
    fail_under: Annotated[
        float | None,
        Option(min=0, max=1, metavar="RATE", help="Exit with 1 if a smaller share of claims is supported."),
    ] = None,
    per_answer: Annotated[
        bool, Option("--each", help="Apply --fail-under to every answer, not to all together.")
    ] = False,
    report: Annotated[Path | None, Option(help="Also write a self-contained HTML report.")] = None,
    include_sources: Annotated[
        bool, Option("--include-sources", help="Put every source in the report in full, not only the evidence.")
    ] = False,
    answer_column: AnswerColumnOption = None,
    sources_column: SourcesColumnOption = None,
    question_column: QuestionColumnOption = None,
    sheet: SheetOption = None,
    quotes: QuotesOption = None,
    jobs: JobsOption = 1,
    scheduler: SchedulerOption = None,
    no_cache: NoCacheOption = False,
    as_json: JsonOption = False,
) -> None:
    """Check each claim of an answer against its sources, by default with the most accurate system installed."""
    if per_answer and fail_under is None:
        raise InputError("--each requires --fail-under, the minimum fraction of supported claims in each answer.")
    if (stdin_count := paths.count(_STDIN_PATH)) > 1:
        raise InputError(f"Standard input can be read only once, got '-' {stdin_count} times. Pass files instead.")
    if include_sources and report is None:
        raise InputError("--include-sources requires --report, the file to write.")
    read_options = ReadOptions(
        answer_column=answer_column,
        sources_column=sources_column,
        question_column=question_column,
        sheet=sheet,
        quotes=quotes,
    )
    if len(paths) > 1 and read_options != ReadOptions():
        raise InputError(
            f"The column, sheet and quote options apply to a batch, which is one file, got {len(paths)} paths."
        )
    inputs.require_safe_output(options, report)
    file_io.require_distinct_output(report, *paths)
    engine = create_engine(**options)
    totals = _RunningTotals(min_answer_rate=fail_under if per_answer else None, store_results=report is not None)
    if len(paths) > 1:
        result = totals.record_result(_verify_answer_file(engine, paths, question))
        if as_json:
            output.print_json(result.to_dict())
        else:
            output.print_verification(result)
    elif question is not None:
        raise InputError(f"--question does not apply to a batch. Put the questions in a column of {paths[0]}.")
    else:
        batch = batches.AnswerBatch(_open_input(paths[0]), read_options)
        output.print_stderr(f"{batch.name}: {format_batch_columns(batch.columns)}.")
        with open_worker_pool(jobs=jobs, scheduler=scheduler) as pool:
            results = map(totals.record_result, batches.verify_rows(engine, batch, pool=pool, cache=not no_cache))
            if as_json:
                _print_batch_json(engine.system.name, results, totals)
            else:
                _print_batch_text(results, totals)
    if report:
        file_io.write_text(report, render_report(*totals.results, include_sources=include_sources))
    if fail_under is not None and (failure := totals.describe_gate_failure(fail_under)):
        output.print_stderr(failure)
        raise Exit(1)


class _RunningTotals:
    """Aggregates results as they are streamed. The results themselves are stored only for an HTML report."""

    def __init__(self, *, min_answer_rate: float | None, store_results: bool) -> None:
        self._min_answer_rate, self._store_results = min_answer_rate, store_results
        self._below_rate_count = self._unchecked_count = 0
        self.verdict_counts: Counter[str] = Counter()
        self.failing_answers: list[dict[str, object]] = []
        self.results: list[Verification] = []

    def record_result(self, result: Verification) -> Verification:
        """Add `result` to the totals, print its problems to standard error, and return it."""
        for problem in result.problems:
            output.print_stderr(f"{result.id or 'Not read'}: {problem}")
        counts = result.verdict_counts
        self.verdict_counts += counts
        self._unchecked_count += result.is_unchecked
        if result.is_failing:
            self.failing_answers.append({"id": result.id, "claims": counts.total(), "supported": counts["supported"]})
        if self._min_answer_rate is not None and batches.is_below_supported_rate(result, self._min_answer_rate):
            self._below_rate_count += 1
        if self._store_results:
            self.results.append(result)
        return result

    def describe_gate_failure(self, min_rate: float) -> str | None:
        """Return why the results fail `--fail-under min_rate`, or None if they pass."""
        if self._unchecked_count:
            return f"{self._unchecked_count:,} answer(s) could not be checked."
        if self._below_rate_count:
            return f"{self._below_rate_count:,} answer(s) have under {min_rate:.0%} of their claims supported."
        rate = compute_supported_rate(self.verdict_counts)
        if rate is not None and rate < min_rate:
            decimals = rounding.get_display_precision(100 * rate, 100 * min_rate, min_decimals=0)
            return f"{rate:.{decimals}%} of the claims are supported, which is under {min_rate:.{decimals}%}."
        return None


def _open_input(path: Path) -> InputFile:
    if path != _STDIN_PATH:
        return InputFile.from_path(path)
    file = InputFile("standard input", sys.stdin.buffer.read(limits.MAX_IN_MEMORY_BYTES + 1))
    file.require_in_memory_size()
    return file


def _verify_answer_file(engine: Engine, paths: list[Path], question: str | None) -> Verification:
    *source_paths, answer_path = paths
    answer = loading.Answer.from_file(_open_input(answer_path))
    documents = loading.read_source_files(
        [path if path.is_dir() else _open_input(path) for path in source_paths], answer
    )
    loading.require_text(documents, "The source")  # otherwise every claim would be unsupported, which hides the cause
    return Verifier(engine, documents, answer.text, question=question).verify_answer()


def _print_batch_text(results: Iterable[Verification], totals: _RunningTotals) -> None:
    for result in results:
        output.print_verification(result)
    counts = totals.verdict_counts
    output.print_line(f"{counts['supported']:,} of {counts.total():,} claims supported in all.", "bold")
    output.print_table(totals.failing_answers, "Answers that fail")


def _print_batch_json(system_name: str, results: Iterable[Verification], totals: _RunningTotals) -> None:
    """Write one JSON document incrementally, so that each result is printed as soon as it is computed."""
    output.write_stdout(f'{{"system": {json.dumps(system_name)}, "results": [')
    for index, result in enumerate(results):
        output.write_stdout(("," if index else "") + "\n" + json.dumps(result.to_dict()))
    failing_ids = [answer["id"] for answer in totals.failing_answers]
    summary = {"supported_rate": compute_supported_rate(totals.verdict_counts), "failing_answers": failing_ids}
    output.write_stdout(f"\n], {json.dumps(summary).removeprefix('{')}\n")
