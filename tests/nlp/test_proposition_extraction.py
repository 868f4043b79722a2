import pytest
from hypothesis import given
from hypothesis import strategies as st

import rte
from rte.core.markup import has_words
from rte.nlp.propositions.extraction import MAX_COMMITMENTS_PER_SENTENCE
from rte.systems.commitments.training import paraphrase_mining

PAPER_EXAMPLE = "Bobby Zamora scored in the 57th minute Monday to lift West Ham over Preston North End."


def get_commitments_by_text(text):
    return {commitment["text"]: commitment for commitment in rte.commitments(text)["commitments"]}


def test_paper_example_weights_firm_above_defeasible():
    commitments = get_commitments_by_text(PAPER_EXAMPLE)
    firm = [
        "Bobby Zamora scored in the 57th minute.",
        "Bobby Zamora scored on Monday.",
        "Bobby Zamora lifted West Ham over Preston North End.",
        "West Ham was lifted over Preston North End.",
    ]
    defeasible = ["Bobby Zamora is a member of West Ham.", "West Ham is a sports team."]
    weights = {text: commitment["weight"] for text, commitment in commitments.items()}
    assert max(weights[text] for text in defeasible) < min(weights[text] for text in firm)
    assert PAPER_EXAMPLE[slice(*commitments[firm[3]]["span"])] == "lift West Ham over Preston North End"


@pytest.mark.parametrize(
    ("text", "expected", "rule"),
    [
        ("As expected, prices rose.", "It was expected that prices rose.", "as-clause"),
        ("As president, Ruiz raised taxes.", "Ruiz was a president.", "as-clause"),
        ("The Danube, which flows east, is long.", "The Danube flows east.", "relative clause"),
        ("Canberra, the capital of Australia, lies inland.", "Canberra is the capital of Australia.", "appositive"),
        ("If Ruiz, a lawyer, wins, we will leave.", "Ruiz is a lawyer.", "appositive"),
        ("Fortunately, the crew survived.", "It is fortunate that the crew survived.", "parenthetical adverb"),
        ("That idiot Smith lost the keys.", "Smith is an idiot.", "epithet"),
        ("Spain and Portugal signed the treaty.", "Portugal signed the treaty.", "coordination"),
        ("The chef opened a bakery and wrote a book.", "The chef wrote a book.", "coordination"),
        ("Neither the pilot nor the engineer noticed it.", "The pilot did not notice it.", "coordination"),
        ("Although the harvest was poor, prices fell.", "The harvest was poor.", "subordination"),
        ("OSLO (Reuters) - Five people were killed in a fire.", "Five people died in a fire.", "lexical knowledge"),
        ("Seattle-based Boeing cut its output.", "Boeing is based in Seattle.", "place"),
        ("The appeal was thrown out by a court.", "A court threw out the appeal.", "active"),
        ("Maria's car was stolen.", "Maria has a car.", "possessive"),
        ("He went to the shop to buy milk.", "He intended to buy milk.", "purpose clause"),
        ("The bridge was designed by a Danish firm.", "A Danish firm designed the bridge.", "active"),
        ("Foreign Minister Ana Ruiz arrived in Oslo.", "Ana Ruiz is a foreign minister.", "title"),
        ("The army's destruction of the bridge cut off the town.", "The army destroyed the bridge.", "nominalisation"),
        ("Marie Curie was born in Warsaw. She moved to Paris.", "Marie Curie moved to Paris.", "coreference"),
        ("Roald Amundsen led them. Amundsen reached the pole.", "Roald Amundsen reached the pole.", "coreference"),
        ("She did not know that the lift was broken.", "The lift was broken.", "factive"),
        ("The crew managed to repair the engine.", "The crew repaired the engine.", "implicative"),
        ("The rocket failed to reach orbit.", "The rocket did not reach orbit.", "implicative"),
        ("The police said that the driver fled.", "According to the police, the driver fled.", "report"),
        ("The factory supplied both flour and sugar.", "The factory supplied sugar.", "coordination"),
        (
            "Real Madrid beat Liverpool 1-0 in Paris to win the Champions League.",
            "Real Madrid beat Liverpool.",
            "modifier",
        ),
        (
            "Five soldiers were killed in the capital and insurgents blasted polling stations across the country.",
            "Insurgents blasted polling stations across the country.",
            "coordination",
        ),
        ("Oil companies such as Shell and Total paid.", "Shell is an oil company.", "example"),
        ("David Vance of Portland spoke.", "David Vance is from Portland.", "place"),
        ("Ann Lee says she will leave Leeds.", "According to Ann Lee, she will leave Leeds.", "report"),
        ("Ann Lee is a lawyer who lives in Leeds.", "Ann Lee lives in Leeds.", "relative clause"),
        ("Ann Lee, the mayor of Leeds, opened a library. She left.", "Ann Lee left.", "coreference"),
        ("Pele scored on Sunday to lead Santos past Boca Juniors.", "Pele is a member of Santos.", "lexical knowledge"),
    ],
)
def test_construction_yields_expected_commitment_and_rule(text, expected, rule):
    assert get_commitments_by_text(text)[expected]["rule"] == rule


@pytest.mark.parametrize(
    ("text", "non_entailment"),
    [
        ("She denied that he left.", "He left."),
        ("She said that he left.", "He left."),
        ("If he left, she cried.", "He left."),
        ("If he left, she cried.", "She cried."),
        ("He may have left.", "He left."),
        ("Neither Spain nor Italy won.", "Spain won."),
        ("Spain or Italy won.", "Spain won."),
        ("He went to the shop to buy milk.", "He bought milk."),
        ("The airline plans to buy twenty jets.", "The airline bought twenty jets."),
        ("She did not visit Rome in May.", "She did not visit Rome."),
        ("All students who cheated were expelled.", "All students were expelled."),
        ("Spain and Italy met in the final.", "Spain met in the final."),
        ("She did not buy bread and milk.", "She did not buy bread."),
        ("The illness is caused not by age but by diet.", "Age causes the illness."),
        ("The roads will be repaired by the spring.", "The spring will repair the roads."),
        ("More than 600 birds and other animals were killed.", "More than 600 birds were killed."),
        ("Norway is surpassed only by Denmark and Sweden.", "Norway is surpassed only by Denmark."),
        ("The bank executed the trade.", "The trade died."),
        ("Ann Lee scored well to give Harvard a reason.", "Harvard is a sports team."),
        ("People who smoke die young.", "People die young."),
        ("The deal comes two weeks after a rival agreed to merge.", "The deal comes."),
        ("Police questioned would-be hijacker Tom Reed.", "Tom Reed is a hijacker."),
    ],
)
def test_non_entailments_are_not_extracted(text, non_entailment):
    assert non_entailment not in get_commitments_by_text(text)


@pytest.mark.parametrize(
    ("text", "question", "answer"),
    [
        (PAPER_EXAMPLE, "Who lifted West Ham over Preston North End?", "Bobby Zamora"),
        (PAPER_EXAMPLE, "When did Bobby Zamora score?", "on Monday"),
        ("The fire destroyed 14 houses.", "How many houses did the fire destroy?", "14 houses"),
        ("The police failed to arrest the thief.", "Who failed to arrest the thief?", "the police"),
        ("Microsoft spent $5 billion on data centres.", "What did Microsoft spend $5 billion on?", "data centres"),
        ("The treaty was signed in Lisbon.", "Where was the treaty signed?", "in Lisbon"),
        ("Canberra is the capital of Australia.", "What is Canberra?", "the capital of Australia"),
    ],
)
def test_generated_questions_include_expected_answer(text, question, answer):
    assert {"question": question, "answer": answer} in rte.commitments(text, questions=True)["questions"]


def test_long_coordination_reports_commitment_limit():
    names = "France, Spain, Italy, Peru, Chile, Kenya, Japan, China, India, Egypt, Ghana, Norway and Sweden"
    goods = "wheat, rice, oil, coal, tea, sugar, wool, steel, copper, cotton and timber"
    result = rte.commitments(f"{names} have imported {goods}.")
    assert len(result["commitments"]) == MAX_COMMITMENTS_PER_SENTENCE
    assert "bound" in result["notes"][0]


def test_fronted_object_is_not_passivized():
    assert list(get_commitments_by_text("This prize she won.")) == ["This prize she won."]


def test_deeply_nested_sentence_is_parsed_in_fragments():
    result = rte.commitments("She knew that " * 400 + "he left.")
    assert any("pieces" in note for note in result["notes"])


FUZZ_VOCABULARY = "the dog who , and or if not said that Paris 's to was chased by ( ) 1990 in he its ; \" as of killed"
fuzz_tokens = st.sampled_from(FUZZ_VOCABULARY.split()) | st.text(max_size=3)


@given(st.lists(fuzz_tokens, min_size=1, max_size=25).map(" ".join).filter(has_words))
def test_any_text_yields_valid_commitments_and_score(text):
    commitments = rte.commitments(text, questions=True)["commitments"]
    assert commitments[0]["rule"] == "sentence"
    for commitment in commitments:
        start, end = commitment["span"]
        assert 0 <= start < end <= len(text) and 0 < commitment["weight"] <= 1
    assert 0 <= rte.judge(text, text, system="commitments").score <= 1


def test_mining_clusters_synonyms_and_excludes_antonyms():
    argument_pairs = [("acme", "bolt"), ("zeta", "mill"), ("nova", "mine"), ("orca", "bank"), ("pine", "farm")]
    instances = [
        paraphrase_mining.PatternInstance(pattern, *arguments)
        for arguments in argument_pairs
        for pattern in ("X buy Y", "X purchase Y", "X sell Y")
    ]
    assert paraphrase_mining.mine_paraphrases(instances) == {"X buy Y": ["X purchase Y"], "X purchase Y": ["X buy Y"]}


@pytest.mark.slow
def test_mining_with_teacher_keeps_only_entailed_paraphrases():
    argument_pairs = [("bank", "mill"), ("firm", "mine"), ("farmer", "tractor")]
    verbs = ("bought", "acquired", "sold")
    sentences = [f"The {agent} {verb} the {patient}." for agent, patient in argument_pairs for verb in verbs]

    def score_pairs(pairs):
        return [row["score"] for row in rte.predict(pairs, system="neural")]

    table = paraphrase_mining.mine_paraphrases(paraphrase_mining.find_pattern_instances(sentences), score_pairs)
    assert table["X buy Y"] == ["X acquire Y"] and "X sell Y" not in table
