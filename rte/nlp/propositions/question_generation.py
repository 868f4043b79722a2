"""Question generation: the paper's Algorithm 1.

Each argument of a commitment is an answer. Its question is generated top-down from a small probabilistic grammar: each
non-terminal is expanded by the most probable production that applies.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from rte.nlp import grammar, lexicon
from rte.nlp.dependency_tree import NOMINAL_POS_TAGS, SUBJECT_DEPS, Node, format_phrase


@dataclass(frozen=True)
class Question:
    """A question that a commitment answers."""

    question: str
    answer: str
    probability: float
    """The product of the probabilities of its productions."""
    argument: Node
    """The constituent of the commitment that the question asks for."""


@dataclass(frozen=True)
class _QuestionTarget:
    clause: Node
    argument: Node
    """A dependent of the verb: a noun phrase or a prepositional phrase."""
    answer: Node
    """The noun phrase in `argument`."""

    @property
    def is_time(self) -> bool:
        return self.argument.dep not in (*SUBJECT_DEPS, "dobj") and lexicon.is_time(self.answer.word)

    @property
    def is_location(self) -> bool:
        word, preposition = self.answer.word, self.argument.word.lower
        if self.argument is self.answer or preposition not in ("in", "at", "on", "to", "inside"):
            return False
        if preposition == "on" and not word.entity:  # "on an island", but not "spend on centres"
            return lexicon.get_category(word.lemma) == "noun.object"
        return lexicon.is_location(word) or lexicon.get_category(word.lemma) in ("noun.location", "noun.object")


type _Symbol = str | Callable[[_QuestionTarget], Iterator[_Production]]
"""A terminal string, or a non-terminal: a function that yields the productions that apply."""
type _Production = tuple[float, list[_Symbol]]
"""A probability and a right-hand side."""


def _expand_root(target: _QuestionTarget) -> Iterator[_Production]:
    if target.argument.dep in SUBJECT_DEPS:
        yield 1.0, [_expand_wh_phrase, _expand_predicate]
    elif target.is_time:
        yield 0.95, ["how long" if target.argument.word.lower == "for" else "when", _expand_inverted_clause]
    elif target.is_location:
        yield 0.95, ["where", _expand_inverted_clause]
    elif target.argument is target.answer:
        yield 0.9, [_expand_wh_phrase, _expand_inverted_clause]
    else:
        yield 0.8, [_expand_wh_phrase, _expand_inverted_clause, target.argument.word.lower]


def _expand_wh_phrase(target: _QuestionTarget) -> Iterator[_Production]:
    answer, word, dep = target.answer, target.answer.word, target.argument.dep
    yield 0.5, ["what"]
    if word.entity == "PERSON" or word.lower in ("he", "she", "him", "her", "i", "we", "you", "they"):
        yield 0.95, ["who"]
    if lexicon.is_person(word) and dep != "attr":
        yield 0.85, ["who"]
    if lexicon.is_hyponym(word.lemma, "people.n.01", "force.n.04") and dep != "attr":
        yield 0.8, ["who"]
    if word.entity in ("ORG", "GPE", "NORP", "") and word.pos == "PROPN" and dep == "nsubj":
        yield 0.6 if target.clause.word.pos == "VERB" else 0.3, ["who"]
    if word.entity in ("MONEY", "PERCENT"):
        yield 0.9, ["how much"]
    if (numeral := answer.find_child("nummod")) and word.tag == "NNS" and not answer.find_child("det", "poss"):
        yield 0.9, ["how many", format_phrase(answer.remove_children(numeral))]


def _expand_predicate(target: _QuestionTarget) -> Iterator[_Production]:
    clause, wh_word = target.clause, Node(target.answer.replace_word("what", "WP").word, target.argument.dep)
    if not target.answer.find_child("nummod"):
        clause = grammar.apply_agreement(clause.replace_subtree(target.argument, wh_word))
    yield 1.0, [format_phrase(clause.remove_children(grammar.find_subject(clause)))]


def _expand_inverted_clause(target: _QuestionTarget) -> Iterator[_Production]:
    """Apply subject-auxiliary inversion to the clause without the argument."""
    clause = grammar.add_do_support(target.clause.remove_children(target.argument))
    finite_verb, subject = grammar.find_finite_verb(clause), grammar.find_subject(clause)
    if subject is not None:
        predicate = clause.remove_children(subject, finite_verb, *clause.find_children("punct"))
        probability, phrases = (0.9, predicate.children) if finite_verb is clause else (1.0, (predicate,))
        yield probability, [finite_verb.word.text, format_phrase(subject), *map(format_phrase, phrases)]


def _derive_terminals(symbol: _Symbol, target: _QuestionTarget) -> tuple[float, list[str]]:
    """Return the probability and the terminals of the greedy derivation. The probability is 0 if there is none."""
    if isinstance(symbol, str):
        return 1.0, [symbol]
    probability, children = max(symbol(target), key=lambda production: production[0], default=(0.0, []))
    terminals: list[str] = []
    for child in children:
        child_probability, child_terminals = _derive_terminals(child, target)
        probability, terminals = probability * child_probability, terminals + child_terminals
    return probability, terminals


def make_polar_question(tree: Node) -> Question:
    """Build the yes/no question for a commitment.

    Args:
        tree: The root of the commitment.

    Returns:
        "Is it true that ...?", with the answer "yes".
    """
    return Question(f"Is it true that {format_phrase(tree).rstrip('.!?')}?", "yes", 1.0, tree)


def generate_questions(tree: Node) -> list[Question]:
    """Generate the wh-questions for a commitment.

    Args:
        tree: The root of the commitment.

    Returns:
        At most one question per argument. Empty unless the tree is one clause with a subject before its verb.

    Raises:
        ResourceError: WordNet cannot be loaded.
    """
    subject = grammar.find_subject(tree)
    if subject not in tree.left or subject.dep == "expl" or not grammar.is_clause(tree) or tree.find_child("conj"):
        return []
    # Fronted modifiers move to the end of the question.
    subject_index = tree.left.index(subject)
    fronted = [child for child in tree.left[:subject_index] if child.dep in ("prep", "npadvmod", "advcl", "ccomp")]
    clause = Node(tree.word, "ROOT", tree.left[subject_index:], [*tree.right, *fronted]).remove_by_dep("punct")
    questions = []
    for argument in clause.find_children(*SUBJECT_DEPS, "dobj", "attr", "prep", "agent", "npadvmod"):
        answer = argument.find_child("pobj") if argument.dep in ("prep", "agent") else argument
        if answer is None or answer.word.pos not in NOMINAL_POS_TAGS or answer.word.lower in ("it", "this", "that"):
            continue
        target = _QuestionTarget(clause, argument, answer)
        if grammar.is_negated(Node(tree.word, "", [answer])) or (argument.dep == "npadvmod" and not target.is_time):
            continue
        probability, terminals = _derive_terminals(_expand_root, target)
        if probability:
            text = " ".join(filter(None, terminals)).removesuffix(" .")
            answer_text = format_phrase(argument if target.is_time or target.is_location else answer)
            questions.append(Question(f"{text[0].upper()}{text[1:]}?", answer_text, probability, argument))
    return questions
