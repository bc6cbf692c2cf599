"""Whether an answer is true to its sources, states what its reference does, and meets its rubric."""

from typing import Final

from preceptor.evaluate.answer_items import AnswerItem
from preceptor.evaluate.facts.verdicts import has_claim, share_supported
from preceptor.evaluate.metrics.metric import Metric, Prominence
from preceptor.evaluate.rubrics import rubric_score
from preceptor.evaluate.tasks.open_ended import OpenEnded

TASKS = (OpenEnded.name,)
JUDGE: Final = "fact_judge"


def _recall(item: AnswerItem) -> float | None:
    """Handing the prompt back would otherwise beat any summary of it."""
    recall = share_supported(item.reference_facts)
    return 0.0 if recall and item.reason == "echo" else recall


def _f1(item: AnswerItem) -> float | None:
    """An answer that claims nothing has no precision, and has still left everything out."""
    precision, recall = share_supported(item.claims), _recall(item)
    if recall is None or (precision is None and item.claims):
        return None
    return 2 * precision * recall / (precision + recall) if precision and recall else 0.0


CONTRADICTION = Metric[AnswerItem](
    name="contradiction",
    title="Contradicts its sources",
    better="lower",
    tasks=TASKS,
    prominence=Prominence.HEADLINE,
    mark=lambda item: has_claim(item.claims, "contradicted"),
    needs_same=(JUDGE,),
    read_by=JUDGE,
)
METRICS: list[Metric[AnswerItem]] = [
    Metric(
        name="fact_f1",
        title="Fact F1",
        better="higher",
        tasks=TASKS,
        prominence=Prominence.HEADLINE,
        mark=_f1,
        needs_reference=True,
        needs_same=(JUDGE,),
        read_by=JUDGE,
    ),
    Metric(
        name="fact_precision",
        title="Claims supported",
        better="higher",
        tasks=TASKS,
        mark=lambda item: share_supported(item.claims),
        needs_same=(JUDGE,),
        read_by=JUDGE,
    ),
    Metric(
        name="fact_recall",
        title="Reference's facts stated",
        better="higher",
        tasks=TASKS,
        mark=_recall,
        needs_reference=True,
        needs_same=(JUDGE,),
        read_by=JUDGE,
    ),
    CONTRADICTION,
    Metric(
        name="unsupported_claim",
        title="Has a claim without support",
        better="lower",
        tasks=TASKS,
        prominence=Prominence.FURTHER,
        mark=lambda item: has_claim(item.claims, "unsupported", "contradicted"),
        needs_same=(JUDGE,),
        read_by=JUDGE,
    ),
    Metric(
        name="rubric",
        title="Rubric score",
        better="higher",
        tasks=TASKS,
        prominence=Prominence.HEADLINE,
        mark=lambda item: rubric_score(item.criteria or ()),
        needs_same=(JUDGE,),
        read_by=JUDGE,
    ),
]
