"""The texts inside a record of any kind, as JSON."""

from collections.abc import Callable, Iterator
from typing import Any

NOT_TEXT = ("id", "group", "role", "original")


def texts_of(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from (text for key, inner in value.items() if key not in NOT_TEXT for text in texts_of(inner))
    elif isinstance(value, list | tuple):
        yield from (text for inner in value for text in texts_of(inner))


def with_texts(value: Any, change: Callable[[str], str]) -> Any:
    """`change` sees the texts in the order that `texts_of` gives them."""
    if isinstance(value, dict):
        return {key: inner if key in NOT_TEXT else with_texts(inner, change) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [with_texts(inner, change) for inner in value]
    return change(value) if isinstance(value, str) else value
