"""Adding cells to a copy of an .xlsx file. Loading and saving it would lose charts and formulas' values."""

import io
import re
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from lxml import etree

from preceptor.data.read.formats import open_archive
from preceptor.data.read.xlsx import column_number, sheet_member
from preceptor.data.write.cells import Cell, require_room

# What XML cannot hold, and text that would be taken for Excel's way of writing it.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_KEEP_SPACES = {"{http://www.w3.org/XML/1998/namespace}space": "preserve"}


def with_columns(path: Path, sheet: str, added: Mapping[int, Sequence[Cell]], header: int) -> bytes:
    """`added` holds the new cells of each row, counted from 1. They go to the right of all others."""
    source, member, stream = open_archive(path), sheet_member(path, sheet), io.BytesIO()
    root = etree.fromstring(source.read(member), etree.XMLParser(resolve_entities=False, huge_tree=True))
    _add(root, added, header)
    with zipfile.ZipFile(stream, "w") as copy:
        for entry in source.infolist():
            changed = entry.filename == member
            copy.writestr(
                entry,
                etree.tostring(root, encoding="UTF-8", standalone=True) if changed else source.read(entry),
            )
    return stream.getvalue()


def _add(root: Any, added: Mapping[int, Sequence[Cell]], header: int) -> None:
    rows, number = {}, 0
    for row in root.iterfind("{*}sheetData/{*}row"):
        number = int(row.get("r", number + 1))
        rows[number] = row
    first = 1 + max(column for row in rows.values() for column, cell in _cells(row) if len(cell))
    first = max(
        [first, *(1 + _last_column(each.get("ref")) for each in root.iterfind("{*}mergeCells/{*}mergeCell"))]
    )
    _show_from(root, first)
    for number, cells in added.items():
        row, style = rows[number], None
        row.attrib.pop("spans", None)
        for column, cell in _cells(row):
            if column >= first:
                row.remove(cell)
            elif number == header and len(cell):
                style = cell.get("s")
        for column, value in enumerate(cells, first):
            require_room(number, column, value)
            _append(row, f"{_letters(column)}{number}", value, style)
    for each in root.iterfind("{*}dimension"):
        each.set("ref", f"A1:{_letters(first + len(added[header]) - 1)}{max(rows)}")


def _show_from(root: Any, first: int) -> None:
    """Some sheets hide all their unused columns, and an answer must not land out of sight."""
    for columns in root.iterfind("{*}cols/{*}col"):
        if int(columns.get("min")) > first:
            columns.attrib.pop("hidden", None)
        elif int(columns.get("max")) > first and columns.get("hidden") in ("1", "true"):
            columns.set("max", str(first))


def _cells(row: Any) -> list[tuple[int, Any]]:
    found, column = [], -1
    for cell in row.iterfind("{*}c"):
        column = _last_column(cell.get("r")) if cell.get("r") else column + 1
        found.append((column, cell))
    return found


def _append(row: Any, place: str, value: Cell, style: str | None) -> None:
    def child(parent: Any, name: str, attributes: Mapping[str, str]) -> Any:
        return etree.SubElement(parent, row.tag.removesuffix("row") + name, attributes)

    if isinstance(value, float):
        child(child(row, "c", {"r": place}), "v", {}).text = repr(value)
    elif value:
        # An inline string is text, whatever it begins with.
        cell = child(row, "c", {"r": place, "t": "inlineStr", **({"s": style} if style else {})})
        child(child(cell, "is", {}), "t", _KEEP_SPACES).text = _UNWRITABLE.sub(
            lambda each: f"_x{ord(each[0]):04X}_", value
        )


def _last_column(reference: str) -> int:
    return column_number(reference.rpartition(":")[2].rstrip("0123456789"))


def _letters(column: int) -> str:
    before, last = divmod(column, 26)
    return (_letters(before - 1) if before else "") + chr(ord("A") + last)
