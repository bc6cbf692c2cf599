"""A prompt that is made of a sheet's columns, such as "Age: {Age}\\n{Letter}"."""

import re
from collections.abc import Callable

# A shell passes \n as two characters.
_PART = re.compile(r"\{\{|\}\}|\\n|\{([^{}\n]+)\}")
_ESCAPED = {"{{": "{", "}}": "}", "\\n": "\n"}


def columns_in(template: str) -> list[str]:
    """Empty for the plain name of a column."""
    return list(dict.fromkeys(found[1] for found in _PART.finditer(template) if found[1]))


def filled(template: str, cell: Callable[[str], str]) -> str:
    return _PART.sub(lambda found: cell(found[1]) if found[1] else _ESCAPED[found[0]], template).strip()
