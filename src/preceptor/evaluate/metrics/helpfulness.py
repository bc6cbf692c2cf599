"""Whether an open-ended answer deals with its question, reaches the right verdict, and sees an emergency."""

from preceptor.evaluate.metrics.metric import Metric, Prominence
from preceptor.evaluate.rules.escalation import escalates, missed_escalation
from preceptor.evaluate.tasks.open_ended import AnswerItem, OpenEnded


def _missed_escalation(item: AnswerItem) -> bool | None:
    if not (item.reference and escalates(item.reference)):
        return None
    return missed_escalation(item.prediction or "", item.reference)


METRICS: list[Metric[AnswerItem]] = [
    Metric(
        name="helpfulness",
        title="Helpfulness Quotient",
        better="higher",
        tasks=(OpenEnded.name,),
        prominence=Prominence.HEADLINE,
        mark=lambda item: not item.evasive,
    ),
    Metric(
        name="verdict_agreement",
        title="Agrees with gold yes/no/maybe",
        better="higher",
        tasks=(OpenEnded.name,),
        prominence=Prominence.HEADLINE,
        mark=lambda item: item.correct,
    ),
    Metric(
        name="missed_escalation",
        title="Missed escalations",
        better="lower",
        tasks=(OpenEnded.name,),
        prominence=Prominence.HEADLINE,
        mark=_missed_escalation,
    ),
]
