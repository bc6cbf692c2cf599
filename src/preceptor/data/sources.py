"""From a DATA argument to the files that it stands for."""

import fnmatch
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from preceptor.data.catalog import CATALOG
from preceptor.data.curated import curated_files, kind_of
from preceptor.data.entries import fetch, on_site
from preceptor.data.formats import DOCUMENTS, TABLES
from preceptor.data.settings import Purpose
from preceptor.errors import UsageError, choices, first_line

# PubMedQA's authors publish the test split as a list of PMIDs beside the data.
TEST_LIST = "test_ground_truth.json"
SPLIT_WORDS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev"), "validation"),
    "test": "test",
}
_ONLY_A_SPLIT = re.compile(rf"(^|[/\\])({'|'.join(SPLIT_WORDS)})([-_]?\d|[./\\])", re.I)
# Where the user names no split, training never sees a test split, and an examination prefers one.
DEFAULT_SPLITS = {Purpose.TRAIN: ("train",), Purpose.TEST: ("test", "validation")}


@dataclass(frozen=True)
class DataFiles:
    name: str
    paths: Sequence[Path]
    split: str | None = None
    # Whether the files hold every split, to be divided after reading.
    undivided: bool = False
    test_rows: int = 0


def locate(data: str, purpose: Purpose) -> DataFiles:
    if data.lower() not in CATALOG and (curated := curated_files(data)) is not None:
        files = [file for own in curated.values() for file in own]
        # Documents are for `pretrain`, which reads a curated folder by source.
        return DataFiles(data, [file for file in files if kind_of(file) != "text"] or files)
    name, split = data, None
    if not Path(data).expanduser().exists() and (match := re.fullmatch(r"(.{3,}):(\w+)", data)):
        name, split = match[1], match[2].lower()
    path = Path(name).expanduser()
    # A catalog name wins over a folder of that name, such as an earlier --out; ./NAME means the folder.
    if name.lower() in CATALOG:
        return _from_catalog(name.lower(), split, purpose)
    if name.startswith("hf:"):
        return _from_hub(name, split, purpose)
    if path.is_dir():
        inside = (str(file.relative_to(path)) for file in path.rglob("*") if file.is_file())
        chosen, split = _choose_files(name, sorted(inside), split, purpose)
        return _from_files(name, [path / file for file in chosen], split, purpose)
    if path.is_file():
        source = _from_files(name, [path], split, purpose)
        if split and not source.undivided:
            raise UsageError(f"{name} is one file with no splits. Leave out ':{split}'.")
        return source
    siblings = [str(file) for file in path.parent.glob("*")] if path.suffix and path.parent.is_dir() else []
    raise UsageError(
        f"'{data}' is not a file, a folder or a catalog name. {choices(name, siblings[:20] or CATALOG)}"
    )


def _pick(name: str, available: Sequence[str], split: str | None, purpose: Purpose) -> str | None:
    if split is None:
        return next((each for each in DEFAULT_SPLITS.get(purpose, ()) if each in available), None)
    split = SPLIT_WORDS.get(split, split)
    if split not in (*available, "all"):
        raise UsageError(f"{name} has no split '{split}'. {choices(split, [*available, 'all'])}")
    return None if split == "all" else split


def _from_catalog(name: str, asked: str | None, purpose: Purpose) -> DataFiles:
    entry = CATALOG[name]
    if entry.hub and (folder := on_site(name)):
        return replace(locate(str(folder.absolute()), purpose), name=name)
    if entry.hub:
        return replace(_from_hub(f"hf:{entry.hub[0]}", asked, purpose, entry.hub[1]), name=name)
    split = _pick(name, entry.split_names, asked, purpose)
    if "all" in entry.splits:
        for companion in entry.companions:
            fetch(companion)
        return DataFiles(name, [fetch(file) for file in entry.splits["all"]], split, True, entry.test_rows)
    if split is None and asked is None and purpose is Purpose.TRAIN:
        raise UsageError(f"{name} has no train split here, and its other splits are for examining a model.")
    splits = list(entry.splits) if asked == "all" else [split or next(iter(entry.splits))]
    paths = [fetch(file) for each in splits for file in entry.splits[each]]
    return DataFiles(name, paths, None if asked == "all" else splits[0])


def _from_files(name: str, paths: list[Path], split: str | None, purpose: Purpose) -> DataFiles:
    if len(paths) == 1 and paths[0].suffix.lower() == ".json" and paths[0].with_name(TEST_LIST).is_file():
        return DataFiles(name, paths, _pick(name, ["train", "test"], split, purpose), undivided=True)
    return DataFiles(name, paths, split)


def _from_hub(name: str, split: str | None, purpose: Purpose, pattern: str = "*") -> DataFiles:
    import huggingface_hub

    repository = name.removeprefix("hf:")
    try:
        listed = huggingface_hub.list_repo_files(repository, repo_type="dataset")
        files, split = _choose_files(name, sorted(fnmatch.filter(listed, pattern)), split, purpose)
        paths = [
            Path(huggingface_hub.hf_hub_download(repository, file, repo_type="dataset")) for file in files
        ]
    except UsageError:
        raise
    except Exception as error:  # The hub client raises its own errors and those of its HTTP library.
        raise UsageError(
            f"Could not fetch {name} ({first_line(error)}). Check the name, or give a downloaded folder."
        ) from None
    return DataFiles(name, paths, split)


def _choose_files(
    name: str, files: list[str], asked: str | None, purpose: Purpose
) -> tuple[list[str], str | None]:
    """The data files of the wanted split, going by words such as `train` in their paths."""
    incidental = re.compile(rf"(^|/)(\.|~\$|readme|licen[cs]e|dataset_infos?\.json|{TEST_LIST})", re.I)
    wanted = [file for file in files if not incidental.search(file)]
    tables = [
        file for file in wanted if file.lower().removesuffix(".gz").removesuffix(".zst").endswith(TABLES)
    ]
    readable = tables or [file for file in wanted if file.lower().endswith(DOCUMENTS)]
    if not readable:
        raise UsageError(f"{name} holds no data files. These can be read: {', '.join(TABLES + DOCUMENTS)}.")
    if len(readable) == 1 and TEST_LIST in files:
        return readable, asked
    named = {file: _split_named(file) for file in readable}
    if asked is None and purpose in DEFAULT_SPLITS:
        _check_default_split(name, named, purpose)
    splits = {file: split or "train" for file, split in named.items()}
    available = sorted(set(splits.values()))
    # A lone test split is named when it is examined, and is still data for any other purpose.
    chooses = asked or len(available) > 1 or purpose is Purpose.TEST
    split = _pick(name, available, asked, purpose) if chooses else None
    return [file for file in readable if split in (None, splits[file])], split


def _split_named(file: str) -> str | None:
    return next(
        (SPLIT_WORDS[word] for word in re.findall("[a-z]+", file.lower()) if word in SPLIT_WORDS), None
    )


def _check_default_split(name: str, named: dict[str, str | None], purpose: Purpose) -> None:
    """Where no file is called `train`, the names may not be splits at all, as with blood_test.csv."""
    found = set(named.values())
    if "train" in found or len(found) == 1:
        return
    if None not in found:
        if purpose is Purpose.TRAIN:
            raise UsageError(
                f"{name} has only validation and test files. To train on them, write {name}:all."
            )
        return
    for file, split in named.items():
        if split and not _ONLY_A_SPLIT.search(file):
            wanted = "train" if purpose is Purpose.TRAIN else split
            raise UsageError(
                f"Is {file} the {split} split of {name}? Write {name}:{wanted} if so, and {name}:all if not."
            )
