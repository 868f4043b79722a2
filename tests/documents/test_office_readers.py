"""Formatting and unread content in Word, PowerPoint, Excel and RTF files."""

import io

import docx
import openpyxl
import pptx
import pytest
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font
from PIL import Image

import rte
from rte.documents.loading import coerce_documents


@pytest.fixture
def save_file(tmp_path):
    def save_document(document, name):
        document.save(tmp_path / name)
        return tmp_path / name

    return save_document


@pytest.mark.parametrize("font_property", ["strike", "double_strike", "hidden"])
@pytest.mark.parametrize("uses_style", [False, True])
def test_docx_struck_or_hidden_run_is_omitted(save_file, read_statements, font_property, uses_style):
    document = docx.Document()
    style = document.styles.add_style("Withdrawn", WD_STYLE_TYPE.CHARACTER)
    run = document.add_paragraph("Smoking is banned. ").add_run("Pets are allowed.", style)
    setattr((style if uses_style else run).font, font_property, True)
    assert read_statements(save_file(document, "a.docx")) == ["Smoking is banned."]


@pytest.mark.parametrize(
    ("xml", "expected"),
    [
        ('<w:fldSimple {} w:instr="REF rent"><w:r><w:t>900</w:t></w:r></w:fldSimple>', "900"),
        ('<w:del {} w:id="1" w:author="A"><w:r><w:delText>900</w:delText></w:r></w:del>', ""),
        (
            "<m:oMath {}><m:sSup><m:e><m:r><m:t>10</m:t></m:r></m:e><m:sup><m:r><m:t>3</m:t></m:r></m:sup></m:sSup>"
            "</m:oMath>",
            "10^3",
        ),
    ],
)
def test_docx_field_revision_or_equation_is_read_as_displayed(save_file, read_statements, xml, expected):
    document = docx.Document()
    paragraph = document.add_paragraph("The rent is ")
    paragraph._p.append(parse_xml(xml.format(nsdecls("w", "m"))))
    paragraph.add_run(" euros.")
    assert read_statements(save_file(document, "a.docx"))[0].split() == f"The rent is {expected} euros.".split()


def test_docx_margins_are_read_and_pictures_and_comments_are_reported(save_file, read_statements):
    document, picture = docx.Document(), io.BytesIO()
    document.sections[0].header.paragraphs[0].text = "This is lease 77."
    document.sections[0].footer.paragraphs[0].text = "It expires in May."
    document.add_comment(document.add_paragraph("The rent is 900 euros.").runs, "The rent is 500 euros.")
    Image.new("L", (20, 20)).save(picture, "png")
    document.add_picture(picture)
    path = save_file(document, "a.docx")
    assert read_statements(path) == ["This is lease 77.", "The rent is 900 euros.", "It expires in May."]
    assert coerce_documents(path, "source").problems == ["a.docx has pictures and comments, which are not read."]


def test_pptx_hidden_slide_is_omitted_but_counted(save_file):
    presentation = pptx.Presentation()
    for title in ("Gulls circle the quay.", "The ferry carries 90 cars.", "The ferry carries 40 cars."):
        presentation.slides.add_slide(presentation.slide_layouts[5]).shapes.title.text = title
    presentation.slides[1].element.set("show", "0")
    hits = rte.search(save_file(presentation, "a.pptx"), "The ferry carries cars.", system="lexical").hits
    assert [(hit.page, hit.display_text) for hit in hits] == [(3, "The ferry carries 40 cars.")]


def test_xlsx_cells_are_read_as_displayed(save_file, read_statements):
    workbook = openpyxl.Workbook()
    sheet = workbook.active
    footnoted = CellRichText(
        "250", TextBlock(InlineFont(vertAlign="superscript"), "1"), TextBlock(InlineFont(strike=True), "99")
    )
    for row in (["Item", "Rate", "Fee", "Cost"], ["Loan", 0.05, 240, 7], ["Hidden", 1, 2], ["Struck", 1, 2]):
        sheet.append(row)
    sheet.append(["Lease", "=B2*2", footnoted])
    sheet["B2"].number_format, sheet["C2"].number_format = "0.0%", '"£"#,##0'
    sheet.row_dimensions[3].hidden = sheet.column_dimensions["D"].hidden = True
    for cell in sheet[4]:
        cell.font = Font(strike=True)
    path = save_file(workbook, "a.xlsx")
    assert read_statements(path) == ["Item Loan has Rate: 5.0%; Fee: £240.", "Item Lease has Fee: 250¹."]
    assert "formulas without a saved result" in coerce_documents(path, "source").problems[0]


def test_xlsx_several_sheets_give_rows_their_sheet_title(save_file, read_statements):
    workbook = openpyxl.Workbook()
    for title, desk_count in (("2025", 20), ("2026", 30), ("Draft", 40)):
        sheet = workbook.create_sheet(title)
        sheet.append(["Office", "Desks"])
        sheet.append(["York", desk_count])
    sheet.sheet_state = "hidden"
    expected = ["2025", "2025: Office York has Desks: 20.", "2026", "2026: Office York has Desks: 30."]
    assert read_statements(save_file(workbook, "a.xlsx")) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (r"The fee is {\deleted 200}{\revised 350} euros.", ["The fee is 350 euros."]),
        (r"Gulls circle. {\v Pets are allowed.}", ["Gulls circle."]),
        (r"There are {\i 10}\super 6\nosupersub  cells.", ["There are 10⁶ cells."]),
        (r"Gulls circle.{\footnote Terns dive.}", ["Gulls circle.", "Terns dive."]),
        (r"{\header This is lease 77.\par}Gulls circle.", ["This is lease 77.", "Gulls circle."]),
        (r"Open C:\\v now.", [r"Open C:\v now."]),
    ],
)
def test_rtf_formatting_is_read_as_displayed(tmp_path, read_statements, body, expected):
    (tmp_path / "a.rtf").write_text(rf"{{\rtf1\ansi {body}\par}}")
    assert read_statements(tmp_path / "a.rtf") == expected


def test_docx_tab_aligned_lines_are_a_table_but_numbered_clauses_are_not(save_file, read_statements):
    document = docx.Document()
    for line in ("Item\tPrice\tStock", "Nut\t\t250", "1.\tRent is due.", "2.\tPets are banned."):
        document.add_paragraph(line)
    table_row, *clauses = read_statements(save_file(document, "a.docx"))
    assert (table_row, clauses[-1][-16:]) == ("Item Nut has Stock: 250.", "Pets are banned.")
