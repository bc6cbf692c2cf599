"""The jobs of test_processes.py, for one process or, as a script, for torchrun."""

import gc
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import servers
import tiny
import torch
from safetensors.torch import save_file

import preceptor
from preceptor import DpoSettings, KtoSettings, PretrainSettings, TrainSettings
from preceptor.train.distributed import whole
from preceptor.train.loop import Trainer

# Five examples in batches of four: the last batch leaves one of two processes with nothing to do.
COMMON = {
    "batch_size": 4,
    "max_steps": 3,
    "max_grad_norm": 0,
    "row_tokens": 40,
    "validation": 3,
    "save_every": 1,
}


def jobs(folder, model, shard):
    options = {**COMMON, "shard": shard}
    pretraining = PretrainSettings(**options, max_length=36, full=True)
    chats = tiny.chats(8)
    marked = [replace(chat, desirable=n % 2 == 0) for n, chat in enumerate(chats.records)]
    patient = KtoSettings(**options, validate_every=1, patience=5)
    return {
        "pretrain": lambda out: preceptor.pretrain([folder / "notes.jsonl"], model, out, pretraining),
        "sft": lambda out: preceptor.sft(tiny.chats(8), model, out, TrainSettings(**options)),
        "dpo": lambda out: preceptor.dpo(tiny.preferences(8), model, out, DpoSettings(**options)),
        "kto": lambda out: preceptor.kto(chats.having(marked), model, out, patient),
    }


def run_all(folder, model, name, shard=False, interrupt=False):
    """Keeps every step's gradients. With `interrupt`, each job stops after two steps and resumes."""
    accumulate = Trainer.accumulate
    for command, job in jobs(folder, model, shard).items():
        stops = [2] * interrupt

        def recording(trainer, batch, drift, command=command, stops=stops):
            step = trainer.position.step
            if step in stops:
                stops.clear()
                raise KeyboardInterrupt
            figures = accumulate(trainer, batch, drift)
            gradients = {key: whole(weight.grad).clone() for key, weight in trainer.weights.items()}
            if trainer.processes.is_main:
                save_file(
                    {**gradients, "examples": torch.tensor(len(batch))}, folder / f"{name}-{command}-{step}"
                )
            return figures

        with patch.object(Trainer, "accumulate", recording):
            try:
                job(folder / f"{name}-{command}")
            except KeyboardInterrupt:
                job(folder / f"{name}-{command}")


def torchrun(script, *arguments):
    """The script on two processes, which meet on loopback."""
    port = servers.free_port()
    command = [sys.executable, "-m", "torch.distributed.run", "--nproc_per_node=2", "--master_addr=127.0.0.1"]
    environment = {**os.environ, "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    subprocess.run(
        [*command, f"--master_port={port}", script, *arguments], check=True, timeout=400, env=environment
    )


if __name__ == "__main__":
    gc.freeze()
    for name in ("replicated", "sharded"):
        run_all(Path(sys.argv[1]), sys.argv[2], name, shard=name == "sharded", interrupt=True)
