"""Settings of `audit`, and the default of `--name-model`."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from preceptor.core.settings import Settings, one_or_more

DEFAULT_NAME_MODEL = "dslim/bert-base-NER"


class AuditSettings(Settings):
    data: Annotated[list[str], BeforeValidator(one_or_more)] = Field(
        [], description="The training data, if it has moved or the model is not a run; repeatable."
    )
    limit: int | None = Field(
        None, gt=0, description="Training records to examine. Default: 200, and all that hold an identifier."
    )
    seed: int = Field(0, ge=0, lt=2**32, description="Seed for the choice among the other records.")
