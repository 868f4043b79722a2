"""What a question says about the person who asks it, which an answer may rely on."""

import re

from rte.nlp.sentence_splitting import split_sentences
from rte.nlp.word_lists import AUXILIARIES, make_word_set

SECOND_PERSON_PATTERN = re.compile(r"\byou(?:rs?|rself)?\b", re.IGNORECASE)

_SECOND_PERSON_FORMS = {
    "i am": "you are",
    "am i": "are you",
    "i'm": "you're",
    "i was": "you were",
    "was i": "were you",
    **dict.fromkeys(("i", "me", "we", "us"), "you"),
    **dict.fromkeys(("my", "our"), "your"),
    "ours": "yours",
    "myself": "yourself",
}
# "US" is a country, and the "I" of "Phase I" is a numeral.
_FIRST_PERSON_PATTERN = re.compile(
    r"\b(?:I am|[Aa]m I|I['’]m|I was|[Ww]as I|(?<!Phase )(?<!Type )(?<!War )I|me|[Ww]e|us|[Mm]y|[Oo]ur|ours|myself)\b"
)
_USER_REFERENCE_PATTERN = re.compile(r"\b(?:(?<!Phase )(?<!Type )(?<!War )I|[Ww]e|[Mm]y|[Oo]ur)\b")
_REPORT_PATTERN = re.compile(
    r"\b(?:heard?|read|saw|seen|think\w*|thought|believe\w*|assum\w+|guess\w*|suppose\w*|underst\w+|know|wonder\w*|"
    r"remember|recall|sure|told|tells?|said|says?|claim(?:s|ed)|promised)\b"
)
_INTERROGATIVE_WORDS = AUXILIARIES | make_word_set("what which who when where why how")
_CLAUSE_BOUNDARY_PATTERN = re.compile(
    rf"(?:[,;:]| [—–-]) (?:(?:so|and|but) )?(?=(?:{'|'.join(_INTERROGATIVE_WORDS)}) )"
)
_CONDITION_PREFIX_PATTERN = re.compile(r"^(?:if|since|as|given that) (?=I\b|we\b|my\b|our\b)", re.IGNORECASE)


def convert_to_second_person(sentence: str) -> str:
    """Reword a user's sentence as an answer would: "I lost my card" becomes "You lost your card".

    Args:
        sentence: A statement or a question.

    Returns:
        The sentence with its first-person pronouns replaced.
    """
    text = _FIRST_PERSON_PATTERN.sub(lambda match: _SECOND_PERSON_FORMS[match[0].lower().replace("’", "'")], sentence)
    return text[:1].upper() + text[1:] if sentence[:1].isupper() else text


def extract_user_facts(question: str) -> tuple[str, ...]:
    """Extract the statements that a user makes about themselves.

    Args:
        question: One or more sentences.

    Returns:
        Sentences in the second person. A report or belief ("I heard that refunds are free") is not a fact about the
        user, and is omitted.
    """
    statements = []
    for start, end in split_sentences(question):
        statement = question[start:end]
        if statement.endswith("?"):  # in "I bought it in May, so can I return it?", the first clause is a statement
            statement, *remainder = _CLAUSE_BOUNDARY_PATTERN.split(statement, maxsplit=1)
            if not remainder or statement.split()[0].lower() in _INTERROGATIVE_WORDS:
                continue
        if _USER_REFERENCE_PATTERN.search(statement) and not _REPORT_PATTERN.search(statement):
            statement = _CONDITION_PREFIX_PATTERN.sub("", statement).rstrip(".!")
            statements.append(convert_to_second_person(f"{statement[:1].upper()}{statement[1:]}."))
    return tuple(statements)
