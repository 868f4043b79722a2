"""Irregular input files: comments, blank rows, mixed encodings and stray quotes."""

import datetime
import json

import openpyxl
import pytest

import rte
from rte.datasets import preview
from rte.datasets.columns import ReadOptions
from rte.datasets.dataset import Dataset
from rte.datasets.input_file import InputFile

HEADER = ["text", "hypothesis", "label"]
ROWS = [["It rained hard.", "It rained.", "yes"], ["Cats purr.", "Dogs bark.", "no"], ["Ann left.", "Ann went.", "yes"]]


def read_upload(content, **options):
    return rte.read_pairs(InputFile("upload", content.encode() if isinstance(content, str) else content), **options)


@pytest.fixture
def workbook_factory(tmp_path):
    def write_workbook(*rows):
        workbook = openpyxl.Workbook()
        for row in rows:
            workbook.active.append(row)
        workbook.save(tmp_path / "a.xlsx")
        return tmp_path / "a.xlsx"

    return write_workbook


@pytest.mark.parametrize(
    "rows",
    [
        [["My pairs", "May 2026"], HEADER, *ROWS],
        [HEADER, ROWS[0], [*ROWS[1], None, "check this"], ROWS[2]],
        [HEADER, ROWS[0], [None, None, None, None, "a note on a row of its own"], *ROWS[1:]],
        [[None, "Title"], [], *([None, *row] for row in (HEADER, *ROWS))],
    ],
)
def test_workbook_titles_and_comments_are_ignored(workbook_factory, rows):
    assert rte.read_pairs(workbook_factory(*rows)) == rte.read_pairs(workbook_factory(HEADER, *ROWS))


def test_unrecognized_header_detected_below_title(workbook_factory):
    path = workbook_factory(["My pairs", "May 2026"], ["Article", "Summary", "OK"], *ROWS)
    with pytest.raises(rte.InputError, match="no column for the text among 'Article', 'Summary', 'OK'"):
        rte.read_pairs(path)


def test_workbook_cells_convert_to_displayed_text(workbook_factory):
    (pair,) = rte.read_pairs(workbook_factory(["id", "t", "h"], [datetime.date(2026, 5, 1), "One._x000D_\nTwo.", 12.0]))
    assert (pair.id, pair.text, pair.hypothesis) == ("2026-05-01", "One.\r\nTwo.", "12")


def test_generated_ids_do_not_collide_with_explicit_ids(workbook_factory):
    path = workbook_factory(["id", "t", "h"], [2, "a", "a"], [None, "b", "b"], [3, "c", "c"], [None, "d", "d"])
    assert [pair.id for pair in rte.read_pairs(path)] == ["2", "row-3", "3", "row-5"]
    assert Dataset(path).summary.repeated_id_count == 0


@pytest.mark.parametrize("ranked", [False, True])
def test_keep_columns_copies_input_cells(workbook_factory, ranked):
    path = workbook_factory([*HEADER, "note", "note"], ROWS[1], [], [".", "x"], [*ROWS[0], "=x", 7])
    with pytest.warns(UserWarning, match="row 4"):
        rows = list(rte.predict(path, system="lexical", keep_columns=True, ranked=ranked))
    cells_by_location = {
        row["place"]: (row["text"], row["input_label"], row["label"], row["note (column 5)"]) for row in rows
    }
    assert cells_by_location == {
        "row 2": ("Cats purr.", "no", "no_entailment", None),
        "row 5": ("It rained hard.", "yes", "entailment", 7),
    }


def test_keep_columns_escapes_formulas_in_csv(run_cli, tmp_path):
    rows = [{"t": "a", "h": "a"}, {"t": "é", "h": "b", "=cmd": "=1+1", "list": [True]}]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    run_cli("predict", tmp_path / "a.jsonl", "--system", "lexical", "--keep-columns", "--out", tmp_path / "b.csv")
    header, _, second_row = (tmp_path / "b.csv").read_text(encoding="utf-8-sig").splitlines()
    assert header.endswith('"place","t","h","\'=cmd","list"')
    assert second_row.endswith('"line 2","é","b","\'=1+1","[true]"')


def test_preview_lists_all_columns_and_labels():
    header = ",".join(f"c{index}" for index in range(40)) + ",label\n"
    file = InputFile("a", (header + "".join("x," * 40 + f"grade {index}\n" for index in range(10))).encode())
    assert "c33" in preview.read_first_rows(file, ReadOptions())[0]
    assert len(preview.list_label_values(file, ReadOptions())) == 10


@pytest.mark.parametrize("padding_size", [0, 3_000_000])
@pytest.mark.parametrize("row_index", [0, 30, 50])
def test_mixed_encoding_error_names_line(row_index, padding_size):
    rows = ["Müller’s café,x\n".encode()] * 50
    rows.insert(row_index, "Müller’s café,x\n".encode("cp1252"))
    rows[10] = f"{'é' * (padding_size // 4)}a,{'ü' * 99}\n".encode() if padding_size else rows[10]
    with pytest.raises(rte.InputError, match=f"line {row_index + 2}: this line is not in UTF-8"):
        read_upload(b"t,h\n" + b"".join(rows))


@pytest.mark.parametrize(
    "content",
    [
        't,h,label\n"Stop he said,a,yes\nb,b,no\nIt is 5",c,yes\nd,d,no\n',
        't;h;label\n"Stop he said;a;yes\nb;b;no\nc;It is 5";yes\nd;d;no\n',
    ],
)
def test_two_stray_quotes_raise_ambiguity_error(content):
    with pytest.raises(rte.InputError, match=r"lines 2 to 4: .*--no-quotes"):
        read_upload(content)
    assert len(read_upload(content, quotes=False)) == 4


def test_csv_multiline_cells_are_preserved():
    ambiguous_content = 't,h\n"Hello, Tom\nBye",a\n'
    assert (
        read_upload(ambiguous_content, quotes=True)[0].text
        == read_upload(ambiguous_content + '"One\nTwo",b\n')[0].text
        == "Hello, Tom\nBye"
    )
    assert read_upload('t,h\n"Hello, Tom\nBye","a"\n')[0].text == "Hello, Tom\nBye"


def test_rows_without_words_are_skipped_and_reported(run_cli, tmp_path):
    (tmp_path / "a.csv").write_text("t,h,label\na,a,yes\n.,b,no\nc,d,no\ne,,yes\n")
    report = run_cli("eval", tmp_path / "a.csv", "--json")
    assert (report["pairs"], report["skipped"]) == (2, 2)
    assert "2 rows were left out" in run_cli.err
    assert "line 3, line 5" in run_cli.err
    with pytest.warns(UserWarning, match="2 rows were left out"):
        assert [pair.id for pair in rte.read_pairs(tmp_path / "a.csv")] == ["1", "3"]


def test_glue_qnli_columns_are_recognized():
    (pair,) = read_upload("index\tquestion\tsentence\tlabel\n7\tWho left?\tAnn left.\tnot_entailment\n")
    assert pair == rte.Pair("Ann left.", "Who left?", "7", "no_entailment")
    assert read_upload("question,sentence,premise,hypothesis\nq,s,p,h\n")[0].text == "p"


def test_glue_snli_extra_annotator_cells_are_dropped():
    header = "index captionID pairID sentence1_binary_parse sentence2_binary_parse sentence1_parse sentence2_parse "
    header += "sentence1 sentence2 label1 gold_label"
    rows = [header, "0 c p0 x x x x T H neutral neutral", "1 c p1 x x x x T H neutral e e c e entailment"]
    assert [pair.three_way for pair in read_upload("\n".join(rows).replace(" ", "\t"))] == ["unknown", "entailment"]


def test_glue_wnli_requires_label_mapping():
    content = "index\tsentence1\tsentence2\tlabel\n0\tT\tH\t1\n1\tT\tH\t0\n"
    with pytest.raises(rte.InputError, match="--labels 1=entailment,0=no_entailment"):
        read_upload(content)
    assert read_upload(content, labels="1=entailment,0=no_entailment")[0].label == "entailment"


def test_ax_g_idx_takes_precedence_over_pair_id():
    rows = [{"idx": idx, "pair_id": 551, "premise": "T", "hypothesis": "H"} for idx in (0, 1)]
    assert [pair.id for pair in read_upload("\n".join(map(json.dumps, rows)))] == ["0", "1"]
