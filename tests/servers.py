"""Servers of our own on loopback, for the tests that need a real connection."""

import json
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from unittest.mock import patch

import httpx
import pytest
import uvicorn


@contextmanager
def running(ready):
    """Runs what `serve_model`, `serve_study` or `serve_ui` returned, in a thread."""
    made, server = [], uvicorn.Server
    with patch("uvicorn.Server", lambda config: made.append(server(config)) or made[0]):
        thread = threading.Thread(target=ready.run, daemon=True)
        thread.start()
        while thread.is_alive() and not (made and made[0].started):
            time.sleep(0.01)
    try:
        yield ready.summary
    finally:
        made[0].should_exit = True
        thread.join(20)


@contextmanager
def process(*arguments, port=0):
    """The real command on a free port, and the one object that it prints."""
    command = [sys.executable, "-m", "preceptor", *map(str, arguments), "--port", str(port), "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as started:
        try:
            yield started, json.loads(started.stdout.readline())
        finally:
            started.kill()


@contextmanager
def llama_cpp(model, *options):
    """llama.cpp's server on a GGUF file, with an exact cache, and a client for it."""
    if not shutil.which("llama-server"):
        pytest.skip("llama.cpp is not installed")
    port = free_port()
    exact = ["--cache-type-k", "f32", "--cache-type-v", "f32", "--flash-attn", "off"]
    command = [
        "llama-server",
        "--offline",
        "--model",
        model,
        "--port",
        port,
        "--threads",
        1,
        *exact,
        *options,
    ]
    with (
        model.with_suffix(".log").open("w") as log,
        subprocess.Popen(list(map(str, command)), stdout=log, stderr=log) as server,
        client(base_url=f"http://127.0.0.1:{port}") as connection,
    ):
        try:
            wait_for(f"http://127.0.0.1:{port}/health", server)
            yield connection
        finally:
            server.kill()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def wait_for(url, server):
    deadline = time.monotonic() + 60
    with client() as connection:
        while server.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                if connection.get(url).is_success:
                    return
            time.sleep(0.02)
    pytest.fail(f"{server.args[0]} did not start")


def client(**options):
    return httpx.Client(trust_env=False, timeout=60, **options)
