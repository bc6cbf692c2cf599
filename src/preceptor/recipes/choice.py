"""Which stage's model a recipe hands over: the one that does best on validation rows."""

from collections.abc import Sequence

from preceptor.core.results import Results
from preceptor.core.summaries import Choice
from preceptor.evaluate.tasks import task_of
from preceptor.report.views import title


def choice_of(results: Results, candidates: Sequence[str]) -> Choice | None:
    """By the first of the task's metrics that every candidate has. In a tie, the earlier stage stays."""
    task = task_of(results.details[0])
    for metric in task.main_metrics if task else ():
        rows = {row.model: row for row in results.on(results.benchmarks[0]).results if row.metric == metric}
        if all(name in rows for name in candidates):
            values = {name: rows[name].value for name in candidates}
            chosen = max(values, key=values.__getitem__)
            return Choice(chosen=chosen, metric=metric, title=title(metric), n=rows[chosen].n, values=values)
    return None
