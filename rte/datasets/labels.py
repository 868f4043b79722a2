"""Maps the raw label values of a file to two-way and three-way labels."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from rte.core.errors import InputError
from rte.core.pair import Label, ThreeWay
from rte.datasets.columns import format_values, normalize_name


class GoldLabel(NamedTuple):
    """A two-way label, None if the pair is unlabelled, and the three-way label if it is known."""

    label: Label | None
    three_way: ThreeWay | None = None


NO_GOLD_LABEL = GoldLabel(None)
MAX_CLASSES = 3

_ALIASES_BY_MEANING = {
    "entailment": "entailment entails entailed entail e yes y true supported supports",
    "no_entailment": "noentailment notentailment nonentailment notentailed no false unsupported notsupported",
    "contradiction": "contradiction contradicts contradicted c refutes refuted",
    "unknown": "unknown neutral n notenoughinfo",
    "none": "none null na nan unlabelled unlabeled hidden",
}
_MEANING_BY_ALIAS = {alias: meaning for meaning, aliases in _ALIASES_BY_MEANING.items() for alias in aliases.split()}
_NUMBERED_LABEL_PATTERN = re.compile(r"label_?\d", re.IGNORECASE)


def parse_label_mapping(labels: Mapping[str, str] | str | None) -> dict[str, str]:
    """Parse the `labels` option.

    Args:
        labels: Meaning by raw label: a mapping, a string such as "1=entailment,0=no_entailment", or None.

    Returns:
        Canonical meaning by normalized raw label, for `resolve_label` and `interpret_labels`.

    Raises:
        InputError: An entry has no "=", or a meaning is not recognized.
    """
    if isinstance(labels, str):
        entries = [entry.rpartition("=") for entry in labels.split(",") if entry.strip()]
        if not all(separator for _, separator, _ in entries):
            raise InputError(f"labels must have the form 1=entailment,0=no_entailment, got {labels!r}.")
        labels = {value: meaning for value, _, meaning in entries}
    mapping = {}
    for value, meaning in (labels or {}).items():
        if (alias := normalize_name(meaning)) not in _MEANING_BY_ALIAS:
            raise InputError(f"A label's meaning must be one of {', '.join(_ALIASES_BY_MEANING)}, got {meaning!r}.")
        mapping[_normalize_raw_label(str(value))] = _MEANING_BY_ALIAS[alias]
    return mapping


def _normalize_raw_label(value: str) -> str:
    return value.strip().casefold().removesuffix(".0")


def resolve_label(value: str, mapping: Mapping[str, str]) -> str | None:
    """Look up the meaning of one raw label, regardless of the file's other labels.

    Args:
        value: The label as written in the input.
        mapping: A result of `parse_label_mapping`, which overrides the built-in aliases.

    Returns:
        "entailment", "no_entailment", "contradiction", "unknown", "none" (unlabelled), or None if not recognized.
    """
    if (key := _normalize_raw_label(value)) in mapping:
        return mapping[key]
    return "none" if key in ("", "-", "?") else _MEANING_BY_ALIAS.get(normalize_name(value))


def is_label_value(text: str) -> bool:
    """Test whether a cell is a label.

    Args:
        text: The cell's text.

    Returns:
        True for a recognized label, an empty cell, or a class name such as LABEL_0.
    """
    return bool(resolve_label(text, {}) or _NUMBERED_LABEL_PATTERN.fullmatch(text))


def interpret_labels(
    source_name: str, locations: Mapping[str, str], mapping: Mapping[str, str]
) -> dict[str, GoldLabel]:
    """Interpret all raw labels of a file together, since the meaning of "n", "no" and "-1" depends on the others.

    Args:
        source_name: The input's name in error messages.
        locations: For each distinct raw label, the location of its first occurrence.
        mapping: A result of `parse_label_mapping`, which overrides the built-in aliases.

    Returns:
        The gold label for each key of `locations`.

    Raises:
        InputError: A label is numeric or unrecognized, and is not in `mapping`.
    """
    meanings = {value: resolve_label(value, mapping) for value in locations}
    aliases = set(map(normalize_name, locations))
    unmapped_values = [value for value in locations if _normalize_raw_label(value) not in mapping]
    for value in unmapped_values:
        if _normalize_raw_label(value) == "-1" and (mapping or len(meanings) == 1):
            meanings[value] = "none"  # Hugging Face's marker for an unlabelled pair
        elif normalize_name(value) == "n" and "y" in aliases:
            meanings[value] = "no_entailment"  # y/n, not ANLI's e/n/c
        elif normalize_name(value) == "no" and "unknown" in aliases:
            meanings[value] = "contradiction"  # RTE-3's three-way YES, NO and UNKNOWN

    if unresolved := [value for value, meaning in meanings.items() if meaning is None]:
        raise _make_unknown_label_error(unresolved).add_location(f"{source_name}, {locations[unresolved[0]]}")
    is_three_way = not {"contradiction", "unknown"}.isdisjoint(meanings.values())
    gold_labels: dict[str | None, GoldLabel] = {
        "entailment": GoldLabel("entailment", "entailment" if is_three_way else None),
        "no_entailment": GoldLabel("no_entailment", None),
        "contradiction": GoldLabel("no_entailment", "contradiction"),
        "unknown": GoldLabel("no_entailment", "unknown"),
        "none": NO_GOLD_LABEL,
    }
    return {value: gold_labels[meaning] for value, meaning in meanings.items()}


def _make_unknown_label_error(values: list[str]) -> InputError:
    if all(_normalize_raw_label(value).lstrip("-").isdigit() for value in values):
        message = (
            f"the labels {format_values(sorted(values))} are ambiguous, because 0 is entailment in Hugging Face "
            "exports and 1 is in most spreadsheets."
        )
        advice = "Specify their meaning, for example with --labels 1=entailment,0=no_entailment."
    else:
        message = f"unknown label {format_values(values[:1])}."
        advice = "Use entailment, no_entailment, contradiction or unknown, or map it with --labels VALUE=MEANING."
    return InputError(message, advice=advice, code="ambiguous_labels")
