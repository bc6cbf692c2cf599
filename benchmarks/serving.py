"""Tokens per second from `preceptor serve` in int8, beside `llama-server` in Q8_0, through the openai client.

    PRECEPTOR_DATA=FOLDER python benchmarks/serving.py [WORK ...] [--model MODEL]

`llama-server` must be on the PATH, and built for this CPU. Both decode greedily, and each clock runs from the
first request to the last answer, so it includes reading the prompts. Loading is left out.
"""

import argparse
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
import openai
from replies import public_data, rows_of

import preceptor

TOPICS = ("asthma", "gout", "migraine", "anaemia", "eczema", "angina", "shingles", "diabetes")
FIELDS = {"complaint": {"type": "string"}, "patient_said": {"type": "string"}, "urgent": {"type": "boolean"}}
SCHEMA = {"type": "object", "properties": FIELDS, "required": list(FIELDS), "additionalProperties": False}
SLOTS = 16


@dataclass(frozen=True)
class Work:
    prompts: list[str]
    clients: int = 1
    tokens: int = 96
    is_json: bool = False


def kinds_of_work(count: int, rows: int) -> dict[str, Work]:
    visits = [row["dialogue"] for row in rows_of(public_data() / "mts_dialog" / "MTS-Dialog-TrainingSet.csv")]
    visits = [visit for visit in visits if 400 < len(visit) < 1200]
    explain = [f"Explain {topic} to a patient, in detail." for topic in TOPICS]
    notes = [f"{visit}\n\nWrite the clinical note of this visit." for visit in visits]
    forms = [f"{visit}\n\nGive as JSON: {', '.join(FIELDS)}." for visit in visits[count:]]
    questions = [row["question"] for row in rows_of(public_data() / "medmcqa" / "cardio_slice_cop1.csv")]
    return {
        "text": Work(explain[:count]),
        "notes": Work(notes[:count]),
        "json": Work(forms[:count], is_json=True),
        "eight": Work([f"{each} Use plain words." for each in explain], clients=8),
        "sheet": Work(questions[:rows], clients=SLOTS, tokens=48),
    }


@contextmanager
def running(command: list[str]) -> Iterator[openai.OpenAI]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url, quiet = f"http://127.0.0.1:{port}/v1", subprocess.DEVNULL
    with subprocess.Popen([*command, "--port", str(port)], stdout=quiet, stderr=quiet) as server:
        try:
            while not is_ready(url):
                if server.poll() is not None:
                    sys.exit(f"This did not start: {' '.join(command)}")
                time.sleep(0.2)
            yield openai.OpenAI(base_url=url, api_key="none", http_client=httpx.Client(trust_env=False))
        finally:
            server.terminate()


def is_ready(url: str) -> bool:
    try:
        return httpx.get(f"{url}/models", trust_env=False).is_success
    except httpx.TransportError:
        return False


def rate(client: openai.OpenAI, work: Work) -> float:
    model = client.models.list().data[0].id
    form = {"type": "json_schema", "json_schema": {"name": "visit", "schema": SCHEMA}}

    def ask(prompt: str) -> int:
        reply = client.chat.completions.create(
            model=model,
            messages=[{"role": "user", "content": prompt}],
            max_tokens=work.tokens,
            temperature=0,
            response_format=form if work.is_json else openai.omit,
            timeout=600,
        )
        return reply.usage.completion_tokens

    started = time.perf_counter()
    with ThreadPoolExecutor(work.clients) as pool:
        return sum(pool.map(ask, work.prompts)) / (time.perf_counter() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", nargs="*", help="Any of text, notes, json, eight and sheet. Default: all.")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-360M-Instruct")
    parser.add_argument("--precision", default="int8")
    parser.add_argument("--requests", type=int, default=4, help="from one client")
    parser.add_argument("--rows", type=int, default=500, help="of the sheet")
    parser.add_argument("--gguf", type=Path, help="an earlier export of the model in q8_0")
    options = parser.parse_args()
    kinds = kinds_of_work(options.requests, options.rows)
    with tempfile.TemporaryDirectory() as scratch:
        if not options.gguf:
            settings = preceptor.ExportSettings(gguf="q8_0", dtype="bfloat16")
            preceptor.export(options.model, Path(scratch, "export"), settings)
        gguf, threads = options.gguf or Path(scratch, "export", "model.gguf"), str(os.cpu_count())
        commands = {
            "Preceptor": [sys.executable, "-m", "preceptor", "serve", options.model],
            "llama-server": [
                "llama-server",
                "-m",
                str(gguf),
                "-t",
                threads,
                "-np",
                str(SLOTS),
                "-c",
                "16384",
            ],
        }
        commands["Preceptor"] += ["--precision", options.precision]
        rates: dict[str, dict[str, float]] = {}
        for server, command in commands.items():
            with running(command) as client:
                rate(client, Work(["Say hello."], tokens=4))
                for name in options.work or kinds:
                    rates.setdefault(name, {})[server] = rate(client, kinds[name])
    for name, own in rates.items():
        ratio = own["Preceptor"] / own["llama-server"]
        print(f"{name}: {json.dumps({server: round(each, 1) for server, each in own.items()})}, {ratio:.2f}x")


if __name__ == "__main__":
    main()
