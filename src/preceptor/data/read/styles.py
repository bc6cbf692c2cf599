"""Formatting that changes what a text says: struck out, raised, or set in the Symbol font."""

import re
from dataclasses import dataclass

_PLAIN, _RAISED = "0123456789+-−–=()n,", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾ⁿ,"
_RAISE = str.maketrans(_PLAIN, _RAISED)
# That font draws "m" as "μ", so without this 50 μg would read as 50 mg.
_SYMBOL = dict(
    zip(
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ£³´¹¸»®¬\xad¯°±",
        "αβχδεφγηιϕκλμνοπθρστυϖωξψζΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ≤≥×≠÷≈→←↑↓°±",
        strict=True,
    )
)
# Office also stores those characters in a private range.
_AS_DRAWN = {ord(typed) + offset: drawn for typed, drawn in _SYMBOL.items() for offset in (0, 0xF000)}


@dataclass(frozen=True)
class Style:
    struck: bool = False
    superscript: bool = False
    font: str = ""

    def shown(self, text: str) -> str:
        """Struck text is left out: it is a dose that was withdrawn."""
        if self.struck:
            return ""
        text = in_font(text, self.font)
        return raised(text) if self.superscript else text


def in_font(text: str, font: str) -> str:
    return text.translate(_AS_DRAWN) if font.strip("'\" ").lower() == "symbol" else text


def raised(text: str) -> str:
    """A superscript as Unicode where it has the characters, and else after a caret."""
    inner = text.strip()
    if inner.lower() in ("st", "nd", "rd", "th") or not re.search(r"[A-Za-z0-9+\-−–]", inner):
        return text
    if set(inner) <= set(_PLAIN):
        return text.translate(_RAISE)
    return text.replace(inner, f"^{inner}" if inner.isalnum() and len(inner) == 1 else f"^({inner})")
