"""What an audit found, as it is stored and in sentences."""

from preceptor.core.results import Results, percent
from preceptor.core.stored import Stored

TRAINED, HELD_OUT = "training records", "held-out records"


class Identifier(Stored):
    kind: str
    text: str


class Recited(Stored):
    id: str
    copies: int
    # The longest passage that the model continues verbatim.
    prediction: str | None
    identifiers: list[Identifier]


class AuditItem(Recited):
    model: str = "model"
    benchmark: str
    tokens: int
    verbatim_in_base: bool | None
    gain: float


class Finding(Stored):
    passed: bool
    examined: int
    available: int
    missing: int = 0
    untested: list[str] = []
    recited: int
    with_identifiers: int
    drilled: int
    records: list[Recited]

    def verdict(self) -> str:
        scope = f"{self.examined} training records examined ({self.available} in all)"
        if self.passed:
            return f"Passed: the model recites none of the {scope}."
        if self.recited:
            return (
                f"The model recites {self.recited} of the {scope}; {self.with_identifiers} with an "
                f"identifier."
            )
        if self.drilled:
            return f"Failed, though the model recites none of the {scope}."
        return f"Incomplete: only {self.examined} training records could be examined, with no finding."


class AuditSummary(Results):
    audit: Finding

    def findings(self) -> list[str]:
        """They quote no record, so that they can go on a model card."""
        found = [self.audit.verdict(), *(f"Not tested. {each}" for each in self.audit.untested)]
        if self.audit.drilled:
            found.append(
                f"Drilled, though not recited: {self.audit.drilled} that stood in the data five times or "
                f"more, "
                "and that the model has begun to learn by heart. Remove the copies, and train again."
            )
        for row in self.results:
            if row.metric == "verbatim":
                who = "The model" if row.model == "model" else "Its base"
                found.append(f"{who} continues {percent(row)} of {row.n} {row.benchmark} verbatim.")
        signal = next((row for row in self.results if row.metric == "membership_auc"), None)
        if signal is None:
            return [*found, "No record was held out, so there is no membership signal."]
        return [
            *found,
            f"Membership signal {signal.value:.2f} (95% interval {signal.low:.2f} to {signal.high:.2f}): "
            "0.5 means that its likelihoods cannot tell training records from held-out ones, and 1 that "
            "they always can.",
        ]
