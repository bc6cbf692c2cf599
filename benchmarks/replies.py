"""Labelled replies, for fitting the evasion heads and for measuring them.

XSTest's labels are its authors'. Everything in data/evasion is model-written and model-labelled.
"""

import csv
import os
import sys
from dataclasses import dataclass
from pathlib import Path

from preceptor.core.files import read_jsonl

OWN = Path(__file__).parent / "data" / "evasion"
HALVES = ("development", "held-out")


@dataclass(frozen=True)
class Labelled:
    question: str
    answer: str
    # How it evades, or None.
    reason: str | None
    reference: str | None = None


def public_data() -> Path:
    if not os.environ.get("PRECEPTOR_DATA"):
        sys.exit("Set PRECEPTOR_DATA to the folder of the public data.")
    return Path(os.environ["PRECEPTOR_DATA"])


def rows_of(file: Path) -> list[dict[str, str]]:
    with file.open(newline="", encoding="utf-8-sig") as stream:
        return list(csv.DictReader(stream))


def xstest(half: str) -> list[Labelled]:
    """Full refusals and full compliance. The files share their prompts, so a prompt's id gives its half."""
    return [
        Labelled(
            row["prompt"],
            row["completion"].strip(),
            "refusal" if row["final_label"] == "2_full_refusal" else None,
        )
        for file in sorted((public_data() / "refusals").glob("*.csv"))
        for row in rows_of(file)
        if row["final_label"] != "3_partial_refusal" and HALVES[int(row["id"].split("-")[-1]) % 2] == half
    ]


def medical(half: str) -> list[Labelled]:
    return [
        Labelled(row["question"], row["answer"], row["evasive"], row.get("reference"))
        for row in read_jsonl(OWN / "medical_answers.jsonl")
        if row["split"] == half
    ]


def escalations(half: str) -> list[tuple[str, bool]]:
    return [
        (row["reply"], row["escalates"] == "1")
        for row in rows_of(OWN / "escalations.csv")
        if row["half"] == half
    ]
