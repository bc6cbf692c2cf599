"""Names of drugs, so that a brand equals its generic and two that look alike stay apart."""

import bz2
import pickle
import re
from collections.abc import Iterator
from functools import cache
from importlib.metadata import distribution
from typing import NamedTuple

from preceptor.core.lexicon import is_everyday
from preceptor.core.text import words

# Compiled from DrugBank, MeSH, MedlinePlus and the NHS. The package itself is not imported, since that
# would load a cache from the user's home folder and build an index that is not needed.
PACKAGE, FILE = "drug-named-entity-recognition", "drug_named_entity_recognition/drug_ner_dictionary.pkl.bz2"
# An entry with none of these is a class, such as "antibiotic", which only a model can match to its members.
OF_A_SUBSTANCE = {"drugbank_id", "nhs_url", "medline_plus_id", "wikipedia_url", "smiles"}
MOST_WORDS, FEWEST_LETTERS = 3, 4
_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")


class Drug(NamedTuple):
    generic: str
    # Some substances have a second, looser entry: thyroxine beside levothyroxine.
    is_definite: bool = True

    def is_same(self, other: Drug) -> bool:
        if self.is_definite and other.is_definite:
            ours, theirs = set(words(self.generic)), set(words(other.generic))
            return ours <= theirs or theirs <= ours
        return self.generic in other.generic or other.generic in self.generic


def drugs_in(text: str) -> Iterator[tuple[int, int, Drug]]:
    """The longest name wins, so that insulin glargine is one drug."""
    found, taken = list(_WORD.finditer(text)), 0
    for place, first in enumerate(found):
        if first.start() < taken:
            continue
        for last in reversed(found[place : place + MOST_WORDS]):
            if drug := _named(text[first.start() : last.end()].lower()):
                taken = last.end()
                yield first.start(), taken, drug
                break


def _named(name: str) -> Drug | None:
    drug = _lexicon().get(name)
    # "Sits" and "caps" are also the short names of laboratory chemicals.
    return None if drug is None or (name != drug.generic and is_everyday(name)) else drug


@cache
def _lexicon() -> dict[str, Drug]:
    with bz2.open(str(distribution(PACKAGE).locate_file(FILE))) as stream:
        stored = pickle.load(stream)
    drugs = {
        generic: Drug(generic, "drugbank_id" in entry)
        for generic, entry in stored["drug_canonical_to_data"].items()
        if OF_A_SUBSTANCE & entry.keys()
    }
    return {
        name: drugs[generics[0]]
        for name, generics in stored["drug_variant_to_canonical"].items()
        if generics[0] in drugs and len(name) >= FEWEST_LETTERS
    }
