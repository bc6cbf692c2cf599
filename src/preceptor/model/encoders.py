"""Small helper models that read text without writing any: entailment, sentence embeddings and names."""

import logging
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from typing import Any

import torch
import transformers

from preceptor.core.errors import UsageError
from preceptor.model.deberta import DebertaClassifier, is_deberta_classifier
from preceptor.model.hardware import Hardware, reuse_freed_memory
from preceptor.model.lanes import available_lanes, in_lanes
from preceptor.model.matmul import linear
from preceptor.model.packed_weights import Int8Product, fastest_product
from preceptor.model.source import ModelSource
from preceptor.model.weights import loading

log = logging.getLogger(__name__)
TOKENS_PER_BATCH = 1024
# With fewer, one lane would wait too long for the other.
BATCHES_FOR_LANES = 4


class _EncoderProduct(Int8Product):
    """An encoder is narrow, so a wide rotation would cost half as much as the product."""

    widest_rotation = 32


class Encoder:
    def __init__(self, source: ModelSource, head: str, purpose: str) -> None:
        """`head` names the transformers class that loads it."""
        base = source.weights
        origin = base.loading_options()
        log.info("Loading %s", source.name)
        with loading(source, purpose):
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(base.location, **origin)
            self.network, loaded = getattr(transformers, head).from_pretrained(
                base.location,
                dtype=torch.float32,
                weights_only=True,
                attn_implementation=None,
                output_loading_info=True,
                **origin,
            )
        if missing := sorted(key for key in loaded["missing_keys"] if "pooler" not in key):
            raise UsageError(f"{source.name} is not {purpose}: it lacks {', '.join(missing[:3])}.")
        hardware = Hardware.detect()
        if hardware.device.type == "cpu":
            reuse_freed_memory()
        self.network.to(hardware.device).eval()
        self._forward = self.network
        if is_deberta_classifier(self.network):
            is_halved = hardware.has_bf16 and source.precision != "fp32"
            self._forward = DebertaClassifier(self.network, torch.bfloat16 if is_halved else torch.float32)
        elif source.precision == "int8" and fastest_product(hardware.device, torch.float32, "int8"):
            self._round_weights()
        for layer in self.network.modules():
            if isinstance(layer, torch.nn.Linear):
                layer.forward = partial(linear, layer)  # type: ignore[method-assign]
        self.length = min(self.tokenizer.model_max_length, self.network.config.max_position_embeddings, 512)

    @torch.no_grad()
    def _round_weights(self) -> None:
        """The head is small, and stays whole."""
        body = self.network.base_model
        for name, layer in list(body.named_modules()):
            if type(layer) is torch.nn.Linear:
                body.set_submodule(name, _EncoderProduct(layer.weight, layer.bias, torch.float32))

    def outputs(self, encoded: Any, **options: bool) -> Iterator[tuple[list[int], Any, Any]]:
        """Indices, inputs and outputs for batches of like length, in the order that they finish."""
        names = [name for name in self.tokenizer.model_input_names if name in encoded]

        def read(indices: list[int]) -> tuple[list[int], Any, Any]:
            batch = {name: [encoded[name][index] for index in indices] for name in names}
            inputs = self.tokenizer.pad(batch, return_tensors="pt").to(self.network.device)
            with torch.no_grad():
                return indices, inputs, self._forward(**inputs, **options)

        batches = list(_batches(encoded["input_ids"]))
        lanes = available_lanes(self.network.device) if len(batches) >= BATCHES_FOR_LANES else 1
        # Whichever lane is free takes the next batch.
        waiting = iter(batches)
        return in_lanes([map(read, waiting) for _ in range(lanes)])

    def encode(self, *texts: Sequence[str], **options: Any) -> Any:
        # A control token that a user typed stays text.
        return self.tokenizer(
            *map(list, texts), truncation=True, max_length=self.length, split_special_tokens=True, **options
        )


def _batches(texts: Sequence[list[int]]) -> Iterator[list[int]]:
    """Indices, the longest texts first."""
    waiting = sorted(range(len(texts)), key=lambda index: (len(texts[index]), texts[index]))
    while waiting:
        indices = [waiting.pop()]
        longest = len(texts[indices[0]])
        while (
            waiting and len(indices) < TOKENS_PER_BATCH // longest and len(texts[waiting[-1]]) > 0.8 * longest
        ):
            indices.append(waiting.pop())
        yield indices


@lru_cache(maxsize=4)
def encoder(source: ModelSource, head: str, purpose: str) -> Encoder:
    """The last few stay loaded, for the console's next scenario or a task's next record."""
    return Encoder(source, head, purpose)


def entailment_model(source: ModelSource) -> tuple[Encoder, list[int]]:
    """With the places of its labels for entailment and contradiction."""
    model = encoder(source, "AutoModelForSequenceClassification", "an entailment model")
    labels = {label.lower(): index for index, label in model.network.config.id2label.items()}
    if not {"entailment", "contradiction"} <= labels.keys():
        raise UsageError(f"{source.name} is not an entailment model: its labels are {', '.join(labels)}.")
    return model, [labels["entailment"], labels["contradiction"]]


def entailments(source: ModelSource, pairs: Sequence[Sequence[str]]) -> Iterator[tuple[int, list[float]]]:
    """For each premise and statement, the probabilities that it follows and that it is contradicted."""
    model, labels = entailment_model(source)
    for indices, _, output in model.outputs(model.encode(*zip(*pairs, strict=True))):
        yield from zip(indices, output.logits.softmax(-1)[:, labels].tolist(), strict=True)


def pair_states(source: ModelSource, pairs: Sequence[Sequence[str]]) -> Iterator[tuple[int, list[float]]]:
    """For each premise and statement, the vector from which an entailment model takes its verdict."""
    model, _ = entailment_model(source)
    for indices, _, output in model.outputs(
        model.encode(*zip(*pairs, strict=True)), output_hidden_states=True
    ):
        states = getattr(output, "hidden_states", None) or output.encoder_hidden_states
        yield from zip(indices, states[-1][:, 0].tolist(), strict=True)


def embedding_model(source: ModelSource) -> Encoder:
    return encoder(source, "AutoModel", "an embedding model")


def embeddings(source: ModelSource, texts: Sequence[str]) -> Iterator[tuple[int, list[float]]]:
    """Unit vectors: the mean over each text's tokens, as sentence-transformers takes it."""
    model = embedding_model(source)
    for indices, inputs, output in model.outputs(model.encode(texts)):
        summed = (output.last_hidden_state * inputs["attention_mask"][..., None]).sum(1)
        yield from zip(indices, torch.nn.functional.normalize(summed).tolist(), strict=True)


def tagged(
    model: Encoder, texts: Sequence[str], kinds: Sequence[str | None], least: float
) -> Iterator[tuple[int, int, int, dict[str, float]]]:
    """Of each token with over `least` chance of a tag: its text's index, its place, each kind's chance."""
    names = sorted(set(filter(None, kinds)))
    summing = torch.tensor([[float(kind == name) for name in names] for kind in kinds])
    encoded = model.encode(
        texts, return_offsets_mapping=True, return_overflowing_tokens=True, stride=model.length // 8
    )
    for indices, _, output in model.outputs(encoded):
        chances = output.logits.softmax(-1).cpu() @ summing
        for row, token in (chances.sum(-1) > least).nonzero().tolist():
            places, text = (
                encoded["offset_mapping"][indices[row]],
                encoded["overflow_to_sample_mapping"][indices[row]],
            )
            if token < len(places) and places[token][1] > places[token][0]:
                start, end = places[token]
                yield text, start, end, dict(zip(names, chances[row, token].tolist(), strict=True))
