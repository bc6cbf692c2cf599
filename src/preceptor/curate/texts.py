"""The texts inside a record of any kind, and their repair."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from preceptor.files import Json

NOT_TEXT = ("id", "group", "role")
_PLAIN = bytes([9, 10, *range(32, 127)])
# Mis-decoded text always holds some other character too.
_HARMLESS = frozenset("‘’“”–—…•°±µμ×≤≥®™©£€½éαβ")
_ENTITY = re.compile(r"&#?\w+;")
_INVISIBLE = re.compile("[\xad\u200b\ufeff]")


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


def asked_and_answered(record: Json) -> tuple[str, str]:
    """A document is all answer. A system prompt is neither."""
    if "text" in record:
        return "", record["text"]
    if "options" in record:
        return "\n".join((record["context"], record["question"], *sorted(record["options"]))), _key(record)
    turns = record.get("messages") or [*record["prompt"], *record["chosen"], *record["rejected"]]
    asked, answered = (
        "\n".join(t["content"] for t in turns if t["role"] == role) for role in ("user", "assistant")
    )
    return asked, answered


def repaired(text: str) -> str:
    """Mends mis-decoded text, ligatures and entities. NFC leaves 10⁹ and ½ alone, as NFKC would not."""
    if not _is_suspect(text):
        return text
    import ftfy

    config = ftfy.TextFixerConfig(uncurl_quotes=False, normalization="NFC", explain=False)
    lines = (ftfy.fix_text(line, config) if _is_suspect(line) else line for line in text.split("\n"))
    return _INVISIBLE.sub("", "\n".join(lines))


def _is_suspect(text: str) -> bool:
    """ftfy is slower than every other step together, so it sees only what it might change."""
    unusual = text.encode().translate(None, _PLAIN).decode()
    return not _HARMLESS.issuperset(unusual) or bool("&" in text and _ENTITY.search(text))


def _key(record: Json) -> str:
    return "" if record["answer"] is None else record["options"][record["answer"]]
