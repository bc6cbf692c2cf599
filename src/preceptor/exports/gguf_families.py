"""The families of models that are written as GGUF, and what llama.cpp expects of each.

llama.cpp fixes in its code much that transformers reads from a configuration. A model that departs from it
would load and give other answers, so it is refused.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch
from gguf import MODEL_ARCH, GGUFWriter, RopeScalingType
from torch import Tensor
from transformers.modeling_rope_utils import ROPE_INIT_FUNCTIONS

from preceptor.exports.gguf_vocabulary import Unsupported
from preceptor.model.architecture import context_length, short_length

Weights = Iterator[tuple[str, Tensor]]


def _require(holds: object, what: str) -> None:
    if not holds:
        raise Unsupported(f"llama.cpp cannot follow its {what}")


def _every(period: int, kinds: list[Any], special: object) -> bool:
    return [kind == special for kind in kinds] == [(place + 1) % period == 0 for place in range(len(kinds))]


def _head_width(config: Any) -> int:
    return int(getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads)


def _rope(config: Any) -> Any:
    return config.rope_parameters.get("full_attention", config.rope_parameters)


def _nothing_more(writer: GGUFWriter, config: Any) -> None:
    pass


def _smollm3(writer: GGUFWriter, config: Any) -> None:
    _require(_every(4, config.no_rope_layers[: config.num_hidden_layers], 0), "layers without rotation")


def _granite(writer: GGUFWriter, config: Any) -> None:
    _require(not getattr(config, "num_local_experts", 0), "experts")
    _require(getattr(config, "position_embedding_type", "rope") == "rope", "positions")
    writer.add_attention_scale(config.attention_multiplier)
    writer.add_embedding_scale(config.embedding_multiplier)
    writer.add_residual_scale(config.residual_multiplier)
    writer.add_logit_scale(config.logits_scaling)


def _qwen3_moe(writer: GGUFWriter, config: Any) -> None:
    _require(
        config.norm_topk_prob and config.decoder_sparse_step == 1 and not config.mlp_only_layers, "experts"
    )
    writer.add_expert_count(config.num_experts)
    writer.add_expert_used_count(config.num_experts_per_tok)
    writer.add_expert_feed_forward_length(config.moe_intermediate_size)


def _gemma(writer: GGUFWriter, config: Any) -> None:
    period = 2 if config.model_type == "gemma2" else 6
    _require(_every(period, config.layer_types, "full_attention"), "pattern of sliding windows")
    writer.add_sliding_window(config.sliding_window)
    if period == 2:
        _require(config.attn_logit_softcapping and config.final_logit_softcapping, "lack of soft caps")
        writer.add_attn_logit_softcapping(config.attn_logit_softcapping)
    else:
        local = config.rope_parameters["sliding_attention"]
        _require(local["rope_type"] == "default" and local["rope_theta"] == 10_000, "rotation in windows")
    if config.final_logit_softcapping:
        writer.add_final_logit_softcapping(config.final_logit_softcapping)


def _phi3(writer: GGUFWriter, config: Any) -> None:
    # llama.cpp takes a missing window for an old file, and 0 for no window.
    writer.add_sliding_window(0)
    if _rope(config)["rope_type"] == "longrope":
        writer.add_rope_scaling_orig_ctx_len(short_length(config) or 0)
        writer.add_rope_scaling_attn_factors(ROPE_INIT_FUNCTIONS["longrope"](config, "cpu")[1])


def _as_they_are(weights: Weights, config: Any) -> Weights:
    return weights


def _paired(weights: Weights, config: Any) -> Weights:
    """Here llama.cpp rotates neighbouring numbers, where transformers rotates a head's two halves."""
    for name, weight in weights:
        if name.split(".")[-2] in ("q_proj", "k_proj"):
            weight = weight.unflatten(0, (-1, 2, _head_width(config) // 2)).transpose(1, 2).flatten(0, 2)
        yield name, weight


def _granite_weights(weights: Weights, config: Any) -> Weights:
    for name, weight in _paired(weights, config):
        if "shared_mlp.input_linear" in name:
            names = (name.replace("shared_mlp.input_linear", f"mlp.{half}_proj") for half in ("gate", "up"))
            yield from zip(names, weight.chunk(2), strict=True)
        else:
            yield name.replace("shared_mlp.output_linear", "mlp.down_proj"), weight


def _expert_weights(weights: Weights, config: Any) -> Weights:
    for name, weight in weights:
        if name.endswith("experts.gate_up_proj"):
            names = (name.replace("gate_up_proj", f"{half}_proj.weight") for half in ("gate", "up"))
            yield from zip(names, weight.chunk(2, dim=1), strict=True)
        else:
            yield f"{name}.weight" if name.endswith("experts.down_proj") else name, weight


def _gemma_weights(weights: Weights, config: Any) -> Weights:
    """Gemma's norms add 1 to their weights. The scale of its queries is fixed in llama.cpp, by model size."""
    is_second = config.model_type == "gemma2"
    is_27b = config.num_hidden_layers == (46 if is_second else 62)
    assumed = config.hidden_size // config.num_attention_heads if is_27b else config.head_dim
    correction = (assumed / config.query_pre_attn_scalar) ** 0.5
    for name, weight in weights:
        if name.endswith("norm.weight"):
            weight = weight.float() + 1
        if name.endswith("q_proj.weight" if is_second else "q_norm.weight"):
            weight = weight.float() * correction
        yield name, weight


@dataclass(frozen=True)
class Family:
    name: str
    architecture: MODEL_ARCH
    # The kinds of rotation that llama.cpp has for it, beside the default one.
    ropes: tuple[str, ...] = ()
    settings: Callable[[GGUFWriter, Any], None] = _nothing_more
    weights: Callable[[Weights, Any], Weights] = _as_they_are
    has_windows: bool = False

    def context_length(self, config: Any) -> int:
        """As far as answers are the same: not past a window that llama.cpp lacks, or LongRoPE's switch."""
        only_full = set(getattr(config, "layer_types", None) or ()) == {"full_attention"}
        window = None if self.has_windows or only_full else getattr(config, "sliding_window", None)
        return min(filter(None, (context_length(config), window, short_length(config))))

    def write_settings(self, writer: GGUFWriter, config: Any) -> None:
        rope, kinds = _rope(config), set(getattr(config, "layer_types", None) or ())
        activation = getattr(config, "hidden_activation", None) or config.hidden_act
        _require(activation == ("gelu_pytorch_tanh" if self.settings is _gemma else "silu"), "activation")
        _require(kinds <= {"full_attention", "sliding_attention"}, "recurrent layers")
        _require(rope["rope_type"] in ("default", *self.ropes), f"{rope['rope_type']} rotation")
        writer.add_context_length(self.context_length(config))
        writer.add_vocab_size(config.vocab_size)
        writer.add_block_count(config.num_hidden_layers)
        writer.add_embedding_length(config.hidden_size)
        writer.add_feed_forward_length(getattr(config, "shared_intermediate_size", config.intermediate_size))
        writer.add_head_count(config.num_attention_heads)
        writer.add_head_count_kv(config.num_key_value_heads)
        writer.add_key_length(_head_width(config))
        writer.add_value_length(_head_width(config))
        writer.add_layer_norm_rms_eps(config.rms_norm_eps)
        writer.add_rope_dimension_count(int(_head_width(config) * rope.get("partial_rotary_factor", 1)))
        writer.add_rope_freq_base(rope["rope_theta"])
        if rope["rope_type"] in ("linear", "yarn"):
            writer.add_rope_scaling_type(RopeScalingType(rope["rope_type"]))
            writer.add_rope_scaling_factor(rope["factor"])
        if rope["rope_type"] == "yarn":
            usual = {"rope_type", "type", "rope_theta", "factor", "original_max_position_embeddings"}
            _require(rope.keys() <= usual, "settings of YaRN")
            writer.add_rope_scaling_orig_ctx_len(rope["original_max_position_embeddings"])
        self.settings(writer, config)

    def tensors(self, network: Any) -> Weights:
        """By transformers' names for a model of text alone, or else by llama.cpp's own."""
        config, decoder = network.config.get_text_config(), network.get_decoder()
        weights = {f"model.{name}": weight.detach() for name, weight in decoder.named_parameters()}
        if network.get_output_embeddings().weight is not network.get_input_embeddings().weight:
            weights["lm_head.weight"] = network.get_output_embeddings().weight.detach()
        yield from self.weights(iter(weights.items()), config)
        rope = _rope(config)
        if rope["rope_type"] == "llama3":
            frequencies = decoder.rotary_emb.inv_freq
            usual = rope["rope_theta"] ** -(torch.arange(len(frequencies)) / len(frequencies))
            yield "rope_freqs.weight", usual / frequencies
        if rope["rope_type"] == "longrope":
            # llama.cpp picks one set by the size of its context, and the context is kept to the short length.
            yield "rope_factors_long.weight", torch.tensor(rope["short_factor"], dtype=torch.float32)
            yield "rope_factors_short.weight", torch.tensor(rope["short_factor"], dtype=torch.float32)


_GRANITE = Family("Granite", MODEL_ARCH.GRANITE, (), _granite, _granite_weights)
# By transformers' name for the part that reads text.
FAMILIES = {
    "llama": Family("Llama", MODEL_ARCH.LLAMA, ("llama3", "linear", "yarn"), weights=_paired),
    "mistral": Family("Mistral", MODEL_ARCH.LLAMA, ("yarn",), weights=_paired),
    "smollm3": Family("SmolLM3", MODEL_ARCH.SMOLLM3, ("yarn",), _smollm3, _paired),
    "qwen2": Family("Qwen2", MODEL_ARCH.QWEN2, ("yarn",)),
    "qwen3": Family("Qwen3", MODEL_ARCH.QWEN3, ("yarn",)),
    "qwen3_moe": Family("Qwen3-MoE", MODEL_ARCH.QWEN3MOE, (), _qwen3_moe, _expert_weights),
    "gemma2": Family("Gemma-2", MODEL_ARCH.GEMMA2, (), _gemma, _gemma_weights, has_windows=True),
    "gemma3_text": Family(
        "Gemma-3", MODEL_ARCH.GEMMA3, ("linear",), _gemma, _gemma_weights, has_windows=True
    ),
    "phi3": Family("Phi-3 and Phi-4", MODEL_ARCH.PHI3, ("longrope",), _phi3),
    "granite": _GRANITE,
    "granitemoehybrid": _GRANITE,
}
