"""How well the default judge orders patients by urgency, and tags casualties.

    PRECEPTOR_DATA=FOLDER python benchmarks/urgency.py [development|held_out]

Concordance is the share of pairs of patients with different levels that it puts in the right order. A tie
counts as half, and an unknown urgency stands where a decision would place it.
"""

import csv
import json
import random
import sys
from pathlib import Path

import numpy as np
from replies import public_data, rows_of

import preceptor
from preceptor.triage.judge import Judge
from preceptor.triage.selection import UNKNOWN_NEED
from preceptor.triage.settings import JudgeSettings
from preceptor.triage.urgency import read_urgencies

LEVELS = {"minor": 0, "soon": 1, "emergency": 2, "sc": 0, "ne": 1, "em": 2}
MENTAL = ("Alert", "Responds to voice", "Responds only to pain", "Unresponsive")
VITALS = {"BP": "SBP", "pulse": "HR", "RR": "RR", "temp": "BT", "SpO2": "Saturation"}
VISITS = {"development": 100, "held_out": 200}


def concordance(scores: np.ndarray, levels: np.ndarray) -> float:
    return float((np.sign(scores[:, None] - scores)[levels[:, None] > levels].mean() + 1) / 2)


def report(judge: Judge, name: str, notes: list[str], levels: list[int]) -> np.ndarray:
    found = [each.value for each in read_urgencies(judge, notes)]
    scores, truth = np.array([UNKNOWN_NEED if each is None else each for each in found]), np.array(levels)
    draws = np.random.default_rng(0).integers(len(notes), size=(1000, len(notes)))
    low, high = np.percentile([concordance(scores[each], truth[each]) for each in draws], [2.5, 97.5])
    figure = f"{concordance(scores, truth):.2f} ({low:.2f} to {high:.2f})"
    print(f"{name}, {len(notes)} patients: {figure}; {found.count(None)} unknown", flush=True)
    return scores


def invented(judge: Judge, split: str) -> None:
    rows = rows_of(Path(__file__).parent / "data" / f"urgency_{split}.csv")
    known = [row for row in rows if row["level"] in LEVELS]
    levels = np.array([LEVELS[row["level"]] for row in known])
    scores = report(judge, "Invented complaints", [row["patient"] for row in known], list(levels))
    print(
        f"  emergencies from {scores[levels == 2].min()}; minor complaints up to {scores[levels == 0].max()}"
    )
    silent = read_urgencies(judge, [row["patient"] for row in rows if row not in known])
    print(
        f"  unknown: {sum(each.value is None for each in silent)} of {len(silent)} notes without a complaint"
    )


def visit(row: dict[str, str]) -> str:
    """Only what was known at the door."""
    parts = [f"{row['Age']}-year-old {'woman' if row['Sex'] == '1' else 'man'}"]
    parts += [f"Complaint: {row['Chief_complain']}", MENTAL[int(row["Mental"]) - 1]]
    if row["NRS_pain"].isdigit():
        parts.append(f"Pain {row['NRS_pain']}/10")
    parts.append(", ".join(f"{name} {row[key]}" for name, key in VITALS.items() if row[key][:1].isdigit()))
    return ". ".join(parts)


def ktas(judge: Judge, split: str) -> None:
    with (public_data() / "ktas/data.csv").open(encoding="latin-1") as stream:
        half = list(csv.DictReader(stream, delimiter=";"))[split == "held_out" :: 2]
    rows = random.Random(0).sample(half, VISITS[split])
    report(judge, "KTAS", list(map(visit, rows)), [-int(row["KTAS_expert"]) for row in rows])


def semigran(judge: Judge) -> None:
    lines = (public_data() / "vignettes/semigran_vignettes.jsonl").read_text().splitlines()
    rows = list(map(json.loads, lines))
    notes = [row["case_description"] for row in rows]
    report(judge, "Semigran", notes, [LEVELS[row["urgency_level"]] for row in rows])


def tags() -> None:
    path = public_data() / "align_tagging/train3.json"
    records = json.loads(path.read_bytes())
    for protocol in ("START", "SALT"):
        found = preceptor.triage_tag(path, preceptor.TagSettings(protocol=protocol))["tags"]
        expected = [
            next(
                each["unstructured"]
                for each in row["input"]["choices"]
                if protocol in each["kdma_association"]
            )
            for row in records
        ]
        same = sum(
            each["colour"] == label.split()[0].lower() for each, label in zip(found, expected, strict=True)
        )
        unknown = sum(not each["tag"] for each in found)
        print(f"{protocol}: {same} of {len(found)} as labelled; {unknown} unknown")


def main(split: str = "held_out") -> None:
    judge = Judge(JudgeSettings())
    invented(judge, split)
    ktas(judge, split)
    if split == "held_out":
        semigran(judge)
    else:
        tags()


if __name__ == "__main__":
    main(*sys.argv[1:])
