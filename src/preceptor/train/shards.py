"""Tokens on disk, and the packed sequences that are read from them as they are needed."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path
from typing import overload

import numpy as np

from preceptor.core.files import as_jsonl, replacing
from preceptor.core.stored import Stored
from preceptor.data.corpus import Source
from preceptor.model.packing import Span
from preceptor.model.render import Renderer
from preceptor.privacy.fingerprints import Fingerprint, fingerprints
from preceptor.privacy.keys import own_key
from preceptor.train.documents import Corpus, Piece
from preceptor.train.objectives import Example
from preceptor.train.schedule import golden_stride

TOKEN = np.uint32
CHARACTERS_AT_ONCE = 2_000_000
# Past this much of a source, recording its clauses for contamination checks would cost too much space.
FINGERPRINTED_CHARACTERS = 500_000_000


class Tokenised(Stored):
    source: str
    kind: str
    documents: int
    skipped: dict[str, int]
    held_out: list[list[int]]
    # False for a source that was too large to record in full.
    fingerprinted: bool


def write_shard(
    path: Path, source: Source, kind: str, corpus: Corpus, renderer: Renderer, most_held_out: int
) -> Tokenised:
    """Each training document's tokens and an end token, one after another. Held-out ones are returned."""
    skipped, held_out, documents, characters = Counter[str](), list[list[int]](), 0, 0
    room, recorded = most_held_out, None
    with (
        replacing(path) as scratch,
        replacing(path.with_suffix(".jsonl")) as prints,
        scratch.open("wb") as stream,
        prints.open("w", encoding="utf-8") as learned,
    ):
        for batch in _batches(corpus.texts(source, skipped)):
            for piece, tokens in zip(batch, renderer.documents([each.text for each in batch]), strict=True):
                if piece.held_out:
                    if room > 0:
                        held_out.append(tokens[:room])
                    room -= len(tokens)
                    continue
                stream.write(np.array(tokens, TOKEN).tobytes())
                documents, characters = documents + 1, characters + len(piece.text)
                if characters <= FINGERPRINTED_CHARACTERS and piece.document is not recorded:
                    recorded = piece.document
                    learned.write(as_jsonl(each.to_json() for each in fingerprints(recorded, own_key())))
        fingerprinted = characters <= FINGERPRINTED_CHARACTERS
        if not fingerprinted:
            learned.write(as_jsonl([Fingerprint().to_json()]))
    return Tokenised(
        source=source.label,
        kind=kind,
        documents=documents,
        skipped=skipped,
        held_out=held_out,
        fingerprinted=fingerprinted,
    )


def _batches(pieces: Iterator[Piece]) -> Iterator[list[Piece]]:
    batch, size = [], 0
    for piece in pieces:
        batch.append(piece)
        size += len(piece.text)
        if size > CHARACTERS_AT_ONCE:
            yield batch
            batch, size = [], 0
    yield batch


@dataclass(frozen=True)
class Shard:
    path: Path
    length: int
    opening: int
    ending: int

    @property
    def tokens(self) -> int:
        return self.path.stat().st_size // TOKEN().itemsize

    def __len__(self) -> int:
        return math.ceil(self.tokens / self.length)

    def sequence(self, index: int) -> Example:
        """A span for each piece of a document. Every token of the shard is scored in exactly one sequence."""
        start = index * self.length
        # Mapped afresh each time, so that pages once read do not stay in this process's memory.
        stored = np.memmap(self.path, TOKEN, "r")
        tokens = [
            int(stored[start - 1]) if start else self.ending,
            *stored[start : start + self.length].tolist(),
        ]
        cuts = sorted(
            {0, len(tokens) - 1, *(place for place, token in enumerate(tokens) if token == self.ending)}
        )
        spans = tuple(
            Span(
                (self.opening if tokens[low] == self.ending else tokens[low],),
                tuple(tokens[low + 1 : high + 1]),
            )
            for low, high in pairwise(cuts)
        )
        return Example(spans, len(tokens) - 1)


class Mixture(Sequence[Example]):
    """One epoch: `counts` sequences from each shard, which is repeated or sampled to give them."""

    def __init__(self, shards: Sequence[Shard], counts: Sequence[int], seed: int) -> None:
        self._shards, self._seed = shards, seed
        self._starts = [0, *accumulate(counts)]

    def __len__(self) -> int:
        return self._starts[-1]

    @overload
    def __getitem__(self, index: int) -> Example: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Example]: ...
    def __getitem__(self, index: int | slice) -> Example | Sequence[Example]:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        number, place = self.locate(index)
        return self._shards[number].sequence(place)

    def locate(self, index: int) -> tuple[int, int]:
        """Which shard an example comes from, and which of its sequences it is."""
        number = bisect_right(self._starts, range(len(self))[index]) - 1
        size = len(self._shards[number])
        return number, (self._seed + (index - self._starts[number]) * golden_stride(size)) % size
