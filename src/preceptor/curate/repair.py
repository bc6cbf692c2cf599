"""A record's question and answer, and the repair of text."""

import re

from preceptor.core.files import Json

_PLAIN = bytes([9, 10, *range(32, 127)])
# Mis-decoded text always holds some other character too.
_HARMLESS = frozenset("‘’“”–—…•°±µμ×≤≥®™©£€½éαβ")
_ENTITY = re.compile(r"&#?\w+;")
_INVISIBLE = re.compile("[\xad\u200b\ufeff]")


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
