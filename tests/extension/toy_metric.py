"""A metric on which less is better."""

from preceptor.evaluate.metrics.metric import Metric, Prominence

DOSE_ERROR = Metric(
    name="dose_error",
    title="Milligrams off",
    better="lower",
    tasks=("dose",),
    prominence=Prominence.HEADLINE,
    mark=lambda item: float(abs(item.prediction - item.dose)),
)
