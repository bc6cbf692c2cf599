"""However a long command is broken off, repeating it gives what an unbroken one gives."""

import json
import random
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import tiny
import torch
from safetensors.torch import load_file

pytestmark = pytest.mark.xdist_group("interruptions")
RECIPE = """
data: sample
split: {train: 8, pair: 4, test: 4}
stages:
  - sft: {max_steps: 4, batch_size: 2, save_every: 1, lr: 0.01, dropout: 0.1}
  - pairs: {max_new_tokens: 4}
  - dpo: {max_steps: 3, batch_size: 2, save_every: 2}
  - eval: {max_new_tokens: 4, model: [sft, dpo]}
"""
# Each command, and the seeded kills that it gets.
COMMANDS = {
    "run": ("run RECIPE --model BASE --out out", 9),
    "sft": ("sft sample --limit 6 --model BASE --out out --full --max-steps 4 --save-every 1", 4),
    "pretrain": (
        "pretrain sample-documents --model BASE --out out --max-length 32 --max-steps 4 --save-every 2",
        4,
    ),
    "curate": ("curate sample-documents sample --out out --workers 1", 5),
    "generate": (
        "generate sample --limit 6 --model BASE --out out/answers.jsonl --max-new-tokens 6 --temperature 1",
        3,
    ),
    "eval": ("eval EXAM sample-documents --limit 10 --model BASE --out out", 3),
    "audit": ("audit BASE --data sample --limit 4 --out out", 2),
    "export": ("export BASE --out out", 2),
    "study": ("study create sample --limit 4 --arm BASE --arm reference --max-new-tokens 4 --out out", 3),
    "triage": ("triage eval triage-sample --limit 2 --model BASE --deciders zero-shot --out out", 2),
}


@pytest.fixture(scope="module")
def commands(base, tmp_path_factory):
    """Runs one command in `folder` for each fault, all at once, and gives their outcomes."""
    inputs = tmp_path_factory.mktemp("inputs")
    (inputs / "recipe.yaml").write_text(RECIPE)
    exam = [
        {"question": f"Which is {n}?", "options": ["x", "y", "z"], "answer": "ABC"[n % 3]} for n in range(10)
    ]
    names = {
        "BASE": base,
        "RECIPE": inputs / "recipe.yaml",
        "EXAM": tiny.write_jsonl(inputs / "exam.jsonl", exam),
    }
    script = Path(tiny.__file__).with_name("faults.py")
    with subprocess.Popen(
        [sys.executable, script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as warm:

        def run(name, folder, *faults):
            folder.mkdir(exist_ok=True)
            command = [str(names.get(word, word)) for word in COMMANDS[name][0].split()]
            requests = [{"command": command, "folder": str(folder), **fault} for fault in faults]
            print(json.dumps(requests), file=warm.stdin, flush=True)
            return json.loads(warm.stdout.readline())

        yield run
        warm.stdin.close()


def mapped(value, number=float):
    """Without its times, and with `number` applied to every fraction."""
    if isinstance(value, dict):
        return {key: mapped(each, number) for key, each in value.items() if key != "seconds"}
    if isinstance(value, list):
        return [mapped(each, number) for each in value]
    return number(value) if isinstance(value, float) else value


def nearly(value):
    """A resumed command batches what is left differently, which moves the last digits."""
    return mapped(value, lambda number: pytest.approx(number, rel=1e-4, abs=1e-4))


def assert_same(folder, expected):
    files, wanted = (
        {path.relative_to(each) for path in each.glob("out/**/*") if path.is_file()}
        for each in (folder, expected)
    )
    assert files == wanted
    for file in files:
        ours, theirs = folder / file, expected / file
        if file.suffix == ".safetensors":
            torch.testing.assert_close(load_file(ours), load_file(theirs), rtol=0, atol=0)
        elif file.suffix == ".jsonl":
            found, unbroken = (
                [json.loads(line) for line in each.read_bytes().splitlines()] for each in (ours, theirs)
            )
            assert found == nearly(unbroken), file
        elif file.name == "run.json":
            found, unbroken = (json.loads(each.read_bytes())["summary"] for each in (ours, theirs))
            assert mapped(found) == nearly(unbroken), file


def attempts(name, writes, largest):
    """Signals at seeded writes, and then a disk that takes no large file."""
    draw = random.Random(name)
    kills = [signal.SIGKILL] * COMMANDS[name][1]
    for number in draw.sample([*kills, signal.SIGTERM, signal.SIGINT], len(kills) + 2):
        yield {"signal": number, "at": draw.randint(1, writes - 1), "after": draw.choice([1e-6, 2e-4])}
    yield {"largest_file": draw.randint(largest // 20, largest // 2)}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_broken_command_finishes_as_an_unbroken_one(commands, name, tmp_path):
    (unbroken,) = commands(name, expected := tmp_path / "unbroken", {})
    assert unbroken["code"] == 0, unbroken
    largest = max(path.stat().st_size for path in expected.glob("out/**/*") if path.is_file())
    killed = 0
    for number, fault in enumerate(attempts(name, int(unbroken["printed"][-1]), largest)):
        (broken,) = commands(name, folder := tmp_path / str(number), fault)
        if "largest_file" in fault:
            assert broken["code"] == 1 and "disk" in broken["printed"][0], broken
        else:
            assert broken["code"] in (0, -signal.SIGKILL, 130), (fault, broken)
        killed += broken["code"] == -signal.SIGKILL
        (resumed,) = commands(name, folder, {})
        assert resumed["code"] == 0, (fault, resumed)
        assert_same(folder, expected)
    assert killed >= COMMANDS[name][1] - 1


@pytest.mark.parametrize("name", ["sft", "generate", "export"])
def test_two_commands_on_one_out_leave_what_one_leaves(commands, name, tmp_path):
    commands(name, tmp_path / "alone", {})
    first, second = sorted(commands(name, tmp_path / "both", {}, {}), key=lambda outcome: outcome["code"])
    assert first["code"] == 0
    assert second["code"] == 0 or "Another command" in second["printed"][0], second
    assert_same(tmp_path / "both", tmp_path / "alone")
