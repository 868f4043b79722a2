"""The unit of verification, and the mapping from its standalone text back to the answer."""

import re
from dataclasses import dataclass
from functools import cached_property

from rapidfuzz.distance import LCSseq

from rte.core.judgment import Span

_WORD_PATTERN = re.compile(r"[^\W_]+")


@dataclass(frozen=True)
class Claim:
    """A sentence, heading or table cell of an answer.

    Attributes:
        span: Its character offsets in the answer.
        text: The answer's characters in `span`.
        standalone_text: The text to judge: prefixed with the headings and list headers that it depends on, and without
            Markdown, attribution phrases or citation markers.
        is_checkworthy: False for text that claims nothing, such as a greeting or a topic heading.
        cited: The names of the sources that it cites.
        is_heading: Whether it is a heading.
        is_command: Whether it is a line of a shell code block.
        is_short_answer: Whether it is a reply such as "Yes" or "1998", whose meaning comes from the question.
        is_incomplete: Whether it is a short answer that could not be converted to a sentence.
        user_facts: If it addresses the user, what the question states about them. These are premises.
    """

    span: Span
    text: str
    standalone_text: str
    is_checkworthy: bool = True
    cited: tuple[str, ...] = ()
    is_heading: bool = False
    is_command: bool = False
    is_short_answer: bool = False
    is_incomplete: bool = False
    user_facts: tuple[str, ...] = ()

    @classmethod
    def from_text(cls, text: str) -> Claim:
        """Create a claim without segmenting or rewriting.

        Args:
            text: The statement to judge.

        Returns:
            A check-worthy claim that spans all of `text`.
        """
        return cls((0, len(text)), text, text)

    @cached_property
    def _word_alignment(self) -> list[tuple[Span, Span]]:
        """For each word that `standalone_text` and `text` share, its span in the former and in the latter."""
        # Aligned in reverse, because added context is mostly a prefix.
        standalone_words = list(_WORD_PATTERN.finditer(self.standalone_text))[::-1]
        original_words = list(_WORD_PATTERN.finditer(self.text))[::-1]
        keys = [[word[0].casefold() for word in words] for words in (standalone_words, original_words)]
        return [
            (standalone_words[block.a + offset].span(), original_words[block.b + offset].span())
            for block in LCSseq.editops(*keys).as_matching_blocks()
            for offset in range(block.size)
        ]

    def locate_span(self, span: Span) -> Span:
        """Map a span of `standalone_text` to the answer.

        Args:
            span: Character offsets in `standalone_text`.

        Returns:
            Character offsets in the answer: those of the whole claim if `span` covers only added words.
        """
        offset = self.span[0]
        if self.standalone_text == self.text:
            return offset + span[0], offset + span[1]
        aligned = [original for (start, end), original in self._word_alignment if start < span[1] and end > span[0]]
        return (offset + min(aligned)[0], offset + max(aligned)[1]) if aligned else self.span
