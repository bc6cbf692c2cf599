"""The text of a PDF, a Word document or a web page."""

import logging
import zipfile
from typing import IO, Any

from preceptor.data.corpus.markup import raised, text_of
from preceptor.data.grids import MAX_UNPACKED_BYTES


def html_text(page: bytes) -> str:
    from lxml import etree

    # lxml would take a page that declares no encoding for Latin-1.
    parser = etree.HTMLParser(
        no_network=True, encoding=None if b"charset" in page[:4096].lower() else "utf-8"
    )
    root = etree.fromstring(page, parser) if page.strip() else None
    if any("depth" in entry.message for entry in parser.error_log):
        raise ValueError("it is nested too deeply")
    return text_of(root)


def docx_text(stream: IO[bytes]) -> str:
    """With tracked changes accepted."""
    import mammoth

    with zipfile.ZipFile(stream) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise ValueError("it unpacks to over 1 GiB")
    return html_text(mammoth.convert_to_html(stream, convert_image=lambda _: []).value.encode())


def pdf_text(stream: IO[bytes]) -> str:
    import pypdf

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    pages = pypdf.PdfReader(stream).pages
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
