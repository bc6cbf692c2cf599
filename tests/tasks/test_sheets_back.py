import csv
import io

import openpyxl
import pytest
import tiny
import xlsxwriter

HOSTILE = '=HYPERLINK("x")\x0b_x0041_'


@pytest.fixture
def workbook(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "in.xlsx") as book:
        book.add_worksheet("About").write("A1", "Weekly list")
        sheet = book.add_worksheet("Letters")
        sheet.merge_range("B1:E1", "Week 12")
        sheet.write_row("B3", ["MRN", "Question", "Dose", "Prediction"])
        sheet.write_row("B4", ["007", "First?", 2.5, "old"])
        sheet.write_number("B6", 42, book.add_format({"num_format": "00000"}))
        sheet.write("C6", "Second?")
        sheet.write_formula("D6", "=D4*2", None, 5)
        sheet.write_row("B7", ["009", "", 1])
        sheet.write_string("B8", "=1+1")
        sheet.write("C8", "First?")
        sheet.set_column("F:XFD", None, None, {"hidden": True})
    return tmp_path / "in.xlsx"


def cells(path, sheet=None):
    book = openpyxl.load_workbook(path, data_only=True)
    return [list(row) for row in (book[sheet] if sheet else book.active).values]


def test_a_workbook_comes_back_whole(cli, server, workbook, tmp_path):
    server.answer = lambda prompt: "=1+2" if prompt == "First?" else "-2"
    command = ("generate", workbook, "--model", server.url, "--out", tmp_path / "out.xlsx")
    assert cli(*command)["rows"] == cli(*command)["rows"] == 3
    before, after = cells(workbook, "Letters"), cells(tmp_path / "out.xlsx", "Letters")
    assert [row[:-1] for row in after] == before
    assert [row[-1] for row in after] == [None, None, "prediction 2", "=1+2", None, "-2", None, "=1+2"]
    book = openpyxl.load_workbook(tmp_path / "out.xlsx")
    sheet = book["Letters"]
    assert book.sheetnames == ["About", "Letters"] and not sheet.column_dimensions["F"].hidden
    assert (sheet["F4"].data_type, sheet["D6"].value, sheet["B6"].number_format) == ("s", "=D4*2", "00000")


def test_as_csv_it_holds_what_the_cells_showed_and_no_formula(cli, server, workbook, tmp_path):
    server.answer = lambda prompt: "@SUM(1)" if prompt == "First?" else "-2"
    cli("generate", workbook, "--model", server.url, "--out", tmp_path / "out.csv")
    rows = list(csv.reader(io.StringIO((tmp_path / "out.csv").read_text("utf-8-sig"))))
    assert rows[3:] == [
        ["", "007", "First?", "2.5", "old", "'@SUM(1)"],
        [""] * 6,
        ["", "00042", "Second?", "5", "", "-2"],
        ["", "009", "", "1", "", ""],
        ["", "'=1+1", "First?", "", "", "'@SUM(1)"],
    ]


def test_a_csv_file_keeps_its_separator_and_every_row(cli, server, tmp_path):
    (tmp_path / "in.csv").write_text(
        'Phone;Question;Split\n+44 20 7946;"One;\ntwo";train\n\n0012;Three;test\n'
    )
    server.answer = lambda prompt: prompt.upper()
    for name in ("out.csv", "out.xlsx"):
        cli("generate", tmp_path / "in.csv", "--model", server.url, "--out", tmp_path / name)
    expected = 'Phone;Question;Split;prediction\n+44 20 7946;"One;\ntwo";train;"ONE;\nTWO"\n'
    expected += ";;;\n0012;Three;test;THREE\n"
    assert (tmp_path / "out.csv").read_text("utf-8-sig") == expected
    assert cells(tmp_path / "out.xlsx")[2:] == [[None] * 4, ["0012", "Three", "test", "THREE"]]


@pytest.mark.parametrize("source", ["in.xlsx", "in.jsonl"])
def test_any_text_is_read_back_as_it_was(cli, server, workbook, tmp_path, source):
    from preceptor.data.read.tables import read_table

    tiny.write_jsonl(tmp_path / "in.jsonl", [{"question": "First?", "prediction": "old"}])
    server.answer = lambda prompt: HOSTILE
    cli("generate", tmp_path / source, "--model", server.url, "--out", tmp_path / "out.xlsx")
    assert read_table(tmp_path / "out.xlsx").rows[0].text("prediction2") == HOSTILE


def test_labels_come_with_their_confidence(cli, router, tmp_path, write_csv):
    rows = [["Letter", "Age"], ["Letter 2 on the knee", "22"], ["x " * 3000, "1"]]
    summary = cli(
        "generate",
        write_csv(tmp_path / "in.csv", rows),
        "--model",
        router["run"],
        "--out",
        tmp_path / "out.xlsx",
    )
    header, first, second = cells(tmp_path / "out.xlsx")
    assert header[2:] == ["prediction", "confidence", "note"] and summary["skipped"] == {"prompt too long": 1}
    assert first[2] == "Orthopaedics" and 1 / 3 < first[3] <= 1
    assert second[2:] == [None, None, "prompt too long"]


def test_the_users_own_file_is_never_written_over(cli, server, workbook):
    assert (
        "already exists"
        in cli("generate", workbook, "--model", server.url, "--out", workbook, code=2)["error"]
    )
