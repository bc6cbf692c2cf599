"""Cells that say how an answer is to be graded, or how a person graded it."""

import math
import re
from typing import Any

from preceptor.core import json_text
from preceptor.data.records import Criterion
from preceptor.data.rows import Row

MOST_CRITERIA = 200
_BULLET = re.compile(r"^\s*(?:[-*•]|\d{1,3}[.)])\s+")
_POINTS = re.compile(r"[(\[] ?([-+−]\d{1,6}(?:\.\d+)?) ?[)\]]\s*$")
_ANSWERS = {"yes": 1.0, "y": 1.0, "true": 1.0, "no": 0.0, "n": 0.0, "false": 0.0}


def read_rubric(row: Row, column: str) -> tuple[Criterion, ...] | None:
    """A criterion on each line, perhaps ending in its points, or a list as in HealthBench."""
    value = row.get(column)
    if not isinstance(value, list | dict):
        text = row.text(column)
        value = json_text.parse(text) or [_BULLET.sub("", line) for line in text.splitlines() if line.strip()]
    entries = value if isinstance(value, list) else [value]
    if len(entries) > MOST_CRITERIA:
        raise row.error(f"a rubric may have {MOST_CRITERIA} criteria, and '{column}' has {len(entries)}")
    return tuple(_criterion(row, column, entry) for entry in entries) or None


def read_rating(row: Row, column: str) -> float | None:
    """None for an empty cell: that answer was not rated."""
    text = row.text(column).casefold()
    if text in ("", "-", "n/a", "na", "nan") or text in _ANSWERS:
        return _ANSWERS.get(text)
    if found := re.fullmatch(r"([-+]?(?:\d+[.,]?\d*|\.\d+)(?:e[-+]?\d\d?)?) ?(%?)", text):
        return float(found[1].replace(",", ".")) / (100 if found[2] else 1)
    raise row.error(f"the rating in '{column}' must be a number, yes or no, and is '{text[:40]}'")


def _criterion(row: Row, column: str, entry: Any) -> Criterion:
    if isinstance(entry, str):
        points = _POINTS.search(entry)
        entry = {
            "criterion": entry[: points.start()] if points else entry,
            "points": float(points[1].replace("−", "-")) if points else 1,
        }
    fields = entry if isinstance(entry, dict) else {}
    text, worth = fields.get("criterion"), fields.get("points", 1)
    if not (
        isinstance(text, str)
        and text.strip()
        and isinstance(worth, int | float)
        and math.isfinite(worth)
        and worth
    ):
        raise row.error(
            f"each entry of '{column}' must be a text, or have a 'criterion' and 'points' other than 0"
        )
    return {"criterion": text.strip(), "points": float(worth)}
