"""`curate`: finding the sources, handing the steps their models, and running the three phases."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from preceptor.curate.job import Job
from preceptor.curate.overlap import TestItems
from preceptor.curate.settings import CurateSettings
from preceptor.curate.tally import summary_of
from preceptor.data.corpus import Source, anonymous_labels, find_sources, label_of
from preceptor.data.load import load_data
from preceptor.data.records import counted
from preceptor.data.settings import DataSettings, Purpose
from preceptor.errors import UsageError, choices
from preceptor.files import Json, digest, read_json
from preceptor.model.helpers import TokenCounter
from preceptor.privacy.entities import NameModel
from preceptor.report.page import reported
from preceptor.runs import claim

log = logging.getLogger(__name__)


def curate(
    data: Sequence[str | Path | Source],
    out: Path,
    settings: CurateSettings | None = None,
    reading: DataSettings | None = None,
) -> Json:
    """Write the kept records under `out/data`, and the dropped ones under `out/rejects` by reason."""
    settings = settings or CurateSettings()
    sources = _with_instructions(
        find_sources(data, reading or DataSettings(), outside=out), settings.instruction
    )
    for source in sources:
        source.require_readable(settings.keep_empty)
    if settings.scrub:
        sources = _unnamed(sources)
    benchmarks = [load_data(name, purpose=Purpose.TEST) for name in settings.against]
    job = Job(
        sources,
        out,
        settings,
        TestItems(benchmarks) if benchmarks else None,
        NameModel(settings.name_model) if settings.scrub else None,
        TokenCounter(settings.tokenizer) if settings.tokenizer else None,
    )
    request: Json = {
        "data": {source.label: source.identity() for source in sources},
        "benchmarks": {"sha256": digest([each.identity() for each in benchmarks])},
        "settings": settings.model_dump(),
    }
    with claim(out, "curate", request) as run:
        if not run.finished:
            _run(job)
            summary = summary_of(
                [read_json(job.tally(task)) for task in range(len(job.tasks))], request["data"]
            )
            run.finish({**summary, "tokenizer": settings.tokenizer})
        summary = reported(run, out)
    if not summary["rows"]:
        raise UsageError(
            f"No row was kept: {counted(Counter(summary['skipped']))}. {' '.join(summary['warnings'][:1])} "
            f"The rejects are in {out}; remove it before trying again."
        )
    return summary


def _run(job: Job) -> None:
    from preceptor.curate import steps
    from preceptor.curate.executors import connected, run_phase

    cleaning = [
        steps.Read,
        steps.Repair,
        steps.Filter,
        steps.Decontaminate,
        *[steps.Scrub] * job.settings.scrub,
    ]
    with connected(job) as pool:
        run_phase("Reading and cleaning", [*cleaning, steps.Stage], job, pool)
        run_phase("Finding duplicates", [steps.FindDuplicates], job, pool)
        run_phase("Writing", [steps.Write], job, pool)


def _with_instructions(sources: list[Source], instructions: Sequence[str]) -> list[Source]:
    labelled = {source.label: source for source in sources}
    for entry in instructions:
        name, equals, text = entry.partition("=")
        if not equals or (label := label_of(name)) not in labelled:
            raise UsageError(f"--instruction {entry[:60]}: write SOURCE=TEXT. {choices(name, labelled)}")
        labelled[label] = replace(labelled[label], instruction=text.strip())
    return list(labelled.values())


def _unnamed(sources: list[Source]) -> list[Source]:
    labels = anonymous_labels(sources)
    for source in sources:
        if not source.named:
            log.info("%s is %s", labels[source.label], source.data)
    return [replace(source, label=labels[source.label]) for source in sources]
