"""`pairs`: preference pairs from a model's own answers."""

import logging
from dataclasses import replace
from functools import partial
from pathlib import Path

from preceptor.core.files import Json
from preceptor.core.replies import Reply
from preceptor.core.summaries import Written
from preceptor.core.task_spec import TaskSpec
from preceptor.core.text import folded
from preceptor.data.records import Chat, Dataset, Preference, Skip, message
from preceptor.evaluate.tasks import with_task
from preceptor.model.answer import write_answers
from preceptor.model.source import find_model, remembered_task
from preceptor.privacy.history import History
from preceptor.train.pair_settings import PairSettings
from preceptor.train.sampled_pairs import SampledPairs

log = logging.getLogger(__name__)


def make_pairs(
    dataset: Dataset, model: str | Path, out: Path, settings: PairSettings, expects_new: bool = True
) -> Written:
    """Pair the data's own answer (chosen) with the model's (rejected), or the model's best with its worst."""
    chats, trained = dataset.of(Chat, "pairs"), remembered_task(model)
    if settings.samples > 1:
        dataset = with_task(dataset, trained)
        sampling, lines = settings.for_sampling(), SampledPairs(dataset, settings).lines
        return write_answers(
            "pairs", Preference.kind, dataset, model, out, sampling, lines, samples=settings.samples
        )
    if expects_new and (known := sum(History(find_model(model).history).overlap(chats).seen)):
        log.warning("The model was trained on %d of these questions. Held-out ones make better pairs.", known)
    task = with_task(dataset, trained).task if trained or dataset.task.name else dataset.task
    dataset = replace(dataset, task=task.model_copy(update={"accuracy": None}))
    paired = partial(_paired, task)
    return write_answers(
        "pairs", Preference.kind, dataset, model, out, settings, lambda answers: answers.as_lines(paired)
    )


def _paired(task: TaskSpec, chat: Chat, reply: Reply) -> Json:
    if not reply.text:
        raise Skip("the model gave no answer")
    if folded(task.canonical(reply.text)) == folded(task.canonical(chat.reference or "")):
        raise Skip("the model gave the chosen answer")
    rejected = (message("assistant", reply.text),)
    return Preference(
        **chat.provenance(), prompt=chat.prompt, chosen=chat.messages[-1:], rejected=rejected
    ).to_json()
