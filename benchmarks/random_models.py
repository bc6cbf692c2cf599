"""Random weights and tokens: in the shape of Llama-3-8B on a GPU, and otherwise of a toy."""

import gc
import random
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
import transformers

from preceptor import TrainSettings
from preceptor.core.runs import claim_or_scratch
from preceptor.model.adapters import add_adapter
from preceptor.model.architecture import linear_layers
from preceptor.model.checks import choose_path
from preceptor.model.hardware import Hardware
from preceptor.model.loading import Model
from preceptor.model.packed_weights import Product, pack_weights
from preceptor.model.packing import Span
from preceptor.model.quantized import stored_as
from preceptor.model.score import Scorer
from preceptor.model.source import ModelSource
from preceptor.train.loop import Trainer
from preceptor.train.memory import Workload
from preceptor.train.objectives import Example, Objective

KEYS = (
    "vocab_size",
    "hidden_size",
    "intermediate_size",
    "num_hidden_layers",
    "num_attention_heads",
    "num_key_value_heads",
)
LLAMA_8B = dict(zip(KEYS, (128256, 4096, 14336, 32, 32, 8), strict=True))
TOY = dict(zip(KEYS, (256, 64, 128, 2, 4, 2), strict=True))
ON_GPU = torch.cuda.is_available()
HARDWARE = Hardware(torch.device("cuda:0" if ON_GPU else "cpu"))
SHAPE, LENGTH = (LLAMA_8B, 2048) if ON_GPU else (TOY, 128)
RANK, BATCH, GB = 16, 8, 10**9


@dataclass(frozen=True)
class Card(Hardware):
    """This GPU, planned for as if it had less memory."""

    gigabytes: float = 80

    def usable_memory(self, processes: int = 1) -> int:
        return min(super().usable_memory(processes), int(self.gigabytes * GB))


def random_network(shape: dict[str, int] = SHAPE, quantize: bool = False) -> Any:
    gc.collect()
    torch.manual_seed(0)
    config = transformers.LlamaConfig(**shape, max_position_embeddings=8192, tie_word_embeddings=False)
    with HARDWARE.device:
        network = transformers.AutoModelForCausalLM.from_config(config, dtype=HARDWARE.dtype(config))
    if quantize:
        for name in [name for name, _ in linear_layers(network)]:
            rounded = stored_as(network.get_submodule(name), "nf4", HARDWARE.device, network.dtype)
            network.set_submodule(name, rounded)
    return network.eval().requires_grad_(False)


def random_model(
    gigabytes: float = 80, quantize: bool = False, shape: dict[str, int] = SHAPE, frozen: bool = False
) -> Model:
    hardware = Card(HARDWARE.device, gigabytes)
    network = random_network(shape, quantize)
    if frozen:
        pack_weights(network, {}, Product, hardware.device, network.dtype)
    scorer = Scorer(network, hardware.device, network.dtype)
    choose_path(scorer)
    assert scorer.fast
    if ON_GPU:
        torch.cuda.empty_cache()
        torch.cuda.reset_peak_memory_stats()
    return Model(ModelSource("random", None, quantize=quantize), network.config, scorer, None, hardware, {})


def examples(count: int, prompt: tuple[int, int], answer: tuple[int, int], answers: int) -> list[Example]:
    draw = random.Random(0)

    def tokens(lengths: tuple[int, int]) -> tuple[int, ...]:
        return tuple(draw.choices(range(TOY["vocab_size"]), k=draw.randint(*lengths)))

    prefixes = [tokens(prompt) for _ in range(count)]
    groups = [tuple(Span(prefix, tokens(answer)) for _ in range(answers)) for prefix in prefixes]
    return [Example(spans, len(spans[0].continuation)) for spans in groups]


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    if ON_GPU:
        torch.cuda.synchronize()
    return time.perf_counter() - started


def train(model: Model, objective: Objective, data: list[Example]) -> tuple[float, list[float]]:
    """The seconds, with the reference pass if the examples are pairs, and each step's loss."""
    add_adapter(model.network, [], RANK, 2 * RANK, 0)
    with claim_or_scratch(None, "benchmark", {}) as run:
        settings = TrainSettings(batch_size=BATCH, lr=1e-5)
        trainer = Trainer(model, objective, settings, run, Workload.of(data, settings))
        assert model.scorer.fast
        paired = len(data[0].spans) == 2
        seconds = timed(lambda: trainer.fit(trainer.with_reference(data) if paired else data, [], "Training"))
    return seconds, [line.loss for line in trainer.position.metrics]
