"""PubMed records, PubMed Central articles (JATS) and MedQuAD's questions, read one element at a time."""

from collections.abc import Iterator
from typing import IO, Any

from preceptor.data.read.markup import name_of, text_of
from preceptor.data.records import Chat, Record, Text, message

RECORDS = ("PubmedArticle", "PubmedBookArticle", "article", "QAPair", "pair")


def read_xml(stream: IO[bytes]) -> Iterator[Record]:
    """Entities are never fetched or expanded."""
    from lxml import etree

    tags = [f"{{*}}{name}" for name in RECORDS]
    for _, element in etree.iterparse(stream, tag=tags, resolve_entities=False, no_network=True):
        name = name_of(element)
        yield (
            _jats(element) if name == "article" else _pubmed(element) if "Pubmed" in name else _pair(element)
        )
        element.clear()
        while element.getprevious() is not None and element.getparent() is not None:
            del element.getparent()[0]


def _pubmed(article: Any) -> Text:
    sections = [
        f"{part.get('Label')}: {text_of(part)}" if part.get("Label") else text_of(part)
        for part in article.iterfind(".//Abstract/AbstractText")
    ]
    parts = (text_of(article.find(".//ArticleTitle")), "\n".join(sections))
    return Text(id=text_of(article.find(".//PMID")), text="\n\n".join(filter(None, parts)))


def _jats(article: Any) -> Text:
    """The title, abstracts, body and floating tables. Authors and references are left out."""
    meta = "{*}front/{*}article-meta/"
    paths = (
        f"{meta}{{*}}title-group/{{*}}article-title",
        f"{meta}{{*}}abstract",
        "{*}body",
        "{*}floats-group",
    )
    parts = (text_of(part) for path in paths for part in article.iterfind(path))
    return Text(id="", text="\n\n".join(filter(None, parts)))


def _pair(pair: Any) -> Chat:
    parts = {name_of(child).lower(): "".join(child.itertext()).strip() for child in pair if name_of(child)}
    turns = (message("user", parts.get("question", "")), message("assistant", parts.get("answer", "")))
    return Chat(id="", messages=turns)
