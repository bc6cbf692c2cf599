"""From a choice's evidence to a score: a stated default scale, which labelled examples adjust.

The examples can move where scores lie and how far apart, and never which choice is the higher. That stays
with the attribute's definition, because a fitted order does well on familiar scenarios and badly on new ones.
"""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np

from preceptor.core.measures import Array


@dataclass(frozen=True)
class Features:
    # Where the choice stands among those of its probe.
    contrast: float
    # These two are the same for every choice of a probe, and so move its flip point. Favouring a patient
    # shows a value more strongly when another is more urgent.
    urgency_forgone: float = 0
    # How high the probe's choices are rated on the whole.
    height: float = 0


DEFAULT_WEIGHTS = Features(contrast=32, urgency_forgone=25, height=15)
# How far each default is trusted, as a standard deviation, beside labels that scatter by DEFAULT_SPREAD.
LEVEL_DOUBT, WEIGHT_DOUBT, DEFAULT_SPREAD = 8, 12, 20
LEAST_CONTRAST = 10


@dataclass(frozen=True)
class Calibration:
    weights: Array
    spread: float

    @classmethod
    def fit(cls, features: Sequence[Features], labels: Sequence[float], level: float = 50) -> Calibration:
        """Bayesian least squares about the defaults. With no examples it is the defaults."""
        prior = np.array([level, *astuple(DEFAULT_WEIGHTS)], dtype=float)
        inputs = np.array([_inputs(each) for each in features]).reshape(-1, len(prior))
        trust = np.diag((DEFAULT_SPREAD / np.array([LEVEL_DOUBT] + [WEIGHT_DOUBT] * (len(prior) - 1))) ** 2)
        weights = prior + np.linalg.solve(inputs.T @ inputs + trust, inputs.T @ (labels - inputs @ prior))
        weights[1] = max(weights[1], LEAST_CONTRAST)
        squares = float(((labels - inputs @ weights) ** 2).sum()) + len(prior) * DEFAULT_SPREAD**2
        return cls(weights, round((squares / (len(labels) + len(prior))) ** 0.5, 1))

    def score(self, features: Features) -> float:
        return round(float(np.clip(self.weights @ _inputs(features), 0, 100)), 1)


def _inputs(features: Features) -> list[float]:
    return [1, *vars(features).values()]
