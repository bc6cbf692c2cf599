"""How far each measure agrees with the ratings that people gave the same answers."""

from collections.abc import Iterator, Sequence
from itertools import compress

from preceptor.core import measures
from preceptor.core.errors import UsageError
from preceptor.core.intervals import area_under_curve, estimate
from preceptor.core.results import Agreement
from preceptor.data.records import Record
from preceptor.evaluate.logs import EvalLog
from preceptor.evaluate.metrics.metric import Prominence

FEWEST_RATED = 4


def require_ratings(records: Sequence[Record], columns: Sequence[str]) -> None:
    for column in columns:
        given = [record.ratings[column] for record in records if record.ratings and column in record.ratings]
        if len(given) < FEWEST_RATED or len(set(given)) < 2:
            raise UsageError(
                f"--rating {column} needs at least {FEWEST_RATED} rated rows that are not all rated alike, "
                f"and {len(given)} are rated."
            )


def agreements(log: EvalLog, records: Sequence[Record], columns: Sequence[str]) -> Iterator[Agreement]:
    """A measure that marks every rated answer alike has no correlation, and is left out."""
    for column in columns:
        for metric in log.metrics:
            rows = [
                (float(item.marks[metric.name]), record.ratings[column], item.group)
                for item, record in zip(log.items, records, strict=True)
                if metric.name in item.marks and record.ratings and column in record.ratings
            ]
            if metric.prominence < Prominence.MAIN or len(rows) < FEWEST_RATED:
                continue
            marks, ratings, groups = zip(*rows, strict=True)
            if len(set(marks)) < 2 or len(set(ratings)) < 2:
                continue
            found = Agreement(
                benchmark=log.benchmark,
                rating=column,
                metric=metric.name,
                correlation=estimate(
                    measures.correlation(marks, ratings), groups if len(set(groups)) > 1 else ()
                ),
            )
            if len(set(ratings)) == 2:
                is_high = [each == max(ratings) for each in ratings]
                low = [mark for mark, high in zip(marks, is_high, strict=True) if not high]
                found.auc = area_under_curve(list(compress(marks, is_high)), low)
            yield found
