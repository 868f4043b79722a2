"""Semantic graphs: content words linked by semantic roles, so that active and passive clauses have the same edges."""

from dataclasses import dataclass, field
from typing import NamedTuple

from rte.nlp import grammar, lexicon
from rte.nlp.dependency_tree import NOMINAL_POS_TAGS, SUBJECT_DEPS, VERB_POS_TAGS, Node, Word
from rte.nlp.word_lists import FUNCTION_WORDS

AGENT, PATIENT, IDENTITY, MODIFIER, NAME, CONJUNCT = "agent", "patient", "is", "modifier", "name", "and"

_ROLES = {"nsubj": AGENT, "csubj": AGENT, "nsubjpass": PATIENT, "dobj": PATIENT, "dative": "to", "appos": IDENTITY}
_ROLES |= {"conj": CONJUNCT, "ccomp": "content", "xcomp": "content", "advcl": "when", "npadvmod": "when", "oprd": "as"}
_ROLES |= {"attr": IDENTITY, "acomp": IDENTITY}
_RELATIVE_PRONOUN_TAGS = ("WDT", "WP")


class Edge(NamedTuple):
    """A semantic relation between two words. The role of a prepositional object is usually its preposition."""

    head: Word
    dependent: Word
    role: str


@dataclass
class SemanticGraph:
    """The content words of a commitment, with their relations, polarity and modality."""

    nodes: list[Word] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)
    predicate: Word | None = None
    """The word that represents the root. For a copula, it is the complement."""
    negated: set[Word] = field(default_factory=set)
    """Words in the scope of a negation."""
    uncertain: set[Word] = field(default_factory=set)
    """Words in the scope of a modal, a condition or an intensional verb."""
    alternatives: set[Word] = field(default_factory=set)
    """Words coordinated by "or"."""


def is_content_word(word: Word) -> bool:
    """Test whether a word is a node of the semantic graph.

    Args:
        word: A tagged word.

    Returns:
        False for function words, negations, honorifics and punctuation other than "%".
    """
    if word.pos in ("PUNCT", "SPACE", "PART", "DET", "CCONJ", "SCONJ", "AUX", "ADP") and word.lower == word.text:
        return word.text == "%" or word.text[-1].isdigit()  # "-5" may be tagged as punctuation
    is_function_word = word.lower in FUNCTION_WORDS and not (word.pos == "PROPN" and word.text != word.lower)
    if is_function_word or word.lower in lexicon.NEGATIONS or word.lower in lexicon.HONORIFICS:
        return False
    return word.text == "%" or any(map(str.isalnum, word.text))


def build_graph(tree: Node) -> SemanticGraph:
    """Convert a dependency tree to a semantic graph.

    Args:
        tree: The root of a commitment.

    Returns:
        The graph, with its nodes in word order.
    """
    graph = SemanticGraph(nodes=list(dict.fromkeys(filter(is_content_word, tree.list_words()))))
    graph.predicate = _add_subtree(graph, tree, None)
    return graph


def _add_subtree(
    graph: SemanticGraph, node: Node, controller: Word | None, *, negated: bool = False, uncertain: bool = False
) -> Word | None:
    """Add a subtree to `graph` and return its semantic head. `controller` fills an implicit or relative subject."""
    word, is_verb = node.word, node.word.pos in VERB_POS_TAGS
    if word.tag in _RELATIVE_PRONOUN_TAGS:
        return controller
    if not negated and node.find_child("conj"):
        graph.alternatives.update(_find_disjuncts(node))
    if is_verb and node.children:
        negated ^= grammar.is_negated(node)
        uncertain = uncertain or _is_uncertain_clause(node)
    if negated:
        graph.negated.add(word)
    if uncertain:
        graph.uncertain.add(word)
    head = word if is_content_word(word) else None
    if not node.children:
        return head

    links = _add_dependents(graph, node, controller, negated=negated, uncertain=uncertain)
    if head is None and links:
        # "Be" and "have" are not content words, so their arguments are linked to each other.
        head = next((argument for argument, role in links if role == IDENTITY), links[-1 if is_verb else 0][0])
        subject_role = IDENTITY if node.find_child("attr") else MODIFIER
        links = [(argument, subject_role if role == AGENT else role) for argument, role in links]
    graph.edges += [Edge(head, dependent, role) for dependent, role in links if head and dependent is not head]
    return head


def _add_dependents(
    graph: SemanticGraph, node: Node, controller: Word | None, *, negated: bool, uncertain: bool
) -> list[tuple[Word, str]]:
    """Add the subtrees of the node's dependents to `graph`, and return their semantic heads with their roles."""
    subject = grammar.find_subject(node)
    subject_head = _add_subtree(graph, subject, controller) if subject else controller
    verb_subject = subject_head if node.word.pos in VERB_POS_TAGS else None
    is_passive = node.find_child("nsubjpass", "auxpass", "agent") or (node.dep == "acl" and node.word.tag == "VBN")
    subject_role = PATIENT if is_passive else AGENT
    links = [(verb_subject, subject_role)] if verb_subject else []
    for child in node.children:
        if child is subject or child.dep == "punct":
            continue
        is_adnominal = child.dep in ("relcl", "acl")
        controller = node.word if is_adnominal and node.word.pos in NOMINAL_POS_TAGS else verb_subject
        is_negated, is_uncertain = _propagate_scope(node, child, negated=negated, uncertain=uncertain)
        for dependent, role in _assign_roles(node, child):
            if head := _add_subtree(graph, dependent, controller, negated=is_negated, uncertain=is_uncertain):
                if not is_adnominal or dependent.word.pos not in VERB_POS_TAGS or grammar.is_infinitive(dependent):
                    links.append((head, role))
                links += [(conjunct, role) for conjunct in _find_noun_conjuncts(dependent)]
    if subject and verb_subject:
        links += [(conjunct, subject_role) for conjunct in _find_noun_conjuncts(subject)]
    return links


def _is_uncertain_clause(clause: Node) -> bool:
    return grammar.is_hedged(clause) or grammar.is_condition_clause(clause) or grammar.is_conditional(clause)


def _find_disjuncts(node: Node) -> list[Word]:
    conjuncts, conjunctions = grammar.split_conjuncts(node)
    # In "$5m, or 2 cents a share", "or" introduces a restatement.
    is_numeric = any(conjunct.word.pos == "NUM" or conjunct.find_child("nummod") for conjunct in conjuncts)
    return [conjunct.word for conjunct in conjuncts] if "or" in conjunctions and not is_numeric else []


def _find_noun_conjuncts(node: Node) -> list[Word]:
    """Return the content words that are coordinated with a noun, without the noun itself."""
    conjuncts = (
        grammar.split_conjuncts(node)[0][1:] if node.word.pos in NOMINAL_POS_TAGS and node.find_child("conj") else []
    )
    return [conjunct.word for conjunct in conjuncts if is_content_word(conjunct.word)]


def _assign_roles(node: Node, child: Node) -> list[tuple[Node, str]]:
    """Return `child` with its semantic role or, if it is a preposition, its objects with theirs."""
    if child.dep in ("prep", "agent", "dative") and (objects := child.find_children("pobj", "pcomp", "prep")):
        role = AGENT if child.dep == "agent" else MODIFIER if child.word.lower == "of" else child.word.lower
        return [(dependent, role) for dependent in (*objects, *child.find_children("conj"))]
    is_list = child.dep == "appos" and (child.find_child("conj", "appos") or len(node.find_children("appos")) > 1)
    if is_list and child.word.pos == node.word.pos:
        return [(child, CONJUNCT)]  # a list that was parsed as an apposition
    if child.dep == "compound" and child.word.pos == node.word.pos == "PROPN" and child.word.entity == node.word.entity:
        return [(child, NAME)]
    precedes_name = child.dep in ("compound", "nmod") and node.word.entity == "PERSON" != child.word.entity
    is_title = precedes_name and lexicon.is_person(child.word)
    return [(child, IDENTITY if is_title else _ROLES.get(child.dep, MODIFIER))]


def _propagate_scope(node: Node, child: Node, *, negated: bool, uncertain: bool) -> tuple[bool, bool]:
    """Return whether `child` is negated and whether it is uncertain, from the same flags of its governor `node`."""
    lemma = node.word.lemma
    if child.dep in ("relcl", "appos", "conj", "advcl", *SUBJECT_DEPS):
        return False, child.dep == "conj" and uncertain
    if child.dep in ("xcomp", "ccomp", "acl", "pcomp", "prep", "dobj") and lemma in lexicon.NEGATIVE_PREDICATES:
        return not negated, uncertain or child.dep == "ccomp"
    if child.word.lower in ("without", "than", "instead") and child.find_child("pcomp"):
        return True, uncertain
    if child.dep == "xcomp" and lemma in lexicon.IMPLICATIVE:
        polarity = lexicon.IMPLICATIVE[lemma][negated]
        return polarity is False, uncertain or polarity is None
    if child.dep in ("xcomp", "ccomp"):
        return False, uncertain or lemma in lexicon.INTENSIONAL or (negated and lemma not in lexicon.FACTIVE)
    is_complement = child.dep in ("attr", "acomp", "dobj") or (child.dep == "prep" and lemma == "be")
    is_intensional = lemma in lexicon.INTENSIONAL and child in node.right
    return negated and is_complement and not is_content_word(node.word), uncertain or is_intensional
