"""Output of HTML, literal text and error messages."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from rte.core.errors import ErrorCode, RteError
from rte.rendering import html

# A word, with optional punctuation around it, that Markdown displays unchanged.
_PLAIN_WORD_PATTERN = re.compile(r"(?!www\.)[('“]?[^\W_]+(?:[.,'-][^\W_]+)*[)'”]?[.,;:]?")
_ADVICE_BY_CODE: dict[ErrorCode | None, str] = {
    "ambiguous_join": "Choose the id column below, or the row order.",
    "ambiguous_labels": "Say below what each label means.",
    "ambiguous_quotes": "Say below what double quotes do in this file.",
    "ambiguous_selection": "Choose it below.",
    "custom_system_required": "Choose it in the sidebar first.",
    "download_failed": "Then try again, or choose another system.",
    "invalid_tac_id": "Download CSV or JSON Lines instead, or choose another id column.",
    "missing_labels": "On the Data page you can choose the column that holds the labels, or download predictions.",
    "model_mismatch": "Whoever starts the app chooses its models.",
    "unknown_pair": "Pick a pair of that set, or another system.",
}


def show_html(*fragments: str) -> None:
    """Display HTML in one element with the workbench's styles.

    Args:
        *fragments: Output of the `rte.rendering` functions, in display order.
    """
    st.html(str(html.render_block("rte", *fragments)))


def show_heading(title: str, subtitle: str = "") -> None:
    """Display a section heading.

    Args:
        title: Plain text.
        subtitle: Plain text that explains the section.
    """
    show_html(html.render_heading(title, subtitle))


def escape_markdown(text: str) -> str:
    """Escape text for Streamlit's Markdown with code spans, since backslashes do not disable emoji codes or links.

    Args:
        text: Untrusted text.

    Returns:
        Markdown that displays `text` literally, with whitespace collapsed.
    """
    return " ".join(map(_escape_word, text.split()))


def _escape_word(word: str) -> str:
    if _PLAIN_WORD_PATTERN.fullmatch(word):
        return word
    max_backtick_count = max(map(len, re.findall("`+", word)), default=0)
    delimiter = "`" * (max_backtick_count + 1)
    return f"{delimiter} {word} {delimiter}"


def format_error(error: RteError) -> str:
    """Format an error for the app.

    Args:
        error: Its `advice` is omitted, since that refers to command-line options.

    Returns:
        The unescaped message, followed by the app's remedy for the error code if there is one.
    """
    return f"{error.message} {_ADVICE_BY_CODE.get(error.code, '')}".strip()


def show_error(error: RteError) -> None:
    """Display an error without a traceback.

    Args:
        error: Its message may contain untrusted text.
    """
    st.error(escape_markdown(format_error(error)), icon=":material/error:")


@contextmanager
def catch_user_errors() -> Iterator[None]:
    """Catch an `RteError` and display it instead of the rest of the block."""
    try:
        yield
    except RteError as error:
        show_error(error)
