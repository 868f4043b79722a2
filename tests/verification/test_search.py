import zlib

import pytest

import rte
from rte.documents.bm25 import SentenceIndex
from rte.documents.loading import build_loaded_documents
from rte.documents.readers.converters import Document
from rte.resources import cache_directory
from rte.verification import search

EXAMPLE_COLLECTION = cache_directory.get_bundled_path("data/examples/collection.jsonl")


@pytest.fixture
def collection_directory(tmp_path):
    (tmp_path / "news/deep").mkdir(parents=True)
    (tmp_path / "news/a.txt").write_text("It was cold. The council bought the theatre. Nobody came.")
    (tmp_path / "news/deep/b.md").write_text("The café sold bread.", encoding="cp1252")
    return tmp_path / "news"


def test_query_expansion_matches_base_forms_and_synonyms():
    collection = rte.Collection.of(["Geese fly south.", "Someone bought it.", "Rain fell."])
    for query, expected in (("a goose", [0]), ("They purchase.", [1])):
        assert [candidate.sentence_index for candidate in search.retrieve_candidates(collection, query, 5)] == expected
    assert rte.search(collection, "Xylophones!", system="lexical").results[0].judged == 0


@pytest.mark.parametrize("system", ["lexical", "commitments"])
def test_search_hit_is_the_entailing_sentence(run_cli, collection_directory, system):
    (result,) = run_cli(
        "search", collection_directory, "The council purchased the theatre.", "--system", system, "--top", 1, "--json"
    )["results"]
    (hit,) = result["hits"]
    assert (hit["document"], hit["text"], hit["label"]) == ("a.txt", "The council bought the theatre.", "entailment")
    assert (collection_directory / "a.txt").read_text()[slice(*hit["span"])] == hit["text"]


def test_queries_file_respects_candidate_limit(run_cli, tmp_path):
    (tmp_path / "q.txt").write_text("The line opened.\r\n\r\nThe ferry ran.\r\n")
    command = ("search", EXAMPLE_COLLECTION, "--queries", tmp_path / "q.txt", "--system", "lexical")
    results = run_cli(*command, "--candidates", 2, "--json")["results"]
    assert [(result["hypothesis"], result["judged"]) for result in results] == [
        ("The line opened.", 2),
        ("The ferry ran.", 2),
    ]
    assert "sentences judged" in run_cli(*command)


def test_index_cache_is_invalidated_by_file_change(collection_directory, monkeypatch):
    expected = rte.search(collection_directory, "The café sold bread.", system="lexical", cache=True)
    with monkeypatch.context() as patch:
        patch.setattr(SentenceIndex, "build", None)
        assert rte.search(collection_directory, "The café sold bread.", system="lexical", cache=True) == expected
    (collection_directory / "deep/b.md").write_text("The café sold cakes.")
    results = rte.search(collection_directory, "The café sold bread.", system="lexical", cache=True)
    assert results.hits[0].text == "The café sold cakes."


def test_unreadable_file_is_reported_on_every_search(run_cli, collection_directory):
    (collection_directory / "photo.png").write_bytes(bytes(range(256)))
    for _ in range(2):
        output = run_cli("search", collection_directory, "It was cold.", "--system", "lexical", "--json")
        assert "photo.png" in output["unreadable"][0]
        assert "photo.png" in run_cli.err


def test_search_rejects_empty_directory_and_missing_path(tmp_path):
    with pytest.raises(rte.InputError, match="holds no text"):
        rte.search(tmp_path, "A whale died.")
    with pytest.raises(rte.InputError, match="Cannot read"):
        rte.search(tmp_path / "no-such-directory", "A whale died.")


@pytest.mark.slow
def test_neural_search_finds_contradictions_and_resolves_pronouns():
    (result,) = rte.search(EXAMPLE_COLLECTION, "The Harbour Line opened in 2019.", model="fast").results
    assert "council-minutes" in {hit.document for hit in result.hits if hit.label == "entailment"}
    assert [hit.document for hit in result.contradictions] == ["visitor-guide"]
    documents = ["Marie Curie lived in Paris. She discovered radium.", "Bohr lived in Denmark."]
    assert rte.search(documents, "Marie Curie discovered radium.", model="fast").hits[0].label == "entailment"


def test_index_cache_contains_no_plaintext(collection_directory, home):
    (collection_directory / "a.txt").write_text("Zanzibar embezzled 48151623 doubloons.")
    rte.search(collection_directory, "Doubloons were embezzled.", system="lexical", cache=True)
    entries = [zlib.decompress(path.read_bytes()).lower() for path in home.glob("scores/postings-*")]
    assert entries
    private_words = (b"zanzibar", b"48151623", b"doubloon", b"a.txt")
    assert not [word for word in private_words for entry in entries if word in entry]


def test_duplicate_document_names_get_unique_suffixes():
    names = list(build_loaded_documents([Document("a (3)", "x"), *[Document("a", "x")] * 50_000]).texts)
    assert (names[:4], len(names)) == (["a (3)", "a", "a (2)", "a (4)"], 50_001)


@pytest.mark.slow
def test_neural_search_joins_sentences_only_if_neither_entails():
    document = "Rain fell. Ann Lee works for Acme. Acme makes bicycles in Leeds. Nobody came."
    queries = ["Ann Lee works for a bicycle maker.", "Acme makes bicycles."]
    results = rte.search([document], queries).results
    assert [[hit.text for hit in result.entailing] for result in results] == [
        ["Ann Lee works for Acme. Acme makes bicycles in Leeds."],
        ["Acme makes bicycles in Leeds."],
    ]
    assert document[slice(*results[0].hits[0].span)] == results[0].hits[0].text
