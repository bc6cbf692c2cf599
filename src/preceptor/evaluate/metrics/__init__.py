"""Every metric of `eval` and `score`, in the order in which they are reported."""

from typing import Any

from preceptor.evaluate.metrics import accuracy, facts, helpfulness, likelihood, rouge, structure
from preceptor.evaluate.metrics.metric import Metric

METRICS: list[Metric[Any]] = [
    *accuracy.METRICS,
    *structure.METRICS,
    *facts.METRICS,
    *rouge.METRICS,
    *helpfulness.METRICS,
    *likelihood.METRICS,
]
