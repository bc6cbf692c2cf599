"""`eval`, `score` and `compare`: each ends in results, items and a report."""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from itertools import combinations
from pathlib import Path

from preceptor.data.records import Chat, Choice, Dataset, Preference, Text
from preceptor.errors import PreceptorError, UsageError
from preceptor.evaluate.answers import OpenQuestions, mark_answer
from preceptor.evaluate.exams import Exam, mark_reply
from preceptor.evaluate.judge import Judge
from preceptor.evaluate.results import summarise
from preceptor.evaluate.settings import EvalSettings, ScoreSettings
from preceptor.evaluate.sheets import Sheet, item_of, stored_sheets
from preceptor.evaluate.texts import Perplexity, passages
from preceptor.files import Journal, Json, as_jsonl, digest, read_json, write_json, write_text
from preceptor.model.answer import open_model
from preceptor.model.source import ModelSource, find_model
from preceptor.privacy.history import History, incomplete_history
from preceptor.remote import RemoteModel
from preceptor.report.page import reported
from preceptor.runs import ITEMS_FILE, Run, claim_or_scratch

log = logging.getLogger(__name__)
Task = Exam | OpenQuestions | Perplexity


def evaluate(
    datasets: Sequence[Dataset],
    models: Sequence[str | Path] | Mapping[str, str | Path],
    out: Path | None,
    settings: EvalSettings,
) -> Json:
    """Examine every model on every data set. A mapping gives the models their names in the results."""
    sources = _sources(models, settings)
    remote = any(source.base is None for source in sources.values())
    if remote and (settings.method == "likelihood" or any(dataset.kind == Text.kind for dataset in datasets)):
        raise UsageError(
            "A URL model can only write replies, so it allows neither --method likelihood nor perplexity."
        )
    if settings.judge and (
        len(sources) < 2 or all(dataset.kind in (Choice.kind, Text.kind) for dataset in datasets)
    ):
        raise UsageError(
            "--judge compares open-ended answers, so it needs such data and at least two models."
        )
    # One model that can only write puts all of them under that protocol, so that they stay comparable.
    method = settings.method or ("generate" if remote or settings.reasoning else "likelihood")
    settings = settings.model_copy(update={"method": method})
    benchmarks = {
        name: _without_studied(_as_examined(dataset), sources.values())
        for name, dataset in _named(datasets).items()
    }
    tasks = {name: _task(dataset, settings) for name, dataset in benchmarks.items()}
    request = {
        "data": {name: dataset.identity() for name, dataset in benchmarks.items()},
        "examples": {
            name: {"sha256": task.identity()} for name, task in tasks.items() if isinstance(task, Exam)
        },
        "models": {name: source.identity() for name, source in sources.items()},
        **_settings_request(settings),
    }
    with claim_or_scratch(out, "eval", request) as run:
        if not run.finished:
            sheets = [
                sheet
                for name, source in sources.items()
                for sheet in _sit(name, source, benchmarks, tasks, run, settings)
            ]
            sheets = _judge_evasion(sheets, run, settings)
            _finish(run, sheets, _win_rates(sheets, run, settings))
        return reported(run, out)


def score(dataset: Dataset, name: str, out: Path | None, settings: ScoreSettings) -> Json:
    """Judge the answers that the records bring as their `prediction`, under `name`."""
    if dataset.kind == Choice.kind:
        marks = [mark_reply(choice, choice.prediction or "") for choice in dataset.of(Choice, "score")]
    else:
        marks = [mark_answer(chat, chat.prediction or "") for chat in dataset.of(Chat, "score")]
    items = [{**item_of(record, False), **mark} for record, mark in zip(dataset.records, marks, strict=True)]
    protocol = {"method": "written elsewhere", **_data_protocol(dataset)}
    sheet = Sheet(name, next(iter(_named([dataset]))), dataset.kind, protocol, items, dict(dataset.skipped))
    with claim_or_scratch(
        out, "score", {"data": dataset.identity(), "name": name, **_settings_request(settings)}
    ) as run:
        if not run.finished:
            _finish(run, _judge_evasion([sheet], run, settings))
        return reported(run, out)


def compare(folders: Sequence[Path], out: Path | None) -> Json:
    """Pair the results of earlier evaluations, naming every difference between their protocols."""
    sheets = [
        replace(sheet, model=f"{sheet.model} ({folder})")
        for folder in dict.fromkeys(folders)
        for sheet in stored_sheets(folder)
    ]
    pairs = [(a, b) for a, b in combinations(sheets, 2) if a.benchmark == b.benchmark]
    if not pairs:
        raise UsageError("No benchmark occurs twice in these evaluations, so there is nothing to compare.")
    for a, b in pairs:
        if any(a.column(key) != b.column(key) for key in ("id", "question", "answer", "reference", "bytes")):
            raise UsageError(
                f"{a.model} and {b.model} saw different items of {a.benchmark}. Use one --limit and --seed."
            )
    with claim_or_scratch(
        out, "compare", {"results": {"sha256": digest([asdict(sheet) for sheet in sheets])}}
    ) as run:
        if not run.finished:
            _finish(run, sheets)
        return reported(run, out)


def _sources(
    models: Sequence[str | Path] | Mapping[str, str | Path], settings: EvalSettings
) -> dict[str, ModelSource]:
    if isinstance(models, Mapping):
        return {
            name: find_model(model, settings.quantize, settings.precision) for name, model in models.items()
        }
    found = [find_model(model, settings.quantize, settings.precision) for model in models]
    return dict(zip(_distinct([source.label for source in found]), found, strict=True))


def _named(datasets: Sequence[Dataset]) -> dict[str, Dataset]:
    names = [
        dataset.name if dataset.name.startswith("hf:") else Path(dataset.name).stem for dataset in datasets
    ]
    names = [
        f"{name}:{each.split}" if names.count(name) > 1 and each.split else name
        for name, each in zip(names, datasets, strict=True)
    ]
    return dict(zip(_distinct(names), datasets, strict=True))


def _distinct(names: list[str]) -> list[str]:
    return [
        f"{name} ({names[:place].count(name) + 1})" if name in names[:place] else name
        for place, name in enumerate(names)
    ]


def _as_examined(dataset: Dataset) -> Dataset:
    if dataset.kind == Preference.kind:
        return dataset.having([pair.as_chat() for pair in dataset.of(Preference, "eval")])
    return dataset.having(passages(dataset.of(Text, "eval"))) if dataset.kind == Text.kind else dataset


def _without_studied(dataset: Dataset, sources: Iterable[ModelSource]) -> Dataset:
    """Test questions that clinicians' judgements made into training pairs are test questions no more."""
    found = (History(source.history).overlap(dataset.records, studies_only=True).seen for source in sources)
    studied = list(map(any, zip(*found, strict=True)))
    if all(studied):
        raise UsageError(
            f"A model learned every question of {dataset.name} from a study. Use other questions."
        )
    skipped = dataset.skipped + Counter({"learned from a study": sum(studied)})
    kept = [record for record, used in zip(dataset.records, studied, strict=True) if not used]
    return replace(dataset, records=kept, skipped=skipped)


def _task(dataset: Dataset, settings: EvalSettings) -> Task:
    if dataset.kind == Choice.kind:
        return Exam.prepare(dataset, settings)
    if dataset.kind == Text.kind:
        return Perplexity(dataset.of(Text, "eval"))
    return OpenQuestions(dataset.of(Chat, "eval"), settings)


def _settings_request(settings: ScoreSettings) -> Json:
    """A judge is recorded by what it is and not by how it was named, since its URL may hold a key."""
    values = settings.model_dump()
    judges = {
        role: find_model(judge).identity()
        for role in ("judge", "evasion_judge")
        if (judge := values.pop(role, None))
    }
    return {"settings": values, **judges}


def _data_protocol(dataset: Dataset) -> Json:
    return {"split": dataset.split, "data": dataset.identity()["sha256"][:12]}


def _sit(
    name: str,
    source: ModelSource,
    benchmarks: dict[str, Dataset],
    tasks: dict[str, Task],
    run: Run,
    settings: EvalSettings,
) -> list[Sheet]:
    stored = run.work / f"sheets-{digest(name)[:16]}.json"
    if stored.exists():
        return [Sheet(**fields) for fields in read_json(stored)["sheets"]]
    system = next(iter(benchmarks.values())).system
    model, sheets = open_model(source, settings, system), []
    for benchmark, dataset in benchmarks.items():
        journal = Journal(run.work / f"items-{digest([name, benchmark])[:16]}.jsonl")
        protocol, marks = tasks[benchmark].sit(model, journal, f"{name} on {benchmark}")
        overlap = History(source.history).overlap(dataset.records)
        rows = zip(dataset.records, overlap.seen, marks, strict=True)
        items = [{**item_of(record, is_seen), **mark} for record, is_seen, mark in rows]
        if not overlap.is_complete:
            log.warning("%s", incomplete_history(name))
            items = [{**item, "maybe_seen": not item["seen"]} for item in items]
        protocol = {
            **model.describe(),
            **({"system": system} if system else {}),
            **protocol,
            **(model.overruled() if isinstance(model, RemoteModel) else {}),
            **_data_protocol(dataset),
        }
        sheets.append(Sheet(name, benchmark, dataset.kind, protocol, items, dict(dataset.skipped)))
        if not sheets[-1].unfiltered().items:
            raise PreceptorError(f"The content filter of {name} withheld every reply on {benchmark}.")
    write_json(stored, {"sheets": [asdict(sheet) for sheet in sheets]})
    return sheets


def _judge(name: str, run: Run, settings: ScoreSettings) -> Judge:
    source = find_model(name)
    return Judge(open_model(source, settings, system=""), source.label, run.work)


def _judge_evasion(sheets: list[Sheet], run: Run, settings: ScoreSettings) -> list[Sheet]:
    if not settings.evasion_judge:
        return sheets
    judge = _judge(settings.evasion_judge, run, settings)
    return [judge.mark_evasive(sheet) if sheet.kind == Chat.kind else sheet for sheet in sheets]


def _win_rates(sheets: list[Sheet], run: Run, settings: EvalSettings) -> list[Json]:
    if not settings.judge:
        return []
    judge = _judge(settings.judge, run, settings)
    return [
        judge.win_rate(a, b)
        for b, a in combinations(sheets, 2)
        if a.benchmark == b.benchmark and a.kind == Chat.kind and a.unfiltered(b).items
    ]


def _finish(run: Run, sheets: Sequence[Sheet], win_rates: Sequence[Json] = ()) -> None:
    summary = summarise(sheets)
    summary["results"] += win_rates
    write_text(run.folder / ITEMS_FILE, as_jsonl(line for sheet in sheets for line in sheet.lines()))
    run.finish(summary)
