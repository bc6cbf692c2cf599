"""The device, number format and sizes that suit this machine."""

import ctypes
import logging
import os
import platform
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
import torch

from preceptor.core.errors import UsageError
from preceptor.core.settings import Precision
from preceptor.model import devices, main_memory
from preceptor.model.architecture import Size

log = logging.getLogger(__name__)
GIB = 2**30
# Their activations are known to pass 65,504, the largest number in fp16. Others are tried on loading.
OVERFLOW_IN_FP16 = ("gemma2", "gemma3", "gemma4", "glm4")
# A narrower model spends its time outside the matrix products, and so gains nothing.
LEAST_WIDTH_FOR_BF16 = 512


@dataclass(frozen=True)
class Hardware:
    device: torch.device

    @classmethod
    def detect(cls) -> Hardware:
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
        if wanted != "cuda":
            return cls(torch.device(wanted))
        devices.require_kernels()
        return cls(torch.device(f"cuda:{torch.cuda.current_device()}"))

    @property
    def total_memory(self) -> int:
        if self.device.type == "cuda":
            return torch.cuda.mem_get_info()[1]
        if self.device.type == "mps":
            return min(main_memory.total(), torch.mps.recommended_max_memory())
        return main_memory.total()

    @property
    def free_memory(self) -> int:
        if self.device.type == "cuda":
            return torch.cuda.mem_get_info()[0] + torch.cuda.memory_reserved() - torch.cuda.memory_allocated()
        if self.device.type == "mps":
            return min(main_memory.free(), self.total_memory - torch.mps.current_allocated_memory())
        return main_memory.free()

    def usable_memory(self, processes: int = 1) -> int:
        """What one process may take in all. On a CPU, the processes share the memory."""
        if self.device.type == "cuda":
            return self.free_memory + torch.cuda.memory_allocated()
        if self.device.type == "mps":
            return self.free_memory + torch.mps.current_allocated_memory()
        return self.free_memory // processes + int(psutil.Process().memory_info().rss)

    @property
    def has_bf16(self) -> bool:
        if self.device.type == "cuda":
            return bool(torch.cuda.is_bf16_supported(including_emulation=False))
        if self.device.type == "mps":
            return bool(torch.backends.mps.is_macos_or_newer(14, 0))
        return devices.cpu_has_bf16()

    def dtype(self, config: Any, prefers_fp32: bool = False) -> torch.dtype:
        """Never taken from the checkpoint: without native support, bf16 is a hundred times slower."""
        if self.device.type == "cpu":
            gains = not prefers_fp32 and config.get_text_config().hidden_size >= LEAST_WIDTH_FOR_BF16
            halved = self.has_bf16 and (gains or 4 * Size.of(config).parameters > self.total_memory / 2)
            return torch.bfloat16 if halved else torch.float32
        if self.has_bf16:
            return torch.bfloat16
        overflows = config.model_type.startswith(OVERFLOW_IN_FP16)
        return torch.float16 if self.device.type == "cuda" and not overflows else torch.float32

    def arithmetic(self, config: Any, precision: Precision, prefers_fp32: bool = False) -> torch.dtype:
        """The number format for a value of --precision. int8 is for the linear layers alone."""
        if precision in ("auto", "int8"):
            # A CPU's 8-bit products give fp32, which is not worth narrowing between two of them.
            return self.dtype(config, prefers_fp32 or precision == "int8")
        if precision == "bf16" and not self.has_bf16:
            if self.device.type == "mps":
                raise UsageError("An Apple GPU has bf16 from macOS 14 on. Leave out --precision.")
            log.warning("This device has no bf16 of its own, so --precision bf16 will be very slow.")
        return torch.bfloat16 if precision == "bf16" else torch.float32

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
        if self.device.type == "mps":
            return "Apple GPU"
        threads = torch.get_num_threads()
        return "CPU, 1 thread" if threads == 1 else f"CPU, {threads} threads"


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
    if platform.libc_ver()[0] != "glibc":
        return
    loaded = ctypes.CDLL(None)
    if hasattr(loaded, "omp_pause_resource_all"):
        soft = 1
        loaded.omp_pause_resource_all(soft)
