"""Figures with their intervals, whichever command measured them."""

from dataclasses import dataclass
from typing import Literal, Self

from pydantic import ConfigDict, Field, JsonValue

from preceptor.core.stored import Stored, optional

# How a figure was obtained: the method, the prompt, the model's number format and so on.
Protocol = dict[str, JsonValue]
Outcome = Literal["better", "worse", "no detectable difference", "overruled by the facts"]


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float
    n: int


class Result(Stored):
    """Counts of items that deserve a second look, such as `seen`, stand beside its fields."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, int] = Field(init=False)

    model: str
    benchmark: str
    metric: str
    value: float
    # None if there is no interval, and then `no_interval` says why.
    low: float | None
    high: float | None
    no_interval: str | None = optional()
    n: int
    protocol: Protocol = {}
    # Of a win rate: the other model.
    against: str | None = optional()

    @classmethod
    def of(
        cls, model: str, benchmark: str, metric: str, found: Estimate, protocol: Protocol, **counts: int
    ) -> Self:
        names = {"model": model, "benchmark": benchmark, "metric": metric, "protocol": protocol}
        return cls.parse({**names, **vars(found), **counts})

    @property
    def counts(self) -> dict[str, int]:
        return self.__pydantic_extra__


def percent(share: Estimate | Result) -> str:
    if share.low is None:
        return f"{share.value:.0%}"
    return f"{share.value:.0%} (95% interval {100 * share.low:.0f} to {share.high:.0%})"


class Comparison(Stored):
    """`a` minus `b`, on the same items."""

    a: str
    b: str
    benchmark: str
    metric: str
    difference: float
    low: float | None
    high: float | None
    no_interval: str | None = optional()
    n: int
    # A study that was stored in format 1 has none of these.
    p: float | None = optional()
    outcome: Outcome | None = optional()
    verdict: str | None = optional()
    # Where training was repeated: each seed's difference. The figures above then cover them all.
    by_seed: list[float] | None = optional()
    # What differs between the two protocols.
    mismatch: list[str] = []

    @property
    def is_borderline(self) -> bool:
        """Its interval leaves out 0, and yet the test finds that chance could explain it."""
        if self.low is None or self.high is None:
            return False
        return self.outcome == "no detectable difference" and (self.low > 0 or self.high < 0)


class Agreement(Stored):
    """Between a metric's marks and people's ratings of the same answers."""

    benchmark: str
    rating: str
    metric: str
    correlation: Estimate
    # Of a rating with two values: the chance that an answer with the higher one has the higher mark.
    auc: Estimate | None = optional()


class CalibrationBin(Stored):
    confidence: float
    accuracy: float
    n: int


class Coverage(Stored):
    """What comes of answering only from this confidence on."""

    threshold: float
    answered: float
    accuracy: float
    n: int


class ClassScores(Stored):
    # None for a class that was never given, and for one that was never expected.
    precision: Estimate | None
    recall: Estimate | None
    f1: float
    # How often it was expected.
    n: int


class Detail(Stored):
    """One model on one benchmark, beyond its figures. A task may add fields of its own."""

    model_config = ConfigDict(extra="allow")

    model: str
    benchmark: str
    # The kind of record, or "triage".
    kind: str
    # Format 1 had one task for each kind.
    task: str | None = optional()
    skipped: dict[str, int]
    counts: dict[str, int]
    evasions: dict[str, int] | None = optional()
    # How many of the answers' claims got each verdict.
    claims: dict[str, int] | None = optional()
    labels: list[str] | None = optional()
    # A row for each key; a column for each label, and a last one for unreadable replies.
    confusion: list[list[int]] | None = optional()
    calibration: list[CalibrationBin] | None = optional()
    coverage: list[Coverage] | None = optional()
    classes: dict[str, ClassScores] | None = optional()
    fields: dict[str, ClassScores] | None = optional()
    subjects: dict[str, Estimate] | None = optional()
    picks_by_position: list[float] | None = optional()
    by_target: dict[str, float] | None = optional()


class Results(Stored):
    results: list[Result] = []
    comparisons: list[Comparison] = []
    baselines: list[Result] = []
    details: list[Detail] = []
    agreements: list[Agreement] | None = optional()

    @property
    def benchmarks(self) -> list[str]:
        return list(dict.fromkeys(detail.benchmark for detail in self.details))

    def add(self, other: Results) -> None:
        self.results += other.results
        self.comparisons += other.comparisons
        self.baselines += other.baselines
        self.details += other.details

    def rows(self) -> list[Result | Comparison | Detail]:
        return [*self.results, *self.comparisons, *self.baselines, *self.details]

    def on(self, benchmark: str) -> Results:
        return Results(
            results=[row for row in self.results if row.benchmark == benchmark],
            comparisons=[row for row in self.comparisons if row.benchmark == benchmark],
            baselines=[row for row in self.baselines if row.benchmark == benchmark],
            details=[row for row in self.details if row.benchmark == benchmark],
            agreements=[row for row in self.agreements or () if row.benchmark == benchmark] or None,
        )
