"""`run --scrub`: a recipe's splits without their identifiers, and the placeholders in a model's answers."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from preceptor.curate.scrub import PLACEHOLDER, NameFinder, scrubbed_record
from preceptor.data.records import Dataset, Record, counted
from preceptor.data.splits import group_key, unrelated
from preceptor.errors import UsageError
from preceptor.files import Journal, Json, digest
from preceptor.progress import progress


def scrubbed_parts(
    parts: Mapping[str, Dataset], find_names: NameFinder, folder: Path
) -> tuple[dict[str, Dataset], Counter[str]]:
    """The parts, and how many identifiers of each kind were replaced. `folder` allows resuming."""
    # Known only to someone who has the input, so a patient number cannot be found by hashing them all.
    salt = digest(["salt", [part.identity() for part in parts.values()]])
    clean, counts, earlier = {}, Counter[str](), list[Record]()
    for name in sorted(parts, key=lambda name: name != "test"):
        part, journal = parts[name], Journal(folder / f"{name}.jsonl")
        with progress(f"Scrubbing {name}", len(part.records), len(journal.done)) as meter:
            for index in journal.missing(len(part.records)):
                record = part.records[index]
                # An id may be a record number.
                fields = {**record.to_json(), "id": f"{name}-{index + 1}"}
                fields["group"] = record.group and digest([salt, group_key(record.group)])[:16]
                fields, found = scrubbed_record(fields, find_names)
                journal.add(index, {"fields": fields, "found": found})
                meter.advance()
        done = journal.in_order()
        records = [_with(record, each["fields"]) for record, each in zip(part.records, done, strict=True)]
        for each in done:
            counts.update(each["found"])
        # Two messages that differed only in a name are now one, and may not stand in two splits.
        apart = unrelated(records, earlier)
        if not apart:
            raise UsageError(f"Once scrubbed, every row of the split {name} repeats a row of another split.")
        skipped = part.skipped + Counter({"in another split once scrubbed": len(records) - len(apart)})
        clean[name] = replace(part, records=apart, skipped=skipped)
        earlier += apart
    return {name: clean[name] for name in parts}, counts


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


def _with(record: Record, fields: Json) -> Record:
    frozen: Json = {key: tuple(each) if isinstance(each, list) else each for key, each in fields.items()}
    return replace(record, **frozen)
