"""What differs from one kind of device to another."""

import os
import re
import warnings
from functools import cache

import torch

from preceptor.core.errors import UsageError

# On some cards its backward pass takes no wider one.
WIDEST_FLASH_HEAD = 192


def kind(device: torch.device) -> str:
    """Every branch by device asks here, so that tests can lead a CPU through a GPU's branches."""
    return device.type


def is_cpu(device: torch.device) -> bool:
    return kind(device) == "cpu"


def cpu_has(*features: str) -> bool:
    """Whether products may use any of these instructions, all of which are newer than AVX2."""
    if os.environ.get("ONEDNN_MAX_CPU_ISA", "").upper() == "AVX2":
        return False
    return any(map(torch.cpu.get_capabilities().get, features))


def cpu_has_bf16() -> bool:
    return cpu_has("avx512_bf16", "amx_bf16")


def cpu_has_int8() -> bool:
    """Without these instructions, sums of 8-bit products overflow."""
    return cpu_has("avx512_vnni", "avx_vnni")


def has_flash_attention(heads: torch.Tensor) -> bool:
    """Whether FlashAttention takes heads of this width and format, on their device."""
    width = heads.shape[-1]
    suits = heads.dtype in (torch.bfloat16, torch.float16) and width % 8 == 0 and width <= WIDEST_FLASH_HEAD
    return suits and kind(heads.device) == "cuda" and card_has_flash_attention(heads.device)


@cache
def card_has_flash_attention(device: torch.device) -> bool:
    is_built = device.type == "cuda" and torch.backends.cuda.is_flash_attention_available()
    return is_built and torch.version.hip is None and torch.cuda.get_device_capability(device) >= (8, 0)


def require_kernels() -> None:
    """Refuses an NVIDIA card for which this build of torch holds no code."""
    # torch says the same in several paragraphs, and then goes on until the first kernel fails.
    with warnings.catch_warnings(action="ignore"):
        major, minor = torch.cuda.get_device_capability()
        targets = re.findall(r"(sm|compute)_(\d+)", " ".join(torch.cuda.get_arch_list()))
    card, built = 10 * major + minor, [(form, int(number)) for form, number in targets]
    # Machine code runs on later cards of its own generation, and PTX on all later ones.
    if not built or any(own <= card and (form == "compute" or own // 10 == major) for form, own in built):
        return
    too_old = card < min(own for _, own in built)
    raise UsageError(
        f"{torch.cuda.get_device_name()} (compute capability {major}.{minor}) is too "
        f"{'old' if too_old else 'new'} for torch {torch.__version__}: install torch "
        f"{'2.14 for CUDA 12.6 (cu126)' if too_old else 'for the latest CUDA'}, or set PRECEPTOR_DEVICE=cpu."
    )
