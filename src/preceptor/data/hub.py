"""A data set on huggingface.co: its subsets, and the files of each."""

import fnmatch
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

import yaml

from preceptor.core.errors import UsageError, choices, first_line
from preceptor.data.split_names import split_called, split_of_file

# Each file's split, where that is known.
Splits = dict[str, str | None]


def repository_of(name: str) -> tuple[str, str]:
    """The repository and the subset in hf:OWNER/NAME or hf:OWNER/NAME/SUBSET."""
    steps = name.removeprefix("hf:").split("/")
    return "/".join(steps[:2]), "/".join(steps[2:])


def list_files(name: str) -> list[str]:
    import huggingface_hub

    with _fetching(name):
        return sorted(huggingface_hub.list_repo_files(repository_of(name)[0], repo_type="dataset"))


def download(name: str, file: str) -> Path:
    import huggingface_hub

    with _fetching(name):
        return Path(huggingface_hub.hf_hub_download(repository_of(name)[0], file, repo_type="dataset"))


def subset_files(name: str, files: list[str], has_card: bool) -> Splits:
    """Subsets differ in their task or language, so they are never merged."""
    repository, wanted = repository_of(name)
    subsets = (_stated_subsets(download(name, "README.md"), files) if has_card else {}) or _folders(files)
    if wanted in subsets or (not wanted and len(subsets) == 1):
        return subsets[wanted or next(iter(subsets))]
    if wanted:
        raise UsageError(f"hf:{repository} has no subset '{wanted}'. {choices(wanted, subsets)}")
    raise UsageError(
        f"{name} has several subsets: {', '.join(list(subsets)[:30])}. "
        f"Name one, as in {name}/{next(iter(subsets))}."
    )


def _stated_subsets(card: Path, files: list[str]) -> dict[str, Splits]:
    """From `configs` at the top of the data set's card."""
    subsets: dict[str, Splits] = defaultdict(dict)
    try:
        header = yaml.safe_load(card.read_text(encoding="utf-8").split("---")[1])
        for config in header["configs"]:
            for split, pattern in _patterns(config.get("data_files") or f"{config['data_dir']}/*"):
                for file in fnmatch.filter(files, pattern.replace("**/", "*").removeprefix("./")):
                    own = split_called(split) or split_of_file(f"{split}.csv") or split if split else None
                    subsets[str(config["config_name"])][file] = own or split_of_file(file)
    except yaml.YAMLError, LookupError, TypeError, AttributeError, ValueError:
        return {}
    return subsets


def _patterns(stated: Any) -> Iterator[tuple[str, str]]:
    for entry in stated if isinstance(stated, list) else [stated]:
        split, paths = (entry["split"], entry["path"]) if isinstance(entry, dict) else ("", entry)
        yield from ((split, path) for path in (paths if isinstance(paths, list) else [paths]))


def _folders(files: list[str]) -> dict[str, Splits]:
    subsets: dict[str, Splits] = defaultdict(dict)
    for file in files:
        folders = (each for each in PurePosixPath(file).parts[:-1] if each != "data")
        own = next(folders, None)
        subsets["default" if own is None or split_called(own) else own][file] = split_of_file(file)
    return subsets


@contextmanager
def _fetching(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The hub client raises its own errors and those of its HTTP library.
        raise UsageError(
            f"Could not fetch {name} ({first_line(error)}). Check the name, or give a downloaded folder."
        ) from None
