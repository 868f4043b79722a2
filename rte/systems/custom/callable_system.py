"""Wraps a Python function as a system. The function takes a list of pairs and returns one output per pair."""

import hashlib
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext, redirect_stdout, suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from types import ModuleType
from typing import Any, override

lazy import cloudpickle

from rte.core.errors import InputError
from rte.core.pair import Pair
from rte.datasets.loading import is_dataframe
from rte.systems.base import ScoreTable
from rte.systems.custom import outputs
from rte.systems.custom.base import CustomSystem

JudgeFunction = Callable[[list[Pair]], Iterable[Any]]

_user_code_lock = threading.RLock()  # the app runs one thread per session, and user code need not be thread-safe


def is_function_reference(name: str) -> bool:
    """Check whether a `system` argument refers to a Python file.

    Args:
        name: A built-in system's name, FILE.py or FILE.py:FUNCTION.

    Returns:
        True for both forms with a file, so that a missing FUNCTION gets a specific error.
    """
    return name.lower().endswith(".py") or name.rpartition(":")[0].lower().endswith(".py")


@dataclass(frozen=True)
class CallableSystem(CustomSystem):
    """A system that calls a user's function.

    Attributes:
        display_name: The function's name, or FILE.py:FUNCTION.
        source: The function, or the file that defines it.
        digest: A hash of that file. It is part of equality, so editing the file invalidates memoized results.
    """

    spec = replace(CustomSystem.spec, is_slow=True)

    display_name: str
    source: JudgeFunction | Path
    digest: str = ""

    @classmethod
    def from_callable(cls, function: JudgeFunction) -> CallableSystem:
        """Wrap a function or another callable.

        Args:
            function: Returns one output per pair, in a form that `outputs.to_score_row` accepts.

        Returns:
            A system named after the function, or after its type.
        """
        return cls(getattr(function, "__name__", type(function).__name__), function)

    @classmethod
    def from_reference(cls, reference: str) -> CallableSystem:
        """Wrap a function that a file defines.

        Args:
            reference: FILE.py:FUNCTION.

        Returns:
            A system that executes the file on first use.

        Raises:
            InputError: `reference` does not have that form.
        """
        file_name, _, function_name = reference.rpartition(":")
        if not (file_name.lower().endswith(".py") and function_name.isidentifier()):
            raise InputError(f"system must have the form FILE.py:FUNCTION, such as mine.py:judge, got {reference!r}.")
        path, digest = Path(file_name).expanduser().resolve(), ""
        with suppress(OSError):  # _load_module reports it
            digest = hashlib.sha256(path.read_bytes()).hexdigest()[:12]
        return cls(f"{path.name}:{function_name}", path, digest)

    @property
    @override
    def version(self) -> str:
        return f"file={self.digest}" if self.digest else ""

    @override
    def load_resources(self) -> None:
        with _user_code_lock:
            self._load_function()

    @override
    def score_pairs(self, pairs: Sequence[Pair]) -> ScoreTable:
        with _user_code_lock:
            function = self._load_function()
            try:
                results = self._call_function(function, pairs)
            except (Exception, SystemExit) as error:
                raise self._bisect_failure(function, pairs, error) from error
        if not isinstance(results, list) or len(results) != len(pairs):
            actual = f"{len(results):,} results" if isinstance(results, list) else f"one {type(results).__name__}"
            raise InputError(f"{self.name} returned {actual} for {_describe_pairs(pairs)}. Expected one per pair.")
        rows = []
        for pair, result in zip(pairs, results, strict=True):
            try:
                rows.append(outputs.to_score_row(result))
            except InputError as error:
                raise error.add_location(f"{self.name}, for {_describe_pairs([pair])}") from None
        return outputs.to_score_table(rows)

    def _load_function(self) -> JudgeFunction:
        if not isinstance(self.source, Path):
            return self.source
        function_name = self.name.rpartition(":")[2]
        function = getattr(_load_module(self.source, self.digest), function_name, None)
        if not callable(function):
            raise InputError(f"{self.source.name} defines no function named {function_name!r}.")
        return function

    def _call_function(self, function: JudgeFunction, pairs: Sequence[Pair]) -> object:
        """Return the function's result, as a list if it is a DataFrame or an iterable of outputs."""
        # A function from a file may run under the CLI, where its prints would corrupt the JSON on stdout.
        with redirect_stdout(sys.stderr) if isinstance(self.source, Path) else nullcontext():
            results = function(list(pairs))
            if is_dataframe(results):
                return results.to_dict("records")
            is_collection = isinstance(results, Iterable) and not isinstance(results, str | Mapping)
            return list(results) if is_collection else results

    def _bisect_failure(self, function: JudgeFunction, pairs: Sequence[Pair], error: BaseException) -> InputError:
        """Halve `pairs` while a half still fails, and return an error that names the smallest failing slice."""
        middle = len(pairs) // 2
        for half in (pairs[:middle], pairs[middle:]) if middle else ():
            try:
                self._call_function(function, half)
            except (Exception, SystemExit) as half_error:
                return self._bisect_failure(function, half, half_error)
        return InputError(f"{self.name} failed on {_describe_pairs(pairs)}: {_describe_exception(error, self.source)}")

    def __reduce__(self) -> tuple[Callable[..., object], tuple[object, ...]]:
        """Pickle the function by value, since workers cannot import a lambda or a notebook's function."""
        return _unpickle_system, (cloudpickle.dumps((self.name, self.source, self.digest)),)


def _unpickle_system(content: bytes) -> CallableSystem:
    return CallableSystem(*cloudpickle.loads(content))


@lru_cache(maxsize=8)
def _load_module(path: Path, digest: str) -> ModuleType:
    """Execute the current source of `path`, never its bytecode. Like a script, it can import sibling modules."""
    try:
        code = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path.name}: {error.strerror}.") from None
    module = ModuleType(f"rte_own_{path.stem}_{digest}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # dataclasses look up their module there
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    try:
        with redirect_stdout(sys.stderr):
            exec(compile(code, path, "exec"), module.__dict__)
    except (Exception, SystemExit) as error:
        raise InputError(f"Cannot execute {path.name}: {_describe_exception(error, path)}") from error
    return module


def _describe_exception(error: BaseException, source: JudgeFunction | Path) -> str:
    """Return the type and message of `error`, with the innermost line number in `source`."""
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(source)]
    return f"{type(error).__name__}: {error}" + (f" (line {lines[-1]})" if lines else "")


def _describe_pairs(pairs: Sequence[Pair]) -> str:
    pair = pairs[0]
    hypothesis = pair.hypothesis if len(pair.hypothesis) <= 80 else f"{pair.hypothesis[:80]}…"
    description = f"pair {pair.id} ({hypothesis!r})" if pair.id else f"the pair with the hypothesis {hypothesis!r}"
    return description if len(pairs) == 1 else f"{len(pairs):,} pairs, starting with {description}"
