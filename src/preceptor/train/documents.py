"""The documents of a pre-training run: which are medical, which are general, and which are held out."""

import heapq
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, islice

from xxhash import xxh3_64_intdigest

from preceptor.core.errors import UsageError
from preceptor.core.text import folded, passages
from preceptor.data.corpus import Source
from preceptor.data.groups import group_key
from preceptor.data.read.stream import UNREADABLE_FILE, Unusable
from preceptor.data.records import Text, counted
from preceptor.train.methods.pretrain import PretrainSettings

CHARACTERS_PER_TOKEN = 4
# A book, or a corpus in a few files, can only be held out by the passage.
FEW_DOCUMENTS, LONG_DOCUMENT = 20, 100_000
PASSAGE_CHARACTERS = 2000


@dataclass(frozen=True)
class Piece:
    """A document, or a run of its passages."""

    document: Text
    text: str
    held_out: bool


@dataclass(frozen=True)
class Corpus:
    """The sources of one kind. A text is held out if its key is at most `threshold`."""

    sources: Sequence[Source]
    seed: int
    by_passage: bool = False
    threshold: int = -1

    @classmethod
    def dividing(cls, sources: Sequence[Source], settings: PretrainSettings) -> Corpus:
        """Reads everything once, but keeps only the lowest keys, so memory stays the same."""
        texts = (text for source in sources for text in documents(source, Counter()))
        corpus = cls(sources, settings.seed, len(list(islice(texts, FEW_DOCUMENTS))) < FEW_DOCUMENTS)
        budget = settings.validation_tokens * CHARACTERS_PER_TOKEN
        lowest: list[tuple[int, int]] = []
        count = held = 0
        for source in sources:
            for key, text in (
                each for document in documents(source, Counter()) for each in corpus._keyed(document)
            ):
                heapq.heappush(lowest, (-key, len(text)))
                count, held = count + 1, held + len(text)
                while held - lowest[0][1] >= budget:
                    held -= heapq.heappop(lowest)[1]
        wanted = settings.validation if settings.validation >= 1 else settings.validation * count
        keys = sorted(-key for key, _ in lowest)[
            : min(max(round(wanted), settings.validation > 0), count - 1)
        ]
        return replace(corpus, threshold=max(keys, default=-1))

    def texts(self, source: Source, skipped: Counter[str]) -> Iterator[Piece]:
        for document in documents(source, skipped):
            for held_out, run in groupby(self._keyed(document), lambda entry: entry[0] <= self.threshold):
                yield Piece(document, "".join(text for _, text in run), held_out)

    def _keyed(self, document: Text) -> Iterator[tuple[int, str]]:
        """Copies of a text share a key, and so do the notes of one patient."""
        divided = not document.group and (self.by_passage or len(document.text) > LONG_DOCUMENT)
        for text in passages(document.text, PASSAGE_CHARACTERS) if divided else [document.text]:
            name = group_key(document.group) or folded(text)
            yield xxh3_64_intdigest(name.encode(), self.seed), text


def check_documents(source: Source) -> None:
    source.require_readable()
    skipped = Counter[str]()
    if not list(islice(documents(source, skipped), 1)):
        raise UsageError(
            f"{source.data} holds no documents ({counted(skipped) or 'it is empty'}). "
            "Name a table's column with --text; questions and answers are for `preceptor sft`."
        )


def documents(source: Source, skipped: Counter[str]) -> Iterator[Text]:
    for record in source.read():
        if isinstance(record, Unusable) and record.reason == UNREADABLE_FILE and not source.parts[0].name:
            raise UsageError(record.error)
        if isinstance(record, Text):
            yield record
        else:
            skipped[record.reason if isinstance(record, Unusable) else "not a document"] += 1
