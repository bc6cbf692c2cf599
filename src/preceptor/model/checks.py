"""Checks on loading: a shortcut is taken only if, on this device, it gives what the model's own pass gives.

Rounding to 16 bits moves a whole pass as far as a small fault would. So attention and the output layer are
each compared alone, where nothing hides a difference, before the whole pass is.
"""

import logging
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor
from torch.distributed.fsdp import FSDPModule
from torch.distributed.tensor import DTensor
from transformers import AttentionInterface

from preceptor.core.errors import first_line, machine_fault
from preceptor.model.adapters import NEW
from preceptor.model.architecture import other_mixers, text_modules
from preceptor.model.attention import Layer, attend
from preceptor.model.packed_weights import Int8Product
from preceptor.model.packing import Span
from preceptor.model.score import Scorer

log = logging.getLogger(__name__)
PROBE = "preceptor_probe"
# The error, as a share of the quantity, that rounding alone may cause.
LOGIT_TOLERANCE = {torch.float32: 1e-3, torch.float16: 0.05, torch.bfloat16: 0.15, torch.int8: 0.15}
GRADIENT_TOLERANCE = {torch.float32: 0.02, torch.float16: 0.2, torch.bfloat16: 0.4}
ATTENTION_TOLERANCE, OUTPUT_TOLERANCE = 1e-3, 0.02
# Longer texts have larger activations than the sample has.
FP16_HEADROOM = 2
# Of each gradient, this many numbers are kept to compare.
SAMPLED = 2048
# From this process's problem, if it has one, to one that any process has.
Agreement = Callable[[str | None], str | None]


def choose_path(scorer: Scorer, agree: Agreement = lambda problem: problem) -> None:
    """Take the fast path only if it gives the model's own logits."""
    with torch.no_grad():
        _settle(scorer, agree(_problem(scorer, _forward_problem)))


def check_gradients(scorer: Scorer, agree: Agreement = lambda problem: problem) -> None:
    """Stay on the fast path only if it also gives the model's own gradients, as training will run it."""
    if scorer.fast:
        with _adapter_stirred(scorer):
            _settle(scorer, agree(_problem(scorer, _backward_problem)))


@torch.no_grad()
def overflows(scorer: Scorer) -> bool:
    """Whether any activation comes near the largest number in fp16."""
    peaks = []

    def watch(module: torch.nn.Module, inputs: object, output: object) -> None:
        if isinstance(output, Tensor) and output.dtype == torch.float16 and output.numel():
            peaks.append(output.abs().max())

    with ExitStack() as hooks:
        for module in (module for part in text_modules(scorer.network) for module in part.modules()):
            hooks.enter_context(module.register_forward_hook(watch))
        scorer(sample_spans(scorer)[:1])
    return not bool((torch.stack(peaks) < torch.finfo(torch.float16).max / FP16_HEADROOM).all())


def sample_spans(scorer: Scorer) -> list[Span]:
    """Two answers to one prompt, and a stranger. Low ids are common tokens, on which a model is steadiest."""
    config = scorer.network.config.get_text_config()
    generator = torch.Generator().manual_seed(0)
    drawn = torch.randint(min(config.vocab_size, 4096), (30,), generator=generator).tolist()
    start = config.bos_token_id if isinstance(getattr(config, "bos_token_id", None), int) else drawn[0]
    prefix, other = (start % config.vocab_size, *drawn[1:6]), (start % config.vocab_size, *drawn[6:9])
    return [
        Span(prefix, tuple(drawn[9:16])),
        Span(prefix, tuple(drawn[16:23])),
        Span(other, tuple(drawn[23:])),
    ]


def same_logits(found: Tensor, expected: Tensor, scorer: Scorer) -> bool:
    """Measured against the spread of the logits, so that it is as strict for a model that knows nothing."""
    found, expected = (each - each.mean(-1, keepdim=True) for each in (found, expected))
    errors = (found - expected).norm(dim=-1) / expected.norm(dim=-1).clamp_min(1e-12)
    in_int8 = any(isinstance(layer, Int8Product) for layer in scorer.modules())
    return bool(errors.mean() <= LOGIT_TOLERANCE[torch.int8 if in_int8 else scorer.dtype])


def _settle(scorer: Scorer, problem: str | None) -> None:
    scorer.use(fast=problem is None)
    if problem:
        log.warning("Using this model's own, slower forward pass: on the fast path, %s.", problem)


def _problem(scorer: Scorer, check: Callable[[Scorer], str | None]) -> str | None:
    try:
        return check(scorer)
    except Exception as failure:  # A model may fail in any way when its attention is replaced.
        if machine_fault(failure):
            raise
        if isinstance(scorer, FSDPModule):
            scorer.reset_iter_state()
        return f"it fails ({first_line(failure)})"
    finally:
        if isinstance(scorer, FSDPModule):
            scorer.reshard()
        scorer.zero_grad()


def _forward_problem(scorer: Scorer) -> str | None:
    if mixers := other_mixers(scorer.network):
        return f"there is no {', '.join(mixers)}"
    spans = sample_spans(scorer)
    if problem := _parts_problem(scorer, spans[0]):
        return problem
    logits = []
    for fast in (True, False):
        scorer.use(fast)
        logits.append(scorer(spans, measure=lambda logits, _: logits))
    return None if same_logits(logits[0], logits[1], scorer) else "its logits differ"


def _parts_problem(scorer: Scorer, span: Span) -> str | None:
    """One pass of the model's own, in which its attention and its output layer are watched."""
    network, config = scorer.network, scorer.network.config.get_text_config()
    windows: list[int | None] = []
    errors: list[Tensor] = []
    seen: dict[str, Tensor] = {}

    def probe(module: Any, query: Tensor, key: Tensor, value: Tensor, mask: Any, **options: Any) -> Any:
        layer = Layer.of(module, options)
        with torch.autocast(query.device.type, enabled=False):
            own, ours = _both_attentions(layer, query.float(), key.float(), value.float(), options)
        windows.append(layer.window)
        errors.append(_error(ours, own))
        return own.to(value.dtype), None

    AttentionInterface.register(PROBE, probe)
    scorer.use(fast=False)
    scorer.use_attention(PROBE)
    with (
        network.base_model.register_forward_hook(lambda _, __, output: seen.update(final=output[0])),
        network.get_output_embeddings().register_forward_hook(
            lambda _, inputs, output: seen.update(read=inputs[0], raw=output.clone())
        ),
    ):
        logits = scorer([span], measure=lambda logits, _: logits)
    if not windows:
        return "its attention cannot be replaced"
    if not torch.stack(errors).max() <= ATTENTION_TOLERANCE:
        return "its attention differs"
    # A window is longer than this check's input, so a model that hides it in a mask would pass unnoticed.
    only_full = set(getattr(config, "layer_types", None) or ()) == {"full_attention"}
    if getattr(config, "sliding_window", None) and not only_full and not any(windows):
        return "its sliding window is not applied"
    read, raw, final = (seen.get(name, seen["read"])[0, -len(logits) :] for name in ("read", "raw", "final"))
    if not max(_error(scorer.finished_logits(raw), logits), _error(final, read)) <= OUTPUT_TOLERANCE:
        return "its output layer differs"
    return None


def _both_attentions(
    layer: Layer, query: Tensor, key: Tensor, value: Tensor, options: dict[str, Any]
) -> tuple[Tensor, Tensor]:
    """By the plain function that the model's own file defines, and by ours."""
    visible = torch.ones(query.shape[2], key.shape[2], dtype=torch.bool, device=query.device).tril()
    mask = query.new_zeros(1, 1, *visible.shape).masked_fill(~visible, torch.finfo(query.dtype).min)
    own = sys.modules[type(layer.module).__module__].eager_attention_forward
    return (
        own(layer.module, query, key, value, mask, **options)[0],
        attend(layer, query, key, value, visible).transpose(1, 2),
    )


def _backward_problem(scorer: Scorer) -> str | None:
    found, expected = _gradients(scorer, fast=True), _gradients(scorer, fast=False)
    if found.keys() != expected.keys():
        return "other weights get a gradient"
    # Some gradients, such as that of a key's bias, are zero but for rounding.
    floor = 1e-2 * torch.cat(list(expected.values())).square().mean().sqrt()
    for kind, gradient in expected.items():
        size = gradient.square().mean().sqrt().clamp_min(floor)
        if not (found[kind] - gradient).square().mean().sqrt() <= GRADIENT_TOLERANCE[scorer.dtype] * size:
            return "its gradients differ"
    return None


def _gradients(scorer: Scorer, fast: bool) -> dict[str, Tensor]:
    """A sample for each kind of weight, over all layers, so that a large kind cannot hide a wrong one."""
    scorer.use(fast)
    scorer(sample_spans(scorer)).mean().backward()
    samples = defaultdict(list)
    for name, weight in scorer.named_parameters():
        if weight.grad is not None and _own_part(weight.grad).numel():
            numbers = _own_part(weight.grad).flatten()
            # An odd stride does not keep to a few columns.
            samples[re.sub(r"\d+", "", name)].append(numbers[:: len(numbers) // SAMPLED | 1].clone())
    scorer.zero_grad()
    return {kind: torch.cat(own) for kind, own in samples.items()}


@contextmanager
def _adapter_stirred(scorer: Scorer) -> Iterator[None]:
    """A new adapter's second half is zero, and would leave its first half no gradient to check."""
    zeros = [
        _own_part(weight.detach()) for name, weight in scorer.named_parameters() if f".lora_B.{NEW}." in name
    ]
    generator = torch.Generator().manual_seed(0)
    for weight in zeros:
        weight.copy_(torch.randn(weight.shape, generator=generator) * 1e-3)
    try:
        yield
    finally:
        for weight in zeros:
            weight.zero_()


def _own_part(tensor: Tensor) -> Tensor:
    return tensor.to_local() if isinstance(tensor, DTensor) else tensor


def _error(found: Tensor, expected: Tensor) -> Tensor:
    error: Tensor = (found.float() - expected.float()).norm() / expected.float().norm().clamp_min(1e-12)
    return error
