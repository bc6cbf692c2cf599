import random

import pytest

from preceptor.files import read_jsonl


@pytest.fixture
def prose():
    """Texts of ordinary words that have nothing in common."""

    def make(seed, words=120):
        draw = random.Random(seed)
        return " ".join("".join(draw.choices("bcdfgkpstvz", k=6)) for _ in range(words)) + "."

    return make


@pytest.fixture
def curate(cli, tmp_path):
    """Runs the command, and adds the rows that it kept and dropped to its summary."""

    def run(*arguments, out="corpus", code=0):
        summary = cli("curate", *arguments, "--out", tmp_path / out, code=code)
        for name, folder in (("kept", "data"), ("dropped", "rejects")):
            files = sorted((tmp_path / out / folder).rglob("*.jsonl"))
            summary[name] = [row for file in files for row in read_jsonl(file)]
        return summary

    return run
