"""What a metric is: its name, which way is better, and how it follows from items."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any, Literal

from preceptor.core import measures
from preceptor.core.intervals import Difference
from preceptor.core.measures import Measure
from preceptor.core.results import Comparison, Outcome
from preceptor.evaluate.items import Item

UNSEEN = "_unseen"
BORDERLINE = "borderline, as chance could still explain it"


class Prominence(IntEnum):
    # Only in the report's further figures.
    MINOR = 0
    # Also in the terminal.
    FURTHER = 1
    # In the first table, and given again without the items that a model trained on.
    MAIN = 2
    # Its comparisons are also put into sentences.
    HEADLINE = 3


@dataclass(frozen=True)
class Figure:
    """A measure with a row for every item, and which of those items it applies to."""

    measure: Measure
    applies: Sequence[bool]

    @classmethod
    def of_all(cls, measure: Measure) -> Figure:
        return cls(measure, [True] * len(measure.columns))

    @classmethod
    def of_marks(cls, marks: Sequence[bool | float | None]) -> Figure | None:
        given = [mark for mark in marks if mark is not None]
        if not given:
            return None
        if all(isinstance(mark, bool) for mark in given):
            measure = measures.proportion([bool(mark) for mark in marks])
        else:
            measure = measures.mean([mark or 0 for mark in marks])
        return cls(measure, [mark is not None for mark in marks])


@dataclass(frozen=True, kw_only=True)
class Metric[ItemT: Item]:
    name: str
    title: str
    # None for a figure that only describes, and on which models are not compared.
    better: Literal["higher", "lower"] | None
    # The names of the tasks that report it.
    tasks: tuple[str, ...] = ()
    prominence: Prominence = Prominence.MAIN
    # An item's own value, or None where it has none. The metric is the mean of these.
    mark: Callable[[ItemT], bool | float | None] | None = None
    # For a metric that is not the mean of its marks.
    measure: Callable[[Sequence[ItemT]], Measure | Figure | None] | None = None
    # Parts of the protocol without which two models' figures cannot be compared at all.
    needs_same: tuple[str, ...] = ()
    needs_reference: bool = False
    # The setting that names the model which reads it, if it takes one.
    read_by: Literal["fact_judge", "evasion_judge"] | None = None
    # A metric of harm. No model is called better on this one while it is behind on that.
    yields_to: str | None = None

    def figure(self, items: Sequence[ItemT]) -> Figure | None:
        if self.measure is None:
            return Figure.of_marks([item.marks.get(self.name) for item in items])
        measure = self.measure(items)
        return Figure.of_all(measure) if isinstance(measure, Measure) else measure

    def on_unseen(self) -> Metric[Any]:
        is_headline = self.prominence is Prominence.HEADLINE
        prominence = Prominence.HEADLINE if is_headline else Prominence.FURTHER
        return replace(
            self,
            name=self.name + UNSEEN,
            title=f"{self.title}, unseen items",
            prominence=prominence,
            yields_to=self.yields_to and self.yields_to + UNSEEN,
        )

    def comparison(
        self, a: str, b: str, benchmark: str, found: Difference, mismatch: Sequence[str] = (), harm: float = 0
    ) -> Comparison:
        """`harm` is a's figure minus b's, on the metric that this one yields to."""
        outcome: Outcome
        if found.no_interval:
            outcome = "no detectable difference"
            verdict = f"{a} and {b} cannot be told apart at n = {found.n}"
        elif found.detectable and harm * found.difference > 0:
            ahead, behind = (a, b) if found.difference > 0 else (b, a)
            outcome = "overruled by the facts"
            verdict = (
                f"{ahead} shares more words with the references than {behind} at n = {found.n}, "
                "but contradicts its sources more often"
            )
        elif found.detectable:
            outcome = "better" if (found.difference > 0) == (self.better == "higher") else "worse"
            verdict = f"{a} is {outcome} than {b} at n = {found.n}"
        else:
            outcome = "no detectable difference"
            # An interval that just misses 0 would otherwise seem to contradict the words beside it.
            words = BORDERLINE if found.excludes_zero else outcome
            verdict = f"{a} and {b}: {words} at n = {found.n}"
        names = {"a": a, "b": b, "benchmark": benchmark, "metric": self.name, "mismatch": mismatch}
        unknown = dict.fromkeys(("low", "high", "p")) if found.no_interval else {}
        return Comparison.parse({**names, **vars(found), **unknown, "outcome": outcome, "verdict": verdict})
