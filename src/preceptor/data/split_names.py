"""Which of a data set's files and rows are for training, going by what their publisher calls them."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from preceptor.core.errors import UsageError, choices
from preceptor.data.read.formats import TABLES, format_of
from preceptor.data.settings import Purpose

_SPLIT = re.compile(
    r"(?:(?P<train>train(?:ing)?)"
    r"|(?P<validation>val(?:id(?:ation|ate)?)?|dev(?:el(?:opment)?)?|eval(?:uation)?)"
    r"|(?P<test>test(?:ing)?|h[eo]ldout))(?:sets?|data|split|[ab])?"
)
_FILLERS = ("set", "data", "split", "of", "raw")
# Where the user names no split, training never sees a test split, and an examination prefers one.
DEFAULT_SPLITS = {
    Purpose.TRAIN: ("train",),
    Purpose.PRACTISE: ("train",),
    Purpose.TEST: ("test", "validation"),
}


def split_called(name: str) -> str | None:
    """The split that a name means, if it means nothing else: "dev", "Test set" or "train-00001"."""
    words = [word for word in _words(name) if word not in _FILLERS]
    found = _SPLIT.fullmatch(words[0]) if len(words) == 1 else None
    return found.lastgroup if found else None


def choose_split(name: str, available: Sequence[str], asked: str | None, purpose: Purpose) -> str | None:
    """None stands for all of them."""
    if asked is None:
        return next((each for each in DEFAULT_SPLITS.get(purpose, ()) if each in available), None)
    split = split_called(asked) or asked
    if split not in (*available, "all"):
        raise UsageError(f"{name} has no split '{split}'. {choices(split, [*available, 'all'])}")
    return None if split == "all" else split


def choose_files(
    name: str, splits: dict[str, str | None], asked: str | None, purpose: Purpose
) -> tuple[list[str], str | None]:
    """The files of the wanted split, and that split. `splits` gives each file's, where that is known."""
    found = set(splits.values())
    if asked is None and purpose in DEFAULT_SPLITS and len(found) > 1 and "train" not in found:
        _require_clear_names(name, splits, purpose)
    available = sorted({split or "train" for split in found})
    # A lone test split is named when it is examined, and is still data for any other purpose.
    chooses = asked or len(found) > 1 or purpose is Purpose.TEST
    split = choose_split(name, available, asked, purpose) if chooses else None
    if split == "train" and "train" in found:
        unknown = [file for file, own in splits.items() if own is None and format_of(file) in TABLES]
        if unknown:
            raise UsageError(
                f"{name} has a train split, and nothing says whether {unknown[0]} belongs to it. "
                f"Name the files to use, or write {name}:all."
            )
    return [file for file, own in splits.items() if split in (None, own or "train")], split


def split_of_file(file: str) -> str | None:
    """A table's name may hold other words too. A document's may not: "blood test.pdf" is no split."""
    *folders, own = PurePosixPath(file).parts
    for name in (*folders, *own.split(".")[:-1]):
        if split := split_called(name):
            return split
    if format_of(file) not in TABLES:
        return None
    for name in (own, *reversed(folders)):
        named = {found.lastgroup for found in map(_SPLIT.fullmatch, _words(name)) if found}
        if named:
            return named.pop() if len(named) == 1 else None
    return None


def _words(name: str) -> list[str]:
    """Of "MTS-TestSet_1" these are mts, test and set."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name).lower()
    return re.findall(r"[^\W\d_]+", re.sub(r"\b(h[eo]ld)[ -]out", r"\1out", spaced.replace("_", " ")))


def _require_clear_names(name: str, splits: dict[str, str | None], purpose: Purpose) -> None:
    """Where no file is called `train`, the names may not be splits at all, as with blood_test.csv."""
    if None not in splits.values():
        if purpose.learns:
            raise UsageError(
                f"{name} has only validation and test files. To train on them, write {name}:all."
            )
        return
    for file, split in splits.items():
        if split and not any(map(split_called, re.split(r"[/.]", file))):
            wanted = "train" if purpose.learns else split
            raise UsageError(
                f"Is {file} the {split} split of {name}? Write {name}:{wanted} if so, and {name}:all if not."
            )
