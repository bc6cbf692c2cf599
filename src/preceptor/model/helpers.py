"""Models that are handed to the curation steps. Each is loaded where it is first used, once per process."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from preceptor.model.source import find_model


class NameModel:
    def __init__(self, model: str) -> None:
        self._model = model

    def __call__(self, texts: Sequence[str]) -> list[list[tuple[int, int]]]:
        """Where each text has a person's name."""
        from preceptor.model.encoders import names

        return names(_name_encoder(self._model), texts)


class TokenCounter:
    def __init__(self, model: str) -> None:
        self._model = model
        _tokenizer(model)

    def __call__(self, text: str) -> int:
        return len(_tokenizer(self._model).encode(text, add_special_tokens=False))


@cache
def _name_encoder(model: str) -> Any:
    from preceptor.model.encoders import Encoder

    return Encoder(find_model(model), "AutoModelForTokenClassification", "a name model")


@cache
def _tokenizer(model: str) -> Any:
    import transformers

    from preceptor.model.weights import loading

    source = find_model(model)
    with loading(source, "a tokenizer"):
        loaded = transformers.AutoTokenizer.from_pretrained(
            source.weights.location, **source.weights.loading_options()
        )
    loaded.backend_tokenizer.no_truncation()
    return loaded.backend_tokenizer
