"""What a claim and a passage must agree on exactly: drugs, amounts, frequencies, sides and opposites."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from preceptor.core.text import sentence_spans, words
from preceptor.evaluate.facts.drugs import Drug, drugs_in
from preceptor.evaluate.facts.quantities import FREQUENCY, MASS, NUMBER, TIME, UNITS, VOLUME, quantities_in
from preceptor.evaluate.facts.stems import stems

DRUG, DOSE, SIDE, OPPOSITE = "drug", "amount", "side", "opposite"
LEFT, RIGHT = -1.0, 1.0
_SIDE = re.compile(
    r"\b(?:(?P<left>(?i:left|lt)|L(?= [a-z]))|(?P<right>(?i:right|rt)|R(?= [a-z]))|(?i:bilateral(?:ly)?"
    r"|both))\b"
    r"(?i:[ -]sided)?(?![/'’])"
)
_NEXT_WORD = re.compile(r"(?: (?:and|or) (?:the )?(?:left|right))? ([^\W\d]+)", re.I)
# A model that reads words in pieces hardly tells hypotension from hypertension.
_OPPOSED = re.compile(r"\b(?:(?P<above>hyper|tachy|macro)|hypo|brady|micro)-?(?P<root>[a-z]{4})[a-z]*", re.I)
# Putting "every morning" for "nightly" would hide a difference from the model.
_TIME_OF_DAY = re.compile(r"morning|evening|night", re.I)
# A month is four weeks or thirty days.
CALENDAR_SLACK = 0.09


@dataclass(frozen=True)
class Value:
    start: int
    end: int
    text: str
    kind: str
    dimension: str = ""
    sizes: tuple[float, ...] = ()
    numbers: tuple[float, ...] = ()
    drug: Drug | None = None
    # What it is said of: a dose's drug, or the word beside a side or a number.
    subject: str | None = None

    def equals(self, other: Value) -> bool:
        return self.is_among([other]) and other.is_among([self])

    def is_among(self, others: Sequence[Value]) -> bool:
        """Both knees are among the left and the right. What cannot be read is never a difference."""
        if self.drug:
            return any(other.drug and self.drug.is_same(other.drug) for other in others)
        alike = [other for other in others if other.dimension == self.dimension]
        return any(not other.sizes for other in alike) or all(
            any(self._has_size(size, other) for other in alike) for size in self.sizes
        )

    def _has_size(self, size: float, other: Value) -> bool:
        is_converted = self.dimension == TIME and self.unit != other.unit
        slack = CALENDAR_SLACK if is_converted else 1e-9
        return any(math.isclose(size, theirs, rel_tol=slack) for theirs in other.sizes)

    @property
    def unit(self) -> float:
        return round(sum(self.sizes) / (sum(self.numbers) or 1), 6)


@dataclass(frozen=True)
class Mismatch:
    value: Value
    # What the passage has in its place.
    rival: Value | None
    # Whether the passage cannot support the claim, whatever a model makes of it.
    is_certain: bool
    # Whether the two are said of the same drug or part of the body.
    has_same_subject: bool

    @property
    def is_approximate(self) -> bool:
        """An age or a span of time may have been worked out from others."""
        return self.value.kind in (TIME, NUMBER)

    def corrected(self, claim: str) -> str:
        return claim[: self.value.start] + (self.rival or self.value).text + claim[self.value.end :]

    def reason(self, is_contradicted: bool) -> str | None:
        if not is_contradicted:
            return f"{self.value.kind}: the source does not give {self.value.text}"
        if self.rival is None:
            return None
        return f"{self.value.kind}: {self.value.text}, where the source has {self.rival.text}"


def respelled(claim: str, passage: str) -> str:
    """With each value as the passage spells it, so that a model need not know that 1 g is 1000 mg."""
    theirs = values_in(passage)
    for value in reversed(values_in(claim)):
        equal = [other for other in theirs if other.kind == value.kind and _is_interchangeable(value, other)]
        if equal and value.text.lower() not in (other.text.lower() for other in equal):
            claim = claim[: value.start] + equal[0].text + claim[value.end :]
    return claim


def mismatches(claim: str, passage: str, whole: str) -> Iterator[Mismatch]:
    """`whole` is the text that the claim is part of. What that gives as well has not been replaced."""
    theirs, stated = values_in(passage), values_in(whole)
    for value in values_in(claim):
        alike = [other for other in theirs if other.kind == value.kind]
        own = [other for other in alike if value.subject and value.subject == other.subject]
        # A side or a number may stand beside several words, but a drug's dose is its own.
        unbound = [other for other in alike if other.subject is None and value.kind != SIDE]
        if value.is_among(own + unbound if own else alike) or _is_given_bare(value, theirs):
            continue
        if value.text.lower() == "both" or (value.kind == OPPOSITE and not own):
            continue
        rivals = own or [other for other in alike if value.kind == FREQUENCY or not other.is_among(stated)]
        rival = max(rivals, key=lambda other: _likeness(value, claim, other, passage), default=None)
        # A drug may go by a name that the lexicon lacks, so one that has no rival is left to the model.
        is_certain = value.kind == DOSE or (bool(own) and value.kind != NUMBER) or bool(value.drug and rival)
        if rival or is_certain:
            yield Mismatch(value, rival, is_certain, bool(own) and value.kind != NUMBER)


def novel(text: str, source: str, *kinds: str) -> list[Value]:
    """The values of these kinds that the source lacks."""
    return [each for each in values_in(text) if each.kind in kinds and not each.is_among(values_in(source))]


@lru_cache(maxsize=4096)
def values_in(text: str) -> list[Value]:
    drugs = [Value(start, end, text[start:end], DRUG, drug=drug) for start, end, drug in drugs_in(text)]
    found = [*drugs, *_sides(text), *_opposites(text)]
    sentence_ends = [end for _, end in sentence_spans(text)]
    for start, end, dimension, sizes, numbers in quantities_in(text):
        subject = None
        kind = {FREQUENCY: FREQUENCY, TIME: TIME, NUMBER: NUMBER}.get(dimension, DOSE)
        if kind == NUMBER:
            subject = _word(text[max(0, start - 24) : start], -1)
        elif kind != TIME:
            subject = _drug_of(text, start, end, drugs, sentence_ends)
        if kind == DOSE and not dimension.startswith((MASS, VOLUME, UNITS)):
            kind = "measurement"
        found.append(Value(start, end, text[start:end], kind, dimension, sizes, numbers, subject=subject))
    return sorted(found, key=lambda value: value.start)


def _sides(text: str) -> Iterator[Value]:
    """Not "left the ward" or "right away"."""
    for found in _SIDE.finditer(text):
        following = _NEXT_WORD.match(text, found.end())
        subject = _word(following[1], 0) if following else None
        stands_alone = text.endswith(("the ", "("), 0, found.start()) or found[0].lower() == "bilaterally"
        if subject or stands_alone:
            sizes = (LEFT,) if found["left"] else (RIGHT,) if found["right"] else (LEFT, RIGHT)
            yield Value(*found.span(), found[0], SIDE, SIDE, sizes, subject=subject)


def _opposites(text: str) -> Iterator[Value]:
    for found in _OPPOSED.finditer(text):
        root = found["root"].lower()
        yield Value(*found.span(), found[0], OPPOSITE, root, (1 if found["above"] else -1,), subject=root)


def _word(text: str, place: int) -> str | None:
    found = [each for each in stems(text) if not each.isdigit()]
    return found[place] if found else None


def _drug_of(
    text: str, start: int, end: int, drugs: Sequence[Value], sentence_ends: Sequence[int]
) -> str | None:
    """The one that it is directly said of, or else the last one in its sentence."""
    opening = max((place for place in sentence_ends if place <= start), default=0)
    before = next((each for each in reversed(drugs) if opening <= each.start < start), None)
    after = next((each for each in drugs if each.start >= end), None)
    follows_directly = before and not text[before.end : start].strip()
    if after and not follows_directly and text[end : after.start].strip() in ("", "of"):
        return after.drug and after.drug.generic
    # Past a comma and further words, it may belong to a drug that the lexicon lacks.
    if before and not re.search(r"(?:[,;]|\band\b) *[^\W\d]", text[before.end : start]):
        return before.drug and before.drug.generic
    return None


def _is_given_bare(value: Value, theirs: Sequence[Value]) -> bool:
    """People leave out units and centuries: "Lasix 40", "back in ninety two"."""
    written = [other for other in theirs if NUMBER in (other.kind, value.kind)]
    numbers = {number for other in written for number in other.numbers}
    is_year = value.kind == NUMBER and all(
        1900 < each < 2100 and each % 100 in numbers for each in value.numbers
    )
    return bool(value.numbers) and (is_year or set(value.numbers) <= numbers)


def _is_interchangeable(value: Value, other: Value) -> bool:
    if value.drug:
        return value.drug == other.drug or (
            bool(other.drug) and value.equals(other) and len(words(value.text + " " + other.text)) == 2
        )
    says_more = value.kind == OPPOSITE or _TIME_OF_DAY.search(value.text + other.text)
    return bool(value.sizes and other.sizes) and value.equals(other) and not says_more


def _likeness(value: Value, claim: str, other: Value, passage: str) -> int:
    """How many words around them two values share."""
    ours, theirs = (
        set(stems(text[max(0, each.start - 40) : each.end + 40]))
        for each, text in ((value, claim), (other, passage))
    )
    return len(ours & theirs)
