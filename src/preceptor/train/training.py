"""The one way into training, for commands, Python calls and recipes."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from preceptor.core.errors import UsageError
from preceptor.core.summaries import Forecast, TrainingSummary
from preceptor.data.supply import Supply
from preceptor.model.source import ModelSource, find_model, remembered_task
from preceptor.train.launch import launch
from preceptor.train.methods.method import Method
from preceptor.train.settings import DryRun, LoopSettings

if TYPE_CHECKING:
    from preceptor.train.forecast import Forecaster


def train[DataT](method: Method[Any, DataT], supply: Supply, model: str | Path, out: Path) -> TrainingSummary:
    data = _read(method, supply, model)
    source = method.starting_model(_trainable(model, method.settings), data)
    request = {"model": source.identity(), **method.request(data)}
    summary = launch(
        partial(method.fit, source=source, data=data), out, method.name, request, method.settings
    )
    return method.for_user(summary, data)


def forecast(method: Method[Any, Any], supply: Supply, model: str | Path, machine: DryRun) -> Forecast:
    data = _read(method, supply, model)
    return method.forecast(data, forecaster(model, method.settings, machine))


def forecaster(model: str | Path, settings: LoopSettings, machine: DryRun) -> Forecaster:
    source = _trainable(model, settings)
    # Importing torch takes seconds, so it waits until everything that can be checked has been.
    from preceptor.train.forecast import Forecaster

    return Forecaster(source, settings, machine)


def _read[DataT](method: Method[Any, DataT], supply: Supply, model: str | Path) -> DataT:
    if not method.takes:
        # Going through a corpus may take minutes, and a mistyped model should not wait for that.
        _trainable(model, method.settings)
    return method.read(supply, remembered_task(model))


def _trainable(model: str | Path, settings: LoopSettings) -> ModelSource:
    source = find_model(model, settings.quantize, settings.precision)
    if source.weights and source.quantize and (settings.full or settings.shard):
        flag = "--full" if settings.full else "--shard"
        raise UsageError(
            f"{model} was trained on 4-bit weights, which {flag} cannot work on. Leave out {flag}."
        )
    return source
