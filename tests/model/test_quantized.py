import peft
import pytest
import tiny
import torch
import transformers

from preceptor import TrainSettings, sft
from preceptor.core.files import read_jsonl
from preceptor.model import quantized
from preceptor.model.adapter_files import read_adapter
from preceptor.model.architecture import linear_layers
from preceptor.model.loading import load_model
from preceptor.model.source import find_model

QUICK = {"max_steps": 3, "lr": 1e-3, "validation": 0}
SPANS = tiny.random_spans()
FORMS = {
    "8 bits": {"load_in_8bit": True},
    "nf4": {"load_in_4bit": True, "bnb_4bit_quant_type": "nf4", "bnb_4bit_use_double_quant": True},
    "fp4": {"load_in_4bit": True, "bnb_4bit_compute_dtype": torch.bfloat16},
}


@pytest.fixture(scope="module", params=FORMS)
def published(base, request, tmp_path_factory):
    """A checkpoint that was saved through bitsandbytes, and a whole one with the same numbers."""
    quantized.bitsandbytes()
    folder, form = (
        tmp_path_factory.mktemp("published"),
        transformers.BitsAndBytesConfig(**FORMS[request.param]),
    )
    network = tiny.plain_network(base, quantization_config=form, device_map={"": "cpu"})
    network.save_pretrained(folder / "rounded")
    network.dequantize(torch.float32).save_pretrained(folder / "whole")
    for name in ("rounded", "whole"):
        tiny.tokenizer().save_pretrained(folder / name)
    return folder


@pytest.mark.parametrize("options", [{}, {"targets": ["v_proj"], "dropout": 1e-9}, {"full": True}])
def test_a_quantised_checkpoint_trains_as_its_whole_copy_does(published, options, tmp_path):
    for name in ("rounded", "whole"):
        sft(tiny.chats(), published / name, tmp_path / name, TrainSettings(**QUICK, **options))
    ours, expected = (
        [(line["loss"], line["grad_norm"]) for line in read_jsonl(tmp_path / name / "metrics.jsonl")]
        for name in ("rounded", "whole")
    )
    torch.testing.assert_close(ours, expected, rtol=1e-3, atol=0)


def test_a_quantised_checkpoint_stays_small_and_exports_whole(published, cli, tmp_path):
    sft(tiny.chats(), published / "rounded", tmp_path / "run", TrainSettings(**QUICK))
    model = tiny.load(tmp_path / "run")
    assert model.scorer.fast
    assert all(quantized.storage_of(layer) for _, layer in linear_layers(model.network))
    cli("export", tmp_path / "run", "--skip-audit")
    exported = tiny.plain_network(tmp_path / "run-export")
    expected = torch.stack([tiny.plain_log_prob(exported, span) for span in SPANS])
    torch.testing.assert_close(model.scorer(SPANS), expected, rtol=0, atol=1e-3)


@pytest.mark.parametrize("family", ["qwen3_moe", "gpt_oss", "mistral3", "gpt2"])
def test_quantize_reaches_every_matrix_inside_the_layers(models, family):
    decoder = load_model(find_model(models(family), quantize=True)).network.get_decoder()
    whole = [
        name for name, weight in decoder.named_parameters() if weight.ndim > 1 and weight.is_floating_point()
    ]
    assert all(any(part in name for part in ("embed", "wte", "wpe", "router", "mlp.gate.")) for name in whole)


@pytest.mark.parametrize("family", ["llama", "gemma3", "gpt_oss", "lfm2"])
def test_int8_stays_close_to_whole_weights(models, family):
    whole, rounded = (load_model(find_model(models(family), precision=each)) for each in ("fp32", "int8"))
    assert {quantized.storage_of(layer) for _, layer in linear_layers(rounded.network)} == {"int8"}
    assert rounded.scorer.fast == whole.scorer.fast
    assert rounded.scorer(SPANS).sum().item() == pytest.approx(whole.scorer(SPANS).sum().item(), rel=0.01)


@pytest.mark.parametrize("targets", [["experts.down_proj"], ["experts.gate_up_proj", "experts.down_proj"]])
@pytest.mark.parametrize("family", ["qwen3_moe", "gpt_oss"])
def test_an_adapter_that_peft_made_for_experts_is_a_model(models, family, targets, tmp_path):
    config = peft.LoraConfig(
        r=2, init_lora_weights=False, target_modules=["q_proj"], target_parameters=targets
    )
    adapted = peft.get_peft_model(tiny.plain_network(models(family)), config)
    adapted.save_pretrained(tmp_path)
    assert "model.layers.1.mlp.experts.3.down_proj" in read_adapter(tmp_path)
    expected = torch.stack([tiny.plain_log_prob(adapted, span) for span in SPANS])
    torch.testing.assert_close(tiny.load(tmp_path).scorer(SPANS), expected, rtol=0, atol=1e-3)
