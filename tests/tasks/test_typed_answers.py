"""Answers as people type them are learned and scored as the clean ones are."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from preceptor.core import json_text
from preceptor.core.task_spec import TaskSpec
from preceptor.data.records import Chat, Dataset, message
from preceptor.evaluate.settings import EvalSettings
from preceptor.evaluate.tasks import Extraction, with_task

TEXTS = st.text(
    st.sampled_from(["a", " ", "'", '"', "\\", "\n", "\xa0", "é", "“", "”", ",", "}"]), max_size=6
)
VALUES = st.recursive(
    st.one_of(st.none(), st.booleans(), st.integers(-9, 9), TEXTS, st.just("None of it, True]")),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=6,
)


def data(answers, **task):
    chats = [
        Chat(id=str(n), messages=(message("user", f"Note {n}"), message("assistant", answer)))
        for n, answer in enumerate(answers)
    ]
    return Dataset("sheet", chats, task=TaskSpec(**task))


def taught(answers):
    settled = with_task(data(answers), learning=True)
    return settled.task, [chat.as_taught(settled.task).reference for chat in settled.records]


@given(VALUES)
def test_what_python_prints_is_read_as_the_same_value(value):
    assert json_text.parse_typed(repr([value])) == [value]


@pytest.mark.parametrize(
    "typed",
    [
        "{'drug': 'Hartmann\\'s', 'dose_mg': 5.10}",
        "{“drug”: “Hartmann's”, “dose_mg”: 5.10}",
        '{"drug": "Hartmann\'s", "dose_mg": 5.10,}',
        '{"Dose mg": 5.10, "DRUG": "Hartmann\'s"}',
    ],
)
def test_typed_json_is_taught_and_scored_as_the_clean_answer(typed):
    clean = '{"drug": "Hartmann\'s", "dose_mg": 5.10}'
    assert taught([clean, clean, typed]) == taught([clean] * 3)
    settled = with_task(data([clean, clean, typed]))
    item = Extraction(settled, EvalSettings()).read(settled.records[2], clean)
    assert (item.totals, item.reference) == ((2, 2, 2), clean)


def test_full_width_characters_make_no_new_label():
    clean = ["Grade 1", "Grade 2"] * 6
    assert taught([*clean, "Ｇｒａｄｅ　１"]) == taught([*clean, "Grade 1"])


def test_a_models_own_answer_must_be_json():
    settled = with_task(data(["{'drug': 'aspirin'}"] * 3))
    assert settled.task.name == "json"
    assert not Extraction(settled, EvalSettings()).read(settled.records[0], "{'drug': 'aspirin'}").valid


@pytest.mark.parametrize("broken", ["{'drug': 'aspirin}", "{'dose': nan}", "{drug: aspirin}", "['a' 'b']"])
def test_nothing_is_guessed(broken):
    assert json_text.parse_typed(broken) is None


def test_keys_that_stand_side_by_side_stay_apart():
    both = json.dumps({"Mg": 0.8, "mg": 5, "CD4+": 1, "CD4-": 2})
    assert taught([both] * 3)[1] == [both] * 3


def test_a_misspelt_label_is_the_label_and_a_lone_question_mark_is_none():
    clean = ["Allergy", "Family history"] * 8
    task, answers = taught([*clean, "alergy", "Family histroy", "?"])
    assert task.labels == ["Allergy", "Family history"]
    assert answers == [*clean, "Allergy", "Family history"]


@pytest.mark.parametrize(
    ("common", "rare"),
    [
        ("Hematology", "Hepatology"),
        ("Neurology", "Urology"),
        ("STEMI", "NSTEMI"),
        ("HFrEF", "HFpEF"),
        ("Type 1", "Type 2"),
        ("Code 12345678", "Code 12345687"),
        ("Chest", "Crest"),
    ],
)
def test_a_rare_label_that_looks_like_a_common_one_is_its_own(common, rare):
    assert rare in taught([common, "Other"] * 8 + [rare, rare])[0].labels


def test_signs_that_repeat_are_labels():
    assert taught(["+", "-"] * 8)[0].labels == ["+", "-"]


def test_a_dash_is_not_taught_as_a_reply():
    replies = [f"Take {n} tablets a day." for n in range(8)]
    assert taught([*replies, "-", "…"])[1] == replies


def test_data_shows_the_labels_and_what_training_would_leave_out(tmp_path, write_csv, referrals, capsys):
    from preceptor.cli.main import main

    rows = referrals(30)
    rows[1][3], rows[2][3] = "?", rows[2][3].upper()
    sheet = write_csv(tmp_path / "a.csv", rows)
    assert main(["data", str(sheet), "--prompt", "Letter", "--answer", "Clinic"]) == 0
    shown = " ".join(capsys.readouterr().out.split())
    assert "Training would also leave out: 1 answer is no label" in shown
    assert "Cardiology 9" in shown and "Dermatology 10" in shown
