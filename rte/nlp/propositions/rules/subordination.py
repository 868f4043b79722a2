"""Rules for subordinate clauses. The governing word determines whether a subordinate clause is entailed."""

from collections.abc import Iterator

from rte.nlp import grammar, lexicon
from rte.nlp.dependency_tree import VERB_POS_TAGS, Node, format_phrase
from rte.nlp.propositions.rules import knowledge
from rte.nlp.propositions.rules.base import DerivedTree
from rte.nlp.word_lists import make_word_set

_RESULT_VERBS = make_word_set(
    "rise fall climb drop grow gain surge jump slip rally recover beat defeat edge come survive"
)
"""An infinitive after one of these expresses a result, not a purpose."""
_ATTEMPT_VERBS = make_word_set("fight play compete battle race")
"""Verbs of competition after which an infinitive does not express a result."""
_OCCURRENCE_VERBS = make_word_set("come happen occur follow")


def split_adverbial_clauses(tree: Node) -> Iterator[DerivedTree]:
    """Split off the first adverbial clause that has a commitment of its own.

    Args:
        tree: The root of a commitment.

    Yields:
        The main clause if it holds without the adverbial clause, then what the adverbial clause entails.
    """
    subject = grammar.find_subject(tree)
    if subject is None or not grammar.is_unconditional_statement(tree):
        return
    for child in tree.children:
        if child.dep in ("advcl", "ccomp", "parataxis") and grammar.is_clause(child):
            derived = list(_extract_finite_adverbial(tree, child))
        else:
            derived = list(_extract_nonfinite_adverbial(tree, subject, child))
        if derived:
            # The main clause is incomplete in "she was ten when it ended" and "the deal comes after ...".
            is_age = tree.word.lemma == "be" and child.has_child_word(("when",), "advmod")
            is_incomplete = is_age or (tree.word.lemma in _OCCURRENCE_VERBS and child.find_child("mark"))
            # "She did not leave to see him" does not entail that she stayed.
            if (grammar.is_asserted(tree) or child.find_child("mark") or child in tree.left) and not is_incomplete:
                yield DerivedTree("main clause", tree.remove_children(child))
            yield from derived
            return


def _extract_finite_adverbial(tree: Node, clause: Node) -> Iterator[DerivedTree]:
    """Handle "although the harvest was poor", and a clause before a semicolon."""
    marker = clause.find_child("mark") or next((child for child in clause.left if child.word.lower == "when"), None)
    if marker is None and clause.dep == "ccomp" and tree.has_child_word((";",), "punct") and clause in tree.left:
        yield DerivedTree("coordination", clause.replace_dep("ROOT"))
    if marker is None or marker.word.lower not in lexicon.FACTUAL_SUBORDINATORS:
        return
    is_parenthetical = clause.word.lemma in lexicon.CLAUSE_TAKING and not clause.find_child("dobj", "ccomp", "xcomp")
    is_complete = (clause.right or clause.word.pos == "VERB") and not is_parenthetical  # not "as Ann recounted"
    is_factual = grammar.is_past(clause) or not grammar.is_hedged(tree)
    if is_complete and is_factual and len(clause.find_children("mark")) < 2:
        # The marker's modifiers are removed with it: "two days after ...".
        prefix = clause.left[: clause.left.index(marker) + 1] if marker in clause.left else [marker]
        yield DerivedTree("subordination", clause.remove_children(*prefix).replace_dep("ROOT"))


def _extract_nonfinite_adverbial(tree: Node, subject: Node, child: Node) -> Iterator[DerivedTree]:
    """Handle a gerund or an infinitive that is controlled by the subject of a past assertion."""
    if not (grammar.is_asserted(tree) and grammar.is_past(tree)) or subject.dep == "expl" or subject in tree.right:
        return
    controller = _shorten_subject(subject)
    is_factual_preposition = child.dep == "prep" and child.word.lower in ("after", "by", "despite")
    gerund = child.find_child("pcomp") if is_factual_preposition else child
    is_controlled = gerund and gerund.dep in ("advcl", "pcomp") and not gerund.find_child("nsubj", "aux")
    if gerund and gerund.word.tag == "VBG" and is_controlled:
        has_parallel_conjuncts = all(conjunct.word.tag == "VBG" for conjunct in gerund.find_children("conj"))
        is_controller_ambiguous = subject.dep == "nsubjpass" and gerund is child and child in tree.right
        is_factual = all(marker.word.lower in ("while", "after") for marker in gerund.find_children("mark"))
        if has_parallel_conjuncts and is_factual and not is_controller_ambiguous:
            yield DerivedTree("participle", grammar.make_finite(gerund, controller, past=True))
    elif child.dep in ("advcl", "xcomp") and grammar.is_infinitive(child) and not grammar.find_subject(child):
        if _expresses_result(tree, child):
            yield DerivedTree("result clause", grammar.make_finite(child, controller, past=True))
            if _is_competition_verb(tree.word.lemma):
                yield from knowledge.infer_from_contest_result(controller, child)
        elif child.dep == "advcl" and _can_have_purpose(tree, subject):
            intention = grammar.make_clause(controller, "intend", child.replace_dep("xcomp"), past=True)
            yield DerivedTree("purpose clause", intention)


def _shorten_subject(subject: Node) -> Node:
    return subject if subject.find_child("conj") else grammar.strip_noun_phrase(subject)


def _is_competition_verb(lemma: str) -> bool:
    return lemma == "score" or lexicon.get_category(lemma, "v") == "verb.competition"


def _expresses_result(tree: Node, infinitive: Node) -> bool:
    lemma = tree.word.lemma
    if infinitive.has_child_word(("only",), "advmod") or tree.has_child_word(("back",), "prt", "advmod"):
        return True
    if lemma == "come":
        return bool(tree.find_child("prt", "advmod"))
    return lemma in _RESULT_VERBS or (_is_competition_verb(lemma) and lemma not in _ATTEMPT_VERBS)


def _can_have_purpose(tree: Node, subject: Node) -> bool:
    if tree.find_child("dobj", "acomp", "oprd") or tree.has_child_word(("on",), "prt"):
        return False  # the infinitive may modify the object, or express a sequence: "went on to say"
    category = lexicon.get_category(subject.word.lemma)
    is_agentive = subject.word.pos != "NOUN" or category in ("noun.person", "noun.group")
    return is_agentive and subject.dep == "nsubj" and tree.word.lemma not in lexicon.STATIVE_VERBS


def extract_complements(tree: Node) -> Iterator[DerivedTree]:
    """Extract the complement of a factive, veridical, reporting or implicative predicate.

    Args:
        tree: The root of a commitment. It is not split, because it expresses more than its complement.

    Yields:
        The that-clause or the infinitive as a main clause. A reported clause has its speaker as `source`.
    """
    subject = grammar.find_subject(tree)
    if subject is None or not grammar.is_clause(tree):
        return
    predicate = (tree.find_child("acomp") or tree) if tree.word.lemma == "be" else tree
    lemma, complement = predicate.word.lemma, predicate.find_child("ccomp") or tree.find_child("ccomp")
    if complement and (statement := _to_main_clause(complement)):
        # A factive presupposes its complement, so "she did not know that he left" still entails it.
        is_presupposed = lemma in lexicon.FACTIVE and subject.word.lower != "i" and not grammar.is_conditional(tree)
        is_asserted = grammar.is_asserted(tree)
        if (is_presupposed and not grammar.is_hedged(tree)) or (lemma in lexicon.VERIDICAL and is_asserted):
            yield DerivedTree("factive", statement)
        elif (
            lemma in lexicon.REPORTING_VERBS
            and is_asserted
            and subject.dep == "nsubj"
            and not subject.find_child("appos")
        ):
            yield DerivedTree("report", statement, format_phrase(grammar.to_object_case(_shorten_subject(subject))))
    infinitive = complement if complement and grammar.is_infinitive(complement) else None
    action = predicate.find_child("xcomp") or tree.find_child("xcomp") or infinitive
    if action and lemma in lexicon.IMPLICATIVE and action.word.pos in VERB_POS_TAGS:
        yield from _extract_implicative(tree, subject, action, lexicon.IMPLICATIVE[lemma])


def _to_main_clause(complement: Node) -> Node | None:
    """Remove the complementizer of a finite that-clause. Return None for any other complement."""
    if not grammar.is_clause(complement) or complement.list_words()[0].tag in ("WRB", "WP", "WDT"):
        return None
    if any(marker.word.lower != "that" for marker in complement.find_children("mark")):
        return None
    clause = complement.remove_children(complement.find_child("mark")).replace_dep("ROOT")
    for conjunct in clause.find_children("conj"):
        # In "says it is legal and has warned that ...", the subject of "warned" is the speaker.
        if conjunct.word.lemma in lexicon.CLAUSE_TAKING and grammar.find_subject(conjunct) is None:
            clause = clause.remove_children(conjunct, *clause.find_children("cc"))
    return clause


def _extract_implicative(
    tree: Node, subject: Node, action: Node, signature: lexicon.ImplicativeSignature
) -> Iterator[DerivedTree]:
    if grammar.is_hedged(tree) or grammar.is_conditional(tree) or grammar.find_finite_verb(tree).word.tag == "MD":
        return
    is_verb_negated = tree.find_child("neg") is not None
    polarity = signature[is_verb_negated]
    if polarity is None or (grammar.is_negated(tree) and not is_verb_negated) or action.find_child("neg", "conj"):
        return
    if tree.word.lemma in ("remember", "forget") and not grammar.is_infinitive(action):
        return
    action_subject = grammar.find_subject(action)
    agent = action_subject or tree.find_child("dobj")
    if tree.word.lemma == "help" and not agent:
        return  # "helped to build it" does not entail "built it"
    clause = grammar.make_finite(action.remove_children(action_subject), agent or subject, past=grammar.is_past(tree))
    yield DerivedTree("implicative", clause if polarity else grammar.negate_clause(clause))
