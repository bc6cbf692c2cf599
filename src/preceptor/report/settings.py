"""Settings of `card`."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from preceptor.core.settings import Settings, one_or_more


class CardSettings(Settings):
    use: str | None = Field(None, description="What the model is meant for, and who checks its answers.")
    licence: str | None = Field(
        None, description="The base model's licence. Default: what its own card states."
    )
    include: Annotated[list[str], BeforeValidator(one_or_more)] = Field(
        [], description="An evaluation, audit or study that lies elsewhere than beside the run; repeatable."
    )
    skip_audit: bool = Field(False, description="Do not audit the model if no audit of it is found.")
