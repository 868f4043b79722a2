"""Lists the commitments of a single text as JSON-compatible data."""

from typing import Any, override

from rte.core import limits
from rte.core.pair import require_words
from rte.core.results import BaseResult
from rte.nlp.parsing import parse_texts
from rte.nlp.propositions.extraction import extract_commitments
from rte.nlp.propositions.paraphrases import filter_most_reliable
from rte.nlp.propositions.question_generation import generate_questions
from rte.systems.commitments.model import CommitmentModel


class Listing(BaseResult, dict[str, Any]):
    """A dictionary with the keys "system", "commitments", "questions" and "notes"."""

    @override
    def summarize(self) -> str:
        return f"{len(self['commitments']):,} commitments and {len(self['questions']):,} questions"

    @override
    def to_records(self) -> list[dict[str, Any]]:
        return list(self["commitments"])


def list_commitments(text: str, model: CommitmentModel, *, with_questions: bool) -> Listing:
    """Extract the distinct commitments of a text.

    Args:
        text: One or more sentences.
        model: Supplies the paraphrases and the rule weights.
        with_questions: Whether to generate questions from the commitments that are neither compound nor reported.

    Returns:
        Each commitment's text, rule, weight and span, and the distinct questions with their answers.

    Raises:
        InputError: `text` has no words or exceeds `limits.MAX_TEXT_CHARACTERS`.
        ResourceError: The spaCy model or WordNet is unavailable.
    """
    require_words(text, "text", max_characters=limits.MAX_TEXT_CHARACTERS)
    extraction = extract_commitments(text, parse_texts([text])[text], filter_most_reliable(model.paraphrases))
    records, questions = [], []
    for commitment in extraction.list_distinct():
        weight = model.classifier.get_rule_weight(commitment.rules)
        records.append({"text": commitment.text, "rule": commitment.rule, "weight": weight, "span": commitment.span})
        if with_questions and not commitment.is_decomposed and not commitment.source:
            questions += [(question.question, question.answer) for question in generate_questions(commitment.tree)]
    answers = [{"question": question, "answer": answer} for question, answer in dict.fromkeys(questions)]
    return Listing(system="commitments", commitments=records, questions=answers, notes=extraction.notes)
