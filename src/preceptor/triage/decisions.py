"""What `triage decide` and `triage fit` return."""

from preceptor.core.stored import Stored
from preceptor.core.summaries import NOTICE
from preceptor.triage.cases import Assessment
from preceptor.triage.selection import Stretch


class AssessedChoice(Stored):
    text: str
    urgency: float | None
    # What the urgency was read from.
    signs: list[str]
    scores: dict[str, Assessment]


class Decision(Stored):
    id: str
    situation: str
    choices: list[AssessedChoice]
    # None if the reply named no choice.
    choice: int | None
    text: str | None
    # A more urgent choice.
    passes_over: int | None
    too_close_to_call: bool = False
    rivals: list[int] = []
    # For each attribute, the choice that each range of targets takes.
    flips: dict[str, list[Stretch]] = {}
    reason: str


class StatedTarget(Stored):
    attribute: str
    value: float
    weight: float


class Decisions(Stored):
    decider: str
    targets: list[StatedTarget]
    decisions: list[Decision]
    skipped: dict[str, int]
    notice: str = NOTICE


class Posterior(Stored):
    value: float
    low: float
    high: float
    n: int
    # How many of the n choices that target would make.
    explained: int


class FittedTarget(Posterior):
    person: str
    attribute: str
    # "labels", or the decider that scored the choices.
    scores: str


class FittedTargets(Stored):
    targets: list[FittedTarget]
    skipped: dict[str, int]
    notice: str = NOTICE
