"""Generation off the fast path, with the model's own forward pass and its own kind of cache.

Caches of every kind can lose rows, but few can gain any. So generations that arrive together form a
cohort, which is padded on the left and shrinks as they finish.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal
from weakref import WeakKeyDictionary

import torch
from torch import Tensor

from preceptor.core.errors import machine_fault
from preceptor.core.replies import Decoding
from preceptor.model.checks import same_logits, sample_spans
from preceptor.model.sampling import Generation, write_next
from preceptor.model.score import Scorer

# The prompts of a cohort are read in one pass, so this bounds its activations.
COHORT_TOKENS = 8192
# What a model gets right: a cache with padding, a cache for prompts of one length, or neither.
Ability = Literal["padding", "cache", "nothing"]
_abilities: WeakKeyDictionary[Scorer, Ability] = WeakKeyDictionary()


class PlainBatch:
    def __init__(self, scorer: Scorer, slots: int) -> None:
        self.scorer, self.slots = scorer, slots
        self._cohorts: list[_Cohort] = []
        if scorer not in _abilities:
            _abilities[scorer] = _tried(scorer)
        self._ability = _abilities[scorer]

    @property
    def generations(self) -> list[Generation]:
        return [generation for cohort in self._cohorts for generation in cohort.generations]

    @property
    def room(self) -> int:
        """Filling each slot as it falls free would make a cohort of every generation."""
        return self.slots - len(self.generations) if len(self.generations) <= self.slots // 4 else 0

    def read_ahead(self, generation: Generation) -> bool:
        return True

    def admit(self, arrivals: Sequence[Generation]) -> None:
        groups: list[list[Generation]] = []
        for generation in sorted(arrivals, key=lambda generation: generation.length, reverse=True):
            if groups and self._can_join(groups[-1], generation):
                groups[-1].append(generation)
            else:
                groups.append([generation])
        for generations in groups:
            cohort = _Cohort(self.scorer, generations, cached=self._ability != "nothing")
            write_next(generations, cohort.next_logits())
            self._cohorts.append(cohort)

    def step(self) -> None:
        for cohort in self._cohorts:
            write_next(cohort.generations, cohort.next_logits())

    def release(self, leaves: Callable[[Generation], bool]) -> Iterator[Generation]:
        for cohort in self._cohorts:
            yield from cohort.release(leaves)
        self._cohorts = [cohort for cohort in self._cohorts if cohort.generations]

    def _can_join(self, generations: list[Generation], generation: Generation) -> bool:
        longest = generations[0].length
        fits = (len(generations) + 1) * longest <= COHORT_TOKENS
        return fits and (
            self._ability == "padding" or (self._ability == "cache" and generation.length == longest)
        )


class _Cohort:
    def __init__(self, scorer: Scorer, generations: list[Generation], cached: bool) -> None:
        self.scorer, self.generations, self._cached = scorer, generations, cached
        self._cache: Any = None
        longest = max(generation.length for generation in generations)
        self._padding = [longest - generation.length for generation in generations]

    @torch.no_grad()
    def next_logits(self) -> Tensor:
        device, width = self.scorer.device, self._padding[0] + self.generations[0].length
        if self._cache is None:
            rows = [
                [0] * padding + list(generation.tokens)
                for generation, padding in zip(self.generations, self._padding, strict=True)
            ]
        else:
            rows = [generation.written[-1:] for generation in self.generations]
        positions = torch.arange(width, device=device) - torch.tensor(self._padding, device=device)[:, None]
        output = self.scorer.own_pass(
            torch.tensor(rows, device=device),
            last=1,
            attention_mask=(positions >= 0).long() if any(self._padding) else None,
            position_ids=positions[:, -len(rows[0]) :].clamp_min(0),
            cache=self._cache,
            use_cache=self._cached,
        )
        self._cache = output.cache if self._cached else None
        logits: Tensor = output.logits[:, -1].float()
        return logits

    def release(self, leaves: Callable[[Generation], bool]) -> list[Generation]:
        gone = [generation for generation in self.generations if leaves(generation)]
        kept = [row for row, generation in enumerate(self.generations) if generation not in gone]
        if gone and kept and self._cache is not None:
            self._cache.reorder_cache(torch.tensor(kept, device=self.scorer.device))
        self.generations, self._padding = (
            [self.generations[row] for row in kept],
            [self._padding[row] for row in kept],
        )
        return gone


def _tried(scorer: Scorer) -> Ability:
    """Recurrent layers may read the padding, and some models have a cache of a kind of their own."""
    abilities: dict[Ability, int] = {"padding": 2, "cache": 0}
    return next((name for name, other in abilities.items() if _is_faithful(scorer, other)), "nothing")


@torch.no_grad()
def _is_faithful(scorer: Scorer, sample: int) -> bool:
    """Whether a span gets its own logits from a cohort, whose other member leaves halfway."""
    spans = sample_spans(scorer)
    leaver, generation = (Generation(0, span.prefix, 0, Decoding(0)) for span in (spans[0], spans[sample]))
    cohort, found = _Cohort(scorer, [leaver, generation], cached=True), []
    try:
        for step, token in enumerate(spans[sample].continuation[:3]):
            found.append(cohort.next_logits()[-1])
            for each in cohort.generations:
                each.written.append(token)
            if step == 1:
                cohort.release(lambda each: each is leaver)
    except Exception as failure:  # Such a model may fail in any way.
        if machine_fault(failure):
            raise
        return False
    expected = scorer([spans[sample]], measure=lambda logits, _: logits)[:3]
    return same_logits(torch.stack(found), expected, scorer)
