"""`run --dry-run`: what each stage of a recipe would take."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from preceptor.core.errors import ModelUnavailable
from preceptor.core.summaries import Forecast
from preceptor.core.task_spec import TEXT
from preceptor.data.records import Chat, Dataset, Preference, message
from preceptor.data.texts import texts_of
from preceptor.evaluate.tasks import with_task
from preceptor.recipes.advice import advising
from preceptor.recipes.inputs import RecipeData
from preceptor.recipes.recipe import Recipe
from preceptor.recipes.stages import Stage
from preceptor.train.settings import DryRun
from preceptor.train.training import forecaster

if TYPE_CHECKING:
    from preceptor.train.forecast import Forecaster


# Writing a token, in a batch, costs as much as reading this many.
WRITING_COST = 5
CHARACTERS_PER_TOKEN, SECONDS_TO_LOAD = 4, 4
# What checking the facts of a short answer takes.
OPERATIONS_TO_CHECK = 3e11


@dataclass
class Plan:
    # Of each training stage, by name.
    forecasts: dict[str, Forecast] = field(default_factory=dict)
    seconds: float | None = None
    warnings: list[str] = field(default_factory=list)
    answer_form: str | None = None


def plan(recipe: Recipe, model: str, data: RecipeData, dry: DryRun) -> Plan:
    found, estimator = Plan(), None
    for stage in recipe.stages:
        if stage.kind.method is None:
            continue
        method = stage.kind.method(stage.settings)
        try:
            estimator = forecaster(model, method.settings, dry)
        except ModelUnavailable as reason:
            return Plan(warnings=[f"Tokens and memory were not estimated. {reason}"])
        dataset = _expected(stage, data) if stage.kind.reads == "records" else None
        if dataset and dataset.kind == Chat.kind:
            dataset = with_task(dataset, learning=True)
            found.answer_form = dataset.task.answer_form(most_labels=40)
        with advising(stage):
            forecast = method.forecast(dataset, estimator) if dataset else estimator.of_unknown_data()
        found.forecasts[stage.name] = forecast
    training = [each.expected_seconds for each in found.forecasts.values()]
    if estimator and None not in training and all(stage.kind.reads == "records" for stage in recipe.stages):
        answering = (_answering(stage, data, estimator) for stage in recipe.stages if not stage.kind.method)
        loading = SECONDS_TO_LOAD * sum(len(stage.models) for stage in recipe.stages)
        found.seconds = round(sum(filter(None, training)) + sum(answering) + loading)
    return found


def _answering(stage: Stage, data: RecipeData, estimator: Forecaster) -> float:
    """Each answer is taken to be as long as its reference."""
    dataset = _expected(stage, data)
    if not (dataset and estimator.seconds_per_token and estimator.speed):
        return 0
    read = sum(len(text) for record in dataset.records for text in texts_of(record.content()))
    written = sum(len(each.reference or "") for each in dataset.records if isinstance(each, Chat))
    seconds = (read + WRITING_COST * written) / CHARACTERS_PER_TOKEN * estimator.seconds_per_token
    if dataset.task.name == TEXT:
        seconds += len(dataset.records) * OPERATIONS_TO_CHECK / estimator.speed
    return float(seconds * len(stage.models) * getattr(stage.settings, "samples", 1))


def _expected(stage: Stage, data: RecipeData) -> Dataset | None:
    """A stage's data, or None if too little is known of what an earlier stage will write."""
    datasets = []
    for name in stage.data:
        writer = data.writer(stage, name)
        if writer and writer.kind.writes == "pairs":
            asked = _expected(writer, data)
            dataset = asked and _as_pairs(asked)
        else:
            dataset = data.known(stage, name)
        if dataset is None:
            return None
        datasets.append(dataset)
    return data.joined(stage, datasets)


def _as_pairs(dataset: Dataset) -> Dataset:
    """Each rejected answer is taken to be as long as the chosen one."""
    if dataset.kind == Preference.kind:
        return dataset
    pairs = [
        Preference(
            id=chat.id,
            group=chat.group,
            prompt=chat.prompt,
            chosen=chat.messages[-1:],
            rejected=(message("assistant", f"No. {chat.reference}"),),
        )
        for chat in dataset.of(Chat, "pairs")
    ]
    return dataset.having(pairs)
