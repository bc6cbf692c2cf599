"""Supervised fine-tuning: make the data's own answers likely."""

from collections import Counter
from typing import TYPE_CHECKING

from preceptor.data.exam_prompts import as_chat
from preceptor.data.records import Chat, Choice, Dataset, Preference, Skip
from preceptor.train.methods.method import TOO_LONG, RecordMethod
from preceptor.train.objectives import Example, Objective, likelihood
from preceptor.train.settings import LoopSettings

if TYPE_CHECKING:
    from preceptor.model.render import Renderer

LATER_TURN_TOO_LONG = "later turns past --max-length"


class TrainSettings(LoopSettings):
    pass


class Sft(RecordMethod[TrainSettings, Chat]):
    name = "sft"
    title = "Supervised fine-tuning"
    summary = "Fine-tune on questions and answers, conversations or an exam."
    usage = "messages.xlsx --model HuggingFaceTB/SmolLM3-3B --out runs/sft --dry-run --gpu-memory 16"
    settings_type = TrainSettings
    takes = (Chat.kind, Choice.kind, Preference.kind)

    def objective(self) -> Objective:
        return likelihood

    def records(self, dataset: Dataset) -> list[Chat]:
        if dataset.kind == Preference.kind:
            return [pair.as_chat() for pair in dataset.of(Preference, self.name)]
        if dataset.kind == Choice.kind:
            return [as_chat(choice, dataset.system) for choice in dataset.of(Choice, self.name)]
        return dataset.of(Chat, self.name)

    def example(self, record: Chat, renderer: Renderer, max_length: int, skipped: Counter[str]) -> Example:
        turns = renderer.turns(record.messages)
        if not turns:
            raise Skip("empty answer")
        fitting = tuple(span for span in turns if len(span) <= max_length)
        if not fitting:
            raise Skip(TOO_LONG)
        if len(fitting) < len(turns):
            skipped[LATER_TURN_TOO_LONG] += len(turns) - len(fitting)
        return Example(fitting, sum(len(span.continuation) for span in fitting))
