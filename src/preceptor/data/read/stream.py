"""The records of a file. What cannot be used is reported in its place, so that every row is accounted for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from preceptor.core.errors import UsageError, first_line
from preceptor.core.task_spec import Inputs, TaskSpec
from preceptor.data.read.document_text import document_text
from preceptor.data.read.formats import DOCUMENTS, READABLE, XML, format_of, opened
from preceptor.data.read.medical_xml import read_xml
from preceptor.data.read.parts import Part
from preceptor.data.read.tables import read_tables
from preceptor.data.records import Chat, Record, Skip, with_system
from preceptor.data.row_reader import RowReader
from preceptor.data.rows import LeftOut, Table, table_of, tidy
from preceptor.data.settings import DataSettings, Purpose
from preceptor.data.shapes import holds_text

UNREADABLE_FILE, UNSUPPORTED_FILE = "unreadable file", "unsupported kind of file"


@dataclass(frozen=True)
class Unusable:
    id: str
    reason: str
    # The cells that would have been used.
    text: str = ""
    # For a fault in the file: its place and fix. It stops a command that needs every row.
    error: str = ""
    # What the user should be told beyond the count.
    warning: str = ""


@dataclass
class Reader:
    settings: DataSettings
    purpose: Purpose
    # A column of answers that are to be scored.
    prediction: str | None = None
    # The split to take from a table that has a column for it, or "all". By default the purpose chooses.
    asked_split: str | None = None
    # Whether a file may be larger than memory. Its rows are then understood a part at a time.
    streaming: bool = False
    keep_unanswered: bool = False
    # The task of the model that the rows are for.
    trained: TaskSpec | None = None
    # Columns of people's ratings of the answers that are to be scored.
    ratings: Sequence[str] = ()
    # Whether answers that are marked as bad are kept, with their marks.
    keeps_bad: bool = False
    # How the last table was understood, and the split that was taken from it.
    description: str = field(default="", init=False)
    split: str | None = field(default=None, init=False)
    inputs: Inputs | None = field(default=None, init=False)

    def read(self, part: Part) -> Iterator[Record | Unusable]:
        name = part.name or part.path.name
        if format_of(part.path) not in READABLE:
            error = f"{part.path}: this kind of file cannot be read. Use {', '.join(READABLE)}."
            yield Unusable(name, UNSUPPORTED_FILE, error=error)
            return
        try:
            yield from self._records(part)
        except MemoryError, ImportError:
            raise
        except UsageError as error:
            yield Unusable(name, UNREADABLE_FILE, error=str(error))
        except Exception as error:  # Each format's library fails in its own ways on a damaged file.
            yield Unusable(name, UNREADABLE_FILE, error=f"{part.path} cannot be read ({first_line(error)}).")

    def _records(self, part: Part) -> Iterator[Record | Unusable]:
        kind, settings = format_of(part.path), self.settings
        if kind in DOCUMENTS:
            yield self._document(part)
        elif kind in XML:
            yield from self._xml(part)
        else:
            named = self.named_columns()
            for found in read_tables(
                part, named, settings.sheet, settings.encoding or "utf-8", self.streaming
            ):
                if isinstance(found, Table):
                    yield from self._rows(found, part)
                else:
                    yield _unusable(found, part)

    def named_columns(self) -> list[str]:
        remembered = self.trained.inputs.columns if self.trained and self.trained.inputs else []
        return [*self.settings.named_columns(), *filter(None, [self.prediction]), *self.ratings, *remembered]

    def _document(self, part: Part) -> Record | Unusable:
        text = tidy(document_text(part.path, self.settings.encoding))
        if not text:
            reason = "no text (a scan?)" if format_of(part.path) == ".pdf" else "empty text"
            return Unusable(part.name or "1", reason)
        # Column names are for the tables beside it.
        table, settings = table_of(str(part.path), [("line 1", [("text", text)])]), self.settings
        reader = RowReader(table, DataSettings(system=settings.system), self.purpose, self.prediction)
        self.description = "the text of each document"
        return reader.record(table.rows[0], part.name or "1")

    def _xml(self, part: Part) -> Iterator[Record | Unusable]:
        name, number = part.name or part.path.name, 0
        needs_answer = not (self.keep_unanswered or self.purpose.only_asks)
        self.description = "each record of the XML"
        with opened(part.path) as stream:
            for number, record in enumerate(read_xml(stream), 1):
                place = record.id or part.place(number)
                if not isinstance(record, Chat):
                    yield replace(record, id=place)
                elif not record.question or (needs_answer and not record.reference):
                    reason = "empty answer" if record.question else "empty prompt"
                    yield Unusable(place, reason, record.question or record.reference or "")
                else:
                    turns = record.messages if record.reference else record.prompt
                    # The questions of one file are about one disease, and their answers overlap.
                    yield Chat(id=place, group=name, messages=with_system(turns, self.settings.system))
        if not number:
            yield Unusable(name, "no PubMed, JATS or MedQuAD record")

    def _rows(self, table: Table, part: Part) -> Iterator[Record | Unusable]:
        asks = self.keep_unanswered and not holds_text(table, self.settings)
        reader = RowReader(
            table,
            self.settings,
            Purpose.ASK if asks else self.purpose,
            self.prediction,
            self.trained,
            self.ratings,
            self.keeps_bad,
        )
        self.split = reader.take_split(self.asked_split, self.purpose)
        for number, row in zip(table.numbers or range(1, len(table.rows) + 1), table.rows, strict=True):
            try:
                yield reader.record(row, part.place(number))
            except Skip as skip:
                yield Unusable(part.place(number), str(skip), reader.used_text(row), warning=skip.warning)
            except UsageError as error:
                yield Unusable(part.place(number), "malformed row", reader.used_text(row), str(error))
        self.description, self.inputs = reader.describe(), reader.inputs
        yield from (_unusable(each, part) for each in table.left_out)


def _unusable(found: LeftOut, part: Part) -> Unusable:
    return Unusable(part.place(found.place), found.reason, error=found.content, warning=found.warning)
