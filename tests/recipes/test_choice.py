import pytest
import tiny

from preceptor.core.files import read_json, read_jsonl
from preceptor.model.source import find_model

RECIPE = """
split: {train: rest, pair: 4, validation: 5, test: 4}
stages:
  - sft: {name: first, data: [train, pair], max_steps: FIRST, lr: 1e-2}
  - sft: {name: second, model: base, data: [train, pair], max_steps: SECOND, lr: 1e-2}
  - choose: {max_new_tokens: 12}
  - eval: {max_new_tokens: 2}
"""


@pytest.fixture
def run(cli, base, tmp_path):
    rows = [{"question": f"is {n} mg safe?", "answer": "take it with food."} for n in range(20)]
    data = tiny.write_jsonl(tmp_path / "a.jsonl", rows)

    def of(recipe, code=0):
        (tmp_path / "r.yaml").write_text(recipe)
        return cli(
            "run",
            tmp_path / "r.yaml",
            "--data",
            data,
            "--task",
            "text",
            "--model",
            base,
            "--out",
            tmp_path / "out",
            code=code,
        )

    return of


@pytest.mark.parametrize(("first", "second", "best"), [(40, 1, "first"), (1, 40, "second"), (1, 1, "first")])
def test_the_stage_that_does_best_on_validation_rows_is_the_runs_model(run, tmp_path, first, second, best):
    summary, out = run(RECIPE.replace("FIRST", str(first)).replace("SECOND", str(second))), tmp_path / "out"
    assert (summary["choice"]["chosen"], summary["choice"]["n"], summary["run"]) == (best, 5, str(out / best))
    assert find_model(out).run == out / best
    assert f"This run&#39;s model is {best}" in (out / "report.html").read_text()
    assert {row["n"] for row in summary["results"]} == {4}
    chosen_on = read_jsonl(out / "choose/items.jsonl")
    assert {item["id"] for item in chosen_on} == {
        row["id"] for row in read_jsonl(out / "data/validation.jsonl")
    }
    assert not any(item["seen"] for item in chosen_on)
    data = read_json(out / "first/run.json")["data"]
    assert (data["train"], data["validation"]) == (11, 5)


@pytest.mark.parametrize(
    ("stages", "message"),
    [
        ("[choose]", "must come after"),
        ("[{sft: {data: validation}}, choose]", "on which the model is chosen"),
        ("[sft, {choose: {data: test}}]", "test split"),
    ],
)
def test_a_choice_is_made_on_no_row_that_is_learned_or_tested(run, stages, message):
    assert (
        message in run(f"split: {{train: rest, validation: 5, test: 4}}\nstages: {stages}", code=2)["error"]
    )
