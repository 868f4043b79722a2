"""Verification of chat-style answers with the default neural models."""

import pytest

import rte

pytestmark = pytest.mark.slow

LEAVE_SOURCE = "Full-time employees get 20 days of paid vacation. Contractors get no paid vacation."
LOADS_SOURCE = "The H-50 carries 50 kg. The H-200 carries 1,500 kg."
OFFICES_SOURCE = "| Office | Employees | Desks |\n|---|---|---|\n| Leeds | 51 | 306 |\n| York | 12 | 20 |"
HALDEN_SOURCE = "Halden was founded in 1998. It moved to Oslo in 2006."
REVENUE_SOURCE = "Revenue was $4.2 billion, up from $3.5 billion."
LOANS_SOURCE = (
    "Books are lent for 21 days. DVDs are lent for 7 days. The library had 120,000 visits in 2023 and 150,000 in 2024. "
    "It is closed on Sundays. Non-residents pay £30 a year."
)
FILM_SOURCES = {
    "alien.txt": "Alien is a 1979 film by Ridley Scott.",
    "heat.txt": "Heat is a 1995 film by Michael Mann.",
}


def compute_verdicts(source, answer, **options):
    return [claim.verdict for claim in rte.verify(source, answer, **options).claims if claim.verdict != "no_claim"]


@pytest.mark.parametrize(
    ("source", "answer", "expected"),
    [
        (LEAVE_SOURCE, "Contractors receive:\n- 20 days of paid vacation", ["contradicted"]),
        (LEAVE_SOURCE, "Full-time employees receive:\n- 20 days of paid vacation", ["supported"]),
        (
            "The Basic plan includes email support.",
            "The Basic plan does not include:\n- Email support",
            ["contradicted"],
        ),
        (LOADS_SOURCE, "### H-50\n- **Payload:** 1,500 kg", ["contradicted"]),
        (LOADS_SOURCE, "### H-200\n- **Payload:** 1,500 kg", ["supported"]),
        (LOADS_SOURCE, "| Model | Payload |\n|---|---|\n| H-50 | 1,500 kg |\n| H-200 | 50 kg |", ["contradicted"] * 2),
        (LOADS_SOURCE, "| Model | Payload |\n|---|---|\n| H-50 | 50 kg |\n| H-200 | 1,500 kg |", ["supported"] * 2),
        (OFFICES_SOURCE, "The Leeds office has 51 desks.", ["contradicted"]),
        (OFFICES_SOURCE, "The Leeds office has 306 desks.", ["supported"]),
        (
            "The drug is unsafe during pregnancy. Take it with food.",
            "## Safe during pregnancy\nTake it with food.",
            ["contradicted", "supported"],
        ),
        (
            "The clinic opened in 2011.",
            "The CEO was arrested for fraud:\n- The clinic opened in 2011.",
            ["unsupported", "supported"],
        ),
        ("The H-200 weighs 45 kg.", "Sure! The H-200 weighs 45 kg. I hope this helps!", ["supported"]),
        (FILM_SOURCES, "According to document 2, Heat is a 1995 film.", ["supported"]),
        (REVENUE_SOURCE, "Revenue rose by $700 million. Revenue rose by 20%.", ["supported"] * 2),
        (LOANS_SOURCE, "Books can be borrowed for 3 weeks.", ["supported"]),
        (LOANS_SOURCE, "**Note:** Visits grew by 25% between 2023 and 2024. 🎉", ["supported"]),
        ("The Basic plan has phone support.", "The Basic plan has:\n- ❌ Phone support", ["contradicted"]),
        ("The trail is 5 km long.", "The trail is 5,000 metres long.", ["supported"]),
    ],
)
def test_verify_markdown_answer_gives_expected_verdicts(source, answer, expected):
    assert compute_verdicts(source, answer) == expected


@pytest.mark.parametrize(
    ("source", "answer"),
    [
        ("The law passed in 1999.", "The law passed in [2015]."),
        ("The dose is 23 mg.", "The dose is 2*3 mg."),
        (REVENUE_SOURCE, "Revenue rose by $900 million."),
        (REVENUE_SOURCE, "Revenue fell by $700 million."),
        (LOANS_SOURCE, "DVDs can be borrowed for 3 weeks."),
        (
            ["Acme Ltd makes bicycles in Leeds.", "The company went bankrupt in 2020. Borealis was a shipping firm."],
            "Acme Ltd went bankrupt in 2020.",
        ),
        (
            "Install the tool with pip. The default timeout is 30 seconds. Anna met Maria in Rome. "
            "Maria is a surgeon. The CEO resigned in May.",
            "Bananas are yellow.",
        ),
    ],
)
def test_verify_unsupported_answer_has_zero_rate(source, answer):
    assert rte.verify(source, answer).supported_rate == 0


def test_verify_links_sources_by_shared_name():
    sources = ["Acme Ltd makes bicycles in Leeds.", "Acme Ltd went bankrupt in 2020."]
    assert compute_verdicts(sources, "A maker of bicycles went bankrupt in 2020.") == ["supported"]


def test_wrong_citation_sets_miscited_and_keeps_verdict():
    markers = ["[Source 2]", "[1, 2]", "【4:0†source】", "(heat.txt, p. 12)", "[1]"]
    claims = rte.verify(FILM_SOURCES, "\n\n".join(f"Heat is a 1995 film {marker}." for marker in markers)).claims
    assert [(claim.verdict, claim.miscited) for claim in claims] == [("supported", False)] * 4 + [("supported", True)]


@pytest.mark.parametrize(
    ("question", "answer", "expected"),
    [
        ("When was it founded?", "2006.", "contradicted"),
        ("When was Halden founded?", "1998", "supported"),
        ("Did Halden move to Oslo?", "Yes", "supported"),
        ("Did Halden move to Oslo?", "No.", "contradicted"),
        ("True or false: Halden was founded in 2006.", "False.", "supported"),
    ],
)
def test_short_answer_is_judged_with_question(question, answer, expected):
    assert compute_verdicts(HALDEN_SOURCE, answer, question=question) == [expected]


def test_derived_quantity_reports_its_operands():
    (claim,) = rte.verify(REVENUE_SOURCE, "Revenue rose by $700 million.").claims
    assert "$4.2 billion" in claim.working[0] and "$3.5 billion" in claim.working[0]


def test_verify_identical_story_is_fully_supported():
    story = (
        'Mayor Ann Lee opened the bridge on Monday. "It will cut the journey to ten minutes," she said. '
        "They had waited for years. Not all are pleased.\n\n## Costs rose\n\nThe bridge has:\n- two lanes\n- no toll"
    )
    assert rte.verify(story, story).supported_rate == 1


@pytest.mark.parametrize(
    ("lines", "hypothesis", "entailing", "contradicting"),
    [
        (
            ["The vaccine is safe for children.", "The vaccine is not safe for children."],
            "The vaccine is safe for children.",
            [0],
            [1],
        ),
        (
            ["Great screen", "The battery died after two hours.", "Battery easily lasts all day"],
            "The battery lasts all day.",
            [2],
            [1],
        ),
        (["The shop accepts:", "- Cards", "- Cash"], "The shop accepts cheques.", [], []),
        (["Smith was acquitted.", "Rain fell in London."], "Smith was convicted of fraud in a London court.", [], [0]),
    ],
)
def test_search_judges_each_sentence_independently(lines, hypothesis, entailing, contradicting):
    (result,) = rte.search(["\n".join(lines)], hypothesis).results
    assert [lines.index(hit.text) for hit in result.entailing] == entailing
    assert [lines.index(hit.text) for hit in result.contradictions] == contradicting
    assert all(hit.confidence > 0.5 for hit in result.contradictions)


def test_unit_conversion_ignores_unrelated_source_number():
    table = "| Item | Loan period |\n|---|---|\n| Books | 21 days |\n| DVDs | 7 days |"
    unrelated_source = "\n\n".join(["3", *(f"Gulls circle quay number {number} at dawn." for number in range(40, 80))])
    assert compute_verdicts([table, unrelated_source], "Books can be borrowed for 3 weeks.") == ["supported"]


def test_failing_span_marks_unsupported_conjunct():
    answer = "- **Payment:** The shop accepts cash, cards and cheques."
    (claim,) = rte.verify("The shop accepts cash and cards. It refuses cheques.", answer).claims
    assert [answer[start:end] for start, end in claim.failing] == ["cheques"]


def test_verify_evidence_comes_from_the_section_that_the_claim_names():
    source = "## Standard plan\nThe pool is not included.\n## Plus plan\nIt costs £45. The pool and sauna are included."
    (claim,) = rte.verify(source, "Plus has a pool.").claims
    assert claim.evidence[0].display_text == "Plus plan: The pool and sauna are included."
