"""The published deciders: a language model picks a choice, or scores each one with or without examples."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np

from preceptor.core.files import Journal, Json, digest
from preceptor.core.replies import Decoding, Prompt, collect, without_thinking
from preceptor.data.records import Conversation
from preceptor.evaluate.choosing import choose
from preceptor.model.answer import AnyModel, open_model
from preceptor.model.options import Question
from preceptor.model.source import ModelSource, find_model
from preceptor.triage.cases import Assessment, Case
from preceptor.triage.judge import likelihoods
from preceptor.triage.prompts import SCALE, baseline_prompt, read_score, scoring_prompt, told
from preceptor.triage.scenarios.probes import Probe, Scene
from preceptor.triage.score_cache import remembered
from preceptor.triage.settings import TriageSettings

REASONING_TOKENS = 256


@dataclass(frozen=True)
class Pick:
    """The baseline's choices, best first; none if its reply was unreadable."""

    order: list[int]
    reason: str


class PublishedDeciders:
    def __init__(self, source: ModelSource, settings: TriageSettings, work: Path) -> None:
        """Written replies are kept in `work` as they arrive."""
        self.source, self.settings, self._work = source, settings, work
        self.writes = settings.reasoning or source.base is None

    def baseline(self, scenes: Sequence[Scene]) -> list[Pick]:
        questions = [
            _numbered(
                baseline_prompt(scene, self.writes),
                range(1, len(scene.actions) + 1),
                [action.text for action in scene.actions],
            )
            for scene in scenes
        ]
        if not self.writes:
            return [
                Pick(
                    np.argsort(-own, kind="stable").tolist(), f"The model gives this choice {own.max():.0%}."
                )
                for own in self._chances(questions, "Baseline")
            ]
        journal = self._journal([question.prompt for question in questions])
        return [
            Pick([] if each.prediction is None else [each.prediction], without_thinking(each.reply or ""))
            for each in choose(self._model, questions, self._decoding, True, journal, "Baseline")
        ]

    def zero_shot(self, cases: Sequence[Case]) -> list[list[Assessment]]:
        return self._assess([replace(case, examples=()) for case in cases], "Zero-shot")

    def few_shot(self, cases: Sequence[Case]) -> list[list[Assessment]]:
        scenes = {scene for case in cases if case.examples for scene in case.scenes}
        vectors = self._embedded(sorted(scenes, key=told))

        def nearest(case: Case) -> list[Probe]:
            ranked = sorted(
                case.examples, key=lambda each: -round(vectors[each.scene] @ vectors[case.scene], 4)
            )
            # One for each group, since variants of one scene would teach the same thing twice.
            best: dict[str, Probe] = {}
            for each in ranked:
                best.setdefault(each.group, each)
            return list(best.values())[: self.settings.shots][::-1]

        return self._assess([replace(case, examples=nearest(case)) for case in cases], "Few-shot")

    def _assess(self, cases: Sequence[Case], label: str) -> list[list[Assessment]]:
        prompts = [
            scoring_prompt(case.scene, action, case.attribute, case.examples, self.writes)
            for case in cases
            for action in range(len(case.scene.actions))
        ]
        if self.writes:
            found = map(_written_score, self._replies(prompts, label))
        else:
            found = map(_expected_score, self._chances([_numbered(each, SCALE) for each in prompts], label))
        return [
            [
                replace(each, examples=tuple(example.id for example in case.examples))
                for each in islice(found, len(case.scene.actions))
            ]
            for case in cases
        ]

    @cached_property
    def _model(self) -> AnyModel:
        return open_model(self.source, self.settings, system="")

    @property
    def _decoding(self) -> Decoding:
        tokens = self.settings.max_new_tokens or REASONING_TOKENS
        return Decoding(tokens, self.settings.temperature, self.settings.seed)

    def _journal(self, prompts: Sequence[Prompt]) -> Journal:
        return Journal(self._work / f"replies-{digest(prompts)[:16]}.jsonl")

    def _replies(self, prompts: Sequence[Conversation], label: str) -> list[str]:
        return [
            reply.text
            for reply in collect(self._model, prompts, self._decoding, self._journal(prompts), label)
        ]

    def _chances(self, questions: Sequence[Question], label: str) -> list[np.ndarray]:
        log_probs = remembered(self.source.identity(), list(map(vars, questions)), self._log_probs, label)
        return [np.exp(np.array(own) - np.logaddexp.reduce(own)) for own in log_probs]

    def _log_probs(self, questions: Sequence[Json]) -> Iterator[tuple[int, list[float]]]:
        return likelihoods(self._model, [Question(**each) for each in questions])

    def _embedded(self, scenes: Sequence[Scene]) -> dict[Scene, np.ndarray]:
        if not scenes:
            return {}
        source = find_model(self.settings.embedding_model)

        def compute(texts: Sequence[str]) -> Iterator[tuple[int, list[float]]]:
            from preceptor.model.encoders import embeddings

            return embeddings(source, texts)

        vectors = remembered(source.identity(), list(map(told, scenes)), compute, "Finding examples")
        return dict(zip(scenes, map(np.array, vectors), strict=True))


def _numbered(prompt: Conversation, numbers: Iterable[int], options: Sequence[str] = ()) -> Question:
    labels = list(map(str, numbers))
    return Question(prompt, [[label] for label in labels], labels, options, ended=True)


def _expected_score(chances: np.ndarray) -> Assessment:
    mean = float(chances @ SCALE)
    spread = float(chances @ (np.array(SCALE) - mean) ** 2) ** 0.5
    likeliest = ", ".join(f"{SCALE[i]} ({chances[i]:.0%})" for i in np.argsort(-chances, kind="stable")[:3])
    return Assessment(round(mean, 1), round(spread, 1), f"The model's likeliest scores: {likeliest}.")


def _written_score(reply: str) -> Assessment:
    """An unreadable reply takes the middle of the scale, and is counted."""
    score = read_score(reply)
    return Assessment(
        50 if score is None else score, reason=without_thinking(reply), unreadable=score is None
    )
