import threading
import time

import pytest
import tiny

from preceptor.core.files import read_jsonl
from preceptor.model import remote


def test_passing_failures_are_retried(cli, server, exam, figure):
    failures = iter([(429, {}), (503, {}), (500, {})])
    server.answer = lambda prompt: next(failures, "A")
    assert figure(cli("eval", exam, "--model", server.url), "accuracy")["unparsed"] == 0
    assert len(server.requests) == 8 + 3


def test_a_lasting_failure_stops_without_a_score_and_the_next_try_asks_only_the_rest(
    cli, server, exam, figure, tmp_path
):
    command = ["eval", exam, "--model", server.url, "--concurrency", 1, "--out", tmp_path / "out"]
    server.answer = lambda prompt: "A" if len(server.requests) <= 5 else (503, {})
    assert f"failed {remote.ATTEMPTS} times" in cli(*command, code=1)["error"]
    time.sleep(0.1)
    server.requests, server.answer = [], lambda prompt: "B"
    cli(*command)
    assert len(server.requests) == 3
    assert [item["prediction"] for item in read_jsonl(tmp_path / "out/items.jsonl")] == [0] * 5 + [1] * 3


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_silent_server_times_out(cli, server, exam):
    server.answer = lambda prompt: time.sleep(0.2) or "A"
    assert (
        "timed out"
        in cli("eval", exam, "--model", server.url, "--timeout", 0.02, "--limit", 1, code=1)["error"]
    )


def test_requests_run_side_by_side(cli, server, exam, figure):
    four_at_once = threading.Barrier(4, timeout=10)
    server.answer = lambda prompt: "ABCD"[four_at_once.wait()]
    assert figure(cli("eval", exam, "--model", server.url, "--concurrency", 4), "accuracy")["unparsed"] == 0


def test_keys_are_sent_and_never_stored(cli, server, exam, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-another-service")
    monkeypatch.setenv("PRECEPTOR_API_KEY", "of-our-own-server")
    monkeypatch.setenv("PRECEPTOR_KEY_API_OPENAI_COM", "of-another-server")
    cli("eval", exam, "--model", server.url)
    assert server.requests[-1]["key"] is None
    monkeypatch.setenv(variable := f"PRECEPTOR_KEY_127_0_0_1_{server.server_port}", "hush-header")
    summary = cli("eval", exam, "--model", f"{server.url}?key=hush-query", "--out", tmp_path / "out")
    assert server.requests[-1]["key"] == "Bearer hush-header"
    assert "hush" not in str(summary) + "".join(path.read_text() for path in (tmp_path / "out").iterdir())
    server.answer = lambda prompt: (401, {"error": "hush-header is wrong"})
    error = cli("eval", exam, "--model", server.url, code=2)["error"]
    assert variable in error
    assert "hush" not in error


def test_a_prompt_too_long_for_the_server_is_counted(cli, server, exam, figure):
    server.answer = lambda prompt: (400, {"error": "exceeds the context size"}) if "case 7" in prompt else "A"
    assert figure(cli("eval", exam, "--model", server.url), "accuracy")["prompt_too_long"] == 1


def test_mistakes_about_the_server_are_named(cli, server, exam):
    assert "likelihood" in cli("eval", exam, "--model", server.url, "--method", "likelihood", code=2)["error"]
    server.answer = lambda prompt: (200, {"choices": []})
    assert "no answer" in cli("eval", exam, "--model", server.url, code=1)["error"]
    server.models = ["one", "two"]
    assert "#NAME" in cli("eval", exam, "--model", server.url, code=2)["error"]


def test_beside_a_url_a_local_model_writes_its_replies_too(cli, server, base, exam):
    summary = cli("eval", exam, "--model", server.url, "--model", base, "--max-new-tokens", 3)
    assert {row["protocol"]["method"] for row in summary["results"]} == {"generate"}


def refusal(message, param, code):
    return 400, {"error": {"message": message, "type": "invalid_request_error", "param": param, "code": code}}


def ended(text, reason):
    return 200, {"choices": [{"message": {"content": text}, "finish_reason": reason}]}


def test_a_reasoning_model_that_refuses_old_options_is_asked_in_its_own_way(cli, server, exam, figure):
    def answer(prompt):
        body = server.requests[-1]
        if "max_tokens" in body:
            said = "Unsupported parameter: 'max_tokens' is not supported. Use 'max_completion_tokens'."
            return refusal(said, "max_tokens", "unsupported_parameter")
        if "temperature" in body:
            return refusal(
                "Unsupported value: 'temperature' does not support 0.", "temperature", "unsupported_value"
            )
        return "A" if body["max_completion_tokens"] > 1000 else ended("", "length")

    server.answer = answer
    accuracy = figure(cli("eval", exam, "--model", server.url, "--concurrency", 1), "accuracy")
    assert (accuracy["unparsed"], accuracy["protocol"]["temperature"]) == (0, "the server's")
    assert len(server.requests) == 8 + 3
    limited = cli("eval", exam, "--model", server.url, "--concurrency", 1, "--max-new-tokens", 5)
    assert figure(limited, "accuracy")["cut_off"] == 8


def test_a_refusal_that_no_other_option_mends_still_stops(cli, server, exam):
    server.answer = lambda prompt: refusal("max_tokens, temperature and seed are not supported.", None, None)
    assert "refused the request" in cli("eval", exam, "--model", server.url, code=2)["error"]


@pytest.mark.parametrize(
    "filtered",
    [refusal("The prompt was filtered.", "prompt", "content_filter"), ended("Take", "content_filter")],
)
def test_a_filtered_item_is_counted_and_is_no_answer(cli, server, base, exam, figure, filtered, tmp_path):
    chats = tiny.write_jsonl(tmp_path / "chats.jsonl", [each.to_json() for each in tiny.chats(8).records])
    server.answer = lambda prompt: (
        filtered if "7" in prompt else "A" if "case" in prompt else "Take 5 mg with water."
    )
    models = ["--model", base, "--model", server.url, "--max-new-tokens", 3]
    summary = cli("eval", exam, chats, *models, "--out", tmp_path / "out")
    for metric in ("accuracy", "degenerate"):
        assert figure(summary, metric, model=str(base))["n"] == 8
        assert (
            figure(summary, metric, model=server.url)["n"] == figure(summary, metric, "comparisons")["n"] == 7
        )
    assert figure(summary, "degenerate", model=server.url)["value"] == 0
    assert [each["counts"].get("filtered") for each in summary["details"]] == [None, None, 1, 1]
    assert figure(summary, "accuracy", model=server.url)["unparsed"] == 0
    assert "content filter" in (tmp_path / "out/report.html").read_text()
    written = cli("generate", chats, "--model", server.url, "--out", tmp_path / "answers.jsonl")
    assert (written["rows"], written["skipped"]) == (7, {"filtered": 1})
