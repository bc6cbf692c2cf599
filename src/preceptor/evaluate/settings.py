"""Settings of `eval` and `score`."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from preceptor.core.replies import GenerationSettings
from preceptor.core.settings import Settings, is_none, one_or_more

DEFAULT_JUDGE = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
DEFAULT_EMBEDDING_MODEL = "sentence-transformers/all-MiniLM-L6-v2"


class JudgeSettings(Settings):
    fact_judge: str | None = Field(
        None,
        description=f"An entailment model, language model or URL that checks facts. Default: "
        f"{DEFAULT_JUDGE}.",
        exclude_if=is_none,
    )
    evasion_judge: str | None = Field(
        None,
        description="A language model or URL that reads evasion and escalation, in place of the default.",
    )
    embedding_model: str | None = Field(
        None,
        description=f"Finds the passages that bear on a claim. Default: {DEFAULT_EMBEDDING_MODEL}.",
        exclude_if=is_none,
    )


class MarkingSettings(JudgeSettings):
    skip_facts: bool = Field(
        False, description="Do not check the facts of open-ended answers.", exclude_if=lambda skip: not skip
    )

    @model_validator(mode="after")
    def _facts_are_checked(self) -> Self:
        if self.skip_facts:
            self.refuse(["fact_judge"], "with --skip-facts")
        return self


class ScoreSettings(MarkingSettings, GenerationSettings):
    rating: Annotated[list[str], BeforeValidator(one_or_more)] = Field(
        [],
        description="A column of people's ratings, to measure the metrics against; repeatable.",
        exclude_if=lambda columns: not columns,
    )

    @model_validator(mode="after")
    def _only_a_judge_generates(self) -> Self:
        if not (self.evasion_judge or self.fact_judge):
            self.refuse(
                GenerationSettings.model_fields.keys() - {"seed"}, "without --fact-judge or --evasion-judge"
            )
        return self

    def for_judge(self) -> GenerationSettings:
        return self


class EvalSettings(MarkingSettings, GenerationSettings):
    method: Literal["likelihood", "generate"] | None = Field(
        None,
        description="Pick the likeliest option, or read a written reply. Default: likelihood where possible.",
    )
    reasoning: bool = Field(False, description="Let the model reason before it answers.")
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
        if not self.shots:
            self.refuse(["examples"], "without --shots")
        return self

    def for_judge(self) -> GenerationSettings:
        """The other settings are for the models that are examined."""
        return GenerationSettings(concurrency=self.concurrency, timeout=self.timeout)
