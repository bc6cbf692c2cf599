"""The model that reads a text for people and places, and what its labels mean."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Protocol

from preceptor.core.errors import UsageError
from preceptor.model.source import find_model
from preceptor.privacy.settings import DEFAULT_NAME_MODEL

if TYPE_CHECKING:
    from preceptor.model.encoders import Encoder

# A general model's organisations and other names are as often drugs, genes and trials.
ORGANISATION, OTHER = "ORGANISATION", "OTHER"
# Below a half, because a missed identifier costs more than a false alarm.
LEAST_CHANCE = 0.25
# Where a word may also be a person or a place, it is taken for that.
WEIGHTS = {ORGANISATION: 0.2, OTHER: 0}
# The labels of CoNLL and OntoNotes. A model with any other was made to find identifiers.
GENERAL = {
    **dict.fromkeys(("PER", "PERSON"), "NAME"),
    **dict.fromkeys(("LOC", "LOCATION", "GPE", "FAC"), "PLACE"),
    **dict.fromkeys(("ORG", "ORGANIZATION", "ORGANISATION"), ORGANISATION),
    **dict.fromkeys(("MISC", "NORP", "PRODUCT", "EVENT", "WORK_OF_ART", "LAW", "LANGUAGE"), OTHER),
}
NUMBERS = ("DATE", "TIME", "PERCENT", "MONEY", "QUANTITY", "ORDINAL", "CARDINAL")
# For such a model's labels, in order. The label only chooses the placeholder: one that fits none is a RECORD.
BY_NAME = {
    "EMAIL": r"MAIL",
    "URL": r"URL|WEB",
    "PHONE": r"PHONE|FAX|TEL|CONTACT",
    "RECORD": r"NUM|(?<![A-Z])ID\b|_ID|MRN|RECORD",
    "DATE": r"DATE|DOB|BIRTH|TIME",
    "AGE": r"(?<![A-Z])AGE",
    "ADDRESS": r"ADDR|STREET|ZIP|POST",
    "PLACE": r"LOC|CITY|STATE|COUNT|HOSP|FACIL|ORG|GEO|PLACE|VENDOR|COMPANY|INSTIT",
    "NAME": r"NAME|PER|PATIENT|DOCTOR|STAFF|HCW|PROVIDER|PHYSICIAN|RELATIVE",
}
OUTSIDE = ("O", "0", "OUTSIDE", "NONE", "LABEL_0", "NON-PHI", "NON_PHI", "NOT_PHI", "PAD", "[PAD]", "<PAD>")


@dataclass(frozen=True)
class Entity:
    start: int
    end: int
    kind: str
    chance: float = 1


class EntityFinder(Protocol):
    @property
    def is_specialised(self) -> bool:
        """Whether it was made to find identifiers. It then reads everything, and is not overruled."""

    def __call__(self, texts: Sequence[str]) -> list[list[Entity]]:
        """The tokens of each text that may be part of an entity."""


@dataclass(frozen=True)
class NameModel:
    """Loaded where it is first used, once in each process."""

    name: str

    @property
    def is_specialised(self) -> bool:
        return _loaded(self.name)[2]

    def __call__(self, texts: Sequence[str]) -> list[list[Entity]]:
        from preceptor.model.encoders import tagged

        encoder, kinds, is_specialised = _loaded(self.name)
        shown = [
            _capitalised(text, encoder) if text.islower() and not is_specialised else text for text in texts
        ]
        found: list[list[Entity]] = [[] for _ in texts]
        for index, start, end, chances in tagged(encoder, shown, kinds, LEAST_CHANCE):
            chance = sum(own for kind, own in chances.items() if kind != OTHER)
            if chance > LEAST_CHANCE:
                kind = max(chances, key=lambda each: chances[each] * WEIGHTS.get(each, 1))
                found[index].append(Entity(start, end, kind, chances[kind]))
        return found


def kinds_of(labels: Sequence[str]) -> tuple[list[str | None], bool]:
    """The kind of each label, with None outside any entity, and whether they are a specialised model's."""
    names = [re.sub(r"^[BIESLU][-_]", "", label.upper()) for label in labels]
    outside = set(OUTSIDE) & set(names) or {names[0]}
    inside = set(names) - outside
    is_conll = inside <= GENERAL.keys()
    if is_conll or ("NORP" in inside and inside <= {*GENERAL, *NUMBERS}):
        return [GENERAL.get(name) for name in names], False

    def kind(name: str) -> str:
        return next((kind for kind, pattern in BY_NAME.items() if re.search(pattern, name)), "RECORD")

    return [None if name in outside else kind(name) for name in names], True


@cache
def _loaded(name: str) -> tuple[Encoder, list[str | None], bool]:
    from preceptor.model.encoders import Encoder

    # Only the default model is known to find as much in 8 bits.
    source = find_model(name, precision="int8" if name == DEFAULT_NAME_MODEL else "auto")
    encoder = Encoder(source, "AutoModelForTokenClassification", "a name model")
    labels = encoder.network.config.id2label
    kinds, is_specialised = kinds_of([labels[index] for index in range(len(labels))])
    if not set(kinds) - {None, OTHER}:
        raise UsageError(f"The --name-model {name} has no label for anything but ordinary text.")
    return encoder, kinds, is_specialised


def _capitalised(text: str, encoder: Encoder) -> str:
    """For text typed without capitals: a word that the model does not know so may be a name."""
    return re.sub(
        r"\b[a-z]{3,}\b",
        lambda word: word[0].title() if encoder.tokenizer.tokenize(word[0])[1:] else word[0],
        text,
    )
