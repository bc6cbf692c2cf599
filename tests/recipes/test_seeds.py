import numpy as np
import tiny

from preceptor.core.files import read_json
from preceptor.core.results import Comparison
from preceptor.recipes.seeds import pooled


def run_with(difference, half=0.02):
    names = {"a": "dpo", "b": "sft", "benchmark": "notes", "metric": "fact_f1"}
    return [
        Comparison(
            **names, difference=difference, low=difference - half, high=difference + half, n=100, p=0.001
        )
    ]


def test_a_gain_that_one_lucky_seed_gives_is_no_gain():
    (steady,), (lucky,) = (
        pooled(list(map(run_with, each))) for each in ((0.05, 0.051, 0.049), (0.15, 0.0, 0.0))
    )
    assert (steady.outcome, lucky.outcome) == ("better", "no detectable difference")
    assert lucky.by_seed == [0.15, 0, 0] and steady.high - steady.low >= 0.04


def test_the_interval_covers_the_true_difference_over_items_and_seeds():
    draw = np.random.default_rng(0)
    trials = [draw.normal(0, 0.01) + draw.normal(0, 0.015, size=3) for _ in range(400)]
    rows = [pooled([run_with(each, half=0.0196) for each in trial])[0] for trial in trials]
    assert 0.92 <= np.mean([row.low <= 0 <= row.high for row in rows]) <= 0.99


def test_a_recipe_trains_again_on_the_same_splits(cli, base, figure, tmp_path):
    data = tiny.write_jsonl(tmp_path / "a.jsonl", [chat.to_json() for chat in tiny.chats(16).records])
    recipe, out = tmp_path / "r.yaml", tmp_path / "out"
    recipe.write_text(
        "seeds: 2\nsplit: {train: rest, test: 5}\nstages: [{sft: {max_steps: 4}}, {eval: "
        "{max_new_tokens: 3}}]"
    )
    summary = cli("run", recipe, "--data", data, "--model", base, "--out", out)
    assert len(figure(summary, "rougeL_f1", "comparisons")["by_seed"]) == 2 and summary["run"] == str(
        out / "sft"
    )
    assert (out / "data/test.jsonl").read_text() == (out / "seed-2/data/test.jsonl").read_text()
    assert [
        read_json(each / "sft/run.json")["request"]["settings"]["seed"] for each in (out, out / "seed-2")
    ] == [0, 1]
    assert "2 training seeds" in (out / "report.html").read_text()
