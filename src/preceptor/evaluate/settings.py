"""Settings of `eval` and `score`."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from preceptor.replies import GenerationSettings
from preceptor.settings import Settings, one_or_more


class ScoreSettings(GenerationSettings):
    evasion_judge: str | None = Field(
        None, description="A model that decides what is evasive, in place of the rules."
    )


class AuditSettings(Settings):
    data: Annotated[list[str], BeforeValidator(one_or_more)] = Field(
        [], description="The training data, if it has moved or the model is not a run; repeatable."
    )
    limit: int = Field(
        200, gt=0, description="Training records to examine; repeated ones and identifiers come first."
    )
    seed: int = Field(0, ge=0, lt=2**32, description="Seed for the choice among the other records.")


class EvalSettings(ScoreSettings):
    method: Literal["likelihood", "generate"] | None = Field(
        None,
        description="Pick the likeliest option, or read a written reply. Default: likelihood where possible.",
    )
    reasoning: bool = Field(False, description="Let the model reason before it answers an exam question.")
    style: Literal["default", "lm-eval"] = Field(
        "default", description="lm-eval uses that harness's prompts."
    )
    template: str | None = Field(
        None, description="Your own exam prompt, with {question}, {options}, {context} and {subject}."
    )
    shots: int = Field(0, ge=0, le=100, description="Worked examples to show before each exam question.")
    examples: str | None = Field(
        None, description="Data for --shots. Default: the exam's train or validation split."
    )
    rotate: bool = Field(
        False, description="Also ask with the options in every rotation, to measure position bias."
    )
    judge: str | None = Field(None, description="A model that says which of two models' answers is better.")

    @model_validator(mode="after")
    def _protocol_is_consistent(self) -> Self:
        if self.reasoning and self.method == "likelihood":
            raise ValueError("--reasoning needs a written reply, so it cannot go with --method likelihood")
        if self.style == "lm-eval" and (self.template or self.reasoning):
            raise ValueError(
                "--style lm-eval fixes the prompt, so it cannot go with --template or --reasoning"
            )
        return self
