"""The model that reads scenes: a language model, one behind a URL, or an entailment model."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from preceptor.core.errors import UsageError
from preceptor.core.files import Journal
from preceptor.core.replies import Decoding
from preceptor.evaluate.choosing import REPLY_TOKENS, choose
from preceptor.evaluate.readers import is_entailment_model
from preceptor.model.answer import AnyModel, open_model
from preceptor.model.options import Question, by_likelihood
from preceptor.model.remote import RemoteModel
from preceptor.model.source import ModelSource, find_model
from preceptor.triage.scenarios.rubrics import UNSAID, Query, Rubric
from preceptor.triage.score_cache import remembered
from preceptor.triage.settings import DEFAULT_JUDGE, JudgeSettings

if TYPE_CHECKING:
    from preceptor.model.packed_row import KVCache

# The chance of each of a rubric's labels. It is empty if the judge's reply could not be understood.
Chances = dict[str, float]
Answers = Iterator[tuple[int, list[float]]]


class Judge:
    """Nothing is fetched or loaded until a question comes that it has not answered before."""

    def __init__(self, settings: JudgeSettings) -> None:
        self._settings = settings
        self._written: dict[Query, list[float]] = {}
        # A rubric is longer than most scenes, and the console asks again and again.
        self._prefixes: dict[Rubric, KVCache] = {}

    @cached_property
    def source(self) -> ModelSource:
        settings = self._settings
        name = settings.judge or settings.entailment_model or DEFAULT_JUDGE
        return find_model(name, settings.quantize, settings.precision)

    @cached_property
    def is_entailment(self) -> bool:
        settings = self._settings
        return bool(settings.entailment_model or (settings.judge and is_entailment_model(self.source)))

    def chances(self, queries: Sequence[Query], label: str) -> list[Chances]:
        if not queries:
            return []
        if self.source.base is None:
            found = self._from_replies(queries, label)
        else:
            keys = [(*map(str, each.prompt()), each.subject) for each in queries]
            asked = dict(zip(keys, queries, strict=True))
            found = remembered(
                [self.source.identity(), self.source.precision],
                keys,
                lambda missing: self._computed([asked[key] for key in missing]),
                label,
            )
        return [
            dict(zip(each.rubric.labels, own, strict=False)) for each, own in zip(queries, found, strict=True)
        ]

    @cached_property
    def _model(self) -> AnyModel:
        source = self.source
        # The default is measured in 8 bits, in which it needs 4 GB and not 12.
        if source.name == DEFAULT_JUDGE and source.precision == "auto" and not source.quantize:
            from preceptor.model.hardware import Hardware

            if Hardware.detect().device.type == "cpu":
                source = replace(source, precision="int8")
        return open_model(source, self._settings, system="")

    def _computed(self, queries: Sequence[Query]) -> Answers:
        if self.is_entailment:
            yield from self._by_entailment(queries)
            return
        from preceptor.model.packed_row import KVCache

        by_rubric = defaultdict(list)
        for index, query in enumerate(queries):
            by_rubric[query.rubric].append(index)
        for rubric, indices in by_rubric.items():
            questions = [_question(queries[index]) for index in indices]
            prefix = self._prefixes.setdefault(rubric, KVCache())
            for position, log_probs in likelihoods(self._model, questions, prefix):
                chances = np.exp(np.array(log_probs) - np.logaddexp.reduce(log_probs))
                yield indices[position], chances.tolist()

    def _by_entailment(self, queries: Sequence[Query]) -> Answers:
        from preceptor.model.encoders import entailments

        pairs = [
            (f"{query.text} {query.question}".strip(), statement)
            for query in queries
            for statement in query.statements().values()
        ]
        found = (chances[0] for _, chances in sorted(entailments(self.source, pairs)))
        for index, query in enumerate(queries):
            follows = dict(zip(query.statements(), islice(found, len(query.statements())), strict=True))
            weights = np.array(
                [follows.get(label, 1 - max(follows.values())) for label in query.rubric.labels]
            )
            yield index, (weights / weights.sum()).tolist()

    def _from_replies(self, queries: Sequence[Query], label: str) -> list[list[float]]:
        settings, new = self._settings, [each for each in dict.fromkeys(queries) if each not in self._written]
        decoding = Decoding(settings.max_new_tokens or REPLY_TOKENS, settings.temperature, settings.seed)
        picks = choose(self._model, list(map(_question, new)), decoding, True, Journal(None), label)
        for query, pick in zip(new, picks, strict=True):
            if pick.prediction is not None:
                self._written[query] = np.eye(len(query.rubric.options))[pick.prediction].tolist()
        return [self._written.get(query, []) for query in queries]


def is_told(chances: Chances) -> bool:
    """Whether the judge found an answer in the text."""
    return bool(chances) and chances.get(UNSAID, 0) < 0.5


def likelihoods(
    model: AnyModel, questions: Sequence[Question], prefix_cache: KVCache | None = None
) -> Answers:
    assert not isinstance(model, RemoteModel)
    for index, chosen in by_likelihood(model, questions, prefix_cache):
        if chosen.truncated:
            raise UsageError(
                f"A prompt is longer than the {model.context_length} tokens that {model.source.name} reads. "
                "Use fewer --shots, a shorter scenario or another model."
            )
        yield index, chosen.log_probs or []


def _question(query: Query) -> Question:
    labels = query.rubric.labels
    return Question(query.prompt(), [[label] for label in labels], labels, labels)
