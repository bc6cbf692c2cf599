import csv
import gzip
import io
import json
import re

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from preceptor.core.errors import UsageError
from preceptor.data.corpus import find_sources
from preceptor.data.load import load_data
from preceptor.data.read import formats
from preceptor.data.rows import is_usual, tidy
from preceptor.data.settings import DataSettings, Purpose

HEADER = ["Message", "Reply"]
ROWS = [['Is 1,5 mg; or "2" safe?', "NA"], ["Café\nau lait?", "007"], ["10⁹/L, 1/2", "5.0"], ["None", "no"]]


def delimited(rows, **options):
    text = io.StringIO()
    csv.writer(text, **options).writerows(rows)
    return text.getvalue()


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


def read(path, text=None, purpose=Purpose.TRAIN, **settings):
    if text is not None:
        path.write_bytes(text.encode() if isinstance(text, str) else text)
    return load_data(path, DataSettings(**settings), purpose)


def pairs(dataset):
    return [[chat.question, chat.reference] for chat in dataset.records]


OBJECTS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
SAVED = {
    "clean.csv": delimited([HEADER, *ROWS]),
    "semicolons.csv": delimited([HEADER, *ROWS], delimiter=";"),
    "tabs.tsv": delimited([HEADER, *ROWS], delimiter="\t"),
    "tabs.CSV": delimited([HEADER, *ROWS], delimiter="\t"),
    "bom.csv": "\ufeff" + delimited([HEADER, *ROWS]),
    "old mac.csv": delimited([HEADER, *ROWS]).replace("\r\n", "\r"),
    "sep line.csv": "sep=;\n" + delimited([HEADER, *ROWS], delimiter=";"),
    "title.csv": delimited([["Messages"], ["Exported", "1 May", "Ward 3", "Draft"], [], HEADER, *ROWS]),
    "case.csv": delimited([[" MESSAGE ", "reply"], *ROWS]),
    "empty rows.csv": delimited([HEADER, [], ROWS[0], ["", ""], ["  "], *ROWS[1:], []]),
    "pasted twice.csv": delimited([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
    "pasted swapped.csv": delimited([HEADER, *ROWS[:2], ["reply", "MESSAGE"], *(r[::-1] for r in ROWS[2:])]),
    "pasted wider.csv": delimited([HEADER, *ROWS[:2], ["Note", *HEADER], *(["x", *r] for r in ROWS[2:])]),
    "packed.csv.gz": gzip.compress(delimited([HEADER, *ROWS]).encode()),
    "packed.jsonl.gz": gzip.compress("\n".join(map(json.dumps, OBJECTS)).encode()),
    "other columns.csv": delimited([["Ward", *HEADER[::-1], ""], *(["3", *row[::-1], ""] for row in ROWS)]),
    "decomposed.csv": delimited([HEADER, *ROWS]).replace("é", "e\u0301"),
    "array.json": json.dumps(OBJECTS, indent=1),
    "wrapped.json": json.dumps({"version": 1, "data": OBJECTS}),
    "array.jsonl": json.dumps(OBJECTS),
    "lines.json": "\n\n".join(map(json.dumps, OBJECTS)),
    "numbers.jsonl": "\n".join(map(json.dumps, OBJECTS)).replace('"5.0"', "5.0"),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(name, tmp_path):
    dataset = read(tmp_path / name, SAVED[name])
    assert pairs(dataset) == ROWS
    assert [chat.id for chat in dataset.records] == ["1", "2", "3", "4"]
    assert not dataset.skipped
    (source,) = find_sources([tmp_path / name], DataSettings())
    assert [[chat.question, chat.reference] for chat in source.read()] == ROWS


@pytest.mark.parametrize("encoding", ["utf-16", "GB18030", "UTF-8-SIG"])
@pytest.mark.parametrize("name", ["clean.csv", "lines.json"])
def test_another_encoding_is_read_once_it_is_named(name, encoding, tmp_path):
    content = SAVED[name].replace("\\u00e9", "é").encode(encoding)
    assert pairs(read(tmp_path / name, content, encoding=encoding)) == ROWS


def test_errors_and_totals_are_counted_and_never_answers(tmp_path):
    errors = ["#N/A", "#REF!", "#DIV/0!", "#¡VALOR!", "#ЗНАЧ!", "#####", "Err:502", "NULL"]
    rows = [["x", "#1 cause?", "#NOF"], *(["x", "Dose?", each] for each in errors), ["#N/A", "Why?", "So."]]
    rows += [["Subtotal", "", "9"], ["y", "Total cholesterol", "5.2"], ["Gesamt", "11", "11"]]
    dataset = read(tmp_path / "a.csv", delimited([["Context", *HEADER], *rows[:-2], rows[-1]]))
    assert pairs(dataset) == [["x\n\n#1 cause?", "#NOF"]]
    assert dataset.skipped == {"empty answer": 8, "error in a cell": 1, "totals row": 2}
    assert (
        len(read(tmp_path / "a.csv", delimited([HEADER, ["a", "b"], ["c", "d"], rows[-2][1:]])).records) == 3
    )


def test_workbooks_and_parquet_read_the_same(tmp_path):
    workbook(tmp_path / "a.xlsx", Notes=[["About"], ["Made in May"]], Data=[["Inbox"], [], HEADER, *ROWS])
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(OBJECTS), tmp_path / "a.parquet")
    assert pairs(read(tmp_path / "a.xlsx")) == pairs(read(tmp_path / "a.parquet")) == ROWS


cell = st.text(st.characters(codec="utf-8"), min_size=1).filter(
    lambda text: tidy(text) and not is_usual(text) and not re.fullmatch(r"#.*|NULL|[\W\d]*", tidy(text))
)


@given(st.lists(st.tuples(cell, cell), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_any_text_survives_a_csv_file(tmp_path_factory, rows, separator):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    dataset = read(path, delimited([HEADER, *rows], delimiter=separator))
    assert pairs(dataset) == [[tidy(cell) for cell in row] for row in rows]


def test_named_columns_are_the_only_ones_that_reach_the_model(tmp_path):
    rows = [
        ["Export"],
        ["PatientID", "Sent", "Wrote back", "Context", "System"],
        [12, "Hi", 5, "Jo Bloggs", "EHR"],
    ]
    workbook(tmp_path / "a.xlsx", Data=rows)
    (chat,) = read(
        tmp_path / "a.xlsx", prompt="sent", answer="Wrote Back", group="patient id", system="Be kind."
    ).records
    assert [turn["content"] for turn in chat.messages] == ["Be kind.", "Hi", "5"]
    assert chat.group == "12"


def test_a_patient_column_groups_rows_unasked_and_its_names_go_nowhere(tmp_path):
    dataset = read(tmp_path / "a.csv", "Patient,Message,Reply\nJo Bloggs,a,b\nJO BLOGGS,c,d\nSam,e,f\n")
    first, second, third = (chat.group for chat in dataset.records)
    assert first == second != third
    assert "bloggs" not in str(dataset.records).lower()


def test_a_patient_id_merged_down_rows_belongs_to_each(tmp_path):
    book = workbook(
        tmp_path / "a.xlsx", Data=[["Who", *HEADER], ["P1", "a", "b"], [None, "c", "d"], [None, "e", "f"]]
    )
    book["Data"].merge_cells("A2:A3")
    book.save(tmp_path / "a.xlsx")
    dataset = read(tmp_path / "a.xlsx", group="Who")
    assert [chat.group for chat in dataset.records] == ["P1", "P1"]
    assert dataset.skipped == {"empty group": 1}


def test_two_tables_in_a_workbook_need_a_sheet(tmp_path):
    workbook(tmp_path / "a.xlsx", May=[HEADER, ROWS[0]], June=[HEADER, ROWS[1]])
    with pytest.raises(UsageError, match=r"May, June.*--sheet"):
        read(tmp_path / "a.xlsx")
    assert pairs(read(tmp_path / "a.xlsx", sheet="june")) == ROWS[1:2]


def test_skipped_rows_are_counted_and_generation_needs_no_answers(tmp_path):
    text = "question,answer\na,b\n,c\nd,\ne,\n"
    assert read(tmp_path / "a.csv", text).summary().to_json() == {
        "kind": "chat",
        "rows": 1,
        "skipped": {"empty prompt": 1, "empty answer": 2},
    }
    assert pairs(read(tmp_path / "a.csv", purpose=Purpose.ASK)) == [["a", "b"], ["d", None], ["e", None]]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "", "empty"),
        ("a.csv", "question,answer\n", "no data rows"),
        ("a.csv", "question,answer\na,b\nIs it safe, or not?,Yes\n", r"row 3: 3 cells.*quotes"),
        ("a.csv", 'question,answer\na,b\n"Open,c\nd,e\n', "row 3.*quote"),
        ("a.csv", "question,message,answer\na,b,c\n", "'question' and 'message'.*--prompt"),
        ("a.csv", "question,answer,Answer\na,b,c\n", "two columns named"),
        ("a.csv", "question,Doctor notes\na,b\n", "Doctor notes.*--answer"),
        ("a.csv", "question,answer\nCafé,b\n".encode("cp1252"), "line 2.*UTF-8.*--encoding"),
        ("a.csv", "question,answer,notes\nHello, is it safe?,No.\na,b\n", "row 3: 2 cells.*quotes"),
        ("a.csv", "question,answer,notes\nHello, is it safe?,No.,\na,b,\n", "row 2: 4 cells"),
        ("a.csv", "question,answer\nDose?,5 mg.\nNot with warfarin.\na,b\n", "row 3: 1 cell "),
        ("a.csv", "question,answer\na,b\nReply,Message\nc,d\n", "row 3 looks like a second header"),
        ("a.png", "", "kind of file"),
        ("a.csv", "question,answer\na,\n", "1 empty answer"),
        ("a.jsonl", '{"prompt": "a", "answer": "b"}\n{"prompt": "a",}\n', "line 2"),
        ("a.jsonl", '{"prompt": "a", "answer": "b"}\n[1]\n', "line 2: expected an object"),
        ("a.jsonl", '{"prompt": "\\ud83d", "answer": "b"}', "line 1.*escape"),
        ("a.jsonl", '{"messages": [{"role": "narrator", "content": "a"}]}', "narrator"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.xlsx", "question,answer\n", "not a readable workbook"),
        ("a.parquet", "question,answer\n", "not a readable Parquet"),
        ("a.pdf", "%PDF", "cannot be read"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_is_refused_with_its_place_and_cause(name, content, cause, tmp_path):
    with pytest.raises(UsageError, match=cause) as refusal:
        read(tmp_path / name, content)
    assert name in str(refusal.value)


def test_a_file_over_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "a.csv").open("wb") as stream:
        stream.truncate(formats.MAX_FILE_BYTES + 1)
    with pytest.raises(UsageError, match="2 GiB"):
        read(tmp_path / "a.csv")
