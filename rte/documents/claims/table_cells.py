"""Conversion of a cell of an answer's table to a sentence."""

import re

from rte.core.markup import has_words
from rte.documents.claims.detection import Form, normalize_for_parser
from rte.documents.segmentation import Cell
from rte.nlp import wordnet
from rte.nlp.word_lists import make_word_set

CROSS_MARKS = make_word_set("✗ ✘ ❌")

_AFFIRMATIVE_VALUES = make_word_set("yes y ✓ ✔ ✔️ ✅")
_NEGATIVE_VALUES = CROSS_MARKS | {"no", "n"}
_MISSING_VALUES = make_word_set("n/a na unknown")
_GENERIC_COLUMN_PATTERN = re.compile(r"(?:value|detail|description|answer|note|summary|information)?s?", re.IGNORECASE)
# Under such a first column, each row is an attribute and each other column is an entity.
_ATTRIBUTE_COLUMN_PATTERN = re.compile(
    r"(?:feature|metric|attribute|spec|specification|aspect|property|measure|criterion|criteria)?s?", re.IGNORECASE
)


def format_cell_sentence(key_cell: Cell, column: str, value: str) -> str:
    """State a cell as a sentence, such as "The monthly price of Starter is $10.".

    Args:
        key_cell: The first cell of its row.
        column: The name of its column.
        value: Its plain text.

    Returns:
        The sentence, or "" if `value` is empty or marks a missing value.
    """
    is_true, is_false = value.casefold() in _AFFIRMATIVE_VALUES, value.casefold() in _NEGATIVE_VALUES
    if not (is_true or is_false) and (value.casefold() in _MISSING_VALUES or not has_words(value)):
        return ""
    entity, attribute = key_cell.text, "" if _GENERIC_COLUMN_PATTERN.fullmatch(column) else column
    if attribute and _ATTRIBUTE_COLUMN_PATTERN.fullmatch(key_cell.column):
        entity, attribute = attribute, entity
    attribute, value = normalize_for_parser(attribute, Form.HEADING).rstrip("?"), value.rstrip(".")
    if not (attribute and entity):
        subject = entity or attribute
        return f"No {subject}." if is_false else f"{subject}." if is_true else f"{subject}: {value}.".lstrip(": ")
    attribute = attribute[0].lower() + attribute[1:] if _is_predicate(attribute) else attribute
    if is_true or is_false:
        verbs = ("is", "is not") if _is_predicate(attribute) else ("has", "does not have")
        return f"{entity} {verbs[is_false]} {attribute}."
    if _is_predicate(attribute):
        return f"{entity} is {attribute}: {value}."
    return f"The {attribute} of {entity} is {value}."


def _is_predicate(attribute: str) -> bool:
    """Check whether an attribute starts with a participle or is an adjective, as "founded" and "refundable" are."""
    first_word, *other_words = attribute.lower().split()
    is_noun = bool(wordnet.get_senses(first_word, "n", max_senses=1))
    is_head = not other_words or other_words[0] in ("in", "on", "for", "by", "with", "to")
    return is_head and not is_noun and first_word.endswith(("ed", "ble"))
