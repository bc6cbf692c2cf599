"""Which split each row went to, so that it goes there again when the sheet has grown.

No rule on the rows alone can both give each class its share and never move a row. So splits are noted in the
user's data folder, as keyed hashes.
"""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

from preceptor.core.files import digest, read_json, write_json
from preceptor.data.groups import group_key
from preceptor.data.records import Record
from preceptor.data.sources import is_in_catalog
from preceptor.data.splits import question_of
from preceptor.privacy.keys import key_folder, own_key
from preceptor.recipes.recipe import Recipe

log = logging.getLogger(__name__)


def earlier_homes(recipe: Recipe, records: Sequence[Record]) -> dict[int, str]:
    """By index, from the split of the same sizes and seed that shares the most rows with these."""
    names, best = list(map(_name, records)), dict[int, str]()
    # The smallest first, so that a repeated run finds its own split before a later one's.
    for homes in sorted(map(read_json, sorted(_folder(recipe).glob("*.json"))), key=len):
        # A few rows in common may be chance.
        if 2 * len(homes.keys() & names) > len(homes):
            best = max(
                best, {index: homes[name] for index, name in enumerate(names) if name in homes}, key=len
            )
    if 0 < len(best) < len(records):
        log.info("%d rows stay in the splits that an earlier run gave them.", len(best))
    return best


def note_homes(recipe: Recipe, parts: Mapping[str, Sequence[Record]]) -> None:
    """Public data is always split afresh, so that its figures can be repeated."""
    if not parts or is_in_catalog(recipe.settings.data or ""):
        return
    homes = {_name(record): part for part, records in parts.items() for record in records}
    file = _folder(recipe) / f"{digest(sorted(homes))[:16]}.json"
    try:
        write_json(file, homes)
    except OSError as error:
        log.warning(
            "The split cannot be noted in %s (%s), so rows may move next time.", file.parent, error.strerror
        )


def _folder(recipe: Recipe) -> Path:
    return key_folder().with_name("splits") / digest([recipe.split, recipe.settings.seed])[:16]


def _name(record: Record) -> str:
    return own_key().hash(f"{group_key(record.group)}\0{question_of(record)}", size=8)
