"""Settings of `curate`."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from preceptor.core.settings import Settings, one_or_more
from preceptor.privacy.settings import DEFAULT_NAME_MODEL


class CurateSettings(Settings):
    against: Annotated[list[str], BeforeValidator(one_or_more)] = Field(
        [], description="A benchmark whose test items must not be in the corpus; repeatable."
    )
    scrub: bool = Field(
        False, description="Replace names, places, dates, contact details, record numbers and ages over 89."
    )
    name_model: str = Field(
        DEFAULT_NAME_MODEL, description="The model that finds people and places for --scrub."
    )
    instruction: Annotated[list[str], BeforeValidator(one_or_more)] = Field(
        [], description="SOURCE=TEXT: a task prompt to put before each question of a source; repeatable."
    )
    min_tokens: int = Field(
        0, ge=0, description="Drop a document, or an open question or answer, with fewer."
    )
    keep_empty: bool = Field(False, description="Keep questions that have no answer.")
    tokenizer: str | None = Field(None, description="Count tokens as this model does. Default: count words.")
    similarity: float = Field(
        0.9, ge=0.7, le=1, description="The share of their words that near duplicates have in common."
    )
    # These change where and how fast the work is done, and never the result.
    executor: Literal["local", "ray", "slurm"] = Field("local", exclude=True, description="Where tasks run.")
    workers: int | None = Field(None, gt=0, exclude=True, description="Tasks at once. Default: one per core.")
    ray_address: str | None = Field(None, exclude=True, description="A Ray cluster. Default: start one here.")
    slurm_partition: str | None = Field(
        None, exclude=True, pattern=r"^[\w,.-]+$", description="The Slurm partition."
    )
    slurm_time: str = Field(
        "4:00:00", exclude=True, pattern=r"^[\d:-]+$", description="Slurm's limit for a task."
    )
