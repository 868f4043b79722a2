"""Speakers, JSON records and the readable form of evidence."""

import json

import pandas as pd
import pytest

import rte
from rte.documents.loading import coerce_documents

TURNS = ["Ana: That is odd.", "Ana: I keep getting an error.", "Ben: Ask IT."]
PARCEL = {"parcel": "K-204", "status": "delivered"}
MESSAGES = [
    {"role": "user", "name": "Ana", "content": "That is odd.\n\nI keep getting an error."},
    {"role": "ben", "content": [{"type": "text", "text": "Ask IT."}]},
]


@pytest.mark.parametrize(
    "source",
    [
        "Ana: That is odd. I keep getting an error.\nBen: Ask IT.",
        "Ana: That is odd.\nI keep getting an error. Ben: Ask IT.",
        "**Ana:** That is odd. I keep getting an error.\n\n**Ben**: Ask IT.",
        "Ana:\nThat is odd. I keep getting an error.\n\nBen:\nAsk IT.",
        "Ana: That is odd. I keep getting an error.\r\nBen: Ask IT.",
        "WEBVTT\n\nNOTE x\n\n00:01.000 --> 00:02.000\n<v Ana>That is odd. I keep\n\n"
        "00:02.000 --> 00:03.000\n<v Ana>getting an <i>error</i>.</v> <v.loud Ben>Ask IT.",
        "1\r\n00:00:01,000 --> 00:00:02,000\r\nAna: That is odd.\r\nI keep\r\n\r\n"
        "2\r\n00:00:02,000 --> 00:00:03,000\r\ngetting an error.\r\n- Ben: Ask IT.\r\n",
        MESSAGES,
        {"messages": MESSAGES},
    ],
)
def test_transcript_any_form_gives_each_sentence_its_speaker(tmp_path, read_statements, source):
    (tmp_path / "talk").write_bytes((source if isinstance(source, str) else json.dumps(source)).encode())
    assert read_statements(source) == read_statements(tmp_path / "talk") == TURNS


def test_transcript_turn_continues_over_paragraphs_until_a_heading(read_statements):
    statements = read_statements("Ana: Hi.\n\nI am late.\n\nBen: I see.\n\nAna: Bye.\n\n# Notes\n\nThe call ended.")
    assert (statements[1], statements[-1]) == ("Ana: I am late.", "The call ended.")


def test_transcript_lower_case_turns_without_punctuation_are_split(read_statements):
    assert read_statements("ana: i went to the\nben: me too") == ["ana: i went to the", "ben: me too"]


def test_label_outside_a_transcript_ends_with_its_paragraph(read_statements):
    assert read_statements("Author: Ana\n\nThe ferry sails.")[-1] == "The ferry sails."


def test_message_with_list_and_table_keeps_its_speaker(read_statements):
    content = "Avoid:\n- Dogs\n\n| Item | Price |\n|-|-|\n| Kettle | $20 |"
    statements = read_statements([{"role": "assistant", "content": content}])
    assert statements[-2:] == ["Assistant: Avoid: Dogs.", "Assistant: Item Kettle has Price: $20."]


@pytest.mark.parametrize("source", [PARCEL, [PARCEL], {"lookup": [PARCEL]}, pd.DataFrame([PARCEL])])
def test_record_from_python_is_a_table_row(read_statements, source):
    assert read_statements(source)[-1].endswith("parcel K-204 has status: delivered.")


@pytest.mark.parametrize("cell", [[PARCEL], PARCEL, json.dumps([PARCEL]), json.dumps(PARCEL)])
def test_record_in_a_batch_is_evidence(cell):
    batch = rte.verify_batch([{"answer": "Parcel K-204 was delivered.", "sources": cell}], system="lexical")
    assert batch.results[0].claims[0].evidence[0].display_text == "parcel K-204 has status: delivered."


def test_json_wrapper_keeps_its_fields_beside_a_nested_list(tmp_path, read_statements):
    (tmp_path / "a.json").write_text(json.dumps({"order": 7, "paid": True, "parcels": [PARCEL]}))
    statements = read_statements(tmp_path / "a.json")
    assert {"order 7 has paid: yes.", "order 7, parcels: parcel K-204 has status: delivered."} <= set(statements)


def test_text_record_keeps_other_columns_and_is_named_by_file_and_id(tmp_path):
    (tmp_path / "reviews.csv").write_text("id,author,rating,text\n1,Ana,5,It boils fast.\n2,Ben,2,It leaks.\n")
    hit = rte.search(tmp_path, "It leaks.", system="lexical").hits[0]
    assert (hit.document, hit.judged_as) == ("reviews.csv, id 2", "id: 2; author: Ben; rating: 2: It leaks.")


def test_text_record_embedding_is_omitted(read_statements):
    assert read_statements([{"text": "It leaks.", "embedding": [0.5] * 384}]) == ["It leaks."]


def test_sparse_json_lines_grow_in_proportion(tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_text("".join(json.dumps({"name": f"n{index}", f"key{index}": index}) + "\n" for index in range(3000)))
    assert len(coerce_documents(path, "source").texts["a.jsonl"]) < 2 * path.stat().st_size


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("| Item | Price |\n|-|-|\n| **Kettle** | $20 |", "Item Kettle has Price: $20."),
        ("We never sell:\n- A `kettle`", "We never sell: A kettle."),
        ("Ana: Hello. I own a *kettle* ~~and a pan~~.", "Ana: I own a kettle ."),
    ],
)
def test_evidence_is_displayed_with_context_and_without_markdown(run_cli, tmp_path, source, expected):
    (tmp_path / "source.md").write_text(source)
    (tmp_path / "answer.md").write_text("The kettle exists.")
    arguments = ("--system", "lexical")
    assert expected in run_cli("verify", tmp_path / "source.md", tmp_path / "answer.md", *arguments)
    assert expected in rte.search([source], "kettle", system="lexical")._repr_html_()
    assert expected in rte.verify(source, "The kettle exists.", system="lexical")._repr_html_()


def test_evidence_wide_row_shows_the_relevant_cells():
    row = {"State": "Guam", "Permit": 5} | {f"Column {index}": index + 100 for index in range(40)} | {"Admin": 0}
    (claim,) = rte.verify([row], "Guam had 70 admin checks.", system="lexical").claims
    assert claim.evidence[0].display_text == "State Guam has Permit: 5; Admin: 0; …"


def test_transcript_with_timestamps_keeps_them_and_the_speaker(read_statements):
    statements = read_statements("Ana Ruiz   0:03\nI am late.\n\n12/03/2026, 09:15 - Ben (IT): I see. Sit down.")
    assert statements == [
        "Ana Ruiz 0:03",
        "Ana Ruiz: I am late.",
        "12/03/2026, 09:15 - Ben (IT): I see.",
        "Ben: Sit down.",
    ]


def test_markdown_power_operator_is_not_emphasis(read_statements):
    assert read_statements("There are 2**10 **keys**.") == ["There are 2**10 keys."]


def test_mapping_of_texts_or_frames_keeps_its_names():
    for source in ({"a": "Cats purr", "b": "Dogs bark"}, {"a": pd.DataFrame([PARCEL]), "b": "<s> Dogs bark </s>"}):
        assert {hit.document for hit in rte.search(source, "cats, dogs, parcel", system="lexical").hits} == {"a", "b"}
