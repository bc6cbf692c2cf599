"""What a training method is. Every command's help reads these, so torch is imported only once work begins."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar

from preceptor.core.errors import UsageError
from preceptor.core.files import Json
from preceptor.data.records import Chat, Dataset, Preference
from preceptor.train.objectives import Example, Objective
from preceptor.train.settings import LoopSettings

if TYPE_CHECKING:
    from preceptor.core.runs import Run
    from preceptor.core.summaries import Forecast, LogLine, TrainingSummary
    from preceptor.core.task_spec import TaskSpec
    from preceptor.data.supply import Supply
    from preceptor.model.render import Renderer
    from preceptor.model.source import ModelSource
    from preceptor.train.forecast import Forecaster

TOO_LONG = "longer than --max-length"


class Method[SettingsT: LoopSettings, DataT](ABC):
    # Of its command, its stage and its runs.
    name: ClassVar[str]
    # For model cards.
    title: ClassVar[str]
    # For the command's help: what it does, its arguments in an example, and what its data may be.
    summary: ClassVar[str]
    usage: ClassVar[str] = ""
    data_help: ClassVar[str] = "A file, a folder, a catalog name such as meqsum:test, or hf:OWNER/NAME."
    settings_type: type[SettingsT]
    # The kinds of record that it takes. Without any, it reads documents as a stream.
    takes: ClassVar[tuple[str, ...]] = ()
    # Whether it learns from answers that the data marks as bad, which any other method never sees.
    reads_marks: ClassVar[bool] = False
    # The report's plots, each with the figures of the objective that it shows.
    curves: ClassVar[Mapping[str, Sequence[str]]] = {"Loss": ["loss"]}

    def __init__(self, settings: SettingsT | None = None) -> None:
        if settings is not None and type(settings) is not self.settings_type:
            raise UsageError(
                f"{self.name} takes {self.settings_type.__name__}, not {type(settings).__name__}."
            )
        self.settings = settings or self.settings_type()

    @abstractmethod
    def read(self, supply: Supply, trained: TaskSpec | None) -> DataT:
        """Anything that can be refused is refused here. `trained` is the task of the starting model."""

    @abstractmethod
    def request(self, data: DataT) -> Json:
        """Whatever decides the result, besides the model."""

    @abstractmethod
    def forecast(self, data: DataT, forecaster: Forecaster) -> Forecast: ...

    @abstractmethod
    def fit(self, run: Run, source: ModelSource, data: DataT) -> None:
        """Train, and finish the run. Every process calls this."""

    @abstractmethod
    def objective(self) -> Objective: ...

    def starting_model(self, source: ModelSource, data: DataT) -> ModelSource:
        return source

    def warnings(self, log: Sequence[LogLine]) -> list[str]:
        """What its own figures say about how training went."""
        return []

    def for_user(self, summary: TrainingSummary, data: DataT) -> TrainingSummary:
        """With whatever may be shown, but not stored."""
        return summary


class RecordMethod[SettingsT: LoopSettings, RecordT: Chat | Preference](Method[SettingsT, Dataset]):
    """A method that makes one example of each record."""

    # Whether the objective needs the log-probabilities of the model as it was before training.
    uses_reference: ClassVar[bool] = False

    @abstractmethod
    def records(self, dataset: Dataset) -> Sequence[RecordT]: ...

    @abstractmethod
    def example(self, record: RecordT, renderer: Renderer, max_length: int, skipped: Counter[str]) -> Example:
        """Raises `Skip` for a record that does not fit."""

    def completed(self, examples: Sequence[Example], max_length: int) -> list[Example]:
        """With whatever each example takes from the others."""
        return list(examples)

    def degeneration(
        self, run: Run, before: ModelSource, after: ModelSource, records: Sequence[RecordT]
    ) -> str | None:
        """Why the trained model should not be used, if trying it shows a reason."""
        return None

    def read(self, supply: Supply, trained: TaskSpec | None) -> Dataset:
        from preceptor.evaluate.tasks import with_task

        dataset = supply.dataset()
        self.records(dataset)
        if dataset.kind == Chat.kind and not self.reads_marks:
            return with_task(dataset, trained, learning=True)
        if dataset.kind in (Preference.kind, Chat.kind) and trained:
            # These are made of a model's mistakes, so its confidence cannot be calibrated again on them.
            return replace(dataset, task=trained.model_copy(update={"calibration": None, "accuracy": None}))
        if dataset.task.name not in (None, "text") or dataset.task.is_constrained or dataset.task.accuracy:
            raise UsageError(
                f"--task, --schema and --accuracy are for questions with answers, and {dataset.name} "
                f"holds {dataset.kind} records."
            )
        return dataset

    def request(self, data: Dataset) -> Json:
        return {"data": data.identity(), "settings": self.settings.model_dump()}

    def starting_model(self, source: ModelSource, data: Dataset) -> ModelSource:
        system = source.system if data.system is None else data.system or None
        # The instruction of an earlier task gives way to this one's. An export holds its own in its template.
        is_ours = system == (source.task and source.task.instruction()) and not source.export
        if data.system is None and is_ours:
            system = data.task.instruction()
        return replace(source, system=system, task=data.task if data.task.name else None)

    def forecast(self, data: Dataset, forecaster: Forecaster) -> Forecast:
        return forecaster.of_records(self, data)

    def fit(self, run: Run, source: ModelSource, data: Dataset) -> None:
        from preceptor.train.fitting import fit_records

        fit_records(self, run, source, data)


MethodType = type[Method[Any, Any]]
