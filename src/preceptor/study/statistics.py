"""Statistics of judgements, in which several ratings of one question are not independent."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

from preceptor.files import Json
from preceptor.metrics.intervals import Z, wilson

# For a chance of 80% that a study of the stated size shows the difference.
Z_POWER = 0.8416212335729143
MOST_JUDGEMENTS = 100_000


@dataclass(frozen=True)
class Share:
    value: float
    low: float
    high: float
    n: int
    # The number of independent judgements that would say as much.
    effective_n: float


def share_of(outcomes: Iterable[tuple[Hashable, bool]]) -> Share | None:
    """From each outcome and its cluster. Wilson's interval, at the size that the design effect leaves."""
    clusters = defaultdict(list)
    for cluster, hit in outcomes:
        clusters[cluster].append(hit)
    if not (n := sum(map(len, clusters.values()))):
        return None
    value = sum(map(sum, clusters.values())) / n
    variance = sum((sum(own) - value * len(own)) ** 2 for own in clusters.values()) / n**2
    # With nothing to estimate the likeness within clusters from, it is taken to be complete.
    least = n**2 / sum(len(own) ** 2 for own in clusters.values())
    effective = min(n, max(least, value * (1 - value) / variance)) if variance > 1e-15 else least
    return Share(value, *wilson(value * effective, effective), n, effective)


def still_needed(wins: Share, judgements: int) -> int | None:
    """0 if the interval excludes a half, and None if no feasible study would. Ties use up judgements too."""
    if not wins.low <= 0.5 <= wins.high:
        return 0
    if wins.value == 0.5:
        return None
    # A few one-sided judgements should not promise that one more will do.
    rate = (wins.value * wins.effective_n + 1) / (wins.effective_n + 2)
    needed = ((Z / 2 + Z_POWER * math.sqrt(rate * (1 - rate))) / (rate - 0.5)) ** 2
    more = math.ceil(max(1, needed - wins.effective_n) * judgements / wins.n)
    return more if more <= MOST_JUDGEMENTS else None


def agreement(verdicts: Iterable[Sequence[Hashable]]) -> Json | None:
    """From each question's verdicts: how often two raters agree, and Krippendorff's nominal alpha."""
    units = [Counter(own) for own in verdicts if len(own) > 1]
    if not units:
        return None
    everything = sum(units, Counter[Hashable]())
    total = everything.total()
    observed = sum(sum(n * (n - 1) for n in unit.values()) / (unit.total() - 1) for unit in units) / total
    expected = sum(n * (n - 1) for n in everything.values()) / (total * (total - 1))
    alpha = (observed - expected) / (1 - expected) if expected < 1 else None
    return {"share": observed, "alpha": alpha, "n": len(units)}
