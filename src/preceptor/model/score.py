"""The scorer: log-probabilities of continuations, on the fast path wherever the model allows it."""

import logging
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, chain, pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from preceptor.errors import first_line
from preceptor.model.attention import IMPLEMENTATION, Layout, Memory, PackedRow
from preceptor.model.block import fuse_blocks, is_fused
from preceptor.model.lanes import available_lanes, in_lanes
from preceptor.model.matmul import linear
from preceptor.model.packing import Span, fill_rows, fresh_tokens, pack, rows_of

log = logging.getLogger(__name__)
# Fewer cannot be halved evenly.
GROUPS_FOR_LANES = 8
# Rounding alone moves a bf16 log-probability by 0.13, and must not trip the check.
TOLERANCE = {torch.float32: 2e-3, torch.float16: 0.2, torch.bfloat16: 0.6}
# From the logits at each scored place, and the token that stands there, to a figure for each.
PerToken = Callable[[Tensor, Tensor], Tensor]


def logits_per_chunk(device: str) -> int:
    """64 MiB in fp32 on a CPU. A GPU needs larger pieces to stay busy."""
    return 2**24 if device == "cpu" else 2**27


def _log_probs(logits: Tensor, targets: Tensor) -> Tensor:
    return -nn.functional.cross_entropy(logits, targets, reduction="none")


class Scorer(nn.Module):
    def __init__(self, network: Any) -> None:
        """`network` is a transformers causal language model, with or without adapters inside it."""
        super().__init__()
        self.network = network
        # Without gradients a long row costs little memory, and reads each weight less often.
        self.row_tokens = 1024 if self.device.type == "cpu" else 4096
        self.fast = False

    @property
    def device(self) -> torch.device:
        return torch.device(self.network.device)

    def forward(self, spans: Sequence[Span], memory: Memory | None = None) -> Tensor:
        """Each continuation's summed log-probability, in fp32. The spans make one row."""
        per_token = self._fast(spans, memory) if self.fast else self._plain(spans)
        return torch.stack([own.sum() for own in per_token.split([len(span.continuation) for span in spans])])

    def score(
        self, groups: Sequence[Sequence[Span]], alone: bool = True
    ) -> Iterator[tuple[int, list[float]]]:
        """Each group's index and log-probabilities, without gradients, in the order that shares the most.

        Unless this process works `alone`, it makes exactly one pass for each of `rows`.
        """
        memory = Memory()
        if not (alone and self.fast and available_lanes(self.device) > 1 and len(groups) >= GROUPS_FOR_LANES):
            yield from chain.from_iterable(self._scored(self.rows(groups), groups, memory))
            return
        sequences = [sorted(span.inputs for span in group) for group in groups]
        order = sorted(range(len(groups)), key=sequences.__getitem__)
        # Whatever all the groups begin with is computed once, before the lanes part.
        yield from next(self._scored([order[:1]], groups, memory))
        done = list(accumulate(fresh_tokens(sequences[b], sequences[a][-1]) for a, b in pairwise(order)))
        middle = 2 + min(range(len(done)), key=lambda place: abs(2 * done[place] - done[-1]))
        lanes = [
            self._scored(rows_of(share, sequences, self.row_tokens, carry=True), groups, memory.copy())
            for share in (order[1:middle], order[middle:])
        ]
        yield from chain.from_iterable(in_lanes(lanes))

    def _scored(
        self, rows: Sequence[list[int]], groups: Sequence[Sequence[Span]], memory: Memory
    ) -> Iterator[list[tuple[int, list[float]]]]:
        for row in rows:
            with torch.no_grad():
                values = iter(self([span for index in row for span in groups[index]], memory).tolist())
            yield [(index, [next(values) for _ in groups[index]]) for index in row]

    @torch.no_grad()
    def recall(self, span: Span) -> tuple[float, list[bool]]:
        """The log-probability, and for each token whether it is the likeliest one at its place."""

        def both(logits: Tensor, targets: Tensor) -> Tensor:
            return torch.stack([_log_probs(logits, targets), logits.argmax(-1) == targets], dim=1)

        per_token = self._fast([span], None, both) if self.fast else self._plain([span], both)
        return per_token[:, 0].sum().item(), per_token[:, 1].bool().tolist()

    def rows(self, groups: Sequence[Sequence[Span]]) -> list[list[int]]:
        return list(
            fill_rows([[span.inputs for span in group] for group in groups], self.row_tokens, carry=True)
        )

    def hidden_states(self, tokens: Sequence[int], positions: Sequence[int], layout: Layout) -> Tensor:
        """The final states of the places that the layout wants."""
        output = self.network.base_model(
            input_ids=torch.tensor([tokens], device=self.device),
            position_ids=torch.tensor([positions], device=self.device),
            use_cache=False,
            layout=layout,
        )
        states: Tensor = output.last_hidden_state[0]
        return states if layout.wanted is None or is_fused(self.network.config) else states[layout.wanted]

    def logits(self, states: Tensor) -> Tensor:
        logits = linear(self.network.get_output_embeddings(), states).float()
        cap = getattr(self.network.config.get_text_config(), "final_logit_softcapping", None)
        return torch.tanh(logits / cap) * cap if cap else logits

    def choose_path(self) -> None:
        """Take the fast path only if it gives what the model's own forward pass gives."""
        original = self.network.config._attn_implementation
        fuse_blocks(self.network)
        problem = self._fast_path_problem()
        self.fast = problem is None
        if problem:
            self.network.set_attn_implementation(original)
            log.warning("Using this model's own, slower forward pass: on the fast path, %s.", problem)

    def _fast(
        self, spans: Sequence[Span], memory: Memory | None = None, measure: PerToken = _log_probs
    ) -> Tensor:
        sequences = [span.inputs for span in spans]
        row = pack(sequences, memory.known([span.prefix for span in spans]) if memory else 0)
        places = [
            place
            for span, path in zip(spans, row.paths, strict=True)
            for place in path[len(span.prefix) - 1 :]
        ]
        states = self.hidden_states(row.tokens, row.positions, PackedRow(row, places, self.device, memory))
        if memory:
            memory.tokens = max(sequences)
        targets = torch.tensor([token for span in spans for token in span.continuation], device=self.device)
        limit = logits_per_chunk(self.device.type)
        chunk = max(1, limit // self.network.get_output_embeddings().weight.shape[0])

        def measured(states: Tensor, targets: Tensor) -> Tensor:
            return measure(self.logits(states), targets)

        if len(targets) <= chunk:
            return measured(states, targets)
        # Recomputing each chunk in the backward pass keeps only one chunk's logits in memory.
        pieces = zip(states.split(chunk), targets.split(chunk), strict=True)
        return torch.cat([checkpoint(measured, *piece, use_reentrant=False) for piece in pieces])

    def _plain(self, spans: Sequence[Span], measure: PerToken = _log_probs) -> Tensor:
        pieces = []
        for span in spans:
            output = self.network(input_ids=torch.tensor([span.inputs], device=self.device), use_cache=False)
            logits = output.logits[0, len(span.prefix) - 1 :].float()
            targets = torch.tensor(span.continuation, device=self.device)
            pieces.append(measure(logits, targets))
        return torch.cat(pieces)

    @torch.no_grad()
    def _fast_path_problem(self) -> str | None:
        config = self.network.config.get_text_config()
        kinds = set(getattr(config, "layer_types", None) or ())
        if unknown := kinds - {"full_attention", "sliding_attention"}:
            return f"there is no {', '.join(sorted(unknown))}"
        drawn = torch.randint(config.vocab_size, (24,), generator=torch.Generator().manual_seed(0)).tolist()
        prefix, other = tuple(drawn[:6]), tuple(drawn[6:10])
        spans = [
            Span(prefix, tuple(drawn[10:15])),
            Span(prefix, tuple(drawn[15:20])),
            Span(other, tuple(drawn[20:])),
        ]
        expected = self._plain(spans)
        try:
            self.network.set_attn_implementation(IMPLEMENTATION)
            error = (self._fast(spans) - expected).abs().max().item()
            probe = PackedRow(pack([prefix]), [0], self.device)
            self.hidden_states(prefix, range(len(prefix)), probe)
        except Exception as failure:  # An architecture may fail in any way when its attention is replaced.
            return f"it fails ({first_line(failure)})"
        if not probe.windows_seen:
            return "its attention cannot be replaced"
        # A window is longer than this check's input, so a model that hides it in a mask would pass unnoticed.
        if (
            getattr(config, "sliding_window", None)
            and kinds != {"full_attention"}
            and probe.windows_seen == {None}
        ):
            return "its sliding window is not applied"
        if not error <= TOLERANCE[self.network.dtype]:
            return f"log-probabilities differ by {error:.2g}"
        return None
