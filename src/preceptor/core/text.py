"""Words, sentences and passages, cut the same way wherever they are needed."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

_WORD = re.compile(r"\w+")
# The full-width ASCII that East Asian keyboards type. NFKC would also turn 10⁹ into 109.
_NARROW = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}
# Not after an initial, a short title such as "Dr." or "Sgt.", or one of the commonest abbreviations.
_SENTENCE_END = re.compile(
    r"(?:(?<=[.!?])|(?<=[.!?][\"”'’)]))"
    r"(?<!\b[A-Z]\.)(?<!\b[A-Z][a-z]\.)(?<!\b[A-Z][a-z]{2}\.)(?<!\b(?:dr|mr|ms|vs)\.)(?<!\b(?:e\.g|i\.e|mrs)\.)"
    r"[^\S\n]+|\n"
)


def ngrams(tokens: Sequence[str], size: int) -> list[tuple[str, ...]]:
    return list(zip(*(tokens[start:] for start in range(size)), strict=False))


def words(text: str) -> list[str]:
    """The runs of letters and digits, without their case."""
    return _WORD.findall(text.casefold())


def folded(text: str) -> str:
    """The same for two texts that differ only in case, spacing and the width of their characters."""
    return " ".join(text.translate(_NARROW).casefold().split())


def is_punctuation(text: str) -> bool:
    """Nothing else, as in the "-" or "?" that people type where they have no answer."""
    return all(each.isspace() or unicodedata.category(each).startswith("P") for each in text)


def in_words(names: Sequence[str]) -> str:
    """As in "a, b and c"."""
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]


def sentence_spans(text: str) -> Iterator[tuple[int, int]]:
    """A line break ends a sentence too."""
    start = 0
    for gap in _SENTENCE_END.finditer(text):
        if text[start : gap.start()].strip():
            yield start, gap.start()
        start = gap.end()
    if text[start:].strip():
        yield start, len(text)


def passages(text: str, characters: int) -> list[str]:
    """Cut before a space where there is one. Joined, they are the text again."""
    return re.findall(rf".{{1,{characters}}}(?=\s|\Z)|.{{{characters}}}", text, re.S)
