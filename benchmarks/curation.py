"""Times `curate` beside datatrove's stock MinHash pipeline, and measures how it scales and what it merges.

Run as `PRECEPTOR_DATA=<folder holding corpus/> python benchmarks/curation.py`, with the `benchmarks` extra.
Both tools get the same files and every core, and each time includes starting the program.
"""

import os
import random
import re
import subprocess
import sys
import tempfile
import textwrap
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import psutil
from rapidfuzz.distance import OSA
from rapidfuzz.process import extract

from preceptor.core.files import write_jsonl
from preceptor.core.lexicon import is_slip
from preceptor.data.load import load_data

MEGABYTES, FILES = 50, 8
TWINS = {
    "dose": (r"\b(\d+)(?= ?mg\b)", r"\g<1>0"),
    "negation": (r"\b(?:no|not) ", ""),
    "side": (r"\bleft\b", "right"),
}
# Model-written. The rules were not tuned on these.
HEADERS = (
    "Westbury General Hospital - Medicines Information",
    "Main menu",
    "p. 212",
    "Drug Saf Lett, Vol 12, No 3, 1998",
    "NIH Public Access\nAuthor Manuscript",
    "DRAFT - not for circulation",
    "Your session will expire soon.",
    "From: library@example.org\nSent: 3 May 2019",
)
FOOTERS = (
    "Copyright (c) 1996 by the Northern Medical Society.",
    "Source: www.example.org/papers/771",
    "We use cookies to give you the best service.",
    "Review date: January 2026",
    "Back to top",
    "Please consider the environment before printing this e-mail.",
    "Licensed under CC BY 4.0",
    "4 / 9",
)


def with_words_changed(text: str, count: int, change: Callable[[str], str], draw: random.Random) -> str:
    words = text.split(" ")
    places = [
        place for place, word in enumerate(words) if word.isalpha() and word.islower() and len(word) > 3
    ]
    for place in draw.sample(places, min(len(places), count)):
        words[place] = change(words[place])
    return " ".join(words)


def mistyped(text: str, draw: random.Random, slips: int = 1) -> str:
    """A letter after the first is swapped with its neighbour, dropped, doubled or replaced."""

    def slip(word: str) -> str:
        at = draw.randrange(1, len(word) - 1)
        middle = draw.choice(
            [
                word[at + 1] + word[at],
                word[at + 1],
                word[at] + word[at : at + 2],
                draw.choice("aeinrst") + word[at + 1],
            ]
        )
        return word[:at] + middle + word[at + 2 :]

    return with_words_changed(text, slips, slip, draw)


def make_corpus(folder: Path, megabytes: int, texts: list[str]) -> None:
    """Documents of real sentences drawn at random. One in ten is a copy, and half of those have a slip."""
    draw, recent = random.Random(0), list[str]()
    sentences = [sentence for text in texts for sentence in re.split(r"(?<=\.) ", text)]

    def rows():
        size = 0
        while size < megabytes * 1e6 / FILES:
            kind = draw.random() if recent else 1
            text = (
                draw.choice(recent)
                if kind < 0.1
                else " ".join(draw.choices(sentences, k=draw.randint(6, 18)))
            )
            text = mistyped(text, draw) if kind < 0.05 else text
            recent[:] = [*recent[-500:], text]
            size += len(text.encode())
            yield {"text": text}

    for number in range(FILES):
        write_jsonl(folder / f"{number}.jsonl", rows())


def measured(*command: object) -> tuple[float, float]:
    """Seconds, and the peak GiB of the command and its workers together."""
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(
        [sys.executable, *map(str, command)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while process.poll() is None:
        try:
            peak = max(
                peak, sum(each.memory_info().rss for each in (process, *process.children(recursive=True)))
            )
            process.wait(0.25)
        except psutil.TimeoutExpired, psutil.NoSuchProcess:
            continue
    assert not process.returncode, command
    return time.perf_counter() - started, peak / 2**30


def rows_in(folder: Path) -> int:
    return sum(1 for file in folder.glob("*.jsonl") for _ in file.open("rb"))


def stock_pipeline(source: str, work: str) -> None:
    from datatrove.executor import LocalPipelineExecutor
    from datatrove.pipeline.dedup import minhash
    from datatrove.pipeline.readers import JsonlReader
    from datatrove.pipeline.writers import JsonlWriter

    phases = [
        ([JsonlReader(source), minhash.MinhashDedupSignature(f"{work}/signatures")], FILES),
        (
            [minhash.MinhashDedupBuckets(f"{work}/signatures", f"{work}/buckets")],
            minhash.MinhashConfig().num_buckets,
        ),
        ([minhash.MinhashDedupCluster(f"{work}/buckets", f"{work}/remove")], 1),
        (
            [
                JsonlReader(source),
                minhash.MinhashDedupFilter(f"{work}/remove"),
                JsonlWriter(f"{work}/data", compression=None),
            ],
            FILES,
        ),
    ]
    for number, (pipeline, tasks) in enumerate(phases):
        LocalPipelineExecutor(pipeline, tasks, min(tasks, os.cpu_count()), f"{work}/logs{number}").run()


def report_speed(work: Path, texts: list[str]) -> None:
    def timed(name: str, megabytes: int, *command: object) -> float:
        seconds, memory = measured(*command)
        kept = f"{rows_in(work / name / 'data')} of {rows_in(work / str(megabytes))} kept"
        print(f"{name:<14} {megabytes:>4} MB {seconds:7.1f} s {memory:5.2f} GiB  {kept}", flush=True)
        return seconds

    for megabytes in (MEGABYTES, 10 * MEGABYTES):
        make_corpus(work / str(megabytes), megabytes, texts)
    ours, tenfold = (
        timed(name, size, "-m", "preceptor", "curate", work / str(size), "--out", work / name)
        for name, size in (("preceptor", MEGABYTES), ("preceptor-10x", 10 * MEGABYTES))
    )
    theirs = timed("datatrove", MEGABYTES, __file__, work / str(MEGABYTES), work / "datatrove")
    print(
        f"{theirs / ours:.1f}x as fast as the stock pipeline; ten times the data takes "
        f"{tenfold / ours:.1f}x as long"
    )


def report_merges(work: Path, abstracts: list[str]) -> None:
    draw = random.Random(1)
    vocabulary = sorted(
        {word for text in abstracts for word in text.split() if word.isalpha() and word.islower()}
    )

    def other_word(word: str) -> str:
        return next(each for each in draw.sample(vocabulary, 2) if each != word)

    changes = {
        "respaced copy": lambda text: textwrap.fill(text.replace(". ", ".  "), 60),
        "with a header": lambda text: f"{draw.choice(HEADERS)}\n{text}",
        "with a footer": lambda text: f"{text}\n{draw.choice(FOOTERS)}",
        "with a slip": lambda text: mistyped(text, draw),
        "with 3 slips": lambda text: mistyped(text, draw, 3),
        "word twin": lambda text: with_words_changed(text, 1, other_word, draw),
        "sentence twin": lambda text: f"{text}\n{draw.choice(abstracts).split('. ')[-1]}",
    }
    variants = {kind: list(map(change, abstracts)) for kind, change in changes.items()}
    for kind, (pattern, change) in TWINS.items():
        variants[f"{kind} twin"] = [
            re.sub(pattern, change, text, count=1) for text in abstracts if re.search(pattern, text)
        ]
    for number, (kind, texts) in enumerate(variants.items()):
        write_jsonl(
            file := work / f"variants-{number}.jsonl", ({"text": text} for text in (*abstracts, *texts))
        )
        measured("-m", "preceptor", "curate", file, "--out", out := work / file.stem)
        merged = len(abstracts) + len(texts) - rows_in(out / "data")
        print(f"{kind:<14} merged: {merged} of {len(texts)} ({merged / len(texts):.1%})", flush=True)


def report_near_words(texts: list[str]) -> None:
    """Words that each stand in two documents are taken to be real, so merging two of them is a fault."""
    uses = Counter(word for text in texts for word in set(re.findall(r"[a-z]{4,}", text.lower())))
    words = sorted(word for word, count in uses.items() if count > 1)
    near = [
        (a, b)
        for a in words
        for b, *_ in extract(a, words, scorer=OSA.distance, score_cutoff=1, limit=None)
        if a < b
    ]
    taken = [f"{a}/{b}" for a, b in near if is_slip(a, b)]
    print(
        f"Of {len(near)} pairs of real words a keystroke apart, {len(taken)} pass as slips: "
        f"{' '.join(taken[::5])} …"
    )


def main() -> None:
    abstracts = [record.text for record in load_data("bc5cdr").records]
    texts = abstracts + [record.text for record in load_data("c4-sample").records]
    with tempfile.TemporaryDirectory() as work:
        report_merges(Path(work), abstracts)
        report_near_words(texts)
        report_speed(Path(work), texts)


if __name__ == "__main__":
    stock_pipeline(*sys.argv[1:]) if sys.argv[1:] else main()
