import pytest
import tiny
from hypothesis import assume, given
from hypothesis import strategies as st

from preceptor.core.errors import UsageError
from preceptor.data.records import Chat, message
from preceptor.data.splits import hold_out, sample, split, unrelated


def chat(id, *turns, group=None):
    roles = ["user", "assistant"] * len(turns)
    return Chat(id=str(id), group=group, messages=tuple(map(message, roles, turns, strict=False)))


@given(st.lists(st.tuples(*[st.integers(0, 150)] * 3), min_size=12, max_size=40), st.integers(0, 9))
def test_parts_share_no_id_or_group_and_the_test_no_question(rows, seed):
    records = [chat(id, f"Question {text}", "Yes", group=f"P{group}") for id, text, group in rows]
    try:
        parts = split(records, {"test": 3, "pair": 0.2, "train": None}, seed)
    except UsageError:
        assume(False)
    dealt = [record for part in parts.values() for record in part]
    assert len(parts["test"]) >= 3 and len(set(map(id, dealt))) == len(dealt)
    for key in (lambda each: each.id, lambda each: each.group):
        assert sum(len(set(map(key, part))) for part in parts.values()) == len(set(map(key, dealt)))
    assert {each.question for each in parts["test"]}.isdisjoint(
        e.question for e in parts["pair"] + parts["train"]
    )
    questions = [record.question for record in records]
    assert all(questions.count(each.question) > 1 for each in records if each not in dealt)


@pytest.mark.parametrize(
    "phrases", [["Thank you"], ["Thanks", "Repeat please"], [f"Phrase {n}" for n in range(35)]]
)
def test_a_phrase_that_many_patients_write_does_not_chain_them(phrases):
    asked = [(patient, f"Question {n} of {patient}") for patient in range(70) for n in range(4)]
    asked += [
        (patient, phrases[(patient + step) // 2 % len(phrases)]) for patient in range(70) for step in (0, 1)
    ]
    records = [chat(n, text, "Yes", group=f"P{patient}") for n, (patient, text) in enumerate(asked)]
    parts = split(records, {"test": 0.15, "pair": 0.25, "train": None}, 0)
    assert (len(parts["test"]), len(parts["pair"])) == pytest.approx((63, 105), abs=12)
    assert len({each.group for part in parts.values() for each in part}) == 70
    assert unrelated(parts["train"] + parts["pair"], parts["test"]) == parts["train"] + parts["pair"]


@pytest.mark.parametrize(
    "twins",
    [
        (chat("a", "Is 5 mg safe?", "Yes"), chat("b", "is  5 MG safe", "No")),
        (chat("a", "One", "Yes", group="P-007"), chat("b", "Two", "No", group="p7")),
        (chat("a", "One", "Yes", group="12"), chat("b", "Two", "No", group="12.0")),
        (chat("a", "One", "Yes", group="943 076 0919"), chat("b", "Two", "No", group="9430760919")),
        (chat("a", "One", "Yes", group="MRN 00-4101"), chat("b", "Two", "No", group="4,101")),
        (chat("a", "One", "Yes", group="O'Neil, Zoë"), chat("b", "Two", "No", group="zoe oneil")),
        (chat("a", "One", "Yes"), chat("b", "One", "Yes", "Two", "No")),
    ],
)
def test_rows_that_differ_only_in_spelling_stay_together(twins):
    for seed in range(12):
        half = split([*twins, *tiny.chats(6).records], {"test": 4, "train": None}, seed)["test"]
        assert (twins[0] in half) == (twins[1] in half)


def test_the_order_of_rows_changes_no_split_or_sample():
    records = tiny.chats(40).records
    forwards, backwards = (
        split(rows, {"test": 10, "train": None}, 0)["test"] for rows in (records, records[::-1])
    )
    assert forwards == backwards[::-1]
    assert sample(records, 5, 0) == sample(records[::-1], 5, 0)[::-1] != records[:5]
    assert sample(records, 5, 0) != sample(records, 5, 1)


def test_a_split_never_runs_on_fewer_rows_than_it_asks_for():
    with pytest.raises(UsageError, match=r"train 5000.*only 8 rows"):
        split(tiny.chats(8).records, {"test": 2, "train": 5000}, 0)


def test_validation_takes_whole_groups_and_leaves_something_to_train_on():
    one_patient = [chat(n, f"Question {n}", "Yes", group="P1") for n in range(10)]
    assert hold_out(one_patient, 0.2, 0) == (list(range(10)), [])
    assert [len(part) for part in hold_out(tiny.chats(40).records, 0.1, 0)] == [36, 4]
