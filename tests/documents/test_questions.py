"""What a question contributes to the claims of its answer."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rte.documents.claims.extraction import extract_claims
from rte.documents.claims.user_facts import extract_user_facts


@pytest.mark.parametrize(
    ("question", "answer", "expected"),
    [
        ("Is the footbridge made of oak?", "Yes", "The footbridge is made of oak."),
        ("Is the capital of Portugal on the coast?", "No.", "The capital of Portugal is not on the coast."),
        ("Does the export API support CSV files?", "Yes, it does.", "The export API supports CSV files."),
        ("Is shipping free?", "No, it isn't.", "Shipping is not free."),
        ("Do all plans include SSO?", "No", "It is not true that all plans include SSO."),
        ("True or false: the observatory is open.", "False.", "It is not true that the observatory is open."),
        ("I'm on the Free plan, so do I get phone support?", "Yes.", "You get phone support."),
        ("How long does the Gannet take to cross?", "50 minutes", "The Gannet takes 50 minutes to cross."),
        ("When does the shop close?", "5 pm", "The shop closes at 5 pm."),
        ("How many lanes does the pool have?", "10", "The pool has 10 lanes."),
        ("How much does the Pro plan cost?", "$20", "The Pro plan costs $20."),
        ("What port does the server listen on?", "8080", "The server listens on 8080."),
        ("Who was appointed chair?", "Ruiz", "Ruiz was appointed chair."),
    ],
)
def test_extract_claims_short_answer_becomes_a_sentence(question, answer, expected):
    (claim,) = extract_claims(answer, question=question)
    assert (claim.standalone_text, claim.is_incomplete) == (expected, False)


@pytest.mark.parametrize(
    ("question", "answer"),
    [(None, "Yes."), ("Isn't it free?", "Yes."), ("Who won?", "No."), ("Name the largest lake.", "Erie")],
)
def test_extract_claims_short_answer_without_a_statement_is_incomplete(question, answer):
    (claim,) = extract_claims(answer, question=question)
    assert (claim.is_checkworthy, claim.is_incomplete) == (True, True)


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("I bought it 45 days ago. Can I get a refund?", ("You bought it 45 days ago.",)),
        ("My order comes to $64, so is shipping free?", ("Your order comes to $64.",)),
        ("I heard that refunds last 90 days. Is that right?", ()),
        ("Refunds last 90 days. Can I get one?", ()),
        ("Tell me about Phase I trials in the US.", ()),
    ],
)
def test_extract_user_facts_keeps_only_statements_about_the_user(question, expected):
    assert extract_user_facts(question) == expected


QUESTION_WORDS = [
    "Is",
    "does",
    "what",
    "how",
    "I",
    "the",
    "plan",
    "cost",
    "of",
    "n't",
    "?",
    ",",
    ".",
    "true or false:",
    "\n",
]


@given(
    st.lists(st.sampled_from(QUESTION_WORDS)).map(" ".join), st.sampled_from(["Yes", "No, it is late.", "10", "in May"])
)
def test_extract_claims_any_question_gives_nonempty_claims(question, answer):
    claims = extract_claims(answer, question=question)
    assert all(claim.standalone_text.strip() and claim.text == answer[slice(*claim.span)] for claim in claims)
