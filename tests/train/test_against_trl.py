"""TRL is the oracle: the same model and data must give the same loss at every step."""

from dataclasses import replace

import datasets
import pytest
import tiny
import trl

from preceptor import DpoSettings, KtoSettings, TrainSettings, dpo, kto, sft
from preceptor.core.files import read_jsonl

STEPS, ROWS, RATE = 3, 6, 1e-3
OURS = {
    "full": True,
    "max_steps": STEPS,
    "batch_size": ROWS,
    "lr": RATE,
    "schedule": "constant",
    "warmup": 0,
    "validation": 0,
    "row_tokens": 60,
}
THEIRS = {
    "max_steps": STEPS,
    "per_device_train_batch_size": ROWS,
    "learning_rate": RATE,
    "lr_scheduler_type": "constant",
    "logging_steps": 1,
    "use_cpu": True,
    "bf16": False,
    "gradient_checkpointing": False,
    "save_strategy": "no",
    "report_to": "none",
    "disable_tqdm": True,
}
ARCHITECTURES = ["llama", "mistral", "qwen2", "gemma2", "gpt2"]


def their_steps(kind, folder, rows, config, **extra):
    without_dropout = {"resid_pdrop": 0, "embd_pdrop": 0, "attn_pdrop": 0} if "gpt2" in folder.name else {}
    trainer = kind(
        model=tiny.plain_network(folder, **without_dropout),
        args=config,
        train_dataset=datasets.Dataset.from_list(rows),
        processing_class=tiny.load(folder).renderer.tokenizer,
        **extra,
    )
    trainer.train()
    return trainer.state.log_history[:STEPS]


@pytest.fixture(autouse=True)
def fresh_accelerate_state():
    from accelerate.state import AcceleratorState

    AcceleratorState._reset_state(reset_partial_state=True)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_sft_losses_equal_trls(models, architecture, tmp_path):
    data = tiny.chats(ROWS)
    rows = [{"prompt": list(chat.prompt), "completion": list(chat.messages[-1:])} for chat in data.records]
    theirs = their_steps(
        trl.SFTTrainer, models(architecture), rows, trl.SFTConfig(tmp_path / "trl", **THEIRS)
    )
    sft(data, models(architecture), tmp_path / "run", TrainSettings(**OURS))
    ours = read_jsonl(tmp_path / "run/metrics.jsonl")
    for key in ("loss", "grad_norm"):
        assert [line[key] for line in ours] == pytest.approx([line[key] for line in theirs], rel=1e-3)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize(
    ("loss", "their_loss"), [("sigmoid", ["sigmoid"]), ("sigmoid+nll", ["sigmoid", "sft"])]
)
def test_dpo_losses_and_rewards_equal_trls(models, architecture, loss, their_loss, tmp_path):
    data, folder = tiny.preferences(ROWS), models(architecture)
    rows = [
        {key: list(getattr(pair, key)) for key in ("prompt", "chosen", "rejected")} for pair in data.records
    ]
    config = trl.DPOConfig(tmp_path / "trl", beta=0.1, loss_type=their_loss, **THEIRS)
    theirs = their_steps(trl.DPOTrainer, folder, rows, config, ref_model=tiny.plain_network(folder))
    dpo(data, folder, tmp_path / "run", DpoSettings(**OURS, beta=0.1, loss=loss))
    ours = read_jsonl(tmp_path / "run/metrics.jsonl")
    names = {
        "loss": "loss",
        "grad_norm": "grad_norm",
        "reward_margin": "rewards/margins",
        "chosen_reward": "rewards/chosen",
    }
    for key, their_key in names.items():
        assert [line[key] for line in ours] == pytest.approx(
            [line[their_key] for line in theirs], rel=2e-3, abs=1e-4
        )


@pytest.mark.parametrize("architecture", ["llama", "gpt2"])
def test_kto_losses_equal_trls(models, architecture, tmp_path):
    """With two rows, both take the other's answer to measure the drift, whatever their order."""
    data, folder = tiny.chats(2), models(architecture)
    data = data.having([replace(chat, desirable=not n) for n, chat in enumerate(data.records)])
    rows = [
        {"prompt": list(chat.prompt), "completion": list(chat.messages[-1:]), "label": chat.desirable}
        for chat in data.records
    ]
    sizes = {**THEIRS, "per_device_train_batch_size": 2}
    config = trl.KTOConfig(tmp_path / "trl", beta=0.1, desirable_weight=3, undesirable_weight=0.5, **sizes)
    theirs = their_steps(trl.KTOTrainer, folder, rows, config, ref_model=tiny.plain_network(folder))
    kto(data, folder, tmp_path / "run", KtoSettings(**OURS, good_weight=3, bad_weight=0.5))
    ours = read_jsonl(tmp_path / "run/metrics.jsonl")
    assert theirs[-1]["kl"] > 0.1
    for key in ("loss", "grad_norm"):
        assert [line[key] for line in ours] == pytest.approx([line[key] for line in theirs], rel=2e-3)
