"""The base of every stage's settings. Flags, recipe keys and validation all come from these classes."""

from collections.abc import Collection, Iterable, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from preceptor.core.errors import UsageError, choices

Precision = Literal["auto", "fp32", "bf16", "int8"]
PrecisionSetting = Annotated[
    Precision,
    Field(
        description="The number format; auto suits the device. int8 is faster and smaller, for inference.",
        # Runs stored without this setting are then still the same request.
        exclude_if=lambda precision: precision == "auto",
    ),
]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def parse(cls, values: Mapping[str, Any], where: str) -> Self:
        """Validate what a user wrote, accepting a flag's spelling (`batch-size`) for a key."""
        named = {key.lower().replace("-", "_"): value for key, value in values.items()}
        for key in named:
            if key not in cls.model_fields:
                raise UsageError(f"{where}: there is no setting '{key}'. {choices(key, cls.model_fields)}")
        try:
            return cls.model_validate(named)
        except ValidationError as error:
            raise UsageError(f"{where}: {explain(error)}") from None

    @classmethod
    def displaced_by(cls, values: Mapping[str, Any], where: str) -> Collection[str]:
        """The settings that lose their meaning when these values are laid over a recipe's."""
        return ()

    def changed(self, names: Iterable[str]) -> list[str]:
        """Those of the named settings that this has, and that are not at their default."""
        fields = type(self).model_fields
        return [name for name in names if name in fields and getattr(self, name) != fields[name].default]

    def refuse(self, names: Iterable[str], reason: str) -> None:
        """For a validator. A setting that would have no effect is a mistake."""
        if unused := self.changed(names):
            raise ValueError(f"--{unused[0].replace('_', '-')} has no effect {reason}, so leave it out")


def explain(error: ValidationError, as_flag: bool = False) -> str:
    first = error.errors()[0]
    problem = first["msg"].removeprefix("Value error, ")
    if not first["loc"]:
        return f"{problem}."
    key = str(first["loc"][0])
    return f"{'--' + key.replace('_', '-') if as_flag else key}: {problem}."


def is_none(value: object) -> bool:
    """For `exclude_if`. Runs that were stored without the setting are then still the same request."""
    return value is None


def one_or_more(value: object) -> object:
    """Lets a list of one be typed as that one. Unlike `listed`, it leaves commas alone."""
    return [value] if isinstance(value, str) else value


def listed(value: object) -> object:
    """Lets a list be typed as `a,b`."""
    entries = [value] if isinstance(value, str) else value
    if not isinstance(entries, list | tuple) or not all(isinstance(entry, str) for entry in entries):
        return value
    return [name.strip() for entry in entries for name in entry.strip("[]").split(",") if name.strip()]
