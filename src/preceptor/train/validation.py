"""The task's own metrics on the validation rows, while a model trains."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from preceptor.core.files import Journal
from preceptor.core.task_spec import TaskSpec
from preceptor.data.records import Chat, Dataset
from preceptor.data.splits import sample
from preceptor.evaluate.items import Item
from preceptor.evaluate.logs import EvalLog, add_marks
from preceptor.evaluate.metrics.metric import Prominence
from preceptor.evaluate.settings import EvalSettings
from preceptor.evaluate.tasks import task_named
from preceptor.model.loading import Model
from preceptor.train.distributed import reshard

ROWS_FOR_A_CHOICE = 100


class TaskValidation:
    def __init__(
        self, model: Model, dataset: Dataset, chats: Sequence[Chat], seed: int, folder: Path
    ) -> None:
        kind = task_named(dataset.task.name)
        rows = sample(chats, kind.validation_items, seed)
        # As a model that was trained here, it is asked under its own system prompt.
        model = replace(model, source=replace(model.source, run=folder))
        self._model, self._task = model, kind(replace(dataset, records=rows, unsampled=()), EvalSettings())
        self._step: int | None = None
        self._items: Sequence[Item] = ()

    @property
    def metric(self) -> str | None:
        """The one to choose weights by, if it is measured on enough rows to say more than the loss does."""
        is_enough = len(self._task.dataset.records) >= ROWS_FOR_A_CHOICE
        return next(iter(self._task.main_metrics), None) if is_enough else None

    def figures(self, step: int) -> dict[str, float]:
        # Before training a model may write without end, and a divided one cannot write at all.
        if self._task.writes and (step == 0 or self._model.scorer.is_sharded):
            return {}
        log = EvalLog("", "", type(self._task), {}, self._measured(step))
        metrics = [metric for metric in log.metrics if metric.prominence >= Prominence.MAIN]
        add_marks(log.items, metrics)
        found = {metric.name: metric.figure(log.items) for metric in metrics}
        return {name: figure.measure.only(figure.applies).value for name, figure in found.items() if figure}

    def calibrated(self, step: int) -> TaskSpec:
        if self._task.writes:
            return self._task.spec
        spec = self._task.calibrated(self._measured(step))
        reshard(self._model.scorer)
        return spec

    def _measured(self, step: int) -> Sequence[Item]:
        if step != self._step:
            self._step, self._items = step, self._task.run(self._model, Journal(None), "")[1]
        return self._items
