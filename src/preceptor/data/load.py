"""The one way in: from a DATA argument to records."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from preceptor.data.catalog import CATALOG
from preceptor.data.exam_prompts import as_chat
from preceptor.data.formats import read_table
from preceptor.data.origins import Origin
from preceptor.data.records import Chat, Choice, Dataset, Record, Skip, counted
from preceptor.data.rows import Row, Table
from preceptor.data.settings import DataSettings, Purpose
from preceptor.data.shapes import Shape
from preceptor.data.sources import TEST_LIST, DataFiles, locate
from preceptor.data.splits import group_key, sample, split, unrelated
from preceptor.errors import UsageError
from preceptor.files import digest, read_json

log = logging.getLogger(__name__)


def load_data(
    data: str | Path,
    settings: DataSettings | None = None,
    purpose: Purpose = Purpose.INSPECT,
    *,
    seed: int = 0,
    prediction: str | None = None,
) -> Dataset:
    """Read a file, a folder, a catalog name or `hf:OWNER/NAME`. `prediction` names a column to be scored."""
    if (entry := CATALOG.get(str(data).lower())) and entry.scenarios:
        raise UsageError(f"{data} holds triage scenarios, which `preceptor triage` reads.")
    source = locate(str(data), purpose)
    settings = (settings or DataSettings()).model_copy(update=entry.columns if entry else {})
    dataset = combine([_read(path, settings, purpose, prediction) for path in source.paths], source.name)
    records = _in_split(dataset.records, source) if source.undivided else dataset.records
    if purpose in (Purpose.TRAIN, Purpose.TEST):
        records = _with_keys(records, dataset)
    if not records:
        raise UsageError(f"{source.name} has no usable rows. Skipped: {counted(dataset.skipped) or 'none'}.")
    dataset = replace(
        dataset,
        records=sample(records, settings.limit, seed),
        split=source.split,
        origins=[Origin.of(data, settings)],
    )
    part = f" ({source.split})" if source.split else ""
    skipped = f"; skipped {counted(dataset.skipped)}" if dataset.skipped else ""
    log.info("%s%s: %d %s rows%s", source.name, part, len(dataset.records), dataset.kind, skipped)
    return dataset


def combine(datasets: Sequence[Dataset], name: str | None = None) -> Dataset:
    """Several data sets of one kind as one. Ids gain their file's name, as each file counts from 1."""
    name = name or ", ".join(dataset.name for dataset in datasets)
    if len(datasets) == 1:
        return replace(datasets[0], name=name)
    kinds = {dataset.kind: dataset.name for dataset in datasets if dataset.records}
    if kinds.keys() == {Chat.kind, Choice.kind}:
        datasets = [_as_chats(dataset) for dataset in datasets]
    elif len(kinds) > 1:
        mixed = " and ".join(f"{source} holds {kind} records" for kind, source in kinds.items())
        raise UsageError(f"{mixed}. Use one kind at a time.")
    stems = [Path(dataset.name).stem for dataset in datasets]
    labels = stems if len(set(stems)) == len(stems) else [f"{stem}.{n}" for n, stem in enumerate(stems, 1)]
    records = [
        replace(record, id=f"{label}:{record.id}")
        for label, dataset in zip(labels, datasets, strict=True)
        for record in dataset.records
    ]
    skipped = sum((dataset.skipped for dataset in datasets), Counter[str]())
    origins = [origin for dataset in datasets for origin in dataset.origins]
    return replace(datasets[0], name=name, records=records, skipped=skipped, origins=origins)


def _as_chats(dataset: Dataset) -> Dataset:
    """Among conversations, an exam question is one more instruction."""
    records = [each for each in dataset.records if not isinstance(each, Choice) or each.answer is not None]
    dataset.skipped.update(["no answer key"] * (len(dataset.records) - len(records)))
    return dataset.having(
        [as_chat(each, dataset.system) if isinstance(each, Choice) else each for each in records]
    )


class TableReader:
    """Makes a record of each row of one table, with its id and group."""

    def __init__(
        self,
        table: Table,
        path: Path,
        settings: DataSettings,
        purpose: Purpose,
        prediction: str | None = None,
    ) -> None:
        self._predicted = table.named(prediction) if prediction else None
        self.shape = Shape(table, settings, purpose, self._predicted)
        self._read, self._id = self.shape.reader(), table.find("id")
        # In a spreadsheet, "group" is as likely to be a trial's arm; in our own records, it is ours.
        ours = (
            "group" if {"id", "group"} <= table.headings.keys() and path.suffix.lower() == ".jsonl" else None
        )
        self._group = table.find("group", settings.group or ours, self.shape.columns.values())
        self._group_is_guessed = not (settings.group or ours)
        self._group_is_needed = settings.group and purpose is not Purpose.ASK

    def record(self, row: Row, place: str) -> Record:
        """`place` is its id if the row has none."""
        record, group = self._read(row), row.text(self._group)
        if self._group_is_needed and not group:
            raise Skip("empty group")
        return replace(
            record,
            id=row.text(self._id) or place,
            group=(_pseudonym(group) if self._group_is_guessed else group) or None,
            prediction=row.text(self._predicted) if self._predicted else None,
        )

    def describe(self) -> str:
        return self.shape.table.describe(**self.shape.columns, id=self._id, group=self._group)


def _read(path: Path, settings: DataSettings, purpose: Purpose, prediction: str | None) -> Dataset:
    table = read_table(path, [*settings.named_columns(), *filter(None, [prediction])], settings.sheet)
    reader = TableReader(table, path, settings, purpose, prediction)
    records, skipped = [], Counter[str]()
    for number, row in enumerate(table.rows, 1):
        try:
            records.append(reader.record(row, str(number)))
        except Skip as reason:
            skipped[str(reason)] += 1
    return Dataset(str(path), records, skipped, reading=reader.describe(), system=settings.system)


def _pseudonym(group: str) -> str:
    """A column that the user did not name may hold patients' names, which should reach no output."""
    return group and digest(group_key(group))[:16]


def _in_split(records: Sequence[Record], source: DataFiles) -> Sequence[Record]:
    if source.split is None:
        return records
    if source.test_rows:
        return split(records, {"test": source.test_rows, "train": None}, seed=0)[source.split]
    listed = set(map(str, read_json(source.paths[0].with_name(TEST_LIST))))
    test = [record for record in records if record.id in listed]
    return test if source.split == "test" else unrelated(records, test)


def _with_keys(records: Sequence[Record], dataset: Dataset) -> list[Record]:
    keyed = [record for record in records if not isinstance(record, Choice) or record.answer is not None]
    if records and not keyed:
        raise UsageError(
            f"{dataset.name} is unlabelled: no question has an answer key. Name its column with --answer. "
            "If this is a test split whose keys are withheld, as MedMCQA's are, use its validation split."
        )
    dataset.skipped.update(["no answer key"] * (len(records) - len(keyed)))
    return keyed
