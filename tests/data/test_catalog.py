import hashlib
import json
from collections import Counter
from contextlib import nullcontext

import httpx
import huggingface_hub
import pytest
from tiny import write_jsonl

from preceptor.core.errors import UsageError
from preceptor.data.entries import File, fetch
from preceptor.data.load import load_data
from preceptor.data.settings import Purpose


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("pubmedqa", 500),
        ("meqsum", 200),
        ("medqa", 1273),
        ("medqa4", 1273),
        ("medmcqa", 4183),
        ("mmlu", 1089),
    ],
)
def test_each_benchmark_has_its_published_size(real_data, name, rows):
    dataset = load_data(name, purpose=Purpose.TEST)
    assert (len(dataset.records), dataset.skipped) == (rows, {})


def test_pubmedqa_trains_on_no_official_test_pmid(real_data):
    official = json.loads((real_data / "pubmedqa/test_ground_truth.json").read_text())
    test, train = (
        load_data("pubmedqa", purpose=purpose).records for purpose in (Purpose.TEST, Purpose.TRAIN)
    )
    assert {choice.id: choice.options[choice.answer] for choice in test} == official
    assert Counter(official.values()) == {"yes": 276, "no": 169, "maybe": 55}
    assert len(train) == 500
    assert not {chat.id for chat in train} & official.keys()


def test_both_numberings_of_medmcqa_give_the_same_keys(real_data):
    from_zero = {
        (choice.question.strip(), choice.options): choice.answer for choice in load_data("medmcqa").records
    }
    from_one = load_data(real_data / "medmcqa/cardio_slice_cop1.csv").records
    shared = [
        (choice.answer, from_zero.get((choice.question.strip(), choice.options))) for choice in from_one[-79:]
    ]
    found = [pair for pair in shared if pair[1] is not None]
    assert len(found) > 60
    assert all(ours == theirs for ours, theirs in found)


@pytest.mark.parametrize(
    ("file", "kind", "rows"),
    [
        ("formats/alpaca_en_100.json", "chat", 100),
        ("formats/sharegpt_en_100.json", "chat", 100),
        ("formats/dolly_100.jsonl", "chat", 100),
        ("formats/toy_chat_fine_tuning.jsonl", "chat", 4),
        ("formats/dpo_en_100.json", "preference", 100),
        ("medqa/dev_5options.json", "choice", 1272),
        ("mmlu/test", "choice", 1099),
        ("corpus/c4_demo.jsonl", "text", 300),
    ],
)
def test_public_files_load_as_published(real_data, file, kind, rows):
    dataset = load_data(real_data / file)
    assert (dataset.kind, len(dataset.records)) == (kind, rows)


def test_a_download_is_checked_and_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    replies = iter([(404, b""), (200, b"altered"), (200, b"data")])

    def stream(method, url, **_):
        status, content = next(replies)
        return nullcontext(httpx.Response(status, content=content, request=httpx.Request(method, url)))

    monkeypatch.setattr(httpx, "stream", stream)
    file = File("set/a.csv", "https://example.invalid/a.csv", hashlib.sha256(b"data").hexdigest())
    for cause in ("404.*PRECEPTOR_DATA", "not the file that the catalog pins"):
        with pytest.raises(UsageError, match=cause):
            fetch(file)
    assert not list((tmp_path / "preceptor/set").iterdir())
    assert fetch(file).read_bytes() == fetch(file).read_bytes() == b"data"


def test_a_hub_data_set_downloads_only_the_wanted_split(tmp_path, monkeypatch):
    files = ["README.md", "loader.py", "data/train-0.jsonl", "data/test-0.jsonl"]
    monkeypatch.setattr(huggingface_hub, "list_repo_files", lambda *_, **__: files)
    monkeypatch.setattr(
        huggingface_hub,
        "hf_hub_download",
        lambda _, file, **__: write_jsonl(tmp_path / "rows.jsonl", [{"prompt": file, "answer": "a"}]),
    )
    assert [chat.question for chat in load_data("hf:owner/name", purpose=Purpose.TRAIN).records] == [
        "data/train-0.jsonl"
    ]
    assert [chat.question for chat in load_data("hf:owner/name:test").records] == ["data/test-0.jsonl"]
