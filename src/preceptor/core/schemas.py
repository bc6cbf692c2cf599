"""JSON Schemas: one from a file or from answers, whether a value follows it, and its grammar."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

from preceptor.core.errors import UsageError, first_line
from preceptor.core.files import Json
from preceptor.core.json_text import MAX_DEPTH, Decimal, closings, dump, key_form, parse, part_for, respelled

MAX_SCHEMA_BYTES = 100_000
CLOSINGS_TRIED = 50
# Keys are data, as in {"aspirin": "81 mg"}, if this share occurs once, or each object has few of very many.
SINGLE_KEYS, MANY_KEYS = 0.2, 30
# The one way of spacing that training teaches. With free spacing, a model can write blanks without end.
SPACING = {"item_separator": ", ", "key_separator": ": ", "whitespace_flexible": False, "coerce_one_of": True}


def read_schema(path: Path) -> Json:
    if path.stat().st_size > MAX_SCHEMA_BYTES:
        raise UsageError(f"{path} is over the limit of 100 kB for a schema.")
    try:
        schema: Json = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not valid JSON ({first_line(error)}).") from None
    grammar(schema, str(path))
    return schema


def grammar(schema: Json, name: str = "The schema") -> str:
    """For llguidance. Many tokenizers join a space to an answer's first token."""
    from llguidance import LLMatcher

    try:
        if not isinstance(schema, dict):
            raise ValueError("it must be an object")
        if len(dump(schema)) > MAX_SCHEMA_BYTES:
            raise ValueError("it is over the limit of 100 kB")
        lark = f'start: " "? answer\nanswer: %json {json.dumps({**schema, "x-guidance": SPACING})}'
        is_error, messages = LLMatcher.validate_grammar_with_warnings(lark)
        if is_error:
            raise ValueError(messages[0])
    except ValueError as error:
        raise UsageError(f"{name} cannot be followed: {first_line(error)}.") from None
    return lark


def validator(schema: Json) -> Callable[[Any], bool]:
    from jsonschema import Draft202012Validator
    from jsonschema.validators import validator_for
    from referencing import Registry

    # With a registry of its own, it fetches no schema that this one refers to.
    checker = validator_for(schema, default=Draft202012Validator)(schema, registry=Registry())
    return lambda value: bool(checker.is_valid(json.loads(dump(value))))


def closed(text: str, schema: Json) -> str:
    """The whole values of an answer that was cut off, if they follow the schema. Nothing is made up."""
    follows = validator(schema)
    for candidate in islice(chain([text], closings(text)), CLOSINGS_TRIED):
        value = parse(candidate)
        if value is not None and follows(value):
            return candidate
    return text


def inferred_schema(values: Sequence[Any]) -> Json:
    """It fixes keys and types, and never values: a dose that was always whole may yet be 2.5."""
    types = list(dict.fromkeys(map(_type, values)))
    if set(types) <= {"null"}:
        return {}
    schema: Json = {"type": types[0] if len(types) == 1 else sorted(types)}
    if "array" in types:
        schema["items"] = inferred_schema(
            [item for each in values if isinstance(each, list) for item in each]
        )
    if "object" in types:
        schema |= _of_objects([each for each in values if isinstance(each, dict)])
    return schema


def sketch(schema: Any, root: Json, depth: int = 0) -> str:
    """A schema as it is shown to a model, such as {"drugs": [string]}."""
    if depth > MAX_DEPTH // 4:
        return "..."
    if options := part_for(schema, root, "enum"):
        return " or ".join(map(dump, options))
    if known := part_for(schema, root, "properties"):
        return (
            f"{{{', '.join(f'{dump(key)}: {sketch(own, root, depth + 1)}' for key, own in known.items())}}}"
        )
    types = part_for(schema, root, "type") or "value"
    names = {
        "array": lambda: f"[{sketch(part_for(schema, root, 'items'), root, depth + 1)}]",
        "object": lambda: (
            f"{{name: {sketch(part_for(schema, root, 'additionalProperties'), root, depth + 1)}}}"
        ),
    }
    return " or ".join(
        names[each]() if each in names else each for each in ([types] if isinstance(types, str) else types)
    )


def _of_objects(objects: Sequence[Json]) -> Json:
    spellings = Counter(key for each in objects for key in each)
    commonest = {key_form(key): key for key, _ in reversed(spellings.most_common())}
    if len(commonest) < len(spellings):
        objects = [respelled(each, commonest.values()) for each in objects]
    uses = Counter(key for each in objects for key in each)
    single = sum(count == 1 for count in uses.values())
    is_sparse = len(uses) > max(MANY_KEYS, 10 * uses.total() / len(objects))
    if is_sparse or (len(objects) > 2 and single > max(2, SINGLE_KEYS * uses.total())):
        return {
            "additionalProperties": inferred_schema([value for each in objects for value in each.values()])
        }
    return {
        "properties": {key: inferred_schema([each[key] for each in objects if key in each]) for key in uses},
        "required": [key for key, count in uses.items() if count == len(objects)],
        "additionalProperties": False,
    }


def _type(value: object) -> str:
    kinds = {bool: "boolean", int: "number", Decimal: "number", str: "string", list: "array", dict: "object"}
    return kinds.get(type(value), "null")
