"""The training of test_families.py, for one process or, as a script, for torchrun."""

import gc
import json
import sys
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import tiny
from emulated_gpu import emulated

import preceptor
from preceptor import TrainSettings
from preceptor.model.weights import Placement
from preceptor.train import distributed

FAMILIES = [
    "llama", "mistral", "smollm3", "qwen3", "qwen3_5", "qwen3_moe", "gemma3", "gemma4", "mistral3", "phi3",
    "gpt_oss", "granite", "lfm2", "olmo3",
]  # fmt: skip
# By name: the model, the settings, and whether a GPU's rules hold.
JOBS = {
    **{family: (family, {}, False) for family in FAMILIES},
    "tower": ("gemma3", {"full": True}, False),
    "sharded tower from bf16 files": ("gemma3-bf16", {"full": True, "shard": True}, False),
    "sharded experts": ("qwen3_moe", {"shard": True}, False),
    "sharded long and short": ("phi3", {"shard": True}, False),
    "sharded off the fast path": ("lfm2", {"shard": True}, False),
    "sharded as on a gpu": ("llama", {"shard": True}, True),
    "sharded in full as on a gpu": ("qwen3", {"full": True, "shard": True}, True),
}
# Five examples in batches of four: the last batch leaves one of two processes with nothing to do.
COMMON = {"batch_size": 4, "max_steps": 3, "lr": 3e-3, "row_tokens": 40, "validation": 2}


def train(folder, name, out, **changes):
    model, settings, on_gpu = JOBS[name]
    with emulated() if on_gpu else nullcontext():
        preceptor.sft(tiny.chats(7), folder / model, out, TrainSettings(**{**COMMON, **settings, **changes}))


def train_together(folder, name):
    """Also keeps the most numbers that were ever placed on the device undivided."""
    waiting, most, place, divide = [], [0], Placement.__call__, distributed.fully_shard

    def placing(placement, module):
        place(placement, module)
        waiting.append(
            sum(each.numel() for each in module.parameters() if not isinstance(each, distributed.DTensor))
        )
        most[0] = max(most[0], sum(waiting))

    def dividing(module, **options):
        waiting.clear()
        divide(module, **options)

    with patch.object(Placement, "__call__", placing), patch.object(distributed, "fully_shard", dividing):
        train(folder, name, folder / "two" / name)
    if distributed.Processes.current().is_main:
        (folder / "two" / f"{name}.json").write_text(json.dumps({"undivided": most[0]}))


if __name__ == "__main__":
    gc.freeze()
    for name in JOBS:
        train_together(Path(sys.argv[1]), name)
