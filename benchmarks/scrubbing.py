"""Measures what `curate --scrub` replaces and what it leaves.

Run as `python benchmarks/scrubbing.py [development|held_out]`. The notes are invented, model-written and
model-labelled, and the rules were tuned on the development notes only. With PRECEPTOR_DATA, it also counts
the drugs and diseases that survive in BC5CDR's abstracts, as that corpus's annotators marked them.
"""

import json
import os
import re
import sys
import time
from collections import Counter
from difflib import SequenceMatcher
from pathlib import Path

from preceptor.curate.scrub import PLACEHOLDER, scrubbed
from preceptor.curate.settings import CurateSettings
from preceptor.metrics.intervals import wilson
from preceptor.model.helpers import NameModel

MARK = re.compile(r"\{\{([A-Z]+)\|(.*?)\}\}", re.S)
ABSTRACTS = 60
model = NameModel(CurateSettings().name_model)


def survivors(text: str) -> set[int]:
    """The places of the words that scrubbing leaves."""
    before = list(re.finditer(r"\w+", text))
    after = re.findall(r"\w+", PLACEHOLDER.sub(" ", scrubbed([text], model)[0][0]))
    blocks = SequenceMatcher(None, [word[0] for word in before], after, autojunk=False).get_matching_blocks()
    return {word.start() for block in blocks for word in before[block.a : block.a + block.size]}


def share(name: str, hits: int, total: int) -> None:
    low, high = wilson(hits, total)
    print(f"  {name:<28} {hits / total:.3f}  ({low:.2f} to {high:.2f})  {hits} of {total}")


def report_notes(split: str) -> None:
    right, total = Counter[str](), Counter[str]()
    for line in (Path(__file__).parent / "data" / f"notes_{split}.jsonl").read_text().splitlines():
        marked = json.loads(line)["text"]
        left = survivors(MARK.sub(r"\2", marked))
        for mark in MARK.finditer(marked):
            start = len(MARK.sub(r"\2", marked[: mark.start()]))
            kept = [start + word.start() in left for word in re.finditer(r"\w+", mark[2])]
            # An identifier counts only if every word of it went.
            is_right = all(kept) if mark[1] == "KEEP" else not any(kept)
            total[mark[1]] += 1
            right[mark[1]] += is_right
            if not is_right and split == "development":
                print(f"    wrong: {marked[max(0, mark.start() - 30) : mark.end() + 15]!r}")
    print(f"Notes, {split}")
    share("medical terms left alone", right.pop("KEEP"), total.pop("KEEP"))
    for kind in sorted(total):
        share(f"recall, {kind.lower()}", right[kind], total[kind])
    share("recall, all identifiers", right.total(), total.total())


def report_abstracts(path: Path) -> None:
    kept = total = size = 0
    started = time.perf_counter()
    for paper in list(json.loads(path.read_text()).values())[:ABSTRACTS]:
        text = f"{paper['title']} {paper['abstract']}"
        after, size = scrubbed([text], model)[0][0].lower(), size + len(text)
        for term in (*paper["chemical2id"], *paper["disease2id"]):
            total += text.lower().count(term)
            kept += min(after.count(term), text.lower().count(term))
    print(f"BC5CDR, {ABSTRACTS} abstracts, at {size / 1000 / (time.perf_counter() - started):.1f} kB/s")
    share("drugs and diseases left", kept, total)


if __name__ == "__main__":
    split = sys.argv[1] if sys.argv[1:] else "held_out"
    report_notes(split)
    corpus = Path(os.environ.get("PRECEPTOR_DATA", ""), "corpus/bc5cdr")
    if corpus.is_dir():
        report_abstracts(corpus / ("train.json" if split == "development" else "test.json"))
