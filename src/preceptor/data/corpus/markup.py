"""The text of an XML or HTML element, with what flattening would change kept: 10⁹ must not become 109."""

import html
import re
from collections.abc import Iterator
from typing import Any

_PLAIN, _RAISED = "0123456789+-−–=()n,", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾ⁿ,"
_RAISE = str.maketrans(_PLAIN, _RAISED)
_RAISED_BY_STYLE = re.compile(r"vertical-align:\s*(?:super|text-top)", re.I)
_STRUCK_BY_STYLE = re.compile(r"line-through|display:\s*none", re.I)


def _tags(names: str) -> frozenset[str]:
    return frozenset(names.split())


PARAGRAPHS = _tags(
    "p div h1 h2 h3 h4 h5 h6 section article blockquote pre table ul ol dl figure main header "
    "sec title abstract caption table-wrap fig list def-list disp-formula boxed-text"
)
LINES = _tags("br break li tr dt dd hr list-item def-item label")
CELLS = _tags("td th")
# Struck text is a dose that was withdrawn. The rest is not prose.
LEFT_OUT = _tags(
    "del s strike script style head nav template noscript svg button select "
    "ref-list object-id tex-math annotation supplementary-material"
)


def raised(text: str) -> str:
    """A superscript as Unicode where it has the characters, and else after a caret."""
    inner = text.strip()
    if inner.lower() in ("st", "nd", "rd", "th") or not re.search(r"[A-Za-z0-9+\-−–]", inner):
        return text
    if set(inner) <= set(_PLAIN):
        return text.translate(_RAISE)
    return text.replace(inner, f"^{inner}" if inner.isalnum() and len(inner) == 1 else f"^({inner})")


def text_of(element: Any) -> str:
    if element is None:
        return ""
    text = re.sub(r" *([\n\t]) *", r"\1", re.sub(" +", " ", "".join(_pieces(element))))
    # A paragraph inside a cell must not break its row.
    text = re.sub(r"\n*\t\n*", " | ", text.replace("\v\t", "\v")).replace("\v", "\n")
    return re.sub(r"\n{3,}", "\n\n", re.sub(r" *\n *", "\n", text)).strip()


def name_of(element: Any) -> str:
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def _pieces(element: Any) -> Iterator[str]:
    name = name_of(element)
    if not name:
        # An entity that only the DTD defines, such as &mu;, or else a comment.
        yield html.unescape(element.text) if (element.text or "").startswith("&") else ""
        return
    style = element.get("style", "")
    if name in LEFT_OUT or _STRUCK_BY_STYLE.search(style):
        return
    parts = [_spaced(element.text, name)]
    for child in element:
        parts += ("".join(_pieces(child)), _spaced(child.tail, name))
    if name in ("msup", "mfrac") and len(element) == 2:
        first, second = parts[1].strip(), parts[3].strip()
        parts = [first, raised(second)] if name == "msup" else [f"({first})/({second})"]
    inner = "".join(parts)
    if name == "sup" or _RAISED_BY_STYLE.search(style) or _is_attached_citation(element, inner):
        yield raised(inner)
    elif name in CELLS:
        yield "\t" + " ".join(inner.split())
    elif name == "tr":
        yield "\v" + inner.strip(" ")
    else:
        yield f"\n\n{inner}\n\n" if name in PARAGRAPHS else f"\n{inner}" if name in LINES else inner


def _spaced(text: str | None, name: str) -> str:
    return (text or "").replace("\t", " ") if name == "pre" else re.sub(r"\s+", " ", text or "")


def _is_attached_citation(element: Any, inner: str) -> bool:
    """JATS leaves raising a citation to the journal's style, so "day 5" and reference 12 would read 512."""
    if name_of(element) != "xref" or not inner.isdecimal():
        return False
    before = element.getprevious()
    lead = element.getparent().text if before is None else before.tail
    return bool(re.search(r"[\w.%)]$", lead or ""))
