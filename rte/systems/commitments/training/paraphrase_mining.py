"""Mines paraphrases by distributional similarity: patterns that link the same argument pairs tend to be synonymous."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import batched, combinations, groupby, product
from typing import NamedTuple

from rte.core import progress
from rte.core.pair import Pair
from rte.nlp import grammar, lexicon, wordnet
from rte.nlp.dependency_tree import Node, format_sentence
from rte.nlp.parsing import Sentence, parse_texts
from rte.nlp.propositions.extraction import extract_commitments
from rte.nlp.propositions.paraphrases import apply_pattern, extract_relation, get_pattern_verb

Teacher = Callable[[Sequence[Pair]], Sequence[float]]
"""Returns each pair's probability of entailment."""
_PatternPair = tuple[str, str]

_PARSE_BATCH_SIZE = 500
_MAX_PATTERNS_PER_ARGUMENT_PAIR = 25
_MIN_SHARED_FOR_RARE_SENSE = 4
_MAX_VERB_SENSES = 15  # a more polysemous verb is unreliable: "raise" seldom means "increase"
_MAX_CLUSTER_SIZE = 5
_MIN_PATTERN_COUNT = 3
_MAX_CANDIDATES_PER_PATTERN = 24
_TEACHER_EXAMPLE_COUNT = 3
_MIN_TEACHER_SCORE = 0.97
_UNIT_NOUNS = ("%", "pct", "percent", "cent", "cts", "dlrs", "dlr", "mln", "stg", "share", "point")
_LIGHT_VERBS = ("have", "get", "make", "take", "do", "go", "come", "give", "see", "say", "put", "include")


class PatternInstance(NamedTuple):
    """One occurrence of a pattern such as "X buy Y"."""

    pattern: str
    first_lemma: str
    """The head of X."""
    second_lemma: str
    """The head of Y."""
    clause: Node | None = None
    """The clause reduced to its verb and the two arguments, or None if that is not a complete clause."""


def find_pattern_instances(sentences: Sequence[str]) -> Iterator[PatternInstance]:
    """Parse a corpus and find its binary relations, reporting progress.

    Args:
        sentences: Distinct sentences.

    Yields:
        Each non-negated relation between two nouns that are not time expressions.
    """
    with progress.track_task(f"Reading {len(sentences):,} sentences for paraphrases", len(sentences)) as advance:
        for batch in batched(sentences, _PARSE_BATCH_SIZE, strict=False):
            for text, parse in parse_texts(batch).items():
                yield from _extract_instances(text, parse)
            advance(_PARSE_BATCH_SIZE)


def _extract_instances(text: str, parse: Sequence[Sentence]) -> Iterator[PatternInstance]:
    for commitment in extract_commitments(text, parse, {}, disabled_stage="knowledge").commitments:
        tree = commitment.tree
        relation = None if commitment.is_decomposed or "modifier" in commitment.rules else extract_relation(tree)
        if relation is None or grammar.is_negated(tree):
            continue
        first, second = relation.subject.word, relation.object_argument.word
        if all(head.pos in ("NOUN", "PROPN") and not lexicon.is_time(head) for head in (first, second)):
            clause = Node(tree.word, "ROOT", [relation.subject, *tree.find_children("aux")], relation.parts)
            for argument in (relation.subject, relation.object_argument):
                clause = clause.replace_subtree(argument, grammar.strip_noun_phrase(argument))
            example = clause if grammar.is_clause(clause) else None
            yield PatternInstance(relation.pattern, first.lemma, second.lemma, example)


def mine_paraphrases(instances: Iterable[PatternInstance], teacher: Teacher | None = None) -> dict[str, list[str]]:
    """Build a paraphrase table. Antonyms share arguments too, so a teacher or WordNet filters the candidates.

    Args:
        instances: The pattern occurrences of a corpus.
        teacher: Scores each candidate on example clauses. None clusters the patterns and filters them with WordNet.

    Returns:
        For each pattern, the patterns that it entails.
    """
    patterns_by_arguments: dict[tuple[str, str], set[str]] = defaultdict(set)
    clauses: dict[str, dict[tuple[str, str], Node]] = defaultdict(dict)
    for pattern, first, second, clause in instances:
        verb = pattern.split()[1]
        is_specific = verb.isalpha() and (verb not in _LIGHT_VERBS or "[" in pattern)  # a particle is in brackets
        if is_specific and not (_is_unit(first) or _is_unit(second)):
            patterns_by_arguments[first, second].add(pattern)
            if clause is not None:
                clauses[pattern].setdefault((first, second), clause)
    # Both count distinct argument pairs: those of each pattern, and those that two patterns share.
    pattern_counts, shared_counts = Counter[str](), Counter[_PatternPair]()
    for patterns in patterns_by_arguments.values():
        pattern_counts.update(patterns)
        if len(patterns) <= _MAX_PATTERNS_PER_ARGUMENT_PAIR:
            shared_counts.update(combinations(sorted(patterns), 2))
    if teacher is None:
        return _cluster_patterns(shared_counts, pattern_counts)
    examples = {pattern: list(by_arguments.values()) for pattern, by_arguments in clauses.items()}
    candidates = _find_paraphrase_candidates(shared_counts, pattern_counts)
    return _group_by_source(_filter_with_teacher(candidates, examples, teacher))


def _find_paraphrase_candidates(
    shared_counts: Counter[_PatternPair], pattern_counts: Counter[str]
) -> Iterator[_PatternPair]:
    """Yield patterns that share arguments or have related verbs, sorted by source and then by descending score."""
    patterns = sorted(pattern for pattern, count in pattern_counts.items() if count >= _MIN_PATTERN_COUNT)
    scores = {pattern: Counter[str]() for pattern in patterns}
    for (first, second), count in shared_counts.items():
        if first in scores and second in scores:
            scores[first][second] = scores[second][first] = count
    patterns_by_sense: dict[str, list[str]] = defaultdict(list)
    for pattern in patterns:
        for sense in _get_verb_senses(pattern):
            patterns_by_sense[sense].append(pattern)
    for source in patterns:
        for sense in _get_verb_senses(source):
            for target in (*patterns_by_sense[name] for name in (sense, *wordnet.get_synset(sense).hypernyms)):
                if _get_prepositions(target) == _get_prepositions(source):
                    scores[source][target] += 2
        targets = [target for target in scores[source] if get_pattern_verb(target) != get_pattern_verb(source)]
        targets.sort(key=lambda target: (-scores[source][target], -pattern_counts[target], target))
        yield from ((source, target) for target in targets[:_MAX_CANDIDATES_PER_PATTERN])


def _filter_with_teacher(
    candidates: Iterable[_PatternPair], examples: Mapping[str, Sequence[Node]], teacher: Teacher
) -> list[_PatternPair]:
    """Keep the candidates whose rewording `teacher` accepts in several evenly spaced example clauses."""
    accepted = [candidate for candidate in candidates if len(examples.get(candidate[0], ())) >= _TEACHER_EXAMPLE_COUNT]
    for round_index in range(_TEACHER_EXAMPLE_COUNT):
        pairs = []
        for source, target in accepted:
            clause = examples[source][round_index * len(examples[source]) // _TEACHER_EXAMPLE_COUNT]
            pairs.append(Pair(format_sentence(clause), format_sentence(apply_pattern(clause, target))))
        scores = teacher(pairs) if pairs else ()
        accepted = [candidate for candidate, score in zip(accepted, scores, strict=True) if score >= _MIN_TEACHER_SCORE]
    return accepted


def _cluster_patterns(shared_counts: Counter[_PatternPair], pattern_counts: Counter[str]) -> dict[str, list[str]]:
    """Map each pattern to the members of its cluster that it entails according to WordNet, most frequent first."""
    entailments, similarities = set[_PatternPair](), {}
    for (a, b), count in shared_counts.items():
        if directions := {direction for direction in ((a, b), (b, a)) if _is_entailed_in_wordnet(*direction, count)}:
            entailments |= directions
            similarities[a, b] = count / math.sqrt(pattern_counts[a] * pattern_counts[b])

    # Average linkage: two clusters merge if at least half of the pairs across them are linked.
    clusters: dict[str, tuple[str, ...]] = {pattern: (pattern,) for link in similarities for pattern in link}
    for a, b in sorted(similarities, key=lambda link: (-similarities[link], link)):
        merged = tuple(sorted({*clusters[a], *clusters[b]}))
        is_linked = [tuple(sorted(link)) in similarities for link in product(clusters[a], clusters[b])]
        if len(merged) <= _MAX_CLUSTER_SIZE and 2 * sum(is_linked) >= len(is_linked):
            clusters |= dict.fromkeys(merged, merged)
    by_frequency = sorted(entailments, key=lambda link: (link[0], -pattern_counts[link[1]], link[1]))
    return _group_by_source((source, target) for source, target in by_frequency if target in clusters[source])


def _group_by_source(links: Iterable[_PatternPair]) -> dict[str, list[str]]:
    """Map each source pattern to its targets. `links` must be sorted by source."""
    return {source: [target for _, target in group] for source, group in groupby(links, key=lambda link: link[0])}


def _is_unit(noun: str) -> bool:
    """Return whether `noun` is a unit. Unrelated verbs take the same units, so sharing one is not evidence."""
    return noun in _UNIT_NOUNS or lexicon.get_category(noun) == "noun.quantity"


def _get_prepositions(pattern: str) -> list[str]:
    return [word for word in pattern.split()[2:-1] if word[0] != "["]


def _get_verb_senses(pattern: str, max_senses: int = 2) -> list[str]:
    return wordnet.get_senses(get_pattern_verb(pattern), "v", max_senses=max_senses)


def _add_hypernyms(senses: Sequence[str]) -> set[str]:
    return {*(sense, *wordnet.get_synset(sense).hypernyms) for sense in senses}


def _is_entailed_in_wordnet(source: str, target: str, shared_count: int) -> bool:
    """Return whether `source` entails `target`. The weaker the WordNet link, the higher `shared_count` must be.

    The most frequent sense needs the lowest count: "purchase" yields "acquire" more readily than the reverse.
    """
    senses, target_senses = _get_verb_senses(source), _get_verb_senses(target)
    is_same_verb = get_pattern_verb(source) == get_pattern_verb(target)
    if is_same_verb or not senses or len(_get_verb_senses(source, max_senses=99)) > _MAX_VERB_SENSES:
        return False
    # A root synset such as "change" has too many hyponyms for one shared argument pair to be evidence.
    hypernyms = wordnet.get_synset(senses[0]).hypernyms
    usable_hypernyms = [sense for sense in hypernyms if shared_count > 1 or wordnet.get_synset(sense).hypernyms]
    if not {senses[0], *usable_hypernyms}.isdisjoint(target_senses):
        return True
    is_unrelated = _add_hypernyms(senses).isdisjoint(target_senses) and _add_hypernyms(target_senses).isdisjoint(senses)
    return shared_count >= _MIN_SHARED_FOR_RARE_SENSE and not is_unrelated
