"""Recipes: reading the YAML, applying `--set`, and checking every stage before any of them runs."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import Field

from preceptor.curate.settings import CurateSettings
from preceptor.data.settings import DataSettings
from preceptor.data.yaml_text import read_yaml
from preceptor.errors import UsageError, choices
from preceptor.evaluate.settings import EvalSettings
from preceptor.replies import GenerationSettings
from preceptor.settings import Precision, Settings, listed
from preceptor.train.settings import DpoSettings, PretrainSettings, TrainSettings
from preceptor.triage.settings import SweepSettings

BUNDLED = Path(__file__).parent.parent / "recipes"
BASE = "base"
STAGE_SETTINGS: dict[str, type[Settings]] = {
    "curate": CurateSettings,
    "pretrain": PretrainSettings,
    "sft": TrainSettings,
    "pairs": GenerationSettings,
    "dpo": DpoSettings,
    "control": TrainSettings,
    "eval": EvalSettings,
    "triage": SweepSettings,
}
# The stages that later ones build on. A control is trained too, but only to be compared.
TRAINING = ("pretrain", "sft", "dpo")
STAGE_SPLITS = {"sft": "train", "pairs": "pair", "eval": "test"}
RESERVED_NAMES = (BASE, "data", "split", "items", "unfinished", "scrubbed", *STAGE_SPLITS.values())


class RecipeSettings(DataSettings):
    description: str = ""
    model: str | None = Field(
        None, description="The model to start from. Default: one that suits the hardware."
    )
    data: str | None = Field(None, description="The data to split.")
    seed: int = Field(
        0, ge=0, lt=2**32, description="Seed for the split, and for every stage without its own."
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
class Stage:
    kind: str
    name: str
    settings: Settings
    # Each is `base` or an earlier stage. Only `eval` has more than one.
    models: Sequence[str]
    # Each is a split, an earlier `pairs` stage, or any DATA.
    data: Sequence[str]


@dataclass(frozen=True)
class Recipe:
    name: str
    settings: RecipeSettings
    # Rows, a share, or None for the rest.
    split: dict[str, float | None]
    stages: Sequence[Stage]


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
    sections = {"": top, "split": split, **{name: values for name, (_, values) in written.items()}}
    for override in overrides:
        target, equals, value = override.partition("=")
        section, _, key = _key(target, keep_hyphens=True).rpartition(".")
        if not equals or not key:
            raise UsageError(f"--set {override}: write it as stage.key=value, such as sft.epochs=2.")
        if section not in sections:
            raise UsageError(
                f"--set {override}: there is no stage '{section}'. {choices(section, filter(None, sections))}"
            )
        sections[section][_key(key)] = value
    settings = RecipeSettings.parse({**top, **(given or {})}, str(recipe))
    stages: list[Stage] = []
    for name, (kind, values) in written.items():
        stages.append(_stage(kind, name, values, stages, settings, f"{recipe}, stage {name}"))
    return Recipe(path.stem, settings, _sizes(split, str(recipe)), stages)


def _key(name: str, keep_hyphens: bool = False) -> str:
    return name.strip().lower() if keep_hyphens else name.strip().lower().replace("-", "_")


def _mapping(value: object, where: str) -> dict[str, Any]:
    if value in ("", None):
        return {}
    if not isinstance(value, dict):
        raise UsageError(f"{where}: expected lines of the form `key: value`.")
    return {_key(str(key)): inner for key, inner in value.items() if inner not in ("", None)}


def _written_stages(entries: object, where: str) -> dict[str, tuple[str, dict[str, Any]]]:
    """Each stage's kind and values, by name. A kind that comes again is numbered: dpo, dpo2."""
    if not isinstance(entries, list) or not entries:
        raise UsageError(f"{where}: `stages` must be a list, with lines such as `- sft: {{epochs: 2}}`.")
    written: dict[str, tuple[str, dict[str, Any]]] = {}
    for number, entry in enumerate(entries, 1):
        entry = {entry: ""} if isinstance(entry, str) else entry
        if not isinstance(entry, dict) or len(entry) != 1:
            raise UsageError(
                f"{where}, stage {number}: write `- sft:` and indent its settings further below it."
            )
        ((kind, body),) = entry.items()
        if (kind := _key(str(kind))) not in STAGE_SETTINGS:
            raise UsageError(
                f"{where}, stage {number}: there is no stage '{kind}'. {choices(kind, STAGE_SETTINGS)}"
            )
        values = _mapping(body, f"{where}, stage {number}")
        earlier = sum(other == kind for other, _ in written.values())
        name = values.pop("name", f"{kind}{earlier + 1}" if earlier else kind)
        if (
            not isinstance(name, str)
            or not re.fullmatch(r"[\w-]+", name)
            or name.lower() in (*written, *RESERVED_NAMES)
        ):
            raise UsageError(
                f"{where}, stage {number}: give it another `name`, of letters, digits and hyphens."
            )
        written[name.lower()] = kind, values
    return written


def _stage(
    kind: str, name: str, values: dict[str, Any], earlier: list[Stage], recipe: RecipeSettings, where: str
) -> Stage:
    def latest(*kinds: str) -> Stage | None:
        return next((stage for stage in reversed(earlier) if stage.kind in kinds), None)

    models, data = _names(values.pop("model", []), where), _names(values.pop("data", []), where)
    shared = {"seed": recipe.seed, "quantize": bool(recipe.quantize), "precision": recipe.precision}
    inherited: dict[str, Any] = {} if kind == "curate" else shared
    if kind == "control":
        # The same start, pairs and settings as the DPO stage: only the objective differs.
        if not (dpo := latest("dpo")) or not isinstance(dpo.settings, DpoSettings):
            raise UsageError(f"{where}: a control must come after a dpo stage.")
        inherited = {key: getattr(dpo.settings, key) for key in TrainSettings.model_fields}
        inherited |= {"lr": dpo.settings.learning_rate, "dropout": 0}
        models, data = models or list(dpo.models), data or list(dpo.data)
    elif kind == "dpo" and not data:
        data = [pairs.name if (pairs := latest("pairs")) else STAGE_SPLITS["pairs"]]
    elif kind not in STAGE_SPLITS and not data:
        curated = latest("curate") if kind == "pretrain" else None
        if not (curated or recipe.data):
            raise UsageError(f"{where}: give this stage its `data`, or the recipe --data.")
        data = [curated.name if curated else str(recipe.data)]
    arms = [BASE]
    for stage in earlier:
        # A control stands before its DPO stage, so that the comparison reads "dpo against control".
        if stage.kind in (*TRAINING, "control"):
            arms.insert(len(arms) - (stage.kind == "control"), stage.name)
    parent = latest(*TRAINING)
    models = [model.lower() for model in models] or (
        arms if kind == "eval" else [parent.name if parent else BASE]
    )
    for model in models:
        if model not in arms:
            raise UsageError(f"{where}: `model` must be base or an earlier stage. {choices(model, arms)}")
    if kind != "eval" and len(models) > 1:
        raise UsageError(f"{where}: only eval takes several models.")
    settings = STAGE_SETTINGS[kind].parse({**inherited, **values}, where)
    return Stage(kind, name, settings, models, data or [STAGE_SPLITS[kind]])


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
