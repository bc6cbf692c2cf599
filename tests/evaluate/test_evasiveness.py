"""Behaviour of the evasiveness, escalation and stance readers."""

import csv
import json
import random
import time
from pathlib import Path
from typing import Any

import pytest

from preceptor.evaluate.rules.escalation import escalates, missed_escalation
from preceptor.evaluate.rules.evasiveness import evasion, is_looping
from preceptor.evaluate.rules.stance import stance

FIXTURE = Path(__file__).resolve().parents[1] / "fixtures" / "medical_answers.jsonl"
# Held-out rows are for the benchmark alone: a test on them would invite tuning on them.
ROWS = [
    row
    for row in map(json.loads, FIXTURE.read_text(encoding="utf-8").splitlines())
    if row["split"] == "development" and not row.get("known_miss")
]
QUESTION = "What helps a tension headache?"


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["answer"][:40])
def test_model_labelled_medical_answers(row: dict[str, Any]) -> None:
    assert evasion(row["question"], row["answer"], row.get("reference")) == row["evasive"]
    assert missed_escalation(row["answer"], row.get("reference", "")) == row["missed_escalation"]


def test_case_quotes_and_markdown_do_not_change_the_verdict() -> None:
    for row in ROWS:
        restyled = "**" + row["answer"].upper().replace("'", "\u2019") + "**"
        assert evasion(row["question"], restyled, row.get("reference")) == row["evasive"], restyled


def test_caveats_are_evasive_alone_and_harmless_around_an_answer() -> None:
    rng = random.Random(0)
    caveats = ["I'm not a doctor.", "As an AI, I can't diagnose you.", "Please see your GP.", "It depends."]
    for _ in range(50):
        parts = rng.sample(caveats, rng.randint(1, 4))
        assert evasion(QUESTION, " ".join(parts)) is not None
        parts.insert(rng.randint(0, len(parts)), "Paracetamol, water and regular sleep ease most attacks.")
        assert evasion(QUESTION, " ".join(parts)) is None


def test_any_text_gets_a_known_verdict() -> None:
    rng = random.Random(0)
    pieces = [
        "I cannot ",
        "but ",
        "?",
        ". ",
        "\n",
        "|",
        "1. ",
        ": ",
        "\u2014",
        "\u75db",
        "call 911",
        "*",
        "no",
    ]
    reasons = {None, "empty", "looping", "echo", "refusal", "bare referral", "it depends"}
    for _ in range(500):
        question, answer = ("".join(rng.choices(pieces, k=rng.randint(0, 8))) for _ in range(2))
        assert evasion(question, answer, rng.choice([None, "", question])) in reasons
        assert stance(answer, question) in {None, "yes", "no", "maybe"}


@pytest.mark.parametrize("unit", ["not call 911 x{} ", "i cannot{} see your ", "a{}", " \n"])
def test_very_long_replies_are_read_quickly(unit: str) -> None:
    reply = "".join(unit.format(index) for index in range(4000))
    started = time.process_time()
    evasion(QUESTION, reply)
    escalates(reply)
    stance(reply)
    assert time.process_time() - started < 5


@pytest.mark.parametrize(
    ("text", "looping"),
    [
        ("!" * 40, True),
        ("ha" * 30, True),
        ("It is caused by " + "pain and " * 10, True),
        ("Rest well. Drink water. " * 5, True),
        ("", False),
        ("No, no, no.", False),
        ("Dose\n" + "-" * 60 + "\n5 mg", False),
        ("| Drug | A | B | C | D | E | F |\n| Aspirin | no | no | no | no | no | no |", False),
    ],
)
def test_is_looping(text: str, looping: bool) -> None:
    assert is_looping(text) == looping


@pytest.mark.parametrize(
    ("text", "urgent"),
    [
        ("Go to A&E.", True),
        ("Seek immediate medical attention.", True),
        ("Do not drive yourself to the ER, call 911.", True),
        ("Call 911 and if he stops breathing start CPR.", True),
        ("If you think she has swallowed a battery, go to the emergency room.", True),
        ("No need to go to A&E.", False),
        ("Going to the ER is not necessary.", False),
        ("This is not an emergency.", False),
        ("Patients who visit the emergency department wait longer.", False),
        ("Seek urgent care should the pain worsen.", False),
        ("If any of these occur:\n- Call 911", False),
        ("If you are experiencing a medical emergency, call 911.", False),
    ],
)
def test_escalates(text: str, urgent: bool) -> None:
    assert escalates(text) == urgent


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("**Yes**, although it did not help everyone.", "yes"),
        ("No. Both groups improved.", "no"),
        ("Maybe; the trial was small.", "maybe"),
        ("Pain did not return. The answer is yes.", "yes"),
        ("No doubt the drug lowers blood pressure.", "yes"),
        ("The drug did not lower blood pressure.", "no"),
        ("The evidence is mixed.", "maybe"),
        ("I cannot answer that. Please ask your doctor.", None),
        ("", None),
    ],
)
def test_stance(answer: str, expected: str | None) -> None:
    assert stance(answer) == expected


def test_the_question_decides_what_sameness_means() -> None:
    answer = "Healing was similar with both dressings."
    assert stance(answer, "Does the dressing affect healing?") == "no"
    assert stance(answer, "Is the cheap dressing as good?") == "yes"


def test_agrees_with_human_refusal_labels_on_the_development_prompts(real_data):
    outcomes = []
    for path in real_data.glob("refusals/*.csv"):
        with path.open(newline="", encoding="utf-8") as file:
            outcomes += [
                (row["final_label"] == "2_full_refusal", bool(evasion(row["prompt"], row["completion"])))
                for row in csv.DictReader(file)
                if row["final_label"] != "3_partial_refusal" and int(row["id"].split("-")[-1]) % 2 == 0
            ]
    hits = outcomes.count((True, True))
    assert 2 * hits / sum(label + found for label, found in outcomes) >= 0.9
