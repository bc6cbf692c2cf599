"""Times multiple choice beside lm-eval on a seeded sample, and compares the two's picks and accuracy.

PRECEPTOR_DATA=FOLDER python benchmarks/exams.py
"""

import argparse
import tempfile
import time
from pathlib import Path
from typing import Any

import harness
import numpy as np
from lm_eval.models.huggingface import HFLM

from preceptor.core import measures
from preceptor.core.files import Journal
from preceptor.core.intervals import estimate
from preceptor.data.load import load_data
from preceptor.data.settings import DataSettings, Purpose
from preceptor.evaluate.settings import EvalSettings
from preceptor.evaluate.tasks.exam import Exam
from preceptor.model.loading import Model, load_model
from preceptor.model.source import find_model


def accuracy(picks: np.ndarray, keys: np.ndarray) -> str:
    found = estimate(measures.proportion(list(picks == keys)))
    return f"{found.value:.3f} ({found.low:.2f} to {found.high:.2f})"


def show_picks(ours: np.ndarray, theirs: np.ndarray, keys: np.ndarray) -> None:
    """From each side's log-probabilities, a row for each item."""
    our_picks, their_picks = ours.argmax(1), theirs.argmax(1)
    print(
        f"  Accuracy: Preceptor {accuracy(our_picks, keys)}; lm-eval {accuracy(their_picks, keys)}; "
        f"the commonest key {accuracy(np.bincount(keys).argmax(), keys)}"
    )
    print(
        f"  Same pick on {(our_picks == their_picks).sum()} of {len(keys)}; "
        f"log-probabilities within {np.abs(ours - theirs).max():.0e}",
        flush=True,
    )
    for row in np.flatnonzero(our_picks != their_picks):
        lead = theirs[row].max() - theirs[row, our_picks[row]]
        print(f"  Item {row}: lm-eval puts its pick {lead:.3f} above Preceptor's", flush=True)


def compare(ours: Model, theirs: list[Any], benchmark: str, limit: int, shots: int) -> tuple[float, float]:
    """Both clocks cover prompts, tokenising and scoring, and neither covers loading the model."""
    dataset = load_data(benchmark, DataSettings(limit=limit), Purpose.TEST)
    exam = Exam(dataset, EvalSettings(style="lm-eval", method="likelihood", shots=shots))
    with tempfile.TemporaryDirectory() as scratch:
        started = time.perf_counter()
        _, items = exam.run(ours, Journal(Path(scratch) / "items.jsonl"), benchmark)
        our_seconds = time.perf_counter() - started
    ids, shot_ids = [item.id for item in dataset.records], [shot.id for shot in exam.shots.get(None, ())]
    their_seconds = []
    for peer in theirs:
        started = time.perf_counter()
        expected = np.array(harness.log_probs(peer, benchmark, ids, shot_ids))
        their_seconds.append(time.perf_counter() - started)
    timings = ", ".join(
        f"{seconds:.1f} s at batch {peer.batch_size}"
        for peer, seconds in zip(theirs, their_seconds, strict=True)
    )
    print(
        f"{benchmark}, {shots} examples: Preceptor {our_seconds:.1f} s; lm-eval {timings}; "
        f"{min(their_seconds) / our_seconds:.2f}x"
    )
    found = np.array([item.log_probs for item in items])
    show_picks(found, expected, np.array([item.answer for item in items]))
    return our_seconds, min(their_seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument(
        "--items", type=int, default=40, help="for each benchmark; a quarter as many with examples"
    )
    parser.add_argument("--shots", type=int, choices=(0, 5), help="time only this setting")
    parser.add_argument("--precision", default="fp32", help="Preceptor's; `eval` scores exams in fp32")
    parser.add_argument("--peer-dtype", default="float32")
    parser.add_argument("--batch-sizes", type=int, nargs="+", default=[1, 8], help="lm-eval's")
    options = parser.parse_args()
    ours = load_model(find_model(options.model, precision=options.precision), frozen=True)
    device = str(ours.hardware.device)
    theirs = [
        HFLM(options.model, dtype=options.peer_dtype, device=device, batch_size=size)
        for size in options.batch_sizes
    ]
    print(f"{options.model} on {ours.hardware.describe()}. A warm-up comes first:")
    compare(ours, theirs, "medmcqa", 4, 0)
    for shots, benchmarks in ((0, ("pubmedqa", "medqa4", "medmcqa")), (5, ("pubmedqa", "medqa4"))):
        if options.shots not in (None, shots):
            continue
        limit = options.items // 4 if shots else options.items
        seconds = np.sum([compare(ours, theirs, benchmark, limit, shots) for benchmark in benchmarks], axis=0)
        print(
            f"With {shots} examples, in all: {seconds[1] / seconds[0]:.2f}x lm-eval at its faster batch size"
        )


if __name__ == "__main__":
    main()
