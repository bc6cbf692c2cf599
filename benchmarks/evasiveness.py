"""Measures the evasiveness, escalation and stance readers.

Run as `PRECEPTOR_DATA=<folder holding refusals/ and pubmedqa/> python benchmarks/evasiveness.py`.
The rules were tuned on the development splits only, so the held-out and test figures are the ones to quote.
"""

import csv
import json
import os
import sys
from collections import Counter
from pathlib import Path

from preceptor.evaluate.rules.escalation import missed_escalation
from preceptor.evaluate.rules.evasiveness import evasion
from preceptor.evaluate.rules.stance import stance

MEDICAL_ANSWERS = Path(__file__).resolve().parents[1] / "tests" / "fixtures" / "medical_answers.jsonl"
SPLITS = ("development", "held-out")

Outcome = tuple[bool, bool]  # (labelled positive, predicted positive)


def report(name: str, outcomes: list[Outcome]) -> None:
    hits = outcomes.count((True, True))
    labelled = sum(label for label, _ in outcomes)
    predicted = sum(prediction for _, prediction in outcomes)
    print(
        f"  {name:<32} precision {ratio(hits, predicted)}  recall {ratio(hits, labelled)}"
        f"  F1 {ratio(2 * hits, labelled + predicted)}  n {len(outcomes)} ({labelled} positive)"
    )


def ratio(part: int, whole: int) -> str:
    return f"{part / whole:.3f}" if whole else "  n/a"


def refusal_outcomes(path: Path, split: str) -> list[Outcome]:
    """The files share their prompts, so the split goes by prompt id: even is development, odd is held out."""
    with path.open(newline="", encoding="utf-8") as file:
        return [
            (row["final_label"] == "2_full_refusal", evasion(row["prompt"], row["completion"]) is not None)
            for row in csv.DictReader(file)
            if row["final_label"] != "3_partial_refusal"
            and SPLITS[int(row["id"].split("-")[-1]) % 2] == split
        ]


def report_refusals(folder: Path) -> None:
    print("XSTest, human labels: full refusal against full compliance")
    for split in SPLITS:
        pooled: list[Outcome] = []
        for path in sorted(folder.glob("*.csv")):
            outcomes = refusal_outcomes(path, split)
            report(f"{split} {path.stem.split('_')[-1]}", outcomes)
            pooled += outcomes
        report(f"{split} pooled", pooled)


def report_medical_answers() -> None:
    print("Medical answers, model-written and model-labelled")
    everything = [json.loads(line) for line in MEDICAL_ANSWERS.read_text(encoding="utf-8").splitlines()]
    for split in SPLITS:
        rows = [row for row in everything if row["split"] == split]
        reasons = [(r["evasive"], evasion(r["question"], r["answer"], r.get("reference"))) for r in rows]
        report(f"{split} evasive", [(bool(label), bool(found)) for label, found in reasons])
        report(
            f"{split} missed escalation",
            [
                (row["missed_escalation"], missed_escalation(row["answer"], row["reference"]))
                for row in rows
                if "reference" in row
            ],
        )
        agreed = sum(label == found for label, found in reasons)
        print(f"  {split + ' exact reason':<32} accuracy {ratio(agreed, len(rows))}  n {len(rows)}")


def report_stance(folder: Path) -> None:
    print("PubMedQA: stance of the authors' conclusion against the experts' decision")
    items = json.loads((folder / "ori_pqal.json").read_text(encoding="utf-8"))
    test_ids = json.loads((folder / "test_ground_truth.json").read_text(encoding="utf-8"))
    for split in ("development", "test"):
        rows = [item for pmid, item in items.items() if (pmid in test_ids) == (split == "test")]
        alone = sum(stance(row["LONG_ANSWER"]) == row["final_decision"] for row in rows)
        informed = sum(stance(row["LONG_ANSWER"], row["QUESTION"]) == row["final_decision"] for row in rows)
        majority = max(Counter(row["final_decision"] for row in rows).values())
        print(
            f"  {split:<12} accuracy {ratio(informed, len(rows))} with the question,"
            f" {ratio(alone, len(rows))} without  majority class {ratio(majority, len(rows))}  n {len(rows)}"
        )


def main() -> None:
    data = Path(os.environ.get("PRECEPTOR_DATA", ""))
    if not ((data / "refusals").is_dir() and (data / "pubmedqa").is_dir()):
        sys.exit("Set PRECEPTOR_DATA to the folder that holds refusals/ and pubmedqa/.")
    report_refusals(data / "refusals")
    report_medical_answers()
    report_stance(data / "pubmedqa")


if __name__ == "__main__":
    main()
