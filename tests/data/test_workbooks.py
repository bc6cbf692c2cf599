"""A workbook gives what a person sees in it."""

import datetime
import zipfile

import openpyxl
import pytest
import xlwt
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font

from preceptor.data.load import load_data
from preceptor.data.read.number_formats import shown_number
from preceptor.data.settings import DataSettings

SHOWN = ["Take 5 mg", "150 x 10⁹/L", "50 μg", "5%", "2.5 mg", "4 March 2024", "TRUE"]
COUNTED = {"hidden row": 1, "struck through": 1, "outside the table": 1, "on another sheet": 1}


def xlsx(path):
    book = openpyxl.Workbook()
    sheet = book.active
    answers = [
        CellRichText("Take ", TextBlock(InlineFont(strike=True), "50"), "5 mg"),
        CellRichText("150 x 10", TextBlock(InlineFont(vertAlign="superscript"), "9"), "/L"),
        CellRichText("50 ", TextBlock(InlineFont(rFont="Symbol"), "m"), "g"),
        *(0.05, 2.5, datetime.date(2024, 3, 4), True, "Hidden", "Struck"),
    ]
    sheet.append(["Message", "Reply", "Response"])
    for answer in answers:
        sheet.append(["Why?", answer])
    for place, code in (("B5", "0%"), ("B6", '0.0" mg"'), ("B7", "d mmmm yyyy")):
        sheet[place].number_format = code
    sheet.row_dimensions[9].hidden = sheet.column_dimensions["C"].hidden = True
    sheet["A10"].font = sheet["B10"].font = Font(strike=True)
    sheet["XFD1048576"] = "x"
    book.create_sheet("Feb").append(["How?", "So."])
    book.save(path)


def xls(path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Jan")
    for column, name in enumerate(["Message", "Reply", "Response"]):
        sheet.write(0, column, name)
    for row in range(1, 9):
        sheet.write(row, 0, "Why?")
    plain = xlwt.Font()
    runs = [("Take ", "50", "struck_out on", "5 mg"), ("150 x 10", "9", "escapement superscript", "/L")]
    for row, (before, text, font, after) in enumerate([*runs, ("50 ", "m", "name Symbol", "g")], 1):
        sheet.write_rich_text(row, 1, [before, (text, xlwt.easyfont(font)), (after, plain)])
    values = [(0.05, "0%"), (2.5, '0.0" mg"'), (datetime.date(2024, 3, 4), "d mmmm yyyy"), (True, "General")]
    for row, (value, code) in enumerate([*values, ("Hidden", "General")], 4):
        sheet.write(row, 1, value, xlwt.easyxf(num_format_str=code))
    sheet.row(8).hidden = sheet.col(2).hidden = True
    sheet.write(9, 0, "Struck", xlwt.easyxf("font: struck_out on"))
    sheet.write(65535, 255, "x")
    book.add_sheet("Feb").write(0, 0, "How?")
    book.save(path)


def ods(path):
    def row(*cells, about=""):
        inner = "".join(
            each if each.startswith("<t:") else f"<t:table-cell><t:p>{each}</t:p></t:table-cell>"
            for each in cells
        )
        return f"<t:table-row {about}>{inner}</t:table-row>"

    styles = {
        "out": 'text-line-through-type="single"',
        "up": 'text-position="super 58%"',
        "greek": 'font-name="Symbol"',
    }
    spans = [
        'Take<t:s/><t:span style-name="out">50</t:span>5 mg',
        '150 x 10<t:span style-name="up">9</t:span>/L',
    ]
    answers = [*spans, '50 <t:span style-name="greek">m</t:span>g', *SHOWN[3:]]
    rows = [
        '<t:table-column number-columns-repeated="2"/><t:table-column visibility="collapse"/>',
        row("Message", "Reply", "Response"),
        *(row("Why?", answer) for answer in answers),
        row("Why?", "Hidden", about='visibility="filter"'),
        row('<t:table-cell style-name="out"><t:p>Struck</t:p></t:table-cell>'),
        row('<t:table-cell number-columns-repeated="16384"/>', about='number-rows-repeated="1000000"'),
        row('<t:table-cell number-columns-repeated="900"/>', "x"),
    ]
    declared = "".join(
        f'<t:style name="{name}"><t:text-properties {own}/></t:style>' for name, own in styles.items()
    )
    tables = f'<t:table name="Jan">{"".join(rows)}</t:table><t:table name="Feb">{row("How?")}</t:table>'
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(
            "content.xml",
            f'<t:document xmlns:t="urn:t">{declared}<t:spreadsheet>{tables}</t:spreadsheet></t:document>',
        )


@pytest.mark.parametrize("write", [xlsx, xls, ods])
def test_each_format_gives_what_is_shown_and_counts_the_rest(write, tmp_path):
    write(path := tmp_path / f"book.{write.__name__}")
    dataset = load_data(path)
    assert [chat.reference for chat in dataset.records] == SHOWN
    assert dataset.skipped == COUNTED
    assert "'Feb'" in dataset.warnings[0]


def test_a_header_of_two_rows_is_no_record(tmp_path):
    book = openpyxl.Workbook()
    for row in (
        ["Who", "Asked", "Said", "Audit"],
        [None, None, None, "by", "on"],
        [7, "Why?", "So.", "x", "y"],
    ):
        book.active.append(row)
    for merged in ("A1:A2", "B1:B2", "C1:C2", "D1:E1"):
        book.active.merge_cells(merged)
    book.save(tmp_path / "a.xlsx")
    assert [
        chat.question
        for chat in load_data(tmp_path / "a.xlsx", DataSettings(prompt="Asked", answer="Said")).records
    ] == ["Why?"]


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (9430760919, "", "9430760919"),
        (0.00005, "", "0.00005"),
        (1041, "000000", "001041"),
        (9430760919, "000\\ 000\\ 0000", "943 076 0919"),
        (2.675, "0.00", "2.68"),
        (1234567.5, '#,##0" units"', "1,234,568 units"),
        (2500, '0.0,"g"', "2.5g"),
        (0.125, "0.0%", "12.5%"),
        (5, '0"%"', "5%"),
        (-4, "0.0", "-4.0"),
        (-4, "0;[Red](0)", "(4)"),
        (0, '0;-0;"none"', "none"),
        (5, ";;;", ""),
        (0.5, '[<1]0.0" mg";0" g"', "0.5 mg"),
        (1.5, '# ?/?" tablets"', "1 1/2 tablets"),
        (0.25, "# ?/?", "1/4"),
        (1.5e9, "0.0E+00", "1.5E+09"),
        (12, 'General" mg"', "12 mg"),
        (45355.378472, "ddd dd/mm/yy h:mm AM/PM", "Mon 04/03/24 9:05 AM"),
        (1.5, "[h]:mm", "36:00"),
        (3, "[$£-809]0.00", "£3.00"),
    ],
)
def test_a_number_is_shown_in_its_format(value, code, shown):
    assert shown_number(value, code) == shown


@given(st.floats(allow_nan=False, allow_infinity=False), st.text('0#?.,%/ ;"\\[]<=1E+-hmsdy@_*', max_size=10))
def test_no_format_code_fails(value, code):
    assert isinstance(shown_number(value, code), str)
