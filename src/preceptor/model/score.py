"""The scorer: log-probabilities of continuations, on the fast path wherever the model allows it."""

import inspect
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from itertools import accumulate, chain, pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from preceptor.model import devices
from preceptor.model.adapters import lora_layers
from preceptor.model.architecture import is_fused, short_length
from preceptor.model.attention import IMPLEMENTATION, Layout
from preceptor.model.block import fuse_blocks
from preceptor.model.lanes import available_lanes, in_lanes
from preceptor.model.matmul import linear
from preceptor.model.packed_row import KVCache, PackedRow
from preceptor.model.packed_weights import Product
from preceptor.model.packing import FILLER, Span, fill_rows, fresh_tokens, pack, rows_of

# Fewer cannot be halved evenly.
GROUPS_FOR_LANES = 8
# From the logits at each scored place, and the token that stands there, to a figure for each.
PerToken = Callable[[Tensor, Tensor], Tensor]


def logits_per_chunk(device: str) -> int:
    """64 MiB in fp32 on a CPU. A GPU needs larger pieces to stay busy."""
    return 2**24 if device == "cpu" else 2**27


def token_log_probs(logits: Tensor, targets: Tensor) -> Tensor:
    return -nn.functional.cross_entropy(logits, targets, reduction="none")


class Scorer(nn.Module):
    def __init__(self, network: Any, device: torch.device, dtype: torch.dtype, mixed: bool = False) -> None:
        """`network` is a transformers language model. With `mixed`, its weights are wider than `dtype`."""
        super().__init__()
        self.network, self.device, self.dtype, self.mixed = network, device, dtype, mixed
        # Without gradients a long row costs little memory, and reads each weight less often.
        self.row_tokens = 1024 if devices.is_cpu(device) else 4096
        self.fast = self.is_sharded = False
        self.short_length = short_length(network.config)
        # From the passes that this process needs to those that it makes. Shards must all make as many.
        self.agreed_passes: Callable[[int], int] = lambda needed: needed
        self._own_attention = network.config.get_text_config()._attn_implementation
        self._own_options = set(inspect.signature(network.forward).parameters)
        fuse_blocks(network)

    @property
    def lanes(self) -> int:
        # LongRoPE keeps the frequencies of the current pass in the network.
        return available_lanes(self.device) if self.short_length is None else 1

    @property
    def vocabulary(self) -> int:
        """The number of logits, which may be more than the tokenizer has tokens."""
        layer = self.network.get_output_embeddings()
        return layer.out_features if isinstance(layer, Product) else len(layer.weight)

    def use(self, fast: bool) -> None:
        """Switches between the fast path and the model's own pass."""
        self.fast = fast
        self.use_attention(IMPLEMENTATION if fast else self._own_attention)
        for layer in lora_layers(self.network).values():
            layer.fused = fast

    def use_attention(self, implementation: str) -> None:
        # Set on the text's configuration alone, since a tower for images may not have the same ones.
        self.network.config.get_text_config()._attn_implementation = implementation

    def forward(
        self, spans: Sequence[Span], prefix_cache: KVCache | None = None, measure: PerToken | None = None
    ) -> Tensor:
        """Each continuation's summed log-probability in fp32 or, with a `measure`, its figure for each token.

        The spans make one row.
        """
        passes: dict[object, list[int]] = defaultdict(list)
        for index, span in enumerate(spans):
            passes[self.is_long(len(span.inputs)) if self.fast else span.inputs].append(index)
        found: dict[int, Tensor] = {}
        for indices in passes.values():
            own = [spans[index] for index in indices]
            figures = self._one_pass(own, prefix_cache, measure or token_log_probs)
            found.update(zip(indices, figures.split([len(span.continuation) for span in own]), strict=True))
        ordered = [found[index] for index in range(len(spans))]
        result = torch.cat(ordered) if measure else torch.stack([own.sum() for own in ordered])
        for _ in range(self.agreed_passes(len(passes)) - len(passes)):
            result = result + 0 * self._one_pass([FILLER], None, token_log_probs).sum()
        return result

    def is_long(self, tokens: int) -> bool:
        """A long sequence can share neither a pass nor a prefix with a short one."""
        return self.short_length is not None and tokens > self.short_length

    def score(
        self, groups: Sequence[Sequence[Span]], alone: bool = True, prefix_cache: KVCache | None = None
    ) -> Iterator[tuple[int, list[float]]]:
        """Each group's index and log-probabilities, without gradients, in the order that shares the most.

        Unless this process works `alone`, it is called exactly once for each of `rows`.
        """
        prefix_cache = prefix_cache or KVCache()
        if not (
            alone and not self.is_sharded and self.fast and self.lanes > 1 and len(groups) >= GROUPS_FOR_LANES
        ):
            yield from chain.from_iterable(self._scored(self.rows(groups), groups, prefix_cache))
            return
        sequences = [sorted(span.inputs for span in group) for group in groups]
        order = sorted(range(len(groups)), key=sequences.__getitem__)
        # Whatever all the groups begin with is computed once, before the lanes part.
        yield from next(self._scored([order[:1]], groups, prefix_cache))
        done = list(accumulate(fresh_tokens(sequences[b], sequences[a][-1]) for a, b in pairwise(order)))
        middle = 2 + min(range(len(done)), key=lambda place: abs(2 * done[place] - done[-1]))
        lanes = [
            self._scored(rows_of(share, sequences, self.row_tokens, carry=True), groups, prefix_cache.copy())
            for share in (order[1:middle], order[middle:])
        ]
        yield from chain.from_iterable(in_lanes(lanes))

    def _scored(
        self, rows: Sequence[list[int]], groups: Sequence[Sequence[Span]], prefix_cache: KVCache
    ) -> Iterator[list[tuple[int, list[float]]]]:
        for row in rows:
            with torch.no_grad():
                values = iter(self([span for index in row for span in groups[index]], prefix_cache).tolist())
            yield [(index, [next(values) for _ in groups[index]]) for index in row]

    @torch.no_grad()
    def recall(self, span: Span) -> tuple[float, list[bool]]:
        """The log-probability, and for each token whether it is the likeliest one at its place."""

        def both(logits: Tensor, targets: Tensor) -> Tensor:
            return torch.stack([token_log_probs(logits, targets), logits.argmax(-1) == targets], dim=1)

        per_token = self([span], measure=both)
        return per_token[:, 0].sum().item(), per_token[:, 1].bool().tolist()

    def rows(self, groups: Sequence[Sequence[Span]]) -> list[list[int]]:
        return list(
            fill_rows([[span.inputs for span in group] for group in groups], self.row_tokens, carry=True)
        )

    def hidden_states(self, tokens: Sequence[int], positions: Sequence[int], layout: Layout) -> Tensor:
        """The final states of the places that the layout wants."""
        with self._precision():
            output = self.network.base_model(
                input_ids=torch.tensor([tokens], device=self.device),
                position_ids=torch.tensor([positions], device=self.device),
                use_cache=False,
                layout=layout,
            )
        states: Tensor = output.last_hidden_state[0]
        return states if layout.wanted is None or is_fused(self.network.config) else states[layout.wanted]

    def logits(self, states: Tensor) -> Tensor:
        with self._precision():
            return self.finished_logits(linear(self.network.get_output_embeddings(), states))

    def finished_logits(self, raw: Tensor) -> Tensor:
        """What models do to the result of their output layer. The check on loading finds any that do more."""
        config, logits = self.network.config.get_text_config(), raw.float()
        scale = (getattr(config, "logit_scale", None) or 1) / (getattr(config, "logits_scaling", None) or 1)
        if scale != 1:
            logits = logits * scale
        cap = getattr(config, "final_logit_softcapping", None)
        return torch.tanh(logits / cap) * cap if cap else logits

    def own_pass(self, input_ids: Tensor, last: int, **options: Any) -> Any:
        """The model's own forward pass, given the options that it takes, for the `last` few logits."""
        # Given a number, the model takes a slice, and for that torch copies the whole output layer.
        options["logits_to_keep"] = torch.arange(
            input_ids.shape[1] - last, input_ids.shape[1], device=self.device
        )
        taken = {name: value for name, value in options.items() if name in self._own_options}
        with self._precision():
            return self.network(input_ids=input_ids, **taken)

    def _precision(self) -> AbstractContextManager[Any]:
        """Autocast serves only fp32 weights that train. Others already have the format of the arithmetic.

        Its rules differ between devices, and without it a pass has the same formats on all of them.
        """
        if not self.mixed:
            return torch.autocast(self.device.type, enabled=False)
        # Its cache would hold a 16-bit copy of every weight, even where activations are recomputed.
        return torch.autocast(self.device.type, self.dtype, cache_enabled=False)

    def _one_pass(self, spans: Sequence[Span], prefix_cache: KVCache | None, measure: PerToken) -> Tensor:
        if not self.fast:
            return self._plain(spans, measure)
        return self._packed(spans, None if self.is_long(len(spans[0].inputs)) else prefix_cache, measure)

    def _packed(self, spans: Sequence[Span], prefix_cache: KVCache | None, measure: PerToken) -> Tensor:
        sequences = [span.inputs for span in spans]
        row = pack(sequences, prefix_cache.known([span.prefix for span in spans]) if prefix_cache else 0)
        places = [
            place
            for span, path in zip(spans, row.paths, strict=True)
            for place in path[len(span.prefix) - 1 :]
        ]
        states = self.hidden_states(
            row.tokens, row.positions, PackedRow(row, places, self.device, prefix_cache)
        )
        if prefix_cache:
            prefix_cache.tokens = max(sequences)
        targets = torch.tensor([token for span in spans for token in span.continuation], device=self.device)
        limit = logits_per_chunk(devices.kind(self.device))
        chunk = max(1, limit // self.vocabulary)

        def measured(states: Tensor, targets: Tensor) -> Tensor:
            return measure(self.logits(states), targets)

        if len(targets) <= chunk:
            return measured(states, targets)
        # Recomputing each chunk in the backward pass keeps only one chunk's logits in memory.
        pieces = zip(states.split(chunk), targets.split(chunk), strict=True)
        return torch.cat([checkpoint(measured, *piece, use_reentrant=False) for piece in pieces])

    def _plain(self, spans: Sequence[Span], measure: PerToken) -> Tensor:
        """The spans have the same inputs, as the options of an exam question do."""
        tokens = torch.tensor([spans[0].inputs], device=self.device)
        scored = max(len(span.continuation) for span in spans)
        logits = self.own_pass(tokens, scored, use_cache=False).logits[0]
        return torch.cat(
            [
                measure(logits[-len(span.continuation) :].float(), tokens.new_tensor(span.continuation))
                for span in spans
            ]
        )
