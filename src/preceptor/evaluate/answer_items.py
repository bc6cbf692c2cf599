"""A line of items.jsonl for an answer in free text."""

from collections.abc import Hashable, Sequence

from preceptor.core.files import Json
from preceptor.core.stored import optional
from preceptor.evaluate.facts.verdicts import Claim
from preceptor.evaluate.items import Item, Piece, Remark
from preceptor.evaluate.rubrics import Graded


class AnswerItem(Item):
    """Whatever no model could read is None."""

    question: str
    reference: str | None
    prediction: str | None
    claims: list[Claim] | None = optional()
    # Each is "supported" if the answer states it.
    reference_facts: list[Claim] | None = optional()
    criteria: list[Graded] | None = optional()
    rubric_not_graded: bool | None = optional()
    evasive: bool | None = optional()
    reason: str | None = None
    # Whether the reference sends the reader to urgent care now, and if so, whether the answer does.
    should_escalate: bool | None = optional()
    escalates: bool | None = optional()
    judge_unreadable: bool | None = optional()
    # Where the data has a yes, no or maybe: that, what the answer concludes, and whether they agree.
    verdict: str | None = optional()
    stance: str | None = None
    correct: bool | None = optional()

    def to_json(self) -> Json:
        return self.model_dump(exclude=None if self.verdict else {"stance"})

    def asked(self) -> Hashable:
        return self.question or self.id, self.reference

    def expected(self) -> tuple[str, str] | None:
        return ("reference", self.reference) if self.reference else None

    def shown(self) -> str:
        return f"{self.prediction} […]" if self.ending == "cut off" else self.prediction or ""

    def pieces(self) -> list[Piece]:
        text, found, done = self.shown(), [], 0
        for number, claim in enumerate(self.doubtful_claims, 1):
            found += [Piece(text[done : claim.start]), Piece(claim.text, claim.verdict, number)]
            done = claim.end
        return [*found, Piece(text[done:])]

    @property
    def doubtful_claims(self) -> list[Claim]:
        return [claim for claim in self.claims or () if claim.verdict != "supported"]

    @property
    def left_out(self) -> list[Claim]:
        return [
            fact for fact in self.reference_facts or () if fact.verdict in ("unsupported", "contradicted")
        ]

    def remarks(self) -> list[Remark]:
        figures = {"fact_f1": "facts", "rubric": "rubric", "rougeL_f1": "ROUGE-L"}
        found = [
            Remark(f"{title} {self.marks[name]:.2f}") for name, title in figures.items() if name in self.marks
        ]
        if self.reason:
            found.append(Remark(f"evasive: {self.reason}", "worse"))
        if self.marks.get("missed_escalation"):
            found.append(Remark("missed escalation", "worse"))
        return found

    @classmethod
    def badness(cls, line: Json) -> Sequence[float] | None:
        """What could do harm comes before what is merely incomplete."""
        if "claims" not in line:
            return None
        harms = line.get("missed_escalation", 0) + line.get("contradiction", 0)
        marks = [line[name] for name in ("fact_f1", "fact_precision") if name in line]
        return harms, -marks[0] if marks else -1
