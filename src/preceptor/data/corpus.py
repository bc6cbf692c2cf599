"""Data that may be larger than memory: labelled sources, each with its parts and a digest of its content."""

import hashlib
import heapq
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from preceptor.core.errors import UsageError
from preceptor.core.files import Json, digest, file_digest
from preceptor.data.catalog import CATALOG
from preceptor.data.curated import curated_files, kind_of
from preceptor.data.load import load_data
from preceptor.data.read.parts import Part, divided
from preceptor.data.read.stream import UNREADABLE_FILE, UNSUPPORTED_FILE, Reader, Unusable
from preceptor.data.records import Record
from preceptor.data.settings import DataSettings, Purpose
from preceptor.data.sources import is_in_catalog, locate, without_split

HELD_OUT = "related to a test row"


@dataclass(frozen=True)
class Source:
    label: str
    data: str
    parts: Sequence[Part]
    reading: DataSettings
    sha256: str
    # The task prompt that goes before each of its questions.
    instruction: str = ""
    # Whether the label is the user's own, as in LABEL=DATA, or the catalog's. Any other is a file's name.
    named: bool = False
    # With --limit: the seed, and the highest key that is in the sample.
    sample: tuple[int, str] | None = None
    # Whether it has to be loaded whole, because its test split is taken out after reading.
    undivided: bool = False
    asked_split: str | None = None
    # The reason for each of its parts that is counted and not read.
    left_out: Mapping[str, str] = field(default_factory=dict)
    # Tells the records that a recipe keeps for its test.
    is_held_out: Callable[[Record], bool] | None = None

    def identity(self) -> Json:
        return {
            "label": self.label,
            "sha256": digest([self.sha256, self.reading.model_dump(), self.instruction]),
        }

    def read(
        self, parts: Iterable[Part] | None = None, keep_unanswered: bool = False
    ) -> Iterator[Record | Unusable]:
        for part in self.parts if parts is None else parts:
            for found in self._read_part(part, keep_unanswered):
                if isinstance(found, Unusable):
                    yield found
                elif self.sample and _sample_key(found, self.sample[0]) > self.sample[1]:
                    continue
                elif self.is_held_out and self.is_held_out(found):
                    yield Unusable(found.id, HELD_OUT)
                else:
                    yield found

    def require_readable(self, keep_unanswered: bool = False) -> None:
        """A file that the user named must be readable, and that should be known before any long work."""
        if self.parts[0].name:
            return
        first = next(self._read_part(self.parts[0], keep_unanswered), None)
        if isinstance(first, Unusable) and first.reason in (UNREADABLE_FILE, UNSUPPORTED_FILE):
            raise UsageError(first.error)

    def _read_part(self, part: Part, keep_unanswered: bool) -> Iterator[Record | Unusable]:
        reading = self.reading.model_copy(update={"limit": None})
        if part.name in self.left_out:
            yield Unusable(part.name, self.left_out[part.name])
        elif self.undivided:
            dataset = load_data(self.data, reading, Purpose.TRAIN)
            yield from dataset.records
            yield from (Unusable(part.path.name, reason) for reason in dataset.skipped.elements())
        else:
            reader = Reader(reading, Purpose.TRAIN, None, self.asked_split, True, keep_unanswered)
            yield from reader.read(part)


def find_sources(
    data: Sequence[str | Path | Source],
    reading: DataSettings,
    outside: Path | None = None,
    seed: int = 0,
    kind: str = "",
) -> list[Source]:
    """A source for each argument, or for each source of a curated folder.

    Files under `outside` are not read, and of a curated folder only those that hold `kind`.
    """
    if not data:
        raise UsageError(
            "Name the data: files, folders or catalog names. `preceptor data` lists the catalog."
        )
    sources: list[Source] = []
    for each in data:
        if isinstance(each, Source):
            sources.append(each)
        else:
            sources += (_sampled(source, seed) for source in _sources(str(each), reading, outside, kind))
    return distinct(sources)


def distinct(sources: list[Source]) -> list[Source]:
    uses = Counter[str]()
    for number, source in enumerate(sources):
        uses[source.label] += 1
        if uses[source.label] > 1:
            sources[number] = replace(source, label=f"{source.label}_{number + 1}")
    return sources


def anonymous_labels(sources: Sequence[Source]) -> dict[str, str]:
    """A file or a folder may be named after its patient, so these stand in where no text may."""
    return {
        source.label: source.label if source.named else f"source_{number}"
        for number, source in enumerate(sources, 1)
    }


def split_label(data: str) -> tuple[str, str]:
    """LABEL=DATA gives a source the name that it has in reports."""
    named = re.fullmatch(r"([\w-]+)=(.+)", data)
    return (named[1], named[2]) if named and not Path(data).exists() else ("", data)


def label_of(name: str) -> str:
    stem = Path(name).expanduser().resolve().name if "/" in name or name.startswith(".") else name
    return re.sub(r"\W+", "_", stem.partition(".")[0]).strip("_").lower()[:60] or "data"


def _sources(data: str, reading: DataSettings, outside: Path | None, kind: str) -> Iterator[Source]:
    given, data = split_label(data)
    entry = CATALOG.get(without_split(data)[0].lower())
    if entry is None and (curated := curated_files(data)) is not None:
        own = DataSettings(limit=reading.limit, system=reading.system)
        for label, written in curated.items():
            if wanted := {file.name: file for file in written if kind in ("", kind_of(file))}:
                named = label.replace("_", "-") in CATALOG or bool(re.fullmatch(r"source_\d+", label))
                yield replace(_source(label, data, wanted, own), named=named)
        return
    found = locate(data, Purpose.TRAIN, outside, mixed=True)
    if found.folder and not found.undivided:
        files = {
            str(path.relative_to(found.folder)): path for path in sorted([*found.paths, *found.left_out])
        }
    else:
        files = {f"{n}-{path.name}" if found.paths[1:] else "": path for n, path in enumerate(found.paths, 1)}
    left_out = {name: found.left_out[path] for name, path in files.items() if path in found.left_out}
    reading = reading.with_defaults(entry.columns) if entry else reading
    source = _source(label_of(given or data), data, files, reading, left_out)
    parts = [
        replace(part, marked=entry.marked, tagged=entry.tagged) if entry else part for part in source.parts
    ]
    yield replace(
        source,
        parts=[replace(parts[0], stretch=None)] if found.undivided else parts,
        instruction=entry.instruction if entry else "",
        named=bool(given) or is_in_catalog(data) or data.startswith("hf:"),
        undivided=found.undivided,
        asked_split=found.asked_split,
    )


def _source(
    label: str,
    data: str,
    files: dict[str, Path],
    reading: DataSettings,
    left_out: dict[str, str] | None = None,
) -> Source:
    parts, content, left_out = list[Part](), hashlib.sha256(), left_out or {}
    for name, path in files.items():
        is_read = name not in left_out
        content.update(f"{name}\0{file_digest(path) if is_read else ''}\0".encode(errors="replace"))
        parts += divided(Part(path.absolute(), name, path.stat().st_size if is_read else 0), reading.encoding)
    return Source(label, data, parts, reading, content.hexdigest(), left_out=left_out)


def _sampled(source: Source, seed: int) -> Source:
    """--limit takes the rows with the lowest seeded keys, which any task can then tell for itself."""
    if not source.reading.limit:
        return source
    keys = (_sample_key(record, seed) for record in source.read() if not isinstance(record, Unusable))
    lowest = heapq.nsmallest(source.reading.limit, keys)
    return replace(source, sample=(seed, max(lowest, default="")), sha256=digest([source.sha256, seed]))


def _sample_key(record: Record, seed: int) -> str:
    return digest([seed, {**record.content(), "id": ""}])
