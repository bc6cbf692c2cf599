"""Linear layers in the form that answers fastest, for a model that will not be trained.

Its adapter is merged, layers that read one input become one product, and on a CPU each weight is laid out
once in the order that oneDNN reads it.
"""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

from preceptor.model import devices
from preceptor.model.adapter_files import Adapter, Update
from preceptor.model.architecture import Size, is_fused, linear_layers
from preceptor.model.quantized import Storage

READ_ONE_INPUT = (("q_proj", "k_proj", "v_proj"), ("gate_proj", "up_proj"))
LARGEST_LEVEL, ZERO_LEVEL = 127, 128
# Rows of a weight that are rounded at once, so that the passes over them stay in the CPU's cache.
ROWS_AT_ONCE = 256


class Product(nn.Module):
    """A frozen linear layer, made from a weight with a row for each output."""

    def __init__(self, weight: Tensor, bias: Tensor | None, dtype: torch.dtype) -> None:
        super().__init__()
        self.out_features, self.widths = len(weight), [len(weight)]
        self.weight = self.stored(weight, dtype)
        self.bias = None if bias is None else bias.detach().to(weight.device, dtype)

    def stored(self, weight: Tensor, dtype: torch.dtype) -> Tensor:
        return rounded_without_bias(weight, dtype)

    def forward(self, inputs: Tensor) -> Tensor:
        return nn.functional.linear(inputs, self.weight, self.bias)


class Bf16Product(Product):
    """Twice as fast for a few tokens, since oneDNN otherwise rearranges the weight in every call."""

    def stored(self, weight: Tensor, dtype: torch.dtype) -> Tensor:
        packed: Tensor = torch.ops.mkldnn._reorder_linear_weight(super().stored(weight, dtype))
        return packed

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = torch.ops.mkldnn._linear_pointwise.default(
            inputs, self.weight, self.bias, "none", [], ""
        )
        return outputs


class Int8Product(Product):
    """Weights and inputs are both rounded to 8 bits: each output and each token has a scale of its own.

    A few inputs of a language model are far larger than the rest, and would leave those no levels. So inputs
    and weights are first turned by the same orthogonal matrix, which spreads the large ones out and leaves
    the product as it is (Ashkboos et al., "QuaRot", 2024). No token's result depends on another's.
    """

    # Inputs are mixed in blocks of at most this many.
    widest_rotation = 128

    def stored(self, weight: Tensor, dtype: torch.dtype) -> Tensor:
        self._rotation = _rotation(math.gcd(weight.shape[1], self.widest_rotation))
        levels, self._scale = torch.empty(weight.shape, dtype=torch.int8), torch.empty(len(weight))
        for start in range(0, len(weight), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            turned, largest = self._turned(weight[rows])
            levels[rows] = turned.div_(largest.clamp_min_(1e-30)).mul_(LARGEST_LEVEL).round_()
            self._scale[rows] = largest[:, 0] / LARGEST_LEVEL
        self._no_offsets = torch.zeros(len(weight), dtype=torch.long)
        # Converting to an integer rounds down, so half a level more rounds to the nearest.
        self._middle = torch.tensor(ZERO_LEVEL + 0.5)
        packed: Tensor = torch.ops.onednn.qlinear_prepack(levels, None)
        return packed

    def forward(self, inputs: Tensor) -> Tensor:
        turned, largest = self._turned(inputs)
        levels = torch.addcdiv(self._middle, turned, largest, value=LARGEST_LEVEL, out=turned)
        outputs: Tensor = torch.ops.onednn.qlinear_pointwise.default(
            levels.to(torch.uint8),
            1 / LARGEST_LEVEL,
            ZERO_LEVEL,
            self.weight,
            self._scale,
            self._no_offsets,
            None,
            1.0,
            0,
            torch.float32,
            "none",
            [],
            "",
        )
        # A token of zeros has levels without meaning, and a largest size of 0.
        outputs = outputs.mul_(largest).type_as(inputs)
        return outputs if self.bias is None else outputs.add_(self.bias)

    def _turned(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """In fp32, with each row's largest size."""
        rotation = self._rotation
        turned = rows.float().reshape(-1, rotation.shape[0]).mm(rotation).view_as(rows)
        return turned, turned.abs().amax(-1, True)


class Part(nn.Module):
    """One of the layers that a product joins. `project` computes the product once for all of them."""

    def __init__(self, product: Product, place: int) -> None:
        super().__init__()
        self.product, self.place = product, place

    def forward(self, inputs: Tensor) -> Tensor:
        return self.with_others(inputs)[self.place]

    def with_others(self, inputs: Tensor) -> Sequence[Tensor]:
        product = self.product
        return product.forward(inputs).split_with_sizes(product.widths, -1)


def product_for(
    config: Any, device: torch.device, dtype: torch.dtype, storage: Storage | None
) -> type[Product] | None:
    """None where the layers are best left as they are read."""
    return None if Size.of(config).experts_per_token else fastest_product(device, dtype, storage)


def fastest_product(
    device: torch.device, dtype: torch.dtype, storage: Storage | None
) -> type[Product] | None:
    if not devices.is_cpu(device):
        return Product if storage is None and dtype != torch.float32 else None
    if storage == "int8":
        return Int8Product if devices.cpu_has_int8() else None
    return Bf16Product if storage is None and dtype == torch.bfloat16 and devices.cpu_has_bf16() else None


@torch.no_grad()
def pack_weights(
    network: Any, adapter: Adapter, kind: type[Product], device: torch.device, dtype: torch.dtype
) -> Adapter:
    """Replaces the linear layers. Returns those of the adapter's updates that it did not merge."""
    left, groups = dict(adapter), _groups(network)
    output = next(name for name, layer in network.named_modules() if layer is network.get_output_embeddings())
    if kind is not Product and output not in adapter and type(network.get_output_embeddings()) is nn.Linear:
        groups.append([output])
    for names in groups:
        layers = list(map(network.get_submodule, names))
        weights = [
            _merged(layer.weight.to(device), left.pop(name, None))
            for name, layer in zip(names, layers, strict=True)
        ]
        bias = None if layers[0].bias is None else torch.cat([layer.bias for layer in layers])
        product = kind(torch.cat(weights) if weights[1:] else weights[0], bias, dtype)
        product.widths = list(map(len, weights))
        for place, name in enumerate(names):
            network.set_submodule(name, Part(product, place) if names[1:] else product)
    return left


def rounded_without_bias(weight: Tensor, dtype: torch.dtype) -> Tensor:
    """Each number goes up or down with the chance that keeps its mean, by draws that are always the same.

    A base weight is exact in 16 bits, so rounding to the nearest would erase any small update to it.
    """
    if weight.dtype != torch.float32 or dtype == torch.float32:
        return weight.to(dtype)
    step = int(torch.finfo(dtype).eps / torch.finfo(torch.float32).eps)
    draws = torch.randint(
        step, (sum(weight.shape),), dtype=torch.int32, generator=torch.Generator().manual_seed(0)
    )
    # Each row takes the draws of the one above it, moved on by one.
    bits = weight.view(torch.int32) + draws.to(weight.device).as_strided(weight.shape, (1, 1))
    return bits.bitwise_and_(-step).view(torch.float32).to(dtype).contiguous()


def _groups(network: Any) -> list[list[str]]:
    """The names of the layers that make each product."""
    groups: dict[object, list[str]] = {}
    for name, layer in linear_layers(network):
        parent, _, own = name.rpartition(".")
        together = next((each for each in READ_ONE_INPUT if own in each and is_fused(network.config)), own)
        if type(layer) is nn.Linear:
            groups.setdefault((parent, together), []).append(name)
    return list(groups.values())


def _merged(weight: Tensor, update: Update | None) -> Tensor:
    if update is None:
        return weight
    return weight.to(torch.float32, copy=True).addmm_(
        update.up.to(weight.device), update.down.to(weight.device)
    )


@cache
def _rotation(size: int) -> Tensor:
    """A Hadamard matrix, with random signs so that inputs which are all alike do not pile up in one place."""
    matrix = torch.ones(1, 1)
    while len(matrix) < size:
        matrix = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), matrix)
    signs = torch.randint(2, (size, 1), generator=torch.Generator().manual_seed(0)) * 2 - 1
    return matrix * signs / math.sqrt(size)
