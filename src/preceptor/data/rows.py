"""A file's rows before they have a meaning, and the names that people give their columns."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from preceptor.core.errors import UsageError, choices
from preceptor.data.catalog import own_headings

MAX_CELL_CHARACTERS = 10_000_000
# Stands for a cell that shows an error, such as #N/A. As text, it is empty.
ERROR = object()
LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

# Names as `plain` spells them. A file with two names from one tier is ambiguous; an earlier tier wins.
USUAL_NAMES = {
    "prompt": (
        "prompt prompts question questions instruction query message patientmessage patientquestion stem "
        "questiontext request",
        "input inputs user human source src text",
    ),
    "answer": (
        "answer answers response responses reply replies output outputs completion summary target tgt "
        "reference referenceanswer assistant doctorreply doctorresponse clinicianreply",
    ),
    "context": ("context passage abstract background",),
    "text": ("text", "cleantext fulltext content body document", "abstract", "note notetext notes"),
    "system": ("system systemprompt",),
    "conversation": ("messages conversations conversation",),
    "rubric": ("rubric rubrics",),
    "chosen": ("chosen preferred",),
    "rejected": ("rejected",),
    "id": ("id", "pmid pubid qid uid messageid questionid", "file"),
    "group": (
        "patientid",
        "mrn",
        "nhsnumber nhsno patientnumber patientno hospitalnumber subjectid",
        "patient patientname",
    ),
    "options": ("options choices",),
    "key": (
        "answeridx answerindex answerkey answerletter",
        "key correct correctanswer correctoption gold",
        "answer",
        "label",
    ),
    "subject": ("subject subjectname", "specialty speciality", "topic", "category"),
}
OPTION_COLUMN = re.compile(r"(?:op|opt|option|choice|answer|ending)?([a-j])|(?:opt|option|choice|ending)(\d)")
_TIERS = {
    role: [[*first.split(), *own_headings(role)], *(tier.split() for tier in later)]
    for role, (first, *later) in USUAL_NAMES.items()
}
_USUAL = {name for tiers in _TIERS.values() for tier in tiers for name in tier}


@lru_cache(maxsize=1024)
def plain(name: str) -> str:
    """A column's name without the case, spacing and punctuation that differ from one export to the next."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFC", name).casefold()) or name.strip()


def is_usual(name: str) -> bool:
    return plain(name) in _USUAL or bool(OPTION_COLUMN.fullmatch(plain(name)))


def tidy(text: str) -> str:
    return regular(text).strip()


def regular(text: str) -> str:
    """One form for accents, spaces and line ends."""
    # NFKC would rewrite a cell count of 10⁹/L as 109/L.
    text = unicodedata.normalize("NFC", text).replace("\0", "").replace("\xa0", " ")
    return text.replace("\r\n", "\n").replace("\r", "\n")


@dataclass(frozen=True)
class Row:
    place: str
    cells: Mapping[str, Any]

    def get(self, column: str | None) -> Any:
        return self.cells.get(column) if column else None

    def verbatim(self, column: str | None) -> str:
        return self.as_text(self.get(column), column)

    def text(self, column: str | None) -> str:
        return tidy(self.verbatim(column))

    def as_text(self, value: object, column: str | None) -> str:
        if isinstance(value, list | dict):
            raise self.error(f"'{column}' holds a list or an object where text is expected")
        if value is None or value is ERROR or value != value:
            return ""
        text = str(value).lower() if isinstance(value, bool) else str(value)
        if len(text) > MAX_CELL_CHARACTERS and column != "text":
            raise self.error(f"'{column}' is over the limit of {MAX_CELL_CHARACTERS:,} characters")
        try:
            text.encode()
        except UnicodeEncodeError:
            raise self.error(f"'{column}' holds half of a \\u escape pair; export the file again") from None
        return text

    def error(self, problem: str) -> UsageError:
        return UsageError(f"{self.place}: {problem}.")


@dataclass(frozen=True)
class LeftOut:
    """A line of a file that is no row of its table."""

    place: str
    reason: str
    warning: str = ""
    content: str = ""


@dataclass(frozen=True)
class Layout:
    """Where a table lies in a sheet or a CSV file. Rows count from 1."""

    header: int
    numbers: Sequence[int]
    sheet: str | None = None
    separator: str | None = None


@dataclass(frozen=True)
class Table:
    name: str
    rows: list[Row]
    # Each column's plain name, and the different headings that have it.
    headings: Mapping[str, list[str]]
    left_out: Sequence[LeftOut] = ()
    # Columns that a workbook hides. They reach a model only if the user names them.
    hidden: Collection[str] = ()
    # The number of each row in its file, if the table is only a part of that.
    numbers: Sequence[int] = ()
    layout: Layout | None = None

    def named(self, name: str) -> str:
        if plain(name) not in self.headings:
            raise UsageError(f"{self.name} has no column '{name}'. {choices(name, self.all_headings())}")
        return self._only(plain(name))

    def find(self, role: str, given: str | None = None, without: Iterable[str | None] = ()) -> str | None:
        """The column that the user named for `role`, or else the one with a usual name."""
        if given is not None:
            return self.named(given)
        without = {*without, *(() if role in ("id", "group") else self.hidden)}
        for tier in _TIERS[role]:
            found = [name for name in tier if name in self.headings and name not in without]
            if len(found) > 1 and role in ("prompt", "answer", "context", "key"):
                both = " and ".join(self.heading(name) for name in found)
                flag = "answer" if role == "key" else role
                raise UsageError(f"{self.name}: {both} could each be the {role}. Name one with --{flag}.")
            if found:
                return self._only(found[0])
        return None

    def lacks(self, role: str) -> UsageError:
        return UsageError(
            f"{self.name}: no column looks like the {role}. Its columns are: "
            f"{', '.join(self.all_headings()[:30])}. Name the right one with --{role}."
        )

    def holds(self, column: str | None, kind: type) -> bool:
        return any(isinstance(row.get(column), kind) for row in self.rows)

    def heading(self, column: str) -> str:
        return f"'{self.headings[column][0]}'"

    def describe(self, **columns: str | None) -> str:
        return ", ".join(f"{role} from {self.heading(name)}" for role, name in columns.items() if name)

    def all_headings(self) -> list[str]:
        return [heading[:40] for headings in self.headings.values() for heading in headings]

    def _only(self, column: str) -> str:
        if len(self.headings[column]) > 1:
            raise UsageError(f"{self.name} has two columns named {self.heading(column)}. Rename one.")
        return column


def table_of(
    name: str, rows: Iterable[tuple[str, Iterable[tuple[str, Any]]]], left_out: Sequence[LeftOut] = ()
) -> Table:
    """A table from each row's place and its (heading, value) pairs."""
    table_rows = []
    headings: dict[str, list[str]] = {}
    for place, pairs in rows:
        cells = {}
        for heading, value in pairs:
            column = plain(heading)
            if column not in headings or (column in cells and len(headings[column]) == 1):
                headings.setdefault(column, []).append(heading)
            cells[column] = value
        table_rows.append(Row(f"{name}, {place}", cells))
    if not table_rows:
        reasons = ", ".join(dict.fromkeys(each.reason for each in left_out))
        raise UsageError(f"{name} has no data rows" + (f" but these: {reasons}." if reasons else "."))
    return Table(name, table_rows, headings, left_out)
