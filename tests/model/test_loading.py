import json
import shutil

import peft
import pytest
import tiny
import torch
import transformers
from peft import AutoPeftModelForCausalLM, LoraConfig, PeftModel, get_peft_model
from safetensors.torch import load_file, save_file

from preceptor import DpoSettings, TrainSettings, dpo, sft
from preceptor.core.errors import UsageError
from preceptor.model.hardware import GIB, Hardware
from preceptor.model.loading import load_model
from preceptor.model.source import find_model

QUICK = {"max_steps": 3, "lr": 1e-2, "validation": 0}
SPANS = tiny.random_spans()


def assert_same_scores(run, network):
    with torch.no_grad():
        expected = torch.stack([tiny.plain_log_prob(network, span) for span in SPANS])
        torch.testing.assert_close(tiny.load(run).scorer(SPANS), expected, rtol=0, atol=2e-4)


@pytest.mark.parametrize("architecture", ["llama", "gpt2"])
def test_stacked_runs_load_with_plain_peft(models, architecture, tmp_path):
    base = models(architecture)
    targets = ["c_attn"] if architecture == "gpt2" else ["q_proj", "v_proj"]
    sft(tiny.chats(), base, tmp_path / "sft", TrainSettings(**QUICK, rank=4, alpha=3, targets=targets))
    dpo(tiny.preferences(), tmp_path / "sft", tmp_path / "dpo", DpoSettings(**QUICK, rank=8))
    for run in ("sft", "dpo"):
        assert_same_scores(tmp_path / run, AutoPeftModelForCausalLM.from_pretrained(tmp_path / run))
    assert json.loads((tmp_path / "dpo/adapter_config.json").read_text())["r"] == 12
    assert not torch.allclose(
        tiny.load(tmp_path / "dpo").scorer(SPANS), tiny.load(tmp_path / "sft").scorer(SPANS)
    )


def test_a_4_bit_run_reloads_in_4_bits_and_matches_plain_peft(base, tmp_path):
    sft(tiny.chats(), base, tmp_path / "sft", TrainSettings(**QUICK, quantize=True))
    dpo(tiny.preferences(), tmp_path / "sft", tmp_path / "dpo", DpoSettings(**QUICK))
    nf4 = transformers.BitsAndBytesConfig(
        load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=torch.float32
    )
    for run in ("sft", "dpo"):
        quantised = tiny.plain_network(base, quantization_config=nf4, device_map={"": "cpu"})
        for layer in quantised.modules():
            # bitsandbytes would otherwise compute in bf16 on some CPUs.
            layer.support_avx512bf16_for_cpu = False
        assert_same_scores(tmp_path / run, PeftModel.from_pretrained(quantised, tmp_path / run))
        assert tiny.load(tmp_path / run).network.model.layers[0].mlp.up_proj.weight.quant_state
    with pytest.raises(UsageError, match="--full"):
        sft(tiny.chats(), tmp_path / "sft", tmp_path / "full", TrainSettings(full=True))


def test_4_bit_weights_stay_trainable_on_a_cpu_with_bf16(base, monkeypatch):
    expected = load_model(find_model(base, quantize=True)).scorer(SPANS)
    monkeypatch.setattr("bitsandbytes.nn.modules.has_avx512bf16", lambda: True)
    assert torch.equal(load_model(find_model(base, quantize=True)).scorer(SPANS), expected)


def test_a_full_run_is_a_standard_model_and_a_base_for_adapters(base, tmp_path):
    sft(tiny.chats(), base, tmp_path / "lora", TrainSettings(**QUICK))
    sft(tiny.chats(), tmp_path / "lora", tmp_path / "full", TrainSettings(**QUICK, full=True))
    dpo(tiny.preferences(), tmp_path / "full", tmp_path / "dpo", DpoSettings(**QUICK))
    assert_same_scores(tmp_path / "full", tiny.plain_network(tmp_path / "full"))
    assert_same_scores(
        tmp_path / "dpo", PeftModel.from_pretrained(tiny.plain_network(tmp_path / "full"), tmp_path / "dpo")
    )


def test_an_adapter_made_by_peft_is_a_model(base, tmp_path):
    config = LoraConfig(
        r=4, lora_alpha=7, use_rslora=True, init_lora_weights=False, target_modules=["o_proj"]
    )
    adapted = get_peft_model(tiny.plain_network(base), config)
    adapted.save_pretrained(tmp_path)
    assert_same_scores(tmp_path, adapted)


def test_a_run_moves_with_its_local_base_and_notices_a_changed_one(base, tmp_path):
    shutil.copytree(base, tmp_path / "here/base")
    sft(tiny.chats(), tmp_path / "here/base", tmp_path / "here/run", TrainSettings(**QUICK))
    before = tiny.load(tmp_path / "here/run").scorer(SPANS)
    (tmp_path / "here").rename(tmp_path / "there")
    assert torch.equal(tiny.load(tmp_path / "there/run").scorer(SPANS), before)

    tiny.save_model(tmp_path / "there/base", seed=1)
    with pytest.raises(UsageError, match="no longer the model"):
        find_model(tmp_path / "there/run")
    shutil.rmtree(tmp_path / "there/base")
    with pytest.raises(UsageError, match="Move the two folders together"):
        find_model(tmp_path / "there/run")


def test_missing_weights_are_refused_and_not_filled_at_random(base, tmp_path):
    shutil.copytree(base, tmp_path, dirs_exist_ok=True)
    weights = {
        name: tensor.clone()
        for name, tensor in load_file(base / "model.safetensors").items()
        if "lm_head" not in name
    }
    save_file(weights, tmp_path / "model.safetensors", metadata={"format": "pt"})
    with pytest.raises(UsageError, match="lacks lm_head"):
        tiny.load(tmp_path)


def test_a_bf16_checkpoint_runs_in_fp32_on_a_cpu(base, tmp_path):
    tiny.plain_network(base, dtype=torch.bfloat16).save_pretrained(tmp_path)
    tiny.tokenizer().save_pretrained(tmp_path)
    assert tiny.load(tmp_path).network.dtype == torch.float32


def test_in_bf16_the_fast_path_holds_and_trained_weights_stay_fp32(base, tmp_path, monkeypatch):
    monkeypatch.setattr(Hardware, "dtype", lambda *_: torch.bfloat16)
    sft(tiny.chats(), base, tmp_path / "sft", TrainSettings(**QUICK))
    dpo(tiny.preferences(), tmp_path / "sft", tmp_path / "dpo", DpoSettings(**QUICK))
    sft(tiny.chats(), tmp_path / "dpo", tmp_path / "full", TrainSettings(**QUICK, full=True))
    record = json.loads((tmp_path / "dpo/run.json").read_text())
    assert (record["dtype"], record["fast_path"]) == ("bfloat16", True)
    for file in ("dpo/adapter_model.safetensors", "full/model.safetensors"):
        assert {tensor.dtype for tensor in load_file(tmp_path / file).values()} == {torch.float32}


@pytest.mark.parametrize(
    ("device", "gib", "threads", "expected"),
    [
        ("cuda", 24, 8, ("SmolLM3-3B", False)),
        ("cuda", 8, 8, ("SmolLM3-3B", True)),
        ("mps", 16, 8, ("SmolLM2-1.7B-Instruct", False)),
        ("cpu", 32, 8, ("SmolLM2-1.7B-Instruct", False)),
        ("cpu", 8, 2, ("SmolLM2-360M-Instruct", False)),
    ],
)
def test_the_default_model_suits_the_hardware(device, gib, threads, expected, monkeypatch):
    monkeypatch.setattr(Hardware, "total_memory", gib * GIB)
    monkeypatch.setattr(torch, "get_num_threads", lambda: threads)
    assert Hardware(torch.device(device)).suggested_model() == (f"HuggingFaceTB/{expected[0]}", expected[1])


@pytest.mark.parametrize(
    ("options", "is_followed"),
    [
        ({"use_rslora": True, "layers_to_transform": [1]}, True),
        ({"init_lora_weights": "gaussian", "target_modules": "all-linear"}, True),
        ({"init_lora_weights": "pissa"}, False),
        ({"init_lora_weights": "olora"}, False),
        ({"layer_replication": [[0, 2], [1, 2]]}, False),
        ({"target_modules": ["lm_head"]}, False),
        ({"use_dora": True}, False),
    ],
)
def test_an_adapter_from_peft_gives_its_logits_or_is_refused(cli, options, is_followed, tmp_path):
    tiny.save_model(tmp_path / "base", transformers.LlamaConfig(**tiny.SHAPE, tie_word_embeddings=True))
    network = peft.get_peft_model(tiny.plain_network(tmp_path / "base"), peft.LoraConfig(r=4, **options))
    for weight in filter(lambda weight: weight.requires_grad, network.parameters()):
        weight.data += 0.1 * torch.randn_like(weight)
    network.save_pretrained(tmp_path / "adapter", save_embedding_layers=False)
    summary = cli("export", tmp_path / "adapter", code=0 if is_followed else 2)
    if is_followed:
        tokens = torch.tensor([tiny.random_spans()[3].inputs])
        merged = tiny.plain_network(summary["export"])
        torch.testing.assert_close(merged(tokens).logits, network(tokens).logits, atol=1e-4, rtol=0)
    else:
        assert "with peft first" in summary["error"]
