"""Substitution of an antecedent for a sentence's first pronoun, so that the sentence can be judged alone."""

import re
from collections.abc import Mapping, Sequence

from rte.documents.claims import citations
from rte.nlp import coreference, grammar, lexicon
from rte.nlp.dependency_tree import Node, format_phrase
from rte.nlp.parsing import Sentence, parse_texts

PRONOUN_PATTERN = re.compile(r"\b(he|she|it|they|his|her|its|their|him|them)\b", re.IGNORECASE)


def resolve_pronouns(sentences: Sequence[str], parses: Mapping[str, list[Sentence]] | None = None) -> list[str]:
    """Replace the first pronoun of each sentence with its antecedent, if an earlier sentence has one.

    Args:
        sentences: Consecutive sentences of one text.
        parses: Existing parses by sentence. The other sentences are parsed here.

    Returns:
        One string for each of `sentences`.
    """
    if not any(map(PRONOUN_PATTERN.search, sentences[1:])):
        return list(sentences)
    parses = dict(parses or {})
    parses |= parse_texts([sentence for sentence in sentences if sentence not in parses])
    trees = [(index, parse.tree) for index, sentence in enumerate(sentences) for parse in parses[sentence]]
    antecedents_by_tree = coreference.find_antecedents([tree for _, tree in trees])
    resolved: dict[int, str] = {}
    last_subject: Node | None = None
    quote_count = 0
    for (index, tree), antecedents in zip(trees, antecedents_by_tree, strict=True):
        nodes = tree.walk_in_order()
        pronoun = next(filter(_is_pronoun, nodes), None)
        if pronoun and pronoun.word.span and index not in resolved:
            preceding = nodes[: nodes.index(pronoun)]
            is_initial = all(node.dep == "punct" for node in preceding)
            is_quoted = (quote_count + _count_quotes(preceding)) % 2 == 1  # a quoted "it" can refer to anything
            antecedent = antecedents.get(pronoun)
            if antecedent is None and is_initial and not coreference.is_dummy_pronoun(pronoun, tree):
                antecedent = last_subject  # a sentence-initial pronoun must refer to an earlier sentence
            if antecedent and antecedent.word.lemma in citations.SOURCE_NOUNS and not _is_reporting_it(pronoun, tree):
                antecedent = None  # after "The passage describes a series", "It aired" is not about the passage
            if antecedent and not is_quoted and (is_initial or antecedent.word not in tree.list_words()):
                antecedents[pronoun] = antecedent
                suffix = "'s" if pronoun.word.tag == "PRP$" else ""
                replacement = format_phrase(antecedent, capitalize=is_initial) + suffix
                start, end = pronoun.word.span
                resolved[index] = sentences[index][:start] + replacement + sentences[index][end:]
        quote_count += _count_quotes(nodes)
        subject = grammar.find_subject(tree)
        if subject and (subject in antecedents or subject.word.pos != "PRON"):
            last_subject = antecedents.get(subject) or coreference.shorten_antecedent(subject)
    return [resolved.get(index, sentence) for index, sentence in enumerate(sentences)]


def resolve_last_sentences(windows: Sequence[Sequence[str]]) -> list[str]:
    """Apply `resolve_pronouns` to several windows, parsing them in one batch, which is much faster.

    Args:
        windows: Non-empty sequences of consecutive sentences.

    Returns:
        The resolved last sentence of each window.
    """
    parses = parse_texts([*window for window in windows if len(window) > 1])
    return [resolve_pronouns(window, parses)[-1] for window in windows]


def _is_pronoun(node: Node) -> bool:
    return node.word.pos == "PRON" and node.word.lower in coreference.PRONOUN_AGREEMENT_CLASSES


def _is_reporting_it(pronoun: Node, tree: Node) -> bool:
    """Check whether `pronoun` is the subject "it" of a communication verb, as in "It states that ..."."""
    is_subject = pronoun is grammar.find_subject(tree) and pronoun.word.lower == "it"
    has_object = tree.find_child("dobj", "ccomp") is not None
    return is_subject and has_object and lexicon.get_category(tree.word.lemma, "v") == "verb.communication"


def _count_quotes(nodes: Sequence[Node]) -> int:
    return sum(node.word.text == '"' for node in nodes)
