"""The names of the extraction rules, and their result type. A rule takes a tree and yields `DerivedTree`s."""

from typing import NamedTuple

from rte.nlp.dependency_tree import Node

SENTENCE = "sentence"
FIRM = (
    SENTENCE,
    "main clause",
    "appositive",
    "relative clause",
    "participle",
    "as-clause",
    "parenthetical adverb",
    "epithet",
    "title",
    "place",
    "example",
    "coordination",
    "subordination",
    "factive",
    "implicative",
    "result clause",
    "modifier",
    "active",
    "passive",
    "coreference",
    "report",
)
"""Rules whose results are entailed by the sentence."""
DEFEASIBLE = ("possessive", "purpose clause", "nominalisation", "lexical knowledge", "paraphrase")
"""Rules whose results usually follow from the sentence, but can be cancelled by context."""
RESTATING_RULES = frozenset({"active", "passive", "factive", "implicative", "report"})
"""Rules that restate a clause. The others split it or add to it."""


class DerivedTree(NamedTuple):
    """The result of one rule application."""

    rule: str
    tree: Node
    source: str = ""
    """The speaker of a reported clause. Empty if the author asserts it."""
