"""The kinds of file that can be read, their limits, and opening them."""

import io
import zipfile
from pathlib import Path
from typing import IO

from preceptor.core.errors import UsageError

MAX_FILE_BYTES = 2 * 2**30
MAX_UNPACKED_BYTES = 2**30
MAX_DOCUMENT_BYTES = 100 * 2**20

JSON = (".json", ".jsonl", ".ndjson")
DELIMITED = (".csv", ".tsv")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
COLUMNAR = (".parquet", ".arrow")
TABLES = (*JSON, *DELIMITED, *WORKBOOKS, *COLUMNAR)
# The kinds that answers can be written to.
SHEETS = (".xlsx", ".csv")
HTML = (".html", ".htm", ".xhtml")
DOCUMENTS = (".txt", ".md", ".markdown", *HTML, ".pdf", ".docx")
XML = (".xml", ".nxml")
READABLE = (*TABLES, *DOCUMENTS, *XML)
COMPRESSIONS = {".gz": "gzip", ".zst": "zstd"}


def format_of(path: Path | str) -> str:
    """The suffix that says what a file holds, whether or not it is compressed."""
    path = Path(path)
    return Path(path.stem).suffix.lower() if is_compressed(path) else path.suffix.lower()


def is_compressed(path: Path) -> bool:
    return path.suffix.lower() in COMPRESSIONS


def opened(path: Path) -> IO[bytes]:
    if not is_compressed(path):
        return path.open("rb")
    import fsspec

    stream = fsspec.filesystem("file").open(str(path), compression=COMPRESSIONS[path.suffix.lower()])
    return io.BufferedReader(stream)


def read_bytes(path: Path) -> bytes:
    """A whole file, if it is within its limit."""
    if format_of(path) in DOCUMENTS:
        limit, words = MAX_DOCUMENT_BYTES, "100 MiB for one document"
    elif is_compressed(path):
        limit, words = MAX_UNPACKED_BYTES, "1 GiB for one file, unpacked"
    else:
        limit, words = MAX_FILE_BYTES, "2 GiB for one file"
    if path.stat().st_size <= limit:
        with opened(path) as stream:
            content = stream.read(limit + 1) if is_compressed(path) else stream.read()
        if len(content) <= limit:
            return content
    raise UsageError(f"{path} is over the limit of {words}. Divide it into a folder of files.")


def read_text(path: Path, encoding: str | None = None) -> str:
    """Without an `encoding`, the file has to be UTF-8, and the message offers no other."""
    try:
        return read_bytes(path).decode(encoding or "utf-8").removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise wrong_encoding(f"{path}, line {line}", encoding) from None


def wrong_encoding(place: str, encoding: str | None) -> UsageError:
    other = ", or name its encoding, as in --encoding cp1252 or --encoding utf-16" if encoding else ""
    return UsageError(
        f"{place}: the text is not {(encoding or 'utf-8').upper()}. "
        f"Save it as UTF-8 (in Excel: CSV UTF-8, or xlsx){other}."
    )


def open_archive(path: Path) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(io.BytesIO(read_bytes(path)))
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise UsageError(f"{path} unpacks to over 1 GiB. Divide it.")
    return archive
