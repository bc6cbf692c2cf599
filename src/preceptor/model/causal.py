"""Causal attention on a CPU, whose own kernel is slow in its backward pass and in bf16.

Blocks of queries leave out the hidden half of the square, the heads that share a key make one matrix product,
and the probabilities of a short sequence are kept instead of being computed again.
"""

from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor

QUERIES_PER_BLOCK = 128
# The probabilities grow with the square of this, and beyond it would outweigh all other activations.
LONGEST = 768


def _blocks(queries: int, keys: int, group: int) -> Iterator[tuple[slice, int]]:
    """Each block's rows among the grouped queries, and how many keys it can see."""
    for start in range(0, queries, QUERIES_PER_BLOCK):
        end = min(start + QUERIES_PER_BLOCK, queries)
        yield slice(start * group, end * group), keys - queries + end


def _grouped(heads: Tensor, key_heads: int) -> Tensor:
    """From (1, tokens, heads, width) to (key heads, tokens x group, width)."""
    return torch.unflatten(heads[0], 1, (key_heads, -1)).transpose(0, 1).flatten(1, 2)


def _ungrouped(blocks: list[Tensor], group: int) -> Tensor:
    tokens = torch.cat([block.unflatten(1, (-1, group)).transpose(0, 1) for block in blocks])
    return tokens.flatten(1, 2)[None]


def _chances(queries: Tensor, keys: Tensor, group: int) -> Iterator[Tensor]:
    """Each block's probabilities. The keys are scaled."""
    hidden = queries.new_full((QUERIES_PER_BLOCK,) * 2, -torch.inf).triu(1).repeat_interleave(group, 0)
    for rows, seen in _blocks(queries.shape[1] // group, keys.shape[1], group):
        scores = torch.bmm(queries[:, rows], keys[:, :seen].mT)
        size = scores.shape[1] // group
        scores[:, :, seen - size :] += hidden[: size * group, :size]
        yield scores.softmax(-1)


class _Causal(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, query: Tensor, key: Tensor, value: Tensor, scale: float) -> Tensor:
        group = query.shape[2] // key.shape[2]
        queries, keys, values = (_grouped(each, key.shape[2]) for each in (query, key * scale, value))
        kept, outputs = [], []
        for chances in _chances(queries, keys, group):
            outputs.append(torch.bmm(chances, values[:, : chances.shape[2]]))
            if keys.shape[1] <= LONGEST and query.requires_grad:
                kept.append(chances)
        context.save_for_backward(queries, keys, values, *kept)
        context.scale, context.group = scale, group
        return _ungrouped(outputs, group)

    @staticmethod
    def backward(context: Any, *outers: Any) -> tuple[Tensor, Tensor, Tensor, None]:
        queries, keys, values, *kept = context.saved_tensors
        outer = _grouped(outers[0], len(keys))
        # Many blocks add to each key, so those sums are fp32.
        of_keys, of_values = (torch.zeros(each.shape, dtype=torch.float32) for each in (keys, values))
        of_queries, blocks = [], _blocks(outers[0].shape[1], keys.shape[1], context.group)
        for (rows, seen), chances in zip(blocks, kept or _chances(queries, keys, context.group), strict=True):
            of_values[:, :seen] += torch.bmm(chances.mT, outer[:, rows])
            # Through a softmax with probabilities p, a gradient g becomes p * g - p * sum(p * g).
            of_scores = torch.bmm(outer[:, rows], values[:, :seen].mT).mul_(chances)
            of_scores.addcmul_(chances, of_scores.sum(-1, keepdim=True), value=-1)
            of_queries.append(torch.bmm(of_scores, keys[:, :seen]))
            of_keys[:, :seen] += torch.bmm(of_scores.mT, queries[:, rows])
        of_keys, of_values = (each.transpose(0, 1)[None] for each in (of_keys.mul_(context.scale), of_values))
        return _ungrouped(of_queries, context.group), of_keys, of_values, None


causal: Callable[[Tensor, Tensor, Tensor, float], Tensor] = _Causal.apply
