"""`run --dry-run`: what each stage of a recipe would take."""

from preceptor.core.errors import ModelUnavailable
from preceptor.core.summaries import Forecast
from preceptor.data.records import Chat, Dataset, Preference, message
from preceptor.evaluate.tasks import with_task
from preceptor.recipes.inputs import RecipeData
from preceptor.recipes.recipe import Recipe
from preceptor.recipes.stages import Stage
from preceptor.train.settings import DryRun
from preceptor.train.training import forecaster


def forecasts(
    recipe: Recipe, model: str, data: RecipeData, dry: DryRun
) -> tuple[dict[str, Forecast], list[str]]:
    """The forecast of each training stage, by name, and any reason why there is none."""
    found = {}
    for stage in recipe.stages:
        if stage.kind.method is None:
            continue
        method = stage.kind.method(stage.settings)
        try:
            estimator = forecaster(model, method.settings, dry)
        except ModelUnavailable as reason:
            return {}, [f"Tokens and memory were not estimated. {reason}"]
        dataset = _expected(stage, data) if stage.kind.reads == "records" else None
        if dataset and dataset.kind == Chat.kind:
            dataset = with_task(dataset, learning=True)
        found[stage.name] = method.forecast(dataset, estimator) if dataset else estimator.of_unknown_data()
    return found, []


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
