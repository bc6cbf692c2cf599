"""Loading a model: its weights on the right device, its renderer and its scorer."""

import gc
import logging
import pickle
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
import transformers
from safetensors import SafetensorError

from preceptor.data.records import Skip
from preceptor.errors import UsageError, first_line
from preceptor.files import Json, digest
from preceptor.model import four_bit
from preceptor.model.adapters import Adapter, apply_adapter, read_adapter
from preceptor.model.generate import Job, generate
from preceptor.model.hardware import Hardware, Size, reuse_freed_memory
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
        return int(getattr(self.network.config.get_text_config(), "max_position_embeddings", None) or 2**20)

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
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    four_bit.import_without_hub_kernels()
    origin = base.loading_options()
    log.info("Loading %s%s", source.name, " in 4 bits" * source.quantize)
    try:
        config = transformers.AutoConfig.from_pretrained(base.location, **origin)
        dtype = hardware.dtype(config)
        network, loaded = transformers.AutoModelForCausalLM.from_pretrained(
            base.location,
            dtype=stored_as or dtype,
            device_map={"": hardware.device},
            weights_only=True,
            output_loading_info=True,
            **({"quantization_config": four_bit.nf4(dtype)} if source.quantize else {}),
            **origin,
        )
        if source.adapter and (source.adapter / "tokenizer_config.json").is_file():
            tokenizer = transformers.AutoTokenizer.from_pretrained(source.adapter, trust_remote_code=False)
        else:
            tokenizer = transformers.AutoTokenizer.from_pretrained(base.location, **origin)
    except (OSError, ValueError, SafetensorError, pickle.UnpicklingError) as error:
        raise UsageError(
            f"{source.name} cannot be loaded as a language model ({first_line(error)})."
        ) from None
    # transformers would fill the gaps with random numbers.
    if missing := sorted(loaded["missing_keys"]):
        raise UsageError(
            f"{source.name} is not a complete language model: it lacks {', '.join(missing[:3])}."
        )
    four_bit.keep_trainable(network)
    stops = network.generation_config.eos_token_id
    renderer = Renderer(tokenizer, source.system, [stops] if isinstance(stops, int) else stops or [])
    return network, renderer, dtype
