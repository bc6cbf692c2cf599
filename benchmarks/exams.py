"""Times multiple choice beside lm-eval on the same items, and checks that the two pick the same options.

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

from preceptor.core.files import Journal
from preceptor.data.load import load_data
from preceptor.data.settings import DataSettings, Purpose
from preceptor.evaluate.settings import EvalSettings
from preceptor.evaluate.tasks.exam import Exam
from preceptor.model.loading import Model, load_model
from preceptor.model.source import find_model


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
    found = np.array([item.log_probs for item in items])
    same = (found.argmax(1) == expected.argmax(1)).sum()
    timings = ", ".join(
        f"{seconds:.1f} s at batch {peer.batch_size}"
        for peer, seconds in zip(theirs, their_seconds, strict=True)
    )
    print(
        f"{benchmark}, {shots} examples: Preceptor {our_seconds:.1f} s; lm-eval {timings}; "
        f"{min(their_seconds) / our_seconds:.2f}x; same pick on {same} "
        f"of {len(items)}; log-probabilities within {np.abs(found - expected).max():.0e}",
        flush=True,
    )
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
    options = parser.parse_args()
    ours = load_model(find_model(options.model, precision=options.precision), frozen=True)
    device = str(ours.hardware.device)
    theirs = [
        HFLM(options.model, dtype=options.peer_dtype, device=device, batch_size=size) for size in (1, 8)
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
