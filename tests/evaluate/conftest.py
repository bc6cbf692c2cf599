import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import tiny

from preceptor import remote


@pytest.fixture
def exam(tmp_path):
    rows = [
        {
            "question": f"Which drug suits case {n}{' of bleeding' * n}?",
            "options": ["aspirin", "heparin", "warfarin", "heparin" if n == 3 else "water"],
            "answer": n % 4,
            "subject": "blood" if n < 5 else "heart",
        }
        for n in range(8)
    ]
    return tiny.write_jsonl(tmp_path / "exam.jsonl", rows)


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
    monkeypatch.setattr(remote, "FIRST_PAUSE_SECONDS", 0.001)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.models, server.requests, server.answer = ["only"], [], lambda prompt: "A"
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def figure():
    def find(summary, metric, section="results", **wanted):
        (row,) = [
            row for row in summary[section] if row["metric"] == metric and wanted.items() <= row.items()
        ]
        return row

    return find
