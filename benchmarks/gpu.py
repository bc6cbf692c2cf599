"""Speed and memory on one GPU, with random weights in the shape of Llama-3-8B. Nothing is downloaded.

    PYTHONPATH=src python benchmarks/gpu.py

Without a GPU the same code runs on a toy shape, which shows only that it works.
"""

import gc
import random
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import peft
import torch
import transformers

from preceptor import TrainSettings
from preceptor.core.replies import Decoding
from preceptor.core.runs import claim_or_scratch
from preceptor.model.adapters import add_adapter
from preceptor.model.architecture import linear_layers
from preceptor.model.checks import choose_path
from preceptor.model.generation import generate
from preceptor.model.hardware import Hardware
from preceptor.model.loading import Model
from preceptor.model.packing import Span
from preceptor.model.quantized import stored_as
from preceptor.model.sampling import Generation
from preceptor.model.score import Scorer
from preceptor.model.source import ModelSource
from preceptor.train.loop import Trainer
from preceptor.train.memory import Workload
from preceptor.train.methods.dpo import preference
from preceptor.train.objectives import Example, Objective, likelihood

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
SHAPE, LENGTH, PAIRS = (LLAMA_8B, 2048, 32) if ON_GPU else (TOY, 128, 8)
RANK, BATCH, BETA, GB = 16, 8, 0.1, 10**9


@dataclass(frozen=True)
class Card(Hardware):
    """This GPU, planned for as if it had less memory."""

    gigabytes: float = 80

    def usable_memory(self, processes: int = 1) -> int:
        return min(super().usable_memory(processes), int(self.gigabytes * GB))


def random_network(hardware: Hardware, shape: dict[str, int], quantize: bool = False) -> Any:
    gc.collect()
    torch.manual_seed(0)
    config = transformers.LlamaConfig(**shape, max_position_embeddings=8192, tie_word_embeddings=False)
    with hardware.device:
        network = transformers.AutoModelForCausalLM.from_config(config, dtype=hardware.dtype(config))
    if quantize:
        for name in [name for name, _ in linear_layers(network)]:
            rounded = stored_as(network.get_submodule(name), "nf4", hardware.device, network.dtype)
            network.set_submodule(name, rounded)
    return network.eval().requires_grad_(False)


def random_model(gigabytes: float = 80, quantize: bool = False, shape: dict[str, int] = SHAPE) -> Model:
    hardware = Card(torch.device("cuda:0" if ON_GPU else "cpu"), gigabytes)
    network = random_network(hardware, shape, quantize)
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


def peak_gigabytes() -> float:
    return torch.cuda.max_memory_reserved() / GB if ON_GPU else 0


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


def plain_dpo(pairs: list[Example], at_once: int) -> float:
    """Padded batches through transformers and peft, with the adapter switched off for the reference."""
    hardware = Hardware(torch.device("cuda:0" if ON_GPU else "cpu"))
    lora = peft.LoraConfig(r=RANK, lora_alpha=2 * RANK, target_modules="all-linear")
    network = peft.get_peft_model(random_network(hardware, SHAPE), lora)
    optimizer = torch.optim.AdamW(
        [each for each in network.parameters() if each.requires_grad], 1e-5, fused=True
    )

    def log_probs(spans: list[Span]) -> torch.Tensor:
        rows = [torch.tensor(span.prefix + span.continuation) for span in spans]
        tokens = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True).to(hardware.device)
        with torch.autocast(hardware.device.type, network.dtype, enabled=ON_GPU):
            logits = network(input_ids=tokens[:, :-1], use_cache=False).logits
        each = -torch.nn.functional.cross_entropy(
            logits.flatten(0, 1).float(), tokens[:, 1:].flatten(), reduction="none"
        )
        return torch.stack(
            [
                own[len(span.prefix) - 1 : len(span) - 1].sum()
                for own, span in zip(each.view(len(spans), -1), spans, strict=True)
            ]
        )

    def epoch() -> None:
        for start in range(0, len(pairs), at_once):
            spans = [span for pair in pairs[start : start + at_once] for span in pair.spans]
            with torch.no_grad(), network.disable_adapter():
                reference = log_probs(spans)
            chosen, rejected = (BETA * (log_probs(spans) - reference)).view(-1, 2).unbind(1)
            (torch.nn.functional.softplus(rejected - chosen).sum() / BATCH).backward()
            if (start + at_once) % BATCH == 0:
                optimizer.step()
                optimizer.zero_grad()

    return timed(epoch)


def dpo_speed() -> tuple[float, float]:
    """Preceptor's seconds and the peer's best, on pairs with PubMedQA's lengths."""
    pairs = examples(PAIRS, (LENGTH // 10, LENGTH // 4), (LENGTH // 64, LENGTH // 28), 2)
    objective = partial(preference, beta=BETA, nll_weight=0)
    train(random_model(), objective, pairs[:BATCH])
    ours, theirs = train(random_model(), objective, pairs)[0], []
    for at_once in (1, 2, 4):
        try:
            theirs.append(plain_dpo(pairs, at_once))
        except torch.OutOfMemoryError:
            break
    return ours, min(theirs)


def training_memory(gigabytes: float, quantize: bool) -> tuple[float, list[float]]:
    """The peak over two steps on examples of 2,048 tokens, half of them scored, and the losses."""
    half = (LENGTH // 2, LENGTH // 2)
    _, losses = train(random_model(gigabytes, quantize), likelihood, examples(2 * BATCH, half, half, 1))
    return peak_gigabytes(), losses


def serving_memory() -> tuple[float, int]:
    """The peak while a 4-bit model answers eight long prompts at once, and the tokens that it wrote."""
    scorer, prompts = random_model(16, quantize=True).scorer, examples(8, (LENGTH - 32,) * 2, (1, 1), 1)
    jobs = [Generation(index, each.spans[0].prefix, 32, Decoding(32)) for index, each in enumerate(prompts)]
    written = sum(len(job.written) for job in generate(scorer, jobs, 8 * LENGTH))
    return peak_gigabytes(), written


def main() -> None:
    print(
        torch.cuda.get_device_name()
        if ON_GPU
        else "No GPU: a toy shape on the CPU, whose figures mean nothing."
    )
    ours, theirs = dpo_speed()
    print(
        f"DPO on {PAIRS} pairs: Preceptor {ours:.1f} s; "
        f"transformers and peft {theirs:.1f} s; {theirs / ours:.2f}x"
    )
    print(f"LoRA at {LENGTH} tokens, planned for 40 GB: peak {training_memory(40, False)[0]:.1f} GB")
    print(f"QLoRA at {LENGTH} tokens, planned for 16 GB: peak {training_memory(16, True)[0]:.1f} GB")
    print(f"4-bit serving of 8 requests: peak {serving_memory()[0]:.1f} GB")


if __name__ == "__main__":
    main()
