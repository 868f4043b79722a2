"""No claim passes, or escapes checking, because of its form."""

import re

import pytest

import rte
from rte.documents.claims.extraction import extract_claims
from rte.documents.numeric_reasoning import find_derivations

INCOME_PASSAGE = (
    "Net income was $76.2 million, compared with $88.5 million last year.\n\n"
    "Adjusted income was $94.8 million, compared with $106.6 million last year."
)
MANUAL = "Run `acme sync --recursive` to copy all files. Set max_retries at https://acme.example/docs/sync/."
PLANS = "| Plan | Price |\n|-|-|\n| Starter | $10 |"


def extract_checked_texts(answer):
    claims = extract_claims(answer)
    assert all(claim.text == answer[slice(*claim.span)] for claim in claims)
    return [claim.standalone_text for claim in claims if claim.is_checkworthy]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("```markdown\nThe dam opened in 1962.\n```", ["The dam opened in 1962."]),
        ("```\nThe dam opened in 1962.\n```\n```python\nprint(1)\n```", ["The dam opened in 1962."]),
        ("```python\nThe dam opened in 1962.", ["The dam opened in 1962."]),
        ("```bash\n# Install\n$ pip install acme --pre  # beta\n```", ["Run pip install acme --pre"]),
        ("<think>Maybe it was 1958.</think>The dam opened in 1962.", ["The dam opened in 1962."]),
        ("## Sources\n- Most revenue came from selling records.", ["Most revenue came from selling records."]),
        ("## Sources\n- Ruiz, A. (2020). Revenue from records.\n- Annual report", []),
        ("| Feature | Pro | Free |\n|-|-|-|\n| SSO | ✓ | No |", ["Pro has SSO.", "Free does not have SSO."]),
        ("| Fare | Refundable |\n|-|-|\n| Saver | No |", ["Saver is not refundable."]),
        ("| Effect | Rate |\n|-|-|\n| Causes blindness | N/A |", ["Effect: Causes blindness"]),
        ("The director was sacked:\n- The library opened.", ["The director was sacked:", "The library opened."]),
        ("Staff are given:\n- A laptop", ["Staff are given a laptop."]),
        (f"# Acme Pricing Summary\nHere is a comparison of the plans:\n\n{PLANS}", ["The price of Starter is $10."]),
        (f"# 2019 summary\n{PLANS}", ["2019: The price of Starter is $10."]),
        ("## Norvale overview\n- The firm makes ropes.", ["The firm makes ropes."]),
    ],
)
def test_extract_claims_any_wrapping_checks_exactly_the_facts(answer, expected):
    assert extract_checked_texts(answer) == expected


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("Run `acme sync --recursive` to copy all files.", []),
        ("Set max_retries at [the docs](http://acme.example/docs/sync).", []),
        ("Run `acme sync --recurse` to copy all files.", ["--recurse"]),
        ("Run `Acme Sync` to copy all files.", []),
        ("Run acme sync --recurs to copy all files.", ["--recurs"]),
        ("Run `acme sync -recursive <directory>` to copy all files.", ["-recursive"]),
        ("Run `set acme` to copy all files.", ["set"]),
        ("Write to help@acme.example to copy all files.", ["help@acme.example"]),
        ("Set MAX_RETRIES to copy all files.", ["MAX_RETRIES"]),
        ("Set max_retries at [the docs](https://acme.example/help).", ["https://acme.example/help"]),
        ("```sh\nacme sync --recursive --pre\n```", ["--pre"]),
    ],
)
def test_verify_literal_that_no_source_has_fails_the_claim(answer, expected):
    result = rte.verify(MANUAL, answer, system="lexical", votes=1)
    assert [answer[start:end] for start, end in result.failing] == expected


@pytest.mark.parametrize(
    ("claim", "is_derived"),
    [
        ("Net income fell by $12.3 million.", True),
        ("Adjusted income fell by $11.8 million.", True),
        ("Adjusted income was $18.6 million more than net income.", True),
        ("Net income fell by $18.6 million.", False),
        ("Net income fell by $11.8 million.", False),
    ],
)
def test_find_derivations_uses_only_operands_that_the_claim_measures(claim, is_derived):
    assert bool(find_derivations(claim, INCOME_PASSAGE)) == is_derived


@pytest.mark.slow
@pytest.mark.parametrize("filler", ["", "Gulls circle the quay at dawn. " * 50])
@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("The following claims are false. {}", 0),
        ("The rules below no longer apply:\n- {}", 0),
        ("{} This is no longer true.", 0),
        ("The shop opens at nine. {}", 1),
    ],
)
def test_verify_verbatim_sentence_is_judged_in_context(template, filler, expected):
    claim = "Refunds are available for 90 days."
    assert rte.verify(f"{filler}\n\n{template.format(claim)}", claim).supported_rate == expected


@pytest.mark.slow
@pytest.mark.parametrize(("plan", "expected"), [("Free", 0), ("Pro", 1)])
def test_verify_question_selects_the_section(plan, expected):
    source = "## Pro plan\nPhone support is included.\n## Free plan\nSupport is by email only."
    result = rte.verify(source, "Phone support is included.", question=f"What support does the {plan} plan have?")
    assert result.supported_rate == expected


@pytest.mark.slow
def test_judge_text_with_an_added_sentence_entails_the_text(rte3_dev_pairs):
    hypothesis = "\n\n".join(dict.fromkeys(pair.text for pair in rte3_dev_pairs[::120]))
    assert rte.judge(f"{hypothesis}\n\nThe weather was mild.", hypothesis).label == "entailment"


@pytest.mark.parametrize(
    ("source", "is_miscited"),
    [("The dam opened in 1962.", True), ("[6] Rain fell.\n\n[7] The dam opened in 1962.", False)],
)
def test_verify_citation_of_nonexistent_source_is_miscited(source, is_miscited):
    (claim,) = rte.verify(source, "The dam opened in 1962 [7].", system="lexical").claims
    assert (claim.verdict, claim.cited, claim.miscited) == ("supported", ("[7]",), is_miscited)


def test_extract_claims_long_whitespace_keeps_attribution_removal():
    (text,) = extract_checked_texts("The bridge" + " " * 100_000 + "fell down, according to the passage.")
    assert text.split() == ["The", "bridge", "fell", "down."]


def test_render_verification_marks_claims_inside_fences():
    answer = "```markdown\nOwls sing loudly.\n```\n```sh\nacme sync --pre\n```"
    html = rte.verify(MANUAL, answer, system="lexical")._repr_html_()
    marked_text = " ".join(re.findall(r"<mark[^>]*>([^<]*)", html))
    assert ("Owls" in marked_text, "--pre" in marked_text) == (True, True)
