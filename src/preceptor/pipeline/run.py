"""Running a recipe's stages in order. Each one resumes, or is skipped if finished, by its own record."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from preceptor.curate.settings import CurateSettings
from preceptor.data.load import combine, load_data
from preceptor.data.origins import Origin
from preceptor.data.records import Dataset, Preference
from preceptor.data.settings import DataSettings, Purpose
from preceptor.errors import UsageError
from preceptor.evaluate.settings import EvalSettings
from preceptor.evaluate.stages import evaluate
from preceptor.files import Json, as_jsonl, read_jsonl, write_new, write_text
from preceptor.model.answer import NothingToWrite
from preceptor.model.helpers import NameModel
from preceptor.model.source import find_model
from preceptor.pipeline.corpus import curate
from preceptor.pipeline.inputs import READ_BY_STAGE, curated_by, split_data, stage_data
from preceptor.pipeline.planning import forecasts
from preceptor.pipeline.recipe import BASE, TRAINING, Recipe, Stage
from preceptor.pipeline.scrubbing import placeholder_warnings, scrubbed_parts
from preceptor.progress import duration
from preceptor.remote import is_url, public_url
from preceptor.replies import GenerationSettings
from preceptor.report.page import write_report
from preceptor.runs import ITEMS_FILE, claim
from preceptor.train.launch import under_torchrun
from preceptor.train.settings import DpoSettings, DryRun, PretrainSettings, TrainSettings
from preceptor.train.stages import dpo, pairs, pretrain, sft
from preceptor.triage.settings import SweepSettings
from preceptor.triage.sweep import sweep

log = logging.getLogger(__name__)
RESULT_KEYS = ("results", "comparisons", "baselines", "details")


@dataclass
class _Outcome:
    stages: list[Json] = field(default_factory=list)
    results: Json = field(default_factory=lambda: {key: [] for key in RESULT_KEYS})
    items: list[Json] = field(default_factory=list)
    final_stage: str | None = None

    def add_evaluation(self, summary: Json, items: list[Json], stage: str) -> None:
        """A benchmark that comes again is told apart by its stage."""
        names = {row["benchmark"]: f"{row['benchmark']} ({stage})" for row in self.results["results"]}

        def named(rows: list[Json]) -> list[Json]:
            return [{**row, "benchmark": names.get(row["benchmark"], row["benchmark"])} for row in rows]

        for key in RESULT_KEYS:
            self.results[key] += named(summary[key])
        self.items += named(items)


def run_recipe(recipe: Recipe, out: Path, dry: DryRun | None = None) -> Json:
    if under_torchrun():
        raise UsageError(
            "torchrun starts one training command, not a recipe. Here, use --set STAGE.processes=N."
        )
    parts = split_data(recipe)
    datasets = stage_data(recipe, parts)
    recipe, model = _with_model(recipe)
    shown = public_url(model) if is_url(model) else model
    plan: Json = {
        "recipe": recipe.name,
        "model": shown,
        "splits": {name: len(part.records) for name, part in parts.items()},
    }
    if dry and dry.dry_run:
        found = forecasts(recipe, model, datasets, dry)
        stages = [{**_planned(stage), **found["forecasts"].get(stage.name, {})} for stage in recipe.stages]
        return {**plan, "stages": stages, "warnings": found["warnings"], **_Outcome().results}
    find_model(model)
    started, scrub = time.monotonic(), recipe.settings.scrub
    request: Json = {"split": {name: part.identity() for name, part in parts.items()}}
    if scrub:
        request["scrub"] = find_model(recipe.settings.name_model).identity()
    with claim(out, "run", request) as run:
        if scrub:
            parts, counts = scrubbed_parts(parts, NameModel(recipe.settings.name_model), out / "scrubbed")
            plan |= {
                "scrubbed": dict(counts),
                "splits": {name: len(part.records) for name, part in parts.items()},
            }
        outcome = _run_stages(recipe, model, _stored_splits(recipe, parts, datasets, out), out)
        write_text(out / ITEMS_FILE, as_jsonl(outcome.items))
        run.update(final_stage=outcome.final_stage, description=recipe.settings.description)
        final = {"run": str(out / outcome.final_stage)} if outcome.final_stage else {}
        run.finish({**plan, **final, "stages": outcome.stages, **outcome.results})
        report = write_report(out)
    log.info("Finished in %s.", duration(time.monotonic() - started))
    return {**run.summary, "report": str(report), "answers_shown": recipe.settings.show}


def _stored_splits(
    recipe: Recipe, parts: dict[str, Dataset], datasets: dict[tuple[str, str], Dataset], out: Path
) -> dict[tuple[str, str], Dataset]:
    """The stages' data, once the splits are in the run's folder. An audit looks for all of them there."""
    files = {name: out / "data" / f"{name}.jsonl" for name in parts}
    for name, part in parts.items():
        write_new(files[name], as_jsonl(record.to_json() for record in part.records))
    origins = [Origin.of(file, DataSettings(system=recipe.settings.system)) for file in files.values()]
    return {
        (stage, name): replace(parts[name], origins=origins) if name in parts else dataset
        for (stage, name), dataset in datasets.items()
    }


def _run_stages(recipe: Recipe, base: str, datasets: dict[tuple[str, str], Dataset], out: Path) -> _Outcome:
    outcome = _Outcome()
    models: dict[str, str | Path] = {BASE: base}
    # A model that answers as the experts do leaves no pairs. Its results are still worth having.
    left_out: set[str] = set()
    for number, stage in enumerate(recipe.stages, 1):
        log.info("Stage %d of %d: %s", number, len(recipe.stages), stage.name)
        try:
            if left_out & set(stage.data):
                raise NothingToWrite("There are no pairs for it.")
            arms = {
                name: models[name] for name in stage.models if stage.kind != "eval" or name not in left_out
            }
            if stage.kind in READ_BY_STAGE:
                summary = _run_reading_stage(recipe, stage, arms, out)
            else:
                data = [
                    datasets.get((stage.name, name)) or _written(recipe, stage, name, out)
                    for name in stage.data
                ]
                summary = _run_stage(stage, data, arms, out)
        except NothingToWrite as reason:
            left_out.add(stage.name)
            models[stage.name] = models[stage.models[0]]
            outcome.stages.append({**_planned(stage), "warnings": [f"This stage was left out. {reason}"]})
            continue
        models[stage.name] = out / stage.name
        own = {key: value for key, value in summary.items() if key not in (*RESULT_KEYS, "report")}
        outcome.stages.append(entry := {**_planned(stage), **own})
        if "results" in summary:
            items = read_jsonl(out / stage.name / ITEMS_FILE)
            outcome.add_evaluation(summary, items, stage.name)
            if recipe.settings.scrub:
                entry["warnings"] = [*entry.get("warnings", ()), *placeholder_warnings(items)]
        if summary.get("degenerate"):
            entry["warnings"] = [*entry["warnings"], f"So this run's model is {outcome.final_stage or BASE}."]
        elif stage.kind in TRAINING:
            outcome.final_stage = stage.name
    return outcome


def _with_model(recipe: Recipe) -> tuple[Recipe, str]:
    if recipe.settings.model:
        return recipe, recipe.settings.model
    from preceptor.model.hardware import Hardware

    hardware = Hardware.detect()
    model, quantize = hardware.suggested_model()
    log.info(
        "No --model was given, so this uses %s, which suits this machine (%s).", model, hardware.describe()
    )
    if quantize and recipe.settings.quantize is None:
        stages = [
            replace(stage, settings=stage.settings.model_copy(update={"quantize": True}))
            if stage.kind != "curate"
            else stage
            for stage in recipe.stages
        ]
        recipe = replace(recipe, stages=stages)
    return recipe, model


def _planned(stage: Stage) -> Json:
    return {
        "name": stage.name,
        "stage": stage.kind,
        "from": [] if stage.kind == "curate" else list(stage.models),
        "data": list(stage.data),
    }


def _written(recipe: Recipe, stage: Stage, name: str, out: Path) -> Dataset:
    """What an earlier curate or pairs stage wrote."""
    if not curated_by(recipe, stage, name):
        return load_data(out / f"{name}.jsonl", purpose=Purpose.TRAIN)
    return load_data(out / name, DataSettings(system=recipe.settings.system), Purpose.TRAIN)


def _run_reading_stage(recipe: Recipe, stage: Stage, models: dict[str, str | Path], out: Path) -> Json:
    def located(names: Sequence[str]) -> list[str]:
        return [str(out / name) if curated_by(recipe, stage, name) else name for name in names]

    settings, model, own = stage.settings, models[stage.models[0]], out / stage.name
    # The recipe's column names describe its own `data`, and no other.
    fields = DataSettings.model_fields if list(stage.data) == [recipe.settings.data] else ()
    reading = DataSettings(**{name: getattr(recipe.settings, name) for name in fields})
    if isinstance(settings, CurateSettings):
        return curate(located(stage.data), own, settings, reading)
    if isinstance(settings, PretrainSettings):
        settings = settings.model_copy(update={"general": located(settings.general)})
        return pretrain(located(stage.data), model, own, settings, reading)
    assert isinstance(settings, SweepSettings)
    return sweep(stage.data, model, own, settings)


def _run_stage(stage: Stage, data: Sequence[Dataset], models: dict[str, str | Path], out: Path) -> Json:
    settings = stage.settings
    if isinstance(settings, EvalSettings):
        return evaluate(data, models, out / stage.name, settings)
    dataset, model = combine(data), models[stage.models[0]]
    if isinstance(settings, DpoSettings):
        return dpo(dataset, model, out / stage.name, settings)
    if isinstance(settings, TrainSettings):
        return sft(dataset, model, out / stage.name, settings)
    assert isinstance(settings, GenerationSettings)
    if dataset.kind != Preference.kind:
        return pairs(dataset, model, out / f"{stage.name}.jsonl", settings)
    # Data that has its own rejected answers needs none from the model.
    write_new(out / f"{stage.name}.jsonl", as_jsonl(record.to_json() for record in dataset.records))
    return dataset.summary()
