"""HTML as a browser displays it, and the headers of tables in any format."""

import csv
import email.message
import html

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rte.documents.loading import coerce_documents
from rte.documents.readers.tables import format_table
from rte.documents.segmentation import segment_markdown
from rte.nlp.normalization import normalize_text

OFFICES = [["Office", "Desks", "Rooms"], ["Leeds", "306", "12"], ["York", "20", "3"]]
OFFICE_STATEMENTS = ["Office Leeds has Desks: 306; Rooms: 12.", "Office York has Desks: 20; Rooms: 3."]
GRIDS = {
    "plain": (OFFICES, OFFICE_STATEMENTS),
    "empty rows": ([[], OFFICES[0], [], OFFICES[1], ["", "", ""], OFFICES[2], []], OFFICE_STATEMENTS),
    "empty columns": ([["", *row[:2], "", row[2]] for row in OFFICES], OFFICE_STATEMENTS),
    "repeated header": ([*OFFICES[:2], OFFICES[0], OFFICES[2]], OFFICE_STATEMENTS),
    "title": ([["Estate"], [], *OFFICES], [f"Estate: {text}" for text in OFFICE_STATEMENTS]),
    "keys and values": (
        [["Tenant", "Anna Weber"], ["Landlord", "Tom Price"]],
        ["Tenant: Anna Weber.", "Landlord: Tom Price."],
    ),
    "no header": (OFFICES[1:], ["Leeds: 306; 12.", "York: 20; 3."]),
    "two levels": (
        [["Region", "2023", "", "2024", ""], ["", "Q1", "Q2", "Q1", "Q2"], ["North", "1", "2", "3", "4"]],
        ["Region North has 2023 Q1: 1; 2023 Q2: 2; 2024 Q1: 3; 2024 Q2: 4."],
    ),
    "grouped first column": (
        [["Site", "", "Size", ""], ["City", "Floor", "Desks", "Rooms"], ["Leeds", "2", "306", "12"]],
        ["Site City Leeds has Site Floor: 2; Size Desks: 306; Size Rooms: 12."],
    ),
    "empty corner": (
        [["", "Basic", "Pro"], ["Support", "Email", "Phone"], ["Seats", "1", "5"]],
        ["Support; Basic: Email; Pro: Phone.", "Seats; Basic: 1; Pro: 5."],
    ),
    "form": (
        [
            ["Holder", "Ann Lee", "Broker", "Bo Chan"],
            ["Start", "3 May", "End", "2 June"],
            ["Fee", "£6", "Excess", "£2"],
        ],
        ["Holder: Ann Lee.", "Broker: Bo Chan.", "Start: 3 May.", "End: 2 June.", "Fee: £6.", "Excess: £2."],
    ),
    "units": (
        [["Item", "Mass", "Cost"], ["", "kg", "EUR"], ["Iron", "2", "9"]],
        ["Item Iron has Mass kg: 2; Cost EUR: 9."],
    ),
    "stacked": (
        [*OFFICES, [], ["Item", "Price"], ["Kettle", "$20"]],
        [*OFFICE_STATEMENTS, "Item Kettle has Price: $20."],
    ),
    "side by side": (
        [[*OFFICES[0], "", "Item", "Price"], [*OFFICES[1], "", "Kettle", "$20"], OFFICES[2]],
        [*OFFICE_STATEMENTS, "Item Kettle has Price: $20."],
    ),
}


def write_grid(path, rows):
    width = max(map(len, rows))
    rows = [[*row, *[""] * (width - len(row))] for row in rows]
    if path.suffix == ".xlsx":
        workbook = openpyxl.Workbook()
        for row in rows:
            workbook.active.append([cell or None for cell in row])
        workbook.save(path)
    elif path.suffix == ".html":
        path.write_text("<table>" + "".join("<tr><td>" + "<td>".join(map(html.escape, row)) for row in rows))
    else:
        delimiter, encoding = {".csv": (";", "utf-8-sig"), ".txt": ("\t", "utf-16")}[path.suffix]
        with path.open("w", encoding=encoding, newline="") as stream:
            csv.writer(stream, delimiter=delimiter).writerows(rows)


@pytest.mark.parametrize("extension", ["csv", "txt", "xlsx", "html"])
@pytest.mark.parametrize(("rows", "expected"), GRIDS.values(), ids=GRIDS)
def test_grid_any_format_gives_the_same_statements(tmp_path, read_statements, extension, rows, expected):
    write_grid(tmp_path / f"a.{extension}", rows)
    assert read_statements(tmp_path / f"a.{extension}") == expected


@given(st.lists(st.text("ab1 *_`[]()|\\~<>#!", max_size=12).map(lambda text: f"x{text}y"), min_size=2, max_size=4))
def test_format_table_any_cell_stays_text(cells):
    _, row = segment_markdown(format_table([""] * len(cells), [cells]))
    assert [cell.text for cell in row.cells] == [" ".join(cell.split()) for cell in cells]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("<p>Gulls circle. <s>Pets stay.</s><span style='text-decoration: line-through'>Cats stay.</span>", []),
        ("<style>.old {text-decoration: line-through}</style><p>Gulls circle. <b class=old>Pets stay.</b>", []),
        (
            "<style>.tab {display:none} .tab.on {display:block}</style><p class='tab on'>Gulls circle.<p class=tab>X",
            [],
        ),
        ("<p>Gulls circle.<p>Rent: <input value=900> <select><option>USD<option selected>EUR", ["Rent: 900 EUR"]),
        ("<table role=presentation><tr><td>Gulls circle.<td>Terns dive.</table>", ["Terns dive."]),
        ("<table><tr><td>Gulls circle.<td><table><tr><td>Tenant<td>Ana</table></table>", ["Tenant: Ana."]),
    ],
)
def test_html_styles_forms_and_layout_are_read_as_displayed(read_statements, body, expected):
    assert read_statements(f"<!doctype html>{body}") == ["Gulls circle.", *expected]


def test_html_table_merged_cells_name_both_levels_and_sections(read_statements):
    table = (
        "<table><caption>Sales</caption><tr><th rowspan=2>Region<th colspan=2>2024<tr><th>Q1<th>Q2"
        "<tr><td colspan=3>Online<tr><td>North<td>1<td><s>2</s><tr><td colspan=3>Shops<tr><td>North<td colspan=2>3"
    )
    rows = [text for text in read_statements(table) if "North" in text]
    assert rows == [
        "Sales, Online: Region North has 2024 Q1: 1.",
        "Sales, Shops: Region North has 2024 Q1: 3; 2024 Q2: 3.",
    ]


def test_html_without_end_tags_is_read_whole(read_statements):
    assert len(read_statements("<html>" + "".join(f"<p>Ferry {index} sails." for index in range(600)))) == 600


def test_html_spans_past_the_size_limit_are_refused(tmp_path):
    (tmp_path / "a.html").write_text("<table>" + "<tr><td colspan=1000 rowspan=65000>a<td>b" * 3000)
    assert "limit" in coerce_documents(tmp_path / "a.html", "source").problems[0]


def test_mhtml_page_is_read(tmp_path, read_statements):
    message = email.message.EmailMessage()
    message.set_content("<p>The café has 250<sup>1</sup> seats.<p id=x>No.", subtype="html", cte="quoted-printable")
    message.add_related("#x {display: none}", subtype="css")
    (tmp_path / "a.mhtml").write_bytes(message.as_bytes())
    assert read_statements(tmp_path / "a.mhtml") == ["The café has 250¹ seats."]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("250¹ people²,³", "250 people"),
        ("250<sup>12</sup> people", "250 people"),
        ("10⁶ cells, 2³² keys, 5⁻²", "10^6 cells, 2^32 keys, 5^-2"),
        ("40 m² of CO₂", "40 m2 of CO2"),
        ("☐ Pets allowed", "No, not Pets allowed"),
    ],
)
def test_normalize_text_superscript_or_empty_box_keeps_its_meaning(text, expected):
    assert normalize_text(text).text == expected


def test_csv_preamble_is_read_but_an_unquoted_delimiter_is_refused(tmp_path, read_statements):
    (tmp_path / "a.csv").write_text("Account,1234\nPeriod,March\n\nPayee,Debit,Credit\nAcme,,200\n")
    assert read_statements(tmp_path / "a.csv") == ["Account: 1234.", "Period: March.", "Payee Acme has Credit: 200."]
    (tmp_path / "a.csv").write_text("Payee,Debit,Credit\nAcme,1,200,5\nShop,3,4\nBank,5,6\n")
    assert "4 cells under 3 headings" in coerce_documents(tmp_path / "a.csv", "source").problems[0]
