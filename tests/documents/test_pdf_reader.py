"""Hyphens, page breaks, tables and forms in PDFs."""

import fpdf
import pytest

from rte.core import limits
from rte.documents.loading import coerce_documents

ROWS = [["Region", "Units", "Margin"], ["North", "120", "12%"], ["South", "85", "9%"], ["East Coast", "240", "15%"]]
ROW_STATEMENTS = [f"Region {region} has Units: {units}; Margin: {margin}." for region, units, margin in ROWS[1:]]


@pytest.fixture
def pdf():
    document = fpdf.FPDF()
    document.set_font("Helvetica", size=10)
    document.add_page()
    return document


@pytest.fixture
def read_pdf(pdf, tmp_path, read_statements):
    def save_and_read():
        pdf.output(tmp_path / "a.pdf")
        return read_statements(tmp_path / "a.pdf")

    return save_and_read


def write_lines(pdf, lines, left=20):
    for index, line in enumerate(lines):
        pdf.text(left, 30 + 4.5 * index, line)


def test_pdf_line_end_hyphen_is_kept_unless_it_splits_a_word(pdf, read_pdf):
    lines = ["The tenant has agreed to re-", "sign. The daily dose is now 5-", "10 mg for all of the patients, in-"]
    write_lines(pdf, [*lines, "cluding children."])
    expected = [
        "The tenant has agreed to re-sign.",
        "The daily dose is now 5-10 mg for all of the patients, including children.",
    ]
    assert read_pdf() == expected


def test_pdf_sentence_continues_over_running_headers(pdf, read_pdf):
    bodies = ["The flight crashed after takeoff from Soekarno-", "Hatta Airport, killing 189 people.", "It was a 737."]
    for number, body in enumerate(bodies, 1):
        if number > 1:
            pdf.add_page()
        pdf.text(20, 10, f"Register {47697 + number}")
        pdf.text(20, 150, body)
        pdf.text(20, 285, f"VerDate 2014 Frm {number:05}")
    assert bodies[0] + bodies[1] in read_pdf()


def test_pdf_margin_text_that_differs_by_page_is_kept(pdf, read_pdf):
    for amount in (500, 511, 522):
        write_lines(pdf, ["This invoice is due in May."])
        pdf.text(20, 285, f"Amount due: {amount}")
        pdf.add_page()
    assert [text for text in read_pdf() if "Amount" in text] == [f"Amount due: {amount}" for amount in (500, 511, 522)]


@pytest.mark.parametrize("borders", ["ALL", "HORIZONTAL_LINES", "NONE"])
def test_pdf_table_with_any_rules_is_read(pdf, read_pdf, borders):
    with pdf.table(ROWS, borders_layout=borders, text_align="LEFT"):
        pass
    assert read_pdf() == ROW_STATEMENTS


def test_pdf_rotated_page_keeps_its_table(pdf, tmp_path, read_statements):
    with pdf.table(ROWS):
        pass
    content = bytes(pdf.output())
    (tmp_path / "a.pdf").write_bytes(content.replace(b"/Type /Page\n", b"/Type /Page /Rotate 90\n"))
    assert b"/Type /Page\n" in content
    assert read_statements(tmp_path / "a.pdf") == ROW_STATEMENTS


def test_pdf_narrow_cells_stay_apart(pdf, read_pdf):
    pdf.set_font_size(6)
    with pdf.table(
        [["State", "A", "B", "C"], ["Guam", "3", "0", "7"], ["Iowa", "4", "1", "9"]], col_widths=(6, 1, 1, 1), width=36
    ):
        pass
    assert read_pdf()[0] == "State Guam has A: 3; B: 0; C: 7."


def test_pdf_form_value_follows_its_label(tmp_path, read_statements):
    text = "BT /F 12 Tf 70 700 Td (Monthly rent:) Tj ET"
    objects = [
        "<</Type/Catalog/Pages 2 0 R/AcroForm<</Fields[5 0 R]>>>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R/Annots[5 0 R]"
        "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>",
        f"<</Length {len(text)}>>stream\n{text}\nendstream",
        "<</Type/Annot/Subtype/Widget/FT/Tx/T(rent)/V(900 euros)/F 4/Rect[150 696 300 712]>>",
    ]
    body = "".join(f"{number} 0 obj\n{content}\nendobj\n" for number, content in enumerate(objects, 1))
    (tmp_path / "a.pdf").write_text(f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF")
    assert read_statements(tmp_path / "a.pdf") == ["Monthly rent: 900 euros"]


def test_pdf_past_the_page_limit_is_refused(pdf, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_PDF_PAGES", 1)
    pdf.add_page()
    pdf.output(tmp_path / "a.pdf")
    assert "2 pages; the limit is 1" in coerce_documents(tmp_path / "a.pdf", "source").problems[0]


def test_pdf_literal_asterisks_are_kept(pdf, read_pdf):
    write_lines(pdf, ["The crate measures 10*20*30 cm."])
    assert read_pdf() == ["The crate measures 10*20*30 cm."]


def test_pdf_rows_below_a_group_label_stay_apart(pdf, read_pdf):
    rows = [["Region", "Product", "2024", "2025"], ["North", "Tea", "10", "12"], ["", "Coffee", "20", "22"]]
    for row_index, row in enumerate([*rows, ["South", "Tea", "30", "32"], ["", "Coffee", "40", "42"]]):
        for column_index, cell in enumerate(row):
            pdf.text(20 + 25 * column_index, 30 + 4.5 * row_index, cell)
    assert read_pdf()[1].endswith("Product: Coffee; 2024: 20; 2025: 22.")


def test_pdf_border_or_highlight_across_text_strikes_nothing(pdf, read_pdf):
    write_lines(pdf, ["No pets are allowed."])
    pdf.line(5, 29, 24.5, 29)
    pdf.set_line_width(4)
    pdf.line(20, 29, 52, 29)
    assert read_pdf() == ["No pets are allowed."]
