import random
import re
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import nltk
import pytest
from nltk.corpus.reader import WordNetCorpusReader

from rte.nlp import wordnet, wordnet_index
from rte.nlp.word_lists import FUNCTION_WORDS
from rte.resources import corpora


class EnglishWordNet(WordNetCorpusReader):
    def map_wn(self, version="wordnet"):
        """Skip the mapping between WordNet versions, which only other languages need."""


@pytest.fixture(scope="module")
def nltk_wordnet():
    directory = corpora.ensure_corpus("wordnet").resolve()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(nltk.data, "path", [str(directory.parent)])
        with pytest.warns(match="multilingual"):
            nltk_reader = EnglishWordNet(str(directory), None)
        yield nltk_reader


@pytest.fixture(scope="module", autouse=True)
def rebuilt_index(tmp_path_factory):
    """Use an index built by the current code, not the cached one."""
    directory = tmp_path_factory.mktemp("wordnet")
    wordnet_index.build_index(directory)
    with (
        closing(sqlite3.connect(directory / wordnet_index.INDEX_FILE_NAME, check_same_thread=False)) as database,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setattr(wordnet, "open_database", lambda: database)
        for lookup in (wordnet.get_entries, wordnet.get_synset, wordnet.get_synset_names, wordnet.get_base_forms):
            lookup.cache_clear()
        yield


def test_synset_fields_match_nltk(nltk_wordnet):
    def get_names(*synsets):
        return sorted(synset.name() for synset in synsets)

    def get_lemma_links(synset, *relations):
        return sorted(
            [lemma.name().lower(), target.name().lower()]
            for lemma in synset.lemmas()
            for relation in relations
            for target in getattr(lemma, relation)()
        )

    for lemma_name in random.Random(0).sample(sorted(nltk_wordnet.all_lemma_names()), 2000):
        for synset in nltk_wordnet.synsets(lemma_name):
            definition_words = set(re.findall("[a-z]+", synset.definition().lower())) - FUNCTION_WORDS
            assert wordnet.get_synset(synset.name()) == (
                synset.lexname(),
                synset.lemma_names(),
                get_names(*synset.hypernyms(), *synset.instance_hypernyms()),
                get_names(*synset.entailments(), *synset.causes(), *synset.similar_tos(), *synset.verb_groups()),
                get_names(*synset.part_holonyms(), *synset.member_holonyms()),
                get_lemma_links(synset, "antonyms"),
                get_lemma_links(synset, "derivationally_related_forms", "pertainyms"),
                sorted(nltk_wordnet.morphy(word) or word for word in definition_words),
            )


def test_word_lookups_match_nltk(rte3_dev_pairs, nltk_wordnet):
    words = {
        word for pair in rte3_dev_pairs for word in pair.hypothesis.lower().split() if word.isalpha()
    } - FUNCTION_WORDS
    for word in sorted(words | {"geese", "saw", "leaves", "better", "qwzx"}):
        assert set(wordnet.get_synset_names(word)) == {synset.name() for synset in nltk_wordnet.synsets(word)}
        expected_base_forms = {*nltk_wordnet._morphy(word, pos) for pos in "nvar"} or {word}
        assert set(wordnet.get_base_forms(word)) == expected_base_forms


def test_function_words_have_no_synsets():
    assert wordnet.get_synset_names("in") == ()
    assert wordnet.get_base_forms("was") == ("be",)
    assert wordnet.get_base_forms("us") == ("us",)


def test_concurrent_synset_lookups_match_sequential_lookups():
    names = list(wordnet.get_synset_names("break")) * 8
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(wordnet.get_synset.__wrapped__, names)) == list(map(wordnet.get_synset, names))
