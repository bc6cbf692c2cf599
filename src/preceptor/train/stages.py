"""The training stages: each turns a data set and a model into a run folder."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from preceptor.data.exam_prompts import as_chat
from preceptor.data.fingerprints import seen, trained_on
from preceptor.data.records import Chat, Choice, Dataset, Preference, Skip, message
from preceptor.errors import UsageError
from preceptor.files import Json
from preceptor.model.answer import write_answers
from preceptor.model.source import find_model
from preceptor.replies import GenerationSettings, Reply
from preceptor.runs import claim
from preceptor.train.settings import DpoSettings, TrainSettings

log = logging.getLogger(__name__)


def sft(dataset: Dataset, model: str | Path, out: Path, settings: TrainSettings) -> Json:
    """Fine-tune on the assistant's turns, on an exam's keys, or on the chosen answers of pairs."""
    if dataset.kind == Preference.kind:
        chats = [pair.as_chat() for pair in dataset.of(Preference, "sft")]
    elif dataset.kind == Choice.kind:
        chats = [as_chat(choice, dataset.system) for choice in dataset.of(Choice, "sft")]
    else:
        chats = dataset.of(Chat, "sft")
    return _train("sft", dataset, chats, model, out, settings)


def dpo(dataset: Dataset, model: str | Path, out: Path, settings: DpoSettings) -> Json:
    """Align on preference pairs, with the given model as the frozen reference."""
    return _train("dpo", dataset, dataset.of(Preference, "dpo"), model, out, settings)


def pairs(dataset: Dataset, model: str | Path, out: Path, settings: GenerationSettings) -> Json:
    """Pair the data's own answer (chosen) with the model's (rejected)."""

    def paired(chat: Chat, reply: Reply) -> Json:
        if not reply.text:
            raise Skip("the model gave no answer")
        if reply.text.casefold().split() == (chat.reference or "").casefold().split():
            raise Skip("the model gave the chosen answer")
        rejected = (message("assistant", reply.text),)
        return Preference(
            id=chat.id, group=chat.group, prompt=chat.prompt, chosen=chat.messages[-1:], rejected=rejected
        ).to_json()

    if known := sum(seen(dataset.of(Chat, "pairs"), trained_on(find_model(model).run))):
        log.warning("The model was trained on %d of these questions. Held-out ones make better pairs.", known)
    return write_answers("pairs", Preference.kind, dataset, model, out, settings, paired)


def _train(
    command: str,
    dataset: Dataset,
    records: Sequence[Chat | Preference],
    model: str | Path,
    out: Path,
    settings: TrainSettings,
) -> Json:
    source = find_model(model, settings.quantize)
    if source.weights and settings.full and source.quantize:
        raise UsageError(
            f"{model} was trained on 4-bit weights, which --full cannot train. Leave out --full."
        )
    if dataset.system is not None:
        source = replace(source, system=dataset.system or None)
    request = {"data": dataset.identity(), "model": source.identity(), "settings": settings.model_dump()}
    with claim(out, command, request) as run:
        if run.finished:
            log.info("%s is already finished.", out)
        else:
            # Importing torch takes seconds, so it waits until everything that can be checked has been.
            from preceptor.train.job import train

            train(run, source, dataset, records, settings)
        return {"run": str(out), **run.summary}
