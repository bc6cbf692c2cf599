"""Testing statements against one source each: a model reads the meaning, and rules compare the values."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from rapidfuzz import fuzz

from preceptor.core.text import folded
from preceptor.evaluate.facts.claims import statements
from preceptor.evaluate.facts.passages import Embed, Passage, Source, terms
from preceptor.evaluate.facts.values import DRUG, Mismatch, mismatches, novel, respelled, values_in
from preceptor.evaluate.readers import Pair, Reader, Reading

# An entailment model's probabilities lie near 0 or 1, and most of those between are paraphrases.
SUPPORTED = 0.35
# An unsupported statement often holds in part. It gets this, times the share of its terms in the passage.
PARTIAL_CREDIT = 0.7
# Two texts with this share of their letters in common differ in a word or two.
NEAR_COPY = 75
CERTAINLY = 0.95
# Each is a cosine with the source's nearest sentence, and a share of the statement's terms in the passage.
ON_TOPIC, ALIKE = ((0.55, 0.0), (0.35, 0.3)), (0.8, 0.75)


@dataclass(frozen=True)
class Test:
    statement: str
    source: Source
    # The whole text that the statement is from.
    origin: str


@dataclass(frozen=True)
class Finding:
    source: str
    passage: Passage
    # Probabilities. None if the judge's reply could not be understood.
    support: float | None
    against: float = 0
    # The support, with credit for what holds in part.
    grade: float = 0
    mismatch: Mismatch | None = None
    # Of a statement that is worded much like the passage: its terms that the passage lacks.
    new_terms: set[str] | None = None

    @property
    def is_supporting(self) -> bool:
        return (self.support or 0) > max(SUPPORTED, self.against)


def findings(tests: Sequence[Test], reader: Reader, embed: Embed) -> list[Finding]:
    """The models are asked for everything at once, and remember it."""
    sources = dict.fromkeys(test.source for test in tests)
    embed([*(test.statement for test in tests), *(text for each in sources for text in each.sentences)])
    trials = [_Trial(test, test.source.passage(test.statement, embed, reader.room)) for test in tests]
    reader.read([pair for trial in trials for pair in trial.pairs])
    return [trial.finding(reader.read(trial.pairs), reader.minds_the_topic) for trial in trials]


class _Trial:
    """What a model is asked about one statement, and what follows from its readings."""

    def __init__(self, test: Test, passage: Passage) -> None:
        self._source, self._passage = test.source.name, passage
        self._statement = corrected = respelled(test.statement, passage.text)
        self._differing = list(mismatches(self._statement, passage.text, test.origin))
        for mismatch in reversed(self._differing):
            corrected = mismatch.corrected(corrected)
        self._is_near_copy = _is_near_copy(self._statement, passage.nearest)
        self.pairs: list[Pair] = []
        if test.source.text != test.origin and folded(test.statement) != folded(passage.nearest):
            self.pairs = [(passage.text, self._statement), (passage.text, corrected)]
            self.pairs += _changed_parts(self._statement, passage.nearest) if self._is_near_copy else []

    def finding(self, readings: Sequence[Reading | None], minds_the_topic: bool) -> Finding:
        if not readings:
            return Finding(self._source, self._passage, 1, grade=1)
        reading, corrected, *of_parts = readings
        if reading is None or corrected is None:
            return Finding(self._source, self._passage, None)
        reading = next((each for each in of_parts if each and each.contradicted > CERTAINLY), reading)
        own, theirs = terms(self._statement), terms(self._passage.text)
        overlap = len(own & theirs) / len(own) if own else 0
        against = reading.contradicted if minds_the_topic or not own or self._is_on_topic(overlap) else 0
        # A question denies nothing, and cannot be denied.
        if any(text.rstrip().endswith("?") for text in (self._statement, self._passage.nearest)):
            against = 0
        is_alike = self._is_near_copy or (self._passage.likeness >= ALIKE[0] and overlap >= ALIKE[1])
        new_terms = own - theirs if is_alike else None
        mismatch = next((each for each in self._differing if each.is_certain), None)
        replaced = [each for each in self._differing if each.rival]
        # If the statement holds with the source's values in it, the source says otherwise of the same thing.
        to_beat = reading.follows if all(each.is_approximate for each in replaced) else 0
        if replaced and corrected.follows > max(0.5, to_beat):
            mismatch = max(replaced, key=lambda each: each.is_certain)
            against = max(against, corrected.follows) if mismatch.is_approximate else 1
        if mismatch:
            return Finding(self._source, self._passage, 0, against, 0, mismatch, new_terms)
        return Finding(
            self._source, self._passage, reading.follows, against, _grade(reading, overlap), None, new_terms
        )

    def _is_on_topic(self, overlap: float) -> bool:
        """What is said of one drug does not go against what is said of another."""
        names_a_drug = any(each.drug for each in values_in(self._passage.nearest))
        if names_a_drug and novel(self._statement, self._passage.text, DRUG):
            return False
        return any(self._passage.likeness >= near and overlap >= share for near, share in ON_TOPIC)


def _is_near_copy(statement: str, original: str) -> bool:
    return fuzz.ratio(folded(statement), folded(original)) >= NEAR_COPY


def _changed_parts(statement: str, original: str) -> list[Pair]:
    """Of a sentence that was nearly copied. Among so many equal words, a model overlooks the odd one."""
    ours, theirs = (
        [part.text for each in statements(text) for part in each.parts] for text in (statement, original)
    )
    lost = [each for each in theirs if each not in ours]
    pairs = [(max(lost, key=partial(fuzz.ratio, each)), each) for each in ours if lost and each not in theirs]
    return [pair for pair in pairs if _is_near_copy(*pair)]


def _grade(reading: Reading, overlap: float) -> float:
    if reading.contradicted > 0.5:
        return reading.follows
    # Square roots temper the model's overconfidence, so that a near miss ranks above a plain one.
    follows, contradicted, silent = (max(0, each) ** 0.5 for each in (*reading, 1 - sum(reading)))
    credited: float = (follows + silent * PARTIAL_CREDIT * overlap) / (follows + contradicted + silent)
    return max(reading.follows, min(credited, PARTIAL_CREDIT))
