import csv

import openpyxl
import pytest
import tiny

from preceptor.core.files import read_jsonl
from preceptor.study.store import CUT_OFF, Study


@pytest.fixture
def made(cli, tmp_path):
    """A study of a table's last two columns: its summary, and each question's answers."""

    def create(rows, *flags, data=None):
        if data is None:
            data = tmp_path / "data.csv"
            with data.open("w", encoding="utf-8", newline="") as stream:
                csv.writer(stream).writerows(rows)
        arms = [f"--arm={data}:{column}" for column in rows[0][-2:]]
        summary = cli("study", "create", data, *arms, *flags, "--out", tmp_path / "study")
        return summary, answers_in(tmp_path / "study")

    return create


def answers_in(folder):
    study = Study(folder)
    study.add_rater("Ann")
    tasks = sorted(study.assignments(study.raters()["Ann"]), key=lambda task: task.number)
    return [task.question.answers for task in tasks]


def prefer(folder, arm_of):
    study = Study(folder)
    token = study.raters()["Ann"]
    for task in study.assignments(token):
        study.judge(token, task.position, "ab"[arm_of(task.number) != task.arm], (False, False), "")


def test_columns_named_like_options_blank_cells_and_reasoning(made):
    rows = [
        ["Question", "Answer A", "Answer B"],
        ["q1", "<think>Hm.</think>\nYes.", "No."],
        ["q2", "", "No."],
    ]
    summary, answers = made([*rows, ["q3", "<think>Hm, and", "No."]])
    assert answers == [("Yes.", "No.")] and sum(summary["skipped"].values()) == 2


def test_rows_that_share_a_question_keep_their_own_answers(made):
    rows = [[n, "I missed my pill.", f"a{n}", f"b{n}"] for n in range(4)]
    assert made([["PatientID", "Question", "One", "Two"], *rows])[1] == [(a, b) for *_, a, b in rows]


def test_questions_with_the_same_answers_do_not_use_up_the_sample(made):
    rows = [[f"Q{n}?", f"a{n}", f"{'ab'[n % 2]}{n}"] for n in range(40)]
    assert len(made([["Question", "One", "Two"], *rows], "--questions", 12)[1]) == 12


def test_a_models_same_answers_are_replaced_by_other_questions(cli, server, tmp_path):
    data = tiny.write_jsonl(
        tmp_path / "q.jsonl", [{"question": f"{n}?", "answer": f"a{n}"} for n in range(30)]
    )
    server.answer = lambda prompt: f"a{prompt[:-1]}" if int(prompt[:-1]) % 3 == 0 else "Other."
    arms = ("--arm", "reference", "--arm", server.url)
    assert cli("study", "create", data, *arms, "--questions", 12, "--out", tmp_path / "study")["rows"] == 12


def test_the_named_sheet_reaches_the_arms(made, tmp_path):
    book, header = openpyxl.Workbook(), ["Question", "One", "Two"]
    for sheet, mark in ((book.active, "old"), (book.create_sheet("Round 2"), "new")):
        for row in (header, ["q1", mark, "x"], ["q2", mark, "y"]):
            sheet.append(row)
    book.save(tmp_path / "two.xlsx")
    assert made([header], "--sheet", "Round 2", data=tmp_path / "two.xlsx")[1] == [("new", "x"), ("new", "y")]


def test_length_is_measured_in_any_script_and_one_win_each_is_not_settled(made, cli, tmp_path):
    made(
        [
            ["Question", "Long", "Short"],
            *([f"问题{n}", "请多喝水并注意休息，立即就医。", "服用 500 mg"] for n in range(2)),
        ]
    )
    prefer(tmp_path / "study", lambda number: 0)
    assert cli("study", "results", tmp_path / "study")["study"]["length_bias"]["value"] == 1
    prefer(tmp_path / "study", lambda number: number % 2)
    cli("study", "results", tmp_path / "study")
    assert "Not settled" in (tmp_path / "study/results/report.html").read_text()


def test_a_cut_off_answer_is_marked_and_never_taught(cli, server, tmp_path):
    data = tiny.write_jsonl(tmp_path / "q.jsonl", [{"question": f"{n}?", "answer": "Yes."} for n in range(2)])
    server.answer = lambda _: (
        200,
        {"choices": [{"message": {"content": "Take"}, "finish_reason": "length"}]},
    )
    cli("study", "create", data, "--arm", server.url, "--arm", "reference", "--out", tmp_path / "study")
    assert answers_in(tmp_path / "study") == [(f"Take{CUT_OFF}", "Yes.")] * 2
    prefer(tmp_path / "study", lambda number: number % 2)
    found = cli("study", "pairs", tmp_path / "study", "--out", tmp_path / "pairs.jsonl")
    assert found["skipped"] == {"the preferred answer was cut off": 1}
    assert read_jsonl(tmp_path / "pairs.jsonl")[0]["rejected"][0]["content"] == "Take"


def test_an_untrained_arm_is_told_the_job_that_the_run_learned(cli, base, server, tmp_path):
    rows = [each.to_json() for each in tiny.chats(6).records]
    train, test = (
        tiny.write_jsonl(tmp_path / "a.jsonl", rows[:4]),
        tiny.write_jsonl(tmp_path / "b.jsonl", rows[4:]),
    )
    cli("sft", train, "--model", base, "--system", "Be brief.", "--max-steps", 1, "--out", tmp_path / "run")
    server.answer = lambda _: "Rest."
    arms = ("--arm", tmp_path / "run", "--arm", server.url, "--max-new-tokens", 2)
    cli("study", "create", test, *arms, "--out", tmp_path / "study")
    assert {request["messages"][0]["content"] for request in server.requests} == {"Be brief."}
