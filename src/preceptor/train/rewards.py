"""Ranking a model's own answers by metrics, and pairing one that is truly better with a worse one."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Any

from preceptor.core.errors import UsageError, choices
from preceptor.core.text import ngrams, words
from preceptor.evaluate.items import Item
from preceptor.evaluate.metrics import METRICS
from preceptor.evaluate.metrics.metric import Metric

# A smaller gap in reward is mostly the metric's noise.
LEAST_GAP = 0.05
# Saying less and copying are the easy ways to be well supported. So a chosen answer must have this share of
# the rejected one's words and of its recall, and may take only this much more of its text from the prompt.
LEAST_KEPT, MOST_EXTRA_COPYING = 0.8, 0.2
COPIED_RUN = 6  # words


@dataclass(frozen=True)
class Reward:
    weights: Sequence[tuple[Metric[Any], float]]

    @classmethod
    def parse(cls, terms: Sequence[str], task: str) -> Reward:
        """Each term is NAME or NAME=WEIGHT."""
        known = {each.name: each for each in METRICS if task in each.tasks and each.mark and each.better}
        weights = []
        for term in terms:
            name, _, weight = (part.strip().lower() for part in term.partition("="))
            metric = next((each for own, each in known.items() if own.lower() == name), None)
            if metric is None:
                raise UsageError(f"--reward {name} is no metric of the {task} task. {choices(name, known)}")
            if not (weight or "1").replace(".", "", 1).isdecimal() or not float(weight or 1):
                raise UsageError(f"--reward {term}: a weight is a number above 0, as in {name}=0.5.")
            weights.append((metric, float(weight or 1)))
        return cls(weights)

    @property
    def metrics(self) -> list[Metric[Any]]:
        return [metric for metric, _ in self.weights]

    def of(self, items: Sequence[Item]) -> list[float | None]:
        """From 0 to 1, for the answers to one prompt. A metric that marks none of them plays no part."""
        used = [
            (each, weight) for each, weight in self.weights if any(each.name in item.marks for item in items)
        ]

        def reward(item: Item) -> float | None:
            if not used or any(metric.name not in item.marks for metric, _ in used):
                return None
            merits = (
                weight * (item.marks[each.name] if each.better == "higher" else 1 - item.marks[each.name])
                for each, weight in used
            )
            return sum(merits) / sum(weight for _, weight in used)

        return list(map(reward, items))


@dataclass(frozen=True)
class Candidate:
    text: str
    reward: float
    # Not cut off, empty or looping.
    is_whole: bool
    recall: float | None = None
    # Whether a right answer may be short, as JSON may, or the reward already counts what is left out.
    may_be_short: bool = False


def best_pair(
    candidates: Sequence[Candidate], prompt: str, reference: str | None
) -> tuple[Candidate, Candidate] | None:
    """The chosen and the rejected answer with the widest gap that is no easy win."""
    of_reference = copied_share(reference or "", prompt)
    copied = {each: copied_share(each.text, prompt) for each in candidates}

    def is_fair(chosen: Candidate, rejected: Candidate) -> bool:
        if not chosen.is_whole or copied[chosen] > max(copied[rejected], of_reference) + MOST_EXTRA_COPYING:
            return False
        if chosen.recall is not None and rejected.recall is not None:
            return chosen.recall >= LEAST_KEPT * rejected.recall
        is_long_enough = len(words(chosen.text)) >= LEAST_KEPT * len(words(rejected.text))
        return is_long_enough or chosen.may_be_short or not rejected.is_whole

    pairs = [
        (chosen, rejected)
        for chosen, rejected in permutations(candidates, 2)
        if chosen.reward - rejected.reward >= LEAST_GAP and is_fair(chosen, rejected)
    ]
    return max(pairs, key=lambda pair: pair[0].reward - pair[1].reward, default=None)


def copied_share(text: str, prompt: str) -> float:
    """Of its runs of a few words, the share that stand in the prompt."""
    ours, theirs = ngrams(words(text), COPIED_RUN), set(ngrams(words(prompt), COPIED_RUN))
    return sum(run in theirs for run in ours) / len(ours) if ours else 0
