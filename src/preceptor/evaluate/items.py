"""A line of items.jsonl: what one model made of one record."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from pydantic import ConfigDict, Field

from preceptor.core.files import Json
from preceptor.core.replies import Ending
from preceptor.core.stored import Stored, optional


class Remark(NamedTuple):
    text: str
    # "better", "worse" or neither.
    tone: str = ""


class Piece(NamedTuple):
    """A stretch of an answer. One that is in doubt has a verdict, and the number of its note."""

    text: str
    verdict: str = ""
    number: int = 0


class Item(Stored):
    """A task adds its own fields. Each metric's mark stands beside them, under the metric's name."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, bool | float] = Field(init=False)

    id: str = ""
    group: str | None = None
    # Whether the model, or one before it in its line, trained on it.
    seen: bool = False
    maybe_seen: bool | None = optional()
    question: str | None = optional()
    prediction: Any = None
    ending: Ending | None = optional()

    @property
    def marks(self) -> dict[str, bool | float]:
        return self.__pydantic_extra__

    @property
    def is_filtered(self) -> bool:
        """A server withheld the reply, so nothing is known of it."""
        return self.ending == "filtered"

    def asked(self) -> Hashable:
        """What two items must share in order to be compared. An id may be a row number, which shifts."""
        return self.question or self.id

    def expected(self) -> tuple[str, str] | None:
        """A heading and the right answer, for a reader."""
        return None

    def shown(self) -> str:
        """The model's answer, for a reader."""
        return str(self.prediction)

    def pieces(self) -> list[Piece]:
        return [Piece(self.shown())]

    def remarks(self) -> list[Remark]:
        return []

    @classmethod
    def badness(cls, line: Json) -> Sequence[float] | None:
        """By which a report puts the worst stored items first. Without it, they are shown evenly spaced."""
        return None
