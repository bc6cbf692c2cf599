"""One call for each stage. The commands call these, and each returns what its command prints with --json.

Data is a path, a catalog name or a `Dataset`; a model is a hub id, a folder, a run or, for inference, a URL.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from preceptor.core.errors import PreceptorError, UsageError
from preceptor.core.files import Json
from preceptor.core.replies import GenerationSettings
from preceptor.core.stored import Stored
from preceptor.curate.settings import CurateSettings
from preceptor.data.load import load_data
from preceptor.data.read.formats import SHEETS
from preceptor.data.records import Dataset
from preceptor.data.settings import DataSettings, Purpose
from preceptor.data.supply import NamedData
from preceptor.evaluate.settings import EvalSettings, ScoreSettings
from preceptor.exports.settings import ExportSettings
from preceptor.model.source import remembered_task
from preceptor.privacy.settings import AuditSettings
from preceptor.recipes.recipe import load_recipe
from preceptor.report.settings import CardSettings
from preceptor.study.settings import StudySettings
from preceptor.train import training
from preceptor.train.methods import method_named
from preceptor.train.methods.dpo import DpoSettings
from preceptor.train.methods.kto import KtoSettings
from preceptor.train.methods.pretrain import PretrainSettings
from preceptor.train.methods.sft import TrainSettings
from preceptor.train.pair_settings import PairSettings
from preceptor.train.settings import DryRun, LoopSettings
from preceptor.triage.settings import DecideSettings, SweepSettings, TagSettings

__all__ = [
    "AuditSettings",
    "CardSettings",
    "CurateSettings",
    "DataSettings",
    "Dataset",
    "DecideSettings",
    "DpoSettings",
    "DryRun",
    "EvalSettings",
    "ExportSettings",
    "GenerationSettings",
    "KtoSettings",
    "PairSettings",
    "PreceptorError",
    "PretrainSettings",
    "ScoreSettings",
    "StudySettings",
    "SweepSettings",
    "TagSettings",
    "TrainSettings",
    "UsageError",
    "audit",
    "compare",
    "create_study",
    "curate_corpus",
    "dpo",
    "examine",
    "export",
    "generate",
    "kto",
    "make_pairs",
    "pretrain",
    "read_data",
    "run_recipe",
    "score",
    "sft",
    "study_pairs",
    "study_results",
    "study_verdicts",
    "train_model",
    "triage_decide",
    "triage_eval",
    "triage_fit",
    "triage_tag",
    "write_card",
    "write_report",
]

Place = str | Path
Places = Place | Sequence[Place]
Data = Place | Dataset


def run_recipe(
    recipe: Place,
    out: Place | None = None,
    *,
    data: Place | None = None,
    model: Place | None = None,
    overrides: Sequence[str] = (),
    reading: DataSettings | None = None,
    dry: DryRun | None = None,
) -> Json:
    """Run a bundled recipe or a YAML file. An override is `stage.key=value`."""
    from preceptor.recipes import runner

    given = {
        "data": data and str(data),
        "model": model and str(model),
        **(reading.model_dump() if reading else {}),
    }
    loaded = load_recipe(recipe, overrides, {key: value for key, value in given.items() if value is not None})
    return runner.run_recipe(loaded, _path(out) or Path("runs", loaded.name), dry).to_json()


def read_data(data: Place, reading: DataSettings | None = None) -> Dataset:
    """The records of a file, a folder or a catalog name, with a count of the rows that were skipped."""
    return load_data(data, reading)


def curate_corpus(
    data: Places, out: Place, settings: CurateSettings | None = None, reading: DataSettings | None = None
) -> Json:
    """Clean documents or instruction data into `out/data`, and keep the dropped rows in `out/rejects`."""
    from preceptor.curate import curation

    return _reported(curation.curate(_several(data), Path(out), settings, reading), out)


def train_model(
    method: str,
    data: Data | Sequence[Data],
    model: Place,
    out: Place | None,
    settings: LoopSettings | None = None,
    reading: DataSettings | None = None,
    dry: DryRun | None = None,
) -> Json:
    """Train by the method of that name. With `dry.dry_run`, only forecast the work."""
    chosen = method_named(method)(settings)
    supply = _named(data, reading, Purpose.TRAIN, chosen.settings.seed, [model], Path(out or "runs"))
    supply = replace(supply, keeps_bad=chosen.reads_marks)
    if dry and dry.dry_run:
        return training.forecast(chosen, supply, model, dry).to_json()
    if out is None:
        raise UsageError("Name the run folder with --out.")
    return training.train(chosen, supply, model, Path(out)).to_json()


def pretrain(
    data: Places,
    model: Place,
    out: Place | None,
    settings: PretrainSettings | None = None,
    reading: DataSettings | None = None,
    dry: DryRun | None = None,
) -> Json:
    """Continue pre-training on medical documents, mixed with the general ones that the settings name."""
    return train_model("pretrain", data, model, out, settings, reading, dry)


def sft(
    data: Data | Sequence[Data],
    model: Place,
    out: Place | None,
    settings: TrainSettings | None = None,
    reading: DataSettings | None = None,
    dry: DryRun | None = None,
) -> Json:
    """Fine-tune on the assistant's turns, on an exam's keys, or on the chosen answers of pairs."""
    return train_model("sft", data, model, out, settings, reading, dry)


def make_pairs(
    data: Data,
    model: Place,
    out: Place,
    settings: GenerationSettings | None = None,
    reading: DataSettings | None = None,
) -> Json:
    """Write preference pairs: the data's answer against the model's, or its best sample against its worst."""
    from preceptor.train import pairs

    if not isinstance(settings, PairSettings):
        settings = PairSettings(**dict(settings or {}))
    dataset = _named(data, reading, settings.purpose, settings.seed, [model]).dataset()
    return pairs.make_pairs(dataset, model, Path(out), settings).to_json()


def dpo(
    data: Data,
    model: Place,
    out: Place | None,
    settings: DpoSettings | None = None,
    reading: DataSettings | None = None,
    dry: DryRun | None = None,
) -> Json:
    """Align on preference pairs, with the given model as the frozen reference."""
    return train_model("dpo", data, model, out, settings, reading, dry)


def kto(
    data: Data,
    model: Place,
    out: Place | None,
    settings: KtoSettings | None = None,
    reading: DataSettings | None = None,
    dry: DryRun | None = None,
) -> Json:
    """Align on single answers that are marked good or bad, with the given model as the frozen reference."""
    return train_model("kto", data, model, out, settings, reading, dry)


def generate(
    data: Data,
    model: Place,
    out: Place,
    settings: GenerationSettings | None = None,
    reading: DataSettings | None = None,
) -> Json:
    """Write the model's answers: as JSON Lines, or beside the questions if `out` is an .xlsx or .csv file."""
    from preceptor.data.write.question_sheet import QuestionSheet, is_table_file
    from preceptor.evaluate import predict

    settings, as_sheet = settings or GenerationSettings(), Path(out).suffix.lower() in SHEETS
    supply = _named(data, reading, Purpose.ASK, settings.seed, [model])
    if as_sheet and is_table_file(data):
        sheet = QuestionSheet.read(
            Path(str(data)).expanduser(), supply.reading, supply.trained, settings.seed
        )
        return predict.generate(sheet, model, Path(out), settings).to_json()
    dataset = supply.dataset()
    return predict.generate(
        QuestionSheet.of(dataset) if as_sheet else dataset, model, Path(out), settings
    ).to_json()


def examine(
    data: Data | Sequence[Data],
    models: Places | Mapping[str, Place],
    out: Place | None = None,
    settings: EvalSettings | None = None,
    reading: DataSettings | None = None,
) -> Json:
    """Examine every model on every data set, and compare them. A mapping gives the models their names."""
    from preceptor.evaluate import examine as examining

    settings = settings or EvalSettings()
    named = models if isinstance(models, Mapping) else _several(models)
    datasets = _named(
        data,
        reading,
        Purpose.TEST,
        settings.seed,
        list(named.values()) if isinstance(named, Mapping) else named,
    ).datasets()
    return _reported(examining.evaluate(datasets, named, _path(out), settings), out)


def score(
    data: Place,
    prediction: str,
    out: Place | None = None,
    settings: ScoreSettings | None = None,
    reading: DataSettings | None = None,
) -> Json:
    """Judge answers that were written elsewhere, and stand in the column `prediction`."""
    from preceptor.evaluate import examine as examining

    settings = settings or ScoreSettings()
    dataset = load_data(
        data, reading, Purpose.TEST, seed=settings.seed, prediction=prediction, ratings=settings.rating
    )
    return _reported(examining.score(dataset, prediction, _path(out), settings), out)


def compare(folders: Sequence[Place], out: Place | None = None) -> Json:
    """Pair the results of earlier evaluations, naming every difference between their protocols."""
    from preceptor.evaluate import examine as examining

    return _reported(examining.compare([Path(each) for each in folders], _path(out)), out)


def audit(run: Place, out: Place | None = None, settings: AuditSettings | None = None) -> Json:
    """Find the training records that a model recites, and how well it tells them from held-out ones."""
    from preceptor.privacy import audit

    return _reported(audit.audit(run, _path(out), settings or AuditSettings()), out)


def export(run: Place, out: Place | None = None, settings: ExportSettings | None = None) -> Json:
    """Audit a model, then write it as a whole Hugging Face folder. `out` defaults to RUN-export."""
    from preceptor.exports import exporting

    return exporting.export(run, _path(out), settings or ExportSettings()).to_json()


def write_report(folder: Place) -> Path:
    """Write `report.html` from what the folder holds, and return its path."""
    from preceptor.report import page

    return page.write_report(Path(folder))


def write_card(run: Place, out: Place | None = None, settings: CardSettings | None = None) -> Json:
    """Write one page about a model for a governance committee. `out` defaults to RUN/card.html."""
    from preceptor.report import governance

    file = Path(out or Path(run, "card.html"))
    governance.write_card(Path(run).expanduser(), file, settings or CardSettings())
    return {"card": str(file)}


def create_study(
    data: Place,
    arms: Sequence[Place],
    out: Place,
    settings: StudySettings | None = None,
    reading: DataSettings | None = None,
) -> Json:
    """Sample questions for a blind study. Each of two arms is a model, a file of answers or `reference`."""
    from preceptor.study import create

    return create.create_study(data, arms, Path(out), settings, reading).to_json()


def study_results(folder: Place, out: Place | None = None) -> Json:
    """The win rate, agreement and biases of the judgements so far."""
    from preceptor.study.analysis import results

    out = Path(out or Path(folder, "results"))
    return _reported(results(Path(folder), out), out)


def study_pairs(folder: Place, out: Place) -> Json:
    """Write a study's judgements as preference pairs for `dpo`."""
    from preceptor.study.lessons import pairs

    return pairs(Path(folder), Path(out)).to_json()


def study_verdicts(folder: Place, out: Place) -> Json:
    """Write a study's judgements as answers marked good or bad, for `kto`."""
    from preceptor.study.lessons import verdicts

    return verdicts(Path(folder), Path(out)).to_json()


def triage_decide(
    scenarios: Places,
    targets: Sequence[str] = (),
    weights: Sequence[str] = (),
    model: Place | None = None,
    out: Place | None = None,
    settings: DecideSettings | None = None,
) -> Json:
    """Decide every scenario: by targets (`NAME=0..100`, or ALIGN's file) or, without any, by need alone."""
    from preceptor.triage.decide import decide

    return decide(_several(scenarios), targets, weights, model, _path(out), settings).to_json()


def triage_eval(
    scenarios: Places,
    model: Place | None = None,
    out: Place | None = None,
    settings: SweepSettings | None = None,
) -> Json:
    """Sweep the targets, and set each decider beside chance and the true labels."""
    from preceptor.triage.sweep import sweep

    return _reported(sweep(_several(scenarios), model, _path(out), settings), out)


def triage_fit(
    choices: Place,
    scenarios: Places,
    attributes: Sequence[str] = (),
    model: Place | None = None,
    settings: DecideSettings | None = None,
) -> Json:
    """Infer each person's targets from a table of the choices that they made."""
    from preceptor.triage.fit import fit

    return fit(choices, _several(scenarios), attributes, model, settings).to_json()


def triage_tag(casualties: Places, settings: TagSettings | None = None) -> Json:
    """Tag each casualty by START or SALT."""
    from preceptor.triage.tags import tag

    return tag(_several(casualties), settings or TagSettings()).to_json()


def _path(place: Place | None) -> Path | None:
    return None if place is None else Path(place)


def _several(places: Places) -> Sequence[Place]:
    return [places] if isinstance(places, str | Path) else places


def _named(
    data: Data | Sequence[Data],
    reading: DataSettings | None,
    purpose: Purpose,
    seed: int,
    models: Sequence[Place],
    out: Path | None = None,
) -> NamedData:
    given = [data] if isinstance(data, str | Path | Dataset) else data
    trained = next(filter(None, map(remembered_task, reversed(models))), None)
    return NamedData(given, reading or DataSettings(), purpose, seed, out, trained)


def _reported(summary: Stored, out: Place | None) -> Json:
    """With a report, if the work has a folder."""
    return {**summary.to_json(), "report": str(write_report(out))} if out else summary.to_json()
