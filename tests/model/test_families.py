"""Each family goes from training to export, and agrees with transformers and peft all the way."""

import distributed_jobs
import family_jobs
import peft
import pytest
import servers
import tiny
import torch
import transformers
from safetensors.torch import load_file, save_file

from preceptor import DpoSettings, TrainSettings, dpo, sft
from preceptor.core.files import read_json, read_jsonl, write_json
from preceptor.model.architecture import Size
from preceptor.model.render import Renderer
from preceptor.serve.settings import ServeSettings
from preceptor.serve.start import serve_model

pytestmark = pytest.mark.xdist_group("families")
CHATS = tiny.chats(4).records


@pytest.fixture(scope="module")
def folder(models, tmp_path_factory):
    """The models, and under `two` what two processes made of them."""
    folder = tmp_path_factory.mktemp("families")
    for family in family_jobs.FAMILIES:
        (folder / family).symlink_to(models(family))
    tiny.plain_network(models("gemma3"), dtype=torch.bfloat16).save_pretrained(folder / "gemma3-bf16")
    tiny.tokenizer().save_pretrained(folder / "gemma3-bf16")
    distributed_jobs.torchrun(family_jobs.__file__, folder)
    return folder


def own_answer(network, tokenizer, chat):
    asked = tokenizer.apply_chat_template(list(chat.prompt), add_generation_prompt=True, return_tensors="pt")
    tokens = network.generate(**asked, max_new_tokens=8, do_sample=False, eos_token_id=[2, 3], pad_token_id=0)
    return tokenizer.decode(tokens[0, asked["input_ids"].shape[1] :], skip_special_tokens=True).strip()


@pytest.mark.parametrize("name", family_jobs.JOBS)
def test_two_processes_train_as_one_does(folder, name, tmp_path):
    _, settings, on_gpu = family_jobs.JOBS[name]
    family_jobs.train(folder, name, tmp_path, shard=False)
    runs = folder / "two" / name, tmp_path
    ours, expected = (
        [
            line[key]
            for line in read_jsonl(run / "metrics.jsonl")
            for key in ("loss", "grad_norm")
            if key in line
        ]
        for run in runs
    )
    assert ours == pytest.approx(expected, rel=0.05 if on_gpu else 1e-3)
    record = read_json(runs[0] / "run.json")
    assert (record["processes"], record["fast_path"]) == (2, family_jobs.JOBS[name][0] not in tiny.PLAIN)
    if settings.get("shard"):
        whole = sum(weight.numel() for weight in tiny.load(runs[0]).network.parameters())
        assert record["weights_per_process"] == pytest.approx(0.5, abs=0.02)
        assert 0 < read_json(folder / "two" / f"{name}.json")["undivided"] < 0.75 * whole


@pytest.mark.parametrize("family", family_jobs.FAMILIES)
def test_a_family_goes_through_every_stage_as_in_transformers(folder, family, cli, tmp_path):
    tuned, aligned, exported = folder / "two" / family, tmp_path / "dpo", tmp_path / "export"
    base = tiny.plain_network(folder / family)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder / family)
    assert not any("vision" in name for name in peft.load_peft_weights(str(tuned)))

    dpo(tiny.preferences(4), tuned, aligned, DpoSettings(max_steps=2, lr=3e-3, validation=0, batch_size=4))
    first = read_jsonl(aligned / "metrics.jsonl")[0]
    network = peft.PeftModel.from_pretrained(base, tuned)
    spans = [Renderer(tokenizer).turns(chat.messages)[0] for chat in CHATS]
    nll = -sum(tiny.plain_log_prob(network, span) for span in spans) / sum(
        len(span.continuation) for span in spans
    )
    assert (first["chosen_nll"], first["reward_margin"]) == pytest.approx((nll.item(), 0), abs=1e-4)

    network = peft.PeftModel.from_pretrained(tiny.plain_network(folder / family), aligned)
    expected = [own_answer(network, tokenizer, chat) for chat in CHATS]
    questions = tiny.write_jsonl(tmp_path / "questions.jsonl", [chat.to_json() for chat in CHATS])
    cli("generate", questions, "--model", aligned, "--max-new-tokens", 8, "--out", tmp_path / "answers.jsonl")
    assert [row["prediction"] for row in read_jsonl(tmp_path / "answers.jsonl")] == expected

    with servers.running(serve_model(aligned, ServeSettings(port=0))) as served, servers.client() as client:
        reply = client.post(
            f"{served['url']}/chat/completions", json={"messages": CHATS[3].prompt, "max_tokens": 8}
        )
    assert reply.json()["choices"][0]["message"]["content"] == expected[3]

    cli("export", aligned, "--out", exported, "--skip-audit")
    merged, tokens = tiny.plain_network(exported), torch.tensor([spans[3].inputs])
    torch.testing.assert_close(merged(tokens).logits, network(tokens).logits, atol=1e-4, rtol=0)
    assert Size.of(merged.config).parameters == sum(weight.numel() for weight in merged.parameters())


@pytest.mark.parametrize("family", ["qwen3_moe", "gpt_oss"])
def test_every_expert_has_an_adapter_that_learns(folder, family):
    weights = peft.load_peft_weights(str(folder / "two" / family))
    ups = [weight for name, weight in weights.items() if "experts" in name and "lora_B" in name]
    assert len(ups) == 4
    assert all(up.unflatten(1, (16, -1)).abs().sum((0, 1)).all() for up in ups)


OTHERS = {
    "dense and mixed layers": lambda: transformers.Qwen2MoeConfig(
        **tiny.SHAPE,
        num_experts=4,
        moe_intermediate_size=16,
        shared_expert_intermediate_size=32,
        mlp_only_layers=[0],
    ),
    "a router that is a linear layer": lambda: transformers.Llama4TextConfig(
        **tiny.SHAPE, head_dim=8, num_local_experts=2, intermediate_size_mlp=32
    ),
    "state spaces": tiny.CONFIGS["mamba"],
}


@pytest.mark.parametrize("name", OTHERS)
def test_other_designs_train_in_4_bits_and_load_in_peft(name, tmp_path):
    base = tiny.save_model(tmp_path / "base", OTHERS[name]())
    for quantize in (True, False):
        sft(
            tiny.chats(4),
            base,
            tmp_path / str(quantize),
            TrainSettings(max_steps=2, lr=3e-3, quantize=quantize),
        )
    network, span = (
        peft.PeftModel.from_pretrained(tiny.plain_network(base), tmp_path / "False"),
        tiny.random_spans()[3],
    )
    ours = tiny.load(tmp_path / "False").scorer([span])[0]
    torch.testing.assert_close(ours, tiny.plain_log_prob(network, span), atol=1e-3, rtol=0)


def test_gpt_oss_trains_and_exports_from_its_published_mxfp4(cli, tmp_path):
    base = tiny.save_model(tmp_path / "base", "gpt_oss")
    weights = load_file(base / "model.safetensors")
    for name in [name for name in weights if name.endswith(("gate_up_proj", "down_proj"))]:
        experts, inputs, outputs = weights.pop(name).shape
        weights[f"{name}_blocks"] = torch.randint(
            256, (experts, outputs, inputs // 32, 16), dtype=torch.uint8
        )
        weights[f"{name}_scales"] = torch.full((experts, outputs, inputs // 32), 122, dtype=torch.uint8)
    save_file(weights, base / "model.safetensors", metadata={"format": "pt"})
    write_json(
        base / "config.json",
        {**read_json(base / "config.json"), "quantization_config": {"quant_method": "mxfp4"}},
    )
    sft(tiny.chats(4), base, tmp_path / "run", TrainSettings(max_steps=2, lr=3e-3))
    exported, span = cli("export", tmp_path / "run", "--skip-audit")["export"], tiny.random_spans()[3]
    ours = tiny.load(tmp_path / "run").scorer([span])[0]
    torch.testing.assert_close(
        ours, tiny.plain_log_prob(tiny.plain_network(exported), span), atol=1e-3, rtol=0
    )
