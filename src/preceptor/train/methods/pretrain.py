"""Continued pre-training: make medical documents likely, with general ones mixed in against forgetting."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from preceptor.core.errors import UsageError, choices
from preceptor.core.files import Json, digest
from preceptor.core.settings import listed, one_or_more
from preceptor.train.methods.method import Method
from preceptor.train.objectives import Objective, likelihood
from preceptor.train.settings import LoopSettings

if TYPE_CHECKING:
    from preceptor.core.runs import Run
    from preceptor.core.summaries import Forecast, TrainingSummary
    from preceptor.core.task_spec import TaskSpec
    from preceptor.data.corpus import Source
    from preceptor.data.supply import Supply
    from preceptor.model.source import ModelSource
    from preceptor.train.forecast import Forecaster

MEDICAL, GENERAL = "medical", "general"


class PretrainSettings(LoopSettings):
    general: Annotated[list[str], BeforeValidator(one_or_more)] = Field(
        [], description="General text to mix in against forgetting, and to measure it on; repeatable."
    )
    general_share: float = Field(0.2, ge=0, lt=1, description="Its share of the tokens; 0 only measures it.")
    repeat: Annotated[list[str], BeforeValidator(listed)] = Field(
        [], description="SOURCE=TIMES: how often a source's tokens count, such as guidelines=3 or web=0.5."
    )
    batch_size: int = Field(8, gt=0, description="Packed sequences per optimizer step.")
    max_length: int = Field(
        2048, gt=1, description="Tokens in a packed sequence; longer documents are split."
    )
    validation: float = Field(0.05, ge=0, description="Documents held out: a share, a count, or 0.")
    validation_tokens: int = Field(50_000, gt=0, description="About the most held-out tokens of each kind.")

    @field_validator("repeat")
    @classmethod
    def _each_is_a_source_and_a_number(cls, entries: list[str]) -> list[str]:
        if not all(re.fullmatch(r"[^=]+=(?:\d{1,3}(?:\.\d+)?|\.\d+)", entry) for entry in entries):
            raise ValueError("write SOURCE=TIMES, such as guidelines=3")
        return entries

    @model_validator(mode="after")
    def _share_has_text(self) -> Self:
        if self.general_share and not self.general:
            self.refuse(["general_share"], "without --general")
        return self

    @property
    def repeats(self) -> dict[str, float]:
        return {
            name.strip().lower().replace("-", "_"): float(times)
            for name, times in (entry.split("=") for entry in self.repeat)
        }


@dataclass(frozen=True)
class Corpora:
    medical: list[Source]
    general: list[Source]

    @property
    def by_kind(self) -> dict[str, list[Source]]:
        return {MEDICAL: self.medical, GENERAL: self.general}

    @property
    def sources(self) -> list[Source]:
        return self.medical + self.general


class Pretrain(Method[PretrainSettings, Corpora]):
    name = "pretrain"
    title = "Continued pre-training"
    summary = "Continue pre-training, and measure what was learned and forgotten."
    usage = "corpus --general web.jsonl --model HuggingFaceTB/SmolLM2-135M --out runs/pretrain"
    data_help = "Medical documents: a curated folder, DIR:SOURCE, a file or a folder."
    settings_type = PretrainSettings

    def objective(self) -> Objective:
        return likelihood

    def read(self, supply: Supply, trained: TaskSpec | None) -> Corpora:
        from preceptor.train.launch import on_main

        return on_main(lambda: self._corpora(supply))

    def request(self, data: Corpora) -> Json:
        identities = {kind: [each.identity() for each in own] for kind, own in data.by_kind.items()}
        return {
            "data": {"sha256": digest(identities)},
            "settings": self.settings.model_dump(exclude={"general"}),
        }

    def forecast(self, data: Corpora, forecaster: Forecaster) -> Forecast:
        settings = self.settings
        tokens = sum(forecaster.tokens(each) * settings.repeats.get(each.label, 1) for each in data.medical)
        if settings.validation < 1:
            tokens -= min(settings.validation_tokens, tokens * settings.validation)
        return forecaster.of_tokens(tokens / (1 - settings.general_share) if data.general else tokens)

    def fit(self, run: Run, source: ModelSource, data: Corpora) -> None:
        from preceptor.train.pretraining import fit_documents

        fit_documents(self, run, source, data)

    def for_user(self, summary: TrainingSummary, data: Corpora) -> TrainingSummary:
        """The run folder holds no file's name, but the user may see it."""
        from preceptor.data.corpus import anonymous_labels

        labels = {stored: label for label, stored in anonymous_labels(data.sources).items()}
        for each in summary.mix or ():
            each.source = labels.get(each.source, each.source)
        return summary

    def _corpora(self, supply: Supply) -> Corpora:
        """A source that is named as general is not also medical, so one curated folder can serve for both."""
        from preceptor.data.corpus import distinct
        from preceptor.train.documents import check_documents

        general = supply.documents(self.settings.general) if self.settings.general else []
        digests = {each.sha256 for each in general}
        medical = [each for each in supply.documents() if each.sha256 not in digests]
        if not medical:
            raise UsageError(
                "There are no medical documents: the data holds none, or all are given as --general."
            )
        sources = distinct([*medical, *general])
        labels = [each.label for each in sources]
        for name in self.settings.repeats:
            if name not in labels:
                raise UsageError(f"--repeat: there is no source '{name}'. {choices(name, labels)}")
        for each in sources:
            check_documents(each)
        return Corpora(sources[: len(medical)], sources[len(medical) :])
