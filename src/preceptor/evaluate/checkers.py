"""The models that read open-ended answers, and what is said when one cannot be had."""

import logging
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from pathlib import Path

from preceptor.core.errors import UsageError
from preceptor.core.files import Journal, digest
from preceptor.core.progress import progress
from preceptor.core.replies import GenerationSettings
from preceptor.core.results import Protocol
from preceptor.data.records import Chat
from preceptor.evaluate import rubrics
from preceptor.evaluate.answer_items import AnswerItem
from preceptor.evaluate.conduct.heads import FittedJudge, is_fitted_to
from preceptor.evaluate.conduct.marking import ConductJudge, PromptedJudge, mark_conduct
from preceptor.evaluate.facts.checking import FactChecker, Texts
from preceptor.evaluate.readers import Embedder, EntailmentReader, PromptedReader, Reader, open_reader
from preceptor.evaluate.settings import DEFAULT_EMBEDDING_MODEL, DEFAULT_JUDGE, MarkingSettings
from preceptor.model.source import find_model

log = logging.getLogger(__name__)
# Enough to fill batches, and few enough that an interruption loses little.
ITEMS_AT_ONCE = 50


class Checkers:
    """Each is loaded when first needed, which is after the examined models have left the memory."""

    def __init__(self, settings: MarkingSettings, generation: GenerationSettings, work: Path) -> None:
        self._settings, self._generation, self._work = settings, generation, work
        self._reader, self._embedder = cache(self._open_reader), cache(self._open_embedder)
        self._missing: list[str] = []
        self._embedders: list[Embedder] = []

    @cached_property
    def facts(self) -> FactChecker | None:
        if self._settings.skip_facts:
            return None
        reader = self._reader(self._settings.fact_judge)
        embedder = reader and self._embedder(self._settings.embedding_model)
        return FactChecker(reader, embedder) if reader and embedder else None

    @cached_property
    def conduct(self) -> ConductJudge | None:
        """The fitted heads suit only the default models, so a named one serves if it is a copy of those."""
        named = self._settings.evasion_judge
        reader = self._reader(named or self._settings.fact_judge)
        if named and isinstance(reader, PromptedReader):
            return PromptedJudge(reader)
        if not (isinstance(reader, EntailmentReader) and is_fitted_to(reader)):
            if named:
                raise UsageError(
                    f"--evasion-judge takes a language model, a URL or a copy of {DEFAULT_JUDGE}."
                )
            reader = self._reader(None)
        embedder = reader and self._embedder(self._settings.embedding_model)
        if embedder and not is_fitted_to(embedder):
            embedder = self._embedder(None)
        return FittedJudge(reader, embedder) if isinstance(reader, EntailmentReader) and embedder else None

    @cached_property
    def protocol(self) -> Protocol:
        protocol: Protocol = {}
        if self.facts:
            protocol["fact_judge"] = self.facts.reader.name
        elif not self._settings.skip_facts:
            protocol["facts_not_checked"] = f"{self._missing[0]} could not be had"
        else:
            protocol["facts_not_checked"] = "--skip-facts was given"
        if self.conduct:
            protocol["evasion_judge"] = self.conduct.name
        return protocol

    def checked(self, items: Sequence[AnswerItem], chats: Sequence[Chat], label: str) -> list[AnswerItem]:
        # A run that was interrupted without a checker may be resumed with one.
        name = digest([self.protocol, [item.to_json() for item in items], [chat.content() for chat in chats]])
        journal = Journal(self._work / f"checked-{name[:16]}.jsonl")
        missing = [index for index in journal.missing(len(items)) if not items[index].is_filtered]
        with progress(
            label if self.facts or self.conduct else "", len(items), len(items) - len(missing)
        ) as meter:
            for start in range(0, len(missing), ITEMS_AT_ONCE):
                some = missing[start : start + ITEMS_AT_ONCE]
                self._check([items[index] for index in some], [chats[index] for index in some])
                for index in some:
                    journal.add(index, items[index].to_json())
                meter.advance(len(some))
        return [
            AnswerItem.parse(journal.done[index]) if index in journal.done else item
            for index, item in enumerate(items)
        ]

    def _check(self, items: Sequence[AnswerItem], chats: Sequence[Chat]) -> None:
        for embedder in self._embedders:
            embedder.forget()
        if self.conduct:
            mark_conduct(self.conduct, items)
        if self.facts:
            texts = [
                Texts(chat.transcript(), item.reference, item.prediction or "")
                for item, chat in zip(items, chats, strict=True)
            ]
            for item, found in zip(items, self.facts.check(texts), strict=True):
                item.claims, item.reference_facts = found.claims, found.reference_facts
        if self.facts and isinstance(self.facts.reader, PromptedReader):
            graded = rubrics.grade(
                self.facts.reader.chooser, chats, [item.prediction or "" for item in items]
            )
            for item, criteria in zip(items, graded, strict=True):
                item.criteria = criteria or None
        for item, chat in zip(items, chats, strict=True):
            item.rubric_not_graded = (bool(chat.rubric) and not item.criteria) or None
            tested = (*(item.claims or ()), *(item.reference_facts or ()))
            if any(each.support is None for each in tested) or any(
                each.met is None for each in item.criteria or ()
            ):
                item.judge_unreadable = True

    def _open_embedder(self, named: str | None) -> Embedder | None:
        embedder = self._open(named, DEFAULT_EMBEDDING_MODEL, lambda name: Embedder(find_model(name)))
        self._embedders += filter(None, [embedder])
        return embedder

    def _open_reader(self, named: str | None) -> Reader | None:
        def opened(name: str) -> Reader:
            return open_reader(
                find_model(name, self._generation.quantize, self._generation.precision), self._generation
            )

        return self._open(named, DEFAULT_JUDGE, opened)

    def _open[T](self, named: str | None, default: str, opened: Callable[[str], T]) -> T | None:
        """A model that the user named must load. Without a default one, the run goes on."""
        if named:
            return opened(named)
        try:
            return opened(default)
        except UsageError as error:
            log.warning("%s What it reads is left unchecked.", error)
            self._missing.append(default)
            return None
