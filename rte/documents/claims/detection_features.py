"""The input of the claim detector: a parsed segment as a sparse feature vector.

The feature names are keys in the detector's weights file, so changing one requires retraining.
"""

import re
from collections import Counter
from itertools import pairwise

from rte.documents.claims.citations import SOURCE_NOUNS
from rte.nlp import grammar, lexicon
from rte.nlp.dependency_tree import VERB_POS_TAGS, Node, Word
from rte.nlp.word_lists import FUNCTION_WORDS, make_word_set

_DISCOURSE_NOUNS = SOURCE_NOUNS | make_word_set(
    "answer question response summary overview breakdown explanation detail point fact takeaway highlight note "
    "conclusion introduction background list table comparison description piece help assistance clarification "
    "confusion request query example topic code knowledge anything something thing"
)


def extract_features(tree: Node, form: str) -> Counter[str]:
    """Compute the features of a segment or of one of its clauses.

    Args:
        tree: Its parse.
        form: A `detection.Form`. Each feature occurs once by itself and once with this prefix.

    Returns:
        Values by feature name: 1 for an indicator, or a number of content words.
    """
    tokens = tree.list_words()
    words = [word for word in tokens if word.pos != "PUNCT"] or tokens
    lemmas, classes = [word.lemma.lower() for word in words], list(map(_classify_word, words))
    subject, head, head_class = grammar.find_subject(tree), tree.word.lemma.lower(), _classify_word(tree.word)
    subject_class = _classify_word(subject.word) if subject else "none"
    is_negated = any(word.lower in lexicon.NEGATIONS for word in words)
    mood = "question" if tokens[-1].text == "?" else "negative" if is_negated else "positive"
    content_words = list(filter(_is_content_word, words))

    indicators = {
        "bias",
        f"subject={mood} {subject_class}",
        f"head={mood} {head}",
        f"frame={subject_class} {head}",
        f"frame={mood} {subject_class} {head_class}",
        f"head_tag={tree.word.tag} {subject is not None}",
        f"first_tag={words[0].tag}",
        f"last_tag={words[-1].tag}",
        f"last_class={classes[-1]}",
        f"content_words={min(len(content_words), 3)}",
        *(f"word={lemma}" for lemma in lemmas),
        *(f"bigram={first} {second}" for first, second in pairwise(["^", *lemmas, "$"])),
        *(f"tags={first.tag} {second.tag}" for first, second in pairwise(words)),
        *(f"class={mood} {name}" for name in classes),
        *(f"entity={word.entity}" for word in words if word.entity),
        *(f"shape={_get_shape(word.text)}" for word in tokens[:-1]),
        *(
            f"arc={node.word.lemma.lower()} {_classify_word(child.word)}"
            for node in tree.walk()
            for child in node.right
        ),
    }
    features = Counter(sorted(indicators)) + Counter(f"count={mood} {word.pos}" for word in content_words)
    return features + Counter({f"{form}/{name}": value for name, value in features.items()})


def _get_shape(text: str) -> str:
    """Collapse each run of digits to "0" and of letters to "a": "v2.10" becomes "a0.0"."""
    return re.sub(r"[^\W\d]+", "a", re.sub(r"\d+", "0", text))


def _is_content_word(word: Word) -> bool:
    return word.pos != "PUNCT" and word.lower not in FUNCTION_WORDS and word.lemma not in _DISCOURSE_NOUNS


def _classify_word(word: Word) -> str:
    """Return a coarse class: the pronoun itself, "source", "discourse", a WordNet supersense or the part of speech."""
    lemma = word.lemma.lower()
    if word.pos == "PRON":
        return word.lower
    if lemma in SOURCE_NOUNS or (word.pos == "NOUN" and lexicon.is_hyponym(lemma, "publication.n.01")):
        return "source"
    if word.pos == "NOUN":
        return "discourse" if lemma in _DISCOURSE_NOUNS else lexicon.get_category(lemma)
    return lexicon.get_category(lemma, "v") if word.pos in VERB_POS_TAGS else word.pos
