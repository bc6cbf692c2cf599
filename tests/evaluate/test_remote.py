import threading
import time

import pytest

from preceptor import remote
from preceptor.files import read_jsonl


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
    cli("eval", exam, "--model", server.url)
    assert server.requests[-1]["key"] is None
    monkeypatch.setenv("PRECEPTOR_API_KEY", "hush-header")
    summary = cli("eval", exam, "--model", f"{server.url}?key=hush-query", "--out", tmp_path / "out")
    assert server.requests[-1]["key"] == "Bearer hush-header"
    assert "hush" not in str(summary) + "".join(path.read_text() for path in (tmp_path / "out").iterdir())
    server.answer = lambda prompt: (401, {"error": "hush-header is wrong"})
    error = cli("eval", exam, "--model", server.url, code=2)["error"]
    assert "PRECEPTOR_API_KEY" in error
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
