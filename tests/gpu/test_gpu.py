"""On a GPU these use the shape of an 8B model. Elsewhere they use a toy one, and those of memory skip.

Without the other development packages: PYTHONPATH=src pytest --noconftest tests/gpu
"""

import math
from functools import partial

import gpu
import pytest
import torch
from random_models import ON_GPU, SHAPE, examples, random_model, train

from preceptor.model.adapters import add_adapter
from preceptor.model.hardware import Hardware
from preceptor.train.methods.dpo import preference

TWO_LAYERS = {**SHAPE, "num_hidden_layers": 2}
needs_gpu = pytest.mark.skipif(not ON_GPU, reason="only a GPU's memory can be exceeded")


@pytest.fixture(params=[torch.bfloat16, torch.float16])
def half_precision(request, monkeypatch):
    if request.param == torch.float16 and not ON_GPU:
        pytest.skip("only a GPU computes in fp16")
    monkeypatch.setattr(Hardware, "dtype", lambda *_: request.param)


@pytest.mark.parametrize("quantize", [False, True])
def test_the_fast_path_follows_the_plain_pass_in_half_precision(half_precision, quantize):
    model = random_model(quantize=quantize, shape=TWO_LAYERS)
    add_adapter(model.network, [], 8, 16, 0)
    trained = [weight for weight in model.network.parameters() if weight.requires_grad]
    for weight in trained:
        torch.nn.init.normal_(weight, std=0.01)
    spans = [span for each in examples(3, (20, 60), (5, 9), 2) for span in each.spans]

    def outcome():
        log_probs = model.scorer(spans)
        return log_probs, torch.cat(
            [each.flatten() for each in torch.autograd.grad(log_probs.sum(), trained)]
        )

    fast, fast_gradient = outcome()
    model.scorer.use(fast=False)
    plain, plain_gradient = outcome()
    assert all(weight.dtype == torch.float32 for weight in trained)
    torch.testing.assert_close(fast, plain, rtol=0.01, atol=0)
    assert (fast_gradient - plain_gradient).norm() < 0.05 * plain_gradient.norm()


def test_dpo_starts_at_ln_2_in_half_precision(half_precision):
    objective, pairs = partial(preference, beta=0.1, nll_weight=0), examples(16, (20, 60), (5, 9), 2)
    _, losses = train(random_model(shape=TWO_LAYERS), objective, pairs)
    assert losses[0] == pytest.approx(math.log(2), abs=0.02)


@needs_gpu
@pytest.mark.parametrize(("gigabytes", "quantize"), [(40, False), (16, True)])
def test_training_fits(gigabytes, quantize):
    peak, losses = gpu.training_memory(gigabytes, quantize)
    assert peak < gigabytes
    assert losses == pytest.approx([math.log(SHAPE["vocab_size"])] * 2, rel=0.15)


@needs_gpu
def test_4_bit_serving_fits_16_gb():
    peak, written = gpu.serving_memory()
    assert peak < 16
    assert written == 8 * 32


@pytest.mark.skipif(ON_GPU, reason="on a GPU this is the benchmark itself")
def test_the_benchmark_runs_on_a_toy():
    _, losses = gpu.training_memory(16, quantize=True)
    assert losses == pytest.approx([math.log(SHAPE["vocab_size"])] * 2, rel=0.15)
    assert gpu.serving_memory()[1] == 8 * 32
    assert min(*gpu.training_speed(1), *gpu.training_speed(2), *gpu.generation_speed(3)) > 0
