"""English words, and how common they are."""

from collections.abc import Mapping
from functools import cache

# Counted in about 800 million words. The list has names and medical terms too, but no misspellings.
EVERYDAY = 2000


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def is_word(word: str) -> bool:
    return word.lower() in _counts()


def is_everyday(word: str) -> bool:
    return _counts().get(word.lower(), 0) >= EVERYDAY


@cache
def _counts() -> Mapping[str, int]:
    from spellchecker import SpellChecker

    counts: Mapping[str, int] = SpellChecker(language="en").word_frequency.dictionary
    return counts
