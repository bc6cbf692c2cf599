"""A method, a task and a metric each take one file and one line of registration."""

from pathlib import Path

import pytest
import tiny

from preceptor.cli.main import main
from preceptor.core.files import read_jsonl
from preceptor.evaluate.metrics import METRICS
from preceptor.evaluate.tasks import TASKS
from preceptor.train.methods import METHODS


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent)
    from toy_method import Focal
    from toy_metric import DOSE_ERROR
    from toy_task import Dose

    METHODS.append(Focal)
    TASKS.append(Dose)
    METRICS.append(DOSE_ERROR)
    yield
    for registry in (METHODS, TASKS, METRICS):
        registry.pop()


@pytest.fixture
def doses(tmp_path):
    rows = [
        {"prompt": f"Dose of drug {n}?", "answer": f"{n} mg", "near": f"{n + 1} mg", "far": f"{n + 50} mg"}
        for n in range(1, 21)
    ]
    return tiny.write_jsonl(tmp_path / "doses.jsonl", rows)


def test_the_method_is_a_command_with_its_own_settings(cli, base, doses, tmp_path, capsys):
    main(["focal", "--help"])
    shown = capsys.readouterr().out
    assert "--focus" in shown and "--beta" not in shown
    assert cli("focal", doses, "--model", base, "--dry-run", "--max-steps", 2)["steps"] == 2

    def first_loss(command, out, *options):
        cli(command, doses, "--model", base, "--out", tmp_path / out, "--max-steps", 2, *options)
        return read_jsonl(tmp_path / out / "metrics.jsonl")[0]["loss"]

    plain = first_loss("sft", "sft")
    assert first_loss("focal", "even", "--focus", 0) == pytest.approx(plain)
    assert first_loss("focal", "focused", "--focus", 9) < 0.9 * plain
    assert (
        "--focus"
        in cli("sft", doses, "--model", base, "--out", tmp_path / "no", "--focus", 1, code=2)["error"]
    )
    cli("export", tmp_path / "focused", "--skip-audit")
    assert "1. Focal fine-tuning" in (tmp_path / "focused-export/README.md").read_text()


def test_the_task_and_the_metric_score_and_compare(cli, doses, tmp_path):
    for column, error in (("near", 1), ("far", 50)):
        summary = cli("score", doses, "--prediction", column, "--out", tmp_path / column)
        assert [(row["metric"], row["value"]) for row in summary["results"]] == [("dose_error", error)]
    assert read_jsonl(tmp_path / "far/items.jsonl")[0]["dose_error"] == 50
    (row,) = cli("compare", tmp_path / "far", tmp_path / "near")["comparisons"]
    assert (row["a"][:4], row["difference"], row["outcome"]) == ("near", -49, "better")
    as_prose = cli("score", doses, "--prediction", "near", "--task", "text")
    assert "dose_error" not in {row["metric"] for row in as_prose["results"]}


def test_all_three_work_in_a_recipe_and_its_report(cli, base, doses, tmp_path):
    recipe = tmp_path / "toy.yaml"
    recipe.write_text("split: {train: rest, test: 6}\nstages:\n  - focal: {max_steps: 2}\n  - eval\n")
    command = (
        "run",
        recipe,
        "--data",
        doses,
        "--model",
        base,
        "--out",
        tmp_path / "run",
        "--set",
        "focal.focus=3",
    )
    assert cli(*command, "--dry-run")["stages"][0]["steps"] == 2
    summary = cli(*command)
    assert summary["run"] == str(tmp_path / "run/focal")
    assert [(row["model"], row["metric"]) for row in summary["results"]] == [
        ("base", "dose_error"),
        ("focal", "dose_error"),
    ]
    page = Path(summary["report"]).read_text()
    for text in (
        "Milligrams off",
        "Only the dose counts.",
        "always 10 mg",
        "prescribed",
        "Mean weight",
        "focus</dt>",
    ):
        assert text in page
