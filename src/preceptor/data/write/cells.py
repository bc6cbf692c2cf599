"""Writing rows of text as CSV or xlsx, so that no text becomes a formula."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

from preceptor.core.errors import UsageError

Cell = str | float
EXCEL_ROWS, EXCEL_COLUMNS, EXCEL_CHARACTERS = 1_048_576, 16_384, 32_767
_LIKE_A_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_SIGNED_NUMBER = re.compile(r"[+-]\d+(?:[.,]\d+)?")
# Without one of these, a formula can at most do arithmetic.
_COULD_ACT = re.compile(r"^\s*[=＝]|[(|!]")


def defused(text: str) -> str:
    """For CSV, which cannot say that a cell is text."""
    return f"'{text}" if _LIKE_A_FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text) else text


def own_cell(text: str) -> str:
    """A user's own cell, such as a telephone number, changes only if it could act."""
    return defused(text) if _COULD_ACT.search(text) else text


def as_csv(rows: Iterable[Sequence[Cell]], separator: str = ",") -> bytes:
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    # Without the mark that this encoding adds, Excel reads UTF-8 as a legacy encoding.
    return text.getvalue().encode("utf-8-sig")


def as_xlsx(rows: Mapping[int, Sequence[Cell]]) -> bytes:
    """Rows count from 1."""
    import xlsxwriter

    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream, {"in_memory": True}) as book:
        # The same rows are then the same bytes, by which a repeated command knows its own file.
        book.set_properties({"created": datetime(2026, 1, 1)})
        sheet = book.add_worksheet()
        for row, cells in rows.items():
            for column, cell in enumerate(cells):
                require_room(row, column, cell)
                if isinstance(cell, float):
                    sheet.write_number(row - 1, column, cell)
                elif cell:
                    sheet.write_string(row - 1, column, cell)
    return stream.getvalue()


def require_room(row: int, column: int, cell: Cell) -> None:
    if row > EXCEL_ROWS or column >= EXCEL_COLUMNS or len(str(cell)) > EXCEL_CHARACTERS:
        raise UsageError(
            f"Row {row} does not fit a workbook, which holds {EXCEL_ROWS:,} rows, {EXCEL_COLUMNS:,} "
            f"columns and "
            f"{EXCEL_CHARACTERS:,} characters in a cell. Give --out a name that ends in .csv."
        )
