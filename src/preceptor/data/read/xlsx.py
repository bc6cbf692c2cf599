"""The sheets of an .xlsx file. The fast libraries give a cell's value, and not what the cell shows."""

import posixpath
import re
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

from lxml import etree

from preceptor.data.read.formats import open_archive
from preceptor.data.read.markup import name_of
from preceptor.data.read.number_formats import BUILT_IN, shown_number, shown_text
from preceptor.data.read.sheets import Sheet
from preceptor.data.read.styles import Style

MAX_COLUMNS = 16_384
YES = ("1", "true")
_ESCAPE = re.compile(r"_x((?![dD][89a-fA-F])[0-9A-Fa-f]{4})_")
# A text, or the runs of one that has formatting inside it. A run without a style takes its cell's.
Text = str | list[tuple[str, Style | None]]


def read_xlsx(path: Path) -> list[Sheet]:
    return _Workbook(path).sheets()


def sheet_member(path: Path, name: str) -> str:
    """The file inside the archive that holds a sheet."""
    return next(member for sheet, member in _Workbook(path).listed() if sheet.name == name)


class _Workbook:
    def __init__(self, path: Path) -> None:
        self._archive = open_archive(path)
        main = next(target for kind, target in self._links("").values() if kind == "officeDocument")
        self._main, self._parts = main, self._links(main)
        by_kind = dict(self._parts.values())
        self._strings = [_text(each) for each in self._elements(by_kind.get("sharedStrings"), "si")]
        self._formats = list(self._cell_formats(by_kind.get("styles")))
        self._from_1904 = any(each.get("date1904") in YES for each in self._elements(main, "workbookPr"))

    def listed(self) -> Iterator[tuple[Sheet, str]]:
        """Each sheet, still empty, and the member that holds it."""
        for listed in self._elements(self._main, "sheet"):
            link = next(value for key, value in listed.items() if key.endswith("}id"))
            yield Sheet(listed.get("name"), listed.get("state", "visible") == "visible"), self._parts[link][1]

    def sheets(self) -> list[Sheet]:
        sheets = []
        for sheet, member in self.listed():
            self._read_sheet(sheet, member)
            sheets.append(sheet)
        return sheets

    def _elements(self, member: str | None, *names: str) -> Iterator[Any]:
        """One at a time, so that a large sheet is never in memory as XML."""
        if member is None:
            return
        with self._archive.open(member) as stream:
            tags = [f"{{*}}{name}" for name in names]
            for _, element in etree.iterparse(stream, tag=tags, resolve_entities=False, no_network=True):
                yield element
                element.clear()

    def _links(self, member: str) -> dict[str, tuple[str, str]]:
        """The kind and the place of each part that `member` refers to."""
        folder, name = posixpath.split(member)
        return {
            link.get("Id"): (
                link.get("Type").rpartition("/")[2],
                posixpath.normpath(posixpath.join(folder, link.get("Target"))).lstrip("/"),
            )
            for link in self._elements(posixpath.join(folder, "_rels", f"{name}.rels"), "Relationship")
        }

    def _cell_formats(self, member: str | None) -> Iterator[tuple[str, Style]]:
        for styles in self._elements(member, "styleSheet"):
            own = styles.iterfind("{*}numFmts/{*}numFmt")
            codes = BUILT_IN | {int(each.get("numFmtId")): each.get("formatCode") for each in own}
            fonts = dict(enumerate(map(_style, styles.iterfind("{*}fonts/{*}font"))))
            for each in styles.iterfind("{*}cellXfs/{*}xf"):
                yield (
                    codes.get(int(each.get("numFmtId", 0)), ""),
                    fonts.get(int(each.get("fontId", 0)), Style()),
                )

    def _read_sheet(self, sheet: Sheet, member: str) -> None:
        row = -1
        for element in self._elements(member, "row", "col", "mergeCell"):
            kind = name_of(element)
            is_hidden = element.get("hidden") in YES or float(element.get("ht", element.get("width", 1))) == 0
            if kind == "row":
                row = int(element.get("r", row + 2)) - 1
                self._read_row(sheet, row, element)
                if is_hidden:
                    sheet.hidden_rows.add(row)
            elif kind == "col" and is_hidden:
                last = min(int(element.get("max")), MAX_COLUMNS)
                sheet.hidden_columns.update(range(max(int(element.get("min")) - 1, 0), last))
            elif kind == "mergeCell":
                rows = re.findall(r"\d+", element.get("ref"))
                column = column_number(element.get("ref").partition(":")[0].rstrip("0123456789"))
                sheet.merges.append((column, int(rows[0]) - 1, int(rows[-1]) - 1))

    def _read_row(self, sheet: Sheet, row: int, element: Any) -> None:
        column = -1
        for cell in element:
            reference = cell.get("r")
            column = column_number(reference.rstrip("0123456789")) if reference else column + 1
            if len(cell):
                code, style = self._formats[int(cell.get("s", 0))] if self._formats else ("", Style())
                value = self._value(cell, code)
                if isinstance(value, str):
                    sheet.add(row, column, style.shown(value), was_struck=bool(value))
                else:
                    shown = "".join((own or style).shown(text) for text, own in value)
                    sheet.add(row, column, shown, was_struck=True)

    def _value(self, cell: Any, code: str) -> Text:
        kind, stored = cell.get("t", "n"), None
        for child in cell:
            if child.tag.endswith("}v"):
                stored = child.text
            elif child.tag.endswith("}is"):
                return _in_format(_text(child), code)
        if not stored:
            return ""
        if kind == "s":
            return _in_format(self._strings[int(stored)], code)
        if kind == "n":
            return shown_number(float(stored), code, self._from_1904)
        if kind == "d" and "-" in stored:
            moment = datetime.fromisoformat(stored).replace(tzinfo=None)
            return shown_number(
                (moment - datetime(1899, 12, 30)).total_seconds() / 86_400, code or BUILT_IN[14]
            )
        if kind == "b":
            return "TRUE" if stored in YES else "FALSE"
        return _unescaped(stored)


def _in_format(text: Text, code: str) -> Text:
    return shown_text(text, code) if code and isinstance(text, str) else text


def _text(item: Any) -> Text:
    if len(item) == 1 and item[0].tag.endswith("}t"):
        return _unescaped(item[0].text or "")
    runs = item.findall("{*}r") or [item]
    return [
        (_unescaped(run.findtext("{*}t") or ""), next(map(_style, run.iterfind("{*}rPr")), None))
        for run in runs
    ]


def _style(font: Any) -> Style:
    stated = {name_of(each): each.get("val", "1") for each in font}
    return Style(
        struck=stated.get("strike") in YES,
        superscript=stated.get("vertAlign") == "superscript",
        font=stated.get("name") or stated.get("rFont") or "",
    )


def _unescaped(text: str) -> str:
    """Excel writes a carriage return as _x000D_."""
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text) if "_x" in text else text


@lru_cache(maxsize=1024)
def column_number(letters: str) -> int:
    number = 0
    for letter in letters[:3].upper():
        number = 26 * number + ord(letter) - ord("A") + 1
    return number - 1
