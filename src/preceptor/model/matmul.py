"""Matrix products through the library that is fastest on this CPU.

torch sends fp32 products to MKL, which leaves AVX-512 unused on AMD's processors. oneDNN, which torch also
ships, is over twice as fast there. The choice goes by features and not by timing, so that a resumed run
rounds as it did before.
"""

import os
import time
from collections.abc import Callable
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

from preceptor.model import devices

# As many tokens as one step of generation has.
FEW_TOKENS = 64
# For these, only the speed of reading the weights counts.
FEWEST_TOKENS = 4
# oneDNN compiles a kernel for each shape, which smaller products do not repay.
LEAST_MULTIPLICATIONS = 2**20

# torch and oneDNN would each keep 1,024 kernels, which took over 1 GiB. A row needs about 30, and in
# bf16 four more for each block of its attention.
os.environ.setdefault("LRU_CACHE_CAPACITY", "32")
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "256")


@cache
def is_amd() -> bool:
    return bool(torch.cpu.get_capabilities().get("sse4a"))


@cache
def prefers_onednn() -> bool:
    return is_amd() and devices.cpu_has("avx512_f") and hasattr(torch.ops.mkldnn, "_linear_pointwise")


def product(left: Tensor, right: Tensor, plus: Tensor | None = None) -> Tensor:
    """`left @ right`, added to `plus`, which may be overwritten. It records no gradient."""
    if not _suits_onednn(left, right):
        return left @ right if plus is None else plus.addmm_(left, right)
    weight = right.T if right.is_contiguous() else right.T.contiguous()
    kernel = torch.ops.mkldnn._linear_pointwise
    result: Tensor = (
        kernel(left, weight, None, "none", [], "")
        if plus is None
        else kernel.binary(left, plus, weight, None, "add")
    )
    return result


@cache
def operations_per_second(device: torch.device, dtype: torch.dtype) -> float:
    """Of this machine as it is now, from a product that takes a CPU some milliseconds."""
    size = 768 if devices.is_cpu(device) else 4096
    left, right, seconds = *torch.ones(2, size, size, dtype=dtype, device=device), []
    for _ in range(4):
        started = time.perf_counter()
        product(left, right)[0, 0].item()
        seconds.append(time.perf_counter() - started)
    return 2 * size**3 / min(seconds)


def linear(layer: Any, inputs: Tensor) -> Tensor:
    """What the layer's own pass gives, with its gradients."""
    rows = inputs.flatten(0, -2)
    plain = type(layer) is nn.Linear and _in_fp32_on_cpu(rows, layer.weight)
    training = torch.is_grad_enabled()
    few = plain and not training and (1 if is_amd() else 2) <= len(rows) <= FEW_TOKENS
    if plain and _suits_onednn(rows, layer.weight.T) and not (few and len(rows) <= FEWEST_TOKENS):
        outputs = _linear(rows, layer.weight) if training else product(rows, layer.weight.T)
    elif few:
        outputs = _weights_first(rows, layer.weight)
    else:
        own: Tensor = type(layer).forward(layer, inputs)
        return own
    if layer.bias is not None:
        outputs.add_(layer.bias)
    return outputs.view(*inputs.shape[:-1], outputs.shape[1])


def _in_fp32_on_cpu(left: Tensor, right: Tensor) -> bool:
    in_fp32 = left.dtype == right.dtype == torch.float32
    return in_fp32 and devices.is_cpu(left.device) and not torch.is_autocast_enabled("cpu")


def _suits_onednn(left: Tensor, right: Tensor) -> bool:
    large = len(left) > 1 and len(left) * right.numel() >= LEAST_MULTIPLICATIONS
    return prefers_onednn() and large and _in_fp32_on_cpu(left, right)


def _weights_first(rows: Tensor, weight: Tensor) -> Tensor:
    """Up to twice as fast in MKL, with the tokens in eights. On AMD, a lone token would get one thread."""
    spare = -len(rows) % 8 if len(rows) > FEWEST_TOKENS else len(rows) % 2
    return (weight @ nn.functional.pad(rows, (0, 0, 0, spare)).T).T[: len(rows)].contiguous()


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, weight: Tensor) -> Tensor:
        context.save_for_backward(rows if weight.requires_grad else None, weight)
        return product(rows, weight.T)

    @staticmethod
    def backward(context: Any, *outers: Any) -> tuple[Tensor | None, Tensor | None]:
        rows, weight = context.saved_tensors
        of_rows, of_weight = context.needs_input_grad
        return product(outers[0], weight) if of_rows else None, product(
            outers[0].T, rows
        ) if of_weight else None


_linear: Callable[[Tensor, Tensor], Tensor] = _Linear.apply
