"""The parts of an answer that are not prose: fenced blocks, and a model's initial reasoning."""

import re

from rte.core.judgment import Span
from rte.core.markup import has_words
from rte.nlp.word_lists import make_word_set

_REASONING_PATTERN = re.compile(r"\A(?:\s*<(think|thinking)>.*?</\1>|[^<]*+</think>)", re.DOTALL)
_FENCED_BLOCK_PATTERN = re.compile(
    r"^[ \t]*(?P<fence>`{3,}+|~{3,}+)[ \t]*(?P<language>[\w+#-]*)[^\n`]*\n(?P<body>.*?)(?P<end>^[ \t]*(?P=fence)|\Z)",
    re.DOTALL | re.MULTILINE,
)
_PROSE_LINE_PATTERN = re.compile(r"^\W*[A-Z][\w'’,]*(?: [^\s=;{}]+){2,}[.!]\s*$", re.MULTILINE)
_COMMAND_PATTERN = re.compile(r"^[ \t]*(?:\$ )?(?P<command>[\w./]\S*+(?:[ \t]++[^#\s]\S*+)*+)", re.MULTILINE)
_PROSE_LANGUAGES = make_word_set("markdown md")
_UNSPECIFIED_LANGUAGES = {"", "text", "txt", "plaintext"}
_SHELL_LANGUAGES = make_word_set("sh bash zsh shell console powershell cmd")


def unwrap_answer(answer: str) -> str:
    """Mask a model's initial reasoning, and the fences around prose.

    Args:
        answer: Markdown.

    Returns:
        A text of the same length, so that spans apply to both.
    """

    def unwrap_block(block: re.Match[str]) -> str:
        language, body = block["language"].lower(), block["body"]
        can_be_prose = language in _UNSPECIFIED_LANGUAGES or not block["end"]
        if language in _PROSE_LANGUAGES or (can_be_prose and _PROSE_LINE_PATTERN.search(body)):
            return "\n" * (block.start("body") - block.start()) + body + "\n" * len(block["end"])
        return block[0]

    return _FENCED_BLOCK_PATTERN.sub(unwrap_block, _REASONING_PATTERN.sub(lambda match: "\n" * len(match[0]), answer))


def find_commands(markdown: str, block_span: Span) -> list[Span]:
    """Find the commands of a shell block.

    Args:
        markdown: The result of `unwrap_answer`.
        block_span: The offsets of a fenced block.

    Returns:
        The offsets of each command, without its prompt or comment. Empty for program code, which is not checked.
    """
    block = _FENCED_BLOCK_PATTERN.search(markdown, *block_span)
    if block is None or block["language"].lower() not in _SHELL_LANGUAGES | _UNSPECIFIED_LANGUAGES:
        return []
    return [line.span(1) for line in _COMMAND_PATTERN.finditer(markdown, *block.span("body")) if has_words(line[1])]
