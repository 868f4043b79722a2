"""Coordination rules. "And" entails each conjunct, "neither ... nor" negates each, and "or" entails none."""

from collections.abc import Iterator

from rte.nlp import grammar, lexicon
from rte.nlp.dependency_tree import NOMINAL_POS_TAGS, SUBJECT_DEPS, VERB_POS_TAGS, Node
from rte.nlp.propositions.rules.base import DerivedTree
from rte.nlp.word_lists import make_word_set

_DISTRIBUTIVE_CONJUNCTIONS = make_word_set("and but both yet as")
_COLLECTIVE_MARKERS = make_word_set(
    "only together respectively jointly each between among combined same different largely mainly mostly most"
)
_ARGUMENT_DEPS = (*SUBJECT_DEPS, "dobj", "attr", "acomp", "pobj")


def split_coordinated_clauses(tree: Node) -> Iterator[DerivedTree]:
    """Split coordinated clauses or verb phrases, as in "She opened a bakery and wrote a book".

    Args:
        tree: The root of a commitment.

    Yields:
        One clause per conjunct, with the shared subject. Nothing if the subject of any conjunct is ambiguous.
    """
    if not (tree.find_child("conj") and grammar.is_unconditional_statement(tree)):
        return
    (first, *others), conjunctions = grammar.split_conjuncts(tree)
    if not conjunctions <= _DISTRIBUTIVE_CONJUNCTIONS or any(verb.word.pos not in VERB_POS_TAGS for verb in others):
        return
    if first.find_child("ccomp", "parataxis"):
        return  # the later verbs may be part of the reported speech
    are_verbs_adjacent = tree.right and tree.right[0].dep == "cc" and not others[0].left
    if are_verbs_adjacent and first.word.lemma not in lexicon.INTRANSITIVE:
        first = first.add_children(after=others[0].find_children("dobj")[:1])  # "bought and sold shares"
    clauses = [first]
    for verb in others:
        if grammar.find_subject(verb):
            clauses.append(verb)
            continue
        is_attribution = verb.word.lemma in lexicon.REPORTING_VERBS and not verb.find_child("ccomp")
        if not conjunctions or (is_attribution and tree.has_child_word(('"',), "punct")):
            return
        if (clause := _inherit_subject(verb, clauses[-1])) is None:
            return
        clauses.append(clause)
    yield from (DerivedTree("coordination", clause) for clause in clauses if grammar.is_clause(clause))


def _inherit_subject(verb: Node, previous: Node) -> Node | None:
    """Give `verb` the subject and shared auxiliaries of the `previous` conjunct. Return None if that is unsafe."""
    subject = grammar.find_subject(previous)
    is_nonfinite = verb.word.tag in ("VB", "VBN", "VBG") and not verb.find_child("aux", "auxpass")
    if subject is None or grammar.is_quantified(subject) or (is_nonfinite and grammar.is_negated(previous)):
        return None
    if _has_open_subclause(previous) or any(child.dep in ("advcl", "prep") for child in verb.left):
        return None
    auxiliary_deps = ("aux", "auxpass") if verb.word.tag == "VBN" and not verb.find_child("dobj") else ("aux",)
    auxiliaries = previous.find_children(*auxiliary_deps) if is_nonfinite and previous.word.tag == verb.word.tag else []
    is_passive = any(child.dep == "auxpass" for child in (*auxiliaries, *verb.left))
    return verb.add_children([subject.replace_dep("nsubjpass" if is_passive else "nsubj"), *auxiliaries])


def _has_open_subclause(clause: Node) -> bool:
    """Return whether a following verb could continue a condition or a relative clause, with a different subject."""
    relative_clauses = (node for child in clause.right for node in child.walk() if node.dep == "relcl")
    has_relative = any(node.has_child_word(("that", "which", "who"), *SUBJECT_DEPS) for node in relative_clauses)
    return has_relative or any(grammar.is_condition_clause(node) for node in clause.walk() if node.children)


def split_coordinated_phrases(tree: Node) -> Iterator[DerivedTree]:
    """Distribute a clause over its first coordinated argument, as in "Spain and Portugal signed".

    Args:
        tree: The root of a commitment.

    Yields:
        One clause per conjunct, negated for "neither ... nor". Nothing if the reading may be collective.
    """
    if tree.find_child("conj") or not grammar.is_unconditional_statement(tree):
        return
    coordination = next((argument for argument in _iterate_arguments(tree) if argument.find_child("conj")), None)
    if coordination is None or _has_collective_reading(tree, coordination):
        return
    conjuncts, conjunctions = grammar.split_conjuncts(coordination)
    is_negative = {"neither", "nor"} <= conjunctions
    is_distributive = conjunctions and conjunctions <= _DISTRIBUTIVE_CONJUNCTIONS and not grammar.is_negated(tree)
    if not (is_negative or is_distributive) or _has_ambiguous_scope(conjuncts):
        return
    determiner = conjuncts[0].find_child("det", "poss")
    for conjunct in conjuncts:
        if conjunct.find_child("appos") or (conjunct.word.pos in NOMINAL_POS_TAGS) != (
            coordination.word.pos in NOMINAL_POS_TAGS
        ):
            continue
        if determiner and conjunct.word.tag == "NN" and not conjunct.find_child("det", "poss"):
            is_indefinite = determiner.word.lower in ("a", "an")
            conjunct = grammar.add_article(conjunct) if is_indefinite else conjunct.add_children([determiner])
        clause = tree.replace_subtree(coordination, conjunct)
        clause = grammar.apply_agreement(clause) if coordination.dep in SUBJECT_DEPS else clause
        yield DerivedTree("coordination", grammar.negate_clause(clause) if is_negative else clause)


def _has_ambiguous_scope(conjuncts: list[Node]) -> bool:
    """Return whether a head or name may span the conjuncts: "oil and fishing rights", "the Food and Drug Agency"."""
    first, last = conjuncts[0], conjuncts[-1]
    if any(conjunct.find_child("acl") and conjunct.find_child("nummod") for conjunct in conjuncts[1:]):
        return True
    if any(clause.word.index > last.word.index for clause in first.find_children("relcl")):
        return True
    if (
        first.dep in SUBJECT_DEPS
        and first.word.pos == "NOUN"
        and first.find_child("prep")
        and not last.find_child("prep")
    ):
        return True  # "relatives of a woman and her husband"
    if last.find_child("det", "poss", "nummod"):
        return False
    if first.find_child("nummod") and last.word.tag == "NNS":
        return True  # "600 birds and other animals"
    if first.word.pos == "PROPN":
        return bool(first.find_child("det") and last.find_child("compound"))
    return bool(last.find_child("compound", "amod")) and any(not conjunct.left for conjunct in conjuncts[:-1])


def _iterate_arguments(node: Node) -> Iterator[Node]:
    """Yield the arguments of a clause, and the examples that they list with "including" or "such as"."""
    for child in node.children:
        if child.dep in _ARGUMENT_DEPS:
            yield child
            yield from _iterate_arguments(child)
        elif child.dep in ("prep", "agent") and (
            node.word.pos in VERB_POS_TAGS or child.word.lower in ("including", "as")
        ):
            yield from _iterate_arguments(child)


def _has_collective_reading(tree: Node, coordination: Node) -> bool:
    """Return whether the conjuncts form one unit: "Ann and Bo met", "Trinidad and Tobago", "A and B cost $5"."""
    if coordination.contains_word(("(",)) or len(tree.find_children("dobj", "dative")) > 1:
        return True  # the parser rarely finds the end of such a conjunct
    is_name = any(conjunction.word.entity for conjunction in coordination.find_children("cc"))
    if is_name or tree.word.lemma in lexicon.COLLECTIVE_VERBS or tree.contains_word(_COLLECTIVE_MARKERS):
        return True
    if coordination.dep == "attr" and (subject := grammar.find_subject(tree)):
        return grammar.is_plural(subject)
    if coordination.dep == "pobj":  # a count may be the total over all conjuncts
        return any(word.pos == "NUM" and word.entity == "CARDINAL" for word in tree.list_words())
    is_singular_verb = grammar.find_finite_verb(tree).word.lower in ("is", "was", "has")
    is_one_person = is_singular_verb and coordination.has_child_word(("and",), "cc")  # "the author and editor was shot"
    has_count = any(noun.word.pos == "NUM" or noun.find_child("nummod") for noun in tree.find_children("dobj"))
    return coordination.dep in SUBJECT_DEPS and (is_one_person or has_count or bool(tree.find_child("attr")))
