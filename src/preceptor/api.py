"""One call for each stage. The commands call these, and each returns what its command prints with --json.

Data is a path, a catalog name or a `Dataset`; a model is a hub id, a folder, a run or, for inference, a URL.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

from preceptor.curate.settings import CurateSettings
from preceptor.data.load import combine, load_data
from preceptor.data.records import Dataset
from preceptor.data.settings import DataSettings, Purpose
from preceptor.errors import PreceptorError, UsageError
from preceptor.evaluate.settings import EvalSettings, ScoreSettings
from preceptor.files import Json
from preceptor.model import answer
from preceptor.model.export.settings import ExportSettings
from preceptor.pipeline.recipe import load_recipe
from preceptor.privacy.settings import AuditSettings
from preceptor.replies import GenerationSettings
from preceptor.study.settings import StudySettings
from preceptor.train import stages as training
from preceptor.train.settings import DpoSettings, DryRun, PretrainSettings, TrainSettings
from preceptor.triage.settings import DecideSettings, SweepSettings

__all__ = [
    "AuditSettings",
    "CurateSettings",
    "DataSettings",
    "Dataset",
    "DecideSettings",
    "DpoSettings",
    "DryRun",
    "EvalSettings",
    "ExportSettings",
    "GenerationSettings",
    "PreceptorError",
    "PretrainSettings",
    "ScoreSettings",
    "StudySettings",
    "SweepSettings",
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
    "make_pairs",
    "pretrain",
    "read_data",
    "run_recipe",
    "score",
    "sft",
    "study_pairs",
    "study_results",
    "triage_decide",
    "triage_eval",
    "triage_fit",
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
    from preceptor.pipeline import run

    given = {
        "data": data and str(data),
        "model": model and str(model),
        **(reading.model_dump() if reading else {}),
    }
    loaded = load_recipe(recipe, overrides, {key: value for key, value in given.items() if value is not None})
    return run.run_recipe(loaded, _path(out) or Path("runs", loaded.name), dry)


def read_data(data: Place, reading: DataSettings | None = None) -> Dataset:
    """The records of a file, a folder or a catalog name, with a count of the rows that were skipped."""
    return load_data(data, reading)


def curate_corpus(
    data: Places, out: Place, settings: CurateSettings | None = None, reading: DataSettings | None = None
) -> Json:
    """Clean documents or instruction data into `out/data`, and keep the dropped rows in `out/rejects`."""
    from preceptor.pipeline import corpus

    return corpus.curate(_several(data), Path(out), settings, reading)


def pretrain(
    data: Places,
    model: Place,
    out: Place | None,
    settings: PretrainSettings | None = None,
    reading: DataSettings | None = None,
    dry: DryRun | None = None,
) -> Json:
    """Continue pre-training on medical documents, mixed with the general ones that the settings name."""
    return training.pretrain(
        _several(data), model, _run_folder(out, dry), settings or PretrainSettings(), reading, dry
    )


def sft(
    data: Data | Sequence[Data],
    model: Place,
    out: Place | None,
    settings: TrainSettings | None = None,
    reading: DataSettings | None = None,
    dry: DryRun | None = None,
) -> Json:
    """Fine-tune on the assistant's turns, on an exam's keys, or on the chosen answers of pairs."""
    settings, folder = settings or TrainSettings(), _run_folder(out, dry)
    return training.sft(
        combine(_datasets(data, reading, Purpose.TRAIN, settings.seed)), model, folder, settings, dry
    )


def make_pairs(
    data: Data,
    model: Place,
    out: Place,
    settings: GenerationSettings | None = None,
    reading: DataSettings | None = None,
) -> Json:
    """Write preference pairs: the data's own answer is chosen, and the model's rejected."""
    settings = settings or GenerationSettings()
    return training.pairs(
        _datasets(data, reading, Purpose.TRAIN, settings.seed)[0], model, Path(out), settings
    )


def dpo(
    data: Data,
    model: Place,
    out: Place | None,
    settings: DpoSettings | None = None,
    reading: DataSettings | None = None,
    dry: DryRun | None = None,
) -> Json:
    """Align on preference pairs, with the given model as the frozen reference."""
    settings, folder = settings or DpoSettings(), _run_folder(out, dry)
    return training.dpo(
        _datasets(data, reading, Purpose.TRAIN, settings.seed)[0], model, folder, settings, dry
    )


def generate(
    data: Data,
    model: Place,
    out: Place,
    settings: GenerationSettings | None = None,
    reading: DataSettings | None = None,
) -> Json:
    """Write the model's answer to each question, as JSON Lines."""
    settings = settings or GenerationSettings()
    return answer.generate(
        _datasets(data, reading, Purpose.ASK, settings.seed)[0], model, Path(out), settings
    )


def examine(
    data: Data | Sequence[Data],
    models: Places | Mapping[str, Place],
    out: Place | None = None,
    settings: EvalSettings | None = None,
    reading: DataSettings | None = None,
) -> Json:
    """Examine every model on every data set, and compare them. A mapping gives the models their names."""
    from preceptor.evaluate import stages

    settings = settings or EvalSettings()
    named = models if isinstance(models, Mapping) else _several(models)
    return stages.evaluate(_datasets(data, reading, Purpose.TEST, settings.seed), named, _path(out), settings)


def score(
    data: Place,
    prediction: str,
    out: Place | None = None,
    settings: ScoreSettings | None = None,
    reading: DataSettings | None = None,
) -> Json:
    """Judge answers that were written elsewhere, and stand in the column `prediction`."""
    from preceptor.evaluate import stages

    settings = settings or ScoreSettings()
    dataset = load_data(data, reading, Purpose.TEST, seed=settings.seed, prediction=prediction)
    return stages.score(dataset, prediction, _path(out), settings)


def compare(folders: Sequence[Place], out: Place | None = None) -> Json:
    """Pair the results of earlier evaluations, naming every difference between their protocols."""
    from preceptor.evaluate import stages

    return stages.compare([Path(each) for each in folders], _path(out))


def audit(run: Place, out: Place | None = None, settings: AuditSettings | None = None) -> Json:
    """Find the training records that a model recites, and how well it tells them from held-out ones."""
    from preceptor.privacy import audit

    return audit.audit(run, _path(out), settings or AuditSettings())


def export(run: Place, out: Place | None = None, settings: ExportSettings | None = None) -> Json:
    """Audit a model, then write it as a whole Hugging Face folder. `out` defaults to RUN-export."""
    from preceptor.pipeline import exports

    return exports.export(run, _path(out), settings or ExportSettings())


def write_report(folder: Place) -> Path:
    """Write `report.html` from what the folder holds, and return its path."""
    from preceptor.report import page

    return page.write_report(Path(folder))


def create_study(
    data: Place,
    arms: Sequence[Place],
    out: Place,
    settings: StudySettings | None = None,
    reading: DataSettings | None = None,
) -> Json:
    """Sample questions for a blind study. Each of two arms is a model, a file of answers or `reference`."""
    from preceptor.pipeline import studies

    return studies.create_study(data, arms, Path(out), settings, reading)


def study_results(folder: Place, out: Place | None = None) -> Json:
    """The win rate, agreement and biases of the judgements so far."""
    from preceptor.study.results import results

    return results(Path(folder), _path(out))


def study_pairs(folder: Place, out: Place) -> Json:
    """Write a study's judgements as preference pairs for `dpo`."""
    from preceptor.study.results import pairs

    return pairs(Path(folder), Path(out))


def triage_decide(
    scenarios: Places,
    targets: Sequence[str],
    weights: Sequence[str] = (),
    model: Place | None = None,
    out: Place | None = None,
    settings: DecideSettings | None = None,
) -> Json:
    """Decide every scenario. A target is `NAME=0..100` or ALIGN's file, and a weight `NAME=NUMBER`."""
    from preceptor.triage.decide import decide

    return decide(_several(scenarios), targets, weights, model, _path(out), settings)


def triage_eval(
    scenarios: Places,
    model: Place | None = None,
    out: Place | None = None,
    settings: SweepSettings | None = None,
) -> Json:
    """Sweep the targets, and set each decider beside chance and the true labels."""
    from preceptor.triage.sweep import sweep

    return sweep(_several(scenarios), model, _path(out), settings)


def triage_fit(
    choices: Place,
    scenarios: Places,
    attributes: Sequence[str] = (),
    model: Place | None = None,
    settings: DecideSettings | None = None,
) -> Json:
    """Infer each person's targets from a table of the choices that they made."""
    from preceptor.triage.fit import fit

    return fit(choices, _several(scenarios), attributes, model, settings)


def _path(place: Place | None) -> Path | None:
    return None if place is None else Path(place)


def _several(places: Places) -> Sequence[Place]:
    return [places] if isinstance(places, str | Path) else places


def _run_folder(out: Place | None, dry: DryRun | None) -> Path:
    if out is None and not (dry and dry.dry_run):
        raise UsageError("Name the run folder with --out.")
    return Path(out or "runs")


def _datasets(
    data: Data | Sequence[Data], reading: DataSettings | None, purpose: Purpose, seed: int
) -> list[Dataset]:
    given = [data] if isinstance(data, str | Path | Dataset) else data
    if not given:
        raise UsageError(
            "Name the data: a file, a folder or a catalog name. `preceptor data` lists the catalog."
        )
    return [
        each if isinstance(each, Dataset) else load_data(each, reading, purpose, seed=seed) for each in given
    ]
