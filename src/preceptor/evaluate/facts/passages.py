"""Finding, in a source of any length, the sentences that bear on a claim."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from preceptor.core.text import passages, sentence_spans
from preceptor.evaluate.facts.claims import LONGEST_SENTENCE
from preceptor.evaluate.facts.drugs import drugs_in
from preceptor.evaluate.facts.stems import stems
from preceptor.evaluate.readers import Vectors

Embed = Callable[[Sequence[str]], Vectors]
GAP = " … "
# A sentence is taken while it is at least this relevant, as a share of the best one.
LEAST_RELEVANCE = 0.5


@dataclass(frozen=True)
class Passage:
    text: str
    # Its sentence that is nearest to the claim, and their cosine.
    nearest: str
    likeness: float


class Source:
    def __init__(self, name: str, text: str) -> None:
        self.name, self.text = name, text
        self._spans = _exchanges(text)
        self.sentences = [text[start:end] for start, end in self._spans]
        self._terms = [terms(each) for each in self.sentences]
        self._spread = Counter(term for each in self._terms for term in each)

    @property
    def asks(self) -> bool:
        return self.text.rstrip().endswith("?")

    def has(self, term: str) -> bool:
        return term in self._spread

    def passage(self, claim: str, embed: Embed, room: int) -> Passage:
        """All of it if that fits. Otherwise its most relevant sentences, in their order."""
        likeness = embed(self.sentences) @ embed([claim])[0]
        ranked, text = self._by_relevance(claim, likeness), self.text.strip()
        best = next(ranked)
        if len(text) > room:
            chosen = [best]
            for index in ranked:
                if len(self._joined([*chosen, index])) > room:
                    break
                chosen.append(index)
            for neighbour in (best + 1, best - 1):
                if 0 <= neighbour < len(self._spans) and len(self._joined([*chosen, neighbour])) <= room:
                    chosen.append(neighbour)
            text = self._joined(chosen)
        return Passage(text, self.sentences[best], float(likeness.max()))

    def _by_relevance(self, claim: str, likeness: Vectors) -> Iterator[int]:
        """By likeness in meaning, and by the claim's rarer terms. A term that has been shown counts half."""
        own = sorted(terms(claim))
        weights = np.array([math.log(1 + len(self._terms) / (self._spread[term] or 1)) for term in own])
        weights /= weights.sum() or 1
        has = np.array([[term in each for term in own] for each in self._terms], bool)
        left, least = likeness.copy(), -np.inf
        for turn in range(len(left)):
            scores = left + has @ weights
            best = int(scores.argmax())
            if scores[best] < least:
                return
            yield best
            least = least if turn else LEAST_RELEVANCE * likeness[best]
            left[best] = -np.inf
            weights[has[best]] /= 2

    def _joined(self, chosen: Iterable[int]) -> str:
        text, last = "", None
        for index in sorted(set(chosen)):
            start, end = self._spans[index]
            if last is not None:
                text += self.text[self._spans[last][1] : start] if index == last + 1 else GAP
            text, last = text + self.text[start:end], index
        return text


def terms(text: str) -> set[str]:
    """A brand counts as its generic."""
    return {*stems(text), *(term for _, _, drug in drugs_in(text) for term in stems(drug.generic))}


def _exchanges(text: str) -> list[tuple[int, int]]:
    """Sentences, but a question stays with its reply and a heading with its first line."""
    spans: list[tuple[int, int]] = []
    for start, end in sentence_spans(text):
        for piece in passages(text[start:end], LONGEST_SENTENCE):
            first, start = start, start + len(piece)
            is_open = spans and (
                text[spans[-1][0] : spans[-1][1]].rstrip().endswith(("?", ":"))
                or spans[-1][1] - spans[-1][0] < 4
            )
            if is_open and start - spans[-1][0] <= LONGEST_SENTENCE:
                first = spans.pop()[0]
            spans.append((first, start))
    return spans
