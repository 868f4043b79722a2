"""Closed classes of English words."""

import re


def make_word_set(words: str) -> frozenset[str]:
    """Build a set from a word list literal.

    Args:
        words: Words separated by whitespace.

    Returns:
        The distinct words, with their case unchanged.
    """
    return frozenset(words.split())


ARTICLES = make_word_set("a an the")

WORD_PATTERN = re.compile(r"\w+")

COMPOUND_WORD_PATTERN = re.compile(r"[$£€]?\w+(?:[.,'’-]\w+)*%?")
"""A word or an amount, with its inner punctuation and any currency or percent sign."""

NAME_PATTERN = re.compile(r"(?<=[\w,] )[A-Z]\w+")
"""A capitalised word that does not start a sentence."""

LETTER_A_PATTERN = re.compile(
    r"""
    (?<=\w[ ]) A\b (?![ ]?["'(]?[A-Z])                      # a capital in mid-sentence, and not in a title
    | \b[Aa] (?=[.,;:!?)]|$|[ ](?:is|was|has|and|or)\b)     # where no noun can follow
    """,
    re.VERBOSE,
)
"""The letter as a label, as in "vitamin A", and not the article."""

AUXILIARIES = make_word_set(
    "be am is are was were been being 's 're 'm have has had having 've 'd do does did will would shall should "
    "can could may might must 'll wo ca"
)

FUNCTION_WORDS = (
    ARTICLES
    | AUXILIARIES
    | make_word_set(
        "i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his himself she her "
        "hers herself it its itself they them their theirs themselves this that these those there here who whom whose "
        "which what when where why how about above across after against along amid among around as at before behind "
        "below beneath beside between beyond by despite down during except for from in inside into near of off on "
        "onto out outside over per since than through throughout till to toward towards under until up upon via with "
        "within without and or but nor so yet if unless because although though while whereas whether then however "
        "also all any both each either every neither no not n't some such"
    )
)
