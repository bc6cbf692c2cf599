import math

import pytest
import torch

from preceptor.core.summaries import LogLine
from preceptor.train.methods.dpo import Dpo, preference
from preceptor.train.objectives import Totals, likelihood

NONE = torch.empty(0)


def test_every_token_weighs_the_same_however_the_batch_is_divided():
    batch = Totals(examples=2, answer_tokens=10)
    apart = sum(likelihood(torch.tensor([log_prob]), NONE, batch)["loss"] for log_prob in (-4.0, -9.0))
    assert apart.item() == pytest.approx(1.3)
    assert likelihood(torch.tensor([-4.0, -9.0]), NONE, batch)["loss"].item() == pytest.approx(1.3)


def test_a_policy_equal_to_its_reference_has_a_loss_of_ln_2():
    same = torch.tensor([-3.0, -7.0])
    assert preference(same, same, Totals(1, 3), beta=0.1, nll_weight=0)["loss"].item() == pytest.approx(
        math.log(2)
    )


def test_a_growing_margin_does_not_hide_a_falling_chosen_reward():
    figures = preference(
        torch.tensor([-12.0, -20.0]), torch.tensor([-10.0, -10.0]), Totals(1, 4), beta=0.1, nll_weight=0
    )
    line = {name: value.item() for name, value in figures.items()}
    expected = {
        "loss": 0.3711,
        "reward_margin": 0.8,
        "chosen_reward": -0.2,
        "rejected_reward": -1,
        "reward_accuracy": 1,
    }
    assert {name: line[name] for name in expected} == pytest.approx(expected, abs=1e-4)
    assert "chosen answers less likely" in Dpo().warnings([LogLine(step=1, split="train", **line)])[0]
    assert Dpo().warnings([LogLine(step=1, split="train", **line | {"chosen_reward": 0.2})]) == []
