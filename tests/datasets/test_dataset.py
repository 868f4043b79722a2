import gzip
import json
import zipfile

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rte
from rte.core import limits
from rte.core.markup import has_words
from rte.core.pair import Pair
from rte.datasets.dataset import Dataset
from rte.datasets.input_file import InputFile

EXPECTED_PAIRS = [
    Pair('He said "olé", then left.', "O’Neill left.", "007", "entailment", task="IE"),
    Pair("None", "NA", "8", "no_entailment", task="QA"),
]
HEADER = ["id", "text", "hypothesis", "label", "task"]
ROWS = [[pair.id, pair.text, pair.hypothesis, pair.label, pair.task] for pair in EXPECTED_PAIRS]
CSV = 'id,text,hypothesis,label,task\n007,"He said ""olé"", then left.",O’Neill left.,entailment,IE\n8,None,NA,no_entailment,QA\n'  # noqa: E501
OBJECTS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
JSONL = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in OBJECTS)
XML_PAIR_TEMPLATE = '<pair id="{id}" entailment="{label}" task="{task}">\n<t>{text}</t><h>{hypothesis}</h></pair>\n'
XML = "<devset>\n{}</devset>".format("".join(XML_PAIR_TEMPLATE.format(**row) for row in OBJECTS))


def read_upload(content, name="upload", **options):
    return rte.read_pairs(InputFile(name, content.encode() if isinstance(content, str) else content), **options)


def make_delimited_text(delimiter):
    return CSV.replace(", then", "\0").replace(",", delimiter).replace("\0", ", then")


CONTENT_BY_FORMAT = {
    "csv": CSV,
    "semicolons": make_delimited_text(";"),
    "excel tsv": make_delimited_text("\t"),
    "spaces after commas": make_delimited_text(", "),
    "unquoted tsv": "".join("\t".join(row) + "\n" for row in [HEADER, *ROWS]),
    "title": "My pairs, as of May\n\n" + CSV,
    "sep line": "sep=;\n" + make_delimited_text(";"),
    "empty rows": "\n" + CSV.replace("\n", "\n,,,,\n\n"),
    "cases": CSV.replace("id,text,hypothesis", " ID , Text,HYPOTHESIS ").replace("no_entailment", " No Entailment "),
    "jsonl": JSONL,
    "jsonl with gaps": "\n" + JSONL.replace("\n", "\n\n"),
    "json": json.dumps(OBJECTS, indent=1),
    "json on one line": json.dumps(OBJECTS),
    "wrapped json": json.dumps({"pairs": OBJECTS}, indent=1),
    "xml": XML,
    "declared xml": f'\n<?xml version="1.0" encoding="UTF-8"?>\n{XML}',
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("file_format", CONTENT_BY_FORMAT)
def test_text_formats_and_encodings_give_same_pairs(file_format, newline, encoding):
    content = CONTENT_BY_FORMAT[file_format].replace("\n", newline).encode(encoding)
    assert read_upload(content) == read_upload(gzip.compress(content)) == EXPECTED_PAIRS


def test_encoding_detected_from_late_non_ascii_byte():
    content = "text,hypothesis\n" + f"{'word ' * 2000},word\n" * 300 + "café,café\n"
    assert read_upload(content.encode("cp1252"))[-1].text == read_upload(content)[-1].text == "café"


def test_workbook_sheet_is_inferred_or_required(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes"])
    sheet = workbook.create_sheet("Pairs")
    for row in (["My pairs"], [], HEADER, ROWS[0], [], [8, *ROWS[1][1:]]):
        sheet.append(row)
    workbook.save(tmp_path / "a.xlsx")
    assert rte.read_pairs(tmp_path / "a.xlsx") == EXPECTED_PAIRS
    workbook.copy_worksheet(sheet)
    workbook.save(tmp_path / "a.xlsx")
    with pytest.raises(rte.InputError, match="--sheet"):
        rte.read_pairs(tmp_path / "a.xlsx")
    assert rte.read_pairs(tmp_path / "a.xlsx", sheet="Pairs") == EXPECTED_PAIRS


def test_dataframe_reads_with_inferred_or_explicit_columns():
    assert rte.read_pairs(pd.DataFrame(OBJECTS)) == EXPECTED_PAIRS
    frame = pd.DataFrame({"a": ["x", "y"], "b": ["x", "y"], "label": [1, None]})
    pairs = rte.read_pairs(frame, text_column="a", hypothesis_column="b", labels={"1": "entailment"})
    assert [pair.label for pair in pairs] == ["entailment", None]


def test_parquet_integer_labels_require_mapping_or_metadata(tmp_path):
    table = pa.table({"premise": ["a b"] * 3, "hypothesis": ["b"] * 3, "label": [0, 1, -1]})
    path = tmp_path / "a.parquet"
    pq.write_table(table, path)
    with pytest.raises(rte.InputError, match="ambiguous"):
        rte.read_pairs(path)
    assert [pair.label for pair in rte.read_pairs(path, labels="1=yes,0=no")] == ["no_entailment", "entailment", None]
    metadata = {"info": {"features": {"label": {"names": ["entailment", "not_entailment"]}}}}
    pq.write_table(table.replace_schema_metadata({"huggingface": json.dumps(metadata)}), path)
    assert [pair.label for pair in rte.read_pairs(path)] == ["entailment", "no_entailment", None]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("index\tsentence1\tsentence2\tlabel\n3\tT\tH\tnot_entailment", ("3", "no_entailment", None, None)),
        ("index\tsentence1\tsentence2\n3\tT\tH", ("3", None, None, None)),
        ('{"premise": "T", "hypothesis": "H", "label": "entailment", "idx": 0}', ("0", "entailment", None, None)),
        (
            '{"sentence1": "T", "sentence2": "H", "gold_label": "neutral", "pairID": "9n", "genre": "travel"}',
            ("9n", "no_entailment", "unknown", "travel"),
        ),
        ("gold_label\tsentence1\tsentence2\tpairID\tlabel1\n-\tT\tH\t5\tneutral", ("5", None, None, None)),
        (
            '{"context": "T", "hypothesis": "H", "label": "c", "uid": "u"}',
            ("u", "no_entailment", "contradiction", None),
        ),
        ('{"context": "T", "hypothesis": "H", "label": "n", "uid": "u"}', ("u", "no_entailment", "unknown", None)),
        ("gold_label\tsentence1\tsentence2\theuristic\nnon-entailment\tT\tH\tsub", ("1", "no_entailment", None, "sub")),
        (
            "pair_ID\tsentence_A\tsentence_B\tentailment_judgment\n4\tT\tH\tNEUTRAL",
            ("4", "no_entailment", "unknown", None),
        ),
        (
            '<!DOCTYPE c SYSTEM "rte.dtd"><c><pair id="8" value="TRUE" task="IR"><t>T</t><h>H</h></pair></c>',
            ("8", "entailment", None, "IR"),
        ),
    ],
)
def test_benchmark_formats_need_no_options(content, expected):
    assert read_upload(content) == [Pair("T", "H", *expected)]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("YES NO", [None, None]),
        ("YES NO UNKNOWN", ["entailment", "contradiction", "unknown"]),
        ("y n", [None, None]),
        ("e n c", ["entailment", "unknown", "contradiction"]),
    ],
)
def test_label_meaning_depends_on_other_labels(labels, expected):
    pairs = read_upload("t,h,label\n" + "".join(f"a,b,{label}\n" for label in labels.split()))
    assert [pair.three_way for pair in pairs] == expected
    assert [pair.label for pair in pairs[:2]] == ["entailment", "no_entailment"]


@pytest.mark.parametrize("texts", [['"Stop', "b", "c"], ['"Stop', "b", 'c"'], ['"Go" he said', '"Go"', "c"]])
def test_tsv_literal_quotes_do_not_merge_rows(texts):
    assert [pair.text for pair in read_upload("t\th\n" + "".join(f"{text}\tH\n" for text in texts))] == texts
    assert [pair.text for pair in read_upload("h\tt\n" + "".join(f"H\t{text}\n" for text in texts))] == texts


def test_excel_tsv_preserves_multiline_cell():
    assert read_upload('t\th\tlabel\n"one\ntwo"\tH\tyes\n')[0].text == "one\ntwo"


def test_headerless_table_uses_numbered_columns():
    assert len(read_upload("a,b\nc,d\n", header=False, text_column="1", hypothesis_column="2")) == 2


def test_summary_counts_unlabelled_rows_and_repeated_ids():
    summary = Dataset(InputFile("f", b"id,t,h,label\n1,a,b,yes\n1,a,b,\n2,a,b,-\n")).summary
    assert (summary.pair_count, summary.unlabelled_count, summary.repeated_id_count) == (3, 2, 1)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("text,hypothesis\n", "holds no pairs"),
        ("text,label\na,yes", "line 2.*no column for the hypothesis"),
        ("text,premise,hypothesis\na,b,c", "could be in any"),
        ("text,text,hypothesis\na,b,c", "two columns"),
        ("t,h,label\na,b,yes\na,b,maybe", "line 3: unknown label 'maybe'"),
        ("t,h,label\na,b,1\na,b,0", "ambiguous"),
        ("t,h\na,...", "holds no pairs"),
        ("t,h\na, b, and c", "line 2: there are 3 cells"),
        ('t,h\na,b\n"cut off,b\nc,d', "line 3: a double quote"),
        (f"// my pairs\n{JSONL}", "line 1: the JSON is malformed"),
        (JSONL[:-9], "line 2: the JSON is malformed"),
        ('{"text": "a", "hypothesis": ["b"]}', "line 1.*list"),
        ('{"text": "a", "hypothesis": "b\\ud83d"}', "unpaired surrogate"),
        ("[1]", "item 1: expected a JSON object"),
        (XML[:-12], "line 5: the XML is malformed"),
        ('<s><pair id="7"><t>a</t></pair></s>', r"id 7.*hypothesis"),
        (bytes(range(256)), "binary"),
        (gzip.compress(CSV.encode())[:-9], "truncated gzip"),
        (b"PK\x03\x04broken", "Excel workbook"),
        (b"PAR1broken", "Parquet"),
        ("[" * 100_000, "nests"),
        ("<a>" * 100_000, "nests"),
        ("t,h\n" + "a " * limits.MAX_TEXT_CHARACTERS + ",b", "line 2.*limit"),
        ("a" * (limits.MAX_LINE_CHARACTERS + 1), "line 1.*limit"),
        ("<s><pair><t>" + "pair " * limits.MAX_LINE_CHARACTERS, "limit"),
        ('<!DOCTYPE s [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><s><pair><t>&b;</t><h>a</h></pair></s>', "entities"),
    ],
    ids=lambda value: ascii(value[:24]),
)
def test_invalid_input_error_names_location(content, message):
    with pytest.raises(rte.InputError, match=f"^upload.*{message}"):
        read_upload(content)


def test_xml_external_entities_are_rejected(tmp_path):
    (tmp_path / "external.txt").write_text("private")
    entity = f'<!DOCTYPE s [<!ENTITY x SYSTEM "{(tmp_path / "external.txt").as_uri()}">]>'
    with pytest.raises(rte.InputError, match="entities"):
        read_upload(f"{entity}<s><pair><t>&x;</t><h>a</h></pair></s>")


def test_compression_bombs_are_rejected(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_IN_MEMORY_BYTES", limits.MEGABYTE)
    padding = b"\n" * 20 * limits.MEGABYTE
    with pytest.raises(rte.InputError, match="expands past"):
        read_upload(gzip.compress(padding))
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as workbook:
        workbook.writestr("xl/sharedStrings.xml", padding)
    with pytest.raises(rte.InputError, match="limit"):
        rte.read_pairs(tmp_path / "a.xlsx")


def test_named_datasets_have_expected_sizes():
    sizes = {"rte1-dev": 567, "rte1-test": 800, "rte2-dev": 400, "rte2-test": 800, "RTE3_dev": 800, "rte3-test": 800}
    assert {name: len(rte.read_pairs(name)) for name in sizes} == sizes
    with pytest.raises(rte.InputError, match="The sets are: rte3-dev"):
        rte.read_pairs("rte4")


@pytest.mark.parametrize("prefix", "=+-@")
def test_csv_export_escapes_formulas(tmp_path, prefix):
    rte.write_pairs([Pair("a", f"{prefix}SUM(A1)", "1")], tmp_path / "a.csv")
    assert f'"\'{prefix}SUM(A1)"' in (tmp_path / "a.csv").read_text()


cell_characters = st.characters(exclude_categories=["Cs", "Cc"]) | st.sampled_from("\"',;\t\r\n=-@ ")
cell_texts = st.text(cell_characters).filter(has_words)
gold_labels = st.sampled_from(
    [("entailment", "entailment"), ("no_entailment", "unknown"), ("no_entailment", None), (None, None)]
)


@given(st.lists(st.tuples(cell_texts, cell_texts, gold_labels), max_size=4), st.sampled_from(["a.csv", "a.jsonl"]))
def test_write_read_round_trip_preserves_pairs(tmp_path_factory, rows, name):
    pairs = [Pair(text, hypothesis, f"0{index}", *gold, "QA") for index, (text, hypothesis, gold) in enumerate(rows)]
    pairs.append(Pair("null", "None", "NA", "no_entailment", "contradiction"))
    rte.write_pairs(pairs, tmp_path_factory.getbasetemp() / name)
    assert rte.read_pairs(tmp_path_factory.getbasetemp() / name) == pairs


@st.composite
def corrupted_files(draw):
    content = draw(st.sampled_from(list(CONTENT_BY_FORMAT.values()))).encode(draw(st.sampled_from(["utf-8", "utf-16"])))
    content = gzip.compress(content, mtime=0) if draw(st.integers(0, 9)) == 0 else content
    for _ in range(draw(st.integers(1, 3))):
        offset = draw(st.integers(0, len(content)))
        patch = draw(st.binary(max_size=3) | st.sampled_from([b'"', b"\r", b"\n", b"\t", b",", b"{", b"<", b"\\"]))
        content = content[:offset] + patch + content[offset + draw(st.integers(0, 9)) :]
    return content


@given(st.binary() | corrupted_files())
def test_any_bytes_give_pairs_or_input_error(content):
    try:
        pairs = read_upload(content)
    except rte.InputError as error:
        assert str(error).startswith("upload")
    else:
        assert pairs
