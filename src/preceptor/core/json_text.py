"""Answers that are JSON: reading them, writing them in one way, and closing one that was cut off."""

import json
import re
from collections.abc import Iterator
from typing import Any

from preceptor.core.files import Json

MAX_DEPTH = 32
_FENCED = re.compile(r"```(?:json)?\s*(.*?)\s*```", re.S | re.I)
_STRING_OR_MARK = re.compile(r'"(?:[^"\\]|\\.)*"?|[][{},]', re.S)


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
    except (ValueError, RecursionError):
        return None
    return value


def dump(value: Any, schema: Json | None = None) -> str:
    """On one line, with the keys in the schema's order, which is the order that decoding enforces."""
    return _dump(value, schema, schema or {}, depth=0)


def _dump(value: Any, schema: Any, root: Json, depth: int) -> str:
    if depth > MAX_DEPTH:
        raise ValueError(f"JSON may be nested {MAX_DEPTH} levels deep")
    if isinstance(value, dict):
        known = part_for(schema, root, "properties") or {}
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
