"""A GPU's branches and CUDA's rules for autocast, on a CPU.

It shows faults of logic and of number formats. It cannot show a kernel's, or a tensor on a wrong device.
"""

import re
import warnings
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from unittest.mock import patch

import torch
from torch.utils._pytree import tree_leaves, tree_map_only

from preceptor.model import devices
from preceptor.model.hardware import Hardware


@contextmanager
def emulated(kind="cuda", dtype=torch.bfloat16):
    """`dtype` is what `--precision auto` chooses."""
    with (
        patch.object(devices, "kind", lambda _: kind),
        patch.object(Hardware, "dtype", lambda *_: dtype),
        cuda_autocast_rules(),
    ):
        yield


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
