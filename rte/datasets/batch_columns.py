"""The columns of a batch of answers, as this project, ragas and DeepEval name and encode them."""

import ast
import json
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import NamedTuple

from rte.core.errors import InputError
from rte.datasets.columns import ReadOptions, format_values, normalize_name

_ALIASES = frozendict(
    answer=("answer", "response", "actualoutput", "summary", "hypothesis"),
    sources=(
        *("sources", "source", "retrievedcontexts", "retrievalcontext"),
        *("contexts", "context", "documents", "document", "text"),
    ),
    question=("question", "userinput", "input", "query"),
)
_STRING_LITERAL = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_STRING_LIST_PATTERN = re.compile(rf"\[(?:\s*+(?:{_STRING_LITERAL})\s*+,?)*+\s*+\]")
_DEEPEVAL_MARKER_PATTERN = re.compile(r"\Adeepeval_source=.*?,deepeval_context=")


class BatchColumns(NamedTuple):
    """The column for each role. As an option, None means infer it and "" means that there is none."""

    answer: str | None = None
    sources: str | None = None
    question: str | None = None

    @classmethod
    def from_options(cls, options: ReadOptions) -> BatchColumns:
        """Get the columns that the user named.

        Args:
            options: File-reading options.

        Returns:
            Its `answer_column`, `sources_column` and `question_column`.
        """
        return cls(*map(options.get_column, cls._fields))


def select_batch_columns(names: Collection[str], options: BatchColumns) -> BatchColumns:
    """Assign a row's columns to the roles.

    Args:
        names: The row's column names.
        options: The columns that the user named. They are matched regardless of case and punctuation.

    Returns:
        For each role, one of `names`, or None if the row has no such column.

    Raises:
        InputError: Several columns match one role.
    """
    specified_keys = {normalize_name(name) for name in options if name}
    # Next to `retrieval_context`, DeepEval's `context` is the ideal context, which the answer's generator never saw.
    excluded_keys = specified_keys | ({"context"} if _is_deepeval_row(names) else set())
    selected = []
    for role, option in options._asdict().items():
        keys = set(_ALIASES[role]) - excluded_keys if option is None else {normalize_name(option)} - {""}
        matches = [option] if option and option in names else [name for name in names if normalize_name(name) in keys]
        if len(matches) > 1:
            raise make_column_error(f"The {role} could be in any of the columns {format_values(matches)}.", role)
        selected.append(matches[0] if matches else None)
    return BatchColumns(*selected)


def has_batch_columns(names: Collection[str]) -> bool:
    """Check whether a table has columns for answers and for sources, even if they are ambiguous.

    Args:
        names: The column names.

    Returns:
        True if each of the two roles has at least one.
    """
    return all(any(normalize_name(name) in _ALIASES[role] for name in names) for role in ("answer", "sources"))


def make_column_error(message: str, role: str) -> InputError:
    """Create an error that the user resolves by naming a column.

    Args:
        message: What is wrong.
        role: A field of `BatchColumns`.

    Returns:
        The error, with the option for `role` in its advice.
    """
    advice = f"Name the column with --{role}-column (for rte.verify_batch: {role}_column=)."
    return InputError(message, advice=advice, code="ambiguous_selection")


def format_batch_columns(columns: Mapping[str, list[str]]) -> str:
    """Describe the columns that were read.

    Args:
        columns: The column names for each role. There are several if the rows name a role differently.

    Returns:
        For example "answer from 'response'; sources from 'contexts'".
    """
    return "; ".join(f"{role} from {format_values(names)}" for role, names in columns.items() if names)


def parse_sources_cell(cell: object, column: str, names: Collection[str]) -> object:
    """Decode a cell that may hold a list of sources.

    Args:
        cell: A text, a list, or a list or object serialized by JSON, Python, NumPy or DeepEval.
        column: The cell's column.
        names: The row's column names.

    Returns:
        Unvalidated input for `coerce_documents`.
    """
    if isinstance(cell, str):
        is_pipe_joined = _is_deepeval_row(names) and normalize_name(column) in ("retrievalcontext", "context")
        cell = _decode_sources(cell, is_pipe_joined=is_pipe_joined)
    if isinstance(cell, list):
        return [_DEEPEVAL_MARKER_PATTERN.sub("", item) if isinstance(item, str) else item for item in cell]
    return [] if cell is None else cell


def _is_deepeval_row(names: Collection[str]) -> bool:
    return "retrievalcontext" in map(normalize_name, names)


def _decode_sources(cell: str, *, is_pipe_joined: bool) -> object:
    text = cell.strip()
    if text[:1] + text[1:].lstrip()[:1] in ("['", '["', "[{", "[]", "{'", '{"'):
        with suppress(ValueError, RecursionError):
            return json.loads(text)
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            if _STRING_LIST_PATTERN.fullmatch(text):  # NumPy writes no commas, so Python would concatenate the items
                return [ast.literal_eval(literal) for literal in re.findall(_STRING_LITERAL, text)]
            return ast.literal_eval(text)
    if not is_pipe_joined:
        return cell
    # A Markdown table's rows end in "|", and splitting it would separate cells from their headers.
    return [cell] if "|\n" in cell else cell.split("|")
