"""Recipes: reading the YAML, applying `--set`, and checking every stage before any of them runs."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pydantic import Field

from preceptor.core.errors import UsageError, choices
from preceptor.core.settings import Precision, listed
from preceptor.curate.settings import CurateSettings
from preceptor.data.settings import DataSettings
from preceptor.data.yaml_text import read_yaml
from preceptor.recipes.stages import PAIR, TEST, TRAIN, Stage, StageKind, stage_kinds
from preceptor.train.settings import LoopSettings

BUNDLED = Path(__file__).with_name("bundled")
BASE = "base"
RESERVED_NAMES = (BASE, "data", "split", "items", "unfinished", "scrubbed", TRAIN, PAIR, TEST)


class RecipeSettings(DataSettings):
    description: str = ""
    model: str | None = Field(
        None, description="The model to start from. Default: one that suits the hardware."
    )
    data: str | None = Field(None, description="The data to split.")
    seed: int = Field(
        0, ge=0, lt=2**32, description="Seed for the split, and for every stage without its own."
    )
    seeds: int = Field(
        1, gt=0, le=20, description="Times to train, so that comparisons cover the luck of it."
    )
    quantize: bool | None = Field(
        None, description="Use 4-bit weights in every stage that does not say otherwise."
    )
    precision: Precision = Field("auto", description="The number format of every stage without its own.")
    scrub: bool = Field(False, description="Replace the identifiers in your data before any stage sees it.")
    name_model: str = Field(
        CurateSettings.model_fields["name_model"].default, description="Finds people and places for scrub."
    )
    show: int = Field(0, ge=0, description="Test answers to print, before and after training.")


@dataclass(frozen=True)
class Recipe:
    name: str
    settings: RecipeSettings
    # Rows, a share, or None for the rest.
    split: dict[str, float | None]
    stages: Sequence[Stage]
    # What it becomes once its data turns out to be of one of these tasks.
    by_task: Mapping[str, Recipe] = field(default_factory=dict)


def bundled_recipes() -> dict[str, Path]:
    return {path.stem: path for path in sorted(BUNDLED.glob("*.yaml"))}


def load_recipe(
    recipe: str | Path, overrides: Sequence[str] = (), given: Mapping[str, Any] | None = None
) -> Recipe:
    """`overrides` are `stage.key=value` or `key=value`; `given` holds top-level settings from flags."""
    path = bundled_recipes().get(str(recipe).lower()) or Path(recipe)
    if not path.is_file():
        raise UsageError(f"There is no recipe '{recipe}'. {choices(str(recipe), bundled_recipes())}")
    documents = read_yaml(path, max_kilobytes=100)
    top = _mapping(documents[0] if len(documents) == 1 else documents, str(recipe))
    split = _mapping(top.pop("split", ""), f"{recipe}, split")
    written = _written_stages(top.pop("stages", None), str(recipe))
    by_task = _mapping(top.pop("by_task", ""), f"{recipe}, by_task")
    changes = _changes(overrides, ["", "split", *written])
    settings = RecipeSettings.parse({**top, **changes[""], **(given or {})}, str(recipe))

    def variant(body: object, place: str) -> Recipe:
        own = _mapping(body, place)
        without = _names(own.pop("without", []), place)
        for name in (*own, *without):
            if name not in (*written, *split):
                raise UsageError(f"{place}: there is no stage '{name}'. {choices(name, written)}")
        stages: list[Stage] = []
        for name, (kind, values) in written.items():
            where = f"{place}, stage {name}"
            values = _laid_over(
                _laid_over(values, _mapping(own.get(name), where), kind, where), changes[name], kind, where
            )
            if name not in without:
                stages.append(_stage(kind, name, values, stages, settings, where))
        sizes = {name: size for name, size in (split | changes["split"]).items() if name not in without}
        return Recipe(path.stem, settings, _sizes(sizes, place), stages)

    plain = variant(None, str(recipe))
    return replace(
        plain, by_task={task: variant(body, f"{recipe} for {task}") for task, body in by_task.items()}
    )


def _changes(overrides: Sequence[str], sections: Sequence[str]) -> dict[str, dict[str, Any]]:
    changes: dict[str, dict[str, Any]] = {section: {} for section in sections}
    for override in overrides:
        target, equals, value = override.partition("=")
        section, _, key = _key(target, keep_hyphens=True).rpartition(".")
        if not equals or not key:
            raise UsageError(f"--set {override}: write it as stage.key=value, such as sft.epochs=2.")
        if section not in sections:
            raise UsageError(
                f"--set {override}: there is no stage '{section}'. {choices(section, filter(None, sections))}"
            )
        changes[section][_key(key)] = value
    return changes


def _laid_over(under: dict[str, Any], over: dict[str, Any], kind: StageKind, where: str) -> dict[str, Any]:
    displaced = kind.settings_type.displaced_by(over, where)
    return {key: value for key, value in under.items() if key not in displaced} | over


def _key(name: str, keep_hyphens: bool = False) -> str:
    return name.strip().lower() if keep_hyphens else name.strip().lower().replace("-", "_")


def _mapping(value: object, where: str) -> dict[str, Any]:
    if value in ("", None):
        return {}
    if not isinstance(value, dict):
        raise UsageError(f"{where}: expected lines of the form `key: value`.")
    return {_key(str(key)): inner for key, inner in value.items() if inner not in ("", None)}


def _written_stages(entries: object, where: str) -> dict[str, tuple[StageKind, dict[str, Any]]]:
    """Each stage's kind and values, by name. A kind that comes again is numbered: dpo, dpo2."""
    if not isinstance(entries, list) or not entries:
        raise UsageError(f"{where}: `stages` must be a list, with lines such as `- sft: {{epochs: 2}}`.")
    kinds = stage_kinds()
    written: dict[str, tuple[StageKind, dict[str, Any]]] = {}
    for number, entry in enumerate(entries, 1):
        entry = {entry: ""} if isinstance(entry, str) else entry
        if not isinstance(entry, dict) or len(entry) != 1:
            raise UsageError(
                f"{where}, stage {number}: write `- sft:` and indent its settings further below it."
            )
        ((heading, body),) = entry.items()
        kind = _key(str(heading))
        if kind not in kinds:
            raise UsageError(f"{where}, stage {number}: there is no stage '{kind}'. {choices(kind, kinds)}")
        values = _mapping(body, f"{where}, stage {number}")
        earlier = sum(other.name == kind for other, _ in written.values())
        name = values.pop("name", f"{kind}{earlier + 1}" if earlier else kind)
        if (
            not isinstance(name, str)
            or not re.fullmatch(r"[\w-]+", name)
            or name.lower() in (*written, *RESERVED_NAMES)
        ):
            raise UsageError(
                f"{where}, stage {number}: give it another `name`, of letters, digits and hyphens."
            )
        written[name.lower()] = kinds[kind], values
    return written


def _stage(
    kind: StageKind,
    name: str,
    values: dict[str, Any],
    earlier: list[Stage],
    recipe: RecipeSettings,
    where: str,
) -> Stage:
    models, data = _names(values.pop("model", []), where), _names(values.pop("data", []), where)
    inherited: dict[str, Any] = {}
    if kind.controls:
        # The same start, data and settings: only the objective differs.
        controlled = _latest(earlier, kind.controls)
        if not controlled or not isinstance(controlled.settings, LoopSettings):
            raise UsageError(f"{where}: a control must come after a {kind.controls} stage.")
        inherited = {key: getattr(controlled.settings, key) for key in LoopSettings.model_fields}
        inherited["lr"] = controlled.settings.learning_rate
        models, data = models or list(controlled.models), data or list(controlled.data)
    elif kind.models != "none":
        inherited = {"seed": recipe.seed, "quantize": bool(recipe.quantize), "precision": recipe.precision}
    data = data or [_default_data(kind, earlier, recipe, where)]
    models = _checked_models(kind, [model.lower() for model in models], earlier, where)
    return Stage(
        kind, name, kind.settings_type.parse(_laid_over(inherited, values, kind, where), where), models, data
    )


def _latest(stages: Sequence[Stage], kind: str | None) -> Stage | None:
    return next((stage for stage in reversed(stages) if stage.kind.name == kind), None)


def _default_data(kind: StageKind, earlier: Sequence[Stage], recipe: RecipeSettings, where: str) -> str:
    writer = _latest(earlier, kind.follows)
    data = writer.name if writer else kind.split or recipe.data
    if not data:
        raise UsageError(f"{where}: give this stage its `data`, or the recipe --data.")
    return data


def _checked_models(kind: StageKind, named: list[str], earlier: Sequence[Stage], where: str) -> list[str]:
    arms, latest = [BASE], BASE
    for stage in earlier:
        if stage.kind.is_built_on:
            arms.append(stage.name)
            latest = stage.name
        elif stage.kind.controls:
            # It stands before the stage that it controls, so that the comparison reads "dpo against control".
            arms.insert(-1, stage.name)
    if kind.chooses:
        arms = [stage.name for stage in earlier if stage.kind.is_built_on]
        if not arms:
            raise UsageError(f"{where}: it chooses among trained stages, so it must come after them.")
    for model in named:
        if model not in arms:
            raise UsageError(f"{where}: `model` must be base or an earlier stage. {choices(model, arms)}")
    if kind.models == "all":
        return named or arms
    if len(named) > 1:
        raise UsageError(f"{where}: only eval takes several models.")
    return named or [latest]


def _names(value: object, where: str) -> list[str]:
    names = listed(value)
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise UsageError(f"{where}: `model` and `data` each take a name or a list of names.")
    return names


def _sizes(split: dict[str, Any], where: str) -> dict[str, float | None]:
    sizes: dict[str, float | None] = {}
    for name, size in split.items():
        number = (
            re.fullmatch(r"[1-9]\d{0,11}|0?\.\d*[1-9]\d*|([1-9]\d?) ?%", size)
            if isinstance(size, str)
            else None
        )
        if not re.fullmatch(r"\w+", name) or not (number or (size == "rest" and None not in sizes.values())):
            raise UsageError(
                f"{where}, split {name}: give rows (200), a share (0.2 or 20%), or, once, `rest`."
            )
        sizes[name] = None if number is None else int(number[1]) / 100 if number[1] else float(size)
    # Shares that add up to 1 could ask for a row too many once each is rounded.
    if (
        sizes
        and None not in sizes.values()
        and abs(sum(filter(None, sizes.values())) - 1) < 1e-9
        and len(sizes) > 1
    ):
        sizes[max(sizes, key=lambda name: sizes[name] or 0)] = None
    return sizes
