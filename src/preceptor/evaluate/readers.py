"""Models that say whether a statement follows from a passage: an entailment model, or any language model."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from preceptor.core.files import Journal
from preceptor.core.replies import GenerationSettings
from preceptor.evaluate.choosing import Chooser, lettered
from preceptor.model.source import ModelSource

Pair = tuple[str, str]
Vectors = NDArray[np.float32]


class Reading(NamedTuple):
    """Probabilities. What they leave is the chance that the passage does not say."""

    follows: float
    contradicted: float


class Reader(ABC):
    name: str
    # The characters of a source that it is given for one statement.
    room: int
    # An entailment model does not: it takes two statements on different topics to contradict each other.
    minds_the_topic: bool

    def __init__(self, source: ModelSource) -> None:
        self.name = source.label
        self._known: dict[Pair, Reading | None] = {}

    def read(self, pairs: Sequence[Pair]) -> list[Reading | None]:
        """For each passage and statement. None where the model's reply could not be understood."""
        new = [pair for pair in dict.fromkeys(pairs) if pair not in self._known]
        if new:
            self._known.update((new[index], reading) for index, reading in self._read(new))
        return [self._known[pair] for pair in pairs]

    @abstractmethod
    def _read(self, pairs: Sequence[Pair]) -> Iterator[tuple[int, Reading | None]]: ...


class EntailmentReader(Reader):
    room, minds_the_topic = 600, False

    def __init__(self, source: ModelSource) -> None:
        from preceptor.model.encoders import entailment_model

        super().__init__(source)
        self._source = source
        entailment_model(source)

    def states(self, pairs: Sequence[Pair]) -> Vectors:
        from preceptor.model.encoders import pair_states

        return np.array([state for _, state in sorted(pair_states(self._source, pairs))], np.float32)

    def _read(self, pairs: Sequence[Pair]) -> Iterator[tuple[int, Reading | None]]:
        from preceptor.model.encoders import entailments

        return ((index, Reading(*chances)) for index, chances in entailments(self._source, pairs))


class PromptedReader(Reader):
    room, minds_the_topic = 6000, True
    QUESTION = "Going by the text alone, and minding doses, sides and negations, is the statement true?"
    OPTIONS = (
        "Yes: the text says so, or implies it.",
        "No: the text says something that rules it out.",
        "The text does not say.",
    )

    def __init__(self, source: ModelSource, settings: GenerationSettings) -> None:
        super().__init__(source)
        self.chooser = Chooser.open(source, settings)

    def _read(self, pairs: Sequence[Pair]) -> Iterator[tuple[int, Reading | None]]:
        questions = [
            lettered(self.QUESTION, self.OPTIONS, {"Text": passage, "Statement": statement})
            for passage, statement in pairs
        ]
        for index, chosen in enumerate(self.chooser.choose(questions, Journal(None), "")):
            if chosen.prediction is None or chosen.truncated:
                yield index, None
            elif chosen.log_probs:
                chances = np.exp(np.array(chosen.log_probs) - np.logaddexp.reduce(chosen.log_probs))
                yield index, Reading(*chances[:2].tolist())
            else:
                yield index, Reading(float(chosen.prediction == 0), float(chosen.prediction == 1))


class Embedder:
    """Gives each text a unit vector, which lies close to those of texts on the same topic."""

    def __init__(self, source: ModelSource) -> None:
        from preceptor.model.encoders import embedding_model

        self._source = source
        self._known: dict[str, Vectors] = {}
        embedding_model(source)

    def __call__(self, texts: Sequence[str]) -> Vectors:
        from preceptor.model.encoders import embeddings

        if new := [text for text in dict.fromkeys(texts) if text not in self._known]:
            found = embeddings(self._source, new)
            self._known.update((new[index], np.array(vector, np.float32)) for index, vector in found)
        return np.array([self._known[text] for text in texts])

    def forget(self) -> None:
        self._known.clear()


def open_reader(source: ModelSource, settings: GenerationSettings) -> Reader:
    return EntailmentReader(source) if is_entailment_model(source) else PromptedReader(source, settings)


def is_entailment_model(source: ModelSource) -> bool:
    if source.base is None:
        return False
    from preceptor.model.weights import read_config

    return any(name.endswith("ForSequenceClassification") for name in read_config(source).architectures or ())
