"""One document, written in every format, gives the same blocks."""

import zipfile

import docx
import fpdf
import pptx
import pytest

import rte
from rte.documents.loading import coerce_documents
from rte.documents.segmentation import segment_markdown
from rte.documents.statements import mask_hidden_text

TABLE = [["Product", "Price", "Stock"], ["Kettle", "$20", "12"], ["Toaster", "", "45"]]  # "$20" spans two rows
TURN = "Ana: That is odd. I keep getting an error."
ODF_NAMESPACES = {name: name for name in ("office", "style", "text", "table")} | {"draw": "drawing"}


def write_markdown(path):
    table = "| Product | Price | Stock |\n|-|-|-|\n| Kettle | $20 | 12 |\n| Toaster | $20 | 45 |"
    path.write_text(f"# Lease\n\nThe firm employs 250¹ people. ~~Pets are allowed.~~\n\n{table}\n\n{TURN}", "utf-8")


def write_html(path):
    path.write_text(
        "<h1>Lease</h1><p>The firm employs 250<sup>1</sup> people. <del>Pets are allowed.</del>"
        "<table><tr><td>Product<td>Price<td>Stock<tr><td>Kettle<td rowspan=2>$20<td>12<tr><td>Toaster<td>45</table>"
        f"<p>{TURN}"
    )


def fill_table(table):
    for row_index, row in enumerate(TABLE):
        for column_index, text in enumerate(row):
            table.cell(row_index, column_index).text = text
    table.cell(1, 1).merge(table.cell(2, 1))


def write_docx(path):
    document = docx.Document()
    document.add_heading("Lease", 1)
    paragraph = document.add_paragraph("The firm employs 250")
    paragraph.add_run("1").font.superscript = True
    paragraph.add_run(" people. ")
    paragraph.add_run("Pets are allowed.").font.strike = True
    fill_table(document.add_table(3, 3))
    document.add_paragraph(TURN)
    document.save(path)


def write_pptx(path):
    presentation = pptx.Presentation()
    shapes = presentation.slides.add_slide(presentation.slide_layouts[5]).shapes
    shapes.title.text = "Lease"
    paragraph = shapes.add_textbox(0, 2_000_000, 9_000_000, 500_000).text_frame.paragraphs[0]
    styles = [{}, {"baseline": "30000"}, {}, {"strike": "sngStrike"}]
    for text, style in zip(["The firm employs 250", "1", " people. ", "Pets are allowed."], styles, strict=True):
        run = paragraph.add_run()
        run.text = text
        run.font._element.attrib.update(style)
    fill_table(shapes.add_table(3, 3, 0, 3_000_000, 9_000_000, 1_000_000).table)
    shapes.add_textbox(0, 5_000_000, 9_000_000, 500_000).text_frame.text = TURN
    presentation.save(path)


def write_pdf(path):
    pdf = fpdf.FPDF()
    pdf.add_page()
    pdf.set_font("Helvetica", "B", 24)
    pdf.write(text="Lease\n\n")
    pdf.set_font("Helvetica", size=12)
    pdf.write_html("<p>The firm employs 250<sup>1</sup> people. <s>Pets are allowed.</s></p>")
    pdf.ln(10)
    with pdf.table([TABLE[0], ["Kettle", {"text": "$20", "rowspan": 2}, "12"], ["Toaster", "45"]]):
        pass
    pdf.write(text=f"\n\n{TURN}")
    pdf.output(path)


def write_rtf(path):
    def format_row(cells, merge):
        definition = rf"\trowd\cellx2000{merge}\cellx4000\cellx6000"
        return definition + "".join(rf"\pard\intbl {cell}\cell" for cell in cells) + r"\row"

    table = "".join(map(format_row, TABLE, ["", r"\clvmgf", r"\clvmrg"], strict=True))
    path.write_text(
        r"{\rtf1\ansi{\b Lease}\par The firm employs 250{\super 1} {\i people}. {\strike Pets are allowed.}\par"
        rf"{table}\pard {TURN}\par}}"
    )


def write_open_document(path, kind, styles, body):
    namespaces = " ".join(
        f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for prefix, name in ODF_NAMESPACES.items()
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", f"application/vnd.oasis.opendocument.{kind}")
        archive.writestr(
            "content.xml",
            f"<office:document-content {namespaces}><office:automatic-styles>{styles}</office:automatic-styles>"
            f"<office:body><office:{kind}>{body}</office:{kind}></office:body></office:document-content>",
        )


def format_odf_rows(rows, row_attributes=()):
    def format_cell(text):
        span = ' table:number-rows-spanned="2"' * (text == "$20")
        cell = f'<table:table-cell{span} office:value-type="string"><text:p>{text}</text:p></table:table-cell>'
        return cell if text else "<table:covered-table-cell/>"

    attributes = dict(row_attributes)
    return "".join(
        f"<table:table-row {attributes.get(row[0], '')}>{''.join(map(format_cell, row))}</table:table-row>"
        for row in rows
    )


def write_odt(path, kind="text", template="{}"):
    properties = {"up": 'style:text-position="super 58%"', "struck": 'style:text-line-through-style="solid"'}
    styles = "".join(
        f'<style:style style:name="{name}" style:family="text"><style:text-properties {value}/></style:style>'
        for name, value in properties.items()
    )
    body = (
        '<text:h text:outline-level="1">Lease</text:h>'
        '<text:p>The firm employs 250<text:span text:style-name="up">1</text:span> people. '
        '<text:span text:style-name="struck">Pets are allowed.</text:span></text:p>'
        f"<table:table>{format_odf_rows(TABLE)}</table:table><text:p>{TURN}</text:p>"
    )
    write_open_document(path, kind, styles, template.format(body))


def write_odp(path):
    write_odt(path, "presentation", "<draw:page><draw:frame><draw:text-box>{}</draw:text-box></draw:frame></draw:page>")


WRITERS = [write_markdown, write_html, write_docx, write_pptx, write_pdf, write_rtf, write_odt, write_odp]


@pytest.fixture(params=WRITERS)
def document_path(request, tmp_path):
    path = tmp_path / f"lease.{request.param.__name__.removeprefix('write_')}"
    request.param(path)
    return path


def test_reader_any_format_gives_the_same_blocks(document_path):
    documents = coerce_documents(document_path, "source")
    (text,) = documents.texts.values()
    blocks = [
        (
            [(cell.column, cell.text) for cell in segment.cells] or segment.text,
            [ancestor.text for ancestor in segment.ancestors],
            segment.speaker,
        )
        for segment in segment_markdown(mask_hidden_text(text))
    ]
    assert documents.problems == []
    assert blocks == [
        ("Lease", [], ""),
        ("The firm employs 250¹ people.", ["Lease"], ""),
        ([("", "Product"), ("", "Price"), ("", "Stock")], ["Lease"], ""),
        ([("Product", "Kettle"), ("Price", "$20"), ("Stock", "12")], ["Lease"], ""),
        ([("Product", "Toaster"), ("Price", "$20"), ("Stock", "45")], ["Lease"], ""),
        ("Ana: That is odd.", ["Lease"], "Ana"),
        ("I keep getting an error.", ["Lease"], "Ana"),
    ]


def test_evidence_any_format_has_headers_and_page(document_path):
    (claim,) = rte.verify(document_path, "The toaster has a stock of 45.", system="lexical").claims
    assert claim.evidence[0].display_text == "Lease: Product Toaster has Price: $20; Stock: 45."
    assert claim.evidence[0].page == (1 if document_path.suffix in (".pdf", ".pptx", ".odp") else None)


def test_reader_truncated_file_reports_a_problem(document_path):
    if document_path.suffix in (".markdown", ".html", ".rtf"):
        document_path.write_bytes(b"")
    document_path.write_bytes(document_path.read_bytes()[:200])
    documents = coerce_documents(document_path, "source")
    assert (documents.texts, [document_path.name in problem for problem in documents.problems]) == ({}, [True])


@pytest.mark.slow
@pytest.mark.parametrize("document_path", [write_docx, write_pdf], indirect=True)
def test_verify_neural_judges_the_displayed_text(document_path):
    true_claims = ["The firm employs 250 people.", "The toaster costs $20.", "Ana keeps getting an error."]
    false_claims = ["The firm employs 2501 people.", "The toaster's price is 45.", "Pets are allowed."]
    claims = rte.verify(document_path, " ".join(true_claims + false_claims), system="neural").claims
    assert [claim.text for claim in claims if claim.verdict == "supported"] == true_claims


def test_ods_hidden_rows_and_columns_are_omitted(tmp_path, read_statements):
    columns = '<table:table-column table:number-columns-repeated="2"/><table:table-column table:visibility="collapse"/>'
    rows = format_odf_rows([*TABLE, ["Iron", "$9", "3"]], {"Iron": 'table:visibility="filter"'})
    write_open_document(tmp_path / "a.ods", "spreadsheet", "", f"<table:table>{columns}{rows}</table:table>")
    assert read_statements(tmp_path / "a.ods") == ["Product Kettle has Price: $20.", "Product Toaster has Price: $20."]
