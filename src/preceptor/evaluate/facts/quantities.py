"""Amounts and frequencies, in whatever unit or spelling, as numbers that can be compared."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from text_to_num import alpha2digit

MASS, VOLUME, UNITS, TIME, FREQUENCY, NUMBER = "mass", "volume", "units", "time", "frequency", "number"
_DAYS = {"minute|min": 1 / 1440, "hour|hr|h": 1 / 24, "day": 1, "week|wk": 7, "month": 30, "year|yr": 360}
# Each spelling's dimension and size.
_UNITS = {
    r"ng|nanogram(?:me)?": (MASS, 1e-6),
    r"mcg|[uµμ]g|microgram(?:me)?|m c g": (MASS, 1e-3),
    r"mg|milligram(?:me)?|m g": (MASS, 1),
    r"g|gm|gram(?:me)?": (MASS, 1e3),
    r"kg|kilo(?:gram(?:me)?)?": (MASS, 1e6),
    r"ml|cc|millilit(?:re|er)|m l": (VOLUME, 1),
    r"dl|decilit(?:re|er)": (VOLUME, 100),
    r"l|lit(?:re|er)": (VOLUME, 1e3),
    r"iu|u|(?:international )?unit": (UNITS, 1),
    r"mmol|millimole": ("moles", 1),
    r"[uµμ]mol|micromole": ("moles", 1e-3),
    r"meq|milliequivalent": ("equivalents", 1),
    r"mm ?hg": ("pressure", 1),
    r"mm|millimet(?:re|er)": ("length", 1),
    r"cm|centimet(?:re|er)": ("length", 10),
    r"%|per ?cent": ("percent", 1),
    **{spelling: (TIME, days) for spelling, days in _DAYS.items()},
}
_NUMBER_WORD = (
    r"(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh"
    r"|nine)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand)\b"
)
_NUMBER = (
    r"(?:(?<![\w.,])(?:\d{1,3}(?:,\d{3})+(?!\d)|\d{0,9}[.,]\d{1,9}|\d{1,9}(?: ?[¼½¾])?|[¼½¾])(?!\d)"
    rf"|\b{_NUMBER_WORD}(?:(?:[ -]|(?<=hundred) and |(?<=thousand) and | point ){_NUMBER_WORD}){{0,6}}"
    r"|\bhalf an?\b)(?: and a half)?"
)
_RANGE = rf"(?P<low>{_NUMBER})(?:(?: ?[-–/] ?| to | or )(?P<high>{_NUMBER}))?"
_UNIT = rf"(?:{'|'.join(_UNITS)})s?(?![^\W\d_])"
# "A day" makes a frequency, whereas "per kg" makes another unit.
_PER = rf"(?: ?/ ?| per )(?!(?:day|week|month|year))(?P<per>{_UNIT})"
_AMOUNT = re.compile(rf"{_RANGE}(?:[ -]?(?P<unit>{_UNIT})(?:{_PER})?)?", re.I)
_AFTER_AMOUNT = re.compile(rf"{_NUMBER} ?[^\W\d]+ $", re.I)

_PERIOD = rf"(?P<period>{'|'.join(_DAYS)}|morning|evening|night)s?\b"
_ADVERB = r"(?P<adverb>hour|dai|night|week|month|year)ly\b"
_TIMES = rf"(?:\b(?P<word>once|twice|thrice)|{_RANGE} ?(?:times|x))"
_EACH = r"(?:\b(?:an?|per|each|every) |/ ?)"
_LATIN = {"qd": 1, "od": 1, "bd": 2, "bid": 2, "tid": 3, "tds": 3, "qid": 4, "qds": 4, "qod": 0.5}
_ABBREVIATED = re.compile(r"\b(?:{})\b".format("|".join(map(r"\.?".join, _LATIN))), re.I)
_COUNTED = re.compile(rf"{_TIMES}[ -]?(?:{_EACH}{_PERIOD}|{_ADVERB})", re.I)
_ONCE = re.compile(rf"{_EACH}(?P<other>other )?{_PERIOD}|\b{_ADVERB}", re.I)
_SPACED = [
    re.compile(rf"\b(?:once )?every {_RANGE} ?{_PERIOD}", re.I),
    re.compile(rf"\bq\.? ?(?P<low>\d\d?)(?:-(?P<high>\d\d?))? ?{_PERIOD}", re.I),
    re.compile(rf"{_RANGE}[ -]?(?P<adverb>hour|week|month)ly\b", re.I),
]


class Quantity(NamedTuple):
    start: int
    end: int
    dimension: str
    # Two for a range. In mg, ml, days or times a day; empty if the number cannot be read.
    sizes: tuple[float, ...]
    # The numbers as they are written.
    numbers: tuple[float, ...] = ()


def quantities_in(text: str) -> list[Quantity]:
    """In order. Where readings overlap the longest wins: "every 6 hours" is no duration."""
    found = [*_frequencies(text), *_amounts(text)]
    kept: list[Quantity] = []
    for each in sorted(found, key=lambda each: (each.start, -each.end)):
        if not kept or each.start >= kept[-1].end:
            kept.append(each)
    return kept


def _amounts(text: str) -> Iterator[Quantity]:
    for found in _AMOUNT.finditer(text):
        dimension, size = _unit(found["unit"]) if found["unit"] else (NUMBER, 1.0)
        # Such as "90s" and "3rd".
        if not found["unit"] and text[found.end() : found.end() + 1].isalpha():
            continue
        if found["per"]:
            below, divisor = _unit(found["per"])
            dimension, size = f"{dimension} per {below}", size / divisor
        numbers = _numbers(found)
        yield Quantity(*found.span(), dimension, tuple(size * each for each in numbers), numbers)


def _frequencies(text: str) -> Iterator[Quantity]:
    for found in _ABBREVIATED.finditer(text):
        yield Quantity(*found.span(), FREQUENCY, (_LATIN[found[0].replace(".", "").lower()],))
    for found in _COUNTED.finditer(text):
        counts = {"once": (1,), "twice": (2,), "thrice": (3,)}.get((found["word"] or "").lower())
        yield Quantity(*found.span(), FREQUENCY, tuple(n / _days(found) for n in counts or _numbers(found)))
    for found in _ONCE.finditer(text):
        # "For a week" and "a year ago" are durations.
        is_article = found[0].lower().startswith(("a ", "an "))
        if not is_article or _AFTER_AMOUNT.search(text, max(0, found.start() - 32), found.start()):
            yield Quantity(*found.span(), FREQUENCY, (1 / _days(found) / (2 if found["other"] else 1),))
    for pattern in _SPACED:
        for found in pattern.finditer(text):
            if all(numbers := _numbers(found)):
                yield Quantity(*found.span(), FREQUENCY, tuple(1 / _days(found) / n for n in numbers))


def _days(found: re.Match[str]) -> float:
    period = found.groupdict().get("period") or found["adverb"]
    return next((days for name, days in _DAYS.items() if re.fullmatch(name, period, re.I)), 1)


def _unit(spelling: str) -> tuple[str, float]:
    return next(unit for name, unit in _UNITS.items() if re.fullmatch(f"(?:{name})s?", spelling, re.I))


def _numbers(found: re.Match[str]) -> tuple[float, ...]:
    try:
        numbers = tuple(_number(each.lower()) for each in (found["low"], found["high"]) if each)
    except ValueError:
        return ()
    is_fraction = "/" in found[0] and numbers in ((1, 2), (1, 4), (3, 4))
    return (numbers[0] / numbers[1],) if is_fraction else numbers


def _number(text: str) -> float:
    """Raises ValueError for one such as "one twenty", which may be two numbers."""
    if text.startswith("half"):
        return 0.5
    if text.endswith(" and a half"):
        return _number(text.removesuffix(" and a half")) + 0.5
    if text[-1] in "¼½¾":
        return float(text[:-1] or 0) + unicodedata.numeric(text[-1])
    digits = re.sub(r"(?<=[1-9]),(?=\d{3}\b)|(?<=\d\d),(?=\d{3}\b)", "", alpha2digit(text, "en", threshold=0))
    return float(digits.replace(",", "."))
