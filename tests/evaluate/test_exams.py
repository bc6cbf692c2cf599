import math
import re

import pytest
import tiny

from preceptor.core.files import Journal, read_jsonl
from preceptor.data.exam_prompts import ExamPrompt
from preceptor.data.load import load_data
from preceptor.model.packing import Span


def case(prompt):
    return int(re.findall(r"case (\d)", prompt)[-1])


def test_likelihood_picks_what_the_plain_pass_finds_likeliest(cli, base, exam, figure, tmp_path):
    summary = cli("eval", exam, "--model", base, "--out", tmp_path / "out")
    items, plain, renderer = (
        read_jsonl(tmp_path / "out/items.jsonl"),
        tiny.plain_network(base),
        tiny.load(base).renderer,
    )
    for item, question in zip(items, load_data(exam).records, strict=True):
        spans = renderer.spans(ExamPrompt().render(question), "ABCD", ended=False)
        expected = [tiny.plain_log_prob(plain, span).item() for span in spans]
        assert item["log_probs"] == pytest.approx(expected, abs=1e-4)
        assert (item["id"], item["prediction"]) == (question.id, expected.index(max(expected)))
    accuracy, (detail,) = figure(summary, "accuracy"), summary["details"]
    assert (accuracy["value"], accuracy["n"], accuracy["repeated_options"]) == (
        sum(item["correct"] for item in items) / 8,
        8,
        1,
    )
    assert [
        figure(summary, "accuracy", "baselines", model=name)["value"] for name in ("chance", "majority class")
    ] == [0.25] * 2
    assert [sum(row) for row in detail["confusion"]] == [2] * 4
    assert {subject: row["n"] for subject, row in detail["subjects"].items()} == {"blood": 5, "heart": 3}
    assert sum(each["n"] for each in detail["calibration"]) == 8


def test_an_unreadable_reply_is_counted_kept_and_wrong(cli, server, exam, figure, tmp_path):
    replies = ["Answer: A", "Answer: A", "Aspirin is unsafe", ""]
    tiny.write_jsonl(exam, read_jsonl(exam)[:4])
    server.answer = lambda prompt: replies[case(prompt)]
    accuracy = figure(cli("eval", exam, "--model", server.url, "--out", tmp_path / "out"), "accuracy")
    assert (accuracy["value"], accuracy["n"], accuracy["unparsed"]) == (0.25, 4, 2)
    assert [item["reply"] for item in read_jsonl(tmp_path / "out/items.jsonl")] == replies


@pytest.mark.parametrize(
    ("keys", "replies", "is_habit"),
    [("AABC", "AAAA", True), ("AABC", "DDDD", True), ("AABC", "ABCD", False), ("AAAA", "AAAA", False)],
)
def test_nearly_always_giving_one_answer_is_pointed_out(cli, tmp_path, keys, replies, is_habit):
    rows = "".join(f"case {n},w,x,y,z,{keys[n % 4]},{replies[n % 4]}\n" for n in range(40))
    (tmp_path / "sat.csv").write_text("question,A,B,C,D,answer,reply\n" + rows)
    cli("score", tmp_path / "sat.csv", "--prediction", "reply", "--out", tmp_path / "out")
    assert (f"answers {replies[0]} to 100%" in (tmp_path / "out/report.html").read_text()) == is_habit


def test_results_record_their_protocol_and_a_comparison_names_the_mismatch(cli, base, exam, figure, tmp_path):
    common = ["eval", exam, "--model", base, "--limit", 3]
    for method in ("likelihood", "generate"):
        protocol = figure(cli(*common, "--method", method, "--out", tmp_path / method), "accuracy")[
            "protocol"
        ]
        assert (protocol["method"], protocol["shots"], protocol["split"]) == (method, 0, None)
        assert "{question}" in protocol["prompt"]
        assert protocol["chat_template"]
    compared = cli("compare", tmp_path / "likelihood", tmp_path / "generate", "--out", tmp_path / "both")
    assert "method" in figure(compared, "accuracy", "comparisons")["mismatch"]
    assert "differ in protocol (method" in (tmp_path / "both/report.html").read_text()
    cli(*common, "--seed", 1, "--out", tmp_path / "other")
    fewer = cli("compare", tmp_path / "likelihood", tmp_path / "other")
    assert fewer["comparisons"][0]["n"] == 1 and fewer["details"][0]["skipped"]["not in every evaluation"] > 0


def test_rotation_tells_position_from_knowledge(cli, server, exam, figure):
    tiny.write_jsonl(exam, [{**row, "answer": 0} for row in read_jsonl(exam)])
    metrics = ("accuracy", "accuracy_rotated", "accuracy_every_rotation", "position_effect")
    always_a = cli("eval", exam, "--model", server.url, "--rotate")
    server.answer = lambda prompt: re.search(r"(\w)\. aspirin", prompt)[1]
    knows = cli("eval", exam, "--model", server.url, "--rotate")
    assert [figure(always_a, metric)["value"] for metric in metrics] == [1, 0.25, 0, 0.75]
    assert [figure(knows, metric)["value"] for metric in metrics] == [1, 1, 1, 0]
    assert always_a["details"][0]["picks_by_position"] == [1, 0, 0, 0]


def test_worked_examples_are_fixed_and_never_test_questions(cli, server, exam, tmp_path):
    others = [{"question": f"Example {n}?", "options": ["x", "y"], "answer": 1} for n in range(3)]
    pool = tiny.write_jsonl(tmp_path / "pool.jsonl", read_jsonl(exam) + others)
    cli("eval", exam, "--model", server.url, "--shots", 2, "--examples", pool)
    (shown,) = {tuple(turn["content"] for turn in request["messages"][:-1]) for request in server.requests}
    assert all("Example" in asked for asked in shown[::2])
    assert shown[1::2] == ("B", "B")
    assert (
        "only 3"
        in cli("eval", exam, "--model", server.url, "--shots", 4, "--examples", pool, code=2)["error"]
    )
    assert "--examples" in cli("eval", exam, "--model", server.url, "--shots", 1, code=2)["error"]


def test_reasoning_and_a_users_own_prompt(cli, server, exam, figure):
    server.answer = lambda prompt: f"<think>Answer: A</think>So.\nAnswer: {'ABCD'[case(prompt) % 4]}"
    assert figure(cli("eval", exam, "--model", server.url, "--reasoning"), "accuracy")["value"] == 1
    assert "step by step" in server.requests[-1]["messages"][0]["content"]
    cli("eval", exam, "--model", server.url, "--template", "{subject} {x}: {question}\n{options}")
    assert re.match(r"\w+ \{x\}: Which drug.*\nA\. aspirin\n", server.requests[-1]["messages"][0]["content"])
    assert (
        "{options}" in cli("eval", exam, "--model", server.url, "--template", "{question}", code=2)["error"]
    )


def test_tuning_on_an_exam_teaches_it_and_every_later_run_is_charged_with_it(
    cli, base, exam, figure, tmp_path
):
    half = tiny.write_jsonl(tmp_path / "half.jsonl", read_jsonl(exam)[:4])
    cli(
        "sft",
        half,
        "--model",
        base,
        "--out",
        tmp_path / "parent",
        "--max-steps",
        80,
        "--lr",
        0.01,
        "--validation",
        0,
    )
    cli(
        "sft",
        "sample",
        "--model",
        tmp_path / "parent",
        "--out",
        tmp_path / "child",
        "--max-steps",
        1,
        "--lr",
        1e-6,
    )
    (tmp_path / "parent").rename(tmp_path / "gone")
    child = str(tmp_path / "child")
    summary = cli("eval", exam, "--model", base, "--model", child, "--out", tmp_path / "out")
    items = read_jsonl(tmp_path / "out/items.jsonl")[8:]
    assert [item["seen"] for item in items] == [True] * 4 + [False] * 4
    assert all(item["correct"] for item in items[:4])
    assert [figure(summary, "accuracy", model=model)["seen"] for model in (str(base), child)] == [0, 4]
    unseen = figure(summary, "accuracy_unseen")
    assert (unseen["n"], unseen["value"]) == (4, sum(item["correct"] for item in items[4:]) / 4)
    assert figure(summary, "accuracy_unseen", "comparisons")["n"] == 4


def test_an_interrupted_evaluation_resumes_to_the_same_result(cli, base, exam, tmp_path, monkeypatch):
    straight = cli("eval", exam, "--model", base)
    add, added = Journal.add, []

    def interrupting(self, index, result):
        add(self, index, result)
        added.append(index)
        if len(added) == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(Journal, "add", interrupting)
    cli("eval", exam, "--model", base, "--out", tmp_path / "out", code=130)
    resumed = cli("eval", exam, "--model", base, "--out", tmp_path / "out")
    assert sorted(added) == list(range(8))
    assert [row["value"] for row in resumed["results"]] == pytest.approx(
        [row["value"] for row in straight["results"]], abs=1e-5
    )


def test_a_prompt_past_the_context_is_counted(cli, base, exam, figure):
    tiny.write_jsonl(
        exam, [{**row, "context": "~" * 1100 * (n == 0)} for n, row in enumerate(read_jsonl(exam))]
    )
    assert figure(cli("eval", exam, "--model", base), "accuracy")["truncated"] == 1


def test_perplexity_scores_every_token_once(cli, base, figure, tmp_path):
    renderer, plain = tiny.load(base).renderer, tiny.plain_network(base)
    (tmp_path / "short.txt").write_text("Take 5 mg with water.")
    tokens = renderer.document("Take 5 mg with water.")
    expected = math.exp(-tiny.plain_log_prob(plain, Span(tokens[:1], tokens[1:])).item() / (len(tokens) - 1))
    assert figure(cli("eval", tmp_path / "short.txt", "--model", base), "perplexity")[
        "value"
    ] == pytest.approx(expected, rel=1e-4)

    long = " ".join(f"Dose {n} mg." for n in range(700))
    (tmp_path / "long.txt").write_text(long)
    cli("eval", tmp_path / "long.txt", "--model", base, "--out", tmp_path / "out")
    items = read_jsonl(tmp_path / "out/items.jsonl")
    assert sum(item["bytes"] for item in items) == len(long)
    assert sum(item["tokens"] for item in items) == len(renderer.document(long)) - 1
