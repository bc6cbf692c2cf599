"""`run --dry-run`: what each stage of a recipe would take."""

from dataclasses import replace

from preceptor.data.load import combine
from preceptor.data.records import Chat, Dataset, Preference, message
from preceptor.errors import ModelUnavailable
from preceptor.files import Json
from preceptor.pipeline.inputs import RecipeData
from preceptor.pipeline.recipe import Recipe, Stage
from preceptor.train.settings import DpoSettings, DryRun, TrainSettings
from preceptor.train.stages import forecaster, sft_records


def forecasts(recipe: Recipe, model: str, data: RecipeData, dry: DryRun) -> Json:
    """The forecast of each training stage, by name, and any reason why there is none."""
    found = {}
    try:
        for stage in recipe.stages:
            if isinstance(stage.settings, TrainSettings):
                estimator = forecaster(model, stage.settings, dry)
                known = (
                    []
                    if stage.kind == "pretrain"
                    else [_data(recipe, stage, name, data) for name in stage.data]
                )
                if known and all(known):
                    dataset = combine(list(filter(None, known)))
                    is_dpo = isinstance(stage.settings, DpoSettings)
                    records = dataset.of(Preference, "dpo") if is_dpo else sft_records(dataset)
                    found[stage.name] = estimator.of_records(dataset, records)
                else:
                    found[stage.name] = estimator.of_unknown_data()
    except ModelUnavailable as reason:
        return {"forecasts": {}, "warnings": [f"Tokens and memory were not estimated. {reason}"]}
    return {"forecasts": found, "warnings": []}


def _data(recipe: Recipe, stage: Stage, name: str, data: RecipeData) -> Dataset | None:
    """For pairs that are yet to be made, each rejected answer is taken to be as long as the chosen one."""
    maker = next((each for each in recipe.stages if each.kind == "pairs" and each.name == name), None)
    if maker is None:
        return data.known(stage, name)
    asked = [data.known(maker, each) for each in maker.data]
    if not all(asked):
        return None
    dataset = combine(list(filter(None, asked)))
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
    return replace(dataset, records=pairs)
