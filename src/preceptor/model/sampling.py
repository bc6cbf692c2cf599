"""One answer in the making, and the choice of its next token."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from preceptor.core.errors import PreceptorError
from preceptor.core.files import digest
from preceptor.core.replies import Decoding
from preceptor.model.packing import Tokens

if TYPE_CHECKING:
    from preceptor.model.grammar import Guide

# A token's log-probability, and the likeliest tokens at its place with theirs.
Ranked = tuple[float, list[tuple[int, float]]]


@dataclass(eq=False)
class Generation:
    index: int
    prefix: Tokens
    allowance: int
    decoding: Decoding
    written: list[int] = field(default_factory=list)
    # If not None, each written token's log-probability is kept, with this many of the likeliest beside it.
    alternatives: int | None = None
    log_probs: list[Ranked] = field(default_factory=list)
    # Set from outside, to end it before its allowance.
    stopped: bool = False
    guide: "Guide | None" = None

    @property
    def tokens(self) -> Tokens:
        return (*self.prefix, *self.written)

    @property
    def length(self) -> int:
        return len(self.prefix) + len(self.written)

    def is_finished(self, stop_ids: Collection[int]) -> bool:
        return self.stopped or self.written[-1] in stop_ids or len(self.written) >= self.allowance

    def seed(self) -> int:
        """From the generation's own tokens, so that a sampled answer does not depend on its batch."""
        return int(digest([self.decoding.seed, self.prefix, len(self.written)])[:15], 16)


def write_next(generations: Sequence[Generation], logits: Tensor) -> None:
    """Adds a token to each generation, from its row of the logits."""
    allowed = _within_grammars(generations, logits)
    largest, likeliest = allowed.max(-1)
    if not largest.isfinite().all():
        raise PreceptorError("The model's output is not finite. Try --precision fp32, or check its weights.")
    for generation, own, open_to_it, token in zip(
        generations, logits, allowed, likeliest.tolist(), strict=True
    ):
        greedy = not generation.decoding.temperature and generation.decoding.repetition_penalty == 1
        generation.written.append(token if greedy else _choose(generation, open_to_it))
        if generation.alternatives is not None:
            figures = rank(
                own[None], own.new_tensor(generation.written[-1:], dtype=torch.long), generation.alternatives
            )
            generation.log_probs += as_ranked(figures)


def _within_grammars(generations: Sequence[Generation], logits: Tensor) -> Tensor:
    if not any(generation.guide for generation in generations):
        return logits
    allowed = torch.ones(logits.shape, dtype=torch.bool)
    for row, generation in zip(allowed, generations, strict=True):
        if generation.guide:
            row.copy_(generation.guide.allowed(generation.written)[: len(row)])
    return logits.where(allowed.to(logits.device), -torch.inf)


def rank(logits: Tensor, targets: Tensor, alternatives: int) -> Tensor:
    """For each place: its token's log-probability, those of the likeliest tokens, and their ids."""
    log_probs = logits.log_softmax(-1)
    values, tokens = log_probs.topk(alternatives)
    return torch.cat([log_probs.gather(1, targets[:, None]), values, tokens.to(values.dtype)], dim=1)


def as_ranked(figures: Tensor) -> list[Ranked]:
    count = figures.shape[1] // 2
    return [
        (own, list(zip(map(int, rest[count:]), rest[:count], strict=True))) for own, *rest in figures.tolist()
    ]


def _choose(generation: Generation, logits: Tensor) -> int:
    """The steps and their order are those of transformers."""
    decoding, scores = generation.decoding, logits.cpu().double()
    if decoding.repetition_penalty != 1:
        used = torch.tensor(generation.tokens)
        penalty = decoding.repetition_penalty
        scores[used] = torch.where(scores[used] > 0, scores[used] / penalty, scores[used] * penalty)
    if not decoding.temperature:
        return int(scores.argmax())
    if 0 < decoding.top_k < len(scores):
        scores[scores < scores.topk(decoding.top_k).values[-1]] = -torch.inf
    # With the largest at 0, no temperature is small enough to overflow.
    chances = torch.softmax((scores - scores.max()) / decoding.temperature, dim=-1)
    if decoding.top_p < 1:
        ranked, tokens = chances.sort(descending=True)
        chances[tokens[ranked.cumsum(0) - ranked > decoding.top_p]] = 0
    if decoding.min_p:
        chances[chances < decoding.min_p * chances.max()] = 0
    return int(torch.multinomial(chances, 1, generator=torch.Generator().manual_seed(generation.seed())))
