"""A real OpenAI-compatible server, started on loopback with a tiny model of our own."""

import os
import shutil
import socket
import subprocess
import time

import httpx
import pytest

from preceptor.files import read_jsonl

pytestmark = pytest.mark.skipif(not shutil.which("ollama"), reason="ollama is not installed")


@pytest.fixture(scope="module")
def ollama(base, tmp_path_factory):
    home = tmp_path_factory.mktemp("ollama")
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "OLLAMA_HOST": address,
        "OLLAMA_NO_CLOUD": "1",
    }
    shutil.copytree(base, home / "model")
    (home / "Modelfile").write_text("FROM ./model\n")
    with (
        (home / "log").open("w") as log,
        subprocess.Popen(["ollama", "serve"], env=environment, stdout=log, stderr=log) as server,
    ):
        try:
            for _ in range(300):
                try:
                    httpx.get(f"http://{address}", trust_env=False)
                    break
                except httpx.ConnectError:
                    time.sleep(0.1)
            subprocess.run(["ollama", "create", "tiny"], cwd=home, env=environment, check=True, timeout=120)
            yield f"http://{address}/v1"
        finally:
            server.terminate()


@pytest.mark.parametrize("style", ["default", "lm-eval"])
def test_every_question_gets_a_reply(cli, ollama, exam, figure, style, tmp_path):
    summary = cli(
        "eval", exam, "--model", ollama, "--style", style, "--max-new-tokens", 4, "--out", tmp_path / "out"
    )
    accuracy, items = figure(summary, "accuracy"), read_jsonl(tmp_path / "out/items.jsonl")
    assert (accuracy["n"], accuracy["protocol"]["served_model"]) == (8, "tiny:latest")
    assert any(item["reply"] and item["ending"] == "cut off" for item in items)


def test_a_model_that_the_server_lacks_is_a_mistake(cli, ollama, exam):
    assert "not found" in cli("eval", exam, "--model", f"{ollama}#other", code=2)["error"]
