"""From a file of any supported format to a table of rows."""

import json
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from preceptor.data.grids import MAX_UNPACKED_BYTES, read_delimited, read_workbook
from preceptor.data.rows import Table, is_usual, table_of
from preceptor.errors import UsageError

MAX_FILE_BYTES = 2 * 2**30
MAX_ROWS = 10_000_000
ROWS_UNPACKED_AT_ONCE = 32
JSON = (".json", ".jsonl", ".ndjson")
DELIMITED = (".csv", ".tsv")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
DOCUMENTS = (".txt", ".md")
TABLES = (*JSON, *DELIMITED, *WORKBOOKS, ".parquet")

# A decimal stays as typed ("5.10"), and the NaN that pandas writes for an empty cell is an empty cell.
DECODER = json.JSONDecoder(parse_float=str, parse_constant=lambda _: None)


def read_table(path: Path, named: Collection[str] = (), sheet: str | None = None) -> Table:
    """`named` holds the columns that the user expects, which helps to find a header below a title."""
    suffix = path.suffix.lower()
    if suffix not in TABLES + DOCUMENTS:
        raise UsageError(
            f"{path}: this kind of file cannot be read here. Use {', '.join(TABLES + DOCUMENTS)}. "
            "`preceptor curate` converts PDF, Word, HTML, XML and compressed files."
        )
    if path.stat().st_size > MAX_FILE_BYTES:
        raise UsageError(f"{path} is over the limit of 2 GiB for one file. Divide it into a folder of files.")
    if suffix in WORKBOOKS:
        return read_workbook(path, named, sheet)
    if suffix == ".parquet":
        return table_of(str(path), _parquet_rows(path))
    text = read_text(path)
    if not text.strip():
        raise UsageError(f"{path} is empty.")
    if suffix in DOCUMENTS:
        return table_of(str(path), [("line 1", [("text", text)])])
    if suffix in DELIMITED:
        return read_delimited(text, str(path), named)
    return table_of(str(path), _json_rows(text, path))


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UsageError(
            f"{path}, line {line}: the text is not UTF-8. Save it as UTF-8 (in Excel: CSV UTF-8, or xlsx)."
        ) from None


def _parquet_rows(path: Path) -> Iterator[tuple[str, Any]]:
    import pyarrow
    import pyarrow.parquet

    try:
        stored, batches, size = pyarrow.parquet.ParquetFile(path), [], 0
        if stored.metadata.num_rows > MAX_ROWS:
            raise UsageError(
                f"{path} is over the limit of {MAX_ROWS:,} rows. `preceptor curate` reads any number."
            )
        for batch in stored.iter_batches(ROWS_UNPACKED_AT_ONCE):
            batches.append(batch)
            if (size := size + batch.nbytes) > MAX_UNPACKED_BYTES:
                raise UsageError(
                    f"{path} unpacks to over 1 GiB. Divide it, or take a sample with `preceptor curate`."
                )
        rows = [row for batch in batches for row in batch.to_pylist()]
    except (pyarrow.ArrowException, OSError) as error:
        raise UsageError(f"{path} is not a readable Parquet file ({error}).") from None
    return ((f"row {number}", row.items()) for number, row in enumerate(rows, 1))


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
        except (RecursionError, ValueError):
            raise UsageError(f"{path}, line {line}: nested too deeply, or a number is too long.") from None
        yield f"line {line}", value


def _json_rows(text: str, path: Path) -> Iterator[tuple[str, Any]]:
    values = list(json_values(text, path))
    if len(values) == 1:
        values = _unwrap(*values[0])
    for place, value in values:
        if not isinstance(value, dict):
            raise UsageError(f'{path}, {place}: expected an object, such as {{"prompt": …, "answer": …}}.')
        yield place, value.items()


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
