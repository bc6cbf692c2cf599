"""What training minimises: pure functions of log-probabilities.

An objective returns its examples' share of the whole batch's figures, so that shares add up to the same
result however the batch is divided.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from preceptor.model.packing import Span

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(frozen=True)
class Example:
    spans: tuple[Span, ...]
    # The tokens that the model should learn to write: every answer's in SFT, the chosen one's in DPO.
    answer_tokens: int
    reference: tuple[float, ...] = ()
    # 1 for a good answer and -1 for a bad one.
    sign: int = 1
    # An unrelated answer to the same prompt, which shows how far the model has drifted at large.
    probe: Span | None = None
    probe_reference: float = 0


@dataclass(frozen=True)
class Totals:
    examples: int
    answer_tokens: int
    # The mean gain of the batch's probes on the reference. No gradient passes through it.
    drift: float = 0
    # Of the examples whose share is asked for.
    signs: tuple[int, ...] = ()

    @classmethod
    def of(cls, batch: Sequence[Example], drift: float = 0) -> Totals:
        return cls(len(batch), sum(example.answer_tokens for example in batch), drift)

    def for_share(self, examples: Sequence[Example]) -> Totals:
        return replace(self, signs=tuple(example.sign for example in examples))


# "loss", and whatever else is worth a curve.
type Figures = dict[str, Tensor]
# From the spans' log-probabilities, the reference's, and the batch's totals.
type Objective = Callable[[Tensor, Tensor, Totals], Figures]


def likelihood(log_probs: Tensor, reference: Tensor, batch: Totals) -> Figures:
    return {"loss": -log_probs.sum() / batch.answer_tokens}
