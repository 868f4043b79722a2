"""Defeasible inferences from lexical knowledge."""

from collections.abc import Iterator
from dataclasses import replace

from rte.nlp import grammar, lexicon
from rte.nlp.dependency_tree import NO_INDEX, Node, Word, make_leaf, make_prepositional_phrase
from rte.nlp.propositions.rules.base import DerivedTree
from rte.nlp.propositions.rules.noun_phrases import derive_verb
from rte.nlp.word_lists import make_word_set

RULE_NAME = "lexical knowledge"

_VICTORY_VERBS = make_word_set("lift lead propel power carry help fire give send guide put steer push spark")
_VICTORY_LEMMAS = make_word_set("win victory triumph lead title draw ahead final championship")
_OPPONENT_PREPOSITIONS = make_word_set("over past against")
_JOB_SYNSETS = make_word_set("leader.n.01 worker.n.01 adjudicator.n.01 professional.n.01 spokesperson.n.01 expert.n.01")
_SPOUSE_NOUNS = make_word_set("wife husband widow widower spouse")
_AUTHOR_NOUNS = make_word_set("author novelist playwright")
_KILLING_VERBS = make_word_set("kill murder assassinate execute slay")
_PURCHASE_VERBS = make_word_set("buy purchase acquire")


def infer_from_contest_result(player: Node, outcome: Node) -> Iterator[DerivedTree]:
    """Infer team membership from a sentence such as "Pele scored to lead Santos past Boca".

    Args:
        player: The subject of a verb of competition.
        outcome: The result clause.

    Yields:
        That `player` is a member of the winning team, and that each named team is a sports team.
    """
    winner, nodes = outcome.find_child("dative") or outcome.find_child("dobj"), outcome.walk()
    opponents = [node.find_child("pobj") for node in nodes if node.word.lower in _OPPONENT_PREPOSITIONS]
    is_victory = opponents or any(node.word.lemma in _VICTORY_LEMMAS for node in nodes)
    if outcome.word.lemma not in _VICTORY_VERBS or not is_victory or winner is None or winner.word.pos != "PROPN":
        return
    of_winner = make_prepositional_phrase("of", grammar.strip_noun_phrase(winner))
    member = make_leaf("member", "NOUN", "attr", "NN").add_children(after=[of_winner])
    yield DerivedTree(RULE_NAME, grammar.make_copular_clause(player, member))
    for team in (winner, *opponents):
        if team and team.word.pos == "PROPN":
            modifier = make_leaf("sports", "NOUN", "compound", "NNS", "sport")
            sports_team = make_leaf("team", "NOUN", "attr", "NN").add_children([modifier])
            yield DerivedTree(RULE_NAME, grammar.make_copular_clause(grammar.strip_noun_phrase(team), sports_team))


def infer_from_clause(tree: Node) -> Iterator[DerivedTree]:
    """Infer what a role noun ("is the author of") or a past event ("was killed") implies.

    Args:
        tree: The root of a commitment.

    Yields:
        The implied clauses. Nothing unless `tree` is asserted.
    """
    subject = grammar.find_subject(tree)
    if subject is None or subject.dep == "expl" or not (grammar.is_clause(tree) and grammar.is_asserted(tree)):
        return
    if tree.word.lemma in ("be", "become") and (role := tree.find_child("attr")):
        yield from _infer_from_role(grammar.strip_noun_phrase(subject), role, past=grammar.is_past(tree))
    elif grammar.is_past(tree) and (clause := _infer_from_event(tree, subject)):
        yield DerivedTree(RULE_NAME, clause)


def _infer_from_role(person: Node, role: Node, *, past: bool) -> Iterator[DerivedTree]:
    """Derive "Ruiz works for Acme" from "Ruiz is the president of Acme"."""
    lemma = role.word.lemma
    if person.word.pos != "PROPN" or lexicon.get_category(lemma) != "noun.person":
        return
    verb, theme = derive_verb(role.word), grammar.find_prepositional_object(role, "of")
    is_specific = theme and (theme.left or theme.word.pos == "PROPN")  # not "commissioner of police"
    if verb and theme and is_specific and lemma.endswith(("er", "or")) and verb.word.lemma != lemma:
        clause = verb.add_children([grammar.to_subject_case(person)], [theme.replace_dep("dobj")])
        yield DerivedTree("nominalisation", clause)
    if (argument := _find_role_argument(role)) is None:
        return
    argument = grammar.strip_noun_phrase(argument).remove_by_dep("case")
    past = past or role.contains_word(("former", "ex", "retired"))
    if lemma in _SPOUSE_NOUNS:
        to_spouse = make_prepositional_phrase("to", argument)
        married = make_leaf("married", "ADJ", "acomp", "JJ", "marry").add_children(after=[to_spouse])
        yield DerivedTree(RULE_NAME, grammar.make_clause(person, "be", married, past=past or lemma.startswith("widow")))
    elif lemma in _AUTHOR_NOUNS:
        yield DerivedTree(RULE_NAME, grammar.make_clause(person, "write", argument.replace_dep("dobj"), past=True))
    elif lexicon.is_hyponym(lemma, *_JOB_SYNSETS) and argument.word.entity == "ORG":
        for_employer = make_prepositional_phrase("for", argument)
        yield DerivedTree(RULE_NAME, grammar.make_clause(person, "work", for_employer, past=past))


def _find_role_argument(role: Node) -> Node | None:
    """Find the proper noun in "a director of Acme", "Acme's director" or "an Acme Steel director"."""
    prepositions = [child for child in role.find_children("prep") if child.word.lower in ("of", "for", "at", "with")]
    candidates = [*(preposition.find_child("pobj") for preposition in prepositions), *role.find_children("poss")]
    compounds = role.find_children("compound")
    is_minister = role.word.lemma in ("minister", "secretary")  # the compound is a portfolio, not an employer
    if compounds and not is_minister and all(compound.word.entity == "ORG" for compound in compounds):
        candidates.append(compounds[-1].add_children(compounds[:-1]))
    return next((noun for noun in candidates if noun and noun.word.pos == "PROPN"), None)


def _is_animate(word: Word) -> bool:
    if word.pos in ("NUM", "PROPN"):
        return word.entity not in ("ORG", "LAW", "PRODUCT", "EVENT")
    if word.lemma in ("people", "troop", "other") or word.lower in ("he", "she", "him", "her", "they", "them"):
        return True
    return lexicon.is_hyponym(word.lemma, "organism.n.01", "people.n.01")


def _infer_from_event(tree: Node, subject: Node) -> Node | None:
    """Derive "died" from "was killed", "was sold to" from "bought", and "bought" from "sold to"."""
    is_passive, by_phrase = subject.dep == "nsubjpass", tree.find_child("agent")
    patient = subject if is_passive else tree.find_child("dobj")
    agent = (by_phrase and by_phrase.find_child("pobj")) if is_passive else subject
    if patient is None or tree.find_child("conj"):
        return None
    modifiers = [child for child in tree.right if child.dep in ("prep", "npadvmod")]
    adjuncts = [modifier for modifier in modifiers if modifier.word.lower not in ("from", "with")]

    def make_verb(text: str, tag: str, lemma: str) -> Node:
        return Node(replace(tree.word, text=text, tag=tag, lemma=lemma, index=NO_INDEX), "ROOT")

    if tree.word.lemma in _KILLING_VERBS and _is_animate(patient.word):
        return make_verb("died", "VBD", "die").add_children([grammar.to_subject_case(patient)], adjuncts)
    if tree.word.lemma in _PURCHASE_VERBS and agent and patient.word.pos == "PROPN":
        complements = [make_prepositional_phrase("to", grammar.to_object_case(agent)), *adjuncts]
        prefix = grammar.make_passive_prefix(patient, past=True)
        return make_verb("sold", "VBN", "sell").add_children(prefix, complements)
    if tree.word.lemma == "sell" and (buyer := grammar.find_prepositional_object(tree, "to", "dative")):
        verb = make_verb("bought", "VBD", "buy")
        return verb.add_children([grammar.to_subject_case(buyer)], [grammar.to_object_case(patient)])
    return None
