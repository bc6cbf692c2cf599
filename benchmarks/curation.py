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
import time
from pathlib import Path

import psutil

from preceptor.data.load import load_data
from preceptor.files import read_jsonl, write_jsonl

MEGABYTES, FILES = 50, 8
# What a person would call a dose, a negation or a side. It is on purpose not the product's own list.
NOT_ORDINARY = set(re.findall(r"\w+", "no not non without never neither nor none left right mg kg ml g"))
TWINS = {
    "dose": (r"\b(\d+)(?= ?mg\b)", r"\g<1>0"),
    "negation": (r"\b(?:no|not) ", ""),
    "side": (r"\bleft\b", "right"),
}


def edited(text: str, vocabulary: list[str], draw: random.Random) -> str:
    """With 2% of its ordinary words changed, and at least one."""
    words = text.split(" ")
    ordinary = [
        place for place, word in enumerate(words) if word.isalpha() and word.lower() not in NOT_ORDINARY
    ]
    for place in draw.sample(ordinary, min(len(ordinary), max(1, round(0.02 * len(ordinary))))):
        words[place] = draw.choice(vocabulary)
    return " ".join(words)


def make_corpus(folder: Path, megabytes: int, texts: list[str], vocabulary: list[str]) -> None:
    """Documents of real sentences drawn at random. One in ten is a copy, and half of those are edited."""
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
            text = edited(text, vocabulary, draw) if kind < 0.05 else text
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
        except (psutil.TimeoutExpired, psutil.NoSuchProcess):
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


def report_speed(work: Path, texts: list[str], vocabulary: list[str]) -> None:
    def timed(name: str, megabytes: int, *command: object) -> float:
        seconds, memory = measured(*command)
        kept = f"{rows_in(work / name / 'data')} of {rows_in(work / str(megabytes))} kept"
        print(f"{name:<14} {megabytes:>4} MB {seconds:7.1f} s {memory:5.2f} GiB  {kept}", flush=True)
        return seconds

    for megabytes in (MEGABYTES, 10 * MEGABYTES):
        make_corpus(work / str(megabytes), megabytes, texts, vocabulary)
    ours, tenfold = (
        timed(name, size, "-m", "preceptor", "curate", work / str(size), "--out", work / name)
        for name, size in (("preceptor", MEGABYTES), ("preceptor-10x", 10 * MEGABYTES))
    )
    theirs = timed("datatrove", MEGABYTES, __file__, work / str(MEGABYTES), work / "datatrove")
    print(
        f"{theirs / ours:.1f}x as fast as the stock pipeline; ten times the data takes "
        f"{tenfold / ours:.1f}x as long"
    )


def report_merges(work: Path, abstracts: list[str], vocabulary: list[str]) -> None:
    draw = random.Random(1)
    variants = {"edited copy": [edited(text, vocabulary, draw) for text in abstracts]}
    for kind, (pattern, change) in TWINS.items():
        variants[f"{kind} twin"] = [
            re.sub(pattern, change, text, count=1) for text in abstracts if re.search(pattern, text)
        ]
    rows = [
        {"id": kind, "text": text}
        for kind, texts in {"original": abstracts, **variants}.items()
        for text in texts
    ]
    write_jsonl(work / "variants.jsonl", rows)
    measured("-m", "preceptor", "curate", work / "variants.jsonl", "--out", work / "variants")
    kept = [row["id"] for file in (work / "variants/data").iterdir() for row in read_jsonl(file)]
    for kind, texts in variants.items():
        merged = len(texts) - kept.count(kind)
        print(f"{kind:<14} merged: {merged} of {len(texts)} ({merged / len(texts):.1%})", flush=True)


def main() -> None:
    abstracts = [record.text for record in load_data("bc5cdr").records]
    texts = abstracts + [record.text for record in load_data("c4-sample").records]
    vocabulary = sorted(
        {word for text in abstracts for word in text.split() if word.isalpha() and word.islower()}
        - NOT_ORDINARY
    )
    with tempfile.TemporaryDirectory() as work:
        report_merges(Path(work), abstracts, vocabulary)
        report_speed(Path(work), texts, vocabulary)


if __name__ == "__main__":
    stock_pipeline(*sys.argv[1:]) if sys.argv[1:] else main()
