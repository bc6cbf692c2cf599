import pytest
import tiny
import torch
from safetensors.torch import load_file

from preceptor import TrainSettings, sft
from preceptor.core.files import read_jsonl
from preceptor.core.summaries import LogLine
from preceptor.train.loop import Trainer
from preceptor.train.stopping import Stopping

OVERFITS = {
    "lr": 0.05,
    "schedule": "constant",
    "warmup": 0,
    "batch_size": 2,
    "validation": 3,
    "validate_every": 2,
}


def log_of(*figures):
    return [
        LogLine.parse({"step": step, "split": "validation", "loss": loss, "accuracy": accuracy})
        for step, (loss, accuracy) in enumerate(figures)
    ]


def test_the_metric_chooses_and_a_falling_loss_keeps_training_going():
    stopping, figures = (
        Stopping(2, "accuracy"),
        [(0.1, 0.99), (2, 0.8), (1.5, 0.7), (1.4, 0.7), (1.6, 0.7), (1.7, 0.6)],
    )
    assert stopping.best_step(log_of(*figures)) == 1 and Stopping(2).best_step(log_of(*figures)) == 3
    assert [stopping.is_due(log_of(*figures[:count])) for count in range(1, 7)] == [False] * 5 + [True]


@pytest.mark.parametrize("interrupted_at", [None, 3, -1])
def test_it_ends_early_on_the_best_weights_also_after_an_interruption(
    base, tmp_path, monkeypatch, interrupted_at
):
    data, settings = tiny.chats(10), TrainSettings(**OVERFITS, max_steps=200, patience=2)
    summary = sft(data, base, tmp_path / "run", settings)
    losses = {
        line["step"]: line["loss"]
        for line in read_jsonl(tmp_path / "run/metrics.jsonl")
        if line["split"] == "validation"
    }
    best = min(list(losses)[1:], key=losses.get)
    assert (summary["kept_step"], summary["steps"]) == (best, best + 4)
    if interrupted_at is None:
        sft(data, base, tmp_path / "other", TrainSettings(**OVERFITS, max_steps=best))
    else:
        step = Trainer._step

        def failing(trainer, *arguments):
            if trainer.position.step == interrupted_at % summary["steps"]:
                raise KeyboardInterrupt
            return step(trainer, *arguments)

        with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
            patched.setattr(Trainer, "_step", failing)
            sft(data, base, tmp_path / "other", settings)
        sft(data, base, tmp_path / "other", settings)
    ours, theirs = (load_file(tmp_path / name / "adapter_model.safetensors") for name in ("run", "other"))
    torch.testing.assert_close(ours, theirs, rtol=0, atol=0)


def test_a_few_rows_of_labels_do_not_end_training(base, tmp_path):
    rows = "".join(f"letter {n},{'AB'[n * 7 % 3 % 2]}\n" for n in range(12))
    (tmp_path / "labels.csv").write_text(f"prompt,answer\n{rows}")
    settings = TrainSettings(**OVERFITS, max_steps=20, patience=1)
    summary = sft(tmp_path / "labels.csv", base, tmp_path / "run", settings)
    assert (summary["task"], summary["steps"], summary.get("kept_step")) == ("label", 20, None)
