"""Times commands beside the first release, as a user runs them. It needs a clone with its history.

    PRECEPTOR_DATA=FOLDER python benchmarks/released.py [WORK ...]

Training is timed by its own summary, which leaves out loading. The others are timed from the start of the
process, and the best of a few tries counts.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import httpx
from replies import public_data
from training import examples

from preceptor.core.files import write_jsonl

RELEASE, ROOT = "0484b46", Path(__file__).parent.parent
EXAMPLES, ABSTRACTS, TRIES = 24, 200, 2
QUESTION = "Is 5 mg of warfarin safe?"


class Version:
    def __init__(self, source: Path, model: str, scratch: Path) -> None:
        self.model, self.scratch = model, scratch
        self._environment = {**os.environ, "PYTHONPATH": os.pathsep.join([str(source), *sys.path])}

    def start(self, *arguments: object) -> subprocess.Popen[str]:
        command = [sys.executable, "-m", "preceptor", *map(str, arguments)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        return subprocess.Popen(command, env=self._environment, text=True, **pipes)

    def run(self, *arguments: object, suffix: str = "") -> dict:
        out = Path(tempfile.mkdtemp(dir=self.scratch), f"out{suffix}")
        summary = json.loads(self.start(*arguments, "--out", out, "--json").communicate()[0])
        return sys.exit(summary["error"]) if "error" in summary else summary

    def file(self, rows: list[dict]) -> Path:
        write_jsonl(self.scratch / "data.jsonl", rows)
        return self.scratch / "data.jsonl"


def training(stage: str, version: Version) -> float:
    data = version.file([record.to_json() for record in examples(EXAMPLES, stage).records])
    return version.run(stage, data, "--model", version.model, "--batch-size", 8, "--validation", 0)["seconds"]


def scrub(version: Version) -> float:
    papers = json.loads((public_data() / "corpus/bc5cdr/valid.json").read_bytes())
    data = version.file([{"text": paper["abstract"]} for paper in list(papers.values())[:ABSTRACTS]])
    started = time.perf_counter()
    version.run("curate", data, "--scrub")
    return time.perf_counter() - started


def generate(version: Version) -> float:
    data, started = version.file([{"question": QUESTION}]), time.perf_counter()
    version.run("generate", data, "--model", version.model, "--max-new-tokens", 1, suffix=".jsonl")
    return time.perf_counter() - started


def chat(version: Version) -> float:
    started = time.perf_counter()
    with version.start("chat", version.model, "--max-new-tokens", 1) as process:
        process.stdin.write(f"{QUESTION}\n")
        process.stdin.flush()
        _greeting, answer = process.stdout.readline(), process.stdout.readline()
        if not answer:
            sys.exit("chat ended without an answer")
        return time.perf_counter() - started


def serve(version: Version) -> float:
    started = time.perf_counter()
    with version.start("serve", version.model, "--port", 0, "--json") as process:
        try:
            url = json.loads(process.stdout.readline())["url"]
            body = {"messages": [{"role": "user", "content": QUESTION}], "max_tokens": 1}
            httpx.post(f"{url}/chat/completions", json=body, timeout=60, trust_env=False).raise_for_status()
            return time.perf_counter() - started
        finally:
            process.terminate()


STARTS = {work.__name__: work for work in (chat, generate, serve)}
WORK: dict[str, Callable[[Version], float]] = {
    "sft": partial(training, "sft"),
    "dpo": partial(training, "dpo"),
    "scrub": scrub,
    **STARTS,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", nargs="*", help=f"Any of {', '.join(WORK)}. Default: all.")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        archive = subprocess.run(
            ["git", "archive", RELEASE, "src"], cwd=ROOT, check=True, capture_output=True
        )
        subprocess.run(["tar", "-x", "-C", scratch], input=archive.stdout, check=True)
        versions = [Version(Path(root, "src"), options.model, Path(scratch)) for root in (ROOT, scratch)]
        for name in options.work or WORK:
            tries = TRIES if name in STARTS else 1
            now, then = (min(WORK[name](version) for _ in range(tries)) for version in versions)
            print(f"{name}: {now:.1f} s, against {then:.1f} s: {then / now:.2f}x", flush=True)


if __name__ == "__main__":
    main()
