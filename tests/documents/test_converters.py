"""Source document formats, and batch files exported by other evaluation tools."""

import io
import json
import sys
import zipfile

import docx
import fpdf
import pandas as pd
import pytest
from PIL import Image

import rte
from rte.core import limits
from rte.documents.statements import extract_statements

CLAIM = "The ferry carries 40 cars."
OFFICE_ROWS = [{"Office": "Leeds", "Desks": 306}, {"Office": "York", "Desks": 20}]


def verify_lexical(source, answer=CLAIM):
    return rte.verify(source, answer, system="lexical")


def write_pdf(path, pages):
    pdf = fpdf.FPDF()
    pdf.set_font("Helvetica")
    for page in pages:
        pdf.add_page()
        if page:
            pdf.multi_cell(30, text=page)
        else:
            pdf.image(Image.new("L", (20, 20)))
    pdf.output(path)
    return path


def test_pdf_evidence_has_page_and_joined_lines(tmp_path):
    (claim,) = verify_lexical(write_pdf(tmp_path / "a.pdf", ["Gulls circle the quay.", CLAIM])).claims
    (evidence,) = claim.evidence
    assert (claim.verdict, evidence.source, evidence.page) == ("supported", "a.pdf", 2)
    assert evidence.text.split() == CLAIM.split()


def test_unreadable_sources_are_reported_and_skipped(run_cli, tmp_path):
    directory = tmp_path / "sources"
    directory.mkdir()
    write_pdf(directory / "scan.pdf", [None])
    (directory / "cut.docx").write_bytes(b"PK\x03\x04cut off")
    (directory / "empty.txt").touch()
    (directory / "good.rtf").write_text(r"{\rtf1\ansi{\fonttbl\f0 Arial;}\f0 The {\b ferry} carries 40 cars.\par}")
    (tmp_path / "answer.md").write_text(CLAIM)
    result = run_cli("verify", directory, tmp_path / "answer.md", "--system", "lexical", "--json")
    assert result["supported_rate"] == 1
    assert [word in run_cli.err for word in ("cut.docx", "empty.txt", "scan.pdf", "OCR")] == [True] * 4


def test_docx_preserves_lists_and_tables(tmp_path):
    document = docx.Document()
    document.add_paragraph("The ferry does not carry:")
    document.add_paragraph("Bicycles", style="List Bullet")
    table = document.add_table(2, 2)
    for cell, text in zip(
        [*table.rows[0].cells, *table.rows[1].cells], ["Office", "Desks", "Leeds", "306"], strict=True
    ):
        cell.text = text
    document.save(tmp_path / "a.docx")
    judged_texts = [rte.search(tmp_path, query, system="lexical").hits[0].judged_as for query in ("bicycles", "Leeds")]
    assert judged_texts == ["The ferry does not carry: Bicycles.", "Office Leeds has Desks: 306."]


def test_hidden_html_is_not_evidence(tmp_path):
    page = f"<html><!-- {CLAIM} --><script>'{CLAIM}'</script><p hidden>{CLAIM}</p><p>Gulls <b>circle</b>.</p></html>"
    (tmp_path / "a.html").write_text(page)
    for source in (page, tmp_path / "a.html", f"Gulls circle. <!-- {CLAIM} -->"):
        assert verify_lexical(source).supported_rate == 0
        assert verify_lexical(source, "Gulls circle.").supported_rate == 1


@pytest.mark.parametrize("table_format", ["csv", "excel", "json", "frame"])
def test_table_source_yields_row_statements(tmp_path, table_format):
    frame, path = pd.DataFrame(OFFICE_ROWS), tmp_path / f"a.{table_format.replace('excel', 'xlsx')}"
    if table_format == "json":
        path.write_text(json.dumps(OFFICE_ROWS))
    elif table_format != "frame":
        getattr(frame, f"to_{table_format}")(path, index=False)
    hit = rte.search(frame if table_format == "frame" else path, "York", system="lexical").hits[0]
    assert hit.judged_as == "Office York has Desks: 20."


def test_docx_compression_bomb_is_rejected(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.docx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", b" " * (limits.MAX_MARKUP_BYTES + 1))
    assert "limit" in verify_lexical([tmp_path / "a.docx", CLAIM]).problems[0]


def test_verify_reads_answer_from_stdin(run_cli, tmp_path, monkeypatch):
    (tmp_path / "a.txt").write_text(CLAIM)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLAIM.encode())))
    assert run_cli("verify", tmp_path / "a.txt", "-", "--system", "lexical", "--json")["supported_rate"] == 1


def test_records_without_id_are_named_by_location(tmp_path):
    (tmp_path / "a.jsonl").write_text(f'{{"text": null}}\n{{"text": "{CLAIM}"}}\n')
    results = rte.search(tmp_path, CLAIM, system="lexical")
    assert (results.hits[0].document, results.unreadable) == ("a.jsonl, line 2", ("a.jsonl, line 1 has no text.",))


def build_batch_frame(column_names):
    rows = [
        ("How many cars?", ["", CLAIM], CLAIM),
        ("Who sings?", ["Gulls circle."], "Owls sing."),
        ("Why?", [], CLAIM),
    ]
    return pd.DataFrame(rows, columns=column_names)


@pytest.mark.parametrize("table_format", ["csv", "xlsx", "parquet", "jsonl"])
@pytest.mark.parametrize(
    "column_names", [("user_input", "retrieved_contexts", "response"), ("input", "retrieval_context", "actual_output")]
)
def test_verify_batch_reads_ragas_and_deepeval_exports(tmp_path, column_names, table_format):
    frame, path = build_batch_frame(column_names), tmp_path / f"batch.{table_format}"
    if table_format == "jsonl":
        frame.to_json(path, orient="records", lines=True)
    else:
        getattr(frame, f"to_{table_format.replace('xlsx', 'excel')}")(path, index=False)
    for rows in (path, frame):
        assert [result.supported_rate for result in rte.verify_batch(rows, system="lexical").results] == [1, 0, 0]


def test_batch_output_is_independent_of_jobs_and_each(run_cli, tmp_path):
    build_batch_frame(("question", "contexts", "answer")).to_csv(tmp_path / "b.csv", index=False)
    command = ("verify", tmp_path / "b.csv", "--system", "lexical", "--fail-under", 0.3, "--json")
    assert run_cli(*command) == run_cli(*command, "--jobs", 2, "--no-cache") == run_cli(*command, "--each", status=1)


def test_eval_labelled_batch_reports_accuracy(run_cli, tmp_path):
    frame = build_batch_frame(("question", "contexts", "answer")).assign(label=["yes", "no", "yes"])
    frame.to_csv(tmp_path / "b.csv", index=False)
    assert run_cli("eval", tmp_path / "b.csv", "--system", "lexical", "--json")["accuracy"] == pytest.approx(2 / 3)


def test_forward_reference_header_appears_only_in_items():
    hits = rte.search("The following cannot be borrowed:\n- Maps", "Laptops can be borrowed.", system="lexical").hits
    assert [hit.judged_as for hit in hits] == ["The following cannot be borrowed: Maps."]


def test_pdf_ends_lists_and_escapes_heading_syntax(tmp_path):
    pdf = fpdf.FPDF()
    pdf.add_page()
    pdf.set_font("Helvetica")
    long_line = "Every vessel of the fleet is inspected by the harbour master in the spring."
    pdf.multi_cell(0, text=f"{long_line}\n# Draft\nWe never allow:\n- Dogs\n{CLAIM}")
    pdf.output(tmp_path / "a.pdf")
    judged_texts = [rte.search(tmp_path, query, system="lexical").hits[0].judged_as for query in ("dogs", CLAIM)]
    assert judged_texts == ["We never allow: Dogs.", CLAIM]


def test_pdf_table_keeps_columns_across_wraps_and_pages(tmp_path):
    rows = [["Office", "Employees", "Desks"], ["Newcastle upon Tyne and the Gateshead Quays", "120", "98"]]
    rows += [[f"Depot {index}", str(index + 100), str(index + 200)] for index in range(40)]
    pdf = fpdf.FPDF()
    pdf.add_page()
    pdf.set_font("Helvetica")
    with pdf.table(rows, width=120, repeat_headings=0):
        pass
    pdf.output(tmp_path / "a.pdf")
    (text,) = verify_lexical(tmp_path / "a.pdf").sources.values()
    statement_texts = [statement.standalone_text for statement in extract_statements(text)]
    assert pdf.pages_count > 1
    expected = [f"Office {name} has Employees: {staff}; Desks: {desks}." for name, staff, desks in rows[1:]]
    assert statement_texts == expected


def test_pdf_joins_pages_and_detects_indented_lists(tmp_path):
    pdf = fpdf.FPDF()
    pdf.set_font("Helvetica")
    first_page = ["We never allow:", "Dogs", "Cats", "On weekdays in the summer the larger of the two ferries"]
    for page_number, lines in enumerate([first_page, ["carries 40 cars."], ["Gulls circle the quay."]], 1):
        pdf.add_page()
        for line_number, line in enumerate(["Harbour guide", *lines, f"Page {page_number} of 3"], 1):
            pdf.text(30 if line in ("Dogs", "Cats") else 20, 10 * line_number, line)
    pdf.output(tmp_path / "a.pdf")
    (text,) = verify_lexical(tmp_path / "a.pdf").sources.values()
    statement_texts = [" ".join(statement.standalone_text.split()) for statement in extract_statements(text)]
    assert {"We never allow: Cats.", f"{first_page[-1]} carries 40 cars."} <= set(statement_texts)


@pytest.mark.parametrize(
    "prefix",
    ["Put it in a `<script>` tag.", "Use a <style> tag.", "Comments start with <!-- in HTML.", "```\n<script>\n```"],
)
def test_unclosed_tag_in_text_or_code_hides_nothing(prefix):
    assert rte.verify(f"{prefix}\n{CLAIM}", CLAIM, system="lexical").supported_rate == 1


def test_text_between_tags_in_code_spans_is_read():
    source = f"Open with `<script>`. {CLAIM} Close with `</script>`."
    assert rte.verify(source, CLAIM, system="lexical").supported_rate == 1
