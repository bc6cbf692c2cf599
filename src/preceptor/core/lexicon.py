"""English words, how common they are, and slips in typing them."""

from collections.abc import Mapping
from functools import cache
from itertools import groupby

from rapidfuzz.distance import OSA

# Counted in about 800 million words. The list has names and medical terms too, but no misspellings.
EVERYDAY = 2000
# Shorter words are too close to each other, and to abbreviations.
SHORTEST_SLIP = 4


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def is_word(word: str) -> bool:
    return word.lower() in _counts()


def is_everyday(word: str) -> bool:
    return _counts().get(word.lower(), 0) >= EVERYDAY


def is_slip(first: str, second: str) -> bool:
    """One keystroke apart, and not two words. Many rare words are a letter apart: ileum and ilium."""
    if min(len(first), len(second)) < SHORTEST_SLIP - 1 or OSA.distance(first, second, score_cutoff=1) > 1:
        return False
    known = [word for word in (first, second) if is_word(word)]
    if len(known) == 2 or first[0] != second[0] or max(len(first), len(second)) < SHORTEST_SLIP:
        return False
    if known and is_everyday(known[0]):
        return True
    # No dictionary has every drug, and it is by one replaced letter that nitrate differs from nitrite.
    shorter = min(len(first), len(second))
    is_swapped = sorted(first) == sorted(second)
    is_doubled = [letter for letter, _ in groupby(first)] == [letter for letter, _ in groupby(second)]
    if is_swapped or is_doubled:
        return shorter > (4 if known else 6)
    return len(first) != len(second) and first[-1] == second[-1] and shorter > (6 if known else 8)


@cache
def _counts() -> Mapping[str, int]:
    from spellchecker import SpellChecker

    counts: Mapping[str, int] = SpellChecker(language="en").word_frequency.dictionary
    return counts
