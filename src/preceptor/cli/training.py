"""The commands that train, one stage at a time or as a recipe."""

from functools import partial
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from preceptor import api
from preceptor.cli import display
from preceptor.cli.arguments import AnyModel, Data, FileOut, Flat, Model, Reading, RunOut
from preceptor.cli.display import Outcome
from preceptor.pipeline.recipe import bundled_recipes, load_recipe
from preceptor.replies import GenerationSettings
from preceptor.settings import Precision
from preceptor.train.settings import DpoSettings, DryRun, PretrainSettings, TrainSettings

Dry = Annotated[DryRun | None, Parameter(name="*", group="Will it fit?")]


def run(
    recipe: Annotated[
        str | None, Parameter(help="A bundled recipe's name or a YAML file. Without it, lists them.")
    ] = None,
    /,
    *,
    data: Annotated[str | None, Parameter(help="The data, in place of the recipe's.")] = None,
    model: Annotated[str | None, Parameter(help="The model to start from, in place of the recipe's.")] = None,
    out: Annotated[Path | None, Parameter(help="The run folder. Default: runs/RECIPE.")] = None,
    set_: Annotated[list[str] | None, Parameter(name="--set", help="stage.key=value; repeatable.")] = None,
    scrub: Annotated[bool, Parameter(help="Replace names and other identifiers before training.")] = False,
    precision: Annotated[Precision | None, Parameter(help="The number format of every stage.")] = None,
    dry: Dry = None,
    reading: Reading = None,
) -> Outcome:
    if recipe is None:
        listed = [
            {"name": name, "description": load_recipe(name).settings.description, "file": str(path)}
            for name, path in bundled_recipes().items()
        ]
        return Outcome({"recipes": listed}, display.listing)
    overrides = list(set_ or ())
    if scrub:
        overrides.append("scrub=true")
    if precision:
        overrides.append(f"precision={precision}")
    summary = api.run_recipe(
        recipe, out, data=data, model=model, overrides=overrides, reading=reading, dry=dry
    )
    return Outcome(summary, display.recipe)


def pretrain(
    *data: Annotated[
        str, Parameter(help="Medical documents: a curated folder, DIR:SOURCE, a file or a folder.")
    ],
    model: Model,
    out: RunOut = None,
    settings: Annotated[PretrainSettings | None, Flat] = None,
    dry: Dry = None,
    reading: Reading = None,
) -> Outcome:
    return Outcome(api.pretrain(data, model, out, settings, reading, dry), display.training)


def sft(
    *data: Data,
    model: Model,
    out: RunOut = None,
    settings: Annotated[TrainSettings | None, Flat] = None,
    dry: Dry = None,
    reading: Reading = None,
) -> Outcome:
    return Outcome(api.sft(data, model, out, settings, reading, dry), display.training)


def pairs(
    data: Data,
    /,
    *,
    model: AnyModel,
    out: FileOut,
    settings: Annotated[GenerationSettings | None, Flat] = None,
    reading: Reading = None,
) -> Outcome:
    return Outcome(api.make_pairs(data, model, out, settings, reading), partial(display.written, out=out))


def dpo(
    data: Data,
    /,
    *,
    model: Model,
    out: RunOut = None,
    settings: Annotated[DpoSettings | None, Flat] = None,
    dry: Dry = None,
    reading: Reading = None,
) -> Outcome:
    return Outcome(api.dpo(data, model, out, settings, reading, dry), display.training)
