import re
import zlib

import numpy as np
import pytest
import tiny

from preceptor.core.text import words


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


@pytest.fixture
def shared_words(monkeypatch, encoders):
    """Flags for an embedding model under which texts are as alike as their words, unlike a tiny one."""

    def embeddings(source, texts):
        for index, text in enumerate(texts):
            vector = np.full(4096, 1e-6)
            vector[[zlib.crc32(word.encode()) % len(vector) for word in words(text)]] = 1
            yield index, vector / np.linalg.norm(vector)

    monkeypatch.setattr("preceptor.model.encoders.embeddings", embeddings)
    return ["--embedding-model", encoders["embedding"]]


@pytest.fixture
def judged(server, shared_words):
    """Flags for a careless fact judge: a statement holds if the text has its words, whatever the numbers."""

    def plain(text):
        return {word for word in words(text) if word.isalpha()} - {"left", "right", "the", "and"}

    def answer(prompt):
        found = re.match(r"Text:\n(.*)\n\nStatement:\n(.*?)\n\n", prompt, re.S)
        if not found:
            return server.otherwise(prompt)
        text, statement = map(plain, found.groups())
        if not statement - {"no"} <= text:
            return "C"
        return "A" if ("no" in text) == ("no" in statement) else "B"

    server.answer, server.otherwise = answer, lambda prompt: "A"
    return ["--fact-judge", f"{server.url}#judge", *shared_words]
