"""Running a recipe's stages in order. Each one resumes, or is skipped if finished, by its own record."""

import logging
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from preceptor.core.errors import UsageError
from preceptor.core.files import Json, read_jsonl, write_jsonl
from preceptor.core.progress import duration
from preceptor.core.results import Comparison, Results
from preceptor.core.runs import ITEMS_FILE, Run, claim, is_run
from preceptor.core.stored import Stored
from preceptor.core.summaries import RecipeSummary, StageSummary, TrainingSummary
from preceptor.core.text import in_words
from preceptor.model.answer import NothingToWrite
from preceptor.model.remote import is_url, public_url
from preceptor.model.source import find_model, remembered_task
from preceptor.privacy.entities import NameModel
from preceptor.privacy.history import History
from preceptor.recipes.advice import advising, for_recipe
from preceptor.recipes.choice import choice_of
from preceptor.recipes.inputs import RecipeData, StageData
from preceptor.recipes.planning import plan
from preceptor.recipes.recipe import BASE, Recipe
from preceptor.recipes.scrubbing import Scrubber, placeholder_warnings
from preceptor.recipes.seeds import pooled, reseeded
from preceptor.recipes.splitting import read_pool
from preceptor.recipes.stages import Stage
from preceptor.report.page import write_report
from preceptor.train.launch import under_torchrun
from preceptor.train.settings import DryRun

log = logging.getLogger(__name__)


def run_recipe(recipe: Recipe, out: Path, dry: DryRun | None = None) -> RecipeSummary:
    if under_torchrun():
        raise UsageError(
            "torchrun starts one training command, not a recipe. Here, use --set STAGE.processes=N."
        )
    model, quantize = _starting_model(recipe)
    is_folder = not is_url(model) and Path(model).expanduser().exists()
    pool = read_pool(recipe, remembered_task(model))
    task = pool.task.name if pool else None
    recipe = _for_task(recipe, task, quantize)
    data = RecipeData(recipe, pool, out, History(find_model(model).history if is_folder else None))
    shown_model = public_url(model) if is_url(model) else model
    summary = RecipeSummary(recipe=recipe.name, model=shown_model, task=task, splits=data.sizes(), stages=[])
    if dry and dry.dry_run:
        found = plan(recipe, model, data, dry)
        summary.stages = [_described(stage, data, found.forecasts.get(stage.name)) for stage in recipe.stages]
        summary.warnings, summary.expected_seconds = found.warnings, found.seconds
        summary.answer_form = found.answer_form
        summary.skipped = dict(sum((part.skipped for part in data.parts.values()), Counter[str]()))
        return summary
    find_model(model)
    started, scrubber = time.monotonic(), None
    request: Json = {"split": data.identity()}
    if recipe.settings.scrub:
        request["scrub"] = find_model(recipe.settings.name_model).identity()
        scrubber = Scrubber(NameModel(recipe.settings.name_model), out / "scrubbed")
    with claim(out, "run", request) as run:
        data.write(scrubber)
        _run_stages(recipe, model, data, run, summary)
        if recipe.settings.seeds > 1:
            summary.comparisons = pooled([summary.comparisons, *_repeated(recipe, model, out)])
        summary.splits, summary.scrubbed = data.sizes(), dict(scrubber.counts) if scrubber else None
        run.record.description = recipe.settings.description
        run.finish(summary)
        summary.report, summary.answers_shown = str(write_report(out)), recipe.settings.show
    log.info("Finished in %s.", duration(time.monotonic() - started))
    return summary


def _repeated(recipe: Recipe, model: str, out: Path) -> Iterator[list[Comparison]]:
    settled = replace(recipe, settings=recipe.settings.model_copy(update={"model": model}))
    for shift in range(1, recipe.settings.seeds):
        log.info("Seed %d of %d", shift + 1, recipe.settings.seeds)
        yield run_recipe(reseeded(settled, shift), out / f"seed-{shift + 1}").comparisons


def _run_stages(recipe: Recipe, base: str, data: RecipeData, run: Run, summary: RecipeSummary) -> None:
    models: dict[str, str | Path] = {BASE: base}
    # A model that answers as the experts do leaves no pairs. Its results are still worth having.
    left_out: set[str] = set()
    items: list[Json] = []
    final_stage = None
    # The stages whose model could be handed over.
    usable: list[str] = []
    for number, stage in enumerate(recipe.stages, 1):
        log.info("Stage %d of %d: %s", number, len(recipe.stages), stage.name)
        folder = run.folder / stage.name
        arms = {name: models[name] for name in stage.models if not (stage.kind.examines and name in left_out)}
        if stage.kind.chooses:
            arms = {name: arms[name] for name in arms if name in usable}
            if len(arms) < 2:
                summary.stages.append(_described(stage, data, None))
                continue
        try:
            if left_out & set(stage.data):
                raise NothingToWrite("There are no pairs for it.")
            with advising(stage):
                own = stage.kind.run(StageData(data, stage), arms, folder, stage.settings)
        except NothingToWrite as reason:
            left_out.add(stage.name)
            models[stage.name] = models[stage.models[0]]
            summary.stages.append(_described(stage, data, None))
            summary.stages[-1].warn(f"This stage was left out. {reason}")
            continue
        models[stage.name] = folder
        if is_run(folder) and not stage.kind.method:
            write_report(folder)
        summary.stages.append(_described(stage, data, own))
        if isinstance(own, Results) and stage.kind.chooses:
            if choice := choice_of(own, list(arms)):
                summary.choice, summary.run, final_stage = choice, str(arms[choice.chosen]), choice.chosen
        elif isinstance(own, Results):
            own_items = _add_results(summary, own, stage, folder)
            items += own_items
            if recipe.settings.scrub:
                summary.stages[-1].warn(*placeholder_warnings(own_items))
        if isinstance(own, TrainingSummary) and own.degenerate:
            summary.stages[-1].warn(f"So this run's model is {final_stage or BASE}.")
        elif stage.kind.is_built_on:
            final_stage, summary.run, summary.choice = stage.name, str(folder), None
            usable.append(stage.name)
    run.record.final_stage = final_stage
    write_jsonl(run.folder / ITEMS_FILE, items)


def _add_results(summary: RecipeSummary, results: Results, stage: Stage, folder: Path) -> list[Json]:
    """Returns the stage's lines of items.jsonl. A benchmark that comes again is told apart by its stage."""
    names = {name: f"{name} ({stage.name})" for name in summary.benchmarks}
    for row in results.rows():
        row.benchmark = names.get(row.benchmark, row.benchmark)
    summary.add(results)
    lines = read_jsonl(folder / ITEMS_FILE)
    return [{**line, "benchmark": names.get(line["benchmark"], line["benchmark"])} for line in lines]


def _starting_model(recipe: Recipe) -> tuple[str, bool]:
    """And whether this machine needs it in 4 bits."""
    if recipe.settings.model:
        return recipe.settings.model, False
    from preceptor.model.hardware import Hardware

    hardware = Hardware.detect()
    model, quantize = hardware.suggested_model()
    log.info(
        "No --model was given, so this uses %s, which suits this machine (%s).", model, hardware.describe()
    )
    return model, quantize and recipe.settings.quantize is None


def _for_task(recipe: Recipe, task: str | None, quantize: bool) -> Recipe:
    suited = recipe.by_task.get(task or "", recipe)
    if left_out := [
        stage.name for stage in recipe.stages if stage.name not in (each.name for each in suited.stages)
    ]:
        log.info("For this task, the recipe leaves out %s.", in_words(left_out))
    return replace(suited, stages=list(map(_quantized, suited.stages))) if quantize else suited


def _quantized(stage: Stage) -> Stage:
    if stage.kind.models == "none":
        return stage
    return replace(stage, settings=stage.settings.model_copy(update={"quantize": True}))


def _described(stage: Stage, data: RecipeData, own: Stored | None) -> StageSummary:
    models = [] if stage.kind.models == "none" else stage.models
    described = {
        "name": stage.name,
        "stage": stage.kind.name,
        "from": models,
        "data": list(map(data.shown, stage.data)),
    }
    own_fields = own.model_dump(exclude=set(Results.model_fields)) if own else {}
    if remedy := own_fields.get("would_fit"):
        own_fields["would_fit"] = for_recipe(remedy, stage)
    if warnings := own_fields.get("warnings"):
        own_fields["warnings"] = [for_recipe(warning, stage) for warning in warnings]
    return StageSummary.parse({**described, **own_fields})
