"""Reading a model's weights into the number format, the storage and the device that are wanted."""

import copy
import logging
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
import transformers
from safetensors import SafetensorError
from torch import nn

from preceptor.core.errors import UsageError, first_line, machine_fault
from preceptor.model import main_memory, quantized
from preceptor.model.adapters import warn_of_stacks
from preceptor.model.architecture import Size, linear_layers, model_class, skeleton
from preceptor.model.experts import split_experts
from preceptor.model.hardware import GIB
from preceptor.model.quantized import Storage
from preceptor.model.source import ModelSource

log = logging.getLogger(__name__)
HOST = torch.device("cpu")
# Their kernels come from the hub and have no backward pass, so these are widened as they are read.
WIDENED = ("fp8", "mxfp4")


@dataclass(frozen=True)
class Placement:
    """Takes weights from the host, where they are as the files hold them, to their device and format."""

    device: torch.device
    dtype: torch.dtype
    read_as: torch.dtype

    def __call__(self, module: nn.Module) -> None:
        if self.read_as != self.dtype:
            for weight in module.parameters():
                if weight.dtype == self.read_as:
                    weight.data = weight.data.to(self.device, self.dtype)
        module.to(self.device)


def read_config(source: ModelSource) -> Any:
    base = source.weights
    with loading(source):
        return transformers.AutoConfig.from_pretrained(base.location, **base.loading_options())


def published_storage(config: Any) -> Storage | None:
    """Of a checkpoint that was saved through bitsandbytes."""
    stated = getattr(config, "quantization_config", None) or {}
    return "nf4" if stated.get("load_in_4bit") else "int8" if stated.get("load_in_8bit") else None


def storage_for(source: ModelSource, config: Any) -> Storage | None:
    """How frozen linear layers are kept."""
    return "int8" if source.precision == "int8" else "nf4" if source.quantize else published_storage(config)


def weight_bytes(network: Any, storage: Storage | None, dtype: torch.dtype) -> int:
    """Of a skeleton, whose experts this splits."""
    split_experts(network)
    rounded = sum(layer.weight.numel() for _, layer in linear_layers(network)) if storage else 0
    whole = sum(weight.numel() for weight in network.parameters()) - rounded
    return int(whole * dtype.itemsize + (rounded * quantized.BYTES[storage] if storage else 0))


def require_room(
    source: ModelSource, config: Any, memory: int, storage: Storage | None, dtype: torch.dtype, fix: str
) -> None:
    """Linux ends a process that outgrows its memory without a word, so this has to be said beforehand."""
    with loading(source):
        needed = weight_bytes(skeleton(config), storage, dtype)
    if needed > memory:
        raise UsageError(
            f"{source.name} needs {needed / GIB:.1f} GiB for its weights, and there are {memory / GIB:.1f}. "
            f"Use {fix}."
        )


def read_network(
    source: ModelSource, config: Any, device: torch.device, dtype: torch.dtype, storage: Storage | None = None
) -> Any:
    """The base weights. With no `storage`, they are whole even if the checkpoint's are not."""
    if not (storage or published_storage(config)):
        return _from_pretrained(source, config, device, dtype)
    network, place = read_on_host(source, config, device, dtype, storage)
    place(network)
    return network


def read_on_host(
    source: ModelSource, config: Any, device: torch.device, dtype: torch.dtype, storage: Storage | None = None
) -> tuple[Any, Placement]:
    """The device never holds the model whole, and the host maps 16-bit files without copying them."""
    published = published_storage(config)
    is_plain = not getattr(config, "quantization_config", None)
    is_narrow = is_plain and config.dtype in (torch.bfloat16, torch.float16)
    place = Placement(device, dtype, config.dtype if is_narrow else dtype)
    if not is_plain or Size.of(config).experts_per_token:
        # transformers builds these weights from the files' own, so they cannot stay on the disk.
        fix = "a machine with more main memory, through which such a model passes whole"
        require_room(source, config, main_memory.total(), published, place.read_as, fix)
    network = _from_pretrained(source, config, HOST, place.read_as)
    if place.read_as != dtype:
        _recompute_constants(network, config, dtype)
    if storage:
        split_experts(network)
        warn_of_stacks(network, "keep their size")
    for name in [name for name, _ in linear_layers(network)] if storage else _rounded_layers(network):
        layer = network.get_submodule(name)
        # A checkpoint's makers leave those layers whole that rounding harms most.
        if storage != published or quantized.storage_of(layer):
            network.set_submodule(name, quantized.stored_as(layer, storage, device, dtype))
    if published:
        network.hf_quantizer.remove_quantization_config(network)
    return network, place


def _rounded_layers(network: Any) -> list[str]:
    return [
        name
        for name, layer in network.named_modules()
        if isinstance(layer, nn.Linear) and quantized.storage_of(layer)
    ]


def _from_pretrained(source: ModelSource, config: Any, device: torch.device, dtype: torch.dtype) -> Any:
    base, config = source.weights, copy.deepcopy(config)
    if (getattr(config, "quantization_config", None) or {}).get("quant_method") in WIDENED:
        config.quantization_config["dequantize"] = True
    if published_storage(config):
        quantized.bitsandbytes()
    with loading(source):
        network, loaded = model_class(config).from_pretrained(
            base.location,
            config=config,
            dtype=dtype,
            device_map={"": device},
            weights_only=True,
            # Either could otherwise bring in code from the hub.
            attn_implementation=None,
            use_kernels=False,
            output_loading_info=True,
            **base.loading_options(),
        )
    # transformers would fill the gaps with random numbers.
    if missing := sorted(loaded["missing_keys"]):
        raise UsageError(
            f"{source.name} is not a complete language model: it lacks {', '.join(missing[:3])}."
        )
    return network


def _recompute_constants(network: Any, config: Any, dtype: torch.dtype) -> None:
    """Constants that no file holds, such as Gemma's scale, were rounded to the format that was read."""
    from accelerate import init_empty_weights

    with init_empty_weights(include_buffers=False):
        fresh = model_class(config).from_config(copy.deepcopy(config), dtype=dtype, attn_implementation=None)
    stored = fresh.state_dict().keys()
    for name, constant in fresh.named_buffers():
        own = network.get_buffer(name)
        own.data = own.data.to(constant.dtype) if name in stored else constant


@contextmanager
def loading(source: ModelSource, purpose: str = "a language model") -> Iterator[None]:
    """Keeps transformers quiet, and turns its failures into one sentence."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield
    except pickle.UnpicklingError:
        raise UsageError(
            f"The .bin weights of {source.name} hold more than numbers, and no code from a model is run. "
            "Use a copy in safetensors."
        ) from None
    except ImportError as error:
        raise UsageError(
            f"{source.name} needs a package that is not installed ({first_line(error)}). If it is a "
            "quantised copy, use the original with --quantize."
        ) from None
    except (OSError, ValueError, SafetensorError) as error:
        if machine_fault(error):
            raise
        if "trust_remote_code" in str(error):
            raise UsageError(
                f"{source.name} needs code of its own, and no code from a model is run. Use a model whose "
                "architecture transformers knows."
            ) from None
        raise UsageError(
            f"{source.name} cannot be loaded as {purpose} ({first_line(error)}). Check that its files are "
            "complete, or that huggingface.co can be reached."
        ) from None
