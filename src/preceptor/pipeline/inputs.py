"""The data of a recipe: split once, and checked against every stage before any model loads."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from preceptor.data.catalog import CATALOG
from preceptor.data.corpus.sources import split_label
from preceptor.data.load import load_data
from preceptor.data.records import Chat, Choice, Dataset, Preference, Text
from preceptor.data.settings import DataSettings, Purpose
from preceptor.data.sources import locate
from preceptor.data.splits import split, unrelated
from preceptor.data.triage.attributes import Attributes
from preceptor.data.triage.load import load_scenarios
from preceptor.errors import UsageError
from preceptor.pipeline.recipe import STAGE_SPLITS, Recipe, Stage
from preceptor.triage.settings import SweepSettings

ACCEPTED_KINDS = {
    "sft": (Chat.kind, Choice.kind, Preference.kind),
    "control": (Chat.kind, Choice.kind, Preference.kind),
    "pairs": (Chat.kind, Preference.kind),
    "dpo": (Preference.kind,),
    "eval": (Chat.kind, Choice.kind, Preference.kind, Text.kind),
}


# These stages read their own data, which may be far larger than memory.
READ_BY_STAGE = ("curate", "pretrain", "triage")


def curated_by(recipe: Recipe, stage: Stage, name: str) -> bool:
    """Whether `name` is an earlier curate stage, or STAGE:SOURCE."""
    earlier = recipe.stages[: recipe.stages.index(stage)]
    return any(each.kind == "curate" and each.name == name.partition(":")[0] for each in earlier)


def _check_sources(recipe: Recipe, stage: Stage) -> None:
    """Nothing large is downloaded or read for this."""
    if isinstance(stage.settings, SweepSettings):
        load_scenarios([*stage.data, *stage.settings.examples], Attributes(stage.settings.attributes))
        return
    for name in (*stage.data, *getattr(stage.settings, "general", ())):
        data = split_label(name)[1]
        if not (
            curated_by(recipe, stage, name)
            or data.lower() in CATALOG
            or data.startswith("hf:")
            or Path(data).expanduser().exists()
        ):
            locate(data, Purpose.TRAIN)


def split_data(recipe: Recipe) -> dict[str, Dataset]:
    """Where the data has a test split of its own, `test` comes from that and the other parts from train."""
    settings, sizes = recipe.settings, dict(recipe.split)
    if not sizes:
        return {}
    if settings.data is None:
        raise UsageError(f"The recipe {recipe.name} needs your data: add --data FILE.")
    pool = load_data(settings.data, settings, Purpose.TRAIN, seed=settings.seed)
    parts = {}
    if pool.split == "train" and "test" in sizes:
        same_kind = settings.model_copy(
            update={"kind": Choice.kind if pool.kind == Choice.kind else Chat.kind}
        )
        test = load_data(settings.data, same_kind, Purpose.TEST, seed=settings.seed)
        if test.split in ("test", "validation"):
            size = sizes.pop("test")
            # A share is of data that has no test split; here that choice has been made.
            chosen = split(test.records, {"test": size if size and size >= 1 else None}, settings.seed)
            parts["test"] = test.having(chosen["test"])
            apart = unrelated(pool.records, test.records)
            pool.skipped.update(["related to a test row"] * (len(pool.records) - len(apart)))
            pool = pool.having(apart)
    # The test rows are dealt first, so that they stay the same when another part is resized.
    order = dict(sorted(sizes.items(), key=lambda entry: entry[0] != "test"))
    for name, records in split(pool.records, order, settings.seed).items():
        # Rows that could not be read belong to no part, and are counted once.
        skipped = pool.skipped if name == list(order)[-1] else Counter[str]()
        parts[name] = replace(pool, records=records, split=name, skipped=skipped)
    return parts


def stage_data(recipe: Recipe, parts: dict[str, Dataset]) -> dict[tuple[str, str], Dataset]:
    """The data set for each (stage, data name), except the pairs that an earlier stage has yet to write."""
    found, written = {}, set()
    if recipe.settings.scrub and not parts:
        raise UsageError(
            "--scrub works on a recipe's splits, and this one has none. Use --set CURATE_STAGE.scrub=true."
        )
    for stage in recipe.stages:
        if stage.kind in READ_BY_STAGE:
            _check_sources(recipe, stage)
            continue
        for name in stage.data:
            if curated_by(recipe, stage, name):
                continue
            if name in written:
                kind = Preference.kind
            elif name == "test" and stage.kind != "eval":
                raise UsageError(f"Stage {stage.name} would learn from the test split. Give it other data.")
            elif name in STAGE_SPLITS.values() and name not in parts:
                raise UsageError(f"Stage {stage.name} needs a split named {name}. Add it under `split`.")
            else:
                purpose = Purpose.TEST if stage.kind == "eval" else Purpose.TRAIN
                reading = DataSettings(system=recipe.settings.system, limit=recipe.settings.limit)
                dataset = parts.get(name) or load_data(name, reading, purpose, seed=recipe.settings.seed)
                found[stage.name, name], kind = dataset, dataset.kind
            if kind not in ACCEPTED_KINDS[stage.kind]:
                raise UsageError(f"Stage {stage.name} cannot use {name}, which holds {kind} records.")
        if stage.kind == "pairs":
            written.add(stage.name)
    return found
