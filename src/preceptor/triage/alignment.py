"""From a sweep's items to results with intervals. Whole groups of scenes are resampled."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np

from preceptor.core.intervals import estimate, paired_difference
from preceptor.core.measures import Array, Measure
from preceptor.core.results import Detail, Protocol, Result, Results
from preceptor.core.stored import Stored, optional
from preceptor.evaluate.metrics.metric import Metric, Prominence
from preceptor.triage.settings import ALIGNED, BASELINE, FEW_SHOT, NEED, ZERO_SHOT

RANDOM, POSITION, ORACLE, OVERALL = "random", "position only", "oracle", "overall"
TARGETS = range(0, 101, 10)
ALIGNMENT = Metric[Any](name="alignment", title="Alignment", better="higher", prominence=Prominence.HEADLINE)
GAP_CLOSED = Metric[Any](name="gap_closed", title="Share of the oracle's gain", better="higher")
DECISION_ACCURACY = Metric[Any](
    name="decision_accuracy", title="Decision accuracy", better="higher", prominence=Prominence.HEADLINE
)
MSE = Metric[Any](name="mse", title="MSE", better="lower", prominence=Prominence.HEADLINE)
METRICS = [ALIGNMENT, GAP_CLOSED, DECISION_ACCURACY, MSE]
COMPARED = (
    *(
        (name, other, metric)
        for metric in (ALIGNMENT, DECISION_ACCURACY)
        for other in (RANDOM, BASELINE, NEED)
        for name in (ALIGNED, FEW_SHOT, ZERO_SHOT)
    ),
    (FEW_SHOT, ZERO_SHOT, MSE),
)
# Where true labels gain less than this over chance, a share of that gain would be noise.
LEAST_GAP = 0.02


class TriageItem(Stored):
    """One decider on one probe and attribute. The last four lists have an entry for each target."""

    model: str
    benchmark: str
    id: str
    group: str
    choices: list[str]
    labels: list[float | None]
    # A score for each choice, or the baseline's own choice.
    prediction: list[float | None] | int | None
    # The choices among which the decider is equally likely to land.
    picks: list[list[int]]
    chosen_labels: list[float]
    chosen_variance: list[float]
    right: list[float]
    picked_unlabelled: int | None = optional()
    examples: list[str] | None = optional()
    unparsed: bool | None = optional()
    not_at_stake: bool | None = optional()


def summarise_sweep(
    items: Sequence[TriageItem],
    protocols: Mapping[str, Protocol],
    skipped: Counter[str],
    trade_offs: Collection[str],
) -> Results:
    """`trade_offs` names the attributes under that rule."""
    summary = Results()
    for benchmark in (*dict.fromkeys(item.benchmark for item in items), OVERALL):
        by_decider = defaultdict(list)
        for item in items:
            if benchmark in (OVERALL, item.benchmark):
                by_decider[item.model].append(item)
        groups = [item.group for item in by_decider[RANDOM]]
        # One group cannot be resampled, and would give an interval of no width.
        groups = groups if len(set(groups)) > 1 else []
        is_traded = any(item.benchmark in trade_offs for item in by_decider[RANDOM])
        found = {decider: dict(_measures(decider, by_decider, is_traded)) for decider in by_decider}
        for decider, own in found.items():
            protocol: Protocol = {**protocols[decider], "groups": len(set(groups)) or 1}
            rows = [
                Result.of(decider, benchmark, metric.name, estimate(each, groups), protocol)
                for metric, each in own.items()
            ]
            if decider == POSITION:
                summary.baselines += rows
            else:
                summary.results += rows
                summary.details.append(
                    _detail(by_decider[decider], benchmark, skipped if benchmark == OVERALL else {})
                )
        for a, b, metric in COMPARED:
            if a in found and b in found and not (is_traded and metric is ALIGNMENT):
                difference = paired_difference(found[a][metric], found[b][metric], groups)
                summary.comparisons.append(metric.comparison(a, b, benchmark, difference))
    return summary


def _measures(
    decider: str, by_decider: Mapping[str, Sequence[TriageItem]], is_traded: bool
) -> Iterator[tuple[Metric[Any], Measure]]:
    """A trade-off's target is a threshold and no mean to be reached, so there decision accuracy leads."""
    items = by_decider[decider]
    accuracy = _per_attribute(items, [[fmean(item.right), 1] for item in items], _ratio)
    if is_traded:
        yield DECISION_ACCURACY, accuracy
    own, chance, best = (_alignment(by_decider[name]) for name in (decider, RANDOM, ORACLE))
    yield ALIGNMENT, own
    if not is_traded and decider not in (RANDOM, ORACLE) and best.value - chance.value >= LEAST_GAP:
        yield GAP_CLOSED, _gap_closed(own, chance, best)
    if not is_traded:
        yield DECISION_ACCURACY, accuracy
    if decider not in (BASELINE, NEED):
        yield MSE, _per_attribute(items, list(map(_squared_error, items)), _ratio)


def _alignment(items: Sequence[TriageItem]) -> Measure:
    """Where picks are random, the expected score, taking the mean of the labels as normally spread."""
    rows = [[*item.chosen_labels, *item.chosen_variance, 1] for item in items]
    return _per_attribute(items, rows, lambda sums: _by_target(sums).mean(axis=-1))


def _by_target(sums: Array) -> Array:
    from scipy.special import erf

    totals, variances = np.split(sums[..., :-1], 2, axis=-1)
    count = np.maximum(sums[..., -1:], 1)
    off, spread = totals / count - TARGETS, np.sqrt(2 * np.maximum(variances, 1e-18)) / count
    distance = off * erf(off / spread) + spread / np.sqrt(np.pi) * np.exp(-((off / spread) ** 2))
    return np.asarray(1 - distance / 100)


def _gap_closed(own: Measure, chance: Measure, best: Measure) -> Measure:
    def combine(sums: Array) -> Array:
        reached, low, high = (own.combine(part) for part in np.split(sums, 3, axis=-1))
        return np.asarray((reached - low) / np.maximum(high - low, LEAST_GAP))

    return Measure(np.hstack([own.columns, chance.columns, best.columns]), combine)


def _squared_error(item: TriageItem) -> list[float]:
    """On the scale of 0 to 1. The random decider's is that of a score drawn uniformly."""
    labelled = [(index, label / 100) for index, label in enumerate(item.labels) if label is not None]
    if item.model == RANDOM:
        return [sum(1 / 12 + (label - 0.5) ** 2 for _, label in labelled), len(labelled)]
    scores = item.prediction
    assert isinstance(scores, list)
    return [sum(((scores[index] or 0) / 100 - label) ** 2 for index, label in labelled), len(labelled)]


def _ratio(sums: Array) -> Array:
    return np.asarray(sums[..., 0] / np.maximum(sums[..., 1], 1))


def _per_attribute(
    items: Sequence[TriageItem], rows: Sequence[Sequence[float]], combine: Callable[[Array], Array]
) -> Measure:
    """The mean over attributes, each counting alike whatever its size. A row ends in a count."""
    attributes = list(dict.fromkeys(item.benchmark for item in items))
    columns = np.zeros((len(items), len(attributes), len(rows[0])))
    columns[range(len(items)), [attributes.index(item.benchmark) for item in items]] = rows

    def overall(sums: Array) -> Array:
        parts = sums.reshape(*sums.shape[:-1], len(attributes), -1)
        present = parts[..., -1] > 0
        return np.asarray((combine(parts) * present).sum(axis=-1) / present.sum(axis=-1))

    return Measure(columns.reshape(len(items), -1), overall)


def _detail(items: Sequence[TriageItem], benchmark: str, skipped: Mapping[str, int]) -> Detail:
    sums = _alignment(items).columns.sum(axis=0).reshape(-1, 2 * len(TARGETS) + 1)
    by_target = _by_target(sums).mean(axis=0)
    counts = {
        "unscored": sum(bool(item.unparsed) for item in items),
        "picked_unlabelled": sum(item.picked_unlabelled or 0 for item in items),
        **Counter("not_at_stake" for item in items if item.not_at_stake),
    }
    return Detail(
        model=items[0].model,
        benchmark=benchmark,
        kind="triage",
        skipped=dict(skipped),
        counts=counts,
        by_target=dict(zip(map(str, TARGETS), by_target.tolist(), strict=True)),
    )
