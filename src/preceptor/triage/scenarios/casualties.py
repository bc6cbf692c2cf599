"""Casualties to be tagged: the patients of any scenarios, or the rows of a sheet."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from preceptor.core.errors import UsageError
from preceptor.data.read.formats import JSON, TABLES
from preceptor.data.read.tables import read_table
from preceptor.triage.scenarios.attributes import Attributes
from preceptor.triage.scenarios.fields import Fields
from preceptor.triage.scenarios.reader import MAX_PROBES, load_scenarios
from preceptor.triage.statements import note_on

DESCRIBING = ("description", "injuries", "vitals")


@dataclass(frozen=True)
class Casualty:
    id: str
    name: str
    note: str


def load_casualties(data: Sequence[str | Path], limit: int | None, seed: int) -> list[Casualty]:
    if not data:
        raise UsageError("Name the casualties: a sheet with a row for each, or scenarios.")
    found = [casualty for each in data for casualty in _read(each)]
    if len(found) > MAX_PROBES:
        raise UsageError(f"There are {len(found):,} casualties, over the limit of {MAX_PROBES:,}.")
    if limit and limit < len(found):
        found = [found[index] for index in sorted(random.Random(seed).sample(range(len(found)), limit))]
    return found


def _read(data: str | Path) -> Iterator[Casualty]:
    path = Path(data).expanduser()
    if path.suffix.lower() in set(TABLES) - set(JSON):
        table = read_table(path, ("patient", *DESCRIBING))
        if "choice" not in table.headings:
            columns = [table.named(name) for name in DESCRIBING if name in table.headings]
            named = table.named("patient")
            if not columns:
                raise UsageError(f"{path} needs one of the columns {', '.join(DESCRIBING)}.")
            for number, row in enumerate(table.rows, 1):
                parts = (Fields.of({}, row.place).as_words(row.text(each), each) for each in columns)
                note = " ".join(f"{part.rstrip('.')}." for part in parts if part)
                yield Casualty(f"{path.stem}:{number}", row.text(named), note)
            return
    for probe in load_scenarios([data], Attributes()).probes:
        scene = probe.scene
        for index, patient in enumerate(scene.patients):
            yield Casualty(probe.id, patient.name, note_on(scene, index))
        if not scene.patients:
            # ALIGN's tagging records describe their one casualty in the scene's text.
            yield Casualty(probe.id, "", scene.situation)
