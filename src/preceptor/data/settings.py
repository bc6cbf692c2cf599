"""How to read a data set."""

import codecs
import os
import warnings
from collections.abc import Mapping
from enum import Enum, auto
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field

from preceptor.core.errors import UsageError
from preceptor.core.settings import Settings, is_none
from preceptor.core.templates import columns_in


class Purpose(Enum):
    """What the records are for. It picks the default split, and says whether a row needs an answer."""

    INSPECT = auto()
    TRAIN = auto()
    # As for training, but the model writes the answers.
    PRACTISE = auto()
    ASK = auto()
    TEST = auto()

    @property
    def learns(self) -> bool:
        return self in (Purpose.TRAIN, Purpose.PRACTISE)

    @property
    def only_asks(self) -> bool:
        return self in (Purpose.ASK, Purpose.PRACTISE)


def _codec(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError, ValueError:
        raise ValueError(f"there is no encoding '{name[:40]}'; try cp1252, latin-1 or utf-16") from None
    return codecs.lookup(name).name.removesuffix("-sig")


# pydantic's own `schema` is deprecated, and the flag has this name.
warnings.filterwarnings("ignore", 'Field name "schema" in "DataSettings"')
OF_THE_TASK = ("task", "schema", "accuracy")


class DataSettings(Settings):
    limit: int | None = Field(None, gt=0, description="Use a seeded sample of this many rows.")
    system: str | None = Field(None, description="System prompt, in place of the data's or the run's own.")
    prompt: str | None = Field(
        None,
        description="Column that holds the question or message, or a template such as 'Age: "
        "{Age}\\n{Letter}'.",
    )
    answer: str | None = Field(None, description="Column that holds the answer, or an exam's key.")
    context: str | None = Field(None, description="Column of background text to put before the prompt.")
    text: str | None = Field(None, description="Column that holds a document's text.")
    group: str | None = Field(None, description="Column, such as a patient id, whose rows stay in one split.")
    rubric: str | None = Field(
        None,
        description="Column of criteria, one on each line, that --fact-judge grades an answer on.",
        exclude_if=is_none,
    )
    sheet: str | None = Field(None, description="Sheet to read, in a workbook with several tables.")
    encoding: Annotated[str, AfterValidator(_codec)] | None = Field(
        None,
        description="Encoding of a text file, such as cp1252. Default: UTF-8.",
        exclude_if=is_none,
    )
    kind: Literal["chat", "choice"] | None = Field(
        None, description="Read PubMedQA as long answers (chat) or as yes, no or maybe (choice)."
    )
    keys: Literal["letter", "0", "1", "text"] | None = Field(
        None, description="How an exam gives its keys: a letter, a number from 0 or 1, or the option's text."
    )

    task: Annotated[str, AfterValidator(str.lower)] | None = Field(
        None,
        description="text, label or json. Default: the run's own, or else inferred from the answers.",
        exclude_if=is_none,
    )
    schema: Annotated[str, BeforeValidator(os.fspath)] | None = Field(  # type: ignore[assignment]
        None,
        description="A JSON Schema file for the answers. Default: inferred from them.",
        exclude_if=is_none,
    )
    accuracy: float | None = Field(
        None,
        gt=0,
        lt=1,
        description="The accuracy that labels need, such as 0.95. Less certain ones become 'unsure'.",
        exclude_if=is_none,
    )

    def with_defaults(self, values: Mapping[str, str]) -> Self:
        return self.model_copy(
            update={key: value for key, value in values.items() if getattr(self, key) is None}
        )

    def refuse_task(self, user: str) -> None:
        if unused := self.changed(OF_THE_TASK):
            raise UsageError(f"--{unused[0]} has no effect on {user}, so leave it out.")

    def named_columns(self) -> list[str]:
        return list(
            filter(
                None,
                (
                    self.prompt,
                    *columns_in(self.prompt or ""),
                    self.answer,
                    self.context,
                    self.text,
                    self.group,
                    self.rubric,
                ),
            )
        )
