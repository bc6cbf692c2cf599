"""Counting tokens as a model does. Its tokenizer is loaded once in each process."""

from functools import cache
from typing import Any

from preceptor.model.source import find_model


class TokenCounter:
    def __init__(self, model: str) -> None:
        self._model = model
        _tokenizer(model)

    def __call__(self, text: str) -> int:
        return len(_tokenizer(self._model).encode(text, add_special_tokens=False))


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
