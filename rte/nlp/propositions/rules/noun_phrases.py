"""Presuppositions of noun phrases: titles, epithets, possessives, locations, examples and nominalisations."""

from collections.abc import Iterator
from dataclasses import replace

from rte.nlp import grammar, lexicon
from rte.nlp.dependency_tree import NO_INDEX, Node, Word, make_prepositional_phrase
from rte.nlp.propositions.rules.base import DerivedTree
from rte.nlp.propositions.rules.supplements import make_location_clause
from rte.nlp.word_lists import make_word_set

_EVENT_CATEGORIES = ("noun.act", "noun.event", "noun.process")
_POSSESSOR_CATEGORIES = ("noun.person", "noun.group", "noun.animal", "noun.artifact")
_POSSESSION_CATEGORIES = (*_POSSESSOR_CATEGORIES, "noun.body", "noun.possession")
_INTENSIONAL_MODIFIERS = make_word_set("would alleged suspected possible potential future fake self")


def extract_presuppositions(noun: Node, *, asserted: bool) -> Iterator[DerivedTree]:
    """Extract what one noun phrase presupposes.

    Args:
        noun: Any node. Only common and proper nouns have results.
        asserted: Whether the enclosing clause is asserted, which a nominalised event requires.

    Yields:
        One clause per presupposition.
    """
    if noun.word.is_attached or any(child.word.text == "-" for child in noun.children):
        return  # the parser makes one half of a hyphenated word the head
    if noun.word.pos == "PROPN" and noun.dep != "compound":
        yield from _extract_place_of_origin(noun)
        if noun.left:
            yield from _extract_title(noun)
            yield from _extract_locations(noun)
    elif noun.word.pos == "NOUN":
        yield from _extract_examples(noun)
        yield from _extract_possession(noun)
        if asserted and (clause := _expand_nominalisation(noun)):
            yield DerivedTree("nominalisation", clause)


def _is_title(word: Word) -> bool:
    if word.lower in lexicon.HONORIFICS or word.tag not in ("NN", "NNP"):
        return False
    category = lexicon.get_category(word.lemma)
    if word.text.islower():
        return category in ("noun.person", "noun.group")
    return word.entity in ("", "ORG") and category == "noun.person" and lexicon.is_hyponym(word.lemma, "person.n.01")


def _extract_title(noun: Node) -> Iterator[DerivedTree]:
    """Handle "Foreign Minister Ana Ruiz" and "that idiot Smith", and fall back to an adjectival epithet."""
    premodifiers = [Node(node.word, node.dep) for child in noun.left for node in child.walk_in_order()]
    index = next((i for i in reversed(range(len(premodifiers))) if _is_title(premodifiers[i].word)), None)
    if index is None:
        yield from _extract_adjectival_epithet(noun)
        return
    modifiers, title, name_parts = premodifiers[:index], premodifiers[index].word, premodifiers[index + 1 :]
    is_in_entity_name = title.text.istitle() and noun.word.entity != ""
    if noun.word.entity != "PERSON" and (is_in_entity_name or title.is_attached or not name_parts):
        return  # "the 25-member European Union"
    if any(part.word.pos != "PROPN" and part.word.text != "-" for part in name_parts):
        return
    for node in modifiers:
        if node.dep == "cc" or node.word.entity in ("PERSON", "DATE") or node.word.lower in _INTENSIONAL_MODIFIERS:
            return
    name = Node(noun.word, "nsubj", [part.replace_dep("compound") for part in name_parts])
    rule = "epithet" if premodifiers[0].word.lower in ("that", "this") else "title"
    yield DerivedTree(rule, grammar.make_copular_clause(name, _build_title_phrase(title, modifiers)))


def _build_title_phrase(title: Word, modifiers: list[Node]) -> Node:
    """Build a flat noun phrase without its determiner, in lowercase unless it contains a name."""
    modifiers = [node for node in modifiers if node.dep != "det"]
    modifiers = [node if node.dep in ("case", "punct", "poss") else node.replace_dep("compound") for node in modifiers]
    if title.text.istitle() and all(node.word.entity in ("", "NORP") for node in modifiers):
        title = replace(title, text=title.lower, pos="NOUN", tag="NN")
        modifiers = [
            node if node.word.entity else node.replace_word(node.word.lower, node.word.tag) for node in modifiers
        ]
    return Node(title, "attr", modifiers)


def _extract_adjectival_epithet(noun: Node) -> Iterator[DerivedTree]:
    """Handle "the disgraced Smith"."""
    epithet = noun.find_child("amod")
    if epithet not in noun.left or epithet.children or (noun.word.entity, noun.word.tag) != ("PERSON", "NNP"):
        return
    if noun.find_child("det") and epithet.word.lower not in ("late", "former", "real", *_INTENSIONAL_MODIFIERS):
        name = Node(noun.word, "nsubj", noun.find_children("compound"))
        yield DerivedTree("epithet", grammar.make_clause(name, "be", epithet.replace_dep("acomp")))


def _extract_locations(noun: Node) -> Iterator[DerivedTree]:
    """Handle "Seattle-based Boeing" and "the Louvre in Paris"."""
    name = Node(noun.word, "nsubjpass", noun.find_children("compound"))
    for modifier in noun.find_children("amod"):
        location = modifier.find_child("npadvmod")
        if modifier.word.lower in ("based", "born") and location and location.word.entity == "GPE":
            prefix = grammar.make_passive_prefix(name, past=modifier.word.lower == "born")
            # Without an index, the two words are no longer attached to their hyphen.
            verb, location_word = (replace(node.word, index=NO_INDEX) for node in (modifier, location))
            in_location = make_prepositional_phrase("in", Node(location_word, "pobj", location.left))
            yield DerivedTree("place", Node(verb, "ROOT", prefix, [in_location]))
    for modifier in noun.find_children("prep"):
        location = modifier.find_child("pobj") if modifier.word.lower == "in" else None
        if location and location.word.entity == "GPE" and lexicon.is_location(noun.word):
            yield DerivedTree("place", make_location_clause(noun, grammar.strip_noun_phrase(location)))


def _extract_place_of_origin(noun: Node) -> Iterator[DerivedTree]:
    """Handle "David Vance of Portland". After a single name, the phrase is part of the name: "Joan of Arc"."""
    origin = grammar.find_prepositional_object(noun, "of") or grammar.find_prepositional_object(noun, "from")
    first_names = [part for part in noun.find_children("compound") if part.word.entity == "PERSON"]
    is_full_name = noun.word.entity == "PERSON" and first_names
    if is_full_name and origin and origin.word.entity == "GPE" and not origin.find_child("conj"):
        from_origin = make_prepositional_phrase("from", grammar.strip_noun_phrase(origin))
        yield DerivedTree("place", grammar.make_clause(Node(noun.word, "nsubj", first_names), "be", from_origin))


def _extract_examples(noun: Node) -> Iterator[DerivedTree]:
    """Handle "oil companies such as Shell and Total"."""
    preposition = noun.find_child("prep")
    examples = preposition.find_child("pobj") if preposition and preposition.has_child_word(("such",), "amod") else None
    if examples is None or noun.word.tag != "NNS" or noun.dep == "conj":
        return
    compounds = [part for part in noun.find_children("compound") if not part.children]
    hypernym = grammar.add_article(Node(noun.replace_word(noun.word.lemma, "NN").word, "attr", compounds))
    for example in grammar.split_conjuncts(examples)[0]:
        if example.word.tag == "NNP" and not example.find_child("appos"):
            yield DerivedTree("example", grammar.make_clause(grammar.strip_noun_phrase(example), "be", hypernym))


def _find_possessor(noun: Node) -> Node | None:
    possessor = noun.find_child("poss")
    if possessor is None or possessor.word.pos == "PRON" or lexicon.is_time(possessor.word):
        return None
    is_in_longer_name = possessor.find_child("conj", "cc") or (noun.left[1:] and noun.left[1].word.pos == "PROPN")
    return None if is_in_longer_name or grammar.is_quantified(possessor) else possessor.remove_by_dep("case")


def _extract_possession(noun: Node) -> Iterator[DerivedTree]:
    """Derive "Maria has a car" from "Maria's car"."""
    possessor = _find_possessor(noun)
    if not possessor or lexicon.get_category(noun.word.lemma) not in _POSSESSION_CATEGORIES or noun.find_child("prep"):
        return
    word = possessor.word
    if word.tag == "NNPS" and word.entity == "ORG":
        return  # "the Workers' party"
    if word.pos == "PROPN":
        can_possess = word.entity in ("ORG", "GPE") or (word.entity == "PERSON" and not possessor.find_child("det"))
    else:
        can_possess = lexicon.get_category(word.lemma) in _POSSESSOR_CATEGORIES
    if can_possess and not noun.contains_word(("own", "former", "late", "world")):
        possession = grammar.add_article(Node(noun.word, "dobj", noun.find_children("compound", "nummod")))
        yield DerivedTree("possessive", grammar.make_clause(possessor, "have", possession))


def derive_verb(noun: Word) -> Node | None:
    """Convert a deverbal noun to its verb: "destruction" to "destroyed".

    Args:
        noun: An event noun or an agent noun.

    Returns:
        A root in the past tense with the span of `noun`, or None if WordNet lists no related verb.
    """
    if not (lemma := lexicon.find_derived_form(noun.lemma, "n", "v")):
        return None
    text = grammar.inflect_lemma(lemma, "VBD")
    return Node(replace(noun, text=text, lemma=lemma, pos="VERB", tag="VBD", index=NO_INDEX), "ROOT")


def _expand_nominalisation(noun: Node) -> Node | None:
    """Derive "the army destroyed the bridge" from "the army's destruction of the bridge"."""
    lemma, theme = noun.word.lemma, grammar.find_prepositional_object(noun, "of", "agent")
    agent = _find_possessor(noun) or grammar.find_prepositional_object(noun, "by", "agent")
    is_event = lexicon.get_category(lemma) in _EVENT_CATEGORIES or (agent and lemma.endswith(("ion", "ment")))
    if not (is_event and grammar.is_definite(noun) and (verb := derive_verb(noun.word))):
        return None
    modifiers = [modifier.word for modifier in noun.find_children("amod")]
    is_hypothetical = any(word.tag == "VBN" or word.lower in _INTENSIONAL_MODIFIERS for word in modifiers)
    if is_hypothetical or lemma in lexicon.INTENSIONAL:
        return None
    if verb.word.lemma in lexicon.INTRANSITIVE:
        if (subject := theme or agent) and not (theme and agent) and subject.word.pos == "PROPN":
            return verb.add_children([grammar.to_subject_case(grammar.strip_noun_phrase(subject))])
    elif theme and agent and not lexicon.is_time(theme.word):
        subject = grammar.to_subject_case(grammar.strip_noun_phrase(agent))
        return verb.add_children([subject], [theme.replace_dep("dobj")])
    elif theme and theme.word.pos == "PROPN" and verb.word.lemma != lemma:
        prefix = grammar.make_passive_prefix(grammar.strip_noun_phrase(theme), past=True)
        return Node(grammar.inflect_verb(verb, "VBN"), "ROOT", prefix)
    return None
