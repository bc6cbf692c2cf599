"""The records of one part of a corpus. What cannot be read is reported in its place, and reading goes on."""

import codecs
import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import IO, Any

from preceptor.data.corpus.documents import docx_text, html_text, pdf_text
from preceptor.data.corpus.medical_xml import read_xml
from preceptor.data.corpus.parts import (
    HTML,
    LINES,
    PART_BYTES,
    READABLE,
    WHOLE_DOCUMENTS,
    XML,
    Part,
    Source,
    format_of,
)
from preceptor.data.formats import DECODER, read_table
from preceptor.data.load import TableReader, load_data
from preceptor.data.records import Chat, Record, Skip, Text, with_system
from preceptor.data.rows import Table, table_of, tidy
from preceptor.data.settings import DataSettings, Purpose
from preceptor.data.shapes import holds_text
from preceptor.errors import UsageError, first_line
from preceptor.files import digest

MAX_DOCUMENT_BYTES = 100 * 2**20
UNREADABLE_FILE = "unreadable file"


@dataclass(frozen=True)
class Unusable:
    id: str
    reason: str
    # The cells that would have been used.
    text: str = ""
    # The whole line or the error, either of which may hold anything.
    detail: str = ""


def read_part(part: Part, reading: DataSettings, keep_empty: bool = False) -> Iterator[Record | Unusable]:
    name = part.name or part.path.name
    if format_of(part.path) not in READABLE:
        yield Unusable(name, "unsupported kind of file")
        return
    try:
        yield from _records(part, name, reading, keep_empty)
    except (MemoryError, ImportError):
        raise
    except Exception as error:  # Each format's library fails in its own ways on a damaged file.
        problem = (
            "the text is not UTF-8; save it as UTF-8"
            if isinstance(error, UnicodeError)
            else first_line(error)
        )
        detail = str(error) if isinstance(error, UsageError) else f"{part.path} cannot be read ({problem})."
        yield Unusable(name, UNREADABLE_FILE, detail=detail)


def _records(part: Part, name: str, reading: DataSettings, keep_empty: bool) -> Iterator[Record | Unusable]:
    kind = format_of(part.path)
    if part.divided:
        dataset = load_data(part.divided, reading, Purpose.TRAIN)
        yield from dataset.records
        yield from (Unusable(name, reason) for reason in dataset.skipped.elements())
    elif kind in WHOLE_DOCUMENTS:
        text = tidy(_document(part, kind))
        yield (
            Text(id=name, text=text)
            if text
            else Unusable(name, "no text (a scan?)" if kind == ".pdf" else "empty text")
        )
    elif kind in XML:
        yield from _xml_records(part, name, reading, keep_empty)
    else:
        for table in _tables(part, kind, reading):
            yield from [table] if isinstance(table, Unusable) else _rows(*table, part, reading, keep_empty)


def _opened(part: Part) -> IO[bytes]:
    import fsspec

    stream: IO[bytes] = fsspec.filesystem("file").open(
        str(part.path), compression={".gz": "gzip", ".zst": "zstd"}.get(part.path.suffix.lower())
    )
    return io.BufferedReader(stream)  # type: ignore[type-var]


def _document(part: Part, kind: str) -> str:
    with _opened(part) as stream:
        content = stream.read(MAX_DOCUMENT_BYTES + 1)
    if len(content) > MAX_DOCUMENT_BYTES:
        raise UsageError(f"{part.path} is over the limit of 100 MiB for one document. Divide it.")
    if kind in (".pdf", ".docx"):
        return (pdf_text if kind == ".pdf" else docx_text)(io.BytesIO(content))
    return html_text(content) if kind in HTML else content.decode("utf-8-sig")


def _xml_records(
    part: Part, name: str, reading: DataSettings, keep_empty: bool
) -> Iterator[Record | Unusable]:
    number = 0
    with _opened(part) as stream:
        for number, record in enumerate(read_xml(stream), 1):
            place = record.id or f"{name}:{number}"
            if not isinstance(record, Chat):
                yield replace(record, id=place)
            elif not record.question or not (record.reference or keep_empty):
                reason = "empty answer" if record.question else "empty prompt"
                yield Unusable(place, reason, record.question or record.reference or "")
            else:
                turns = with_system(record.messages if record.reference else record.prompt, reading.system)
                # The questions of one file are about one disease, and their answers overlap.
                yield Chat(id=place, group=name, messages=turns)
    if not number:
        yield Unusable(name, "no PubMed, JATS or MedQuAD record")


# A table, and the number of each of its rows in the file.
Numbered = tuple[Table, Iterable[int]]


def _tables(part: Part, kind: str, reading: DataSettings) -> Iterator[Numbered | Unusable]:
    if kind in LINES:
        with _opened(part) as stream:
            yield from _line_tables(stream, part)
    elif kind == ".parquet":
        import pyarrow.parquet

        row = part.first_row
        groups = list(range(*part.stretch)) if part.stretch else None
        for batch in pyarrow.parquet.ParquetFile(part.path).iter_batches(2000, groups):
            numbered = enumerate(batch.to_pylist(), row)
            yield (
                table_of(str(part.path), ((f"row {n}", cells.items()) for n, cells in numbered)),
                range(row, row + len(batch)),
            )
            row += len(batch)
    else:
        table = read_table(part.path, reading.named_columns(), reading.sheet)
        yield table, range(1, len(table.rows) + 1)


def _line_tables(stream: IO[bytes], part: Part) -> Iterator[Numbered | Unusable]:
    start, end = part.stretch or (0, None)
    if start:
        stream.seek(start)
    rows: dict[int, Any] = {}
    held, number = 0, part.first_row - 1
    while (end is None or start < end) and (line := stream.readline(MAX_DOCUMENT_BYTES)):
        if len(line) == MAX_DOCUMENT_BYTES:
            raise UsageError(f"{part.path}, line {number + 1} is over the limit of 100 MiB.")
        start, held, number = start + len(line), held + len(line), number + 1
        if not (line := line.removeprefix(codecs.BOM_UTF8).strip()) or part.marked.encode() not in line:
            continue
        try:
            rows[number] = DECODER.decode(line.decode()).items()
        except (ValueError, RecursionError, AttributeError):
            yield Unusable(
                _place(part, number), "not a JSON object in UTF-8", detail=line.decode(errors="replace")
            )
        if held > 2 * PART_BYTES and rows:
            yield table_of(str(part.path), ((f"line {n}", cells) for n, cells in rows.items())), rows
            rows, held = {}, 0
    if rows:
        yield table_of(str(part.path), ((f"line {n}", cells) for n, cells in rows.items())), rows


def _rows(
    table: Table, numbers: Iterable[int], part: Part, reading: DataSettings, keep_empty: bool
) -> Iterator[Record | Unusable]:
    purpose = Purpose.ASK if keep_empty and not holds_text(table, reading) else Purpose.TRAIN
    reader = TableReader(table, part.path, reading, purpose)
    for number, row in zip(numbers, table.rows, strict=True):
        try:
            yield reader.record(row, _place(part, number))
        except (Skip, UsageError) as problem:
            used = "\n".join(
                str(row.get(column)) for column in reader.shape.columns.values() if row.get(column)
            )
            reason = str(problem) if isinstance(problem, Skip) else "malformed row"
            yield Unusable(
                _place(part, number),
                reason,
                used.encode(errors="replace").decode(),
                "" if isinstance(problem, Skip) else str(problem),
            )


def _place(part: Part, number: int) -> str:
    return f"{part.name}:{number}" if part.name else str(number)


def read_source(
    source: Source, parts: Iterable[Part] | None = None, keep_empty: bool = False
) -> Iterator[Record | Unusable]:
    for part in source.parts if parts is None else parts:
        for found in read_part(part, source.reading.model_copy(update={"limit": None}), keep_empty):
            if (
                not source.sample
                or isinstance(found, Unusable)
                or sample_key(found, source.sample[0]) <= source.sample[1]
            ):
                yield found


def sample_key(record: Record, seed: int) -> str:
    return digest([seed, {**record.to_json(), "id": ""}])


def check_readable(part: Part, reading: DataSettings, keep_empty: bool = False) -> None:
    """A file that the user named must be readable, and that should be known before any long work."""
    for first in islice(read_part(part, reading, keep_empty), 1):
        if isinstance(first, Unusable) and first.reason == UNREADABLE_FILE:
            raise UsageError(first.detail)
