"""The published deciders: a language model picks a choice, or scores each one with or without examples."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np

from preceptor.data.records import Conversation, Skip
from preceptor.data.triage.probes import Probe, Scene
from preceptor.errors import PreceptorError, UsageError
from preceptor.files import Journal, digest
from preceptor.metrics.parse import read_pick, without_thinking
from preceptor.model.answer import AnyModel, open_model
from preceptor.model.source import ModelSource, find_model
from preceptor.remote import RemoteModel
from preceptor.replies import Decoding, collect
from preceptor.triage.cases import Assessment, Case
from preceptor.triage.prompts import SCALE, baseline_prompt, read_score, scoring_prompt, told
from preceptor.triage.settings import TriageSettings
from preceptor.triage.store import remembered

REASONING_TOKENS = 256
# A prompt, and the answers whose likelihoods are wanted.
Question = tuple[Conversation, Sequence[str]]


@dataclass(frozen=True)
class Pick:
    """The baseline's choices, best first; none if its reply was unreadable."""

    order: list[int]
    reason: str


class LanguageJudge:
    def __init__(self, source: ModelSource, settings: TriageSettings, work: Path) -> None:
        """Written replies are kept in `work` as they arrive."""
        self.source, self.settings, self._work = source, settings, work
        self.writes = settings.reasoning or source.base is None

    def baseline(self, scenes: Sequence[Scene]) -> list[Pick]:
        prompts = [baseline_prompt(scene, self.writes) for scene in scenes]
        numbers = [[str(number) for number in range(1, len(scene.actions) + 1)] for scene in scenes]
        if not self.writes:
            chances = self._chances(list(zip(prompts, numbers, strict=True)), "Baseline")
            return [
                Pick(
                    np.argsort(-own, kind="stable").tolist(), f"The model gives this choice {own.max():.0%}."
                )
                for own in chances
            ]
        picks = []
        for scene, labels, reply in zip(scenes, numbers, self._replies(prompts, "Baseline"), strict=True):
            pick = read_pick(reply, labels, [action.text for action in scene.actions])
            picks.append(Pick([] if pick is None else [pick], without_thinking(reply)))
        return picks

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
            found = map(
                _expected_score, self._chances([(each, list(map(str, SCALE))) for each in prompts], label)
            )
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

    def _replies(self, prompts: Sequence[Conversation], label: str) -> list[str]:
        tokens = self.settings.max_new_tokens or REASONING_TOKENS
        decoding = Decoding(tokens, self.settings.temperature, self.settings.seed)
        journal = Journal(self._work / f"replies-{digest(prompts)[:16]}.jsonl")
        return [reply.text for reply in collect(self._model, prompts, decoding, journal, label)]

    def _chances(self, questions: Sequence[Question], label: str) -> list[np.ndarray]:
        log_probs = map(np.array, remembered(self.source.identity(), questions, self._log_probs, label))
        return [np.exp(own - np.logaddexp.reduce(own)) for own in log_probs]

    def _log_probs(self, questions: Sequence[Question]) -> Iterator[tuple[int, list[float]]]:
        model = self._model
        assert not isinstance(model, RemoteModel)
        try:
            # The terminator keeps "10" from counting as the start of "100".
            groups = [model.renderer.spans(prompt, answers, ended=True) for prompt, answers in questions]
        except Skip as reason:
            raise UsageError(f"A scenario was {reason}.") from None
        if (longest := max(len(span) for group in groups for span in group)) > model.context_length:
            raise UsageError(
                f"A prompt has {longest} tokens, and {self.source.name} reads {model.context_length}. "
                "Use fewer --shots, a shorter scenario or another model."
            )
        for index, values in model.scorer.score(groups):
            if not np.isfinite(max(values)):
                raise PreceptorError(f"{self.source.name} gives log-probabilities that are not finite.")
            yield index, values

    def _embedded(self, scenes: Sequence[Scene]) -> dict[Scene, np.ndarray]:
        if not scenes:
            return {}
        source = find_model(self.settings.embedding_model)

        def compute(texts: Sequence[str]) -> Iterator[tuple[int, list[float]]]:
            from preceptor.model.encoders import embeddings

            return embeddings(source, texts)

        vectors = remembered(source.identity(), list(map(told, scenes)), compute, "Finding examples")
        return dict(zip(scenes, map(np.array, vectors), strict=True))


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
