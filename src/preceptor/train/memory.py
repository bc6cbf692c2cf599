"""How much memory training takes, from a model's shape alone, and the way to train that fits."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import torch

from preceptor.model import causal
from preceptor.model.architecture import Size, is_fused, linear_layers, other_mixers, skeleton, widths
from preceptor.model.experts import split_experts
from preceptor.model.hardware import GIB
from preceptor.model.packed_row import QUERIES_PER_BLOCK, QUERIES_PER_GPU_BLOCK
from preceptor.model.packing import fresh_tokens
from preceptor.model.quantized import BYTES
from preceptor.model.score import logits_per_chunk
from preceptor.model.weights import published_storage
from preceptor.train import schedule
from preceptor.train.examples import packed_length
from preceptor.train.objectives import Example
from preceptor.train.settings import LoopSettings

# Python and its libraries on a CPU; the context and the kernels' workspace on a GPU.
RUNTIME = int(0.6 * GIB)
# The allocator cannot reuse every gap between activations.
FRAGMENTATION = 1.15
BATCHES_SIZED = 1000
# Rows beyond the first of these would only cost memory.
ROW_TOKENS = {"cpu": (512, 256), "mps": (2048, 1024, 512), "cuda": (4096, 2048, 1024, 512)}


@dataclass(frozen=True)
class Plan:
    row_tokens: int
    lanes: int
    recompute: bool
    peak: int


@dataclass(frozen=True)
class Workload:
    """The largest example once it is packed, the most scored tokens in any, and the largest batch."""

    longest: int
    scored: int
    batch: float = math.inf
    # The most tokens that packing saves in one example. The model's own pass computes them again.
    repeated: int = 0

    @classmethod
    def of(cls, examples: Sequence[Example], settings: LoopSettings) -> Workload:
        scored = (sum(len(span.continuation) for span in example.spans) for example in examples)
        steps = min(BATCHES_SIZED, schedule.total_steps(len(examples), settings))
        packed = (
            fresh_tokens(sorted(span.inputs for index in batch for span in examples[index].spans))
            for batch in islice(schedule.batches(len(examples), settings), steps)
        )
        repeated = (sum(len(span.inputs) for span in each.spans) - packed_length(each) for each in examples)
        return cls(max(map(packed_length, examples)), max(scored), max(packed), max(repeated))


@dataclass(frozen=True)
class Footprint:
    config: Any
    size: Size
    # The name, inputs and outputs of each linear layer but the last.
    linear: list[tuple[str, int, int]]
    # Whether attention needs its scores in memory, since torch's fused kernels cannot compute it.
    explicit_attention: bool
    fast: bool
    device: str
    dtype: torch.dtype
    settings: LoopSettings
    processes: int = 1

    @classmethod
    def of(
        cls, config: Any, device: str, dtype: torch.dtype, settings: LoopSettings, processes: int
    ) -> Footprint:
        network, text = skeleton(config), config.get_text_config()
        split_experts(network)
        linear = [(name.rpartition(".")[2], *widths(layer)) for name, layer in linear_layers(network)]
        eager = network.config.get_text_config()._attn_implementation == "eager"
        explicit = eager or bool(getattr(text, "attn_logit_softcapping", None))
        return cls(
            config,
            Size.of(config),
            linear,
            explicit,
            not other_mixers(network),
            device,
            dtype,
            settings,
            processes,
        )

    @property
    def weights(self) -> int:
        size = 4 if self.settings.full else self.dtype.itemsize
        storage = "nf4" if self.settings.quantize else published_storage(self.config)
        rounded = self._linear_weights if storage and not (self.settings.full or self.settings.shard) else 0
        stored = rounded * BYTES[storage or "nf4"] + (self.size.parameters - rounded) * size
        return int(stored / self._shards)

    @property
    def loading(self) -> int:
        """A CPU maps the stored weights while it converts them, and lets them go if memory is short."""
        stored = getattr(self.config, "dtype", None) or torch.float32
        converts = self.settings.quantize or stored != (torch.float32 if self.settings.full else self.dtype)
        mapped = stored.itemsize * self.size.parameters
        return RUNTIME + self.weights + (mapped if converts and self.device == "cpu" else 0)

    def plan(self, work: Workload, memory: int, lanes: int = 1) -> Plan:
        """The fastest way that fits in `memory`, or else the one that needs least."""
        plans = list(self._plans(work, lanes))
        return next((plan for plan in plans if plan.peak <= memory), plans[-1])

    def remedy(self, work: Workload, memory: int) -> str | None:
        """The mildest change of settings under which training would fit."""
        changes: list[tuple[str, dict[str, Any]]] = [
            ("LoRA, in place of --full", {"full": False}),
            (
                "--quantize, in place of --full" if self.settings.full else "--quantize",
                {"full": False, "quantize": True},
            ),
        ]
        for words, change in changes:
            changed = replace(self, settings=self.settings.model_copy(update=change))
            if changed.plan(work, memory).peak <= memory:
                return words
        for length in (4096, 2048, 1024, 512, 256):
            if changed.plan(Workload(length, min(length, work.scored)), memory).peak <= memory:
                return f"{words}, and --max-length {length}"
        return None

    @property
    def _linear_weights(self) -> int:
        return sum(inputs * outputs for _, inputs, outputs in self.linear)

    @property
    def _shards(self) -> int:
        return self.processes if self.settings.shard else 1

    def _plans(self, work: Workload, lanes: int) -> Iterator[Plan]:
        settings = self.settings
        sizes = [settings.row_tokens] if settings.row_tokens else ROW_TOKENS[self.device]
        # Lanes would draw dropout from one stream in no fixed order, and each needs its own gradients.
        if lanes > 1 and self.processes == 1 and not (settings.full or settings.dropout):
            yield self._planned(work, sizes[0], lanes, recompute=False)
        for recompute in (False, True):
            yield from (self._planned(work, size, 1, recompute) for size in sizes)

    def _planned(self, work: Workload, row_tokens: int, lanes: int, recompute: bool) -> Plan:
        settings, config = self.settings, self.config.get_text_config()
        adapted = [each for each in self.linear if not settings.targets or each[0] in settings.targets]
        trained = (
            self.size.parameters
            if settings.full
            else settings.rank * sum(inputs + outputs for _, inputs, outputs in adapted)
        )
        # fp32 gradients and two moments. An adapter adds itself, and each lane a sum and a row's gradient.
        state = 4 * trained * ((3 if settings.full else 4) + 2 * (lanes - 1)) / self._shards
        if self.processes > 1 and not settings.shard:
            # Replicas exchange their gradients through a second copy.
            state += 4 * trained
        longest = work.longest if self.fast else work.longest + work.repeated
        # A small batch does not fill its rows.
        tokens = max(longest, min(row_tokens, work.batch / lanes if self.fast else math.inf))
        layers, size = config.num_hidden_layers, self.dtype.itemsize
        per_layer = tokens * (self._activations() * size + self._attention(work))
        between_layers = tokens * config.hidden_size * (4 if settings.full else size)
        activations = layers * between_layers + per_layer if recompute else layers * per_layer
        logits = work.scored * tokens / longest * config.vocab_size
        if self.fast:
            logits = min(logits, logits_per_chunk(self.device))
        # The logits, their softmax and its gradient, each in fp32.
        passes = lanes * (FRAGMENTATION * (activations + per_layer) + 3 * 4 * logits)
        peak = RUNTIME + self.weights + state + self._copies(trained, recompute) + passes
        return Plan(row_tokens, lanes, recompute, int(peak))

    def _copies(self, trained: int, recompute: bool) -> float:
        """The bytes of weights that are held a second time, in another format or undivided."""
        config, full, size = self.config.get_text_config(), self.settings.full, self.dtype.itemsize
        layer, outside = (
            self._linear_weights / config.num_hidden_layers,
            self.size.parameters - self._linear_weights,
        )
        copies = 0.0
        if size < 4:
            # Each weight that trains is cast to 16 bits for a pass, and kept for the backward pass.
            one_layer = trained / config.num_hidden_layers + (
                config.vocab_size * config.hidden_size if full else 0
            )
            copies += size * (one_layer if recompute else trained)
        if self.settings.shard:
            # Two layers are gathered at a time, beside what lies outside the layers, with their gradients.
            copies += (2 * layer + outside) * (8 if full else size)
        return copies

    def _activations(self) -> float:
        """The numbers that one layer keeps of one token for the backward pass, but for attention's own."""
        size, width = self.size, int(self.config.get_text_config().hidden_size)
        if not (self.fast and is_fused(self.config)):
            return (14 + 3 * size.experts_per_token) * width + 5 * size.inner_width
        kept = 2 * width + 2 * size.query_width + 3 * size.inner_width
        if self.settings.full:
            kept += 2 * width
        return kept + (2 * size.key_width if self.device == "cpu" else 2 * width + 2 * size.query_width)

    def _attention(self, work: Workload) -> float:
        """The bytes that one layer's attention keeps of one token."""
        heads, size = self.size.heads, self.dtype.itemsize
        # Short examples share a block of queries, and each query is scored against all the block's keys.
        block = QUERIES_PER_BLOCK if self.device == "cpu" else QUERIES_PER_GPU_BLOCK
        keys = max(work.longest, block if self.fast else 0)
        if self.explicit_attention:
            # Every score, and its probability in fp32 and in the format of the values.
            return heads * keys * (4 + 2 * size)
        if self.device == "mps":
            # torch has no fused backward pass there, and keeps every probability in fp32.
            return 4 * (heads * keys + 3 * self.size.query_width)
        if self.device == "cpu" and self.fast and work.longest <= causal.LONGEST:
            return size * heads * (work.longest + causal.QUERIES_PER_BLOCK) / 2
        return size * self.size.query_width if self.device == "cpu" else 0
