"""Analysis and construction of English clauses: tense, agreement, negation and noun phrases."""

import re
from functools import lru_cache

lazy from lemminflect import getInflection

from rte.nlp import lexicon
from rte.nlp.dependency_tree import SUBJECT_DEPS, VERB_POS_TAGS, Node, Word, make_leaf
from rte.nlp.word_lists import make_word_set

FINITE_TAGS = ("VBD", "VBZ", "VBP", "MD")
_AUXILIARY_DEPS = ("aux", "auxpass")
_VOWEL_SOUND_PATTERN = re.compile(r"(?!eu|uni[^n]|u\.|us\b|use|uk|one\b)[aeiou]|hon[eo]|hour|heir|8")
_NON_UNIQUE_NOUNS = make_word_set(
    "part member unit division subsidiary branch suburb resident native friend kind type form"
)
"""These take the indefinite article before "of": "a member of", but "the president of"."""
_ACCUSATIVE_FORMS = {"i": "me", "he": "him", "she": "her", "we": "us", "they": "them"}
_NOMINATIVE_FORMS = {accusative: nominative for nominative, accusative in _ACCUSATIVE_FORMS.items()} | {"me": "I"}


def find_subject(clause: Node) -> Node | None:
    """Find the subject of a clause.

    Args:
        clause: The head verb.

    Returns:
        The first nominal, clausal or expletive subject, or None.
    """
    return clause.find_child(*SUBJECT_DEPS)


def find_prepositional_object(node: Node, preposition: str, *deps: str) -> Node | None:
    """Find the object of a preposition.

    Args:
        node: The governor of the preposition.
        preposition: Its lowercase form.
        *deps: The dependency labels that it may have, in addition to "prep".

    Returns:
        The object of the first match, or None.
    """
    matches = (child for child in node.find_children("prep", *deps) if child.word.lower == preposition)
    return next((match.find_child("pobj") for match in matches), None)


def find_finite_verb(clause: Node) -> Node:
    """Find the verb that carries the tense.

    Args:
        clause: The head verb.

    Returns:
        The first auxiliary other than "to", or else `clause` itself.
    """
    return next((child for child in clause.left if child.dep in _AUXILIARY_DEPS and child.word.tag != "TO"), clause)


def is_clause(node: Node) -> bool:
    """Test whether a subtree can stand alone as a sentence.

    Args:
        node: Any node.

    Returns:
        True for a finite verb with a subject. A VBN without an auxiliary counts as a mistagged past tense.
    """
    verb = find_finite_verb(node)
    is_finite = verb.word.tag in FINITE_TAGS or (verb is node and node.word.tag == "VBN")
    return node.word.pos in VERB_POS_TAGS and is_finite and find_subject(node) is not None and not is_infinitive(node)


def is_infinitive(node: Node) -> bool:
    """Test for a to-infinitive.

    Args:
        node: Any node.

    Returns:
        True if the marker "to" precedes it.
    """
    return any(child.word.tag == "TO" and child.dep == "aux" for child in node.left)


def is_past(clause: Node) -> bool:
    """Test for past time reference.

    Args:
        clause: The head verb.

    Returns:
        True for the past tense and for the perfect.
    """
    verb = find_finite_verb(clause).word
    return verb.tag in ("VBD", "VBN") or (verb.lemma == "have" and verb is not clause.word)


def is_negated(clause: Node) -> bool:
    """Test for clausal negation. "Not only" and "not just" do not count.

    Args:
        clause: The head verb.

    Returns:
        True if a dependent is a negation, or an argument or adverb has "no" or "neither".
    """
    for child in clause.children:
        if child.word.lower in lexicon.NEGATIONS and child.dep != "cc":
            if not (child.word.lower == "not" and clause.has_child_word(("only", "just"), "advmod")):
                return True
        elif child.dep in (*SUBJECT_DEPS, "dobj", "attr", "advmod") and _has_negative_determiner(child):
            return True
    return False


def _has_negative_determiner(node: Node) -> bool:
    return node.has_child_word(("no", "neither"), "det", "preconj", "neg")


def is_conditional(clause: Node) -> bool:
    """Test for the consequent of a conditional.

    Args:
        clause: The head verb.

    Returns:
        True if one of its direct dependents is a condition.
    """
    return any(is_condition_clause(child) for child in clause.children if child.dep in ("advcl", "prep", "ccomp"))


def is_condition_clause(node: Node) -> bool:
    """Test for the condition of a conditional.

    Args:
        node: The head of a subordinate clause or prepositional phrase.

    Returns:
        True for "if ...", for inversion ("had she left") and for a non-past "when ...".
    """
    if node.word.lower in lexicon.CONDITION_MARKERS or node.has_child_word(lexicon.CONDITION_MARKERS, "mark"):
        return True
    if node.dep == "advcl" and node.left and node.left[0].word.lower in ("had", "should", "were"):
        return True
    return node.has_child_word(("when", "once", "whenever", "until"), "advmod", "mark") and not is_past(node)


def is_unconditional_statement(node: Node) -> bool:
    """Test whether a subtree is a declarative clause without a condition. It may be negated or hedged.

    Args:
        node: Any node.

    Returns:
        True for a finite clause that is neither a conditional nor a question.
    """
    return is_clause(node) and not is_conditional(node) and not node.has_child_word(("?",), "punct")


def is_hedged(clause: Node) -> bool:
    """Test whether a clause is marked as uncertain.

    Args:
        clause: The head verb.

    Returns:
        True if it has a modal or a hedging adverb, or is a question.
    """
    has_modal = clause.has_child_word(lexicon.MODALS, "aux")
    return has_modal or clause.has_child_word(lexicon.HEDGES, "advmod") or clause.has_child_word(("?",), "punct")


def is_asserted(clause: Node) -> bool:
    """Test whether a clause is a plain assertion, which stays true when a modifier is removed.

    Args:
        clause: The head verb.

    Returns:
        False if it is negated, hedged, conditional or imperative.
    """
    return not (is_negated(clause) or is_hedged(clause) or is_conditional(clause) or is_imperative(clause))


def is_imperative(clause: Node) -> bool:
    """Test for the imperative mood.

    Args:
        clause: The head verb.

    Returns:
        True for a root verb in its base form without a subject.
    """
    return clause.dep == "ROOT" and clause.word.tag == "VB" and find_subject(clause) is None


def is_quantified(noun: Node) -> bool:
    """Test whether removing a modifier of a noun is unsafe, as in "all students who cheated".

    Args:
        noun: The head of a noun phrase.

    Returns:
        True if it is a quantifier, or follows a quantifier, superlative or ordinal.
    """
    return noun.word.lower in lexicon.QUANTIFIERS or any(
        word.lower in lexicon.QUANTIFIERS or word.tag in ("JJS", "RBS") or word.entity == "ORDINAL"
        for child in noun.left
        for word in child.list_words()
    )


def is_definite(noun: Node) -> bool:
    """Test for a definite noun phrase.

    Args:
        noun: The head of the phrase.

    Returns:
        True for a proper noun, and for a noun with "the", a demonstrative or a possessor.
    """
    has_definite_determiner = noun.has_child_word(("the", "this", "that", "these"), "det")
    return noun.word.pos == "PROPN" or has_definite_determiner or bool(noun.find_child("poss"))


def is_plural(noun: Node) -> bool:
    """Test whether a noun phrase takes plural agreement.

    Args:
        noun: The head of the phrase.

    Returns:
        True for plural nouns and pronouns, numerals other than one, and coordinations.
    """
    word = noun.word
    return (
        word.tag == "NNS"
        or (word.tag == "NNPS" and word.entity in ("NORP", "EVENT"))
        or (word.pos == "NUM" and word.lower not in ("one", "1") and word.entity not in lexicon.TIME_ENTITY_TYPES)
        or word.lower in ("they", "we", "you", "these", "those")
        or bool(noun.find_child("conj"))
    )


@lru_cache(maxsize=20_000)
def inflect_lemma(lemma: str, tag: str) -> str:
    """Inflect a verb or an adjective.

    Args:
        lemma: The base form.
        tag: The Penn Treebank tag of the target form, such as "VBD".

    Returns:
        The inflected form, or `lemma` if there is none or the tag is of another part of speech.
    """
    return next(iter(getInflection(lemma, tag)), lemma) if tag.startswith(("VB", "JJ")) else lemma


def inflect_verb(verb: Node, tag: str) -> Word:
    """Inflect the head word of a clause.

    Args:
        verb: The head verb.
        tag: The Penn Treebank tag of the target form, such as "VBN".

    Returns:
        A new word with the original lemma, span and index.
    """
    return verb.replace_word(inflect_lemma(verb.word.lemma, tag), tag).word


def _conjugate_verb(verb: Node, subject: Node, *, past: bool) -> Node:
    plural, first_person = is_plural(subject), subject.word.lower == "i"
    tag = "VBD" if past else "VBP" if plural or first_person else "VBZ"
    if verb.word.lemma != "be":
        return verb.replace_word(inflect_lemma(verb.word.lemma, tag), tag)
    if past:
        return verb.replace_word("were" if plural else "was", tag)
    return verb.replace_word("am" if first_person else "are" if plural else "is", tag)


def make_clause(subject: Node, lemma: str, *complements: Node, past: bool = False) -> Node:
    """Build a finite clause.

    Args:
        subject: A noun phrase with any dependency label.
        lemma: The verb, which is inflected to agree with `subject`.
        *complements: The dependents that follow the verb, with their final labels.
        past: Whether to use the past tense instead of the present.

    Returns:
        The root of the clause.
    """
    ends_in_supplement = subject.right and subject.right[-1].dep in ("appos", "relcl")
    comma = [make_leaf(",", "PUNCT", "punct")] if ends_in_supplement and subject.has_child_word((",",), "punct") else []
    verb = _conjugate_verb(make_leaf(lemma, "AUX" if lemma == "be" else "VERB", "ROOT"), subject, past=past)
    return verb.add_children([to_subject_case(subject), *comma], complements)


def make_copular_clause(subject: Node, noun: Node, *, past: bool = False) -> Node:
    """Build a clause such as "Ruiz is a lawyer".

    Args:
        subject: A noun phrase with any dependency label.
        noun: The predicate nominal, which gets an article if it needs one.
        past: Whether to use the past tense instead of the present.

    Returns:
        The root of the clause.
    """
    return make_clause(subject, "be", add_article(noun).replace_dep("attr"), past=past)


def make_passive_prefix(subject: Node, *, past: bool) -> list[Node]:
    """Build the words that precede a passive participle, such as "the bridge was".

    Args:
        subject: The patient.
        past: Whether to use the past tense instead of the present.

    Returns:
        The subject and the auxiliary, as left dependents for the participle.
    """
    auxiliary = _conjugate_verb(make_leaf("be", "AUX", "auxpass"), subject, past=past)
    return [to_subject_case(subject, "nsubjpass"), auxiliary]


def to_subject_case(noun: Node, dep: str = "nsubj") -> Node:
    """Convert a noun phrase to a subject.

    Args:
        noun: The head of the phrase.
        dep: The new dependency label.

    Returns:
        The relabelled phrase, with a pronoun in the nominative.
    """
    return _inflect_pronoun(noun, _NOMINATIVE_FORMS).replace_dep(dep)


def to_object_case(noun: Node, dep: str = "dobj") -> Node:
    """Convert a noun phrase to an object.

    Args:
        noun: The head of the phrase.
        dep: The new dependency label.

    Returns:
        The relabelled phrase, with a pronoun in the accusative.
    """
    return _inflect_pronoun(noun, _ACCUSATIVE_FORMS).replace_dep(dep)


def _inflect_pronoun(noun: Node, forms: dict[str, str]) -> Node:
    form = forms.get(noun.word.lower)
    return noun.replace_word(form, "PRP") if form and noun.word.pos == "PRON" else noun


def make_finite(verb: Node, subject: Node, *, past: bool) -> Node:
    """Convert a non-finite clause to a main clause.

    Args:
        verb: An infinitive or a participle without a subject.
        subject: Its understood subject.
        past: Whether to use the past tense instead of the present.

    Returns:
        The root of the clause, which keeps the negation and the coordinated verbs.
    """
    markers = [node for node in verb.left if node.word.tag == "TO" or node.dep == "mark" or node.word.lower == "only"]
    verb = verb.remove_children(*markers)
    first_verb, negation = find_finite_verb(verb), verb.find_child("neg")
    verb = verb.replace_subtree(first_verb, _conjugate_verb(first_verb, subject, past=past)).remove_children(negation)
    verb = _conjugate_conjuncts(verb, first_verb.word.tag, subject, past=past)
    subject_dep = "nsubjpass" if verb.find_child("auxpass") else "nsubj"
    clause = verb.add_children([to_subject_case(subject, subject_dep)]).replace_dep("ROOT")
    return negate_clause(clause) if negation else clause


def _conjugate_conjuncts(verb: Node, tag: str, subject: Node, *, past: bool) -> Node:
    """Conjugate the coordinated verbs that have the non-finite `tag` and no auxiliary or subject."""
    for conjunct in verb.find_children("conj"):
        if conjunct.word.tag == tag and not conjunct.find_child(*_AUXILIARY_DEPS, *SUBJECT_DEPS):
            finite_verb = _conjugate_verb(conjunct, subject, past=past)
            verb = verb.replace_subtree(conjunct, _conjugate_conjuncts(finite_verb, tag, subject, past=past))
    return verb


def apply_agreement(clause: Node) -> Node:
    """Inflect the finite verb for the person and number of its subject.

    Args:
        clause: The head verb.

    Returns:
        The edited clause, or `clause` if the verb form does not mark agreement or the subject is absent or expletive.
    """
    verb, subject = find_finite_verb(clause), find_subject(clause)
    marks_agreement = verb.word.tag in ("VBZ", "VBP") or (verb.word.tag, verb.word.lemma) == ("VBD", "be")
    if subject is None or subject.dep == "expl" or not marks_agreement:
        return clause
    return clause.replace_subtree(verb, _conjugate_verb(verb, subject, past=verb.word.tag == "VBD"))


def add_do_support(clause: Node) -> Node:
    """Insert the auxiliary "do", for negation or inversion.

    Args:
        clause: The head verb.

    Returns:
        The edited clause, or `clause` if it has an auxiliary, the verb "be" or no subject.
    """
    subject = find_subject(clause)
    if find_finite_verb(clause) is not clause or clause.word.lemma == "be" or subject is None:
        return clause
    index = clause.left.index(subject) + 1 if subject in clause.left else 0
    auxiliary = _conjugate_verb(make_leaf("do", "AUX", "aux"), subject, past=is_past(clause))
    left = (*clause.left[:index], auxiliary, *clause.left[index:])
    return Node(clause.replace_word(clause.word.lemma, "VB").word, clause.dep, left, clause.right)


def negate_clause(clause: Node) -> Node:
    """Insert "not" after the finite verb.

    Args:
        clause: The head verb of an affirmative clause.

    Returns:
        The negated clause, with do-support if it needs it.
    """
    clause, negation = add_do_support(clause), make_leaf("not", "PART", "neg")
    if (finite_verb := find_finite_verb(clause)) is clause:
        return Node(clause.word, clause.dep, clause.left, (negation, *clause.right))
    index = clause.left.index(finite_verb) + 1
    return Node(clause.word, clause.dep, (*clause.left[:index], negation, *clause.left[index:]), clause.right)


def strip_noun_phrase(noun: Node) -> Node:
    """Remove the clauses, supplements and conjuncts of a noun phrase.

    Args:
        noun: The head of the phrase.

    Returns:
        The head with its determiner, premodifiers, numbers and of-phrases.
    """
    left = [child for child in noun.left if child.dep not in ("preconj", "advmod", "cc", "mark")]
    right = [child for child in noun.right if child.dep == "nummod" or (child.dep, child.word.lower) == ("prep", "of")]
    return Node(noun.word, noun.dep, left, right)


def add_article(noun: Node) -> Node:
    """Add "a", "an" or "the" to a bare singular noun phrase, such as a title or an appositive.

    Args:
        noun: The head of the phrase.

    Returns:
        A phrase that can follow "is". It is `noun` itself if no article is needed.
    """
    first_word = noun.list_words()[0]
    if noun.find_child("det", "poss", "nummod") or noun.word.tag not in ("NN", "NNP") or first_word.pos == "DET":
        return noun
    if noun.word.lower.endswith(("north", "south", "east", "west")) and not noun.left:
        return noun
    if (noun.has_child_word(("of",), "prep") and noun.word.lemma not in _NON_UNIQUE_NOUNS) or noun.word.pos == "PROPN":
        return noun.add_children([make_leaf("the", "DET", "det")])
    return noun.add_children([make_leaf("an" if _VOWEL_SOUND_PATTERN.match(first_word.lower) else "a", "DET", "det")])


def split_conjuncts(node: Node) -> tuple[list[Node], set[str]]:
    """Split a coordination.

    Args:
        node: The first conjunct, which heads the others.

    Returns:
        The conjuncts, each with the dependency label of `node`, and the lowercase conjunctions.
    """
    conjuncts, conjunctions, queue = [], set(), [node]
    for conjunct in queue:
        queue += conjunct.find_children("conj")
        markers = [child for child in conjunct.children if child.dep in ("cc", "preconj") or child.word.tag == "CC"]
        conjunctions |= {marker.word.lower for marker in markers}
        conjuncts.append(conjunct.remove_children(*conjunct.find_children("conj"), *markers).replace_dep(node.dep))
    return conjuncts, conjunctions
