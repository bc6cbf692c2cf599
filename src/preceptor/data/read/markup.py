"""The text of an XML or HTML element, with what flattening would change kept: 10⁹ must not become 109."""

import html
import re
from collections.abc import Iterator
from typing import Any

from preceptor.data.read.styles import in_font, raised

MAX_TABLE_CHARACTERS = 100_000_000
_RAISED_BY_STYLE = re.compile(r"vertical-align:\s*(?:super|text-top)", re.I)
_UNSEEN_BY_STYLE = re.compile(r"line-through|display:\s*none|visibility:\s*(?:hidden|collapse)", re.I)
_FONT = re.compile(r"(?<![\w-])font-family:([^;,]*)", re.I)


def _tags(names: str) -> frozenset[str]:
    return frozenset(names.split())


PARAGRAPHS = _tags(
    "p div h1 h2 h3 h4 h5 h6 section article blockquote pre table ul ol dl figure main header "
    "sec title abstract caption table-wrap fig list def-list disp-formula boxed-text"
)
LINES = _tags("br break li dt dd hr list-item def-item label")
ROWS, CELLS = _tags("tr row"), _tags("td th entry")
# Struck text is a dose that was withdrawn. The rest is not prose.
LEFT_OUT = _tags(
    "del s strike script style head nav template noscript svg button select "
    "ref-list object-id tex-math annotation supplementary-material"
)


def text_of(element: Any) -> str:
    if element is None:
        return ""
    text = re.sub(r" *\n *", "\n", re.sub(" +", " ", "".join(_pieces(element))))
    return re.sub(r"\n{3,}", "\n\n", text).strip()


def name_of(element: Any) -> str:
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def _pieces(element: Any) -> Iterator[str]:
    name = name_of(element)
    if not name:
        # An entity that only the DTD defines, such as &mu;, or else a comment.
        yield html.unescape(element.text) if (element.text or "").startswith("&") else ""
        return
    style = element.get("style", "")
    if _is_unseen(element):
        return
    if name == "table" and (rows := list(_rows(element))):
        captions = (child for child in element if name_of(child) in ("caption", "title"))
        yield "\n\n".join(["", *map(text_of, captions), "\n".join(_table_lines(rows)), ""])
        return
    parts = [_spaced(element.text, name)]
    for child in element:
        parts += ("".join(_pieces(child)), _spaced(child.tail, name))
    if name in ("msup", "mfrac") and len(element) == 2:
        first, second = parts[1].strip(), parts[3].strip()
        parts = [first, raised(second)] if name == "msup" else [f"({first})/({second})"]
    font = _FONT.search(style)
    inner = in_font("".join(parts), font[1] if font else element.get("face", ""))
    if name == "sup" or _RAISED_BY_STYLE.search(style) or _is_attached_citation(element, inner):
        yield raised(inner)
    elif name in PARAGRAPHS:
        yield f"\n\n{inner}\n\n"
    else:
        yield f"\n{inner}" if name in LINES | ROWS | CELLS else inner


def _is_unseen(element: Any) -> bool:
    is_hidden = element.get("hidden") is not None or _UNSEEN_BY_STYLE.search(element.get("style", ""))
    return bool(is_hidden) or name_of(element) in LEFT_OUT


def _rows(element: Any) -> Iterator[Any]:
    """A table's own rows, and not those of a table inside it."""
    for child in element:
        if name_of(child) not in ("", "table", "caption", *CELLS) and not _is_unseen(child):
            yield from [child] if name_of(child) in ROWS else _rows(child)


def _table_lines(rows: list[Any]) -> Iterator[str]:
    """A merged cell is written in each place that it covers, so that every dose stays under its heading."""
    # By column: the text of a cell from above, and the last row that it reaches.
    hanging: dict[int, tuple[str, int]] = {}
    size = 0
    for number, row in enumerate(rows):
        line = {column: text for column, (text, last) in hanging.items() if last >= number}
        cells = [cell for cell in row if name_of(cell) in CELLS and not _takes_no_room(cell)]
        is_banner = len(cells) == 1 and not line
        column = 0
        for cell in cells:
            while column in line:
                column += 1
            text = " ".join("".join(_pieces(cell)).split())
            height = _span(cell, "rowspan", 1) or len(rows)
            for place in range(column, column + min(max(_span(cell, "colspan", 1), 1), 1000)):
                line[place], hanging[place] = text, (text, number + height - 1 + _span(cell, "morerows", 0))
        texts = [line.get(place, "") for place in range(1 if is_banner else max(line, default=-1) + 1)]
        size += sum(map(len, texts)) + 3 * len(line)
        if size > MAX_TABLE_CHARACTERS:
            raise ValueError("its merged cells make a table of over 100 million characters")
        if any(texts):
            yield " | ".join(texts)


def _takes_no_room(cell: Any) -> bool:
    return cell.get("hidden") is not None or bool(re.search(r"display:\s*none", cell.get("style", ""), re.I))


def _span(cell: Any, attribute: str, default: int) -> int:
    stated = re.match(r"\s*(\d{1,6})", cell.get(attribute, ""))
    return int(stated[1]) if stated else default


def _spaced(text: str | None, name: str) -> str:
    return (text or "").replace("\t", " ") if name == "pre" else re.sub(r"\s+", " ", text or "")


def _is_attached_citation(element: Any, inner: str) -> bool:
    """JATS leaves raising a citation to the journal's style, so "day 5" and reference 12 would read 512."""
    if name_of(element) != "xref" or not inner.isdecimal():
        return False
    before = element.getprevious()
    lead = element.getparent().text if before is None else before.tail
    return bool(re.search(r"[\w.%)]$", lead or ""))
