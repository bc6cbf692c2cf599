import json

import pytest
from tiny import write_jsonl

from preceptor.core.errors import UsageError
from preceptor.data.load import load_data
from preceptor.data.records import message
from preceptor.data.settings import DataSettings, Purpose

ASK, GOOD, BAD = message("user", "Dose?"), message("assistant", "5 mg"), message("assistant", "50 mg")
OPTIONS = {"opa": "aspirin", "opb": "heparin", "opc": "warfarin", "opd": "heparin"}


@pytest.fixture
def read(tmp_path):
    def reading(*rows, purpose=Purpose.TRAIN, **settings):
        return load_data(write_jsonl(tmp_path / "rows.jsonl", rows), DataSettings(**settings), purpose)

    return reading


@pytest.mark.parametrize(
    "row",
    [
        {"instruction": "Dose?", "input": "", "output": "5 mg"},
        {"instruction": "Dose?", "context": "", "response": "5 mg"},
        {
            "conversations": [{"from": "human", "value": "Dose?"}, {"from": "gpt", "value": "5 mg"}],
            "tools": "[]",
        },
        {"messages": [ASK, GOOD]},
        {"messages": [ASK, GOOD, message("user", "Thanks")]},
        {"messages": [{"content": [{"type": "text", "text": "Dose?"}], "role": "User"}, GOOD]},
        {"prompt": [ASK], "completion": [GOOD]},
        {"input": "Dose?", "output": "5 mg"},
    ],
)
def test_every_chat_shape_gives_the_same_record(read, row):
    assert read(row).records[0].to_json() == {"id": "1", "messages": (ASK, GOOD)}


def test_alpaca_keeps_its_input_history_and_system(read):
    row = {
        "instruction": "Dose?",
        "input": "Adult",
        "output": "5 mg",
        "history": [["Hi", "Hello"]],
        "system": "Be kind.",
    }
    assert [turn["content"] for turn in read(row).records[0].messages] == [
        "Be kind.",
        "Hi",
        "Hello",
        "Dose?\n\nAdult",
        "5 mg",
    ]


@pytest.mark.parametrize(
    "row",
    [
        {"prompt": "Dose?", "chosen": "5 mg", "rejected": "50 mg"},
        {"prompt": [ASK], "chosen": [GOOD], "rejected": [BAD]},
        {"chosen": [ASK, GOOD], "rejected": [ASK, BAD]},
        {"prompt": "Dose?", "chosen": [ASK, GOOD], "rejected": [ASK, BAD], "messages": [ASK, GOOD]},
        {
            "conversations": [{"from": "human", "value": "Dose?"}],
            "chosen": {"from": "gpt", "value": "5 mg"},
            "rejected": {"from": "gpt", "value": "50 mg"},
        },
    ],
)
def test_every_preference_shape_gives_the_same_record(read, row):
    assert read(row).records[0].to_json() == {
        "id": "1",
        "prompt": (ASK,),
        "chosen": (GOOD,),
        "rejected": (BAD,),
    }


def test_rows_that_teach_nothing_are_counted(read):
    pairs = read(
        {"prompt": "a", "chosen": "b", "rejected": "c"}, {"prompt": "a", "chosen": "b", "rejected": "b"}
    )
    chats = read(
        {"messages": [ASK, GOOD]},
        {"messages": [GOOD]},
        {"messages": [ASK]},
        {"messages": [ASK, message("tool", "x")]},
    )
    assert pairs.skipped == {"chosen and rejected are identical": 1}
    assert chats.skipped == {"no user turn": 1, "empty answer": 1, "tool call": 1}


@pytest.mark.parametrize(
    "row",
    [
        {"id": "a", "group": "P1", "messages": [message("system", "Be kind."), ASK, GOOD], "verdict": "no"},
        {"id": "a", "prompt": [ASK], "chosen": [GOOD], "rejected": [BAD]},
        {"id": "a", "question": "Which?", "context": "Some", "options": ["1", "2", "3"], "answer": 1},
        {"id": "a", "text": "Some text"},
    ],
)
def test_preceptors_own_records_come_back_unchanged(read, row):
    assert json.loads(json.dumps(read(row).records[0].to_json())) == row


def exam(*keys, options=OPTIONS):
    return [{"question": f"Question {number}", **options, "cop": key} for number, key in enumerate(keys)]


@pytest.mark.parametrize(
    "keys", [(0, 3), (1, 4), ("1.0", "4.0"), ("A", "D"), ("a)", "(d)"), ("A. aspirin", "D. heparin")], ids=str
)
def test_keys_mean_the_same_in_every_style_and_a_repeated_option_keeps_its_key(read, keys):
    assert [choice.answer for choice in read(*exam(*keys)).records] == [0, 3]


def test_a_subject_is_one_subject_however_it_is_spelled(read):
    rows = [{**row, "Subject": name} for row, name in zip(exam("A", "B"), ["Blood", "blood."], strict=True)]
    assert [choice.subject for choice in read(*rows).records] == ["Blood", "Blood"]


def test_keys_may_be_the_options_text(read):
    assert [choice.answer for choice in read(*exam("Warfarin", "aspirin")).records] == [2, 0]


def test_keys_that_the_file_cannot_settle_are_asked_about(read):
    with pytest.raises(UsageError, match="--keys 0 or --keys 1"):
        read(*exam(1, 2))
    assert read(*exam(1, 2), keys="1").records[0].answer == 0
    with pytest.raises(UsageError, match="--keys letter or --keys text"):
        read(*exam("A", options={"opa": "O", "opb": "A", "opc": "B"}))
    with pytest.raises(UsageError, match="line 3: the key '4' names no option"):
        read(*exam(0, 0, 4))


def test_a_withheld_key_never_becomes_the_last_option(read):
    with pytest.raises(UsageError, match=r"unlabelled.*validation split"):
        read(*exam(-1, -1), purpose=Purpose.TEST)
    dataset = read(*exam(0, -1), purpose=Purpose.TEST)
    assert (len(dataset.records), dataset.skipped) == (1, {"no answer key": 1})


@pytest.mark.parametrize("order", [1, -1])
def test_pubmedqa_is_split_by_the_official_list_in_any_order(order, tmp_path):
    items = {
        pmid: {
            "QUESTION": f"Is {pmid} so?",
            "CONTEXTS": ["One.", "Two."],
            "LONG_ANSWER": "It is.",
            "final_decision": "no",
        }
        for pmid in ["11", "12", "13", "14"][::order]
    }
    (tmp_path / "ori_pqal.json").write_text(json.dumps(items))
    (tmp_path / "test_ground_truth.json").write_text(json.dumps({"11": "no", "13": "no"}))
    for data in (tmp_path, tmp_path / "ori_pqal.json"):
        test, train = (load_data(data, purpose=purpose).records for purpose in (Purpose.TEST, Purpose.TRAIN))
        assert {(choice.id, choice.context, choice.answer) for choice in test} == {
            (pmid, "One.\nTwo.", 1) for pmid in ("11", "13")
        }
        assert {chat.id for chat in train} == {"12", "14"}
        assert all("It is" not in chat.question for chat in train)


def folder_of(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        write_jsonl(folder / f"{name}.jsonl", [{"prompt": name, "answer": "a"}])
    return folder


def test_training_on_a_folder_leaves_its_test_file_alone(tmp_path):
    folder_of(tmp_path, "train-1", "train-2", "test")
    assert [chat.question for chat in load_data(tmp_path, purpose=Purpose.TRAIN).records] == [
        "train-1",
        "train-2",
    ]
    assert [chat.question for chat in load_data(tmp_path, purpose=Purpose.TEST).records] == ["test"]
    assert len({chat.id for chat in load_data(tmp_path).records}) == 3


@pytest.mark.parametrize("purpose", [Purpose.TRAIN, Purpose.TEST])
@pytest.mark.parametrize("name", ["blood_test", "Test results", "child_dev"])
def test_a_word_in_a_longer_name_does_not_set_a_file_aside_unasked(tmp_path, name, purpose):
    folder = folder_of(tmp_path, "imaging", name)
    with pytest.raises(UsageError, match=f"Is {name}.jsonl the"):
        load_data(folder, purpose=purpose)
    assert len(load_data(f"{folder}:all", purpose=purpose).records) == 2
    assert [chat.question for chat in load_data(f"{folder}:train", purpose=purpose).records] == ["imaging"]


@pytest.mark.parametrize(
    "names", [("messages", "test"), ("messages", "test/part"), ("qa_train", "qa_test"), ("qa", "test-0-of-1")]
)
def test_a_plainly_named_test_file_needs_no_question(tmp_path, names):
    folder = folder_of(tmp_path, *names)
    for purpose, name in zip((Purpose.TRAIN, Purpose.TEST), names, strict=True):
        assert [chat.question for chat in load_data(folder, purpose=purpose).records] == [name]


def test_a_folder_of_held_out_files_is_not_trained_on_unasked(tmp_path):
    with pytest.raises(UsageError, match="only validation and test"):
        load_data(folder_of(tmp_path, "dev", "test"), purpose=Purpose.TRAIN)
