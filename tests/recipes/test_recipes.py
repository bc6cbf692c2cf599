import pytest

from preceptor.core.errors import UsageError
from preceptor.privacy.history import History
from preceptor.recipes.advice import for_recipe
from preceptor.recipes.inputs import RecipeData
from preceptor.recipes.recipe import load_recipe
from preceptor.recipes.splitting import read_pool


@pytest.fixture
def recipe(tmp_path):
    def written(text, *overrides):
        (tmp_path / "mine.yaml").write_text(text)
        return load_recipe(tmp_path / "mine.yaml", overrides)

    return written


def test_a_second_round_starts_from_the_first_and_a_control_leaves_the_line_alone(recipe):
    loaded = recipe("stages: [sft, pairs, {dpo: {batch-size: 3}}, control, {pairs: {data: more}}, dpo, eval]")
    assert [(stage.name, *stage.models, *stage.data) for stage in loaded.stages] == [
        ("sft", "base", "train"),
        ("pairs", "sft", "pair"),
        ("dpo", "sft", "pairs"),
        ("control", "sft", "pairs"),
        ("pairs2", "dpo", "more"),
        ("dpo2", "dpo", "pairs2"),
        ("eval", "base", "sft", "control", "dpo", "dpo2", "test"),
    ]
    dpo, control = (stage.settings for stage in loaded.stages[2:4])
    assert (control.batch_size, control.learning_rate, control.validation) == (
        3,
        dpo.learning_rate,
        dpo.validation,
    )


def test_values_mean_what_was_typed_and_set_beats_the_file(recipe):
    text = "system: no\nsplit: {test: 20%, train: rest}\nstages:\n- sft: {lr: 2e-5, epochs: 1}"
    loaded = recipe(text, "sft.epochs=3", "sft.targets=q_proj,v_proj", "split.test=7", "seed=5")
    settings = loaded.stages[0].settings
    assert (loaded.settings.system, loaded.split) == ("no", {"test": 7, "train": None})
    assert (settings.lr, settings.epochs, settings.targets, settings.seed) == (
        2e-5,
        3,
        ["q_proj", "v_proj"],
        5,
    )


@pytest.mark.parametrize(
    ("text", "overrides", "cause"),
    [
        ("stages: [{sft: {epoch: 2}}]", [], "stage sft.*Did you mean 'epochs'"),
        ("stages: [{sft: {lr: fast}}]", [], "stage sft: lr"),
        ("stages: [sfft]", [], "Did you mean 'sft'"),
        ("stages: [sft]", ["dpo.beta=1"], "no stage 'dpo'"),
        ("stages: [sft]", ["sft.lr"], "stage.key=value"),
        ("stages:\n- sft:\n  epochs: 2", [], "indent"),
        ("stages: [sft]\nstages: [dpo]", [], "line 2.*twice"),
        ("stages: [sft\n", [], "line 2"),
        ("stages: [control]", [], "after a dpo"),
        ("stages: [{sft: {name: ../up}}]", [], "another `name`"),
        ("stages: [{dpo: {model: later}}]", [], "base or an earlier stage"),
        ("split: {test: lots}\nstages: [sft]", [], "split test"),
        ("stages: " + "[" * 5000, [], "nested too deeply"),
        ("#" * 100_001, [], "100 kB"),
        (
            "data: sample\nsplit: {train: rest, test: 4}\nstages: [{sft: {data: test}}]",
            [],
            "learn from the test split",
        ),
        ("data: sample\nsplit: {train: rest}\nstages: [sft, eval]", [], "needs a split named test"),
        ("data: sample\nsplit: {pair: rest}\nstages: [dpo]", [], "holds chat records"),
        ("split: {train: rest}\nstages: [sft]", [], "--data"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_mistake_is_named_before_any_model_loads(recipe, text, overrides, cause, tmp_path):
    with pytest.raises(UsageError, match=cause):
        loaded = recipe(text, *overrides)
        RecipeData(loaded, read_pool(loaded, None), tmp_path, History(None))


def test_biomistral_dpo_holds_the_published_settings():
    sft, _, dpo, _ = (stage.settings for stage in load_recipe("biomistral-dpo").stages)
    assert (sft.rank, sft.alpha, sft.dropout, sft.lr, sft.batch_size, len(sft.targets)) == (
        64,
        16,
        0.1,
        2e-5,
        4,
        4,
    )
    assert (dpo.rank, dpo.alpha, dpo.dropout, dpo.lr, dpo.batch_size, len(dpo.targets)) == (
        128,
        128,
        0.05,
        5e-6,
        32,
        7,
    )
    assert (dpo.loss, dpo.beta, dpo.validate_every, sft.quantize, dpo.quantize) == (
        "sigmoid",
        0.01,
        100,
        True,
        True,
    )


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("meqsum", {"test": 200, "train": 560, "pair": 240}),
        ("pubmedqa", {"test": 100, "train": 120, "pair": 280}),
        ("notes", {"test": 400, "train": 797, "pair": 400}),
        ("tuned-on-task", {"test": 500, "train": 500}),
    ],
)
def test_bundled_recipes_plan_on_the_real_data(real_data, cli, name, rows):
    assert cli("run", name, "--dry-run")["splits"] == rows


def test_biomistral_dpo_refuses_fewer_rows_than_published(real_data, cli):
    assert "only 500 rows" in cli("run", "biomistral-dpo", "--data", "pubmedqa", "--dry-run", code=2)["error"]


@pytest.mark.parametrize("dry", [(), ("--dry-run",)])
def test_a_stages_advice_is_something_that_run_takes(cli, base, tmp_path, dry):
    command = ("run", "demo", "--model", base, "--out", tmp_path / "run", "--set", "sft.max_length=8", *dry)
    assert "Raise --set sft.max_length=…" in cli(*command, code=2)["error"]


def test_advice_keeps_its_values_and_the_flags_of_run_itself():
    stage = load_recipe("tune").stages[0]
    assert (
        for_recipe("Use --quantize and --max-length 512, with another --out.", stage)
        == "Use --set sft.quantize=true and --set sft.max_length=512, with another --out."
    )
