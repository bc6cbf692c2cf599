"""How much memory training takes, from a model's shape alone, and the way to train that fits."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import nn
from transformers.pytorch_utils import Conv1D

from preceptor.model import causal
from preceptor.model.block import is_fused
from preceptor.model.hardware import GIB, Size
from preceptor.model.score import logits_per_chunk
from preceptor.train.settings import TrainSettings

# Four bits, and a 32-bit scale for every 64 weights.
BYTES_PER_NF4 = 0.5625
# Python and its libraries on a CPU; the context and the kernels' workspace on a GPU.
RUNTIME = int(0.6 * GIB)
# The allocator cannot reuse every gap between activations.
FRAGMENTATION = 1.15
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


@dataclass(frozen=True)
class Footprint:
    config: Any
    # The name, inputs and outputs of each linear layer but the last.
    linear: list[tuple[str, int, int]]
    other_weights: int
    device: str
    dtype: torch.dtype
    settings: TrainSettings
    processes: int = 1

    @classmethod
    def of(
        cls, network: Any, device: str, dtype: torch.dtype, settings: TrainSettings, processes: int
    ) -> "Footprint":
        """The network need not have weights: one on the meta device will do."""
        output, linear, counted = network.get_output_embeddings(), [], set()
        for name, layer in network.named_modules():
            if isinstance(layer, nn.Linear | Conv1D) and layer is not output and ".lora_" not in name:
                shape = (
                    (layer.nx, layer.nf)
                    if isinstance(layer, Conv1D)
                    else (layer.in_features, layer.out_features)
                )
                linear.append((name.removesuffix(".base_layer").rpartition(".")[2], *shape))
                counted.add(id(layer.weight))
        others = sum(
            weight.numel()
            for name, weight in network.named_parameters()
            if id(weight) not in counted and ".lora_" not in name
        )
        return cls(network.config.get_text_config(), linear, others, device, dtype, settings, processes)

    @property
    def weights(self) -> int:
        size = 4 if self.settings.full else self.dtype.itemsize
        stored = self._linear_weights * (BYTES_PER_NF4 if self.settings.quantize else size)
        return int((stored + self.other_weights * size) / self._shards)

    @property
    def loading(self) -> int:
        """A CPU maps the stored weights while it converts them, and lets them go if memory is short."""
        stored = getattr(self.config, "dtype", None) or torch.float32
        converts = self.settings.quantize or stored != (torch.float32 if self.settings.full else self.dtype)
        mapped = stored.itemsize * (self._linear_weights + self.other_weights)
        return RUNTIME + self.weights + (mapped if converts and self.device == "cpu" else 0)

    def plan(self, work: Workload, memory: int, lanes: int = 1) -> Plan:
        """The fastest way that fits in `memory`, or else the one that needs least."""
        plans = list(self._plans(work, lanes))
        return next((plan for plan in plans if plan.peak <= memory), plans[-1])

    def remedy(self, work: Workload, memory: int) -> str | None:
        """The mildest change of settings under which training would fit."""
        changes: list[tuple[str, dict[str, Any]]] = [
            ("LoRA, in place of --full", {"full": False}),
            ("--quantize" + ", in place of --full" * self.settings.full, {"full": False, "quantize": True}),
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
        settings, config, size = self.settings, self.config, self.dtype.itemsize
        adapted = [each for each in self.linear if not settings.targets or each[0] in settings.targets]
        trained = (
            self._linear_weights + self.other_weights
            if settings.full
            else settings.rank * sum(inputs + outputs for _, inputs, outputs in adapted)
        )
        # fp32 gradients and two moments. An adapter adds itself, and each lane a sum and a row's gradient.
        state = 4 * trained * (3 + (not settings.full) + 2 * (lanes - 1)) / self._shards
        # A small batch does not fill its rows.
        tokens = min(max(row_tokens, work.longest), max(work.batch, work.longest) / lanes)
        layers = config.num_hidden_layers
        per_layer = tokens * self._activations(work) * size
        activations = (
            layers * tokens * config.hidden_size * size + per_layer if recompute else layers * per_layer
        )
        scored = work.scored * tokens / work.longest
        # The logits, their softmax and its gradient.
        logits = 3 * 4 * min(scored * config.vocab_size, logits_per_chunk(self.device))
        # Mixed precision keeps a 16-bit copy of each weight that trains.
        copies = size * trained * (settings.full and size < 4 and not recompute)
        peak = self.weights + state + copies + lanes * (FRAGMENTATION * (activations + per_layer) + logits)
        return Plan(row_tokens, lanes, recompute, RUNTIME + int(peak))

    def _activations(self, work: Workload) -> float:
        """The numbers that one layer keeps of one token for the backward pass."""
        size, width = Size.of(self.config), self.config.hidden_size
        if not is_fused(self.config):
            return float(14 * width + 5 * size.inner_width)
        kept = 2 * width + 2 * size.query_width + 3 * size.inner_width + 2 * width * self.settings.full
        if self.device != "cpu":
            return float(kept + 2 * width + 2 * size.query_width)
        chances = (
            self.config.num_attention_heads
            * (min(work.longest, causal.LONGEST) + causal.QUERIES_PER_BLOCK)
            / 2
        )
        return float(
            kept + 2 * size.key_width + (chances if work.longest <= causal.LONGEST else size.query_width)
        )
