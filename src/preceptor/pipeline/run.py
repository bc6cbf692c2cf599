"""Running a recipe's stages in order. Each one resumes, or is skipped if finished, by its own record."""

import logging
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from preceptor.data.load import combine, load_data
from preceptor.data.records import Dataset, Preference
from preceptor.data.settings import Purpose
from preceptor.evaluate.settings import EvalSettings
from preceptor.evaluate.stages import evaluate
from preceptor.files import Json, as_jsonl, read_jsonl, write_new, write_text
from preceptor.model.source import find_model
from preceptor.pipeline.inputs import split_data, stage_data
from preceptor.pipeline.recipe import BASE, Recipe, Stage
from preceptor.progress import duration
from preceptor.remote import is_url, public_url
from preceptor.replies import GenerationSettings
from preceptor.report.page import write_report
from preceptor.runs import ITEMS_FILE, claim
from preceptor.train.settings import DpoSettings, TrainSettings
from preceptor.train.stages import dpo, pairs, sft

log = logging.getLogger(__name__)
RESULT_KEYS = ("results", "comparisons", "baselines", "details")


def run_recipe(recipe: Recipe, out: Path, dry_run: bool = False) -> Json:
    parts = split_data(recipe)
    datasets = stage_data(recipe, parts)
    recipe, model = _with_model(recipe)
    shown = public_url(model) if is_url(model) else model
    plan: Json = {
        "recipe": recipe.name,
        "model": shown,
        "splits": {name: len(part.records) for name, part in parts.items()},
    }
    results: Json = {key: [] for key in RESULT_KEYS}
    if dry_run:
        return {**plan, "stages": [_planned(stage) for stage in recipe.stages], **results}
    find_model(model)
    started = time.monotonic()
    with claim(out, "run", {"split": {name: part.identity() for name, part in parts.items()}}) as run:
        for name, part in parts.items():
            write_new(out / "data" / f"{name}.jsonl", as_jsonl(record.to_json() for record in part.records))
        stages, items = [], []
        for number, stage in enumerate(recipe.stages, 1):
            log.info("Stage %d of %d: %s", number, len(recipe.stages), stage.name)
            data = [datasets.get((stage.name, name)) or _written_pairs(out, name) for name in stage.data]
            summary = _run_stage(
                stage, data, {name: model if name == BASE else out / name for name in stage.models}, out
            )
            if stage.kind == "eval":
                items += _gather(results, summary, read_jsonl(out / stage.name / ITEMS_FILE), stage.name)
            stages.append({**_planned(stage), **({} if stage.kind == "eval" else summary)})
        write_text(out / ITEMS_FILE, as_jsonl(items))
        run.update(final_stage=recipe.final_stage, description=recipe.settings.description)
        run.finish({**plan, "stages": stages, **results})
        report = write_report(out)
    log.info("Finished in %s.", duration(time.monotonic() - started))
    return {**run.summary, "report": str(report)}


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
            for stage in recipe.stages
        ]
        recipe = replace(recipe, stages=stages)
    return recipe, model


def _planned(stage: Stage) -> Json:
    return {"name": stage.name, "stage": stage.kind, "from": list(stage.models), "data": list(stage.data)}


def _written_pairs(out: Path, stage: str) -> Dataset:
    return load_data(out / f"{stage}.jsonl", purpose=Purpose.TRAIN)


def _run_stage(stage: Stage, data: Sequence[Dataset], models: dict[str, str | Path], out: Path) -> Json:
    settings, model = stage.settings, models[stage.models[0]]
    if isinstance(settings, EvalSettings):
        return evaluate(data, models, out / stage.name, settings)
    dataset = combine(data)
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


def _gather(results: Json, summary: Json, items: list[Json], stage: str) -> list[Json]:
    """Add one evaluation to the recipe's. A benchmark that comes again is told apart by its stage."""
    taken = {row["benchmark"] for row in results["results"]}

    def named(rows: list[Json]) -> list[Json]:
        return [
            {**row, "benchmark": f"{row['benchmark']} ({stage})"} if row["benchmark"] in taken else row
            for row in rows
        ]

    for key in RESULT_KEYS:
        results[key] += named(summary[key])
    return named(items)
