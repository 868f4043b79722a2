"""Paraphrases of the relation between two arguments, from a table that was mined from a corpus."""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from rte.nlp import grammar, wordnet
from rte.nlp.dependency_tree import NO_INDEX, Node, make_leaf, make_prepositional_phrase
from rte.nlp.propositions.rules.base import DerivedTree

ParaphraseTable = Mapping[str, Sequence[str]]
"""Maps a pattern such as "X buy Y" to its paraphrases, best first."""

_MAX_RELIABLE_SENSES = 2
_GOVERNED_PREPOSITIONS = ("of", "with", "to", "from", "for", "as", "into")


class RelationInstance(NamedTuple):
    """A verb with two arguments. Its pattern has the form "X buy Y", "X take [over] Y" or "X invest in Y"."""

    pattern: str
    subject: Node
    object_argument: Node
    parts: tuple[Node, ...]
    """The verb's dependents that realize the pattern and the second argument."""


@dataclass(frozen=True, eq=False, repr=False)
class _FilteredTable(Mapping[str, Sequence[str]]):
    """A view of a table that applies `predicate(pattern, paraphrase)` to an entry when it is looked up."""

    table: ParaphraseTable
    predicate: Callable[[str, str], bool]

    def __getitem__(self, pattern: str) -> list[str]:
        return [paraphrase for paraphrase in self.table[pattern] if self.predicate(pattern, paraphrase)]

    def __iter__(self) -> Iterator[str]:
        return iter(self.table)

    def __len__(self) -> int:
        return len(self.table)


def filter_by_lemmas(table: ParaphraseTable, lemmas: Container[str]) -> ParaphraseTable:
    """Restrict a table to the paraphrases that can match a hypothesis.

    Args:
        table: The full table.
        lemmas: The lemmas of the hypothesis.

    Returns:
        A lazy view with the paraphrases whose verb is in `lemmas`.
    """
    return _FilteredTable(table, lambda _, paraphrase: paraphrase.split()[1] in lemmas)


def filter_most_reliable(table: ParaphraseTable) -> ParaphraseTable:
    """Restrict a table to unambiguous paraphrases, for a text without a hypothesis.

    Args:
        table: The full table.

    Returns:
        A lazy view with the paraphrases whose verb has few senses, and the same first sense as the original verb.
    """
    return _FilteredTable(table, _is_reliable_paraphrase)


def _is_reliable_paraphrase(pattern: str, paraphrase: str) -> bool:
    original_senses = wordnet.get_senses(get_pattern_verb(pattern), "v", max_senses=1)
    senses = wordnet.get_senses(get_pattern_verb(paraphrase), "v", max_senses=_MAX_RELIABLE_SENSES + 1)
    return 0 < len(senses) <= _MAX_RELIABLE_SENSES and original_senses[:1] == senses[:1]


def get_pattern_verb(pattern: str) -> str:
    """Get the WordNet lemma of a pattern's verb.

    Args:
        pattern: A pattern such as "X take [over] Y".

    Returns:
        The verb joined to its particle, such as "take_over".
    """
    _, verb, *tokens, _ = pattern.split()
    return "_".join([verb, *(token.strip("[]") for token in tokens if token[0] == "[")])


def extract_relation(tree: Node) -> RelationInstance | None:
    """Extract the binary relation of an active clause.

    Args:
        tree: The head verb.

    Returns:
        The relation from the subject to the direct or prepositional object. None if either is missing, or if the verb
        has another complement.
    """
    subject, particles = tree.find_child("nsubj"), tree.find_children("prt")[:1]
    if subject is None or tree.word.pos != "VERB" or tree.find_child("ccomp", "xcomp", "dative", "oprd"):
        return None
    prefix = f"X {tree.word.lemma}" + (f" [{particles[0].word.lower}]" if particles else "")
    if argument := tree.find_child("dobj"):
        return RelationInstance(f"{prefix} Y", subject, argument, (*particles, argument))
    complement = next((child for child in tree.right if child.dep != "prt"), None)
    if complement and complement.dep == "prep" and (argument := complement.find_child("pobj")):
        return RelationInstance(f"{prefix} {complement.word.lower} Y", subject, argument, (*particles, complement))
    return None


def apply_paraphrases(tree: Node, table: ParaphraseTable) -> Iterator[DerivedTree]:
    """Paraphrase a clause.

    Args:
        tree: The root of a commitment.
        table: The paraphrases to apply.

    Yields:
        One clause for each paraphrase of the tree's pattern.
    """
    relation = extract_relation(tree)
    if relation is None or relation.pattern not in table or not grammar.is_clause(tree):
        return
    remainder = tree.remove_children(*relation.parts)
    if remainder.find_child("conj", "advcl") or remainder.has_child_word(_GOVERNED_PREPOSITIONS, "prep"):
        return  # the new verb may not take these dependents: "accused of a crime", but "charged with a crime"
    for pattern in table[relation.pattern]:
        yield DerivedTree("paraphrase", apply_pattern(tree, pattern))


def apply_pattern(tree: Node, pattern: str) -> Node:
    """Replace the verb, particle and preposition of a clause.

    Args:
        tree: The head verb.
        pattern: The new pattern, such as "X invest in Y".

    Returns:
        A clause with the same arguments and tense, or `tree` if it has no binary relation.
    """
    relation = extract_relation(tree)
    if relation is None:
        return tree
    remainder, argument = tree.remove_children(*relation.parts), relation.object_argument
    _, lemma, *tokens, _ = pattern.split()
    particles = [make_leaf(token.strip("[]"), "ADP", "prt") for token in tokens if token[0] == "["]
    preposition = next((token for token in tokens if token[0] != "["), None)
    complement = make_prepositional_phrase(preposition, argument) if preposition else argument.replace_dep("dobj")
    verb = replace(tree.word, text=grammar.inflect_lemma(lemma, tree.word.tag), lemma=lemma, index=NO_INDEX)
    return Node(verb, "ROOT", remainder.left, (*particles, complement, *remainder.right))
