"""The text-hypothesis pair and its label types."""

from dataclasses import dataclass
from typing import Literal

from rte.core import limits
from rte.core.errors import InputError
from rte.core.markup import has_words

Label = Literal["entailment", "no_entailment"]
ThreeWay = Literal["entailment", "contradiction", "unknown"]
THREE_WAY_LABELS: tuple[ThreeWay, ...] = ("entailment", "contradiction", "unknown")


@dataclass(frozen=True, slots=True)
class Pair:
    """One RTE example. `label` is the two-way gold label; `three_way` is set if the data has three classes."""

    text: str
    hypothesis: str
    id: str = ""
    label: Label | None = None
    three_way: ThreeWay | None = None
    task: str | None = None

    def __post_init__(self) -> None:
        require_words(self.text, "text", max_characters=limits.MAX_TEXT_CHARACTERS)
        require_words(self.hypothesis, "hypothesis", max_characters=limits.MAX_HYPOTHESIS_CHARACTERS)
        if self.label not in (None, "entailment", "no_entailment"):
            raise InputError(f"label must be 'entailment', 'no_entailment' or None, got {self.label!r}.")
        if self.three_way not in (None, *THREE_WAY_LABELS):
            raise InputError(f"three_way must be None or one of {THREE_WAY_LABELS}, got {self.three_way!r}.")
        if self.label and self.three_way and (self.label == "entailment") != (self.three_way == "entailment"):
            raise InputError(f"label {self.label!r} is inconsistent with three_way {self.three_way!r}.")
        if not isinstance(self.task, str | None):
            raise InputError(f"task must be a string or None, got {type(self.task).__name__}.")


def require_words(text: object, name: str, *, max_characters: int) -> None:
    """Validate a user-supplied string.

    Args:
        text: The value to validate.
        name: The value's name in error messages, such as "hypothesis".
        max_characters: Maximum length in characters.

    Raises:
        InputError: `text` is not a string, exceeds `max_characters`, has no words or cannot be encoded as UTF-8.
    """
    if not isinstance(text, str):
        raise InputError(f"The {name} must be a string, got {type(text).__name__}.")
    if len(text) > max_characters:
        raise InputError(f"The {name} has {len(text):,} characters; the limit is {max_characters:,}.")
    if not has_words(text):
        raise InputError(f"The {name} is empty: it needs at least one word.")
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise InputError(f"The {name} has an unpaired surrogate at index {error.start}.") from None
