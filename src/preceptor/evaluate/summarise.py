"""From items to results with intervals, baselines and paired comparisons."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import combinations, compress
from typing import Any

from preceptor.core.intervals import paired_difference, result
from preceptor.core.results import Comparison, Detail, Protocol, Result, Results
from preceptor.evaluate.logs import EvalLog, add_marks
from preceptor.evaluate.metrics.metric import Figure, Metric, Prominence

# Where two protocols differ in any of these, the gap between the scores is not the models' alone.
COMPARED = (
    "method", "style", "prompt", "shots", "examples", "split", "reasoning", "max_new_tokens", "temperature",
    "chat_template", "system", "tokenizer", "evasion_judge", "fact_judge",
)  # fmt: skip
Figures = dict[str, tuple[Metric[Any], Figure]]


def summarise(logs: Sequence[EvalLog]) -> Results:
    """Also gives each item its marks."""
    summary = Results()
    for log in logs:
        add_marks(log.items, log.metrics)
        detail = _detail(log)
        summary.details.append(detail)
        summary.results += _results(log.without_filtered(), detail.counts)
    for b, a in combinations(logs, 2):
        if a.benchmark == b.benchmark:
            summary.comparisons += _comparisons(a.without_filtered(b), b.without_filtered(a))
    for benchmark in summary.benchmarks:
        own = [log for log in logs if log.benchmark == benchmark]
        summary.add(_baselines(own))
    return summary


def _detail(log: EvalLog) -> Detail:
    counts = {"seen": sum(item.seen for item in log.items), **log.task.counts(log.items)}
    counts |= Counter("maybe_seen" for item in log.items if item.maybe_seen)
    endings = (item.ending for item in log.items)
    counts |= Counter(ending.replace(" ", "_") for ending in endings if ending and ending != "stop")
    detail = Detail(
        model=log.model,
        benchmark=log.benchmark,
        kind=log.task.kind,
        task=log.task.name,
        skipped=log.skipped,
        counts=counts,
    )
    log.task.add_breakdowns(detail, log.without_filtered().items)
    return detail


def _results(log: EvalLog, counts: dict[str, int]) -> Iterator[Result]:
    main = {metric.name for metric in log.metrics if metric.prominence >= Prominence.MAIN}
    for name, (_, figure) in _figures(log, [item.seen for item in log.items]).items():
        yield _result(log.model, log, name, figure, log.protocol, counts if name in main else {})


def _baselines(logs: Sequence[EvalLog]) -> Results:
    found, log = Results(), logs[-1]
    for baseline in log.task.baselines(log.items):
        metrics = [
            each for each in log.metrics if any(fnmatchcase(each.name, own) for own in baseline.metrics)
        ]
        add_marks(baseline.items, metrics)
        for metric in metrics:
            if figure := metric.figure(baseline.items):
                found.baselines.append(
                    _result(baseline.name, log, metric.name, figure, {"method": "no model"}, {})
                )
        if baseline.is_rival:
            for each in logs:
                rival = replace(each, model=baseline.name, items=baseline.items)
                found.comparisons += _comparisons(each.without_filtered(), rival.without_filtered(each))
    return found


def _result(
    model: str, log: EvalLog, metric: str, figure: Figure, protocol: Protocol, counts: dict[str, int]
) -> Result:
    measure = figure.measure.only(figure.applies)
    return result(model, log.benchmark, metric, measure, _groups(log, figure), protocol, **counts)


def _figures(log: EvalLog, seen: Sequence[bool]) -> Figures:
    """The main ones come again without the items that were trained on."""
    found = {metric.name: (metric, figure) for metric in log.metrics if (figure := metric.figure(log.items))}
    if not any(seen):
        return found
    for metric, figure in list(found.values()):
        unseen = [applies and not is_seen for applies, is_seen in zip(figure.applies, seen, strict=True)]
        if metric.prominence >= Prominence.MAIN and any(unseen):
            found[metric.on_unseen().name] = metric.on_unseen(), Figure(figure.measure, unseen)
    return found


def _comparisons(a: EvalLog, b: EvalLog) -> Iterator[Comparison]:
    if not a.items:
        return
    seen = [first.seen or second.seen for first, second in zip(a.items, b.items, strict=True)]
    theirs = _figures(b, seen)
    mismatch = [key for key in COMPARED if a.protocol.get(key) != b.protocol.get(key)]
    differences: dict[str, float] = {}
    for name, (metric, figure) in _figures(a, seen).items():
        if name not in theirs or metric.better is None or set(metric.needs_same) & set(mismatch):
            continue
        other = theirs[name][1]
        both = Figure(figure.measure, list(map(min, figure.applies, other.applies, strict=True)))
        if any(both.applies):
            found = paired_difference(
                figure.measure.only(both.applies), other.measure.only(both.applies), _groups(a, both)
            )
            differences[name] = found.difference
            harm = differences.get(metric.yields_to or "", 0)
            yield metric.comparison(a.model, b.model, a.benchmark, found, mismatch, harm)


def _groups(log: EvalLog, figure: Figure) -> list[str | None]:
    return [item.group for item in compress(log.items, figure.applies)]
