"""The state of each page within a session."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Literal, NamedTuple

from rte.core import limits
from rte.core.errors import InputError
from rte.core.pair import Pair
from rte.datasets.columns import ReadOptions
from rte.datasets.input_file import InputFile
from rte.evaluation.error_analysis import ErrorFilter
from rte.evaluation.tuning import Objective
from rte.nlp.word_lists import FUNCTION_WORDS, WORD_PATTERN
from rte.resources import cache_directory
from rte.systems.settings import Settings
from rte.verification.search import DEFAULT_CANDIDATE_COUNT

ALL_ERRORS = "all errors"


@cache
def load_example_text(name: str) -> str:
    """Read a bundled example for the Verify page.

    Args:
        name: "answer" or "source".

    Returns:
        Markdown text.
    """
    return cache_directory.get_bundled_path(f"data/examples/{name}.md").read_text(encoding="utf-8")


@dataclass(frozen=True)
class OpenPair:
    """The pair on Inspect and Commitments: the original, and the current content of the two text areas."""

    original: Pair
    text: str
    hypothesis: str
    dataset_name: str | None = None
    """The named dataset that it was opened from, if any."""
    is_compared: bool = False
    """Whether it was opened as a disagreement between the two sides of the comparison on Results."""

    @property
    def is_edited(self) -> bool:
        """Whether the text or the hypothesis differs from the original."""
        return (self.text, self.hypothesis) != (self.original.text, self.original.hypothesis)

    @property
    def is_public(self) -> bool:
        """Whether it is an unedited pair of a named dataset, which may be identified in the URL and cached on disk."""
        return self.dataset_name is not None and not self.is_edited

    @property
    def task(self) -> str | None:
        """The original's task, which selects the thresholds, or None if both text and hypothesis were replaced."""
        is_new = _is_mostly_rewritten(self.original.text, self.text) and _is_mostly_rewritten(
            self.original.hypothesis, self.hypothesis
        )
        return None if is_new else self.original.task

    def to_pair(self) -> Pair:
        """Convert the current content to a pair.

        Returns:
            The original if it is unedited, otherwise a new pair without its id and gold label.
        """
        return Pair(self.text, self.hypothesis, task=self.task) if self.is_edited else self.original


def _is_mostly_rewritten(original: str, edited: str) -> bool:
    """Return whether under half of the content words of the shorter string are in the other."""
    if original == edited:
        return False
    original_words, edited_words = (
        set(WORD_PATTERN.findall(text.casefold())) - FUNCTION_WORDS for text in (original, edited)
    )
    return 2 * len(original_words & edited_words) < max(1, min(len(original_words), len(edited_words)))


@dataclass(frozen=True)
class ErrorsPageState:
    """The filter, error type and 1-based page number of the error list."""

    filter: ErrorFilter = field(default_factory=ErrorFilter)
    error_type: str = ALL_ERRORS
    page: int = 1


class ComparisonSide(NamedTuple):
    """The selection for one side of a comparison. `system_name` is empty for a file, which names its own system."""

    system_name: str
    settings_source: Literal["current", "default", "file"]

    @property
    def query_value(self) -> str:
        """Its representation in the URL, such as lexical.default."""
        return "file" if self.settings_source == "file" else f"{self.system_name}.{self.settings_source}"


DEFAULT_SIDES = frozendict(A=ComparisonSide("lexical", "current"), B=ComparisonSide("commitments", "current"))


def build_side_options(system_names: Sequence[str]) -> dict[str, ComparisonSide]:
    """Build the options for one side of a comparison.

    Args:
        system_names: The systems available to the session.

    Returns:
        By `query_value`: each system with its current settings, each with its defaults, and a settings file.
    """
    sides = [ComparisonSide(name, source) for source in ("current", "default") for name in system_names]
    return {side.query_value: side for side in [*sides, ComparisonSide("", "file")]}


class SettingsFile(NamedTuple):
    """Uploaded settings, with their file name."""

    name: str
    settings: Settings


@dataclass
class ResultsPageState:
    """The selections on Results. `sides` and `settings_files` are keyed by "A" and "B"."""

    is_comparing: bool = False
    ablates_stages: bool = False
    sides: dict[str, ComparisonSide] = field(default_factory=lambda: dict(DEFAULT_SIDES))
    settings_files: dict[str, SettingsFile] = field(default_factory=dict)
    selected_side: str = "A"
    """The side whose evidence Inspect shows for a disagreement."""


@dataclass
class TunePageState:
    """The options of automatic tuning."""

    objective: Objective = "accuracy"
    per_task: bool = False


@dataclass
class FileList:
    """Accumulated uploads. A file is a duplicate only if both its name and its content equal an earlier file's."""

    files: list[InputFile] = field(default_factory=list)

    def add(self, *new_files: InputFile) -> None:
        """Append files, either all or none.

        Args:
            *new_files: Duplicates are skipped.

        Raises:
            InputError: The total size would exceed `limits.MAX_UPLOAD_BYTES`.
        """
        files = list(dict.fromkeys([*self.files, *new_files]))
        if (size := sum(file.size for file in files)) > limits.MAX_UPLOAD_BYTES:
            limit = f"{limits.MAX_UPLOAD_BYTES // limits.MEGABYTE} MB"
            raise InputError(f"The files were not added: all uploads would total {size:,} bytes; the limit is {limit}.")
        self.files = files

    def remove(self, removed_file: InputFile) -> None:
        """Remove a file if it is in the list.

        Args:
            removed_file: Matched by identity.
        """
        self.files = [file for file in self.files if file is not removed_file]


@dataclass
class VerifyPageState:
    """The inputs on Verify, for both a single answer and a batch."""

    answer: str = field(default_factory=lambda: load_example_text("answer"))
    source: str = field(default_factory=lambda: load_example_text("source"))
    question: str = ""
    uploads: FileList = field(default_factory=FileList)
    is_batch: bool = False
    batch_file: InputFile | None = None
    batch_options: ReadOptions = field(default_factory=ReadOptions)


@dataclass
class SearchPageState:
    """The inputs on Search. `queries` has one hypothesis per line."""

    queries: str = "The Harbour Line opened in 2019.\nThe ferry service has ended."
    candidate_count: int = DEFAULT_CANDIDATE_COUNT
    uploads: FileList = field(default_factory=FileList)
