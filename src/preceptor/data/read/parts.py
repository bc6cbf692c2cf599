"""A large file in parts that can be read independently, so that work can be shared and resumed."""

import codecs
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from preceptor.data.read.formats import JSON, format_of, is_compressed, opened

PART_BYTES = 8 * 2**20


@dataclass(frozen=True)
class Part:
    path: Path
    # The file's place within its source; empty if the source is that one file.
    name: str = ""
    size: int = 0
    # A stretch of the file: bytes of JSON Lines, or row groups of Parquet. None for all of it.
    stretch: tuple[int, int] | None = None
    first_row: int = 1
    # Only the lines that hold this text belong to the source.
    marked: str = ""
    tagged: str = ""

    def place(self, within: int | str) -> str:
        return f"{self.name}:{within}" if self.name else str(within)


def has_a_record_per_line(path: Path, encoding: str | None) -> bool:
    """An array, indented records, lines that end in a bare CR and other encodings have to be read whole."""
    if format_of(path) not in JSON or encoding not in (None, "utf-8"):
        return False
    with opened(path) as stream:
        lines = [stream.readline(PART_BYTES).removeprefix(codecs.BOM_UTF8).strip() for _ in range(3)]
    first, *others = [line for line in lines if line] or [b""]
    return bool(others) and first.startswith(b"{") and first.endswith(b"}") and b"\r" not in first


def divided(part: Part, encoding: str | None) -> Iterator[Part]:
    if part.size <= 2 * PART_BYTES or is_compressed(part.path):
        yield part
    elif format_of(part.path) == ".parquet":
        yield from _row_groups(part)
    elif has_a_record_per_line(part.path, encoding):
        yield from _lines(part)
    else:
        yield part


def _row_groups(part: Part) -> Iterator[Part]:
    import pyarrow.parquet

    try:
        metadata = pyarrow.parquet.read_metadata(part.path)
    except pyarrow.ArrowException:
        yield part
        return
    groups, row = metadata.num_row_groups, 1
    step = math.ceil(groups * PART_BYTES / part.size)
    for start in range(0, groups, step):
        end = min(groups, start + step)
        yield replace(part, size=part.size * (end - start) // groups, stretch=(start, end), first_row=row)
        row += sum(metadata.row_group(group).num_rows for group in range(start, end))


def _lines(part: Part) -> Iterator[Part]:
    step, row = math.ceil(part.size / (part.size // PART_BYTES)), 1
    with part.path.open("rb") as stream:
        while (start := stream.tell()) < part.size:
            block = stream.read(step) + stream.readline(100 * PART_BYTES)
            yield replace(part, size=len(block), stretch=(start, stream.tell()), first_row=row)
            row += block.count(b"\n")
