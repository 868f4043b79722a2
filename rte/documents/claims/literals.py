"""Commands, flags, identifiers and URLs, which a model treats as paraphrases but which must match exactly."""

import re
from collections.abc import Iterator, Sequence

from rte.core.judgment import Span

_LITERAL_PATTERN = re.compile(
    r"""
    (?<!`)`(?![ ])(?P<code>[^`\n]++)`
    | https?://[^\s<>\[\]()"`*]*[\w/]
    | (?<![\w.+-]) [\w.+-]++ @ [\w-]++ (?:\.[\w-]++)+
    | (?<![^\s(]) --[a-z][\w-]*+
    | \b[A-Za-z][A-Za-z\d]*+(?:_[A-Za-z\d]++)+\b
    """,
    re.VERBOSE,
)
# A placeholder such as <path> or {name} matches without the `token` group.
_CODE_TOKEN_PATTERN = re.compile(r"<[^<>]*>|\{[^{}]*\}|(?P<token>(?<![\w-])-{0,2}\w(?:[\w.:/-]*\w)?)")
_SCHEME_PATTERN = re.compile(r"https?://(?:www\.)?")


def has_literal(markdown: str) -> bool:
    """Check whether a sentence names a command, flag, identifier or URL.

    Args:
        markdown: The sentence, with its code spans and link targets.

    Returns:
        True if it has one. It is then a claim even if it is worded as advice.
    """
    return _LITERAL_PATTERN.search(markdown) is not None


def find_missing_literals(markdown: str, texts: Sequence[str], *, is_code: bool = False) -> list[Span]:
    """Find the literals of a claim that no text contains.

    Args:
        markdown: The claim, with its code spans and link targets.
        texts: The sources, their names and the question.
        is_code: Whether all of `markdown` is a command.

    Returns:
        Offsets in `markdown`. Case matters except in a capitalised word or an email address. A URL's
        scheme and trailing slash do not.
    """
    spans = _find_code_tokens(markdown, (0, len(markdown))) if is_code else _find_literals(markdown)
    return [span for span in spans if not _occurs_in_texts(markdown[slice(*span)], texts)]


def _find_literals(markdown: str) -> Iterator[Span]:
    for match in _LITERAL_PATTERN.finditer(markdown):
        yield from _find_code_tokens(markdown, match.span("code")) if match["code"] else [match.span()]


def _find_code_tokens(markdown: str, span: Span) -> Iterator[Span]:
    return (match.span() for match in _CODE_TOKEN_PATTERN.finditer(markdown, *span) if match["token"])


def _occurs_in_texts(literal: str, texts: Sequence[str]) -> bool:
    ignores_case = "@" in literal or (literal.isalpha() and not literal.islower())
    literal = _SCHEME_PATTERN.sub("", literal).rstrip("/")
    escaped = re.escape(literal).replace("_", r"\\?_")  # a converted source may escape an underscore
    pattern = re.compile(rf"{escaped}(?!\w|-\w)", re.IGNORECASE if ignores_case else re.NOFLAG)
    # The left boundary is checked separately, so that the search can use the literal prefix.
    matches = (*pattern.finditer(text) for text in texts)
    return any(not re.match(r"[\w-]", match.string[max(match.start() - 1, 0) : match.start()]) for match in matches)
