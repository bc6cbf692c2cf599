"""What training, writing a file and a recipe return. Features with a summary of their own define it."""

from pydantic import ConfigDict, Field

from preceptor.core.progress import duration
from preceptor.core.results import Results
from preceptor.core.stored import Stored, optional

NOTICE = "Preceptor is a research and evaluation tool, not a medical device."


class Written(Stored):
    """Rows that were read, or written to a file."""

    kind: str
    rows: int
    skipped: dict[str, int]
    # Unless the answers are free text.
    task: str | None = optional()
    cut_off: int | None = optional()
    unsure: int | None = optional()
    warnings: list[str] | None = optional()


class Export(Stored):
    export: str
    gguf: str | None
    ollama: str | None
    warnings: list[str]
    # The audit's findings, in sentences.
    audit: list[str]


class LogLine(Stored):
    """A line of metrics.jsonl. The objective's own figures stand beside its fields."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, float | None] = Field(init=False)

    step: int
    split: str
    loss: float

    def figure(self, name: str) -> float | None:
        return self.loss if name == "loss" else self.__pydantic_extra__.get(name)


class MixedSource(Stored):
    source: str
    kind: str
    available: int
    tokens: int
    share: float


class TrainingSummary(Results):
    run: str | None = optional()
    task: str | None = optional()
    steps: int
    # The step whose weights were kept, if that is not the last.
    kept_step: int | None = optional()
    examples: int
    seconds: float
    skipped: dict[str, int] = {}
    warnings: list[str] = []
    # Whether training made its answers loop or vanish, where that was tried.
    degenerate: bool | None = optional()
    # Of pre-training.
    tokens: int | None = optional()
    mix: list[MixedSource] | None = optional()


class Forecast(Stored):
    # Unknown for data that an earlier stage has yet to write.
    steps: int | None = optional()
    examples: int | None = optional()
    tokens: int | None = optional()
    skipped: dict[str, int] | None = optional()
    device: str
    peak_gib: float
    memory_gib: float
    fits: bool
    row_tokens: int
    recompute: bool
    would_fit: str | None
    # On this machine, roughly.
    expected_seconds: float | None = optional()

    def sentence(self) -> str:
        work = "" if self.steps is None else f"{self.steps:,} steps over {self.tokens:,} tokens. "
        if self.expected_seconds:
            work = f"{work.removesuffix('. ')}, in roughly {duration(self.expected_seconds)}. "
        need = f"about {self.peak_gib:.1f} GiB at its peak, of {self.memory_gib:.1f} ({self.device})"
        if not self.fits:
            remedy = self.would_fit or "a smaller model, or --shard on several GPUs"
            return f"{work}It does not fit: {need}. Use {remedy}."
        recomputing = ", recomputing activations" if self.recompute else ""
        return f"{work}It fits: {need}, with rows of {self.row_tokens} tokens{recomputing}."


class StageSummary(Stored):
    """A stage of a recipe, with all that its own summary or forecast holds but for results."""

    model_config = ConfigDict(extra="allow")

    name: str
    stage: str
    models: list[str] = Field(alias="from")
    data: list[str]
    steps: int | None = optional()
    kept_step: int | None = optional()
    examples: int | None = optional()
    seconds: float | None = optional()
    rows: int | None = optional()
    cut_off: int | None = optional()
    skipped: dict[str, int] | None = optional()
    warnings: list[str] | None = optional()
    peak_gib: float | None = optional()

    def warn(self, *warnings: str) -> None:
        self.warnings = [*(self.warnings or ()), *warnings]

    @property
    def forecast(self) -> Forecast | None:
        return None if self.peak_gib is None else Forecast.parse(self.to_json())


class Choice(Stored):
    """How the stages' models did on validation rows."""

    chosen: str
    metric: str
    title: str
    n: int
    values: dict[str, float]

    def sentence(self) -> str:
        others = ", ".join(
            f"{value:.3f} for {name}" for name, value in self.values.items() if name != self.chosen
        )
        return (
            f"This run's model is {self.chosen}, which no other stage beat on {self.n} validation rows "
            f"({self.title}: {self.values[self.chosen]:.3f}, against {others}). The test played no part "
            f"in that."
        )


class RecipeSummary(Results):
    recipe: str
    model: str
    task: str | None = optional()
    splits: dict[str, int]
    stages: list[StageSummary]
    # The stage that is the run's model.
    run: str | None = optional()
    choice: Choice | None = optional()
    scrubbed: dict[str, int] | None = optional()
    warnings: list[str] | None = optional()
    report: str | None = optional()
    answers_shown: int | None = optional()
    # Of a dry run: its labels or schema, the rows in no split, and roughly how long it would take here.
    answer_form: str | None = optional()
    skipped: dict[str, int] | None = optional()
    expected_seconds: float | None = optional()
