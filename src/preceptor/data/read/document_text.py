"""The text of a PDF, a Word document or a web page."""

import io
import logging
import re
import zipfile
from pathlib import Path
from typing import Any

from preceptor.data.read.formats import HTML, format_of, open_archive, read_bytes, read_text
from preceptor.data.read.markup import text_of
from preceptor.data.read.styles import in_font, raised


def document_text(path: Path, encoding: str | None = None) -> str:
    kind = format_of(path)
    if kind == ".pdf":
        return _pdf_text(path)
    if kind == ".docx":
        return _docx_text(path)
    if kind not in HTML:
        return read_text(path, encoding or "utf-8")
    page = read_bytes(path)
    if b"charset" in page[:4096].lower() and not encoding:
        return html_text(page, None)
    return html_text(read_text(path, encoding or "utf-8").encode())


def html_text(page: bytes, encoding: str | None = "utf-8") -> str:
    """With no `encoding`, it is the one that the page declares."""
    from lxml import etree

    parser = etree.HTMLParser(no_network=True, encoding=encoding)
    root = etree.fromstring(page, parser) if page.strip() else None
    if any("depth" in entry.message for entry in parser.error_log):
        raise ValueError("it is nested too deeply")
    if root is not None:
        _inline_classes(root)
    return text_of(root)


def _inline_classes(root: Any) -> None:
    """Word processors export a struck dose or a superscript as a class of the page's own style sheet."""
    declared: dict[str, str] = {}
    for style in root.iter("style"):
        # A rule under @media holds only when printing, or on some screens.
        for block in re.sub(r"@media[^{]*\{(?:[^{}]*\{[^{}]*\})*\s*\}", "", style.text or "").split("}"):
            selectors, _, rule = block.rpartition("{")
            for selector in selectors.split(","):
                if named := re.fullmatch(r"\w*\.([\w-]+)", selector.strip()):
                    declared[named[1]] = f"{declared.get(named[1], '')};{rule}"
    if not declared:
        return
    for element in root.xpath("//*[@class]"):
        rules = [declared.get(name, "") for name in element.get("class").split()]
        element.set("style", ";".join([*rules, element.get("style", "")]))


def _docx_text(path: Path) -> str:
    """With tracked changes accepted."""
    import mammoth

    archive, mended = open_archive(path), io.BytesIO()
    with zipfile.ZipFile(mended, "w") as copy:
        for name in filter(lambda name: name.endswith((".xml", ".rels")), archive.namelist()):
            is_text = re.fullmatch(r"word/(document\d*|footnotes|endnotes)\.xml", name)
            copy.writestr(name, _as_shown(archive.read(name)) if is_text else archive.read(name))
    return html_text(mammoth.convert_to_html(mended, convert_image=lambda _: []).value.encode())


def _as_shown(xml: bytes) -> bytes:
    """mammoth misses hidden and double-struck runs, the Symbol font, and rows that start late."""
    from lxml import etree

    root = etree.fromstring(xml, etree.XMLParser(resolve_entities=False, no_network=True))
    w = f"{{{etree.QName(root).namespace}}}"
    for mark in root.iter(f"{w}vanish", f"{w}dstrike", f"{w}rFonts"):
        run, is_font = mark.getparent().getparent(), mark.tag == f"{w}rFonts"
        for text in run.iterfind(f"{w}t"):
            if is_font:
                text.text = in_font(text.text or "", mark.get(f"{w}ascii", ""))
            elif mark.get(f"{w}val", "1") not in ("0", "false", "off"):
                text.text = ""
    for skipped in list(root.iter(f"{w}gridBefore")):
        for _ in range(min(int(skipped.get(f"{w}val")), 63)):
            skipped.getparent().addnext(etree.Element(f"{w}tc"))
    content: bytes = etree.tostring(root)
    return content


def _pdf_text(path: Path) -> str:
    import pypdf

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    pages = pypdf.PdfReader(io.BytesIO(read_bytes(path))).pages
    return "\n\n".join(filter(None, (_Page(page).text for page in pages)))


class _Page:
    """A PDF marks no superscripts. They are the smaller runs that sit above the line."""

    def __init__(self, page: Any) -> None:
        self._runs: list[str] = []
        self._size = self._baseline = self._rise = self._next_rise = 0.0
        page.extract_text(visitor_text=self._run, visitor_operand_before=self._operator)
        self.text = "".join(self._runs).strip()

    def _operator(self, operator: bytes, operands: Any, *_: Any) -> None:
        if operator == b"Ts":
            self._next_rise = float(operands[0])
        elif operator in (b"Tj", b"TJ"):
            self._rise = self._next_rise

    def _run(self, text: str, page: list[float], place: list[float], _: Any, font_size: float) -> None:
        if text.strip():
            scale = abs(place[3] * page[3])
            size, baseline = font_size * scale, place[5] * page[3] + page[5]
            above = baseline + self._rise * scale - self._baseline
            if size < 0.85 * self._size and 0.15 * self._size < above < 0.7 * self._size:
                self._runs = ["".join(self._runs).rstrip()]
                text = raised(text.strip())
            else:
                self._size, self._baseline = size, baseline
        self._runs.append(text)
