"""Parquet files, and the Arrow files that `datasets` saves."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pyarrow
import pyarrow.ipc
import pyarrow.parquet

from preceptor.core.errors import UsageError
from preceptor.data.read.formats import MAX_UNPACKED_BYTES, format_of
from preceptor.data.read.parts import PART_BYTES, Part
from preceptor.data.rows import Table, table_of

MAX_ROWS = 10_000_000
# A few bytes of Parquet can unpack to megabytes, so its size is watched as it is read.
ROWS_UNPACKED_AT_ONCE = 32


def columnar_tables(part: Part, streaming: bool) -> Iterator[Table]:
    batches: list[Any] = []
    size, count, first = 0, 0, part.first_row
    try:
        for batch in _batches(part, streaming):
            batches.append(batch)
            size, count = size + batch.nbytes, count + len(batch)
            if size > MAX_UNPACKED_BYTES:
                raise UsageError(f"{part.path} unpacks to over 1 GiB. Divide it, or use `preceptor curate`.")
            if streaming and size > 2 * PART_BYTES:
                yield _table(part, batches, first)
                batches, size, count, first = [], 0, 0, first + count
    except (pyarrow.ArrowException, OSError) as error:
        kind = format_of(part.path)[1:].title()
        raise UsageError(f"{part.path} is not a readable {kind} file ({error}).") from None
    if batches or first == part.first_row:
        yield _table(part, batches, first)


def _batches(part: Part, streaming: bool) -> Iterator[Any]:
    if format_of(part.path) == ".arrow":
        with pyarrow.memory_map(str(part.path)) as mapped:
            if mapped.read_at(6, 0) == b"ARROW1":
                stored = pyarrow.ipc.open_file(mapped)
                yield from map(stored.get_batch, range(stored.num_record_batches))
            else:
                mapped.seek(0)
                yield from pyarrow.ipc.open_stream(mapped)
        return
    stored = pyarrow.parquet.ParquetFile(part.path)
    if stored.metadata.num_rows > MAX_ROWS and not streaming:
        raise UsageError(
            f"{part.path} is over the limit of {MAX_ROWS:,} rows. `preceptor curate` reads any number."
        )
    yield from stored.iter_batches(
        ROWS_UNPACKED_AT_ONCE, list(range(*part.stretch)) if part.stretch else None
    )


def _table(part: Part, batches: list[Any], first: int) -> Table:
    rows = [row for batch in batches for row in batch.to_pylist()]
    table = table_of(
        str(part.path), ((f"row {number}", row.items()) for number, row in enumerate(rows, first))
    )
    return replace(table, numbers=range(first, first + len(rows)))
