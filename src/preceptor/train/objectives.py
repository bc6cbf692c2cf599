"""What training minimises: pure functions of log-probabilities.

An objective returns its examples' share of the whole batch's figures, so that shares add up to the same
result however the batch is divided.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from preceptor.model.packing import Span

if TYPE_CHECKING:
    from torch import Tensor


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


# "loss", and whatever else is worth a curve.
Figures: TypeAlias = dict[str, "Tensor"]
# From the spans' log-probabilities, the reference's, and the batch's totals.
Objective: TypeAlias = Callable[["Tensor", "Tensor", Totals], Figures]


def likelihood(log_probs: "Tensor", reference: "Tensor", batch: Totals) -> Figures:
    return {"loss": -log_probs.sum() / batch.answer_tokens}
