"""Prints results to the terminal. User text is never interpreted as Rich markup or as a control sequence."""

import json
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import override

from rich.console import Console
from rich.table import Table, box
from rich.text import Text

from rte.core.judgment import Judgment, MethodResult, Span
from rte.core.markup import CONTROL_CHARACTER_PATTERN
from rte.rendering import formatting
lazy from rte.evaluation.metrics import Report
lazy from rte.evaluation.tables import build_class_table, build_confusion_table
lazy from rte.verification.results import Verification
lazy from rte.verification.search import SearchResults


def _redirect_stdout_to_null() -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def suppress_broken_pipe() -> Iterator[None]:
    """End the block without an error if standard output is closed, as in `rte ... | head`. The command continues."""
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        _redirect_stdout_to_null()


class _PipeSafeConsole(Console):
    @override
    def on_broken_pipe(self) -> None:
        # Rich's default exits with status 1, which `rte verify` reserves for unsupported claims.
        _redirect_stdout_to_null()
        self.quiet = True


_console = _PipeSafeConsole(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 200)


def _make_plain_text(text: str, style: str = "") -> Text:
    """Replace each control character with one space, so that spans into `text` remain valid."""
    return Text(CONTROL_CHARACTER_PATTERN.sub(" ", text), style)


def print_line(text: str = "", style: str = "") -> None:
    """Print a line to standard output, without wrapping it.

    Args:
        text: Control characters are replaced with spaces.
        style: A Rich style, such as "bold".
    """
    _console.print(_make_plain_text(text, style), soft_wrap=True)


def print_stderr(message: str) -> None:
    """Print a warning or an error to standard error.

    Args:
        message: Control characters are replaced with spaces.
    """
    print(CONTROL_CHARACTER_PATTERN.sub(" ", message), file=sys.stderr)


def write_stdout(text: str) -> None:
    """Write to standard output and flush it, ignoring a closed pipe.

    Args:
        text: Written verbatim, without a newline.
    """
    with suppress_broken_pipe():
        sys.stdout.write(text)


def print_json(value: object) -> None:
    """Print one indented JSON document.

    Args:
        value: Anything that `json.dumps` accepts.
    """
    write_stdout(json.dumps(value, indent=2) + "\n")


def print_table(rows: Sequence[Mapping[str, object]], title: str = "", *, signed: bool = False) -> None:
    """Print a table, or nothing if it has no rows.

    Args:
        rows: Mappings with the same keys in the same order. The first determines the headings and the alignment.
        title: Printed above the table.
        signed: Whether positive floats get a plus sign.
    """
    if not rows:
        return
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for key, value in rows[0].items():
        heading = _make_plain_text(formatting.format_heading(key))
        is_text = isinstance(value, str) and key not in ("score", "cut-off")
        table.add_column(heading, justify="left" if is_text else "right", overflow="fold")
    for row in rows:
        table.add_row(*(_make_plain_text(formatting.format_value(value, signed=signed)) for value in row.values()))
    print_line(f"\n{title}" if title else "", "bold")
    _console.print(table)


def _print_highlighted(name: str, string: str, matched: Iterable[Span], unmatched: Iterable[Span] = ()) -> None:
    text = _make_plain_text(string)
    for style, spans in (("cyan underline", matched), ("bold yellow reverse", unmatched)):
        for span in spans:
            text.stylize(style, *span)
    _console.print(Text(f"{name}: ", "bold") + text, soft_wrap=True)


def _join_spans(string: str, spans: Sequence[Span], separator: str = " ") -> str:
    return separator.join(string[start:end] for start, end in spans)


def print_judgment(result: Judgment) -> None:
    """Print a verdict with its highlighted evidence, reasons and proof.

    Args:
        result: From any system. If it has notes, as for a long text, the text is not printed.
    """
    text, hypothesis = result.pair.text, result.pair.hypothesis
    score = f"{result.score:.3f}"
    if result.cutoff is not None:
        score, _ = formatting.format_score_and_cutoff(result.score, result.cutoff, min_decimals=3)
    verdict = f"{formatting.format_verdict(result)}: {formatting.format_votes_or_probabilities(result)}"
    print_line(f"{verdict} ({result.system}, score {score})\n", "bold")
    if not result.notes:
        _print_highlighted("T", text, [*match.text for match in result.evidence])
    _print_highlighted("H", hypothesis, [*match.hypothesis for match in result.evidence], result.unmatched)
    if result.unmatched:
        print_line(f"Unmatched: {_join_spans(hypothesis, result.unmatched, ', ')}")
    if result.methods:
        print_table([_build_method_row(method, hypothesis) for method in result.methods.values()])
    else:
        rows = []
        for match in result.evidence:
            excerpts = {"text": _join_spans(text, match.text), "hypothesis": _join_spans(hypothesis, match.hypothesis)}
            rows.append(excerpts | {"why": match.reason})
        print_table(rows)
    if remarks := (*result.reasons, *result.notes):
        print_line("\n" + "\n".join(remarks))
    if result.proof is not None:
        _print_proof(result)


def _print_proof(result: Judgment) -> None:
    print_line(f"\n{formatting.format_proof_heading(result)}", "bold")
    for step in result.proof or result.failures:
        print_line(f"{'✓' if result.proof else '✗'} {step.hypothesis}")
        if step.problem:
            print_line(f"    {step.problem}")
        if step.text:
            print_line(f"    {formatting.format_premise_caption(step)}: {step.text}")


def _build_method_row(method: MethodResult, hypothesis: str) -> dict[str, object]:
    score, cutoff = formatting.format_score_and_cutoff(method.score or 0, method.cutoff, min_decimals=3)
    vote = "yes" if method.fired else "no"
    if method.score is None:
        score, vote = "–", "abstains"
    matched = ", ".join(_join_spans(hypothesis, match.hypothesis) for match in method.matches)
    return {"method": method.title, "score": score, "cut-off": cutoff, "vote": vote, "matched": matched}


def print_report(result: Report) -> None:
    """Print the metrics by task and by class, the confusion matrices and the calibration error.

    Args:
        result: The overall report. Its signature is not printed.
    """
    print_line(result.summarize(), "bold")
    print_table(result.to_records(), "By task")
    print_table(build_class_table(result), "By class")
    for counts in filter(None, (result.confusion, result.confusion_three_way)):
        print_table(build_confusion_table(counts), "Confusion: gold labels down, verdicts across")
    if result.calibration_error is not None:
        print_line(f"\nCalibration error {result.calibration_error:.3f}")


def print_verification(result: Verification) -> None:
    """Print each claim of an answer with its verdict, failing parts and evidence.

    Args:
        result: One answer. Its id, if it is a row of a batch, prefixes the summary.
    """
    styles = {"supported": "cyan", "contradicted": "magenta", "unsupported": "yellow"}
    prefix = f"{result.id}: " if result.id else ""
    print_line(prefix + result.summarize(), "bold")
    for claim in result.claims:
        if claim.score is None:
            print_line(f"\nno claim: {claim.text}", "dim")
            continue
        score = f" ({claim.score:.2f})" if claim.has_system_score else ""
        print_line(f"\n{claim.verdict}{score}: {claim.text}", styles[claim.verdict])
        for remark in formatting.format_claim_notes(claim):
            print_line(f"  {remark}")
        for part in claim.parts:
            print_line(f"  {'holds' if part.label == 'entailment' else 'fails'}: {part.text}")
        if claim.is_failing and claim.failing != (claim.span,):
            print_line(f"  fails at: {_join_spans(result.answer, claim.failing, ', ')}")
        for evidence in claim.evidence:
            location = formatting.format_location(evidence.source, evidence.page)
            print_line(f"  {location}: {evidence.display_text}", "dim")
    print_line()


def print_search_results(search: SearchResults) -> None:
    """Print a table of entailing and contradicting sentences for each hypothesis.

    Args:
        search: The results. Hits that neither entail nor contradict are not printed.
    """
    for result in search.results:
        print_line(result.hypothesis, "bold")
        coverage = f"{result.judged} of {search.sentences:,} sentences judged"
        print_line(f"{len(result.entailing)} entailing; {coverage} ({search.system})")
        rows = []
        for verb, hits in (("entails", result.entailing), ("contradicts", result.contradictions)):
            for hit in hits:
                location, text = formatting.format_location(hit.document, hit.page), hit.display_text
                rows.append({"verdict": verb, "confidence": hit.confidence, "document": location, "sentence": text})
        print_table(rows)
        print_line()
