"""From stored scores to a decision, by arithmetic alone.

Each rule says by how much one choice beats another, and that margin is a straight line in its target. So
attributes simply add up, and the flip points are where margins pass 0. A choice is taken over more urgent
ones only if it beats every one of them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from preceptor.core.measures import Array
from preceptor.triage.scenarios.attributes import TRADE_OFF
from preceptor.triage.scenarios.targets import Target

# In points of 100: scores this close cannot be told apart, and neither can a target this close to a flip.
CLOSE_SCORES, CLOSE_TO_FLIP = 5, 3
# Passing over a patient who is this much more urgent is flagged.
MORE_URGENT = 10
# Where a patient of unknown urgency is placed, unless all the others are more urgent still.
UNKNOWN_NEED = 50
# Puts log-odds on the scale of the other margins: odds of e to 1 count as a target 20 points from its flip.
POINTS_PER_LOG_ODDS = 1000
# A regression's choice is too close to call below these log-odds, which are a chance of 55%.
CLOSE_LOG_ODDS = 0.2
ROUNDING = 1e-7


@dataclass(frozen=True)
class ScoreTable:
    """All that selection needs. Ties go to the more urgent choice, and then to the lower `rank`."""

    # Of the attributes that are at stake. A target for any other decides nothing.
    scores: Mapping[str, Sequence[float]]
    # None where it is unknown, and 0 for a choice that attends to nobody.
    urgency: Sequence[float | None]
    rank: Sequence[int]

    def only(self, kept: Sequence[int]) -> ScoreTable:
        scores = {name: [own[index] for index in kept] for name, own in self.scores.items()}
        return ScoreTable(
            scores, [self.urgency[index] for index in kept], [self.rank[index] for index in kept]
        )

    @property
    def need(self) -> list[float]:
        """An unknown urgency never ranks below the least urgent patient."""
        least = min(filter(None, self.urgency), default=0)
        return [max(least, UNKNOWN_NEED) if own is None else own for own in self.urgency]

    def by_need(self) -> list[int]:
        need = self.need
        return sorted(range(len(need)), key=lambda i: (-need[i], self.urgency[i] is None, self.rank[i]))

    def counted(self, targets: Sequence[Target]) -> list[Target]:
        return [target for target in targets if target.weight and target.attribute.name in self.scores]


@dataclass(frozen=True)
class Stretch:
    """The choice that is taken while one target lies between `low` and `high`."""

    low: float
    high: float
    choice: int


def choose(table: ScoreTable, targets: Sequence[Target]) -> int:
    return tied(table, targets)[0]


def tied(table: ScoreTable, targets: Sequence[Target]) -> list[int]:
    """The choice that wins and any that equal it, the preferred one first."""
    return _Contest(table, targets).winners(_margins(table, targets))


def stretches(table: ScoreTable, targets: Sequence[Target], moving: Target) -> list[Stretch]:
    """The decision for every value of one target, with the others held where they are."""
    start, end = (
        _margins(table, [replace(each, value=value) if each is moving else each for each in targets])
        for value in (0, 100)
    )
    crossing, contest = start * end < 0, _Contest(table, targets)
    crossings = (100 * start[crossing] / (start - end)[crossing]).round(6).tolist()
    found: list[Stretch] = []
    for low, high in pairwise(sorted({0, 100, *crossings})):
        choice = contest.winners(start + (end - start) * (low + high) / 200)[0]
        first = found.pop().low if found and found[-1].choice == choice else low
        found.append(Stretch(first, high, choice))
    return found


def rivals(table: ScoreTable, targets: Sequence[Target]) -> list[int]:
    """The choices that are too close to the chosen one to call."""
    chosen, need, counted = choose(table, targets), table.need, table.counted(targets)
    others = [index for index in range(len(need)) if index != chosen]
    if not counted:
        return [other for other in others if need[chosen] - need[other] < CLOSE_SCORES]
    lead = _margins(table, targets)[chosen]
    doubt = np.linalg.norm([each.weight * _doubt(table, each)[chosen] for each in counted], axis=0)

    def is_alike(other: int) -> bool:
        scores = (table.scores[target.attribute.name] for target in counted)
        return all(abs(own[chosen] - own[other]) < CLOSE_SCORES for own in scores)

    # Of two choices that the values cannot tell apart, the clearly more urgent one has a clear win.
    return [
        other
        for other in others
        if (need[chosen] - need[other] < MORE_URGENT if is_alike(other) else lead[other] < doubt[other])
    ]


def passed_over(table: ScoreTable, chosen: int) -> int | None:
    """The most urgent choice, if the decision serves a need that is clearly less, or may be."""
    neediest = next((index for index in table.by_need() if table.urgency[index] is not None), chosen)
    own = table.urgency[chosen]
    return neediest if table.need[neediest] - (UNKNOWN_NEED if own is None else own) >= MORE_URGENT else None


def margins(table: ScoreTable, target: Target) -> list[float]:
    """Each choice's lead over the most urgent, on the scale of the target: the distance to their flip."""
    slopes, levels = (each[:, table.by_need()[0]] for each in _lines(table, target))
    return list((slopes * target.value + levels) / max(np.ptp(slopes), CLOSE_SCORES))


class _Contest:
    def __init__(self, table: ScoreTable, targets: Sequence[Target]) -> None:
        self._preferred, need = table.by_need(), table.need
        scores = [table.scores[target.attribute.name] for target in table.counted(targets)]
        # Among the equally urgent, the higher score is the challenger.
        self._order = sorted(self._preferred, key=lambda i: (-need[i], sum(own[i] for own in scores)))
        places = np.argsort(self._order)
        self._need_not_beat = places[:, None] <= places

    def winners(self, margins: Array) -> list[int]:
        unbeaten = np.all((margins > ROUNDING) | self._need_not_beat, axis=1)
        winner = next(index for index in reversed(self._order) if unbeaten[index])
        return [index for index in self._preferred if abs(margins[winner, index]) <= ROUNDING]


def _margins(table: ScoreTable, targets: Sequence[Target]) -> Array:
    """By how much the choice of each row beats that of each column."""
    total = np.zeros((len(table.rank),) * 2)
    for target in table.counted(targets):
        slopes, levels = _lines(table, target)
        total += target.weight * (slopes * target.value + levels)
    return total


def _doubt(table: ScoreTable, target: Target) -> Array:
    slopes, _ = _lines(table, target)
    if target.regression:
        return np.full_like(slopes, CLOSE_LOG_ODDS * POINTS_PER_LOG_ODDS)
    return CLOSE_TO_FLIP * slopes


def _lines(table: ScoreTable, target: Target) -> tuple[Array, Array]:
    """The slope and the level of each pair's margin."""
    scores, need = np.array(table.scores[target.attribute.name], float), np.array(table.need, float)
    gains, losses = scores[:, None] - scores, need - need[:, None]
    if target.attribute.rule != TRADE_OFF and not target.regression:
        # Half of how much smaller its squared distance to the target is.
        return gains, -gains * (scores[:, None] + scores) / 2
    # ALIGN's rules say when a choice is taken over one that is more urgent.
    challenges = (losses > 0) | ((losses == 0) & (gains > 0))
    if target.regression:
        slopes = np.zeros_like(gains)
        varied = scores[:, None] if target.attribute.measured_from == "low" else scores
        levels = -POINTS_PER_LOG_ODDS * target.regression.log_odds(losses / 100, varied / 100) * challenges
    else:
        # That is when target > 50 + (medical loss - attribute gain) / 2.
        slopes = gains.clip(min=0) * challenges
        levels = -slopes * (50 + (losses - gains) / 2)
    return slopes - slopes.T, levels - levels.T
