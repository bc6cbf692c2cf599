"""A sheet of questions that can be given back whole, with an answer beside each."""

import csv
import io
import logging
import zipfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from preceptor.core.errors import UsageError
from preceptor.core.files import file_digest
from preceptor.core.task_spec import TaskSpec
from preceptor.data.load import given_task
from preceptor.data.read.formats import TABLES, format_of, read_text
from preceptor.data.read.stream import Reader
from preceptor.data.read.tables import read_sheets, read_table
from preceptor.data.records import Chat, Dataset, Skip, counted
from preceptor.data.row_reader import RowReader
from preceptor.data.rows import Table, plain
from preceptor.data.settings import DataSettings, Purpose
from preceptor.data.splits import sample
from preceptor.data.turns import answer_text
from preceptor.data.write.cells import Cell, as_csv, as_xlsx, defused, own_cell, require_room

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class QuestionSheet:
    dataset: Dataset
    # Every row that holds anything, by its number from 1; the header's number; and each record's.
    rows: dict[int, list[str]]
    header: int
    numbers: Sequence[int]
    separator: str = ","
    # For an .xlsx file, which is copied with all else that it holds: its path and the sheet's name.
    workbook: tuple[Path, str] | None = None
    sha256: str | None = None

    @classmethod
    def read(cls, path: Path, reading: DataSettings, trained: TaskSpec | None, seed: int) -> QuestionSheet:
        """Every row is asked, whichever split a column may put it in."""
        named = Reader(reading, Purpose.ASK, trained=trained).named_columns()
        table = read_table(path, named, reading.sheet, reading.encoding or "utf-8")
        reader, layout = RowReader(table, reading, Purpose.ASK, trained=trained), table.layout
        numbers = layout.numbers if layout else range(2, len(table.rows) + 2)
        records, skipped = {}, Counter(each.reason for each in table.left_out)
        for place, (number, row) in enumerate(zip(numbers, table.rows, strict=True), 1):
            try:
                records[number] = reader.record(row, str(place))
            except Skip as reason:
                skipped[str(reason)] += 1
        if not records:
            raise UsageError(f"{path} has no usable rows. Skipped: {counted(skipped)}.")
        read = reader.inputs.columns if reader.inputs else []
        for name in read:
            if not any(row.get(plain(name)) for row in table.rows):
                log.warning(
                    "%s: the column '%s' is empty in every row, so the model answers without it.", path, name
                )
        drawn = set(map(id, sample(list(records.values()), reading.limit, seed)))
        records = {number: record for number, record in records.items() if id(record) in drawn}
        task = given_task(reading, reader.inputs)
        dataset = Dataset(str(path), list(records.values()), skipped, system=reading.system, task=task)
        is_xlsx = path.suffix.lower() == ".xlsx" and zipfile.is_zipfile(path)
        return cls(
            dataset,
            _cells(path, table, reading.encoding),
            layout.header if layout else 1,
            list(records),
            (layout and layout.separator) or ",",
            (path, layout.sheet) if is_xlsx and layout and layout.sheet else None,
            file_digest(path),
        )

    @classmethod
    def of(cls, dataset: Dataset) -> QuestionSheet:
        """For data that is no single table."""
        chats = dataset.of(Chat, "generate")
        rows = {
            number: [chat.id, chat.question, chat.reference or ""] for number, chat in enumerate(chats, 2)
        }
        return cls(dataset, {1: ["id", "prompt", "reference"], **rows}, 1, list(rows))

    def require_room(self, suffix: str) -> None:
        """Before any answer is waited for."""
        if suffix == ".xlsx" and not self.workbook:
            for number, cells in self.rows.items():
                require_room(number, len(cells), max(cells, key=len, default=""))

    def with_columns(self, headings: Sequence[str], cells: Sequence[Sequence[Cell]], suffix: str) -> bytes:
        """`cells` has the new ones of each record."""
        added = {
            self.header: list(map(self._unused, headings)),
            **dict(zip(self.numbers, cells, strict=True)),
        }
        if suffix == ".xlsx" and self.workbook:
            from preceptor.data.write.workbook import with_columns

            return with_columns(*self.workbook, added, self.header)
        width = max(map(len, self.rows.values()))
        padded = {number: own + [""] * (width - len(own)) for number, own in self.rows.items()}
        if suffix == ".xlsx":
            return as_xlsx({number: [*own, *added.get(number, ())] for number, own in padded.items()})
        empty = [""] * len(headings)
        lines = (
            [
                *map(own_cell, padded.get(number, [""] * width)),
                *(defused(each) if isinstance(each, str) else each for each in added.get(number, empty)),
            ]
            for number in range(1, max(self.rows) + 1)
        )
        return as_csv(lines, self.separator)

    def _unused(self, heading: str) -> str:
        taken = set(map(plain, self.rows[self.header]))
        names = (f"{heading} {number}" if number > 1 else heading for number in range(1, len(taken) + 2))
        return next(name for name in names if plain(name) not in taken)


def is_table_file(data: object) -> bool:
    return isinstance(data, str | Path) and format_of(data) in TABLES and Path(data).expanduser().is_file()


def _cells(path: Path, table: Table, encoding: str | None) -> dict[int, list[str]]:
    layout = table.layout
    if layout and layout.separator:
        text = io.StringIO(read_text(path, encoding), newline="")
        return dict(enumerate(csv.reader(text, delimiter=layout.separator, skipinitialspace=True), 1))
    if layout:
        rows = next(sheet for sheet in read_sheets(path) if sheet.name == layout.sheet).rows
        return {
            row + 1: [own.get(column, "") for column in range(max(own) + 1)]
            for row, own in sorted(rows.items())
        }
    lines = [[answer_text(row, column) for column in table.headings] for row in table.rows]
    return dict(enumerate([[names[0] for names in table.headings.values()], *lines], 1))
