"""The commands. Each reads its data, calls one function, and says how to show what comes back."""

from functools import partial
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from preceptor import __version__
from preceptor.cli import display, serving, study, triage
from preceptor.cli.arguments import (
    AnyModel,
    Data,
    FileOut,
    Flat,
    Model,
    Reading,
    ReportOut,
    RunOut,
    require_jsonl,
)
from preceptor.cli.display import Outcome
from preceptor.curate.settings import CurateSettings
from preceptor.data.catalog import CATALOG
from preceptor.data.load import combine, load_data
from preceptor.data.records import Dataset
from preceptor.data.settings import DataSettings, Purpose
from preceptor.errors import UsageError
from preceptor.evaluate.settings import EvalSettings, ScoreSettings
from preceptor.files import as_jsonl, write_new
from preceptor.replies import GenerationSettings
from preceptor.train.settings import DpoSettings, PretrainSettings, TrainSettings

app = App(
    name="preceptor",
    help="Fine-tune, align and examine open language models on your own medical data.",
    help_epilogue="Every command takes `--json`: one JSON object on stdout, progress on stderr.",
    version=__version__,
    default_parameter=Parameter(negative=(), consume_multiple=False),
)
app.command(triage.app)
app.command(study.app)
app.command(serving.serve, sort_key=30)
app.command(serving.chat, sort_key=31)
app.command(serving.export, sort_key=32)
app.command(serving.ui, sort_key=33)


@app.command(sort_key=0)
def run(
    recipe: Annotated[
        str | None, Parameter(help="A bundled recipe's name or a YAML file. Without it, lists them.")
    ] = None,
    /,
    *,
    data: Annotated[str | None, Parameter(help="The data, in place of the recipe's.")] = None,
    model: Annotated[str | None, Parameter(help="The model to start from, in place of the recipe's.")] = None,
    out: Annotated[Path | None, Parameter(help="The run folder. Default: runs/RECIPE.")] = None,
    set_: Annotated[list[str] | None, Parameter(name="--set", help="stage.key=value; repeatable.")] = None,
    dry_run: Annotated[bool, Parameter(help="Check the recipe and the data, and show the plan.")] = False,
    reading: Reading = None,
) -> Outcome:
    """Run a recipe: split, fine-tune, build pairs, align, compare and report.

    `preceptor run tune --data messages.xlsx --prompt Message --answer Reply --group PatientID`
    """
    from preceptor.pipeline.recipe import bundled_recipes, load_recipe
    from preceptor.pipeline.run import run_recipe

    if recipe is None:
        listed = [
            {"name": name, "description": load_recipe(name).settings.description, "file": str(path)}
            for name, path in bundled_recipes().items()
        ]
        return Outcome({"recipes": listed}, display.listing)
    given = {"data": data, "model": model, **(reading.model_dump() if reading else {})}
    loaded = load_recipe(
        recipe, set_ or (), {key: value for key, value in given.items() if value is not None}
    )
    out = out or Path("runs") / loaded.name
    summary = run_recipe(loaded, out, dry_run)
    return Outcome(summary, partial(display.recipe, out=out, answers=loaded.settings.show))


@app.command(name="data", sort_key=1)
def inspect_data(
    data: Annotated[
        str | None, Parameter(help="A file, folder or catalog name. Without it, lists the catalog.")
    ] = None,
    /,
    *,
    out: Annotated[
        Path | None, Parameter(help="A JSONL file for the records.", validator=require_jsonl)
    ] = None,
    reading: Reading = None,
) -> Outcome:
    """Show what was read, as what, and what was skipped."""
    from preceptor.data.triage.attributes import Attributes
    from preceptor.data.triage.load import holds_scenarios, load_scenarios

    if data is None:
        entries = [
            {
                "name": name,
                "description": each.description,
                "splits": each.split_names,
                "licence": each.licence,
                "home": each.home,
            }
            for name, each in CATALOG.items()
        ]
        return Outcome({"catalog": entries}, display.listing)
    if holds_scenarios(data):
        read = load_scenarios([data], Attributes(), reading.limit if reading else None)
        if out:
            write_new(out, as_jsonl(probe.to_json() for probe in read.probes))
        return Outcome(read.summary(), partial(display.scenarios, read=read))
    dataset = load_data(data, reading)
    if out:
        write_new(out, as_jsonl(record.to_json() for record in dataset.records))
    return Outcome(dataset.summary(), partial(display.dataset, read=dataset))


@app.command(sort_key=2)
def curate(
    *data: Annotated[
        str, Parameter(help="A file, a folder or a catalog name; LABEL=DATA names it in the report.")
    ],
    out: Annotated[Path, Parameter(help="The folder for data/, rejects/ and report.html; allows resuming.")],
    settings: Annotated[CurateSettings | None, Flat] = None,
    reading: Reading = None,
) -> Outcome:
    """Turn documents or instruction data into a clean corpus, with every dropped row kept aside.

    `preceptor curate guidelines/ notes.jsonl.gz --out corpus --against pubmedqa --scrub`
    """
    from preceptor.pipeline import corpus

    return Outcome(corpus.curate(data, out, settings, reading), partial(display.curation, out=out))


@app.command(sort_key=3)
def pretrain(
    *data: Annotated[
        str, Parameter(help="Medical documents: a curated folder, DIR:SOURCE, a file or a folder.")
    ],
    model: Model,
    out: RunOut,
    settings: Annotated[PretrainSettings | None, Flat] = None,
    reading: Reading = None,
) -> Outcome:
    """Continue pre-training on documents, and measure what was learned and forgotten.

    `preceptor pretrain corpus --general web.jsonl --model HuggingFaceTB/SmolLM2-135M --out runs/pretrain`
    """
    from preceptor.train import stages

    return Outcome(
        stages.pretrain(data, model, out, settings or PretrainSettings(), reading), display.training
    )


@app.command(sort_key=4)
def sft(
    *data: Data,
    model: Model,
    out: RunOut,
    settings: Annotated[TrainSettings | None, Flat] = None,
    reading: Reading = None,
) -> Outcome:
    """Fine-tune a model on questions and answers, conversations or an exam."""
    from preceptor.train import stages

    settings = settings or TrainSettings()
    dataset = combine(_load_all(data, reading, Purpose.TRAIN, settings.seed))
    return Outcome(stages.sft(dataset, model, out, settings), display.training)


@app.command(sort_key=5)
def pairs(
    data: Data,
    /,
    *,
    model: AnyModel,
    out: FileOut,
    settings: Annotated[GenerationSettings | None, Flat] = None,
    reading: Reading = None,
) -> Outcome:
    """Pair the data's answers (chosen) with the model's own (rejected)."""
    from preceptor.train import stages

    settings = settings or GenerationSettings()
    dataset = load_data(data, reading, Purpose.TRAIN, seed=settings.seed)
    return Outcome(stages.pairs(dataset, model, out, settings), partial(display.written, out=out))


@app.command(sort_key=6)
def dpo(
    data: Data,
    /,
    *,
    model: Model,
    out: RunOut,
    settings: Annotated[DpoSettings | None, Flat] = None,
    reading: Reading = None,
) -> Outcome:
    """Align a model on preference pairs."""
    from preceptor.train import stages

    settings = settings or DpoSettings()
    dataset = load_data(data, reading, Purpose.TRAIN, seed=settings.seed)
    return Outcome(stages.dpo(dataset, model, out, settings), display.training)


@app.command(sort_key=7)
def generate(
    data: Data,
    /,
    *,
    model: AnyModel,
    out: FileOut,
    settings: Annotated[GenerationSettings | None, Flat] = None,
    reading: Reading = None,
) -> Outcome:
    """Write a model's answers to a file of questions."""
    from preceptor.model import answer

    settings = settings or GenerationSettings()
    dataset = load_data(data, reading, Purpose.ASK, seed=settings.seed)
    return Outcome(answer.generate(dataset, model, out, settings), partial(display.written, out=out))


@app.command(name="eval", sort_key=8)
def evaluate(
    *data: Data,
    model: Annotated[list[str], Parameter(help="A hub id, folder, run or URL; repeat it to compare models.")],
    out: ReportOut = None,
    settings: Annotated[EvalSettings | None, Flat] = None,
    reading: Reading = None,
) -> Outcome:
    """Examine models on exams, open-ended questions or text, and compare them.

    `preceptor eval pubmedqa medqa medmcqa --model BASE --model runs/dpo --out exam`
    """
    from preceptor.evaluate import stages

    settings = settings or EvalSettings()
    datasets = _load_all(data, reading, Purpose.TEST, settings.seed)
    return Outcome(stages.evaluate(datasets, model, out, settings), display.results)


@app.command(sort_key=9)
def score(
    file: Data,
    /,
    *,
    prediction: Annotated[str, Parameter(help="The column that holds the answers to judge.")],
    out: ReportOut = None,
    settings: Annotated[ScoreSettings | None, Flat] = None,
    reading: Reading = None,
) -> Outcome:
    """Judge answers that were written elsewhere."""
    from preceptor.evaluate import stages

    settings = settings or ScoreSettings()
    dataset = load_data(file, reading, Purpose.TEST, seed=settings.seed, prediction=prediction)
    return Outcome(stages.score(dataset, prediction, out, settings), display.results)


@app.command(sort_key=10)
def compare(
    *folders: Annotated[Path, Parameter(help="Folders that eval, score or run wrote.")], out: ReportOut = None
) -> Outcome:
    """Compare evaluations that were run separately, naming any difference in protocol."""
    from preceptor.evaluate import stages

    return Outcome(stages.compare(folders, out), display.results)


@app.command(sort_key=11)
def report(folder: Annotated[Path, Parameter(help="A folder that was given as --out.")], /) -> Outcome:
    """Write a run's report.html from its stored results."""
    from preceptor.report.page import write_report

    return Outcome({"report": str(write_report(folder))}, display.results)


def _load_all(
    data: tuple[str, ...], reading: DataSettings | None, purpose: Purpose, seed: int
) -> list[Dataset]:
    if not data:
        raise UsageError(
            "Name the data: a file, a folder or a catalog name. `preceptor data` lists the catalog."
        )
    return [load_data(each, reading, purpose, seed=seed) for each in data]
