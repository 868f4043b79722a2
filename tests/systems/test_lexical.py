import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

import rte
from rte.core.markup import has_words
from rte.nlp import spacy_pipeline

WHALE_TEXT = "A whale that became stranded in the River Thames has died after a rescue attempt."


def judge_pair(text, hypothesis, **options):
    return rte.judge(text, hypothesis, system="lexical", **options)


def compute_scores(text, hypothesis):
    return {name: method.score for name, method in judge_pair(text, hypothesis).methods.items()}


def join_spans(string, spans):
    return " ".join(string[start:end] for start, end in spans)


def list_matches(judgment, method):
    text, hypothesis = judgment.pair.text, judgment.pair.hypothesis
    return [
        (join_spans(text, match.text), join_spans(hypothesis, match.hypothesis), match.reason)
        for match in judgment.methods[method].matches
    ]


def test_method_scores_match_reference_example():
    scores = compute_scores(WHALE_TEXT, "A whale died in the River Thames.")
    assert [scores[name] for name in ("unigram", "bigram", "lcs", "skip_bigram", "stem")] == [1, 2 / 4, 4 / 5, 1 / 3, 1]


def test_matches_include_reason():
    judgment = judge_pair("Geese bought seed in Paris.", "A goose purchased seed in Paris.")
    assert ("bought", "purchased", "shared synset: buy.v.01") in list_matches(judgment, "unigram")
    assert ("Geese", "goose", "same base form: goose") in list_matches(judgment, "stem")
    assert list_matches(judgment, "entity") == [("Paris", "Paris", "same place")]


def test_unmatched_words_are_reported_as_spans():
    assert judge_pair("A whale died.", "A whale died yesterday.").unmatched == ((13, 22),)


def test_unigram_ignores_synonyms_of_function_words():
    assert compute_scores("One inch fell.", "in")["unigram"] == 0


def test_stem_matches_any_shared_base_form():
    assert compute_scores("They see a leaf.", "saw leaves")["stem"] == 1


def test_bigrams_do_not_cross_sentence_boundaries():
    assert compute_scores("Dogs bark. Cats purr.", "bark cats")["bigram"] == 0
    assert compute_scores("Dogs bark, the cats purr.", "bark cats")["bigram"] == 1


def test_unigram_counts_each_repeated_word():
    assert compute_scores("Rain fell.", "rain rain rain xylophone")["unigram"] == 3 / 4


def test_entity_matches_contiguous_words_ignoring_case():
    assert compute_scores("they flew to new york", "They flew to New York.")["entity"] == 1
    assert compute_scores("York is not new.", "They flew to New York.")["entity"] == 0


def test_tokenizer_ignores_html_quote_entities():
    assert compute_scores("He said &quot;no way&quot; twice.", "said no way twice")["bigram"] == 1


@pytest.mark.parametrize(
    "text",
    ["<p>A whale died.</p>", '<DIV class="x">A <b>wh</b>ale<br/></DIV>', 'A <a href="w.html">whale</a>&nbsp;died.'],
)
def test_tokenizer_ignores_html_tags(text):
    judgment = judge_pair(text, "<i>A whale</i>")
    assert (judgment.methods["unigram"].score, judgment.unmatched) == (1, ())


def test_block_tags_split_sentences_and_non_tags_remain():
    assert compute_scores("<p>Dogs bark</p><p>Cats purr</p>", "bark cats")["bigram"] == 0
    assert compute_scores("If x<b and y>c, or <cats>.", "b and y cats")["unigram"] == 1


@pytest.mark.parametrize(
    ("text", "expected"),
    [("£5 million", 0), ("5 million euros", 0), ("EUR 5 million", 0), ("$5 million", 1), ("5 million dollars", 1)],
)
def test_money_entity_requires_same_currency(text, expected):
    text, hypothesis = f"The firm paid {text}.", "The firm paid $5 million."
    assert compute_scores(text, hypothesis)["entity"] == expected
    assert expected == 1 or rte.judge(text, hypothesis, system="commitments").label == "no_entailment"


@pytest.mark.parametrize("hypothesis", ["Vitamin A", "Carrots have vitamin A.", "vitamin a is good", "Vitamin A helps"])
def test_tokenizer_keeps_letter_a(hypothesis):
    judgment = judge_pair("Carrots have vitamin C, which is good and helps.", hypothesis)
    assert [hypothesis[start:end].lower().rstrip(".") for start, end in judgment.unmatched] == ["a"]
    assert compute_scores(hypothesis, "vitamin A")["bigram"] == 1


def test_tokenizer_drops_articles_ignoring_case():
    assert (
        compute_scores("Man bites the dog", "A Man Bites A Dog")["bigram"]
        == compute_scores("big deal", 'a "big" deal')["lcs"]
        == 1
    )


@pytest.mark.parametrize("substring", ["!", ",", "a,", "a/", "_"])
def test_spacy_input_has_bounded_token_length(monkeypatch, substring):
    nlp, token_lengths = spacy_pipeline.load_model(), []
    tokenizer = nlp.tokenizer
    monkeypatch.setattr(nlp, "tokenizer", lambda text: token_lengths.extend(map(len, text.split())) or tokenizer(text))
    for system in ("lexical", "commitments"):
        judgment = rte.judge(f"The ferry sank. {substring * 40_000}", f"ferry {substring * 1500}", system=system)
        assert 0 <= judgment.score <= 1
    assert max(token_lengths) <= 100


@pytest.mark.parametrize("prefix", ["🐋 ", "e\u0301e\u0301 ", "one\r\ntwo\r\n", "one  two  ", "&amp; "])
def test_match_spans_index_original_strings(prefix):
    assert list_matches(judge_pair(f"{prefix}whale died", f"{prefix}whale"), "unigram")[-1][:2] == ("whale", "whale")


def test_tokenizer_keeps_abbreviations_and_decimals_intact():
    judgment = judge_pair("The U.S. paid $23.00 on Jan. 5.", "The U.S. paid $23.00 on Jan. 5.")
    assert [words for words, _, _ in list_matches(judgment, "unigram")] == ["U.S.", "paid", "23.00", "on", "Jan.", "5"]
    assert len(judgment.methods["bigram"].matches) == 5


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_scores_ignore_unicode_form_and_apostrophe_style(form):
    scores = compute_scores(unicodedata.normalize(form, "O’Neill’s café"), "O'Neill's café")
    assert scores["unigram"] == scores["bigram"] == 1


def test_unigram_matches_cyrillic_words():
    assert compute_scores("Кит умер в реке.", "Кит умер в реке.")["unigram"] == 1


def test_method_without_items_abstains():
    methods = judge_pair("Obama spoke.", "Obama.").methods
    assert (methods["bigram"].score, methods["bigram"].fired) == (None, False)
    assert compute_scores("It rained.", "It rained.")["entity"] is None


@pytest.mark.parametrize("empty_string", ["", "...", " \n", "&quot;"])
def test_empty_text_or_hypothesis_raises_input_error(empty_string):
    with pytest.raises(rte.InputError, match="hypothesis is empty"):
        judge_pair("A whale died.", empty_string)
    with pytest.raises(rte.InputError, match="text is empty"):
        judge_pair(empty_string, "A whale died.")


def test_method_score_equal_to_cutoff_fires():
    settings = rte.Settings.create_default().replace_values(stem=0.1 * 7)
    method = judge_pair("b1 b2 b3 b4 b5 b6 b7", "b1 b2 b3 b4 b5 b6 b7 c1 c2 c3", settings=settings).methods["stem"]
    assert (method.score, method.fired) == (0.7, True)


token_lists = st.lists(
    st.sampled_from(["whale", "died", "the", "Paris", ". ", " ", "\r\n", "’s"]) | st.text(max_size=4)
)


@given(token_lists.map(" ".join).filter(has_words), token_lists.map(" ".join).filter(has_words))
def test_spans_and_scores_are_in_range(text, hypothesis):
    judgment = judge_pair(text, hypothesis)
    assert 0 <= judgment.score <= 1
    assert (judgment.score >= 0.5) == (judgment.label == "entailment")
    assert all(0 <= method.score <= 1 for method in judgment.methods.values() if method.score is not None)
    for match in judgment.evidence:
        for string, spans in ((text, match.text), (hypothesis, match.hypothesis)):
            assert all(0 <= start < end <= len(string) for start, end in spans)


@pytest.mark.parametrize(("dataset", "correct_count"), [("rte3-dev", 556), ("rte3-test", 519)])
def test_accuracy_with_published_settings_is_unchanged(dataset, correct_count):
    assert rte.evaluate(dataset).accuracy == pytest.approx(correct_count / 800, abs=0.003)


@pytest.mark.parametrize(
    ("text", "hypothesis", "name"),
    [
        (WHALE_TEXT, "A whale died in the River Thames.", "River Thames"),
        ("Ana Ruiz, a lawyer, won a marathon.", "Ana Ruiz is a lawyer who won a marathon.", "Ana Ruiz"),
    ],
)
def test_proper_nouns_missed_by_ner_are_entities(text, hypothesis, name):
    assert [match[:2] for match in list_matches(judge_pair(text, hypothesis), "entity")] == [(name, name)]
    assert compute_scores("Nothing happened.", hypothesis)["entity"] == 0


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("The U.S. economy doesn't grow.", "The US economy does not grow."),
        ("They can't go and we won't stay.", "They cannot go and we will not stay."),
        ("The U.N. says they’re late at 5 p.m.", "The UN says they are late at 5 pm"),
    ],
)
def test_abbreviations_and_contractions_match_full_forms(first, second):
    assert compute_scores(first, second)["lcs"] == compute_scores(second, first)["lcs"] == 1


def test_abbreviation_keeps_synonyms_and_pronoun_gets_none():
    assert (
        compute_scores("America grew.", "U.S. grew")["unigram"]
        == compute_scores("The US grew.", "America grew")["unigram"]
        == 1
    )
    assert compute_scores("Tell us.", "America")["unigram"] == 0
