import pytest
from hypothesis import given
from hypothesis import strategies as st

import rte
from rte.core.markup import has_words
from rte.documents.claims import extraction


def extract_checkworthy_texts(answer, **options):
    return [claim.standalone_text for claim in extraction.extract_claims(answer, **options) if claim.is_checkworthy]


@pytest.mark.parametrize(
    "answer",
    [
        "Sure!",
        "I understand how frustrating that must be.",
        "Great question!",
        "I hope this helps!",
        "Let me know if you have any other questions.",
        "Would you like more details?",
        "Enjoy your visit.",
        "Let's break it down.",
        "None of the sources mention a cancellation fee.",
        "I don't have enough information to answer that.",
        "The provided documents do not mention the price of the H-200.",
        "Unfortunately, the handbook doesn't say anything about printing costs.",
        "📚 Here's a breakdown of how borrowing works:",
        "I can also compare the two plans if you like.",
        "```python\nprint('The sky is green.')\n```",
        "References:\n1. Smith, J. (2020). Robots. Springer.",
        "## Side Effects\n## Getting Started",
    ],
)
def test_verify_conversational_answer_has_no_claims(answer):
    result = rte.verify("A whale died.", answer, system="lexical")
    assert {claim.verdict for claim in result.claims} == {"no_claim"}
    assert result.supported_rate is None


@pytest.mark.parametrize(
    "answer",
    [
        "Thanks for asking about the H-200, which weighs 45 kg.",
        "I'm happy to confirm that your refund was approved.",
        "Did you know that the clinic opened in 2011?",
        "The text does not mention prices, but the plan includes email.",
        "I don't think the drug is safe.",
        "Do not drive.",
        "I'd be happy to give you a free upgrade.",
        "It helps.",
        "The file is not encrypted.",
        "Authorities will not say how the couple died.",
        "Free shipping!",
        "## Approved by the FDA",
        "## Revenue Up 20%",
    ],
)
def test_factual_courtesy_or_heading_is_checkworthy(answer):
    assert extract_checkworthy_texts(f"Sure!\n\n{answer}\n\nI hope this helps!") == [answer.removeprefix("## ")]


def test_nested_item_includes_all_ancestors():
    (text,) = extract_checkworthy_texts("## Basic plan\nIt does not include:\n- Support:\n  - by phone")
    assert all(phrase in text.lower() for phrase in ("basic plan", "not include", "support", "by phone"))


@pytest.mark.parametrize(
    ("answer", "expected_count"),
    [
        ("The pool opened in 1994.It has ten lanes.", 2),
        ("Take vitamin C. Doctors oppose it.", 2),
        ('"This is great." she said.', 1),
        ("The lake was . . . rather cold.", 1),
    ],
)
def test_sentence_splitting_handles_irregular_punctuation(answer, expected_count):
    assert len(extraction.extract_claims(answer)) == expected_count


def test_strip_attribution_removes_citations_keeps_quantities():
    sources = ["a.txt", "manual.pdf"]
    (claim,) = extraction.extract_claims(
        "According to the passage, Heat is a 1995 film (manual.pdf, p. 12).", source_names=sources
    )
    assert (claim.standalone_text, claim.cited) == ("Heat is a 1995 film.", ("manual.pdf",))
    assert "2015" in extract_checkworthy_texts("The law passed in [2015].", source_names=sources)[0]
    assert extract_checkworthy_texts("Bring (1) a passport and (2) 3 photos.") == ["Bring a passport and 3 photos."]
    assert "2*3*4" in extract_checkworthy_texts("Take 2*3*4 mg.")[0]


TEXT_FRAGMENTS = ["It ", "Ann left", "she won 3", ". ", ":", "[1]", '"', "not "]
MARKDOWN_FRAGMENTS = ["- ", "\n", "\n\n", "**", "# ", "|", "1. ", "`"]


@given(st.lists(st.sampled_from(TEXT_FRAGMENTS + MARKDOWN_FRAGMENTS)).map("".join).filter(has_words))
def test_verify_identical_source_supports_every_claim(text):
    assert rte.verify(text, text, system="lexical").supported_rate in (1, None)


def test_source_preamble_is_excluded_from_claims():
    answer = "Here is a concise summary of the passage, covering the main points described:\n\n"
    answer += "The passage mentions two distinct topics:\n- Rain fell.\n- Prices rose."
    assert extract_checkworthy_texts(answer) == ["Rain fell.", "Prices rose."]
    assert "passage" not in extract_checkworthy_texts("The passage describes a sitcom. It aired in 2013.")[1]


@pytest.mark.parametrize("list_header", ["Here is what the plan excludes", "Here is a list of banned items"])
def test_informative_list_header_prefixes_items(list_header):
    assert extract_checkworthy_texts(f"{list_header}:\n- Knives") == [f"{list_header}: Knives."]


def test_list_header_scope_ends_unless_negated():
    lines = "\nThe yard is open to all visitors until late at night.\nDogs must be kept on a lead."
    assert extract_checkworthy_texts(f"Staff may:{lines}")[-1] == "Dogs must be kept on a lead."
    assert "not" in extract_checkworthy_texts(f"We do not claim:{lines}")[-1]


def test_crossed_heading_and_genre_attribution_are_dropped():
    answer = "Based on the report you shared, sales fell.\n### ❌ What it doesn't support"
    assert extract_checkworthy_texts(answer) == ["Sales fell."]
