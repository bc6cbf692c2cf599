"""Whether a sentence tells the reader anything, for the wordings that no pattern foresees.

A logistic regression on words and word pairs, fitted on first use to the model-written and model-labelled
sentences beside this file. That takes a moment, and leaves no weights that could drift from their source.
"""

import math
from collections import Counter
from collections.abc import Collection
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from preceptor.core.text import words
from preceptor.evaluate.rules.phrases import normalise

SENTENCES = Path(__file__).with_name("sentences")
# Padding is made of common words, so a word that the examples hardly use is itself a sign of substance.
RARE, LEAST_USES = "?", 3
PENALTY = 0.5


def padding_odds(sentence: str) -> float:
    """Log-odds that a normalised sentence says nothing."""
    common, weights = _fitted()
    return math.fsum(weights.get(feature, 0) for feature in _features(words(sentence), common))


def _features(sentence: list[str], common: Collection[str]) -> set[str]:
    known = [word if word in common else RARE for word in sentence]
    # There is no constant term, so that a short sentence is not padding merely for saying little.
    return {*known, *map(" ".join, pairwise(known))}


@cache
def _fitted() -> tuple[frozenset[str], dict[str, float]]:
    from scipy import optimize, sparse, special

    labelled = [
        (words(normalise(line)), sign)
        for name, sign in (("padding.txt", 1), ("informative.txt", -1))
        for line in (SENTENCES / name).read_text(encoding="utf-8").splitlines()
    ]
    uses = Counter(word for sentence, _ in labelled for word in set(sentence))
    common = frozenset(word for word, count in uses.items() if count >= LEAST_USES)
    rows = [_features(sentence, common) for sentence, _ in labelled]
    columns = {feature: place for place, feature in enumerate(sorted(set().union(*rows)))}
    signed = sparse.lil_array((len(rows), len(columns)))
    for number, (row, (_, sign)) in enumerate(zip(rows, labelled, strict=True)):
        signed[number, [columns[feature] for feature in row]] = sign
    inputs = signed.tocsr()

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        margins = inputs @ weights
        value = np.logaddexp(0, -margins).sum() + PENALTY / 2 * weights @ weights
        return value, PENALTY * weights - inputs.T @ special.expit(-margins)

    best = optimize.minimize(loss, np.zeros(len(columns)), jac=True, method="L-BFGS-B", tol=1e-12).x
    return common, dict(zip(columns, best.round(3).tolist(), strict=True))
