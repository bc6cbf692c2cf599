"""What a run remembers of its task: the columns that it reads, and the form of its answers."""

import math
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import groupby

from pydantic import Field

from preceptor.core import json_text, schemas
from preceptor.core.files import Json
from preceptor.core.lexicon import is_slip, is_word
from preceptor.core.stored import Stored, optional
from preceptor.core.templates import columns_in, filled
from preceptor.core.text import folded

TEXT, LABEL, JSON = "text", "label", "json"
UNSURE = "unsure"
# A longer list of labels, or sketch of a schema, would cost more in every prompt than it teaches.
LONGEST_INSTRUCTION = 1500


class Inputs(Stored):
    # The headings that a prompt is made of.
    columns: list[str]
    # As --prompt and --context gave them. None where a column was found by its usual name.
    prompt: str | None = None
    context: str | None = None
    answer: str | None = None

    @property
    def is_composed(self) -> bool:
        """Whether a prompt is more than one cell."""
        return len(self.columns) > 1 or bool(columns_in(self.prompt or ""))

    def prompt_from(self, cells: Mapping[str, str]) -> str:
        """`cells` has a value for each of `columns`."""
        if not (self.prompt and columns_in(self.prompt)):
            return "\n\n".join(filter(None, map(cells.get, self.columns)))
        body = filled(self.prompt, cells.__getitem__)
        return "\n\n".join(filter(None, (cells[self.columns[0]] if self.context else "", body)))


class Calibration(Stored):
    temperature: float
    # Each validation row's confidence and whether it was right, the surest first.
    rows: list[tuple[float, bool]]

    def threshold(self, accuracy: float) -> float:
        """The least confidence from which the rows reach that accuracy, with one more mistake allowed for."""
        lowest, answered, right = math.inf, 0, 0
        for confidence, tied in groupby(self.rows, key=lambda row: row[0]):
            hits = [hit for _, hit in tied]
            answered, right = answered + len(hits), right + sum(hits)
            if right >= accuracy * (answered + 1):
                lowest = confidence
        return lowest


class TaskSpec(Stored):
    # None until it is named or inferred.
    name: str | None = None
    inputs: Inputs | None = optional()
    # Whether the user chose it over the one that the answers suggest.
    is_chosen: bool | None = optional()
    labels: list[str] | None = optional()
    calibration: Calibration | None = optional()
    # The accuracy that the user needs of the labels that are given.
    accuracy: float | None = optional()
    json_schema: Json | None = Field(None, alias="schema", exclude_if=lambda schema: schema is None)
    schema_is_given: bool | None = optional()
    # The fields whose values are taken from the prompt word for word.
    copied_fields: list[str] | None = optional()
    # In characters.
    longest_answer: int | None = optional()

    @property
    def is_constrained(self) -> bool:
        return bool(self.labels) or self.json_schema is not None

    @property
    def threshold(self) -> float:
        """With less confidence than this, the answer is "unsure"."""
        return self.calibration.threshold(self.accuracy) if self.calibration and self.accuracy else 0

    def answer_form(self, most_labels: int) -> str | None:
        """Its labels or its schema, for a person to check."""
        if self.labels:
            more = ", …" if len(self.labels) > most_labels else ""
            return f"{', '.join(self.labels[:most_labels])}{more}"
        return None if self.json_schema is None else schemas.sketch(self.json_schema, self.json_schema)[:300]

    def statement(self) -> str:
        form = self.answer_form(most_labels=8)
        if self.labels:
            return f"{self.name}, one of {len(self.labels)} ({form})"
        return f"{self.name}, of the form {form}" if form else str(self.name)

    def public(self) -> Json:
        """What a client needs in order to use the model."""
        return self.model_dump(include={"name", "inputs", "labels", "accuracy", "json_schema"})

    def instruction(self) -> str | None:
        """The system prompt where the user gives none."""
        if self.labels:
            text = f"Answer with one of these labels: {'; '.join(self.labels)}"
            return text if len(text) <= LONGEST_INSTRUCTION else "Answer with the label."
        if self.json_schema is not None:
            text = f"Answer with JSON of this form: {schemas.sketch(self.json_schema, self.json_schema)}"
            return text if len(text) <= LONGEST_INSTRUCTION else "Answer with JSON."
        return None

    def label_in(self, answer: str) -> str | None:
        key, labels = label_key(answer), self.labels or ()
        if exact := next((label for label in labels if label_key(label) == key), None):
            return exact
        meant = [label for label in labels if is_misspelling(key, label_key(label))]
        return meant[0] if len(meant) == 1 else None

    def canonical(self, answer: str) -> str:
        """An answer as the model is to write it."""
        if self.labels:
            return self.label_in(answer) or answer
        value = None if self.json_schema is None else json_text.parse_typed(answer)
        return answer if value is None else json_text.dump(value, self.json_schema)

    def chances(self, log_probs: Sequence[float]) -> list[float]:
        temperature = self.calibration.temperature if self.calibration else 1
        highest = max(log_probs)
        weights = [math.exp((each - highest) / temperature) for each in log_probs]
        total = sum(weights)
        return [weight / total for weight in weights]


def is_misspelling(typed: str, label: str) -> bool:
    """Of two label keys: one word has a slip that makes no other word. A code or a grade never has."""
    ours, theirs = typed.split(), label.split()
    if len(ours) != len(theirs):
        return False
    differing = [(one, other) for one, other in zip(ours, theirs, strict=True) if one != other]
    if len(differing) != 1:
        return False
    one, other = differing[0]
    return (one + other).isalpha() and is_slip(one, other) and not is_word(one)


@lru_cache(maxsize=4096)
def label_key(answer: str) -> str:
    """One spelling for "Urgent", "urgent." and "**URGENT**", and for 3 and 3.0. "A+" and "A-" stay apart."""
    key = folded(answer).rstrip(".").strip("*`\"'“”‘’ ").rstrip(".") or folded(answer)
    return re.sub(r"^(\d+)\.0$", r"\1", key)
