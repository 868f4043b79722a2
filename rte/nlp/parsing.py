"""Dependency parsing of texts, with corrections for frequent errors of spaCy's parser."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

lazy from spacy.tokens import Doc

from rte.core.judgment import Span
from rte.core.markup import has_words
from rte.nlp import spacy_pipeline, wordnet
from rte.nlp.dependency_tree import SUBJECT_DEPS, VERB_POS_TAGS, Node, Word
from rte.nlp.grammar import FINITE_TAGS
from rte.nlp.normalization import NormalizedText, normalize_text
from rte.nlp.sentence_splitting import split_sentences
from rte.nlp.word_lists import FUNCTION_WORDS

MAX_SENTENCE_TOKENS = 150
"""A longer sentence is parsed in fragments, which also bounds the depth of a tree."""

_TOKEN_ATTRIBUTES: list[int | str] = ["IDX", "LENGTH", "LEMMA", "POS", "TAG", "ENT_TYPE", "DEP", "HEAD"]
_FRAGMENT_PATTERN = re.compile(rf"(?:(?:[^\W_]{{1,100}}+|\S)\s*){{1,{MAX_SENTENCE_TOKENS}}}")
_LOCATION_AND_DATE = r"[A-Z][\w.]{1,20}(?:,? [A-Z\d][\w.]{0,20}){0,5}"
_DATELINE_PATTERN = re.compile(
    rf"({_LOCATION_AND_DATE} \([A-Z][\w ]{{1,20}}\)|(?=[A-Z]{{4}}){_LOCATION_AND_DATE}) (?:--?|[—–]) (?=\"?[A-Z])"
)


@dataclass(frozen=True)
class Sentence:
    """A dependency tree and its character span in the original text."""

    tree: Node
    span: Span
    is_fragment: bool
    """Whether it is part of a sentence that exceeds `MAX_SENTENCE_TOKENS`."""


def parse_texts(texts: Sequence[str]) -> dict[str, list[Sentence]]:
    """Split texts into sentences and parse them in one batch. A repeated sentence is parsed once.

    Args:
        texts: The original strings, before normalization.

    Returns:
        The sentences of each text in order, keyed by the text. A sentence without words is omitted.

    Raises:
        ResourceError: spaCy's model or WordNet cannot be loaded.
    """
    segments = {text: list(_segment_text(text)) for text in texts}
    sentence_texts = (text[start:end] for text in segments for (start, end), _ in segments[text])
    normalized = {sentence_text: normalize_text(sentence_text) for sentence_text in sentence_texts}
    docs = spacy_pipeline.tokenize_texts([_restore_case(sentence.text) for sentence in normalized.values()])
    for doc in docs:
        for token in doc[1:]:
            token.is_sent_start = False
    spacy_pipeline.parse_docs(docs)
    docs_by_text = dict(zip(normalized, docs, strict=True))

    sentences: dict[str, list[Sentence]] = {}
    for text in segments:
        sentences[text], token_offset = [], 0
        for (start, end), is_fragment in segments[text]:
            doc = docs_by_text[text[start:end]]
            tree = _build_tree(doc, normalized[text[start:end]], start, token_offset)
            sentences[text].append(Sentence(tree, (start, end), is_fragment))
            token_offset += len(doc) + 1
    return sentences


def _segment_text(text: str) -> Iterator[tuple[Span, bool]]:
    """Yield each span to parse, and whether it is a fragment of a long sentence."""
    for start, end in split_sentences(text):
        if dateline := _DATELINE_PATTERN.match(text, start, end):  # the parser would analyse it as the subject
            yield (start, dateline.end(1)), False
            start = dateline.end()
        fragments = list(_FRAGMENT_PATTERN.finditer(text, start, end)) if end - start > MAX_SENTENCE_TOKENS else []
        spans = [fragment.span() for fragment in fragments] if len(fragments) > 1 else [(start, end)]
        yield from ((span, len(spans) > 1) for span in spans if has_words(text[slice(*span)]))


def _restore_case(text: str) -> str:
    """Truecase an all-caps text, whose words would be tagged as proper nouns. The length does not change."""
    if not (text.isupper() and " " in text and text.isascii()):
        return text
    text = re.sub(r"[A-Z]+(?![.A-Z]\w)", _restore_word_case, text)
    return text[0].upper() + text[1:]


def _restore_word_case(match: re.Match[str]) -> str:
    word = match[0].lower()
    synsets = map(wordnet.get_synset, wordnet.get_senses(word, max_senses=1))
    if word in FUNCTION_WORDS or word == "s" or any(synset.lemmas[0].islower() for synset in synsets):
        return word
    return match[0] if len(word) < 4 else word.title()


def _build_tree(doc: Doc, normalized: NormalizedText, character_offset: int, token_offset: int) -> Node:
    strings, text = doc.vocab.strings, doc.text
    words, deps, heads = [], [], []
    previous_end = -1
    for i, (start, length, lemma, pos, tag, entity, dep, head) in enumerate(doc.to_array(_TOKEN_ATTRIBUTES).tolist()):
        original_start, original_end = normalized.to_original_span(start, start + length)
        labels = strings[lemma].lower(), strings[pos], strings[tag], strings[entity]
        span = (character_offset + original_start, character_offset + original_end)
        words.append(Word(text[start : start + length], *labels, span, token_offset + i, start == previous_end))
        deps.append(strings[dep])
        heads.append((i + head) % 2**64)  # spaCy stores the signed distance to the head as an unsigned integer
        previous_end = start + length
    root = next(i for i, head in enumerate(heads) if head == i)
    heads = [root if head == i else head for i, head in enumerate(heads)]
    for repair in (_repair_date_modifiers, _repair_lists, _repair_sports_scores, _repair_clause_coordination):
        repair(words, deps, heads)

    dependents: list[list[int]] = [[] for _ in words]
    for i, head in enumerate(heads):
        if i != root:
            dependents[head].append(i)

    def build_node(head: int) -> Node:
        left = [build_node(i) for i in dependents[head] if i < head]
        return Node(words[head], deps[head], left, [build_node(i) for i in dependents[head] if i > head])

    return build_node(root)


def _repair_date_modifiers(words: list[Word], deps: list[str], heads: list[int]) -> None:
    """Reattach a modifier from a date to the verb, such as "in Denver" in "opened in 2011 in Denver"."""
    for i, head in enumerate(heads):
        follows_date = head < i and deps[head] == "pobj" and words[head].entity in ("DATE", "TIME")
        is_adjunct = deps[i] == "prep" and words[i].lower in ("in", "at", "on", "near")
        is_day = deps[i] in ("npadvmod", "appos") and words[i].lower.endswith("day") and deps[i - 1] != "punct"
        verb = heads[heads[head]]
        if follows_date and (is_adjunct or is_day) and words[verb].pos in VERB_POS_TAGS and verb < head:
            heads[i], deps[i] = verb, "prep" if is_adjunct else "npadvmod"


def _repair_sports_scores(words: list[Word], deps: list[str], heads: list[int]) -> None:
    """Make the "1-0" of "beat Leeds 1-0" one modifier of the verb. The parser attaches its three tokens separately."""
    for dash in range(2, len(words) - 1):
        is_dash = words[dash].text in "-–" and words[dash].is_attached
        if not (is_dash and (words[dash - 1].text + words[dash + 1].text).isdigit()):
            continue
        indices = range(dash - 1, dash + 2)
        verb = next((heads[i] for i in indices if heads[i] < dash - 1 and words[heads[i]].pos == "VERB"), None)
        if verb is not None and _can_reattach_token(indices, verb, deps, heads):
            heads[dash - 1 : dash + 2] = verb, dash - 1, dash - 1
            deps[dash - 1 : dash + 2] = "advmod", "punct", "nummod"


def _repair_clause_coordination(words: list[Word], deps: list[str], heads: list[int]) -> None:
    """Restore the subject "prices" in "it fell in Oslo and prices rose", where the parser coordinates the two nouns."""
    for noun in range(2, len(words) - 1):
        is_object_conjunct = deps[noun] == "conj" and deps[heads[noun]] in ("pobj", "dobj")
        if not (is_object_conjunct and words[noun].pos in ("NOUN", "PROPN") and words[noun + 1].tag in FINITE_TAGS):
            continue
        verb = heads[noun + 1] if deps[noun + 1] in ("aux", "auxpass") else noun + 1
        is_clause = (
            deps[verb] in ("advcl", "conj", "ccomp") and words[heads[verb]].pos in VERB_POS_TAGS and heads[verb] < noun
        )
        has_subject = any(head == verb and deps[i] in SUBJECT_DEPS for i, head in enumerate(heads))
        conjunctions = [i for i in range(noun) if deps[i] == "cc" and heads[i] == heads[noun]]
        if is_clause and conjunctions and not has_subject:
            heads[noun], deps[noun] = verb, "nsubjpass" if deps[noun + 1] == "auxpass" else "nsubj"
            heads[conjunctions[-1]], deps[verb] = heads[verb], "conj"


def _repair_lists(words: list[Word], deps: list[str], heads: list[int]) -> None:
    """Make "A, B, C, D and E" one coordination. The parser analyses a long list of single words as appositions."""
    for last in (i for i in range(6, len(words)) if words[i - 1].lower in ("and", "or")):
        items = [last, last - 2 - (words[last - 2].text == ",")]
        while items[-1] > 1 and words[items[-1] - 1].text == "," and words[items[-1] - 2].pos == words[last].pos:
            items.append(items[-1] - 2)
        first = items[-1]
        indices = range(first, last + 1)
        subtree_roots = [i for i in indices if heads[i] not in indices]
        is_noun_list = words[last].pos in ("NOUN", "PROPN") and deps[last] != "compound"
        if len(items) < 4 or not subtree_roots or not is_noun_list:
            continue
        arguments = (i for i in subtree_roots if deps[i] in ("nsubj", "nsubjpass", "dobj", "pobj"))
        argument = next(arguments, subtree_roots[0])
        if _can_reattach_token(indices, heads[argument], deps, heads):
            heads[first], deps[first] = heads[argument], deps[argument]
            for i in indices[1:]:
                heads[i], deps[i] = first, "conj" if i in items else "punct" if words[i].text == "," else "cc"


def _can_reattach_token(indices: range, new_head: int, deps: list[str], heads: list[int]) -> bool:
    """Return whether the tokens at `indices` can move under `new_head` without moving the root or creating a cycle."""
    ancestor = new_head
    for _ in heads:
        if ancestor in indices:
            return False
        ancestor = heads[ancestor]
    return all(deps[i] != "ROOT" for i in indices)
