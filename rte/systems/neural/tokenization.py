"""Encodes pairs as windows of token ids that fit the model, without truncation."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

_WINDOW_OVERLAP_TOKENS = 64


class _EncodedToken(NamedTuple):
    id: int
    end_offset: int


@dataclass(frozen=True, eq=False)
class Window:
    """One input sequence of the model.

    Attributes:
        ids: The token ids, including special tokens.
        type_ids: The token type id of each token.
        text_slice: The part of `ids` that comes from the text.
        hypothesis_slice: The part of `ids` that comes from the hypothesis.
        text_ends: The end offset of each text token in the text.
        hypothesis_ends: The end offset of each hypothesis token in the hypothesis.
    """

    ids: list[int]
    type_ids: list[int]
    text_slice: slice
    hypothesis_slice: slice
    text_ends: list[int]
    hypothesis_ends: list[int]


class BackendOutputs(NamedTuple):
    """A back end's output for a batch of windows.

    Attributes:
        logits: Shape (windows, classes).
        hidden_states: For each window, the middle layer's states without padding. Shape (tokens, hidden size).
        probe_states: Likewise for `Checkpoint.probe_layer`. Empty if that is None.
    """

    logits: NDArray[np.float32]
    hidden_states: Sequence[NDArray[np.float32]]
    probe_states: Sequence[NDArray[np.float32]] = ()


class _TemplateSlot(NamedTuple):
    """An element of a model's input template: one special token, or a placeholder for a whole sequence."""

    sequence_id: int | None
    """0 for the text, 1 for the hypothesis, and None for a special token."""
    token_id: int
    type_id: int


def _infer_pair_template(tokenizer: Tokenizer) -> list[_TemplateSlot]:
    """Infer the special tokens' positions from a sample pair, in which each sequence may be several tokens."""
    sample = tokenizer.encode("a", "a")
    slots: list[_TemplateSlot] = []
    for sequence_id, token_id, type_id in zip(sample.sequence_ids, sample.ids, sample.type_ids, strict=True):
        if sequence_id is None or not slots or slots[-1].sequence_id != sequence_id:
            slots.append(_TemplateSlot(sequence_id, token_id, type_id))
    if (sequence_ids := [slot.sequence_id for slot in slots if slot.sequence_id is not None]) != [0, 1]:
        raise ValueError(f"the tokenizer must encode a pair as the sequences [0, 1], got {sequence_ids}")
    return slots


class WindowEncoder:
    """Splits a pair into overlapping windows, each in the model's input template."""

    def __init__(self, tokenizer: Tokenizer, max_tokens: int) -> None:
        """Infer the model's input template.

        Args:
            tokenizer: Its truncation and padding are disabled in place.
            max_tokens: The maximum length of a window, including special tokens.

        Raises:
            ValueError: `tokenizer` does not encode a text followed by a hypothesis.
        """
        tokenizer.no_truncation()
        tokenizer.no_padding()
        self._tokenizer = tokenizer
        added_tokens = tokenizer.get_added_tokens_decoder()
        self._special_tokens = {token_id: token.content for token_id, token in added_tokens.items() if token.special}
        self._special_token_pattern = re.compile("|".join(map(re.escape, self._special_tokens.values())) or "$^")
        self._template = _infer_pair_template(tokenizer)
        self._max_content_tokens = max_tokens - sum(slot.sequence_id is None for slot in self._template)

    def __call__(self, text: str, hypothesis: str) -> list[list[Window]]:
        """Encode a pair.

        Args:
            text: Split into overlapping segments if it does not fit.
            hypothesis: Split into disjoint segments if it does not fit and exceeds half a window.

        Returns:
            One row per hypothesis segment, with one window per text segment. Most pairs have a single window.
        """
        text_tokens, hypothesis_tokens = self._tokenize(text), self._tokenize(hypothesis)
        segment_length = max(self._max_content_tokens // 2, self._max_content_tokens - len(text_tokens))
        rows = []
        for segment_start in range(0, max(len(hypothesis_tokens), 1), segment_length):
            segment = hypothesis_tokens[segment_start : segment_start + segment_length]
            text_length = self._max_content_tokens - len(segment)
            overlap = min(_WINDOW_OVERLAP_TOKENS, text_length // 2)
            starts = range(0, max(len(text_tokens) - overlap, 1), text_length - overlap)
            rows.append([self._build_window(text_tokens[start : start + text_length], segment) for start in starts])
        return rows

    def _tokenize(self, string: str) -> list[_EncodedToken]:
        """A literal special token in `string`, such as [SEP], is escaped with a space and encoded as ordinary text."""
        encoding = self._tokenizer.encode(string, add_special_tokens=False)
        if not self._special_tokens.keys().isdisjoint(encoding.ids):
            normalized = unicodedata.normalize("NFKC", string)
            escaped = self._special_token_pattern.sub(lambda match: f"{match[0][0]} {match[0][1:]}", normalized)
            encoding = self._tokenizer.encode(escaped, add_special_tokens=False)
        return [_EncodedToken(token_id, end) for token_id, (_, end) in zip(encoding.ids, encoding.offsets, strict=True)]

    def _build_window(self, *sequences: list[_EncodedToken]) -> Window:
        """Fill the template with two `sequences`: the text's tokens and the hypothesis's."""
        ids: list[int] = []
        type_ids: list[int] = []
        slices: list[slice] = []
        for slot in self._template:
            if slot.sequence_id is None:
                slot_ids = [slot.token_id]
            else:
                slot_ids = [token.id for token in sequences[slot.sequence_id]]
                slices.append(slice(len(ids), len(ids) + len(slot_ids)))
            ids += slot_ids
            type_ids += [slot.type_id] * len(slot_ids)
        text_ends, hypothesis_ends = ([token.end_offset for token in sequence] for sequence in sequences)
        return Window(ids, type_ids, slices[0], slices[1], text_ends, hypothesis_ends)
