import json
import os
import stat
import subprocess
import sys

import pytest
import tiny

from preceptor.curate import steps
from preceptor.data.load import load_data
from preceptor.data.settings import Purpose

QUESTION = "Which drug reverses heparin?"


@pytest.fixture
def folder(tmp_path, prose):
    """Enough text for two tasks, with copies far apart."""
    (tmp_path / "documents").mkdir()
    texts = [prose(n, 60) + " " * 30_000 + "End." for n in range(150)]
    for number in range(2):
        rows = [{"text": texts[n % 150]} for n in range(number * 150, number * 150 + 150)]
        tiny.write_jsonl(tmp_path / f"documents/{number}.jsonl", rows)
    return tmp_path / "documents"


def contents(folder):
    return {str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*.jsonl")}


def test_a_benchmark_question_is_found_in_any_case_and_spacing(curate, tmp_path):
    (tmp_path / "exam").mkdir()
    tiny.write_jsonl(
        tmp_path / "exam/test.jsonl",
        [{"id": "q7", "question": QUESTION, "options": ["protamine", "vitamin K"], "answer": "A"}],
    )
    asked = ["Which drug reverses warfarin?", "which  DRUG\nreverses heparin ?", "Why is heparin given?"]
    path = tiny.write_jsonl(
        tmp_path / "rows.jsonl", [{"question": each, "answer": "An antidote."} for each in asked]
    )
    found = curate(path, "--against", tmp_path / "exam")
    assert [row["id"] for row in found["kept"]] == ["1", "3"]
    assert found["overlaps"] == [
        {"source": "rows", "id": "2", "benchmark": str(tmp_path / "exam"), "split": "test", "item": "q7"}
    ]
    assert "q7" in (tmp_path / "corpus/report.html").read_text()


def test_real_contamination_is_removed_and_clean_abstracts_stay(curate, real_data, tmp_path):
    abstracts = [{"text": each.context} for each in load_data("pubmedqa", purpose=Purpose.TEST).records[:20]]
    leaked = tiny.write_jsonl(tmp_path / "leaked.jsonl", abstracts)
    found = curate(
        real_data / "contamination", leaked, "bc5cdr", "--against", "mmlu", "--against", "pubmedqa"
    )
    slice_, leaked, clean = (each["skipped"].get("benchmark test item", 0) for each in found["sources"])
    assert 273 <= slice_ <= 290 and (leaked, clean) == (20, 0)


def test_instructions_get_a_prompt_per_source_and_the_papers_filters(curate, cli, base, tmp_path, prose):
    rows = [(prose(1, 25), prose(2, 25)), ("Is it safe?", prose(3, 25)), (prose(4, 25), "")]
    path = tiny.write_jsonl(tmp_path / "test.jsonl", [{"question": q, "answer": a} for q, a in rows])
    exam = tiny.write_jsonl(
        tmp_path / "exam.jsonl", [{"question": QUESTION, "options": ["a", "b"], "answer": "B"}]
    )
    notes = tiny.write_jsonl(tmp_path / "notes.jsonl", [{"text": prose(5)}])
    strict = curate(
        f"forum={path}", exam, notes, "--min-tokens", 20, "--instruction", f"forum={prose(6, 30)}"
    )
    assert strict["skipped"] == {"empty answer": 1, "under 20 tokens": 1}
    assert strict["kept"][1]["messages"][0]["content"] == f"{prose(6, 30)}\n\n{rows[0][0]}"
    assert cli("data", tmp_path / "corpus") == {"kind": "chat", "rows": 2, "skipped": {}}
    assert (curate(path, out="default")["rows"], curate(path, "--keep-empty", out="all")["rows"]) == (2, 3)
    assert cli("sft", tmp_path / "default/data", "--model", base, "--out", tmp_path / "sft")["examples"] == 2
    counted = curate(notes, "--tokenizer", base, out="counted")["tokens"]
    assert counted == len(tiny.tokenizer().encode(f"\n{prose(5)}", add_special_tokens=False))


def test_limit_is_a_seeded_sample(curate, tmp_path, prose):
    rows = [{"text": prose(n)} for n in range(40)]
    first, second = (
        {
            row["text"]
            for row in curate(
                tiny.write_jsonl(tmp_path / "r.jsonl", rows[::step]), "--limit", 5, out=str(step)
            )["kept"]
        }
        for step in (1, -1)
    )
    assert first == second != {row["text"] for row in rows[:5]} and len(first) == 5


def test_an_interrupted_run_repeats_no_finished_task_and_ends_alike(curate, folder, tmp_path, monkeypatch):
    whole = curate(folder, "--workers", 2, out="whole")
    assert (whole["rows"], whole["skipped"]) == (150, {"exact duplicate": 150})
    read, original = [], steps.Read.run

    def failing_once(self, data, rank, world_size):
        read.append(rank)
        if read == [0, 1]:
            raise KeyboardInterrupt
        return original(self, data, rank, world_size)

    monkeypatch.setattr(steps.Read, "run", failing_once)
    curate(folder, "--workers", 1, code=130)
    curate(folder, "--workers", 1)
    assert read == [0, 1, 1]
    assert contents(tmp_path / "corpus") == contents(tmp_path / "whole")
    assert stat.S_IMODE((tmp_path / "corpus").stat().st_mode) == 0o700
    (folder / "new.txt").write_text("More.")
    assert "differs" in curate(folder, code=2)["error"]


def test_local_ray_gives_the_same_output(curate, folder, tmp_path):
    pytest.importorskip("ray")
    curate(folder, "--workers", 1, out="local")
    command = [
        sys.executable,
        "-m",
        "preceptor",
        "curate",
        folder,
        "--executor",
        "ray",
        "--out",
        tmp_path / "ray",
        "--json",
    ]
    assert (
        json.loads(subprocess.run(command, check=True, capture_output=True, timeout=300).stdout)["rows"]
        == 150
    )
    assert contents(tmp_path / "ray") == contents(tmp_path / "local")


def test_slurms_scripts_give_the_same_output(curate, tmp_path, monkeypatch, prose):
    """sbatch is stood in for by a script that runs each task of an array here."""
    tools = {
        "sbatch": 'script="${@: -1}"; grep -q merge_stats "$script" || SLURM_ARRAY_TASK_ID=0 '
        'SLURM_NODELIST=localhost bash "$script" >&2 || exit 1; echo Submitted batch job 1',
        "srun": 'shift 3; exec "$@"',
        "scontrol": "echo localhost",
    }
    (tmp_path / "bin").mkdir()
    for name, script in tools.items():
        (tmp_path / "bin" / name).write_text(f"#!/bin/bash\n{script}\n")
        (tmp_path / "bin" / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    path = tiny.write_jsonl(tmp_path / "rows.jsonl", [{"text": prose(n % 3)} for n in range(5)])
    assert (
        curate(path, "--executor", "slurm", "--slurm-partition", "cpu", out="slurm")["rows"]
        == curate(path)["rows"]
        == 3
    )
    assert contents(tmp_path / "slurm") == contents(tmp_path / "corpus")
