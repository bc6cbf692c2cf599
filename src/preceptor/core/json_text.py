"""Answers that are JSON: reading them, writing them in one way, and closing one that was cut off."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from preceptor.core.files import Json

MAX_DEPTH = 32
_FENCED = re.compile(r"```(?:json)?\s*(.*?)\s*```", re.S | re.I)
_STRING_OR_MARK = re.compile(r'"(?:[^"\\]|\\.)*"?|[][{},]', re.S)
# What Python or a word processor writes in its own way. A string that is never closed is passed over whole.
_TYPED = re.compile(
    r"""
    (?P<quote>["'])(?P<straight>(?:\\.|(?!(?P=quote))[^\\])*+)(?P<closed>(?P=quote))?
    | [“”„](?P<curled>[^“”„]*)[“”]
    | \b(?P<constant>True|False|None)\b
    | (?P<comma>,)(?=\s*[]}])
    """,
    re.S | re.X,
)
_CONSTANTS = {"True": "true", "False": "false", "None": "null"}
_ESCAPE_OR_QUOTE = re.compile(r'\\(?:x([0-9a-f]{2})|.)|"', re.S)


class Decimal(str):
    """A number with a fraction, as it was typed. A dose of 5.10 stays 5.10."""


def parse(text: str, strict: bool = True) -> Any:
    """The object or list that the text is, bare or in a code fence. None if it is anything else."""
    text = text.strip()
    fenced = _FENCED.fullmatch(text)
    text = fenced[1] if fenced else text
    if not text.startswith(("{", "[")):
        return None
    try:
        value = json.loads(text, parse_float=Decimal, parse_constant=_refuse, strict=strict)
        dump(value).encode()
    except ValueError, RecursionError:
        return None
    return value


def parse_typed(text: str) -> Any:
    """As `parse`, but also with single or curled quotes, Python's constants and a comma too many.

    This is for the answers in a user's data. A model's own must be JSON as they stand.
    """
    value = parse(text)
    if value is None and text.lstrip().startswith(("{", "[", "`")):
        return parse(_TYPED.sub(_as_json, text), strict=False)
    return value


def _as_json(found: re.Match[str]) -> str:
    string = found["straight"] if found["closed"] else found["curled"]
    if string is not None:
        return f'"{_ESCAPE_OR_QUOTE.sub(_as_escape, string)}"'
    if found["constant"]:
        return _CONSTANTS[found["constant"]]
    return "" if found["comma"] else found[0]


def _as_escape(found: re.Match[str]) -> str:
    if found[1]:
        return f"\\u00{found[1]}"
    return {'"': '\\"', "\\'": "'"}.get(found[0], found[0])


def key_form(key: str) -> str:
    """The same for "follow_up", "Follow up" and "followUp". Signs count, as in "CD4+" and "CD4-"."""
    return re.sub(r"[\s_]+", "", key.casefold())


def respelled(value: Json, spellings: Iterable[str]) -> Json:
    """With each key as `spellings` has it, unless that would make one key of two."""
    known = set(spellings)
    if value.keys() <= known:
        return value
    by_form = {key_form(key): key for key in sorted(known)}
    renamed = {key if key in known else by_form.get(key_form(key), key): each for key, each in value.items()}
    return renamed if len(renamed) == len(value) else value


def dump(value: Any, schema: Json | None = None) -> str:
    """On one line, with the keys in the schema's spelling and order, which decoding enforces."""
    return _dump(value, schema, schema or {}, depth=0)


def _dump(value: Any, schema: Any, root: Json, depth: int) -> str:
    if depth > MAX_DEPTH:
        raise ValueError(f"JSON may be nested {MAX_DEPTH} levels deep")
    if isinstance(value, dict):
        known = part_for(schema, root, "properties") or {}
        value = respelled(value, known) if known else value
        keys = [*(key for key in known if key in value), *(key for key in value if key not in known)]
        others = part_for(schema, root, "additionalProperties")
        pairs = (
            f"{_scalar(str(key))}: {_dump(value[key], known.get(key, others), root, depth + 1)}"
            for key in keys
        )
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list):
        items = part_for(schema, root, "items")
        return f"[{', '.join(_dump(each, items, root, depth + 1) for each in value)}]"
    return _scalar(value)


def part_for(schema: Any, root: Json, keyword: str, depth: int = 0) -> Any:
    """A keyword's value in a schema, or in one that it refers to or offers as an alternative."""
    if not isinstance(schema, dict) or depth > 4:
        return None
    if keyword in schema:
        return schema[keyword]
    others = [each for name in ("anyOf", "oneOf", "allOf") for each in schema.get(name, ())]
    if "$ref" in schema:
        target = root
        for step in schema["$ref"].split("/")[1:]:
            target = target.get(step, {})
        others.append(target)
    return next(filter(None, (part_for(each, root, keyword, depth + 1) for each in others)), None)


def closings(text: str) -> Iterator[str]:
    """Ever shorter beginnings of a text that end on a whole value, with their brackets closed."""
    cuts, closers = [], ""
    for found in _STRING_OR_MARK.finditer(text):
        if found[0] in "[{":
            closers = {"[": "]", "{": "}"}[found[0]] + closers
        elif found[0] in "]}":
            closers = closers[1:]
        elif found[0] == "," and len(closers) <= MAX_DEPTH:
            cuts.append((found.start(), closers))
    return (text[:end] + closers for end, closers in reversed(cuts))


def _scalar(value: object) -> str:
    if isinstance(value, Decimal):
        return value
    # pandas writes an empty cell as NaN.
    return "null" if value != value else json.dumps(value, ensure_ascii=False, default=str)


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is not JSON")
