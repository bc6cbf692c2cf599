"""Settings of the triage commands."""

from typing import Annotated, Final, Literal

from pydantic import BeforeValidator, Field

from preceptor.core.replies import GenerationSettings
from preceptor.core.settings import listed, one_or_more

ALIGNED: Final = "aligned"
BASELINE, ZERO_SHOT, FEW_SHOT = "baseline", "zero-shot", "few-shot"
Decider = Literal["aligned", "baseline", "zero-shot", "few-shot"]


class TriageSettings(GenerationSettings):
    examples: Annotated[list[str], BeforeValidator(one_or_more)] = Field(
        [], description="Labelled scenarios, to calibrate scores and to show as worked examples; repeatable."
    )
    attributes: str | None = Field(None, description="A YAML file that defines your own attributes.")
    limit: int | None = Field(None, gt=0, description="Use a seeded sample of this many probes.")
    shots: int = Field(2, gt=0, le=20, description="Worked examples that the few-shot decider sees.")
    reasoning: bool = Field(
        False, description="Have --model write its reasoning and then a score, as a URL model always does."
    )
    entailment_model: str = Field("facebook/bart-large-mnli", description="The aligned decider's model.")
    embedding_model: str = Field(
        "sentence-transformers/all-MiniLM-L6-v2", description="The model that finds similar examples."
    )


class DecideSettings(TriageSettings):
    decider: Decider | None = Field(
        None, description="Default: aligned; with --model, few-shot if there are --examples, else zero-shot."
    )


class SweepSettings(TriageSettings):
    deciders: Annotated[list[Decider], BeforeValidator(listed)] = Field(
        [], description="The deciders to run. Default: aligned, and with --model all four."
    )
    only: Annotated[list[str], BeforeValidator(listed)] = Field(
        [], description="The attributes to evaluate. Default: all that are labelled."
    )
    as_written: bool = Field(
        False, description="Keep the order, names and duplicates of the file, which can give labels away."
    )
