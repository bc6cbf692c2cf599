"""Loading a model: its weights on the right device, its renderer and its scorer."""

import gc
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast
from weakref import WeakSet

import torch
import transformers

from preceptor.core.files import Json, digest
from preceptor.core.replies import Decoding, Prompt, Reply, with_reasoning
from preceptor.core.schemas import closed
from preceptor.data.records import Skip
from preceptor.model import checks
from preceptor.model.adapter_files import Adapter, read_adapter
from preceptor.model.adapters import apply_adapter
from preceptor.model.architecture import Size, context_length, text_modules
from preceptor.model.generation import generate
from preceptor.model.grammar import Grammars
from preceptor.model.hardware import Hardware, reuse_freed_memory
from preceptor.model.options import labelled
from preceptor.model.packed_weights import pack_weights, product_for
from preceptor.model.packing import Tokens
from preceptor.model.render import Renderer
from preceptor.model.sampling import Generation
from preceptor.model.score import Scorer
from preceptor.model.source import ModelSource
from preceptor.model.weights import (
    HOST,
    Placement,
    loading,
    published_storage,
    read_config,
    read_network,
    read_on_host,
    require_room,
    storage_for,
)

log = logging.getLogger(__name__)
_networks: WeakSet[Any] = WeakSet()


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

    def cache_tokens(self) -> int:
        """How many tokens' keys and values there is room for now. The rest is for the cache's slack."""
        return self.hardware.free_memory // 3 // self.cache_bytes_per_token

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

    @cached_property
    def _grammars(self) -> Grammars:
        return Grammars(self.renderer, self.scorer.vocabulary)

    def begin(self, index: int, prompt: Prompt | Tokens, decoding: Decoding, max_length: int) -> Generation:
        """Its allowance is 0 or less if the prompt leaves no room. Token ids are continued as they stand."""
        schema = decoding.task.json_schema if decoding.task else None
        is_chat = any(isinstance(turn, dict) for turn in prompt[:1])
        if not (is_chat or isinstance(prompt, str)):
            prefix = cast(Tokens, prompt)
        elif schema is None:
            prefix = self.renderer.prefix(cast(Prompt, prompt), decoding.thinking, decoding.effort)
        else:
            prefix = self.renderer.answer_prefix(cast(Prompt, prompt))
        prefix = prefix or (self.renderer.opening,)
        allowance = decoding.allowance(
            is_chat and schema is None and self.renderer.will_reason(decoding.thinking)
        )
        guide = None if schema is None else self._grammars.guide(schema)
        allowance = min(max_length - len(prefix), allowance)
        return Generation(index, prefix, allowance, decoding, self.renderer.stop_ids, guide=guide)

    def respond(self, prompts: Sequence[Prompt], decoding: Decoding) -> Iterator[tuple[int, Reply]]:
        if decoding.task and decoding.task.labels:
            yield from labelled(self, prompts, decoding.task)
            return
        generations = []
        for index, prompt in enumerate(prompts):
            try:
                generation = self.begin(index, prompt, decoding.for_prompt(prompt), self.context_length)
            except Skip:
                yield index, Reply("", "refused by the chat template")
                continue
            if generation.allowance > 0:
                generations.append(generation)
            else:
                yield index, Reply("", "prompt too long")
        for generation in generate(self.scorer, generations, self.cache_tokens()):
            yield (
                generation.index,
                self._reply(generation, is_chat=not isinstance(prompts[generation.index], str)),
            )

    def _reply(self, generation: Generation, is_chat: bool) -> Reply:
        ended, task = generation.written[-1] in self.renderer.stop_ids, generation.decoding.task
        written = generation.written[:-1] if ended else generation.written
        if is_chat and not generation.guide:
            text = with_reasoning(*self.renderer.read(generation.prefix, written, ended)).rstrip()
        else:
            text = self.renderer.decode(written)
        if task and task.json_schema is not None and not ended:
            text = closed(text, task.json_schema)
        return Reply(text, "stop" if ended else "cut off")


def load_model(
    source: ModelSource, *, frozen: bool = False, all_trainable: bool = False, shards: int = 1
) -> Model:
    """A `frozen` model answers faster, and cannot be trained.

    With several `shards`, the caller divides the model among its processes and then checks it.
    """
    hardware, config = Hardware.detect(), read_config(source)
    log.info("Loading %s%s", source.name, " in 4 bits" if source.quantize else "")
    with loading(source):
        dtype = hardware.arithmetic(config, source.precision, source.prefers_fp32)
    model = _load(source, config, hardware, dtype, frozen, all_trainable, shards)
    if shards > 1:
        return model
    if dtype == torch.float16 and checks.overflows(model.scorer):
        log.warning("%s overflows in fp16, and this device has no bf16, so it runs in fp32.", source.name)
        del model
        model = _load(source, config, hardware, torch.float32, frozen, all_trainable, shards)
    checks.choose_path(model.scorer)
    return model


def _load(
    source: ModelSource,
    config: Any,
    hardware: Hardware,
    dtype: torch.dtype,
    frozen: bool,
    all_trainable: bool,
    shards: int,
) -> Model:
    # A model that is no longer used may still be held by reference cycles.
    if _networks:
        gc.collect()
    if hardware.device.type == "cpu":
        reuse_freed_memory()
    stored_as = torch.float32 if all_trainable else dtype
    storage = None if all_trainable or shards > 1 else storage_for(source, config)
    # The processes on a CPU share its memory.
    memory = hardware.total_memory * (1 if hardware.device == HOST else shards)
    fix = "a smaller model" if storage == "nf4" or shards > 1 else "--quantize or a smaller model"
    require_room(source, config, memory, storage, stored_as, fix)
    adapter = read_adapter(source.adapter) if source.adapter else {}
    placement, unmerged = None, adapter
    is_packed = frozen and not published_storage(config)
    if is_packed and (product := product_for(config, hardware.device, dtype, storage)):
        network, place = read_on_host(source, config, hardware.device, dtype)
        unmerged = pack_weights(network, adapter, product, hardware.device, dtype)
        place(network)
    elif shards == 1:
        network = read_network(source, config, hardware.device, stored_as, storage)
    elif all_trainable and adapter:
        # The adapter has to be merged, and for that the weights have to be widened first.
        network = read_network(source, config, HOST, stored_as)
        placement = Placement(hardware.device, stored_as, stored_as)
    else:
        network, placement = read_on_host(source, config, hardware.device, stored_as)
    if unmerged:
        apply_adapter(network, unmerged)
    _networks.add(network)
    network.eval().requires_grad_(False)
    if all_trainable:
        for part in text_modules(network):
            part.requires_grad_(True)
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
