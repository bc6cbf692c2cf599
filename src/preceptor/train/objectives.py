"""What training minimises: pure functions of log-probabilities.

An objective returns its examples' share of the whole batch's figures, so that shares add up to the same
result however the batch is divided.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from torch import Tensor
from torch.nn.functional import softplus

from preceptor.model.packing import Span


@dataclass(frozen=True)
class Example:
    spans: tuple[Span, ...]
    # The tokens that the model should learn to write: every answer's in SFT, the chosen one's in DPO.
    answer_tokens: int
    reference: tuple[float, ...] = ()


@dataclass(frozen=True)
class Totals:
    examples: int
    answer_tokens: int

    @classmethod
    def of(cls, batch: Sequence[Example]) -> "Totals":
        return cls(len(batch), sum(example.answer_tokens for example in batch))


# From the spans' log-probabilities, the reference's, and the batch's totals, to figures that include "loss".
Objective = Callable[[Tensor, Tensor, Totals], dict[str, Tensor]]


def likelihood(log_probs: Tensor, reference: Tensor, batch: Totals) -> dict[str, Tensor]:
    return {"loss": -log_probs.sum() / batch.answer_tokens}


def preference(
    log_probs: Tensor, reference: Tensor, batch: Totals, *, beta: float, nll_weight: float
) -> dict[str, Tensor]:
    """DPO. The log-probabilities alternate: chosen, rejected, chosen, rejected."""
    chosen, rejected = (beta * (log_probs - reference)).view(-1, 2).unbind(1)
    margin = chosen - rejected
    per_pair = {
        "dpo_loss": softplus(-margin),
        "reward_margin": margin,
        # Before the first step every margin is 0 but for rounding, which should not count as a win.
        "reward_accuracy": (margin > 1e-4).float(),
        "chosen_reward": chosen,
        "rejected_reward": rejected,
    }
    figures = {name: values.sum() / batch.examples for name, values in per_pair.items()}
    nll = -log_probs[::2].sum() / batch.answer_tokens
    return {"loss": figures["dpo_loss"] + nll_weight * nll, "chosen_nll": nll, **figures}
