"""Comparing two JSON values field by field. A list's order does not count, but what belongs together does."""

import decimal
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from preceptor.core.files import Json
from preceptor.core.json_text import Decimal, part_for
from preceptor.core.text import folded

# Stands in a field's name for any key of an object whose keys are data.
ANY_KEY = "*"
# Longer lists of objects are paired only where they are the same, since the best pairing costs n².
LONGEST_PAIRED = 200
# A number is one word, so that 5 is not found in 2.5.
_WORD = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+")
Path = tuple[str, ...]


def leaves(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Null and empty values state nothing, and so are no fields."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from leaves(inner, (*path, key))
    elif isinstance(value, list):
        for inner in value:
            yield from leaves(inner, path)
    elif value is not None and str(value).strip():
        yield path, value


def matched(ours: Any, theirs: Any, path: Path = ()) -> Counter[Path]:
    """How many values of each field agree."""
    if isinstance(ours, dict) and isinstance(theirs, dict):
        found = Counter[Path]()
        for key in ours.keys() & theirs.keys():
            found += matched(ours[key], theirs[key], (*path, key))
        return found
    if isinstance(ours, list) and isinstance(theirs, list):
        return _matched_lists(ours, theirs, path)
    if isinstance(ours, dict | list) or isinstance(theirs, dict | list):
        return Counter()
    return Counter(
        own for own, value in leaves(ours, path) if theirs is not None and _key(value) == _key(theirs)
    )


def field_name(path: Path, schema: Json) -> str:
    """A key that the schema does not name may be a patient's text, so it is not shown."""
    steps, part = [], schema
    for key in path:
        part = part_for(part, schema, "items") or part
        known = part_for(part, schema, "properties") or {}
        steps.append(key if key in known else ANY_KEY)
        part = known.get(key) or part_for(part, schema, "additionalProperties")
    return ".".join(steps) or "items"


class SourceText:
    def __init__(self, text: str) -> None:
        self._words = _spaced(text)

    def holds(self, value: object) -> bool:
        """Whatever its case, spacing and punctuation."""
        return (
            isinstance(value, bool) or _spaced(str(value)).strip() == "" or _spaced(str(value)) in self._words
        )


def _matched_lists(ours: list[Any], theirs: list[Any], path: Path) -> Counter[Path]:
    shared = Counter(_key(each) for each in ours if _is_stated(each)) & Counter(
        _key(each) for each in theirs if _is_stated(each)
    )
    found = +Counter({path: shared.total()})
    ours, theirs = ([each for each in own if isinstance(each, dict | list)] for own in (ours, theirs))
    if max(len(ours), len(theirs)) > LONGEST_PAIRED:
        ours, theirs, same = _without_equals(ours, theirs)
        found.update(own for own, _ in leaves(same, path))
    if not (ours and theirs) or max(len(ours), len(theirs)) > 5 * LONGEST_PAIRED:
        return found
    from scipy.optimize import linear_sum_assignment

    # Each object is set beside one other, so two drugs with their doses exchanged are not right.
    table = [[matched(one, other, path) for other in theirs] for one in ours]
    rows, columns = linear_sum_assignment([[each.total() for each in row] for row in table], maximize=True)
    return sum((table[row][column] for row, column in zip(rows, columns, strict=True)), found)


def _without_equals(ours: list[Any], theirs: list[Any]) -> tuple[list[Any], list[Any], list[Any]]:
    left, same, theirs = [], [], list(theirs)
    for each in ours:
        if each in theirs:
            theirs.remove(each)
            same.append(each)
        else:
            left.append(each)
    return left, theirs, same


def _is_stated(value: object) -> bool:
    return value is not None and not isinstance(value, dict | list) and bool(str(value).strip())


def _key(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    return _number(str(value)) if isinstance(value, int | Decimal) else folded(str(value))


def _number(text: str) -> str:
    """5, 5.0 and 5e0 are one number."""
    try:
        number = decimal.Decimal(text)
    except decimal.InvalidOperation:
        return text
    if abs(number.adjusted()) > 100:
        return text
    plain = f"{number:f}"
    return plain.rstrip("0").rstrip(".") if "." in plain else plain


def _spaced(text: str) -> str:
    found = _WORD.findall(re.sub(r"(?<=\d),(?=\d{3}\b)", "", text.casefold()))
    return f" {' '.join(_number(word) if word[0].isdigit() else word for word in found)} "
