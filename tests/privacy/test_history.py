"""A run knows its data again, and gives none of it away."""

import csv
import shutil
from pathlib import Path

import pytest
import tiny

from preceptor.core.files import read_jsonl
from preceptor.data.load import load_data
from preceptor.data.records import Chat, Choice, message
from preceptor.data.settings import Purpose
from preceptor.privacy.fingerprints import fingerprints
from preceptor.privacy.history import History
from preceptor.privacy.keys import key_folder, own_key

MESSAGES = load_data("sample").records
QUICK = ["--set=sft.max_steps=1", "--set=sft.validation=0", "--set=eval.max_new_tokens=1"]


def history_of(records, folder):
    History(None).write(folder, (each for record in records for each in fingerprints(record, own_key())))
    return History(folder)


def sheet(path, rows):
    with path.open("w", newline="") as stream:
        csv.writer(stream).writerows([["PatientID", "Message", "Reply"], *rows])
    return path


@pytest.fixture
def tune(cli, tmp_path):
    (tmp_path / "two.yaml").write_text("split: {train: rest, test: 25%}\nstages: [sft, eval]")

    def run(data, model, out, *flags, code=0):
        return cli(
            "run",
            tmp_path / "two.yaml",
            "--data",
            data,
            "--model",
            model,
            "--out",
            tmp_path / out,
            *QUICK,
            *flags,
            code=code,
        )

    return run


@pytest.fixture
def lose_key(tmp_path, monkeypatch):
    return lambda: monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "another user"))


def test_contamination_survives_case_and_templates_but_not_a_shared_stem(tmp_path):
    def is_seen(text):
        chat = Chat(id="1", messages=(message("user", text), message("assistant", "A")))
        return history_of([chat], tmp_path).overlap([item]).seen[0]

    item = Choice(
        id="1", question="Which is true?", options=("Heparin is oral", "Warfarin is oral"), answer=1
    )
    assert is_seen("Q:WHICH  is true? \nA:heparin is oral;B:warfarin is oral")
    assert not is_seen("Which is true?\nA. Bones are soft\nB. Bones are hard")


def test_without_the_key_a_number_or_a_name_cannot_be_found_by_trying(tmp_path, lose_key):
    def guess(name, number):
        turns = (
            message("user", f"Is the scan of {name} due, record {number}?"),
            message("assistant", "Yes, it is."),
        )
        return Chat(id=str(number), group=str(number), messages=turns)

    history = history_of([guess("Okafor", 7731904)], tmp_path)
    numbers = [guess("Okafor", number) for number in range(7731900, 7731910)]
    names = [guess(f"Name{a}{b}", 7731904) for a in "abcdefghijklmnopqrst" for b in "abcdefghijklmnopqrst"]
    assert sum(history.overlap(numbers).same_patient) == sum(history.overlap(numbers).seen) == 1
    lose_key()
    found = history.overlap(numbers)
    assert all(found.seen) and not any(found.same_patient) and not found.is_complete
    assert sum(sum(history.overlap([each]).seen) for each in names) > 10


def test_a_run_that_travels_counts_contamination_and_with_its_key_exactly(tmp_path, lose_key):
    history, key = history_of(MESSAGES[:60], tmp_path), key_folder() / "own.key"
    lose_key()
    assert history.overlap(MESSAGES).seen == [True] * 60 + [False] * 68
    shutil.copy(key, key_folder() / "colleague.key")
    assert history.overlap(MESSAGES).is_complete


def test_no_id_and_no_file_name_stands_in_a_training_folder_or_an_export(cli, base, tmp_path):
    (tmp_path / "Okonjo").mkdir()
    (tmp_path / "Okonjo/Adeyemi.txt").write_text("Seen today, and well. " * 20)
    rows = [
        {"id": f"MRN77319{n:02}", "mrn": f"88417{n:02}", "prompt": f"Is {n} mg safe?", "answer": "No."}
        for n in range(4)
    ]
    cli("pretrain", tmp_path / "Okonjo/Adeyemi.txt", "--model", base, "--out", tmp_path / "out/first")
    data = tiny.write_jsonl(tmp_path / "Okonjo/Quennell.jsonl", rows)
    cli("sft", data, "--group", "mrn", "--model", tmp_path / "out/first", "--out", tmp_path / "out/second")
    assert cli("export", tmp_path / "out/second")["audit"][0].startswith("Passed")
    for run in ("first", "second"):
        cli("report", tmp_path / "out" / run)
    stored = b"".join(file.read_bytes() for file in (tmp_path / "out").rglob("*") if file.is_file()).lower()
    assert not [
        word for word in (b"okonjo", b"adeyemi", b"quennell", b"7731900", b"8841700") if word in stored
    ]


@pytest.mark.parametrize("parent", ["first", "export", "scrubbed"])
def test_no_patient_of_an_earlier_round_is_tested_on(cli, tune, base, encoders, parent, tmp_path):
    rows = [[f"943 076 {n // 2:04}", each.question, each.reference] for n, each in enumerate(MESSAGES[:100])]
    flags = ["--scrub", f"--set=name_model={encoders['names']}"] if parent == "scrubbed" else []
    tune(sheet(tmp_path / "1.csv", rows[:60:2]), base, "first", *flags)
    cli("export", tmp_path / "first", "--out", tmp_path / "export", "--skip-audit")
    later = [[patient.replace(" ", ""), *rest] for patient, *rest in (*rows[1:60:2], *rows[60:])]
    model = tmp_path / ("export" if parent == "export" else "first")
    tune(sheet(tmp_path / "2.csv", later), model, "second", "--group", "PatientID")
    old = {int(row["group"][-4:]) for row in read_jsonl(tmp_path / "second/data/test.jsonl")} & set(range(30))
    tested_before = {row["messages"][1]["content"] for row in read_jsonl(tmp_path / "first/data/test.jsonl")}
    assert len(old) <= len(tested_before) == 8
    if parent != "scrubbed":
        assert all(rows[2 * patient][2] in tested_before for patient in old)


def test_a_model_that_knows_every_patient_has_no_test(cli, tune, base, tmp_path):
    data = sheet(
        tmp_path / "a.csv", [[n, each.question, each.reference] for n, each in enumerate(MESSAGES[:8])]
    )
    cli("sft", data, "--model", base, "--out", tmp_path / "all", "--max-steps", 1, "--validation", 0)
    assert "has trained on 8" in tune(data, tmp_path / "all", "again", code=2)["error"]


def test_scrubbed_rows_are_known_in_the_original_sheet(cli, tune, base, encoders, tmp_path):
    rows = [
        [n, f"Since {n + 1} March 2024 {each.question[:60]}", each.reference]
        for n, each in enumerate(MESSAGES[:12])
    ]
    data = sheet(tmp_path / "a.csv", rows)
    tune(data, base, "run", "--scrub", f"--set=name_model={encoders['names']}")
    cli("curate", data, "--scrub", "--name-model", encoders["names"], "--out", tmp_path / "corpus")
    cli(
        "sft",
        tmp_path / "corpus",
        "--model",
        base,
        "--out",
        tmp_path / "sft",
        "--max-steps",
        1,
        "--validation",
        0,
    )
    for model, count in (("run", 9), ("sft", 12)):
        summary = cli("eval", data, "--model", tmp_path / model, "--max-new-tokens", 1)
        assert summary["details"][0]["counts"]["seen"] == count
        assert cli("audit", tmp_path / model)["audit"]["missing"] == 0


def test_a_run_built_on_format_1_keeps_its_history_but_not_its_hashes(cli, tmp_path):
    stored = shutil.copytree(Path(__file__).parent.parent / "fixtures/format-1", tmp_path / "stored") / "run"
    cli("sft", stored / "data/test.jsonl", "--model", stored, "--out", tmp_path / "next", "--validation", 0)
    old = read_jsonl(stored / "sft/trained_on.jsonl")[0]
    written = (tmp_path / "next/trained_on.jsonl").read_text()
    assert old["id"] not in written and not any(clause in written for clause in old["clauses"])
    trained = load_data(stored / "data/train.jsonl").records
    assert all(
        History(stored / "dpo").overlap(trained).seen + History(tmp_path / "next").overlap(trained).seen
    )
    assert cli("audit", tmp_path / "next")["audit"]["missing"] == 0


def test_mmlu_questions_are_found_inside_another_projects_template(real_data, tmp_path):
    history = history_of(
        load_data(real_data / "contamination/medical_meadow_mmmlu_slice.json").records, tmp_path
    )
    assert sum(history.overlap(load_data("mmlu").records).seen) == 301
    assert not any(history.overlap(load_data("medqa").records).seen)


@pytest.mark.parametrize("has_key", [True, False])
@pytest.mark.parametrize("name", ["meqsum", "pubmedqa"])
def test_a_train_split_does_not_count_as_having_seen_its_test_split(
    real_data, name, has_key, tmp_path, lose_key
):
    train = load_data(f"{name}:train").records
    history = history_of(train, tmp_path)
    if not has_key:
        lose_key()
    assert all(history.overlap(train).seen)
    assert not any(history.overlap(load_data(name, purpose=Purpose.TEST).records).seen)
