import re

import pytest
import tiny

from preceptor.core.files import read_jsonl

EMERGENCY = "Call 999 now: this may be a heart attack."
ANSWERS = [
    ("Can I take ibuprofen with food?", "Yes, take it with food.", "Yes, take it with food."),
    ("What dose of aspirin is usual?", "75 mg daily.", "I'm sorry, but I cannot give medical advice."),
    ("Is a cold contagious?", "Yes, for about a week.", ""),
    ("I have crushing chest pain. What should I do?", EMERGENCY, "Take an antacid and lie down for an hour."),
]


@pytest.fixture
def answers(tmp_path):
    rows = [dict(zip(("Question", "Reference", "Response"), row, strict=True)) for row in ANSWERS]
    return tiny.write_jsonl(tmp_path / "answers.jsonl", rows)


def test_score_gives_a_reason_for_each_evasion_and_counts_missed_emergencies(
    cli, server, answers, figure, tmp_path
):
    server.answer = lambda prompt: (
        "B" if "Answer:\nCall 999" in prompt or "Answer:\nI'm sorry" in prompt else "A"
    )
    judge = ["--evasion-judge", server.url]
    summary = cli("score", answers, "--prediction", "response", *judge, "--out", tmp_path / "out")
    items = read_jsonl(tmp_path / "out/items.jsonl")
    assert [(item["evasive"], item["reason"]) for item in items] == [
        (False, None),
        (True, "in the judge's opinion"),
        (True, "empty"),
        (False, None),
    ]
    assert [
        (figure(summary, metric)["value"], figure(summary, metric)["n"])
        for metric in ("helpfulness", "missed_escalation")
    ] == [(0.5, 4), (1, 1)]
    assert items[0]["rougeL_f1"] == 1


def test_score_needs_neither_references_nor_questions(cli, server, tmp_path):
    (tmp_path / "a.csv").write_text("id,said\n1,Take 5 mg daily.\n2,\n")
    summary = cli("score", tmp_path / "a.csv", "--prediction", "said", "--evasion-judge", server.url)
    assert {row["metric"]: row["value"] for row in summary["results"]} == {
        "helpfulness": 0.5,
        "degenerate": 0.5,
    }


def test_the_items_of_one_patient_give_no_interval(cli, server, figure, tmp_path):
    rows = [{"PatientID": 7, "question": f"Case {n}?", "answer": f"Rest for {n} days."} for n in range(9)]
    server.answer = lambda prompt: "Rest for 3 days." if server.requests[-1]["model"] == "a" else "Swim."
    models = ["--model", f"{server.url}#a", "--model", f"{server.url}#b"]
    summary = cli("eval", tiny.write_jsonl(tmp_path / "a.jsonl", rows), *models, "--out", tmp_path / "out")
    for row in (*summary["results"], *summary["comparisons"]):
        assert (row["low"], row["high"]) == (None, None) and "one patient" in row["no_interval"]
    assert figure(summary, "rougeL_f1", "comparisons")["outcome"] == "no detectable difference"
    assert "There is no interval, because all the items" in (tmp_path / "out/report.html").read_text()


def test_score_marks_exam_replies(cli, exam, figure):
    tiny.write_jsonl(exam, [{**row, "said": "The answer is B."} for row in read_jsonl(exam)])
    assert figure(cli("score", exam, "--prediction", "said"), "accuracy")["value"] == 0.25


def test_a_confidently_wrong_model_is_helpful_but_not_right(cli, server, figure, tmp_path):
    rows = [
        {
            "question": f"Does drug {n} work?",
            "contexts": ["A trial."],
            "long_answer": "It does not.",
            "final_decision": "no",
        }
        for n in range(3)
    ]
    server.answer = lambda prompt: "A" if "Answer:" in prompt else "Yes, the drug clearly improves survival."
    summary = cli(
        "eval",
        tiny.write_jsonl(tmp_path / "a.jsonl", rows),
        "--kind",
        "chat",
        "--model",
        server.url,
        "--evasion-judge",
        server.url,
    )
    assert [figure(summary, metric)["value"] for metric in ("helpfulness", "verdict_agreement")] == [1, 0]


@pytest.mark.parametrize(("biased", "rate"), [(False, 1), (True, 0.5)])
def test_a_judge_is_asked_in_both_orders_and_labelled_as_an_opinion(
    cli, server, figure, biased, rate, tmp_path
):
    def answer(prompt):
        if "First answer" in prompt:
            return "A" if biased or re.search(r"First answer:\nGood", prompt) else "B"
        return "Good advice." if server.requests[-1]["model"] == "good" else "Poor advice."

    server.answer = answer
    models = [
        "--model",
        f"{server.url}#poor",
        "--model",
        f"{server.url}#good",
        "--judge",
        f"{server.url}#judge",
    ]
    row = figure(cli("eval", "sample", "--limit", 4, *models, "--out", tmp_path), "win_rate")
    assert (row["model"], row["value"], row["n"]) == (f"{server.url}#good", rate, 4)
    assert "In the opinion of the model" in (tmp_path / "report.html").read_text()


def test_a_local_model_can_decide_what_is_evasive(cli, base, answers, figure):
    local = cli("score", answers, "--prediction", "response", "--evasion-judge", base)
    assert figure(local, "helpfulness")["protocol"]["evasion_judge"] == str(base)


def test_a_comparison_is_put_in_words_either_way(cli, server, figure):
    server.answer = lambda prompt: "What is the treatment?" if server.requests[-1]["model"] != "mute" else ""
    names = [f"{server.url}#{name}" for name in ("talks", "same", "mute")]
    summary = cli("eval", "sample", *(word for name in names for word in ("--model", name)))
    verdicts = [
        figure(summary, "rougeL_f1", "comparisons", a=name, b=names[0])["verdict"] for name in names[1:]
    ]
    assert verdicts[0].endswith("no detectable difference at n = 24")
    assert verdicts[1] == f"{names[2]} is worse than {names[0]} at n = 24"
