"""Immutable dependency trees, with edit operations and linearization to text."""

import re
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, replace

from rte.core.judgment import Span

NOMINAL_POS_TAGS = ("NOUN", "PROPN", "PRON", "NUM")
VERB_POS_TAGS = ("VERB", "AUX")
SUBJECT_DEPS = ("nsubj", "nsubjpass", "csubj", "csubjpass", "expl")
NO_INDEX = -2
"""The `Word.index` of a word that is adjacent to no token. -1 would be adjacent to token 0."""

_SEPARATORS = frozenset({",", ";", ":", "--", "—", "–", "-", ".", "!", "?", "...", "…"})
_CLITICS = frozenset({",", ";", ":", "'s", "n't", "%", ")", "]", "'re", "'ve", "'ll", "'d", "'m"})


@dataclass(frozen=True, slots=True, eq=False)
class Word:
    """A token of the source text, or a word that a rule inserted, which has no span. Words compare by identity."""

    text: str
    lemma: str
    pos: str
    tag: str = ""
    entity: str = ""
    span: Span | None = None
    index: int = NO_INDEX
    """The token index in the whole text."""
    is_attached: bool = False
    """Whether no whitespace separates it from the previous token."""

    @property
    def lower(self) -> str:
        """The text in lowercase."""
        return self.text.lower()


class Node:
    """A word and its dependents. Nodes are immutable: an edit returns a new node that shares the unchanged subtrees."""

    __slots__ = ("children", "dep", "left", "right", "word")

    def __init__(self, word: Word, dep: str, left: Iterable[Node] = (), right: Iterable[Node] = ()) -> None:
        """Create a node.

        Args:
            word: The head word.
            dep: spaCy's label for the relation to the parent, such as "nsubj".
            left: The dependents that precede the head, in word order.
            right: The dependents that follow the head, in word order.
        """
        self.word, self.dep, self.left, self.right = word, dep, tuple(left), tuple(right)
        self.children = self.left + self.right

    def __repr__(self) -> str:
        return format_phrase(self)

    def find_children(self, *deps: str) -> list[Node]:
        """Find direct dependents by label.

        Args:
            *deps: The dependency labels to match.

        Returns:
            The matches in word order.
        """
        return [child for child in self.children if child.dep in deps]

    def find_child(self, *deps: str) -> Node | None:
        """Find one direct dependent by label.

        Args:
            *deps: The dependency labels to match.

        Returns:
            The first match in word order, or None.
        """
        for child in self.children:
            if child.dep in deps:
                return child
        return None

    def has_child_word(self, words: Container[str], *deps: str) -> bool:
        """Test the direct dependents by word and label.

        Args:
            words: Lowercase word forms.
            *deps: The dependency labels to match.

        Returns:
            True if one dependent matches both.
        """
        return any(child.dep in deps and child.word.lower in words for child in self.children)

    def contains_word(self, words: Container[str]) -> bool:
        """Search the whole subtree for a word.

        Args:
            words: Lowercase word forms.

        Returns:
            True if this node or a descendant has one of them.
        """
        return any(node.word.lower in words for node in self.walk())

    def walk(self) -> list[Node]:
        """Traverse the subtree breadth-first.

        Returns:
            This node, then its descendants.
        """
        nodes = [self]
        for node in nodes:
            nodes += node.children
        return nodes

    def walk_in_order(self) -> list[Node]:
        """Traverse the subtree in word order.

        Returns:
            The descendants on the left, this node, then the descendants on the right.
        """
        if not self.children:
            return [self]
        nodes = [*child.walk_in_order() for child in self.left]
        nodes.append(self)
        for child in self.right:
            nodes += child.walk_in_order()
        return nodes

    def list_words(self) -> list[Word]:
        """List the words of the subtree.

        Returns:
            The words in word order, including punctuation.
        """
        return [node.word for node in self.walk_in_order()]

    def replace_dep(self, dep: str) -> Node:
        """Change the relation to the parent.

        Args:
            dep: The new dependency label.

        Returns:
            A new node with the same word and dependents.
        """
        return Node(self.word, dep, self.left, self.right)

    def replace_word(self, text: str, tag: str) -> Node:
        """Change the form of the head word.

        Args:
            text: The new surface form.
            tag: Its Penn Treebank tag.

        Returns:
            A new node whose word has the original lemma, span and index.
        """
        return Node(replace(self.word, text=text, tag=tag), self.dep, self.left, self.right)

    def add_children(self, before: Iterable[Node] = (), after: Iterable[Node] = ()) -> Node:
        """Add dependents at the edges of the phrase.

        Args:
            before: Inserted before the left dependents.
            after: Appended to the right dependents.

        Returns:
            A new node.
        """
        return Node(self.word, self.dep, (*before, *self.left), (*self.right, *after))

    def remove_children(self, *removed: Node | None) -> Node:
        """Remove direct dependents, and the commas, dashes and brackets next to them.

        Args:
            *removed: The dependents to remove. None is ignored.

        Returns:
            A new node.
        """

        def filter_siblings(siblings: tuple[Node, ...]) -> Iterator[Node]:
            for i, child in enumerate(siblings):
                is_delimiter = child.dep == "punct" and child.word.text not in "\"'"
                is_orphaned = is_delimiter and any(node in removed for node in siblings[max(i - 1, 0) : i + 2])
                if child not in removed and not is_orphaned:
                    yield child

        return Node(self.word, self.dep, filter_siblings(self.left), filter_siblings(self.right))

    def remove_by_dep(self, *deps: str) -> Node:
        """Remove direct dependents by label, and the commas, dashes and brackets next to them.

        Args:
            *deps: The dependency labels to match.

        Returns:
            A new node.
        """
        return self.remove_children(*self.find_children(*deps))

    def replace_subtree(self, old: Node, new: Node) -> Node:
        """Replace a node at any depth.

        Args:
            old: The node to replace, matched by identity.
            new: The replacement, which takes the position and dependency label of `old`.

        Returns:
            The edited tree, or this node if it does not contain `old`.
        """
        if self is old:
            return new.replace_dep(old.dep)
        return self.replace_children(
            [child.replace_subtree(old, new) if child.children or child is old else child for child in self.children]
        )

    def replace_children(self, children: list[Node]) -> Node:
        """Replace all direct dependents.

        Args:
            children: One replacement for each of `self.children`, in the same order.

        Returns:
            A new node, or this node if no dependent differs.
        """
        if all(new is old for new, old in zip(children, self.children, strict=True)):
            return self
        return Node(self.word, self.dep, children[: len(self.left)], children[len(self.left) :])


def make_leaf(text: str, pos: str, dep: str, tag: str = "", lemma: str = "") -> Node:
    """Create a node for a word that is not in the source text.

    Args:
        text: The surface form.
        pos: The Universal Dependencies part of speech, such as "NOUN".
        dep: The dependency label.
        tag: The Penn Treebank tag, such as "NNS".
        lemma: The base form. Defaults to `text`.

    Returns:
        A node without dependents, whose word has no span.
    """
    return Node(Word(text, lemma or text, pos, tag), dep)


def make_prepositional_phrase(preposition: str, noun: Node) -> Node:
    """Build a phrase such as "in Oslo".

    Args:
        preposition: The head word.
        noun: The object of the preposition.

    Returns:
        A node with the label "prep".
    """
    return make_leaf(preposition, "ADP", "prep", "IN").add_children(after=[noun.replace_dep("pobj")])


def format_phrase(node: Node, *, capitalize: bool = False) -> str:
    """Linearize a tree.

    Args:
        node: The root of the phrase.
        capitalize: Whether to capitalize the first letter.

    Returns:
        The text, without quotation marks and without the punctuation that edits have stranded.
    """
    words = node.list_words()
    text, previous = "", None
    for i, word in enumerate(words):
        token = word.text
        is_adjacent = previous is not None and word.index == previous.index + 1
        if token in _SEPARATORS:
            if previous is None or _is_stranded_separator(words, i, is_adjacent=is_adjacent):
                continue
        elif token == '"' or (token == "'" and word.tag != "POS"):
            continue
        elif not is_adjacent and token.istitle() and not _is_always_capitalized(word):
            token = token.lower()  # it was sentence-initial before it was moved
        omits_space = (is_adjacent and word.is_attached) or token in _CLITICS or word.tag == "POS" or text[-1:] in "($"
        text += token if omits_space else f" {token}"
        previous = word
    if text.count("(") != text.count(")") or "()" in text:
        text = " ".join(re.sub(r"[()]", " ", text).split())
    text = text.rstrip(",;: -")
    return text[:1].upper() + text[1:] if capitalize else text


def _is_always_capitalized(word: Word) -> bool:
    return word.pos == "PROPN" or word.text == "I" or word.entity not in ("", "CARDINAL")


def _is_stranded_separator(words: list[Word], index: int, *, is_adjacent: bool) -> bool:
    separator = words[index]
    if index + 1 == len(words) or words[index + 1].text in _SEPARATORS:
        return True
    if separator.text == "," and (separator.span is None or words[index + 1].pos not in (*VERB_POS_TAGS, "ADV")):
        return False  # between list items or before a subject, a comma is needed even if its previous word was removed
    return separator.text in ".!?," and not is_adjacent


def format_sentence(node: Node) -> str:
    """Linearize a clause as a sentence.

    Args:
        node: The root of the clause.

    Returns:
        The text, capitalized and ending in a full stop.
    """
    return format_phrase(node, capitalize=True).removesuffix(".") + "."
