"""Running a recipe's stages in order. Each one resumes, or is skipped if finished, by its own record."""

import logging
import time
from dataclasses import dataclass, field, replace
from pathlib import Path

from preceptor.curate.settings import CurateSettings
from preceptor.data.load import combine
from preceptor.data.records import Preference
from preceptor.errors import UsageError
from preceptor.evaluate.settings import EvalSettings
from preceptor.evaluate.stages import evaluate
from preceptor.files import Json, as_jsonl, read_jsonl, write_new, write_text
from preceptor.model.answer import NothingToWrite
from preceptor.model.source import find_model
from preceptor.pipeline.corpus import curate
from preceptor.pipeline.inputs import RecipeData
from preceptor.pipeline.planning import forecasts
from preceptor.pipeline.recipe import BASE, TRAINING, Recipe, Stage
from preceptor.pipeline.scrubbing import Scrubber, placeholder_warnings
from preceptor.privacy.entities import NameModel
from preceptor.privacy.history import History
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
    recipe, model = _with_model(recipe)
    is_folder = not is_url(model) and Path(model).expanduser().exists()
    data = RecipeData(recipe, out, History(find_model(model).history if is_folder else None))
    plan: Json = {"recipe": recipe.name, "model": public_url(model) if is_url(model) else model}
    if dry and dry.dry_run:
        found = forecasts(recipe, model, data, dry)
        stages = [{**_planned(each, data), **found["forecasts"].get(each.name, {})} for each in recipe.stages]
        return {**plan, **_sizes(data), "stages": stages, "warnings": found["warnings"], **_Outcome().results}
    find_model(model)
    started, scrubber = time.monotonic(), None
    request: Json = {"split": data.identity()}
    if recipe.settings.scrub:
        request["scrub"] = find_model(recipe.settings.name_model).identity()
        scrubber = Scrubber(NameModel(recipe.settings.name_model), out / "scrubbed")
    with claim(out, "run", request) as run:
        data.write(scrubber)
        outcome = _run_stages(recipe, model, data, out)
        write_text(out / ITEMS_FILE, as_jsonl(outcome.items))
        run.update(final_stage=outcome.final_stage, description=recipe.settings.description)
        if scrubber:
            plan["scrubbed"] = dict(scrubber.counts)
        if outcome.final_stage:
            plan["run"] = str(out / outcome.final_stage)
        run.finish({**plan, **_sizes(data), "stages": outcome.stages, **outcome.results})
        report = write_report(out)
    log.info("Finished in %s.", duration(time.monotonic() - started))
    return {**run.summary, "report": str(report), "answers_shown": recipe.settings.show}


def _sizes(data: RecipeData) -> Json:
    return {"splits": {name: len(part.records) for name, part in data.parts.items()}}


def _run_stages(recipe: Recipe, base: str, data: RecipeData, out: Path) -> _Outcome:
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
            summary = _run_stage(stage, data, arms, out)
        except NothingToWrite as reason:
            left_out.add(stage.name)
            models[stage.name] = models[stage.models[0]]
            outcome.stages.append(
                {**_planned(stage, data), "warnings": [f"This stage was left out. {reason}"]}
            )
            continue
        models[stage.name] = out / stage.name
        own = {key: value for key, value in summary.items() if key not in (*RESULT_KEYS, "report")}
        outcome.stages.append(entry := {**_planned(stage, data), **own})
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


def _planned(stage: Stage, data: RecipeData) -> Json:
    return {
        "name": stage.name,
        "stage": stage.kind,
        "from": [] if stage.kind == "curate" else list(stage.models),
        "data": list(map(data.shown, stage.data)),
    }


def _run_stage(stage: Stage, data: RecipeData, models: dict[str, str | Path], out: Path) -> Json:
    settings = stage.settings
    if isinstance(settings, EvalSettings):
        return evaluate(
            [data.dataset(stage, name) for name in stage.data], models, out / stage.name, settings
        )
    model = models[stage.models[0]]
    if isinstance(settings, CurateSettings):
        return curate(data.sources(stage, stage.data), out / stage.name, settings)
    if isinstance(settings, PretrainSettings):
        general = data.sources(stage, settings.general)
        return pretrain(data.sources(stage, stage.data), model, out / stage.name, settings, general=general)
    if isinstance(settings, SweepSettings):
        return sweep(stage.data, model, out / stage.name, settings)
    dataset = combine([data.dataset(stage, name) for name in stage.data])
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
