"""Every metric as a function of sums over items, so that one bootstrap and one test serve them all."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
CALIBRATION_BINS = 10


@dataclass(frozen=True)
class Measure:
    # A row for each item. `combine` turns column sums, along the last axis, into the metric.
    columns: Array
    combine: Callable[[Array], Array]
    # Whether each item is simply right or wrong, which allows exact intervals and tests.
    binary: bool = False

    @property
    def value(self) -> float:
        return float(self.combine(self.columns.sum(axis=0)))

    def only(self, kept: Sequence[bool]) -> "Measure":
        return replace(self, columns=self.columns[np.array(kept)])


def mean(values: Sequence[float]) -> Measure:
    return ratio(values, [1] * len(values))


def proportion(hits: Sequence[bool]) -> Measure:
    return replace(mean(hits), binary=True)


def ratio(numerators: Sequence[float], denominators: Sequence[float]) -> Measure:
    """A share of nothing is 0, as in scikit-learn."""
    return Measure(
        _columns(numerators, denominators), lambda sums: sums[..., 0] / np.maximum(sums[..., 1], 1e-12)
    )


def perplexity(log_probs: Sequence[float], tokens: Sequence[int]) -> Measure:
    return Measure(_columns(log_probs, tokens), lambda sums: np.exp(-sums[..., 0] / sums[..., 1]))


def macro_f1(answers: Sequence[int | None], predictions: Sequence[int | None], classes: int) -> Measure:
    """Averaged over the classes that occur. An unreadable reply is a miss, and no class of its own."""
    truth, picked = (
        np.array([-1 if each is None else each for each in own])[:, None] == np.arange(classes)
        for own in (answers, predictions)
    )

    def combine(sums: Array) -> Array:
        hits, mentions = sums[..., :classes], sums[..., classes:]
        scores = 2 * hits / np.maximum(mentions, 1)
        return np.asarray(scores.sum(axis=-1) / (mentions > 0).sum(axis=-1))

    return Measure(np.hstack([truth & picked, truth.astype(float) + picked]), combine)


def calibration_error(confidences: Sequence[float], hits: Sequence[bool]) -> Measure:
    """The expected gap between confidence and accuracy, over bins of equal width."""
    in_bin = np.array([confidence_bin(value) for value in confidences])[:, None] == np.arange(
        CALIBRATION_BINS
    )
    gaps = in_bin * (np.array(confidences) - np.array(hits))[:, None]
    return Measure(
        np.hstack([gaps, np.ones((len(gaps), 1))]),
        lambda sums: np.abs(sums[..., :-1]).sum(axis=-1) / sums[..., -1],
    )


def confidence_bin(confidence: float) -> int:
    return min(int(confidence * CALIBRATION_BINS), CALIBRATION_BINS - 1)


def _columns(*columns: Sequence[float]) -> Array:
    return np.array(columns, dtype=np.float64).T
