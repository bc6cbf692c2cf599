"""One training run from start to finish: examples, adapter, loop, and the folder that it leaves."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain
from statistics import fmean

import torch

from preceptor.data.fingerprints import TRAINED_FILE, fingerprint, trained_on
from preceptor.data.records import Chat, Dataset, Preference, counted, system_of
from preceptor.data.splits import hold_out
from preceptor.errors import UsageError
from preceptor.files import Json, write_jsonl, write_text
from preceptor.model.adapters import add_adapter, save_adapter
from preceptor.model.load import Model, load_model
from preceptor.model.source import ModelSource
from preceptor.report.card import model_card
from preceptor.runs import Run, open_run
from preceptor.train.checkpoint import Position
from preceptor.train.examples import TOO_LONG, to_examples
from preceptor.train.loop import Trainer
from preceptor.train.objectives import likelihood, preference
from preceptor.train.settings import DpoSettings, TrainSettings
from preceptor.train.world import World, gather_trained, held_share

log = logging.getLogger(__name__)
# Smaller changes are noise: in the log-probability of a chosen answer, and in the ratio of two losses.
NOTABLE_FALL, NOTABLE_RISE = 0.1, 1.01
Records = Sequence[Chat | Preference]


def train(run: Run, source: ModelSource, dataset: Dataset, records: Records, settings: TrainSettings) -> None:
    model = load_model(source, all_trainable=settings.full)
    max_length = min(settings.max_length, model.context_length)
    skipped = Counter(dataset.skipped)
    examples, kept = to_examples(records, model.renderer, max_length, skipped)
    if not examples:
        fix = f" Raise --max-length (now {max_length}; this model allows {model.context_length})."
        raise UsageError(f"No example is left to train on: {counted(skipped)}.{fix * (TOO_LONG in skipped)}")
    training, validation = hold_out(kept, settings.validation, settings.seed)
    log.info("Training on %d examples and validating on %d.", len(training), len(validation))

    trainer = new_trainer(model, settings, run)
    if isinstance(settings, DpoSettings):
        examples = trainer.with_reference(examples)
    label = run.record["command"].upper()
    position = trainer.fit([examples[i] for i in training], [examples[i] for i in validation], label)

    left_out = skipped - dataset.skipped
    summary = {
        "skipped": dict(skipped),
        "warnings": [f"Left out of training: {counted(left_out)}."] * bool(left_out),
    }
    data = {
        "name": dataset.name,
        "split": dataset.split,
        "train": len(training),
        "validation": len(validation),
    }
    learned = (fingerprint(kept[index]) for index in training)
    finish(trainer, position, data, learned, _system_to_remember(records, source), summary)


def finish(
    trainer: Trainer,
    position: Position,
    data: Json,
    learned: Iterable[Json],
    system: str | None,
    summary: Json,
) -> None:
    """Save the model, and record what it is and what it has seen."""
    model, run, settings, source = trainer.model, trainer.run, trainer.settings, trainer.model.source
    processes = {"processes": trainer.world.size, "weights_per_process": held_share(model.network)}
    gather_trained(model.network, trainer.world)
    work = {"steps": position.step, "examples": position.examples, "seconds": round(position.seconds, 3)}
    summary = {
        **work,
        **summary,
        "warnings": summary["warnings"] + warnings_about(position.metrics, settings),
    }

    def write() -> None:
        _save_model(model, run, settings)
        write_jsonl(run.folder / TRAINED_FILE, chain(trained_on(source.run), learned))
        parent = open_run(source.run).record if source.run else None
        run.update(
            base=source.weights.to_json(run.folder),
            parent=parent and {key: parent[key] for key in ("command", "request", "finished", "parent")},
            trained_from=source.name,
            data=data,
            **{**model.describe(), **processes, "system": system},
        )
        write_text(run.folder / "README.md", model_card(run.record, summary))
        run.finish(summary)

    trainer.world.on_main(write)


def new_trainer(model: Model, settings: TrainSettings, run: Run) -> Trainer:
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
        return Trainer(model, likelihood, settings, run)
    nll_weight = settings.nll_weight if settings.loss == "sigmoid+nll" else 0
    return Trainer(model, partial(preference, beta=settings.beta, nll_weight=nll_weight), settings, run)


def _save_model(model: Model, run: Run, settings: TrainSettings) -> None:
    generation = model.network.generation_config
    # Other tools stop only at these ids, and the template may end its turns with one that the base did not.
    generation.eos_token_id = model.renderer.stop_ids
    if settings.full:
        model.network.save_pretrained(run.folder)
    else:
        save_adapter(model.network, model.adapter, model.source.weights, run.folder)
        generation.to_json_file(run.folder / "generation_config.json")
    model.renderer.tokenizer.save_pretrained(run.folder)


def _system_to_remember(records: Records, source: ModelSource) -> str | None:
    """The system prompt that all the training had in common, or else the one that the parent remembers."""
    systems = {system_of(record.prompt) or source.system for record in records}
    return systems.pop() if len(systems) == 1 else source.system


def warnings_about(metrics: list[Json], settings: TrainSettings) -> list[str]:
    warnings = []
    validations = [line for line in metrics if line["split"] == "validation"]
    last = validations[-1:] or metrics[-max(1, len(metrics) // 4) :]
    reward = fmean(line.get("chosen_reward", 0) for line in last)
    if isinstance(settings, DpoSettings) and reward / settings.beta < -NOTABLE_FALL:
        warnings.append(
            f"DPO made the chosen answers less likely (chosen reward {reward:.3f} on "
            f"{last[0]['split']} pairs), whatever its margin shows. Read its answers before using it."
        )
    if validations and validations[-1]["loss"] > NOTABLE_RISE * validations[0]["loss"]:
        first, final = validations[0]["loss"], validations[-1]["loss"]
        warnings.append(
            f"Validation loss rose from {first:.3f} to {final:.3f}. Try a lower --lr or fewer --epochs."
        )
    return warnings
