"""One training run from start to finish: examples, adapter, loop, and the folder that it leaves."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch

from preceptor.data.origins import EARLIER_DATA, Origin
from preceptor.data.records import Dataset, Preference, counted, system_of
from preceptor.data.sources import is_in_catalog
from preceptor.data.splits import hold_out
from preceptor.files import Json, flush, write_text
from preceptor.model.adapter_files import write_adapter
from preceptor.model.adapters import add_adapter, joined_adapter
from preceptor.model.load import Model, load_model
from preceptor.model.source import Base, ModelSource
from preceptor.privacy.fingerprints import Fingerprint, fingerprints
from preceptor.privacy.history import History
from preceptor.privacy.keys import own_key
from preceptor.report.card import model_card
from preceptor.runs import Run, open_run
from preceptor.train.checkpoint import Position
from preceptor.train.examples import Records, fitting_examples, mostly_reasoned, workload
from preceptor.train.findings import degeneration, warnings_about
from preceptor.train.loop import Trainer
from preceptor.train.memory import Workload
from preceptor.train.objectives import likelihood, preference
from preceptor.train.settings import DpoSettings, TrainSettings
from preceptor.train.world import World, gather_trained, held_share

log = logging.getLogger(__name__)


def train(run: Run, source: ModelSource, dataset: Dataset, records: Records, settings: TrainSettings) -> None:
    summary, ordered = _fit(run, source, dataset, records, settings)
    pairs = [record for record in ordered if isinstance(record, Preference)]

    def conclude() -> None:
        # The trained model has left memory by now. One that had to be sharded would not fit in one process.
        if pairs and not settings.shard:
            saved: dict[str, object] = (
                {"base": Base(str(run.folder))} if settings.full else {"adapter": run.folder}
            )
            saved |= {"name": str(run.folder), "thinking": run.record["thinking"]}
            after = replace(source, **{"adapter": None, **saved})  # type: ignore[arg-type]
            warning = degeneration(run, source, after, pairs)
            summary["degenerate"] = bool(warning)
            summary["warnings"] += filter(None, [warning])
        finish(run, summary)

    World.current().on_main(conclude)


def _fit(
    run: Run, source: ModelSource, dataset: Dataset, records: Records, settings: TrainSettings
) -> tuple[Json, Records]:
    """The summary, and the records that fitted, those for validation first."""
    model = load_for_training(source, settings)
    max_length = min(settings.max_length, model.context_length)
    skipped = Counter(dataset.skipped)
    examples, kept = fitting_examples(records, model.renderer, max_length, skipped)
    training, validation = hold_out(kept, settings.validation, settings.seed)
    log.info("Training on %d examples and validating on %d.", len(training), len(validation))

    # DPO only ranks answers, so pairs without reasoning leave a model's habit as it is.
    model.renderer.thinking = mostly_reasoned(kept) or (source.thinking and isinstance(settings, DpoSettings))
    trainer = new_trainer(model, settings, run, workload([examples[i] for i in training], settings))
    if isinstance(settings, DpoSettings):
        examples = trainer.with_reference(examples)
    label = run.record["command"].upper()
    position = trainer.fit([examples[i] for i in training], [examples[i] for i in validation], label)

    data = {
        # A file may be named after its patient.
        "name": dataset.name if is_in_catalog(dataset.name) else "own data",
        "split": dataset.split,
        "train": len(training),
        "validation": len(validation),
    }
    learned = (each for index in training for each in fingerprints(kept[index], own_key()))
    summary = save(trainer, position, data, dataset.origins, learned, _system_to_remember(records, source))
    left_out = skipped - dataset.skipped
    summary["skipped"] = dict(skipped)
    summary["warnings"] += [f"Left out of training: {counted(left_out)}."] * bool(left_out)
    return summary, [kept[index] for index in (*validation, *training)]


def save(
    trainer: Trainer,
    position: Position,
    data: Json,
    origins: Sequence[Origin],
    learned: Iterable[Fingerprint],
    system: str | None,
) -> Json:
    """Save the model, record what it is and what it has seen, and begin its summary."""
    model, run, settings, source = trainer.model, trainer.run, trainer.settings, trainer.model.source
    processes = {"processes": trainer.world.size, "weights_per_process": held_share(model.network)}
    gather_trained(model.network, trainer.world, every=settings.full)

    def write() -> None:
        _save_model(model, run, settings)
        history = History(source.history)
        history.write(run.folder, learned)
        parent = open_run(source.run).record if source.run else {}
        every = [*history.origins(), *(origins or [EARLIER_DATA])]
        run.update(
            base=source.weights.to_json(run.folder),
            parent={key: parent[key] for key in ("command", "request", "finished", "parent")}
            if parent
            else None,
            trained_from=source.name,
            data=data,
            origins=[
                each.to_json(run.folder) for place, each in enumerate(every) if each not in every[:place]
            ],
            **{**model.describe(), **processes, "system": system},
        )

    trainer.world.on_main(write)
    work = {"steps": position.step, "examples": position.examples, "seconds": round(position.seconds, 3)}
    return {**work, "warnings": warnings_about(position.metrics, settings)}


def finish(run: Run, summary: Json) -> None:
    write_text(run.folder / "README.md", model_card(run.record, summary))
    # The libraries that wrote the model do not wait for the disk, and the record must not get there first.
    for file in filter(Path.is_file, run.folder.iterdir()):
        flush(file)
    run.finish(summary)


def load_for_training(source: ModelSource, settings: TrainSettings) -> Model:
    shards = World.current().size if settings.shard else 1
    return load_model(source, all_trainable=settings.full, shards=shards)


def new_trainer(model: Model, settings: TrainSettings, run: Run, work: Workload) -> Trainer:
    described, processes = model.describe(), World.current().size
    sharing = f"; {processes} processes, {'sharded' if settings.shard else 'replicated'}" * (processes > 1)
    log.info("Using %s; %s%s.", described["hardware"], described["dtype"], sharing)
    if not settings.full:
        torch.manual_seed(settings.seed)
        # The reference is scored without dropout, so with it the policy would differ before any step.
        dropout = 0 if isinstance(settings, DpoSettings) else settings.dropout
        add_adapter(
            model.network, settings.targets, settings.rank, settings.alpha or 2 * settings.rank, dropout
        )
    if not isinstance(settings, DpoSettings):
        return Trainer(model, likelihood, settings, run, work)
    nll_weight = settings.nll_weight if settings.loss == "sigmoid+nll" else 0
    return Trainer(model, partial(preference, beta=settings.beta, nll_weight=nll_weight), settings, run, work)


def _save_model(model: Model, run: Run, settings: TrainSettings) -> None:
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


def _system_to_remember(records: Records, source: ModelSource) -> str | None:
    """The system prompt that all the training had in common, or else the one that the parent remembers."""
    systems = {system_of(record.prompt) or source.system for record in records}
    return systems.pop() if len(systems) == 1 else source.system
