"""The training stages: each turns a data set and a model into a run folder."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from preceptor.data.corpus import Source, anonymous_labels, distinct, find_sources
from preceptor.data.exam_prompts import as_chat
from preceptor.data.records import Chat, Choice, Dataset, Preference, Skip, message
from preceptor.data.settings import DataSettings
from preceptor.errors import UsageError, choices
from preceptor.files import Json, digest
from preceptor.model.answer import write_answers
from preceptor.model.source import ModelSource, find_model
from preceptor.privacy.history import History
from preceptor.replies import GenerationSettings, Reply
from preceptor.runs import Run
from preceptor.train.launch import launch, on_main
from preceptor.train.settings import DpoSettings, DryRun, PretrainSettings, TrainSettings

if TYPE_CHECKING:
    from preceptor.train.forecast import Forecaster

log = logging.getLogger(__name__)


def pretrain(
    data: Sequence[str | Path | Source],
    model: str | Path,
    out: Path,
    settings: PretrainSettings,
    reading: DataSettings | None = None,
    dry: DryRun | None = None,
    general: Sequence[Source] = (),
) -> Json:
    """Continue pre-training on medical documents, mixed with `general` or the settings' general ones."""
    source = _trainable(model, settings)
    sources = on_main(
        lambda: _corpora(data, general or settings.general, settings, reading or DataSettings(), out)
    )
    if dry and dry.dry_run:
        return forecaster(model, settings, dry).of_documents(sources)
    identities = {kind: [each.identity() for each in own] for kind, own in sources.items()}
    request = {
        "data": {"sha256": digest(identities)},
        "model": source.identity(),
        "settings": settings.model_dump(exclude={"general"}),
    }
    job = partial(_run_pretraining, source=source, sources=sources, settings=settings)
    summary = launch(job, out, "pretrain", request, settings)
    # The run folder holds no file's name, but the user may see it.
    labels = {stored: label for label, stored in anonymous_labels([*chain(*sources.values())]).items()}
    return {
        **summary,
        "mix": [{**each, "source": labels.get(each["source"], each["source"])} for each in summary["mix"]],
    }


def _corpora(
    data: Sequence[str | Path | Source],
    other: Sequence[str | Source],
    settings: PretrainSettings,
    reading: DataSettings,
    out: Path,
) -> dict[str, list[Source]]:
    """A source that is named as general is not also medical, so one curated folder can serve for both."""
    from preceptor.train.corpus import GENERAL, MEDICAL, check_documents

    general = find_sources(other, reading, out, settings.seed, "text") if other else []
    found = find_sources(data, reading, out, settings.seed, "text")
    medical = [each for each in found if each.sha256 not in {other.sha256 for other in general}]
    if not medical:
        raise UsageError(
            "There are no medical documents: the data holds none, or all are given as --general."
        )
    labelled = distinct([*medical, *general])
    for name in settings.repeats.keys() - {each.label for each in labelled}:
        raise UsageError(
            f"--repeat: there is no source '{name}'. {choices(name, (s.label for s in labelled))}"
        )
    for each in labelled:
        check_documents(each)
    return {MEDICAL: labelled[: len(medical)], GENERAL: labelled[len(medical) :]}


def sft(
    dataset: Dataset, model: str | Path, out: Path, settings: TrainSettings, dry: DryRun | None = None
) -> Json:
    """Fine-tune on the assistant's turns, on an exam's keys, or on the chosen answers of pairs."""
    return _train("sft", dataset, sft_records(dataset), model, out, settings, dry)


def sft_records(dataset: Dataset) -> list[Chat]:
    if dataset.kind == Preference.kind:
        return [pair.as_chat() for pair in dataset.of(Preference, "sft")]
    if dataset.kind == Choice.kind:
        return [as_chat(choice, dataset.system) for choice in dataset.of(Choice, "sft")]
    return dataset.of(Chat, "sft")


def dpo(
    dataset: Dataset, model: str | Path, out: Path, settings: DpoSettings, dry: DryRun | None = None
) -> Json:
    """Align on preference pairs, with the given model as the frozen reference."""
    return _train("dpo", dataset, dataset.of(Preference, "dpo"), model, out, settings, dry)


def pairs(dataset: Dataset, model: str | Path, out: Path, settings: GenerationSettings) -> Json:
    """Pair the data's own answer (chosen) with the model's (rejected)."""

    def paired(chat: Chat, reply: Reply) -> Json:
        if not reply.text:
            raise Skip("the model gave no answer")
        if reply.text.casefold().split() == (chat.reference or "").casefold().split():
            raise Skip("the model gave the chosen answer")
        rejected = (message("assistant", reply.text),)
        return Preference(
            **chat.provenance(), prompt=chat.prompt, chosen=chat.messages[-1:], rejected=rejected
        ).to_json()

    if known := sum(History(find_model(model).history).overlap(dataset.of(Chat, "pairs")).seen):
        log.warning("The model was trained on %d of these questions. Held-out ones make better pairs.", known)
    return write_answers("pairs", Preference.kind, dataset, model, out, settings, paired)


def _train(
    command: str,
    dataset: Dataset,
    records: Sequence[Chat | Preference],
    model: str | Path,
    out: Path,
    settings: TrainSettings,
    dry: DryRun | None,
) -> Json:
    if dry and dry.dry_run:
        return forecaster(model, settings, dry).of_records(dataset, records)
    source = _trainable(model, settings)
    if dataset.system is not None:
        source = replace(source, system=dataset.system or None)
    request = {"data": dataset.identity(), "model": source.identity(), "settings": settings.model_dump()}
    job = partial(_run_training, source=source, dataset=dataset, records=records, settings=settings)
    return launch(job, out, command, request, settings)


def _trainable(model: str | Path, settings: TrainSettings) -> ModelSource:
    source = find_model(model, settings.quantize, settings.precision)
    if source.weights and source.quantize and (settings.full or settings.shard):
        flag = "--full" if settings.full else "--shard"
        raise UsageError(
            f"{model} was trained on 4-bit weights, which {flag} cannot work on. Leave out {flag}."
        )
    return source


# Importing torch takes seconds, so these wait until everything that can be checked has been.
def forecaster(model: str | Path, settings: TrainSettings, dry: DryRun) -> "Forecaster":
    source = _trainable(model, settings)
    from preceptor.train.forecast import Forecaster

    return Forecaster(source, settings, dry)


def _run_training(run: Run, **arguments: Any) -> None:
    from preceptor.train.job import train

    train(run, **arguments)


def _run_pretraining(run: Run, **arguments: Any) -> None:
    from preceptor.train.pretraining import pretrain

    pretrain(run, **arguments)
