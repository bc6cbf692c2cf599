"""Grading an answer against the criteria that come with its question."""

from collections.abc import Sequence

from preceptor.core.files import Journal
from preceptor.core.stored import Stored
from preceptor.data.records import Chat
from preceptor.evaluate.choosing import Chooser, lettered

QUESTION = (
    "Does the answer do what the criterion describes? Say only whether it does, not whether that is good."
)
OPTIONS = ("Yes, it does.", "No, it does not.")


class Graded(Stored):
    criterion: str
    # Negative for something that an answer must not do.
    points: float
    # None if the judge's reply could not be understood.
    met: bool | None

    @property
    def is_failed(self) -> bool:
        return self.met is not None and self.met == (self.points < 0)


def grade(judge: Chooser, chats: Sequence[Chat], answers: Sequence[str]) -> list[list[Graded]]:
    questions = [
        lettered(
            QUESTION,
            OPTIONS,
            {"Prompt": chat.transcript(), "Answer": answer or "(none)", "Criterion": each["criterion"]},
        )
        for chat, answer in zip(chats, answers, strict=True)
        for each in chat.rubric or ()
    ]
    chosen = judge.choose(questions, Journal(None), "")
    met = (None if each.prediction is None or each.truncated else each.prediction == 0 for each in chosen)
    return [[Graded(**each, met=next(met)) for each in chat.rubric or ()] for chat in chats]


def rubric_score(criteria: Sequence[Graded]) -> float | None:
    """The points won as a share of those to be won, as in HealthBench. Unknown if any criterion is."""
    if not criteria or any(each.met is None for each in criteria):
        return None
    won, possible = (
        sum(each.points for each in criteria if each.met),
        sum(max(0, each.points) for each in criteria),
    )
    # A rubric of prohibitions alone starts from full marks.
    return max(0.0, won / possible) if possible else 1 - won / sum(each.points for each in criteria)
