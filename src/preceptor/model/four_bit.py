"""4-bit weights through bitsandbytes, made to behave alike on every CPU."""

import importlib
import logging
import sys
from typing import Any

import torch
import transformers


def import_without_hub_kernels() -> None:
    """On some CPUs, importing bitsandbytes downloads and runs code if the `kernels` package is installed."""
    logging.getLogger("bitsandbytes.backends.cpu.ops").setLevel(logging.ERROR)
    modules: dict[str, Any] = sys.modules
    kernels, modules["kernels"] = modules.get("kernels"), None
    try:
        importlib.import_module("bitsandbytes")
    finally:
        del modules["kernels"]
        if kernels:
            modules["kernels"] = kernels


def nf4(dtype: torch.dtype) -> Any:
    return transformers.BitsAndBytesConfig(
        load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=dtype
    )


def whole_weight(layer: Any) -> torch.Tensor:
    """A linear layer's weight as a matrix, whether or not it is stored in 4 bits."""
    weight: torch.Tensor = layer.weight
    if state := getattr(weight, "quant_state", None):
        weight = sys.modules["bitsandbytes"].functional.dequantize_4bit(weight.data, state)
    return weight


def keep_trainable(network: Any) -> None:
    """On CPUs with bf16, a pass without gradients would repack the weights into an inference-only form."""
    for layer in network.modules():
        if hasattr(layer, "support_avx512bf16_for_cpu"):
            layer.support_avx512bf16_for_cpu = False
