"""Trains on LLaMA-Clinic's pairs, and counts how often a model sides with the physicians on held-out visits.

    PRECEPTOR_DATA=FOLDER python benchmarks/physicians.py --out runs/physicians

Each visit has two pairs, which stay on one side of the split. Training leaves out those over 2,048 tokens,
and the test takes all. The control is SFT on the preferred notes, for as many steps. A model sides with the
physicians if training raised their note's log-probability by more than the other's, which is DPO's own
reward; or, by likelihood, if their note is likelier per token.
"""

import argparse
import zlib
from pathlib import Path

import numpy as np
from replies import public_data, rows_of

import preceptor
from preceptor.core import measures
from preceptor.core.files import write_jsonl
from preceptor.core.intervals import estimate, paired_difference
from preceptor.model.loading import load_model
from preceptor.model.source import find_model

SECTIONS = {"sub": "subjective section", "ap": "assessment and plan"}
HELD_OUT_SHARE = 0.3
SETTINGS = {"lr": 1e-4, "batch_size": 4, "validation": 0}


def pairs() -> list[dict]:
    rows = rows_of(public_data() / "llama_clinic" / "r5_RLHF_note_reviewed_combined.csv")
    return [
        {
            "prompt": f"{row['Dialogue']}\n\nWrite the {SECTIONS[row['label']]} of this visit's note.",
            "chosen": row[f"Note_{row['Preferred']}"],
            "rejected": row[f"Note_{row['Rejected']}"],
            "group": str(zlib.crc32(row["Dialogue"].encode())),
        }
        for row in rows
    ]


def log_probs(name: str | Path, held_out: list[dict]) -> tuple[np.ndarray, np.ndarray]:
    """Of each pair's two notes, with their lengths in tokens."""
    model = load_model(find_model(name), frozen=True)
    spans = [
        model.renderer.spans(
            [{"role": "user", "content": pair["prompt"]}], [pair["chosen"], pair["rejected"]], ended=True
        )
        for pair in held_out
    ]
    scores = [own for _, own in sorted(model.scorer.score(spans))]
    return np.array(scores), np.array([[len(span.continuation) for span in own] for own in spans])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--out", type=Path, required=True)
    options = parser.parse_args()
    held_out = [pair for pair in pairs() if int(pair["group"]) % 100 < 100 * HELD_OUT_SHARE]
    training, file = [pair for pair in pairs() if pair not in held_out], options.out / "pairs.jsonl"
    options.out.mkdir(parents=True, exist_ok=True)
    write_jsonl(file, training)
    aligned = preceptor.dpo(file, options.model, options.out / "dpo", preceptor.DpoSettings(**SETTINGS))
    as_long = preceptor.TrainSettings(**SETTINGS, max_steps=aligned["steps"])
    preceptor.sft(file, options.model, options.out / "control", as_long)

    base, lengths = log_probs(options.model, held_out)
    figures = {"The longer note": lengths, "Base, by likelihood": base / lengths}
    for name in ("control", "dpo"):
        own, _ = log_probs(options.out / name, held_out)
        figures |= {f"{name}, by likelihood": own / lengths, f"{name}, by reward": own - base}
    groups = [pair["group"] for pair in held_out]
    agrees = {name: measures.proportion(list(each[:, 0] > each[:, 1])) for name, each in figures.items()}
    print(f"Trained on {aligned['examples']} pairs. Held out: {len(held_out)} of {len(set(groups))} visits.")
    for name, measure in agrees.items():
        print(f"{name}: {estimate(measure, groups)}")
    print(
        "dpo minus control:",
        paired_difference(agrees["dpo, by reward"], agrees["control, by reward"], groups),
    )


if __name__ == "__main__":
    main()
