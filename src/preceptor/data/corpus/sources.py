"""From DATA arguments to labelled sources, each with its parts and a digest of its content."""

import hashlib
import heapq
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from preceptor.data.catalog import CATALOG
from preceptor.data.corpus.parts import READABLE, Part, Source, divided, format_of
from preceptor.data.corpus.stream import Unusable, read_source, sample_key
from preceptor.data.curated import curated_files, kind_of
from preceptor.data.settings import DataSettings, Purpose
from preceptor.data.sources import locate
from preceptor.errors import UsageError
from preceptor.files import digest, file_digest
from preceptor.runs import is_run


def find_sources(
    data: Sequence[str | Path],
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
    sources = [source for each in data for source in _sources(str(each), reading, outside, kind)]
    return distinct([_sampled(source, seed) for source in sources])


def distinct(sources: list[Source]) -> list[Source]:
    uses = Counter[str]()
    for number, source in enumerate(sources):
        uses[source.label] += 1
        if uses[source.label] > 1:
            sources[number] = replace(source, label=f"{source.label}_{number + 1}")
    return sources


def split_label(data: str) -> tuple[str, str]:
    """LABEL=DATA gives a source the name that it has in reports."""
    named = re.fullmatch(r"([\w-]+)=(.+)", data)
    return (named[1], named[2]) if named and not Path(data).exists() else ("", data)


def label_of(name: str) -> str:
    stem = Path(name).expanduser().resolve().name if "/" in name or name.startswith(".") else name
    return re.sub(r"\W+", "_", stem.partition(".")[0]).strip("_").lower()[:60] or "data"


def _sources(data: str, reading: DataSettings, outside: Path | None, kind: str) -> Iterator[Source]:
    given, data = split_label(data)
    label, named = label_of(given or data), bool(given)
    folder, entry = Path(data).expanduser(), CATALOG.get(data.lower())
    if entry is None and (curated := curated_files(data)) is not None:
        for own_label, written in curated.items():
            if wanted := {file.name: file for file in written if kind in ("", kind_of(file))}:
                yield _source(
                    own_label, data, wanted, DataSettings(limit=reading.limit, system=reading.system)
                )
    elif entry is None and folder.is_dir():
        yield replace(_source(label, data, dict(_files_under(folder, outside)), reading), named=named)
    else:
        found = locate(data, Purpose.TRAIN)
        own = reading.model_copy(update=entry.columns) if entry else reading
        files = {f"{n}-{path.name}" if found.paths[1:] else "": path for n, path in enumerate(found.paths, 1)}
        source = _source(
            label, data, dict(_files_under(files[""], None)) if found.paths[0].is_dir() else files, own
        )
        source = replace(
            source, parts=[replace(part, marked=entry.marked if entry else "") for part in source.parts]
        )
        if found.undivided:
            source = replace(source, parts=[replace(source.parts[0], stretch=None, divided=data)])
        yield replace(source, instruction=entry.instruction if entry else "", named=named)


def _files_under(folder: Path, outside: Path | None) -> Iterator[tuple[str, Path]]:
    """All but Preceptor's own outputs, whatever the name: "blood test.pdf" is no test split."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "~$")) or (outside and path.resolve() == outside.resolve()):
            continue
        if path.is_dir() and not is_run(path) and not folder.resolve().is_relative_to(path.resolve()):
            yield from ((f"{path.name}/{name}", file) for name, file in _files_under(path, outside))
        elif path.is_file():
            yield path.name, path


def _source(label: str, data: str, files: dict[str, Path], reading: DataSettings) -> Source:
    if not any(format_of(path) in READABLE for path in files.values()):
        raise UsageError(f"{data} holds nothing that can be read. These can: {', '.join(READABLE)}.")
    parts, content = list[Part](), hashlib.sha256()
    for name, path in files.items():
        readable = format_of(path) in READABLE
        content.update(f"{name}\0{file_digest(path) if readable else ''}\0".encode(errors="replace"))
        parts += divided(Part(path.absolute(), name, path.stat().st_size if readable else 0))
    return Source(label, data, parts, reading, content.hexdigest())


def _sampled(source: Source, seed: int) -> Source:
    """--limit takes the rows with the lowest seeded keys, which any task can then tell for itself."""
    if not source.reading.limit:
        return source
    keys = (sample_key(record, seed) for record in read_source(source) if not isinstance(record, Unusable))
    lowest = heapq.nsmallest(source.reading.limit, keys)
    return replace(source, sample=(seed, max(lowest, default="")), sha256=digest([source.sha256, seed]))
