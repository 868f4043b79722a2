"""Exceptions for errors that the user can correct."""

from typing import Literal, Self

type ErrorCode = Literal[
    "ambiguous_join",
    "ambiguous_labels",
    "ambiguous_quotes",
    "ambiguous_selection",
    "custom_system_required",
    "download_failed",
    "invalid_tac_id",
    "missing_labels",
    "model_mismatch",
    "unknown_pair",
]


class RteError(Exception):
    """Base class of the errors that the CLI and the app display as one message, without a traceback."""

    def __init__(self, message: str, *, advice: str = "", code: ErrorCode | None = None) -> None:
        """Create the error.

        Args:
            message: What is wrong and where.
            advice: The remedy in terms of command-line options or Python arguments. `str()` appends it to `message`.
            code: Identifies the cause, so that an interface without options can display its own remedy.
        """
        super().__init__(message)
        self.message = message
        self.advice = advice
        self.code = code

    def __str__(self) -> str:
        return f"{self.message} {self.advice}".strip()

    def add_location(self, location: str) -> Self:
        """Prefix the message with a location.

        Args:
            location: A file name, line or row.

        Returns:
            A new error of the same type.
        """
        return type(self)(f"{location}: {self.message}", advice=self.advice, code=self.code)


class InputError(RteError, ValueError):
    """A text, file, setting or option is invalid."""


class ResourceError(RteError, RuntimeError):
    """A model, corpus or optional package is missing or cannot be downloaded."""
