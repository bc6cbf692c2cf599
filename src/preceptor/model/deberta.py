"""A classifying pass of DeBERTa-v3 that does only the work which its answer needs.

transformers projects all 512 relative positions again in every layer of every batch, scores each token
against all of them, and finishes every token in the last layer. Here the positions are projected once, only
those that a batch can reach are scored, and the last layer finishes the one token that the classifier reads.
"""

from typing import Any

import torch
from torch import Tensor, nn
from transformers.modeling_outputs import SequenceClassifierOutput
from transformers.models.deberta_v2.modeling_deberta_v2 import make_log_bucket_position


def is_deberta_classifier(network: Any) -> bool:
    config = network.config
    return (
        type(network).__name__ == "DebertaV2ForSequenceClassification"
        and getattr(config, "share_att_key", False)
        and getattr(config, "position_buckets", -1) > 0
        and set(config.pos_att_type or ()) == {"c2p", "p2c"}
        and config.relative_attention
        and not getattr(config, "conv_kernel_size", 0)
    )


class DebertaClassifier:
    """Products are in `dtype`. The residual stream, the norms and the head stay fp32."""

    def __init__(self, network: Any, dtype: torch.dtype) -> None:
        self._network, self._encoder, self._dtype = network, network.deberta.encoder, dtype
        self._heads: int = network.config.num_attention_heads
        # Content and the two kinds of position each add a term to the scores.
        self._scale: float = (3 * network.config.hidden_size / self._heads) ** -0.5
        self._positions = []
        with torch.no_grad():
            relative = self._encoder.get_rel_embedding()[None]
            for layer in self._encoder.layer:
                own = layer.attention.self
                projected = (self._split(each(relative))[0] for each in (own.key_proj, own.query_proj))
                self._positions.append([(each * self._scale).to(dtype) for each in projected])
        for module in self._encoder.layer.modules():
            if isinstance(module, nn.Linear):
                module.to(dtype)

    def __call__(self, input_ids: Tensor, attention_mask: Tensor, **others: Any) -> Any:
        hidden = self._network.deberta.embeddings(
            input_ids=input_ids, token_type_ids=others.get("token_type_ids"), mask=attention_mask
        )
        buckets = self._buckets(input_ids.shape[1], input_ids.device)
        reached = slice(int(buckets.min()), int(buckets.max()) + 1)
        padding = attention_mask[:, None, None, :] == 0
        for layer, (keys, queries) in zip(self._encoder.layer, self._positions, strict=True):
            finished = 1 if layer is self._encoder.layer[-1] else hidden.shape[1]
            positions = keys[:, reached], queries[:, reached]
            attended = self._attend(
                layer.attention.self, hidden, positions, buckets[:finished] - reached.start, padding
            )
            after = layer.attention.output
            hidden = after.LayerNorm(hidden[:, :finished] + after.dense(attended))
            widened = layer.intermediate(hidden.to(self._dtype))
            hidden = layer.output.LayerNorm(hidden + layer.output.dense(widened))
        logits = self._network.classifier(self._network.pooler(hidden))
        return SequenceClassifierOutput(logits=logits, hidden_states=(hidden,))

    def _buckets(self, length: int, device: torch.device) -> Tensor:
        """For each query and key, the row of their distance in the table of positions."""
        places, count = torch.arange(length), self._encoder.position_buckets
        farthest = self._encoder.max_relative_positions
        rows: Tensor = make_log_bucket_position(places[:, None] - places, count, farthest).long() + count
        return rows.clamp(0, 2 * count - 1).to(device)

    def _attend(
        self, own: Any, hidden: Tensor, positions: tuple[Tensor, Tensor], buckets: Tensor, padding: Tensor
    ) -> Tensor:
        hidden = hidden.to(self._dtype)
        query = self._split(own.query_proj(hidden[:, : len(buckets)]))
        key, value = self._split(own.key_proj(hidden)), self._split(own.value_proj(hidden))
        bias = _at_distances(query, positions[0], buckets)
        bias += _at_distances(key, positions[1], buckets.T).mT
        bias.masked_fill_(padding, torch.finfo(self._dtype).min)
        # The bias is as large as the scores, so a fused kernel saves nothing, and on a CPU it is slower.
        scores = bias.add_(query @ key.mT, alpha=self._scale)
        attended: Tensor = scores.softmax(-1) @ value
        return attended.transpose(1, 2).flatten(2)

    def _split(self, projected: Tensor) -> Tensor:
        return projected.view(*projected.shape[:2], self._heads, -1).transpose(1, 2)


def _at_distances(content: Tensor, positions: Tensor, buckets: Tensor) -> Tensor:
    """Each token's score against the position at which each other token stands from it."""
    scores = torch.einsum("bhtd,hpd->bhtp", content, positions)
    return scores.gather(-1, buckets.contiguous().expand(*scores.shape[:2], -1, -1))
