"""CSV files and workbooks: finding the separator, the sheet and the header row."""

import csv
import io
import zipfile
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from preceptor.data.rows import MAX_CELL_CHARACTERS, Table, is_usual, plain, table_of, tidy
from preceptor.errors import UsageError, choices

SEPARATORS = ",;\t|"
HEADER_WITHIN_ROWS = 50
MAX_UNPACKED_BYTES = 2**30
# MMLU is published as CSV files with no header.
BARE_EXAM_HEADER = ["question", "A", "B", "C", "D", "answer"]

Line = tuple[int, list[str]]


def read_delimited(text: str, name: str, named: Collection[str]) -> Table:
    csv.field_size_limit(MAX_CELL_CHARACTERS)

    def fit(separator: str) -> tuple[int, int]:
        top: list[Line] = []
        with suppress(UsageError):
            top.extend(islice(_split(text, separator, name), HEADER_WITHIN_ROWS))
        if _is_bare_exam(top):
            return len(BARE_EXAM_HEADER), len(BARE_EXAM_HEADER)
        return max((_header_fit(cells, named) for _, cells in top), default=(0, 0))

    header, body = _find_header(list(_split(text, max(SEPARATORS, key=fit), name)), named)
    width = max((position + 1 for position, heading in enumerate(header) if heading), default=0)
    for number, cells in body:
        if len(cells) > len(header) and any(cells[width:]):
            raise UsageError(
                f"{name}, row {number}: {len(cells)} cells under {len(header)} column names. "
                "Put double quotes around text that contains the separator."
            )
    return _table(name, header, body)


def read_workbook(path: Path, named: Collection[str], sheet: str | None) -> Table:
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                    raise UsageError(f"{path} unpacks to over 1 GiB. Save it as CSV.")
        with CalamineWorkbook.from_path(path) as book:
            visible = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
            wanted = [each for each in book.sheet_names if plain(each) == plain(sheet)] if sheet else visible
            if sheet and not wanted:
                raise UsageError(f"{path} has no sheet '{sheet}'. {choices(sheet, book.sheet_names)}")
            merges = path.suffix.lower() != ".ods"
            found = {
                each: _find_header(
                    list(_cells(book.get_sheet_by_name(each, load_merged_cells=merges))), named
                )
                for each in wanted
            }
    except (CalamineError, zipfile.BadZipFile) as error:
        fix = "Delete the cells far from its table" if "limit" in str(error) else "Save it again, unprotected"
        raise UsageError(f"{path} is not a readable workbook ({error}). {fix}.") from None
    # Two known column names make a table; a cover sheet or a list of patients seldom has as many.
    fits = {each: min(_header_fit(header, named)[0], 2) for each, (header, body) in found.items() if body}
    if not fits:
        raise UsageError(f"{path} has no data rows.")
    tables = [each for each, fit in fits.items() if fit == max(fits.values())]
    if len(tables) > 1:
        raise UsageError(f"{path} has several tables: {', '.join(tables)}. Name one with --sheet.")
    return _table(str(path), *found[tables[0]])


def _split(text: str, separator: str, name: str) -> Iterator[Line]:
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True
    )
    number = 0
    try:
        for number, raw in enumerate(reader, 1):
            if any(cells := [tidy(cell) for cell in raw]):
                yield number, cells
    except csv.Error as error:
        raise UsageError(
            f"{name}, row {number + 1}: {error}. A cell that starts with a double quote must end with one, "
            'and a quote inside it is written twice ("").'
        ) from None


def _cells(sheet: CalamineSheet) -> Iterator[Line]:
    grid = sheet.to_python(skip_empty_area=False)
    # A patient id merged down several rows belongs to each of them.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or []:
        for row in grid[top + 1 : bottom + 1]:
            if left < len(row) and any(cell != "" for cell in row):
                row[left] = grid[top][left]
    for number, row in enumerate(grid, 1):
        # A workbook stores every number as a float, and shows 15 digits of it.
        if row.count("") < len(row) and any(
            cells := [f"{cell:.15g}" if isinstance(cell, float) else tidy(str(cell)) for cell in row]
        ):
            yield number, cells


def _header_fit(cells: list[str], named: Collection[str]) -> tuple[int, int]:
    names = {plain(cell) for cell in cells if 0 < len(cell) < 200}
    wanted = {plain(name) for name in named}
    # A lone letter may head an option, but is as likely to be a key in a row of data.
    known = sum(name in wanted or (len(name) > 1 and is_usual(name)) for name in names)
    return known, sum(map(bool, cells))


def _is_bare_exam(lines: list[Line]) -> bool:
    return bool(lines) and all(len(cells) == 6 and cells[5] in ("A", "B", "C", "D") for _, cells in lines)


def _find_header(lines: list[Line], named: Collection[str]) -> tuple[list[str], list[Line]]:
    if _is_bare_exam(lines) or not lines:
        return BARE_EXAM_HEADER, lines
    # Past three names or cells, the earlier row wins: a row of data can be wider than its header.
    fits = [_header_fit(cells, named) for _, cells in lines[:HEADER_WITHIN_ROWS]]
    ranks = [(min(known, 3), min(width, 3)) for known, width in fits]
    position = ranks.index(max(ranks))
    header = lines[position][1]
    # Exports that were pasted together repeat their header.
    return header, [line for line in lines[position + 1 :] if line[1] != header]


def _table(name: str, header: list[str], body: list[Line]) -> Table:
    def pairs(cells: list[str]) -> Iterator[tuple[str, str]]:
        padded = cells + [""] * len(header)
        return ((heading, cell) for heading, cell in zip(header, padded, strict=False) if heading)

    return table_of(name, ((f"row {number}", pairs(cells)) for number, cells in body))
