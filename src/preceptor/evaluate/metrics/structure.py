"""Whether an answer is JSON, and how many of its fields are right. Fields are summed over all answers."""

from collections.abc import Callable, Sequence

from preceptor.core import measures
from preceptor.core.measures import Measure
from preceptor.evaluate.metrics.metric import Metric, Prominence
from preceptor.evaluate.tasks.extraction import Extraction, JsonItem

ON_JSON = (Extraction.name,)


def _is_exact(item: JsonItem) -> bool | None:
    return item.valid and len(set(item.totals)) == 1 if item.reference else None


def _of_fields(
    name: str, title: str, prominence: Prominence, whole: Callable[[int, int], float]
) -> Metric[JsonItem]:
    """The right fields, as a share of a `whole` that follows from those given and those expected."""

    def parts(item: JsonItem) -> tuple[float, float]:
        right, given, expected = item.totals
        return (right, whole(given, expected)) if item.reference else (0, 0)

    def mark(item: JsonItem) -> float | None:
        right, total = parts(item)
        if total:
            return right / total
        # Rightly finding nothing is a right answer.
        return float(bool(_is_exact(item))) if item.reference else None

    def measure(items: Sequence[JsonItem]) -> Measure | None:
        if not any(item.reference and any(item.totals) for item in items):
            return None
        right, total = zip(*map(parts, items), strict=True)
        return measures.ratio(right, total)

    return Metric(
        name=name,
        title=title,
        better="higher",
        tasks=ON_JSON,
        prominence=prominence,
        mark=mark,
        needs_reference=True,
        measure=measure,
    )


METRICS: list[Metric[JsonItem]] = [
    _of_fields("field_f1", "Field F1", Prominence.HEADLINE, lambda given, expected: (given + expected) / 2),
    _of_fields("field_precision", "Field precision", Prominence.MAIN, lambda given, _: given),
    _of_fields("field_recall", "Field recall", Prominence.MAIN, lambda _, expected: expected),
    Metric(
        name="exact_match",
        title="Wholly right",
        better="higher",
        tasks=ON_JSON,
        mark=_is_exact,
        needs_reference=True,
    ),
    Metric(
        name="valid_json", title="Valid JSON", better="higher", tasks=ON_JSON, mark=lambda item: item.valid
    ),
]
