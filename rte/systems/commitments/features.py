"""The classifier's features for an aligned pair of commitments."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from rte.nlp import lexicon
from rte.nlp.dependency_tree import NOMINAL_POS_TAGS, Node, Word
from rte.nlp.propositions.semantic_graph import AGENT, CONJUNCT, IDENTITY, MODIFIER, NAME, PATIENT, SemanticGraph
from rte.nlp.word_lists import make_word_set
from rte.systems.commitments.alignment import LIGHT_WORD_WEIGHT, AlignedPair, Alignment
from rte.systems.commitments.word_similarity import Relation


class Feature(NamedTuple):
    """The metadata of one feature. Saved models refer to features by their keys in `FEATURES`."""

    monotonicity: int
    """1 if higher values can only favour entailment, -1 if they can only count against it, 0 if unconstrained."""
    description: str
    """The noun phrase or clause that explanations show."""
    is_flag: bool = False
    is_logarithm: bool = False
    """Whether the value is log(1 + x) of the count that `description` names."""


FEATURES = {
    "aligned": Feature(1, "the share of the commitment that is aligned"),
    "found": Feature(1, "the share of the hypothesis found anywhere in the text"),
    "defined": Feature(1, "the share of the hypothesis that only a definition links to the text"),
    "reworded": Feature(0, "the share of the commitment found in other words"),
    "common_words": Feature(0, "the number of common words found", is_logarithm=True),
    "common_share": Feature(0, "the share of its common words found"),
    "structure": Feature(1, "how well the text keeps its dependencies"),
    "weakest_link": Feature(1, "how well the text keeps its worst-kept dependency"),
    "broken_links": Feature(-1, "the number of its dependencies whose ends the text keeps far apart"),
    "arguments_linked": Feature(1, "how closely the text links its arguments"),
    "names_apart": Feature(-1, "how far apart the text keeps its named arguments"),
    "missing_names": Feature(-1, "the number of names that the text lacks"),
    "missing_name_parts": Feature(-1, "the number of parts of names that the text lacks"),
    "missing_numbers": Feature(-1, "the number of amounts and dates that the text lacks"),
    "missing_nouns": Feature(-1, "the number of nouns that the text lacks"),
    "missing_verbs": Feature(-1, "the number of verbs that the text lacks"),
    "missing_modifiers": Feature(-1, "the number of adjectives and adverbs that the text lacks"),
    "length": Feature(0, "the number of content words in the hypothesis", is_logarithm=True),
    "text_length": Feature(0, "the number of content words in the matching commitment", is_logarithm=True),
    "general": Feature(0, "how general it is (1 if it names nothing)"),
    "hedged": Feature(1, "how cautious it is (1 if it only supposes or wants something)"),
    "role_mismatch": Feature(-1, "arguments in exchanged roles", True),
    "argument_mismatch": Feature(-1, "another argument in the same role", True),
    "polarity_mismatch": Feature(-1, "its predicate is denied on one side only", True),
    "negation_nearby": Feature(-1, "a negation on one side only", True),
    "modality_mismatch": Feature(-1, "the text only supposes or wants it, or gives it as one alternative", True),
    "quantity_mismatch": Feature(-1, "another number or date in the same place", True),
    "entity_mismatch": Feature(-1, "another name in the same place, and its own name elsewhere", True),
    "antonym": Feature(-1, "an opposite word in the same place", True),
    "quantifier_mismatch": Feature(-1, 'a word such as "all", "only" or "first" that the text lacks', True),
    "only_difference": Feature(
        -1, "one denial, doubt, quantifier, number, name or opposite as the only difference", True
    ),
    "rule_weight": Feature(1, "the weight of the text's commitment"),
}

MIN_MATCH_STRENGTH = 0.5
STRONG_QUANTIFIERS = frozenset({"all", "every", "only", "always", "most", "first", "last"})
_MIN_EXACT_STRENGTH = 0.9
_MAX_WORD_COUNT = 15  # counts are clipped, so that input longer than the training data is not scored by its length
_PROXIMITY_BY_DISTANCE = (1.0, 0.85, 0.6, 0.35, 0.2, 0.1)
_EDGE_COSTS = {NAME: 0.0, IDENTITY: 0.0, CONJUNCT: 1.5}
_OPPOSITE_ROLES = {AGENT: (PATIENT, "than"), PATIENT: (AGENT,), "than": (AGENT, MODIFIER)}
_OPPOSITE_MARKERS = make_word_set(
    "before/after for/against with/without above/below over/under on/under inside/outside in/outside"
)
_OPPOSITE_MARKER_PAIRS = {frozenset(markers.split("/")) for markers in _OPPOSITE_MARKERS}
_MARKERS_WITH_OPPOSITES = {*markers for markers in _OPPOSITE_MARKER_PAIRS}


class _GraphIndex:
    """Distance and role queries on one graph. The parts of a name and coreferring descriptions are at distance 0."""

    def __init__(self, graph: SemanticGraph) -> None:
        self._edges = graph.edges
        self._neighbours: dict[Word, list[tuple[Word, float]]] = {}
        self._distance_cache: dict[Word, dict[Word, float]] = {}
        for head, dependent, role in graph.edges:
            cost = _EDGE_COSTS.get(role, 1.0)
            self._neighbours.setdefault(head, []).append((dependent, cost))
            self._neighbours.setdefault(dependent, []).append((head, cost))

    def _compute_distances(self, source: Word) -> dict[Word, float]:
        """Return the shortest distance from `source` to each word within the range of `_PROXIMITY_BY_DISTANCE`."""
        if source not in self._distance_cache:
            distances = self._distance_cache[source] = {source: 0.0}
            queue = [source]
            for word in queue:
                for neighbour, cost in self._neighbours.get(word, ()):
                    if distances[word] + cost < distances.get(neighbour, len(_PROXIMITY_BY_DISTANCE)):
                        distances[neighbour] = distances[word] + cost
                        queue.append(neighbour)
        return self._distance_cache[source]

    def compute_proximity(self, source: Word, target: Word, *, free_edges: int = 0) -> float:
        """Return a value from 1 (same referent) to 0 (out of range), after deducting `free_edges` from the distance."""
        distance = self._compute_distances(source).get(target)
        return 0.0 if distance is None else _PROXIMITY_BY_DISTANCE[max(0, int(distance) - free_edges)]

    def find_dependents(self, head: Word, role: str) -> list[Word]:
        return [edge.dependent for edge in self._edges if edge.head is head and edge.role == role]

    def find_roles(self, head: Word, dependent: Word) -> set[str]:
        """Return the roles of the edges from `head` to `dependent` or to any word at distance 0 from it."""
        distances = self._compute_distances(dependent)
        return {edge.role for edge in self._edges if edge.head is head and distances.get(edge.dependent) == 0}


def compute_features(alignment: Alignment, pair: AlignedPair) -> dict[str, float]:
    """Compute the classifier's input for one aligned pair.

    Args:
        alignment: The alignment that produced `pair`.
        pair: The two commitments and their word map.

    Returns:
        A value for each key of `FEATURES` except "rule_weight", which comes from the model.
    """
    graph, text_graph = pair.hypothesis_commitment.graph, _GraphIndex(pair.text_commitment.graph)
    weights = alignment.get_word_weights(pair)
    word_map = {word: pair.word_map[word] for word in weights if word in pair.word_map}
    values = _compute_coverage_features(alignment, pair, weights)
    values |= _count_missing_words(alignment, graph, [word for word in weights if weights[word] > LIGHT_WORD_WEIGHT])
    values |= _compute_structure_features(graph, text_graph, word_map)
    values |= _compute_conflict_flags(alignment, pair, text_graph)

    has_opposite_marker = bool(find_opposite_markers(pair))
    values["antonym"] = values["antonym"] or has_opposite_marker
    # In a loose match a flag is often a false positive. In an otherwise exact match it is decisive.
    has_word_conflict = values["antonym"] or values["quantity_mismatch"] or values["entity_mismatch"]
    has_clause_conflict = values["polarity_mismatch"] or values["modality_mismatch"] or values["quantifier_mismatch"]
    inexact_count = sum(alignment.get_match_strength(pair, word) < _MIN_EXACT_STRENGTH for word in weights)
    # A preposition is the role of its edge, so the opposite preposition lowers that edge's score by one step.
    min_edge_score = _PROXIMITY_BY_DISTANCE[1 if has_opposite_marker else 0]
    is_exact = values["weakest_link"] >= min_edge_score and inexact_count <= (1 if has_word_conflict else 0)
    values["only_difference"] = is_exact and (has_word_conflict or has_clause_conflict)
    return {name: float(value) for name, value in values.items()}


def _compute_coverage_features(alignment: Alignment, pair: AlignedPair, weights: dict[Word, float]) -> dict[str, float]:
    """Return the word overlap and length features. `weights` covers the words of the hypothesis commitment."""
    hypothesis, text, best_strengths = pair.hypothesis_commitment, pair.text_commitment, alignment.best_strengths
    all_weights = dict(zip(alignment.hypothesis.words, alignment.weights, strict=True))
    common_weights = {word: weight for word, weight in weights.items() if not _is_name(word)}
    common_match_count = sum(best_strengths[word] > MIN_MATCH_STRENGTH for word in common_weights)

    def average_scores(word_weights: dict[Word, float], score_word: Callable[[Word], float]) -> float:
        if not word_weights:  # no content word to compare
            return hypothesis.text.casefold() == text.text.casefold()
        return sum(weight * score_word(word) for word, weight in word_weights.items()) / sum(word_weights.values())

    def has_only_definition_link(word: Word) -> bool:
        return best_strengths[word] < MIN_MATCH_STRENGTH and word in alignment.defined_words

    return {
        "aligned": average_scores(weights, lambda word: alignment.get_match_strength(pair, word)),
        "found": average_scores(all_weights, best_strengths.__getitem__),
        "defined": average_scores(all_weights, has_only_definition_link),
        "reworded": average_scores(weights, lambda word: 0.4 < best_strengths[word] < _MIN_EXACT_STRENGTH),
        "common_share": average_scores(common_weights, best_strengths.__getitem__),
        "common_words": math.log1p(min(common_match_count, _MAX_WORD_COUNT)),
        "general": len(common_weights) == len(weights),
        "hedged": bool(hypothesis.graph.uncertain),
        "length": math.log1p(min(len(all_weights), _MAX_WORD_COUNT)),
        "text_length": math.log1p(min(len(text.graph.nodes), 3 * _MAX_WORD_COUNT)),
    }


def _is_name(word: Word) -> bool:
    return (word.pos == "PROPN" or word.entity == "NORP") and word.entity not in lexicon.TIME_ENTITY_TYPES


def is_quantity(word: Word, alignment: Alignment) -> bool:
    """Check whether a word denotes a quantity or a date.

    Args:
        word: A word of the text or the hypothesis.
        alignment: Supplies the quantities of both.

    Returns:
        True for the head of a quantity, and for a proper noun in a date or time.
    """
    is_date = word.entity in lexicon.TIME_ENTITY_TYPES and word.pos == "PROPN"
    return is_date or word in alignment.hypothesis.quantities or word in alignment.text.quantities


def _count_missing_words(alignment: Alignment, graph: SemanticGraph, words: list[Word]) -> dict[str, float]:
    """Count, by category and up to 2, the `words` that match nothing in the text."""
    names = {word: frozenset({word}) for word in words if _is_name(word)}
    for head, dependent, role in graph.edges:
        if role == NAME and head in names and dependent in names:
            full_name = names[head] | names[dependent]
            names |= dict.fromkeys(full_name, full_name)
    missing_words = {word for word in words if alignment.best_strengths[word] < MIN_MATCH_STRENGTH}
    missing_names = {full_name for full_name in names.values() if full_name <= missing_words}
    category_counts = Counter(
        "name" if word in names else "number" if is_quantity(word, alignment) else word.pos for word in missing_words
    )
    counts = {
        "missing_names": len(missing_names),
        "missing_name_parts": category_counts["name"] - sum(map(len, missing_names)),
        "missing_numbers": category_counts["number"],
        "missing_nouns": category_counts["NOUN"],
        "missing_verbs": category_counts["VERB"],
        "missing_modifiers": category_counts["ADJ"] + category_counts["ADV"],
    }
    return {name: min(count, 2) for name, count in counts.items()}


def _find_counterpart(graph: SemanticGraph, word: Word, word_map: dict[Word, Word]) -> Word | None:
    """Return the text word that matches `word` or, failing that, one of its name parts or modifiers."""
    dependents = (edge.dependent for edge in graph.edges if edge.head is word and edge.role in (NAME, MODIFIER))
    return next((word_map[candidate] for candidate in (word, *dependents) if candidate in word_map), None)


def _compute_structure_features(
    graph: SemanticGraph, text_graph: _GraphIndex, word_map: dict[Word, Word]
) -> dict[str, float]:
    """Return the features that measure how well the text preserves the edges of the hypothesis `graph`."""
    edges = [edge for edge in graph.edges if edge.role not in (NAME, CONJUNCT)]
    edge_scores, has_replaced_argument = [], False
    role_changes: set[tuple[Word, str, str]] = set()  # head, role in the hypothesis, role in the text
    for head, dependent, role in edges:
        if head not in word_map or (text_dependent := _find_counterpart(graph, dependent, word_map)) is None:
            continue
        text_head = word_map[head]
        text_roles = text_graph.find_roles(text_head, text_dependent)
        edge_scores.append(1.0 if role in text_roles else text_graph.compute_proximity(text_head, text_dependent))
        has_other_filler = role not in text_roles and text_graph.find_dependents(text_head, role)
        if has_other_filler and head.lemma not in lexicon.COLLECTIVE_VERBS:
            role_changes |= {(head, role, text_role) for text_role in text_roles}
            is_core_role = role in (AGENT, PATIENT, IDENTITY)
            has_replaced_argument |= is_core_role and not text_roles and head.lemma == text_head.lemma
    reversed_roles = {role for _, role, text_role in role_changes if text_role in _OPPOSITE_ROLES.get(role, ())}
    # Any two roles can be swapped, as in "from Oslo to Rome" and "from Rome to Oslo".
    has_swap = any((head, text_role, role) in role_changes for head, role, text_role in role_changes)

    arguments = (edge.dependent for edge in edges if edge.head is graph.predicate)
    text_arguments = [word for argument in arguments if (word := _find_counterpart(graph, argument, word_map))]
    proximities = (text_graph.compute_proximity(text_arguments[0], word, free_edges=1) for word in text_arguments[1:])
    argument_proximity = min(proximities, default=0.6)
    name_parts = {edge.dependent for edge in graph.edges if edge.role == NAME}
    name_count = sum(_is_name(word) and word not in name_parts for word in graph.nodes)
    return {
        "structure": sum(edge_scores) / len(edges) if edges else 1.0,
        "weakest_link": min(edge_scores, default=0.5 if edges else 1.0),
        "broken_links": min(sum(score < MIN_MATCH_STRENGTH for score in edge_scores), 3),
        "arguments_linked": argument_proximity,
        "names_apart": 1 - argument_proximity if name_count > 1 else 0,
        "role_mismatch": has_swap or len(reversed_roles) > 1 or "than" in reversed_roles,
        "argument_mismatch": has_replaced_argument or bool(reversed_roles),
    }


def find_opposite_markers(pair: AlignedPair) -> list[tuple[Word, Word]]:
    """Find opposite prepositions or conjunctions on matched words, as in "before the vote" and "after the vote".

    Args:
        pair: The commitments to compare.

    Returns:
        (hypothesis marker, text marker) tuples.
    """
    if _MARKERS_WITH_OPPOSITES.isdisjoint(node.word.lower for node in pair.hypothesis_commitment.tree.walk()):
        return []
    text_markers = dict(_iterate_markers(pair.text_commitment.tree))
    return [
        (marker, text_marker)
        for word, marker in _iterate_markers(pair.hypothesis_commitment.tree)
        if word in pair.word_map and (text_marker := text_markers.get(pair.word_map[word]))
        if frozenset((marker.lower, text_marker.lower)) in _OPPOSITE_MARKER_PAIRS
    ]


def _iterate_markers(tree: Node) -> Iterator[tuple[Word, Word]]:
    """Yield (word, marker) for each noun or verb that a preposition or a conjunction introduces."""
    for node in tree.walk():
        yield from ((child.word, node.word) for child in node.find_children("pobj", "pcomp"))
        yield from ((node.word, child.word) for child in node.find_children("mark"))


def find_role_conflicts(alignment: Alignment, pair: AlignedPair) -> list[tuple[Word, Word]]:
    """Find unmatched hypothesis words whose role is filled by another word in the text.

    The best-aligned commitment often omits the conflicting word, so its whole sentence is searched too.

    Args:
        alignment: The alignment that produced `pair`.
        pair: The commitments to compare.

    Returns:
        (hypothesis word, text word) tuples, possibly repeated.
    """
    text, word_map, matched_text_words = pair.text_commitment, pair.word_map, set(pair.word_map.values())
    sentence = next(commitment for commitment in alignment.text.commitments if commitment.sentence is text.sentence)
    return [
        (dependent, edge.dependent)
        for head, dependent, role in pair.hypothesis_commitment.graph.edges
        if head in word_map and dependent not in word_map and dependent in alignment.hypothesis.word_indexes
        for edge in (*text.graph.edges, *sentence.graph.edges)
        if edge.head is word_map[head] and edge.role == role and edge.dependent not in matched_text_words
    ]


def _compute_conflict_flags(alignment: Alignment, pair: AlignedPair, text_graph: _GraphIndex) -> dict[str, float]:
    hypothesis, text, word_map = pair.hypothesis_commitment.graph, pair.text_commitment.graph, pair.word_map
    text_predicate, role_conflicts = pair.predicate_match, find_role_conflicts(alignment, pair)
    has_opposite_polarity = (hypothesis.predicate in hypothesis.negated) != (text_predicate in text.negated)
    antonyms = {word for word in word_map if alignment.get_relation(word, word_map[word]) is Relation.ANTONYM}
    quantifiers = {word.lower for word in pair.hypothesis_commitment.tree.list_words()} & STRONG_QUANTIFIERS
    return {
        "polarity_mismatch": text_predicate is not None and has_opposite_polarity,
        "negation_nearby": text.negated.isdisjoint(word_map.values()) == bool(hypothesis.negated),
        "modality_mismatch": _has_modality_mismatch(pair),
        "quantifier_mismatch": bool(quantifiers - {word.lower for word in pair.text_commitment.tree.list_words()}),
        "quantity_mismatch": any(
            is_quantity(word, alignment) and is_quantity(candidate, alignment)
            for word, text_word in role_conflicts
            for candidate in (text_word, *text_graph.find_dependents(text_word, MODIFIER))
        ),
        "entity_mismatch": any(
            _is_name(word) and _is_name(text_word) and alignment.best_strengths[word] >= MIN_MATCH_STRENGTH
            for word, text_word in role_conflicts
        ),
        "antonym": any(
            text_graph.compute_proximity(word_map[head], word_map[dependent]) > 0.8
            for head, dependent, _ in hypothesis.edges
            if (head in antonyms or dependent in antonyms) and head in word_map and dependent in word_map
        ),
    }


def _has_modality_mismatch(pair: AlignedPair) -> bool:
    """Return whether the hypothesis asserts what the text has only as a possibility or as one of its alternatives."""
    hypothesis, text = pair.hypothesis_commitment.graph, pair.text_commitment.graph
    if hypothesis.uncertain:
        return False
    if not (hypothesis.alternatives or hypothesis.negated or text.alternatives.isdisjoint(pair.word_map.values())):
        return True
    # A nominal description is presupposed even under a modal: "they may reject the premier, Ahern".
    is_nominal = hypothesis.predicate is not None and hypothesis.predicate.pos in NOMINAL_POS_TAGS
    is_presupposed = is_nominal and pair.predicate_match is not text.predicate
    is_future = pair.hypothesis_commitment.tree.has_child_word(("will",), "aux")
    return pair.predicate_match in text.uncertain and not (is_future or is_presupposed)
