"""Every metric as a function of sums over items, so that one bootstrap and one test serve them all."""

from collections.abc import Callable, Hashable, Sequence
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
    # What each column stands for, where that depends on the model's answers.
    names: Sequence[Hashable] = ()

    @property
    def value(self) -> float:
        return float(self.combine(self.columns.sum(axis=0)))

    def only(self, kept: Sequence[bool]) -> Measure:
        return replace(self, columns=self.columns[np.array(kept)])


def aligned(a: Measure, b: Measure) -> tuple[Measure, Measure]:
    """With the same columns in the same order, so that their rows can be exchanged."""
    if not a.names:
        return a, b
    places = {name: place for place, name in enumerate(dict.fromkeys([*a.names, *b.names]))}

    def widened(measure: Measure) -> Measure:
        columns = np.zeros((len(measure.columns), len(places)))
        columns[:, [places[name] for name in measure.names]] = measure.columns
        return replace(measure, columns=columns, names=list(places))

    return widened(a), widened(b)


def mean(values: Sequence[float]) -> Measure:
    return ratio(values, [1] * len(values))


def proportion(hits: Sequence[bool]) -> Measure:
    return replace(mean(hits), binary=True)


def ratio(numerators: Sequence[float], denominators: Sequence[float]) -> Measure:
    """A share of nothing is 0, as in scikit-learn."""
    return Measure(
        _columns(numerators, denominators), lambda sums: sums[..., 0] / np.maximum(sums[..., 1], 1e-12)
    )


def correlation(first: Sequence[float], second: Sequence[float]) -> Measure:
    """Pearson's. It is 0 in a resample where either does not vary."""
    x, y = (each - each.mean() for each in _columns(first, second).T)

    def combine(sums: Array) -> Array:
        n, of_x, of_y, xx, yy, xy = np.moveaxis(sums, -1, 0)
        spread = np.maximum((n * xx - of_x**2) * (n * yy - of_y**2), 1e-18)
        return np.asarray(np.clip((n * xy - of_x * of_y) / np.sqrt(spread), -1, 1))

    return Measure(np.stack([np.ones_like(x), x, y, x * x, y * y, x * y], axis=1), combine)


def perplexity(log_probs: Sequence[float], tokens: Sequence[int]) -> Measure:
    return Measure(_columns(log_probs, tokens), lambda sums: np.exp(-sums[..., 0] / sums[..., 1]))


def macro_f1(answers: Sequence[Hashable], predictions: Sequence[Hashable]) -> Measure:
    """Averaged over the classes that occur. An unreadable reply is None: a miss, and no class of its own."""
    classes = {each: place for place, each in enumerate(dict.fromkeys([*answers, *predictions]))}
    columns = np.zeros((len(answers), len(classes), 2))
    for row, answer, prediction in zip(columns, answers, predictions, strict=True):
        for each in (answer, prediction):
            if each is not None:
                row[classes[each]] += (answer == prediction, 1)

    def combine(sums: Array) -> Array:
        hits, mentions = sums[..., ::2], sums[..., 1::2]
        return np.asarray((hits / np.maximum(mentions, 1)).sum(axis=-1) / (mentions > 0).sum(axis=-1))

    names = [(each, part) for each in classes for part in ("hits", "mentions")]
    return Measure(columns.reshape(len(answers), -1), combine, names=names)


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
