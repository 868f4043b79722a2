"""Assigns roles (text, hypothesis, label, id, task) to the columns of a table."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import NamedTuple

from rte.core.errors import InputError

# Normalized column names. For the label, id and task, earlier names take precedence.
_COLUMN_NAMES_BY_ROLE = {
    "text": ("text", "t", "premise", "sentence1", "sentencea", "context", "text1"),
    "hypothesis": ("hypothesis", "h", "sentence2", "sentenceb", "claim", "text2"),
    "label": ("threeway", "goldlabel", "label", "entailmentjudgment", "entailmentlabel", "entailment", "gold", "value"),
    "id": ("id", "idx", "pairid", "uid", "index"),
    "task": ("task", "genre", "heuristic"),
}
# Used only if both are present and no column has one of the text or hypothesis names above.
_QNLI_COLUMN_NAMES = {"text": "sentence", "hypothesis": "question"}

OUTPUT_COLUMNS = ("label", "three_way", "score", "system")
"""What `rte predict` writes for each pair. An input column with one of these names gets `INPUT_PREFIX`."""
INPUT_PREFIX = "input_"

ROLES = tuple(_COLUMN_NAMES_BY_ROLE)
SIDES = ("text", "hypothesis")


class Record(NamedTuple):
    """One row of a table, with its cells by column name."""

    location: str
    """The position in the file, such as "line 7"."""
    cells: Mapping[str, object]


@dataclass(frozen=True)
class ReadOptions:
    """Overrides for what the readers infer. For a column, None means infer it and "" means that there is none."""

    text_column: str | None = None
    hypothesis_column: str | None = None
    label_column: str | None = None
    id_column: str | None = None
    task_column: str | None = None
    answer_column: str | None = None
    """This and the next two apply to a batch of answers."""
    sources_column: str | None = None
    question_column: str | None = None
    labels: Mapping[str, str] | str | None = None
    """The meaning of each raw label: a mapping, or "0=entailment,1=no_entailment"."""
    sheet: str | None = None
    header: bool = True
    """False for a table without a header row. Its columns are then named 1, 2, 3 ..."""
    quotes: bool | None = None
    """Whether double quotes enclose cells in a CSV or TSV file. If not, they are literal characters."""

    def get_column(self, role: str) -> str | None:
        """Get the column option for a role.

        Args:
            role: One of `ROLES`.

        Returns:
            The column name, None to infer it, or "" for no column.
        """
        return getattr(self, f"{role}_column")


def normalize_name(name: object) -> str:
    """Normalize a string for comparison.

    Args:
        name: A heading or label. Other types are converted with `str`.

    Returns:
        Its letters and digits, case-folded.
    """
    return re.sub(r"[\W_]+", "", str(name).casefold())


def find_candidate_columns(role: str, names: Iterable[str], options: ReadOptions) -> list[str]:
    """Find the columns that could have a role.

    Args:
        role: One of `ROLES`.
        names: The table's column names.
        options: If it names a column for `role`, only that name matches: exactly, or else after normalization.

    Returns:
        The matching names, in order of precedence.
    """
    requested, names = options.get_column(role), list(names)
    if requested and requested in names:
        return [requested]
    if requested is not None:
        requested_key = normalize_name(requested)
        return [name for name in names if requested_key and normalize_name(name) == requested_key]

    keys = _compute_gold_label_keys(names) if role == "label" else [normalize_name(name) for name in names]
    role_keys: Sequence[str] = _COLUMN_NAMES_BY_ROLE[role]
    is_qnli_side = role in SIDES and set(_QNLI_COLUMN_NAMES.values()) <= set(keys)
    if is_qnli_side and not any(key in _COLUMN_NAMES_BY_ROLE[side] for side in SIDES for key in keys):
        role_keys = [_QNLI_COLUMN_NAMES[role]]
    return [name for role_key in role_keys for name, key in zip(names, keys, strict=True) if key == role_key]


def _compute_gold_label_keys(names: Sequence[str]) -> list[str]:
    """Return the normalized names, with `OUTPUT_COLUMNS` replaced by "" and `INPUT_PREFIX` removed from the others."""
    keys = [normalize_name(name) for name in names]
    output_keys, prefix = set(map(normalize_name, OUTPUT_COLUMNS)), normalize_name(INPUT_PREFIX)
    while output_keys <= set(keys):  # once for each time that the file went through `rte predict`
        keys = ["" if key in output_keys else key.removeprefix(prefix) for key in keys]
    return keys


def is_header(names: Sequence[str], options: ReadOptions) -> bool:
    """Test whether a row is the header of a table of pairs.

    Args:
        names: The row's cells.
        options: May name the text and hypothesis columns.

    Returns:
        True if the row has a heading for both the text and the hypothesis.
    """
    return all(find_candidate_columns(role, names, options) for role in SIDES)


def select_columns(names: Sequence[str], options: ReadOptions) -> dict[str, str]:
    """Assign a column to each role.

    Args:
        names: The table's column names.
        options: Explicit column names, which override the recognized ones.

    Returns:
        Column name by role. The label, id and task are omitted if they have no column.

    Raises:
        InputError: A column in `options` does not exist, or the text or hypothesis column is missing, ambiguous or
            the same as the other.
    """
    role_columns = {}
    for role in ROLES:
        candidates = find_candidate_columns(role, names, options)
        make_error = partial(InputError, advice=f"Name it with --{role}-column.", code="ambiguous_selection")
        if role in SIDES and len(candidates) > 1:
            raise make_error(f"The {role} could be in any of the columns {format_values(candidates)}.")
        if candidates:
            role_columns[role] = candidates[0]
        elif requested := options.get_column(role):
            raise InputError(f"There is no column called {requested!r}. The columns are {format_values(names)}.")
        elif role in SIDES:
            raise make_error(f"There is no column for the {role} among {format_values(names)}.")
    if role_columns["text"] == role_columns["hypothesis"]:
        raise InputError(f"The text and hypothesis columns must differ, got {role_columns['text']!r} for both.")
    return role_columns


def format_values(values: Iterable[object], max_count: int = 12) -> str:
    """Format a list of values for an error message.

    Args:
        values: Each is quoted, and truncated to 40 characters.
        max_count: The number of values after which "and more" replaces the remainder.

    Returns:
        A comma-separated list, or "none" if there are no values.
    """
    texts = map(str, islice(values, max_count + 1))
    quoted = [repr(text if len(text) <= 40 else f"{text[:40]}…") for text in texts]
    if len(quoted) > max_count:
        return f"{', '.join(quoted[:max_count])} and more"
    return ", ".join(quoted) or "none"
