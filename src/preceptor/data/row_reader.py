"""A record from each row of one table: its shape, id and group, and whether the data wants it used."""

from collections.abc import Sequence
from dataclasses import replace

from preceptor.core.task_spec import TaskSpec
from preceptor.data.grading import read_rating, read_rubric
from preceptor.data.groups import pseudonym
from preceptor.data.marks import RowMarks
from preceptor.data.read.formats import format_of
from preceptor.data.records import Chat, Record, Skip
from preceptor.data.rows import ERROR, Row, Table
from preceptor.data.settings import DataSettings, Purpose
from preceptor.data.shapes import Shape
from preceptor.data.split_names import choose_split, split_called
from preceptor.data.turns import answer_text

SPLIT_COLUMNS = ("split", "set", "subset", "partition", "datasplit", "dataset", "fold")
# Begins the id of each pair that a study gives.
FROM_STUDY = "study:"


class RowReader:
    def __init__(
        self,
        table: Table,
        settings: DataSettings,
        purpose: Purpose,
        prediction: str | None = None,
        trained: TaskSpec | None = None,
        ratings: Sequence[str] = (),
        keeps_bad: bool = False,
    ) -> None:
        self._table, self._purpose, self._keeps_bad = table, purpose, keeps_bad
        self._predicted = table.named(prediction) if prediction else None
        self._shape = Shape(table, settings, purpose, self._predicted, trained)
        self._read, self._id = self._shape.reader(), table.find("id")
        self.inputs = self._shape.inputs
        # In a spreadsheet, "group" is as likely to be a trial's arm; in our own records, it is ours.
        self._is_ours = "id" in table.headings and format_of(table.name) == ".jsonl"
        named = settings.group or ("group" if self._is_ours and "group" in table.headings else None)
        self._group = table.find("group", named, self._shape.columns.values())
        self._group_is_guessed = not named
        self._group_is_needed = settings.group and not purpose.only_asks
        has_rubric = settings.rubric or self._is_ours or purpose is Purpose.TEST
        self._rubric = (
            table.find("rubric", settings.rubric, self._shape.columns.values()) if has_rubric else None
        )
        self._ratings = {name: table.named(name) for name in ratings}
        self._marks = RowMarks(table, [*self._shape.columns.values(), self._predicted])
        self._split_column: str | None = None
        self._split: str | None = None

    def take_split(self, asked: str | None, purpose: Purpose) -> str | None:
        """Keep to one split, if a column gives each row's. Returns that split."""
        for column in SPLIT_COLUMNS:
            if column in self._table.headings and column not in self._shape.columns.values():
                found = {split_called(str(row.get(column))) for row in self._table.rows if row.get(column)}
                if found and None not in found:
                    available = sorted({"train", *filter(None, found)})
                    self._split_column = column
                    self._split = choose_split(self._table.name, available, asked, purpose)
                    break
        return self._split

    def record(self, row: Row, place: str) -> Record:
        """`place` is its id if the row has none."""
        if self._split and split_called(row.text(self._split_column)) != self._split:
            raise Skip(f"not in the {self._split} split")
        # Without its context, a question would be another question.
        if any(row.get(self._shape.columns.get(role)) is ERROR for role in ("context", "input")):
            raise Skip("error in a cell")
        record, group = self._approved(self._read(row), row), row.text(self._group)
        if self._group_is_needed and not group:
            raise Skip("empty group")
        if self._rubric and isinstance(record, Chat):
            record = replace(record, rubric=read_rubric(row, self._rubric))
        ratings = {name: read_rating(row, column) for name, column in self._ratings.items()}
        own_id, original = row.text(self._id), row.get("original")
        from_study = self._is_ours and (row.get("fromstudy") is True or own_id.startswith(FROM_STUDY))
        return replace(
            record,
            id=own_id or place,
            group=(pseudonym(group) if group and self._group_is_guessed else group) or None,
            prediction=answer_text(row, self._predicted) if self._predicted else None,
            ratings={name: each for name, each in ratings.items() if each is not None} or None,
            from_study=from_study or None,
            original=original if self._is_ours and isinstance(original, dict) and "key" in original else None,
        )

    def _approved(self, record: Record, row: Row) -> Record:
        """Where answers are being scored, a mark is somebody's opinion of them, and they all count."""
        if not isinstance(record, Chat) or record.reference is None or self._predicted:
            return record
        if self._keeps_bad:
            return replace(record, desirable=self._marks.verdict(row))
        try:
            self._marks.check(row)
        except Skip:
            if self._purpose.only_asks:
                return replace(record, messages=record.prompt)
            raise
        return record

    def used_text(self, row: Row) -> str:
        cells = (row.get(column) for column in self._shape.columns.values())
        return (
            "\n".join(str(cell) for cell in cells if cell and cell is not ERROR)
            .encode(errors="replace")
            .decode()
        )

    def describe(self) -> str:
        return self._table.describe(
            **self._shape.columns,
            id=self._id,
            group=self._group,
            rubric=self._rubric,
            split=self._split_column,
        )
