"""Rules for supplements: appositives, relative clauses and parentheticals, which survive negation and conditionals.

The host of a supplement is the noun or clause that it modifies.
"""

from collections.abc import Iterator
from itertools import pairwise

from rte.nlp import grammar, lexicon
from rte.nlp.dependency_tree import (
    NOMINAL_POS_TAGS,
    SUBJECT_DEPS,
    VERB_POS_TAGS,
    Node,
    make_leaf,
    make_prepositional_phrase,
)
from rte.nlp.propositions.rules.base import DerivedTree
from rte.nlp.word_lists import ARTICLES, make_word_set

_MAX_HOST_DISTANCE = 5
"""In tokens, from the end of the host to the start of its supplement."""
_RELATIVE_PRONOUNS = make_word_set("who whom which that")
_ABSTRACT_CATEGORIES = ("noun.act", "noun.event", "noun.communication", "noun.time", "noun.state", "noun.quantity")
_ANIMATE_CATEGORIES = ("", "noun.person", "noun.group", "noun.animal", "noun.Tops")
"""A word that is not in WordNet has the category "", and may be a person."""
_SENTENTIAL_RELATIVE_VERBS = make_word_set(
    "mean demonstrate show suggest indicate prompt result happen occur explain surprise"
)
_EVALUATIVE_ADVERBS = make_word_set(
    "fortunately unfortunately luckily sadly surprisingly amazingly ironically remarkably strangely oddly "
    "interestingly regrettably tragically curiously importantly"
)


def extract_supplements(tree: Node) -> Iterator[DerivedTree]:
    """Split a sentence into its main clause and its supplements, at any depth.

    Args:
        tree: The root of a commitment.

    Yields:
        The main clause if it is a finite clause, then each supplement as a clause. Nothing if there is no supplement.
    """
    supplements: list[DerivedTree] = []
    main_clause = _strip_supplements(tree, supplements, asserted=True)
    if main_clause is not tree and grammar.is_clause(main_clause):
        yield DerivedTree("main clause", _remove_closing_comma(main_clause))
    yield from supplements


def _remove_closing_comma(clause: Node) -> Node:
    """Remove the comma that closed the subject's supplement. It depends on the verb, so it was not removed with it."""
    for subject, comma in pairwise(clause.left):
        if subject.dep in SUBJECT_DEPS and comma.word.text == "," and not subject.contains_word((",",)):
            return clause.remove_children(comma)
    return clause


def _strip_supplements(
    node: Node,
    results: list[DerivedTree],
    *,
    asserted: bool,
    outer_noun: Node | None = None,
    referent: Node | None = None,
) -> Node:
    """Return the tree without its supplements, and append them to `results` as clauses.

    Args:
        node: The root of the subtree.
        results: The output list.
        asserted: Whether the enclosing clauses are plain assertions.
        outer_noun: A competing host above `node`, such as "event" in "an event in Siberia, known as ...".
        referent: The name that `node` is predicated of, such as "Ann" in "Ann is a lawyer who ...".
    """
    word = node.word
    if not node.children or (word.lemma in lexicon.NAMING and node.find_child("dobj") and not node.find_child("oprd")):
        return node  # in "declared Ruiz the winner", the object predicate is parsed as an appositive
    asserted = asserted and _is_veridical_context(node)
    for child in node.children:
        derived = None
        if word.pos in NOMINAL_POS_TAGS and child.dep in ("appos", "relcl", "acl") and child in node.right:
            if not (outer_noun and _can_modify_outer_noun(child, outer_noun, node)):
                derived = _expand_noun_supplement(node, child, asserted=asserted, referent=referent)
        elif node.dep == "ROOT" and child.dep in ("advmod", "advcl", "prep", "cc") and grammar.is_clause(node):
            derived = _expand_clause_supplement(node, child)
        if derived or (node.dep == "ROOT" and _is_initial_connective(node, child)):
            results += [derived] if derived else []
            remainder = node.remove_children(child)
            if derived and child.dep == "appos" and _is_name(child) and not _is_name(node) and derived.rule != "place":
                # The main clause of "The capital, Oslo, flooded" is "Oslo flooded".
                name = grammar.strip_noun_phrase(child).replace_dep(node.dep)
                remainder = name.add_children(after=remainder.find_children("case", "cc", "conj", "relcl"))
            return _strip_supplements(remainder, results, asserted=asserted, outer_noun=outer_noun, referent=referent)
    outer_nouns = {"prep": node if word.pos in NOMINAL_POS_TAGS else None, "pobj": outer_noun}
    subject = node.find_child("nsubj") if asserted and word.lemma == "be" else None
    referents = {"attr": subject} if subject and subject.word.pos == "PROPN" else {}
    children = [
        _strip_supplements(
            child, results, asserted=asserted, outer_noun=outer_nouns.get(child.dep), referent=referents.get(child.dep)
        )
        for child in node.children
    ]
    return node.replace_children(children)


def _is_veridical_context(node: Node) -> bool:
    """Return whether the dependents of `node` can be taken to denote actual entities and events."""
    if node.word.lemma in lexicon.NONVERIDICAL or (node.dep == "prep" and node.word.lower in ("as", "like")):
        return False  # "portrayed as men who ..."
    if node.word.pos not in VERB_POS_TAGS:
        return True
    is_future = node.has_child_word(("will", "shall"), "aux")  # "a driver who has drunk will be fined"
    return node.dep not in ("xcomp", "ccomp", "pcomp", "advcl") and not is_future and grammar.is_asserted(node)


def _is_initial_connective(clause: Node, child: Node) -> bool:
    """Detect a sentence-initial "However" or "But", which is removed and has no commitment."""
    is_connective = child.dep in ("advmod", "cc") and not child.children and child.word.lower in lexicon.CONNECTIVES
    return is_connective and child in clause.left[:1] and grammar.is_clause(clause)


def _can_modify_outer_noun(supplement: Node, outer_noun: Node, noun: Node) -> bool:
    if supplement.dep == "appos":
        return False
    if supplement.has_child_word(("who", "whom"), *SUBJECT_DEPS, "dobj"):
        return lexicon.is_person(outer_noun.word)
    return not lexicon.is_person(outer_noun.word) and (lexicon.is_location(noun.word) or supplement.dep == "acl")


def _is_name(node: Node) -> bool:
    is_description = node.has_child_word(("of",), "prep") or node.has_child_word(("a", "an"), "det")
    return node.word.pos == "PROPN" and not is_description


def _is_delimited(host: Node, child: Node) -> bool:
    """Return whether a comma, bracket or dash separates `child` from its host."""
    siblings = host.left if child in host.left else host.right
    index = siblings.index(child)
    neighbors = siblings[index + 1 : index + 2] if siblings is host.left else siblings[max(index - 1, 0) : index]
    return any(node.word.text in (",", "(", "--", "-", "—", "–") for node in (*neighbors, child.walk_in_order()[0]))


def _find_preceding_punctuation(noun: Node, child: Node) -> str:
    preceding = noun.right[: noun.right.index(child)]
    return next((sibling.word.text for sibling in reversed(preceding) if sibling.dep == "punct"), "")


def _expand_noun_supplement(noun: Node, child: Node, *, asserted: bool, referent: Node | None) -> DerivedTree | None:
    """Convert an appositive, relative clause or participle to a main clause. Return None if that is unsafe."""
    host, word = grammar.strip_noun_phrase(noun), noun.word
    has_quantifier = word.lower in lexicon.QUANTIFIERS or host.has_child_word(lexicon.QUANTIFIERS, "det")
    if has_quantifier or word.entity in lexicon.TIME_ENTITY_TYPES:
        return None
    # An attachment is unreliable in a hyphenated word, over a long distance, and across a colon or a semicolon.
    distance = child.list_words()[0].index - max(host_word.index for host_word in host.list_words())
    has_colon = _find_preceding_punctuation(noun, child) in (":", ";") or child.contains_word((":", ";"))
    if word.is_attached or distance > _MAX_HOST_DISTANCE or has_colon:
        return None
    if child.dep == "appos":
        return _expand_appositive(noun, child)
    if grammar.is_infinitive(child) or word.pos == "PRON" or child.word.pos not in VERB_POS_TAGS:
        return None
    if not _is_delimited(noun, child) and not (asserted and _is_specific_host(noun, child, referent)):
        return None
    if child.dep == "acl":
        return _expand_participle(noun, child) if asserted or grammar.is_definite(noun) else None
    if _has_other_antecedent(child, noun):
        return None
    antecedent = referent if referent and not noun.find_child("prep") else noun
    clause = _fill_relative_gap(child, grammar.strip_noun_phrase(antecedent))
    return DerivedTree("relative clause", clause) if clause else None


def _is_specific_host(noun: Node, clause: Node, referent: Node | None) -> bool:
    """Return whether a restrictive clause unambiguously describes specific entities, so that it holds on its own."""
    if noun.dep == "pobj" and clause.dep == "acl" and not _is_name(noun):
        return False  # in "a letter to the editor written by Ann", the clause may modify either noun
    if noun.word.tag == "NNS" and not noun.find_child("det", "poss", "nummod"):
        return False  # "people convicted of it are jailed" is generic
    is_specific = referent is not None or grammar.is_definite(noun) or grammar.is_past(clause)
    return is_specific and not grammar.is_quantified(noun)


def _expand_participle(noun: Node, participle: Node) -> DerivedTree | None:
    word, host = participle.word, grammar.strip_noun_phrase(noun)
    if word.lemma in lexicon.NAMING or word.tag not in ("VBN", "VBG") or not participle.right:
        return None
    if participle.find_child(*SUBJECT_DEPS, "aux", "auxpass", "mark"):
        return None
    if noun.word.pos == "NOUN" and any(phrase.word.index < word.index for phrase in noun.find_children("prep")):
        return None  # in "the hosts of the fair, planned for May", it may modify the nearer noun
    if word.tag == "VBN":
        prefix = grammar.make_passive_prefix(host, past=True)
        return DerivedTree("participle", participle.add_children(prefix).replace_dep("ROOT"))
    if noun.dep == "dobj" and noun.find_child("poss"):
        return None  # in "used their rights passing through", the participle modifies the subject
    return DerivedTree(
        "participle", grammar.make_finite(participle, host, past=word.lemma not in lexicon.STATIVE_VERBS)
    )


def _has_other_antecedent(relative: Node, noun: Node) -> bool:
    """Return whether a relative clause may modify something other than `noun`: an event, a list or an earlier noun."""
    word, host = noun.word, grammar.strip_noun_phrase(noun)
    disagreeing_verbs = ("is", "was", "has") if grammar.is_plural(host) else ("are", "were", "have")
    has_relative_subject = relative.has_child_word(_RELATIVE_PRONOUNS, *SUBJECT_DEPS)
    if has_relative_subject and grammar.find_finite_verb(relative).word.lower in disagreeing_verbs:
        return True
    category = lexicon.get_category(word.lemma)
    if relative.has_child_word(("who",), *SUBJECT_DEPS):
        is_animate = category in _ANIMATE_CATEGORIES or lexicon.is_hyponym(word.lemma, "person.n.01")
        can_be_animate = is_animate or word.pos in ("PROPN", "NUM")
        return not can_be_animate or (lexicon.is_location(word) and noun.dep == "pobj")
    if relative.has_child_word(("which",), *SUBJECT_DEPS) and category == "noun.person" and noun.dep == "pobj":
        return True
    if not _is_delimited(noun, relative):
        return grammar.is_hedged(relative) or word.lemma in ("way", "manner", "extent", "amount", "degree")
    can_be_sentential = noun.dep not in SUBJECT_DEPS and relative.has_child_word(("which",), "nsubj")
    return can_be_sentential and (bool(noun.find_child("conj")) or relative.word.lemma in _SENTENTIAL_RELATIVE_VERBS)


def _expand_appositive(noun: Node, appositive: Node) -> DerivedTree | None:
    host, word = grammar.strip_noun_phrase(noun), appositive.word
    if word.pos == "NUM" and not appositive.children:
        return _expand_age(noun, appositive)
    if _has_type_mismatch(noun, appositive) or _is_list_item(noun, appositive) or _is_misattached(noun, appositive):
        return None
    is_abbreviation = _is_abbreviation(appositive, host)
    if _is_name(noun) and _is_name(appositive):
        if word.entity == "GPE" and lexicon.is_location(noun.word):
            return DerivedTree("place", make_location_clause(noun, appositive.remove_by_dep("relcl", "acl")))
        if not is_abbreviation:
            return None
    if is_abbreviation:
        expansion = make_prepositional_phrase("for", host)
        return DerivedTree("appositive", grammar.make_clause(grammar.strip_noun_phrase(appositive), "stand", expansion))
    if not _is_name(appositive):
        return DerivedTree("appositive", grammar.make_copular_clause(host, appositive))
    if noun.has_child_word(("that", "this"), "det") and not _is_delimited(noun, appositive):
        epithet = host.remove_children(host.find_child("det"))
        return DerivedTree("epithet", grammar.make_copular_clause(appositive, epithet))
    description = noun.remove_by_dep("appos", "relcl", "conj", "cc", "case")
    return DerivedTree("appositive", grammar.make_copular_clause(appositive, description))


def _expand_age(noun: Node, numeral: Node) -> DerivedTree | None:
    """Derive "Ruiz is 45 years old" from "Ruiz, 45"."""
    text = numeral.word.text
    if not (lexicon.is_person(noun.word) and text.isdecimal() and int(text) < 120 and _is_delimited(noun, numeral)):
        return None
    years = make_leaf("years", "NOUN", "npadvmod", "NNS", "year").add_children([numeral.replace_dep("nummod")])
    age = make_leaf("old", "ADJ", "acomp").add_children([years])
    return DerivedTree("appositive", grammar.make_clause(grammar.strip_noun_phrase(noun), "be", age))


def _has_type_mismatch(noun: Node, appositive: Node) -> bool:
    """Return whether the part of speech, semantic type or number of the two phrases rules out coreference."""
    head, word = noun.word, appositive.word
    if word.pos not in ("NOUN", "PROPN") and not (word.pos == "NUM" and appositive.has_child_word(("of",), "prep")):
        return True
    if word.entity in lexicon.TIME_ENTITY_TYPES or head.pos == "NUM" or head.entity in ("MONEY", "PERCENT"):
        return True
    if (lexicon.is_location(head) or (head.entity == "ORG" and noun.dep == "pobj")) and lexicon.is_person(word):
        return True
    for first, second in ((noun, appositive), (appositive, noun)):
        if _is_person_name(first) and not lexicon.is_person(second.word) and word.pos != "NUM":
            return True
        is_abstract = second.word.pos == "NOUN" and lexicon.get_category(second.word.lemma) in _ABSTRACT_CATEGORIES
        if first.word.entity == "GPE" and is_abstract:
            return True
    if not _is_name(noun) and not _is_name(appositive):
        if grammar.is_plural(noun) != grammar.is_plural(appositive) or not appositive.has_child_word(ARTICLES, "det"):
            return True
    elif head.tag == "NNS" and _is_name(appositive) and not grammar.is_plural(appositive):
        return True  # the name belongs to a nearer noun
    return head.tag == "NNP" and word.tag == "NNS" and not noun.find_child("conj")


def _is_person_name(node: Node) -> bool:
    return node.word.entity == "PERSON" and _is_name(node)


def _is_role_noun(node: Node) -> bool:
    return node.word.entity != "PERSON" and lexicon.is_person(node.word)


def _is_list_item(noun: Node, appositive: Node) -> bool:
    """Return whether the supposed appositive continues a list, as "zinc" does in "iron, vitamin K, zinc and salt"."""
    host_conjuncts, conjuncts = noun.find_children("conj"), appositive.find_children("conj")
    if len(grammar.split_conjuncts(appositive)[0]) > 2 or (conjuncts and _is_name(noun) == _is_name(appositive)):
        return True
    if _is_name(noun) and _is_name(appositive) and (host_conjuncts or len(noun.find_children("appos")) > 1):
        return True
    if noun.word.tag == "NN" and not host_conjuncts and _is_name(appositive) and conjuncts:
        return True
    if _is_person_name(noun) and (conjuncts or host_conjuncts) and appositive.find_child("poss"):
        return True  # "Ruiz, his wife and two others"
    if any(node.word.pos != "NOUN" and not _is_role_noun(node) for node in conjuncts) and not grammar.is_plural(noun):
        return True  # "Acme, the steel group, and Bolt"
    if noun.dep == "pobj" and any(node.has_child_word(("a", "an"), "det") for node in (*host_conjuncts, *conjuncts)):
        return True  # "the murders of Galan, an officer, and a judge"
    is_bare_noun = appositive.word.pos == "NOUN" and not appositive.children
    follows_conjunct = noun.dep == "conj" and not appositive.find_child("det", "poss")
    return (is_bare_noun or follows_conjunct) and not lexicon.is_person(appositive.word)


def _is_misattached(noun: Node, appositive: Node) -> bool:
    """Return whether the supposed appositive has another function, or belongs to another noun."""
    head, word = noun.word, appositive.word
    is_parenthesized = _find_preceding_punctuation(noun, appositive) == "("
    is_abbreviation = _is_abbreviation(appositive, grammar.strip_noun_phrase(noun))
    has_determiner = appositive.find_child("det", "poss")
    if word.text.isupper() and (not word.text.isalpha() or (is_parenthesized and not is_abbreviation)):
        return True  # a code, or the abbreviation of a nearer name
    if appositive.has_child_word(("notably", "particularly", "especially", "mostly", "mainly"), "advmod"):
        return True  # an example
    if appositive.find_child("nummod") and (is_parenthesized or not _is_delimited(noun, appositive)):
        return True  # "Dollars 858m", or the same quantity in another unit
    if head.entity == "GPE" and not has_determiner and appositive.list_words()[0].entity == "GPE":
        return word.entity != "GPE"  # "Yeonggwang, South Jeolla province"
    if _is_name(appositive) and is_parenthesized and not word.text.isupper():
        return True  # a citation or an address
    affiliations = [phrase.find_child("pobj") for phrase in noun.find_children("prep") if phrase.word.lower == "of"]
    if head.pos == "PROPN" and any(affiliation and affiliation.word.pos == "PROPN" for affiliation in affiliations):
        # In "Silva of EcoCiencia, a research group", the appositive describes the nearer name or continues a list.
        return not (lexicon.is_person(word) or is_abbreviation)
    if head.pos == word.pos == "PROPN" and not head.entity and not has_determiner:
        return lexicon.is_person(head) and word.entity != "PERSON"  # "President, Member of Congress"
    return head.lemma in ("name", "title", "word", "term") and not _is_delimited(noun, appositive)


def _is_abbreviation(appositive: Node, host: Node) -> bool:
    initials = "".join(word.text[0].upper() for word in host.list_words() if word.pos != "DET")
    return appositive.word.text.isupper() and len(initials) > 1 and appositive.word.text[0] == initials[0]


def make_location_clause(noun: Node, location: Node) -> Node:
    """Build a clause such as "the Louvre is located in Paris".

    Args:
        noun: The subject. Its clauses, supplements and conjuncts are removed.
        location: The noun phrase that follows "in".

    Returns:
        The root of the clause.
    """
    verb = make_leaf("located", "VERB", "ROOT", "VBN", "locate")
    prefix = grammar.make_passive_prefix(grammar.strip_noun_phrase(noun), past=False)
    return verb.add_children(prefix, [make_prepositional_phrase("in", location)])


def _fill_relative_gap(clause: Node, host: Node) -> Node | None:
    """Convert a relative clause to a main clause with `host` in the gap. Return None if the gap is not found."""
    if not grammar.is_clause(clause):
        return None
    clause = clause.replace_dep("ROOT")
    if any(node.find_child("relcl") for node in clause.walk()) and clause.left[0].dep not in SUBJECT_DEPS:
        return None  # the host would be inserted into the nested clause
    is_location = lexicon.is_location(host.word) or lexicon.get_category(host.word.lemma) == "noun.location"
    is_coordinated = clause.find_child("conj")
    for child in clause.left:
        text, pronoun = child.word.lower, child.find_child("poss", "pobj")
        if text in _RELATIVE_PRONOUNS and child.dep in SUBJECT_DEPS:
            return clause.replace_subtree(child, host)
        if text in _RELATIVE_PRONOUNS and child.dep == "dobj":
            remainder = clause.remove_children(child)
            return Node(clause.word, "ROOT", remainder.left, (host.replace_dep("dobj"), *remainder.right))
        if text == "where" and is_location and not is_coordinated:
            return clause.remove_children(child).add_children(after=[make_prepositional_phrase("in", host)])
        if pronoun and pronoun.word.lower == "whose" and child.dep in SUBJECT_DEPS:
            return clause.replace_subtree(pronoun, host.add_children(after=[make_leaf("'s", "PART", "case", "POS")]))
        is_pied_piped = child.dep == "prep" and pronoun and pronoun.word.lower in _RELATIVE_PRONOUNS  # "in which"
        if pronoun and is_pied_piped and host.left and not is_coordinated:
            return clause.remove_children(child).add_children(after=[child.replace_subtree(pronoun, host)])
    return None


def _expand_clause_supplement(clause: Node, child: Node) -> DerivedTree | None:
    """Convert "Fortunately, ...", "As president, ..." or "As expected, ..." to a main clause."""
    word, dummy_subject = child.word, make_leaf("it", "PRON", "nsubj")
    is_evaluative = child.dep in ("advmod", "cc") and not child.children and word.lower in _EVALUATIVE_ADVERBS
    if is_evaluative and (adjective := lexicon.find_derived_form(word.lower, "r", "a")):
        complements = make_leaf(adjective, "ADJ", "acomp"), _to_that_clause(clause.remove_children(child))
        return DerivedTree("parenthetical adverb", grammar.make_clause(dummy_subject, "be", *complements))
    if not (_is_delimited(clause, child) and grammar.is_asserted(clause)):
        return None
    subject, role = grammar.find_subject(clause), child.find_child("pobj")
    is_fronted_as = child.dep == "prep" and word.lower == "as" and child in clause.left
    if is_fronted_as and subject and role and lexicon.is_person(role.word):
        person = grammar.strip_noun_phrase(subject)
        return DerivedTree("as-clause", grammar.make_copular_clause(person, role, past=grammar.is_past(clause)))
    is_as_clause = child.dep == "advcl" and child.has_child_word(("as",), "mark")
    has_complement = child.find_child("dobj", "ccomp", "xcomp", "conj", "prt")
    if is_as_clause and word.lemma in lexicon.CLAUSE_TAKING and not has_complement:
        matrix = child.remove_children(child.find_child("mark")).replace_dep("ROOT")
        prefix = [] if grammar.find_subject(matrix) else grammar.make_passive_prefix(dummy_subject, past=True)
        return DerivedTree("as-clause", matrix.add_children(prefix, [_to_that_clause(clause.remove_children(child))]))
    return None


def _to_that_clause(clause: Node) -> Node:
    return clause.add_children([make_leaf("that", "SCONJ", "mark")]).replace_dep("ccomp")
