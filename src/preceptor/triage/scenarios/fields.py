"""Nested values from JSON or YAML, read with errors that name their place."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from preceptor.core.errors import UsageError, choices
from preceptor.data.rows import Row, plain, tidy

MAX_ENTRIES = 100
MAX_CHARACTERS = 20_000


@dataclass(frozen=True)
class Fields(Row):
    """A mapping whose keys are found whatever their case and spacing."""

    written: Mapping[str, Any]

    @classmethod
    def of(cls, value: object, place: str) -> Fields:
        if value is None or value == "":
            value = {}
        if not isinstance(value, dict):
            raise UsageError(f"{place}: expected entries of the form `key: value`.")
        written = {str(key): inner for key, inner in value.items()}
        return cls(place, {plain(key): inner for key, inner in written.items()}, written)

    def get(self, column: str | None) -> Any:
        return self.cells.get(plain(column)) if column else None

    def text(self, column: str | None) -> str:
        return self.as_words(self.get(column), column)

    def as_words(self, value: object, name: str | None) -> str:
        text = self.as_text(value, name)
        if len(text) > MAX_CHARACTERS:
            raise self.error(f"'{name}' is over the limit of {MAX_CHARACTERS:,} characters")
        return " ".join(tidy(text).split())

    def flag(self, name: str) -> bool:
        return self.text(name).lower() in ("true", "yes", "on")

    def inner(self, name: str) -> Fields:
        return Fields.of(self.get(name), f"{self.place}, {name}")

    def entries(self, name: str, limit: int = MAX_ENTRIES) -> list[Any]:
        value = self.get(name)
        entries = value if isinstance(value, list) else [] if value in (None, "") else [value]
        if len(entries) > limit:
            raise self.error(f"'{name}' has {len(entries):,} entries, over the limit of {limit:,}")
        return entries

    def texts(self, name: str) -> list[str]:
        return list(filter(None, (self.as_words(entry, name) for entry in self.entries(name))))

    def each(self, name: str, limit: int = MAX_ENTRIES) -> list[Fields]:
        numbered = enumerate(self.entries(name, limit), 1)
        return [Fields.of(entry, f"{self.place}, {name} {number}") for number, entry in numbered]

    def as_number(self, value: object, name: str, most: float, least: float = 0) -> float:
        text = self.as_words(value, name)
        try:
            number = float(text.removesuffix("%").replace(",", "."))
        except ValueError:
            number = math.nan
        if not least <= number <= most:
            raise self.error(f"'{name}' is '{text[:40]}', but must be a number from {least:g} to {most:g}")
        return number

    def allow(self, *names: str) -> None:
        """For hand-written files, where an unknown key is a slip that would silently lose its text."""
        for key in self.written:
            if plain(key) not in map(plain, names):
                raise self.error(f"there is no field '{key}'. {choices(key, names).removesuffix('.')}")
