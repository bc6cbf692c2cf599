"""The sheets of an .xls file."""

import io
from itertools import pairwise
from pathlib import Path
from typing import Any

import xlrd

from preceptor.data.read.formats import read_bytes
from preceptor.data.read.number_formats import BUILT_IN, shown_number, shown_text
from preceptor.data.read.sheets import Sheet
from preceptor.data.read.styles import Style

SUPERSCRIPT = 1


def read_xls(path: Path) -> list[Sheet]:
    book = xlrd.open_workbook(
        file_contents=read_bytes(path), formatting_info=True, ragged_rows=True, logfile=io.StringIO()
    )
    styles = [Style(bool(f.struck_out), f.escapement == SUPERSCRIPT, f.name) for f in book.font_list]
    return [_sheet(stored, styles) for stored in book.sheets()]


def _sheet(stored: Any, styles: list[Style]) -> Sheet:
    sheet = Sheet(stored.name, not stored.visibility)
    sheet.hidden_rows = {row for row, info in stored.rowinfo_map.items() if info.hidden}
    sheet.hidden_columns = {column for column, info in stored.colinfo_map.items() if info.hidden}
    sheet.merges = [(left, top, end - 1) for top, end, left, _ in stored.merged_cells]
    for row in range(stored.nrows):
        for column, cell in enumerate(stored.row(row)):
            if cell.value == "":
                continue
            cell_format = stored.book.xf_list[cell.xf_index]
            text = _value(cell, cell_format.format_key, stored.book)
            runs = [(0, cell_format.font_index), *stored.rich_text_runlist_map.get((row, column), ())]
            pieces = (
                styles[font].shown(text[start:end])
                for (start, font), (end, _) in pairwise([*runs, (len(text), 0)])
            )
            sheet.add(row, column, "".join(pieces), was_struck=True)
    return sheet


def _value(cell: Any, key: int, book: Any) -> str:
    code = BUILT_IN.get(key) or getattr(book.format_map.get(key), "format_str", None) or ""
    if cell.ctype == xlrd.XL_CELL_TEXT:
        return shown_text(cell.value, code)
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return "TRUE" if cell.value else "FALSE"
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return str(xlrd.error_text_from_code[cell.value])
    return shown_number(cell.value, code, from_1904=bool(book.datemode))
