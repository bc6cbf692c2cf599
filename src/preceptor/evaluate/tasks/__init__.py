"""Every task. Where the user names none and no run remembers one, the last that suits the data is taken."""

import logging
from dataclasses import replace
from typing import Any

from preceptor.core.errors import UsageError, choices
from preceptor.core.results import Detail
from preceptor.core.task_spec import JSON, LABEL, TaskSpec
from preceptor.data.records import Chat, Dataset
from preceptor.evaluate.tasks.exam import Exam
from preceptor.evaluate.tasks.extraction import Extraction
from preceptor.evaluate.tasks.labelling import Labelling
from preceptor.evaluate.tasks.open_ended import OpenEnded
from preceptor.evaluate.tasks.perplexity import Perplexity
from preceptor.evaluate.tasks.task import Task

log = logging.getLogger(__name__)
TaskType = type[Task[Any]]
TASKS: list[TaskType] = [Exam, OpenEnded, Perplexity, Labelling, Extraction]


def task_named(name: str | None) -> TaskType:
    named = {task.name: task for task in TASKS}
    if name not in named:
        raise UsageError(f"There is no task '{name}'. {choices(str(name), named)}")
    return named[name]


def task_for(dataset: Dataset, trained: TaskSpec | None = None) -> TaskType:
    """`trained` is the task of a model that the data is for."""
    given = dataset.task
    if given.name:
        task = task_named(given.name)
        if task.kind != dataset.kind:
            raise UsageError(
                f"--task {task.name} needs {task.kind} records, and {dataset.name} holds {dataset.kind}."
            )
    elif (
        trained
        and dataset.kind == Chat.kind
        and given.json_schema is None
        and task_named(trained.name).fits(dataset, trained)
    ):
        task = task_named(trained.name)
    else:
        task = _inferred(dataset)
    for flag, value, needed in (("--schema", given.json_schema, JSON), ("--accuracy", given.accuracy, LABEL)):
        if value is not None and task.name != needed:
            raise UsageError(f"{flag} is for the task {needed}, and that of {dataset.name} is {task.name}.")
    return task


def with_task(dataset: Dataset, trained: TaskSpec | None = None, learning: bool = False) -> Dataset:
    """With its task settled and stated, and without the rows whose answers do not have that task's form."""
    task = task_for(dataset, trained)
    trained = trained if trained and trained.name == task.name and task.fits(dataset, trained) else None
    inputs = dataset.task.inputs or (trained and trained.inputs)
    named = replace(dataset, task=dataset.task.model_copy(update={"name": task.name, "inputs": inputs}))
    if learning and task is not _inferred(dataset):
        named.task.is_chosen = True
    settled = task.settled(named, trained, learning)
    if settled.kind == Chat.kind:
        log.info(
            "Task: %s.%s", settled.task.statement(), "" if dataset.task.name else " --task names another."
        )
    return settled


def _inferred(dataset: Dataset) -> TaskType:
    return next(task for task in reversed(TASKS) if task.suits(dataset))


def task_of(detail: Detail) -> TaskType | None:
    """The task behind stored results. None for triage, and for one that is no longer known."""
    if detail.task is None:
        return next((task for task in TASKS if task.kind == detail.kind), None)
    return next((task for task in TASKS if task.name == detail.task), None)
