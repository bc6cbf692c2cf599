"""What a model is made of, known from its configuration before any weight is read."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
import transformers
from torch import nn
from transformers.pytorch_utils import Conv1D

# Older families name the number of experts that each token passes through in their own ways.
EXPERTS_PER_TOKEN = ("num_experts_per_tok", "top_k_experts", "moe_topk", "moe_k")
# Those whose decoder layer `block.py` computes.
LLAMA_FAMILY = ("llama", "mistral", "qwen2", "qwen3", "smollm3")


def is_fused(config: Any) -> bool:
    return config.model_type in LLAMA_FAMILY and config.hidden_act == "silu"


def model_class(config: Any) -> Any:
    """Some language models are published only inside a model that also reads images."""
    reads_text = type(config) in transformers.MODEL_FOR_CAUSAL_LM_MAPPING
    if not reads_text and type(config) in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:
        return transformers.AutoModelForImageTextToText
    return transformers.AutoModelForCausalLM


def skeleton(config: Any) -> Any:
    """The network with the shapes of its weights, and no numbers."""
    with torch.device("meta"):
        return model_class(config).from_config(copy.deepcopy(config), attn_implementation=None)


def text_modules(network: Any) -> list[nn.Module]:
    """The parts that text passes through, which leaves out a tower for images or sound."""
    if network.config.get_text_config() is network.config:
        return [network]
    return [network.get_decoder(), network.get_output_embeddings()]


def linear_layers(network: Any) -> Iterator[tuple[str, Any]]:
    """Those that text passes through, but for the output layer. One with an adapter counts once."""
    reached = {module for part in text_modules(network) for module in part.modules()}
    reached.discard(network.get_output_embeddings())
    for name, layer in network.named_modules():
        is_linear = isinstance(layer, nn.Linear | Conv1D) and layer in reached and ".lora_" not in name
        if is_linear and _is_only_called(network, name, layer):
            yield name.removesuffix(".base_layer"), layer


def _is_only_called(network: Any, name: str, layer: Any) -> bool:
    """A router returns more than a product, and Mamba reads two layers' weights past any adapter."""
    parent, _, own = name.rpartition(".")
    is_read_by_mamba = own in ("dt_proj", "out_proj") and hasattr(network.get_submodule(parent), "D")
    return not (is_read_by_mamba or hasattr(layer, "top_k"))


def widths(layer: Any) -> tuple[int, int]:
    """A linear layer's inputs and outputs."""
    return (layer.nx, layer.nf) if isinstance(layer, Conv1D) else (layer.in_features, layer.out_features)


def context_length(config: Any) -> int:
    return int(getattr(config.get_text_config(), "max_position_embeddings", None) or 2**20)


def short_length(config: Any) -> int | None:
    """With LongRoPE, every position of a sequence longer than this is rotated by other frequencies."""
    rope = getattr(config.get_text_config(), "rope_parameters", None) or {}
    kinds = [rope, *(own for own in rope.values() if isinstance(own, dict))]
    lengths = [own["original_max_position_embeddings"] for own in kinds if own.get("rope_type") == "longrope"]
    return min(lengths, default=None)


def other_mixers(network: Any) -> list[str]:
    """The ways, besides ordinary attention, in which this network's tokens reach each other."""
    kinds = set(getattr(network.config.get_text_config(), "layer_types", None) or ())
    others = sorted(kinds - {"full_attention", "sliding_attention"})
    convolves = any(isinstance(each, nn.Conv1d) for part in text_modules(network) for each in part.modules())
    return others or (["convolution"] if convolves else [])


@dataclass(frozen=True)
class Size:
    """Counts of numbers. A width is that of the widest layer."""

    config: Any
    cached_per_token: int
    heads: int
    query_width: int
    key_width: int
    # Summed over the experts that one token passes through.
    inner_width: int
    experts_per_token: int

    @classmethod
    def of(cls, config: Any) -> Size:
        text = config.get_text_config()
        layers = list(text.per_layer_config) if text.is_heterogeneous else [text] * text.num_hidden_layers
        heads, queries, keys, inners = zip(*map(_layer_widths, layers), strict=True)
        return cls(
            config=config,
            cached_per_token=2 * sum(keys),
            heads=max(heads),
            query_width=max(queries),
            key_width=max(keys),
            inner_width=max(inners),
            experts_per_token=_experts_per_token(layers[0]),
        )

    @cached_property
    def parameters(self) -> int:
        """This alone needs the skeleton, which is slow to build."""
        return sum(weight.numel() for weight in skeleton(self.config).parameters())


def _layer_widths(layer: Any) -> tuple[int, int, int, int]:
    heads = _largest(layer, "num_attention_heads") or 1
    head_width = _largest(layer, "head_dim") or layer.hidden_size // heads
    inner = _largest(layer, "intermediate_size") or 4 * layer.hidden_size
    routed = _experts_per_token(layer) * (_largest(layer, "moe_intermediate_size") or inner)
    key_heads = _largest(layer, "num_key_value_heads") or heads
    return heads, heads * head_width, key_heads * head_width, max(inner, routed)


def _experts_per_token(layer: Any) -> int:
    return max(_largest(layer, name) for name in EXPERTS_PER_TOKEN)


def _largest(config: Any, name: str) -> int:
    """A few families give a list, with a value for each layer."""
    value = getattr(config, name, None) or 0
    return int(max(value) if isinstance(value, list | tuple) else value)
