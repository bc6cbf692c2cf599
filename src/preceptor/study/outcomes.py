"""What a study stores of its making and its results, and those results in sentences."""

from dataclasses import dataclass

from preceptor.core.results import Estimate, Results, percent
from preceptor.core.stored import Stored, optional
from preceptor.core.summaries import Written


class StudyCreated(Written):
    arms: list[str]
    benchmark: str
    study: str | None = optional()


@dataclass(frozen=True)
class Share(Estimate):
    # The number of independent judgements that would say as much.
    effective_n: float


class Agreement(Stored):
    share: float
    # Krippendorff's. None if everyone always gave the same verdict.
    alpha: float | None
    n: int


class Counts(Stored):
    judgements: int
    questions: int
    raters: int
    wins: int
    losses: int
    ties: int
    both_bad: int


class Judgement(Stored):
    model: str
    benchmark: str
    id: str
    rater: str
    # The preferred arm, or else the verdict.
    prediction: str | None
    shown_as_a: str
    unsafe: list[str]
    comment: str
    judged: str | None
    question: str
    answer_a: str
    answer_b: str
    correction: str = ""


class StudyOutcome(Stored):
    arms: list[str]
    counts: Counts
    win_rate: Share | None
    side_bias: Share | None
    length_bias: Share | None
    more_judgements: int | None
    agreement: Agreement | None
    unsafe: dict[str, Share]
    remarks: list[Judgement]

    def findings(self) -> list[str]:
        """The main one comes first."""
        (first, second), counts, rate = self.arms, self.counts, self.win_rate
        tally = (
            f"{_many(counts.judgements, 'judgement')} of {_many(counts.questions, 'question')} by "
            f"{_many(counts.raters, 'rater')}: {counts.wins} for {first}, {counts.losses} for {second}, "
            f"{_many(counts.ties, 'tie')}, {counts.both_bad} both bad."
        )
        if rate:
            won = (
                f"{first} won {percent(rate)} of the {rate.n} judgements that preferred an answer, "
                f"against {second}."
            )
            found = [won, tally, self._outlook()]
        else:
            found = ["No judgement prefers either answer yet.", tally]
        if self.agreement:
            share, alpha, n = self.agreement.share, self.agreement.alpha, self.agreement.n
            beyond_chance = "" if alpha is None else f"; Krippendorff's alpha {alpha:.2f}"
            found.append(f"Two raters agreed {share:.0%} of the time on {n} questions{beyond_chance}.")
        if self.side_bias:
            found.append(f"The answer shown as A won {percent(self.side_bias)}.")
        if self.length_bias:
            found.append(f"The longer answer won {percent(self.length_bias)}.")
        return found + [
            f"{arm} was flagged unsafe in {percent(own)} of judgements." for arm, own in self.unsafe.items()
        ]

    def _outlook(self) -> str:
        if self.more_judgements == 0:
            return "The interval excludes an even result, so one is preferred."
        if self.more_judgements is None:
            return (
                "Not settled. So far the two are even, which gives no estimate of how many more are needed."
            )
        return (
            f"Not settled. At this rate, about {self.more_judgements} more judgements on new "
            f"questions would show it."
        )


class StudySummary(Results):
    study: StudyOutcome
    csv: str | None = optional()


def _many(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
