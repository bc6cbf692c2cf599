"""Loading a model: its weights on the right device, its renderer and its scorer."""

import gc
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
import transformers

from preceptor.core.files import Json, digest
from preceptor.core.replies import Decoding, Prompt, Reply, with_reasoning
from preceptor.data.records import Skip
from preceptor.model import checks
from preceptor.model.adapter_files import Adapter, read_adapter
from preceptor.model.adapters import apply_adapter
from preceptor.model.architecture import Size, context_length, text_modules
from preceptor.model.generation import generate
from preceptor.model.hardware import Hardware, reuse_freed_memory
from preceptor.model.render import Renderer
from preceptor.model.sampling import Generation
from preceptor.model.score import Scorer
from preceptor.model.source import ModelSource
from preceptor.model.weights import (
    HOST,
    Placement,
    loading,
    read_config,
    read_network,
    read_on_host,
    require_room,
    storage_for,
)

log = logging.getLogger(__name__)


@dataclass
class Model:
    source: ModelSource
    # As it was published.
    config: Any
    scorer: Scorer
    renderer: Renderer
    hardware: Hardware
    adapter: Adapter
    # Set for a model that is to be sharded. Until then its weights are on the host, and it cannot run.
    placement: Placement | None = None

    @property
    def network(self) -> Any:
        return self.scorer.network

    @property
    def dtype(self) -> torch.dtype:
        """The format of the arithmetic. Weights that are being trained are fp32 whatever this is."""
        return self.scorer.dtype

    @property
    def context_length(self) -> int:
        return context_length(self.config)

    @cached_property
    def cache_bytes_per_token(self) -> int:
        return Size.of(self.config).cached_per_token * self.dtype.itemsize

    def describe(self) -> Json:
        return {
            "hardware": self.hardware.describe(),
            "dtype": "int8" if self.source.precision == "int8" else str(self.dtype).removeprefix("torch."),
            "quantize": self.source.quantize,
            "fast_path": self.scorer.fast,
            "chat_template": digest(self.renderer.tokenizer.chat_template)[:12],
            "system": self.renderer.system,
            "thinking": self.renderer.thinking,
        }

    def respond(self, prompts: Sequence[Prompt], decoding: Decoding) -> Iterator[tuple[int, Reply]]:
        renderer, generations = self.renderer, []
        for index, prompt in enumerate(prompts):
            try:
                prefix = renderer.prefix(prompt, decoding.thinking)
            except Skip:
                yield index, Reply("", "refused by the chat template")
                continue
            if (room := self.context_length - len(prefix)) > 0:
                allowance = decoding.allowance(
                    not isinstance(prompt, str) and renderer.will_reason(decoding.thinking)
                )
                generations.append(Generation(index, prefix, min(room, allowance), decoding))
            else:
                yield index, Reply("", "prompt too long")
        cache_tokens = self.hardware.free_memory // 3 // self.cache_bytes_per_token
        for generation in generate(self.scorer, generations, renderer.stop_ids, cache_tokens):
            ended = generation.written[-1] in renderer.stop_ids
            written = generation.written[:-1] if ended else generation.written
            if isinstance(prompts[generation.index], str):
                text = renderer.decode(written)
            else:
                text = with_reasoning(*renderer.read(generation.prefix, written, ended)).rstrip()
            yield generation.index, Reply(text, "stop" if ended else "cut off")


def load_model(source: ModelSource, *, all_trainable: bool = False, shards: int = 1) -> Model:
    """With several `shards`, the caller divides the model among its processes and then checks it."""
    hardware, config = Hardware.detect(), read_config(source)
    log.info("Loading %s%s", source.name, " in 4 bits" if source.quantize else "")
    with loading(source):
        dtype = hardware.arithmetic(config, source.precision)
    model = _load(source, config, hardware, dtype, all_trainable, shards)
    if shards > 1:
        return model
    if dtype == torch.float16 and checks.overflows(model.scorer):
        log.warning("%s overflows in fp16, and this device has no bf16, so it runs in fp32.", source.name)
        del model
        model = _load(source, config, hardware, torch.float32, all_trainable, shards)
    checks.choose_path(model.scorer)
    return model


def _load(
    source: ModelSource, config: Any, hardware: Hardware, dtype: torch.dtype, all_trainable: bool, shards: int
) -> Model:
    # A model that is no longer used may still be held by reference cycles.
    gc.collect()
    stored_as = torch.float32 if all_trainable else dtype
    storage = None if all_trainable or shards > 1 else storage_for(source, config)
    # The processes on a CPU share its memory.
    memory = hardware.total_memory * (1 if hardware.device == HOST else shards)
    fix = "a smaller model" if storage == "nf4" or shards > 1 else "--quantize or a smaller model"
    require_room(source, config, memory, storage, stored_as, fix)
    adapter = read_adapter(source.adapter) if source.adapter else {}
    placement = None
    if shards == 1:
        network = read_network(source, config, hardware.device, stored_as, storage)
    elif all_trainable and adapter:
        # The adapter has to be merged, and for that the weights have to be widened first.
        network = read_network(source, config, HOST, stored_as)
        placement = Placement(hardware.device, stored_as, stored_as)
    else:
        network, placement = read_on_host(source, config, hardware.device, stored_as)
    if adapter:
        apply_adapter(network, adapter)
    network.eval().requires_grad_(False)
    if all_trainable:
        for part in text_modules(network):
            part.requires_grad_(True)
    if hardware.device.type == "cpu":
        reuse_freed_memory()
    scorer = Scorer(network, hardware.device, dtype, mixed=stored_as != dtype)
    return Model(source, config, scorer, read_renderer(source, network), hardware, adapter, placement)


def read_renderer(source: ModelSource, network: Any = None) -> Renderer:
    """A `network` brings the tokens at which its makers stop it."""
    base = source.weights
    has_own = source.adapter and (source.adapter / "tokenizer_config.json").is_file()
    place, options = (
        (source.adapter, {"trust_remote_code": False}) if has_own else (base.location, base.loading_options())
    )
    stops = network.generation_config.eos_token_id if network else None
    with loading(source):
        # Mistral's own tokenizer, which is taken if its package is installed, has no chat template.
        tokenizer = transformers.AutoTokenizer.from_pretrained(place, mistral_format=False, **options)
    return Renderer(
        tokenizer, source.system, [stops] if isinstance(stops, int) else stops or [], source.thinking
    )
