"""The device, number format and sizes that suit this machine."""

import ctypes
import os
import platform
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
import torch

from preceptor.errors import UsageError

GIB = 2**30


@dataclass(frozen=True)
class Hardware:
    device: torch.device

    @classmethod
    def detect(cls) -> "Hardware":
        present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
        available = [name for name, is_present in present.items() if is_present]
        wanted = os.environ.get("PRECEPTOR_DEVICE", "").lower() or available[0]
        # Otherwise a job meant for a GPU would run on the CPU, a hundred times more slowly.
        hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
        if not (os.environ.get("PRECEPTOR_DEVICE") or present["cuda"] or hidden) and _has_nvidia_gpu():
            raise UsageError(
                f"This machine has an NVIDIA GPU that torch {torch.__version__} cannot use: "
                "install the build of torch that suits its driver, or set PRECEPTOR_DEVICE=cpu."
            )
        if wanted not in available:
            raise UsageError(f"PRECEPTOR_DEVICE is {wanted}, but torch can use only {', '.join(available)}.")
        return cls(torch.device(f"cuda:{torch.cuda.current_device()}" if wanted == "cuda" else wanted))

    @property
    def total_memory(self) -> int:
        if self.device.type == "cuda":
            return torch.cuda.mem_get_info()[1]
        return int(psutil.virtual_memory().total)

    @property
    def free_memory(self) -> int:
        if self.device.type == "cuda":
            return torch.cuda.mem_get_info()[0] + torch.cuda.memory_reserved() - torch.cuda.memory_allocated()
        return int(psutil.virtual_memory().available)

    def usable_memory(self, processes: int = 1) -> int:
        """What one process may take in all. On a CPU, the processes share the memory."""
        if self.device.type == "cuda":
            return self.free_memory + torch.cuda.memory_allocated()
        return self.free_memory // processes + int(psutil.Process().memory_info().rss)

    def dtype(self, config: Any) -> torch.dtype:
        """Never taken from the checkpoint: without native support, bf16 is a hundred times slower."""
        if self.device.type == "cuda":
            return (
                torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
            )
        if self.device.type == "mps":
            return torch.bfloat16 if torch.backends.mps.is_macos_or_newer(14, 0) else torch.float32
        features = torch.cpu.get_capabilities()
        native = any(features.get(feature) for feature in ("avx512_bf16", "amx_bf16"))
        too_large = 4 * Size.of(config).parameters > self.total_memory / 2
        return torch.bfloat16 if native and too_large else torch.float32

    def suggested_model(self) -> tuple[str, bool]:
        """The best small instruct model that trains here in reasonable time, and whether it needs 4 bits."""
        memory = self.total_memory / GIB
        if self.device.type == "cuda" or (self.device.type == "mps" and memory >= 23):
            return "HuggingFaceTB/SmolLM3-3B", memory < 11
        if memory >= 15 and (self.device.type == "mps" or torch.get_num_threads() >= 4):
            return "HuggingFaceTB/SmolLM2-1.7B-Instruct", False
        return "HuggingFaceTB/SmolLM2-360M-Instruct", False

    def describe(self) -> str:
        if self.device.type == "cuda":
            return torch.cuda.get_device_name()
        return "Apple GPU" if self.device.type == "mps" else f"CPU, {torch.get_num_threads()} threads"


def _has_nvidia_gpu() -> bool:
    return any(Path("/dev").glob("nvidia[0-9]*"))


def reuse_freed_memory() -> None:
    """glibc hands large blocks back to the kernel, so every pass would fault its pages in again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold, arenas = -1, -3, -8
        libc = ctypes.CDLL(None)
        libc.mallopt(trim_threshold, 2**31 - 1)
        libc.mallopt(mmap_threshold, 2**26)
        # The heaps of other threads would be handed back whatever the threshold.
        libc.mallopt(arenas, 1)


def release_helper_threads() -> None:
    """For a thread that hands its work on. With two sets of them, GNU's OpenMP sleeps between operations."""
    if platform.libc_ver()[0] == "glibc" and hasattr(loaded := ctypes.CDLL(None), "omp_pause_resource_all"):
        soft = 1
        loaded.omp_pause_resource_all(soft)


@dataclass(frozen=True)
class Size:
    """Rough counts of numbers, from a model's configuration alone."""

    parameters: int
    cached_per_token: int
    query_width: int
    key_width: int
    inner_width: int

    @classmethod
    def of(cls, config: Any) -> "Size":
        config = config.get_text_config()
        layers, width = config.num_hidden_layers, config.hidden_size
        inner = getattr(config, "intermediate_size", None) or 4 * width
        heads = getattr(config, "num_attention_heads", 1)
        head_width = getattr(config, "head_dim", None) or width // heads
        key_width = head_width * (getattr(config, "num_key_value_heads", None) or heads)
        return cls(
            parameters=layers * width * (2 * width + 2 * key_width + 3 * inner) + config.vocab_size * width,
            cached_per_token=2 * layers * key_width,
            query_width=heads * head_width,
            key_width=key_width,
            inner_width=inner,
        )
