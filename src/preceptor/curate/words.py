"""Words as they are compared. Numbers, signs, units, negations and sides are kept, and marked as critical."""

import re

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from preceptor.core.lexicon import word_set
from preceptor.curate.boilerplate import LETTERHEAD, MARKERS

Hashes = NDArray[np.uint64]
# Any other mark may carry meaning, as a ticked box or the sign in "Rh+" does.
PUNCTUATION = r""".,;:!?'"‘’“”„«»()\[\]{}…_*#`|\\•·—–\-®™"""
# A hyphen between two letters only joins words, and any other may be a minus. "?sepsis" is a doubt.
_WORD = re.compile(
    rf"[^\W\d_]+|(?:(?<![\w.])\.)?\d+(?:[.,·]\d+)*|[^\w\s{PUNCTUATION}]|(?<!\w)\?(?=\w)"
    r"|[-–](?:(?<![^\W\d].)|(?![^\W\d]))"
)
_BROKEN_WORD = re.compile(r"(?<=[^\W\d_])-\n\s*(?=\w)")


NEGATIONS = word_set(
    "no not never none nor neither without cannot non denies denied deny absent negative nil"
)
SIDES = word_set("left right bilateral unilateral bilaterally ipsilateral contralateral lt rt l r")
UNITS = word_set("mg mcg µg μg ug ng pg kg g ml µl μl dl mmol µmol μmol umol nmol mol meq iu miu u mmhg gy")
_CRITICAL = NEGATIONS | SIDES | UNITS
_MARKS = MARKERS | LETTERHEAD
_ODD = np.uint64(0x9E3779B97F4A7C15)


def words_of(text: str) -> list[str]:
    return _WORD.findall(_unbroken(text).lower().replace("n't", " not").replace("n’t", " not"))


def _unbroken(text: str) -> str:
    return _BROKEN_WORD.sub("-", text) if "-\n" in text else text


def is_critical(word: str) -> bool:
    return word in _CRITICAL or not word.isalpha()


class _Hashes(dict[str, bytes]):
    """For what stands between two spaces, which mostly comes again and again: the hashes of its words."""

    def __missing__(self, chunk: str) -> bytes:
        if len(self) > 500_000:
            self.clear()
        hashes = (
            xxh3_64_intdigest(word.encode()) & ~3 | is_critical(word) | 2 * (word in _MARKS or word == "@")
            for word in words_of(chunk)
        )
        packed = b"".join(each.to_bytes(8, "little") for each in hashes)
        return self.setdefault(chunk, packed) if len(chunk) < 100 else packed


_hashes = _Hashes()


def hashed(text: str) -> Hashes:
    """A hash of each word, whose lowest bit says that it is critical, and next that it marks boilerplate."""
    return np.frombuffer(b"".join(map(_hashes.__getitem__, _unbroken(text).split())), "<u8")


def may_hold_boilerplate(hashes: Hashes) -> bool:
    return bool(np.bitwise_or.reduce(hashes) & 2)


def trigrams(hashes: Hashes) -> Hashes:
    """A hash of every three words in a row; of each word, if there are fewer."""
    return hashes if len(hashes) < 3 else (hashes[:-2] * _ODD + hashes[1:-1]) * _ODD + hashes[2:]
