"""A command for each training method, under the method's name."""

from collections.abc import Callable
from typing import Annotated

from cyclopts import Parameter

from preceptor import api
from preceptor.cli import display
from preceptor.cli.arguments import Dry, Flat, Model, Reading, RunOut
from preceptor.cli.terminal import Outcome
from preceptor.train.methods import METHODS
from preceptor.train.methods.method import MethodType


def __getattr__(name: str) -> Callable[..., Outcome]:
    for method in METHODS:
        if method.name == name:
            return _command(method)
    raise AttributeError(name)


def _command(method: MethodType) -> Callable[..., Outcome]:
    def command(
        *data: Annotated[str, Parameter(help=method.data_help)],
        model: Model,
        out: RunOut = None,
        settings: Annotated[method.settings_type | None, Flat] = None,  # type: ignore[name-defined]
        dry: Dry = None,
        reading: Reading = None,
    ) -> Outcome:
        summary = api.train_model(method.name, data, model, out, settings, reading, dry)
        return Outcome(summary, display.forecast if dry and dry.dry_run else display.training)

    return command
