"""A task: answer with a dose in milligrams."""

import re

from preceptor.core.replies import Decoding, collect
from preceptor.data.records import Chat
from preceptor.evaluate.items import Item
from preceptor.evaluate.tasks.task import Baseline, Task


def milligrams(text):
    found = re.search(r"(\d+) mg", text)
    return int(found[1]) if found else 0


class DoseItem(Item):
    dose: int
    prediction: int

    def expected(self):
        return "prescribed", f"{self.dose} mg"


class Dose(Task):
    name = "dose"
    kind = Chat.kind
    item_type = DoseItem
    explanation = "Only the dose counts."

    @classmethod
    def suits(cls, dataset):
        return dataset.kind == Chat.kind and all(milligrams(chat.reference) for chat in dataset.records)

    def run(self, model, journal, label):
        chats = self.dataset.records
        replies = collect(model, [chat.prompt for chat in chats], Decoding(3), journal, label)
        return {"method": "generate"}, [
            self.read(chat, reply.text) for chat, reply in zip(chats, replies, strict=True)
        ]

    @classmethod
    def read(cls, record, reply):
        return DoseItem(
            question=record.question, dose=milligrams(record.reference), prediction=milligrams(reply)
        )

    @classmethod
    def baselines(cls, items):
        return [Baseline("always 10 mg", [DoseItem(dose=item.dose, prediction=10) for item in items], ["*"])]
