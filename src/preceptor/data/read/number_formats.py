"""A number as a spreadsheet shows it under a format code: 0.05 as 5%, or 2.5 as 2.5 mg."""

import operator
import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache

# The codes that a workbook gives by number. 14 and 22 follow the reader's country, so they become ISO dates.
BUILT_IN = {
    1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00", 9: "0%", 10: "0.00%", 11: "0.00E+00", 12: "# ?/?",
    13: "# ??/??", 14: "yyyy-mm-dd", 15: "d-mmm-yy", 16: "d-mmm", 17: "mmm-yy", 18: "h:mm AM/PM",
    19: "h:mm:ss AM/PM", 20: "h:mm", 21: "h:mm:ss", 22: "yyyy-mm-dd h:mm", 37: "#,##0;(#,##0)",
    38: "#,##0;(#,##0)", 39: "#,##0.00;(#,##0.00)", 40: "#,##0.00;(#,##0.00)", 45: "mm:ss", 46: "[h]:mm:ss",
    47: "mm:ss.0", 48: "##0.0E+0", **dict.fromkeys((*range(27, 37), *range(50, 59)), "yyyy-mm-dd"),
}  # fmt: skip
MONTHS = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
]
DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
DIGITS = ("0", "#", "?")
_TOKEN = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm|a/p|e[+-]|y+|m+|d+|h+|s+|.', re.I | re.S)
_CONDITION = re.compile(r"\[([<>=]+)(-?\d+(?:\.\d+)?)\]")
_COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq}
_TIME_UNIT = re.compile(r"\[?([ymdhs])\1*\]?", re.I)
_EXACT = Context(prec=700, rounding=ROUND_HALF_UP)
Tokens = Sequence[str]


def shown_number(value: float, code: str, from_1904: bool = False) -> str:
    # A workbook stores a float, and knows 15 digits of it.
    number = Decimal(f"{value:.15g}")
    if not code:
        return _general(number)
    tokens, has_own_sign = _section(_sections(code), number)
    if any(map(_TIME_UNIT.fullmatch, tokens)):
        is_a_date = 0 <= value < 2_957_000
        return _date(value, tokens, from_1904) if is_a_date else _general(number)
    sign = "-" if number < 0 and not has_own_sign and tokens else ""
    return sign + _number(abs(number), tokens).strip()


def shown_text(text: str, code: str) -> str:
    tokens = _sections(code)[-1]
    return "".join(text if token == "@" else _literal(token) for token in tokens) if "@" in tokens else text


@lru_cache(maxsize=1024)
def _sections(code: str) -> list[Tokens]:
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code[:255] or "General"):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return list(sections)


def _section(sections: list[Tokens], number: Decimal) -> tuple[Tokens, bool]:
    """Sections are for positive, negative and zero, unless they state conditions of their own."""
    sections = [each for each in sections[:3] if "@" not in each] or [["General"]]
    conditions = [_CONDITION.search("".join(each)) for each in sections]
    if any(conditions):
        for tokens, condition in zip(sections, conditions, strict=True):
            if not condition or _COMPARE.get(condition[1], operator.ne)(number, Decimal(condition[2])):
                return tokens, False
        return ["General"], False
    if number < 0 and len(sections) > 1:
        return sections[1], True
    return sections[2 if number == 0 and len(sections) > 2 else 0], False


def _literal(token: str) -> str:
    if token.startswith("["):
        # A currency, or else a colour or a condition.
        return token[2:-1].partition("-")[0] if token.startswith("[$") else ""
    return {'"': token[1:-1], "\\": token[1:], "_": " ", "*": ""}.get(token[0], token)


def _general(number: Decimal) -> str:
    return f"{number:f}" if -10 < number.adjusted() < 21 else f"{number:E}"


def _number(number: Decimal, tokens: Tokens) -> str:
    number = number.scaleb(2 * tokens.count("%"))
    places = [place for place, token in enumerate(tokens) if token in DIGITS]
    if not places:
        return "".join(_general(number) if each.lower() == "general" else _literal(each) for each in tokens)
    if "/" in tokens and (fraction := _fraction(number, tokens, places[0])):
        return fraction
    for place, token in enumerate(tokens):
        if token.lower() in ("e+", "e-"):
            return _scientific(number, tokens[:place], token, tokens[place + 1 :])
    # A comma after the last digit divides by a thousand, and one among the digits groups them.
    thousands = len(re.findall(",", re.split("[^,]", "".join(tokens[places[-1] + 1 :]))[0]))
    grouped = "," in tokens[places[0] : places[-1]]
    digits = [each for at, each in enumerate(tokens) if each != "," or not at - places[0] > 0]
    return _decimal(number.scaleb(-3 * thousands), digits, grouped)


def _decimal(number: Decimal, tokens: Tokens, grouped: bool = False) -> str:
    point = tokens.index(".") if "." in tokens else len(tokens)
    before, after = tokens[:point], tokens[point + 1 :]
    decimals = sum(token in DIGITS for token in after)
    whole, _, part = f"{number.quantize(Decimal(1).scaleb(-decimals), context=_EXACT):f}".partition(".")
    whole = whole.lstrip("0").zfill(before.count("0"))
    if grouped:
        whole = re.sub(r"(?<=\d)(?=(?:\d{3})+$)", ",", whole)
    waiting = list(part.rstrip("0").ljust(after.count("0"), "0"))
    tail = "".join(
        (waiting.pop(0) if waiting else "") if each in DIGITS else _literal(each) for each in after
    )
    return _filled(whole, before) + ("." + tail if point < len(tokens) else "")


def _filled(digits: str, tokens: Tokens) -> str:
    """From the right, as in 000-00-0000. The first placeholder takes all that is left."""
    places = [place for place, token in enumerate(tokens) if token in DIGITS]
    pieces = list(map(_literal, tokens))
    for place in reversed(places):
        taken = len(digits) if place == places[0] else 1
        digits, pieces[place] = digits[: len(digits) - taken], digits[len(digits) - taken :]
    return "".join(pieces) + digits


def _scientific(number: Decimal, mantissa: Tokens, mark: str, exponent: Tokens) -> str:
    point = mantissa.index(".") if "." in mantissa else len(mantissa)
    step = max(1, sum(token in DIGITS for token in mantissa[:point]))
    power = number.adjusted() // step * step if number else 0
    sign = "-" if power < 0 else mark[1].replace("-", "")
    return (
        _decimal(number.scaleb(-power), mantissa) + mark[0] + sign + _decimal(Decimal(abs(power)), exponent)
    )


def _fraction(number: Decimal, tokens: Tokens, first: int) -> str | None:
    spaced = "".join(" " if _literal(each) == " " else each for each in tokens[first:])
    found = re.fullmatch(r"([#0?,]+ +)?[#0?]+ ?/ ?([#?]+|[1-9]\d*)(.*)", spaced, re.S)
    if not found:
        return None
    if found[2].isdecimal():
        top, bottom = int(number * int(found[2]) + Decimal("0.5")), int(found[2])
    else:
        top, bottom = Fraction(number).limit_denominator(10 ** len(found[2]) - 1).as_integer_ratio()
    whole, top = divmod(top, bottom) if found[1] else (0, top)
    text = f"{whole or ''} {top}/{bottom}".strip() if top else str(whole)
    before, after = ("".join(map(_literal, each)) for each in (tokens[:first], _TOKEN.findall(found[3])))
    return before + text + after


def _date(days: float, tokens: Tokens, from_1904: bool) -> str:
    # Excel counts a 29 February 1900, which never was.
    start = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 30 if days > 60 else 31)
    decimals = min(3, tokens.count("0"))
    elapsed = timedelta(seconds=round(days * 86_400, decimals))
    moment, names = start + elapsed, [token.lower() for token in tokens]
    has_halves = "am/pm" in names or "a/p" in names
    units = {place: found[1] for place, name in enumerate(names) if (found := _TIME_UNIT.fullmatch(name))}
    order, fraction, pieces = list(units), iter(f"{moment.microsecond:06}"), []
    for place, name in enumerate(names):
        unit, width = units.get(place), len(name)
        if name in ("am/pm", "a/p"):
            pieces.append(tokens[place].split("/")[moment.hour >= 12])
        elif unit is None:
            pieces.append(next(fraction, "0") if name == "0" else _literal(tokens[place]))
        elif name.startswith("["):
            seconds = {"h": 3600, "m": 60}.get(unit, 1)
            pieces.append(f"{int(elapsed.total_seconds()) // seconds:0{width - 2}}")
        elif unit == "y":
            pieces.append(f"{moment.year}" if width > 2 else f"{moment.year % 100:02}")
        elif unit in "md" and width > 2:
            word = MONTHS[moment.month - 1] if unit == "m" else DAYS[moment.weekday()]
            pieces.append({3: word[:3], 5: word[:1]}.get(width, word))
        else:
            # Beside hours or seconds, m is the minute.
            at = order.index(place)
            after_hours = at > 0 and units[order[at - 1]] == "h"
            before_seconds = at + 1 < len(order) and units[order[at + 1]] == "s"
            values = {
                "m": moment.minute if after_hours or before_seconds else moment.month,
                "d": moment.day,
                "h": (moment.hour - 1) % 12 + 1 if has_halves else moment.hour,
                "s": moment.second,
            }
            pieces.append(f"{values[unit]:0{min(width, 2)}}")
    return "".join(pieces).strip()
