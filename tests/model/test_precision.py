"""Which number format a model gets, and the forms in which a frozen one's weights are kept."""

import pytest
import tiny
import torch
from emulated_gpu import emulated

from preceptor import api
from preceptor.core.files import read_json, write_json
from preceptor.model import devices, hardware
from preceptor.model.loading import Model, load_model
from preceptor.model.packed_weights import Bf16Product, Int8Product, Product, rounded_without_bias
from preceptor.model.source import find_model
from preceptor.train.loop import Trainer

SPANS = tiny.random_spans()
needs_bf16 = pytest.mark.skipif(not devices.cpu_has_bf16(), reason="this CPU has no bf16")
needs_int8 = pytest.mark.skipif(not devices.cpu_has_int8(), reason="this CPU has no VNNI")
KINDS = [
    pytest.param("bf16", Bf16Product, marks=needs_bf16),
    pytest.param("int8", Int8Product, marks=needs_int8),
]


@pytest.fixture
def gains_from_bf16(monkeypatch):
    monkeypatch.setattr(hardware, "LEAST_WIDTH_FOR_BF16", 1)
    monkeypatch.setattr(hardware.Hardware, "has_bf16", True)


def error(model, expected):
    """Of its logits, against their spread."""
    found, wanted = (each.scorer(SPANS, measure=lambda logits, _: logits) for each in (model, expected))
    return ((found - wanted).norm() / wanted.std() / wanted.numel() ** 0.5).item()


@pytest.mark.parametrize(("precision", "kind"), KINDS)
@pytest.mark.parametrize("family", ["llama", "qwen2", "qwen3", "gemma3", "phi3", "gpt2", "mistral3", "lfm2"])
def test_a_frozen_model_follows_fp32(models, family, precision, kind):
    whole, frozen = (
        tiny.load(models(family)),
        load_model(find_model(models(family), False, precision), frozen=True),
    )
    assert frozen.scorer.fast == whole.scorer.fast
    assert type(frozen.network.get_output_embeddings()) is kind
    assert error(frozen, whole) < 0.12


@pytest.mark.parametrize(("precision", "kind"), [*KINDS, ("auto", Product)])
def test_a_frozen_model_keeps_what_its_adapter_learned(base, precision, kind, tmp_path):
    run = tiny.trained(base, tmp_path)
    whole, untrained = tiny.load(run), tiny.load(base)
    with emulated("cuda" if kind is Product else "cpu"):
        frozen = load_model(find_model(run, False, precision), frozen=True)
        assert kind in map(type, frozen.network.modules())
        assert not any("lora" in name for name, _ in frozen.network.named_modules())
        assert error(frozen, whole) < error(untrained, whole) / 3


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_an_update_below_the_spacing_of_16_bits_survives_on_average(dtype):
    base = torch.randn(300, 400, generator=torch.Generator().manual_seed(0)).to(dtype).float()
    update = base.abs() * torch.finfo(dtype).eps / 10
    assert torch.equal((base + update).to(dtype).float(), base)
    kept = rounded_without_bias(base + update, dtype).float() - base
    assert kept.sum() / update.sum() == pytest.approx(1, abs=0.2)
    assert torch.equal(rounded_without_bias(base, dtype).float(), base)


@needs_int8
def test_in_int8_an_outsized_input_harms_neither_the_others_nor_another_token():
    torch.manual_seed(0)
    weight, bias, inputs = torch.randn(96, 256), torch.randn(96), torch.randn(9, 256)
    inputs[:, 5], inputs[3], weight[:, 5], weight[7] = 100, 0, 0, 0
    product, expected = Int8Product(weight, bias, torch.float32), inputs @ weight.T + bias
    assert (product(inputs) - expected).norm() < 0.08 * expected.norm()
    assert torch.equal(product(inputs)[3], bias)
    torch.testing.assert_close(product(inputs[:1]), product(inputs)[:1], rtol=0, atol=1e-4)


@pytest.mark.parametrize("is_capped", [False, True])
def test_without_its_instructions_a_cpu_keeps_to_fp32_and_plain_layers(base, monkeypatch, is_capped):
    monkeypatch.setattr(hardware, "LEAST_WIDTH_FOR_BF16", 1)
    features = {"avx2": True, "avx512_bf16": is_capped, "avx512_vnni": is_capped}
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: features)
    if is_capped:
        # oneDNN reads the variable once, so let it do that now and spare the other tests.
        torch.ones(64, 64, dtype=torch.bfloat16) @ torch.ones(64, 64, dtype=torch.bfloat16)
        monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", "avx2")
    for precision in ("auto", "int8"):
        model = load_model(find_model(base, False, precision), frozen=True)
        assert model.dtype == torch.float32
        assert not any(isinstance(layer, Product) for layer in model.network.modules())


def test_a_run_answers_in_the_format_that_it_was_trained_in(base, gains_from_bf16, tmp_path):
    halved, whole = tiny.trained(base, tmp_path / "a"), tiny.trained(base, tmp_path / "b", precision="fp32")
    assert [tiny.load(each).dtype for each in (base, halved, whole)] == [torch.bfloat16] * 2 + [torch.float32]
    write_json(halved / "run.json", {**read_json(halved / "run.json"), "format": 1})
    assert tiny.load(halved).dtype == torch.float32


@pytest.mark.parametrize("begun_in", ["float32", "bfloat16"])
def test_a_run_resumes_in_its_format_on_another_machine(
    base, begun_in, gains_from_bf16, tmp_path, monkeypatch
):
    def machine(dtype):
        monkeypatch.setattr(hardware.Hardware, "has_bf16", dtype == "bfloat16")

    def stopping(trainer, *arguments, step=Trainer._step):
        if trainer.position.step == 2:
            raise KeyboardInterrupt
        return step(trainer, *arguments)

    machine(begun_in)
    straight = tiny.trained(base, tmp_path / "straight")
    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(Trainer, "_step", stopping)
        tiny.trained(base, tmp_path / "resumed", save_every=1)
    machine("float32" if begun_in == "bfloat16" else "bfloat16")
    resumed = tiny.trained(base, tmp_path / "resumed")
    assert read_json(resumed / "run.json")["dtype"] == begun_in
    assert len({(run / "adapter_model.safetensors").read_bytes() for run in (straight, resumed)}) == 1


def test_an_exam_is_scored_in_fp32_unless_another_format_is_asked_for(cli, base, gains_from_bf16, tmp_path):
    exam = tiny.write_jsonl(
        tmp_path / "exam.jsonl", [{"question": "Safe?", "options": ["x", "y"], "answer": "A"}]
    )

    def dtype(*flags):
        return cli("eval", exam, "--model", base, *flags)["results"][0]["protocol"]["dtype"]

    assert dtype() == "float32"
    assert dtype("--precision", "bf16") == dtype("--method", "generate", "--max-new-tokens", 2) == "bfloat16"


@pytest.mark.parametrize("command", ["eval", "generate"])
def test_answers_are_resumed_in_their_format_on_another_machine(
    base, command, gains_from_bf16, tmp_path, monkeypatch
):
    rows = [{"question": f"Is {dose} mg safe?", "answer": "Yes, it is."} for dose in range(3)]
    data, used = tiny.write_jsonl(tmp_path / "questions.jsonl", rows), []

    def one_answer(model, *arguments, respond=Model.respond):
        used.append(model.dtype)
        yield next(respond(model, *arguments))
        raise KeyboardInterrupt

    monkeypatch.setattr(Model, "respond", one_answer)
    for has_bf16 in (False, True):
        monkeypatch.setattr(hardware.Hardware, "has_bf16", has_bf16)
        with pytest.raises(KeyboardInterrupt):
            if command == "eval":
                api.examine(data, base, tmp_path / "out", api.EvalSettings(max_new_tokens=2))
            else:
                api.generate(data, base, tmp_path / "out.jsonl", api.GenerationSettings(max_new_tokens=2))
    assert used == [torch.float32] * 2
