"""What every task of one curation needs, and where the tasks leave their work for each other."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from preceptor.core.files import digest
from preceptor.core.runs import WORK_FOLDER
from preceptor.curate.overlap import TestItems
from preceptor.curate.settings import CurateSettings
from preceptor.data.corpus import Source
from preceptor.data.read.parts import PART_BYTES, Part
from preceptor.privacy.entities import EntityFinder
from preceptor.privacy.keys import own_key

MAX_TASKS = 1000
# About how many bytes of plain text take as long as one byte that is scrubbed, and as opening one file.
SCRUBBING, OPENING = 100, 5000


class Plan:
    """No dataclass, since an executor would log one's fields, and file names can name patients."""

    def __init__(
        self,
        sources: Sequence[Source],
        out: Path,
        settings: CurateSettings,
        test_items: TestItems | None = None,
        find_names: EntityFinder | None = None,
        count_tokens: Callable[[str], int] | None = None,
    ) -> None:
        self.out, self.work, self.settings = out.absolute(), out.absolute() / WORK_FOLDER, settings
        self.test_items, self.find_names, self.count_tokens = test_items, find_names, count_tokens
        self.tasks = _tasks(sources, SCRUBBING if settings.scrub else 1)
        # Known only to someone who has the input, so a patient number cannot be found by hashing them all.
        self.salt = digest(["salt", [source.sha256 for source in sources]])
        self.key = own_key() if settings.scrub else None

    def staged(self, task: int, suffix: str) -> Path:
        return self.work / f"staged-{task:05}.{suffix}"

    def duplicates(self, task: int) -> Path:
        return self.work / f"duplicates-{task:05}.npy"

    def tally(self, task: int) -> Path:
        return self.work / f"tally-{task:05}.json"


def _tasks(sources: Sequence[Source], slowness: int) -> list[list[tuple[Source, Part]]]:
    """Consecutive parts in shares of like cost. The data alone decides them, whatever the executor."""
    bare = [replace(source, parts=()) for source in sources]
    parts = [(own, part) for own, source in zip(bare, sources, strict=True) for part in source.parts]
    costs = [slowness * part.size + OPENING for _, part in parts]
    share = max(PART_BYTES / 2, math.ceil(sum(costs) / MAX_TASKS))
    tasks: list[list[tuple[Source, Part]]] = []
    filled = share
    for entry, cost in zip(parts, costs, strict=True):
        if filled >= share:
            tasks.append([])
            filled = 0
        tasks[-1].append(entry)
        filled += cost
    return tasks
