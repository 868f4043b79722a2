"""Claims that an entailment system cannot decide are flagged, and never pass."""

import pytest

import rte

PLANS = "| Plan | Price |\n|-|-|\n| Basic | $12 |\n| Team | $8 |\n| Pro | $20 |"
REFUNDS = "Refunds are available within 30 days of purchase."
LATE_REFUND_QUESTION = "I bought it 45 days ago. Can I get a refund?"
INVOICE = "The invoice was issued on 10 March. Payment is due 14 days after the invoice date."
ERRORS = "Error E42 means the token has expired. A full disk is cleared with the purge command."


def verify_claim(source, answer, question=None, **options):
    (claim,) = rte.verify(source, answer, question=question, **options).claims
    return claim


@pytest.mark.parametrize(
    ("source", "question", "answer", "expected"),
    [
        (PLANS, None, "There are two plans.", "count"),
        (PLANS, None, "Basic is the cheapest plan.", "comparison"),
        (PLANS, None, "The Basic plan is cheaper than the Team plan.", "comparison"),
        ("The tool needs Python 3.11+.", None, "The tool works on Python 3.12.", "comparison"),
        (INVOICE, None, "The invoice's payment is due on 14 March.", "date_time"),
        ("The train leaves at 08:20 and arrives at 11:05.", None, "The train takes 3 hours.", "date_time"),
        (REFUNDS, LATE_REFUND_QUESTION, "Yes.", "user_facts"),
        (REFUNDS, LATE_REFUND_QUESTION, "No.", "user_facts"),
        (REFUNDS, LATE_REFUND_QUESTION, "You are entitled to a refund.", "user_facts"),
        ("We spent a weekend in Lisbon.", "What is the capital of Portugal?", "Lisbon", "incomplete_answer"),
        (ERRORS, None, "To fix E42, run the purge command.", "unstated_link"),
    ],
)
def test_verify_undecidable_claim_is_unsupported_and_flagged(source, question, answer, expected):
    claim = verify_claim(source, answer, question, system="lexical", votes=1)
    assert (claim.verdict, claim.needs_review, claim.review_reason) == ("unsupported", True, expected)


@pytest.mark.parametrize(
    ("source", "question", "answer"),
    [
        ("We sell three plans.", None, "There are two plans."),
        (f"Team is the cheapest plan.\n\n{PLANS}", None, "Team is the cheapest plan."),
        ("The dam was completed in 1962.", None, "The dam was completed in 1958."),
        (REFUNDS, None, "Refunds are available within 90 days."),
        (REFUNDS, LATE_REFUND_QUESTION, "You can get a refund within 30 days of purchase."),
        (REFUNDS, LATE_REFUND_QUESTION, "You bought it 45 days ago."),
        ("Passwords are reset in Settings.", "I forgot my password. What now?", "You can reset it in Settings."),
        ("Error E42 means the token has expired. Run the login command.", None, "To fix E42, run the login command."),
    ],
)
def test_verify_stated_or_denied_claim_is_not_flagged(source, question, answer):
    assert verify_claim(source, answer, question, system="lexical").review_reason is None


def test_verify_outputs_show_reviews_and_unchecked_text(run_cli, tmp_path):
    paths = tmp_path / "plans.md", tmp_path / "answer.md"
    paths[0].write_text(PLANS)
    paths[1].write_text("There are two plans. I hope this helps!")
    command = ("verify", *paths, "--system", "lexical", "--report", tmp_path / "report.html")
    claim = run_cli(*command, "--json")["claims"][0]
    assert (claim["needs_review"], claim["review_reason"]) == (True, "count")
    assert "Needs review" in run_cli(*command)
    report = (tmp_path / "report.html").read_text()
    assert "1 to review" in report
    assert "I hope this helps!" in report.partition("Not checked")[2]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "question", "answer"),
    [
        (REFUNDS, LATE_REFUND_QUESTION, "You bought it 45 days ago."),
        ("The server stopped at 1:34 PM.", None, "The server stopped at 13:34."),
        (["The Basic plan costs $10.", "The Pro plan costs $20."], None, "The Basic plan costs $10."),
    ],
)
def test_verify_decidable_claim_is_supported_without_review(source, question, answer):
    claim = verify_claim(source, answer, question)
    assert (claim.verdict, claim.needs_review) == ("supported", False)


@pytest.mark.slow
@pytest.mark.parametrize(
    "other_source", ["The 90-day refund window no longer applies.", "Refunds are available for 14 days only."]
)
def test_verify_conflicting_sources_are_both_evidence(other_source):
    sources = {"old": "Refunds are available for 90 days.", "new": other_source}
    claim = verify_claim(sources, "Refunds are available for 90 days.")
    assert (claim.verdict, claim.review_reason) == ("unsupported", "conflict")
    assert [evidence.source for evidence in claim.evidence] == ["old", "new"]
