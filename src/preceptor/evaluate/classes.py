"""Precision and recall of one class or one field."""

from collections.abc import Sequence

from preceptor.core import measures
from preceptor.core.intervals import estimate
from preceptor.core.results import ClassScores, Estimate

# An item's values that are right, that were given and that were expected; and its group.
Tally = tuple[tuple[int, int, int], str | None]


def class_scores(tallies: Sequence[Tally]) -> ClassScores:
    right, given, expected = (sum(counts[place] for counts, _ in tallies) for place in range(3))
    return ClassScores(
        precision=_share(tallies, of=1),
        recall=_share(tallies, of=2),
        f1=2 * right / (given + expected),
        n=expected,
    )


def _share(tallies: Sequence[Tally], of: int) -> Estimate | None:
    """The values of one item are not independent, so they count as a group."""
    hits, groups = [], []
    for number, (counts, group) in enumerate(tallies, 1):
        hits += [place < counts[0] for place in range(counts[of])]
        groups += [group or number] * counts[of]
    return estimate(measures.proportion(hits), groups) if hits else None
