"""One training run from start to finish: examples, adapter, loop, and the folder that it leaves."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from preceptor.core.errors import UsageError
from preceptor.core.files import flush, write_text
from preceptor.core.run_record import DataRecord
from preceptor.core.runs import Run, open_run
from preceptor.core.summaries import TrainingSummary
from preceptor.data.origins import EARLIER_DATA, Origin
from preceptor.data.records import Chat, Dataset, Preference, counted, system_of
from preceptor.data.sources import is_in_catalog
from preceptor.model.adapter_files import write_adapter
from preceptor.model.adapters import add_adapter, joined_adapter
from preceptor.model.loading import Model, load_model
from preceptor.model.source import Base, ModelSource
from preceptor.privacy.fingerprints import Fingerprint, fingerprints
from preceptor.privacy.history import History
from preceptor.privacy.keys import own_key
from preceptor.train.card import model_card
from preceptor.train.diagnostics import overfitting, unreliable_confidence
from preceptor.train.distributed import Processes, gather_trained, held_share
from preceptor.train.examples import divided, fitting_examples, mostly_reasoned
from preceptor.train.loop import Trainer
from preceptor.train.memory import Workload
from preceptor.train.methods.method import Method, RecordMethod
from preceptor.train.settings import LoopSettings
from preceptor.train.validation import TaskValidation

log = logging.getLogger(__name__)


def fit_records[RecordT: Chat | Preference](
    method: RecordMethod[Any, RecordT], run: Run, source: ModelSource, dataset: Dataset
) -> None:
    summary, records = _fit(method, run, source, dataset)

    def conclude() -> None:
        # The trained model has left memory by now. One that had to be sharded would not fit in one process.
        if not method.settings.shard:
            after = replace(source, name=str(run.folder), adapter=run.folder, thinking=run.record.thinking)
            if method.settings.full:
                after = replace(after, base=Base(str(run.folder)), adapter=None)
            warning = method.degeneration(run, source, after, records)
            summary.degenerate = warning is not None
            if warning:
                summary.warnings.append(warning)
        finish(method, run, summary)

    Processes.current().on_main(conclude)


def _fit[RecordT: Chat | Preference](
    method: RecordMethod[Any, RecordT], run: Run, source: ModelSource, dataset: Dataset
) -> tuple[TrainingSummary, list[RecordT]]:
    """The summary, and the records that fitted, those for validation first."""
    settings: LoopSettings = method.settings
    model = load_for_training(source, settings, run)
    max_length = min(settings.max_length, model.context_length)
    examples, kept, skipped = fitting_examples(method, dataset, model.renderer, max_length)
    training, validation = divided(kept, dataset, settings)
    if dataset.task.accuracy and not validation:
        raise UsageError(
            "--accuracy sets its threshold on validation rows, and there are none. Raise --validation."
        )
    log.info("Training on %d examples and validating on %d.", len(training), len(validation))

    # A method that stays near its reference leaves the model's habit of reasoning as it is.
    model.renderer.thinking = mostly_reasoned(kept) or (source.thinking and method.uses_reference)
    trainer = new_trainer(method, model, run, Workload.of([examples[i] for i in training], settings))
    if method.uses_reference:
        examples = trainer.with_reference(examples)
    held_out = [each for each in map(kept.__getitem__, validation) if isinstance(each, Chat)]
    checks = (
        TaskValidation(model, dataset, held_out, settings.seed, run.folder)
        if held_out and dataset.kind == Chat.kind and not method.reads_marks
        else None
    )
    metric = checks.metric if checks else None
    # On labels and JSON the loss rises as a model grows sure of itself, while its answers still improve.
    may_stop = metric is not None or not dataset.task.is_constrained
    if settings.patience and not may_stop:
        log.info("Too few validation rows measure this task to end early, so all its steps are taken.")
    trainer.fit(
        [examples[i] for i in training],
        [examples[i] for i in validation],
        method.name.upper(),
        task_figures=checks.figures if checks else None,
        metric=metric,
        may_stop=may_stop,
    )
    if checks:
        model.source = replace(
            model.source, task=checks.calibrated(trainer.kept_step or trainer.position.step)
        )

    # A file may be named after its patient.
    name = dataset.name if is_in_catalog(dataset.name) else "own data"
    data = DataRecord(name=name, split=dataset.split, train=len(training), validation=len(validation))
    learned = (
        each for record in _learned(dataset, kept, training) for each in fingerprints(record, own_key())
    )
    summary = save(method, trainer, data, dataset.origins, learned, _system_to_remember(kept, source))
    summary.skipped, summary.task = dict(skipped), dataset.task.name
    summary.warnings += unreliable_confidence(model.source.task)
    if left_out := skipped - dataset.skipped:
        summary.warnings.append(f"Left out of training: {counted(left_out)}.")
    return summary, [kept[index] for index in (*validation, *training)]


def _learned(
    dataset: Dataset, kept: Sequence[Chat | Preference], training: Sequence[int]
) -> list[Chat | Preference]:
    """A pair is remembered by its chosen answer, which is what an audit finds in the data."""
    records = [kept[index] for index in training]
    if dataset.kind != Preference.kind:
        return records
    return [each for each in records if not (isinstance(each, Chat) and each.desirable is False)]


def save(
    method: Method[Any, Any],
    trainer: Trainer,
    data: DataRecord,
    origins: Sequence[Origin],
    learned: Iterable[Fingerprint],
    system: str | None,
) -> TrainingSummary:
    """Save the model, record what it is and what it has seen, and begin its summary."""
    model, run, settings, source = trainer.model, trainer.run, trainer.settings, trainer.model.source
    share = held_share(model.network)
    gather_trained(model.network, trainer.processes, every=settings.full)

    def write() -> None:
        _save_model(model, run, settings)
        history = History(source.history)
        history.write(run.folder, learned)
        every = [*history.origins(), *(origins or [EARLIER_DATA])]
        record = run.record = run.record.model_copy(update=model.describe())
        record.base, record.trained_from = source.weights.record(run.folder), source.name
        record.parent = open_run(source.run).record.as_ancestor() if source.run else None
        record.data, record.system, record.task = data, system, source.task
        record.origins = [
            each.to_json(run.folder) for place, each in enumerate(every) if each not in every[:place]
        ]
        record.processes, record.weights_per_process = trainer.processes.size, share
        run.save()

    trainer.processes.on_main(write)
    position = trainer.position
    kept = [line for line in position.metrics if line.step <= (trainer.kept_step or position.step)]
    return TrainingSummary(
        steps=position.step,
        kept_step=trainer.kept_step,
        examples=position.examples,
        seconds=round(position.seconds, 3),
        warnings=[*method.warnings(kept), *overfitting(kept)],
    )


def finish(method: Method[Any, Any], run: Run, summary: TrainingSummary) -> None:
    write_text(run.folder / "README.md", model_card(method.title, method.settings.full, run.record, summary))
    # The libraries that wrote the model do not wait for the disk, and the record must not get there first.
    for file in filter(Path.is_file, run.folder.iterdir()):
        flush(file)
    run.finish(summary)


def load_for_training(source: ModelSource, settings: LoopSettings, run: Run) -> Model:
    """A run that has begun goes on in its number format, whatever this machine would choose."""
    processes = Processes.current()
    if processes.on_main(lambda: any(run.work.glob("*"))):
        source = source.resumed_in(run.record.dtype)
    model = load_model(source, all_trainable=settings.full, shards=processes.size if settings.shard else 1)
    run.record.dtype = model.describe()["dtype"]
    processes.on_main(run.save)
    return model


def new_trainer(method: Method[Any, Any], model: Model, run: Run, work: Workload) -> Trainer:
    settings: LoopSettings = method.settings
    described, processes = model.describe(), Processes.current().size
    using = f"{described['hardware']}; {described['dtype']}"
    if processes > 1:
        using += f"; {processes} processes, {'sharded' if settings.shard else 'replicated'}"
    log.info("Using %s.", using)
    if not settings.full:
        torch.manual_seed(settings.seed)
        alpha = settings.alpha or 2 * settings.rank
        add_adapter(model.network, settings.targets, settings.rank, alpha, settings.dropout)
    return Trainer(model, method.objective(), settings, run, work)


def _save_model(model: Model, run: Run, settings: LoopSettings) -> None:
    generation = model.network.generation_config
    # Other tools stop only at these ids, and the template may end its turns with one that the base did not.
    generation.eos_token_id = model.renderer.stop_ids
    if settings.full:
        model.network.save_pretrained(run.folder)
    else:
        write_adapter(
            joined_adapter(model.network, model.adapter), model.config, model.source.weights, run.folder
        )
        generation.to_json_file(run.folder / "generation_config.json")
    model.renderer.tokenizer.save_pretrained(run.folder)


def _system_to_remember(records: Sequence[Chat | Preference], source: ModelSource) -> str | None:
    """The system prompt that all the training had in common, or else the one that the parent remembers."""
    systems = {system_of(record.prompt) or source.system for record in records}
    return systems.pop() if len(systems) == 1 else source.system
