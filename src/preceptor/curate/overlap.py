"""Whether a text holds a benchmark's test item, whatever its case, spacing or surroundings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from preceptor.core.files import Json
from preceptor.curate.words import Hashes, hashed, trigrams, words_of
from preceptor.data.records import Chat, Choice, Dataset, Preference, Record, Text

SHARE = 0.8
# A shorter question, such as "Most common cause of stroke", also occurs in prose that never saw the exam.
DISTINCTIVE_WORDS = 10
LONG_PASSAGE = 30
# Words that this many items share are the benchmark's own formula, and point to none of them.
FORMULA = 20


@dataclass(frozen=True)
class _Piece:
    """A question or a passage of one item."""

    item: Json
    grams: Hashes
    words: int
    # Its options or answer, which a short question needs beside it.
    answers: Hashes


class TestItems:
    def __init__(self, benchmarks: Sequence[Dataset]) -> None:
        self._pieces = [
            piece
            for dataset in benchmarks
            for record in dataset.records
            for piece in _pieces(
                record, {"benchmark": dataset.name, "split": dataset.split, "item": record.id}
            )
        ]
        grams = np.concatenate([np.empty(0, np.uint64), *(piece.grams for piece in self._pieces)])
        owners = np.repeat(np.arange(len(self._pieces)), [len(piece.grams) for piece in self._pieces])
        _, inverse, counts = np.unique(grams, return_inverse=True, return_counts=True)
        telling = counts[inverse] <= FORMULA
        order = np.argsort(grams[telling], kind="stable")
        self._grams, self._owners = grams[telling][order], owners[telling][order]
        self._needed = np.maximum(SHARE * np.bincount(self._owners, minlength=len(self._pieces)), 1)

    def found_in(self, hashes: Hashes, asked: str) -> Json | None:
        """The first item that a record holds. `asked` is its question, if it is not a document."""
        grams = np.unique(trigrams(hashes))
        starts, ends = np.searchsorted(self._grams, grams), np.searchsorted(self._grams, grams, "right")
        lengths = ends - starts
        places = np.repeat(ends - lengths.cumsum(), lengths) + np.arange(lengths.sum())
        owners, counts = np.unique(self._owners[places], return_counts=True)
        for piece in map(self._pieces.__getitem__, owners[counts >= self._needed[owners]]):
            share = float(np.isin(piece.grams, grams).mean())
            with_answers = len(piece.answers) > 0 and np.isin(piece.answers, hashes).mean() >= SHARE
            if piece.words >= LONG_PASSAGE or with_answers:
                matched = share >= SHARE
            else:
                is_the_question = 0 < len(words_of(asked)) <= piece.words + 3
                matched = share == 1 and (piece.words >= DISTINCTIVE_WORDS or is_the_question)
            if matched:
                return piece.item
        return None


def _pieces(record: Record, item: Json) -> Iterator[_Piece]:
    record = record.as_chat() if isinstance(record, Preference) else record
    passages: list[str] = []
    if isinstance(record, Choice):
        # An abstract gives its question's answer away, and "yes, no, maybe" identifies nothing.
        question, answers, passages = (
            record.question,
            "" if record.context else " ".join(record.options),
            [record.context],
        )
    elif isinstance(record, Chat):
        question, answers, passages = record.question, record.reference or "", record.question.split("\n\n")
    else:
        assert isinstance(record, Text)
        question, answers = record.text, ""
    if isinstance(record, Choice) and len(words_of(question)) < 3:
        # A stem such as "Osteoclasts:" is known only by its options, so the longest stands in for it.
        question, answers = max(record.options, key=len), f"{question} {answers}"
    for text in dict.fromkeys((question, *passages)):
        hashes = hashed(text)
        if len(hashes) >= (3 if text is question else LONG_PASSAGE):
            yield _Piece(item, np.unique(trigrams(hashes)), len(hashes), np.unique(hashed(answers)))
