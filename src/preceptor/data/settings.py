"""How to read a data set."""

import codecs
from enum import Enum, auto
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from preceptor.core.settings import Settings


class Purpose(Enum):
    """What the records are for. It picks the default split, and says whether a row needs an answer."""

    INSPECT = auto()
    TRAIN = auto()
    ASK = auto()
    TEST = auto()


def _codec(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise ValueError(f"there is no encoding '{name[:40]}'; try cp1252, latin-1 or utf-16") from None
    return codecs.lookup(name).name.removesuffix("-sig")


class DataSettings(Settings):
    limit: int | None = Field(None, gt=0, description="Use a seeded sample of this many rows.")
    system: str | None = Field(None, description="System prompt, in place of the data's or the run's own.")
    prompt: str | None = Field(None, description="Column that holds the question or message.")
    answer: str | None = Field(None, description="Column that holds the answer, or an exam's key.")
    context: str | None = Field(None, description="Column of background text to put before the prompt.")
    text: str | None = Field(None, description="Column that holds a document's text.")
    group: str | None = Field(None, description="Column, such as a patient id, whose rows stay in one split.")
    sheet: str | None = Field(None, description="Sheet to read, in a workbook with several tables.")
    encoding: Annotated[str, AfterValidator(_codec)] | None = Field(
        None,
        description="Encoding of a text file, such as cp1252. Default: UTF-8.",
        exclude_if=lambda encoding: encoding is None,
    )
    kind: Literal["chat", "choice"] | None = Field(
        None, description="Read PubMedQA as long answers (chat) or as yes, no or maybe (choice)."
    )
    keys: Literal["letter", "0", "1", "text"] | None = Field(
        None, description="How an exam gives its keys: a letter, a number from 0 or 1, or the option's text."
    )

    def named_columns(self) -> list[str]:
        return list(filter(None, (self.prompt, self.answer, self.context, self.text, self.group)))
