"""`eval`, `score` and `compare`: each ends in results and items."""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Any

from preceptor.core.errors import PreceptorError, UsageError
from preceptor.core.files import Journal, digest, read_json, write_json
from preceptor.core.results import Protocol, Result, Results
from preceptor.core.runs import Run, claim_or_scratch
from preceptor.data.groups import group_key
from preceptor.data.records import Chat, Dataset, Preference, Record
from preceptor.evaluate.agreement import agreements, require_ratings
from preceptor.evaluate.checkers import Checkers
from preceptor.evaluate.choosing import Chooser
from preceptor.evaluate.common_items import common_items
from preceptor.evaluate.items import Item
from preceptor.evaluate.judge import win_rate
from preceptor.evaluate.logs import EvalLog, stored_logs, write_items
from preceptor.evaluate.settings import EvalSettings, ScoreSettings
from preceptor.evaluate.summarise import summarise
from preceptor.evaluate.tasks import TASKS, TaskType, task_named, with_task
from preceptor.evaluate.tasks.labelling import require_calibration
from preceptor.evaluate.tasks.task import Task
from preceptor.model.answer import AnyModel, open_for_run, settings_request
from preceptor.model.remote import RemoteModel
from preceptor.model.source import ModelSource, find_model
from preceptor.privacy.audit_records import trained_chats
from preceptor.privacy.history import History, incomplete_history

logger = logging.getLogger(__name__)
Models = Sequence[str | Path] | Mapping[str, str | Path]


def evaluate(
    datasets: Sequence[Dataset], models: Models, out: Path | None, settings: EvalSettings
) -> Results:
    """Examine every model on every data set. A mapping gives the models their names in the results."""
    sources = _sources(models, settings)
    trained = next((source.task for source in reversed(sources.values()) if source.task), None)
    benchmarks = {name: with_task(_as_chats(dataset), trained) for name, dataset in _named(datasets).items()}
    kinds = {name: task_named(dataset.task.name) for name, dataset in benchmarks.items()}
    if not any(source.task and source.task.calibration for source in sources.values()):
        for dataset in benchmarks.values():
            require_calibration(dataset.task)
    _refuse_unused(settings, kinds.values())
    is_remote = any(source.base is None for source in sources.values())
    if is_remote and (settings.method == "likelihood" or any(task.needs_weights for task in kinds.values())):
        raise UsageError(
            "A URL model can only write replies, so it allows neither --method likelihood nor perplexity."
        )
    if settings.judge and len(sources) < 2:
        raise UsageError("--judge compares open-ended answers, so it needs at least two models.")
    # One model that can only write puts all of them under that protocol, so that they stay comparable.
    method = settings.method or ("generate" if is_remote or settings.reasoning else "likelihood")
    settings = settings.model_copy(update={"method": method})
    if method == "likelihood" and any(task.prefers_fp32 for task in kinds.values()):
        sources = {name: replace(source, prefers_fp32=True) for name, source in sources.items()}
    tasks = {
        name: task(_without_studied(task.examined(benchmarks[name]), sources.values()), settings)
        for name, task in kinds.items()
    }
    request = {
        "data": {name: task.dataset.identity() for name, task in tasks.items()},
        "examples": {name: {"sha256": task.identity()} for name, task in tasks.items() if task.identity()},
        "models": {name: source.identity() for name, source in sources.items()},
        **settings_request(settings),
    }
    with claim_or_scratch(out, "eval", request) as run:
        if not run.finished:
            logs = [
                log
                for name, source in sources.items()
                for log in _examine(name, source, tasks, run, settings)
            ]
            for name, task in tasks.items():
                training = partial(_training_rows, list(sources.values()))
                task.add_baselines([log.items for log in logs if log.benchmark == name], training)
            logs = _checked(logs, tasks, run, settings)
            summary = summarise(logs)
            summary.results += _win_rates(logs, run, settings)
            _finish(run, logs, summary)
        return run.summary(Results)


def score(dataset: Dataset, name: str, out: Path | None, settings: ScoreSettings) -> Results:
    """Judge the answers that the records bring as their `prediction`, under `name`."""
    dataset = with_task(dataset)
    task = task_named(dataset.task.name)(dataset, EvalSettings())
    _refuse_unused(settings, [type(task)])
    require_calibration(dataset.task)
    require_ratings(dataset.records, settings.rating)
    items = [_labelled(task.read(record, record.prediction or ""), record) for record in dataset.records]
    protocol: Protocol = {"method": "written elsewhere", **_data_protocol(dataset)}
    log = EvalLog(name, next(iter(_named([dataset]))), type(task), protocol, items, dict(dataset.skipped))
    request = {"data": dataset.identity(), "name": name, **settings_request(settings)}
    with claim_or_scratch(out, "score", request) as run:
        if not run.finished:
            task.add_baselines([items], list)
            (log,) = _checked([log], {log.benchmark: task}, run, settings)
            summary = summarise([log])
            if settings.rating:
                summary.agreements = list(agreements(log, dataset.records, settings.rating))
            _finish(run, [log], summary)
        return run.summary(Results)


def compare(folders: Sequence[Path], out: Path | None) -> Results:
    """Pair the results of earlier evaluations, naming every difference between their protocols."""
    logs = [
        replace(log, model=f"{log.model} ({folder})")
        for folder in dict.fromkeys(folders)
        for log in stored_logs(folder)
    ]
    logs = common_items(logs)
    content = digest([[log.model, log.protocol, [item.to_json() for item in log.items]] for log in logs])
    with claim_or_scratch(out, "compare", {"results": {"sha256": content}}) as run:
        if not run.finished:
            _finish(run, logs, summarise(logs))
        return run.summary(Results)


def _refuse_unused(settings: EvalSettings | ScoreSettings, tasks: Iterable[TaskType]) -> None:
    followed = {option for task in tasks for option in task.options}
    for name in settings.changed(option for task in TASKS for option in task.options):
        if name not in followed:
            users = " and ".join(task.name for task in TASKS if name in task.options)
            raise UsageError(
                f"--{name.replace('_', '-')} is for {users} tasks, and this data has none. Leave it out."
            )


def _sources(models: Models, settings: EvalSettings) -> dict[str, ModelSource]:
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


def _as_chats(dataset: Dataset) -> Dataset:
    """A pair is examined on its chosen answer."""
    if dataset.kind != Preference.kind:
        return dataset
    return dataset.having([pair.as_chat() for pair in dataset.of(Preference, "eval")])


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


def _training_rows(sources: Sequence[ModelSource]) -> list[Chat]:
    """Those of the last model that has a task, as far as its data can still be found."""
    source = next((each for each in reversed(sources) if each.task), None)
    return trained_chats(History(source.history)) if source else []


def _data_protocol(dataset: Dataset) -> Protocol:
    return {"split": dataset.split, "data": dataset.identity()["sha256"][:12]}


def _labelled(item: Item, record: Record) -> Item:
    item.id, item.group = record.id, group_key(record.group) or None
    return item


def _examine(
    name: str, source: ModelSource, tasks: dict[str, Task[Any]], run: Run, settings: EvalSettings
) -> list[EvalLog]:
    """A model that had finished before an interruption is not loaded again."""
    file = run.work / f"finished-{digest(name)[:16]}.json"
    if not file.exists():
        model = open_for_run(run, source, settings, next(iter(tasks.values())).dataset.system)
        done = {}
        for benchmark, task in tasks.items():
            journal = Journal(run.work / f"items-{digest([name, benchmark])[:16]}.jsonl")
            protocol, items = _run_task(task, model, journal, f"{name} on {benchmark}")
            _note_contamination(name, source, items, task.dataset.records)
            if all(item.is_filtered for item in items):
                raise PreceptorError(f"The content filter of {name} withheld every reply on {benchmark}.")
            done[benchmark] = {"protocol": protocol, "items": [item.to_json() for item in items]}
        write_json(file, done)
    logs = []
    for benchmark, stored in read_json(file).items():
        task = tasks[benchmark]
        items = list(map(task.item_type.parse, stored["items"]))
        logs.append(
            EvalLog(name, benchmark, type(task), stored["protocol"], items, dict(task.dataset.skipped))
        )
    return logs


def _run_task(task: Task[Any], model: AnyModel, journal: Journal, label: str) -> tuple[Protocol, list[Item]]:
    own, items = task.run(model, journal, label)
    protocol: Protocol = dict(model.describe())
    if task.dataset.system:
        protocol["system"] = task.dataset.system
    protocol |= own
    if isinstance(model, RemoteModel):
        protocol |= model.overruled()
    return protocol | _data_protocol(task.dataset), list(
        map(_labelled, items, task.dataset.records, strict=True)
    )


def _note_contamination(
    name: str, source: ModelSource, items: Sequence[Item], records: Sequence[Record]
) -> None:
    overlap = History(source.history).overlap(records)
    if not overlap.is_complete:
        logger.warning("%s", incomplete_history(name))
    for item, seen in zip(items, overlap.seen, strict=True):
        item.seen, item.maybe_seen = seen, None if overlap.is_complete else not seen


def _checked(
    logs: Sequence[EvalLog], tasks: Mapping[str, Task[Any]], run: Run, settings: EvalSettings | ScoreSettings
) -> list[EvalLog]:
    checkers, checked = Checkers(settings, settings.for_judge(), run.work), []
    for log in logs:
        protocol, items = tasks[log.benchmark].check(log.items, checkers, f"Checking {log.model}")
        checked.append(replace(log, protocol=log.protocol | protocol, items=items))
    return checked


def _win_rates(logs: list[EvalLog], run: Run, settings: EvalSettings) -> list[Result]:
    if not settings.judge:
        return []
    judge = Chooser.open(find_model(settings.judge), settings.for_judge())
    return [
        win_rate(judge, a, b, run.work)
        for b, a in combinations(logs, 2)
        if a.benchmark == b.benchmark and "judge" in a.task.options and a.without_filtered(b).items
    ]


def _finish(run: Run, logs: Sequence[EvalLog], summary: Results) -> None:
    write_items(run.folder, logs)
    run.finish(summary)
