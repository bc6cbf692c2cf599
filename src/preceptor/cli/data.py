"""The commands that read and clean data."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from preceptor import api
from preceptor.cli import display
from preceptor.cli.arguments import Flat, Reading, require_jsonl
from preceptor.cli.terminal import Outcome
from preceptor.core.errors import UsageError
from preceptor.core.files import as_jsonl, write_new
from preceptor.curate.settings import CurateSettings
from preceptor.data.catalog import CATALOG
from preceptor.data.load import load_data
from preceptor.data.records import Chat
from preceptor.triage.scenarios.attributes import Attributes
from preceptor.triage.scenarios.reader import holds_scenarios, load_scenarios


def inspect(
    data: Annotated[
        str | None, Parameter(help="A file, folder or catalog name. Without it, lists the catalog.")
    ] = None,
    /,
    *,
    out: Annotated[
        Path | None, Parameter(help="A JSONL file for the records.", validator=require_jsonl)
    ] = None,
    reading: Reading = None,
) -> Outcome:
    if data is None:
        entries = [
            {
                "name": name,
                "description": each.description,
                "splits": each.split_names,
                "licence": each.licence,
                "home": each.home,
            }
            for name, each in CATALOG.items()
        ]
        return Outcome({"catalog": entries}, display.listing)
    if holds_scenarios(data):
        read = load_scenarios([data], Attributes(), reading.limit if reading else None)
        if out:
            write_new(out, as_jsonl(probe.to_json() for probe in read.probes))
        return Outcome(read.summary().to_json(), lambda _: display.scenarios(read))
    dataset = learned = load_data(data, reading)
    if dataset.kind == Chat.kind:
        from preceptor.evaluate.tasks import task_named, with_task

        learned = with_task(dataset)
        dataset = replace(dataset, task=learned.task)
        with suppress(UsageError):  # Such as for a single label, which can be examined and not learned.
            learned = task_named(learned.task.name).settled(learned, None, learning=True)
    if out:
        write_new(out, as_jsonl(record.to_json() for record in dataset.records))
    return Outcome(dataset.summary().to_json(), lambda _: display.dataset(dataset, learned))


def curate(
    *data: Annotated[
        str, Parameter(help="A file, a folder or a catalog name; LABEL=DATA names it in the report.")
    ],
    out: Annotated[Path, Parameter(help="The folder for data/, rejects/ and report.html; allows resuming.")],
    settings: Annotated[CurateSettings | None, Flat] = None,
    reading: Reading = None,
) -> Outcome:
    return Outcome(api.curate_corpus(data, out, settings, reading), partial(display.curation, out=out))
