"""Settings of `pairs`."""

from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from preceptor.core.replies import GenerationSettings
from preceptor.core.settings import listed
from preceptor.data.settings import Purpose
from preceptor.evaluate.settings import JudgeSettings

SAMPLING_TEMPERATURE = 0.8


class PairSettings(JudgeSettings, GenerationSettings):
    samples: int = Field(
        1,
        gt=0,
        le=64,
        description=f"Pair the best of this many own answers with the worst, at temperature "
        f"{SAMPLING_TEMPERATURE} unless set.",
        exclude_if=lambda count: count == 1,
    )
    reward: Annotated[list[str], BeforeValidator(listed)] = Field(
        [],
        description="The metric that ranks samples, or several, as in fact_precision,helpfulness=0.5. "
        "Default: the task's own.",
        exclude_if=lambda terms: not terms,
    )

    @model_validator(mode="after")
    def _samples_differ(self) -> Self:
        if self.samples == 1:
            self.refuse(["reward", *JudgeSettings.model_fields], "without --samples 2 or more")
        elif "temperature" in self.model_fields_set and not self.temperature:
            raise ValueError("at --temperature 0 all --samples would be the same")
        return self

    @property
    def purpose(self) -> Purpose:
        """Samples can be ranked without the data's own answers."""
        return Purpose.PRACTISE if self.samples > 1 else Purpose.TRAIN

    def for_sampling(self) -> Self:
        return self.model_copy(update={"temperature": self.temperature or SAMPLING_TEMPERATURE})
