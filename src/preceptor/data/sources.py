"""From a DATA argument to the files that it stands for."""

import fnmatch
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from preceptor.core.errors import UsageError, choices
from preceptor.core.runs import is_run
from preceptor.data import hub
from preceptor.data.catalog import CATALOG
from preceptor.data.curated import curated_files, kind_of
from preceptor.data.entries import fetch, on_site
from preceptor.data.read.formats import READABLE, TABLES, format_of
from preceptor.data.settings import Purpose
from preceptor.data.split_names import choose_files, choose_split, split_of_file

# PubMedQA's authors publish the test split as a list of PMIDs beside the data.
TEST_LIST = "test_ground_truth.json"
_ABOUT_THE_DATA = re.compile(
    rf"(^|/)((readme|licen[cs]e)([-_.][^/]*)?|dataset_(infos?|dict)\.json|cache-\w+\.arrow|{TEST_LIST})$",
    re.I,
)


@dataclass(frozen=True)
class DataFiles:
    name: str
    paths: Sequence[Path]
    split: str | None = None
    # Whether the files hold every split, to be divided after reading.
    undivided: bool = False
    test_rows: int = 0
    # The split that the user named, where it is left to a column of the files.
    asked_split: str | None = None
    # The folder that the files were found in, and the reason for each of its other files.
    folder: Path | None = None
    left_out: Mapping[Path, str] = field(default_factory=dict)


def locate(data: str, purpose: Purpose, outside: Path | None = None, mixed: bool = False) -> DataFiles:
    """Of a folder: its tables or else its documents, or with `mixed` both; nothing under `outside`."""
    if data.lower() not in CATALOG and (curated := curated_files(data)) is not None:
        files = [file for own in curated.values() for file in own]
        # Documents are for `pretrain`, which reads a curated folder by source.
        return DataFiles(data, [file for file in files if kind_of(file) != "text"] or files)
    name, split = without_split(data)
    path = Path(name).expanduser()
    # A catalog name wins over a folder of that name, such as an earlier --out; ./NAME means the folder.
    if name.lower() in CATALOG:
        return _from_catalog(name.lower(), split, purpose)
    if name.startswith("hf:"):
        return _from_hub(name, split, purpose)
    if path.is_dir():
        return _from_folder(name, path, split, purpose, outside, mixed)
    if path.is_file():
        return _from_file(name, path, split, purpose)
    siblings = [str(file) for file in path.parent.glob("*")] if path.suffix and path.parent.is_dir() else []
    raise UsageError(
        f"'{data}' is not a file, a folder or a catalog name. {choices(name, siblings[:20] or CATALOG)}"
    )


def without_split(data: str) -> tuple[str, str | None]:
    """The two halves of NAME:SPLIT."""
    found = None if Path(data).expanduser().exists() else re.fullmatch(r"(.{3,}):(\w+)", data)
    return (found[1], found[2].lower()) if found else (data, None)


def is_in_catalog(data: str) -> bool:
    return without_split(data)[0].lower() in CATALOG


def _from_catalog(name: str, asked: str | None, purpose: Purpose) -> DataFiles:
    entry = CATALOG[name]
    if entry.hub and (folder := on_site(name)):
        return replace(locate(str(folder.absolute()), purpose), name=name)
    if entry.hub:
        return replace(_from_hub(f"hf:{entry.hub[0]}", asked, purpose, entry.hub[1]), name=name)
    split = choose_split(name, entry.split_names, asked, purpose)
    if "all" in entry.splits:
        for companion in entry.companions:
            fetch(companion)
        return DataFiles(name, [fetch(file) for file in entry.splits["all"]], split, True, entry.test_rows)
    if split is None and asked is None and purpose.learns:
        raise UsageError(f"{name} has no train split here, and its other splits are for examining a model.")
    splits = list(entry.splits) if asked == "all" else [split or next(iter(entry.splits))]
    paths = [fetch(file) for each in splits for file in entry.splits[each]]
    if paths[0].is_dir():
        return _from_folder(name, paths[0], "all", purpose, None, mixed=True)
    return DataFiles(name, paths, None if asked == "all" else splits[0], asked_split="all")


def _from_file(name: str, path: Path, asked: str | None, purpose: Purpose) -> DataFiles:
    if path.suffix.lower() == ".json" and path.with_name(TEST_LIST).is_file():
        return DataFiles(name, [path], choose_split(name, ["train", "test"], asked, purpose), undivided=True)
    return DataFiles(name, [path], asked_split=asked)


def _from_folder(
    name: str, folder: Path, asked: str | None, purpose: Purpose, outside: Path | None, mixed: bool
) -> DataFiles:
    files = _without_descriptions(list(_files_under(folder, outside)))
    readable = _data_files(name, files, mixed)
    left_out = {
        folder / file: "document beside tables" if format_of(file) in READABLE else "unsupported kind of file"
        for file in sorted(set(files) - set(readable))
    }
    if len(readable) == 1 and ((folder / TEST_LIST).is_file() or not split_of_file(readable[0])):
        found = _from_file(name, folder / readable[0], asked, purpose)
        return replace(found, folder=folder, left_out=left_out)
    chosen, split = choose_files(name, {file: split_of_file(file) for file in readable}, asked, purpose)
    if mixed:
        left_out |= {
            folder / file: f"not in the {split} split" for file in sorted(set(readable) - set(chosen))
        }
    in_rows = None if asked in (None, "train") else "all"
    paths = [folder / file for file in chosen]
    return DataFiles(name, paths, split, asked_split=in_rows, folder=folder, left_out=left_out)


def _from_hub(name: str, asked: str | None, purpose: Purpose, pattern: str | None = None) -> DataFiles:
    """The catalog's `pattern` stands in for a subset."""
    listed = hub.list_files(name)
    files = _data_files(name, _without_descriptions(fnmatch.filter(listed, pattern or "[!.]*")), mixed=False)
    if pattern:
        splits = {file: split_of_file(file) for file in files}
    else:
        splits = hub.subset_files(name, files, has_card="README.md" in listed)
    chosen, split = choose_files(name, splits, asked, purpose)
    in_rows = None if asked in (None, "train") else "all"
    return DataFiles(name, [hub.download(name, file) for file in chosen], split, asked_split=in_rows)


def _files_under(folder: Path, outside: Path | None) -> Iterator[str]:
    """All but hidden files and Preceptor's own outputs."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "~$")) or (outside and path.resolve() == outside.resolve()):
            continue
        if path.is_dir() and not is_run(path) and not folder.resolve().is_relative_to(path.resolve()):
            yield from (f"{path.name}/{name}" for name in _files_under(path, outside))
        elif path.is_file():
            yield path.name


def _without_descriptions(files: list[str]) -> list[str]:
    # `datasets` saves a state.json beside its Arrow files.
    states = {str(Path(file).with_name("state.json")) for file in files if format_of(file) == ".arrow"}
    return [file for file in files if file not in states and not _ABOUT_THE_DATA.search(file)]


def _data_files(name: str, files: list[str], mixed: bool) -> list[str]:
    tables = [] if mixed else [file for file in files if format_of(file) in TABLES]
    if not (found := tables or [file for file in files if format_of(file) in READABLE]):
        raise UsageError(f"{name} holds no data files. These can be read: {', '.join(READABLE)}.")
    return found
