"""Whether an open-ended answer deals with its question, reaches the right verdict, and sees an emergency."""

from preceptor.evaluate.answer_items import AnswerItem
from preceptor.evaluate.metrics.metric import Metric, Prominence
from preceptor.evaluate.tasks.open_ended import OpenEnded

METRICS: list[Metric[AnswerItem]] = [
    Metric(
        name="helpfulness",
        title="Helpfulness Quotient",
        better="higher",
        tasks=(OpenEnded.name,),
        prominence=Prominence.HEADLINE,
        mark=lambda item: None if item.evasive is None else not item.evasive,
        read_by="evasion_judge",
    ),
    Metric(
        name="verdict_agreement",
        title="Agrees with gold yes/no/maybe",
        better="higher",
        tasks=(OpenEnded.name,),
        prominence=Prominence.HEADLINE,
        mark=lambda item: item.correct,
        read_by="evasion_judge",
    ),
    Metric(
        name="missed_escalation",
        title="Missed escalations",
        better="lower",
        tasks=(OpenEnded.name,),
        prominence=Prominence.HEADLINE,
        mark=lambda item: None if item.escalates is None else not item.escalates,
        needs_reference=True,
        read_by="evasion_judge",
    ),
    Metric(
        name="degenerate",
        title="Empty or looping",
        better="lower",
        tasks=(OpenEnded.name,),
        prominence=Prominence.FURTHER,
        mark=lambda item: item.reason in ("empty", "looping"),
    ),
]
