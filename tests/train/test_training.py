import json
import math
import signal
from collections import Counter

import pytest
import tiny
import torch
from safetensors.torch import load_file
from torch.utils.checkpoint import checkpoint

from preceptor import DpoSettings, TrainSettings, dpo, sft
from preceptor.core.errors import PreceptorError, UsageError
from preceptor.core.files import read_jsonl
from preceptor.core.replies import Decoding, Reply
from preceptor.core.runs import Run
from preceptor.data.records import Chat, Dataset, message
from preceptor.model.lanes import in_lanes
from preceptor.model.packing import Span
from preceptor.model.source import find_model
from preceptor.report.page import write_report
from preceptor.train import diagnostics, loop
from preceptor.train.examples import fitting_examples
from preceptor.train.loop import Trainer
from preceptor.train.memory import Footprint, Workload
from preceptor.train.methods.sft import Sft
from preceptor.train.objectives import Example, likelihood


def after_step(monkeypatch, step, action):
    original = Trainer._step

    def stepping(self, *arguments):
        loss = original(self, *arguments)
        if self.position.step == step:
            action(self)
        return loss

    monkeypatch.setattr(Trainer, "_step", stepping)


def weights(run):
    return load_file(next(run.glob("*model.safetensors")))


def gradients(base, tmp_path, row_tokens):
    model = tiny.load(base, all_trainable=True)
    examples, *_ = fitting_examples(Sft(), tiny.chats(5), model.renderer, 100)
    trainer = Trainer(
        model, likelihood, TrainSettings(row_tokens=row_tokens), Run(tmp_path, {}), Workload(100, 100)
    )
    return trainer.accumulate(examples)["loss"], [weight.grad for weight in trainer.weights.values()]


def test_one_row_and_many_rows_give_the_same_gradient(base, tmp_path):
    torch.testing.assert_close(
        gradients(base, tmp_path, 1), gradients(base, tmp_path, 1000), rtol=1e-5, atol=1e-6
    )


def test_the_ending_is_learned_although_it_is_also_the_pad_token(base, tmp_path):
    model = tiny.load(base, all_trainable=True)
    assert model.renderer.tokenizer.pad_token_id == 2
    spans = [Span((1, 10), (7, 2)), Span((1, 11), (7, 8, 9, 2))]
    trainer = Trainer(model, likelihood, TrainSettings(), Run(tmp_path, {}), Workload(100, 100))
    loss = trainer.accumulate([Example((span,), len(span.continuation)) for span in spans])["loss"]
    plain = tiny.plain_network(base)
    assert loss == pytest.approx(
        -sum(tiny.plain_log_prob(plain, span).item() for span in spans) / 6, abs=1e-5
    )


@pytest.mark.parametrize("template", [tiny.TEMPLATE, None])
def test_a_model_taught_to_say_yes_says_it_and_stops_after_reloading(models, template, tmp_path):
    data = tiny.chats(4, answer="Yes.")
    sft(data, models(template=template), tmp_path, TrainSettings(max_steps=40, lr=1e-2, validation=0))
    assert dict(tiny.load(tmp_path).respond([data.records[0].prompt], Decoding(20))) == {
        0: Reply("Yes.", "stop")
    }
    stops = json.loads((tmp_path / "generation_config.json").read_text())["eos_token_id"]
    assert stops == ([2, 3] if template else [2])


def test_an_example_that_does_not_fit_is_counted_and_none_fitting_is_an_error(base, tmp_path):
    long, short = (
        Chat(id=text[0], messages=(message("user", text), message("assistant", "No")))
        for text in ("~" * 40, "Hi")
    )
    summary = sft(Dataset("d", [long, short]), base, tmp_path / "one", TrainSettings(max_length=16))
    assert (summary["examples"], summary["skipped"]) == (1, {"longer than --max-length": 1})
    with pytest.raises(UsageError, match="--max-length"):
        sft(Dataset("d", [long]), base, tmp_path / "none", TrainSettings(max_length=16))
    # The corrected command may use the same folder.
    assert sft(Dataset("d", [long]), base, tmp_path / "none", TrainSettings(max_length=64))["steps"] == 1


def test_every_assistant_turn_is_trained_and_no_user_turn(base):
    turns = tuple(
        message(role, text)
        for role, text in zip(["user", "assistant"] * 2, ["Hi", "Yes", "Why", "So"], strict=True)
    )
    renderer = tiny.load(base).renderer
    example = Sft().example(Chat(id="1", messages=turns), renderer, 100, Counter())
    assert [renderer.decode(span.continuation) for span in example.spans] == ["Yes", "So"]


@pytest.mark.parametrize("quantize", [False, True])
def test_the_reference_of_dpo_is_the_sft_model_and_never_moves(base, quantize, tmp_path, monkeypatch):
    sft(tiny.chats(), base, tmp_path / "sft", TrainSettings(max_steps=4, lr=1e-2, quantize=quantize))
    seen = {}
    fit = Trainer.fit

    def watched(self, training, validation, label, **options):
        frozen = {
            name: weight.clone()
            for name, weight in self.model.network.named_parameters()
            if name not in self.weights
        }
        position = fit(self, training, validation, label, **options)
        now = dict(self.model.network.named_parameters())
        seen.update(
            example=training[0], unchanged=all(torch.equal(now[name], old) for name, old in frozen.items())
        )
        seen["policy"] = self.scorer(training[0].spans).tolist()
        assert all(".new." in name for name in self.weights)
        return position

    monkeypatch.setattr(Trainer, "fit", watched)
    settings = DpoSettings(max_steps=5, lr=1e-2, loss="sigmoid", validation=2, dropout=0.5)
    dpo(tiny.preferences(), tmp_path / "sft", tmp_path / "dpo", settings)

    example, lines = seen["example"], read_jsonl(tmp_path / "dpo/metrics.jsonl")
    assert [line["loss"] for line in lines[:2]] == pytest.approx([math.log(2)] * 2, abs=1e-5)
    assert seen["unchanged"]
    assert list(example.reference) == pytest.approx(
        tiny.load(tmp_path / "sft").scorer(example.spans).tolist(), abs=1e-4
    )
    assert list(example.reference) != pytest.approx(tiny.load(base).scorer(example.spans).tolist(), abs=0.1)
    # What was saved is what was trained.
    assert tiny.load(tmp_path / "dpo").scorer(example.spans).tolist() == pytest.approx(
        seen["policy"], abs=2e-4
    )
    for split in ("train", "validation"):
        last = [line for line in lines if line["split"] == split][-1]
        assert last["reward_margin"] == pytest.approx(
            last["chosen_reward"] - last["rejected_reward"], abs=1e-5
        )
        assert last["reward_margin"] > 0
        assert last["reward_accuracy"] > 0.5


@pytest.mark.parametrize("stop", [3, 4])
@pytest.mark.parametrize(
    ("stage", "data", "settings"),
    [
        (sft, tiny.chats(10), TrainSettings(max_steps=8, batch_size=2, validation=2, dropout=0.3, lr=1e-2)),
        (dpo, tiny.preferences(10), DpoSettings(max_steps=8, batch_size=2, validation=2, full=True, lr=1e-3)),
    ],
    ids=["sft with dropout", "full dpo"],
)
def test_resuming_changes_nothing(base, stage, data, settings, stop, tmp_path, monkeypatch):
    straight = stage(data, base, tmp_path / "straight", settings)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        after_step(patch, stop, lambda _: signal.raise_signal(signal.SIGTERM))
        stage(data, base, tmp_path / "paused", settings)
    with pytest.raises(UsageError, match="unfinished"):
        find_model(tmp_path / "paused")
    after_step(monkeypatch, 1, lambda _: pytest.fail("it started again"))
    resumed = stage(data, base, tmp_path / "paused", settings)

    assert (resumed["steps"], resumed["examples"]) == (straight["steps"], straight["examples"]) == (8, 16)
    assert read_jsonl(tmp_path / "paused/metrics.jsonl") == read_jsonl(tmp_path / "straight/metrics.jsonl")
    torch.testing.assert_close(weights(tmp_path / "paused"), weights(tmp_path / "straight"), rtol=0, atol=0)
    assert not (tmp_path / "paused/unfinished").exists()


def test_a_crash_between_checkpoints_repeats_only_the_steps_since(base, tmp_path, monkeypatch):
    settings = TrainSettings(max_steps=6, batch_size=3, save_every=2, lr=1e-2)
    sft(tiny.chats(), base, tmp_path / "straight", settings)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        after_step(patch, 5, lambda _: 1 / 0)
        sft(tiny.chats(), base, tmp_path / "crashed", settings)
    sft(tiny.chats(), base, tmp_path / "crashed", settings)
    assert read_jsonl(tmp_path / "crashed/metrics.jsonl") == read_jsonl(tmp_path / "straight/metrics.jsonl")


def test_dropout_acts_only_when_asked_for(models, tmp_path):
    losses = {}
    for name, options in {
        "one": {"seed": 1},
        "two": {"seed": 2},
        "dropout": {"seed": 1, "dropout": 0.5},
    }.items():
        sft(
            tiny.chats(),
            models("gpt2"),
            tmp_path / name,
            TrainSettings(max_steps=2, lr=1e-2, validation=0, **options),
        )
        losses[name] = [line["loss"] for line in read_jsonl(tmp_path / name / "metrics.jsonl")]
    assert losses["one"][0] == pytest.approx(losses["two"][0], abs=1e-6)
    assert losses["one"][1] != pytest.approx(losses["dropout"][1], abs=1e-4)


def test_recomputing_activations_changes_nothing(base, tmp_path, monkeypatch):
    settings = TrainSettings(max_steps=3, lr=1e-2, dropout=0.2)
    sft(tiny.chats(), base, tmp_path / "roomy", settings)
    planned, recomputed = Footprint.plan, []
    monkeypatch.setattr(Footprint, "plan", lambda self, work, *_: planned(self, work, 0))
    monkeypatch.setattr(
        loop, "checkpoint", lambda *given, **named: recomputed.append(1) or checkpoint(*given, **named)
    )
    sft(tiny.chats(), base, tmp_path / "tight", settings)
    assert recomputed
    torch.testing.assert_close(weights(tmp_path / "tight"), weights(tmp_path / "roomy"))


def test_lanes_change_no_weight_and_repeat_exactly(base, tmp_path, monkeypatch, request):
    settings, used = DpoSettings(max_steps=3, lr=1e-3, validation=0, row_tokens=60), []
    monkeypatch.setattr(diagnostics, "degeneration", lambda *_: None)
    dpo(tiny.preferences(16), base, tmp_path / "one", settings)
    request.getfixturevalue("two_threads")
    monkeypatch.setattr(loop, "in_lanes", lambda lanes: used.append(len(lanes)) or in_lanes(lanes))
    for name in ("two", "again"):
        dpo(tiny.preferences(16), base, tmp_path / name, settings)
    assert used == [2] * 6
    torch.testing.assert_close(weights(tmp_path / "two"), weights(tmp_path / "again"), rtol=0, atol=0)
    for ours, theirs in zip(
        *(read_jsonl(tmp_path / name / "metrics.jsonl") for name in ("one", "two")), strict=True
    ):
        assert ours.pop("split") == theirs.pop("split")
        assert ours == pytest.approx(theirs, rel=1e-3, abs=1e-4)


def test_a_loss_that_is_not_finite_stops_the_run_at_its_last_good_checkpoint(base, tmp_path, monkeypatch):
    def spoil(trainer):
        trainer.objective = lambda log_probs, *_: {"loss": log_probs.sum() * math.nan}

    after_step(monkeypatch, 3, spoil)
    with pytest.raises(PreceptorError, match=r"finite after step 3.*checkpoint is intact"):
        sft(tiny.chats(), base, tmp_path, TrainSettings(validation=0, max_steps=6, save_every=2))
    assert not (tmp_path / "adapter_model.safetensors").exists()
    assert all(
        each.isfinite().all() for each in load_file(tmp_path / "unfinished/checkpoint.safetensors").values()
    )
    assert "stopped being finite" in write_report(tmp_path).read_text()


def test_a_run_holds_none_of_its_training_text_and_is_private(base, tmp_path):
    sft(tiny.chats(answer="Zanzibar quetiapine"), base, tmp_path / "run", TrainSettings())
    assert (tmp_path / "run").stat().st_mode & 0o077 == 0
    assert not [path for path in (tmp_path / "run").iterdir() if b"anzibar" in path.read_bytes()]
