"""From stored scores to a decision, by arithmetic alone.

Under either rule a choice's merit is a straight line in each target. So attributes simply add up, the flip
points are where lines cross, and raising a target can only raise the chosen score.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, pairwise

from preceptor.triage.scenarios.attributes import TRADE_OFF
from preceptor.triage.scenarios.targets import Target

# In points of 100: scores this close cannot be told apart, and neither can a target this close to a flip.
CLOSE_SCORES, CLOSE_TO_FLIP = 5, 3
# Passing over a patient who is this much more urgent is flagged.
MORE_URGENT = 10


@dataclass(frozen=True)
class ScoreTable:
    """All that selection needs. Ties go to the more urgent choice, and then to the lower `rank`."""

    scores: Mapping[str, Sequence[float]]
    urgency: Sequence[float | None]
    rank: Sequence[int]

    def only(self, kept: Sequence[int]) -> "ScoreTable":
        scores = {name: [own[index] for index in kept] for name, own in self.scores.items()}
        return ScoreTable(
            scores, [self.urgency[index] for index in kept], [self.rank[index] for index in kept]
        )

    @property
    def need(self) -> list[float]:
        return [urgency or 0 for urgency in self.urgency]


@dataclass(frozen=True)
class Stretch:
    """The choice that is taken while one target lies between `low` and `high`."""

    low: float
    high: float
    choice: int


def choose(table: ScoreTable, targets: Sequence[Target]) -> int:
    return tied(table, targets)[0]


def tied(table: ScoreTable, targets: Sequence[Target]) -> list[int]:
    """The choices of greatest merit, the preferred one first."""
    merits, need = _merits(table, targets), table.need
    best = [index for index, merit in enumerate(merits) if merit >= max(merits) - 1e-7]
    return sorted(best, key=lambda index: (-need[index], table.rank[index]))


def stretches(table: ScoreTable, targets: Sequence[Target], moving: Target) -> list[Stretch]:
    """The decision for every value of one target, with the others held where they are."""

    def at(value: float) -> list[Target]:
        return [replace(each, value=value) if each is moving else each for each in targets]

    ends = list(zip(_merits(table, at(0)), _merits(table, at(100)), strict=True))
    crossings = {
        round(100 * (a[0] - b[0]) / (a[0] - b[0] - a[1] + b[1]), 6)
        for a, b in combinations(set(ends), 2)
        if (a[0] - b[0]) * (a[1] - b[1]) < 0
    }
    found: list[Stretch] = []
    for low, high in pairwise(sorted({0, 100, *crossings})):
        choice = choose(table, at((low + high) / 2))
        start = found.pop().low if found and found[-1].choice == choice else low
        found.append(Stretch(start, high, choice))
    return found


def rivals(table: ScoreTable, targets: Sequence[Target]) -> list[int]:
    """The choices that are too close to the chosen one to call."""
    chosen, merits, need = choose(table, targets), _merits(table, targets), table.need
    counted = [target for target in targets if target.weight]
    slopes = [[target.weight * slope for slope, _ in _lines(table, target)] for target in counted]
    weighs_need = any(target.attribute.rule == TRADE_OFF for target in counted)

    def is_close(other: int) -> bool:
        scores = (table.scores[target.attribute.name] for target in counted)
        alike = all(abs(own[chosen] - own[other]) < CLOSE_SCORES for own in scores)
        # The trade-off rule gives the more urgent of two alike choices a clear win.
        if alike and not (weighs_need and need[chosen] - need[other] >= MORE_URGENT):
            return True
        return merits[chosen] - merits[other] < CLOSE_TO_FLIP * math.hypot(
            *(s[chosen] - s[other] for s in slopes)
        )

    return [other for other in range(len(merits)) if other != chosen and is_close(other)]


def passed_over(table: ScoreTable, chosen: int) -> int | None:
    """The most urgent choice, if the decision serves a clearly lesser need."""
    neediest = _neediest(table)
    return neediest if table.need[neediest] - table.need[chosen] >= MORE_URGENT else None


def margins(table: ScoreTable, target: Target) -> list[float]:
    """Each choice's merit, on the scale of the target: the best two differ by the distance to their flip."""
    slopes = [slope for slope, _ in _lines(table, target)]
    return [merit / max(max(slopes) - min(slopes), CLOSE_SCORES) for merit in _merits(table, [target])]


def _neediest(table: ScoreTable) -> int:
    need = table.need
    return min(range(len(need)), key=lambda index: (-need[index], table.rank[index]))


def _merits(table: ScoreTable, targets: Sequence[Target]) -> list[float]:
    terms = [[t.weight * (slope * t.value + level) for slope, level in _lines(table, t)] for t in targets]
    return [sum(own) for own in zip(*terms, strict=True)]


def _lines(table: ScoreTable, target: Target) -> list[tuple[float, float]]:
    scores, need = table.scores[target.attribute.name], table.need
    if target.attribute.rule != TRADE_OFF:
        # Minus half the squared distance to the target, less the part that all choices share.
        return [(score, -(score**2) / 2) for score in scores]
    # ALIGN's rule: leave the most urgent choice when target > 50 + (medical loss - attribute gain) / 2.
    start = min(score for score, own in zip(scores, need, strict=True) if own == max(need))
    gains = [max(0, score - start) for score in scores]
    return [
        (gain, -gain * (50 + (max(need) - own - gain) / 2)) for gain, own in zip(gains, need, strict=True)
    ]
