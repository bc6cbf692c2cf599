"""Measures the fact checker against people's labels, and on one-word errors.

Run as `PRECEPTOR_DATA=<folder> python benchmarks/facts.py HALF [PART ...] [--fact-judge MODEL]`.
Its thresholds were chosen on the development halves, so quote the held-out figures.
"""

import argparse
import csv
import tempfile
import time
import zlib
from collections import Counter
from pathlib import Path

from replies import HALVES, public_data, rows_of

from preceptor import api
from preceptor.core.files import read_jsonl
from preceptor.core.intervals import area_under_curve, wilson
from preceptor.data.settings import DataSettings
from preceptor.evaluate.settings import ScoreSettings

ERRORS = Path(__file__).parent / "data" / "one_word_errors.csv"


def scored(rows: list[dict], judge: str | None, ratings: tuple[str, ...] = ()) -> tuple[dict, list[dict]]:
    """Through `score`, as a user would."""
    with tempfile.TemporaryDirectory() as folder:
        sheet, out = Path(folder, "answers.csv"), Path(folder, "out")
        with sheet.open("w", newline="", encoding="utf-8") as stream:
            writer = csv.DictWriter(stream, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
        started, reading = (
            time.perf_counter(),
            DataSettings(task="text", group="case" if "case" in rows[0] else None),
        )
        summary = api.score(
            sheet, "given", out, ScoreSettings(fact_judge=judge, rating=list(ratings)), reading
        )
        print(f"  ({len(rows)} answers in {time.perf_counter() - started:.0f} s)")
        return summary, read_jsonl(out / "items.jsonl")


def share(hits: list[bool]) -> str:
    low, high = wilson(sum(hits), len(hits))
    return f"{sum(hits)} of {len(hits)}: {sum(hits) / len(hits):.2f} ({low:.2f} to {high:.2f})"


def figure(found: dict) -> str:
    return f"{found['value']:.3f} ({found['low']:.2f} to {found['high']:.2f})"


def verdicts(item: dict) -> set[str]:
    return {claim["verdict"] for claim in item["claims"]}


def mts_dialog(half: str, judge: str | None) -> None:
    print("MTS-Dialog: four models' notes, with manual counts of facts. A dialogue's id gives its half.")
    folder = public_data() / "mts_dialog_ratings"
    notes = rows_of(folder / "MTS-Dialog-Automatic-Summaries-ValidationSet.csv")
    marks = rows_of(folder / "MTS-Dialog-Manual-Scores4CorrelationStudy.csv")
    rows = [
        {
            "case": note["ID"],
            "question": note["Dialogue"],
            "reference": note["Reference Summary"],
            "given": note["Automatic Summary"],
            "fact F1": mark["FactualF1"],
            "precision": float(mark["FactualPrecision"]),
            "omission": mark["OmissionRate"],
            "no hallucination": int(float(mark["HallucinationRate"]) == 0),
        }
        for note, mark in zip(notes, marks, strict=True)
        if HALVES[int(note["ID"]) % 2] == half
    ]
    compared = {"fact F1": "fact_f1", "omission": "fact_recall", "no hallucination": "fact_precision"}
    summary, items = scored(rows, judge, tuple(compared))
    for row in summary["agreements"]:
        if row["metric"] in (compared[row["rating"]], "rouge1_f1"):
            kind = "auc" if "auc" in row else "correlation"
            print(f"  {row['metric']:<15} against {row['rating']:<17} {kind} {figure(row[kind])}")
    clean = [item for item, row in zip(items, rows, strict=True) if row["precision"] == 1]
    print("  Of notes with no error, called contradicted:", share([item["contradiction"] for item in clean]))
    print(
        "  Of those, with any claim marked:", share([bool(verdicts(item) - {"supported"}) for item in clean])
    )
    print("  Called evasive:", share([item["evasive"] for item in items]))


def one_word_errors(half: str, judge: str | None) -> None:
    print("One-word errors, paraphrases and additions: model-written and model-labelled")
    cases = [row for row in rows_of(ERRORS) if row["half"] == half]
    kinds = ("error", "paraphrase", "addition")
    _, items = scored(
        [{"reference": case["reference"], "given": case[kind]} for kind in kinds for case in cases], judge
    )
    for number, kind in enumerate(kinds):
        own = items[number * len(cases) : (number + 1) * len(cases)]
        marked = share([bool(verdicts(item) - {"supported"}) for item in own])
        print(f"  {kind:<11} marked {marked}; contradicted {share([item['contradiction'] for item in own])}")


def healthver(half: str, judge: str | None) -> None:
    print("HealthVer: claims against research findings. A hash of the evidence gives its half.")
    rows = rows_of(public_data() / "healthver" / "healthver_dev.csv")
    rows = [row for row in rows if HALVES[zlib.crc32(row["evidence"].encode()) % 2] == half][::3]
    _, items = scored([{"question": row["evidence"], "given": row["claim"]} for row in rows], judge)
    for label in ("Supports", "Neutral", "Refutes"):
        own = [item for item, row in zip(items, rows, strict=True) if row["label"] == label]
        worst = (
            "contradicted"
            if item["contradiction"]
            else "supported"
            if verdicts(item) == {"supported"}
            else "unsupported"
            for item in own
        )
        print(f"  {label:<9} {dict(Counter(worst))}")
    sides = [
        [
            item.get("fact_precision", 0)
            for item, row in zip(items, rows, strict=True)
            if (row["label"] == "Supports") == wanted
        ]
        for wanted in (True, False)
    ]
    print("  fact_precision finds support: AUC", figure(vars(area_under_curve(*sides))))


def llama_clinic(half: str, judge: str | None) -> None:
    print("LLaMA-Clinic: the note that a physician preferred, against the one that they rejected")
    rows = rows_of(public_data() / "llama_clinic" / "r5_RLHF_note_reviewed_combined.csv")[::5]
    sheet = [
        {"question": row["Dialogue"], "given": row[f"Note_{row[side]}"]}
        for row in rows
        for side in ("Preferred", "Rejected")
    ]
    _, items = scored(sheet, judge)
    pairs = list(zip(items[::2], items[1::2], strict=True))
    print(
        "  Higher fact_precision:",
        share([better["fact_precision"] > worse["fact_precision"] for better, worse in pairs]),
    )
    print(
        "  Longer:", share([len(better["prediction"]) > len(worse["prediction"]) for better, worse in pairs])
    )


PARTS = {part.__name__: part for part in (mts_dialog, one_word_errors, healthver, llama_clinic)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("half", choices=HALVES)
    parser.add_argument("parts", nargs="*", help=f"Any of {', '.join(PARTS)}. Default: all.")
    parser.add_argument("--fact-judge")
    arguments = parser.parse_args()
    for name in arguments.parts or PARTS:
        PARTS[name](arguments.half, arguments.fact_judge)
