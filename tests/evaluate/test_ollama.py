"""A real OpenAI-compatible server, started on loopback with a tiny model of our own."""

import pytest

from preceptor import ExportSettings, export
from preceptor.core.files import read_jsonl


@pytest.fixture(scope="module")
def ollama(ollama_server, base, tmp_path_factory):
    export(base, tmp_path_factory.mktemp("exported"), ExportSettings(ollama="tiny"))
    return f"{ollama_server}/v1#tiny:latest"


@pytest.mark.parametrize("style", ["default", "lm-eval"])
def test_every_question_gets_a_reply(cli, ollama, exam, figure, style, tmp_path):
    summary = cli(
        "eval", exam, "--model", ollama, "--style", style, "--max-new-tokens", 4, "--out", tmp_path / "out"
    )
    accuracy, items = figure(summary, "accuracy"), read_jsonl(tmp_path / "out/items.jsonl")
    assert (accuracy["n"], accuracy["protocol"]["served_model"]) == (8, "tiny:latest")
    assert any(item["reply"] and item["ending"] == "cut off" for item in items)


def test_a_model_that_the_server_lacks_is_a_mistake(cli, ollama, exam):
    assert "not found" in cli("eval", exam, "--model", f"{ollama}-other", code=2)["error"]
