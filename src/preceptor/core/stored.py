"""The base of every typed value that is also kept as JSON, on disk or in what a command returns."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field

from preceptor.core.files import Json


class Stored(BaseModel):
    model_config = ConfigDict(defer_build=True, validate_by_name=True, serialize_by_alias=True)

    @classmethod
    def parse(cls, stored: Json) -> Self:
        return cls.model_validate(stored)

    def to_json(self) -> Json:
        return self.model_dump()


def optional() -> Any:
    """For a field whose key is left out of the JSON while it is None."""
    return Field(None, exclude_if=lambda value: value is None)
