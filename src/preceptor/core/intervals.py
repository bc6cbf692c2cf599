"""95% intervals and paired tests. The items of one group, such as a patient, are not independent."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from preceptor.core.measures import Array, Measure, aligned
from preceptor.core.results import Estimate, Protocol, Result

Z = 1.959963984540054
RESAMPLES = 4000
RESAMPLES_AT_ONCE = 200
DRAWS_AT_ONCE = 2**16
# With fewer items or groups no test can reach p < 0.05, however narrow a bootstrap makes them look.
FEWEST_UNITS = 6
# Each item's group, or None for an item that stands alone.
Groups = Sequence[Hashable | None]


@dataclass(frozen=True)
class Difference:
    difference: float
    low: float
    high: float
    n: int
    p: float
    # Why the interval and the test mean nothing, if that is so.
    no_interval: str | None = None

    @property
    def excludes_zero(self) -> bool:
        return self.low > 0 or self.high < 0

    @property
    def detectable(self) -> bool:
        return self.p < 0.05 and self.excludes_zero


def wilson(hits: float, n: float) -> tuple[float, float]:
    centre = (hits + Z**2 / 2) / (n + Z**2)
    half = Z * math.sqrt(hits * (n - hits) / n + Z**2 / 4) / (n + Z**2)
    return max(0, centre - half), min(1, centre + half)


def estimate(measure: Measure, groups: Groups = ()) -> Estimate:
    """Wilson's interval for a proportion, and a percentile bootstrap otherwise."""
    value, n = measure.value, len(measure.columns)
    if measure.binary:
        size = effective_size(measure, groups)
        bounds = list(wilson(value * size, size))
    else:
        bounds = _central(measure.combine(_resampled_sums(_by_group(measure.columns, groups))))
    return Estimate(value, min(value, *bounds), max(value, *bounds), n)


def result(
    model: str,
    benchmark: str,
    metric: str,
    measure: Measure,
    groups: Groups,
    protocol: Protocol,
    **counts: int,
) -> Result:
    found = Result.of(model, benchmark, metric, estimate(measure, groups), protocol, **counts)
    if reason := _why_no_interval(measure, groups):
        found.low, found.high, found.no_interval = None, None, reason
    return found


def _why_no_interval(measure: Measure, groups: Groups) -> str | None:
    if len(measure.columns) == 1:
        return None if measure.binary else "there is only one item"
    if any(groups) and len(set(groups)) == 1:
        return "all the items are of one patient or group, which says nothing of others"
    return None


def effective_size(proportion: Measure, groups: Groups) -> float:
    """The number of independent items that would say as much, after the design effect of the groups."""
    hits, sizes = _by_group(proportion.columns, groups).T
    value, n = proportion.value, len(proportion.columns)
    variance = float(np.square(hits - value * sizes).sum()) / n**2
    # With nothing to estimate the likeness within groups from, it is taken to be complete.
    least = n**2 / float(np.square(sizes).sum())
    return min(n, max(least, value * (1 - value) / variance)) if variance > 1e-15 else least


def paired_difference(a: Measure, b: Measure, groups: Groups = ()) -> Difference:
    """`a` minus `b` on the same items: McNemar's exact test for proportions, a permutation test otherwise."""
    found, reason = _paired_difference(a, b, groups), _why_no_interval(a, groups)
    if found.excludes_zero and len(_by_group(a.columns, groups)) < FEWEST_UNITS:
        reason = reason or "there are too few independent items to tell a difference from chance"
    return replace(found, no_interval=reason)


def _paired_difference(a: Measure, b: Measure, groups: Groups) -> Difference:
    a, b = aligned(a, b)
    n, width = a.columns.shape
    units = _by_group(np.hstack([a.columns, b.columns]), groups)
    difference = a.value - b.value
    bounds = [difference]
    if a.binary:
        wins, losses = (
            int((first.columns[:, 0] > second.columns[:, 0]).sum()) for first, second in ((a, b), (b, a))
        )
        bounds += _agresti_min(wins, losses, n)
        if len(units) == n:
            return Difference(difference, min(bounds), max(bounds), n, _mcnemar(wins, losses))
    sums = _resampled_sums(units)
    bounds += _central(a.combine(sums[:, :width]) - b.combine(sums[:, width:]))
    return Difference(
        difference, min(bounds), max(bounds), n, _permutation_p(a, units[:, :width], units[:, width:])
    )


def area_under_curve(positives: Sequence[float], negatives: Sequence[float]) -> Estimate:
    """The chance that a positive outscores a negative. Wilson's interval on the smaller side is cautious."""
    ordered = np.sort(negatives)
    below = sum(np.searchsorted(ordered, positives, side).mean() for side in ("left", "right"))
    area, fewer = float(below / 2 / len(negatives)), min(len(positives), len(negatives))
    return Estimate(area, *wilson(area * fewer, fewer), len(positives) + len(negatives))


def _by_group(columns: Array, groups: Groups) -> Array:
    if not any(groups):
        return columns
    numbers: dict[Hashable, int] = {}
    units = [numbers.setdefault(group or (index,), len(numbers)) for index, group in enumerate(groups)]
    sums = np.zeros((len(numbers), columns.shape[1]))
    np.add.at(sums, units, columns)
    return sums


def _resampled_sums(units: Array) -> Array:
    random, count = np.random.default_rng(0), len(units)
    at_once, sums = max(1, DRAWS_AT_ONCE // count), []
    for done in range(0, RESAMPLES, at_once):
        size = min(at_once, RESAMPLES - done)
        drawn = random.integers(count, size=(size, count)) + count * np.arange(size)[:, None]
        sums.append(np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape) @ units)
    return np.concatenate(sums)


def _central(values: Array) -> list[float]:
    return [float(bound) for bound in np.percentile(values, [2.5, 97.5])]


def _agresti_min(wins: int, losses: int, n: int) -> list[float]:
    """Half an item added to each cell keeps the interval open when two models agree on every item."""
    centre = (wins - losses) / (n + 2)
    half = Z * math.sqrt(wins + losses + 1 - (wins - losses) ** 2 / (n + 2)) / (n + 2)
    return [max(-1, centre - half), min(1, centre + half)]


def _mcnemar(wins: int, losses: int) -> float:
    from scipy.special import bdtr

    return min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5)))


def _permutation_p(measure: Measure, first: Array, second: Array) -> float:
    """How often swapping the two models' results at random gives a difference as large."""
    random = np.random.default_rng(0)
    first_sum, second_sum = first.sum(axis=0), second.sum(axis=0)
    observed = abs(measure.combine(first_sum) - measure.combine(second_sum))
    as_large = 0
    for _ in range(RESAMPLES // RESAMPLES_AT_ONCE):
        moved = random.integers(2, size=(RESAMPLES_AT_ONCE, len(first))) @ (second - first)
        swapped = measure.combine(first_sum + moved) - measure.combine(second_sum - moved)
        as_large += int((np.abs(swapped) >= observed - 1e-12).sum())
    return (as_large + 1) / (RESAMPLES + 1)
