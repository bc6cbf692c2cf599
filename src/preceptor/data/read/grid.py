"""Lines of cells, from a CSV file or a sheet: which is the header, and which are rows of data."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from preceptor.core.errors import UsageError
from preceptor.data.rows import ERROR, Layout, LeftOut, Table, is_usual, plain, table_of

HEADER_WITHIN_ROWS = 50
# MMLU is published as CSV files with no header.
BARE_EXAM_HEADER = ["question", "A", "B", "C", "D", "answer"]
# A spreadsheet's errors in any language, a column too narrow for its number, and a database's missing value.
_ERROR = re.compile(r"#(?:N/[A-Z]|NV|[¡¿]?[^\W\da-z][^\sa-z!?]{1,20}[!?]|##+)|Err:\d{3}|NULL|\\N")
_NUMBER = re.compile(r"[^\w\s]?[\d.,:% ]*\d[\d.,:% ]*")
_TOTAL = re.compile(r"(?:(?:grand |sub-?)?totals?|sum|count|average|mean):?", re.I)


class Line(NamedTuple):
    number: int
    cells: list[str]
    # Why it is no row of data, if the file says so.
    left_out: str | None = None


@dataclass(frozen=True)
class Grid:
    header: list[str]
    body: list[Line]
    hidden_columns: Collection[int] = ()
    header_row: int = 0

    @classmethod
    def of(cls, lines: list[Line], named: Collection[str], hidden_columns: Collection[int] = ()) -> Grid:
        """`named` holds the columns that the user expects, which helps to find a header below a title."""
        if is_bare_exam(lines) or not lines:
            return cls(BARE_EXAM_HEADER, lines)
        # Past three names or cells, the earlier row wins: a row of data can be wider than its header.
        fits = [header_fit(line.cells, named) for line in lines[:HEADER_WITHIN_ROWS]]
        ranks = [(min(known, 3), min(width, 3)) for known, width in fits]
        # A second header that names more columns must not turn the rows above it into a title.
        best = lines[ranks.index(max(ranks))].cells
        position = next(
            place for place, line in enumerate(lines) if _is_header(line.cells, best, strict=True)
        )
        return cls(lines[position].cells, lines[position + 1 :], hidden_columns, lines[position].number)

    def sections(self, name: str) -> Iterator[tuple[list[str], Line]]:
        """Each line with the header above it. Exports that were pasted together repeat theirs."""
        header, names = self.header, _names(self.header)
        longest = max(20, *map(len, header)) + 4
        for line in self.body:
            short = {plain(cell) for cell in line.cells if 1 < len(cell) <= longest and not cell.isdecimal()}
            if (short & names or line.cells == self.header) and _is_header(line.cells, self.header):
                header = line.cells
            elif len(short) > 1 and all(is_usual(cell) for cell in line.cells if cell):
                raise UsageError(
                    f"{name}, row {line.number} looks like a second header, with other names than the first. "
                    "Give both the same names, or put each table in a file of its own."
                )
            else:
                yield header, line

    def table(self, name: str, sheet: str | None = None, separator: str | None = None) -> Table:
        rows, numbers, left_out = [], [], []
        for header, line in self.sections(name):
            pairs = [
                (heading, ERROR if cell[:1] in "#EN\\" and _ERROR.fullmatch(cell) else cell)
                for heading, cell in zip(header, line.cells + [""] * len(header), strict=False)
                if heading
            ]
            reason = line.left_out
            if not reason and not any(cell for _, cell in pairs):
                reason = "outside the table"
            if not reason and self._is_total(line):
                reason = "totals row"
            if reason:
                left_out.append(LeftOut(f"row {line.number}", reason))
            else:
                rows.append((f"row {line.number}", pairs))
                numbers.append(line.number)
        hidden = {plain(self.header[place]) for place in self.hidden_columns if place < len(self.header)}
        return replace(
            table_of(name, rows, left_out),
            hidden=hidden,
            layout=Layout(self.header_row, numbers, sheet, separator),
        )

    def _is_total(self, line: Line) -> bool:
        """Numbers after a label such as "Total", or a last row with numbers where the others have text."""
        label, *others = filter(None, line.cells)
        if not others or not all(map(_NUMBER.fullmatch, others)):
            return False
        if _TOTAL.fullmatch(label):
            return True
        if line is not self.body[-1] or len(self.body) < 3:
            return False
        numbers = [place for place, cell in enumerate(line.cells) if _NUMBER.fullmatch(cell)]
        above = [each.cells for each in self.body[-HEADER_WITHIN_ROWS:-1]]
        return sum(_holds_text(above, place) for place in numbers) >= 2


def header_fit(cells: list[str], named: Collection[str]) -> tuple[int, int]:
    """How many of the cells are known names, and how many hold anything."""
    names = {plain(cell) for cell in cells if 0 < len(cell) < 200}
    wanted = {plain(name) for name in named}
    # A lone letter may head an option, but is as likely to be a key in a row of data.
    known = sum(name in wanted or (len(name) > 1 and is_usual(name)) for name in names)
    return known, sum(map(bool, cells))


def is_bare_exam(lines: list[Line]) -> bool:
    return bool(lines) and all(
        len(line.cells) == 6 and line.cells[5] in ("A", "B", "C", "D") for line in lines
    )


def _names(cells: list[str]) -> set[str]:
    return {plain(cell) for cell in cells if cell}


def _is_header(cells: list[str], header: list[str], strict: bool = False) -> bool:
    """Whether the cells are the header's names, in any order. Unless `strict`, a few may be new."""
    own, names = _names(cells), _names(header)
    shared = [name for name in own & names if len(name) > 1]
    return own == names or (len(shared) >= 2 and (own <= names if strict else 2 * len(shared) >= len(own)))


def _holds_text(rows: list[list[str]], place: int) -> bool:
    cells = [cells[place] for cells in rows if place < len(cells) and cells[place]]
    return 2 * sum(not _NUMBER.fullmatch(cell) for cell in cells) > len(cells)
