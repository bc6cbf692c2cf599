"""Predicting documents. Passages are the same whatever the tokenizer, so that models can be paired."""

from collections.abc import Hashable
from dataclasses import replace

from preceptor.core.files import Journal, digest
from preceptor.core.progress import progress
from preceptor.core.results import Protocol
from preceptor.core.stored import optional
from preceptor.core.text import passages
from preceptor.data.records import Dataset, Text
from preceptor.evaluate.items import Item
from preceptor.evaluate.tasks.task import Task
from preceptor.model.answer import AnyModel
from preceptor.model.packing import windows
from preceptor.model.remote import RemoteModel

PASSAGE_CHARACTERS = 4000
# With fewer documents than this, resampling whole ones would say little, so passages stand alone.
DOCUMENTS_TO_RESAMPLE = 20


class PassageItem(Item):
    log_prob: float
    tokens: int
    bytes: int | None = optional()

    def asked(self) -> Hashable:
        return self.id, self.bytes or self.tokens


class Perplexity(Task[PassageItem]):
    name = "perplexity"
    kind = Text.kind
    item_type = PassageItem
    needs_weights = True

    @classmethod
    def examined(cls, dataset: Dataset) -> Dataset:
        documents, cut = dataset.of(Text, "eval"), []
        for document in documents:
            pieces = passages(document.text, PASSAGE_CHARACTERS)
            group = document.group or (document.id if len(documents) >= DOCUMENTS_TO_RESAMPLE else None)
            for number, piece in enumerate(pieces, 1):
                own_id = f"{document.id}#{number}" if len(pieces) > 1 else document.id
                cut.append(replace(document, id=own_id, text=piece, group=group))
        return dataset.having(cut)

    def run(self, model: AnyModel, journal: Journal, label: str) -> tuple[Protocol, list[PassageItem]]:
        assert not isinstance(model, RemoteModel)
        texts = [passage.text for passage in self.dataset.of(Text, "eval")]
        missing = journal.missing(len(texts))
        groups = [windows(model.renderer.document(texts[index]), model.context_length) for index in missing]
        with progress(label, len(texts), len(journal.done)) as meter:
            for position, values in model.scorer.score(groups):
                tokens = sum(len(span.continuation) for span in groups[position])
                item = PassageItem(
                    log_prob=sum(values), tokens=tokens, bytes=len(texts[missing[position]].encode())
                )
                journal.add(missing[position], item.to_json())
                meter.advance()
        vocabulary = digest(model.renderer.tokenizer.get_vocab())[:12]
        protocol: Protocol = {
            "method": "likelihood",
            "tokenizer": vocabulary,
            "chat_template": None,
            "system": None,
        }
        return protocol, list(map(PassageItem.parse, journal.in_order()))
