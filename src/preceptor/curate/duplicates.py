"""Finding duplicates across a corpus: MinHash proposes pairs, and a word-by-word comparison decides.

A signature includes the text's critical words, so texts that differ in a dose are never even compared. Texts
with the same critical words go to the same task, which therefore needs nothing from any other.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from xxhash import xxh3_64_intdigest

from preceptor.curate.boilerplate import split_margins, without_boilerplate
from preceptor.curate.differences import FULLER, NEAR, duplication
from preceptor.curate.words import Hashes, hashed, may_hold_boilerplate, trigrams

BANDS, ROWS = 16, 4
# Where a record lies, the hash of its critical words, and its buckets: one for exact copies, then the bands.
SIGNATURE = np.dtype([("task", "<u4"), ("offset", "<u8"), ("family", "<u8"), ("buckets", "<u8", BANDS + 1)])
# A bucket of templated texts can be large. Comparing with this many of its members keeps the work linear.
COMPARED_PER_BUCKET = 8
# One word of a shorter question can be its whole subject, so it has to match exactly.
SHORT_QUESTION = 60
_MULTIPLIERS = np.random.default_rng(0).integers(2**31, size=(BANDS * ROWS, 1), dtype=np.uint32) * 2 + 1
_MIXERS = np.random.default_rng(1).integers(2**63, size=(BANDS, ROWS), dtype=np.uint64) * 2 + 1


def signature(kind: str, asked: str, text: str, hashes: Hashes) -> tuple[int, Hashes]:
    """The family and the buckets of a record. `hashes` are those of all the words of its `text`."""
    body = without_boilerplate(text) if may_hold_boilerplate(hashes) else text
    margins, prose = split_margins(body)
    if prose and (margins or len(body) < len(text)):
        hashes = hashed(prose)
    question = hashed(asked)
    exact = question if len(question) < SHORT_QUESTION or kind == "choice" else question[:0]
    family = xxh3_64_intdigest(kind.encode() + exact.tobytes() + hashes[(hashes & 1).astype(bool)].tobytes())
    shingles = (trigrams(hashes) >> 32).astype(np.uint32)
    least = np.full(BANDS * ROWS, 2**32 - 1, np.uint32)
    for start in range(0, len(shingles), 4096):
        least = np.minimum(least, (_MULTIPLIERS * shingles[start : start + 4096]).min(axis=1))
    buckets = np.empty(BANDS + 1, np.uint64)
    buckets[0], buckets[1:] = (
        xxh3_64_intdigest(hashes.tobytes()),
        (least.reshape(BANDS, ROWS) * _MIXERS).sum(axis=1),
    )
    return family, buckets ^ np.uint64(family)


def find_duplicates(
    signatures: Any, text_at: Callable[[int], str], similarity: float
) -> Iterator[tuple[int, int, str]]:
    """For signatures in corpus order: each duplicate's index, the index of the record that stays, and why."""
    shared = np.zeros(signatures["buckets"].shape, bool)
    for band, column in enumerate(signatures["buckets"].T):
        _, inverse, counts = np.unique(column, return_inverse=True, return_counts=True)
        shared[:, band] = counts[inverse] > 1
    kept: dict[int, list[int]] = defaultdict(list)
    replaced = set[int]()
    for index in np.flatnonzero(shared.any(axis=1)).tolist():
        buckets = signatures["buckets"][index][shared[index]].tolist()
        for earlier in dict.fromkeys(each for bucket in buckets for each in kept.get(bucket, ())):
            reason = (
                None if earlier in replaced else duplication(text_at(earlier), text_at(index), similarity)
            )
            if reason == FULLER:
                replaced.add(earlier)
                yield earlier, index, NEAR
            elif reason:
                yield index, earlier, reason
                break
        else:
            for bucket in buckets:
                if len(kept[bucket]) < COMPARED_PER_BUCKET:
                    kept[bucket].append(index)
