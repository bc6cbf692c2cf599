"""Times SFT and DPO beside TRL on the same PubMedQA examples, each in a process of its own.

    PRECEPTOR_DATA=FOLDER python benchmarks/training.py

TRL runs at its fastest setting on a CPU: one example at a time, no gradient checkpointing, and bf16 weights
where the CPU has that format. Both sides train LoRA of rank 16 on all linear layers and step every 8
examples. The clocks leave out loading and saving, and include DPO's reference pass. The floor is the needed
arithmetic at the best matmul rate that this process reaches just before and after Preceptor's turn.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

from preceptor.data.load import load_data
from preceptor.data.records import Chat, Dataset, Preference
from preceptor.data.settings import DataSettings, Purpose

BATCH, RANK, RATE = 8, 16, 1e-4


def examples(count: int, stage: str) -> Dataset:
    """A rejected answer is the next question's answer, which has a realistic length."""
    dataset = load_data("pubmedqa", DataSettings(limit=count), Purpose.TRAIN)
    chats = dataset.of(Chat, "The benchmark")
    pairs = [
        Preference(id=chat.id, prompt=chat.prompt, chosen=chat.messages[-1:], rejected=other.messages[-1:])
        for chat, other in zip(chats, [*chats[1:], chats[0]], strict=True)
    ]
    return dataset.having(pairs) if stage == "dpo" else dataset


def number_format() -> Any:
    import torch

    from preceptor.model.devices import cpu_has_bf16

    return torch.bfloat16 if cpu_has_bf16() else torch.float32


def time_preceptor(stage: str, dataset: Dataset, model: str, out: Path) -> float:
    import preceptor
    from preceptor import DpoSettings, TrainSettings

    shared = {"batch_size": BATCH, "rank": RANK, "lr": RATE, "validation": 0}
    if stage == "sft":
        return float(preceptor.sft(dataset, model, out, TrainSettings(**shared))["seconds"])
    return float(preceptor.dpo(dataset, model, out, DpoSettings(**shared, loss="sigmoid"))["seconds"])


def time_trl(stage: str, dataset: Dataset, model: str, out: Path) -> float:
    import datasets
    import peft
    import torch
    import transformers
    import trl

    if stage == "sft":
        rows = [{"prompt": chat.prompt, "completion": chat.messages[-1:]} for chat in dataset.of(Chat, stage)]
    else:
        rows = [
            {"prompt": p.prompt, "chosen": p.chosen, "rejected": p.rejected}
            for p in dataset.of(Preference, stage)
        ]
    kind, config = (trl.SFTTrainer, trl.SFTConfig) if stage == "sft" else (trl.DPOTrainer, trl.DPOConfig)
    trainer = kind(
        model=transformers.AutoModelForCausalLM.from_pretrained(model, dtype=number_format()),
        train_dataset=datasets.Dataset.from_list(rows),
        peft_config=peft.LoraConfig(r=RANK, lora_alpha=2 * RANK, target_modules="all-linear"),
        args=config(
            output_dir=str(out),
            num_train_epochs=1,
            per_device_train_batch_size=1,
            gradient_accumulation_steps=BATCH,
            gradient_checkpointing=False,
            learning_rate=RATE,
            max_length=2048,
            bf16=number_format() == torch.bfloat16,
            use_cpu=True,
            save_strategy="no",
            report_to="none",
        ),
    )
    started = time.perf_counter()
    trainer.train()
    return time.perf_counter() - started


def needed_flops(stage: str, dataset: Dataset, model: str) -> float:
    """Shared prefixes once, the visible half of attention, and the last layer's tail on scored tokens."""
    import transformers

    from preceptor.model.architecture import Size
    from preceptor.model.loading import read_renderer
    from preceptor.model.packing import pack
    from preceptor.model.source import find_model
    from preceptor.train.examples import fitting_examples
    from preceptor.train.methods import method_named

    config = transformers.AutoConfig.from_pretrained(model)
    size, width, layers = Size.of(config), config.hidden_size, config.num_hidden_layers
    keys = 2 * width * size.key_width
    others = 2 * width * size.query_width + 3 * width * size.inner_width
    adapters = RANK * (7 * width + 2 * size.query_width + 2 * size.key_width + 3 * size.inner_width)
    found, *_ = fitting_examples(method_named(stage)(), dataset, read_renderer(find_model(model)), 2048)
    total = 0.0
    for start in range(0, len(found), BATCH):
        spans = [span for example in found[start : start + BATCH] for span in example.spans]
        row, scored = pack([span.inputs for span in spans]), sum(len(span.continuation) for span in spans)
        tokens = (layers - 1) * len(row.tokens) + scored
        linear = 2 * (layers * len(row.tokens) * keys + tokens * others + scored * width * config.vocab_size)
        attention = 4 * size.query_width * (layers - 1) * sum(position + 1 for position in row.positions)
        # A frozen layer's backward pass is one product, and attention's or an adapter's is two.
        total += 2 * linear + 3 * attention + 6 * adapters * tokens
        if stage == "dpo":
            total += linear + attention
    return total


def matmul_rate() -> float:
    import torch

    from preceptor.model.matmul import product

    rates = []
    for rows, inner, columns in ((1200, 576, 1536), (2000, 2000, 2000), (2048, 2048, 2048)) * 6:
        left, right = (torch.randn(shape).to(number_format()) for shape in ((rows, inner), (inner, columns)))
        for multiply in (partial(torch.mm, out=left @ right), product, product):
            started = time.perf_counter()
            multiply(left, right)
            rates.append(2 * rows * inner * columns / (time.perf_counter() - started))
    return max(rates)


def peak_gib() -> float:
    """Linux only. getrusage would count the peak of the process that started this one."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 2**20


def measure(tool: str, stage: str, options: argparse.Namespace) -> dict[str, float]:
    command = [
        sys.executable,
        __file__,
        "--model",
        options.model,
        "--examples",
        str(options.examples),
        "--only",
        tool,
        stage,
    ]
    done = subprocess.run(
        command, capture_output=True, text=True, check=False, env={**os.environ, "PRECEPTOR_DEVICE": "cpu"}
    )
    if done.returncode:
        sys.exit(done.stderr)
    return dict(json.loads(done.stdout.splitlines()[-1]))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--examples", type=int, default=24)
    parser.add_argument("--only", nargs=2, metavar=("TOOL", "STAGE"), help="measure one side in this process")
    options = parser.parse_args()
    if options.only:
        tool, stage = options.only
        with tempfile.TemporaryDirectory() as scratch:
            timed = time_trl if tool == "trl" else time_preceptor
            seconds = timed(stage, examples(options.examples, stage), options.model, Path(scratch))
        peak = peak_gib()
        print(json.dumps({"seconds": seconds / options.examples, "gib": peak}))
        return
    print(f"{options.model}, {options.examples} examples; seconds per example, and peak resident memory")
    for stage in ("sft", "dpo"):
        before, ours, after = matmul_rate(), measure("preceptor", stage, options), matmul_rate()
        theirs, rate = measure("trl", stage, options), max(before, after)
        floor = (
            needed_flops(stage, examples(options.examples, stage), options.model) / rate / options.examples
        )
        print(
            f"{stage}: Preceptor {ours['seconds']:.2f} s, {ours['gib']:.2f} GiB; "
            f"TRL {theirs['seconds']:.2f} s, {theirs['gib']:.2f} GiB; "
            f"{theirs['seconds'] / ours['seconds']:.2f}x in {ours['gib'] / theirs['gib']:.0%} of the memory; "
            f"floor {floor:.2f} s at {rate / 1e9:.0f} GFLOP/s, of which {floor / ours['seconds']:.0%} is "
            f"reached",
            flush=True,
        )


if __name__ == "__main__":
    main()
