"""A record as hashes, by which it is recognised without being kept.

Its clauses are hashed twice. The exact hashes need the user's key, so that nobody without it can try out
record numbers. The outline needs none, and serves where a run has travelled without its key. It leaves out
long numbers and dates, and takes only four bits of each word: enough to know a sentence, but not a name.
"""

import hashlib
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import lru_cache, partial

from xxhash import xxh3_64_intdigest

from preceptor.core.files import Json
from preceptor.core.text import words
from preceptor.data.groups import pseudonym
from preceptor.data.records import Chat, Choice, Preference, Record, Text
from preceptor.privacy.keys import Key
from preceptor.privacy.patterns import MONTH_NAMES, PLACEHOLDER

# From some texts to the hash of each of their clauses, and its number of words.
Clauses = dict[str, int]
Hashing = Callable[[Iterable[str]], Clauses]
_CLAUSE_END = re.compile(r"[.?!:;,()\n]")
_IDENTIFYING = re.compile(
    rf"{PLACEHOLDER.pattern}"
    r"|(?<!\w)(?:[a-z]{0,6}\(?\d(?:[ ()./-]{0,2}\d){3,}\w*"
    rf"|(?:\d\d?(?:st|nd|rd|th)? (?:of )?)?(?:{MONTH_NAMES})\b(?:\.? \d\d?(?:st|nd|rd|th)?\b,?)?)",
    re.I,
)


@dataclass(frozen=True)
class Hashes:
    clauses: frozenset[str]
    # Of the whole record, and of its whole question. Format 1 stored neither.
    whole: str | None = None
    question: str | None = None

    def to_json(self) -> Json:
        return {"clauses": sorted(self.clauses), "whole": self.whole, "question": self.question}

    @classmethod
    def parse(cls, stored: Json | None) -> Hashes | None:
        return cls(frozenset(stored["clauses"]), stored["whole"], stored["question"]) if stored else None


@dataclass(frozen=True)
class Fingerprint:
    """With no hashes at all, it stands for training data that was not recorded."""

    key: str = ""
    exact: Hashes | None = None
    outline: Hashes | None = None
    patient: str | None = None
    from_study: bool = False
    # The model never saw this text, but what scrubbing made of it.
    before_scrubbing: bool = False

    def to_json(self) -> Json:
        fields = {
            key: each.to_json() if isinstance(each, Hashes) else each for key, each in vars(self).items()
        }
        return {"key": self.key, **{key: value for key, value in fields.items() if value}}

    @classmethod
    def parse(cls, stored: Json) -> Fingerprint:
        exact, outline = (Hashes.parse(stored.get(name)) for name in ("exact", "outline"))
        marks = {name: bool(stored.get(name)) for name in ("from_study", "before_scrubbing")}
        return cls(stored["key"], exact, outline, stored.get("patient"), **marks)


def fingerprints(record: Record, key: Key, outlined: bool = True) -> list[Fingerprint]:
    """The record's own, and then that of its original if it was scrubbed."""
    record = record.as_chat() if isinstance(record, Preference) else record
    own = Fingerprint(
        key.id,
        exact_hashes(record, key),
        outline_hashes(record) if outlined else None,
        patient_hash(record, key),
        bool(record.from_study),
    )
    if not record.original:
        return [own]
    return [own, replace(Fingerprint.parse(record.original), from_study=own.from_study)]


def original_of(record: Record, key: Key) -> Json:
    """What a record takes through scrubbing. Beside the scrubbed text, an outline would tell too much."""
    return replace(fingerprints(record, key, outlined=False)[-1], before_scrubbing=True).to_json()


def patient_hash(record: Record, key: Key) -> str | None:
    return key.hash(pseudonym(record.group), size=8) if record.group else None


def question_hash(record: Record, key: Key) -> str | None:
    if not isinstance(record, Chat):
        return None
    asked = " ".join(turn["content"] for turn in record.prompt if turn["role"] == "user")
    return key.hash(" ".join(words(asked)))


def whole_hash(record: Record, key: Key) -> str:
    return key.hash("\0".join(_texts(record)), size=8)


def exact_hashes(record: Record, key: Key) -> Hashes:
    clauses = frozenset(exact_clauses(_texts(record), key))
    return Hashes(clauses, whole_hash(record, key), question_hash(record, key))


def outline_hashes(record: Record) -> Hashes:
    clauses = frozenset(outline_clauses(_texts(record)))
    return Hashes(clauses, _unkeyed(" ".join(sorted(clauses))))


def exact_hashing(key: Key) -> Hashing:
    return partial(exact_clauses, key=key)


def exact_clauses(texts: Iterable[str], key: Key) -> Clauses:
    """Format 1 stored the inner hash. So its runs can be put under a key without their text."""
    return {key.hash(_unkeyed(" ".join(clause))): len(clause) for clause in _split(texts)}


def outline_clauses(texts: Iterable[str]) -> Clauses:
    blurred = (_IDENTIFYING.sub(" ", text) for text in texts)
    return {_unkeyed("".join(map(_four_bits, clause))): len(clause) for clause in _split(blurred)}


@lru_cache(maxsize=2**17)
def _four_bits(word: str) -> str:
    """A small number is a dose and no record number, and it stays whole."""
    return f"({word})" if word.isdecimal() else f"{xxh3_64_intdigest(word.encode()) % 16:x}"


def _split(texts: Iterable[str]) -> Iterable[list[str]]:
    """Clauses survive a change of case, spacing or prompt template."""
    return filter(None, (words(piece) for text in texts for piece in _CLAUSE_END.split(text)))


def _unkeyed(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=6).hexdigest()


def _texts(record: Record) -> list[str]:
    match record:
        case Chat():
            return [turn["content"] for turn in record.messages if turn["role"] != "system"]
        case Choice():
            return [record.context, record.question, *record.options]
        case Text():
            return [record.text]
    raise TypeError(record)
