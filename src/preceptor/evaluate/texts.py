"""Perplexity, over passages that are the same whatever the tokenizer, so that models can be paired."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from preceptor.data.records import Text
from preceptor.errors import UsageError
from preceptor.files import Journal, Json, digest
from preceptor.model.answer import AnyModel
from preceptor.model.packing import windows
from preceptor.progress import progress
from preceptor.remote import RemoteModel

PASSAGE_CHARACTERS = 4000
# With fewer documents than this, resampling whole ones would say little, so passages stand alone.
DOCUMENTS_TO_RESAMPLE = 20
_PASSAGE = re.compile(rf".{{1,{PASSAGE_CHARACTERS}}}(?=\s|\Z)|.{{{PASSAGE_CHARACTERS}}}", re.S)


def passages(texts: Sequence[Text]) -> list[Text]:
    result = []
    for text in texts:
        pieces = _PASSAGE.findall(text.text)
        group = text.group or (text.id if len(texts) >= DOCUMENTS_TO_RESAMPLE else None)
        for number, piece in enumerate(pieces, 1):
            result.append(
                replace(text, id=f"{text.id}#{number}" if pieces[1:] else text.id, text=piece, group=group)
            )
    return result


@dataclass(frozen=True)
class Perplexity:
    passages: Sequence[Text]

    def sit(self, model: AnyModel, journal: Journal, label: str) -> tuple[Json, list[Json]]:
        if isinstance(model, RemoteModel):
            raise UsageError("Perplexity needs a model's weights, which a URL does not give.")
        missing = journal.missing(len(self.passages))
        groups = [
            windows(model.renderer.document(self.passages[i].text), model.context_length) for i in missing
        ]
        with progress(label, len(self.passages), len(journal.done)) as meter:
            for position, values in model.scorer.score(groups):
                item = {
                    "prediction": None,
                    "log_prob": sum(values),
                    "tokens": sum(len(span.continuation) for span in groups[position]),
                    "bytes": len(self.passages[missing[position]].text.encode()),
                }
                journal.add(missing[position], item)
                meter.advance()
        vocabulary = digest(model.renderer.tokenizer.get_vocab())[:12]
        protocol = {"method": "likelihood", "tokenizer": vocabulary, "chat_template": None, "system": None}
        return protocol, journal.in_order()
