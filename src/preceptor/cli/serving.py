"""The commands that put a model to use: serve, chat, export and ui."""

import shlex
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from preceptor import api
from preceptor.cli.arguments import AnyModel, Flat, Model
from preceptor.cli.terminal import Outcome, say, warn
from preceptor.core.files import Json
from preceptor.core.replies import GenerationSettings
from preceptor.core.summaries import Export
from preceptor.exports.settings import ExportSettings
from preceptor.serve.settings import ServeSettings, UiAddress
from preceptor.triage.settings import DecideSettings


def serve(model: Model, /, *, settings: Annotated[ServeSettings | None, Flat] = None) -> Outcome:
    from preceptor.serve.start import serve_model

    ready = serve_model(model, settings or ServeSettings())
    return Outcome(ready.summary, _listening, ready.run)


def chat(
    model: AnyModel,
    /,
    *,
    system: Annotated[str | None, Parameter(help="System prompt, in place of the run's own.")] = None,
    settings: Annotated[GenerationSettings | None, Flat] = None,
) -> Outcome:
    from preceptor.cli.chat import HELP, Terminal

    terminal = Terminal(model, system, settings or GenerationSettings())
    return Outcome({"model": terminal.label}, lambda _: say(HELP), terminal.converse)


def export(
    run: Model,
    /,
    *,
    out: Annotated[
        Path | None, Parameter(help="The folder to write. Default: RUN-export, beside the run.")
    ] = None,
    settings: Annotated[ExportSettings | None, Flat] = None,
) -> Outcome:
    return Outcome(api.export(run, out, settings), _exported)


def ui(
    folder: Annotated[Path, Parameter(help="The folder that holds the sheets, runs and studies.")] = Path(
        "runs"
    ),
    /,
    *,
    model: Annotated[
        list[str] | None, Parameter(help="A further model to offer for training and comparing; repeatable.")
    ] = None,
    scenarios: Annotated[
        list[str] | None, Parameter(help="Scenarios for the triage console; repeatable.")
    ] = None,
    examples: Annotated[
        list[str] | None, Parameter(help="Labelled scenarios that calibrate its scores.")
    ] = None,
    attributes: Annotated[str | None, Parameter(help="A YAML file that defines your own attributes.")] = None,
    judge: Annotated[str | None, Parameter(help="The console's judge, in place of the default.")] = None,
    entailment_model: Annotated[str | None, Parameter(help="An entailment model as that judge.")] = None,
    address: Annotated[UiAddress | None, Flat] = None,
) -> Outcome:
    from preceptor.ui.apps import serve_ui

    given = {
        "examples": examples,
        "attributes": attributes,
        "judge": judge,
        "entailment_model": entailment_model,
    }
    triage = DecideSettings.parse({key: value for key, value in given.items() if value}, "ui")
    ready = serve_ui(folder, model or (), scenarios or (), triage, address or UiAddress())
    return Outcome(ready.summary, _listening, ready.run)


def _listening(summary: Json) -> None:
    model = f"{summary['model']} is" if "model" in summary else "Preceptor is"
    say(f"{model} at {summary['url']}")
    if summary["needs_key"]:
        say("Clients need the key in PRECEPTOR_API_KEY; in a browser, add ?key=KEY once.")
    say("Ctrl-C stops the server.")


def _exported(returned: Json) -> None:
    summary = Export.parse(returned)
    for line in summary.audit:
        say(line)
    warn(summary.warnings)
    say(f"Wrote {summary.export}.")
    if summary.gguf:
        say(f"Run it with: llama-server --model {shlex.quote(summary.gguf)}")
    if summary.ollama:
        say(f"Or with: ollama run {summary.ollama}")
    if not summary.gguf:
        say("For llama.cpp or Ollama, repeat this with --gguf q8_0 or --ollama NAME.")
