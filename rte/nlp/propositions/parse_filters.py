"""Rejects derived trees that show signs of a parse error, because a false commitment is worse than a missing one."""

from collections.abc import Callable
from itertools import pairwise

from rte.nlp import grammar, lexicon, wordnet
from rte.nlp.dependency_tree import NOMINAL_POS_TAGS, SUBJECT_DEPS, VERB_POS_TAGS, Node
from rte.nlp.word_lists import ARTICLES, FUNCTION_WORDS, make_word_set

_CLAUSE_DEPS = ("relcl", "acl", "xcomp", "advcl", "ccomp")
_DITRANSITIVE_VERBS = lexicon.NAMING | make_word_set(
    "give award offer pay tell grant deny send show fine ask charge teach owe promise"
)


def make_tree_validator(sentence: Node) -> Callable[[Node], bool]:
    """Build a filter for the trees that are derived from one sentence.

    Args:
        sentence: The root of the original parse.

    Returns:
        A predicate that is True for a well-formed clause that splits no hyphenated word, name, sum or parenthetical.
    """
    required_neighbors, reordered_indices = [], set()
    for first, second in pairwise(sentence.list_words()):
        if second.index < first.index:  # the parse is non-projective, so linearization changes the word order
            reordered_indices.add(first.index)
        elif second.is_attached and "-" in (first.text, second.text):
            required_neighbors += [(first.index, second.index), (second.index, first.index)]
        elif first.entity == second.entity in ("PERSON", "MONEY") and second.pos not in ("PART", "PUNCT"):
            required_neighbors.append((first.index, second.index))
    parentheticals = _find_parentheticals(sentence)

    def is_valid_tree(tree: Node) -> bool:
        words = [node.word for node in tree.walk()]
        indices, tokens = {word.index for word in words}, [word.text for word in words]
        if any(index in indices and neighbor not in indices for index, neighbor in required_neighbors):
            return False
        if any(_splits_parenthetical(indices, parenthetical) for parenthetical in parentheticals):
            return False
        has_unclosed_parenthesis = tokens.count("(") > tokens.count(")")
        return not has_unclosed_parenthesis and reordered_indices.isdisjoint(indices) and _is_well_formed(tree)

    return is_valid_tree


def _find_parentheticals(sentence: Node) -> list[range]:
    """Return the token indices of each parenthetical, including its parentheses."""
    parentheticals, start = [], None
    for word in sorted(sentence.list_words(), key=lambda word: word.index):
        if word.text == "(":
            start = word.index
        elif word.text == ")" and start is not None:
            parentheticals.append(range(start, word.index + 1))
            start = None
    return parentheticals


def _splits_parenthetical(indices: set[int], parenthetical: range) -> bool:
    """Return whether `indices` includes only part of the parenthetical, and also tokens after it."""
    is_partial = not indices.isdisjoint(parenthetical[1:-1]) and not indices.issuperset(parenthetical)
    return is_partial and max(indices) > parenthetical.stop


def _is_well_formed(tree: Node) -> bool:
    subject = grammar.find_subject(tree)
    if subject is None or not grammar.is_clause(tree) or not _has_subject_agreement(tree, subject):
        return False
    if subject.word.lower in ("that", "which", "who") or tree.has_child_word(("which", "whom"), "dobj"):
        return False
    if tree.find_child("mark") or not tree.left or tree.left[0].word.tag == "WRB":
        return False
    is_passive_with_object = tree.find_child("auxpass") and tree.find_child("dobj")
    is_active_with_agent = subject.dep == "nsubj" and tree.find_child("agent")
    if is_active_with_agent or (is_passive_with_object and tree.word.lemma not in _DITRANSITIVE_VERBS):
        return False
    is_inverted_report = subject in tree.right and tree.find_child("ccomp") in tree.left
    if is_inverted_report or (subject.right and subject.right[-1].dep == "case") or _has_invalid_verb(tree):
        return False
    return not any(_has_tag_conflict(node) or _has_stranded_words(node) for node in tree.walk() if node.children)


def _has_invalid_verb(clause: Node) -> bool:
    """Detect a participle without its auxiliary, or a noun that was tagged as a verb."""
    word = clause.word
    is_bare_participle = word.tag == "VBN" and grammar.find_finite_verb(clause) is clause
    if is_bare_participle and not clause.find_child("dobj", "ccomp", "xcomp"):
        return True
    return not (word.lemma in FUNCTION_WORDS or word.pos == "AUX" or wordnet.get_senses(word.lemma, "v", max_senses=1))


def _has_stranded_words(node: Node) -> bool:
    """Detect dependents that belong to a constituent which a rule has removed."""
    if node.has_child_word((":",), "punct") or (node.find_child("mark") and node.word.pos not in VERB_POS_TAGS):
        return True
    if any(verb.word.tag == "VBD" and not grammar.find_subject(verb) for verb in node.find_children("advcl", "ccomp")):
        return True
    if node.find_child("preconj") and not any(descendant.dep == "conj" for descendant in node.walk()):
        return True
    for previous, child in pairwise((node, *node.right)):
        is_extra_noun = child.dep == "npadvmod" and node.word.pos in VERB_POS_TAGS and not lexicon.is_time(child.word)
        is_run_on = child.dep == "appos" and previous.dep != "punct" and child.walk_in_order()[0].dep != "punct"
        if (is_extra_noun or is_run_on) and child.has_child_word(ARTICLES, "det") and not child.find_child("nummod"):
            return True
    return False


def _has_subject_agreement(clause: Node, subject: Node) -> bool:
    verb = grammar.find_finite_verb(clause).word
    if verb.tag == "VBZ" or verb.lower == "was":
        is_coordination = subject.has_child_word(("and",), "cc") and not subject.find_children("cc")[0].word.entity
        return subject.word.tag != "NNS" and not is_coordination
    is_plural_verb = verb.tag == "VBP" or verb.lower == "were"
    return not (is_plural_verb and subject.word.tag in ("NN", "NNP") and not subject.right)


def _lacks_head_noun(adjective: Node) -> bool:
    """Detect "a chronic" and "the more convenient", which cannot stand alone as "the poor" and "a few" can."""
    is_indefinite = adjective.has_child_word(("a", "an"), "det") and adjective.word.lower != "few"
    return is_indefinite or bool(adjective.find_child("det") and adjective.find_child("advmod"))


def _has_tag_conflict(node: Node) -> bool:
    """Detect dependents that are unclassified, duplicated or inconsistent with the node's part of speech."""
    word, conjuncts = node.word, node.find_children("conj")
    has_duplicate_argument = len(node.find_children(*SUBJECT_DEPS)) > 1 or len(node.find_children("dobj")) > 1
    if has_duplicate_argument or node.find_child("dep", "meta", "intj"):
        return True
    if word.tag == "JJ" and node.dep == "pobj" and _lacks_head_noun(node):
        return True
    if not conjuncts and any(child.dep == "cc" for child in node.right):
        return True
    if word.pos in NOMINAL_POS_TAGS:
        if node.find_child("dobj", "nsubj", "nsubjpass", "aux", "auxpass", "agent") or node.dep in _CLAUSE_DEPS:
            return True
        has_stranded_preposition = any(not child.children for child in node.find_children("prep"))
        return has_stranded_preposition or any(conjunct.word.pos in VERB_POS_TAGS for conjunct in conjuncts)
    return word.pos in VERB_POS_TAGS and any(
        conjunct.word.pos in NOMINAL_POS_TAGS
        or (word.tag != "VBG" and grammar.find_finite_verb(conjunct).word.tag == "VBG")
        for conjunct in conjuncts
    )
