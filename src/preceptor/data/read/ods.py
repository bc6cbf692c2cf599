"""The sheets of an .ods file, which stores each cell's text as it is shown."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from lxml import etree

from preceptor.core.errors import UsageError
from preceptor.data.read.formats import MAX_UNPACKED_BYTES, open_archive
from preceptor.data.read.markup import name_of
from preceptor.data.read.sheets import Sheet
from preceptor.data.read.styles import Style

MAX_ROWS, MAX_COLUMNS = 2**20, 2**14
# About what one cell takes in memory beside its text.
BYTES_PER_CELL = 100
SPACING = {"tab": "\t", "line-break": "\n"}


def read_ods(path: Path) -> list[Sheet]:
    return _Workbook(path).sheets()


def _stated(element: Any) -> dict[str, str]:
    return {key.rpartition("}")[2]: value for key, value in element.items()}


class _Workbook:
    def __init__(self, path: Path) -> None:
        archive, parser = open_archive(path), etree.XMLParser(resolve_entities=False, no_network=True)
        members = [name for name in ("styles.xml", "content.xml") if name in archive.namelist()]
        roots = [etree.fromstring(archive.read(name), parser) for name in members]
        self._path, self._content, self._room = path, roots[-1], MAX_UNPACKED_BYTES
        self._styles: dict[str, dict[str, str]] = {}
        for style in (each for root in roots for each in root.iter("{*}style")):
            names = _stated(style)
            properties = dict(self._styles.get(names.get("parent-style-name", ""), {}))
            for group in style:
                properties |= _stated(group)
            self._styles[names["name"]] = properties

    def sheets(self) -> list[Sheet]:
        return [self._sheet(table) for table in self._content.iterfind(".//{*}spreadsheet/{*}table")]

    def _sheet(self, table: Any) -> Sheet:
        stated = _stated(table)
        sheet = Sheet(
            stated["name"], self._styles.get(stated.get("style-name", ""), {}).get("display") != "false"
        )
        column_styles: dict[int, str | None] = {}
        for columns, _, own in _repeated(table.iter("{*}table-column"), "columns", MAX_COLUMNS):
            column_styles |= dict.fromkeys(columns, own.get("default-cell-style-name"))
            if own.get("visibility", "visible") != "visible":
                sheet.hidden_columns.update(columns)
        for rows, element, own in _repeated(table.iter("{*}table-row"), "rows", MAX_ROWS):
            if own.get("visibility", "visible") != "visible":
                sheet.hidden_rows.update(rows)
            for columns, cell, about in _repeated(element, "columns", MAX_COLUMNS):
                if name_of(cell) == "table-cell" and cell.find("{*}p") is not None:
                    name = about.get("style-name") or column_styles.get(columns.start)
                    self._add(sheet, rows, columns, cell, self._style(name, Style()))
                if (spanned := int(about.get("number-rows-spanned", 1))) > 1:
                    sheet.merges.append((columns.start, rows.start, rows.start + spanned - 1))
        return sheet

    def _add(self, sheet: Sheet, rows: range, columns: range, cell: Any, style: Style) -> None:
        text = "\n".join(self._text(paragraph, style) for paragraph in cell.iterfind("{*}p"))
        self._spend(len(rows) * len(columns) * BYTES_PER_CELL)
        for row in rows:
            for column in columns:
                sheet.add(row, column, text, was_struck=True)

    def _text(self, element: Any, outer: Style) -> str:
        kind, stated = name_of(element), _stated(element)
        if kind == "s":
            self._spend(int(stated.get("c", 1)))
            return outer.shown(" " * int(stated.get("c", 1)))
        style = self._style(stated.get("style-name"), outer)
        pieces = [style.shown(element.text or SPACING.get(kind, ""))]
        for child in element:
            pieces += (self._text(child, style), style.shown(child.tail or ""))
        return "".join(pieces)

    def _style(self, name: str | None, style: Style) -> Style:
        stated = self._styles.get(name or "", {})
        if lines := [
            stated[key] for key in ("text-line-through-style", "text-line-through-type") if key in stated
        ]:
            style = replace(style, struck="none" not in lines)
        if "text-position" in stated:
            style = replace(style, superscript=not stated["text-position"].startswith(("sub", "-", "0%")))
        return replace(style, font=stated.get("font-name", style.font))

    def _spend(self, size: int) -> None:
        """A small file can repeat a cell a billion times."""
        self._room -= size
        if self._room < 0:
            raise UsageError(f"{self._path} unpacks to over 1 GiB. Divide it.")


def _repeated(elements: Any, what: str, limit: int) -> Iterator[tuple[range, Any, dict[str, str]]]:
    """The rows or columns that each element stands for."""
    start = 0
    for element in elements:
        stated = _stated(element)
        end = min(start + int(stated.get(f"number-{what}-repeated", 1)), max(limit, start + 1))
        yield range(start, end), element, stated
        start = end
