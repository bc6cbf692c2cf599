"""Every release opens what each earlier format stored. The fixtures are never edited."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from preceptor.core.files import read_jsonl
from preceptor.core.runs import FORMAT
from preceptor.privacy.keys import key_folder

STORED = sorted(Path(__file__).parent.parent.glob("fixtures/format-*"))


@pytest.fixture(params=STORED, ids=lambda folder: folder.name)
def stored(request, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(request.param, tmp_path / "stored"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    key_folder().mkdir(parents=True)
    for key in Path().glob("*.key"):
        shutil.copy(key, key_folder())


def test_the_current_format_has_a_fixture():
    assert f"format-{FORMAT}" in [folder.name for folder in STORED]


def test_a_stored_run_answers_as_it_did_and_can_be_built_on(cli, stored):
    cli("generate", "run/data/test.jsonl", "--model", "run", "--max-new-tokens", 6, "--out", "again.jsonl")
    before = [item["prediction"] for item in read_jsonl(Path("run/items.jsonl")) if item["model"] == "dpo"]
    assert [row["prediction"] for row in read_jsonl(Path("again.jsonl"))] == before
    page = Path(cli("report", "run")["report"]).read_text()
    assert "dpo against sft" in page and "Reward margin" in page
    assert cli("compare", "run", "run/eval")["comparisons"]
    finding = cli("audit", "run")["audit"]
    assert (finding["examined"], finding["missing"]) == (8, 0)
    for split, seen in (("train", 4), ("test", 0)):
        summary = cli("eval", f"run/data/{split}.jsonl", "--model", "run", "--max-new-tokens", 1)
        assert summary["details"][0]["counts"]["seen"] == seen
    assert cli("sft", "run/data/train.jsonl", "--model", "run", "--out", "next")["examples"] == 4
    assert cli("export", "run")["audit"]


def test_a_stored_study_keeps_its_judgements(cli, stored):
    counts = cli("study", "results", "study")["study"]["counts"]
    assert (counts["judgements"], counts["wins"], counts["ties"]) == (4, 3, 1)
    assert "A comment." in Path("study/results/judgements.csv").read_text(encoding="utf-8-sig")
    assert cli("study", "pairs", "study", "--out", "pairs.jsonl")["rows"] == 3


def test_a_newer_format_is_refused(cli, stored):
    record = Path("run/run.json")
    record.write_text(json.dumps({**json.loads(record.read_bytes()), "format": FORMAT + 1}))
    with closing(sqlite3.connect(next(Path("study").glob("*.sqlite")))) as database:
        database.execute("PRAGMA user_version = 99")
    for command in (["report", "run"], ["audit", "run"], ["study", "results", "study"]):
        assert "newer Preceptor" in cli(*command, code=2)["error"]


@pytest.mark.parametrize("stored", STORED[1:], indirect=True, ids=lambda folder: folder.name)
@pytest.mark.parametrize("run", ["labels", "fields"])
def test_a_stored_run_keeps_its_task(cli, stored, run):
    cli("generate", f"{run}/data/test.jsonl", "--model", run, "--out", "again.jsonl")
    before = [item for item in read_jsonl(Path(run, "items.jsonl")) if item["model"] == "sft"]
    for row, item in zip(read_jsonl(Path("again.jsonl")), before, strict=True):
        assert row["prediction"] == item["prediction"]
        assert row.get("confidence", 0) == pytest.approx(item.get("confidence", 0), abs=1e-4)
    assert "Precision: right" in Path(cli("report", run)["report"]).read_text()
    assert "Precision: right" in Path(cli("card", run)["card"]).read_text()
