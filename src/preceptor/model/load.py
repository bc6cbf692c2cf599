"""Loading a model: its weights on the right device, its renderer and its scorer."""

import gc
import logging
import pickle
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
import transformers
from safetensors import SafetensorError

from preceptor.data.records import Skip
from preceptor.errors import UsageError, first_line, machine_fault
from preceptor.files import Json, digest
from preceptor.model import four_bit
from preceptor.model.adapters import Adapter, apply_adapter, read_adapter
from preceptor.model.generate import Job, generate
from preceptor.model.hardware import GIB, Hardware, Size, reuse_freed_memory
from preceptor.model.render import Renderer
from preceptor.model.score import Scorer
from preceptor.model.source import ModelSource
from preceptor.replies import Decoding, Prompt, Reply

log = logging.getLogger(__name__)


@dataclass
class Model:
    source: ModelSource
    scorer: Scorer
    renderer: Renderer
    hardware: Hardware
    # The format of the arithmetic. Weights that are being trained are fp32 whatever this is.
    dtype: torch.dtype
    adapter: Adapter

    @property
    def network(self) -> Any:
        return self.scorer.network

    @property
    def context_length(self) -> int:
        return context_length(self.network.config)

    def describe(self) -> Json:
        return {
            "hardware": self.hardware.describe(),
            "dtype": str(self.dtype).removeprefix("torch."),
            "quantize": self.source.quantize,
            "fast_path": self.scorer.fast,
            "chat_template": digest(self.renderer.tokenizer.chat_template)[:12],
            "system": self.renderer.system,
        }

    def respond(self, prompts: Sequence[Prompt], decoding: Decoding) -> Iterator[tuple[int, Reply]]:
        jobs = []
        for index, prompt in enumerate(prompts):
            try:
                prefix = self.renderer.prefix(prompt, decoding.thinking)
            except Skip:
                yield index, Reply("", "refused by the chat template")
                continue
            if (room := self.context_length - len(prefix)) > 0:
                jobs.append(Job(index, prefix, min(room, decoding.max_new_tokens), decoding))
            else:
                yield index, Reply("", "prompt too long")
        per_token = Size.of(self.network.config).cached_per_token * self.dtype.itemsize
        stop_ids = self.renderer.stop_ids
        for job in generate(self.scorer, jobs, stop_ids, self.hardware.free_memory // 3 // per_token):
            if job.written[-1] in stop_ids:
                yield job.index, Reply(self.renderer.decode(job.written[:-1]))
            else:
                yield job.index, Reply(self.renderer.decode(job.written), "cut off")


def load_model(source: ModelSource, *, all_trainable: bool = False) -> Model:
    hardware = Hardware.detect()
    network, renderer, dtype = load_network(source, hardware, torch.float32 if all_trainable else None)
    adapter = read_adapter(source.adapter) if source.adapter else {}
    if adapter:
        apply_adapter(network, adapter)
    network.eval().requires_grad_(all_trainable)
    if hardware.device.type == "cpu":
        reuse_freed_memory()
    scorer = Scorer(network)
    scorer.choose_path()
    return Model(source, scorer, renderer, hardware, dtype, adapter)


def load_network(
    source: ModelSource, hardware: Hardware, stored_as: torch.dtype | None
) -> tuple[Any, Renderer, torch.dtype]:
    """The base weights, the renderer, and the number format that suits the hardware."""
    base = source.weights
    # A model that is no longer used may still be held by reference cycles.
    gc.collect()
    four_bit.import_without_hub_kernels()
    origin = base.loading_options()
    log.info("Loading %s%s", source.name, " in 4 bits" * source.quantize)
    with loading(source):
        config = transformers.AutoConfig.from_pretrained(base.location, **origin)
        dtype = hardware.dtype(config)
        # Linux ends a process that outgrows its memory without a word, so this has to be said beforehand.
        needed = Size.of(config).parameters * (0.5 if source.quantize else (stored_as or dtype).itemsize)
        if needed > hardware.total_memory:
            raise UsageError(
                f"{source.name} needs {needed / GIB:.0f} GiB for its weights, and there are "
                f"{hardware.total_memory / GIB:.0f}. "
                f"Use {'--quantize or ' * (not source.quantize)}a smaller model."
            )
        network, loaded = transformers.AutoModelForCausalLM.from_pretrained(
            base.location,
            dtype=stored_as or dtype,
            device_map={"": hardware.device},
            weights_only=True,
            # A configuration could otherwise name a kernel on the hub.
            attn_implementation=None,
            output_loading_info=True,
            **({"quantization_config": four_bit.nf4(dtype)} if source.quantize else {}),
            **origin,
        )
        stops = network.generation_config.eos_token_id
        renderer = read_renderer(source, [stops] if isinstance(stops, int) else stops or [])
    # transformers would fill the gaps with random numbers.
    if missing := sorted(loaded["missing_keys"]):
        raise UsageError(
            f"{source.name} is not a complete language model: it lacks {', '.join(missing[:3])}."
        )
    four_bit.keep_trainable(network)
    return network, renderer, dtype


def read_renderer(source: ModelSource, stop_ids: Sequence[int] = ()) -> Renderer:
    if source.adapter and (source.adapter / "tokenizer_config.json").is_file():
        tokenizer = transformers.AutoTokenizer.from_pretrained(source.adapter, trust_remote_code=False)
    else:
        base = source.weights
        tokenizer = transformers.AutoTokenizer.from_pretrained(base.location, **base.loading_options())
    return Renderer(tokenizer, source.system, stop_ids)


def context_length(config: Any) -> int:
    return int(getattr(config.get_text_config(), "max_position_embeddings", None) or 2**20)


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
