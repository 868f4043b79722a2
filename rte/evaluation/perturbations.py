"""CheckList-style perturbations of a pair: directional ones must end an entailment, invariant ones keep the label.

Each perturbation function returns the new text and hypothesis, or None if its effect on this pair is uncertain.
"""

import random
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from rte.core.errors import InputError
from rte.core.judgment import Span
from rte.core.pair import Pair
from rte.nlp import grammar
from rte.nlp.dependency_tree import NOMINAL_POS_TAGS, Node, Word, format_sentence
from rte.nlp.parsing import Sentence, parse_texts
from rte.nlp.propositions.rules import rewording
from rte.nlp.sentence_splitting import count_words
from rte.nlp.word_lists import FUNCTION_WORDS, WORD_PATTERN, make_word_set
from rte.systems.commitments.training.augmentation import swap_roles

type _TextAndHypothesis = tuple[str, str]

_MAX_PARSED_WORDS = 200
_NAMES_BY_ENTITY_TYPE = {
    "PERSON": ("Okafor", "Lindqvist", "Tanaka", "Moreau", "Kowalski", "Herrera"),
    "GPE": ("Uruguay", "Latvia", "Senegal", "Nepal", "Portugal", "Mongolia"),
    "ORG": ("Unilever", "Nokia", "Greenpeace", "Toshiba", "Michelin", "Oxfam"),
}
_APPROXIMATORS = make_word_set(
    "than least most up over under about around nearly almost some before after since by until between from to"
)
_SYMMETRIC_VERBS = make_word_set(
    "represent border neighbor neighbour adjoin match mirror face contact date wed divorce rival"
)
_DOUBT_PREFIXES = ("It is not known whether", "It is doubtful that", "There is an unconfirmed rumour that")
_DISTRACTOR_SENTENCES = (
    "Basalt forms from cooling lava.",
    "A violin has four strings.",
    "Otters often sleep on their backs.",
    "Rye bread keeps well in a tin.",
)


class _ParsedPair:
    def __init__(self, pair: Pair, text: Sequence[Sentence], hypothesis: Sequence[Sentence]) -> None:
        self.pair, self.text_sentences, self._hypothesis_sentences = pair, text, hypothesis
        self.text_words = [*sentence.tree.list_words() for sentence in text]
        self.hypothesis_words = [*sentence.tree.list_words() for sentence in hypothesis]
        self.rng = random.Random(pair.hypothesis)  # a pair always gets the same perturbations

    @cached_property
    def clause(self) -> Node | None:
        """The hypothesis's tree, if it is one asserted clause whose linearization reproduces the hypothesis."""
        if len(self._hypothesis_sentences) != 1:
            return None
        tree = self._hypothesis_sentences[0].tree
        if tree.find_child("conj", "expl", "advcl", "dep", "parataxis") or grammar.find_subject(tree) not in tree.left:
            return None
        is_lossless = format_sentence(tree).rstrip(".") == self.pair.hypothesis.strip().rstrip(".")
        return tree if is_lossless and grammar.is_clause(tree) and grammar.is_asserted(tree) else None

    def contains_substring(self, word: str) -> bool:
        return word.casefold() in f"{self.pair.text} {self.pair.hypothesis}".casefold()

    def sample_unused_word(self, words: Sequence[str]) -> str | None:
        unused_words = [word for word in words if not self.contains_substring(word)]
        return self.rng.choice(unused_words) if unused_words else None

    def replace_hypothesis(self, tree: Node | None) -> _TextAndHypothesis | None:
        return (self.pair.text, format_sentence(tree)) if tree else None

    def replace_hypothesis_span(self, span: Span, replacement: str) -> _TextAndHypothesis:
        return self.pair.text, self.pair.hypothesis[: span[0]] + replacement + self.pair.hypothesis[span[1] :]


def _negate_hypothesis(parsed: _ParsedPair) -> _TextAndHypothesis | None:
    """Skip quantified subjects: "some birds fly" and "some birds do not fly" can both be true."""
    clause = parsed.clause
    subject = clause and grammar.find_subject(clause)
    if not (clause and subject) or grammar.is_quantified(subject) or subject.find_child("nummod", "quantmod"):
        return None
    if subject.word.pos == "NUM" or subject.has_child_word(("some", "many", "several", "other"), "det", "amod"):
        return None
    is_bare_participle = grammar.find_finite_verb(clause) is clause and clause.word.tag == "VBN"
    if subject.word.lower in ("some", "many") or is_bare_participle:
        return None
    return parsed.replace_hypothesis(grammar.negate_clause(clause))


def _swap_subject_and_object(parsed: _ParsedPair) -> _TextAndHypothesis | None:
    """Skip idioms such as "took place", and possessive pronouns, which would lose their antecedent."""
    clause = parsed.clause
    direct_object = clause and clause.find_child("dobj")
    if not (clause and direct_object) or clause.word.lemma in _SYMMETRIC_VERBS:
        return None
    has_possessive = any(word.tag == "PRP$" for word in clause.list_words())
    is_bare_singular = direct_object.word.tag == "NN" and not direct_object.left
    if has_possessive or is_bare_singular or direct_object.word.pos not in ("NOUN", "PROPN"):
        return None
    return parsed.replace_hypothesis(swap_roles(clause))


def _change_number(parsed: _ParsedPair) -> _TextAndHypothesis | None:
    """Skip bounds and estimates, which another number might also satisfy."""
    words, text_tokens = parsed.hypothesis_words, {word.text for word in parsed.text_words}
    for index, word in enumerate(words):
        is_approximate = any(previous.lower in _APPROXIMATORS for previous in words[max(index - 3, 0) : index])
        is_shared_integer = word.text.isdecimal() and word.text in text_tokens and len(word.text) < 10
        if word.span and is_shared_integer and not is_approximate:
            value = int(word.text)
            direction = -1 if word.entity == "DATE" and 15 < value <= 31 else 1  # a day stays within its month
            if replacement := parsed.sample_unused_word([str(value + direction * step) for step in range(2, 10)]):
                return parsed.replace_hypothesis_span(word.span, replacement)
    return None


def _find_replaceable_names(words: Sequence[Word]) -> Iterator[list[Word]]:
    """Yield the entities that consist of capitalized proper nouns and have a type in `_NAMES_BY_ENTITY_TYPE`."""
    for entity_type, entity_words in groupby(words, key=lambda word: word.entity):
        name = [word for word in entity_words if word.tag != "POS" and word.lower != "the"]
        is_proper_name = name and all(word.pos == "PROPN" and word.text[0].isupper() for word in name)
        if entity_type in _NAMES_BY_ENTITY_TYPE and is_proper_name:
            yield name


def _change_name(parsed: _ParsedPair) -> _TextAndHypothesis | None:
    for name in _find_replaceable_names(parsed.hypothesis_words):
        first, last = name[0], name[-1]
        replacement = parsed.sample_unused_word(_NAMES_BY_ENTITY_TYPE[first.entity])
        if first.span and last.span and replacement and last.text in parsed.pair.text:
            article = re.search(r"\b[Tt]he $", parsed.pair.hypothesis[: first.span[0]])
            next_words = (word for word in parsed.hypothesis_words if word.index == last.index + 1)
            is_modifier = any(word.pos in NOMINAL_POS_TAGS for word in next_words)
            start = article.start() if article and not is_modifier else first.span[0]
            return parsed.replace_hypothesis_span((start, last.span[1]), replacement)
    return None


def _prepend_doubt(parsed: _ParsedPair) -> _TextAndHypothesis | None:
    """Embed the text under a doubt prefix if its main verb is the hypothesis's. Otherwise embed the hypothesis.

    The result is the new text. The prefix scopes over the main clause only, and not over supplements.
    """
    if parsed.clause is None:
        return None
    tree, sentence, sentences = parsed.clause, parsed.pair.hypothesis.strip(), parsed.text_sentences
    if len(sentences) == 1 and _asserts_same_main_verb(sentences[0].tree, tree) and '"' not in parsed.pair.text:
        tree, sentence = sentences[0].tree, parsed.pair.text[sentences[0].span[0] :]
    first = tree.list_words()[0]
    if not (first.pos == "PROPN" or first.entity == "NORP" or (first.text.isupper() and first.text != "A")):
        sentence = sentence[0].lower() + sentence[1:]
    return f"{parsed.rng.choice(_DOUBT_PREFIXES)} {sentence}", parsed.pair.hypothesis


def _asserts_same_main_verb(tree: Node, clause: Node) -> bool:
    """Return whether `tree` is a single, subject-initial, asserted clause with the main verb of `clause`."""
    if clause.word.pos != "VERB" or tree.word.lemma != clause.word.lemma or tree.find_child("conj", "ccomp", "advcl"):
        return False
    return grammar.is_clause(tree) and grammar.is_asserted(tree) and grammar.find_subject(tree) in tree.left[:1]


def _rename_person(parsed: _ParsedPair) -> _TextAndHypothesis | None:
    """Replace every occurrence of one surname in the text and the hypothesis."""
    pair, replacement = parsed.pair, parsed.sample_unused_word(_NAMES_BY_ENTITY_TYPE["PERSON"])
    person_tokens = {word.text for word in parsed.text_words if word.entity == "PERSON"}
    for name in _find_replaceable_names(parsed.hypothesis_words):
        surname, pair_text = name[-1].text, f"{pair.text} {pair.hypothesis}"
        surname_pattern = re.compile(rf"\b{re.escape(surname)}\b")
        has_one_form = len(surname_pattern.findall(pair_text)) == pair_text.casefold().count(surname.casefold())
        is_shared_person = name[-1].entity == "PERSON" and surname in person_tokens
        if replacement and is_shared_person and surname.istitle() and surname.isalpha() and has_one_form:
            return surname_pattern.sub(replacement, pair.text), surname_pattern.sub(replacement, pair.hypothesis)
    return None


def _make_hypothesis_passive(parsed: _ParsedPair) -> _TextAndHypothesis | None:
    return parsed.replace_hypothesis(parsed.clause and rewording.make_full_passive(parsed.clause))


def _append_distractor(parsed: _ParsedPair) -> _TextAndHypothesis | None:
    def is_unrelated(sentence: str) -> bool:
        content_words = (word for word in WORD_PATTERN.findall(sentence) if word.lower() not in FUNCTION_WORDS)
        return not any(map(parsed.contains_substring, content_words))

    text, distractors = parsed.pair.text.rstrip(), list(filter(is_unrelated, _DISTRACTOR_SENTENCES))
    period = "." if text[-1].isalnum() else ""
    return (f"{text}{period} {parsed.rng.choice(distractors)}", parsed.pair.hypothesis) if distractors else None


def _lowercase_hypothesis(parsed: _ParsedPair) -> _TextAndHypothesis:
    """Lowercase title-case words only, since "US" is not "us"."""
    return parsed.pair.text, WORD_PATTERN.sub(
        lambda match: match[0].lower() if match[0].istitle() and len(match[0]) > 1 else match[0], parsed.pair.hypothesis
    )


def _toggle_final_period(parsed: _ParsedPair) -> _TextAndHypothesis | None:
    hypothesis = parsed.pair.hypothesis.rstrip()
    if hypothesis[-1].isalnum():
        return parsed.pair.text, f"{hypothesis}."
    return (parsed.pair.text, hypothesis[:-1]) if re.search(r"\w\w\.$", hypothesis) else None


class PerturbationType(NamedTuple):
    """One kind of perturbation.

    Attributes:
        name: The probe's name in reports.
        flips_label: True if it must end an entailment, False if the label must not change.
        apply: The perturbation function.
    """

    name: str
    flips_label: bool
    apply: Callable[[_ParsedPair], _TextAndHypothesis | None]

    @property
    def effect(self) -> str:
        """The expected effect, as reports word it."""
        return "ends an entailment" if self.flips_label else "changes nothing"

    def is_failure(self, was_entailed: bool, is_entailed: bool) -> bool:
        """Compare a system's predictions with the expected effect.

        Args:
            was_entailed: The prediction for the original pair.
            is_entailed: The prediction for the perturbed pair.

        Returns:
            Whether an entailment survived a label-flipping perturbation, or an invariant one changed the label.
        """
        return was_entailed and is_entailed if self.flips_label else was_entailed != is_entailed


PERTURBATION_TYPES = (
    PerturbationType("negate", True, _negate_hypothesis),
    PerturbationType("swap roles", True, _swap_subject_and_object),
    PerturbationType("change a number", True, _change_number),
    PerturbationType("change a name", True, _change_name),
    PerturbationType("add a doubt", True, _prepend_doubt),
    PerturbationType("rename on both sides", False, _rename_person),
    PerturbationType("active to passive", False, _make_hypothesis_passive),
    PerturbationType("add an unrelated sentence", False, _append_distractor),
    PerturbationType("change case", False, _lowercase_hypothesis),
    PerturbationType("change punctuation", False, _toggle_final_period),
)


class Perturbation(NamedTuple):
    """An `original` pair and its perturbed `pair`, whose label is the expected one if the original has a label."""

    kind: PerturbationType
    original: Pair
    pair: Pair


def perturb_pairs(pairs: Sequence[Pair]) -> Iterator[list[Perturbation]]:
    """Apply every applicable perturbation type to each pair, deterministically.

    Args:
        pairs: Parsed in one batch. Those labelled no_entailment get no label-flipping perturbation.

    Yields:
        For each pair, at most one perturbation of each type.
    """
    short_texts = [pair.text for pair in pairs if count_words(pair.text) <= _MAX_PARSED_WORDS]
    parses = parse_texts([*short_texts, *(pair.hypothesis for pair in pairs)])
    for pair in pairs:
        parsed, perturbations = _ParsedPair(pair, parses.get(pair.text, ()), parses[pair.hypothesis]), []
        for kind in PERTURBATION_TYPES:
            texts = None if kind.flips_label and pair.label == "no_entailment" else kind.apply(parsed)
            if texts and texts != (pair.text, pair.hypothesis):
                with suppress(InputError):  # the perturbed pair exceeds a length limit
                    perturbed = replace(pair, text=texts[0], hypothesis=texts[1])
                    if kind.flips_label and pair.label:
                        perturbed = replace(perturbed, label="no_entailment", three_way=None)
                    perturbations.append(Perturbation(kind, pair, perturbed))
        yield perturbations
