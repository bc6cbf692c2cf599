"""Dividing a recipe's data once, so that its test rows are new to every stage and to the starting model."""

import logging
from collections import Counter
from dataclasses import replace

from preceptor.core.errors import UsageError
from preceptor.core.task_spec import TaskSpec
from preceptor.data.corpus import HELD_OUT
from preceptor.data.load import load_data
from preceptor.data.records import Chat, Choice, Dataset
from preceptor.data.settings import Purpose
from preceptor.data.splits import rows_for, split, unrelated
from preceptor.evaluate.tasks import task_named, with_task
from preceptor.privacy.history import History, incomplete_history
from preceptor.recipes.earlier_splits import earlier_homes
from preceptor.recipes.recipe import Recipe

log = logging.getLogger(__name__)
NOT_NEW = "of a test patient, but also trained on"


def read_pool(recipe: Recipe, trained: TaskSpec | None) -> Dataset | None:
    """The data that is to be split, with its task named once for every stage."""
    settings = recipe.settings
    if not recipe.split:
        return None
    if settings.data is None:
        raise UsageError(f"The recipe {recipe.name} needs your data: add --data FILE.")
    pool = load_data(settings.data, settings, Purpose.TRAIN, seed=settings.seed, trained=trained)
    if pool.kind != Chat.kind:
        return replace(pool, unsampled=())
    # Labels and schemas are left to the stages, which see no test row and nothing unscrubbed.
    settled = with_task(pool, trained, learning=True)
    return replace(settled, task=pool.task.model_copy(update={"name": settled.task.name}), unsampled=())


def split_data(recipe: Recipe, pool: Dataset | None, history: History) -> dict[str, Dataset]:
    """Where the data has a test split of its own, `test` comes from that and the other parts from train."""
    settings, sizes = recipe.settings, dict(recipe.split)
    if pool is None or settings.data is None:
        return {}
    parts = {}
    if pool.split == "train" and "test" in sizes:
        kind = Choice.kind if pool.kind == Choice.kind else Chat.kind
        test = load_data(
            settings.data,
            settings.model_copy(update={"kind": kind}),
            Purpose.TEST,
            seed=settings.seed,
            trained=pool.task,
        )
        if test.split in ("test", "validation"):
            size = sizes.pop("test")
            # A share is of data that has no test split; here that choice has been made.
            known = _trained_on(test, history)
            chosen = split(
                test.records,
                {"test": size if size and size >= 1 else None},
                settings.seed,
                known,
                _strata(test, pool),
            )
            skipped = test.skipped + Counter({"trained on by the starting model": len(known)})
            parts["test"] = replace(
                test, records=chosen["test"], skipped=skipped, task=pool.task, unsampled=()
            )
            apart = unrelated(pool.records, test.records)
            skipped = pool.skipped + Counter({HELD_OUT: len(pool.records) - len(apart)})
            pool = replace(pool, records=apart, skipped=skipped)
    # The test rows are dealt first, so that they stay the same when another part is resized.
    order = dict(sorted(sizes.items(), key=lambda entry: entry[0] != "test"))
    known = _trained_on(pool, history) if "test" in sizes else set()
    dealt = split(
        pool.records, order, settings.seed, known, _strata(pool, pool), earlier_homes(recipe, pool.records)
    )
    skipped = pool.skipped
    if None in sizes.values():
        skipped += Counter({NOT_NEW: len(pool.records) - sum(map(len, dealt.values()))})
    if known and len(dealt["test"]) < rows_for(sizes["test"] or 0, len(pool.records)):
        log.warning(
            "Only %d rows are of patients new to the model, so those are the test.", len(dealt["test"])
        )
    for name, records in dealt.items():
        # Rows that belong to no part are counted once.
        parts[name] = replace(
            pool, records=records, split=name, skipped=skipped if name == list(order)[-1] else Counter()
        )
    return parts


def _strata(dataset: Dataset, pool: Dataset) -> list[str]:
    return list(map(task_named(pool.task.name).stratum, dataset.records)) if pool.task.name else []


def _trained_on(dataset: Dataset, history: History) -> set[int]:
    found = history.unfit_for_test(dataset.records)
    if not found.is_complete:
        log.warning("%s", incomplete_history("the starting model"))
    marks = zip(found.seen, found.same_patient, strict=True)
    return {index for index, (seen, same_patient) in enumerate(marks) if seen or same_patient}
