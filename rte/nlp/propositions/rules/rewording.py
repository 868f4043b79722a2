"""Rules that remove the adjuncts of a clause or change its voice."""

from collections.abc import Iterator

from rte.nlp import grammar, lexicon
from rte.nlp.dependency_tree import Node, make_prepositional_phrase
from rte.nlp.propositions.rules.base import DerivedTree
from rte.nlp.word_lists import make_word_set

_MAX_CLAUSE_TOKENS = 25
_COMPLEX_CLAUSE_DEPS = ("ccomp", "conj", "xcomp", "dep", "advcl", "parataxis", "appos")
# The subject of these verbs does not affect the object, so their passives are unnatural.
_NON_AGENTIVE_VERBS = make_word_set(
    "leave enter survive flee undergo suffer enjoy experience gain receive involve live travel face"
)
_NON_PASSIVIZABLE_VERBS = lexicon.STATIVE_VERBS | lexicon.INTRANSITIVE | lexicon.COLLECTIVE_VERBS | _NON_AGENTIVE_VERBS
_SUBJECT_ORIENTED_ADVERBS = make_word_set("also too even again alone")
_RESTRICTIVE_ADVERBS = make_word_set("only first last rarely seldom respectively")
_ADJUNCT_PREPOSITIONS = make_word_set("in on at near during after before since despite outside throughout amid because")
_PREPOSITIONAL_VERBS = make_word_set(
    "be lie live locate base situate put place stand remain stay rely depend focus result end"
)


def _is_simple_assertion(tree: Node) -> bool:
    """Return whether `tree` is one asserted clause that is reliably parsed and has no downward-entailing operator."""
    subject = grammar.find_subject(tree)
    if subject is None or not (grammar.is_clause(tree) and grammar.is_asserted(tree)):
        return False
    if tree.find_child(*_COMPLEX_CLAUSE_DEPS) or subject.find_child("appos", "advmod"):
        return False
    nominal_adverbs = tree.find_children("npadvmod")
    has_valid_adverbs = len(nominal_adverbs) < 2 and all(lexicon.is_time(adverb.word) for adverb in nominal_adverbs)
    if not has_valid_adverbs or len(tree.walk()) > _MAX_CLAUSE_TOKENS:
        return False  # the parse is unreliable, and reordering would make it ungrammatical
    if any(phrase.find_child("neg", "preconj", "conj") for phrase in tree.find_children("prep", "agent")):
        return False  # "not by age but by diet"
    is_restricted = tree.word.lemma in lexicon.NEGATIVE_PREDICATES or tree.has_child_word(
        _RESTRICTIVE_ADVERBS, "advmod"
    )
    return not is_restricted and not any(map(grammar.is_quantified, (subject, *tree.find_children("dobj", "attr"))))


def _is_adjunct(child: Node) -> bool:
    """Return whether `child` is an optional modifier of time, location, circumstance or match score."""
    if child.dep == "npadvmod":
        return lexicon.is_time(child.word)
    if child.dep == "advmod":
        return child.word.pos == "NUM"  # a match score
    noun = child.find_child("pobj")
    if child.dep != "prep" or child.word.lower not in _ADJUNCT_PREPOSITIONS or noun is None:
        return False
    return child.word.lower not in ("in", "on", "at") or lexicon.is_time(noun.word) or lexicon.is_location(noun.word)


def split_modifiers(tree: Node) -> Iterator[DerivedTree]:
    """Separate the adjuncts of a clause, as in "scored in the 57th minute on Monday".

    Args:
        tree: The root of a commitment.

    Yields:
        One clause per adjunct if there are several, then the clause without adjuncts if it is transitive and past.
    """
    if not _is_simple_assertion(tree):
        return
    adjuncts = [child for child in tree.children if _is_adjunct(child)]
    has_goal = tree.right and tree.right[0].word.lower in ("outside", "near")
    if (tree.word.lemma in _PREPOSITIONAL_VERBS or has_goal) and not tree.find_child("attr", "acomp"):
        complement = next((child for child in tree.right if child.dep == "prep"), None)
        adjuncts = [adjunct for adjunct in adjuncts if adjunct is not complement]
    core = tree.remove_children(*adjuncts, *(child for child in tree.right[-1:] if child.dep == "punct"))
    patient = tree.find_child("dobj")
    modifier = patient.right[-1] if patient in core.right[-1:] and patient.right else None
    if patient and modifier and _is_adjunct(modifier) and not grammar.is_definite(patient):
        adjuncts.append(modifier)  # "opened a clinic in Denver"
        core = core.replace_subtree(patient, patient.remove_children(modifier))
    if len(adjuncts) > 1:
        for adjunct in adjuncts:
            is_bare_weekday = adjunct.word.lower in lexicon.WEEKDAYS and not adjunct.left
            phrase = make_prepositional_phrase("on", adjunct) if is_bare_weekday else adjunct
            yield DerivedTree("modifier", core.add_children(after=[phrase]))
    if adjuncts and patient and grammar.is_past(tree):
        yield DerivedTree("modifier", core)


def change_voice(tree: Node) -> Iterator[DerivedTree]:
    """Convert a passive with an agent to the active, or a past active to an agentless passive.

    Args:
        tree: The root of a commitment.

    Yields:
        At most one clause.
    """
    subject, patient, by_phrase = grammar.find_subject(tree), tree.find_child("dobj"), tree.find_child("agent")
    if subject not in tree.left or not _is_simple_assertion(tree) or tree.word.pos != "VERB":
        return
    auxiliaries = tree.find_children("aux")
    if any(auxiliary.word.lemma not in ("have", "will") for auxiliary in auxiliaries):
        return
    fronted = tree.left[: tree.left.index(subject)]
    adverbs = [child for child in tree.left[len(fronted) :] if child.dep == "advmod"]
    is_future = any(auxiliary.word.lemma == "will" for auxiliary in auxiliaries)
    is_past = grammar.is_past(tree) and not is_future

    agent = by_phrase.find_child("pobj") if by_phrase and not patient and not tree.find_child("oprd") else None
    if subject.dep == "nsubjpass" and agent and not lexicon.is_time(agent.word):
        finite_tag = "VBD" if grammar.find_finite_verb(tree).word.tag in ("VBD", "VBN") else "VBZ"
        tag = "VB" if is_future and len(auxiliaries) == 1 else "VBN" if auxiliaries else finite_tag
        left = (*fronted, grammar.to_subject_case(agent), *auxiliaries, *adverbs)
        particles = tree.find_children("prt") if subject.word.pos != "PRON" else []
        right = (*particles, grammar.to_object_case(subject), *tree.remove_children(by_phrase, *particles).right)
        yield DerivedTree("active", grammar.apply_agreement(Node(grammar.inflect_verb(tree, tag), "ROOT", left, right)))
    elif subject.dep == "nsubj" and patient and is_past and _can_passivize(tree, patient):
        left = (*fronted, *grammar.make_passive_prefix(patient, past=True), *adverbs)
        right = tree.remove_children(patient).right
        yield DerivedTree("passive", Node(grammar.inflect_verb(tree, "VBN"), "ROOT", left, right))


def make_full_passive(tree: Node) -> Node | None:
    """Convert an active clause to an equivalent passive, which keeps the agent and the tense.

    Args:
        tree: The root of a sentence.

    Returns:
        The passive clause, or None if anything but the subject precedes the verb or the passive would be unnatural.
    """
    agent, patient = tree.find_child("nsubj"), tree.find_child("dobj")
    is_simple_active = tree.left == (agent,) and _is_simple_assertion(tree)
    if not (agent and patient and is_simple_active and _can_passivize(tree, patient)):
        return None
    prefix = grammar.make_passive_prefix(patient, past=grammar.is_past(tree))
    by_phrase = make_prepositional_phrase("by", grammar.to_object_case(agent))
    return Node(grammar.inflect_verb(tree, "VBN"), "ROOT", prefix, (by_phrase, *tree.remove_children(patient).right))


def _can_follow_passive(child: Node) -> bool:
    noun = child.find_child("pobj")
    if noun and noun.word.pos == "PROPN" and child.word.lower not in ("of", "from", "with", "for"):
        return True
    return child.dep == "punct" or _is_adjunct(child)


def _can_passivize(tree: Node, patient: Node) -> bool:
    if tree.word.lemma in _NON_PASSIVIZABLE_VERBS or tree.find_child("dative", "prt") or patient not in tree.right[:1]:
        return False
    has_possessive_pronoun = any(word.tag == "PRP$" for word in tree.list_words())
    if has_possessive_pronoun or tree.has_child_word(_SUBJECT_ORIENTED_ADVERBS, "advmod"):
        return False  # "also" and "for their work" refer to the agent
    is_idiom = patient.word.tag == "NN" and not patient.left  # "took place", "lost control"
    is_measure = patient.word.pos in ("PRON", "NUM") or patient.word.entity in ("PERCENT", "DATE", "QUANTITY")
    if is_idiom or is_measure or len(patient.walk()) > 8 or patient.find_child("poss"):
        return False
    return all(map(_can_follow_passive, tree.right[1:]))  # other dependents may modify the patient or the agent
