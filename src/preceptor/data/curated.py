"""The layout of a folder that `curate` wrote, so that later commands read its data and never its rejects."""

from pathlib import Path

from preceptor.core.errors import UsageError, choices
from preceptor.core.runs import is_run, open_run
from preceptor.core.stored import Stored

DATA_FOLDER, REJECTS_FOLDER = "data", "rejects"


class RowCounts(Stored):
    kind: str
    # Those that were kept.
    rows: int
    skipped: dict[str, int]
    read: int
    # Words, without a tokenizer.
    tokens: int


class CuratedSource(RowCounts):
    source: str


class FunnelStep(Stored):
    step: str
    rows: int


class BenchmarkOverlap(Stored):
    source: str
    id: str
    benchmark: str
    split: str | None
    item: str


class CurationSummary(RowCounts):
    repaired: int
    scrubbed: dict[str, int]
    funnel: list[FunnelStep]
    sources: list[CuratedSource]
    overlaps: list[BenchmarkOverlap]
    warnings: list[str]
    tokenizer: str | None


def data_file(source: str, kind: str, task: int) -> str:
    return f"{source}.{kind}.{task:05}.jsonl"


def kind_of(file: Path) -> str:
    return file.name.split(".")[1]


def curated_files(data: str) -> dict[str, list[Path]] | None:
    """Each source's files, for DIR, DIR/data or DIR:SOURCE. None if `data` is no curated folder."""
    folder, wanted = Path(data).expanduser(), ""
    if not folder.exists():
        name, _, wanted = data.rpartition(":")
        folder = Path(name or data).expanduser()
    folder = folder.parent if folder.name == DATA_FOLDER and is_run(folder.parent) else folder
    if not is_run(folder) or (run := open_run(folder)).record.command != "curate":
        return None
    if not run.finished:
        raise UsageError(f"{folder} is unfinished. Repeat the command that started it.")
    labels = [each.source for each in run.summary(CurationSummary).sources if each.rows]
    if wanted and wanted.lower() not in labels:
        raise UsageError(f"{folder} has no source '{wanted}'. {choices(wanted, labels)}")
    chosen = [wanted.lower()] if wanted else labels
    return {label: sorted((folder / DATA_FOLDER).glob(f"{label}.*.jsonl")) for label in chosen}
