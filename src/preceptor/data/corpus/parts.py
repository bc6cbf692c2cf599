"""A source in parts that can be read independently, so that work can be shared and resumed."""

import codecs
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from preceptor.data.formats import DOCUMENTS, TABLES
from preceptor.data.settings import DataSettings
from preceptor.files import Json, digest

PART_BYTES = 8 * 2**20
LINES = (".jsonl", ".ndjson")
COMPRESSED = (".gz", ".zst")
XML, HTML = (".xml", ".nxml"), (".html", ".htm", ".xhtml")
WHOLE_DOCUMENTS = (*DOCUMENTS, ".markdown", *HTML, ".pdf", ".docx")
READABLE = (*TABLES, *WHOLE_DOCUMENTS, *XML)


@dataclass(frozen=True)
class Part:
    path: Path
    # The file's place within its source; empty if the source is that one file.
    name: str
    size: int
    # A stretch of the file: bytes of JSON Lines, or row groups of Parquet. None for all of it.
    stretch: tuple[int, int] | None = None
    first_row: int = 1
    # A DATA argument to load whole, where a test split has to be taken out after reading.
    divided: str = ""
    # Only the lines that hold this text belong to the source.
    marked: str = ""


@dataclass(frozen=True)
class Source:
    label: str
    data: str
    parts: Sequence[Part]
    reading: DataSettings
    sha256: str
    # The task prompt that goes before each of its questions.
    instruction: str = ""
    # Whether the user chose the label, as in LABEL=DATA.
    named: bool = False
    # With --limit: the seed, and the highest key that is in the sample.
    sample: tuple[int, str] | None = None

    def identity(self) -> Json:
        return {
            "label": self.label,
            "sha256": digest([self.sha256, self.reading.model_dump(), self.instruction]),
        }


def format_of(path: Path) -> str:
    suffixes = [suffix.lower() for suffix in path.suffixes] or [""]
    inner = suffixes[-2] if suffixes[-1] in COMPRESSED and suffixes[1:] else suffixes[-1]
    if suffixes[-1] in LINES and not _has_a_record_per_line(path):
        return ".json"
    # Web corpora name their compressed JSON Lines .json.gz.
    return ".jsonl" if inner == ".json" and suffixes[-1] in COMPRESSED else inner


def _has_a_record_per_line(path: Path) -> bool:
    """An array, indented records or lines that end in a bare CR have to be read whole."""
    with path.open("rb") as stream:
        first = stream.read(2**16).removeprefix(codecs.BOM_UTF8).strip().partition(b"\n")[0].strip()
    return not (first.startswith(b"[") or first == b"{" or b"\r" in first)


def divided(part: Part) -> Iterator[Part]:
    suffix = part.path.suffix.lower()
    if part.size <= 2 * PART_BYTES or suffix not in (*LINES, ".parquet") or format_of(part.path) == ".json":
        yield part
    elif suffix == ".parquet":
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
    else:
        step, row = math.ceil(part.size / (part.size // PART_BYTES)), 1
        with part.path.open("rb") as stream:
            while (start := stream.tell()) < part.size:
                block = stream.read(step) + stream.readline(100 * PART_BYTES)
                yield replace(part, size=len(block), stretch=(start, stream.tell()), first_row=row)
                row += block.count(b"\n")
