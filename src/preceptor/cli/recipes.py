"""The commands that run a recipe and build pairs."""

from functools import partial
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from preceptor import api
from preceptor.cli import display
from preceptor.cli.arguments import AnyModel, Data, Dry, FileOut, Flat, Reading
from preceptor.cli.terminal import Outcome
from preceptor.core.settings import Precision
from preceptor.recipes.recipe import bundled_recipes, load_recipe
from preceptor.train.pair_settings import PairSettings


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
    return Outcome(summary, display.plan if dry and dry.dry_run else display.recipe)


def pairs(
    data: Data,
    /,
    *,
    model: AnyModel,
    out: FileOut,
    settings: Annotated[PairSettings | None, Flat] = None,
    reading: Reading = None,
) -> Outcome:
    return Outcome(api.make_pairs(data, model, out, settings, reading), partial(display.written, out=out))
