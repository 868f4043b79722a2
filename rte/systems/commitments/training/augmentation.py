"""Generates training pairs from unlabelled text: a sentence entails its commitments, but not corrupted ones."""

import random
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from rte.core.pair import Pair, ThreeWay
from rte.nlp import grammar, lexicon, wordnet
from rte.nlp.dependency_tree import Node, format_phrase, format_sentence, make_leaf
from rte.nlp.parsing import parse_texts
from rte.nlp.propositions.extraction import Commitment, extract_commitments

_CORRUPTION_TYPES = ("polarity", "role", "number", "name", "antonym", "quantifier", "modality")
_NON_FACTIVES = ("If {}, much will change.", "Nobody believes that {}.", "Some hope that {}.", "They denied that {}.")


class _Corruption(NamedTuple):
    """A text and a hypothesis tree that it does not entail."""

    type: str
    text: str
    hypothesis: Node
    three_way: ThreeWay | None


def generate_synthetic_pairs(sentences: Sequence[str], count: int) -> list[Pair]:
    """Generate positive and negative pairs that differ in one edit. The result is deterministic.

    Args:
        sentences: The corpus. Only sentences of 8 to 30 words are used.
        count: The approximate number of pairs. A small corpus yields fewer.

    Returns:
        Labelled pairs, each entailment followed by its corrupted version.
    """
    rng = random.Random(0)
    usable_sentences = [text for text in sentences if 8 <= len(text.split()) <= 30]
    pairs: list[Pair] = []
    type_counts = dict.fromkeys(_CORRUPTION_TYPES, 0)
    recent_names: dict[str, tuple[Node, str]] = {}  # by entity type: the most recent name and its sentence
    for text, parse in parse_texts(rng.sample(usable_sentences, min(len(usable_sentences), 2 * count))).items():
        commitments = list(filter(_is_simple_assertion, extract_commitments(text, parse, {}).commitments))
        if not commitments or len(pairs) >= count:
            continue
        tree = rng.choice(commitments).tree
        # The generators yield the rarer types first and `min` keeps the first of a tie, which balances the types.
        candidates = [*_substitute_names(text, tree, recent_names), *_generate_corruptions(text, tree, rng)]
        edit_type, premise, hypothesis, three_way = min(candidates, key=lambda option: type_counts[option.type])
        recent_names |= {node.word.entity: (grammar.strip_noun_phrase(node), text) for node in _find_names(tree)}
        if type_counts[edit_type] < count / 2 / len(type_counts):
            type_counts[edit_type] += 1
            pairs.append(Pair(premise if edit_type == "name" else text, format_sentence(tree), label="entailment"))
            pairs.append(Pair(premise, format_sentence(hypothesis), label="no_entailment", three_way=three_way))
    return pairs


def _is_simple_assertion(commitment: Commitment) -> bool:
    if not commitment.is_firm or commitment.source or commitment.is_decomposed:
        return False
    tree = commitment.tree
    is_simple = 3 <= len(tree.walk()) <= 14 and not tree.find_child("ccomp", "advcl", "conj", "expl")
    return is_simple and grammar.is_clause(tree) and grammar.is_asserted(tree)


def _find_names(tree: Node) -> list[Node]:
    arguments = (node for node in tree.walk() if node.dep in ("nsubj", "nsubjpass", "dobj", "pobj") and not node.right)
    return [node for node in arguments if node.word.pos == "PROPN" and node.word.entity in ("PERSON", "ORG", "GPE")]


def _substitute_names(text: str, tree: Node, recent_names: Mapping[str, tuple[Node, str]]) -> Iterator[_Corruption]:
    """Replace each name by one from another sentence, and append that sentence to `text` so that all words match."""
    for node in _find_names(tree):
        replacement, source_sentence = recent_names.get(node.word.entity, (node, ""))
        if replacement.word.text not in text:
            yield _Corruption("name", f"{text} {source_sentence}", tree.replace_subtree(node, replacement), None)


def swap_roles(tree: Node) -> Node | None:
    """Swap a clause's subject and direct object, adjusting case and agreement.

    Args:
        tree: The clause's root.

    Returns:
        The new clause, or None if it lacks either argument or its verb is collective or stative.
    """
    subject, direct_object = tree.find_child("nsubj"), tree.find_child("dobj")
    if not (subject and direct_object) or tree.word.lemma in lexicon.COLLECTIVE_VERBS | lexicon.STATIVE_VERBS:
        return None
    replacements = {subject: grammar.to_subject_case(direct_object), direct_object: grammar.to_object_case(subject)}
    return grammar.apply_agreement(tree.replace_children([replacements.get(child, child) for child in tree.children]))


def _generate_corruptions(text: str, tree: Node, rng: random.Random) -> Iterator[_Corruption]:
    if swapped_tree := swap_roles(tree):
        yield _Corruption("role", text, swapped_tree, None)
    subject = tree.find_child("nsubj")
    if subject and subject.word.tag == "NNS" and not subject.find_child("det", "poss", "nummod"):
        replacement = subject.add_children([make_leaf(rng.choice(("all", "only", "most")), "DET", "det")])
        yield _Corruption("quantifier", text, tree.replace_subtree(subject, replacement), "unknown")
    for node in tree.walk():
        word = node.word
        if word.text.isdecimal() and not node.left:
            replacement = node.replace_word(str(int(word.text) + rng.randint(2, 9)), word.tag)
            yield _Corruption("number", text, tree.replace_subtree(node, replacement), "contradiction")
        if word.pos == "ADJ" or (node is tree and word.pos == "VERB"):
            senses = wordnet.get_senses(word.lemma, "a" if word.pos == "ADJ" else "v", max_senses=1)
            for lemma, antonym in (*wordnet.get_synset(sense).antonyms for sense in senses):
                if lemma == word.lemma and antonym.isalpha():
                    replacement = node.replace_word(grammar.inflect_lemma(antonym, word.tag), word.tag)
                    yield _Corruption("antonym", text, tree.replace_subtree(node, replacement), "contradiction")
    yield _Corruption("polarity", text, grammar.negate_clause(tree), "contradiction")
    yield _Corruption("modality", rng.choice(_NON_FACTIVES).format(format_phrase(tree)), tree, "unknown")
