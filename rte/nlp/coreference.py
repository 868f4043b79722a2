"""Rule-based coreference resolution for pronouns and short names. Ambiguous references stay unresolved."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from rte.nlp import grammar, lexicon, wordnet
from rte.nlp.dependency_tree import SUBJECT_DEPS, Node, Word, format_phrase, make_leaf
from rte.nlp.word_lists import make_word_set

PRONOUN_AGREEMENT_CLASSES = {
    **dict.fromkeys(("he", "him", "his"), "male"),
    **dict.fromkeys(("she", "her"), "female"),
    **dict.fromkeys(("it", "its"), "thing"),
    **dict.fromkeys(("they", "them", "their"), "plural"),
}
"""The agreement class of each third-person pronoun."""
_FEMALE_NOUNS = make_word_set(
    "mrs mrs. ms ms. miss lady queen woman girl mother wife sister daughter actress spokeswoman widow"
)
_MALE_NOUNS = make_word_set("mr mr. sir lord king man boy father husband brother son spokesman")
_ORGANIZATION_NOUNS = make_word_set(
    "company firm group organization organisation agency bank airline club team party corporation"
)
_MAIN_SUBJECT_SALIENCE, _SUBJECT_SALIENCE, _OBJECT_SALIENCE = 4, 3, 1
_MAX_PREVIOUS_MENTIONS = 30
_MAX_SENTENCE_DISTANCE = 2


@dataclass(frozen=True)
class _Mention:
    noun: Node
    sentence_index: int
    governor: Word
    salience: int


def find_antecedents(trees: Sequence[Node]) -> Iterator[dict[Node, Node]]:
    """Resolve the pronouns, surnames and descriptions such as "the company" in a text.

    Args:
        trees: The sentences in text order.

    Yields:
        For each sentence, a mapping from each resolved anaphor to its antecedent.
    """
    mentions: list[_Mention] = []
    full_names: dict[str, Node | None] = {}
    for sentence_index, tree in enumerate(trees):
        governors = {child: node for node in tree.walk() for child in node.children}
        antecedents: dict[Node, Node] = {}
        is_quoted = False  # a pronoun in direct speech may refer to something that the text never mentions
        for node in tree.walk_in_order():
            word, governor = node.word, governors.get(node, tree)
            is_quoted ^= word.text == '"'
            if word.pos == "PRON" and word.lower in PRONOUN_AGREEMENT_CLASSES:
                antecedent = None if is_quoted else _resolve_pronoun(node, governor, sentence_index, mentions)
            elif word.pos in ("NOUN", "PROPN") and node.dep not in ("compound", "nmod", "npadvmod", "amod"):
                antecedent = _resolve_surname(node, full_names) or _resolve_organization(node, sentence_index, mentions)
                if antecedent is None and word.entity == "PERSON":
                    _register_full_name(_extract_name(node), full_names)
            else:
                continue
            if antecedent:
                antecedents[node] = antecedent
            if antecedent or word.pos != "PRON":
                salience = _compute_salience(node, governor, tree)
                mention = _Mention(antecedent or shorten_antecedent(node), sentence_index, governor.word, salience)
                mentions = [*mentions[-_MAX_PREVIOUS_MENTIONS:], mention]
        yield antecedents


def _compute_salience(noun: Node, governor: Node, root: Node) -> int:
    dep = governor.dep if noun.dep == "appos" else noun.dep
    if dep in SUBJECT_DEPS:
        return _MAIN_SUBJECT_SALIENCE if governor is root else _SUBJECT_SALIENCE
    return _OBJECT_SALIENCE if dep in ("dobj", "poss") else 0


def _register_full_name(name: Node, full_names: dict[str, Node | None]) -> None:
    """Index a multi-word name by its surname. A surname that two people share maps to None."""
    registered = full_names.setdefault(name.word.text, name) if name.children else None
    if registered and registered.list_words()[0].text != name.list_words()[0].text:
        full_names[name.word.text] = None


def substitute_antecedents(node: Node, antecedents: Mapping[Node, Node]) -> Node:
    """Replace each resolved anaphor with its antecedent.

    Args:
        node: The root of a sentence or phrase.
        antecedents: The sentence's mapping from `find_antecedents`.

    Returns:
        The edited tree. The antecedent of a possessive pronoun gets the marker "'s".
    """
    resolved = node.replace_children([substitute_antecedents(child, antecedents) for child in node.children])
    if node not in antecedents:
        return resolved
    marker = [make_leaf("'s", "PART", "case", "POS")] if node.word.tag == "PRP$" else []
    return antecedents[node].replace_dep(node.dep).add_children(after=[*marker, *resolved.right])


def restore_pronouns(tree: Node, antecedents: Mapping[Node, Node], speaker: str) -> Node:
    """Undo the substitution of each antecedent that the clause has already mentioned, for display.

    Args:
        tree: A clause derived from the result of `substitute_antecedents`.
        antecedents: The mapping that was substituted.
        speaker: The source of a reported clause, which counts as a mention. Empty if there is none.

    Returns:
        The edited tree: "Ann sold Ann's car" becomes "Ann sold her car", and "Ann's car was sold" is unchanged.
    """
    anaphors = {(antecedent.word, anaphor.dep): anaphor for anaphor, antecedent in antecedents.items()}
    mentioned = {antecedent.word for antecedent in antecedents.values() if speaker.endswith(format_phrase(antecedent))}
    for node in tree.walk_in_order() if antecedents else ():
        anaphor = anaphors.get((node.word, node.dep))
        if anaphor is not None and node.word in mentioned:
            postmodifiers = [child for child in node.right if child.word.index > anaphor.word.index]
            tree = tree.replace_subtree(node, Node(anaphor.word, node.dep, anaphor.left, postmodifiers))
        mentioned.add(node.word)
    return tree


def _extract_name(node: Node) -> Node:
    parts = [child for child in node.left if child.dep == "compound" and child.word.entity == node.word.entity]
    return Node(node.word, node.dep, [part for part in parts if part.word.lower not in lexicon.HONORIFICS])


def shorten_antecedent(node: Node) -> Node:
    """Reduce a noun phrase to the form that a second mention would have.

    Args:
        node: The head of the first mention.

    Returns:
        A person's name if there is one, or else the core noun phrase with "the" for an indefinite article.
    """
    appositive = node.find_child("appos")
    if appositive and appositive.word.entity == "PERSON" and node.word.pos == "NOUN" and not node.find_child("conj"):
        return _extract_name(appositive)
    if node.find_child("conj") and node.dep in SUBJECT_DEPS:
        return node.remove_by_dep("relcl", "acl", "appos")
    is_full_name = node.word.entity == "PERSON" and _extract_name(node).children
    noun = _extract_name(node) if is_full_name else grammar.strip_noun_phrase(node)
    article = next((child for child in noun.left if child.word.lower in ("a", "an") and child.dep == "det"), None)
    return noun.replace_subtree(article, make_leaf("the", "DET", "det")) if article else noun


def _resolve_surname(node: Node, full_names: Mapping[str, Node | None]) -> Node | None:
    is_surname = node.word.pos == "PROPN" and all(child.word.lower in lexicon.HONORIFICS for child in node.left)
    return full_names.get(node.word.text) if is_surname else None


def _resolve_organization(node: Node, sentence_index: int, mentions: list[_Mention]) -> Node | None:
    """Resolve a bare "the company", if exactly one organization was a subject in this or the previous sentence."""
    if node.word.lower not in _ORGANIZATION_NOUNS:
        return None
    if [child.word.lower for child in node.children if child.dep != "case"] != ["the"]:
        return None
    recent = [mention for mention in mentions if sentence_index - mention.sentence_index < 2]
    subjects = [mention.noun for mention in recent if mention.salience >= _SUBJECT_SALIENCE]
    organizations = {noun.word.text: noun for noun in subjects if noun.word.entity == "ORG"}
    return organizations.popitem()[1] if len(organizations) == 1 else None


def is_dummy_pronoun(pronoun: Node, verb: Node) -> bool:
    """Test for a pleonastic "it".

    Args:
        pronoun: Any pronoun.
        verb: Its governor.

    Returns:
        True for the "it" of extraposition ("it is clear that ...") and of weather verbs ("it rains").
    """
    if pronoun.word.lower != "it":
        return False
    can_extrapose = verb.word.lemma in ("be", "seem", "appear", "take", "make", "become") or pronoun.dep == "nsubjpass"
    predicates = (verb, *verb.find_children("acomp", "attr"))
    has_clause = any(predicate.find_child("ccomp", "xcomp", "advcl", "relcl") for predicate in predicates)
    return (can_extrapose and has_clause) or lexicon.get_category(verb.word.lemma, "v") == "verb.weather"


def _resolve_pronoun(pronoun: Node, governor: Node, sentence_index: int, mentions: list[_Mention]) -> Node | None:
    """Return the antecedent, or None if it is ambiguous: a false commitment is worse than a missing one."""
    agreement_class, is_subject = PRONOUN_AGREEMENT_CLASSES[pronoun.word.lower], pronoun.dep in SUBJECT_DEPS
    is_contracted = is_subject and grammar.find_finite_verb(governor).word.text.startswith("'")
    if is_contracted or is_dummy_pronoun(pronoun, governor):
        return None
    candidates = [
        mention
        for mention in mentions
        if sentence_index - mention.sentence_index <= _MAX_SENTENCE_DISTANCE
        and _matches_agreement_class(mention.noun, agreement_class)
        and (pronoun.dep == "poss" or mention.governor is not governor.word)  # in "Ann saw her", "her" is not Ann
    ]
    if not candidates:
        return None
    best = max(reversed(candidates), key=lambda mention: mention.salience + 2 * mention.sentence_index)
    competitors = [
        mention
        for mention in candidates
        if mention.noun.word.lemma != best.noun.word.lemma and mention.sentence_index >= best.sentence_index
        if mention.governor is not best.noun.word  # "Ann, the mayor" is one person
    ]
    is_same_sentence, is_main_subject = best.sentence_index == sentence_index, best.salience == _MAIN_SUBJECT_SALIENCE
    if agreement_class in ("male", "female"):
        is_only_subject = is_main_subject and all(mention.salience < _SUBJECT_SALIENCE for mention in competitors)
        # In "As a member of the Guard, he ...", the noun phrase describes the pronoun and is not its antecedent.
        is_description = is_same_sentence and is_subject and not best.salience and best.noun.word.pos != "PROPN"
        is_reliable = (not competitors or (is_subject and is_only_subject)) and not is_description
    else:  # "it" and "they" agree with too many nouns, so only a subject is resolved, and only to a subject
        is_reported = is_same_sentence and governor.dep == "ccomp" and best.governor.lemma in lexicon.REPORTING_VERBS
        is_topic = not is_same_sentence and governor.dep == "ROOT" and is_main_subject
        is_reliable = is_subject and best.salience >= _SUBJECT_SALIENCE and (is_reported or is_topic or not competitors)
    if not is_reliable or grammar.is_quantified(best.noun) or len(best.noun.list_words()) > 8:
        return None
    return best.noun.remove_by_dep("case")


def _matches_agreement_class(noun: Node, agreement_class: str) -> bool:
    word = noun.word
    if grammar.is_plural(noun):
        return agreement_class == "plural"
    if agreement_class == "plural":
        return word.tag == "NNPS"
    is_person = lexicon.is_person(word) and word.entity in ("PERSON", "")
    if agreement_class == "thing":
        return not is_person and not lexicon.is_time(word)
    opposite_gender_nouns = _FEMALE_NOUNS if agreement_class == "male" else _MALE_NOUNS
    is_bare_name = word.pos == "PROPN" and not noun.find_child("det") and not wordnet.get_entries(word.lower)
    return (is_person or (is_bare_name and noun.dep in SUBJECT_DEPS)) and not noun.contains_word(opposite_gender_nouns)
