"""Settings of the triage commands."""

from typing import Annotated, Final, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from preceptor.core.replies import GenerationSettings
from preceptor.core.settings import listed, one_or_more

ALIGNED: Final = "aligned"
NEED, BASELINE, ZERO_SHOT, FEW_SHOT = "need", "baseline", "zero-shot", "few-shot"
Decider = Literal["aligned", "need", "baseline", "zero-shot", "few-shot"]
DEFAULT_JUDGE = "HuggingFaceTB/SmolLM3-3B"


class JudgeSettings(GenerationSettings):
    judge: str | None = Field(
        None,
        description=f"The language model or URL that reads urgency and values. Default: {DEFAULT_JUDGE}.",
    )
    entailment_model: str | None = Field(
        None, description="An entailment model as the judge, which is smaller and much less accurate."
    )
    limit: int | None = Field(None, gt=0, description="Use a seeded sample of this many probes.")

    @model_validator(mode="after")
    def _one_judge(self) -> Self:
        if self.judge:
            self.refuse(["entailment_model"], "with --judge")
        return self


class TagSettings(JudgeSettings):
    protocol: Annotated[Literal["start", "salt"], BeforeValidator(str.lower)] = Field(
        "start", description="The flowchart to follow."
    )


class TriageSettings(JudgeSettings):
    examples: Annotated[list[str], BeforeValidator(one_or_more)] = Field(
        [], description="Labelled scenarios, to calibrate scores and to show as worked examples; repeatable."
    )
    attributes: str | None = Field(None, description="A YAML file that defines your own attributes.")
    shots: int = Field(2, gt=0, le=20, description="Worked examples that the few-shot decider sees.")
    reasoning: bool = Field(
        False, description="Have --model write its reasoning and then a score, as a URL model always does."
    )
    embedding_model: str = Field(
        "sentence-transformers/all-MiniLM-L6-v2", description="The model that finds similar examples."
    )


class DecideSettings(TriageSettings):
    decider: Decider | None = Field(
        None,
        description="Default: need without a --target, else aligned; with --model, few-shot if there are "
        "--examples, else zero-shot.",
    )


class SweepSettings(TriageSettings):
    deciders: Annotated[list[Decider], BeforeValidator(listed)] = Field(
        [], description="The deciders to run. Default: aligned, and with --model the published three too."
    )
    only: Annotated[list[str], BeforeValidator(listed)] = Field(
        [], description="The attributes to evaluate. Default: all that are labelled."
    )
    as_written: bool = Field(
        False, description="Keep the order, names and duplicates of the file, which can give labels away."
    )
