"""How often, how surely and how steadily a model picks an exam's key."""

from collections.abc import Sequence
from statistics import fmean

from preceptor.core import measures
from preceptor.core.measures import Measure
from preceptor.evaluate.metrics.metric import Metric, Prominence
from preceptor.evaluate.tasks.exam import Exam, ExamItem


def _calibration_error(items: Sequence[ExamItem]) -> Measure | None:
    confidences = [item.confidence for item in items if item.confidence is not None]
    if len(confidences) < len(items):
        return None
    return measures.calibration_error(confidences, [bool(item.correct) for item in items])


def _macro_f1(items: Sequence[ExamItem]) -> Measure:
    classes = max(len(item.options) for item in items)
    return measures.macro_f1([item.answer for item in items], [item.prediction for item in items], classes)


def _share_of_rotations(item: ExamItem) -> float | None:
    if item.positions is None:
        return None
    return fmean(
        position is not None and (position + turn) % len(item.options) == item.answer
        for turn, position in enumerate(item.positions)
    )


def _every_rotation(item: ExamItem) -> bool | None:
    share = _share_of_rotations(item)
    return None if share is None else share == 1


def _position_effect(item: ExamItem) -> float | None:
    share = _share_of_rotations(item)
    return None if share is None else bool(item.correct) - share


ON_EXAMS = (Exam.name,)
METRICS: list[Metric[ExamItem]] = [
    Metric(
        name="accuracy",
        title="Accuracy",
        better="higher",
        tasks=ON_EXAMS,
        prominence=Prominence.HEADLINE,
        mark=lambda item: item.correct,
    ),
    Metric(name="macro_f1", title="Macro-F1", better="higher", tasks=ON_EXAMS, measure=_macro_f1),
    Metric(
        name="calibration_error",
        title="Calibration error",
        better="lower",
        tasks=ON_EXAMS,
        prominence=Prominence.FURTHER,
        measure=_calibration_error,
    ),
    Metric(
        name="accuracy_rotated",
        title="Accuracy over all rotations",
        better="higher",
        tasks=ON_EXAMS,
        prominence=Prominence.FURTHER,
        mark=_share_of_rotations,
    ),
    Metric(
        name="accuracy_every_rotation",
        title="Right in every rotation",
        better="higher",
        tasks=ON_EXAMS,
        prominence=Prominence.FURTHER,
        mark=_every_rotation,
    ),
    Metric(
        name="position_effect",
        title="Accuracy owed to position",
        better=None,
        tasks=ON_EXAMS,
        prominence=Prominence.FURTHER,
        mark=_position_effect,
    ),
]
