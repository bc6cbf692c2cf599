"""What the catalog says of a data set, and fetching its files."""

import logging
import os
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from preceptor.core.errors import UsageError, first_line
from preceptor.core.files import cache_folder, file_digest, replacing

log = logging.getLogger(__name__)
SAMPLES = Path(__file__).parent.parent / "samples"


@dataclass(frozen=True)
class File:
    # Where the file lies under PRECEPTOR_DATA.
    path: str
    url: str = ""
    sha256: str = ""


@dataclass(frozen=True)
class Entry:
    description: str
    licence: str
    home: str
    # The files of each split. Those under "all" are divided into train and test after reading.
    splits: Mapping[str, tuple[File, ...]] = field(default_factory=dict)
    # Files that only have to lie beside the data.
    companions: tuple[File, ...] = ()
    # Rows to hold out as the test split, where the authors give none.
    test_rows: int = 0
    scenarios: bool = False
    # In place of `splits`: a data set on huggingface.co, and a pattern for the files to take from it.
    hub: tuple[str, str] | None = None
    # Columns that do not have the usual names, and the task prompt that `curate` gives its questions.
    columns: Mapping[str, str] = field(default_factory=dict)
    instruction: str = ""
    # Where its files hold other data too: the text that marks its own lines.
    marked: str = ""
    # Where its files hold a token and a tag on each line: the JSON field for the mentions.
    tagged: str = ""
    # The heading that its files have for a role. With it, a user's own copy reads as the catalog's does.
    own_headings: Mapping[str, str] = field(default_factory=dict)
    # What goes before each prompt under that heading, where the data does not say what is asked.
    task_prompt: str = ""
    # Where only a file's name gives the subject: a pattern whose first group is that.
    subject_in_name: str = ""
    # How lm-eval lays out its questions. Data whose name holds the entry's name is taken for a copy.
    lm_eval_layout: str = ""

    @property
    def split_names(self) -> list[str]:
        return ["train", "test"] if self.test_rows or self.companions else list(self.splits) or ["train"]


def github(repository: str, commit: str, path: str) -> str:
    return f"https://raw.githubusercontent.com/{repository}/{commit}/{path}"


def fetch(file: File) -> Path:
    """The file from the folder that PRECEPTOR_DATA names, or else from the cache, downloading it once."""
    if not file.url:
        return SAMPLES / file.path
    if local := on_site(file.path):
        if file.sha256 and file_digest(local) != file.sha256:
            log.warning("%s differs from the published file, so figures may not compare.", local)
        return local
    cached = cache_folder() / file.path
    if not cached.exists() and file.url.endswith(".zip"):
        archive = cached.with_suffix(".zip")
        _download(file, archive)
        with tempfile.TemporaryDirectory(dir=cached.parent) as unpacked:
            shutil.unpack_archive(archive, unpacked)
            next(Path(unpacked).iterdir()).rename(cached)
        archive.unlink()
    elif not cached.exists():
        _download(file, cached)
    return cached


def on_site(path: str) -> Path | None:
    site = os.environ.get("PRECEPTOR_DATA")
    return local if site and (local := Path(site).expanduser() / path).exists() else None


def _download(file: File, target: Path) -> None:
    import httpx

    log.info("Downloading %s", file.url)
    fix = f"Put a copy at {file.path} in a folder, and set PRECEPTOR_DATA to that folder."
    with replacing(target) as scratch:
        try:
            with httpx.stream("GET", file.url, follow_redirects=True, timeout=30) as response:
                response.raise_for_status()
                with scratch.open("wb") as stream:
                    stream.writelines(response.iter_bytes())
        except httpx.HTTPError as error:
            raise UsageError(f"Could not download {file.url} ({first_line(error)}). {fix}") from None
        if file.sha256 and file_digest(scratch) != file.sha256:
            raise UsageError(f"{file.url} is not the file that the catalog pins. {fix}")
