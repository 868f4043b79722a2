"""Commitment extraction: applies the rules to each sentence, and to their own results, up to a fixed point."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from rte.core.judgment import Span
from rte.nlp import coreference, grammar, lexicon
from rte.nlp.dependency_tree import VERB_POS_TAGS, Node, Word, format_phrase, format_sentence
from rte.nlp.normalization import extract_alphanumerics
from rte.nlp.parsing import MAX_SENTENCE_TOKENS, Sentence
from rte.nlp.propositions.paraphrases import ParaphraseTable, apply_paraphrases
from rte.nlp.propositions.parse_filters import make_tree_validator
from rte.nlp.propositions.rules import coordination, knowledge, noun_phrases, rewording, subordination, supplements
from rte.nlp.propositions.rules.base import DEFEASIBLE, SENTENCE, DerivedTree
from rte.nlp.propositions.semantic_graph import SemanticGraph, build_graph

MAX_COMMITMENTS_PER_SENTENCE = 60

# The first of these rules that applies splits a tree, and the other rules receive only its parts. The number of
# commitments is therefore linear in the number of constructions, not in the number of their combinations.
_SPLITTING_RULES = (
    supplements.extract_supplements,
    coordination.split_coordinated_clauses,
    subordination.split_adverbial_clauses,
    coordination.split_coordinated_phrases,
)


@dataclass(eq=False)
class Commitment:
    """A proposition that follows from one sentence, with its derivation."""

    tree: Node
    rules: tuple[str, ...]
    """The names of the rules that derived it from the sentence, in order."""
    sentence: Sentence
    source: str = ""
    """The speaker of a reported proposition. Empty if the author asserts it."""
    verbatim: str = ""
    """The original text of an unedited sentence. Empty for a derived commitment."""
    is_decomposed: bool = False
    """Whether other commitments jointly express all of its content."""
    antecedents: Mapping[Node, Node] = field(default_factory=dict)
    """The antecedents of the pronouns and short names in its sentence."""

    @cached_property
    def text(self) -> str:
        """The commitment as a sentence, attributed to `source` if there is one."""
        tree = coreference.restore_pronouns(self.tree, self.antecedents, self.source)
        if self.source:
            return f"According to {self.source}, {format_phrase(tree).removesuffix('.')}."
        return self.verbatim or format_sentence(tree)

    @cached_property
    def graph(self) -> SemanticGraph:
        """The semantic graph of the tree."""
        return build_graph(self.tree)

    @property
    def rule(self) -> str:
        """The last rule of the derivation, skipping "main clause" if another rule was applied."""
        return next((rule for rule in reversed(self.rules[1:]) if rule != "main clause"), self.rules[-1])

    @property
    def is_firm(self) -> bool:
        """Whether the derivation uses no defeasible rule."""
        return not any(rule in DEFEASIBLE for rule in self.rules)

    @property
    def span(self) -> Span:
        """The character span of its words within its sentence. Antecedents in other sentences are excluded."""
        start, end = self.sentence.span
        words = (word for word in self.tree.list_words() if word.pos != "PUNCT")
        spans = [word.span for word in words if word.span and start <= word.span[0] < end]
        return (min(spans)[0], max(spans)[1]) if spans and not self.verbatim else (start, end)


@dataclass
class Extraction:
    """The commitments of one text, in sentence order."""

    text: str
    commitments: list[Commitment] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """A message for the user about each limit that was reached."""

    def list_sentence_commitments(self) -> list[Commitment]:
        """List the commitments that are whole sentences.

        Returns:
            One for each sentence, with its pronouns resolved where possible.
        """
        sentence_rules = {SENTENCE, "coreference"}
        sentences = (commitment for commitment in self.commitments if sentence_rules.issuperset(commitment.rules))
        return list({commitment.sentence.span: commitment for commitment in sentences}.values())

    def list_distinct(self) -> list[Commitment]:
        """Deduplicate for display: resolving a pronoun to an antecedent in the same sentence leaves the text unchanged.

        Returns:
            The first commitment with each text in each sentence, ignoring case and punctuation.
        """
        distinct: dict[tuple[Span, str], Commitment] = {}
        for commitment in self.commitments:
            distinct.setdefault((commitment.sentence.span, extract_alphanumerics(commitment.text)), commitment)
        return list(distinct.values())


def extract_commitments(
    text: str, sentences: Sequence[Sentence], table: ParaphraseTable, *, disabled_stage: str | None = None
) -> Extraction:
    """Extract the commitments of a text.

    Args:
        text: The original string.
        sentences: Its sentences from `parse_texts`.
        table: The paraphrases to apply. It may be empty.
        disabled_stage: For ablation: "extraction", "coreference", "knowledge" or "paraphrases".

    Returns:
        Each sentence followed by its derived commitments, at most `MAX_COMMITMENTS_PER_SENTENCE` in all per sentence.

    Raises:
        ResourceError: WordNet cannot be loaded.
    """
    extraction = Extraction(text)
    table = {} if disabled_stage == "paraphrases" else table
    sentence_antecedents = coreference.find_antecedents([sentence.tree for sentence in sentences])
    truncated_count = 0
    for sentence, antecedents in zip(sentences, sentence_antecedents, strict=True):
        verbatim = " ".join(text[slice(*sentence.span)].split())
        agenda = [Commitment(sentence.tree, (SENTENCE,), sentence, verbatim=verbatim)]
        if antecedents and disabled_stage not in ("extraction", "coreference"):
            agenda[0].is_decomposed = True
            resolved_tree = coreference.substitute_antecedents(sentence.tree, antecedents)
            agenda.append(Commitment(resolved_tree, (SENTENCE, "coreference"), sentence, antecedents=antecedents))
        if disabled_stage != "extraction" and not _apply_rules_transitively(agenda, table, disabled_stage):
            truncated_count += 1
        is_valid_tree = make_tree_validator(sentence.tree)
        extraction.commitments += [agenda[0], *(derived for derived in agenda[1:] if is_valid_tree(derived.tree))]
    if truncated_count:
        limit = f"its bound of {MAX_COMMITMENTS_PER_SENTENCE} commitments"
        extraction.notes.append(f"Extraction stopped at {limit} in {truncated_count} sentence(s).")
    if any(sentence.is_fragment for sentence in sentences):
        extraction.notes.append(f"A sentence of over {MAX_SENTENCE_TOKENS} tokens was parsed in pieces.")
    return extraction


def _apply_rules_transitively(agenda: list[Commitment], table: ParaphraseTable, disabled_stage: str | None) -> bool:
    """Extend `agenda` in place to a fixed point. Return False if `MAX_COMMITMENTS_PER_SENTENCE` was reached first."""
    seen = {(_get_tokens(commitment.tree), "") for commitment in agenda}
    visited_words: set[Word] = set()
    for parent in agenda:
        for rule, tree, source in _apply_rules(parent, table, visited_words):
            source = source or parent.source
            key = (_get_tokens(tree), source)
            if key in seen or (disabled_stage == "knowledge" and rule in (knowledge.RULE_NAME, "nominalisation")):
                continue
            if len(agenda) >= MAX_COMMITMENTS_PER_SENTENCE:
                parent.is_decomposed = False
                return False
            seen.add(key)
            root, rules = tree.replace_dep("ROOT"), (*parent.rules, rule)
            agenda.append(Commitment(root, rules, parent.sentence, source, antecedents=parent.antecedents))
    return True


def _get_tokens(tree: Node) -> tuple[str, ...]:
    return tuple(node.word.text for node in tree.walk_in_order() if node.dep != "punct")


def _apply_rules(commitment: Commitment, table: ParaphraseTable, visited_words: set[Word]) -> Iterator[DerivedTree]:
    """Yield the trees that one rule application derives, and set `commitment.is_decomposed` if they replace it."""
    tree, last_rule = commitment.tree, commitment.rules[-1]
    if commitment.is_decomposed or not commitment.is_firm:
        return  # inferences from a defeasible commitment are too often wrong
    for split_tree in _SPLITTING_RULES:
        if parts := list(split_tree(tree)):
            commitment.is_decomposed = parts[0].rule in ("main clause", "coordination")
            yield from parts
            if commitment.is_decomposed:
                return
    yield from _collect_presuppositions(tree, visited_words, asserted=True)
    yield from subordination.extract_complements(tree)
    if last_rule != "passive":
        yield from rewording.split_modifiers(tree)
    if last_rule not in ("passive", "modifier", "active"):
        yield from rewording.change_voice(tree)
        yield from knowledge.infer_from_clause(tree)
    if last_rule not in ("passive", "modifier"):
        yield from apply_paraphrases(tree, table)


def _collect_presuppositions(node: Node, visited_words: set[Word], *, asserted: bool) -> Iterator[DerivedTree]:
    if asserted and node.word.pos in VERB_POS_TAGS:
        asserted = node.dep == "ROOT" and grammar.is_asserted(node) and not node.has_child_word(("will",), "aux")
    asserted = asserted and node.word.lemma not in lexicon.NONVERIDICAL
    if node.word not in visited_words:
        visited_words.add(node.word)
        yield from noun_phrases.extract_presuppositions(node, asserted=asserted)
    for child in node.children:
        if child.children:
            yield from _collect_presuppositions(child, visited_words, asserted=asserted)
