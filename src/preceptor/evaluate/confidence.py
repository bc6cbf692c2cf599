"""Making a model's confidence mean what it says, and setting it against its accuracy."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

import numpy as np

from preceptor.core.measures import confidence_bin
from preceptor.core.results import CalibrationBin, Coverage

# How far the logarithm of the temperature is expected to lie from 0. A few rows then move it little.
PRIOR_SPREAD = 0.5
COVERAGE_POINTS = 20
# A confidence, and whether the answer was right.
Outcomes = Sequence[tuple[float, bool]]


def fitted_temperature(log_probs: Sequence[Sequence[float]], answers: Sequence[int]) -> float:
    """The divisor of the log-probabilities under which the right labels are likeliest."""
    from scipy.optimize import minimize_scalar
    from scipy.special import log_softmax

    scores = np.array(log_probs)

    def loss(logarithm: float) -> float:
        right = log_softmax(scores / np.exp(logarithm), axis=1)[range(len(answers)), answers]
        return float(-right.sum() + logarithm**2 / (2 * PRIOR_SPREAD**2))

    return float(np.exp(minimize_scalar(loss, bounds=(-3, 3), method="bounded").x))


def calibration_bins(outcomes: Outcomes) -> list[CalibrationBin]:
    bins = defaultdict(list)
    for confidence, hit in outcomes:
        bins[confidence_bin(confidence)].append((confidence, hit))
    return [
        CalibrationBin(
            confidence=fmean(sure for sure, _ in own), accuracy=fmean(hit for _, hit in own), n=len(own)
        )
        for _, own in sorted(bins.items())
    ]


def coverage(outcomes: Outcomes) -> list[Coverage]:
    """The accuracy if only the surest answers are given, for ever larger shares."""
    ranked = sorted((confidence for confidence, _ in outcomes), reverse=True)
    places = (len(ranked) * step // COVERAGE_POINTS for step in range(1, COVERAGE_POINTS + 1))
    points = []
    for threshold in dict.fromkeys(ranked[place - 1] for place in places if place):
        hits = [hit for confidence, hit in outcomes if confidence >= threshold]
        points.append(
            Coverage(threshold=threshold, answered=len(hits) / len(ranked), accuracy=fmean(hits), n=len(hits))
        )
    return points
