import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import distributed_jobs
import pytest
import tiny
import torch
from safetensors.torch import load_file

from preceptor.core.files import read_json, read_jsonl

pytestmark = pytest.mark.xdist_group("processes")


@pytest.fixture(scope="module")
def trained(tmp_path_factory, base):
    folder = tmp_path_factory.mktemp("processes")
    tiny.write_jsonl(folder / "notes.jsonl", [{"text": f"{n} mg daily"} for n in range(24)])
    distributed_jobs.run_all(folder, base, "alone")
    distributed_jobs.torchrun(distributed_jobs.__file__, folder, base)
    return folder


def weights(run):
    return load_file(next(Path(run).glob("*model.safetensors")))


@pytest.mark.parametrize("mode", ["replicated", "sharded"])
@pytest.mark.parametrize("command", ["pretrain", "sft", "dpo", "kto"])
def test_two_processes_give_the_gradients_of_one_through_a_stop_and_a_resume(trained, mode, command):
    record = read_json(trained / f"{mode}-{command}/run.json")
    assert record["processes"] == 2
    assert record["weights_per_process"] == pytest.approx(0.5 if mode == "sharded" else 1, abs=0.01)
    steps = [
        [load_file(trained / f"{name}-{command}-{step}") for name in (mode, "alone")] for step in range(3)
    ]
    assert [ours["examples"] for ours, _ in steps] == [4, 1, 4]
    for ours, expected in steps:
        torch.testing.assert_close(ours, expected, atol=2e-5, rtol=1e-3)
    torch.testing.assert_close(
        *(weights(trained / f"{name}-{command}") for name in (mode, "alone")), atol=2e-5, rtol=0
    )
    ours, expected = (
        [line["loss"] for line in read_jsonl(trained / f"{name}-{command}/metrics.jsonl")]
        for name in (mode, "alone")
    )
    assert ours == pytest.approx(expected, abs=1e-4)


def test_processes_stop_on_a_signal_and_another_number_of_them_resumes(cli, base, tmp_path):
    data = tiny.write_jsonl(tmp_path / "chats.jsonl", [each.to_json() for each in tiny.chats().records])
    command = ["sft", data, "--model", base, "--max-steps", "60", "--out"]
    started = subprocess.Popen(
        [
            sys.executable,
            "-m",
            "preceptor",
            *command,
            tmp_path / "two",
            "--processes",
            "2",
            "--shard",
            "--json",
        ],
        stdout=subprocess.PIPE,
    )
    while started.poll() is None and len(read_jsonl(tmp_path / "two/metrics.jsonl")) < 2:
        time.sleep(0.02)
    started.send_signal(signal.SIGTERM)
    assert "Stopped" in json.loads(started.communicate(timeout=60)[0])["error"]
    assert (tmp_path / "two/unfinished/checkpoint.safetensors").exists()
    assert cli(*command, tmp_path / "two")["steps"] == cli(*command, tmp_path / "one")["steps"] == 60
    torch.testing.assert_close(weights(tmp_path / "two"), weights(tmp_path / "one"), atol=1e-4, rtol=0)


def test_a_mistake_inside_a_process_is_still_a_message(cli, base, tmp_path):
    arguments = ("sft", "sample", "--model", base, "--out", tmp_path / "run")
    assert "--processes" in cli(*arguments, "--shard", code=2)["error"]
    assert "--max-length" in cli(*arguments, "--processes", 2, "--max-length", 2, code=2)["error"]
