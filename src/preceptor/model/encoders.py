"""Small helper models that read text without writing any: entailment, sentence embeddings and names."""

import logging
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from typing import Any

import torch
import transformers

from preceptor.errors import UsageError
from preceptor.model.hardware import Hardware
from preceptor.model.matmul import linear
from preceptor.model.source import ModelSource
from preceptor.model.weights import loading

log = logging.getLogger(__name__)
TOKENS_PER_BATCH = 1024
# Below a half, because a missed name costs more than a false alarm.
NAME_CHANCE = 0.25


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
        self.network.to(Hardware.detect().device).eval()
        for layer in self.network.modules():
            if isinstance(layer, torch.nn.Linear):
                layer.forward = partial(linear, layer)  # type: ignore[method-assign]
        self.length = min(self.tokenizer.model_max_length, self.network.config.max_position_embeddings, 512)

    def outputs(self, encoded: Any) -> Iterator[tuple[list[int], Any, Any]]:
        """Indices, inputs and outputs for batches of like length."""
        lengths = [len(tokens) for tokens in encoded["input_ids"]]
        waiting = sorted(range(len(lengths)), key=lambda index: (lengths[index], encoded["input_ids"][index]))
        names = [name for name in self.tokenizer.model_input_names if name in encoded]
        while waiting:
            longest = lengths[waiting[-1]]
            indices = [waiting.pop()]
            while (
                waiting
                and len(indices) < TOKENS_PER_BATCH // longest
                and lengths[waiting[-1]] > 0.8 * longest
            ):
                indices.append(waiting.pop())
            batch = {name: [encoded[name][index] for index in indices] for name in names}
            inputs = self.tokenizer.pad(batch, return_tensors="pt").to(self.network.device)
            with torch.no_grad():
                output = self.network(**inputs)
            yield indices, inputs, output

    def encode(self, *texts: Sequence[str], **options: Any) -> Any:
        # A control token that a user typed stays text.
        return self.tokenizer(
            *map(list, texts), truncation=True, max_length=self.length, split_special_tokens=True, **options
        )


@lru_cache(maxsize=1)
def encoder(source: ModelSource, head: str, purpose: str) -> Encoder:
    """The last one used stays loaded, for the console's next scenario or a task's next record."""
    return Encoder(source, head, purpose)


def entailments(source: ModelSource, pairs: Sequence[Sequence[str]]) -> Iterator[tuple[int, list[float]]]:
    """For each premise and statement, the probabilities that it follows and that it is contradicted."""
    model = encoder(source, "AutoModelForSequenceClassification", "an entailment model")
    labels = {label.lower(): index for index, label in model.network.config.id2label.items()}
    if not {"entailment", "contradiction"} <= labels.keys():
        raise UsageError(f"{source.name} is not an entailment model: its labels are {', '.join(labels)}.")
    for indices, _, output in model.outputs(model.encode(*zip(*pairs, strict=True))):
        chances = output.logits.softmax(-1)[:, [labels["entailment"], labels["contradiction"]]]
        yield from zip(indices, chances.tolist(), strict=True)


def embeddings(source: ModelSource, texts: Sequence[str]) -> Iterator[tuple[int, list[float]]]:
    """Unit vectors: the mean over each text's tokens, as sentence-transformers takes it."""
    model = encoder(source, "AutoModel", "an embedding model")
    for indices, inputs, output in model.outputs(model.encode(texts)):
        summed = (output.last_hidden_state * inputs["attention_mask"][..., None]).sum(1)
        yield from zip(indices, torch.nn.functional.normalize(summed).tolist(), strict=True)


def names(model: Encoder, texts: Sequence[str]) -> list[list[tuple[int, int]]]:
    """The characters of each token that may be part of a person's name."""
    person = [index for index, label in model.network.config.id2label.items() if "PER" in label.upper()]
    if not person:
        raise UsageError("The --name-model has no label for a person's name, such as B-PER.")
    encoded = model.encode(
        [_capitalised(text, model) if text.islower() else text for text in texts],
        return_offsets_mapping=True,
        return_overflowing_tokens=True,
        stride=model.length // 8,
    )
    found: list[list[tuple[int, int]]] = [[] for _ in texts]
    for indices, _, output in model.outputs(encoded):
        chances = output.logits.softmax(-1)[..., person].sum(-1).tolist()
        for index, own in zip(indices, chances, strict=True):
            places = zip(encoded["offset_mapping"][index], own, strict=False)
            found[encoded["overflow_to_sample_mapping"][index]] += [
                (start, end) for (start, end), chance in places if chance > NAME_CHANCE and end > start
            ]
    return found


def _capitalised(text: str, model: Encoder) -> str:
    """For text typed without capitals: a word that the model does not know so may be a name."""
    return re.sub(
        r"\b[a-z]{3,}\b",
        lambda word: word[0].title() if model.tokenizer.tokenize(word[0])[1:] else word[0],
        text,
    )
