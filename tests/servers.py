"""Servers of our own on loopback, for the tests that need a real connection."""

import json
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from unittest.mock import patch

import httpx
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
def process(*arguments):
    """The real command on a free port, and the one object that it prints."""
    command = [sys.executable, "-m", "preceptor", *map(str, arguments), "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as started:
        try:
            yield started, json.loads(started.stdout.readline())
        finally:
            started.kill()


def client(**options):
    return httpx.Client(trust_env=False, timeout=60, **options)
