"""A whole record without its identifiers, its id and its group included."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import batched

from preceptor.core import json_text
from preceptor.core.files import Json, digest
from preceptor.data.groups import pseudonym
from preceptor.data.records import Record
from preceptor.data.texts import texts_of, with_texts
from preceptor.privacy.entities import EntityFinder
from preceptor.privacy.fingerprints import original_of
from preceptor.privacy.keys import Key
from preceptor.privacy.patterns import PLACEHOLDER
from preceptor.privacy.scrub import scrubbed

RECORDS_AT_ONCE = 64
_ESCAPE, _WHITE = re.compile(r"\\."), {"\\n": "\n", "\\t": "\t", "\\r": "\r"}
_STRING_OR_PLACEHOLDER = re.compile(rf'"(?:[^"\\]|\\.)*"|{PLACEHOLDER.pattern}')


def scrubbed_records[R: Record](
    records: Iterable[tuple[R, str]], salt: str, key: Key, finder: EntityFinder
) -> Iterator[tuple[R, Counter[str]]]:
    """Each record comes with a new id, as its own may be a record number.

    The `salt` must be unknown to whoever lacks the original data.
    """
    for some in batched(records, RECORDS_AT_ONCE, strict=False):
        opened = [list(map(_opened, texts_of(record.content()))) for record, _ in some]
        for (record, new_id), (texts, counts) in zip(some, scrubbed(opened, finder), strict=True):
            group = record.group and digest([salt, pseudonym(record.group)])[:16]
            marks = {"id": new_id, "group": group, "original": original_of(record, key)}
            yield with_fields(record, _content(record, texts) | marks), counts


def _content(record: Record, texts: Sequence[str]) -> Json:
    fields = record.content()
    remaining = map(_closed, texts, list(texts_of(fields)), strict=True)
    content: Json = with_texts(fields, lambda _: next(remaining))
    return content


def _opened(text: str) -> str:
    """In JSON a name may be spelled with escapes, or be joined to the n of a line break."""
    value = json_text.parse_typed(text)
    if value is None:
        return text
    return _ESCAPE.sub(lambda found: _WHITE.get(found[0], found[0]), json_text.dump(value))


def _closed(clean: str, original: str) -> str:
    """JSON stays JSON: a placeholder that took a number's place gets its quotes."""
    if json_text.parse_typed(original) is None:
        return clean
    if clean == _opened(original):
        return original
    quoted = _STRING_OR_PLACEHOLDER.sub(
        lambda found: found[0] if found[0][0] == '"' else f'"{found[0]}"', clean
    )
    value = json_text.parse(quoted, strict=False)
    return clean if value is None else json_text.dump(value)


def with_fields[R: Record](record: R, fields: Json) -> R:
    frozen: Json = {name: tuple(each) if isinstance(each, list) else each for name, each in fields.items()}
    return replace(record, **frozen)
