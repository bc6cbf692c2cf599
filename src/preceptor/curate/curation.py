"""`curate`: finding the sources, handing the steps their models, and running the three phases."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from preceptor.core.errors import UsageError, choices
from preceptor.core.files import Json, digest, read_json
from preceptor.core.runs import claim
from preceptor.curate.overlap import TestItems
from preceptor.curate.plan import Plan
from preceptor.curate.settings import CurateSettings
from preceptor.curate.tally import summary_of
from preceptor.data.corpus import Source, anonymous_labels, find_sources, label_of
from preceptor.data.curated import CurationSummary
from preceptor.data.load import load_data
from preceptor.data.records import counted
from preceptor.data.settings import DataSettings, Purpose
from preceptor.model.token_counter import TokenCounter
from preceptor.privacy.entities import NameModel

log = logging.getLogger(__name__)


def curate(
    data: Sequence[str | Path | Source],
    out: Path,
    settings: CurateSettings | None = None,
    reading: DataSettings | None = None,
) -> CurationSummary:
    """Write the kept records under `out/data`, and the dropped ones under `out/rejects` by reason."""
    settings, reading = settings or CurateSettings(), reading or DataSettings()
    reading.refuse_task("curation")
    sources = _with_instructions(find_sources(data, reading, outside=out), settings.instruction)
    for source in sources:
        source.require_readable(settings.keep_empty)
    if settings.scrub:
        sources = _unnamed(sources)
    benchmarks = [load_data(name, purpose=Purpose.TEST) for name in settings.against]
    plan = Plan(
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
            _run(plan)
            tallies = [read_json(plan.tally(task)) for task in range(len(plan.tasks))]
            run.finish(summary_of(tallies, request["data"], settings.tokenizer))
        summary = run.summary(CurationSummary)
    if not summary.rows:
        raise UsageError(
            f"No row was kept: {counted(Counter(summary.skipped))}. {' '.join(summary.warnings[:1])} "
            f"The rejects are in {out}; remove it before trying again."
        )
    return summary


def _run(plan: Plan) -> None:
    from preceptor.curate import steps
    from preceptor.curate.executors import connected, run_phase

    cleaning: list[type[steps.Step]] = [steps.Read, steps.Repair, steps.Filter, steps.Decontaminate]
    if plan.settings.scrub:
        cleaning.append(steps.Scrub)
    with connected(plan) as pool:
        run_phase("Reading and cleaning", [*cleaning, steps.Stage], plan, pool)
        run_phase("Finding duplicates", [steps.FindDuplicates], plan, pool)
        run_phase("Writing", [steps.Write], plan, pool)


def _with_instructions(sources: list[Source], instructions: Sequence[str]) -> list[Source]:
    labelled = {source.label: source for source in sources}
    for entry in instructions:
        name, equals, text = entry.partition("=")
        label = label_of(name)
        if not equals or label not in labelled:
            raise UsageError(f"--instruction {entry[:60]}: write SOURCE=TEXT. {choices(name, labelled)}")
        labelled[label] = replace(labelled[label], instruction=text.strip())
    return list(labelled.values())


def _unnamed(sources: list[Source]) -> list[Source]:
    labels = anonymous_labels(sources)
    for source in sources:
        if not source.named:
            log.info("%s is %s", labels[source.label], source.data)
    return [replace(source, label=labels[source.label]) for source in sources]
