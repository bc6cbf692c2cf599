"""`run --scrub`: a recipe's data without its identifiers, and the placeholders in a model's answers."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import tee
from pathlib import Path

from preceptor.core.errors import UsageError
from preceptor.core.files import Journal, Json, digest, write_jsonl
from preceptor.core.progress import progress
from preceptor.data.corpus import Source
from preceptor.data.read.stream import Unusable
from preceptor.data.records import Dataset, Record, counted
from preceptor.data.splits import unrelated
from preceptor.privacy.entities import EntityFinder
from preceptor.privacy.keys import own_key
from preceptor.privacy.patterns import PLACEHOLDER
from preceptor.privacy.scrub_records import scrubbed_records, with_fields

log = logging.getLogger(__name__)


class Scrubber:
    def __init__(self, finder: EntityFinder, folder: Path) -> None:
        """`folder` allows resuming."""
        self._finder, self._folder = finder, folder
        # How many identifiers of each kind were replaced, in each file.
        self._counts: dict[str, Counter[str]] = {}

    @property
    def counts(self) -> Counter[str]:
        return sum(self._counts.values(), Counter[str]())

    def parts(self, parts: Mapping[str, Dataset]) -> dict[str, Dataset]:
        salt = digest(["salt", [part.identity() for part in parts.values()]])
        clean = {name: replace(self.dataset(part, name, salt), name="data") for name, part in parts.items()}
        # Two messages that differed only in a name are now one, and may not be both learned and tested.
        if "test" not in clean:
            return clean
        for name in clean.keys() - {"test"}:
            part = clean[name]
            apart = unrelated(part.records, clean["test"].records)
            if not apart:
                raise UsageError(f"Once scrubbed, every row of the split {name} repeats a test row.")
            skipped = part.skipped + Counter(
                {"in another split once scrubbed": len(part.records) - len(apart)}
            )
            clean[name] = replace(part, records=apart, skipped=skipped)
        return clean

    def dataset(self, dataset: Dataset, name: str, salt: str | None = None) -> Dataset:
        salt = salt or digest(["salt", dataset.identity()])
        journal = digest([name, dataset.identity()])[:12]
        records = list(self._scrubbed(dataset.records, len(dataset.records), name, salt, journal))
        return replace(dataset, name=name, records=records, warnings=(), unsampled=())

    def source(self, source: Source, folder: Path) -> None:
        """Writes a file for each kind of record, since a table can have only one."""
        source.require_readable()
        unusable = Counter(each.reason if isinstance(each, Unusable) else "" for each in source.read())
        total, name = unusable.pop("", 0), folder.name.partition(".")[0]
        log.info("%s is %s%s", name, source.data, f"; skipped {counted(unusable)}" if unusable else "")
        records = (each for each in source.read() if not isinstance(each, Unusable))
        clean = self._scrubbed(records, total, name, digest(["salt", source.sha256]), folder.name)
        by_kind = defaultdict(list)
        for record in clean:
            by_kind[folder / f"{record.kind}.jsonl"].append(record.to_json())
        if not by_kind:
            raise UsageError(f"{source.data} has no usable rows. Skipped: {counted(unusable) or 'none'}.")
        for file, rows in by_kind.items():
            write_jsonl(file, rows)

    def _scrubbed(
        self, records: Iterable[Record], total: int, name: str, salt: str, journal_name: str
    ) -> Iterator[Record]:
        journal = Journal(self._folder / f"{journal_name}.jsonl")
        counts = self._counts[journal_name] = Counter[str]()
        records, ahead = tee(records)
        stored = set(journal.done)
        missing = ((each, f"{name}-{index + 1}") for index, each in enumerate(ahead) if index not in stored)
        results = scrubbed_records(missing, salt, own_key(), self._finder)
        with progress(f"Scrubbing {name}", total, len(journal.done)) as meter:
            for index, record in enumerate(records):
                if index not in stored:
                    clean, found = next(results)
                    journal.add(index, {"fields": clean.to_json(), "found": found})
                    meter.advance()
                counts.update(journal.done[index]["found"])
                yield with_fields(record, journal.done[index]["fields"])


def placeholder_warnings(items: Sequence[Json]) -> list[str]:
    """A model that learned from scrubbed text writes the placeholders too."""
    found: dict[str, list[list[str]]] = {}
    for item in items:
        if isinstance(item.get("prediction"), str):
            found.setdefault(item["model"], []).append(PLACEHOLDER.findall(item["prediction"]))
    return [
        f"{sum(map(bool, own))} of the {len(own)} answers of {model} hold a placeholder "
        f"({counted(Counter(each for answer in own for each in answer))}), "
        "to be filled in before one is sent."
        for model, own in found.items()
        if any(own)
    ]
