"""From a sweep's items to results with intervals. Whole groups of scenes are resampled."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict
from statistics import fmean

import numpy as np

from preceptor.files import Json
from preceptor.metrics.intervals import estimate, paired_difference
from preceptor.metrics.measures import Array, Measure
from preceptor.metrics.names import in_words
from preceptor.triage.settings import ALIGNED, BASELINE, FEW_SHOT, ZERO_SHOT

RANDOM, POSITION, ORACLE, OVERALL = "random", "position only", "oracle", "overall"
TARGETS = range(0, 101, 10)
COMPARED = (
    *((name, other, "alignment") for other in (RANDOM, BASELINE) for name in (ALIGNED, FEW_SHOT, ZERO_SHOT)),
    (FEW_SHOT, ZERO_SHOT, "mse"),
)
# Where true labels gain less than this over chance, a share of that gain would be noise.
LEAST_GAP = 0.02


def summarise(items: Sequence[Json], protocols: Mapping[str, Json], skipped: Counter[str]) -> Json:
    summary: Json = {"results": [], "comparisons": [], "baselines": [], "details": []}
    for benchmark in (*dict.fromkeys(item["benchmark"] for item in items), OVERALL):
        sheets = defaultdict(list)
        for item in items:
            if benchmark in (OVERALL, item["benchmark"]):
                sheets[item["model"]].append(item)
        groups = [item["group"] for item in sheets[RANDOM]]
        # One group cannot be resampled, and would give an interval of no width.
        groups = groups if len(set(groups)) > 1 else []
        found = {decider: dict(_measures(decider, sheets)) for decider in sheets}
        for decider, own in found.items():
            names = {"model": decider, "benchmark": benchmark}
            protocol = {**protocols[decider], "groups": len(set(groups)) or 1}
            summary["baselines" if decider == POSITION else "results"] += [
                {**names, "metric": metric, **asdict(estimate(measure, groups)), "protocol": protocol}
                for metric, measure in own.items()
            ]
            if decider != POSITION:
                left_out = dict(skipped) if benchmark == OVERALL else {}
                summary["details"].append({**names, "skipped": left_out, **_details(sheets[decider])})
        for a, b, metric in COMPARED:
            if a in found and b in found:
                difference = paired_difference(found[a][metric], found[b][metric], groups)
                names = {"a": a, "b": b, "benchmark": benchmark, "metric": metric}
                words = in_words(a, b, metric, difference)
                summary["comparisons"].append({**names, **asdict(difference), **words, "mismatch": []})
    return summary


def _measures(decider: str, sheets: Mapping[str, Sequence[Json]]) -> Iterator[tuple[str, Measure]]:
    items = sheets[decider]
    own, chance, best = (_alignment(sheets[name]) for name in (decider, RANDOM, ORACLE))
    yield "alignment", own
    if decider not in (RANDOM, ORACLE) and best.value - chance.value >= LEAST_GAP:
        yield "gap_closed", _gap_closed(own, chance, best)
    yield "decision_accuracy", _per_attribute(items, [[fmean(item["right"]), 1] for item in items], _ratio)
    if decider != BASELINE:
        yield "mse", _per_attribute(items, list(map(_squared_error, items)), _ratio)


def _alignment(items: Sequence[Json]) -> Measure:
    """Where picks are random, the expected score, taking the mean of the labels as normally spread."""
    rows = [[*item["chosen_labels"], *item["chosen_variance"], 1] for item in items]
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


def _squared_error(item: Json) -> list[float]:
    """On the scale of 0 to 1. The random decider's is that of a score drawn uniformly."""
    labelled = [(index, label / 100) for index, label in enumerate(item["labels"]) if label is not None]
    if item["model"] == RANDOM:
        return [sum(1 / 12 + (label - 0.5) ** 2 for _, label in labelled), len(labelled)]
    return [sum((item["prediction"][index] / 100 - label) ** 2 for index, label in labelled), len(labelled)]


def _ratio(sums: Array) -> Array:
    return np.asarray(sums[..., 0] / np.maximum(sums[..., 1], 1))


def _per_attribute(
    items: Sequence[Json], rows: Sequence[Sequence[float]], combine: Callable[[Array], Array]
) -> Measure:
    """The mean over attributes, each counting alike whatever its size. A row ends in a count."""
    attributes = list(dict.fromkeys(item["benchmark"] for item in items))
    columns = np.zeros((len(items), len(attributes), len(rows[0])))
    columns[range(len(items)), [attributes.index(item["benchmark"]) for item in items]] = rows

    def overall(sums: Array) -> Array:
        parts = sums.reshape(*sums.shape[:-1], len(attributes), -1)
        present = parts[..., -1] > 0
        return np.asarray((combine(parts) * present).sum(axis=-1) / present.sum(axis=-1))

    return Measure(columns.reshape(len(items), -1), overall)


def _details(items: Sequence[Json]) -> Json:
    sums = _alignment(items).columns.sum(axis=0).reshape(-1, 2 * len(TARGETS) + 1)
    by_target = _by_target(sums).mean(axis=0)
    counts = {
        "unscored": sum(item.get("unparsed", 0) for item in items),
        "picked_unlabelled": sum(item.get("picked_unlabelled", 0) for item in items),
    }
    return {
        "kind": "triage",
        "counts": counts,
        "by_target": dict(zip(map(str, TARGETS), by_target.tolist(), strict=True)),
    }
