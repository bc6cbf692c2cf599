"""Writing files so that they are private, whole, and never replace something of the user's."""

import hashlib
import json
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from preceptor.core.errors import UsageError

Json = dict[str, Any]
PARTIAL = ".partial"


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "preceptor"


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def flush(path: Path) -> None:
    with path.open("rb") as stream:
        os.fsync(stream.fileno())


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a scratch file that takes the place of `path` only once it is complete and on disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{secrets.token_hex(4)}{PARTIAL}")
    scratch.touch(mode=0o600)
    try:
        yield scratch
        flush(scratch)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def write_new(path: Path, content: str | bytes) -> None:
    """Write a file that the user named, unless that would lose what is there."""
    content = content.encode() if isinstance(content, str) else content
    if not path.exists():
        with replacing(path) as scratch:
            scratch.write_bytes(content)
    elif path.is_dir() or path.read_bytes() != content:
        raise UsageError(f"{path} already exists with other content. Choose another --out, or remove it.")


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False) + "\n")


def read_json(path: Path) -> Json:
    try:
        value: Json = json.loads(path.read_bytes())
    except ValueError as error:
        raise UsageError(f"{path} is damaged ({error}). Restore it from a copy.") from None
    return value


def as_jsonl(rows: Iterable[Json]) -> str:
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def read_jsonl(path: Path) -> list[Json]:
    """The lines of a file that Preceptor wrote. A last line that a crash cut short is left out."""
    return list(iter_jsonl(path))


def iter_jsonl(path: Path) -> Iterator[Json]:
    if path.exists():
        with path.open("rb") as stream:
            yield from (json.loads(line) for line in stream if line.endswith(b"\n"))


def write_jsonl(path: Path, rows: Iterable[Json]) -> None:
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8") as stream:
        stream.writelines(as_jsonl([row]) for row in rows)


class Journal:
    """Results kept line by line as they arrive, so that an interrupted job repeats none of them."""

    def __init__(self, path: Path | None) -> None:
        """Without a path, they are kept in memory alone."""
        self.path = path
        self.done: dict[int, Json] = {}
        if path and path.exists():
            self.done = {line["index"]: line["result"] for line in iter_jsonl(path)}
            os.truncate(path, path.read_bytes().rfind(b"\n") + 1)

    def missing(self, total: int) -> list[int]:
        return [index for index in range(total) if index not in self.done]

    def add(self, index: int, result: Json) -> None:
        if self.path:
            self.path.parent.mkdir(exist_ok=True)
            with self.path.open("a", encoding="utf-8") as stream:
                stream.write(as_jsonl([{"index": index, "result": result}]))
        self.done[index] = result

    def in_order(self) -> list[Json]:
        return [self.done[index] for index in sorted(self.done)]
