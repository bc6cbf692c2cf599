"""A whole record without its identifiers, its id and its group included."""

from collections import Counter
from dataclasses import replace

from preceptor.core.files import Json, digest
from preceptor.data.groups import pseudonym
from preceptor.data.records import R
from preceptor.data.texts import texts_of, with_texts
from preceptor.privacy.entities import EntityFinder
from preceptor.privacy.fingerprints import original_of
from preceptor.privacy.keys import Key
from preceptor.privacy.scrub import scrubbed


def scrubbed_record(
    record: R, new_id: str, salt: str, key: Key, finder: EntityFinder
) -> tuple[R, Counter[str]]:
    """An id may be a record number. The `salt` must be unknown to whoever lacks the original data."""
    fields = record.content()
    texts, counts = scrubbed(list(texts_of(fields)), finder)
    remaining = iter(texts)
    clean = with_texts(fields, lambda _: next(remaining))
    group = record.group and digest([salt, pseudonym(record.group)])[:16]
    return with_fields(
        record, {**clean, "id": new_id, "group": group, "original": original_of(record, key)}
    ), counts


def with_fields(record: R, fields: Json) -> R:
    frozen: Json = {name: tuple(each) if isinstance(each, list) else each for name, each in fields.items()}
    return replace(record, **frozen)
