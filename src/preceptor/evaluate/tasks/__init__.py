"""Every task. Where the user names none, the last one that suits the data is taken."""

from typing import Any

from preceptor.core.errors import UsageError, choices
from preceptor.core.results import Detail
from preceptor.data.records import Dataset
from preceptor.evaluate.tasks.exam import Exam
from preceptor.evaluate.tasks.open_ended import OpenEnded
from preceptor.evaluate.tasks.perplexity import Perplexity
from preceptor.evaluate.tasks.task import Task

TaskType = type[Task[Any]]
TASKS: list[TaskType] = [Exam, OpenEnded, Perplexity]


def task_for(dataset: Dataset, name: str | None) -> TaskType:
    if name is None:
        return next(task for task in reversed(TASKS) if task.suits(dataset))
    named = {task.name: task for task in TASKS}
    if name not in named:
        raise UsageError(f"There is no task '{name}'. {choices(name, named)}")
    if named[name].kind != dataset.kind:
        raise UsageError(
            f"--task {name} needs {named[name].kind} records, and {dataset.name} holds {dataset.kind}."
        )
    return named[name]


def task_of(detail: Detail) -> TaskType | None:
    """The task behind stored results. None for triage, and for one that is no longer known."""
    if detail.task is None:
        return next((task for task in TASKS if task.kind == detail.kind), None)
    return next((task for task in TASKS if task.name == detail.task), None)
