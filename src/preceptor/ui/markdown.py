"""An answer's Markdown as HTML that can load nothing, run nothing, and change no figure."""

import re
from collections.abc import Sequence
from typing import Any

from markdown_it import MarkdownIt
from markupsafe import Markup

# Links, images and HTML stay as they were typed. So does "> 5 mg", which is no quotation.
_RULES = ["emphasis", "list", "heading", "table", "fence", "backticks", "newline", "escape"]
_PARSER = MarkdownIt("zero", {"breaks": True}).enable(_RULES)
# In "2*500 mg*3" the stars multiply, and at the start of a line "+ 2" is a sign.
_ARITHMETIC = re.compile(r"(?<=\w)\*(?=\w)|^\+(?= \d)", re.M)


def _numbered(renderer: Any, tokens: Sequence[Any], index: int, options: Any, env: Any) -> str:
    """A browser would number a list again from its first item."""
    if tokens[index].info:
        tokens[index].attrSet("value", tokens[index].info)
    return str(renderer.renderToken(tokens, index, options, env))


_PARSER.add_render_rule("list_item_open", _numbered)


def as_html(text: str) -> Markup:
    return Markup(_PARSER.render(_ARITHMETIC.sub(r"\\\g<0>", text)))
