"""Measures what `--scrub` replaces and what it leaves.

Run as `python benchmarks/scrubbing.py [development|held_out]`. The rules were tuned on the development
halves only. The notes and queries are invented, model-written and model-labelled. With PRECEPTOR_DATA it
also uses Presidio's filled templates, divided by template; the drugs and diseases that BC5CDR's annotators
marked; and exam questions, which are taken to hold no identifier.
"""

import json
import os
import re
import sys
import time
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from pathlib import Path

from preceptor.core.intervals import wilson
from preceptor.data.load import load_data
from preceptor.data.settings import DataSettings
from preceptor.privacy.entities import NameModel
from preceptor.privacy.patterns import PLACEHOLDER
from preceptor.privacy.regions import is_state_or_larger
from preceptor.privacy.scrub import scrubbed
from preceptor.privacy.settings import DEFAULT_NAME_MODEL

MARK = re.compile(r"\{\{([A-Z]+)\|(.*?)\}\}", re.S)
ABSTRACTS, QUESTIONS, SENTENCES = 100, 100, 400
# Presidio's kinds that Safe Harbor does not list.
NO_IDENTIFIERS = ("TITLE", "NRP", "ORGANIZATION")
# A text, and the kind, start and end of each identifier in it or term to keep.
Marked = tuple[str, list[tuple[str, int, int]]]
model = NameModel(DEFAULT_NAME_MODEL)


def scrub(text: str) -> str:
    return next(scrubbed([[text]], model))[0][0]


def survivors(text: str, result: str) -> set[int]:
    """The places of the words that scrubbing leaves."""
    before, after = list(re.finditer(r"\w+", text)), re.findall(r"\w+", PLACEHOLDER.sub(" ", result))
    blocks = SequenceMatcher(None, [word[0] for word in before], after, autojunk=False).get_matching_blocks()
    return {word.start() for block in blocks for word in before[block.a : block.a + block.size]}


def share(name: str, hits: int, total: int) -> None:
    if total:
        low, high = wilson(hits, total)
        print(f"  {name:<32} {hits / total:.3f}  ({low:.2f} to {high:.2f})  {hits} of {total}", flush=True)


def invented(name: str) -> Iterator[Marked]:
    for line in (Path(__file__).parent / "data" / f"{name}.jsonl").read_text(encoding="utf-8").splitlines():
        marked = json.loads(line)["text"]
        starts = [(mark, len(MARK.sub(r"\2", marked[: mark.start()]))) for mark in MARK.finditer(marked)]
        yield MARK.sub(r"\2", marked), [(mark[1], start, start + len(mark[2])) for mark, start in starts]


def presidio(path: Path, developing: bool) -> Iterator[Marked]:
    def is_identifier(kind: str, value: str) -> bool:
        if kind == "AGE":
            return int(value) > 89
        is_year_or_weekday = kind == "DATE_TIME" and re.fullmatch(r"\d{4}|\w+day", value)
        return not (
            kind in NO_IDENTIFIERS or is_year_or_weekday or (kind == "GPE" and is_state_or_larger(value))
        )

    rows = [row for row in json.loads(path.read_bytes()) if (row["template_id"] % 2 == 0) == developing]
    for row in rows[:SENTENCES]:
        spans = [span for span in row["spans"] if is_identifier(span["entity_type"], span["entity_value"])]
        if spans or not row["spans"]:
            yield (
                row["full_text"],
                [(s["entity_type"], s["start_position"], s["end_position"]) for s in spans],
            )


def report_marked(title: str, texts: Iterator[Marked], developing: bool) -> None:
    right, total, clean = Counter[str](), Counter[str](), list[bool]()
    print(title)
    for text, spans in texts:
        left = survivors(text, result := scrub(text))
        if all(kind == "KEEP" for kind, *_ in spans):
            clean.append(result != text)
        for kind, start, end in spans:
            kept = [start + word.start() in left for word in re.finditer(r"\w+", text[start:end])]
            # An identifier counts only if every word of it went.
            is_right = all(kept) if kind == "KEEP" else not any(kept)
            total[kind] += 1
            right[kind] += is_right
            if not is_right and developing:
                print(f"    {kind} {text[start:end]!r}: {result[max(0, start - 60) : end + 30]!r}")
    share("medical terms left alone", right.pop("KEEP", 0), total.pop("KEEP", 0))
    for kind in sorted(total):
        share(f"recall, {kind.lower()}", right[kind], total[kind])
    share("recall, all identifiers", right.total(), total.total())
    share("changed, of texts with none", sum(clean), len(clean))


def report_abstracts(path: Path, developing: bool) -> None:
    kept = total = size = 0
    started = time.perf_counter()
    for paper in list(json.loads(path.read_bytes()).values())[:ABSTRACTS]:
        text = f"{paper['title']} {paper['abstract']}"
        after, size = scrub(text).lower(), size + len(text)
        for term in (*paper["chemical2id"], *paper["disease2id"]):
            total += text.lower().count(term)
            kept += min(after.count(term), text.lower().count(term))
            if developing and after.count(term) < text.lower().count(term):
                print(f"    lost {term!r}")
    print(f"BC5CDR, {ABSTRACTS} abstracts, at {size / 1000 / (time.perf_counter() - started):.1f} kB/s")
    share("drugs and diseases left", kept, total)


def report_questions(data: str, developing: bool) -> None:
    questions = [each.question for each in load_data(data, DataSettings(limit=QUESTIONS)).records]
    changed = [result for text in questions if (result := scrub(text)) != text]
    print(data)
    if developing:
        for result in changed:
            print("   ", re.findall(rf".{{0,40}}{PLACEHOLDER.pattern}.{{0,25}}", result))
    share("changed, of texts with none", len(changed), len(questions))


def main(split: str = "held_out") -> None:
    developing, folder = split == "development", os.environ.get("PRECEPTOR_DATA")
    for name in ("notes", "queries"):
        report_marked(f"{name.title()}, {split}", invented(f"{name}_{split}"), developing)
    if folder:
        sentences = presidio(Path(folder, "presidio/synth_dataset_v2.json"), developing)
        report_marked(f"Presidio, {split}", sentences, developing)
        report_abstracts(
            Path(folder, "corpus/bc5cdr", "train.json" if developing else "test.json"), developing
        )
        for data in ("medqa:validation", "medmcqa") if developing else ("medqa:test", "mmlu"):
            report_questions(data, developing)


if __name__ == "__main__":
    main(*sys.argv[1:])
