"""Conversion of a question and its short answer ("Yes", "In 1998") to a declarative sentence."""

import re
from operator import attrgetter

lazy import lemminflect

from rte.documents.bm25 import extract_terms
from rte.documents.claims.user_facts import convert_to_second_person
from rte.nlp import grammar, lexicon
from rte.nlp.dependency_tree import VERB_POS_TAGS, Node, Word
from rte.nlp.parsing import parse_texts
from rte.nlp.sentence_splitting import count_words, split_sentences
from rte.nlp.word_lists import ARTICLES, AUXILIARIES, FUNCTION_WORDS, WORD_PATTERN, make_word_set

POLAR_PATTERN = re.compile(
    r"(?:(?P<yes>yes|yep|yeah|correct|true)|no|nope|incorrect|false)\b(?=\s*(?:[,.!;:–—-]|$))", re.IGNORECASE
)
_WH_WORDS = make_word_set("what which who whom whose when where why how")
_DO_TENSES = {"do": "VBP", "does": "VBZ", "did": "VBD"}
_NEGATION_SENSITIVE_WORDS = lexicon.NEGATIONS | make_word_set("all any anyone anything both each every everyone")
# A statement that is put as a question: "True or false: X", "Is it true that X?" or "X, right?".
_QUOTED_STATEMENT_PATTERN = re.compile(
    r"(?:(?:true or false|yes or no)\W++|is it (?:true|correct|the case) that )(?P<following>.+)"
    r"|(?P<preceding>.+?)[,.:] (?:right|correct|true or false)\W*+",
    re.IGNORECASE | re.DOTALL,
)
_PREAMBLE_PATTERN = re.compile(r"^(?:.*[,:;—–] )?(?:(?:so|and|but) )?", re.IGNORECASE)
_TIME_OF_DAY_PATTERN = re.compile(r"\d{1,2}(?::\d\d| ?(?:[ap]\.?m|o'clock)\b)|noon|midnight|midday", re.IGNORECASE)
_DATE_PATTERN = re.compile(r"\d{1,2}(?:st|nd|rd|th)?\b.*[a-z]{3}|[a-z]+ \d{1,2}\b|\w+day\b", re.IGNORECASE)
_MAX_PHRASE_WORDS = 7
_MAX_SUBJECT_WORDS = 12
_MAX_WH_PHRASE_WORDS = 5


def is_short_phrase(fragment: str, question: str) -> bool:
    """Check whether a text in which the parser finds no clause depends on its question.

    Args:
        fragment: The first sentence of an answer.
        question: The question that it answers.

    Returns:
        False if it is long or repeats words of `question`, since it is then probably a sentence that was misparsed.
    """
    return count_words(fragment) <= _MAX_PHRASE_WORDS and len(extract_terms(fragment) & extract_terms(question)) < 2


def is_elliptical(remainder: str) -> bool:
    """Check whether the text after "yes" or "no" only repeats it, as "it does" would.

    Args:
        remainder: That text. It may be empty.

    Returns:
        True if it has no content word.
    """
    words = WORD_PATTERN.findall(re.sub(r"n['’]t\b|not\b|['’]\w+", "", remainder.lower()))
    return all(word in FUNCTION_WORDS for word in words)


def complete_polar_answer(question: str, *, is_yes: bool) -> str | None:
    """Convert a yes/no question to the sentence that its answer asserts.

    Args:
        question: One or more sentences.
        is_yes: Whether the answer is affirmative.

    Returns:
        A declarative sentence, or None if `question` is not a yes/no question that can be converted.
    """
    quoted = _QUOTED_STATEMENT_PATTERN.fullmatch(" ".join(question.split()))
    statement = _select_last_question(quoted["following"] or quoted["preceding"] if quoted else question)
    words = _parse_interrogative(statement)
    if not words or words[0].lower not in AUXILIARIES:
        if not quoted:
            return None
        statement = statement.rstrip("?.! ")
    elif (clause := _undo_inversion(words)) is None or _join_words(clause[0]).lower() in ("that", "this"):
        return None
    elif is_yes or not _NEGATION_SENSITIVE_WORDS.isdisjoint(word.lower for word in words):
        statement = _join_clause(*clause)
    else:
        subject, auxiliary, predicate = clause
        return _finish_sentence(f"{_join_words([*subject, auxiliary])} not {_join_words(predicate)}")
    return _finish_sentence(statement if is_yes else f"It is not true that {statement}")


def complete_short_answer(question: str, answer: str) -> str | None:
    """Substitute a short answer for the wh-phrase of its question.

    Args:
        question: One or more sentences.
        answer: A phrase of at least one word.

    Returns:
        A declarative sentence, or None if `question` is not a wh-question that can be converted.
    """
    words, answer = _parse_interrogative(_select_last_question(question)), answer.rstrip(".! ")
    wh_index = next((index for index, word in enumerate(words[:2]) if word.lower in _WH_WORDS), None)
    verb_indexes = [index for index, word in enumerate(words[:_MAX_WH_PHRASE_WORDS]) if word.lower in _DO_TENSES]
    verb_index = next(iter(verb_indexes + [index for index, word in enumerate(words) if _is_finite_verb(word)]), 0)
    if wh_index is None or verb_index <= wh_index:
        return None
    wh_word, restriction, remainder = words[wh_index].lower, words[wh_index + 1 : verb_index], words[verb_index:]
    if wh_word == "how" and len(restriction) > 1 and not any(word.lemma in answer.lower() for word in restriction[1:]):
        answer = f"{answer} {_join_words(restriction[1:])}"  # "how many lanes" and "10" give "10 lanes"
    clause = _undo_inversion(remainder, is_wh_question=True)
    if clause is None or (wh_word == "which" and not clause[2]):  # the wh-phrase is the subject
        return None if wh_word in ("when", "where", "why") else _finish_sentence(f"{answer} {_join_words(remainder)}")

    preposition, first_word = _join_words(words[:wh_index]).lower(), answer.split()[0].lower()
    if first_word in FUNCTION_WORDS - ARTICLES:
        preposition = ""
    elif not preposition and words[-1].pos != "ADP":
        is_time = wh_word == "when" or any(word.lower in ("time", "day", "date", "year") for word in restriction)
        prepositions = {"where": "in", "why": "because of"}
        preposition = _select_time_preposition(answer) if is_time else prepositions.get(wh_word, "")
    if first_word in FUNCTION_WORDS:
        answer = answer[0].lower() + answer[1:]
    return _finish_sentence(_join_clause(*clause, complement=f"{preposition} {answer}".strip()))


def _select_last_question(text: str) -> str:
    sentences = [text[start:end] for start, end in split_sentences(text)] or [text]
    return convert_to_second_person(([sentence for sentence in sentences if sentence.endswith("?")] or sentences)[-1])


def _parse_interrogative(sentence: str) -> list[Word]:
    """Return the words of `sentence`, without final punctuation or a preamble such as "If you cancel today,"."""
    remainder = _PREAMBLE_PATTERN.sub("", sentence)
    first_words = [WORD_PATTERN.findall(text.lower())[:1] for text in (sentence, remainder)]
    starts_question = [not (AUXILIARIES | _WH_WORDS).isdisjoint(words) for words in first_words]
    text = remainder if starts_question == [False, True] else sentence
    words = [*sorted(parse.tree.list_words(), key=attrgetter("index")) for parse in parse_texts([text])[text]]
    return words[:-1] if len(words) > 1 and words[-1].text in "?.!" else words


def _is_finite_verb(word: Word) -> bool:
    return word.lower in AUXILIARIES or word.tag in ("VBD", "VBZ", "VBP")


def _undo_inversion(words: list[Word], *, is_wh_question: bool = False) -> tuple[list[Word], Word, list[Word]] | None:
    """Split "was it founded" into subject, auxiliary and predicate. Return None if no subject follows the auxiliary.

    The parser is unreliable on questions, so each candidate split is parsed in declarative order.
    """
    auxiliary, *remainder = words
    if auxiliary.lower not in AUXILIARIES or not remainder:
        return None
    if is_wh_question and remainder[0].pos in ("VERB", "ADP", "AUX"):  # "who is running?" is not inverted
        return None
    if remainder[0].lower in lexicon.NEGATIONS:  # "yes" to "isn't it free?" is ambiguous
        return None
    takes_base_form = auxiliary.lemma not in ("be", "have")
    candidates = {}
    for length in range(1, min(len(remainder), _MAX_SUBJECT_WORDS + 1)):
        subject, predicate = remainder[:length], remainder[length:]
        verb = next((word for word in predicate if word.pos != "ADV"), predicate[0])
        splits_noun_phrase = not takes_base_form and subject[-1].pos != "PRON" and verb.pos in ("NOUN", "PROPN")
        is_complete = subject[-1].lower not in ARTICLES and subject[-1].pos != "ADP" and not predicate[0].is_attached
        splits_noun_phrase |= verb.lower == "of"
        if is_complete and not splits_noun_phrase and (not takes_base_form or _is_base_verb(verb)):
            candidates[_finish_sentence(f"{_join_words([*subject, auxiliary])} {_join_words(predicate)}")] = length
    parses = parse_texts(list(candidates))
    lengths = [
        length
        for text, length in candidates.items()
        if any(_has_subject_of_length(parse.tree, length) for parse in parses[text][:1])
    ]
    if takes_base_form:  # in "the plan cover", "plan" could be the verb too
        lengths = sorted(lengths or candidates.values(), reverse=True)
        lengths.sort(key=lambda length: remainder[length].pos not in VERB_POS_TAGS)
    else:  # a preposition usually continues the subject: "the capital of Portugal"
        lengths.sort(key=lambda length: remainder[length].pos == "ADP")
        if is_wh_question and not (lengths and remainder[lengths[0]].pos in ("VERB", "ADJ", "ADV")):
            lengths = [len(remainder)]
    return (remainder[: lengths[0]], auxiliary, remainder[lengths[0] :]) if lengths else None


def _is_base_verb(word: Word) -> bool:
    return word.text.islower() and (
        word.tag == "VB" or word.lower in lemminflect.getAllLemmas(word.lower).get("VERB", ())
    )


def _has_subject_of_length(tree: Node, length: int) -> bool:
    subject = tree.find_child("expl") or grammar.find_subject(tree)
    return subject is not None and subject.list_words() == tree.list_words()[:length]


def _join_clause(subject: list[Word], auxiliary: Word, predicate: list[Word], *, complement: str = "") -> str:
    """Join an affirmative clause. "Does close" becomes "closes"."""
    if auxiliary.lower not in _DO_TENSES or not predicate or predicate[0].pos == "ADV":
        return " ".join(filter(None, [_join_words([*subject, auxiliary]), _join_words(predicate), complement]))
    verb, remainder = grammar.inflect_lemma(predicate[0].lower, _DO_TENSES[auxiliary.lower]), _join_words(predicate[1:])
    complements = [complement, remainder] if remainder.startswith("to ") else [remainder, complement]
    return " ".join(filter(None, [_join_words(subject), verb, *complements]))


def _select_time_preposition(time: str) -> str:
    if _TIME_OF_DAY_PATTERN.match(time):
        return "at"
    return "on" if _DATE_PATTERN.match(time) else "in"


def _join_words(words: list[Word]) -> str:
    text = ""
    for previous, word in zip([None, *words], words, strict=False):
        is_attached = previous is not None and word.is_attached and word.index == previous.index + 1
        is_auxiliary = word.pos == "AUX" or (word.index == 0 and word.lower in AUXILIARIES)
        token = word.lower.replace("'s", "is") if is_auxiliary and not is_attached else word.text
        text += token if is_attached or not text else f" {token}"
    return text


def _finish_sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}."
