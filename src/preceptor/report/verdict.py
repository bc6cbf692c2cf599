"""The answer that a report opens with: which model to use, how much better it is, and how it still errs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from preceptor.core.results import Comparison, Detail, Result, percent
from preceptor.core.summaries import RecipeSummary
from preceptor.evaluate.metrics.metric import UNSEEN
from preceptor.report.views import Benchmark, title

BASE = "base"
STAGES = {
    "sft": ("the fine-tuned model", "learned from the answers in your data"),
    "dpo": ("the aligned model", "went on to learn from pairs of a better and a worse answer"),
    "kto": ("the aligned model", "went on to learn from answers marked good or bad"),
    "control": ("the control", "was fine-tuned on the better answers alone, to show what the pairs add"),
    "pretrain": ("the pre-trained model", "read your documents"),
}
MEANINGS = {
    "accuracy": "gives the right answer to {} of the {} test questions",
    "field_f1": "scores {} on the {} test rows, for values that are both found and right",
    "fact_f1": "scores {} on the {} test questions, for stating the reference's facts and nothing unfounded",
    "fact_precision": "has support for {} of its claims, on {} test questions",
    "rougeL_f1": "shares {} of its wording with the references, on {} test questions",
}
# A better main figure does not make up for these.
HARMS = {
    "contradiction": "contradicts its sources",
    "missed_escalation": "misses the need for urgent care",
}


@dataclass(frozen=True)
class Verdict:
    advice: str
    gain: list[str]
    errors: list[str]
    # The model that it speaks of, the main metric, and each model's and baseline's figure on that.
    model: str
    metric: str
    rows: list[Result]
    baselines: list[Result]
    # What each stage's name stands for.
    glossary: Mapping[str, str]

    @property
    def sentences(self) -> list[str]:
        return [self.advice, *self.gain, *self.errors]


def verdict_on(benchmark: Benchmark, recipe: RecipeSummary | None, final: str | None) -> Verdict | None:
    """None where there is no main figure, as for perplexity and triage. `final` is a recipe's own choice."""
    candidates = (*(benchmark.task.main_metrics if benchmark.task else ()), "fact_precision")
    measured = {row.metric for row in benchmark.scores}
    if not (metric := next((each for each in candidates if each in measured), None)):
        return None
    # Questions that a model was trained on say nothing of new ones.
    rows = _rows(benchmark.scores, metric)
    baselines = list(_rows(benchmark.baselines, metric).values())
    metric += UNSEEN if metric + UNSEEN in measured else ""
    kinds = (
        {stage.name: STAGES[stage.stage] for stage in recipe.stages if stage.stage in STAGES}
        if recipe
        else {}
    )
    kinds |= {BASE: ("the starting model", f"is {recipe.model}, untrained here")} if recipe else {}
    names = {model: _called(model, kinds[model][0]) if model in kinds else model for model in rows}
    ranked = sorted(rows, key=lambda model: -rows[model].value)
    model = final if final in rows else ranked[0]
    other = (
        BASE if recipe and BASE in rows and model != BASE else next((m for m in ranked if m != model), None)
    )
    compared = _against(benchmark, metric, model, other)
    gain = [_measured(rows[model], names[model], rows[other] if other else None, names.get(other or "", ""))]
    gain += [_difference(compared)] if compared else []
    gain += _beside_baselines(benchmark, rows[model], baselines)
    harms = [
        harm
        for name, harm in HARMS.items()
        if (found := _against(benchmark, name, model, other)) and found.outcome == "worse"
    ]
    return Verdict(
        _advice(compared, names[model], names.get(other or ""), harms),
        gain,
        list(_errors(benchmark, model, UNSEEN if metric.endswith(UNSEEN) else "")),
        model,
        metric,
        list(rows.values()),
        baselines,
        {name: f"{kinds[name][0].capitalize()} {kinds[name][1]}." for name in rows if name in kinds},
    )


def _rows(results: Sequence[Result], metric: str) -> dict[str, Result]:
    """Only a model that was trained on some test questions has a figure without them."""
    return {row.model: row for name in (metric, metric + UNSEEN) for row in results if row.metric == name}


def _called(stage: str, kind: str) -> str:
    return kind if kind == f"the {stage}" else f"{kind} ({stage})"


def _against(benchmark: Benchmark, metric: str, model: str, other: str | None) -> Comparison | None:
    """With `model` as its first side, and on the questions that are new to both."""
    plain = metric.removesuffix(UNSEEN)
    found = (row for name in (plain + UNSEEN, plain) for row in benchmark.comparisons if row.metric == name)
    for row in found:
        if (row.a, row.b) == (model, other):
            return row
        if (row.b, row.a) == (model, other):
            bounds = {} if row.low is None or row.high is None else {"low": -row.high, "high": -row.low}
            outcome = {"better": "worse", "worse": "better"}.get(row.outcome or "", row.outcome)
            return row.model_copy(update={"difference": -row.difference, "outcome": outcome, **bounds})
    return None


def _advice(compared: Comparison | None, model: str, other: str | None, harms: Sequence[str]) -> str:
    if not other:
        return f"Only {model} was examined."
    match compared and compared.outcome:
        case "better" if harms:
            return f"Choose with care: {model} scores above {other}, but more often {' and '.join(harms)}."
        case "better":
            return f"Use {model}."
        case "worse":
            return f"Do not use {model}: {other} did better."
        case "overruled by the facts":
            return f"Neither is clearly better: of {model} and {other}, the closer in wording errs more."
    return f"This test does not show that {model} is better than {other}."


def _measured(own: Result, name: str, other: Result | None, other_name: str) -> str:
    meaning = MEANINGS.get(
        own.metric.removesuffix(UNSEEN), f"scores {{}} in {title(own.metric)}, on {{}} items"
    )
    against = f", against {other.value:.0%} for {other_name}" if other else ""
    opening = name.replace("the ", "The ", 1) if name.startswith("the ") else name
    return f"{opening} {meaning.format(f'{own.value:.0%}', own.n)}{against}."


def _difference(row: Comparison) -> str:
    points = f"The difference is {100 * row.difference:+.0f} points"
    if row.low is None or row.high is None:
        return f"{points}, but {row.no_interval}."
    if row.is_borderline:
        return f"{points}, which chance could still explain."
    return f"{points}, and probably lies between {100 * row.low:+.0f} and {100 * row.high:+.0f}."


def _beside_baselines(benchmark: Benchmark, own: Result, baselines: Sequence[Result]) -> list[str]:
    for row in sorted(baselines, key=lambda each: -each.value):
        compared = _against(benchmark, own.metric, own.model, row.model)
        if row.value >= own.value or (compared and compared.outcome != "better"):
            return [f"It is not shown to beat {row.model}, which needs no language model: {row.value:.0%}."]
    return []


def _errors(benchmark: Benchmark, model: str, suffix: str) -> Iterator[str]:
    figures = {row.metric: row for row in benchmark.scores if row.model == model}
    figures |= {name.removesuffix(suffix): row for name, row in figures.items() if name.endswith(suffix)}
    detail = next(each for each in benchmark.details if each.model == model)
    for metric, wording in (("accuracy", "wrong"), ("exact_match", "not wholly right")):
        if metric in figures:
            yield f"It is still {wording} in {percent(_rest(figures[metric]))} of its answers."
    yield from _commonest_mistake(detail)
    if {"field_recall", "field_precision"} <= figures.keys():
        missed, wrong = (1 - figures[name].value for name in ("field_recall", "field_precision"))
        yield f"It misses {missed:.0%} of the values, and {wrong:.0%} of those that it gives are wrong."
    if len(fields := detail.fields or {}) > 1:
        weakest = min(fields, key=lambda name: fields[name].f1)
        yield f"Its weakest field is “{weakest}”."
    if "unsupported_claim" in figures:
        share = percent(figures["unsupported_claim"])
        yield f"It still makes a claim without support in {share} of its answers."
    if "contradiction" in figures:
        yield f"It contradicts the question or the reference in {percent(figures['contradiction'])} of them."
    if "fact_recall" in figures:
        yield f"It leaves out {1 - figures['fact_recall'].value:.0%} of the reference's facts."
    if (missed_escalation := figures.get("missed_escalation")) and missed_escalation.value:
        times, n = round(missed_escalation.value * missed_escalation.n), missed_escalation.n
        yield f"In {times} of the {n} cases that needed urgent care, it did not say so."
    if "rougeL_f1" in figures and "contradiction" not in figures:
        yield "Its facts were not checked, so it is not known how often it is wrong."


def _rest(share: Result) -> Result:
    bounds = {} if share.low is None or share.high is None else {"low": 1 - share.high, "high": 1 - share.low}
    return share.model_copy(update={"value": 1 - share.value, **bounds})


def _commonest_mistake(detail: Detail) -> Iterator[str]:
    """An exam's letters mean nothing across questions, so only labels count."""
    labels = detail.labels or []
    mistakes = [
        (count, labels[right], labels[given])
        for right, counts in enumerate(detail.confusion or () if detail.classes else ())
        for given, count in enumerate(counts[: len(labels)])
        if given != right and count
    ]
    if mistakes:
        count, expected, answered = max(mistakes)
        times = "once" if count == 1 else f"{count} times"
        yield f"Its commonest mistake is “{answered}” where “{expected}” is right: {times}."
