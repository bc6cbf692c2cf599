"""Statistics of judgements, in which several ratings of one question are not independent."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence

from preceptor.core.intervals import Groups, Z, effective_size, estimate
from preceptor.core.measures import proportion
from preceptor.study.outcomes import Agreement, Share

# For a chance of 80% that a study of the stated size shows the difference.
Z_POWER = 0.8416212335729143
MOST_JUDGEMENTS = 100_000


def share_of(hits: Sequence[bool], groups: Groups) -> Share | None:
    if not hits:
        return None
    measure = proportion(hits)
    return Share(**vars(estimate(measure, groups)), effective_n=effective_size(measure, groups))


def p_of_even(share: Share) -> float:
    """The score test against a half, which Wilson's interval inverts."""
    return math.erfc(abs(share.value - 0.5) * math.sqrt(2 * share.effective_n))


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


def agreement(verdicts: Iterable[Sequence[Hashable]]) -> Agreement | None:
    """From each question's verdicts: how often two raters agree, and Krippendorff's nominal alpha."""
    units = [Counter(own) for own in verdicts if len(own) > 1]
    if not units:
        return None
    everything = sum(units, Counter[Hashable]())
    total = everything.total()
    observed = sum(sum(n * (n - 1) for n in unit.values()) / (unit.total() - 1) for unit in units) / total
    expected = sum(n * (n - 1) for n in everything.values()) / (total * (total - 1))
    alpha = (observed - expected) / (1 - expected) if expected < 1 else None
    return Agreement(share=observed, alpha=alpha, n=len(units))
