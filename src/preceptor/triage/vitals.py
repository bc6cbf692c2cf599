"""Vital signs, read by their form and scored by NEWS2 (Royal College of Physicians, 2017)."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

YOUNGEST_ADULT = 16
# Readings of 85 and over are in Fahrenheit.
LEAST_FAHRENHEIT = 85
_BETWEEN = r"(?:\s*\([^()]{0,12}\))?(?:[\s:=]|\b(?:is|of|was|at|now|only|about|score)\b)*"
# A number that goes on, or that measures something else, is no reading.
_NUMBER = (
    r"(\d{1,3}(?:[.,]\d(?!\d))?)"
    r"(?!\d|[.,]\d(?!\d)| ?(?:sec|min|hour|hr\b(?![\s:=]*\d)|day|week|month|year|mg|ml|l\b|lit|times))"
)
_AGE = re.compile(
    r"(?i)\b(\d{1,3})[ -]?(?:(?:year|yr|(month|week|day))s?[ -]old|y/?o\b)|\baged?:? (\d{1,3})\b(?! month)"
    r"|\baged?:? \d{1,2} (month)"
)


@dataclass(frozen=True)
class Scale:
    name: str
    labels: str
    # Anything outside these is taken for another number.
    least: float
    most: float
    # The highest value of each band, with its points.
    bands: tuple[tuple[float, int], ...]

    def read(self, text: str) -> float | None:
        """The last reading, since a note tells a course in order."""
        found = re.findall(rf"(?i)(?<![a-z])(?:{self.labels}){_BETWEEN}{_NUMBER}", text)
        values = (float(each.replace(",", ".")) for each in reversed(found))
        return next((value for value in values if self.least <= value <= self.most), None)

    def points(self, value: float) -> int:
        return next(points for highest, points in self.bands if value <= highest)


BREATHS = Scale(
    "respiratory rate",
    r"resp(?:\w*|\.) rate|breathing(?: rate)?|resps?|respirations?|rr",
    0,
    90,
    ((8, 3), (11, 1), (20, 0), (24, 2), (math.inf, 3)),
)
SATURATION = Scale(
    "oxygen saturation",
    r"s[pa]?[o0][2₂]|(?:[o0][2₂] )?sat(?:uration)?s?|o[2₂]|pulse ox\w*",
    50,
    100,
    ((91, 3), (93, 2), (95, 1), (math.inf, 0)),
)
PRESSURE = Scale(
    "systolic pressure",
    r"systolic(?: pressure)?|blood pressure|s?bp|b/p",
    30,
    300,
    ((90, 3), (100, 2), (110, 1), (219, 0), (math.inf, 3)),
)
PULSE = Scale(
    "pulse",
    r"pulse(?: rate)?|heart rate|hr",
    20,
    300,
    ((40, 3), (50, 1), (90, 0), (110, 1), (130, 2), (math.inf, 3)),
)
TEMPERATURE = Scale(
    "temperature",
    r"temp(?:erature|\.)?|fever|bt|t",
    25,
    112,
    ((35, 3), (36, 1), (38, 0), (39, 1), (math.inf, 2)),
)
CONSCIOUSNESS = Scale("Glasgow coma scale", r"gcs|glasgow coma scale", 3, 15, ((14, 3), (math.inf, 0)))
SCALES = (BREATHS, SATURATION, PRESSURE, PULSE, TEMPERATURE, CONSCIOUSNESS)


@dataclass(frozen=True)
class Reading:
    name: str
    value: float
    points: int


@dataclass(frozen=True)
class News2:
    """Of the signs that were given, so the whole score can only be higher."""

    readings: tuple[Reading, ...]

    @property
    def total(self) -> int:
        return sum(each.points for each in self.readings)

    @property
    def has_red_score(self) -> bool:
        return any(each.points == 3 for each in self.readings)

    def describe(self) -> str:
        abnormal = ", ".join(f"{each.name} {each.value:g}" for each in self.readings if each.points)
        return f"NEWS2 {self.total} from {abnormal}" if abnormal else "NEWS2 0 from the signs given"


def news2(text: str) -> News2 | None:
    """None without a reading, and for a child, whose normal ranges are others."""
    readings = tuple(_readings(text))
    return News2(readings) if readings and not is_child(text) else None


def is_child(text: str) -> bool:
    """By the first age that the text gives in figures."""
    if not (found := _AGE.search(text)):
        return False
    return bool(found[2] or found[4]) or int(found[1] or found[3]) < YOUNGEST_ADULT


def _readings(text: str) -> Iterator[Reading]:
    for scale in SCALES:
        if (value := scale.read(text)) is None:
            continue
        if scale is TEMPERATURE and value >= LEAST_FAHRENHEIT:
            value = round((value - 32) / 1.8, 1)
        yield Reading(scale.name, value, scale.points(value))
