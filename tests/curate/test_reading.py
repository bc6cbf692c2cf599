import gzip
import json
import zipfile
from compression import zstd

import pyarrow
import pyarrow.parquet
import pytest
import tiny

from preceptor.data.load import load_data
from preceptor.data.read import parts
from preceptor.data.read.document_text import html_text

COUNT = "Platelets under 50 × 10⁹/L: give 5 mg"
PUBMED = """<!DOCTYPE PubmedArticleSet SYSTEM "absent.dtd"><PubmedArticleSet><PubmedArticle><MedlineCitation>
<PMID>7</PMID><Article><ArticleTitle>On PubMed.</ArticleTitle><Abstract>
<AbstractText Label="AIM">Platelets under
50 &times; 10<sup>9</sup>/L: give <i>5</i> mg</AbstractText></Abstract>
</Article></MedlineCitation></PubmedArticle>
</PubmedArticleSet>"""
JATS = """<article><front><article-meta><title-group><article-title>In JATS</article-title></title-group>
<contrib>An Author</contrib></article-meta></front><body><sec><title>Dose</title><p>Platelets under 50 ×
10<sup>9</sup>/L: give 5 mg on day 5<xref ref-type="bibr">12</xref></p>
</sec></body><back>A reference</back></article>"""
PAGE = "<title>x</title><nav>Menu</nav><p>Web: Platelets under 50 × 10<sup>9</sup>/L: give <del>50</del> 5 mg"
WORD = """<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:body><w:p>
<w:r><w:t>Word: Platelets under 50 × 10</w:t></w:r>
<w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:t>9</w:t></w:r>
<w:r><w:t xml:space="preserve">/L: give </w:t></w:r><w:del><w:r><w:delText>50 mg</w:delText></w:r></w:del>
<w:ins><w:r><w:t>5 mg</w:t></w:r></w:ins></w:p></w:body></w:document>"""


def pdf(content):
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R/Resources<</Font<</F 5 0 R>>>>>>",
        f"<</Length {len(content)}>>\nstream\n{content}\nendstream",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>",
    ]
    body, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, each in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{each}\nendobj\n"
    return f"{body}xref\n0 6\n{table}trailer<</Size 6/Root 1 0 R>>\nstartxref\n{len(body)}\n%%EOF".encode(
        "latin-1"
    )


def test_a_count_and_a_dose_survive_every_format(curate, tmp_path):
    folder = tmp_path / "documents"
    (folder / "blood test").mkdir(parents=True)

    def line(name):
        return json.dumps({"text": f"{name} {name} {name}: {COUNT}"}).encode()

    raised = "BT /F 12 Tf 50 700 Td (Print: Platelets under 50 × 10) Tj "
    raised += "/F 8 Tf {} (9) Tj /F 12 Tf {} (/L: give 5 mg) Tj ET"
    files = {
        "blood test/a.TXT": f"\ufeffPlain text. {COUNT}".encode(),
        "b.md": f"# Mark down\r\n{COUNT}".encode().decode("latin-1").encode(),
        "c.jsonl": line("lines"),
        "d.jsonl.gz": gzip.compress(line("gzip")),
        "e.jsonl.zst": zstd.compress(line("zstd")),
        "f.xml.gz": gzip.compress(PUBMED.encode()),
        "g.nxml": JATS.encode(),
        "h.html": PAGE.encode(),
        "i.pdf": pdf(raised.format("160 4 Td", "5 -4 Td")),
        "j.pdf": pdf(raised.format("4 Ts", "0 Ts").replace("Print", "By rise")),
    }
    for name, content in files.items():
        (folder / name).write_bytes(content)
    with zipfile.ZipFile(folder / "k.docx", "w") as archive:
        archive.writestr("word/document.xml", WORD)
    pyarrow.parquet.write_table(pyarrow.table({"text": [f"In a column. {COUNT}"]}), folder / "l.parquet")
    found = curate(folder, "--similarity", 1)
    assert (found["kind"], found["rows"], found["skipped"]) == ("text", 12, {})
    assert [row["text"] for row in found["kept"] if COUNT not in row["text"]] == []
    everything = " ".join(row["text"] for row in found["kept"])
    assert "day 5¹²" in everything
    assert not any(word in everything for word in ("Menu", "50 mg", "Author", "reference"))


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("<table><tr><th>Age<th>Dose<tr><td><p>5</p><td>10 mg</table>", "Age | Dose\n5 | 10 mg"),
        (
            "<table><tr><td><th>Adult<th>Child<tr><td>A<td rowspan=2>500 mg<td>250 mg<tr><td>B<td>125 mg"
            "<tr><td colspan=3>Rarely<tr><td>C<td colspan=2>60 mg<tr><td>D<td><td>5 mg</table>",
            "| Adult | Child\nA | 500 mg | 250 mg\nB | 500 mg | 125 mg\nRarely\nC | 60 mg | 60 mg\nD | | "
            "5 mg",
        ),
        (
            "<style>.a{text-decoration:line-through}span.b{vertical-align:super}</style>"
            "<span class='c a'>50</span>5 <font face=Symbol>m</font>g/m<span class=b>2</span><i hidden>0</i>",
            "5 μg/m²",
        ),
        ("<ul><li>5<li>0 mg</ul>a<br>b", "5\n0 mg\n\na\nb"),
        ('m<span style="vertical-align: super">2</span>, Ca<sup>2+</sup>, 10<sup>−3</sup>', "m², Ca²⁺, 10⁻³"),
        ("2<sup>nd</sup>, kg<sup>0.75</sup>, CO<sub>2</sub><!-- no -->", "2nd, kg^(0.75), CO2"),
        ("<math><msup><mn>10</mn><mn>6</mn></msup></math>", "10⁶"),
    ],
)
def test_markup_never_joins_or_flattens_numbers(page, text):
    assert html_text(page.encode()) == text


def test_a_word_table_keeps_each_dose_under_its_heading(tmp_path):
    def cell(text, merge="", style=""):
        run = f"<w:r><w:rPr>{style}</w:rPr><w:t>{text}</w:t></w:r>"
        return f"<w:tc><w:tcPr>{merge}</w:tcPr><w:p>{run}</w:p></w:tc>"

    rows = [
        '<w:trPr><w:gridBefore w:val="1"/></w:trPr>' + cell("Adult") + cell("Child"),
        cell("A")
        + cell("500", '<w:vMerge w:val="restart"/>')
        + cell("50 m", style='<w:rFonts w:ascii="Symbol"/>'),
        cell("B") + cell("", "<w:vMerge/>") + cell("125"),
        cell("C") + cell("80", style="<w:dstrike/>") + cell("60", style='<w:vanish w:val="0"/>'),
    ]
    table = "<w:tbl>" + "".join(f"<w:tr>{row}</w:tr>" for row in rows) + "</w:tbl>"
    with zipfile.ZipFile(tmp_path / "a.docx", "w") as archive:
        archive.writestr("word/document.xml", f"{WORD.partition('<w:p>')[0]}{table}</w:body></w:document>")
    (document,) = load_data(tmp_path / "a.docx").records
    assert document.text == "| Adult | Child\nA | 500 | 50 μ\nB | 500 | 125\nC | | 60"


def test_what_cannot_be_read_is_kept_aside_and_the_rest_goes_on(curate, tmp_path):
    folder = tmp_path / "documents"
    folder.mkdir()
    (tmp_path / "secret").write_text("SECRET")
    entity = f'<!DOCTYPE article [<!ENTITY x SYSTEM "{(tmp_path / "secret").as_uri()}">]>'
    entity += "<article><body>See &x;</body></article>"
    files = {
        "a.jsonl": b'{"text": "Fine."}\n{"text": "cut\n\n{"text": ""}\n{"text": ["a list"]}',
        "broken.pdf": b"%PDF",
        "scan.pdf": pdf(""),
        "latin.txt": "naïve".encode("latin-1"),
        "photo.png": b"",
        "entity.xml": entity.encode(),
        "deep.html": b"<div>" * 5000 + b"lost",
    }
    for name, content in files.items():
        (folder / name).write_bytes(content)
    found = curate(folder)
    assert {row["id"]: row["reason"] for row in found["dropped"]} == {
        "a.jsonl:2": "not a JSON object in UTF-8",
        "a.jsonl:4": "empty text",
        "a.jsonl:5": "malformed row",
        "broken.pdf": "unreadable file",
        "deep.html": "unreadable file",
        "latin.txt": "unreadable file",
        "scan.pdf": "no text (a scan?)",
        "photo.png": "unsupported kind of file",
    }
    assert found["read"] == found["rows"] + 8 == 10
    assert "SECRET" not in json.dumps(found)
    assert "UTF-8" in curate(folder / "latin.txt", out="named", code=2)["error"]
    assert not (tmp_path / "named").exists()


@pytest.mark.parametrize("order", [1, -1])
def test_a_column_that_is_null_for_11_mb_loads_either_way(curate, tmp_path, order):
    rows = [{"text": f"Note {n}. " + "x" * 11_000, "source": None} for n in range(1000)]
    path = tiny.write_jsonl(tmp_path / "long.jsonl", [*rows, {"text": "Last.", "source": "ward"}][::order])
    assert len(load_data(path).records) == curate(path)["rows"] == 1001


@pytest.mark.parametrize("suffix", ["jsonl", "parquet"])
def test_a_large_file_is_divided_without_losing_a_row(curate, tmp_path, monkeypatch, prose, suffix):
    rows = [{"text": prose(n % 50)} for n in range(60)]
    path = tiny.write_jsonl(tmp_path / "rows.jsonl", rows)
    pyarrow.parquet.write_table(
        pyarrow.Table.from_pylist(rows), path.with_suffix(".parquet"), row_group_size=7
    )
    whole = curate(path, out="whole")
    monkeypatch.setattr(parts, "PART_BYTES", 9000)
    monkeypatch.setattr("preceptor.curate.plan.PART_BYTES", 9000)
    monkeypatch.setattr("preceptor.data.read.json_rows.PART_BYTES", 2000)
    monkeypatch.setattr("preceptor.data.read.columnar.PART_BYTES", 2000)
    divided = curate(path.with_suffix(f".{suffix}"), "--workers", 1)
    assert len(list((tmp_path / "corpus/data").iterdir())) > 2
    assert (divided["kept"], divided["dropped"]) == (whole["kept"], whole["dropped"])


def test_the_public_corpora_read_whole(curate, real_data):
    found = curate("medquad", "bc5cdr", real_data / "corpus/jats", real_data / "corpus/pubmed_xml")
    read = {
        each["source"]: each["read"] - each["skipped"].get("no PubMed, JATS or MedQuAD record", 0)
        for each in found["sources"]
    }
    assert read == {"medquad": 1872, "bc5cdr": 1500, "jats": 6, "pubmed_xml": 1}
    assert found["skipped"]["empty answer"] == 540


@pytest.mark.parametrize(
    "layout", ["{0}\r{1}\r", "[{0},\n{1}]", "{{\n{2}\n}}\n{1}"], ids=["CR", "array", "indented"]
)
def test_a_jsonl_file_in_another_layout_loses_no_record(cli, tmp_path, layout):
    fields = ['"text": "Give 5 mg daily."', '"text": "No fever today."']
    (tmp_path / "notes.jsonl").write_bytes(
        layout.format(*(f"{{{each}}}" for each in fields), fields[0]).encode()
    )
    summary = cli("curate", tmp_path / "notes.jsonl", "--out", tmp_path / "out")
    assert (summary["rows"], summary["skipped"]) == (2, {})
