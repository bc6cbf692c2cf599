"""The one way in: from a DATA argument to records."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from preceptor.core.errors import UsageError
from preceptor.core.files import read_json
from preceptor.core.schemas import read_schema
from preceptor.core.task_spec import Inputs, TaskSpec
from preceptor.data.catalog import CATALOG
from preceptor.data.exam_prompts import as_chat
from preceptor.data.origins import Origin, files_digest
from preceptor.data.read.parts import Part
from preceptor.data.read.stream import Reader, Unusable
from preceptor.data.records import Chat, Choice, Dataset, Record, counted
from preceptor.data.row_reader import FROM_STUDY
from preceptor.data.settings import DataSettings, Purpose
from preceptor.data.sources import TEST_LIST, DataFiles, locate, without_split
from preceptor.data.splits import sample, split, unrelated

log = logging.getLogger(__name__)


def load_data(
    data: str | Path,
    settings: DataSettings | None = None,
    purpose: Purpose = Purpose.INSPECT,
    *,
    seed: int = 0,
    prediction: str | None = None,
    ratings: Sequence[str] = (),
    trained: TaskSpec | None = None,
    keeps_bad: bool = False,
) -> Dataset:
    """Read a file, a folder, a catalog name or `hf:OWNER/NAME`.

    `prediction` names a column to be scored, and `ratings` those of people's opinions of it.
    `trained` is the task of the model that the data is for.
    """
    if (entry := CATALOG.get(without_split(str(data))[0].lower())) and entry.scenarios:
        raise UsageError(f"{data} holds triage scenarios, which `preceptor triage` reads.")
    source = locate(str(data), purpose)
    settings = (settings or DataSettings()).with_defaults(entry.columns if entry else {})
    reader = Reader(
        settings,
        purpose,
        prediction,
        source.asked_split,
        trained=None if entry else trained,
        ratings=ratings,
        keeps_bad=keeps_bad,
    )
    dataset = combine(
        [_read(Part(path, tagged=entry.tagged if entry else ""), reader) for path in source.paths],
        source.name,
    )
    if source.asked_split not in (None, "all") and not dataset.split:
        raise UsageError(f"{source.name} is one file with no splits. Leave out ':{source.asked_split}'.")
    dataset.skipped.update(source.left_out.values())
    for warning in dataset.warnings:
        log.warning("%s", warning)
    records = _in_split(dataset.records, source) if source.undivided else dataset.records
    if purpose in (Purpose.TRAIN, Purpose.TEST):
        records = _with_keys(records, dataset)
    if not records:
        raise UsageError(f"{source.name} has no usable rows. Skipped: {counted(dataset.skipped) or 'none'}.")
    dataset = replace(
        dataset,
        records=sample(records, settings.limit, seed),
        unsampled=records if settings.limit else (),
        task=given_task(settings, reader.inputs),
        split=source.split or dataset.split,
        origins=[Origin.of(data, settings, files_digest(source.paths) if purpose is Purpose.TRAIN else None)],
    )
    part = f" ({dataset.split})" if dataset.split else ""
    skipped = f"; skipped {counted(dataset.skipped)}" if dataset.skipped else ""
    log.info("%s%s: %d %s rows%s", source.name, part, len(dataset.records), dataset.kind, skipped)
    return dataset


def given_task(settings: DataSettings, inputs: Inputs | None) -> TaskSpec:
    schema = read_schema(Path(settings.schema).expanduser()) if settings.schema else None
    return TaskSpec(
        name=settings.task,
        inputs=inputs,
        accuracy=settings.accuracy,
        json_schema=schema,
        schema_is_given=True if settings.schema else None,
    )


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
    are_distinct = len(set(stems)) == len(stems) and FROM_STUDY.rstrip(":") not in stems
    labels = stems if are_distinct else [f"{stem}.{n}" for n, stem in enumerate(stems, 1)]
    records = [
        replace(record, id=f"{label}:{record.id}")
        for label, dataset in zip(labels, datasets, strict=True)
        for record in dataset.records
    ]
    skipped = sum((dataset.skipped for dataset in datasets), Counter[str]())
    origins = [origin for dataset in datasets for origin in dataset.origins]
    warnings = [warning for dataset in datasets for warning in dataset.warnings]
    return replace(
        datasets[0],
        name=name,
        records=records,
        skipped=skipped,
        origins=origins,
        warnings=warnings,
        unsampled=(),
    )


def _as_chats(dataset: Dataset) -> Dataset:
    """Among conversations, an exam question is one more instruction."""
    records = [each for each in dataset.records if not isinstance(each, Choice) or each.answer is not None]
    _count_unkeyed(dataset, len(dataset.records) - len(records))
    return dataset.having(
        [as_chat(each, dataset.system) if isinstance(each, Choice) else each for each in records]
    )


def _read(part: Part, reader: Reader) -> Dataset:
    records, skipped, warnings = [], Counter[str](), dict[str, None]()
    for found in reader.read(part):
        if not isinstance(found, Unusable):
            records.append(found)
        elif found.error:
            raise UsageError(found.error)
        else:
            skipped[found.reason] += 1
            warnings[found.warning] = None
    return Dataset(
        str(part.path),
        records,
        skipped,
        reader.split,
        reader.description,
        reader.settings.system,
        warnings=list(filter(None, warnings)),
    )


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
    _count_unkeyed(dataset, len(records) - len(keyed))
    return keyed


def _count_unkeyed(dataset: Dataset, count: int) -> None:
    if count:
        dataset.skipped["no answer key"] += count
