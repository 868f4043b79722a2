"""Restricts a claim to the section of the sources that its question asks about."""

from collections.abc import Sequence
from dataclasses import replace

from rte.documents.bm25 import extract_terms
from rte.documents.claims.claim import Claim
from rte.documents.passages import DocumentIndex
from rte.nlp.word_lists import NAME_PATTERN


def apply_question_scope(claims: Sequence[Claim], question: str, sources: DocumentIndex) -> list[Claim]:
    """Prefix claims with the heading that a question selects, so that "Pro plan" is no evidence about the "Free plan".

    Args:
        claims: Those that name any of the alternative headings are unchanged.
        question: It selects a heading if it has all its words, and those of no alternative.
        sources: Headings are alternatives if they share a word, or if they are one word each and `question` has one
            of them as a name.

    Returns:
        One claim for each of `claims`.
    """
    alternatives = _find_alternatives(question, sources)
    if len(alternatives) != 1:
        return list(claims)
    ((heading, others),) = alternatives.items()
    distinctive_terms = [extract_terms(heading), *others]
    return [
        claim
        if any(terms <= extract_terms(claim.standalone_text) for terms in distinctive_terms)
        else replace(claim, standalone_text=f"{heading}: {claim.standalone_text}")
        for claim in claims
    ]


def _find_alternatives(question: str, sources: DocumentIndex) -> dict[str, list[set[str]]]:
    """Map each heading that `question` names to the distinguishing terms of its alternatives, if it has any."""
    headings = {
        statement.standalone_text.rstrip(":. ") for statement in sources.iterate_statements() if statement.is_heading
    }
    terms_by_heading = {heading: terms for heading in sorted(headings) if (terms := extract_terms(heading))}
    question_terms, names = extract_terms(question), extract_terms(" ".join(NAME_PATTERN.findall(question)))
    alternatives = {}
    for heading, terms in terms_by_heading.items():
        if terms <= question_terms:
            is_name = len(terms) == 1 and terms <= names
            siblings = [other for other in terms_by_heading.values() if len(other) == len(terms) and other != terms]
            if others := [other - terms for other in siblings if is_name or other & terms]:
                alternatives[heading] = others
    return alternatives
