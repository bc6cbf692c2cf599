"""Linear layers whose weights are stored in 4 or 8 bits, and the ways between these and whole ones."""

import importlib
import logging
import sys
from functools import cache
from typing import Any, Literal

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint
from transformers.pytorch_utils import Conv1D

Storage = Literal["nf4", "int8"]
# NF4 has a 32-bit scale for every 64 weights.
BYTES: dict[Storage, float] = {"nf4": 0.5625, "int8": 1}


class Int8Linear(nn.Linear):
    """Only the weights are rounded. bitsandbytes also rounds inputs, by a rule that depends on the batch."""

    scale: Tensor

    def __init__(self, weight: Tensor) -> None:
        super().__init__(weight.shape[1], weight.shape[0], bias=False, device="meta")
        weight = weight.float()
        scale = weight.abs().amax(1).clamp_min(torch.finfo(weight.dtype).tiny) / 127
        self.weight = nn.Parameter((weight / scale[:, None]).round().to(torch.int8), requires_grad=False)
        self.register_buffer("scale", scale)

    def forward(self, inputs: Tensor) -> Tensor:
        def whole(inputs: Tensor) -> Tensor:
            return nn.functional.linear(inputs, whole_weight(self, inputs.dtype), self.bias)

        # Otherwise the backward pass would keep every layer's whole weight.
        outputs: Tensor = (
            checkpoint(whole, inputs, use_reentrant=False) if inputs.requires_grad else whole(inputs)
        )
        return outputs


@cache
def bitsandbytes() -> Any:
    """On some CPUs, importing it downloads and runs code if the `kernels` package is installed."""
    logging.getLogger("bitsandbytes.backends.cpu.ops").setLevel(logging.ERROR)
    modules: dict[str, Any] = sys.modules
    kernels, modules["kernels"] = modules.get("kernels"), None
    try:
        return importlib.import_module("bitsandbytes")
    finally:
        del modules["kernels"]
        if kernels:
            modules["kernels"] = kernels


def storage_of(layer: Any) -> Storage | None:
    if getattr(layer.weight, "quant_state", None):
        return "nf4"
    return "int8" if layer.weight.dtype == torch.int8 else None


def is_known(layer: Any) -> bool:
    """Whether the layer is exactly a product with `whole_weight`, plus a bias. A subclass may do more."""
    if type(layer) in (nn.Linear, Int8Linear):
        return True
    return isinstance(layer, nn.Linear) and storage_of(layer) == "nf4"


def whole_weight(layer: Any, dtype: torch.dtype) -> Tensor:
    """A linear layer's weight as a matrix with a row for each output, however it is stored."""
    weight: Tensor = layer.weight
    if isinstance(layer, Int8Linear):
        return weight.to(dtype).mul_(layer.scale[:, None])
    if storage_of(layer) == "int8":
        weight = weight.data * (layer.weight.SCB[:, None] / 127)
    elif storage_of(layer) == "nf4":
        weight = bitsandbytes().functional.dequantize_4bit(weight.data, layer.weight.quant_state)
    return (weight.T if isinstance(layer, Conv1D) else weight).to(dtype)


@torch.no_grad()
def stored_as(layer: Any, storage: Storage | None, device: torch.device, dtype: torch.dtype) -> Any:
    """A layer that gives the same outputs from weights in that storage, or from whole ones."""
    own = storage_of(layer)
    if own is None and (storage is None or type(layer) not in (nn.Linear, Conv1D)):
        return layer
    if own == storage == "nf4":
        return _trainable(layer, dtype)
    weight = whole_weight(layer, torch.float32 if storage == "int8" else dtype).contiguous()
    outputs, inputs = weight.shape
    changed: Any
    if storage == "int8":
        changed = Int8Linear(weight.to(device))
    elif storage == "nf4":
        layers = bitsandbytes().nn
        changed = _trainable(
            layers.Linear4bit(inputs, outputs, False, quant_type="nf4", device="meta"), dtype
        )
        rounded = layers.Params4bit(
            weight, False, compress_statistics=False, quant_type="nf4", module=changed
        )
        # Moving it is what rounds it.
        changed.weight = rounded.to(device)
    else:
        changed = nn.Linear(inputs, outputs, bias=False, device="meta")
        changed.weight = nn.Parameter(weight)
    changed.bias = layer.bias
    return changed


def _trainable(layer: Any, dtype: torch.dtype) -> Any:
    layer.compute_dtype, layer.compute_type_is_set = dtype, True
    # On CPUs with bf16, a pass without gradients would repack the weights into an inference-only form.
    layer.support_avx512bf16_for_cpu = False
    return layer
