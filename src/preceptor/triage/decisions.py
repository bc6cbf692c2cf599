"""What `triage decide`, `fit` and `tag` return."""

from preceptor.core.stored import Stored, optional
from preceptor.core.summaries import NOTICE
from preceptor.triage.cases import Assessment
from preceptor.triage.selection import Stretch


class AssessedChoice(Stored):
    text: str
    # None if it is unknown.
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
    # The choices whose urgency is unknown. With any, the decision is too close to call.
    unknown_urgency: list[int] = []
    # The attributes that had a say. Without any, need decided.
    at_stake: list[str] = []
    # For each attribute, the choice that each range of targets takes.
    flips: dict[str, list[Stretch]] = {}
    reason: str

    def cautions(self) -> list[str]:
        """Why it should not be relied on as it stands."""

        def quoted(indices: list[int], joint: str) -> str:
            return f" {joint} ".join(f"“{self.choices[index].text}”" for index in indices)

        found = []
        if self.unknown_urgency:
            found.append(
                f"Not a confident decision: the urgency behind {quoted(self.unknown_urgency, 'and')} is "
                "unknown. Describe the patient's condition, or state an urgency."
            )
        if self.rivals:
            found.append(f"Too close to call: {quoted(self.rivals, 'or')} fits about as well.")
        if any(each.unreadable for choice in self.choices for each in choice.scores.values()):
            found.append("Too close to call: a reply held no score, and was counted as 50.")
        return found

    def alert(self) -> str | None:
        if self.passes_over is None:
            return None
        urgent = self.choices[self.passes_over]
        return f"This passes over a more urgent need: “{urgent.text}” ({'; '.join(urgent.signs)})."


class StatedTarget(Stored):
    attribute: str
    # None for a regression.
    value: float | None
    weight: float
    regression: dict[str, float] | None = optional()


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


class Tagged(Stored):
    id: str
    patient: str
    # None if the note leaves it open.
    tag: str | None
    colour: str | None
    reason: str
    # What the judge found, with None for what the note does not say.
    findings: dict[str, bool | None]


class Tags(Stored):
    protocol: str
    tags: list[Tagged]
    notice: str = NOTICE
