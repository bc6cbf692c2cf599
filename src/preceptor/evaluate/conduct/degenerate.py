"""Answers whose form alone shows that they say nothing: empty ones, loops, and copies of the prompt."""

import re
from collections import Counter

from preceptor.core.text import ngrams, sentences, words

_CONTROL_TOKEN = re.compile(r"</?s>|<\|[\w-]{1,20}\|>|<(?:pad|eos|unk)>|\[/?inst\]")
_LABEL = re.compile(r"(?m)^ ?(?:answer|response|assistant|question|summary|q|a) ?:")
_TABLE_RULE = re.compile(r"(?m)^[-=|:+ \u2500-\u257f]+$")
_REPEATED_CHARACTERS = re.compile(r"(\S{1,12}?)\1{7,}+")
_LOOP_SHARE = 0.4  # below this a repeat is a stutter or a refrain in an otherwise usable reply
_LONG_PHRASE = 12  # words; the lines of a templated list differ sooner than this
_SHORT_QUESTION = 30  # words; anything longer is no one-line summary
_COPIED_SHARE = 0.7
_LEAD_IN = 10  # words, such as "The note for this conversation is:"


def degeneracy(answer: str) -> str | None:
    if is_looping(answer):
        return "looping"
    return None if words(_LABEL.sub("", _plain(answer))) else "empty"


def is_copy(prompt: str, answer: str) -> bool:
    """True if the answer is the prompt again, or a long stretch from the start of one of its lines."""
    asked, given = words(prompt), words(_LABEL.sub("", _plain(answer)))
    known, trigrams = set(ngrams(asked, 3)), ngrams(given, 3)
    openings = {tuple(words(line)[:3]) for line in prompt.split("\n")}
    is_long = len(given) >= min(_SHORT_QUESTION, 0.9 * len(asked))
    is_copied = sum(each in known for each in trigrams) >= _COPIED_SHARE * len(trigrams)
    return bool(given) and (
        given == asked or (is_long and is_copied and not openings.isdisjoint(trigrams[:_LEAD_IN]))
    )


def is_one_question(text: str) -> bool:
    return text.rstrip(' "\n').endswith("?") and len(words(text)) <= _SHORT_QUESTION


def is_looping(text: str) -> bool:
    """True if degenerate repetition of characters, words or sentences makes up much of `text`."""
    text = _TABLE_RULE.sub("", _plain(text))
    runs = (run[0] for run in _REPEATED_CHARACTERS.finditer(text))
    if sum(len(run) for run in runs if len(run) >= 16) > _LOOP_SHARE * len(text):
        return True
    # Equal cells in a table row are data, so each row keeps one of each.
    text = "\n".join(" ".join(dict.fromkeys(line.split("|"))) for line in text.split("\n"))
    # The numbers of a list go on rising while its items repeat.
    tokens = words(" ".join(_lines(text)))
    lines = Counter(tuple(words(sentence)) for sentence in _lines(text))
    long_phrases = Counter(ngrams(tokens, _LONG_PHRASE))
    repeated_words = max(
        # Discounted, because a list may well repeat one sub-point under each heading.
        0.7 * sum(len(line) * (count - 1) for line, count in lines.items() if count >= 3),
        sum(count - 1 for count in long_phrases.values() if count >= 3),
        *(_longest_cycle(tokens, period) for period in range(1, _LONG_PHRASE)),
        # A short reply can go round in circles without repeating anything three times.
        len(tokens)
        * (
            len(tokens) >= 25
            and len(set(ngrams(tokens, 2))) < 0.45 * len(tokens)
            and not re.search(r"\d", text)
            and len(set(tokens)) < 0.4 * len(tokens) < 40
        ),
    )
    return repeated_words > _LOOP_SHARE * len(tokens)


def _longest_cycle(tokens: list[str], period: int) -> int:
    """How many words in a row repeat the word `period` places back; 0 if too few to be a loop."""
    longest = run = 0
    for earlier, later in zip(tokens, tokens[period:], strict=False):
        run = run + 1 if earlier == later else 0
        longest = max(longest, run)
    return longest if longest >= max(4, 2 * period) else 0


def _plain(text: str) -> str:
    unmarked = re.sub(r"[*_`#]", "", _CONTROL_TOKEN.sub(" ", text.lower()))
    return re.sub(r"[^\S\n]+", " ", unmarked).strip()


def _lines(text: str) -> list[str]:
    return [each for each in sentences(re.sub(r"(?m)^ ?\d{1,3}[.)] ", "", text)) if words(each)]
