"""JSON and JSON Lines, which read alike under either extension."""

import codecs
import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from preceptor.core.errors import UsageError
from preceptor.core.json_text import Decimal
from preceptor.data.read.formats import MAX_DOCUMENT_BYTES, opened
from preceptor.data.read.parts import PART_BYTES, Part
from preceptor.data.rows import LeftOut, Table, is_usual, table_of

# A decimal stays as typed ("5.10"), and the NaN that pandas writes for an empty cell is an empty cell.
DECODER = json.JSONDecoder(parse_float=Decimal, parse_constant=lambda _: None)


def json_table(text: str, path: Path) -> Table:
    values = list(json_values(text, path))
    if len(values) == 1:
        values = _unwrap(*values[0])
    for place, value in values:
        if not isinstance(value, dict):
            raise UsageError(f'{path}, {place}: expected an object, such as {{"prompt": …, "answer": …}}.')
    return table_of(str(path), ((place, value.items()) for place, value in values))


def line_tables(part: Part) -> Iterator[Table | LeftOut]:
    """A few megabytes of lines at a time. A line that cannot be read does not end the others."""
    start, end = part.stretch or (0, None)
    rows: dict[int, Any] = {}
    held, number = 0, part.first_row - 1

    def table() -> Table:
        found = table_of(str(part.path), ((f"line {line}", cells) for line, cells in rows.items()))
        return replace(found, numbers=list(rows))

    with opened(part.path) as stream:
        if start:
            stream.seek(start)
        while (end is None or start < end) and (line := stream.readline(MAX_DOCUMENT_BYTES)):
            if len(line) == MAX_DOCUMENT_BYTES:
                raise UsageError(f"{part.path}, line {number + 1} is over the limit of 100 MiB.")
            start, held, number = start + len(line), held + len(line), number + 1
            line = line.removeprefix(codecs.BOM_UTF8).strip()
            if not line or part.marked.encode() not in line:
                continue
            try:
                rows[number] = DECODER.decode(line.decode()).items()
            except ValueError, RecursionError, AttributeError:
                yield LeftOut(
                    str(number), "not a JSON object in UTF-8", content=line.decode(errors="replace")
                )
            if held > 2 * PART_BYTES and rows:
                yield table()
                rows, held = {}, 0
    if rows:
        yield table()


def json_values(text: str, path: Path, decoder: json.JSONDecoder = DECODER) -> Iterator[tuple[str, Any]]:
    """Every top-level value, so that JSON and JSON Lines read alike under either extension."""
    position, counted, line = 0, 0, 1
    while True:
        while text[position : position + 1].isspace():
            position += 1
        if position == len(text):
            return
        line, counted = line + text.count("\n", counted, position), position
        try:
            value, position = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            raise UsageError(
                f"{path}, line {error.lineno}, column {error.colno}: not valid JSON ({error.msg}). "
                "JSON allows no comments, code fences, single quotes or trailing commas."
            ) from None
        except RecursionError, ValueError:
            raise UsageError(f"{path}, line {line}: nested too deeply, or a number is too long.") from None
        yield f"line {line}", value


def _unwrap(place: str, value: Any) -> list[tuple[str, Any]]:
    """The records inside a file's only value: a list, a list under one key, or objects keyed by id."""
    if isinstance(value, dict) and value and all(isinstance(inner, dict) for inner in value.values()):
        return [(f"record {key}", {"id": key, **inner}) for key, inner in value.items()]
    if isinstance(value, dict):
        lists = [key for key, inner in value.items() if isinstance(inner, list)]
        if (
            len(lists) == 1
            and not is_usual(lists[0])
            and all(isinstance(row, dict) for row in value[lists[0]])
        ):
            value = value[lists[0]]
    if isinstance(value, list):
        return [(f"record {number}", inner) for number, inner in enumerate(value, 1)]
    return [(place, value)]
