"""A GPU's branches and CUDA's rules for autocast, on a CPU.

It shows faults of logic and of number formats. It cannot show a kernel's, or a tensor on a wrong device.
"""

import inspect
import os
import re
import warnings
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from unittest.mock import patch

import torch
from torch.nn.attention.varlen import varlen_attn
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from preceptor.model import devices, packed_row
from preceptor.model.hardware import Hardware


@contextmanager
def emulated(kind="cuda", dtype=torch.bfloat16):
    """`dtype` is what `--precision auto` chooses."""
    with (
        patch.object(devices, "kind", lambda _: kind),
        patch.object(Hardware, "dtype", lambda *_: dtype),
        patch.object(devices, "card_has_flash_attention", lambda _: dtype == torch.bfloat16),
        patch.object(packed_row, "varlen_attn", flash_attention),
        cuda_autocast_rules(),
    ):
        yield


@contextmanager
def on_gpu(kind="cuda", dtype=torch.bfloat16):
    """The real card where there is one, and otherwise the emulation."""
    if kind != "cuda" or not torch.cuda.is_available():
        with emulated(kind, dtype):
            yield
        return
    # A card without bf16 has no FlashAttention either.
    has_flash = dtype == torch.bfloat16 and devices.card_has_flash_attention(torch.device("cuda"))
    with (
        patch.dict(os.environ, PRECEPTOR_DEVICE="cuda"),
        patch.object(Hardware, "dtype", lambda *_: dtype),
        patch.object(devices, "card_has_flash_attention", lambda _: has_flash),
    ):
        yield


class Counted(TorchDispatchMode):
    """On a GPU, each operator is a launch that the processor has to make."""

    operators = 0

    def __torch_dispatch__(self, operator, types, arguments=(), options=None):
        self.operators += 1
        return operator(*arguments, **options or {})


def flash_attention(query, key, value, query_starts, key_starts, most_queries, most_keys, **options):
    """What `varlen_attn` computes, under the conditions that its kernel sets."""
    inspect.signature(varlen_attn).bind(query, key, value, query_starts, key_starts, 1, 1, **options)
    assert query.dtype == key.dtype == value.dtype != torch.float32
    assert query_starts.dtype == key_starts.dtype == torch.int32
    assert (query_starts.diff().max(), key_starts.diff().max()) == (most_queries, most_keys)
    assert all(each.ndim == 3 and each.stride(2) == 1 for each in (query, key, value))
    before, after = options.pop("window_size")
    queries, keys = torch.arange(len(query)), torch.arange(len(key))
    ours, theirs = (
        torch.bucketize(each, starts, right=True)
        for each, starts in ((queries, query_starts), (keys, key_starts))
    )
    distance = (queries - query_starts[ours])[:, None] - (keys - key_starts[theirs])
    visible = (
        (ours[:, None] == theirs) & (distance >= -after) & (distance <= (len(key) if before < 0 else before))
    )
    heads = (each.transpose(0, 1)[None] for each in (query, key, value))
    return torch.nn.functional.scaled_dot_product_attention(*heads, visible, **options)[0].transpose(0, 1)


@contextmanager
def cuda_autocast_rules():
    rules = _cuda_rules()
    own = {
        name.removeprefix("aten::")
        for name in torch._C._dispatch_get_registrations_for_dispatch_key("AutocastCPU")
    }
    with torch.library._scoped_library("aten", "IMPL") as library:
        with warnings.catch_warnings(action="ignore"):
            for name in sorted(own | rules.keys()):
                if _operator(name):
                    kernel = (
                        partial(_cast, _operator(name), rules[name])
                        if name in rules
                        else torch.library.fallthrough_kernel
                    )
                    library.impl(name, kernel, "AutocastCPU", allow_override=True)
        yield


@cache
def _cuda_rules():
    """Each operator's rule, from the lists in torch's own header."""
    header = (Path(torch.__file__).parent / "include/ATen/autocast_mode.h").read_text().replace("\\\n", " ")
    lists = dict(
        re.findall(r"#define AT_FORALL_(LOWER_PRECISION_FP|FP32|FP32_SET_OPT_DTYPE|PROMOTE)\(_\)(.*)", header)
    )
    return {
        name.replace(", ", "."): rule
        for rule, text in lists.items()
        for name in re.findall(r"_\((\w+(?:, \w+)?)\)", text)
    }


def _operator(name):
    packet, _, overload = name.partition(".")
    return getattr(getattr(torch.ops.aten, packet, None), overload or "default", None)


def _cast(operator, rule, *arguments, **options):
    formats = {each.dtype for each in tree_leaves(arguments) if isinstance(each, torch.Tensor)}
    narrow = rule == "LOWER_PRECISION_FP" or (rule == "PROMOTE" and torch.float32 not in formats)
    dtype = torch.get_autocast_dtype("cpu") if narrow else torch.float32
    # A format that the caller names is respected.
    named = rule == "FP32_SET_OPT_DTYPE" and any(
        isinstance(each, torch.dtype) for each in (*arguments, *options.values())
    )

    def cast(tensor):
        return (
            tensor.to(dtype)
            if tensor.is_floating_point() and tensor.dtype != torch.float64 and not named
            else tensor
        )

    with torch.autocast("cpu", enabled=False):
        return operator(
            *tree_map_only(torch.Tensor, cast, arguments), **tree_map_only(torch.Tensor, cast, options)
        )
