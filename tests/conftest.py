import gc
import json
import os
import shutil
import socket
import subprocess
import tempfile
import threading
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import servers
from hypothesis import settings

# The equalities in these tests are stated for fp32, and no test may need the network.
os.environ["PRECEPTOR_DEVICE"] = "cpu"
os.environ["HF_HUB_OFFLINE"] = "1"
# Tiny matrices are slower on several threads, and far slower while another test has a core.
os.environ["OMP_NUM_THREADS"] = "1"
# Nor may one pass only because a model happens to have been downloaded on this machine.
EMPTY_HUB = tempfile.TemporaryDirectory()
os.environ["XDG_DATA_HOME"] = os.environ["HF_HOME"] = os.environ["HF_HUB_CACHE"] = EMPTY_HUB.name
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """The folder of a tiny model of any architecture, made once."""
    import tiny

    # Loading a model collects garbage, which would otherwise go through every imported library each time.
    gc.freeze()

    @cache
    def folder(architecture="llama", template=tiny.TEMPLATE, seed=0):
        return tiny.save_model(tmp_path_factory.mktemp(architecture), architecture, template, seed)

    yield folder
    gc.unfreeze()


@pytest.fixture(scope="session")
def base(models):
    return models()


@pytest.fixture
def two_threads(models):
    import torch

    torch.set_num_threads(2)
    yield
    torch.set_num_threads(1)


@pytest.fixture
def no_network(monkeypatch):
    def refuse(*arguments, **_):
        pytest.fail(f"a connection was attempted: {arguments}")

    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr(socket, "getaddrinfo", refuse)


@pytest.fixture(scope="session")
def encoders(tmp_path_factory, models):
    """Folders of a tiny entailment model, embedding model and name model."""
    import tiny

    return {head: tiny.save_encoder(tmp_path_factory.mktemp(head), head) for head in tiny.HEADS}


@pytest.fixture(autouse=True)
def _nothing_of_this_machine(request, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
    if "real_data" not in request.fixturenames:
        monkeypatch.delenv("PRECEPTOR_DATA", raising=False)


@pytest.fixture(autouse=True)
def _short_answers(monkeypatch):
    """A random model never stops, so each of its answers takes the whole allowance."""
    monkeypatch.setattr("preceptor.core.replies.LEAST_ALLOWANCE", 24)


@pytest.fixture
def real_data():
    folder = os.environ.get("PRECEPTOR_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("PRECEPTOR_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture
def cli(capsys):
    """Runs a command with --json, checks its exit code, and returns the one object that it printed."""
    from preceptor.cli.main import main

    def run(*arguments, code=0):
        capsys.readouterr()
        actual = main([*map(str, arguments), "--json"])
        printed = capsys.readouterr().out
        assert actual == code, printed
        return json.loads(printed)

    return run


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send(200, {"data": [{"id": name} for name in self.server.models]})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append({**body, "key": self.headers["Authorization"]})
        reply = self.server.answer(body.get("prompt") or body["messages"][-1]["content"])
        if isinstance(reply, str):
            reply = (
                200,
                {"choices": [{"text": reply, "message": {"content": reply}, "finish_reason": "stop"}]},
            )
        self.send(*reply)

    def send(self, status, body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    """An OpenAI-compatible server on loopback. `answer` maps a prompt to a reply, or to (status, body)."""
    monkeypatch.setattr("preceptor.model.remote.FIRST_PAUSE_SECONDS", 0.001)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.models, server.requests, server.answer = ["only"], [], lambda prompt: "A"
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def scripted_judge(base, monkeypatch):
    """The flags for a triage judge that knows a few words."""
    import scripted

    monkeypatch.setattr("preceptor.triage.judge.Judge.chances", scripted.chances)
    return ["--judge", str(base)]


@pytest.fixture
def figure():
    def find(summary, metric, section="results", **wanted):
        (row,) = [
            row for row in summary[section] if row["metric"] == metric and wanted.items() <= row.items()
        ]
        return row

    return find


@pytest.fixture
def study(cli, tmp_path):
    """Makes a study of two files of answers, in which SECRET_ONE's are the longer."""

    def create(questions=10, text="Is {n} mg safe?"):
        asked = [text.format(n=n) for n in range(questions)]
        files = {
            "questions": [{"question": each} for each in asked],
            "SECRET_ONE": [
                {"question": each, "answer": f"Yes, with food. {each}"} for each in reversed(asked)
            ],
            "SECRET_TWO": [{"question": each.upper(), "reply": "No."} for each in asked],
        }
        for name, rows in files.items():
            (tmp_path / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        arms = [f"--arm={tmp_path / name}.jsonl" for name in list(files)[1:]]
        cli("study", "create", tmp_path / "questions.jsonl", *arms, "--out", tmp_path / "study")
        return tmp_path / "study"

    return create


@pytest.fixture(scope="session")
def ollama_server(tmp_path_factory):
    """An Ollama of our own, with an empty home, which the `ollama` command then talks to."""
    if not shutil.which("ollama"):
        pytest.skip("ollama is not installed")
    home = tmp_path_factory.mktemp("ollama")
    address = f"127.0.0.1:{servers.free_port()}"
    own = {"OLLAMA_HOST": address, "OLLAMA_NO_CLOUD": "1", "OLLAMA_MODELS": str(home / "models")}
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), **own}
    with (
        (home / "log").open("w") as log,
        subprocess.Popen(["ollama", "serve"], env=environment, stdout=log, stderr=log) as server,
        pytest.MonkeyPatch.context() as patched,
    ):
        for name, value in own.items():
            patched.setenv(name, value)
        try:
            servers.wait_for(f"http://{address}", server)
            yield f"http://{address}"
        finally:
            server.terminate()


@pytest.fixture(params=["mkl", "onednn"])
def each_matmul_library(request, monkeypatch):
    """Tiny models would never reach oneDNN, and neither would most CPUs."""
    import torch

    from preceptor.model import matmul

    if request.param == "onednn" and not torch.backends.mkldnn.is_available():
        pytest.skip("this build of torch has no oneDNN")
    monkeypatch.setattr(matmul, "prefers_onednn", lambda: request.param == "onednn")
    monkeypatch.setattr(matmul, "LEAST_MULTIPLICATIONS", 1)


@pytest.fixture
def curate(cli, tmp_path):
    """Runs the command, and adds the rows that it kept and dropped to its summary."""
    from preceptor.core.files import read_jsonl

    def run(*arguments, out="corpus", code=0):
        summary = cli("curate", *arguments, "--out", tmp_path / out, code=code)
        for name, folder in (("kept", "data"), ("dropped", "rejects")):
            files = sorted((tmp_path / out / folder).rglob("*.jsonl"))
            summary[name] = [row for file in files for row in read_jsonl(file)]
        return summary

    return run
