"""How often, how surely and how steadily a model gives an exam's key or the right label."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

from preceptor.core import measures
from preceptor.evaluate.metrics.metric import Figure, Metric, Prominence
from preceptor.evaluate.tasks.exam import Exam, ExamItem
from preceptor.evaluate.tasks.labelling import LabelItem, Labelling


def _calibration_error(items: Sequence[ExamItem | LabelItem]) -> Figure | None:
    applies = [item.confidence is not None and item.correct is not None for item in items]
    measure = measures.calibration_error(
        [item.confidence or 0 for item in items], [bool(item.correct) for item in items]
    )
    return Figure(measure, applies) if any(applies) else None


def _macro_f1(items: Sequence[ExamItem | LabelItem]) -> Figure | None:
    keys = [item.answer if isinstance(item, ExamItem) else item.reference for item in items]
    applies = [key is not None for key in keys]
    return (
        Figure(measures.macro_f1(keys, [item.prediction for item in items]), applies)
        if any(applies)
        else None
    )


def _answered(items: Sequence[LabelItem]) -> Figure | None:
    if all(item.unsure is None for item in items):
        return None
    return Figure.of_marks([bool(item.prediction and not item.unsure) for item in items])


def _accuracy_answered(items: Sequence[LabelItem]) -> Figure | None:
    return _answered(items) and Figure.of_marks(
        [item.correct if item.prediction and not item.unsure else None for item in items]
    )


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
ON_BOTH, ON_LABELS = (Exam.name, Labelling.name), (Labelling.name,)
METRICS: list[Metric[Any]] = [
    Metric(
        name="accuracy",
        title="Accuracy",
        better="higher",
        tasks=ON_BOTH,
        prominence=Prominence.HEADLINE,
        mark=lambda item: item.correct,
    ),
    Metric(name="macro_f1", title="Macro-F1", better="higher", tasks=ON_BOTH, measure=_macro_f1),
    Metric(name="answered", title="Share answered", better=None, tasks=ON_LABELS, measure=_answered),
    Metric(
        name="accuracy_answered",
        title="Accuracy when it answers",
        better=None,
        tasks=ON_LABELS,
        measure=_accuracy_answered,
    ),
    Metric(
        name="calibration_error",
        title="Calibration error",
        better="lower",
        tasks=ON_BOTH,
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
