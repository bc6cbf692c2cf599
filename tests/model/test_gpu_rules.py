"""Every command that trains or generates, on a CUDA card or, without one, through its emulation."""

import io
import weakref

import family_jobs
import pytest
import servers
import tiny
import torch
import transformers
from emulated_gpu import cuda_autocast_rules, on_gpu
from safetensors.torch import load_file, save_file
from torch.utils._python_dispatch import TorchDispatchMode

from preceptor.cli.main import main
from preceptor.core.errors import UsageError
from preceptor.core.files import read_json, read_jsonl
from preceptor.model import devices
from preceptor.model.hardware import Hardware
from preceptor.serve.settings import ServeSettings
from preceptor.serve.start import serve_model
from preceptor.train.memory import Footprint, Plan

DEVICES = {
    "cuda": ("cuda", torch.bfloat16),
    "old cuda": ("cuda", torch.float16),
    "mps": ("mps", torch.bfloat16),
}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    return {
        "sft": tiny.write_jsonl(folder / "chats.jsonl", [each.to_json() for each in tiny.chats().records]),
        "dpo": tiny.write_jsonl(
            folder / "pairs.jsonl", [each.to_json() for each in tiny.preferences().records]
        ),
        "pretrain": tiny.write_jsonl(
            folder / "notes.jsonl", [{"text": f"Take {n} mg daily."} for n in range(24)]
        ),
    }


def losses(run):
    return [line["loss"] for line in read_jsonl(run / "metrics.jsonl") if line["split"] == "train"]


def test_the_emulation_has_cudas_rules_and_leaves_none_behind():
    def formats():
        with torch.autocast("cpu", torch.bfloat16):
            half = torch.ones(2, 2).bfloat16()
            results = (
                torch.rms_norm(half, [2]),
                half.softmax(0),
                half.pow(2),
                half.float() @ half,
                half.trace(),
            )
        return [each.dtype == torch.float32 for each in results[:4]]

    with cuda_autocast_rules():
        assert formats() == [True, True, True, False]
    assert formats() == [False] * 4


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("command", "flags"),
    [
        *((command, flags) for command in ("pretrain", "sft", "dpo") for flags in ("", "--full")),
        ("sft", "--quantize"),
        ("dpo", "--quantize"),
        ("sft", "--dropout 1e-9"),
    ],
)
def test_training_follows_fp32_on_the_fast_path(cli, models, data, command, flags, device, tmp_path):
    # Qwen3 has norms inside its attention too.
    options = f"--max-steps 3 --lr 1e-3 {flags}".split()
    arguments = [command, data[command], "--model", models("qwen3"), *options]
    cli(*arguments, "--out", tmp_path / "cpu")
    with on_gpu(*DEVICES[device]):
        cli(*arguments, "--out", tmp_path / "gpu")
    record = read_json(tmp_path / "gpu/run.json")
    assert (record["fast_path"], f"torch.{record['dtype']}") == (True, str(DEVICES[device][1]))
    ours, expected = losses(tmp_path / "gpu"), losses(tmp_path / "cpu")
    # In fp16 the loss scaler skips its first steps, while it finds its range.
    compared = 1 if device == "old cuda" else 3
    assert ours[:compared] == pytest.approx(expected[:compared], rel=0.03)


@pytest.mark.parametrize("flags", ["", "--full"])
@pytest.mark.parametrize("family", family_jobs.FAMILIES)
def test_each_family_trains_with_recomputed_activations(
    cli, models, data, family, flags, tmp_path, monkeypatch
):
    arguments = ["sft", data["sft"], "--model", models(family), "--max-steps", 2, *flags.split()]
    cli(*arguments, "--out", tmp_path / "cpu")
    monkeypatch.setattr(Footprint, "plan", lambda *_: Plan(64, 1, recompute=True, peak=0))
    for device in ("cuda", "mps"):
        with on_gpu(device):
            cli(*arguments, "--out", tmp_path / device)
        assert read_json(tmp_path / device / "run.json")["fast_path"] == (family not in tiny.PLAIN)
        assert losses(tmp_path / device) == pytest.approx(losses(tmp_path / "cpu"), rel=0.03)


@pytest.mark.parametrize("device", DEVICES)
def test_a_recipe_and_every_command_that_uses_its_model(cli, base, device, tmp_path, monkeypatch, capsys):
    rows = [chat.to_json() for chat in tiny.chats(20, answer="Yes.").records]
    chats, run = tiny.write_jsonl(tmp_path / "chats.jsonl", rows), tmp_path / "run"
    exam = tiny.write_jsonl(
        tmp_path / "exam.jsonl", [{"question": "Safe?", "options": ["x", "y"], "answer": "A"}]
    )
    short = ["--max-new-tokens", 6]
    with on_gpu(*DEVICES[device]):
        changes = "sft.max_steps=40 sft.lr=0.01 pairs.model=base pairs.max_new_tokens=6 eval.max_new_tokens=6"
        flags = [f"--set={change}" for change in changes.split()]
        cli("run", "tune", "--data", chats, "--model", base, "--out", run, *flags)
        assert {item["prediction"] for item in read_jsonl(run / "items.jsonl") if item["model"] == "dpo"} == {
            "Yes."
        }

        for flags in (["--temperature", 0.1], ["--quantize"], ["--precision", "int8"]):
            answers = tmp_path / f"{flags[0]}.jsonl"
            cli("generate", chats, "--model", run, "--out", answers, *short, *flags)
            assert {row["prediction"] for row in read_jsonl(answers)} == {"Yes."}
        for method in ("likelihood", "generate"):
            assert cli("eval", exam, "--model", run, "--method", method, *short)["results"][0]["n"] == 1
        assert cli("audit", run)["audit"]["with_identifiers"] == 0
        assert cli("triage", "eval", "triage-sample", "--model", run, "--deciders", "baseline", "--limit", 1)
        study = ["study", "create", "sample", "--arm", run, "--arm", "reference", "--questions", 2]
        assert cli(*study, "--out", tmp_path / "study", *short)["rows"] == 2

        monkeypatch.setattr("sys.stdin", io.StringIO("Is a dose of 3 mg safe?\n"))
        assert main(["chat", str(run)]) == 0
        assert capsys.readouterr().out.splitlines()[1:] == ["Yes."]
        with servers.running(serve_model(run, ServeSettings(port=0))) as served, servers.client() as client:
            reply = client.post(
                f"{served['url']}/chat/completions", json={"messages": rows[3]["messages"][:1]}
            )
        assert reply.json()["choices"][0]["message"]["content"] == "Yes."


def test_autocast_keeps_no_copy_of_the_weights_between_layers(base):
    copies, most = [], []

    class Watch(TorchDispatchMode):
        def __torch_dispatch__(self, operator, types, arguments=(), options=None):
            result = operator(*arguments, **options or {})
            if operator is torch.ops.aten._to_copy.default and isinstance(arguments[0], torch.nn.Parameter):
                copies.append(weakref.ref(result))
                most.append(sum(copy() is not None for copy in copies))
            return result

    with on_gpu():
        scorer = tiny.load(base, all_trainable=True).scorer
        with torch.no_grad(), Watch():
            scorer(tiny.random_spans()[:1])
    assert len(copies) >= 14 and max(most) <= 2


def test_precision_is_recorded_and_int8_does_not_train(cli, base, data, tmp_path):
    arguments = ["sft", data["sft"], "--model", base, "--max-steps", 1, "--out", tmp_path]
    assert "--quantize" in cli(*arguments, "--precision", "int8", code=2)["error"]
    cli(*arguments, "--precision", "bf16")
    assert read_json(tmp_path / "run.json")["dtype"] == "bfloat16"
    assert "precision" in cli(*arguments, code=2)["error"]
    with on_gpu():
        scored = cli("eval", data["pretrain"], "--model", base, "--precision", "fp32")
    assert scored["results"][0]["protocol"]["dtype"] == "float32"


def test_a_model_that_overflows_in_fp16_runs_in_fp32(base, tmp_path):
    tiny.plain_network(base).save_pretrained(tmp_path)
    tiny.tokenizer().save_pretrained(tmp_path)
    weights = {name: weight.clone() for name, weight in load_file(tmp_path / "model.safetensors").items()}
    weights["model.layers.0.mlp.down_proj.weight"] *= 3e4
    save_file(weights, tmp_path / "model.safetensors", metadata={"format": "pt"})
    with on_gpu(dtype=torch.float16):
        assert (tiny.load(base).dtype, tiny.load(tmp_path).dtype) == (torch.float16, torch.float32)


def test_gemma_is_never_planned_in_fp16(monkeypatch):
    monkeypatch.setattr(Hardware, "has_bf16", False)
    card = Hardware(torch.device("cuda"))
    assert (
        card.dtype(transformers.Gemma3Config())
        == card.dtype(transformers.Gemma3TextConfig())
        == torch.float32
    )
    assert card.dtype(transformers.LlamaConfig()) == torch.float16


@pytest.mark.parametrize(
    ("card", "built", "verdict"),
    [
        ((6, 1), ["sm_75", "sm_80", "sm_120", "compute_120"], "too old"),
        ((12, 0), ["sm_50", "sm_90a"], "too new"),
        ((8, 9), ["sm_75", "sm_86"], None),
        ((12, 0), ["sm_80", "compute_90"], None),
        ((9, 4), ["gfx942"], None),
    ],
)
def test_a_card_that_torch_was_not_built_for_gets_one_sentence(card, built, verdict, monkeypatch):
    answers = {
        "is_available": True,
        "get_device_capability": card,
        "get_arch_list": built,
        "get_device_name": "Card",
        "current_device": 0,
    }
    for name, answer in answers.items():
        monkeypatch.setattr(torch.cuda, name, lambda *_, answer=answer: answer)
    monkeypatch.delenv("PRECEPTOR_DEVICE")
    if verdict is None:
        assert devices.kind(Hardware.detect().device) == "cuda"
    else:
        with pytest.raises(UsageError, match=f"^Card .* is {verdict} for torch .*: install "):
            Hardware.detect()
