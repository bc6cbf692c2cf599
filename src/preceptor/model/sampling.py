"""One answer in the making, and the choice of its next token."""

import random
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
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
# So many of the likeliest tokens nearly always hold `top_p`, which spares sorting the vocabulary.
USUAL_NUCLEUS = 512
# Any lower would round to 0 in fp32.
LEAST_TEMPERATURE = 1e-30
# The likeliest token's weight, as a whole number.
WEIGHT_STEPS = 2.0**40


@dataclass(eq=False)
class Generation:
    index: int
    prefix: Tokens
    allowance: int
    decoding: Decoding
    stop_ids: Collection[int] = ()
    written: list[int] = field(default_factory=list)
    # If not None, each written token's log-probability is kept, with this many of the likeliest beside it.
    alternatives: int | None = None
    log_probs: list[Ranked] = field(default_factory=list)
    # Set from outside, to end it before its allowance.
    stopped: bool = False
    guide: Guide | None = None

    @property
    def tokens(self) -> Tokens:
        return (*self.prefix, *self.written)

    @property
    def length(self) -> int:
        return len(self.prefix) + len(self.written)

    @property
    def is_finished(self) -> bool:
        return self.stopped or self.written[-1] in self.stop_ids or len(self.written) >= self.allowance

    @cached_property
    def draws(self) -> random.Random:
        """One for each token. They are the generation's own, so its answer does not depend on its batch."""
        return random.Random(digest([self.decoding.seed, self.prefix]))


def write_next(generations: Sequence[Generation], logits: Tensor) -> None:
    """Adds a token to each generation, from its row of the logits. The steps are those of transformers."""
    scores = _penalised(generations, _within_grammars(generations, logits))
    largest, tokens = scores.max(-1)
    if not largest.isfinite().all():
        raise PreceptorError("The model's output is not finite. Try --precision fp32, or check its weights.")
    if rows := [row for row, generation in enumerate(generations) if generation.decoding.temperature]:
        # With the largest at 0, no temperature is small enough to overflow.
        tokens[rows] = _sampled([generations[row] for row in rows], scores[rows].sub_(largest[rows, None]))
    for row, (generation, token) in enumerate(zip(generations, tokens.tolist(), strict=True)):
        generation.written.append(token)
        if generation.alternatives is not None:
            own = slice(row, row + 1)
            generation.log_probs += as_ranked(rank(logits[own], tokens[own], generation.alternatives))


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


def _within_grammars(generations: Sequence[Generation], logits: Tensor) -> Tensor:
    if not any(generation.guide for generation in generations):
        return logits
    allowed = torch.ones(logits.shape, dtype=torch.bool)
    for row, generation in zip(allowed, generations, strict=True):
        if generation.guide:
            row.copy_(generation.guide.allowed(generation.written)[: len(row)])
    return logits.where(allowed.to(logits.device), -torch.inf)


def _penalised(generations: Sequence[Generation], logits: Tensor) -> Tensor:
    penalties = [generation.decoding.repetition_penalty for generation in generations]
    if set(penalties) == {1}:
        return logits
    # Repeating a token makes the rows alike in length, and changes nothing.
    longest = max(generation.length for generation in generations)
    padded = [each.tokens + each.prefix[:1] * (longest - each.length) for each in generations]
    used, penalty = torch.tensor(padded, device=logits.device), logits.new_tensor(penalties)[:, None]
    own = logits.gather(1, used)
    return logits.scatter(1, used, torch.where(own > 0, own / penalty, own * penalty))


def _sampled(generations: Sequence[Generation], scores: Tensor) -> Tensor:
    """A token for each row. The largest score in a row is 0, so the largest weight is 1."""
    decodings = [generation.decoding for generation in generations]

    def column(values: Sequence[float]) -> Tensor:
        return scores.new_tensor(values)[:, None]

    weights = scores.div_(column([max(each.temperature, LEAST_TEMPERATURE) for each in decodings])).exp_()
    counts = [each.top_k if 0 < each.top_k < weights.shape[1] else 0 for each in decodings]
    if any(counts):
        last = torch.tensor(counts, device=weights.device)[:, None] - 1
        least = weights.topk(max(counts)).values.gather(1, last.clamp_min(0))
        weights.masked_fill_(weights < least * (last >= 0), 0)
    if any(each.top_p < 1 for each in decodings):
        weights.masked_fill_(weights < _nucleus_edge(weights, column([each.top_p for each in decodings])), 0)
    if any(each.min_p for each in decodings):
        weights.masked_fill_(weights < column([each.min_p for each in decodings]), 0)
    return _at_share(weights, column([1 - generation.draws.random() for generation in generations]))


def _at_share(weights: Tensor, shares: Tensor) -> Tensor:
    """In each row, the first token with which the weights reach a share of their sum that is above 0."""
    # Whole numbers add up alike in any order, so a GPU cannot land on a token that has no weight.
    reached = weights.mul_(WEIGHT_STEPS).long().cumsum_(1)
    total = reached[:, -1:]
    wanted = (shares * total).long().clamp_min(1).minimum(total)
    return torch.searchsorted(reached, wanted)[:, 0]


def _nucleus_edge(weights: Tensor, shares: Tensor) -> Tensor:
    """In each row, the least weight among the likeliest tokens that together hold its share."""
    wanted = shares * weights.sum(1, keepdim=True)
    for count in (min(USUAL_NUCLEUS, weights.shape[1]), weights.shape[1]):
        likeliest = weights.topk(count).values
        reached = likeliest.cumsum(1)
        if ((reached[:, -1:] > wanted) | (shares == 1)).all():
            break
    last = (reached <= wanted).sum(1, keepdim=True).clamp_max(count - 1)
    return likeliest.gather(1, last) * (shares < 1)
