import pytest
from hypothesis import given
from hypothesis import strategies as st

from rte.nlp.normalization import normalize_text
from rte.nlp.sentence_splitting import split_sentences

irregular_texts = st.lists(
    st.sampled_from(
        ["whale", "Mr.", "U.S.", " ", "  ", "\r\n", "\n", ".", "!", "&amp;", "e\u0301", "’", "🐋", "- ", "1. "]
    )
    | st.text(max_size=3)
).map("".join)


def list_sentence_commitments(text):
    return [text[start:end] for start, end in split_sentences(text)]


@pytest.mark.parametrize(
    "expected",
    [
        ["The U.S. paid $23.00 on Jan. 5."],
        ["Dr. J. A. Smith left.", "He returned at 5 p.m. on Monday."],
        ["She lives in the U.S.", "The move was recent."],
        ['"Stop!" she said.', "Nobody did."],
        ["It ended in 2011.", "Then it began again"],
        ["No. 10 is a house.", "Is it?", "Yes."],
    ],
)
def test_split_sentences_handles_abbreviations_and_quotes(expected):
    assert list_sentence_commitments(" ".join(expected)) == expected


def test_line_breaks_end_headings_and_list_items():
    lines = ["# Title", "Some words", "- first item", "- second item", "1. Numbered item.", "2. Another"]
    assert list_sentence_commitments("\r\n".join(lines)) == lines


def test_hard_wrapped_lines_form_one_sentence():
    text = (
        "The harbour authority said on Tuesday that the old ferry, named\n"
        "Queen Maud, would be sold to a museum after forty years of daily\nservice."
    )
    assert list_sentence_commitments(text) == [text]


@given(irregular_texts)
def test_split_sentences_drops_only_whitespace(text):
    assert "".join("".join(list_sentence_commitments(text)).split()) == "".join(text.split())


def test_normalized_spans_map_to_original_offsets():
    original = "  🐋 cafe\u0301\r\n&amp;quot;O’Neill&quot;"
    normalized = normalize_text(original)
    assert normalized.text == '🐋 café "O\'Neill"'
    assert original[slice(*normalized.to_original_span(2, 6))] == "cafe\u0301"
    assert original[slice(*normalized.to_original_span(8, 15))] == "O’Neill"


@given(irregular_texts)
def test_original_spans_are_sorted_and_in_range(text):
    normalized = normalize_text(text)
    spans = [normalized.to_original_span(i, i + 1) for i in range(len(normalized.text))]
    assert spans == sorted(spans)
    assert all(0 <= start < end <= len(text) for start, end in spans)
