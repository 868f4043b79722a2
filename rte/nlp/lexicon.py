"""Word classes that determine the entailments of a sentence, and semantic classes from WordNet."""

from functools import lru_cache

from rte.nlp import wordnet
from rte.nlp.dependency_tree import Word
from rte.nlp.word_lists import make_word_set

NEGATIONS = make_word_set("not n't never no neither nor none nobody nothing nowhere hardly scarcely")
MODALS = make_word_set("may might could would should can ca must ought 'd")
HEDGES = make_word_set(
    "allegedly perhaps possibly probably maybe supposedly purportedly likely almost nearly potentially"
)
CONDITION_MARKERS = make_word_set("if unless whether provided providing assuming supposing suppose lest")
QUANTIFIERS = make_word_set(
    "all every each any no few fewer less only most neither everyone everybody anyone anybody everything anything"
)

# Verbs and adjectives that take a that-clause.
FACTIVE = make_word_set(
    "know realize realise regret notice discover learn remember forget resent aware glad sorry surprised"
)
VERIDICAL = make_word_set(
    "show prove confirm reveal find demonstrate establish admit acknowledge disclose see true clear"
)
REPORTING_VERBS = make_word_set(
    "say tell report announce state add note write explain declare testify indicate conclude estimate recall "
    "stress comment inform point observe warn recount describe"
)

NAMING = make_word_set("name call brand title declare elect appoint dub label proclaim consider")

type ImplicativeSignature = tuple[bool | None, bool | None]
"""The truth value of the complement under an affirmative and under a negated predicate. None means undetermined."""

# Verbs and adjectives that take an infinitive.
IMPLICATIVE: dict[str, ImplicativeSignature] = {
    **dict.fromkeys(make_word_set("manage happen dare bother remember able"), (True, False)),
    **dict.fromkeys(make_word_set("begin start continue keep help force compel cause"), (True, None)),
    **dict.fromkeys(make_word_set("fail forget neglect"), (False, True)),
    **dict.fromkeys(make_word_set("refuse decline unable avoid"), (False, None)),
}
NEGATIVE_PREDICATES = make_word_set(
    "deny refute dispute doubt reject prevent stop ban bar prohibit forbid block cancel lack"
)
INTENSIONAL = make_word_set(
    "want need seek plan hope intend aim propose expect consider urge demand ask call threaten promise try attempt "
    "wish request offer suspect accuse allege claim believe think fear predict suggest imagine pretend dream "
    "possibility proposal bid rumor rumour allegation idea chance risk threat effort"
)

NONVERIDICAL = INTENSIONAL | NEGATIVE_PREDICATES
CLAUSE_TAKING = REPORTING_VERBS | INTENSIONAL | FACTIVE | VERIDICAL

COLLECTIVE_VERBS = make_word_set(
    "meet marry merge agree disagree collide differ share combine unite split divorce separate compete clash fight "
    "total account make form comprise consist constitute link connect compare mix join tie draw"
)
STATIVE_VERBS = make_word_set(
    "be have cost weigh resemble lack become get mean equal include contain last suit total remain say"
)
INTRANSITIVE = make_word_set(
    "die arrive depart resign retire collapse rise fall grow erupt explode emerge appear disappear"
)
FACTUAL_SUBORDINATORS = make_word_set("because although though after since while whereas as when")
CONNECTIVES = make_word_set(
    "however meanwhile moreover furthermore nevertheless also but and so yet thus therefore indeed instead still "
    "anyway besides likewise similarly finally then now"
)
WEEKDAYS = make_word_set("monday tuesday wednesday thursday friday saturday sunday")
HONORIFICS = make_word_set("mr mr. mrs mrs. ms ms. miss sir dr dr. st st. saint lady lord")

TIME_ENTITY_TYPES = ("DATE", "TIME")


@lru_cache(maxsize=50_000)
def get_category(lemma: str, pos: str = "n") -> str:
    """Get the WordNet category of a word's most frequent sense.

    Args:
        lemma: A lowercase base form.
        pos: The WordNet part of speech: "n", "v", "a" or "r".

    Returns:
        A lexicographer file name such as "noun.person", or "" for an unknown word.

    Raises:
        ResourceError: WordNet cannot be loaded.
    """
    senses = wordnet.get_senses(lemma, pos, max_senses=1)
    return wordnet.get_synset(senses[0]).category if senses else ""


@lru_cache(maxsize=50_000)
def is_hyponym(lemma: str, *synset_names: str) -> bool:
    """Test whether a common noun is a hyponym of a synset.

    Args:
        lemma: A lowercase base form. Only its two most frequent senses count, and not as a proper noun.
        *synset_names: The hypernyms to test, such as "person.n.01".

    Returns:
        True if a sense is one of the synsets or a descendant of one.

    Raises:
        ResourceError: WordNet cannot be loaded.
    """
    senses = (name for name in wordnet.get_senses(lemma, "n", max_senses=2) if lemma in wordnet.get_synset(name).lemmas)
    return any(name in wordnet.get_ancestors(sense) for sense in senses for name in synset_names)


def is_person(word: Word) -> bool:
    """Test whether a word denotes a person.

    Args:
        word: A tagged word.

    Returns:
        True for a PERSON entity, and for a noun whose most frequent sense is a person.
    """
    return word.entity == "PERSON" or (word.pos in ("NOUN", "PROPN") and get_category(word.lemma) == "noun.person")


def is_time(word: Word) -> bool:
    """Test whether a word denotes a time.

    Args:
        word: A tagged word.

    Returns:
        True for a DATE or TIME entity, and for a word whose most frequent noun sense is a time.
    """
    return word.entity in TIME_ENTITY_TYPES or get_category(word.lemma) == "noun.time"


def is_location(word: Word) -> bool:
    """Test whether a word is part of a location's name.

    Args:
        word: A tagged word.

    Returns:
        True for a geopolitical entity, natural location or facility. Common nouns are not looked up.
    """
    return word.entity in ("GPE", "LOC", "FAC")


@lru_cache(maxsize=50_000)
def find_derived_form(lemma: str, source_pos: str, target_pos: str) -> str | None:
    """Find a derivationally related word, such as "destroy" for "destruction".

    Args:
        lemma: A lowercase base form. Only its two most frequent senses count.
        source_pos: Its WordNet part of speech: "n", "v", "a" or "r".
        target_pos: The part of speech of the result.

    Returns:
        The shortest related base form, or None.

    Raises:
        ResourceError: WordNet cannot be loaded.
    """
    forms = [
        form
        for sense in wordnet.get_senses(lemma, source_pos, max_senses=2)
        for source_lemma, form in wordnet.get_synset(sense).derived_forms
        if source_lemma == lemma and form.isalpha()
        if any(entry.pos == target_pos and entry.base == form for entry in wordnet.get_entries(form))
    ]
    return min(forms, key=len, default=None)
