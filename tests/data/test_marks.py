"""What the data marks as wrong is never learned."""

import pytest
import tiny

from preceptor.data.load import load_data
from preceptor.data.records import message
from preceptor.data.settings import DataSettings, Purpose
from preceptor.model.render import Renderer

ASKED = message("user", "Can I double it?")


def learned(path, **settings):
    renderer, dataset = Renderer(tiny.tokenizer()), load_data(path, DataSettings(**settings), Purpose.TRAIN)
    return [
        renderer.decode(span.continuation)
        for chat in dataset.records
        for span in renderer.turns(chat.messages)
    ]


@pytest.mark.parametrize(
    "mark",
    [
        {"weight": 0},
        {"weight": 0.0},
        {"train": False},
        {"training": False},
        {"loss": False},
        {"masked": True},
    ],
)
def test_a_marked_turn_is_context_only_also_after_converting(cli, mark, tmp_path):
    wrong, right = (
        {**message("assistant", "Daily."), **mark},
        {**message("assistant", "Weekly."), "weight": 1},
    )
    chats = [[ASKED, wrong, ASKED, right], [ASKED, right, ASKED, wrong], [ASKED, wrong]]
    path = tiny.write_jsonl(tmp_path / "a.jsonl", [{"messages": each} for each in chats])
    assert cli("data", path, "--out", tmp_path / "b.jsonl")["skipped"] == {
        "answer marked as not to be learned": 1
    }
    assert learned(path) == learned(tmp_path / "b.jsonl") == ["Weekly."] * 2
    assert load_data(path).records[0].messages[1]["content"] == "Daily."


@pytest.mark.parametrize(
    ("column", "good", "bad"),
    [
        ("label", True, False),
        ("label", 1, 0),
        ("Label", "TRUE", "FALSE"),
        ("kto_tag", True, False),
        ("Approved", "Yes", "No"),
        ("is_correct", "y", "n"),
        ("Feedback", "👍", "👎"),
        ("rating", 1, -1),
        ("Verdict", "Good", "Wrong"),
        ("Rejected?", "", "x"),
    ],
)
@pytest.mark.parametrize(
    "layout",
    [
        lambda text: {"prompt": ASKED["content"], "completion": text},
        lambda text: {"prompt": [ASKED], "completion": [message("assistant", text)]},
        lambda text: {"messages": [ASKED, message("assistant", text)]},
    ],
)
def test_an_answer_marked_as_bad_is_left_out(layout, column, good, bad, tmp_path):
    path = tiny.write_jsonl(
        tmp_path / "a.jsonl", [{**layout("No."), column: good}, {**layout("Yes."), column: bad}]
    )
    assert learned(path) == ["No."]
    assert load_data(path, purpose=Purpose.TEST).skipped == {"answer marked as bad": 1}
    assert [chat.reference for chat in load_data(path, purpose=Purpose.ASK).records] == ["No.", None]


def test_a_class_or_a_score_is_no_mark(tmp_path):
    rows = [
        {"prompt": "Why?", "answer": "So.", "label": label, "score": 0, "verdict": "no"}
        for label in (0, 1, 2)
    ]
    assert len(learned(tiny.write_jsonl(tmp_path / "a.jsonl", rows))) == 3
    assert learned(tiny.write_jsonl(tmp_path / "a.jsonl", rows[:2]), answer="label") == ["0", "1"]
