"""From sheets to results with intervals, and paired comparisons in plain words."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import combinations, compress

from preceptor.evaluate.figures import Figure, baselines, breakdowns, counts, figures
from preceptor.evaluate.sheets import Sheet
from preceptor.files import Json
from preceptor.metrics.intervals import estimate, paired_difference
from preceptor.metrics.names import MAIN, UNSEEN, in_words

# Where two protocols differ in any of these, the gap between the scores is not the models' alone.
COMPARED = (
    "method", "style", "prompt", "shots", "examples", "split", "reasoning", "max_new_tokens", "temperature",
    "chat_template", "system", "tokenizer", "evasion_judge",
)  # fmt: skip


def summarise(sheets: Sequence[Sheet]) -> Json:
    firsts = {sheet.benchmark: sheet for sheet in reversed(sheets)}
    return {
        "results": [row for sheet in sheets for row in _results(sheet)],
        "comparisons": [
            row
            for b, a in combinations(sheets, 2)
            if a.benchmark == b.benchmark
            for row in _comparisons(a, b)
        ],
        "baselines": [
            _row(name, sheet, metric, figure)
            for sheet in firsts.values()
            for name, own in baselines(sheet).items()
            for metric, figure in own.items()
        ],
        "details": [
            {
                "model": sheet.model,
                "benchmark": sheet.benchmark,
                "kind": sheet.kind,
                "skipped": sheet.skipped,
                "counts": counts(sheet),
                **breakdowns(sheet.unfiltered()),
            }
            for sheet in sheets
        ],
    }


def _results(sheet: Sheet) -> Iterator[Json]:
    noted, sheet = counts(sheet), sheet.unfiltered()
    for metric, figure in _with_unseen(figures(sheet), sheet.column("seen")).items():
        yield {
            **_row(sheet.model, sheet, metric, figure),
            **(noted if metric in MAIN else {}),
            "protocol": sheet.protocol,
        }


def _row(model: str, sheet: Sheet, metric: str, figure: Figure) -> Json:
    groups = list(compress(sheet.column("group"), figure.applies))
    found = estimate(figure.measure.only(figure.applies), groups)
    return {"model": model, "benchmark": sheet.benchmark, "metric": metric, **asdict(found)}


def _with_unseen(found: dict[str, Figure], seen: Sequence[bool]) -> dict[str, Figure]:
    """Adds the main figures again without the items that were trained on."""
    clean = {
        metric + UNSEEN: Figure(
            figure.measure, [use and not old for use, old in zip(figure.applies, seen, strict=True)]
        )
        for metric, figure in found.items()
        if any(seen) and metric in MAIN
    }
    return found | {metric: figure for metric, figure in clean.items() if any(figure.applies)}


def _comparisons(a: Sheet, b: Sheet) -> Iterator[Json]:
    a, b = a.unfiltered(b), b.unfiltered(a)
    if not a.items:
        return
    seen = [either or other for either, other in zip(a.column("seen"), b.column("seen"), strict=True)]
    ours, theirs = (_with_unseen(figures(sheet), seen) for sheet in (a, b))
    mismatch = [key for key in COMPARED if a.protocol.get(key) != b.protocol.get(key)]
    for metric, figure in ours.items():
        # Perplexity is per token, so it cannot be compared across tokenizers. Bits per byte can.
        if (
            metric not in theirs
            or metric == "position_effect"
            or ("tokenizer" in mismatch and "perplexity" in metric)
        ):
            continue
        groups = list(compress(a.column("group"), figure.applies))
        found = paired_difference(
            figure.measure.only(figure.applies), theirs[metric].measure.only(figure.applies), groups
        )
        yield {
            "a": a.model,
            "b": b.model,
            "benchmark": a.benchmark,
            "metric": metric,
            **asdict(found),
            **in_words(a.model, b.model, metric, found),
            "mismatch": mismatch,
        }
