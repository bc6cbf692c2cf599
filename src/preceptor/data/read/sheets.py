"""A sheet of a workbook, whatever its file format, and choosing the one that holds the table."""

from bisect import bisect_left
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path

from preceptor.core.errors import UsageError, choices
from preceptor.data.read.grid import Grid, Line, header_fit
from preceptor.data.rows import LeftOut, Table, plain, tidy

MAX_CELLS = 100_000_000
ON_ANOTHER_SHEET = "on another sheet"


@dataclass
class Sheet:
    """Rows and columns count from 0. Only cells that hold something are kept, however far apart they lie."""

    name: str
    visible: bool = True
    rows: dict[int, dict[int, str]] = field(default_factory=dict)
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    struck_rows: set[int] = field(default_factory=set)
    # The column, the first row and the last row of each merged range.
    merges: list[tuple[int, int, int]] = field(default_factory=list)

    def add(self, row: int, column: int, shown: str, was_struck: bool = False) -> None:
        if shown := tidy(shown):
            self.rows.setdefault(row, {})[column] = shown
        elif was_struck:
            self.struck_rows.add(row)

    def grid(self, path: Path, named: Collection[str]) -> Grid:
        numbers = sorted(self.rows.keys() | self.struck_rows)
        columns = sorted({column for cells in self.rows.values() for column in cells})
        if len(numbers) * len(columns) > MAX_CELLS:
            raise UsageError(f"{path} is over the limit of {MAX_CELLS:,} cells in a sheet. Divide it.")
        self._fill_merges(sorted(self.rows))
        lines = []
        for row in numbers:
            cells = self.rows.get(row, {})
            reason = "hidden row" if row in self.hidden_rows else None if cells else "struck through"
            lines.append(Line(row + 1, [cells.get(column, "") for column in columns], reason))
        hidden = {place for place, column in enumerate(columns) if column in self.hidden_columns}
        return Grid.of(lines, named, hidden)

    def _fill_merges(self, numbers: list[int]) -> None:
        """A patient id that is merged down several rows belongs to each of them."""
        reached: dict[int, int] = {}
        for column, top, bottom in sorted(self.merges):
            if column in self.rows.get(top, {}) and top > reached.get(column, -1):
                reached[column] = bottom
                for row in numbers[bisect_left(numbers, top) : bisect_left(numbers, bottom + 1)]:
                    self.rows[row][column] = self.rows[top][column]


def table_in(sheets: list[Sheet], path: Path, named: Collection[str], wanted: str | None) -> Table:
    if wanted:
        candidates = [sheet for sheet in sheets if plain(sheet.name) == plain(wanted)]
        if not candidates:
            raise UsageError(f"{path} has no sheet '{wanted}'. {choices(wanted, (s.name for s in sheets))}")
    else:
        candidates = [sheet for sheet in sheets if sheet.visible and sheet.rows]
    grids = {sheet.name: sheet.grid(path, named) for sheet in candidates}
    # Two known column names make a table; a cover sheet or a list of patients seldom has as many.
    fits = {name: min(header_fit(grid.header, named)[0], 2) for name, grid in grids.items() if grid.body}
    if not fits:
        raise UsageError(f"{path} has no data rows.")
    best = [name for name, fit in fits.items() if fit == max(fits.values())]
    if len(best) > 1:
        raise UsageError(f"{path} has several tables: {', '.join(best)}. Name one with --sheet.")
    table = grids[best[0]].table(str(path), sheet=best[0])
    others = [
        LeftOut(
            f"sheet {sheet.name}, row {row + 1}",
            ON_ANOTHER_SHEET,
            f"{path}: only the sheet '{best[0]}' was read, and not '{sheet.name}'. --sheet names another.",
        )
        for sheet in candidates
        if sheet.name != best[0]
        for row in sheet.rows
    ]
    return replace(table, left_out=[*table.left_out, *others])
