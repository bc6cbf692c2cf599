"""No command accepts a setting that it would ignore."""

import pytest
import tiny

import preceptor
from preceptor.core.files import read_jsonl
from preceptor.recipes.recipe import load_recipe


@pytest.mark.parametrize(
    ("command", "flag"),
    [
        ("sft sample --full --rank 4", "--rank"),
        ("dpo sample --loss sigmoid --nll-weight 2", "--nll-weight"),
        ("dpo sample --general web", "--general"),
        ("pretrain sample-documents --general-share 0.5", "--general-share"),
        ("pretrain sample-documents --system Hello", "--system"),
        ("eval sample --shots 2", "--shots"),
        ("eval sample-documents --reasoning", "--reasoning"),
    ],
)
def test_a_setting_without_effect_is_refused(cli, base, tmp_path, command, flag):
    assert flag in cli(*command.split(), "--model", base, "--out", tmp_path / "run", code=2)["error"]
    assert not (tmp_path / "run").exists()


def test_another_methods_settings_train_nothing(base, tmp_path):
    class Mine(preceptor.TrainSettings):
        strength: float = 1

    for settings in (preceptor.DpoSettings(), Mine()):
        with pytest.raises(preceptor.UsageError, match="sft takes TrainSettings"):
            preceptor.sft(tiny.chats(), base, tmp_path, settings)


def test_full_training_displaces_a_recipes_adapter():
    stages = load_recipe("biomistral-dpo", ["quantize=false", "sft.full=true"]).stages
    assert (stages[0].settings.full, stages[0].settings.rank, stages[2].settings.rank) == (True, 16, 128)
    with pytest.raises(preceptor.UsageError, match="--rank has no effect"):
        load_recipe("biomistral-dpo", ["quantize=false", "sft.full=true", "sft.rank=8"])


def test_dropout_changes_dpo_but_not_its_first_step(base, tmp_path):
    def losses(dropout):
        settings = preceptor.DpoSettings(max_steps=3, lr=1e-2, validation=0, dropout=dropout, loss="sigmoid")
        preceptor.dpo(tiny.preferences(), base, tmp_path / str(dropout), settings)
        return [line["loss"] for line in read_jsonl(tmp_path / str(dropout) / "metrics.jsonl")]

    without, dropped = losses(0), losses(0.5)
    assert dropped[0] == pytest.approx(without[0], abs=1e-5)
    assert dropped[2] != pytest.approx(without[2], abs=1e-5)
