import pytest
import tiny
import torch
import transformers
from random_models import LLAMA_8B

from preceptor import TrainSettings
from preceptor.model import hardware, main_memory
from preceptor.model.architecture import Size
from preceptor.model.hardware import GIB, Hardware
from preceptor.train.loop import Trainer
from preceptor.train.memory import Footprint, Workload


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """The configuration and a tokenizer, and no weights."""
    folder = tmp_path_factory.mktemp("large")
    transformers.LlamaConfig(**LLAMA_8B, max_position_embeddings=8192).save_pretrained(folder)
    tiny.tokenizer().save_pretrained(folder)
    return folder


def test_a_dry_run_counts_the_steps_that_training_takes_and_writes_nothing(cli, base, tmp_path):
    command = ["sft", "sample", "--model", base, "--out", tmp_path / "run", "--limit", 21, "--epochs", 2]
    planned = cli(*command, "--dry-run")
    assert not list(tmp_path.iterdir())
    trained = cli(*command)
    assert (planned["steps"], 2 * planned["examples"]) == (trained["steps"], trained["examples"])
    assert planned["tokens"] > 50 * trained["examples"]
    assert planned["fits"]


@pytest.mark.parametrize(
    ("flags", "fits", "recompute", "remedy"),
    [
        ("--gpu-memory 37", True, False, None),
        ("--gpu-memory 22", True, True, None),
        ("--gpu-memory 15", False, True, "--quantize"),
        ("--gpu-memory 15 --quantize", True, True, None),
        ("--gpu-memory 75 --full", False, True, "LoRA, in place of --full"),
        ("--gpu-memory 75 --full --shard --processes 8", True, False, None),
        ("--gpu-memory 4", False, True, None),
    ],
)
def test_an_8b_model_is_planned_for_from_its_configuration(cli, large, flags, fits, recompute, remedy):
    planned = cli("pretrain", "sample-documents", "--model", large, "--dry-run", *flags.split())
    assert (planned["fits"], planned["recompute"], planned["would_fit"]) == (fits, recompute, remedy)


def test_a_batch_too_small_to_fill_a_row_is_planned_at_its_own_size(cli, large):
    small, usual = (
        cli("sft", "sample", "--model", large, "--dry-run", "--gpu-memory", 80, "--batch-size", size)
        for size in (1, 64)
    )
    assert small["peak_gib"] + 5 < usual["peak_gib"]


def test_a_recipe_is_planned_stage_by_stage(cli, base):
    stages = {each["name"]: each for each in cli("run", "demo", "--model", base, "--dry-run")["stages"]}
    assert [name for name, each in stages.items() if "peak_gib" in each] == ["sft", "dpo"]
    assert (stages["sft"]["steps"], stages["dpo"]["steps"]) == (17, 8)


def test_what_cannot_fit_is_refused_with_advice(cli, base, large, tmp_path, monkeypatch):
    monkeypatch.setattr(Hardware, "total_memory", 8 * 2**30)
    assert "--quantize" in cli("sft", "sample", "--model", large, "--out", tmp_path / "a", code=2)["error"]
    monkeypatch.setattr(Hardware, "usable_memory", lambda *_: 2**20)
    assert "smaller model" in cli("sft", "sample", "--model", base, "--out", tmp_path / "b", code=2)["error"]


@pytest.mark.parametrize(
    "exhaust",
    [lambda: torch.empty(2**60, dtype=torch.uint8), lambda: bytearray(2**60)],
    ids=["torch", "python"],
)
def test_running_out_of_memory_ends_in_advice_and_the_run_resumes(cli, base, tmp_path, monkeypatch, exhaust):
    command = [
        "sft",
        "sample",
        "--limit",
        8,
        "--model",
        base,
        "--out",
        tmp_path,
        "--max-steps",
        4,
        "--save-every",
        2,
    ]
    accumulate, done = Trainer.accumulate, []

    def failing(self, *arguments):
        done.append(self.position.step)
        return exhaust() if done == [0, 1, 2, 3] else accumulate(self, *arguments)

    monkeypatch.setattr(Trainer, "accumulate", failing)
    assert "--row-tokens" in cli(*command, code=1)["error"]
    assert cli(*command, "--row-tokens", 64)["steps"] == 4
    assert done[4:] == [2, 3]


def test_a_gpu_that_torch_cannot_use_is_not_passed_over_in_silence(cli, base, tmp_path, monkeypatch):
    monkeypatch.setattr(hardware, "_has_nvidia_gpu", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.delenv("PRECEPTOR_DEVICE")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    assert "PRECEPTOR_DEVICE=cpu" in cli("sft", "sample", "--model", base, "--out", tmp_path, code=2)["error"]


SMOLLM3 = {
    "vocab_size": 128256,
    "hidden_size": 2048,
    "intermediate_size": 11008,
    "num_hidden_layers": 36,
    "num_attention_heads": 16,
    "num_key_value_heads": 4,
}
QWEN3_30B = {
    "vocab_size": 151936,
    "hidden_size": 2048,
    "num_hidden_layers": 48,
    "num_attention_heads": 32,
    "num_key_value_heads": 4,
    "head_dim": 128,
    "num_experts": 128,
    "moe_intermediate_size": 768,
}


def test_a_mixture_of_experts_is_counted_whole():
    config = transformers.Qwen3MoeConfig(**QWEN3_30B)
    assert Size.of(config).parameters == pytest.approx(30.5e9, rel=0.01)
    footprint = Footprint.of(config, "cuda", torch.bfloat16, TrainSettings(quantize=True), 1)
    assert footprint.weights / GIB == pytest.approx(16.8, abs=0.2)


def test_an_apple_gpu_is_planned_with_its_attention_scores():
    config, settings = transformers.SmolLM3Config(**SMOLLM3), TrainSettings(row_tokens=2048)
    mps, cuda = (
        Footprint.of(config, device, torch.bfloat16, settings, 1).plan(Workload(2048, 100), 100 * GIB).peak
        for device in ("mps", "cuda")
    )
    assert 9 < (mps - cuda) / GIB < 14


@pytest.mark.parametrize(
    ("membership", "group", "names"),
    [
        ("0::/jobs/one", "jobs", ("memory.max", "memory.current", "")),
        (
            "5:cpu:/\n4:memory:/docker/abc",
            "memory",
            ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
        ),
    ],
    ids=["version 2", "version 1"],
)
def test_a_containers_limit_is_seen(cli, large, membership, group, names, tmp_path, monkeypatch):
    (tmp_path / "cgroup").write_text(membership + "\n")
    (tmp_path / group / "one").mkdir(parents=True)
    (tmp_path / group / "one" / names[0]).write_text("max\n")
    (tmp_path / group / names[0]).write_text(f"{GIB}\n")
    (tmp_path / group / names[1]).write_text(f"{GIB - 100}\n")
    (tmp_path / group / "memory.stat").write_text(f"anon 5\n{names[2]}inactive_file 900\n")
    monkeypatch.setattr(main_memory, "MEMBERSHIP", tmp_path / "cgroup")
    monkeypatch.setattr(main_memory, "GROUPS", tmp_path)
    assert (main_memory.total(), main_memory.free()) == (GIB, 1000)
    assert (
        "there are 1.0" in cli("sft", "sample", "--model", large, "--out", tmp_path / "run", code=2)["error"]
    )
